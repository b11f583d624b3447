"""Corrects throws that were found apart, and that miss when they are tried together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .attempts import Attempt
from .casting import Cast, Casting
from .team import Team

_BODIES, _FEWEST, _MOST = 64, 2, 8  # in a round, and its variants
_FAILURES = 2  # rounds in a row that may bring nothing
_RELABELLINGS, _PLAIN_RELABELLINGS = 12, 2  # rounds, and those with one variant
_CHAOTIC = 0.3  # share of the goals, whose loss shows that relabelling leads nowhere
_SUBSTITUTED = 0.25  # share of the variants in which a team takes another throw, for a large miss
_SLIGHT = 20.0  # tolerances


class Outcome(NamedTuple):
    cast: Cast  # that it began with
    attempt: Attempt  # at all the goals

    @property
    def rank(self) -> tuple[int, int, float]:
        return self.attempt.rank


class Mending:
    def __init__(
        self,
        teams: Sequence[Team],
        casting: Casting,
        together: Callable[[Sequence[np.ndarray]], list[Attempt]],
        rng: np.random.Generator,
    ) -> None:
        """`together` tries starts, and gives nothing once the work is spent."""
        self._teams, self._casting, self._together, self._rng = teams, casting, together, rng

    @property
    def breadth(self) -> int:
        """How many trials of all the teams are worth a round."""
        bodies = sum(len(team.bodies) for team in self._teams)
        return int(np.clip(_BODIES // bodies, _FEWEST, _MOST))

    def mended(self, outcome: Outcome) -> Outcome:
        """Corrects all the teams that miss at once, for as long as that helps."""
        best, failures = outcome, 0
        if all(team.can_relabel or team.is_frozen for team in self._teams):
            return self._relabelled(outcome)
        while failures < _FAILURES and (tried := self._corrected(best, self.breadth, True)):
            failures = 0 if tried.rank[:2] < best.rank[:2] else failures + 1
            best = min(best, tried, key=_rank)
        return best

    def _relabelled(self, outcome: Outcome) -> Outcome:
        """Any outcome is as near as any other, unless rounding alone makes another of it."""
        best, failures = outcome, 0
        for number in range(_RELABELLINGS):
            count = 1 if number < _PLAIN_RELABELLINGS else self.breadth
            if failures == _FAILURES or (tried := self._corrected(outcome, count, False)) is None:
                break
            failures += tried.rank[1] > _CHAOTIC * len(tried.attempt.misses) + 1
            outcome, best = tried, min(best, tried, key=_rank)
        return best

    def _corrected(self, outcome: Outcome, count: int, may_substitute: bool) -> Outcome | None:
        together, rng, is_changed = outcome.attempt, self._rng, False
        shares = {team: team.share_of(together) for team in self._teams}
        variants, casts = np.tile(together.starts, (count, 1)), [outcome.cast] * count
        for team, own in shares.items():
            if own.is_met or team.is_frozen:
                continue
            if (mended := team.mended(own, outcome.cast[team], count, rng)) is not None:
                variants[:, team.start_rows], is_changed = mended, True
            is_large = mended is None or own.cost > _SLIGHT
            if may_substitute and is_large and len(self._casting.seekers[team].found) > 1:
                rows = np.flatnonzero(rng.random(count) < (1.0 if mended is None else _SUBSTITUTED))
                others = [each for other, each in shares.items() if other is not team]
                for row, each in zip(rows, self._casting.substitutes(team, others, len(rows))):
                    variants[row, team.start_rows], is_changed = each.starts, True
                    casts[row] = casts[row] | {team: each}
        distinct = {each.tobytes(): row for row, each in enumerate(variants)}.values()
        tried = self._together([variants[row] for row in distinct]) if is_changed else []
        outcomes = (Outcome(casts[row], each) for row, each in zip(distinct, tried))
        return min(outcomes, key=_rank, default=None)


def _rank(outcome: Outcome) -> tuple[int, int, float]:
    return outcome.rank
