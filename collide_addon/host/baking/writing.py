"""Puts keys on an object, with a record of all that had to make way for them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.animation.keyframes import Keys
from ..blender import actions
from ..overrides import bake_parents, bake_record, bake_tracks, constraints, drivers
from ..overrides.bake_curves import digests_of, other_curves
from ..overrides.bake_record import POSE_CHANNELS, PROPERTY
from .rigs import Rig, apply_rig, rotation_path

_GROUP = "Object Transforms"  # as Blender names it


class Bake(NamedTuple):
    obj: bpy.types.Object
    rig: Rig
    linear: np.ndarray  # its scale in the world
    keys: Keys
    scales: np.ndarray | None  # (keys, 4) frames and scales of its carrier


def write_bakes(bakes: Iterable[Bake]) -> None:
    """The user's actions stay as they are, and their other curves are copied.

    Where actions have slots, all bodies share one, which exporters then treat as one animation.
    """
    action, mark = None, bake_record.new_mark()
    for bake in bakes:
        action = _write_bake(bake, action, mark)


def _write_bake(bake: Bake, shared: bpy.types.Action | None, mark: int) -> bpy.types.Action:
    obj, rig, linear, keys, scales = bake
    record = bake_record.new_record(obj) | {
        "mark": mark,
        "parenting": int(rig.parenting),
        "parent_space": rig.parent_space,
        "bone": bake_parents.describe_bone(obj.parent, obj.parent_bone),
    }
    keyed = apply_rig(obj, rig, linear)
    record["constraints"] = constraints.switch_off_all(obj)
    record["drivers"] = drivers.park_all(obj, POSE_CHANNELS)
    record["tracks"] = bake_tracks.end_solo(obj)
    # A solo track has kept the action silent, and so it must stay.
    copied = [] if record["tracks"] else actions.curves_of(obj)
    record["copied"] = digests_of(other_curves(copied))
    action, channels = _replace_action(obj, shared, mark, copied)
    bake_record.store(obj, record | {"baked": bake_record.read_values(obj)})
    if obj.animation_data.nla_tracks:
        _hold_pose(obj, channels, keys.frames[0], rig, keyed == obj)
    if keyed != obj:
        action, channels = _replace_action(keyed, action, mark, [])

    points, left, right = keys.bezier_points()
    for column in range(len(points)):
        path, index = ("location", column) if column < 3 else (rotation_path(rig.mode), column - 3)
        curve = actions.new_curve(channels, path, index, _GROUP)
        actions.write_keys(curve, points[column], (left[column], right[column]))
    if scales is not None:
        for axis in range(3):
            curve = actions.new_curve(channels, "scale", axis, _GROUP)
            actions.write_keys(curve, scales[:, [0, 1 + axis]])
    return action


def _replace_action(
    obj: bpy.types.Object, shared: bpy.types.Action | None, mark: int, own: list[bpy.types.FCurve]
) -> tuple[bpy.types.Action, actions.Channels]:
    action, slot = actions.new_slot(obj, "Collide Bake", shared)
    action[PROPERTY] = mark
    channels = actions.channels_in(action, slot)
    for curve in other_curves(own).values():
        actions.copy_curve(curve, channels)
    actions.assign_action(obj, action, slot)
    animation = obj.animation_data
    animation.action_blend_type, animation.action_extrapolation = "REPLACE", "HOLD"
    animation.action_influence = 1.0
    return action, channels


def _hold_pose(
    obj: bpy.types.Object, channels: actions.Channels, frame: float, rig: Rig, is_keyed: bool
) -> None:
    """NLA strips go on moving any channel that the action on top of them has no key for."""
    keyed = ("location", rotation_path(rig.mode)) if is_keyed else ()
    for path in (path for path in POSE_CHANNELS if path not in keyed):
        for index, value in enumerate(getattr(obj, path)):
            curve = actions.new_curve(channels, path, index, _GROUP)
            actions.write_keys(curve, np.array([[frame, value]]))
