"""How much work a search may do before it gives up. Plain NumPy."""

from __future__ import annotations

from collections.abc import Sequence

from .problem import FACE, POSE
from .team import Team

_OF_KIND, _OF_OTHER_GOAL = {FACE: 60_000, POSE: 200_000}, 100_000
_NEAR, _FOR_NEAR = 50.0, 4  # tolerances, within which a team gets that many times as much
_OF_SEARCH = 150_000  # besides, which any team may use
_LEAST_TRIALS = 500  # that a team may have, however many bodies take part in them
_HOPELESS = 0.3  # share that is spent on the nearest miss, if no throw can do
_UNSHIFTED = 100_000  # in which only velocity and spin are tried for a pose that is the only one


class Budgets:
    def __init__(self, effort: float, is_hopeless: bool, ticks: int) -> None:
        """A trial takes about that many ticks."""
        self._share, self._ticks = effort * (_HOPELESS if is_hopeless else 1.0), ticks
        self.unshifted, self._near = self._share * _UNSHIFTED, set[Team]()

    def note(self, team: Team, cost: float) -> None:
        """Of its best throw so far. A near miss is seldom the nearest."""
        if cost < _NEAR:
            self._near.add(team)

    def of(self, teams: Sequence[Team]) -> float:
        return self._share * (_OF_SEARCH + sum(map(self._own, teams)))

    def _own(self, team: Team) -> int:
        of_goals = sum(_OF_KIND.get(kind, _OF_OTHER_GOAL) for kind in team.goals["kind"].tolist())
        of_goals *= _FOR_NEAR if team in self._near else 1
        return max(of_goals, _LEAST_TRIALS * self._ticks * (len(team.bodies) - len(team.members)))
