"""When dynamic bodies are exactly where their own animation has them. Times are scene frames."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...engine.model import BODIES, BODY
from .result import Result

_ANIMATED, _BLEND = map((BODY.names or ()).index, ("animated", "blend"))

_JUST_BEFORE = 1e-6  # frames; at the key that switches Animated off, the body is free


class Hold(NamedTuple):
    caught: float  # the first is never caught, and has -inf
    begins: float  # once the blend is over
    ends: float


def holds_of(result: Result, bodies: Sequence[int]) -> list[list[Hold]]:
    """Each body's, in order. The first lasts until it is first released."""
    keys, start = result.snapshot.changes, result.frame_start
    keys = keys[(keys["table"] == BODIES) & np.isin(keys["field"], (_ANIMATED, _BLEND))]
    keys = keys[np.isin(keys["row"], bodies)]
    keys = keys[np.lexsort((keys["field"] == _ANIMATED, keys["frame"], keys["row"]))]
    firsts, lasts = (np.searchsorted(keys["row"], bodies, side) for side in ("left", "right"))
    settings = result.snapshot.bodies[["release", "animated", "blend"]][list(bodies)].tolist()
    found = []
    for (release, is_animated, blend), first, last in zip(settings, firsts, lasts):
        holds = [Hold(-math.inf, -math.inf, math.inf if is_animated else start + release)]
        for frame, field, value in keys[["frame", "field", "value"]][first:last].tolist():
            if field == _BLEND:
                blend = value
            elif not value:
                holds[-1] = holds[-1]._replace(ends=start + max(frame - _JUST_BEFORE, release))
            elif start + frame <= holds[-1].ends:
                holds[-1] = holds[-1]._replace(ends=math.inf)
            else:
                holds.append(Hold(start + frame, start + frame + blend, math.inf))
        found.append(holds)
    return found


class Holds:
    """Answers for many bodies at one frame."""

    def __init__(self, result: Result, bodies: Sequence[int]) -> None:
        own = holds_of(result, bodies)
        self._firsts = np.cumsum([0, *map(len, own[:-1])])
        _, self._begins, self._ends = np.array([hold for holds in own for hold in holds]).T

    def are_held(self, frame: float) -> np.ndarray:
        is_now = (self._begins <= frame) & (frame <= self._ends)
        return np.logical_or.reduceat(is_now, self._firsts)
