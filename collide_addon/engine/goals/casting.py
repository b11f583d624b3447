"""Picks one throw for each team, so that they keep out of each other's way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from .attempts import Attempt
from .clearance import TOUCHING, Clearance
from .seeker import Seeker
from .team import Team

# What speaks against a throw, beside its clashes.
_FAILURE = 0.35  # each time that it has missed among the others
_DISTANCE = 0.3  # for each unit of its levers from the user's
_CROWDED, _MOST_PASSES = 0.4, 4  # clashes for each team, and rounds from one such cast to the next
_RESTARTS = 3
_MOST_CHOICES = 96  # of a team; beyond that the worse half is dropped
_TEMPERATURES = (0.6, 0.45, 0.3, 0.2, 0.1, 0.03, 0.0, 0.0)  # of the sweeps in which a cast cools

Cast = dict[Team, Attempt]


class Casting:
    def __init__(
        self, teams: Sequence[Team], clearance: Clearance, first: Attempt, rng: np.random.Generator
    ) -> None:
        self._teams, self._clearance, self._rng = teams, clearance, rng
        self.seekers: dict[Team, Seeker] = {}  # of all but the frozen
        self._own = {team: team.share_of(first) for team in teams}  # the user's throws
        self.cast = dict(self._own)  # the last that seemed best
        self._missing = [team for team in teams if not self._own[team].is_met]
        self._failures: Counter[Attempt] = Counter()
        self._passes = 0
        self._tried = {tuple(self.cast.values())}
        self._choices: dict[Team, list[Attempt]] = {}
        # The clashes of each team's choices with a throw of another.
        self._columns: dict[Team, dict[Attempt, np.ndarray]] = {team: {} for team in teams}
        self.take_stock()

    @property
    def is_complete(self) -> bool:
        return all(self.has_throw(team) for team in self.seekers)

    def is_ripe(self) -> bool:
        """Whether to try a cast. While many throws would collide, that is done only seldom."""
        if not self.is_complete:
            return False
        for _ in range(_RESTARTS if len(self._teams) > 1 else 0):
            self.cast = min(self.cast, self._cooled(self.cast, _TEMPERATURES), key=self._total)
        paths = [each.paths for each in self.cast.values()]
        clashes = np.triu(self._clearance.clashes(paths, paths), 1)
        is_crowded = clashes.sum() > _CROWDED * len(paths) + TOUCHING
        self._passes = (self._passes + 1) % _MOST_PASSES * is_crowded
        return not self._passes

    def has_throw(self, team: Team) -> bool:
        return self._own[team].is_met or self.seekers[team].is_content

    def take_stock(self) -> None:
        """Call it when the seekers have learnt."""
        for team in self._teams:
            own, seeker = self._own[team], self.seekers.get(team)
            if seeker and len(seeker.found) > _MOST_CHOICES:
                costs = self.obstruction(team, seeker.found) + self._drawbacks(seeker.found)
                kept = np.argsort(costs, kind="stable")[: _MOST_CHOICES // 2]
                seeker.found = [seeker.found[index] for index in kept]
            choices = [own] * (own.is_met or not seeker) + (seeker.found if seeker else [])
            choices, known = choices or [self.seekers[team].best], self._choices.get(team, [])
            if choices[: len(known)] != known:
                self._columns[team].clear()
            self._choices[team] = choices
            if self.cast[team] not in choices:
                self.cast[team] = choices[0]

    def wanting(self) -> list[Seeker]:
        """Those that have no throw, whose throw missed, or that are in the way of another."""
        if not self.is_complete:
            return [seeker for team, seeker in self.seekers.items() if not self.has_throw(team)]
        paths = [each.paths for each in self.cast.values()]
        touch = (self._clearance.clashes(paths, paths) * (1 - np.eye(len(paths)))) >= TOUCHING
        misses = np.array([team in self._missing for team in self._teams])
        misses = touch.any(axis=1) if self._passes else misses
        wants = dict(zip(self._teams, misses | touch[:, misses].any(axis=1)))
        return [seeker for team, seeker in self.seekers.items() if wants[team]]

    def obstruction(self, team: Team, attempts: Sequence[Attempt]) -> np.ndarray:
        """By the others as far as they have got."""
        others = [each.paths for other, each in self.cast.items() if other is not team]
        return self._clearance.clashes([each.paths for each in attempts], others).sum(axis=1)

    def next_casts(self, count: int) -> list[Cast]:
        """Up to that many of the best that have not been tried."""
        casts = [self._cooled(self.cast, _TEMPERATURES[-2:])]
        for _ in range(2 * count if len(self._teams) > 1 else 0):
            casts.append(self._cooled(min(casts, key=self._total), _TEMPERATURES))
        casts.sort(key=self._total)
        self.cast, untried = dict(casts[0]), list[Cast]()
        for cast in casts:
            if len(untried) < count and (key := tuple(cast.values())) not in self._tried:
                self._tried.add(key)
                untried.append(cast)
        return untried

    def substitutes(self, team: Team, others: Sequence[Attempt], count: int) -> list[Attempt]:
        """That many draws from its choices, mostly of those that keep clear of these throws."""
        choices = self._choices[team]
        clashes = self._clearance.clashes([a.paths for a in choices], [a.paths for a in others])
        costs = clashes.sum(axis=1) + self._drawbacks(choices)
        noise = _TEMPERATURES[1] * self._rng.gumbel(size=(count, len(choices)))
        return [choices[index] for index in (costs - noise).argmin(axis=1)]

    def review(self, cast: Mapping[Team, Attempt], together: Attempt) -> None:
        """Takes note of how a cast has done."""
        self._missing = [team for team in self._teams if not team.is_met_in(together)]
        if together.spoils and not self._missing:
            self._missing = list(self._teams)
        self._failures.update(cast[team] for team in self._missing)

    def crowd_around(self, team: Team, together: Attempt) -> list[Team]:
        """It and the teams that come near it, even at a remove."""
        paths = [each.share_of(together).paths for each in self._teams]
        are_near, crowd = self._clearance.clashes(paths, paths) > 0.0, [self._teams.index(team)]
        for member in crowd:
            crowd += [each for each in np.flatnonzero(are_near[member]) if each not in crowd]
        return [self._teams[each] for each in crowd]

    def sketch(self, together: Attempt) -> Attempt:
        """For showing: that attempt, but with a team's own best where that is nearer."""
        misses, paths = list(together.misses), dict(together.paths)
        for team, seeker in self.seekers.items():
            if not (own := team.share_of(together)).is_met and seeker.best.cost < own.cost:
                paths |= seeker.best.paths
                for row, miss in zip(team.goal_rows, seeker.best.misses):
                    misses[row] = miss
        return Attempt(together.starts, misses, paths)

    def _cooled(self, cast: Cast, temperatures: Sequence[float]) -> Cast:
        """Each team in turn draws a throw that suits the others, and in the end the best one."""
        cast = dict(cast)
        drawbacks = {team: self._drawbacks(choices) for team, choices in self._choices.items()}
        for temperature in temperatures:
            for team, choices in self._choices.items():
                noise = temperature * self._rng.gumbel(size=len(choices))
                cast[team] = choices[(self._clashes(team, cast) + drawbacks[team] - noise).argmin()]
        return cast

    def _clashes(self, team: Team, cast: Cast) -> np.ndarray:
        """Of each of its choices with the rest of the cast."""
        choices, columns = self._choices[team], self._columns[team]
        others = [each for other, each in cast.items() if other is not team]
        if unknown := [each for each in others if len(columns.get(each, ())) < len(choices)]:
            first = min(len(columns.get(each, ())) for each in unknown)
            own, theirs = ([each.paths for each in side] for side in (choices[first:], unknown))
            for other, column in zip(unknown, self._clearance.clashes(own, theirs).T):
                columns[other] = np.append(columns.get(other, column)[:first], column)
        return sum((columns[each] for each in others), np.zeros(len(choices)))

    def _drawbacks(self, attempts: Sequence[Attempt]) -> np.ndarray:
        return np.array([_FAILURE * self._failures[a] + _DISTANCE * a.distance for a in attempts])

    def _total(self, cast: Cast) -> float:
        rows = {team: self._choices[team].index(each) for team, each in cast.items()}
        clashes = sum(self._clashes(team, cast)[row] for team, row in rows.items())
        return float(clashes / 2.0 + self._drawbacks([*cast.values()]).sum())
