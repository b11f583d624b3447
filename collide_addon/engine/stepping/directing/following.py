"""Draws free bodies to their own animation, by `follow`.

A body on its course is given the course's own changes of speed, so it keeps to it at any speed.
Only what knocks it off is left to the servo, whose limited strength lets a wall stop it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...maths.arrays import dots, lengths
from ...maths.courses import Course, turn_between
from ...model import BODIES, BODY, KNOT, Snapshot
from ...solver import tuning
from ...solver.tables import StepContext
from ...world.bodies import DORMANT, DYNAMIC
from ..setup import Setup
from ..stepper import Events
from ..targets import Targets, at_their_most
from . import servo
from .jams import Jams, Touches
from .kinematics import knots_of
from .waiting import Waiting

# Shares of a body's radius.
_ON_COURSE = 0.02  # from twice as far, it no longer takes its course's jolts
_GRIP = 0.1  # and from twice this it has no friction, so that it slides past what is in its way
_SPRING = 0.005  # the same for its bounce, or it would chatter against what holds it back
_AT_REST = 1e-6  # nearer than this to where it would settle, it stops, so that it can sleep
_CORNER = 1e-4  # a jolt that changes a frame's travel by more is noted in its path

_FIRM = 0.5  # from this `follow` on, an uneven body's spin does not wander, and it gets out of jams
_RESIGNED = 0.1  # of its torque, for one whose place stays taken. It gets its friction back too.
_JUST_AFTER = 1e-6  # frames; a knot at a whole frame would belong to the frame before
_FOLLOW = (BODY.names or ()).index("follow")
_NO_KNOTS = np.zeros(0, KNOT)


class _Party(NamedTuple):
    """The followers that take steps of one length in this frame."""

    rows: np.ndarray
    follow: np.ndarray
    radii: np.ndarray
    levers: np.ndarray  # (n, 2, 1) turn a shift and a rotation into metres
    free: np.ndarray  # (n, 2, 3) 0 for each locked axis
    course: Course
    arrival: np.ndarray  # the speeds with which the course reached this frame
    moves: np.ndarray
    torques: np.ndarray  # shares of the servo's

    def errors(self, states: np.ndarray, share: float) -> np.ndarray:
        return _errors(states, *self.course.pose(share)) * self.free

    def sizes(self, motions: np.ndarray) -> np.ndarray:
        """In radii."""
        return lengths(motions * self.levers).sum(axis=1) / self.radii

    def shares(self, errors: np.ndarray, speeds: np.ndarray, jolts: np.ndarray) -> np.ndarray:
        """Of the course's jolts. Off it, a body takes only as much of one as slows it down."""
        squares = dots(jolts, jolts)
        slowing = -dots(speeds, jolts) / np.where(squares > 0.0, squares, np.inf)
        nearness = 2.0 - self.sizes(errors)[:, None] / _ON_COURSE
        return (np.maximum(nearness, slowing).clip(0.0, 1.0) * self.follow[:, None] ** 4)[..., None]


class Followers:
    """All that it remembers from one frame to the next is in `jams` and `waiting`."""

    def __init__(self, snapshot: Snapshot, setup: Setup, gravity: np.ndarray) -> None:
        """`gravity` is kept up to date by its owner."""
        self._snapshot, self._given, self._bounds = snapshot, setup.given, setup.bounds
        (self._models, self._states, _), self._gravity = setup.bodies, gravity
        self._targets = Targets(snapshot, setup.given, setup.centres)
        follows = at_their_most(snapshot)["follow"][self._models["id"][: len(setup.given)]] > 0.0
        self.waiting = Waiting(snapshot, setup, gravity)
        follows |= self.waiting.is_waiting
        self._candidates = np.flatnonzero(follows & setup.given["dynamic"])
        keys = snapshot.changes
        keys = keys[(keys["table"] == BODIES) & (keys["field"] == _FOLLOW)]
        self._key_frames, self._keyed_ids = keys["frame"].copy(), keys["row"]
        self._has_fields = snapshot.fields.shape[1] > 0 and not snapshot.reflect_only
        self._rows, self._frame, self.jams = self._candidates[:0], 0, Jams(setup)
        self._party: _Party | None = None

    def admit(self, keys: np.ndarray) -> np.ndarray:
        """Those of the broad phase's pairs that collide."""
        return self.waiting.admit(self.jams.admit(keys))

    def begin_frame(self, frame: int, touches: Touches) -> None:
        """Of one that lasts some time. It wakes the bodies that have somewhere to go."""
        if not len(rows := self._candidates) and not len(self.jams.detours):
            return
        self.waiting.begin_frame()
        given, states = self._given, self._states
        followers = rows[(self._follow(rows) > 0.0) & (states["motion"][rows] >= DORMANT)]
        moves = self._targets.moves(followers, frame)
        is_active = moves | self._is_restless(followers) | self._has_fields
        is_active |= np.isin(followers, self.jams.detours["row"])
        rows, moves = followers[is_active], moves[is_active]
        errors = _errors(states[rows], *self._targets.at_frame(rows, frame)) * self._freedom(rows)
        errors[:, 0] /= self._models["radius"][rows, None]
        distances = lengths(errors).sum(axis=1)
        is_called = (states["motion"][rows] == DORMANT) & (moves | (distances > _ON_COURSE))
        states["motion"][rows[is_called]] = DYNAMIC
        states["rest_time"][rows[moves | is_called]] = 0.0
        self._rows, self._moves, self._frame = rows, moves, frame
        is_firm = given["follow"][rows] >= _FIRM
        self._is_resigned = np.isin(rows, self.jams.resigned()) & ~moves
        self._relieve(followers, rows[is_firm], distances[is_firm])
        if not self._snapshot.reflect_only:
            resigned = rows[self._is_resigned]
            self._models["friction"][resigned] = given["friction"][resigned]

        first, last = self._key_frames.searchsorted([frame, frame + 1])
        is_keyed = np.isin(self._models["id"][rows], self._keyed_ids[first:last])
        self.jams.begin_frame(
            followers[given["follow"][followers] >= _FIRM],
            rows[is_firm],
            errors[is_firm],
            is_keyed[is_firm],
            self._snapshot.duration_of(frame),
            touches,
        )

    def begin_step(self, context: StepContext) -> np.ndarray:
        """Call once force fields have been applied. Returns the knots that it makes."""
        if not len(self._rows):
            return _NO_KNOTS
        step = round((context.start - self._frame) * context.steps)
        if step == 0:
            self._party = self._gather(context.steps)
        if (party := self._party) is None:
            return _NO_KNOTS
        rows, course, free, seconds = party.rows, party.course, party.free, context.duration
        start, self._end = step / context.steps, (step + 1) / context.steps
        arrival = course.speeds(start, arriving=True) if step else party.arrival
        leaving, ending = course.speeds(start, arriving=False), course.speeds(self._end, True)
        # Through the step the course is a parabola with a steady spin, exact at both ends.
        gains = (ending - leaving) / seconds * free
        gains[:, 1] = 0.0
        launch = course.travel(start, self._end) / seconds * free - gains * (0.5 * seconds)
        self._last_jolts = ending * free - launch - gains * seconds

        states, jolts = self._states[rows], launch - arrival * free
        errors, before = party.errors(states, start), _speeds(states)
        shares = party.shares(errors, before, jolts)
        corners = shares * (leaving - arrival) * free
        is_corner = party.sizes(corners) > _CORNER * context.frames_per_second
        knots = knots_of(self._models, self._states, rows[is_corner], context.start + _JUST_AFTER)
        knots["velocity"], knots["spin"] = (before + corners)[is_corner].swapaxes(0, 1)
        is_nudged = (lengths(errors[:, 1]) > _SPRING) & ~self.waiting.is_waiting[rows]
        self._nudged = self._models["id"][rows[is_nudged]]
        self._steer(party, states, errors, before + shares * jolts, launch, gains, seconds)
        return knots

    def end_step(self, events: list[Events], context: StepContext) -> list[Events]:
        """Takes what happened in the step, and returns what of it counts."""
        if len(self._rows) and (party := self._party) is not None:
            events = self._without_nudges(events, context)
            if party.moves.any():
                self._take_last_jolts(party)
        if len(self.waiting.rows) and events:
            struck = self.waiting.feel(np.concatenate([impacts for _, impacts in events]))
            if len(struck) and len(self._rows) and (party := self._party) is not None:
                party.follow[:] = self._follow(party.rows)
        return events

    def _take_last_jolts(self, party: _Party) -> None:
        """Bodies on their course leave the step with its true speeds."""
        states, jolts = self._states[party.rows], self._last_jolts
        speeds = _speeds(states)
        speeds += party.shares(party.errors(states, self._end), speeds, jolts) * jolts
        is_free = party.moves & (states["motion"] == DYNAMIC)
        self._put_speeds(party.rows[is_free], speeds[is_free])

    def _without_nudges(self, events: list[Events], context: StepContext) -> list[Events]:
        """A body that cannot turn meets its obstacle at the start of every step. That is no hit."""
        if not len(self._nudged):
            return events

        def hits(impacts: np.ndarray) -> np.ndarray:
            is_own = np.isin(impacts["first"], self._nudged) | np.isin(
                impacts["second"], self._nudged
            )
            return impacts[~is_own | (impacts["time"] > context.start + _JUST_AFTER)]

        return [(knots, hits(impacts)) for knots, impacts in events]

    def _steer(
        self,
        party: _Party,
        states: np.ndarray,
        errors: np.ndarray,
        speeds: np.ndarray,
        launch: np.ndarray,
        gains: np.ndarray,
        seconds: float,
    ) -> None:
        rows, follow, radii, levers, free = party[:5]
        pulls = states["applied_acceleration"] if self._has_fields else self._gravity * free[:, 0]
        firmness = follow * follow
        pushes = servo.acceleration(
            firmness,
            errors * levers,
            speeds * levers,
            launch * levers * follow[:, None, None],
            gains * firmness[:, None, None],
            radii,
            lengths(pulls),
            seconds,
        )
        pushes[:, 0] += pulls * (1.0 - follow[:, None])
        rate = (firmness / servo.RESPONSE)[:, None]
        unrest = (lengths(pushes) + lengths(speeds * levers) * rate).max(axis=1)
        is_settled = ~party.moves & (unrest < _AT_REST * radii * rate[:, 0] ** 2)
        pushes[is_settled] = speeds[is_settled] = 0.0
        speeds[:, 1] += pushes[:, 1] * (party.torques * seconds / radii)[:, None]
        is_free = states["motion"] == DYNAMIC
        self._states["applied_acceleration"][rows] = pushes[:, 0]
        self._put_speeds(rows[is_free], speeds[is_free])

    def _relieve(self, rows: np.ndarray, firm: np.ndarray, distances: np.ndarray) -> None:
        """Takes away what would hold followers back. Keys put it back when `follow` changes."""
        if self._snapshot.reflect_only:
            return
        given, models, follow = self._given, self._models, self._follow(rows)
        models["tumbles"][rows[follow >= _FIRM]] = False
        for name in ("linear_damping", "angular_damping"):
            models[name][rows] = given[name][rows] * (1.0 - follow)
        for name, reach in (("friction", _GRIP), ("bounce", _SPRING)):
            models[name][self._candidates] = given[name][self._candidates]
            models[name][firm] *= (2.0 - distances / reach).clip(0.0, 1.0) ** 2

    def _follow(self, rows: np.ndarray) -> np.ndarray:
        return np.maximum(self._given["follow"][rows], self.waiting.is_waiting[rows])

    def _is_restless(self, rows: np.ndarray) -> np.ndarray:
        """A sleeper keeps the pull that it last had, until the frame after it is woken."""
        states = self._states
        is_moving = states["velocity"][rows].any(axis=1) | states["spin"][rows].any(axis=1)
        return is_moving | (states["rest_time"][rows] < tuning.REST_TIME)

    def _freedom(self, rows: np.ndarray) -> np.ndarray:
        return np.stack(
            [self._models[name][rows] for name in ("free_movement", "free_rotation")], 1
        )

    def _gather(self, steps: int) -> _Party | None:
        is_chosen = self._bounds["steps"][self._rows] == steps
        if not len(rows := self._rows[is_chosen]):
            return None
        self.waiting.rewind(rows)
        radii, timed = self._models["radius"][rows], self._targets.last_timed_frame(self._frame)
        before, course = (
            Course(self._targets.of_frame(rows, frame), self._snapshot.duration_of(frame))
            for frame in (timed, self._frame)
        )
        return _Party(
            rows,
            self._follow(rows),
            radii,
            np.column_stack([np.ones(len(rows)), radii])[..., None],
            self._freedom(rows),
            course,
            before.speeds(1.0, arriving=True),
            self._moves[is_chosen],
            np.where(self._is_resigned[is_chosen], _RESIGNED, 1.0),
        )

    def _put_speeds(self, rows: np.ndarray, speeds: np.ndarray) -> None:
        self._states["velocity"][rows], self._states["spin"][rows] = speeds[:, 0], speeds[:, 1]


def _speeds(states: np.ndarray) -> np.ndarray:
    return np.stack([states["velocity"], states["spin"]], axis=1)


def _errors(states: np.ndarray, centres: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    return np.stack([states["position"] - centres, turn_between(rotations, states["rotation"])], 1)
