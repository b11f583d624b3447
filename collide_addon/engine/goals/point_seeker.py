"""Seeks goals that are passed in flight: it scatters throws, and descends from the best."""

from __future__ import annotations

import math

from .attempts import Attempt, Proposal, Strand
from .descent import descend
from .levers import spread_between
from .seeker import Seeker

_LEAST_RADIUS, _FIRST_RADIUS, _GROWTH, _WIDEST = 0.08, 0.6, 1.5, 2.0  # of a scatter
_PARENTS, _BROOD_RADII = 3, (0.04, 0.3)  # good throws that are scattered about, and how widely
_TRIALS_PER_DESCENT = 16
_NEAR = 30.0  # tolerances; any nearer is no better as a place to start from
_PATIENT = 8  # one round in so many waits for every throw


class PointSeeker(Seeker):
    _SPARE_TIME, _SPARE_TICKS = 1.2, 3

    def _begin_lines(self) -> None:
        breadth = max(self._width // _TRIALS_PER_DESCENT, 2)
        for start in self._next_starts(self._promise, breadth - self._descents()):
            self._begin(descend(self.team.levers, start, not self.found, self._rng), True)
        self._begin(self._scatter())

    def _promise(self, attempt: Attempt) -> float:
        """The lower the better. Once the point has been hit, hitting it is the lesser problem."""
        return (attempt.cost + _NEAR) ** (0.25 if self.found else 1.0) * (0.5 + attempt.distance)

    def _scatter(self) -> Strand:
        levers, rng, throws = self.team.levers, self._rng, []
        count = max(self._width // (4 if self._rounds else 1), 12)
        self._parents = self._best_of(self._parents, _merit, _PARENTS)
        if self._parents:
            throws += [*levers.scattered(*self._broods(count // 2, _BROOD_RADII), rng)]
        widest = min(_FIRST_RADIUS * _GROWTH ** min(self._rounds, 9), _WIDEST)
        radii = spread_between((_LEAST_RADIUS, widest), count - len(throws), rng)
        throws += [*levers.scattered(self._first.starts, radii, rng)]
        tried = yield [Proposal(starts) for starts in throws]
        self._ticks += map(self._ticks_taken, tried)
        if self.found:
            self._untried.clear()  # they would lead to what has been found
        self._untried += [each for each in tried if not each.is_met]
        return tried

    def _usual_ticks(self) -> float:
        return math.inf if self._rounds % _PATIENT == 0 else super()._usual_ticks()


def _merit(attempt: Attempt) -> float:
    return (0.5 + attempt.distance) * (_NEAR + attempt.cost * (not attempt.is_met))
