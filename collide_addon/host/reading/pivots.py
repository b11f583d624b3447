"""Reads where joints' objects stand at the simulation's first frame."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from ...engine.maths import rotations
from ..blender import dependencies, matrices
from ..blender.scratch_scene import ScratchScene
from ..blender.timeline import timeline_of


def markers_of(joints: Sequence[bpy.types.Object]) -> list[bpy.types.Object]:
    """The joints' objects, and those that mark their second ends."""
    return list(dict.fromkeys([*joints, *filter(None, map(anchor_of, joints))]))


def anchor_of(obj: bpy.types.Object) -> bpy.types.Object | None:
    joint = obj.collide.joint
    return joint.anchor if joint.type == "DISTANCE" else None


def start_worlds(
    scene: bpy.types.Scene, objects: Sequence[bpy.types.Object]
) -> dict[bpy.types.Object, np.ndarray]:
    """World matrices. The objects must be as authored."""
    worlds = {obj: matrices.still_world(obj) for obj in objects}
    if animated := list(filter(dependencies.is_animated, objects)):
        with ScratchScene(scene, animated, geometry=False) as scratch:
            scratch.go(timeline_of(scene).start)
            worlds |= {obj: scratch.evaluated(obj).matrix_world.copy() for obj in animated}
    return dict(zip(worlds, matrices.stack(worlds.values())))


def frames_of(worlds: np.ndarray, orders: np.ndarray) -> matrices.Split:
    """Rigid frames whose z is exactly the last axis of each order, as the viewport draws it.

    So neither mirroring nor a parent's uneven scale turns a joint's axis away from its arrow.
    """
    ordered = worlds.copy()
    ordered[:, :3, :3] = np.take_along_axis(worlds[:, :3, :3], orders[:, None, [2, 0, 1]], axis=2)
    with np.errstate(invalid="ignore"):
        ordered[np.linalg.det(ordered[:, :3, :3]) < 0, :3, 2] *= -1.0
    split = matrices.split(ordered)
    z_first_to_last = np.full(4, 0.5)
    return split._replace(rotations=rotations.multiply(split.rotations, z_first_to_last))
