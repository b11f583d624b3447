"""Seeks the poses of bodies that lean or lie on each other.

Each is first thrown alone to where it belongs, as if the others were not there. Those throws are
then made together, and shifted and turned against each other. That changes only what happens after
the bodies meet, which in some tumbles is little enough for Newton's method.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..maths.arrays import lengths
from .attempts import Attempt, Proposal, Strand
from .descent import newton_step, slopes_from
from .levers import spread_between
from .seeker import Seeker

_STOCK, _STOCK_OF_PROP, _STOCK_PER_ROUND = 24, 3, 1.0  # throws of each body alone
_OFFSETS = (0.01, 0.06)  # by which throws are shifted and turned at first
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
        stocks = np.where(self.team.leans, _STOCK + _STOCK_PER_ROUND * self._rounds, _STOCK_OF_PROP)
        lacking = [part for part, stock in zip(self.parts, stocks) if len(part.found) < stock / 2]
        if all(part.found for part in self.parts) and (self._rounds % 4 or not lacking):
            return [self]
        self.work += sum(part.work for part in self.parts)
        for part in self.parts:
            part.work = 0.0
        lacking = [part for part, stock in zip(self.parts, stocks) if len(part.found) < stock]
        return lacking + [self] * all(part.found for part in self.parts)

    def _begin_lines(self) -> None:
        breadth = max(self._width // _TRIALS_PER_DESCENT, 2)
        for start in self._next_starts(_cost, breadth - self._descents()):
            self._begin(self._nestle(start), True)
        self._begin(self._pair(max(self._width - 4 * self._descents(), self._width // 4)))

    def _pair(self, count: int) -> Strand:
        team, rng, levers = self.team, self._rng, self.team.carrying_levers
        self._parents = sorted((a for a in self._parents if not a.spoils), key=_cost)[:_PARENTS]
        fresh = count - count // 4 * bool(self._parents)
        starts = np.tile(team.own, (fresh, 1))
        for index, part in enumerate(self.parts):
            choices = part.found
            if not team.leans[index]:  # the sooner it lies still, the better
                choices = self._best_of(choices, lambda each: each.misses[0].tick, 2)
            starts[:, index] = [
                choices[at].starts[0] for at in rng.integers(len(choices), size=fresh)
            ]
        radii = spread_between(_OFFSETS, fresh, rng) * levers.count**0.5
        throws = [*levers.scattered(starts, radii, rng, team.leans)]
        if self._parents:
            throws += [
                *levers.scattered(*self._broods(count - fresh, _BROOD_RADII), rng, team.leans)
            ]
        if team.may_twirl:
            throws += [*team.twirls(_TWIRLS, rng)]
        tried = yield [Proposal(each) for each in throws]
        self._ticks += map(self._ticks_taken, tried)
        most = _PROMISING * team.leans.sum() ** 0.5
        self._untried = [a for a in self._untried + tried if a.cost < most and not a.is_met]
        return [each for each in tried if each.is_met]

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
