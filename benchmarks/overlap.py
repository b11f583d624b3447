"""Measures how far true surfaces sink into or stand off each other, by no code of either engine."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

_RAYS = [Vector(sign * axis + 0.013) for axis in np.eye(3) for sign in (-1.0, 1.0)]
_FINEST = 2e-5  # share of the diagonal to which a clearance is found
_SHORTEST = 1e-3  # and down to which edges are halved
_MOST_EDGES = 64  # that are halved at a time
_REACH = 0.05  # share of the diagonal


class Surface:
    """A mesh's outside, as its vertices and edges, and as a tree to measure others' against."""

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self.vertices = np.asarray(vertices, float)
        self.tree = BVHTree.FromPolygons(self.vertices.tolist(), triangles.tolist())
        self.low, self.high = self.vertices.min(axis=0), self.vertices.max(axis=0)
        self.diagonal = float(np.linalg.norm(self.high - self.low))
        sides = np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=-1).reshape(-1, 2)
        self.edges = np.unique(np.sort(sides, axis=1), axis=0)

    def box_distances(self, points: np.ndarray) -> np.ndarray:
        """Negative inside, and never more than `distances`."""
        return np.maximum(self.low - points, points - self.high).max(axis=1)

    def distances(self, points: np.ndarray) -> np.ndarray:
        """Negative inside."""
        return np.array([self._distance(Vector(point)) for point in points.tolist()])

    def _distance(self, point: Vector) -> float:
        nearest, normal, _, distance = self.tree.find_nearest(point)
        away = point - nearest
        if normal.dot(away) > 0.99 * distance:
            return distance
        normals = ((self.tree.ray_cast(point, ray)[1], ray) for ray in _RAYS)
        is_inside = all(normal is not None and normal.dot(ray) > 0.0 for normal, ray in normals)
        return -distance if is_inside else distance


def _least_distance(
    guest: Surface, host: Surface, matrix: np.ndarray, least: float, size: float
) -> float:
    """Of any point of the guest's edges, if below `least`. Edges are halved while it may be."""
    points = guest.vertices @ matrix[:3, :3].T + matrix[:3, 3]
    ends, lows = points[guest.edges], host.box_distances(points)[guest.edges]
    is_near = lows.mean(axis=1) - np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) / 2 < least
    used, own = np.unique(guest.edges[is_near], return_inverse=True)
    ends, values = ends[is_near], host.distances(points[used])[own.reshape(-1, 2)]
    while len(ends):
        least = min(least, values.min())
        lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
        floors = values.mean(axis=1) - lengths / 2  # a distance changes no faster than its point
        order = np.argsort(floors)[:_MOST_EDGES]
        order = order[
            (floors[order] < least - _FINEST * size) & (lengths[order] > _SHORTEST * size)
        ]
        ends, values = ends[order], values[order]
        middles = ends.mean(axis=1)
        halfway = host.distances(middles)
        ends = np.concatenate([np.stack([ends[:, end], middles], axis=1) for end in (0, 1)])
        values = np.concatenate([np.column_stack([values[:, end], halfway]) for end in (0, 1)])
    return float(least)


def clearances(
    surfaces: Sequence[Surface], matrices: np.ndarray, chosen: Iterable[int]
) -> np.ndarray:
    """From each chosen surface to its nearest neighbour, as a share of its diagonal.

    It is negative where they overlap, and at most 5%. The matrices must not scale.
    """
    middles = np.array([m[:3] @ (*(s.low + s.high) / 2, 1.0) for s, m in zip(surfaces, matrices)])
    radii, found = np.array([surface.diagonal / 2 for surface in surfaces]), []
    for index in chosen:
        own, size = surfaces[index], surfaces[index].diagonal
        least, apart = (
            _REACH * size,
            np.linalg.norm(middles - middles[index], axis=1) - radii - size / 2,
        )
        for other in np.argsort(apart)[: np.count_nonzero(apart < least)]:
            if other != index:
                matrix = np.linalg.solve(matrices[other], matrices[index])
                least = _least_distance(own, surfaces[other], matrix, least, size)
                least = _least_distance(surfaces[other], own, np.linalg.inv(matrix), least, size)
        found.append(least / size)
    return np.array(found)


def clearances_of(
    bodies: Sequence[bpy.types.Object], others: Sequence[bpy.types.Object], most: int | None = None
) -> np.ndarray:
    """Of each body, or of `most` of them, from all else as it stands now. None may be scaled."""
    objects, surfaces = [*bodies, *others], {}
    for mesh in {obj.data for obj in objects}:
        triangles = np.array([each.vertices for each in mesh.loop_triangles])
        surfaces[mesh] = Surface(np.array([vertex.co for vertex in mesh.vertices]), triangles)
    matrices = np.array([obj.matrix_world for obj in objects])
    chosen = range(0, len(bodies), -(-len(bodies) // (most or len(bodies))))
    return clearances([surfaces[obj.data] for obj in objects], matrices, chosen)


def clearances_of_balls(centres: np.ndarray, radius: float, half_width: float) -> np.ndarray:
    """In a pit whose floor is at z = 0. Facets lie inside a ball, and would count as a gap."""
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    np.fill_diagonal(distances, np.inf)
    to_pit = np.minimum(centres[:, 2], half_width - np.abs(centres[:, :2]).max(axis=1))
    return np.minimum(distances.min(axis=1) - 2 * radius, to_pit - radius) / (2 * radius * 3**0.5)


class Touch(NamedTuple):
    """How well a pile's bodies touch, as shares of their diagonal."""

    overlap: float  # the deepest
    gap: float  # between a body and its nearest neighbour; one body in twenty may be in the air

    def __str__(self) -> str:
        return f"{self.overlap:.2%} / {self.gap:.2%}"


def touch_of(found: np.ndarray) -> Touch:
    return Touch(max(0.0, -found.min()), max(0.0, np.percentile(found, 95)))
