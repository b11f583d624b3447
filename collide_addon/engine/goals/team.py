"""Goals that are sought together, because they share a start or their bodies are joined."""

from __future__ import annotations

import functools

import numpy as np

from ..geometry.topology import components
from ..maths.arrays import lengths
from ..model import NO_TRACK
from .approaches import Aim, approaches
from .attempts import Attempt
from .clearance import assemblies
from .levers import Levers
from .problem import FACE, Problem, are_at_rest
from .shadowing import mending_step
from .symmetry import Shortcuts, symmetries
from .trials import Trials

_APPROACHES, _SPREAD, _CALMING = 16, 0.3, 0.6
_NUDGE = 0.02
_MENDABLE = 60.0  # tolerances; a larger miss is another outcome, which no slope leads back from


class Team:
    def __init__(self, problem: Problem, goal_rows: np.ndarray, trials: Trials) -> None:
        self._snapshot, self._trials, self.judge = problem.snapshot, trials, trials.judge
        self.goal_rows, self.goals = goal_rows, problem.goals[goal_rows]
        self.start_rows = np.unique(self.goals["start"])
        starts = problem.starts[self.start_rows]
        self.members = np.union1d(self.goals["body"], starts["body"])
        self.bodies = self.members  # with those that come near them
        self.levers = Levers(problem.snapshot, starts, self.goals, self.judge)
        self.rests = bool(are_at_rest(self.goals).any())
        self._is_single = self.rests and len(self.goals) == len(self.members) == 1
        start, row = starts[0], problem.snapshot.bodies[self.members[0]]
        is_carried = self._is_single and start["may_move"] and start["may_turn"]
        self.is_of_sides = bool((self.goals["kind"] == FACE).all())
        self.needs_no_descent = bool(is_carried or self.is_of_sides)
        self.may_shift = self._is_single and start["may_shift"] and not self.needs_no_descent
        self.is_shifting = False  # velocity and spin have had their chance
        joints = problem.snapshot.joints
        is_held = np.isin(self.members, [joints["first"], joints["second"]]).any()
        is_held |= row["lock_movement"].any() or row["lock_rotation"].any()
        self.may_approach = self._is_single and not is_held and row["track"] == NO_TRACK

    @property
    def can_relabel(self) -> bool:
        return self._is_single and self.is_of_sides and self._shortcuts.are_many

    def distance(self, attempt: Attempt) -> float:
        if attempt.distance is None:
            attempt.distance = self.levers.distance(attempt.starts)
        return attempt.distance

    def approaches(self, own: Attempt, number: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Throws like that one which land the right way up, more gently for some numbers."""
        start, path = own.starts, own.paths[self.members[0]]
        ticks = [start["release"][0], path.first_impact]
        seconds = np.diff(np.interp(ticks, path.corners["time"], path.seconds))[0]
        vigour = _CALMING ** (number % (7 if start["may_calm"][0] else 3))
        inertia, aim = self._trials.inertia(self.members[0]), Aim(_SPREAD, vigour, seconds)
        throws = approaches(start, self.goals[0], inertia, self.judge, aim, rng, _APPROACHES)
        return list(throws[lengths(throws["spin"]) >= self.levers.least_spins][:, None])

    def share_of(self, attempt: Attempt) -> Attempt:
        """Its own part of an attempt at all the goals."""
        misses = [attempt.misses[row] for row in self.goal_rows]
        paths = {body: attempt.paths[body] for body in self.members.tolist()}
        return Attempt(attempt.starts[self.start_rows], misses, paths)

    def shortcut(self, attempt: Attempt, rng: np.random.Generator) -> np.ndarray | None:
        """Starts that should do better by symmetry, if there are any."""
        if not self._is_single or not attempt.is_sound:
            return None
        path = attempt.paths[self.members[0]]
        return self._shortcuts.corrected(attempt.starts, path, self.is_shifting, rng)

    def mended(
        self, attempt: Attempt, model: Attempt, rng: np.random.Generator
    ) -> np.ndarray | None:
        """Likewise, or by a step along the slopes of a `model` near it."""
        starts = self.shortcut(attempt, rng)
        if starts is None and self.can_relabel:  # it leans on something, so try a throw beside it
            return self.levers.scattered(attempt.starts, _NUDGE, rng)
        if starts is not None or model.slopes is None or attempt.cost > _MENDABLE:
            return starts
        whitening = np.eye(self.levers.count) if model.whitening is None else model.whitening
        step = mending_step(model.slopes, whitening, attempt.residual)
        return self.levers.moved(attempt.starts, step * rng.uniform(0.9, 1.1))

    @functools.cached_property
    def _shortcuts(self) -> Shortcuts:
        body = self.members[0]
        row, turns = self._snapshot.bodies[body], np.array([[1.0, 0.0, 0.0, 0.0]])
        if self.levers.own["may_relabel"][0]:
            shape = self._snapshot.shapes[row["shape"]]
            turns = symmetries(shape, self.judge.centres[body] / row["scale"])
        return Shortcuts(self.goals[0], self.levers.own, turns, self.judge)


def teams_of(problem: Problem, trials: Trials) -> list[Team]:
    goals, assembly_of = problem.goals, assemblies(problem.snapshot)
    aimed, thrown = assembly_of[goals["body"]], assembly_of[problem.starts["body"][goals["start"]]]
    team_of = components(len(assembly_of), aimed, thrown)[aimed]
    numbers = dict.fromkeys(team_of.tolist())
    return [Team(problem, np.flatnonzero(team_of == number), trials) for number in numbers]
