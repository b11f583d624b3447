"""Keeps joints as they were, when their bodies are given a new start."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import bpy
import numpy as np

from ...engine.maths import rotations
from ...engine.model import AXES, DISTANCE, NO_TRACK, TURN_X, TURN_Z, WORLD
from ..blender import matrices
from ..reading import joint_axes, pivots
from ..simulation import travel
from ..simulation.travel import Poses

_LEANS = 0.01  # radians by which a cone may move unremarked


def holding_still(joints: np.ndarray) -> np.ndarray:
    """While bodies settle, motors are brakes and nothing breaks."""
    joints = joints.copy()
    joints["motor_speed"], joints["motor_target"] = 0.0, NO_TRACK
    joints["break_force"] = joints["break_torque"] = np.inf
    joints["bounce"] = 0.0
    return joints


def carry_joints(
    scene: bpy.types.Scene,
    objects: Sequence[bpy.types.Object],
    joints: np.ndarray,
    starts: np.ndarray,
    now: Poses,
    moved: Collection[int],
) -> tuple[dict[bpy.types.Object, np.ndarray], list[str]]:
    """Counts limits and springs from the new start. Call it before the `moved` bodies are.

    Gives the world matrices that the joints' objects are to have, and any problems.
    """
    first, second = travel.ends_of(joints, starts, now)
    travels, after = (
        travel.travel_within_limits(joints, first, second),
        travel.restarted(joints, starts, now),
    )
    before = pivots.start_worlds(scene, pivots.markers_of(objects))
    worlds, problems = {}, []
    for obj, old, new, gone in zip(objects, joints, after, travels):
        if not old["enabled"] or not (old["first"] in moved or old["second"] in moved):
            continue
        if obj.library is not None:
            problems.append(f"{obj.name} is linked from another file, so it has not moved along")
            continue
        _shift_settings(obj.collide.joint, old, gone)
        if old["swing"] < np.pi and np.abs(gone[TURN_X:TURN_Z]).max() > _LEANS:
            problems.append(f"{obj.name} now has its cone around the settled pose")
        for marker in pivots.markers_of([obj]):
            if marker.collide.role == "NONE" and marker.library is None:
                worlds[marker] = _carried(before[marker], old, new)
    return worlds, problems


def joined_bodies(joints: np.ndarray) -> np.ndarray:
    bodies = np.concatenate([joints[side][joints["enabled"]] for side in ("first", "second")])
    return bodies[bodies != WORLD]


def _carried(world: np.ndarray, old: np.void, new: np.void) -> np.ndarray:
    if old["kind"] == AXES:
        turn = rotations.multiply(new["rotation"], rotations.inverse(old["rotation"]))
        return matrices.compose(new["position"], turn, world[:3, :3])
    carried = world.copy()
    if old["kind"] == DISTANCE:  # its object is at one end, or floats between them
        ends = [
            name for name in ("position", "second_position") if (old[name] == world[:3, 3]).all()
        ]
        carried[:3, 3] = np.mean([new[name] for name in ends or ("position", "second_position")], 0)
    return carried


def _shift_settings(joint: Any, old: np.void, gone: np.ndarray) -> None:
    def shift(settings: Any, name: str, axis: int, applies: bool) -> None:
        if applies:
            setattr(settings, name, getattr(settings, name) - gone[axis])

    if joint.type == "GENERIC":
        for axis, settings in enumerate(joint_axes.generic_axes(joint)):
            shift(settings, "min", axis, settings.mode == "LIMITED")
            shift(settings, "max", axis, settings.mode == "LIMITED")
            shift(settings, "rest", axis, settings.stiffness > 0.0)
    elif joint.type in joint_axes.MAIN_AXIS:
        axis = joint_axes.MAIN_AXIS[joint.type]
        shift(joint, "rest_angle" if axis == TURN_Z else "rest_travel", axis, joint.stiffness > 0.0)
        if joint.type == "DISTANCE" and joint.use_limit:
            length = joint_axes.length_of(old)
            joint.min_length = max(length + old["low"][axis], 0.0)
            joint.max_length = length + old["high"][axis]
        else:
            for end in ("min", "max"):
                shift(
                    joint, f"{end}_{'angle' if axis == TURN_Z else 'length'}", axis, joint.use_limit
                )
