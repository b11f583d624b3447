"""Runs a snapshot, one frame at a time."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths.arrays import lengths
from ..maths.structs import copy_of
from ..model import FRACTURE, IMPACT, KNOT, STATE, Frame, Snapshot, Start
from ..shapes.prepared import ShapeCache
from ..solver.tables import StepContext
from ..threads import Threads
from ..world.bodies import STATIC
from ..world.state import WorldState
from ..world.tolerances import OVERLAP
from .cuboids import mark_cuboids
from .deformers import Deformers, Vertices
from .directing.following import Followers
from .directing.kinematics import Kinematics
from .fields import field_accelerations
from .gluing.bonds import bonds_in_play, without_glue_changes
from .gluing.glue import Glue
from .gluing.layout import lay_out
from .joints import Joints
from .keyed import KeyedSettings
from .pouring.pouring import Pouring
from .reach import find_strays
from .schedule import Schedule
from .setup import set_up
from .shown import copy_states
from .sizes import Sizes
from .stepper import Events, Stepper

_STIRRING = 0.02  # a pull that has changed by this share wakes a resting body
_Outcome = tuple[list[Events], list[np.ndarray]]  # what happened, and the bodies set aside
_NO_IMPACTS, _NO_FRACTURES = np.zeros(0, IMPACT), np.zeros(0, FRACTURE)


class Simulation:
    """A body's motion depends, to the bit, only on what has come near it so far.

    So it does not depend on the order of the bodies or on the number of threads either.
    """

    def __init__(
        self, snapshot: Snapshot, threads: int = 1, cache: ShapeCache | None = None
    ) -> None:
        snapshot, glue_keys = without_glue_changes(snapshot)
        self._pouring = Pouring(snapshot) if len(snapshot.emitters) else None
        snapshot = self._pouring.snapshot if self._pouring else snapshot
        team = Threads(max(threads, 1))
        cache, layout = cache or ShapeCache(), None
        setup = set_up(snapshot, cache, team.count)
        if len(bonds_in_play(snapshot)):
            setup, layout = lay_out(setup, cache)
        self._snapshot = snapshot = setup.snapshot
        mark_cuboids(setup.shapes, setup.bodies.models)
        self._bodies, self._strays = setup.bodies, np.zeros(len(setup.bounds), np.int32)
        self.row_of, self._bounds, self._masses = setup.row_of, setup.bounds, setup.given["mass"]
        self._models, self._states, self._scratch = (
            table[: len(setup.bounds)] for table in setup.bodies
        )
        self._kinematics = Kinematics(snapshot, setup)
        self._schedule = Schedule(snapshot, setup.bodies, setup.bounds, team)
        self._joints = Joints(snapshot, setup)
        self._keyed = KeyedSettings(snapshot, setup, self._joints)
        self._gravity = self._keyed.gravity
        self._followers = Followers(snapshot, setup, self._gravity)
        # States fit another simulation only if it has the same.
        self.layout = np.concatenate([self.row_of, self._joints.layout])
        self._stepper = Stepper(
            setup,
            self._kinematics.arcs,
            self._joints,
            self._admit,
            snapshot.use_boxes,
            team,
        )
        self._glue = layout and Glue(
            setup, layout, glue_keys, self._stepper, self._kinematics, self._gravity
        )
        self._frame, self._sizes = 0, Sizes(setup, self._kinematics.arcs)
        self._sizes.begin_frame(0)
        self._deformers = Deformers(setup, self._kinematics.arcs)
        if self._pouring:
            self._pouring.start(setup, self._stepper, self._schedule, self._gravity)
        self._kinematics.arrive(0, self._stepper.world)
        if self._glue:
            self._glue.arrive(0)
        first = self._result([], [self._set_aside_strays(undo=False)])
        rooms = np.unique(self._models["id"][setup.rooms.solid_row >= 0])
        rounds = np.flatnonzero(self._models["is_round"][self.row_of])
        self.start = Start(first, setup.centres[self.row_of], self._start_overlaps(), rooms, rounds)

    def state(self) -> WorldState:
        catches, detours = copy_of(self._kinematics.catches), copy_of(self._followers.jams.detours)
        state = replace(
            self._stepper.state(self._frame),
            catches=catches,
            detours=detours,
            struck=self._followers.waiting.struck,
        )
        return self._glue.add_to(state) if self._glue else state

    def restore(self, state: WorldState) -> None:
        self._frame = state.frame
        if self._glue:
            self._glue.let_go_of_rows()
        self._stepper.restore(state)
        self._keyed.restore(state.frame)
        self._kinematics.restore(state.catches)
        self._followers.jams.restore(state.detours)
        self._followers.waiting.restore(state.struck)
        if self._glue:
            self._glue.restore(state)

    def advance(self, skins: Vertices | None = None) -> Frame:
        """`skins` has this frame's samples of each collider that deforms, with both its ends."""
        outcome: _Outcome = [], []
        if self._pouring:
            self._pouring.begin_frame()
        if self._bounds["simulated"].any():
            self._sizes.begin_frame(self._frame)
            self._deformers.begin_frame(self._frame, skins or {}, self._stepper.world)
            self._kinematics.begin_frame(self._frame)
            if (seconds := self._snapshot.duration_of(self._frame)) > 0.0:
                self._joints.begin_frame(self._frame)
                self._followers.begin_frame(self._frame, self._stepper.touches)
                if self._glue:
                    self._glue.plan(self._schedule, seconds)
                else:
                    self._schedule.plan(self._joints.links(), seconds)
                outcome = self._take_frame()
            self._deformers.end_frame()
            if self._glue:
                self._glue.leave(self._frame + 1)
            self._keyed.arrive(self._frame + 1, self._stepper.world)
            knots = self._kinematics.arrive(self._frame + 1, self._stepper.world)
            outcome[0].append((knots, _NO_IMPACTS))
            if self._glue:
                outcome[0].extend(self._glue.arrive(self._frame + 1))
            if self._pouring:
                outcome[0].extend(self._pouring.arrive(self._frame + 1, outcome[0]))
        self._frame += 1
        return self._result(*outcome)

    def _admit(self, keys: np.ndarray) -> np.ndarray:
        keys = self._followers.admit(keys)
        return self._glue.admit(keys) if self._glue else keys

    def _take_frame(self) -> _Outcome:
        may_repeat = self._glue is not None and self._glue.may_need_finer_steps
        start = self.state() if may_repeat or len(self._schedule.counts()) > 1 else None
        while True:
            outcome = self._take_steps(may_stray=start is not None)
            raised = None if start is None else self._schedule.after_straying()
            if outcome is not None and raised is None:
                return outcome
            assert start is not None
            steps = self._bounds["steps"].copy() if raised is None else raised
            self._stepper.restore(start)
            self._bounds["steps"] = steps
            if self._glue:
                self._glue.begin_frame_again(start)

    def _take_steps(self, may_stray: bool) -> _Outcome | None:
        """None if glue has asked for finer ones."""
        events, set_aside = [], []
        self._scratch["passing"][: self._stepper.in_play] = 0
        for steps in self._schedule.counts():
            for step in range(steps):
                context = self._context(self._frame + step / steps, steps)
                self._apply_fields(context)
                events.append((self._followers.begin_step(context), _NO_IMPACTS))
                taken = (self._glue or self._stepper).step(
                    context, self._frame + (step + 1) / steps
                )
                if taken is None:
                    return None
                events += self._followers.end_step(taken, context)
                set_aside.append(self._set_aside_strays(undo=True))
                if may_stray:
                    self._schedule.note_step(steps)
        return events, set_aside

    def _context(self, start: float, steps: int) -> StepContext:
        snapshot = self._snapshot
        seconds = snapshot.duration_of(self._frame) if steps else snapshot.frame_duration
        return StepContext(
            float(start),
            seconds / steps if steps else 0.0,
            1.0 / seconds,
            float(snapshot.quality),
            steps,
            bool(snapshot.reflect_only),
            bool(snapshot.use_boxes),
        )

    def _apply_fields(self, context: StepContext) -> None:
        snapshot, states = self._snapshot, self._states
        if snapshot.reflect_only or snapshot.fields.shape[1] == 0:
            return
        chosen = np.flatnonzero(self._bounds["steps"][: self._stepper.in_play] == context.steps)
        pull = self._gravity + field_accelerations(
            snapshot.fields,
            context.start + 0.5 / context.steps,
            states["position"][chosen],
            states["velocity"][chosen],
            self._masses[chosen],
            context.duration,
            self._gravity,
        )
        pull *= self._models["free_movement"][chosen]
        states["applied_acceleration"][chosen] = pull
        change = lengths(pull - states["rest_acceleration"][chosen])
        stirred = ~(change <= _STIRRING * lengths(pull))
        states["rest_time"][chosen[stirred]] = 0.0
        states["rest_acceleration"][chosen[stirred]] = pull[stirred]

    def _set_aside_strays(self, undo: bool) -> np.ndarray:
        """Freezes the bodies that have gone NaN or are leaving the world, at their last pose."""
        states, strays = self._states, self._strays[: self._stepper.in_play]
        strays = strays[: find_strays(self._bodies, strays)]
        if len(strays):
            if undo:
                self._stepper.undo_step(strays)
            else:
                states["position"][strays] = np.nan_to_num(
                    states["position"][strays], posinf=0, neginf=0
                )
            states["motion"][strays] = STATIC
            states["velocity"][strays] = states["spin"][strays] = 0.0
            self._bounds["groups"][strays], self._bounds["moved"][strays] = 0, True
        return self._models["id"][strays]

    def _start_overlaps(self) -> np.ndarray:
        if not self._bounds["simulated"].any():
            return np.zeros((0, 2), np.int32)
        pair_ids = self._stepper.survey(self._context(0.0, 0))
        _, pairs, contacts = self._stepper.world
        pairs = pairs[pair_ids]
        counts, overlapping = pairs["contact_count"], pairs["tangled"]
        for rank in range(counts.max(initial=0)):
            gaps = contacts["gap"][pairs["first_contact"] + np.minimum(rank, counts - 1)]
            overlapping |= (counts > 0) & (gaps < -OVERLAP * pairs["depth_scale"])
        both = self._models["id"][np.column_stack([pairs["first"], pairs["second"]])[overlapping]]
        both.sort(axis=1)
        return both[np.lexsort(both.T[::-1])]

    def _result(self, events: list[Events], set_aside: list[np.ndarray]) -> Frame:
        if self._pouring:
            states, *poured = self._pouring.report()
        else:
            states, poured = np.empty(len(self.row_of), STATE), []
            copy_states(self._states, self.row_of, states)
        self._joints.close_gaps(states)
        fractures = self._glue.report(states, *poured[1:]) if self._glue else _NO_FRACTURES
        strays = np.concatenate([np.zeros(0, np.int32), *set_aside])
        knots, impacts = (
            _joined([each[0] for each in events], KNOT),
            _joined([each[1] for each in events], IMPACT),
        )
        if len(strays):
            knots = knots[~np.isin(knots["body"], strays)]
        by_time = np.lexsort((impacts["second"], impacts["first"], impacts["time"]))
        by_body = np.lexsort((knots["time"], knots["body"]))
        passing = np.flatnonzero(self._scratch["passing"][: self._stepper.in_play])
        unresolved = np.column_stack(
            [self._models["id"][passing], self._scratch["passing"][passing] - 1]
        )
        events_in_order = knots[by_body], impacts[by_time]
        frame = Frame(states, *events_in_order, strays, unresolved, *self._joints.report(), *poured)
        return replace(frame, fractures=fractures) if len(fractures) else frame


def _joined(parts: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
    parts = [part for part in parts if len(part)]
    return np.concatenate(parts) if parts else np.zeros(0, dtype)
