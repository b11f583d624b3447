"""An object's F-curves, whether its action has slots (Blender 4.4 and later) or not."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

_HAS_SLOTS = bpy.app.version >= (4, 4)
BEFORE_SLOTS = -1  # for a handle; a later Blender gives such an action exactly one slot
_KEY_ENUMS = ("interpolation", "easing", "type", "handle_left_type", "handle_right_type")
_KEY_NUMBERS = ("amplitude", "back", "period")
_KEY_POINTS = ("co", "handle_left", "handle_right")
_CURVE_SETTINGS = ("extrapolation", "auto_smoothing", "mute", "lock", "hide")
_FREE_HANDLE, _LINEAR, _BEZIER = 0, 1, 2  # Blender's numbers for these enum items

# What holds `fcurves` and `groups`: a channel bag, or before slots the action itself.
Channels = Any


def assigned_action(obj: bpy.types.ID) -> tuple[bpy.types.Action | None, int]:
    """The active action, and the handle of its slot."""
    animation = obj.animation_data
    if animation is None:
        return None, 0
    return animation.action, animation.action_slot_handle if _HAS_SLOTS else BEFORE_SLOTS


def action_problem(obj: bpy.types.ID) -> str | None:
    """Why no other action can be assigned now, if none can."""
    if obj.animation_data and obj.animation_data.use_tweak_mode:
        return "has an NLA strip in Tweak Mode; leave that mode first"
    return None


def assign_action(obj: bpy.types.ID, action: bpy.types.Action | None, slot: int) -> None:
    animation = obj.animation_data_create()
    animation.action = action
    if _HAS_SLOTS and action is not None:
        animation.action_slot = _find_slot(action, slot)


def _find_slot(action: bpy.types.Action, handle: int) -> bpy.types.ActionSlot | None:
    handles = np.empty(len(action.slots), np.int32)
    action.slots.foreach_get("handle", handles)
    found = np.flatnonzero((handles == handle) | (handle == BEFORE_SLOTS))
    return action.slots[int(found[0])] if len(found) else None


def channels_in(action: bpy.types.Action | None, slot: int) -> Channels | None:
    if action is None or not _HAS_SLOTS:
        return action
    found = _find_slot(action, slot)
    strips = [strip for layer in action.layers for strip in layer.strips]
    return strips[0].channelbag(found) if strips and found else None


def curves_in(action: bpy.types.Action | None, slot: int) -> list[bpy.types.FCurve]:
    channels = channels_in(action, slot)
    return [] if channels is None else list(channels.fcurves)


def curves_of(obj: bpy.types.ID) -> list[bpy.types.FCurve]:
    """The F-curves that the active action has for this object."""
    return curves_in(*assigned_action(obj))


def new_slot(
    obj: bpy.types.Object, name: str, action: bpy.types.Action | None = None
) -> tuple[bpy.types.Action, int]:
    """Room for an object's curves: in `action` if that can have slots, else in a new action."""
    if action is None or not _HAS_SLOTS:
        action = bpy.data.actions.new(name)
    if not _HAS_SLOTS:
        action.id_root = "OBJECT"
        return action, BEFORE_SLOTS
    if not action.layers:
        action.layers.new("Layer").strips.new(type="KEYFRAME")
    slot = action.slots.new("OBJECT", obj.name)
    action.layers[0].strips[0].channelbags.new(slot)
    return action, slot.handle


def remove_unused(slots: Iterable[tuple[bpy.types.Action, int]]) -> None:
    """Deletes those of the slots, and of their actions, that nothing uses."""
    slots = set(slots)
    unused = {action for action, _ in slots if not action.users}
    for action, handle in slots if _HAS_SLOTS else ():
        if action not in unused and (slot := _find_slot(action, handle)) and not slot.users():
            action.slots.remove(slot)
    bpy.data.batch_remove(unused)


def own_channels(obj: bpy.types.Object) -> Channels:
    """The object's curves, to be edited. If they are shared or linked, they are copied first."""
    action, slot = assigned_action(obj)
    channels = channels_in(action, slot)
    if channels is not None and not action.library and _sharers(action, slot) == 1:
        return channels
    originals = curves_in(action, slot)
    copy = new_slot(obj, f"{obj.name}Action")
    if action is not None:
        copy[0].id_properties_ensure().update(action.id_properties_ensure().to_dict())
    assign_action(obj, *copy)
    channels = channels_in(*copy)
    for curve in originals:
        copy_curve(curve, channels)
    return channels


def _sharers(action: bpy.types.Action, slot: int) -> int:
    if _HAS_SLOTS and len(action.slots) > 1:
        return len(_find_slot(action, slot).users())
    return action.users - action.use_fake_user


def drop_empty_animation(obj: bpy.types.Object) -> None:
    """Removes an action that has no curves left, and animation data that holds nothing."""
    action, _ = assigned_action(obj)
    is_own = action is not None and action.users == 1 and len(getattr(action, "slots", ())) <= 1
    if is_own and not curves_of(obj):
        bpy.data.actions.remove(action)
    animation = obj.animation_data
    if animation and not (animation.action or animation.drivers or animation.nla_tracks):
        obj.animation_data_clear()


def new_curve(channels: Channels, path: str, index: int, group: str | None) -> bpy.types.FCurve:
    """An empty F-curve, in place of any that the channel had."""
    remove_curve(channels, path, index)
    curve = channels.fcurves.new(path, index=index)
    if group:
        curve.group = channels.groups.get(group) or channels.groups.new(group)
    return curve


def remove_curve(channels: Channels, path: str, index: int) -> None:
    if curve := channels.fcurves.find(path, index=index):
        channels.fcurves.remove(curve)


def write_keys(
    curve: bpy.types.FCurve,
    points: np.ndarray,
    handles: tuple[np.ndarray, np.ndarray] | None = None,
) -> None:
    """Fills an empty curve with (n, 2) keys in time order. With no handles, lines join them."""
    keys, count = curve.keyframe_points, len(points)
    keys.add(count)
    keys.foreach_set("interpolation", np.full(count, _BEZIER if handles else _LINEAR, np.int32))
    for name in ("handle_left_type", "handle_right_type"):
        keys.foreach_set(name, np.full(count, _FREE_HANDLE, np.int32))
    for name, values in zip(_KEY_POINTS, (points, *(handles or (points, points)))):
        keys.foreach_set(name, np.ascontiguousarray(values, np.float32).ravel())


def curve_contents(curve: bpy.types.FCurve) -> tuple[Any, ...]:
    """Equal for two curves when one is a copy of the other."""
    keys = [values.tobytes() for values in _key_arrays(curve).values()]
    modifiers = [(modifier.type, _settings(modifier)) for modifier in curve.modifiers]
    return keys, modifiers, [getattr(curve, name) for name in _CURVE_SETTINGS]


def copy_curve(curve: bpy.types.FCurve, channels: Channels, path: str | None = None) -> None:
    group = curve.group.name if curve.group else None
    copy = new_curve(channels, path or curve.data_path, curve.array_index, group)
    for name in _CURVE_SETTINGS:
        setattr(copy, name, getattr(curve, name))
    copy.keyframe_points.add(len(curve.keyframe_points))
    for name, values in _key_arrays(curve).items():
        copy.keyframe_points.foreach_set(name, values)
    for modifier in curve.modifiers:
        twin = copy.modifiers.new(modifier.type)
        # Twice, because some settings limit others: a range's start and end, for example.
        for name, value in _settings(modifier) * 2:
            setattr(twin, name, value)
        for point in getattr(modifier, "control_points", ()):
            added = twin.control_points.add(point.frame)
            added.min, added.max = point.min, point.max


def _key_arrays(curve: bpy.types.FCurve) -> dict[str, np.ndarray]:
    count = len(curve.keyframe_points)
    arrays: dict[str, np.ndarray] = {name: np.empty(count, np.int32) for name in _KEY_ENUMS}
    arrays |= {name: np.empty(count, np.float32) for name in _KEY_NUMBERS}
    arrays |= {name: np.empty(2 * count, np.float32) for name in _KEY_POINTS}
    for name, values in arrays.items():
        curve.keyframe_points.foreach_get(name, values)
    return arrays


def _settings(modifier: bpy.types.FModifier) -> list[tuple[str, Any]]:
    settings = []
    for setting in modifier.bl_rna.properties:
        if not setting.is_readonly and setting.identifier not in ("active", "show_expanded"):
            value = getattr(modifier, setting.identifier)
            is_array = isinstance(value, bpy.types.bpy_prop_array)
            settings.append((setting.identifier, tuple(value) if is_array else value))
    return settings
