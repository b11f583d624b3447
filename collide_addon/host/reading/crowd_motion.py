"""The part of a plan in which crowds change with time: pours, and scatters that are followed."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence

import bpy
import numpy as np

from ...engine.clock import Pace
from ...engine.model import Snapshot
from ..blender.timeline import Timeline
from ..errors import Note
from . import pours
from .bodies import Member, numbered
from .crowds import Crowd
from .pours import Pour

_SPARE_TICKS = 2  # the last one may end after the last frame


class CrowdMotion:
    """The samples stay with each crowd's reading, so only edited crowds are sampled again."""

    def __init__(
        self, members: Sequence[Member], timeline: Timeline, pace: Pace, frames: int
    ) -> None:
        self._members, self._timeline, self._pace, self._frames = members, timeline, pace, frames
        crowds = (each for each in members if isinstance(each, Crowd | Pour))
        self._samplers = {each.obj: each.animation for each in crowds if each.animation}
        reaches = [each.reach(frames) for each in self._samplers.values()]
        self.reach = min(reaches, default=math.inf)  # frames

    @property
    def done(self) -> int:
        return sum(min(each.done, each.total) for each in self._samplers.values())

    @property
    def total(self) -> int:
        return sum(each.total for each in self._samplers.values())

    @property
    def notes(self) -> list[Note]:
        return [Note.on(obj.name, s.problem) for obj, s in self._samplers.items() if s.problem]

    def advance(self, scene: bpy.types.Scene, seconds: float) -> None:
        """Samples for about that long. The objects must be as authored."""
        deadline = time.monotonic() + seconds
        sampler = next(each for each in self._samplers.values() if each.done < each.total)
        sampler.advance(scene, lambda: time.monotonic() > deadline)

    def members(self) -> list[Member]:
        """Once all is sampled: the same, but that pours have their bodies."""
        spare = _SPARE_TICKS * self._pace.tick_length * self._timeline.frame_duration
        timing = self._seconds, self._timeline.start, float(self._seconds(self._frames)) + spare
        return [
            pours.poured(each, *timing) if isinstance(each, Pour) else each
            for each in self._members
        ]

    def added_to(self, snapshot: Snapshot, members: Sequence[Member]) -> Snapshot:
        for member, rows in numbered(members):
            if isinstance(member, Crowd) and member.animation:
                snapshot = member.animation.added_to(snapshot, rows)
        return pours.with_emitters(snapshot, members, self._seconds, self._timeline.start)

    def _seconds(self, frames: np.ndarray | int) -> np.ndarray:
        return self._pace.elapsed(frames) * self._timeline.frame_duration
