"""Seeks the poses of bodies that lean or lie on each other.

Each is first thrown alone: a prop to where it belongs, and what leans so that it topples onto that.
Those throws are then made together, and shifted and turned against each other. That changes only
what happens after the bodies meet, which in some tumbles is little enough for Newton's method.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..maths.arrays import lengths
from .attempts import Attempt, Proposal, Strand
from .descent import newton_step, slopes_from
from .problem import joined
from .seeker import Seeker
from .toppling_seeker import TopplingSeeker

_STOCK = 6  # throws of each prop alone
_PARENTS, _BROOD_RADII = 8, (0.005, 0.04)
_TRIALS_PER_DESCENT = 8
_PROMISING = 90.0  # tolerances for each body that leans, from which a descent is worth a probe
_PROBE, _REACH = 1e-3, 0.1
_PROBED_SHARE = 0.25  # of the miss; finer probes would measure the outcome's small jumps
_ROUGH = 3.0  # times as steep as shifting a body that meets nothing
_SHARES = (1.0, 0.5, 0.2)  # of a step's length, that are tried
_GAIN, _MOST_STALLS = 0.85, 2
_CLOSE, _CLOSE_STALLS = 8.0, 4  # tolerances, within which it takes more to give up
_TWIRLS = 4  # in a round


class StackSeeker(Seeker):
    parts: Sequence[Seeker]  # of each start alone

    def at_work(self) -> list[Seeker]:
        leaners = [part for part in self.parts if isinstance(part, TopplingSeeker)]
        props = [part for part in self.parts if part not in leaners]
        for part in self.parts:
            self.work, part.work = self.work + part.work, 0.0
        lacking = [each for each in props if len(each.found) < _STOCK + self._rounds // 2]
        if not all(part.found for part in props):
            return lacking
        rests = [np.quantile([*map(_rest_tick, part.found)], 0.25) for part in props]
        for part in leaners:
            part.props_rest_by = float(max(rests, default=0.0))
        return [*lacking, *leaners, *[self] * all(part.topples for part in leaners)]

    def _begin_lines(self) -> None:
        breadth = max(self._width // _TRIALS_PER_DESCENT, 2)
        for start in self._next_starts(_cost, breadth - self._descents()):
            self._begin(self._nestle(start), True)
        self._begin(self._pair(max(self._width - 4 * self._descents(), self._width // 4)))

    def _pair(self, count: int) -> Strand:
        team, rng, levers = self.team, self._rng, self.team.carrying_levers
        self._parents = sorted((a for a in self._parents if not a.spoils), key=_cost)[:_PARENTS]
        nudged = count // 4 * bool(self._parents)
        throws = [*np.column_stack([self._drawn(part, count - nudged) for part in self.parts])]
        if nudged:
            throws += [*levers.scattered(*self._broods(nudged, _BROOD_RADII), rng, team.leans)]
        if team.may_twirl:
            throws += [*team.twirls(_TWIRLS, rng)]
        tried = yield [Proposal(each) for each in throws]
        self._ticks += map(self._ticks_taken, tried)
        most = _PROMISING * team.leans.sum() ** 0.5
        self._untried = [a for a in self._untried + tried if a.cost < most and not a.is_met]
        return [each for each in tried if each.is_met]

    def _drawn(self, part: Seeker, count: int) -> np.ndarray:
        """That many of its starts. The sooner a prop lies still, the better."""
        if isinstance(part, TopplingSeeker):
            return joined([part.draw().start for _ in range(count)])
        choices = self._best_of(part.found, _rest_tick, max(len(part.found) // 2, 2))
        return joined([choices[at].starts for at in self._rng.integers(len(choices), size=count)])

    def _nestle(self, best: Attempt) -> Strand:
        """One probe tells most tumbles that are too rough for it."""
        levers, rng, stalls = self.team.carrying_levers, self._rng, 0
        probes = _PROBE * rng.choice([-1.0, 1.0], levers.count)
        lever = rng.choice(np.flatnonzero(self.team.leans[levers.start_of]))
        (probed,) = yield self._proposals(best, np.diag(probes)[[lever]])
        if lengths(probed.residual - best.residual) > _ROUGH * _PROBE * self.team.plain_slope:
            return []
        while not best.is_met and stalls < (_CLOSE_STALLS if best.cost < _CLOSE else _MOST_STALLS):
            size = _PROBED_SHARE * best.cost / self.team.plain_slope
            probes = size * rng.choice([-1.0, 1.0], levers.count)
            around = yield self._proposals(best, np.diag(probes))
            slopes, before = slopes_from(best, around, probes), best
            reach = lengths(newton_step(slopes, best.residual, _REACH))
            steps = [newton_step(slopes, best.residual, share * reach * 1.001) for share in _SHARES]
            tried = yield self._proposals(best, np.array(steps))
            best = min([best, *around, *tried], key=_cost)
            best.slopes, best.levers = slopes, levers
            stalls = 0 if best.cost < _GAIN * before.cost else stalls + 1
        return [best]

    def _proposals(self, base: Attempt, steps: np.ndarray) -> list[Proposal]:
        moved = self.team.carrying_levers.moved(base.starts, steps)
        return [Proposal(starts, self._ticks_taken(base)) for starts in moved]


def _cost(attempt: Attempt) -> float:
    return attempt.cost


def _rest_tick(attempt: Attempt) -> float:
    return attempt.misses[0].tick
