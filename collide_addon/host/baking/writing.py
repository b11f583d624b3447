"""Puts keys on an object, with a record of all that had to make way for them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...engine.animation.keyframes import Keys
from ..blender import actions
from ..overrides import bake_parents, bake_record, bake_tracks, bone_bakes, constraints, drivers
from ..overrides.bake_curves import digests_of, other_curves
from ..overrides.bake_record import POSE_CHANNELS, PROPERTY
from .bone_keys import BoneKeys
from .rigs import Rig, apply_rig, rotation_path

_GROUP = "Object Transforms"  # as Blender names it


class Bake(NamedTuple):
    obj: bpy.types.Object
    rig: Rig
    linear: np.ndarray  # its scale in the world
    keys: Keys
    scales: np.ndarray | None  # (keys, 4) frames and scales of its carrier


class FigureBake(NamedTuple):
    obj: bpy.types.Object
    bones: list[BoneKeys]


def write_bakes(bakes: Iterable[Bake | FigureBake]) -> None:
    """The user's actions stay as they are, and their other curves are copied.

    Where actions have slots, all bodies share one, which exporters then treat as one animation.
    """
    action, mark = None, bake_record.new_mark()
    for bake in bakes:
        if isinstance(bake, Bake):
            action = _write_bake(bake, action, mark)
        else:
            action = _write_figure(bake, action, mark)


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
    action, channels = _take_over(obj, record, shared)
    if obj.animation_data.nla_tracks:
        _hold_pose(obj, channels, keys.frames[0], rig, keyed == obj)
    if keyed != obj:
        action, channels = _replace_action(keyed, action, mark, [])
    _write_pose(channels, "", _GROUP, rig.mode, keys, scales)
    return action


def _write_figure(bake: FigureBake, shared: bpy.types.Action | None, mark: int) -> bpy.types.Action:
    """The armature's own transform and animation stay, and so do the bones that get no keys."""
    obj, record = bake.obj, bake_record.new_record(bake.obj)
    record |= {"mark": mark, "bones": bone_bakes.make_way(obj, [each.name for each in bake.bones])}
    action, channels = _take_over(obj, record, shared)
    for name, keys, scales in bake.bones:
        bone = obj.pose.bones[name]
        _write_pose(channels, f"{bone.path_from_id()}.", name, bone.rotation_mode, keys, scales)
    return action


def _take_over(
    obj: bpy.types.Object, record: dict[str, Any], shared: bpy.types.Action | None
) -> tuple[bpy.types.Action, actions.Channels]:
    """Completes and stores the record, and gives the object the bake's action."""
    record["tracks"] = bake_tracks.end_solo(obj)
    # A solo track has kept the action silent, and so it must stay.
    own = [] if record["tracks"] else actions.curves_of(obj)
    copied = other_curves(own, bake_record.keyed_paths(obj, record))
    record["copied"] = digests_of(copied)
    replaced = _replace_action(obj, shared, record["mark"], copied.values())
    bake_record.store(obj, record | {"baked": bake_record.read_values(obj)})
    return replaced


def _write_pose(
    channels: actions.Channels,
    prefix: str,
    group: str,
    mode: str,
    keys: Keys,
    scales: np.ndarray | None,
) -> None:
    points, left, right = keys.bezier_points()
    for column in range(len(points)):
        path, index = ("location", column) if column < 3 else (rotation_path(mode), column - 3)
        curve = actions.new_curve(channels, prefix + path, index, group)
        actions.write_keys(curve, points[column], (left[column], right[column]))
    if scales is not None:
        for axis in range(3):
            curve = actions.new_curve(channels, prefix + "scale", axis, group)
            actions.write_keys(curve, scales[:, [0, 1 + axis]])


def _replace_action(
    obj: bpy.types.Object,
    shared: bpy.types.Action | None,
    mark: int,
    copied: Iterable[bpy.types.FCurve],
) -> tuple[bpy.types.Action, actions.Channels]:
    action, slot = actions.new_slot(obj, "Collide Bake", shared)
    action[PROPERTY] = mark
    channels = actions.channels_in(action, slot)
    for curve in copied:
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
