"""Which frames a scene simulates, and how long each lasts.

Frames are counted as keyframes count them, which differs from the scene's frame number only under
time remapping. So remapping slows a preview just as it slows a bake.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import bpy

MAX_FRAMES = 100_000


class Timeline(NamedTuple):
    start: int
    end: int
    holds_at_end: bool  # otherwise the simulation goes on when a later frame is asked for
    frame_duration: float  # s, at a time scale of 1

    def frames_needed(self, frame: float | None) -> int:
        """How many must be simulated to show that frame, or by default the last."""
        if frame is None:
            return min(self.end - self.start, MAX_FRAMES)
        last = min(frame, self.end) if self.holds_at_end else frame
        return max(math.ceil(last - self.start), 0)

    def refusal(self, frame: float | None) -> str | None:
        """Why that frame, or by default the last, is out of reach, if it is."""
        frame = self.end if frame is None else frame
        if self.frames_needed(frame) <= MAX_FRAMES:
            return None
        return f"Frame {frame:,.0f} is too far from the start: the limit is {MAX_FRAMES:,} frames"


def timeline_of(scene: bpy.types.Scene) -> Timeline:
    settings, render = scene.collide, scene.render
    if settings.use_custom_range:
        start, end = settings.frame_start, settings.frame_end
    else:
        start, end = scene.frame_start, math.ceil(_remapped(scene, scene.frame_end))
    duration = render.fps_base / render.fps
    return Timeline(start, max(start, end), settings.use_custom_range, duration)


def current_frame(scene: bpy.types.Scene) -> float:
    return _remapped(scene, scene.frame_current + scene.frame_subframe)


def _remapped(scene: bpy.types.Scene, frame: float) -> float:
    return frame * scene.render.frame_map_old / scene.render.frame_map_new
