"""Outcomes of throws near the user's."""

from __future__ import annotations

import numpy as np

from .attempts import Attempt
from .levers import Levers
from .problem import Problem
from .trials import Trial, Trials


def variations(
    problem: Problem, trials: Trials, seed: int, count: int, spread: float
) -> list[Attempt]:
    """Each start changes by about `spread` of itself. They should allow no more than that."""
    snapshot, goals, own, last = problem
    rng, levers = np.random.default_rng(seed), Levers(snapshot, own, goals[:0], trials.judge)
    throws = levers.scattered(own, np.full(count, spread * np.sqrt(len(own))), rng)
    bodies = np.flatnonzero(snapshot.bodies["dynamic"])
    records = trials.run([Trial(starts, bodies, goals[:0], last) for starts in throws])
    return [
        Attempt(starts, [trials.judge.miss(goal, paths[goal["body"]]) for goal in goals], paths)
        for starts, (paths, *_) in zip(throws, records)
    ]
