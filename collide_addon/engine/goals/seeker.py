"""Looks for starts that reach one team's goals: it scatters throws, and descends from the best."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .attempts import Attempt, Proposal, Strand
from .descent import descend
from .shadowing import shadow
from .team import Team

_SCATTERED = 12  # throws in a round
_LEAST_RADIUS, _GROWTH, _WIDEST = 0.08, 1.5, 2.0  # of a scatter about the first throw
_PARENTS, _BROOD_RADII = 3, (0.04, 0.3)  # good throws that are scattered about, and how widely
_HEAD_START = 3  # rounds of plain scatter, for goals that chance alone should reach
_UPRIGHT = 0.6  # radians of tilt, beyond which no descent will turn a body over
_SHORTLIST = 4  # that are checked for what is in their way
_RARE = 0.15  # share of throws that end on the right side, below which they are aimed at it
_NEAR = 30.0  # tolerances; any nearer is no better as a parent
_SPARE_TIME, _SPARE_TICKS = 1.4, 6  # for which a trial goes on, beyond what is expected


class _Line(NamedTuple):
    strand: Strand
    proposals: list[Proposal]
    is_descent: bool


class Seeker:
    """Call `propose` and `learn` in turn. `found` grows by attempts that meet the goals."""

    def __init__(
        self,
        team: Team,
        first: Attempt,
        last: int,
        breadth: int,
        rng: np.random.Generator,
        obstruction: Callable[[Attempt], float],
    ) -> None:
        """It searches around `first`, and keeps `breadth` descents going.

        `obstruction` says how much other teams are in an attempt's way.
        """
        self.team, self.best, self.found, self.work = team, first, list[Attempt](), 0
        self._first, self._last, self._breadth = first, last, breadth
        self._rng, self._obstruction = rng, obstruction
        self._untried = [first]  # as places to descend from
        self._parents: list[Attempt] = []
        self._uncut: list[Attempt] = []  # that a shortcut may yet take to the goal
        self._unshifted: list[Attempt] = []
        self._lines: list[_Line] = []
        self._rounds = self._scatters = 0
        self._ticks, self._are_upright = [self._ticks_taken(first)], list[bool]()

    def propose(self) -> list[tuple[np.ndarray, int]]:
        """Starts, each with the tick up to which it is to be simulated."""
        team = self.team
        for _ in range(self._descents_wanted() - self._descents()):
            if (start := self._most_promising()) is None:
                break
            if team.rests:
                self._begin(shadow(team.levers, start, team.judge.zenith, self._rng), True)
            else:
                self._begin(descend(team.levers, start, not self.found, self._rng), True)
        if not team.rests or self._descents() < self._breadth or self._rounds % 4 == 0:
            self._begin(self._scatter(), False)
        self._begin(self._cut_short(), False)
        self._rounds += 1
        proposals = [each for line in self._lines for each in line.proposals]
        return [(each.starts, self._until(each)) for each in proposals]

    def learn(self, attempts: list[Attempt]) -> None:
        lines, self._lines, remaining = self._lines, [], iter(attempts)
        self.best = min([self.best, *attempts], key=lambda each: each.cost)
        for line in lines:
            own = [next(remaining) for _ in line.proposals]
            try:
                self._lines.append(line._replace(proposals=line.strand.send(own)))
            except StopIteration as end:
                self.found += [each for each in end.value if each.is_met]
                self._parents += end.value if line.is_descent else []
                self._uncut += end.value if line.is_descent else []

    def _begin(self, strand: Strand, is_descent: bool) -> None:
        if proposals := next(strand, None):
            self._lines.append(_Line(strand, proposals, is_descent))

    def _descents(self) -> int:
        return sum(line.is_descent for line in self._lines)

    def _descents_wanted(self) -> int:
        if self.team.is_shifting:
            return 0 if self.found else 1
        if self.team.needs_no_descent:
            return 0 if self.found or self._rounds < _HEAD_START else 1
        return self._breadth if self._rounds else 1

    def _promise(self, attempt: Attempt) -> float:
        """The lower the better. Each impact of a tumble makes it harder to steer.

        Once a point has been hit, hitting it is the lesser problem.
        """
        impacts = sum(len(path.impacts) for path in attempt.paths.values()) * self.team.rests
        way = (attempt.cost + _NEAR) ** (0.25 if self.found and not self.team.rests else 1.0)
        return way * (0.5 + self.team.distance(attempt)) * (4 + impacts)

    def _hindrance(self, attempt: Attempt) -> float:
        return 1.0 + 2.0 * self._obstruction(attempt)

    def _most_promising(self) -> Attempt | None:
        upright = filter(_is_upright, self._untried)
        self._untried = sorted(upright, key=self._promise)[: 4 * _SHORTLIST]
        if not (shortlist := self._untried[: _SHORTLIST * (3 if self.found else 1)]):
            return None
        best = min(shortlist, key=lambda each: self._promise(each) * self._hindrance(each))
        self._untried.remove(best)
        return best

    def _choose_parents(self) -> None:
        """Where a shortcut or chance does the rest, what counts is to keep clear of the others."""
        team, parents = self.team, self._parents

        def merit(attempt: Attempt) -> float:
            is_ready = team.is_of_sides or attempt.is_met
            return (0.5 + team.distance(attempt)) * (_NEAR + attempt.cost * (not is_ready))

        shortlist = parents[:_PARENTS] + sorted(parents[_PARENTS:], key=merit)[:_SHORTLIST]
        self._parents = sorted(shortlist, key=lambda a: merit(a) * self._hindrance(a))[:_PARENTS]

    def _scatter(self) -> Strand:
        team, rng, number = self.team, self._rng, self._scatters
        self._scatters += 1
        self._choose_parents()
        throws = self._aimed(number)
        for parent in self._parents * 2 if not throws else self._parents:
            radius = math.exp(rng.uniform(*np.log(_BROOD_RADII)))
            throws.append(team.levers.scattered(parent.starts, radius, rng))
        count = _SCATTERED * (1 if number or team.rests else 2)
        powers = min(number + (2 if team.rests else 5), math.log(_WIDEST / _LEAST_RADIUS, _GROWTH))
        for radius in _LEAST_RADIUS * _GROWTH ** rng.uniform(0, powers, count - len(throws)):
            throws.append(team.levers.scattered(self._first.starts, radius, rng))
        tried = yield [Proposal(starts) for starts in throws]
        self._ticks += map(self._ticks_taken, tried)
        self._are_upright += map(_is_upright, tried[-_PARENTS:])
        if self.found and not team.rests:
            self._untried.clear()  # they would lead to what has been found
        self._untried += [each for each in tried if not each.is_met]
        self._parents += tried
        self._uncut += tried
        return tried

    def _aimed(self, number: int) -> list[np.ndarray]:
        """Now and then, and always if the right side seldom ends up."""
        is_rare = number > 1 and bool(np.mean(self._are_upright) < _RARE)
        is_rare |= self.team.is_shifting and len(self.found) < number / 2
        if not self.team.may_approach or not (is_rare or number % 4 == 3):
            return []
        return self.team.approaches(self._first, number, self._rng)[: _SCATTERED // 2]

    def _cut_short(self) -> Strand:
        """Until the team may shift, the attempts that this would help are kept."""
        team, uncut = self.team, [each for each in self._uncut if not each.is_met]
        if team.is_shifting:
            uncut, self._unshifted = uncut + self._unshifted, []
        known = [(each, team.shortcut(each, self._rng)) for each in uncut]
        self._uncut = []
        if team.may_shift and not team.is_shifting:
            self._unshifted += [each for each, own in known if own is None]
            self._unshifted = sorted(self._unshifted, key=lambda each: each.cost)[:_SCATTERED]
        proposals = [Proposal(own, each.misses[0].tick) for each, own in known if own is not None]
        if not proposals:
            return []
        tried = yield proposals
        self._untried += [each for each in tried if not each.is_met]
        self._parents += [each for each in tried if each.is_met]
        return tried

    def _ticks_taken(self, attempt: Attempt) -> float:
        if not attempt.is_sound or self.team.rests:
            return max(path.end for path in attempt.paths.values())
        return max(miss.tick for miss in attempt.misses)

    def _until(self, proposal: Proposal) -> int:
        """A throw that takes far longer than most is not waited for, except now and then."""
        release, expected = proposal.starts["release"].max(), proposal.until
        if expected is None and not self.team.rests and self._scatters % 8 == 0:
            return self._last
        if expected is None:
            expected = np.quantile(self._ticks[-4 * _SCATTERED :], 0.6) + _SPARE_TICKS
        until = release + _SPARE_TIME * max(expected - release, 0.0) + _SPARE_TICKS
        return min(math.ceil(max(until, self.team.goals["tick"].max())), self._last)


def _is_upright(attempt: Attempt) -> bool:
    return all(miss.tilt < _UPRIGHT for miss in attempt.misses)
