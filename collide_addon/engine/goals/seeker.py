"""Looks for starts that reach one team's goals: it scatters throws, and descends from the best."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..maths.arrays import lengths
from .approaches import Aim, approaches
from .attempts import Attempt, Proposal, Strand
from .descent import POLISHED, descend
from .team import Team

_SCATTERED = 12  # throws in a round
_FIRST_RADIUS, _GROWTH, _WIDEST = 0.08, 1.5, 1.6
_DESCENTS = 3  # at a time
_HEAD_START = 4  # rounds that the descent from the user's throw has to itself
_UPRIGHT = 0.6  # radians of tilt, beyond which no descent will turn a body over
_SHORTLIST = 8  # that are checked for what is in their way
_CALMING = 0.7  # of the spin, from one round of approaches to the next
_SPARE_TIME, _SPARE_TICKS = 1.4, 6  # for which a trial goes on, beyond what is expected


class Seeker:
    """Call `propose` and `learn` in turn. `found` grows by attempts that meet the goals."""

    def __init__(
        self,
        team: Team,
        first: Attempt,
        last: int,
        rng: np.random.Generator,
        obstruction: Callable[[Attempt], float],
    ) -> None:
        """It searches around `first`. `obstruction` says how much other teams are in the way."""
        self.team, self.best, self.found = team, first, list[Attempt]()
        self._first, self._last, self._rng, self._obstruction = first, last, rng, obstruction
        self._untried: list[Attempt] = [first]  # as places to descend from
        self._strands: list[tuple[Strand, list[Proposal], bool]] = []  # the last: it is a descent
        self._rounds = self._scatters = 0
        self._ticks = [self._ticks_taken(first)]
        self.work = 0

    def propose(self) -> list[tuple[np.ndarray, int]]:
        """Starts, each with the tick up to which it is to be simulated."""
        team = self.team
        descents = sum(is_descent for _, _, is_descent in self._strands)
        for _ in range(self._descents_wanted() - descents):
            if (start := self._most_promising()) is not None:
                self._begin(
                    descend(team.levers, start, self._rng, not team.rests, self._cost), True
                )
        if self._wants_scatter():
            self._begin(self._scatter(), False)
        self._rounds += 1
        proposals = [each for _, proposals, _ in self._strands for each in proposals]
        return [(each.starts, self._until(each)) for each in proposals]

    def learn(self, attempts: list[Attempt]) -> None:
        strands, self._strands, remaining = self._strands, [], iter(attempts)
        self.best = min([self.best, *attempts], key=lambda each: each.cost)
        for strand, proposals, is_descent in strands:
            own = [next(remaining) for _ in proposals]
            met = [each for each in own if each.is_met]
            try:
                self._strands.append((strand, strand.send(own), is_descent))
                met = [] if is_descent else met
            except StopIteration:
                pass
            self.found += [min(met, key=lambda each: each.cost)] if met and is_descent else met

    def _begin(self, strand: Strand, is_descent: bool) -> None:
        if proposals := next(strand, None):
            self._strands.append((strand, proposals, is_descent))

    def _descents_wanted(self) -> int:
        if not self.team.rests:
            return 1 if self._rounds < _HEAD_START else _DESCENTS
        if self.team.needs_no_descent and (self.found or self._rounds < _HEAD_START):
            return 0
        return min(self._rounds + 1, _DESCENTS)

    def _wants_scatter(self) -> bool:
        if not self.team.rests:
            return self._rounds > 1 or not self._strands
        descents = sum(is_descent for _, _, is_descent in self._strands)
        return descents < _DESCENTS or self._rounds % 4 == 0

    def _most_promising(self) -> Attempt | None:
        def promise(attempt: Attempt) -> float:
            return attempt.cost * (0.5 + self.team.levers.distance(attempt.starts))

        upright = (each for each in self._untried if all(m.tilt < _UPRIGHT for m in each.misses))
        self._untried = sorted(upright, key=promise)[: 4 * _SHORTLIST]
        if not self._untried:
            return None
        best = min(self._untried[:_SHORTLIST], key=lambda a: promise(a) * self._hindrance(a))
        self._untried.remove(best)
        return best

    def _hindrance(self, attempt: Attempt) -> float:
        return 1.0 + 3.0 * self._obstruction(attempt)

    def _cost(self, attempt: Attempt) -> float:
        return attempt.cost

    def _scatter(self) -> Strand:
        team, rng, number = self.team, self._rng, self._scatters
        self._scatters += 1
        widest = math.ceil(math.log(_WIDEST / _FIRST_RADIUS, _GROWTH))
        radius = _FIRST_RADIUS * _GROWTH ** (number if number < widest else rng.uniform(0, widest))
        throws = self._approaches(number)
        while len(throws) < _SCATTERED:
            throws.append(team.levers.scattered(self._first.starts, radius, rng))
        tried = yield [Proposal(starts) for starts in throws]
        self._ticks += map(self._ticks_taken, tried)
        corrected = [(each, team.shortcut(each, rng)) for each in tried if not each.is_met]
        self._untried += [each for each, starts in corrected if starts is None]
        if known := [(each, starts) for each, starts in corrected if starts is not None]:
            tried = yield [Proposal(starts, each.misses[0].tick) for each, starts in known]
            self._untried += [each for each in tried if each.cost > POLISHED and not each.is_met]

    def _approaches(self, number: int) -> list[np.ndarray]:
        team, start = self.team, self._first.starts
        if not team.may_approach or number < (2 if team.needs_no_descent else 1):
            return []
        path = self._first.paths[start["body"][0]]
        ticks = [start["release"][0], path.impacts["time"].min(initial=path.end)]
        seconds = np.diff(np.interp(ticks, path.corners["time"], path.seconds))[0]
        vigour = _CALMING ** (number % 8 if start["may_calm"][0] else number % 3)
        goal, aim = team.goals[0], Aim(0.3, vigour, seconds)
        throws = approaches(start, goal, team.inertia, team.judge, aim, self._rng, 2 * _SCATTERED)
        throws = throws[lengths(throws["spin"]) >= team.levers.least_spins]
        return list(throws[: _SCATTERED * 3 // 4, None])

    def _ticks_taken(self, attempt: Attempt) -> float:
        if not attempt.is_sound or self.team.rests:
            return max(path.end for path in attempt.paths.values())
        return max(miss.tick for miss in attempt.misses)

    def _until(self, proposal: Proposal) -> int:
        """A throw that takes far longer than most is not waited for, except now and then."""
        release, expected = proposal.starts["release"].max(), proposal.until
        if expected is None and not self.team.rests and self._scatters % 4 == 0:
            return self._last
        if expected is None:
            expected = np.quantile(self._ticks[-4 * _SCATTERED :], 0.6) + _SPARE_TICKS
        until = release + _SPARE_TIME * max(expected - release, 0.0) + _SPARE_TICKS
        return min(math.ceil(max(until, self.team.goals["tick"].max())), self._last)
