"""Finds starts that reach all the goals at once.

Each team first seeks alone, where trials are cheap. Throws that keep out of each other's way are
then tried together, and what that spoils is mended or sought again. Only a simulation of the whole
scene counts as an answer. All work is counted, so a seed gives one answer on any machine's cores.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..maths.arrays import lengths
from .attempts import Attempt
from .casting import Casting
from .clearance import Clearance, Neighbours
from .problem import FACE, POSE, Problem
from .seeker import Seeker
from .team import Team, teams_of
from .trials import Record, Trial, Trials

# Work is bodies times ticks. A round of trials also costs its longest one's ticks, times this.
_OVERHEAD = 8
_BUDGETS = {FACE: 60_000, POSE: 160_000}  # for each goal
_BUDGET = 100_000  # for any other kind
_LEAST_TRIALS = 300  # of the whole scene's cost that a goal may take, however large that is
_DESCENTS = 16  # at a time, shared among the teams
# Work in which only velocity and spin are tried. Several teams have less, as all would need luck.
_UNSHIFTED = 80_000
_STALE = 3  # casts that bring nothing, after which a team seeks among the others
_PATIENCE = 8  # rounds of seeking, after which what has been found is tried
_REFINING = 2  # the same, once several teams have throws and need better ones
_RELABELLINGS = 16  # rounds
_MENDS, _VARIANTS = 2, 2  # rounds in a row that may bring nothing, and the trials in each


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
        self._problem, self._trials, self._seed = problem, trials, seed
        self._place, self._report, self._effort = place, report, effort
        self._rng, self._work = np.random.default_rng(seed), 0
        self._teams = teams_of(problem, trials)
        self._overlaps: frozenset[tuple[int, int]] | None = None  # those that are the user's
        self._is_whole = False  # trials of all the teams have all the scene's other bodies too

    def run(self) -> Attempt:
        """The best that it finds, as the whole scene plays it."""
        self._answer = self._best = first = self._confirm(self._problem.starts)
        if first.is_met:
            return first
        self._set_up(first)
        self._mend(first)
        stale = 0
        while not self._is_solved() and self._work < self._budget:
            before, work = self._best.rank[:2], self._work
            self._seek()
            if self._work > work and not self._casting.is_complete:
                continue
            if not self._try_cast(is_choosy=self._work > work) and self._work > work:
                continue
            stale = 0 if self._best.rank[:2] < before else stale + 1
            if not self._casting.is_complete:  # some may need the others' help
                for _ in self._teams:
                    self._seek_in_company()
            elif stale and stale % _STALE == 0:
                self._seek_in_company()
            if self._work == work or not self._casting.is_complete:
                break
        if not self._best.is_met:
            self._try_cast(is_choosy=False)
        if self._best.rank < self._answer.rank:
            self._answer = min(self._answer, self._confirm(self._best.starts), key=_rank)
        return self._answer

    def _try_cast(self, is_choosy: bool) -> bool:
        if (starts := self._casting.next_cast(self._best.starts, is_choosy)) is None:
            return False
        tried = self._try_together([starts])[0]
        self._casting.review(tried)
        if not tried.spoils:
            self._mend(tried)
        return True

    def _set_up(self, first: Attempt) -> None:
        problem, judge, teams = self._problem, self._trials.judge, self._teams
        rates = [
            lengths(path.corners["velocity"]).max() / judge.radii[body]
            for body, path in first.paths.items()
        ]
        rate = max(rates) * problem.snapshot.frame_duration
        clearance = Clearance(problem.snapshot, judge, self._trials.is_ball, rate)
        self._casting = Casting(teams, clearance, first, self._rng)
        self._gather(first)
        for team in teams:
            obstruction = functools.partial(self._casting.obstruction, team)
            breadth = int(np.clip(_DESCENTS // len(teams), 2, 5 if team.rests else 3))
            own = team.share_of(first)
            seeker = Seeker(team, own, problem.last, breadth, self._fork(), obstruction)
            self._casting.seekers[team] = seeker
        ticks = max(path.end for path in first.paths.values())
        self._budgets = {
            team: self._effort * max(_budget_of(team), _LEAST_TRIALS * ticks * len(team.bodies) / 4)
            for team in teams
        }
        self._budget = sum(self._budgets.values())

    def _fork(self) -> np.random.Generator:
        return np.random.default_rng(self._rng.integers(2**63))

    def _gather(self, attempt: Attempt) -> bool:
        """Gives the teams the bodies that come near them. True if there are new ones."""
        return sum(self._join(team, team.share_of(attempt)) for team in self._teams) > 0

    def _join(self, team: Team, attempt: Attempt) -> bool:
        others = np.concatenate([each.members for each in self._teams])
        known, near = team.bodies, self._neighbours.company(attempt.paths, others)
        team.bodies = np.union1d(known, near)
        return len(team.bodies) > len(known)

    def _is_solved(self) -> bool:
        """The whole scene has the last word."""
        if self._best.is_met and not self._answer.is_met:
            self._best = self._confirm(self._best.starts)
            self._answer = min(self._answer, self._best, key=_rank)
            if not self._best.is_met:
                self._is_whole |= not self._gather(self._best)
                self._casting.review(self._best)
        return self._answer.is_met

    def _seek(self) -> None:
        """Until each team that needs another throw has found one."""
        casting = self._casting
        counts = {each: len(each.found) for each in casting.wanting()}
        is_refining = casting.is_complete and len(counts) > 1
        for _ in range(_REFINING if is_refining else _PATIENCE):
            for team in self._teams if self._work * len(self._teams) > _UNSHIFTED else ():
                team.is_shifting = team.may_shift
            seekers = [
                each for each, count in counts.items() if is_refining or len(each.found) == count
            ]
            seekers = [
                each for each in seekers if each.found or each.work < self._budgets[each.team]
            ]
            if not seekers or self._best.is_met or self._work >= self._budget:
                return
            self._round(seekers, self._problem.starts, None)
            for seeker in seekers:
                if len(seeker.found) > counts[seeker] and self._join(seeker.team, seeker.found[-1]):
                    seeker.found.clear()  # they were tried without bodies that are in their way
                    counts[seeker] = 0
            self._report(Progress(casting.sketch(self._best), self._work / self._budget))

    def _seek_in_company(self) -> None:
        """For one team that misses, among the others as they are thrown in the best attempt."""
        best = self._best
        missing = [team for team in self._teams if not team.share_of(best).is_met]
        if not missing:
            return
        team = missing[self._rng.integers(len(missing))]
        if len(crowd := self._casting.crowd_around(team, best)) == 1:
            return
        seeker = Seeker(
            team, team.share_of(best), self._problem.last, 1, self._fork(), lambda _: 0.0
        )
        for _ in range(2 if team.needs_no_descent else 2 * _PATIENCE):
            if not seeker.found and self._work < self._budget:
                self._round([seeker], best.starts, crowd)
        starts = best.starts.copy()
        starts[team.start_rows] = (seeker.found[0] if seeker.found else seeker.best).starts
        self._mend(self._try_together([starts])[0])

    def _round(
        self, seekers: Sequence[Seeker], starts: np.ndarray, crowd: Sequence[Team] | None
    ) -> None:
        """In a crowd, an attempt must keep the goals that the others have met."""
        problem, proposals = self._problem, [seeker.propose() for seeker in seekers]
        kept = [row for team in crowd or () for row in team.goal_rows]
        kept = [row for row in kept if self._best.misses[row].is_met]
        least = max((self._best.misses[row].tick for row in kept), default=0.0)
        trials = []
        for seeker, own in zip(seekers, proposals):
            team = seeker.team
            bodies = np.unique(np.concatenate([each.bodies for each in crowd or [team]]))
            goals = problem.goals[[*team.goal_rows, *kept]]
            for throw, until in own:
                trials.append(Trial(starts.copy(), bodies, goals, max(until, int(np.ceil(least)))))
                trials[-1].starts[team.start_rows] = throw
        trials = self._placed(trials) if crowd else trials
        records = self._simulate(trials)
        overhead = _OVERHEAD * _longest(records) // len(seekers)
        remaining = zip(trials, records)
        for seeker, own in zip(seekers, proposals):
            team, attempts = seeker.team, []
            for trial, record in (next(remaining) for _ in own):
                whole, count = self._judged(trial, record), len(team.goals)
                spoils = whole.spoils + sum(not miss.is_met for miss in whole.misses[count:])
                paths = {body: record.paths[body] for body in team.members.tolist()}
                throw = trial.starts[team.start_rows]
                attempts.append(Attempt(throw, whole.misses[:count], paths, spoils))
                seeker.work += record.work
            seeker.work += overhead
            seeker.learn(attempts)

    def _mend(self, attempt: Attempt) -> None:
        """Corrects all the teams that miss at once, for as long as that helps."""
        if all(team.can_relabel for team in self._teams):
            for _ in range(_RELABELLINGS):  # any outcome is as near as any other
                if (tried := self._corrected(attempt)) is None:
                    return
                attempt = tried
            return
        failures = 0
        while failures < _MENDS and (tried := self._corrected(attempt)) is not None:
            failures = 0 if tried.rank[:2] < attempt.rank[:2] else failures + 1
            attempt = min(tried, attempt, key=lambda each: each.rank[:2])

    def _corrected(self, attempt: Attempt) -> Attempt | None:
        mended = (self._casting.mended(attempt) for _ in range(_VARIANTS))
        variants = [starts for starts in mended if starts is not None]
        if not variants or self._work >= self._budget:
            return None
        return min(self._try_together(variants), key=_rank)

    def _try_together(self, variants: Sequence[np.ndarray]) -> list[Attempt]:
        problem = self._problem
        bodies = np.unique(np.concatenate([team.bodies for team in self._teams]))
        is_whole = self._is_whole or (len(self._teams) == len(variants) == 1)
        trials = [
            Trial(each, None if is_whole else bodies, problem.goals, problem.last)
            for each in variants
        ]
        trials = self._placed(trials)
        attempts = [*map(self._judged, trials, self._simulate(trials))]
        self._best = min([self._best, *attempts], key=_rank)
        if is_whole:
            self._answer = min([self._answer, *attempts], key=_rank)
            self._gather(attempts[-1])
        self._report(Progress(self._best, self._work / self._budget))
        return attempts

    def _confirm(self, starts: np.ndarray) -> Attempt:
        trials = self._placed([Trial(starts, None, self._problem.goals, self._problem.last)])
        return self._judged(trials[0], self._simulate(trials)[0])

    def _placed(self, trials: list[Trial]) -> list[Trial]:
        starts = np.concatenate([each.starts for each in trials])
        if not starts["is_placed"].all():
            starts = self._place(starts)
        return [
            each._replace(starts=own) for each, own in zip(trials, np.split(starts, len(trials)))
        ]

    def _simulate(self, trials: Sequence[Trial]) -> list[Record]:
        records = self._trials.run(trials)
        self._work += sum(each.work for each in records) + _OVERHEAD * _longest(records)
        if records and (places := records[-1].places) is not None:
            self._neighbours = Neighbours(self._problem.snapshot, self._trials.judge, places)
        return records

    def _judged(self, trial: Trial, record: Record) -> Attempt:
        if self._overlaps is None:
            self._overlaps = record.overlaps
        misses = [self._trials.judge.miss(goal, record.paths[goal["body"]]) for goal in trial.goals]
        return Attempt(trial.starts, misses, record.paths, len(record.overlaps - self._overlaps))


def _rank(attempt: Attempt) -> tuple[int, int, float]:
    return attempt.rank


def _budget_of(team: Team) -> int:
    return sum(_BUDGETS.get(kind, _BUDGET) for kind in team.goals["kind"].tolist())


def _longest(records: Sequence[Record]) -> int:
    return int(max((path.end for each in records for path in each.paths.values()), default=0))
