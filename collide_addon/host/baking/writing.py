"""Puts keys on an object, and takes them off again with nothing of the user's lost."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import bpy
import numpy as np

from ...engine.animation.keyframes import Keys
from ..blender import actions
from ..overrides import bake_record, crowd_modifier
from ..overrides.bake_record import POSE_CHANNELS, PROPERTY
from .rigs import Rig, apply_rig, rotation_path

_GROUP = "Object Transforms"  # as Blender names it
_IS_CARRIER = "collide_carrier"


def write_bakes(bakes: Iterable[tuple[bpy.types.Object, Rig, np.ndarray, Keys]]) -> None:
    """Takes each object with its rig, its scale in the world, and its keys.

    The user's actions stay as they are, and their other curves are copied. Where actions have
    slots, all bodies share one, which exporters then treat as one animation.
    """
    action = None
    for obj, rig, linear, keys in bakes:
        action = _write_bake(obj, rig, linear, keys, action)


def _write_bake(
    obj: bpy.types.Object, rig: Rig, linear: np.ndarray, keys: Keys, shared: bpy.types.Action | None
) -> bpy.types.Action:
    obj[PROPERTY] = bake_record.read_state(obj)
    for constraint in obj.constraints:
        constraint.enabled = False
    for driver in bake_record.pose_drivers(obj).values():
        driver.mute = True
    keyed = apply_rig(obj, rig, linear, round(keys.frames[0]))
    action, channels = _replace_action(obj, shared)
    bake_record.keep_spare_record(obj)
    if obj.animation_data.nla_tracks:
        _hold_pose(obj, channels, keys.frames[0], rig, keyed == obj)
    if keyed != obj:
        keyed[_IS_CARRIER] = True
        action, channels = _replace_action(keyed, action)

    points, left, right = keys.bezier_points()
    for column in range(len(points)):
        path, index = ("location", column) if column < 3 else (rotation_path(rig.mode), column - 3)
        curve = actions.new_curve(channels, path, index, _GROUP)
        actions.write_keys(curve, points[column], (left[column], right[column]))
    return action


def _replace_action(
    obj: bpy.types.Object, shared: bpy.types.Action | None
) -> tuple[bpy.types.Action, actions.Channels]:
    action, slot = actions.new_slot(obj, "Collide Bake", shared)
    action[PROPERTY] = bake_record.FORMAT
    channels = actions.channels_in(action, slot)
    for curve in _other_curves(actions.curves_of(obj)).values():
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


def erase_bakes(objects: Sequence[bpy.types.Object]) -> None:
    """Puts objects back as they were, with the keys that they have since got on other channels.

    What the bake made is deleted, unless something else uses it, such as a duplicate.
    """
    slots, carriers = [], set()
    for obj in objects:
        action, slot = actions.assigned_action(obj)
        if obj.parent is not None and obj.parent.get(_IS_CARRIER):
            carriers.add(obj.parent)
        bake_record.restore(obj)
        crowd_modifier.detach(obj)
        if action is not None and action.get(PROPERTY):
            _carry_over(_other_curves(actions.curves_in(action, slot)), obj)
            slots.append((action, slot))
        elif action is not None:
            actions.assign_action(obj, action, slot)  # the user has chosen it since
        if actions.assigned_action(obj)[0] is None:
            actions.drop_empty_animation(obj)
        obj.update_tag(refresh={"OBJECT", "TIME"})
    if carriers:
        carriers -= {obj.parent for obj in bpy.data.objects}
        slots += [found for found in map(actions.assigned_action, carriers) if found[0]]
        bpy.data.batch_remove(carriers)
    actions.remove_unused(slots)


def _other_curves(curves: list[bpy.types.FCurve]) -> dict[tuple[str, int], bpy.types.FCurve]:
    return {(c.data_path, c.array_index): c for c in curves if c.data_path not in POSE_CHANNELS}


def _carry_over(now: dict[tuple[str, int], bpy.types.FCurve], obj: bpy.types.Object) -> None:
    before = _other_curves(actions.curves_of(obj))
    changed = [
        curve
        for channel, curve in now.items()
        if channel not in before
        or actions.curve_contents(curve) != actions.curve_contents(before[channel])
    ]
    deleted = before.keys() - now.keys()
    if changed or deleted:
        channels = actions.own_channels(obj)
        for curve in changed:
            actions.copy_curve(curve, channels)
        for channel in deleted:
            actions.remove_curve(channels, *channel)
