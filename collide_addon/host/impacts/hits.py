"""The impacts that are worth an output."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from typing import NamedTuple

import bpy

from ..live import sessions


class Hit(NamedTuple):
    frame: float
    names: tuple[str, str]
    point: list[float]
    normal: list[float]
    speed: float  # m/s
    impulse: float  # N·s


def frame_rate(scene: bpy.types.Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def timeline_frame(scene: bpy.types.Scene, hit: Hit) -> float:
    """Where the playhead stands at a hit. Time Stretching moves keys, but no strips or markers."""
    return hit.frame * scene.render.frame_map_new / scene.render.frame_map_old


def frames_in(scene: bpy.types.Scene, seconds: float) -> float:
    """How many of the simulation's frames play in that time."""
    return seconds * frame_rate(scene) * scene.render.frame_map_old / scene.render.frame_map_new


def hard_hits(scene: bpy.types.Scene) -> list[Hit]:
    """Waits for the simulation, and gives the impacts that reach the threshold, in time order."""
    result = sessions.wait(scene)
    impacts, names = result.impacts(), result.names
    is_hard = impacts["speed"] >= scene.collide.impacts.threshold
    impacts = impacts[is_hard & (impacts["time"] <= result.frame_end)]
    columns = ("time", "first", "second", "point", "normal", "speed", "impulse")
    return [
        Hit(frame, (names[first], names[second]), *rest)
        for frame, first, second, *rest in zip(*(impacts[name].tolist() for name in columns))
    ]


def spaced(scene: bpy.types.Scene, hits: Sequence[Hit]) -> list[Hit]:
    """Hits at least the minimum gap apart, in time order. The harder of two close ones stays."""
    gap = frames_in(scene, scene.collide.impacts.gap)
    if gap <= 0.0:
        return list(hits)
    kept: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: -hit.speed):
        place = bisect.bisect(kept, hit.frame, key=lambda other: other.frame)
        neighbours = kept[max(place - 1, 0) : place + 1]
        if all(abs(other.frame - hit.frame) >= gap for other in neighbours):
            kept.insert(place, hit)
    return kept
