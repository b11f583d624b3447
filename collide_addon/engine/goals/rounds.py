"""One round of trials for some seekers: each team alone, or one of them in a crowd."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from .attempts import Attempt
from .bench import Bench
from .point_seeker import PointSeeker
from .rest_seeker import RestSeeker
from .seeker import Obstruction, Seeker
from .stack_seeker import StackSeeker
from .team import Team
from .toppling_seeker import TopplingSeeker
from .trials import Trial

# Trials of one body in a round; of more, twice as many bodies. Fewer would cost nearly as much,
# since much goes to each tick's Python.
_WIDTH_IN_FLIGHT, _WIDTH = 48, 96
_NARROWEST = 16  # trials of one team

_Kind = TypeVar("_Kind", bound=Seeker)


def new_seeker(
    team: Team,
    first: Attempt,
    last: int,
    rng: np.random.Generator,
    obstruction: Obstruction,
    parts: Sequence[Team] = (),
) -> Seeker:
    """A stack has `parts`, which are its bodies each alone."""

    def made(kind: type[_Kind], team: Team) -> _Kind:
        own_rng = np.random.default_rng(rng.integers(2**63))
        return kind(team, team.share_of(first), last, own_rng, obstruction)

    if not parts:
        return made(RestSeeker if team.rests else PointSeeker, team)
    seeker = made(StackSeeker, team)
    seeker.parts = [
        made(TopplingSeeker if leans else RestSeeker, part)
        for part, leans in zip(parts, team.leans)
    ]
    return seeker


def _width_for(teams: Sequence[Team]) -> int:
    """How many trials of each make a round."""
    bodies = sum(len(team.bodies) for team in teams)
    width = _WIDTH if any(team.rests for team in teams) else _WIDTH_IN_FLIGHT
    return max(width * min(bodies, 2) // max(bodies, 1), _NARROWEST)


def seek_alone(bench: Bench, seekers: Sequence[Seeker]) -> None:
    seekers = [each for seeker in seekers for each in seeker.at_work()]
    width, before = _width_for([seeker.team for seeker in seekers]), bench.work
    proposals = [seeker.propose(width) for seeker in seekers]
    trials = [
        Trial(starts, seeker.team.bodies, seeker.team.goals, until)
        for seeker, own in zip(seekers, proposals)
        for starts, until in own
    ]
    attempts = iter(bench.attempts(trials))
    for seeker, own in zip(seekers, proposals):
        seeker.work += (bench.work - before) * len(own) / len(trials)
        seeker.learn([next(attempts) for _ in own])


def seek_in_crowd(bench: Bench, seeker: Seeker, crowd: Sequence[Team], others: Attempt) -> None:
    """They are thrown as in that attempt, and must keep the goals that they have met there."""
    team, count = seeker.team, len(seeker.team.goals)
    kept = [row for each in crowd for row in each.goal_rows if others.misses[row].is_met]
    kept = [row for row in kept if row not in team.goal_rows]
    least = math.ceil(max((others.misses[row].tick for row in kept), default=0.0))
    bodies = np.unique(np.concatenate([each.bodies for each in crowd]))
    goals, trials = bench.problem.goals[[*team.goal_rows, *kept]], []
    for throw, until in seeker.propose(_width_for(crowd)):
        trials.append(Trial(others.starts.copy(), bodies, goals, max(until, least)))
        trials[-1].starts[team.start_rows] = throw
    seeker.learn(
        [
            Attempt(
                each.starts[team.start_rows],
                each.misses[:count],
                {body: each.paths[body] for body in team.members.tolist()},
                each.spoils + sum(not miss.is_met for miss in each.misses[count:]),
            )
            for each in bench.attempts(trials)
        ]
    )
