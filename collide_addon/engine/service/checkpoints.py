"""States that a simulation has passed through, from which an edited one can go on."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..model import Snapshot
from ..world.state import WorldState
from .edits import last_shared_frame

_LEAST_INTERVAL = 8  # frames
_LARGE, _LEAST_INTERVAL_IF_LARGE = 2**20, 32  # bytes; copying more takes as long as a frame
_MOST_CHECKPOINTS = 256


class Checkpoint(NamedTuple):
    state: WorldState
    replied: int  # bytes of the reply file, up to and with that frame


class Checkpoints:
    """They are evenly spaced, and every other one is dropped when they outgrow their memory."""

    def __init__(self, snapshot: Snapshot, layout: np.ndarray, memory: int) -> None:
        """States have that `layout`, and may take `memory` bytes in all."""
        self._snapshot, self._layout, self._memory = snapshot, layout, memory
        self._interval = _LEAST_INTERVAL
        self.kept: list[Checkpoint] = []  # replaced whole, since a later job reads it

    def inherit(self, earlier: Checkpoints, latest: int | None = None) -> Checkpoint | None:
        """Takes over those that an edit has left true, and returns the last."""
        if np.array_equal(self._layout, earlier._layout):
            last = last_shared_frame(earlier._snapshot, self._snapshot)
            last = last if latest is None else min(last, latest)
            self.kept = [each for each in earlier.kept if each.state.frame <= last]
        if not self.kept:
            return None
        self._interval = earlier._interval
        return self.kept[-1]

    def pass_frame(self, frame: int, make: Callable[[], Checkpoint]) -> None:
        if frame % self._interval:
            return
        kept = [*self.kept, make()]
        least = _LEAST_INTERVAL_IF_LARGE if kept[-1].state.nbytes > _LARGE else _LEAST_INTERVAL
        while (
            self._interval < least
            or len(kept) > _MOST_CHECKPOINTS
            or sum(each.state.nbytes for each in kept) > self._memory
        ):
            self._interval *= 2
            kept = [each for each in kept if each.state.frame % self._interval == 0]
        self.kept = kept
