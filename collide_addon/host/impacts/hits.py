"""The impacts and breaks that are worth an output."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.model import BLOW_TIME, WORLD
from ..live import sessions
from ..simulation.result import Result


class Hit(NamedTuple):
    frame: float
    names: tuple[str, str]
    point: list[float]
    normal: list[float]
    speed: float  # m/s
    impulse: float  # N·s
    joint: str = ""  # the joint or glue that broke; then the second name is empty for the world
    extent: float = 1.0  # of a break, from 0 to 1

    @property
    def rank(self) -> tuple[bool, float, float]:
        """A break outranks any impact: a joint that gives way under a steady load has no speed."""
        return bool(self.joint), self.extent, self.speed

    def strength(self, hardest: float) -> float:
        """From 0 to 1."""
        return self.extent if self.joint else self.speed / hardest


def hardest_speed(hits: Sequence[Hit]) -> float:
    return max((hit.speed for hit in hits if not hit.joint), default=0.0) or 1.0


def frame_rate(scene: bpy.types.Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def timeline_frame(scene: bpy.types.Scene, hit: Hit) -> float:
    """Where the playhead stands at a hit. Time Stretching moves keys, but no strips or markers."""
    return hit.frame * scene.render.frame_map_new / scene.render.frame_map_old


def frames_in(scene: bpy.types.Scene, seconds: float) -> float:
    """How many of the simulation's frames play in that time."""
    return seconds * frame_rate(scene) * scene.render.frame_map_old / scene.render.frame_map_new


def hard_hits(scene: bpy.types.Scene) -> list[Hit]:
    """Waits for the simulation, and gives its breaks and hard impacts, in time order."""
    result, settings = sessions.wait(scene), scene.collide.impacts
    hits = _impacts(result, settings.threshold) if settings.events != "BREAKS" else []
    hits += _breaks(result) + _fractures(result) if settings.events != "IMPACTS" else []
    return sorted((hit for hit in hits if hit.frame <= result.frame_end), key=lambda hit: hit.frame)


def _breaks(result: Result) -> list[Hit]:
    hits = []
    for row in result.breaks():
        joint = result.snapshot.joints[row["joint"]]
        pair = [int(joint["first"]), int(joint["second"])]
        pair.sort(key=lambda body: body == WORLD or not result.dynamic[body])
        first, second = ("" if body == WORLD else result.names[body] for body in pair)
        place = row["point"].tolist(), [0.0, 0.0, 0.0]
        strength = float(row["speed"]), float(row["force"]) * BLOW_TIME
        name = result.joints[row["joint"]].name
        hits.append(Hit(float(row["time"]), (first, second), *place, *strength, name))
    return hits


def _fractures(result: Result) -> list[Hit]:
    """Their extent goes with the root of all the area that breaks in the same frame."""
    rows, names = result.fractures(), result.names
    rows = rows[rows["time"] <= result.frame_end]
    bonds, glues = result.snapshot.bonds[rows["bond"]], result.glue_of_bond[rows["bond"]]
    frames = np.unique(np.ceil(rows["time"]), return_inverse=True)[1]
    areas = np.bincount(frames, bonds["area"])[frames]
    extents, glue_names = np.sqrt(areas / areas.max(initial=0.0)), [g.name for g in result.glues]
    columns = rows["time"], bonds["first"], bonds["second"], rows["point"], rows["speed"], glues
    return [
        Hit(
            frame,
            (names[first], names[second]),
            point,
            [0.0] * 3,
            speed,
            0.0,
            glue_names[glue],
            extent,
        )
        for frame, first, second, point, speed, glue, extent in zip(
            *(each.tolist() for each in (*columns, extents))
        )
    ]


def _impacts(result: Result, threshold: float) -> list[Hit]:
    impacts, names = result.impacts(), result.names
    impacts = impacts[impacts["speed"] >= threshold]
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
    for hit in sorted(hits, key=lambda hit: hit.rank, reverse=True):
        place = bisect.bisect(kept, hit.frame, key=lambda other: other.frame)
        neighbours = kept[max(place - 1, 0) : place + 1]
        if all(abs(other.frame - hit.frame) >= gap for other in neighbours):
            kept.insert(place, hit)
    return kept
