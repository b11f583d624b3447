"""What glue means to a simulation: its part in each step and frame, and in what they show."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...glue.poses import show_pieces
from ...maths.structs import copy_of, raw
from ...model import BODIES, FRACTURE, LET_GO, OVERLOADED, SCENE
from ...solver.tables import StepContext
from ...world.bodies import ABSENT, DORMANT
from ...world.state import WorldState
from ..directing.kinematics import Kinematics
from ..schedule import Schedule
from ..setup import Setup
from ..stepper import Events, Stepper
from .attempts import Attempts
from .breaking import Breaking
from .chunks import Chunks
from .layout import Layout
from .loads import Loads
from .retakes import Retakes, steps_once_smashed
from .strengths import Strengths

_MOST_COLLAPSES = 16  # in a frame: rounds of bonds that give way and leave their load to others


class Glue:
    def __init__(
        self,
        setup: Setup,
        layout: Layout,
        keys: np.ndarray,
        stepper: Stepper,
        kinematics: Kinematics,
        gravity: np.ndarray,
    ) -> None:
        """`keys` are the changes of break speeds and cutters. `gravity` is kept up to date."""
        self._setup, self._kinematics, self._pieces = setup, kinematics, layout.pieces
        self._chunks = chunks = Chunks(setup, layout, stepper, kinematics, gravity)
        self._strengths = strengths = Strengths(setup.snapshot, keys, chunks)
        self._breaking, self._loads = Breaking(chunks, strengths), Loads(chunks, strengths)
        self._attempts = Attempts(chunks, strengths, self._breaking, self._loads)
        self._retakes = Retakes(chunks, strengths, self._breaking, self._attempts)
        self._ids = chunks.models["id"][self._pieces].astype(np.int64)
        self._frames = np.ascontiguousarray(setup.snapshot.changes["frame"])
        self._loosened = self._pieces[:0]
        self._finer: np.ndarray | None = None  # steps, for the chunks that this frame may smash
        self._has_fields = setup.snapshot.fields.shape[1] > 0
        self.admit = chunks.admit
        stepper.greet = chunks.greet

    def add_to(self, state: WorldState) -> WorldState:
        chunks = self._chunks
        return replace(
            state, grips=copy_of(chunks.grips), bonds=copy_of(chunks.layout.graph.states)
        )

    def let_go_of_rows(self) -> None:
        """Call before the bodies' settings are restored, and `restore` after."""
        self._chunks.unweld_models()

    def restore(self, state: WorldState) -> None:
        self._chunks.restore(state.grips, state.bonds)
        self._strengths.rewind(state.frame)
        self._breaking.fractures, self._breaking.events = [], []

    def begin_frame_again(self, state: WorldState) -> None:
        """The bodies are back at that state."""
        if raw(state.bonds).tobytes() != raw(self._chunks.layout.graph.states).tobytes():
            self.let_go_of_rows()
            self.restore(state)
            self._kinematics.begin_frame(state.frame)
        raw(self._chunks.grips)[:] = raw(state.grips)
        self._setup.bounds["steps"][self._chunks.states["motion"][: len(state.grips)] == ABSENT] = 0
        self._share_steps()

    def plan(self, schedule: Schedule, seconds: float) -> None:
        """A held chunk counts as one body, so that its pieces take the steps of what frees them."""
        chunks, stepper = self._chunks, self._chunks.stepper
        motions = chunks.states["motion"][: stepper.in_play]
        is_listed = motions >= DORMANT
        may_break = is_listed.any() or stepper.has_moving_colliders or self._has_fields
        if may_break or len(self._strengths.cutters):
            is_listed |= chunks.reaches[: len(motions)] > 0.0
        self._setup.bounds["steps"], self._finer = 0, None
        if is_listed.any():
            links = chunks.grips["leader"][stepper.joints.links()]
            schedule.limit_to(np.flatnonzero(is_listed))
            schedule.plan(links[is_listed[links].all(axis=1)], seconds, chunks.reaches)
            self._share_steps()
            self._finer = steps_once_smashed(chunks, self._strengths, schedule, seconds)

    @property
    def may_need_finer_steps(self) -> bool:
        return self._finer is not None

    def step(self, context: StepContext, end: float) -> list[Events] | None:
        """It is taken as if nothing could break, and again where it then shows a blow.

        None if a chunk is smashed whose pieces need more steps. It has those now, and the frame
        must begin again.
        """
        foreseen = self._attempts.feel(context, at_once=False)
        events, blows = self._attempts.take(context, end)
        if self._finer is not None:
            homes, steps = self._chunks.members["home"][blows["piece"]], self._setup.bounds["steps"]
            if len(homes := homes[self._finer[homes] > context.steps]):
                steps[homes], self._finer[homes] = self._finer[homes], 0
                return None
        if len(foreseen) or len(blows):
            self._retakes.around(events, np.concatenate([foreseen, blows]), context, end)
        else:
            self._attempts.keep(events, blows, context, end)
        return self._take_events()

    def leave(self, frame: int) -> None:
        """Before keys act on arriving at a frame. The chunks that they bear on are taken apart."""
        first, last = self._frames.searchsorted([frame, frame + 1])
        self._loosened = self._pieces[:0]
        if first == last:
            return
        chunks, due = self._chunks, self._setup.snapshot.changes[first:last]
        chunks.grips["is_changed"] |= (due["table"] == SCENE).any()
        keyed, leaders = (
            self._setup.row_of[due["row"][due["table"] == BODIES]],
            chunks.grips["leader"],
        )
        self._loosened = self._pieces[np.isin(leaders[self._pieces], leaders[keyed])]
        chunks.loosen(self._loosened)

    def arrive(self, frame: int) -> list[Events]:
        """Once keys have acted, and bodies have been released or caught."""
        chunks, strengths, breaking = self._chunks, self._strengths, self._breaking
        grips, pieces = chunks.grips, self._pieces
        weakened = strengths.arrive(frame)
        grips["is_changed"][chunks.ends[:, weakened]] = True
        is_holder = self._kinematics.are_held()[pieces]
        are_new = (
            frame == 0 or len(self._loosened) or (is_holder != grips["is_holder"][pieces]).any()
        )
        if are_new:
            chunks.note_settings(self._loosened)
            strengths.weigh()
            grips["is_changed"][pieces] |= is_holder != grips["is_holder"][pieces]
            grips["is_changed"][pieces if frame == 0 else self._loosened] = True
            grips["is_holder"][pieces] = is_holder
            chunks.regroup()
            strengths.note_breaks()
        if strengths.least == 0.0:
            breaking.snap(
                np.flatnonzero((strengths.speeds == 0.0) & ~chunks.is_broken), LET_GO, frame
            )
        if are_new or chunks.stepper.has_moving_colliders:
            breaking.snap(self._loads.torn(), OVERLOADED, frame)
        if frame > 0 and strengths.least < np.inf:
            self._collapse(frame)
        return self._take_events()

    def report(self, states: np.ndarray, absent: np.ndarray | None = None) -> np.ndarray:
        """Puts the pieces into a frame's tables. Returns the fractures since the last report."""
        show_pieces(self._chunks.states, self._chunks.members, self._pieces, states, self._ids)
        if absent is not None:
            absent[self._ids] = False
        found, self._breaking.fractures = self._breaking.fractures, []
        fractures = np.frombuffer(b"".join(each.tobytes() for each in found), FRACTURE)
        return fractures[np.lexsort((fractures["bond"], fractures["time"]))]

    def _share_steps(self) -> None:
        chunks, steps = self._chunks, self._setup.bounds["steps"]
        steps[chunks.held] = steps[chunks.grips["leader"][chunks.held]]

    def _collapse(self, frame: int) -> None:
        if (seconds := self._setup.snapshot.duration_of(frame - 1)) == 0.0:
            return
        is_due = self._loads.feel(self._pulls(seconds))
        for _ in range(_MOST_COLLAPSES):
            if not (is_due.any() and len(bonds := self._loads.overloaded(is_due))):
                break
            self._breaking.snap(bonds, OVERLOADED, frame)
            is_due = self._chunks.grips["is_changed"].copy()

    def _pulls(self, seconds: float) -> np.ndarray | None:
        """What held pieces feel of gravity, force fields and their carriers' changes of speed."""
        chunks, arcs, held = self._chunks, self._kinematics.arcs, self._chunks.held
        riders = held[chunks.models["arc"][held] >= 0] if len(arcs) else held[:0]
        riders = riders[arcs["moves"][chunks.models["arc"][riders]]]
        if not (len(riders) or (self._has_fields and len(held))):
            return None
        pulls = np.tile(chunks.gravity, (len(chunks.grips), 1))
        if self._has_fields:
            pulls[held] = chunks.states["applied_acceleration"][held]
        last = self._setup.snapshot.samples_per_frame
        path = arcs["centres"][chunks.models["arc"][riders]]
        pulls[riders] -= (
            (path[:, 0] + path[:, last] - 2.0 * path[:, last // 2])
            * (4.0 / seconds**2)
            * (last % 2 == 0)
        )
        return pulls

    def _take_events(self) -> list[Events]:
        events, self._breaking.events = self._breaking.events, []
        return events
