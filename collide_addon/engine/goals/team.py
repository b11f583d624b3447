"""Goals that are sought together: they share a start, or their bodies are joined or lean."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from ..geometry.topology import components
from ..maths.arrays import lengths
from ..model import NO_TRACK
from .approaches import Aim, approaches, twirls
from .attempts import Attempt
from .descent import FARTHEST
from .footing import Footing
from .levers import SHIFT_UNIT, Levers, spread_between
from .neighbours import assemblies
from .problem import FACE, POSE, Problem, are_at_rest, joined
from .shadowing import mending_step
from .symmetry import MOST_STRAIN, Shortcuts, symmetries
from .trials import Trials

_APPROACHES, _SPREAD = 192, 0.3
_LEAST_VIGOUR, _LEAST_VIGOUR_IF_CALMED = 0.4, 0.2
_TWIRLS = (0.3, 3.0)  # radians in a fall
_STRAIN = 0.25  # the distance that all of the usual shift counts as
_CATCHABLE = 0.3  # radians from its tilt, at which a body may fall on its props
_NUDGE = 0.02
_MENDABLE = 60.0  # tolerances; a larger miss is another outcome, which no slope leads back from


class Team:
    def __init__(
        self, problem: Problem, goal_rows: np.ndarray, trials: Trials, footing: Footing
    ) -> None:
        self._snapshot, self._trials, self.judge = problem.snapshot, trials, trials.judge
        goal_rows = goal_rows[np.argsort(problem.goals["start"][goal_rows], kind="stable")]
        self.goal_rows, self.goals = goal_rows, problem.goals[goal_rows]
        self.start_rows, firsts = np.unique(self.goals["start"], return_index=True)
        self._grounds, self._slacks = footing.grounds[goal_rows[firsts]], footing.slacks[goal_rows]
        self._settled = footing.settled[goal_rows]
        self.own = own = problem.starts[self.start_rows]
        self.members = np.union1d(self.goals["body"], own["body"])
        self.bodies = self.members  # with those that come near them
        self.levers = Levers(problem.snapshot, own, self.goals, self.judge, self._grounds)
        self.rests = bool(are_at_rest(self.goals).any())
        self.is_of_sides = bool((self.goals["kind"] == FACE).all())
        self.is_frozen = bool(own["is_frozen"].all())
        self.leans = np.isin(own["body"], footing.props[:, 0])  # for each start
        # Each body is thrown for a goal of its own, at which it rests.
        self._is_plain = np.array_equal(self.goals["body"], own["body"])
        self._is_plain &= bool(are_at_rest(self.goals).all() and not own["is_frozen"].any())
        is_pose = self._is_plain and (self.goals["kind"] == POSE).any()
        self.may_shift = bool(is_pose and (own["may_shift"] | own["may_move"]).any())
        # Until then velocity and spin have their chance.
        self.is_shifting = bool(self.may_shift and (own["may_move"] & own["may_turn"]).all())
        joints, rows = problem.snapshot.joints, problem.snapshot.bodies[self.members]
        is_held = np.isin(self.members, [joints["first"], joints["second"]]).any()
        is_held |= rows["lock_movement"].any() or rows["lock_rotation"].any()
        self.may_approach = self._is_plain and not is_held and (rows["track"] == NO_TRACK).all()
        self.may_twirl = self.may_approach and self.is_shifting and own["may_calm"].all()
        is_carried = (own["may_shift"] | own["may_move"]).all() and self.may_shift
        self.is_stack = bool(self.leans.any() and is_carried and (self.goals["kind"] == POSE).all())
        self.most_strain = MOST_STRAIN if self.is_stack else 1.0  # of the usual shift and turn

    @property
    def can_relabel(self) -> bool:
        return self._is_plain and self.is_of_sides and all(s.are_many for s in self.symmetries)

    @property
    def steering_levers(self) -> Levers:
        """Those that a descent may use."""
        return self._shifting_levers if self.is_shifting else self.levers

    @functools.cached_property
    def carrying_levers(self) -> Levers:
        return Levers(self._snapshot, self.own, self.goals, self.judge, self._grounds, True, True)

    @property
    def plain_slope(self) -> float:
        """By how many tolerances one of those moves a body that meets nothing."""
        shifts = SHIFT_UNIT * self.judge.radii[self.goals["body"]] / self.goals["distance"]
        return float(np.hypot(shifts, 1.0 / self.goals["angle"]).max())

    def distances(self, starts: np.ndarray) -> np.ndarray:
        """Of (throws, starts) from the user's; infinite beyond what is allowed."""
        distances = self.levers.distance(starts) / np.sqrt(len(self.own))
        if starts["is_shifted"].any():
            strains = np.max([s.strains(own) for s, own in zip(self.symmetries, starts.T)], axis=0)
            distances = np.hypot(distances, _STRAIN * strains)
            distances[strains > self.most_strain] = np.inf
        return distances

    def allows(self, starts: np.ndarray) -> np.ndarray:
        return self.distances(starts[None])[0] <= FARTHEST

    def approaches(self, own: Attempt, index: int, rng: np.random.Generator) -> np.ndarray:
        """Starts like that attempt's of that number, which land the right way up."""
        start = own.starts[[index]]
        body = int(start["body"][0])
        ticks, path = [start["release"][0], own.paths[body].first_impact], own.paths[body]
        seconds = np.diff(np.interp(ticks, path.corners["time"], path.seconds))[0]
        least = _LEAST_VIGOUR_IF_CALMED if start["may_calm"][0] else _LEAST_VIGOUR
        leeway = self.symmetries[index].most_shift * (self.is_shifting and start["may_shift"][0])
        aim = Aim(_SPREAD, least ** rng.random(_APPROACHES), seconds, leeway)
        inertia = self._trials.inertia(body)
        throws = approaches(start, self.goals[index], inertia, self.judge, aim, rng)
        return throws[lengths(throws["spin"]) >= self.levers.least_spins[index]]

    def twirls(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, starts) falls that need no luck, but that are hardly tumbles."""
        columns = []
        for index, goal in enumerate(self._settled):
            yaws = spread_between(_TWIRLS, count, rng) * rng.choice([-1.0, 1.0], count)
            inertia = self._trials.inertia(goal["body"])
            columns.append(twirls(self.own[[index]], goal, inertia, self.judge, yaws))
        return np.stack(columns, axis=1)

    def share_of(self, attempt: Attempt) -> Attempt:
        """Its own part of an attempt at all the goals."""
        misses = [attempt.misses[row] for row in self.goal_rows]
        paths = {body: attempt.paths[body] for body in self.members.tolist()}
        return Attempt(attempt.starts.take(self.start_rows), misses, paths)

    def is_met_in(self, attempt: Attempt) -> bool:
        return all(attempt.misses[row].is_met for row in self.goal_rows)

    def shortcuts(
        self, attempts: Sequence[Attempt], rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """(attempts, starts) that should do better by symmetry, and which of those differ."""
        starts = joined([each.starts for each in attempts]).reshape(len(attempts), -1)
        differ, most_strain = np.zeros(starts.shape, bool), self.most_strain * self.is_shifting
        for index, shortcuts in enumerate(self.symmetries if self._is_plain else ()):
            body = int(self.own["body"][index])
            ends = joined([each.paths[body].corners[-1:] for each in attempts])
            new, helps = shortcuts.corrected(starts[:, index], ends, most_strain, rng)
            helps &= [each.is_sound and not each.misses[index].is_met for each in attempts]
            starts[helps, index], differ[:, index] = new[helps], helps
        return starts, differ

    def mended(
        self, attempt: Attempt, model: Attempt, count: int, rng: np.random.Generator
    ) -> np.ndarray | None:
        """That many corrections, by symmetry or by a step along the slopes of a `model` near it."""
        if model.slopes is not None and model.levers is not None and attempt.cost <= _MENDABLE:
            whitening = np.eye(model.levers.count) if model.whitening is None else model.whitening
            step = mending_step(model.slopes, whitening, attempt.residual)
            starts = model.levers.moved(
                attempt.starts, np.outer(rng.uniform(0.9, 1.1, count), step)
            )
            return starts if np.isfinite(self.distances(starts)).all() else None
        starts, differ = self.shortcuts([attempt] * count, rng)
        if differ.any():
            return starts
        if self.can_relabel:  # it leans on something, so try throws beside it
            return self.levers.scattered(attempt.starts, np.full(count, _NUDGE), rng)
        return None

    @functools.cached_property
    def _shifting_levers(self) -> Levers:
        return Levers(self._snapshot, self.own, self.goals, self.judge, self._grounds, True)

    @functools.cached_property
    def symmetries(self) -> list[Shortcuts]:
        shortcuts = []
        for goal, own, ground, slack in zip(self.goals, self.own, self._grounds, self._slacks):
            row, turns = self._snapshot.bodies[own["body"]], np.array([[1.0, 0.0, 0.0, 0.0]])
            if own["may_relabel"]:
                shape = self._snapshot.shapes[row["shape"]]
                turns = symmetries(shape, self.judge.centres[own["body"]] / row["scale"])
            shortcuts.append(Shortcuts(goal, own, turns, self.judge, ground, slack))
        return shortcuts


def parts_of(team: Team, problem: Problem, trials: Trials, footing: Footing) -> list[Team]:
    """Of a stack: each body alone."""
    if not team.is_stack:
        return []
    slacks = footing.slacks.copy()
    slacks[team.goal_rows[team.leans]] = _CATCHABLE
    problem = problem._replace(goals=footing.settled)
    footing = footing._replace(slacks=slacks, props=footing.props[:0])
    parts = [Team(problem, team.goal_rows[[at]], trials, footing) for at in range(len(team.own))]
    for part, leans in zip(parts, team.leans):
        part.is_shifting, part.most_strain = True, MOST_STRAIN if leans else 1.0
    return parts


def teams_of(problem: Problem, trials: Trials, footing: Footing) -> list[Team]:
    goals, assembly_of = problem.goals, assemblies(problem.snapshot)
    links = np.column_stack([goals["body"], problem.starts["body"][goals["start"]]])
    first, second = assembly_of[np.concatenate([links, footing.props])].T
    team_of = components(len(assembly_of), first, second)[first[: len(goals)]]
    numbers = dict.fromkeys(team_of.tolist())
    return [Team(problem, np.flatnonzero(team_of == each), trials, footing) for each in numbers]
