"""Other ways to seek, for a team that has got nowhere with just the bodies that come near it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from . import rounds
from .attempts import Attempt
from .bench import Bench
from .casting import Casting
from .footing import Footing
from .seeker import Seeker
from .team import Team

_ROUNDS, _ROUNDS_OF_CHANCE = 12, 3  # the second where no descent is needed
_MOST_PARTNERS = 4  # teams whose throws are steered as one
_MOST_TRIED = 4


class Detours:
    """Each gives starts for all the teams, which differ from an attempt's in one or a few."""

    def __init__(
        self, bench: Bench, casting: Casting, footing: Footing, rng: np.random.Generator
    ) -> None:
        self._bench, self._casting, self._footing, self._rng = bench, casting, footing, rng

    def in_crowd(self, best: Attempt) -> list[np.ndarray]:
        """For a team that misses, among the others. Flights that clash are steered as one."""
        bench, rng = self._bench, self._rng
        if not (missing := [team for team in self._casting.seekers if not team.is_met_in(best)]):
            return []
        team = missing[rng.integers(len(missing))]
        if len(crowd := self._casting.crowd_around(team, best)) == 1:
            return []
        partners = [each for each in crowd if each in missing and not each.rests][:_MOST_PARTNERS]
        if not team.rests and len(partners) > 1:
            team = self._team_of(partners)
            if rng.random() < 0.5:  # their own throws may be meant to collide
                starts = best.starts.copy()
                starts[team.start_rows] = team.own
                best = bench.confirmed(starts)
        seeker, is_of_chance = self._seeker(team, best), team.is_of_sides or team.is_shifting
        for _ in range(_ROUNDS_OF_CHANCE if is_of_chance else _ROUNDS):
            if not (seeker.found or bench.is_spent):
                rounds.seek_in_crowd(bench, seeker, crowd, best)
        return _with(best, team, seeker.found or [seeker.best])

    def without_company(self, team: Team, best: Attempt) -> list[np.ndarray]:
        """As if the bodies around it were not there. Such trials are cheap, and some miss those."""
        lone = self._team_of([team])
        seeker = self._seeker(lone, best)
        for _ in range(_ROUNDS):
            if len(seeker.found) < _MOST_TRIED and not self._bench.is_spent:
                rounds.seek_alone(self._bench, [seeker])
        return _with(best, lone, seeker.found)

    def _team_of(self, teams: Sequence[Team]) -> Team:
        rows = np.concatenate([each.goal_rows for each in teams])
        team = Team(self._bench.problem, rows, self._bench.trials, self._footing)
        team.is_shifting = team.may_shift
        return team

    def _seeker(self, team: Team, first: Attempt) -> Seeker:
        last = self._bench.problem.last
        return rounds.new_seeker(team, first, last, self._rng, lambda each: np.zeros(len(each)))


def _with(best: Attempt, team: Team, throws: Sequence[Attempt]) -> list[np.ndarray]:
    nearest = sorted(throws, key=lambda each: each.distance)[:_MOST_TRIED]
    starts = np.tile(best.starts, (len(nearest), 1))
    for own, throw in zip(starts, nearest):
        own[team.start_rows] = throw.starts
    return [*starts]
