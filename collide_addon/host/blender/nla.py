"""An object's or a scene's NLA strips, and all that animates it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import bpy

from . import actions


def is_setting(path: str) -> bool:
    """One of Collide's own, on an object or on one of its bones."""
    return path.rpartition('"].')[2].startswith(("collide.", "collide_"))


def tracks_of(obj: bpy.types.ID) -> list[bpy.types.NlaTrack]:
    return list(obj.animation_data.nla_tracks) if obj.animation_data else []


def solo_track(obj: bpy.types.ID) -> bpy.types.NlaTrack | None:
    """While there is one, Blender plays neither the other tracks nor the active action."""
    solo = (track for track in tracks_of(obj) if track.is_solo and obj.animation_data.use_nla)
    return next(solo, None)


def clips_in(strips: Iterable[bpy.types.NlaStrip]) -> Iterator[bpy.types.NlaStrip]:
    """The strips that play an action, those inside meta strips too."""
    for strip in strips:
        if strip.action is not None:
            yield strip
        yield from clips_in(strip.strips)


def action_of(strip: bpy.types.NlaStrip) -> tuple[bpy.types.Action, int]:
    return strip.action, getattr(strip, "action_slot_handle", actions.BEFORE_SLOTS)


def keyed_curves(obj: bpy.types.ID) -> list[bpy.types.FCurve]:
    """Of the active action and of every strip."""
    curves = actions.curves_of(obj)
    for track in tracks_of(obj):
        for strip in clips_in(track.strips):
            curves += actions.curves_in(*action_of(strip))
    return curves


def replacing_curves(obj: bpy.types.ID) -> list[bpy.types.FCurve]:
    """Those that play, and whose values are not added to others or multiplied with them."""
    curves = actions.curves_of(obj) if obj.animation_data.action_blend_type == "REPLACE" else []
    for track in tracks_of(obj):
        for strip in clips_in(track.strips):
            if strip.blend_type == "REPLACE" and not (strip.mute or track.mute):
                curves += actions.curves_in(*action_of(strip))
    return [curve for curve in curves if not curve.mute]


def all_curves(obj: bpy.types.ID) -> list[bpy.types.FCurve]:
    return [*keyed_curves(obj), *obj.animation_data.drivers] if obj.animation_data else []


def keyed_paths(obj: bpy.types.ID) -> set[str]:
    return {curve.data_path for curve in keyed_curves(obj)}


def animated_paths(obj: bpy.types.ID) -> set[str]:
    """Those with keys or a driver."""
    return {curve.data_path for curve in all_curves(obj)}
