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
from .budgets import Budgets
from .casting import Cast, Casting
from .clearance import Clearance
from .detours import Detours
from .footing import footing_of
from .mending import Mending, Outcome
from .misses import UNSUPPORTED
from .problem import Problem
from .team import Team, parts_of, teams_of
from .trials import Trial, Trials

_PATIENCE = 20  # rounds, after which what has been found is tried though a team has no throw
_STALE = 4  # casts that bring nothing, after which a team seeks among the others
_IN_COMPANY = 0.2  # share of its work, after which a team tries to do without the bodies around it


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
        self._mending.mended(Outcome(dict(self._casting.cast), first))
        self._seek()
        answer = bench.judged(self._answer if self._is_solved() else self._nearest_miss(), goals)
        misses = [
            miss._replace(fault=UNSUPPORTED) if is_unsupported and not miss.is_met else miss
            for miss, is_unsupported in zip(answer.misses, self._footing.is_unsupported)
        ]
        return Attempt(answer.starts, misses, answer.paths)

    def _seek(self) -> None:
        """Until it is solved, the work is spent, or nothing is left to try."""
        bench, waited, stale = self._bench, 0, 0
        while not self._is_solved() and not bench.is_spent:
            before, work = self._best.rank[:2], bench.work
            self._seek_alone()
            waited += len(self._teams) > 1
            is_stuck = bench.work == work or waited > _PATIENCE  # some may need the others' help
            self._shun_company()
            if not (is_stuck or self._casting.is_ripe()):
                continue
            self._try_casts()
            waited, stale = 0, 0 if self._best.rank[:2] < before else stale + 1
            if is_stuck or stale % _STALE == _STALE - 1:
                self._try_detour(self._detours.in_crowd(self._best))
            if bench.work == work:
                return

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
        self._budgets = Budgets(self._effort, bool(footing.is_unsupported.any()), bench.ticks)
        self._detours, self._accompanied = Detours(bench, casting, footing, self._rng), set(free)
        bench.budget = self._budgets.of(free)
        return first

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
        poses = sum(len(team.goals) for team in self._teams if team.may_shift)
        if poses > 1 or bench.work > self._budgets.unshifted:
            for team in self._teams:
                team.is_shifting = team.may_shift
        seekers = [s for s in casting.wanting() if s.found or s.work < self._budgets.of([s.team])]
        counts = [len(seeker.found) for seeker in seekers]
        rounds.seek_alone(bench, seekers)
        for seeker, count in zip(seekers, counts):
            if len(seeker.found) > count and self._join(seeker.team, seeker.found[-1]):
                seeker.found.clear()  # they were tried without bodies that are in their way
            if not seeker.found:
                self._budgets.note(seeker.team, seeker.best.cost)
        bench.budget = self._budgets.of([*casting.seekers])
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

    def _shun_company(self) -> None:
        """Once for each team that its company has kept from a throw for long."""
        for team, seeker in self._casting.seekers.items():
            is_late = seeker.work > _IN_COMPANY * self._budgets.of([team]) and not seeker.found
            if is_late and team in self._accompanied and len(team.bodies) > len(team.members):
                self._accompanied.remove(team)
                tried = self._try_together(self._detours.without_company(team, self._best))
                seeker.found += [team.share_of(each) for each in tried if team.is_met_in(each)]
                self._casting.take_stock()

    def _try_detour(self, variants: Sequence[np.ndarray]) -> None:
        if tried := min(self._try_together(variants), key=_rank, default=None):
            self._mending.mended(
                Outcome({each: each.share_of(tried) for each in self._teams}, tried)
            )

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
