"""Finds on which side of each polygon a mesh has matter, and how much."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.clean import area_vectors, diagonal
from ..geometry.polygons import Polygons
from ..geometry.solid import Solid
from ..maths.arrays import dots

_ON_EDGE = 1e-9  # share of an edge's length by which a ray may pass outside it


class Matter(NamedTuple):
    """Several surfaces as one: with small meshes, NumPy's calls cost more than their work."""

    vertices: np.ndarray
    polygons: Polygons  # their `faces` count within each surface
    outward: np.ndarray  # what turns each one's normal away from matter: 1 or -1, or 0 on a sheet
    surfaces: np.ndarray  # which one each polygon is of
    radii: np.ndarray  # of each surface's box


def matter_of(surfaces: Sequence[tuple[np.ndarray, Polygons, Solid]]) -> Matter:
    """Each is given with its vertices."""
    vertices, polygons, solids = zip(*surfaces)
    firsts = np.cumsum([0, *map(len, vertices)]).tolist()
    moved = (own._replace(corners=own.corners + first) for own, first in zip(polygons, firsts))
    return Matter(
        np.concatenate(vertices),
        Polygons(*map(np.concatenate, zip(*moved))),
        np.concatenate([*map(_outward_signs, solids, polygons)]),
        np.repeat(np.arange(len(surfaces)), [len(own.counts) for own in polygons]),
        np.array([*map(diagonal, vertices)]) / 2,
    )


def _outward_signs(solid: Solid, polygons: Polygons) -> np.ndarray:
    example = np.zeros(len(solid.triangles), int)
    example[polygons.face_of_triangle] = np.arange(len(example))
    own = example[polygons.faces]
    facing = dots(area_vectors(solid.vertices, solid.triangles[own]), polygons.normals)
    return np.sign(facing) * solid.is_solid[own]


def depths_behind(matter: Matter, trees: Sequence[np.ndarray]) -> np.ndarray:
    """How far a ray from each polygon's centre runs in matter. Each surface has a tree of NODE."""
    vertices, polygons, outward, surfaces, _ = matter
    centres, radii, children, pieces = (
        np.concatenate([tree[name] for tree in trees])
        for name in ("centre", "radius", "child", "piece")
    )
    roots, firsts = np.cumsum([0, *map(len, trees)])[surfaces], surfaces.searchsorted(surfaces)
    origins = (
        np.add.reduceat(vertices[polygons.corners], polygons.starts) / polygons.counts[:, None]
    )
    normals = polygons.normals * outward[:, None]
    rays = np.flatnonzero(outward)
    at, reached = roots[rays], [np.zeros((2, 0), int)]
    while len(rays):
        offsets = origins[rays] - centres[at]
        along, radius = dots(offsets, normals[rays]), radii[at]
        is_near = (dots(offsets, offsets) - along**2 <= radius**2) & (along > -radius)
        rays, at = rays[is_near], at[is_near]
        is_leaf = children[at] < 0
        reached.append(np.stack([rays[is_leaf], firsts[rays[is_leaf]] + pieces[at[is_leaf]]]))
        rays, at = rays[~is_leaf], roots[rays[~is_leaf]] + children[at[~is_leaf]]
        rays, at = np.tile(rays, 2), np.concatenate([at, at + 1])
    rays, hit = np.hstack(reached)
    facing = dots(normals[rays], normals[hit])
    rays, hit, facing = rays[facing < 0], hit[facing < 0], facing[facing < 0]
    distances = dots(origins[rays] - origins[hit], normals[hit]) / facing
    points = origins[rays] - normals[rays] * distances[:, None]
    is_hit = (distances > 0) & _are_within(vertices, polygons, hit, points)

    depths = np.full(len(outward), np.inf)
    np.minimum.at(depths, rays[is_hit], distances[is_hit])
    for own in np.split(depths, np.unique(firsts)[1:]):
        if not (is_known := np.isfinite(own)).all():  # the other rays have left by a hole
            own[~is_known] = np.median(own[is_known]) if is_known.any() else 0.0
    return depths * (outward != 0)


def _are_within(
    vertices: np.ndarray, polygons: Polygons, chosen: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """Whether each point, in the plane of its chosen polygon, lies in it."""
    counts = polygons.counts[chosen]
    owner = np.repeat(np.arange(len(chosen)), counts)
    corner = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    first = polygons.starts[chosen][owner]
    start = vertices[polygons.corners[first + corner]]
    step = vertices[polygons.corners[first + (corner + 1) % counts[owner]]] - start
    inside = dots(np.cross(step, points[owner] - start), polygons.normals[chosen][owner])
    return np.bincount(owner, inside < -_ON_EDGE * dots(step, step), len(chosen)) == 0
