"""The side of a body that a click means, and the search that makes it end up on top."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...engine.geometry.clean import area_vectors
from ...engine.maths import rotations
from ...engine.maths.arrays import directions, dots, lengths
from ..ragdolls.hulls import hull_of
from ..simulation.result import Result
from . import wishes
from .reaching import Reaching
from .wishes import Numbers, Wish

_FLAT = math.cos(math.radians(5.0))  # faces this nearly parallel are of one side
# A body stays on a side if none of these tilts lowers its centre of mass by that share.
_TILTS = ((math.radians(3.0), 5e-4), (math.radians(10.0), 2e-3))
_BEARINGS = 16
_MOST_SHOWN = 20_000  # triangles


class Side(NamedTuple):
    up: np.ndarray  # as `goal.up` takes it
    distance: float  # along the ray
    point: np.ndarray  # where the ray hit; this and the rest are in the world
    direction: np.ndarray  # that is to end up on top
    triangles: np.ndarray  # (n, 3, 3) that face that way


class Sides:
    """Of one body. Its shape is the simulation's, so pips that are only children do not count."""

    def __init__(self, result: Result, obj: bpy.types.Object) -> None:
        body = wishes.body_of(result, obj)
        row = result.snapshot.bodies[body]
        shape, self._linear = result.snapshot.shapes[row["shape"]], result.linears[body]
        self._vertices, self._triangles = shape.vertices * row["scale"], shape.triangles
        self._normals = directions(area_vectors(self._vertices, self._triangles))
        self._tree = BVHTree.FromPolygons(self._vertices.tolist(), self._triangles.tolist())
        self._is_ball, self._centre = len(shape.leaves) == 1, result.run.centres[body]
        hull = hull_of(self._vertices - self._centre)
        corners = hull.vertices.astype(float)
        self._outward = directions(area_vectors(corners, hull.triangles))
        self._heights = dots(self._outward, corners[hull.triangles[:, 0]])
        self._ups = -_resting_normals(corners, self._outward, self._heights)

    def under(self, obj: bpy.types.Object, origin: Numbers, direction: Numbers) -> Side | None:
        """What a ray in the world hits of the object, as it is shown."""
        world, eye = np.array(obj.matrix_world), np.array(origin)
        turn, place = world[:3, :3] @ np.linalg.inv(self._linear), world[:3, 3]
        start, way = np.linalg.lstsq(turn, np.array([eye - place, direction]).T, None)[0].T
        hit, normal, _, _ = self._tree.ray_cast(Vector(start), Vector(way))
        if hit is None:
            return None
        point = np.array(hit)
        up = self._up_for(point, np.array(normal) * -math.copysign(1.0, normal.dot(way)))
        is_outer = (self._vertices - self._centre) @ up > 0.0
        is_shown = (abs(self._normals @ up) > _FLAT) & is_outer[self._triangles].all(axis=1)
        triangles = self._vertices[self._triangles[is_shown][:_MOST_SHOWN]] @ turn.T + place
        point = turn @ point + place
        own = directions(self._linear.T @ up)
        return Side(own, float(lengths(point - eye)), point, directions(turn @ up), triangles)

    def _up_for(self, point: np.ndarray, normal: np.ndarray) -> np.ndarray:
        """The face's own normal may be that of a bevel or a dimple, which can never be on top."""
        if self._is_ball:
            return directions(point - self._centre)
        if (self._ups @ normal).max() < _FLAT:
            normal = self._outward[
                (self._outward @ (point - self._centre) - self._heights).argmax()
            ]
        return self._ups[(self._ups @ normal).argmax()]


def _resting_normals(corners: np.ndarray, normals: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Of the hull's faces that it can lie on. The corners are about the centre of mass."""
    across = directions(np.cross(normals, np.eye(3)[abs(normals).argmin(axis=1)]))
    stays = np.ones(len(normals), bool)
    for bearing in np.linspace(0.0, math.tau, _BEARINGS, endpoint=False):
        sideways = rotations.rotate(rotations.from_vectors(normals * bearing), across)
        for tilt, drop in _TILTS:
            downs = normals * math.cos(tilt) + sideways * math.sin(tilt)
            stays &= (downs @ corners.T).max(axis=1) >= heights - drop * abs(heights)
    stays[heights.argmin()] = True
    return normals[stays]


class TurningUp(Reaching):
    """The object gets its goal only with the throw. The `others` keep those they have reached."""

    def __init__(
        self,
        scene: bpy.types.Scene,
        obj: bpy.types.Object,
        up: Numbers,
        others: Sequence[bpy.types.Object],
        seed: int,
        effort: float,
    ) -> None:
        kept = [each for each in wishes.with_goals(scene, others) if each != obj]
        goals = [wishes.wish_of(scene, each) for each in kept if each.collide.goal.was_reached]
        self._up = tuple(up)
        wish = Wish(obj, "FACE", up=self._up, thrown=obj.collide.goal.thrown)
        super().__init__(scene, [wish, *filter(None, goals)], seed, effort)

    def _state_goals(self, objects: Sequence[bpy.types.Object]) -> None:
        objects[0].collide.goal.type, objects[0].collide.goal.up = "FACE", self._up
