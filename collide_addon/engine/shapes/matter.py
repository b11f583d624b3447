"""Finds on which side of each polygon a mesh has matter, and how much."""

from __future__ import annotations

import numpy as np

from ..geometry.clean import area_vectors
from ..geometry.polygons import Polygons
from ..geometry.solid import Solid
from ..maths.arrays import dots

_ON_EDGE = 1e-9  # share of an edge's length by which a ray may pass outside it


def outward_signs(solid: Solid, polygons: Polygons) -> np.ndarray:
    """What turns each polygon's normal away from matter: 1 or -1, or 0 on a sheet."""
    example = np.zeros(len(solid.triangles), int)
    example[polygons.face_of_triangle] = np.arange(len(example))
    own = example[polygons.faces]
    facing = dots(area_vectors(solid.vertices, solid.triangles[own]), polygons.normals)
    return np.sign(facing) * solid.is_solid[own]


def depths_behind(
    vertices: np.ndarray, polygons: Polygons, outward: np.ndarray, nodes: np.ndarray
) -> np.ndarray:
    """How far a ray from each polygon's centre runs in matter. `nodes` is their tree."""
    centres, radii, children = (np.array(nodes[name]) for name in ("centre", "radius", "child"))
    origins = (
        np.add.reduceat(vertices[polygons.corners], polygons.starts) / polygons.counts[:, None]
    )
    normals = polygons.normals * outward[:, None]
    rays = np.flatnonzero(outward)
    at, reached = np.zeros(len(rays), int), [np.zeros((2, 0), int)]
    while len(rays):
        offsets = origins[rays] - centres[at]
        along, radius = dots(offsets, normals[rays]), radii[at]
        is_near = (dots(offsets, offsets) - along**2 <= radius**2) & (along > -radius)
        rays, at = rays[is_near], at[is_near]
        is_leaf = children[at] < 0
        reached.append(np.stack([rays[is_leaf], nodes["piece"][at[is_leaf]]]))
        rays, at = np.tile(rays[~is_leaf], 2), children[at[~is_leaf]]
        at = np.concatenate([at, at + 1])
    rays, hit = np.hstack(reached)
    facing = dots(normals[rays], normals[hit])
    rays, hit, facing = rays[facing < 0], hit[facing < 0], facing[facing < 0]
    distances = dots(origins[rays] - origins[hit], normals[hit]) / facing
    points = origins[rays] - normals[rays] * distances[:, None]
    is_hit = (distances > 0) & _are_within(vertices, polygons, hit, points)

    depths = np.full(len(outward), np.inf)
    np.minimum.at(depths, rays[is_hit], distances[is_hit])
    is_known = np.isfinite(depths)  # the other rays have left by a hole
    return np.where(is_known, depths, np.median(depths[is_known]) if is_known.any() else 0.0) * (
        outward != 0
    )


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
