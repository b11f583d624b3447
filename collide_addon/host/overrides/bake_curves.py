"""Gives a baked object its own action back, with the keys that it has got on other channels."""

from __future__ import annotations

import bpy

from ..blender import actions, nla
from . import bake_tracks
from .bake_record import POSE_CHANNELS, Record, is_bake_action

Slot = tuple[bpy.types.Action | None, int]
Curves = dict[tuple[str, int], bpy.types.FCurve]


def other_curves(curves: list[bpy.types.FCurve]) -> Curves:
    return {(c.data_path, c.array_index): c for c in curves if c.data_path not in POSE_CHANNELS}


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
        moves = any(curve.data_path in POSE_CHANNELS for curve in actions.curves_of(obj))
        if moves or record.get("action") is None:
            return action, slot
    return record.get("action"), record["slot"]


def later_keys(obj: bpy.types.Object, record: Record) -> tuple[Curves, set[tuple[str, int]]]:
    """The curves that the user has added or edited since the bake, and those deleted."""
    own, playing = own_slot(obj, record), bake_slots(obj, record)
    now: Curves = {}
    for slot in dict.fromkeys([*playing, actions.assigned_action(obj)]):
        now |= other_curves(actions.curves_in(*slot))
    before = other_curves(actions.curves_in(*own))
    changed = {
        channel: curve
        for channel, curve in now.items()
        if channel not in before
        or actions.curve_contents(curve) != actions.curve_contents(before[channel])
    }
    were_copied = playing and not len(record["tracks"])  # not if a solo track had silenced them
    return changed, before.keys() - now.keys() if were_copied else set()


def carry_over(obj: bpy.types.Object, changed: Curves, deleted: set[tuple[str, int]]) -> None:
    """Into the object's active action."""
    channels = actions.own_channels(obj)
    for curve in changed.values():
        actions.copy_curve(curve, channels)
    for channel in deleted:
        actions.remove_curve(channels, *channel)
