"""Picks one throw for each team, so that they keep out of each other's way. Plain NumPy."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np

from .attempts import Attempt
from .clearance import TOUCHING, Clearance
from .seeker import Seeker
from .team import Team

# What speaks against a throw, beside its clashes.
_FAILURE = 0.7  # each time that it has missed among the others
_DISTANCE = 0.2  # for each unit of its levers from the user's
_MOST_PASSES = 3
_SWEEPS, _RESTARTS = 4, 6


class Casting:
    def __init__(
        self, teams: Sequence[Team], clearance: Clearance, first: Attempt, rng: np.random.Generator
    ) -> None:
        self._teams, self._clearance, self._rng = teams, clearance, rng
        self.seekers: dict[Team, Seeker] = {}
        self._own = {team: team.share_of(first) for team in teams}  # the user's throws
        self._cast = dict(self._own)
        self._missing = [team for team in teams if not self._own[team].is_met]
        self._passes = 0
        self._failures: Counter[Attempt] = Counter()
        for team, other in itertools.combinations(teams, 2):
            self._clash(team, other)  # shows the clearance how the user has placed them
        self._tried = {tuple(self._cast.values())}

    def wanting(self) -> list[Seeker]:
        """Those that have no throw, whose throw missed, or that are in the way of one that did."""
        is_complete = self.is_complete
        return [
            self.seekers[team]
            for team in self._teams
            if not self.has_throw(self.seekers[team])
            or (is_complete and team in self._missing)
            or (
                is_complete and any(self._clash(team, other) >= TOUCHING for other in self._missing)
            )
        ]

    @property
    def is_complete(self) -> bool:
        return all(map(self.has_throw, self.seekers.values()))

    def has_throw(self, seeker: Seeker) -> bool:
        return self._choices(seeker.team)[0].is_met

    def obstruction(self, team: Team, attempt: Attempt) -> float:
        """By the others as far as they have got."""
        others = (self._standing(other) for other in self._teams if other is not team)
        return sum(self._clearance.clash(attempt.paths, each.paths) for each in others)

    def next_cast(self, starts: np.ndarray, is_choosy: bool) -> np.ndarray | None:
        """Starts for all the teams, unless the best choice has been tried.

        If it `is_choosy`, it mostly passes over a choice in which many would collide.
        """
        casts = [self._improved(dict(self._cast))]
        for _ in range(_RESTARTS if len(self._teams) > 1 else 0):
            cast = dict(min(casts, key=self._total))
            for team in self._teams:
                if self._against(team, cast[team], cast) >= _FAILURE:
                    choices = self._choices(team)
                    cast[team] = choices[self._rng.integers(len(choices))]
            casts.append(self._improved(cast))
        casts = [each for each in casts if tuple(each.values()) not in self._tried]
        if not casts:
            return None
        self._cast, starts = min(casts, key=self._total), starts.copy()
        teams = self._teams
        clashing = [a for a in teams if any(self._clash(a, b) >= TOUCHING for b in teams)]
        if is_choosy and len(clashing) > 2 and self._passes < _MOST_PASSES:
            self._missing, self._passes = clashing, self._passes + 1
            return None
        self._passes = 0
        self._tried.add(tuple(self._cast.values()))
        for team, attempt in self._cast.items():
            starts[team.start_rows] = attempt.starts
        return starts

    def review(self, together: Attempt) -> None:
        """Takes note of how the cast has done."""
        self._missing = [team for team in self._teams if not team.share_of(together).is_met]
        if together.spoils and not self._missing:
            self._missing = list(self._teams)
        self._failures.update(self._cast[team] for team in self._missing)

    def mended(self, together: Attempt) -> np.ndarray | None:
        """Its starts, with a correction for each team that misses and knows of one."""
        starts, is_mended = together.starts.copy(), False
        for team in self._teams:
            own = team.share_of(together)
            mended = None if own.is_met else team.mended(own, self._cast[team], self._rng)
            if mended is not None:
                starts[team.start_rows], is_mended = mended, True
        return starts if is_mended else None

    def crowd_around(self, team: Team, together: Attempt) -> list[Team]:
        """It and the teams that come near it, even at a remove."""
        paths = {each: each.share_of(together).paths for each in self._teams}
        crowd = [team]
        for member in crowd:
            others = (each for each in self._teams if each not in crowd)
            crowd += [each for each in others if self._clearance.clash(paths[member], paths[each])]
        return crowd

    def sketch(self, together: Attempt) -> Attempt:
        """For showing: that attempt, but with a team's own best where that is nearer."""
        misses, paths = list(together.misses), dict(together.paths)
        for team, seeker in self.seekers.items():
            if not (own := team.share_of(together)).is_met and seeker.best.cost < own.cost:
                paths |= seeker.best.paths
                for row, miss in zip(team.goal_rows, seeker.best.misses):
                    misses[row] = miss
        return Attempt(together.starts, misses, paths)

    def _choices(self, team: Team) -> list[Attempt]:
        own, seeker = self._own[team], self.seekers[team]
        return [*([own] if own.is_met else []), *seeker.found] or [seeker.best]

    def _standing(self, team: Team) -> Attempt:
        return self._cast[team] if self._cast[team].is_met else self._choices(team)[0]

    def _clash(self, team: Team, other: Team) -> float:
        if team is other:
            return 0.0
        return self._clearance.clash(self._cast[team].paths, self._cast[other].paths)

    def _improved(self, cast: dict[Team, Attempt]) -> dict[Team, Attempt]:
        """Each team in turn takes the throw that suits the others best."""
        for _ in range(_SWEEPS):
            before = dict(cast)
            for team in self._teams:
                costs = {each: self._against(team, each, cast) for each in self._choices(team)}
                cast[team] = min(costs, key=costs.__getitem__)
            if cast == before:
                break
        return cast

    def _against(self, team: Team, attempt: Attempt, cast: dict[Team, Attempt]) -> float:
        others = (theirs.paths for other, theirs in cast.items() if other is not team)
        clashes = sum(self._clearance.clash(attempt.paths, paths) for paths in others)
        return clashes + _FAILURE * self._failures[attempt] + _DISTANCE * team.distance(attempt)

    def _total(self, cast: dict[Team, Attempt]) -> float:
        return sum(self._against(team, attempt, cast) for team, attempt in cast.items())
