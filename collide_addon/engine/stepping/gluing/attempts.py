"""One attempt at a step, in which the stepper knows nothing of glue."""

from __future__ import annotations

import numpy as np

from ...model import CUT, OVERLOADED
from ...solver.tables import StepContext
from ..stepper import Events
from .blows import NO_BLOWS, read_step
from .breaking import Breaking
from .chunks import Chunks
from .loads import Loads
from .strengths import Strengths
from .touches import Touches

_MOST_YIELDS = 12  # rounds of bonds that give way to a collider, before its pieces are taken out


class Attempts:
    def __init__(
        self, chunks: Chunks, strengths: Strengths, breaking: Breaking, loads: Loads
    ) -> None:
        self._chunks, self._strengths, self._breaking = chunks, strengths, breaking
        self._stepper, self._touches, self._loads = chunks.stepper, Touches(chunks), loads

    def feel(self, context: StepContext, at_once: bool) -> np.ndarray:
        """Makes way for cutters and slow colliders. Returns the blows of fast ones.

        With `at_once`, those take effect now instead.
        """
        chunks, strengths, now = self._chunks, self._strengths, context.start
        is_pressed = len(chunks.held) and self._stepper.has_moving_colliders
        if not (is_pressed or len(strengths.cutters)):
            return NO_BLOWS
        self._stepper.pose_colliders(context)
        if len(strengths.cutters):
            self._breaking.free(self._touches.of_cutters(strengths.cutters, context), CUT, now)
        blows = self._touches.of_colliders(context) if is_pressed else NO_BLOWS
        blows = blows[strengths.weakest[blows["piece"]] < np.inf]
        is_fast = blows["speed"] > strengths.weakest[blows["piece"]]
        if is_fast.any() and not at_once:
            return blows[is_fast]
        self._breaking.strike(blows[is_fast], now, now)
        self._give_way(blows[chunks.is_held[blows["piece"]]], now)
        return NO_BLOWS

    def take(self, context: StepContext, end: float) -> tuple[Events, np.ndarray]:
        """Returns its events and blows."""
        events = self._stepper.step(context, end)
        return read_step(self._chunks, self._strengths, events, context, end)

    def keep(self, events: Events, blows: np.ndarray, context: StepContext, end: float) -> None:
        """Its blows break bonds only now that they are past."""
        self._breaking.events.append(events)
        self._count_down(context)
        if len(blows):
            self.pose_colliders(context, end)
            self._breaking.strike(blows, end, -np.inf)

    def pose_colliders(self, context: StepContext, time: float) -> None:
        if self._stepper.has_moving_colliders:
            last = np.nextafter(np.floor(context.start) + 1.0, 0.0)
            self._stepper.pose_colliders(context._replace(start=float(min(time, last))))

    def _count_down(self, context: StepContext) -> None:
        """Pieces that have cleared their hole meet the others again."""
        left, bounds = self._chunks.grips["crushed_for"], self._chunks.setup.bounds
        if len(rows := np.flatnonzero(left)):
            rows = rows[bounds["steps"][rows] == context.steps]
            left[rows] = np.maximum(left[rows] - context.duration, 0.0)
            bounds["moved"][rows[left[rows] == 0.0]] = True

    def _give_way(self, pushes: np.ndarray, now: float) -> None:
        """A collider pushes as hard as it must, so the bonds that this stresses most break."""
        if not len(pushes):
            return
        for _ in range(_MOST_YIELDS):
            if not len(bonds := self._loads.first_to_yield(pushes)):
                break
            self._breaking.note(bonds, OVERLOADED, pushes["time"].min())
        self._breaking.settle(now)
        self._breaking.free(pushes[self._chunks.is_held[pushes["piece"]]], OVERLOADED, now)
