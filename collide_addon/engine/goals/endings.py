"""When a trial has shown all that its goals ask about. Plain NumPy."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..maths.arrays import lengths
from ..model import NO_TRACK, Frame, Snapshot
from .misses import Judge, top_speeds
from .problem import ANY, are_at_rest, joined


class Stirring:
    """What may yet wake a body that has come to rest."""

    def __init__(self, snapshot: Snapshot, judge: Judge) -> None:
        bodies, pieces = snapshot.bodies, snapshot.samples_per_frame
        sampled = snapshot.stretches, snapshot.motor_targets
        lasts = [_last_changes(each).max(initial=0) / pieces for each in sampled]
        lasts += [_last_changes(snapshot.fields[None])[0], snapshot.changes["frame"].max(initial=0)]
        # The last tick of anything that may act anywhere.
        self.anywhere = np.inf if bodies["deforms"].any() else max(lasts)
        tracked = np.flatnonzero(bodies["track"] != NO_TRACK)
        places = snapshot.tracks[bodies["track"][tracked], :, :3]
        reach = (judge.radii + lengths(judge.centres))[tracked, None]
        self._lows, self._highs = places.min(axis=1) - reach, places.max(axis=1) + reach
        self._lasts = _last_changes(snapshot.tracks)[bodies["track"][tracked]] / pieces

    def leaves_alone(self, places: np.ndarray, radii: np.ndarray) -> bool:
        """Whether nothing ever changes around those spheres."""
        return not (self.anywhere or self.may_reach(1, places, radii).any())

    def may_reach(self, tick: int, places: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """For each of those spheres, whether an animated body may come by after that tick."""
        if not (moving := self._lasts >= tick).any():
            return np.zeros(len(places), bool)
        places, radii = places[:, None], radii[:, None, None]
        is_within = (places > self._lows[moving] - radii) & (places < self._highs[moving] + radii)
        return is_within.all(axis=2).any(axis=1)


def _last_changes(samples: np.ndarray) -> np.ndarray:
    """For each row, the last sample that differs from the one before."""
    differs = (samples[:, 1:] != samples[:, :-1]).any(axis=tuple(range(2, samples.ndim)))
    return (differs * np.arange(1, samples.shape[1])).max(axis=1, initial=0)


class Endings:
    """Of the trials in one world. Each depends on its own bodies alone."""

    def __init__(
        self,
        snapshot: Snapshot,
        rows: np.ndarray,
        needs: Sequence[tuple[np.ndarray, int]],
        judge: Judge,
        stirring: Stirring,
        is_strict: bool,
        impacts: np.ndarray,
    ) -> None:
        """`needs` has each trial's goals and last tick. Strictly, only a body that sleeps rests.

        `impacts` counts those that each body has had already.
        """
        self._stirring, self._count = stirring, len(needs)
        self.ticks = np.array([until for _, until in needs])
        dynamic = np.append(snapshot.bodies["dynamic"], [False, False])
        self._trial_of, bodies = np.nonzero(dynamic[rows])
        self._rows, self._radii = rows[self._trial_of, bodies], judge.radii[bodies]
        self._limits = judge.resting_speeds(bodies) * (not is_strict)
        self._releases = np.maximum(snapshot.bodies["release"][self._rows], stirring.anywhere)
        if len(snapshot.emitters):
            self._releases[:] = np.inf
        self._was_calm = np.zeros(len(needs), bool)

        goals = joined([goals for goals, _ in needs])
        self._goal_trials = np.repeat(np.arange(len(needs)), [len(each) for each, _ in needs])
        self._goal_rows = rows[self._goal_trials, goals["body"]]
        is_open = are_at_rest(goals) | ((goals["tick"] == ANY) & (goals["bounces"] == ANY))
        self._goal_ticks = np.where(is_open, np.inf, goals["tick"])
        self._goal_impacts = np.where(goals["tick"] == ANY, goals["bounces"] + 1, 0)
        self._has_goals = np.bincount(self._goal_trials, minlength=len(needs)) > 0
        self._impacts, self._is_counting = impacts, self._goal_impacts.any()

    def are_all_over(self, tick: int, frame: Frame) -> bool:
        """Call it for each frame in turn."""
        waits = tick < self._goal_ticks
        if self._is_counting:
            for side in ("first", "second") if len(frame.impacts) else ():
                self._impacts += np.bincount(frame.impacts[side], minlength=len(self._impacts))
            waits |= self._impacts[self._goal_rows] < self._goal_impacts
        is_decided = self._none_of(self._goal_trials[waits]) & self._has_goals
        states = frame.states.take(self._rows)
        speeds = top_speeds(states, self._radii)
        is_restless = (speeds > self._limits) | (tick <= self._releases)
        if not is_restless.all():
            is_restless |= self._stirring.may_reach(tick, states["position"], self._radii)
        is_calm = self._none_of(self._trial_of[is_restless])
        self.ticks[(is_decided | (is_calm & self._was_calm)) & (self.ticks > tick)] = tick
        self._was_calm = is_calm
        return bool(self.ticks.max() <= tick)

    def _none_of(self, trials: np.ndarray) -> np.ndarray:
        return np.bincount(trials, minlength=self._count) == 0
