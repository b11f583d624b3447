"""Looks for starts that reach one team's goals, along several lines of search at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .attempts import Attempt, Proposal, Strand
from .levers import spread_between
from .problem import joined
from .team import Team

_REMEMBERED = 48  # trials, whose length tells what to expect

# How much other teams are in each attempt's way.
Obstruction = Callable[[Sequence[Attempt]], np.ndarray]


class _Line(NamedTuple):
    strand: Strand
    proposals: list[Proposal]
    is_descent: bool


class Seeker:
    """Call `propose` and `learn` in turn. `found` grows by attempts that meet the goals."""

    _SPARE_TIME, _SPARE_TICKS = 1.4, 6  # for which a trial goes on, beyond what is expected

    def __init__(
        self,
        team: Team,
        first: Attempt,
        last: int,
        rng: np.random.Generator,
        obstruction: Obstruction,
    ) -> None:
        """It searches around `first`."""
        self.team, self.best, self.found, self.work = team, first, list[Attempt](), 0.0
        self._first, self._last, self._width = first, last, 0
        self._rng, self._obstruction = rng, obstruction
        self._untried = [first]  # as places to descend from
        self._parents: list[Attempt] = []  # that throws are scattered about
        self._lines: list[_Line] = []
        self._rounds, self._ticks = 0, [self._ticks_taken(first)]

    @property
    def is_content(self) -> bool:
        """It has found a throw, and a little more work would hardly find a nearer one."""
        return bool(self.found)

    def at_work(self) -> list[Seeker]:
        """Those that are to take part in the next round for it."""
        return [self]

    def propose(self, width: int) -> list[tuple[np.ndarray, int]]:
        """About that many starts, each with the tick up to which it is to be simulated."""
        self._width = width
        self._begin_lines()
        self._rounds += 1
        proposals = [each for line in self._lines for each in line.proposals]
        usual, latest = self._usual_ticks(), self.team.goals["tick"].max()
        untils = []
        for starts, expected in proposals:
            release = max(starts["release"].tolist())
            ticks = max((usual if expected is None else expected) - release, 0.0)
            until = max(release + self._SPARE_TIME * ticks + self._SPARE_TICKS, latest)
            untils.append(math.ceil(min(until, self._last)))
        return [(each.starts, until) for each, until in zip(proposals, untils)]

    def learn(self, attempts: list[Attempt]) -> None:
        if attempts:
            starts = joined([each.starts for each in attempts]).reshape(len(attempts), -1)
            for attempt, distance in zip(attempts, self.team.distances(starts).tolist()):
                attempt.distance = distance
                attempt.spoils += math.isinf(distance)
        lines, self._lines, remaining = self._lines, [], iter(attempts)
        self.best = min([self.best, *(a for a in attempts if not a.spoils)], key=lambda a: a.cost)
        for line in lines:
            own = [next(remaining) for _ in line.proposals]
            try:
                self._lines.append(line._replace(proposals=line.strand.send(own)))
            except StopIteration as end:
                self.found += [each for each in end.value if each.is_met]
                self._parents += end.value

    def _begin_lines(self) -> None:
        raise NotImplementedError

    def _begin(self, strand: Strand, is_descent: bool = False) -> None:
        if proposals := next(strand, None):
            self._lines.append(_Line(strand, proposals, is_descent))

    def _descents(self) -> int:
        return sum(line.is_descent for line in self._lines)

    def _best_of(
        self, attempts: list[Attempt], merit: Callable[[Attempt], float], count: int
    ) -> list[Attempt]:
        """Those with the lowest merit, which is raised by what is in their way."""
        shortlist = sorted(attempts, key=merit)[: 4 * count + 8]
        merits = np.array([*map(merit, shortlist)]) * (1.0 + 2.0 * self._obstruction(shortlist))
        return [shortlist[index] for index in np.argsort(merits, kind="stable")[:count]]

    def _next_starts(self, promise: Callable[[Attempt], float], count: int) -> list[Attempt]:
        """Takes the most promising of the untried."""
        if count <= 0:
            return []
        self._untried = sorted(self._untried, key=promise)[: 8 * count + 16]
        best = self._best_of(self._untried, promise, count)
        self._untried = [each for each in self._untried if each not in best]
        return best

    def _broods(self, count: int, radii: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
        """The parents' starts in turn, and a radius between those two for each."""
        parents = [self._parents[index % len(self._parents)] for index in range(count)]
        starts = joined([each.starts for each in parents]).reshape(count, -1)
        return starts, spread_between(radii, count, self._rng)

    def _ticks_taken(self, attempt: Attempt) -> float:
        if not attempt.is_sound or self.team.rests:
            return max(path.end for path in attempt.paths.values())
        return max(miss.tick for miss in attempt.misses)

    def _usual_ticks(self) -> float:
        """A throw that takes far longer than most is not waited for."""
        return float(np.quantile(self._ticks[-_REMEMBERED:], 0.6)) + self._SPARE_TICKS
