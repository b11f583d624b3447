"""Turns trials into attempts, and counts the work."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from .attempts import Attempt
from .neighbours import Neighbours
from .problem import Problem, joined
from .trials import Trial, Trials

# Work is about bodies times ticks. A round also costs its longest one's ticks, times this.
_OVERHEAD = 24


class Bench:
    """All work is counted, so a seed gives one answer on any machine's cores."""

    neighbours: Neighbours  # in the last simulation of the whole scene

    def __init__(
        self, problem: Problem, trials: Trials, place: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        """`place` gives the nearest starts whose poses Blender's objects can hold."""
        self.problem, self.trials, self._place = problem, trials, place
        self.work, self.budget = 0.0, 1.0
        self.ticks = 0  # of the last round's longest trial

    @property
    def is_spent(self) -> bool:
        return self.work >= self.budget

    def confirmed(self, starts: np.ndarray) -> Attempt:
        """As the whole scene plays them."""
        return self.attempts([Trial(starts, None, self.problem.goals, self.problem.last)])[0]

    def judged(self, attempt: Attempt, goals: np.ndarray) -> Attempt:
        """By other goals for the same bodies."""
        misses = self.trials.judge.misses(goals, [attempt.paths[body] for body in goals["body"]])
        return Attempt(attempt.starts, misses, attempt.paths, attempt.spoils)

    def attempts(self, trials: Sequence[Trial]) -> list[Attempt]:
        if not trials:
            return []
        trials = self._placed(trials)
        records, judge = self.trials.run(trials), self.trials.judge
        self.ticks = max(each.ticks for each in records)
        self.work += sum(each.work for each in records) + _OVERHEAD * self.ticks
        if (places := records[-1].places) is not None and not records[-1].overlaps:
            self.neighbours = Neighbours(self.problem.snapshot, judge, places)
        pairs = [*zip(trials, records)]
        paths = [own.paths[body] for each, own in pairs for body in each.goals["body"].tolist()]
        misses = iter(judge.misses(joined([each.goals for each in trials]), paths))
        return [
            Attempt(
                each.starts,
                [next(misses) for _ in range(len(each.goals))],
                own.paths,
                own.overlaps,
            )
            for each, own in pairs
        ]

    def _placed(self, trials: Sequence[Trial]) -> Sequence[Trial]:
        starts = joined([each.starts for each in trials])
        if starts["is_placed"].all():
            return trials
        rows, ends = (
            np.flatnonzero(~starts["is_placed"]),
            np.cumsum([len(t.starts) for t in trials]),
        )
        starts[rows] = self._place(starts[rows])
        return [each._replace(starts=own) for each, own in zip(trials, np.split(starts, ends))]
