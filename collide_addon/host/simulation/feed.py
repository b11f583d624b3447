"""Hands a worker the deforming colliders' vertices, a little ahead of its need."""

from __future__ import annotations

import math
import time
import zlib
from collections.abc import Callable
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.clock import Clock
from ...engine.service import messages
from ..reading.skin_samples import SkinSamples, resampled

_BYTES_AHEAD = 48 * 2**20  # that may wait for the worker
_LEAST_AHEAD = 2  # ticks, however large


class _Fed(NamedTuple):
    span: tuple[float, float]  # of the scene's frames
    checksum: int


class Feed:
    """One run's. Tick n is what takes the engine from its frame n to the next."""

    def __init__(self, samples: SkinSamples, clock: Clock) -> None:
        self.samples, self._clock = samples, clock
        self.history: list[_Fed] = []  # of every tick so far, also those that an earlier run took
        self.ready = 0  # the worker has what it needs to reach this frame
        self._sizes: dict[int, int] = {}  # bytes, of the ticks that may still wait
        self._earlier: list[_Fed] = []
        self._is_alike = False

    def is_like(self, other: Feed) -> bool:
        pairs = zip(self._clock, other._clock)
        return self.samples is other.samples and all(np.array_equal(*pair) for pair in pairs)  # type: ignore[arg-type]

    def inherit(self, earlier: Feed, ticks: int) -> None:
        """That many of its ticks may be of use, if the vertices turn out the same."""
        self._earlier, self._is_alike = earlier.history[:ticks], earlier.samples is self.samples

    def compare(self, scene: bpy.types.Scene, seconds: float) -> bool:
        """Works for about that long. True once `history` has all the ticks that are shared."""
        deadline = time.monotonic() + seconds
        with self.samples.sitting(scene):
            while (tick := len(self.history)) < len(self._earlier):
                old, span = self._earlier[tick], self._span(tick)
                is_known = self._is_alike and old.span == span
                if not is_known and old.checksum != _checksum(self._message(*span)):
                    break
                self.history.append(old._replace(span=span))
                if not is_known and time.monotonic() > deadline:
                    return False
        self._earlier = []
        return True

    def restart(self) -> None:
        """For a new worker."""
        self.ready, self._sizes = 0, {}

    def supply(
        self,
        scene: bpy.types.Scene,
        ticks: range,
        seconds: float,
        send: Callable[[int, messages.Message], None],
    ) -> None:
        """For about that long. The worker has taken all before `ticks`."""
        self._sizes = {tick: size for tick, size in self._sizes.items() if tick >= ticks.start}
        self.ready, waiting = max(self.ready, ticks.start), sum(self._sizes.values())
        if waiting > _BYTES_AHEAD / 2 and len(self._sizes) >= _LEAST_AHEAD:
            return  # a sitting costs too much to begin for a tick or two
        deadline = time.monotonic() + seconds
        with self.samples.sitting(scene):
            while (tick := self.ready) < ticks.stop:
                message = self._message(*(span := self._span(tick)))
                self.history[tick : tick + 1] = [_Fed(span, _checksum(message))]
                self.ready, self._sizes[tick] = tick + 1, sum(each.nbytes for each in message[1])
                send(tick, message)
                waiting += self._sizes[tick]
                if waiting > _BYTES_AHEAD or time.monotonic() > deadline:
                    break

    def _span(self, tick: int) -> tuple[float, float]:
        first, last = self._clock.frames_of(np.array([tick, tick + 1.0])).round(9).tolist()
        return first, last

    def _message(self, first: float, last: float) -> messages.Message:
        frame = math.floor(first)
        skins = self.samples.through(frame)
        if (first, last) != (frame, frame + 1):  # a key within the frame has divided it
            ends = first - frame, min(last - frame, 1.0)
            skins = {
                body: resampled(own, np.linspace(*ends, len(own))) for body, own in skins.items()
            }
        return messages.pack_skins(skins)


def _checksum(message: messages.Message) -> int:
    checksum = 0
    for array in message[1]:
        checksum = zlib.crc32(array.data, checksum)
    return checksum
