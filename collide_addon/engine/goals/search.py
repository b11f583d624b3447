"""Finds starts that reach all the goals at once.

Each team first seeks alone, where trials are cheap. Throws that keep out of each other's way are
then tried together, and what that spoils is mended or sought again. Only a simulation of the whole
scene counts as an answer.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from . import rounds
from .attempts import Attempt
from .bench import Bench
from .casting import Cast, Casting
from .clearance import Clearance
from .footing import footing_of
from .mending import Mending, Outcome
from .misses import UNSUPPORTED
from .problem import FACE, POSE, Problem
from .team import Team, parts_of, teams_of
from .trials import Trial, Trials

# Work for each goal, and for a search besides.
_BUDGETS, _BUDGET, _LEAST_BUDGET = {FACE: 60_000, POSE: 200_000}, 100_000, 150_000
_LEAST_TRIALS = 300  # of its own cost that a team may take, however large that is
_HOPELESS = 0.3  # share of the work that is spent on the nearest miss, if no throw can do
# Work in which only velocity and spin are tried. Two poses have less, and more have none.
_UNSHIFTED, _MOST_UNSHIFTED = 100_000, 1
_STALE = 4  # casts that bring nothing, after which a team seeks among the others
_CROWDED_ROUNDS, _CROWDED_ROUNDS_OF_CHANCE = 12, 2


class Progress(NamedTuple):
    best: Attempt  # its paths may come from different trials
    share: float  # of the work that is allowed


class Search:
    def __init__(
        self,
        problem: Problem,
        trials: Trials,
        seed: int,
        effort: float,
        place: Callable[[np.ndarray], np.ndarray],
        report: Callable[[Progress], None],
    ) -> None:
        """`place` gives the nearest starts whose poses Blender's objects can hold."""
        self._problem, self._bench = problem, Bench(problem, trials, place)
        self._report, self._effort, self._rng = report, effort, np.random.default_rng(seed)
        self._is_whole = False  # trials of all the teams have all the scene's other bodies too

    def run(self) -> Attempt:
        """The best that it finds, as the whole scene plays it."""
        bench = self._bench
        self._answer = self._best = first = bench.confirmed(self._problem.starts)
        if first.is_met:
            return first
        goals, first = self._problem.goals, self._set_up(first)
        casting, stale = self._casting, 0
        self._mending.mended(Outcome(dict(casting.cast), first))
        while not self._is_solved() and not bench.is_spent:
            before, work = self._best.rank[:2], bench.work
            self._seek_alone()
            is_exhausted = bench.work == work
            if not (is_exhausted or casting.is_ripe()):
                continue
            self._try_casts()
            stale = 0 if self._best.rank[:2] < before else stale + 1
            if is_exhausted or stale % _STALE == _STALE - 1:  # some may need the others' help
                self._seek_in_crowd()
            if bench.work == work:
                break
        answer = bench.judged(self._answer if self._is_solved() else self._nearest_miss(), goals)
        misses = [
            miss._replace(fault=UNSUPPORTED) if is_unsupported and not miss.is_met else miss
            for miss, is_unsupported in zip(answer.misses, self._footing.is_unsupported)
        ]
        return Attempt(answer.starts, misses, answer.paths)

    def _set_up(self, first: Attempt) -> Attempt:
        """A pose in which a body cannot rest gives way to the one that it settles in from there."""
        bench, trials = self._bench, self._bench.trials
        clearance = Clearance(bench.problem.snapshot, trials.judge, trials.is_ball, first.paths)
        self._footing = footing = footing_of(bench, clearance)
        goals = np.where(footing.is_unsupported, footing.settled, bench.problem.goals)
        self._problem = bench.problem = problem = bench.problem._replace(goals=goals)
        self._answer = self._best = first = bench.judged(first, problem.goals)
        self._teams = teams = teams_of(problem, trials, footing)
        self._casting = casting = Casting(teams, clearance, first, self._rng)
        self._mending = Mending(teams, casting, self._try_within_budget, self._rng)
        self._gather(first)
        free = [team for team in teams if not team.is_frozen]
        for team in free:
            obstruction = functools.partial(casting.obstruction, team)
            parts = parts_of(team, problem, trials, footing)
            seeker = rounds.new_seeker(team, first, problem.last, self._rng, obstruction, parts)
            casting.seekers[team] = seeker
        self._trial_ticks = bench.ticks
        self._share = self._effort * (_HOPELESS if footing.is_unsupported.any() else 1.0)
        bench.budget = sum(map(self._budget_of, free)) - self._share * _LEAST_BUDGET * (
            len(free) - 1
        )
        return first

    def _budget_of(self, team: Team) -> float:
        own: float = sum(_BUDGETS.get(kind, _BUDGET) for kind in team.goals["kind"].tolist())
        own = max(own, _LEAST_TRIALS * self._trial_ticks * len(team.bodies) / 4)
        return self._share * (own + _LEAST_BUDGET)

    def _gather(self, attempt: Attempt) -> bool:
        """Gives the teams the bodies that come near them. True if there are new ones."""
        return sum(self._join(team, team.share_of(attempt)) for team in self._teams) > 0

    def _join(self, team: Team, attempt: Attempt) -> bool:
        others = np.concatenate([each.members for each in self._teams])
        known, near = team.bodies, self._bench.neighbours.company(attempt.paths, others)
        team.bodies = np.union1d(known, near)
        return len(team.bodies) > len(known)

    def _is_solved(self) -> bool:
        """The whole scene has the last word."""
        if self._best.is_met and not self._answer.is_met:
            self._best = self._bench.confirmed(self._best.starts)
            self._answer = min(self._answer, self._best, key=_rank)
            if not self._best.is_met:
                self._is_whole |= not self._gather(self._best)
                self._casting.review(self._casting.cast, self._best)
        return self._answer.is_met

    def _nearest_miss(self) -> Attempt:
        casts = self._casting.next_casts(self._mending.breadth)
        self._try_together([*map(self._starts_of, casts)])
        if self._best.rank < self._answer.rank:
            return min(self._answer, self._bench.confirmed(self._best.starts), key=_rank)
        return self._answer

    def _seek_alone(self) -> None:
        """One round, for the teams that need another throw."""
        bench, casting = self._bench, self._casting
        shifting = [team for team in self._teams if team.may_shift]
        poses = sum(len(team.goals) for team in shifting)
        if poses > _MOST_UNSHIFTED or bench.work * poses > self._share * _UNSHIFTED:
            for team in shifting:
                team.is_shifting = True
        seekers = [s for s in casting.wanting() if s.found or s.work < self._budget_of(s.team)]
        counts = [len(seeker.found) for seeker in seekers]
        rounds.seek_alone(bench, seekers)
        for seeker, count in zip(seekers, counts):
            if len(seeker.found) > count and self._join(seeker.team, seeker.found[-1]):
                seeker.found.clear()  # they were tried without bodies that are in their way
        casting.take_stock()
        self._report(Progress(casting.sketch(self._best), bench.work / bench.budget))

    def _try_casts(self) -> None:
        casts = self._casting.next_casts(self._mending.breadth // 2)
        if self._problem.snapshot.bodies["dynamic"].sum() == 1 and not self._teams[0].rests:
            found = [each for cast in casts for each in cast.values() if each.is_met]
            if found and len(self._problem.goals) == 1:  # its trial was the whole scene
                self._answer = self._best = found[0]
                return
        outcomes = [*map(Outcome, casts, self._try_together([*map(self._starts_of, casts)]))]
        if outcomes:
            best = self._mending.mended(min(outcomes, key=lambda each: each.rank))
            self._casting.review(*best)

    def _seek_in_crowd(self) -> None:
        """For one team that misses, among the others as they are thrown in the best attempt."""
        bench, best = self._bench, self._best
        if not (missing := [team for team in self._casting.seekers if not team.is_met_in(best)]):
            return
        team = missing[self._rng.integers(len(missing))]
        if len(crowd := self._casting.crowd_around(team, best)) == 1:
            return
        seeker = rounds.new_seeker(
            team, best, self._problem.last, self._rng, lambda a: np.zeros(len(a))
        )
        is_of_chance = team.is_of_sides or team.is_shifting
        for _ in range(
            _CROWDED_ROUNDS_OF_CHANCE + team.is_shifting if is_of_chance else _CROWDED_ROUNDS
        ):
            if not seeker.found and not bench.is_spent:
                rounds.seek_in_crowd(bench, seeker, crowd, best)
        cast = {each: each.share_of(best) for each in self._teams}
        cast[team] = min(seeker.found, key=lambda each: each.distance, default=seeker.best)
        self._mending.mended(Outcome(cast, self._try_together([self._starts_of(cast)])[0]))

    def _starts_of(self, cast: Cast) -> np.ndarray:
        starts = self._problem.starts.copy()
        for team, attempt in cast.items():
            starts[team.start_rows] = attempt.starts
        return starts

    def _try_within_budget(self, variants: Sequence[np.ndarray]) -> list[Attempt]:
        return [] if self._bench.is_spent else self._try_together(variants)

    def _try_together(self, variants: Sequence[np.ndarray]) -> list[Attempt]:
        problem, bench = self._problem, self._bench
        bodies = np.unique(np.concatenate([team.bodies for team in self._teams]))
        is_all = len(bodies) == problem.snapshot.bodies["dynamic"].sum()
        is_whole = self._is_whole or (len(variants) == 1 and (is_all or len(self._teams) == 1))
        attempts = bench.attempts(
            [Trial(s, None if is_whole else bodies, problem.goals, problem.last) for s in variants]
        )
        self._best = min([self._best, *attempts], key=_rank)
        if is_whole and attempts:
            self._answer = min([self._answer, *attempts], key=_rank)
            self._gather(attempts[-1])
        self._report(Progress(self._best, bench.work / bench.budget))
        return attempts


def _rank(attempt: Attempt) -> tuple[int, int, float]:
    return attempt.rank
