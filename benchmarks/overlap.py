"""Measures how far true surfaces sink into each other, using no code of either engine."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

_RAYS = [Vector(sign * axis + 0.013) for axis in np.eye(3) for sign in (-1.0, 1.0)]
_SAMPLES = 400  # at least, so that a coarse mesh is also tested along its edges


class _Surface:
    def __init__(self, mesh: bpy.types.Mesh) -> None:
        vertices = np.array([vertex.co for vertex in mesh.vertices])
        self.tree = BVHTree.FromPolygons(vertices.tolist(), [f.vertices for f in mesh.polygons])
        self.low, self.high = vertices.min(axis=0), vertices.max(axis=0)
        self.radius = np.linalg.norm(vertices, axis=1).max()
        starts, ends = vertices[np.array([edge.vertices for edge in mesh.edges]).T]
        shares = np.linspace(0.0, 1.0, _SAMPLES // len(starts) + 2)[1:-1]
        self.points = np.concatenate([vertices, *(starts + s * (ends - starts) for s in shares)])

    def deepest(self, points: np.ndarray, known: float) -> float:
        """The depth of the point furthest inside, if that is more than `known`."""
        for point in points[((points > self.low + known) & (points < self.high - known)).all(1)]:
            depth = self.tree.find_nearest(point)[3]
            if depth > known and self._contains(point):
                known = depth
        return known

    def _contains(self, point: np.ndarray) -> bool:
        normals = ((self.tree.ray_cast(point, ray)[1], ray) for ray in _RAYS)
        return all(normal is not None and normal.dot(ray) > 0.0 for normal, ray in normals)


def deepest_overlap_of_balls(centres: np.ndarray, radius: float, half_width: float) -> float:
    """In a pit whose floor is at z = 0. Facets lie inside a ball, and would hide some overlap."""
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    nearest = distances[np.triu_indices(len(centres), 1)].min()
    clearance = min(centres[:, 2].min(), half_width - np.abs(centres[:, :2]).max())
    return max(2.0 * radius - nearest, radius - clearance, 0.0)


def deepest_overlap(objects: Sequence[bpy.types.Object]) -> float:
    """The furthest that a point of one unscaled object lies inside another, as they stand now."""
    surfaces = {mesh: _Surface(mesh) for mesh in {obj.data for obj in objects}}
    own = [surfaces[obj.data] for obj in objects]
    matrices = np.array([obj.matrix_world for obj in objects])
    origins, radii = matrices[:, :3, 3], np.array([surface.radius for surface in own])
    depth = 0.0
    for index, surface in enumerate(own):
        points = surface.points @ matrices[index, :3, :3].T + origins[index]
        is_near = np.linalg.norm(origins - origins[index], axis=1) < radii + radii[index]
        for other in np.flatnonzero(is_near):
            if other != index:
                local = (points - origins[other]) @ matrices[other, :3, :3]
                depth = own[other].deepest(local, depth)
    return depth
