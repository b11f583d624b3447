"""Gives a baked object its own action back, with the keys that it has got on other channels."""

from __future__ import annotations

from collections.abc import Container

import bpy

from ..blender import actions, likeness, nla
from . import bake_tracks
from .bake_record import POSE_CHANNELS, Record, is_bake_action, keyed_paths

Slot = tuple[bpy.types.Action | None, int]
Curves = dict[tuple[str, int], bpy.types.FCurve]


def other_curves(curves: list[bpy.types.FCurve], keyed: Container[str] = POSE_CHANNELS) -> Curves:
    return {(c.data_path, c.array_index): c for c in curves if c.data_path not in keyed}


def digests_of(curves: Curves) -> dict[str, int]:
    """By channel, which is itself a digest as a custom property's name must be short."""
    return {
        _key(channel): likeness.digest_of(actions.curve_contents(curve))
        for channel, curve in curves.items()
    }


def _key(channel: tuple[str, int]) -> str:
    return str(likeness.digest_of(channel))


def bake_slots(obj: bpy.types.Object, record: Record) -> list[tuple[bpy.types.Action, int]]:
    """Wherever the object plays its bake from. The active action comes last."""
    found = [*map(nla.action_of, bake_tracks.pushed_down(obj, record))]
    found.append(actions.assigned_action(obj))
    return [(action, slot) for action, slot in found if is_bake_action(action, record)]


def own_slot(obj: bpy.types.Object, record: Record) -> Slot:
    """The action from before the bake, unless the user has since chosen one to take its place.

    One that does not move the object, as Blender makes for a first key, takes nothing's place.
    """
    action, slot = actions.assigned_action(obj)
    if action is not None and not is_bake_action(action, record):
        keyed = keyed_paths(obj, record)
        moves = any(curve.data_path in keyed for curve in actions.curves_of(obj))
        if moves or record.get("action") is None:
            return action, slot
    return record.get("action"), record["slot"]


def playing_curves(obj: bpy.types.Object, record: Record) -> Curves:
    """Those on other channels than the pose, from the bake and from the active action."""
    curves: Curves = {}
    for slot in dict.fromkeys([*bake_slots(obj, record), actions.assigned_action(obj)]):
        curves |= other_curves(actions.curves_in(*slot), keyed_paths(obj, record))
    return curves


def later_keys(obj: bpy.types.Object, record: Record) -> tuple[Curves, set[tuple[str, int]]]:
    """The curves that the user has added or edited on this object since, and those deleted."""
    now, copied = playing_curves(obj, record), record["copied"]
    own = other_curves(actions.curves_in(*own_slot(obj, record)), keyed_paths(obj, record))
    digests, own_digests = digests_of(now), digests_of(own)
    changed = {
        channel: curve
        for channel, curve in now.items()
        if digests[_key(channel)] not in (copied.get(_key(channel)), own_digests.get(_key(channel)))
    }
    missing = own.keys() - now.keys() if bake_slots(obj, record) else ()
    return changed, {channel for channel in missing if _key(channel) in copied}


def carry_over(obj: bpy.types.Object, changed: Curves, deleted: set[tuple[str, int]]) -> None:
    """Into the object's active action."""
    channels = actions.own_channels(obj)
    for curve in changed.values():
        actions.copy_curve(curve, channels)
    for channel in deleted:
        actions.remove_curve(channels, *channel)
