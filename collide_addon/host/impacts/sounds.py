"""Sound strips at impacts, louder for harder hits."""

from __future__ import annotations

import heapq
import importlib
import math
import os
import random
from pathlib import Path
from typing import Any

import bpy

from ..errors import CollideError
from . import MARK
from .hits import frame_rate, hard_hits, hardest_speed, spaced, timeline_frame

MAX_STRIPS = 5000  # Blender takes longer to add a strip the more there are
_TOP_CHANNEL = 128
_START, _END = (
    ("left_handle", "right_handle")
    if bpy.app.version >= (5, 2)
    else ("frame_final_start", "frame_final_end")
)


def add_sounds(scene: bpy.types.Scene) -> int:
    """Replaces the impact sounds. Returns how many there are."""
    settings = scene.collide.impacts
    break_source = settings.break_sound or settings.sound
    files = _sound_files(break_source if settings.events == "BREAKS" else settings.sound)
    break_files = _sound_files(break_source) if settings.break_sound else files
    hits = spaced(scene, hard_hits(scene))
    if len(hits) > MAX_STRIPS:
        raise CollideError(
            f"{len(hits):,} impacts are more than the limit of {MAX_STRIPS:,} sound strips; "
            "raise Threshold or Minimum Gap"
        )
    editor = scene.sequence_editor_create()
    taken = {strip.channel for strip in _strips(editor) if MARK not in strip}
    free = [channel for channel in range(1, _TOP_CHANNEL + 1) if channel not in taken]
    if not free:
        raise CollideError("The sequencer has no empty channel for impact sounds")
    remove_sounds(scene)

    hardest = hardest_speed(hits)
    choice = random.Random(0)
    sounds: dict[str, bpy.types.Sound] = {}
    playing: list[tuple[int, int, Any]] = []  # end frame, channel and strip; soonest end first
    added = 0
    for hit in hits:
        frame = timeline_frame(scene, hit)
        start = math.floor(frame)
        channel = _take_channel(free, playing, start)
        if channel is None:
            continue
        file = choice.choice(break_files if hit.joint else files)
        strip = _strips(editor).new_sound("Break" if hit.joint else "Impact", file, channel, start)
        _share_sound(strip, sounds.setdefault(file, strip.sound))
        strip[MARK], strip.volume, strip.select = hit.speed, hit.strength(hardest), False
        if hasattr(strip, "sound_offset"):  # since Blender 4.3
            strip.sound_offset = (frame - start) / frame_rate(scene)
            setattr(strip, _END, getattr(strip, _END) + 1)
        heapq.heappush(playing, (getattr(strip, _END), channel, strip))
        added += 1
    return added


def remove_sounds(scene: bpy.types.Scene) -> None:
    if scene.sequence_editor is None:
        return
    sounds = _remove_marked(scene.sequence_editor)
    bpy.data.batch_remove([sound for sound in sounds if sound and sound.users == 0])


def _remove_marked(holder: Any) -> set[bpy.types.Sound]:
    sounds = set()
    for strip in list(_strips(holder)):
        if strip.type == "META":
            sounds |= _remove_marked(strip)
        elif MARK in strip:
            sounds.add(strip.sound)
            _strips(holder).remove(strip)
    return sounds


def _strips(holder: Any) -> Any:
    return holder.strips if bpy.app.version >= (4, 4) else holder.sequences


def _take_channel(free: list[int], playing: list[tuple[int, int, Any]], start: int) -> int | None:
    """The lowest silent channel. With none, the sound that is nearest its end is cut short."""
    while playing and playing[0][0] <= start:
        heapq.heappush(free, heapq.heappop(playing)[1])
    if free:
        return heapq.heappop(free)
    if getattr(playing[0][2], _START) >= start:
        return None
    _, channel, strip = heapq.heappop(playing)
    setattr(strip, _END, start)
    return channel


def _share_sound(strip: Any, sound: bpy.types.Sound) -> None:
    """Blender loads the file again for every new strip."""
    loaded = strip.sound
    if loaded != sound:
        strip.sound = sound
        bpy.data.sounds.remove(loaded, do_unlink=False)


def _sound_files(source: str) -> list[str]:
    """Paths of playable files, relative to the .blend file if `source` is."""
    if not bpy.app.build_options.audaspace:
        raise CollideError("This Blender was built without sound")
    aud: Any = importlib.import_module("aud")

    if not source:
        raise CollideError("Choose a sound file, or a folder of them, under Sound")
    path = Path(bpy.path.abspath(source))
    if path.is_dir():
        names = sorted(name for name in os.listdir(path) if not name.startswith("."))
        audio = tuple(bpy.path.extensions_audio)
        files = [os.path.join(source, name) for name in names if name.lower().endswith(audio)]
        if not files:
            raise CollideError(f"The folder {path} holds no sound files")
    elif path.exists():
        files = [source]
    else:
        raise CollideError(f"There is no sound file {path}")
    for file in files:
        try:
            _ = aud.Sound(bpy.path.abspath(file)).specs
        except aud.error as error:
            raise CollideError(f"Blender cannot play {file}: {error}") from error
    return files
