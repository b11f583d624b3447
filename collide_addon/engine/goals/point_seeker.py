"""Seeks goals that are passed in flight: it scatters throws, and descends from the best."""

from __future__ import annotations

import functools
import math

import numpy as np

from ..maths.arrays import directions, lengths
from .attempts import Attempt, Proposal, Strand
from .descent import descend, idle_part
from .levers import spread_between
from .seeker import Seeker

_LEAST_RADIUS, _FIRST_RADIUS, _GROWTH, _WIDEST = 0.08, 0.6, 1.5, 2.0  # of a scatter
_PARENTS, _BROOD_RADII = 3, (0.04, 0.3)  # good throws that are scattered about, and how widely
_TRIALS_PER_DESCENT = 16
_NEAR = 30.0  # tolerances; any nearer is no better as a place to start from
_PATIENT = 8  # one round in so many waits for every throw
_BASIN = 0.2  # share of the speed, within which throws lead to where a descent has been
_ROVING = 6  # descents, after which some start far off, however badly they miss there
_MOST_ENDS = 64  # of descents, that are remembered
_SIDESTEPS = (0.1, 1.5)


class PointSeeker(Seeker):
    _SPARE_TIME, _SPARE_TICKS = 1.2, 3
    _farthest: Attempt | None = None  # of the last scatter
    _next_rove = _ROVING  # descents

    @functools.cached_property
    def _ends(self) -> list[np.ndarray]:
        """The velocities to which descents have led."""
        return []

    def _begin_lines(self) -> None:
        breadth = max(self._width // _TRIALS_PER_DESCENT, 2)
        is_roving = len(self._ends) >= self._next_rove and self._descents() < breadth
        if is_roving and self._farthest is not None:
            self._next_rove = len(self._ends) + breadth
            self._begin(self._descend(self._farthest), True)
        if self.found and self._descents() < breadth:
            self._begin(self._sidestep(), True)
        for start in self._next_starts(self._promise, breadth - self._descents()):
            self._begin(self._descend(start), True)
        self._begin(self._scatter())

    def _descend(self, start: Attempt) -> Strand:
        ends = yield from descend(self.team.levers, start, not self.found, self._rng)
        self._ends.append(ends[0].starts["velocity"].ravel())
        return ends

    def _sidestep(self) -> Strand:
        """Others are in the way of what it has found, so it changes what the goals leave free."""
        if not (known := [each for each in self.found if each.slopes is not None]):
            return []
        (base,), levers = self._best_of(known, _remoteness, 1), self.team.levers
        assert base.slopes is not None
        draws = self._rng.normal(size=(self._width // 2, levers.count))
        steps = idle_part(base.slopes, draws * base.slopes.any(axis=0))  # of levers that act
        steps = directions(steps) * spread_between(_SIDESTEPS, len(steps), self._rng)[:, None]
        tried = yield [Proposal(starts) for starts in levers.moved(base.starts, steps)]
        if not (tried := [each for each in tried if each.is_sound]):
            return []
        merits = np.array([*map(_remoteness, tried)]) + self._obstruction(tried)
        return (yield from self._descend(tried[merits.argmin()]))

    def _promise(self, attempt: Attempt) -> float:
        """The lower the better. Once the point has been hit, hitting it is the lesser problem."""
        way = (attempt.cost + _NEAR) ** (0.25 if self.found else 1.0)
        return way * _remoteness(attempt) * self._staleness(attempt)

    def _staleness(self, attempt: Attempt) -> float:
        """It grows with each descent that has ended nearby, so that other ways get their turn."""
        if not self._ends:
            return 1.0
        ends = np.array(self._ends[-_MOST_ENDS:])
        apart = lengths(ends - attempt.starts["velocity"].ravel())
        return 1.5 ** int((apart < _BASIN * lengths(ends)).sum())

    def _scatter(self) -> Strand:
        levers, rng, throws = self.team.levers, self._rng, []
        count = self._width // (4 if self._rounds else 1)
        self._parents = self._best_of(self._parents, self._promise, _PARENTS)
        if self._parents:
            throws += [*levers.scattered(*self._broods(count // 2, _BROOD_RADII), rng)]
        widest = min(_FIRST_RADIUS * _GROWTH ** min(self._rounds, 9), _WIDEST)
        least = min(_LEAST_RADIUS * (1 + len(self._ends) / 2), widest / 3.0)
        radii = spread_between((least, widest), count - len(throws), rng)
        throws += [*levers.scattered(self._first.starts, radii, rng)]
        tried = yield [Proposal(starts) for starts in throws]
        self._ticks += map(self._ticks_taken, tried)
        self._farthest = max(
            (a for a in tried if a.is_sound), key=lambda a: a.distance, default=None
        )
        self._untried += [each for each in tried if not each.is_met]
        return tried

    def _usual_ticks(self) -> float:
        return math.inf if self._rounds % _PATIENT == 0 else super()._usual_ticks()


def _remoteness(attempt: Attempt) -> float:
    return 0.5 + attempt.distance
