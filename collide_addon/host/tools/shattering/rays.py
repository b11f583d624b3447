"""Measures a solid of triangles by casting rays from its surface."""

from __future__ import annotations

from collections.abc import Generator

import numpy as np
from mathutils.bvhtree import BVHTree

from ....engine.geometry.clean import MeshError, area_vectors, diagonal
from ....engine.maths.arrays import lengths
from .booleans import Polygons

_RAYS_PER_STEP = 2000
_CLEARANCE = 1e-6  # share of the diagonal by which a ray starts clear of its own face


def tree_of(solid: Polygons) -> BVHTree:
    vertices, triangles = solid.positions.tolist(), solid.triangles.tolist()
    return BVHTree.FromPolygons(vertices, triangles, all_triangles=True)


def points_inside(
    solid: Polygons, count: int, random: np.random.Generator
) -> Generator[None, None, tuple[np.ndarray, np.ndarray]]:
    """With the relative volume that each stands for, however thin the walls are.

    Lines that leave the surface inwards by the cosine law cross all matter equally (Crofton).
    """
    tree, (starts, inwards) = tree_of(solid), _starts(solid, count, random, -1.0)
    directions = random.normal(size=(count, 3))
    directions = directions / lengths(directions)[:, None] + inwards
    directions /= lengths(directions)[:, None]
    chords = np.zeros(count)
    for index, ray in enumerate(zip(starts.tolist(), directions.tolist())):
        chords[index] = tree.ray_cast(*ray)[3] or 0.0
        if index % _RAYS_PER_STEP == 0:
            yield
    if not chords.any():
        raise MeshError("is too thin for its size to be cut")
    points = starts + directions * (chords * random.random(count))[:, None]
    return points[chords > 0.0], chords[chords > 0.0]


def buried_share(solid: Polygons, count: int) -> float:
    """Of the area: what lies inside the solid itself, and so looks out at the back of a face."""
    tree, (starts, outwards) = tree_of(solid), _starts(solid, count, np.random.default_rng(0), 1.0)
    met = [tree.ray_cast(*ray)[1] or (0, 0, 0) for ray in zip(starts.tolist(), outwards.tolist())]
    return float(((np.array([each[:] for each in met]) * outwards).sum(axis=1) > 0.0).mean())


def _starts(
    solid: Polygons, count: int, random: np.random.Generator, side: float
) -> tuple[np.ndarray, np.ndarray]:
    """Points spread evenly just off the surface, outside or in, and the normals to that side."""
    vectors = area_vectors(solid.positions, solid.triangles)
    areas = lengths(vectors)
    chosen = random.choice(len(areas), count, p=areas / areas.sum())
    shares = random.dirichlet(np.ones(3), count)
    normals = side * vectors[chosen] / areas[chosen, None]
    points = np.einsum("ij,ijk->ik", shares, solid.positions[solid.triangles[chosen]])
    return points + normals * _CLEARANCE * diagonal(solid.positions), normals
