"""An object's F-curves, whether its action has slots (Blender 4.4 and later) or not."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

_HAS_SLOTS = bpy.app.version >= (4, 4)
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
    return animation.action, animation.action_slot_handle if _HAS_SLOTS else 0


def assign_action(obj: bpy.types.ID, action: bpy.types.Action | None, slot: int) -> None:
    animation = obj.animation_data_create()
    animation.action = action
    if _HAS_SLOTS and action is not None:
        handles = {each.handle: each for each in action.slots}
        animation.action_slot = handles.get(slot, animation.action_slot)


def channels_in(action: bpy.types.Action | None, slot: int) -> Channels | None:
    if action is None or not _HAS_SLOTS:
        return action
    strips = (strip for layer in action.layers for strip in layer.strips)
    bags = (bag for strip in strips for bag in strip.channelbags)
    return next((bag for bag in bags if bag.slot_handle == slot), None)


def curves_in(action: bpy.types.Action | None, slot: int) -> list[bpy.types.FCurve]:
    channels = channels_in(action, slot)
    return [] if channels is None else list(channels.fcurves)


def curves_of(obj: bpy.types.ID) -> list[bpy.types.FCurve]:
    """The F-curves that the active action has for this object."""
    return curves_in(*assigned_action(obj))


def new_action(name: str) -> tuple[bpy.types.Action, int]:
    """An empty action for one object, and the handle of its slot."""
    action = bpy.data.actions.new(name)
    if not _HAS_SLOTS:
        action.id_root = "OBJECT"
        return action, 0
    slot = action.slots.new("OBJECT", name)
    action.layers.new("Layer").strips.new(type="KEYFRAME").channelbags.new(slot)
    return action, slot.handle


def own_channels(obj: bpy.types.Object) -> Channels:
    """The object's curves, to be edited. A shared or linked action is copied first."""
    action, slot = assigned_action(obj)
    channels = channels_in(action, slot)
    if channels is not None and action.users - action.use_fake_user == 1 and not action.library:
        return channels
    originals = curves_in(action, slot)
    copy = new_action(f"{obj.name}Action")
    if action is not None:
        copy[0].id_properties_ensure().update(action.id_properties_ensure().to_dict())
    assign_action(obj, *copy)
    channels = channels_in(*copy)
    for curve in originals:
        copy_curve(curve, channels)
    return channels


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


def copy_curve(curve: bpy.types.FCurve, channels: Channels) -> None:
    group = curve.group.name if curve.group else None
    copy = new_curve(channels, curve.data_path, curve.array_index, group)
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
