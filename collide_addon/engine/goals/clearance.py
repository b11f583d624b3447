"""How much throws that were simulated apart would be in each other's way."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ..maths import rotations
from ..maths.arrays import lengths
from ..model import Snapshot
from .box_sweeps import MEETING, MOMENT, SWEEP, find_meetings
from .misses import Judge
from .paths import Path

# Bodies that only come near share their steps, which changes their motion a little.
NEAR, TOUCHING = 0.05, 1.0
_STARTING_INSIDE = 4.0
_DEPTH = 3.0  # for each radius by which boxes cross

_MOST_SAMPLES = 8  # in a tick
_MOST_MOMENTS = 2**19  # that are remembered
_GRAZE = 2e-3  # share of a radius; bodies that start in touch may be rounded into each other
_SPARE = 1.05  # on a depth that is known to be harmless

Paths = Mapping[int, Path]  # by body


class Clearance:
    def __init__(self, snapshot: Snapshot, judge: Judge, is_ball: np.ndarray, own: Paths) -> None:
        """`own` are the paths of the user's throws."""
        self._groups, self._judge, self._is_ball = snapshot.bodies["groups"], judge, is_ball
        rates = [
            lengths(path.corners["velocity"]).max() / judge.radii[b] for b, path in own.items()
        ]
        rate = 2.0 * np.nan_to_num(max(rates)) * snapshot.frame_duration
        self._samples = math.ceil(np.clip(rate, 2, _MOST_SAMPLES))
        self._moments, self._used = np.zeros(0, MOMENT), 0
        self._sweeps: dict[int, tuple[Path, bytes]] = {}  # by the path's id, which it keeps alive
        self._bodies = np.array(sorted(own))
        every = [(body, own[body]) for body in self._bodies.tolist()]
        # Boxes may cross where the bodies do not: as the user placed them, or in kerned letters.
        self._given = self._meetings(every, every)["first"].clip(0.0) if len(own) > 1 else None

    def clashes(self, ones: Sequence[Paths], others: Sequence[Paths]) -> np.ndarray:
        """For each pair: 0 if they keep apart, up to NEAR, or more than TOUCHING."""
        if self._given is None or not (ones and others):
            return np.zeros((len(ones), len(others)))
        own, theirs = ([pair for each in side for pair in each.items()] for side in (ones, others))
        a, b = np.array([body for body, _ in own])[:, None], np.array([body for body, _ in theirs])
        meetings, radii = self._meetings(own, theirs), self._judge.radii
        given = _SPARE * self._given[self._bodies.searchsorted(a), self._bodies.searchsorted(b)]
        given += _GRAZE * np.minimum(radii[a], radii[b])
        depths = meetings["deepest"] - np.maximum(given, _SPARE * meetings["last"])
        clashes = NEAR * meetings["near"] / (meetings["near"] + 4.0 * self._samples)
        clashes += (depths > 0.0) * (TOUCHING + _DEPTH * depths / np.minimum(radii[a], radii[b]))
        clashes[meetings["first"] > given] += _STARTING_INSIDE
        clashes = np.nan_to_num(clashes) * ((self._groups[a] & self._groups[b] != 0) & (a != b))
        for axis, side in enumerate((ones, others)):
            clashes = np.add.reduceat(clashes, np.cumsum([0, *map(len, side)])[:-1], axis)
        return clashes

    def final_depths(self, paths: Paths) -> np.ndarray:
        """Of each one's box in each other's, as they end."""
        return self._meetings([*paths.items()], [*paths.items()])["last"]

    def _meetings(
        self, ones: Sequence[tuple[int, Path]], others: Sequence[tuple[int, Path]]
    ) -> np.ndarray:
        if self._used > _MOST_MOMENTS:
            self._sweeps, self._used = {}, 0
        a, b = (
            np.frombuffer(b"".join([self._sweep(*each) for each in side]), SWEEP)
            for side in (ones, others)
        )
        meetings = np.zeros(len(a) * len(b), MEETING)
        rows, columns = np.divmod(np.arange(len(meetings)), len(b))
        find_meetings(self._moments, a.take(rows), b.take(columns), meetings)
        return meetings.reshape(len(a), len(b))

    def _sweep(self, body: int, path: Path) -> bytes:
        if id(path) not in self._sweeps:
            ticks = np.arange(path.end * self._samples + 1) / self._samples
            first, self._used = self._used, self._used + len(ticks)
            if self._used > len(self._moments):
                self._moments = np.pad(self._moments.view("u1"), (0, self._used * MOMENT.itemsize))
                self._moments = self._moments.view(MOMENT)
            moments, (low, high) = self._moments[first : self._used], self._judge.box(body)
            turns, half = rotations.to_matrices(path.turns(ticks)), (high - low) / 2.0
            moments["middle"] = path.centres(ticks) + turns @ (low + half)
            moments["x"], moments["y"], moments["z"] = np.moveaxis(turns, 2, 0)
            radius = min(lengths(half), self._judge.radii[body] + lengths(low + half))
            sweep = np.array((first, len(ticks), half, radius, self._is_ball[body]), SWEEP)
            self._sweeps[id(path)] = path, sweep.tobytes()
        return self._sweeps[id(path)][1]
