"""Start velocities and spins, in world axes whichever axes an object keeps them in."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ..blender import matrices
from ..blender.timeline import current_frame, timeline_of
from ..live import sessions


class _Centres(dict[int, Vector]):
    """Of mass, in each object's coordinates, by its session_uid."""


def start_pose(scene: bpy.types.Scene, obj: bpy.types.Object) -> Matrix:
    """Safe to call while drawing. At the start it follows a dragged object without lag."""
    if current_frame(scene) <= timeline_of(scene).start:
        return obj.matrix_world.copy()
    return sessions.start_matrix(scene, obj)


def start_centre(scene: bpy.types.Scene, obj: bpy.types.Object, pose: Matrix) -> Vector:
    """The centre of mass, where a path begins. Between results, the last one known serves."""
    centres = sessions.session_of(scene).lifetime.get(_Centres)
    result = sessions.peek(scene)
    if result and not obj.collide.use_instances and (bodies := result.bodies_of(obj)):
        local = np.linalg.solve(result.linears[bodies[0]], result.run.centres[bodies[0]])
        centres[obj.session_uid] = Vector(local)  # type: ignore[arg-type]
    known = centres.get(obj.session_uid)
    return _middle(obj, pose) if known is None else pose @ known


def _middle(obj: bpy.types.Object, pose: Matrix) -> Vector:
    """The middle of the geometry. Shards often share one origin, so that would not do."""
    corners = obj.bound_box
    return pose @ ((Vector(corners[0]) + Vector(corners[6])) / 2.0)


def read(obj: bpy.types.Object, pose: Matrix, name: str) -> Vector:
    """`name` is "velocity" or "spin", and `pose` is the object's world matrix at the start."""
    return _axes(obj, pose) @ Vector(getattr(obj.collide, name))


def write(obj: bpy.types.Object, pose: Matrix, name: str, value: Vector) -> None:
    setattr(obj.collide, name, _axes(obj, pose).conjugated() @ value)


def aim(scene: bpy.types.Scene, obj: bpy.types.Object, velocity: Vector) -> None:
    with sessions.suspended(scene):
        write(obj, obj.matrix_world, "velocity", velocity)


def randomise(
    scene: bpy.types.Scene,
    objects: Iterable[bpy.types.Object],
    seed: int,
    limits: dict[str, float],
    add: bool,
) -> None:
    """Gives each setting in `limits` any direction, and a size up to its limit.

    An object's values depend on the seed and its name alone, not on what else is selected.
    """
    with sessions.suspended(scene):
        for obj in objects:
            pose = obj.matrix_world
            for name, limit in limits.items():
                value = _within_unit_ball(f"{seed} {name} {obj.name}") * limit
                write(obj, pose, name, value + read(obj, pose, name) if add else value)


def burst(
    scene: bpy.types.Scene, objects: Iterable[bpy.types.Object], speed: float, reach: float
) -> None:
    """Sends bodies away from the 3D cursor. With a `reach`, the speed falls to zero there."""
    with sessions.suspended(scene):
        for obj in objects:
            offset = _middle(obj, obj.matrix_world) - scene.cursor.location
            direction = offset.normalized() if offset.length else Vector((0.0, 0.0, 1.0))
            share = max(1.0 - offset.length / reach, 0.0) if reach else 1.0
            write(obj, obj.matrix_world, "velocity", direction * speed * share)


def _axes(obj: bpy.types.Object, pose: Matrix) -> Quaternion:
    """As the simulation takes them: a negative scale does not turn the axes."""
    if not obj.collide.use_local_axes:
        return Quaternion()
    return Quaternion(matrices.split(matrices.stack([pose]), np.array(obj.scale)).rotations[0])


def _within_unit_ball(seed: str) -> Vector:
    chance = random.Random(seed)
    height, bearing = chance.uniform(-1.0, 1.0), chance.uniform(0.0, math.tau)
    across = math.sqrt(1.0 - height**2)
    direction = Vector((across * math.cos(bearing), across * math.sin(bearing), height))
    return direction * chance.random() ** (1.0 / 3.0)
