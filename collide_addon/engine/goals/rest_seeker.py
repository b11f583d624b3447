"""Seeks goals of rest.

Throws are scattered about the user's and about the best so far, or aimed at the right side.
Symmetry takes some of those to the goal. Where it cannot, or only nearly, a descent does the rest.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from .attempts import Attempt, Proposal, Strand
from .footing import UPRIGHT
from .levers import spread_between
from .seeker import Seeker
from .shadowing import shadow
from .symmetry import MOST_STRAIN

_LEAST_RADIUS, _FIRST_RADIUS, _GROWTH, _WIDEST = 0.08, 0.4, 1.15, 2.0  # of a scatter
_PARENTS, _BROOD_RADII = 6, (0.02, 0.3)  # good throws that are scattered about, and how widely
_TRIALS_PER_DESCENT = 12
_HEAD_START = 3  # rounds that symmetry has before any descent
_BEFORE_TWIRLS = 7  # rounds in which only tumbles are tried
_CONTENT, _CONTENT_GROWTH = 0.1, 1.35  # a distance that will do, and its factor for each round
_REFINING = 2  # rounds, after which any distance will do
_BEFORE_STRAINING = 10  # rounds that find nothing
_CUTS, _CUT_GAIN = 4, 0.7  # in a row from one throw, each of which must leave less than that share
_RARE = 0.15  # share of throws that end on the right side, below which more are aimed at it
_NEAR = 30.0  # tolerances; any nearer is no better as a place to start from
_OWN = 0.3  # a distance from the user's throw that doubles what speaks against another


class RestSeeker(Seeker):
    @functools.cached_property
    def _memory(self) -> _Memory:
        return _Memory(len(self.team.own))

    @property
    def is_content(self) -> bool:
        most = _CONTENT * _CONTENT_GROWTH ** min(self._rounds, 99)
        is_late = self._memory.rounds_with_found >= _REFINING
        return any(is_late or each.distance < most for each in self.found)

    def _begin_lines(self) -> None:
        team, memory = self.team, self._memory
        if team.is_shifting and not memory.shifting_rounds:
            # What came nearest without shifting need not be what a shift can use.
            self._lines, self._parents, self._rounds = [], [], min(self._rounds, 1)
            memory.uncut += self._untried
            memory.approaches = [[] for _ in team.own]
        memory.shifting_rounds += team.is_shifting
        if memory.shifting_rounds == _BEFORE_STRAINING and not self.found:
            team.most_strain = MOST_STRAIN
            memory.uncut += memory.least_tilted
        memory.rounds_with_found += bool(self.found)
        for start in self._next_starts(_promise, self._descents_wanted() - self._descents()):
            strand = shadow(team.steering_levers, start, team.judge.zenith, team.allows, self._rng)
            self._begin(strand, True)
        share = 1 if self.found or not self._descents() else 2 if team.is_shifting else 4
        self._begin(self._scatter(max(self._width // share, 8)))
        self._begin(self._cut_short())
        self._begin(self._finish())

    def _descents_wanted(self) -> int:
        team, breadth = self.team, max(self._width // _TRIALS_PER_DESCENT, 2)
        if team.is_of_sides:
            return 0
        if team.is_shifting:
            is_easy = self._memory.successes > self._memory.shifting_rounds / 4
            return 0 if is_easy or self._memory.shifting_rounds <= _HEAD_START else breadth
        return breadth if self._rounds else 0

    def _scatter(self, count: int) -> Strand:
        levers, rng, memory = self.team.levers, self._rng, self._memory
        self._parents = self._best_of(self._parents, self._merit, _PARENTS)
        throws = self._aimed(count // (2 if memory.is_rare else 4))
        if self.team.may_twirl and self._rounds > _BEFORE_TWIRLS:
            throws += [*self.team.twirls(count // 4, rng)]
        if self._parents:
            starts, radii = self._broods(2 * (count - len(throws)) // 3, _BROOD_RADII)
            throws += [*levers.scattered(starts, radii, rng, self._chosen(len(radii)))]
        widest = min(_FIRST_RADIUS * _GROWTH ** min(self._rounds, 99), _WIDEST)
        radii = spread_between((_LEAST_RADIUS, widest), count - len(throws), rng)
        throws += [*levers.scattered(self._first.starts, radii * len(levers.own) ** 0.5, rng)]
        tried = yield [Proposal(starts) for starts in throws]
        self._ticks += map(self._ticks_taken, tried)
        memory.are_upright += map(_is_upright, tried[-len(radii) :])
        memory.unfinished += [each for each in tried if self._is_unfinished(each)]
        return self._noted(tried)

    def _finish(self) -> Strand:
        """Waits longer for the best of the throws that were still moving on the right side."""
        memory, most = self._memory, self._width // 6
        attempts, memory.unfinished = sorted(memory.unfinished, key=self._merit)[:most], []
        if not attempts or (self.found and self._rounds % 4):
            return []
        return self._noted((yield [Proposal(each.starts, math.inf) for each in attempts]))

    def _noted(self, tried: list[Attempt]) -> list[Attempt]:
        memory = self._memory
        memory.uncut += tried
        kept = memory.least_tilted + [each for each in tried if each.is_sound]
        memory.least_tilted = sorted(kept, key=_tilt)[: self._width // 2]
        self._untried += [each for each in tried if not each.is_met and _is_upright(each)]
        return tried

    def _is_unfinished(self, attempt: Attempt) -> bool:
        is_cut_off = not attempt.is_sound and self._ticks_taken(attempt) < self._last
        return is_cut_off and _is_upright(attempt)

    def _chosen(self, count: int) -> np.ndarray:
        """Which starts change in each of that many throws: one or more, and mostly what leans."""
        draws = self._rng.random((count, len(self.team.own))) * (1.0 + self.team.leans)
        return draws >= 0.8 * draws.max(axis=1, keepdims=True)

    def _aimed(self, count: int) -> list[np.ndarray]:
        """Each is a parent's throw with one start that is aimed at its side."""
        team, stocks, throws = self.team, self._memory.approaches, []
        if not (team.may_approach and self._rounds):
            return []
        parents = self._parents or [self._first]
        for number, index in enumerate(self._chosen(count).argmax(axis=1).tolist()):
            if not stocks[index]:
                stocks[index] += [*team.approaches(self._first, index, self._rng)]
            if not stocks[index]:
                break
            throws.append(parents[number % len(parents)].starts.copy())
            throws[-1][index] = stocks[index].pop()
        return throws

    def _cut_short(self) -> Strand:
        memory, kept = self._memory, []
        attempts, memory.uncut = [each for each in memory.uncut if not each.is_met], []
        for _ in range(_CUTS):
            if not attempts:
                break
            starts, differ = self.team.shortcuts(attempts, self._rng)
            rows = np.flatnonzero(differ.any(axis=1))
            rows = rows[np.argsort(self.team.distances(starts[rows]), kind="stable")]
            if not (rows := rows[: self._width // 2].tolist()):
                break
            tried = yield [Proposal(starts[row], self._ticks_taken(attempts[row])) for row in rows]
            met = [each for each in tried if each.is_met]
            self.found, self._parents = self.found + met, self._parents + met
            memory.successes += len(met)
            missed = [(row, each) for row, each in zip(rows, tried) if not each.is_met]
            self._untried += [each for _, each in missed if _is_upright(each)]
            kept += [each for _, each in missed]
            attempts = [
                each for row, each in missed if each.cost < max(_CUT_GAIN * attempts[row].cost, 4.0)
            ]
        self._parents += kept
        return []

    def _merit(self, attempt: Attempt) -> float:
        """As a parent, the lower the better."""
        way = attempt.cost * (not attempt.is_met)
        return (_OWN + attempt.distance) * (_NEAR + way) * (1 + 3 * (not _is_upright(attempt)))


class _Memory:
    def __init__(self, starts: int) -> None:
        self.uncut: list[Attempt] = []  # that a shortcut may yet take to the goal
        self.least_tilted: list[Attempt] = []  # that a longer shift may take there
        self.unfinished: list[Attempt] = []
        self.approaches: list[list[np.void]] = [[] for _ in range(starts)]  # not yet tried
        self.are_upright: list[bool] = []  # of the throws about the user's
        self.shifting_rounds = self.rounds_with_found = self.successes = 0

    @property
    def is_rare(self) -> bool:
        return sum(self.are_upright) < _RARE * len(self.are_upright)


def _promise(attempt: Attempt) -> float:
    """The lower the better. Each impact of a tumble makes it harder to steer."""
    impacts = sum(len(path.impacts) for path in attempt.paths.values())
    return (attempt.cost + _NEAR) * (_OWN + attempt.distance) * (2 + impacts) ** 2


def _is_upright(attempt: Attempt) -> bool:
    return not attempt.spoils and _tilt(attempt) < UPRIGHT


def _tilt(attempt: Attempt) -> float:
    return max(miss.tilt for miss in attempt.misses)
