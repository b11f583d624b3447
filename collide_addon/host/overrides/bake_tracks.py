"""A bake among NLA tracks: a solo track would silence it, and the user may push it down."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import bpy

from ..blender import likeness, nla
from .bake_record import Record, is_bake_action


def end_solo(obj: bpy.types.Object) -> list[dict[str, Any]]:
    """Mutes the other tracks in its place. Gives what `resume_solo` needs, if there was a solo."""
    if (solo := nla.solo_track(obj)) is None:
        return []
    entries = _describe(obj)
    for track, entry in zip(nla.tracks_of(obj), entries):
        entry |= {"was_solo": track == solo, "was_muted": track.mute}
        track.mute = track != solo
    solo.is_solo = False
    return entries


def resume_solo(
    obj: bpy.types.Object, entries: Sequence[Mapping[str, Any]], undo: ExitStack
) -> None:
    tracks = nla.tracks_of(obj)
    for old, new in likeness.match(entries, _describe(obj) if len(entries) else ()).items():
        track, entry = tracks[new], entries[old]
        if track.mute != entry["was_solo"]:  # as the bake left it
            _set(track, "mute", entry["was_muted"], undo)
        if entry["was_solo"] and not any(each.is_solo for each in tracks):
            _set(track, "is_solo", True, undo)


def pushed_down(obj: bpy.types.Object, record: Record) -> list[bpy.types.NlaStrip]:
    """The strips that play the bake."""
    return [clip for track in nla.tracks_of(obj) for clip in _bakes_in(track.strips, record)]


def silence_strips(obj: bpy.types.Object, record: Record, undo: ExitStack) -> None:
    """A muted strip would still reset its channels, so its track is muted or its action taken."""
    for track in nla.tracks_of(obj):
        if _is_all_bake(track.strips, record):
            _set(track, "mute", True, undo)
            _set(track, "is_solo", False, undo)
            continue
        for clip in _bakes_in(track.strips, record):
            if hasattr(clip, "action_slot"):
                undo.callback(setattr, clip, "action_slot", clip.action_slot)
            _set(clip, "action", None, undo)


def remove_strips(obj: bpy.types.Object, record: Record) -> None:
    for track in reversed(nla.tracks_of(obj)):
        if _is_all_bake(track.strips, record):
            if track.is_solo:  # or the other tracks would stay silent
                track.is_solo = False
            obj.animation_data.nla_tracks.remove(track)
            continue
        strips = track.strips[:]
        are_bakes = [_is_all_bake([each], record) for each in strips]
        for place, strip in enumerate(strips):
            adjoins_a_bake = any(are_bakes[max(place - 1, 0) : place + 2])
            if are_bakes[place] or (strip.type == "TRANSITION" and adjoins_a_bake):
                track.strips.remove(strip)
        for clip in _bakes_in(track.strips, record):  # scripts cannot remove a part of a meta strip
            clip.action = None


def _bakes_in(strips: Iterable[bpy.types.NlaStrip], record: Record) -> list[bpy.types.NlaStrip]:
    return [clip for clip in nla.clips_in(strips) if is_bake_action(clip.action, record)]


def _is_all_bake(strips: Iterable[bpy.types.NlaStrip], record: Record) -> bool:
    clips = list(nla.clips_in(strips))
    return bool(clips) and all(is_bake_action(clip.action, record) for clip in clips)


def _describe(obj: bpy.types.Object) -> list[dict[str, Any]]:
    return [
        likeness.describe(track.name, place, [(s.frame_start, s.frame_end) for s in track.strips])
        for place, track in enumerate(nla.tracks_of(obj))
    ]


def _set(owner: object, name: str, value: object, undo: ExitStack) -> None:
    if getattr(owner, name) != value:  # setting `is_solo` toggles it
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)
