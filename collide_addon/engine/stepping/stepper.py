"""One step of the whole world: pairs, islands, and their work shared among threads.

Islands, pairs and the blocks of a pile never write to each other, and the log is sorted afterwards,
so the result is the same on any number of threads.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..collision.broad import BroadPhase
from ..collision.narrow import LookAhead, update_contacts
from ..maths.structs import copy_of, raw
from ..model import IMPACT, KNOT, NO_TRACK
from ..solver.tables import StepContext
from ..threads import Threads
from ..world.bodies import BALL
from ..world.pairs import World
from ..world.state import WorldState
from .growth import start_step
from .island_step import step_islands
from .islands import find_islands, new_islands
from .joints import Joints
from .piles import Piles, PileStep
from .reach import plan_step, widen_reach
from .setup import Setup
from .slow_motion import knots_of_step
from .spans import Scratch, new_scratch
from .surface_setup import may_have_belts

_FEWEST_IN_PILE = 64  # bodies; a smaller island would leave most lanes empty
_MOST_ATTEMPTS = 12  # at one step, each with room for the bodies that the last one flung away
# Fewer aren't worth waking a thread for. Pairs of meshes take far longer than balls or boxes.
_PAIRS_PER_THREAD, _MESH_PAIRS_PER_THREAD, _BODIES_PER_THREAD = 256, 32, 2048

Events = tuple[np.ndarray, np.ndarray]  # knots and impacts, in no order


class Stepper:
    def __init__(
        self,
        setup: Setup,
        arcs: np.ndarray,
        joints: Joints,
        admit: Callable[[np.ndarray], np.ndarray],
        use_boxes: bool,
        threads: Threads,
    ) -> None:
        self._shapes, self._bodies, self._bounds = setup.shapes, setup.bodies, setup.bounds
        self._arcs, self._threads, count = arcs, threads, len(setup.bounds)
        self.in_play = count  # rows; the later ones are poured bodies whose time has not come
        self.broad = BroadPhase(
            setup.bodies,
            count,
            setup.rooms,
            use_boxes,
            lambda keys: admit(joints.admit(keys)),
            threads,
        )
        models = setup.bodies.models[setup.bodies.models["simulated"]]
        are_plain = ((models["kind"] == BALL) | models["is_cuboid"]).all()
        self._fewest_pairs = _PAIRS_PER_THREAD if are_plain else _MESH_PAIRS_PER_THREAD
        self._piles = Piles(setup.shapes, setup.bounds, arcs, threads, self._fewest_pairs)
        self.joints, self._links = joints, joints.links()
        states, scratch = map(copy_of, self._bodies[1:])
        self.before = self._bodies._replace(states=states, scratch=scratch)
        self._islands = new_islands(count, 0)
        self.greet: Callable[[np.ndarray], None] | None = None  # is given each step's pairs
        self._resized = np.flatnonzero(
            (setup.given["stretch"] != NO_TRACK) | setup.bodies.models["is_skin"][:count]
        )
        self._may_have_belts = may_have_belts(setup.snapshot)
        self._is_slowed = setup.snapshot.is_slowed
        self._jointed = np.flatnonzero(setup.bodies.models["last_joint_end"][:count])
        self._scratch = [self._new_scratch(thread, 0, 0) for thread in range(threads.count)]

    @property
    def world(self) -> World:
        return self.broad.world

    @property
    def has_moving_colliders(self) -> bool:
        return bool(self._arcs["moves"].any())

    def pair_keys(self) -> np.ndarray:
        return self.broad.pair_keys()

    def touches(self) -> tuple[np.ndarray, np.ndarray]:
        """Copies of the pairs that could meet in their last step, and of their contacts."""
        return self.broad.packed()

    def survey(self, context: StepContext) -> np.ndarray:
        """Finds the contacts of the world at its start, and returns the pairs that it looked at."""
        (models, states, _), rows = self._bodies, self._bodies.models["row"]
        self._plan(context)
        models["start_low"], models["start_high"] = (
            states["box_low"][rows],
            states["box_high"][rows],
        )
        _, pair_ids = self._listed(self._find_islands(context, again=False))
        self.joints.mark_joined(self.world.pairs, pair_ids)
        self._update_contacts(pair_ids, context)
        return pair_ids

    def step(self, context: StepContext, end: float) -> list[Events]:
        """It ends at that frame."""
        events: list[Events] = []
        if len(growing := self._resized):
            growing = growing[self._bodies.models["is_growing"][growing]]
            self._resize(growing, context)
        if self._may_have_belts or len(growing):
            context = context._replace(has_moving_surfaces=True)
        self._plan(context)
        self._links = self.joints.begin_step(context.steps)
        for attempt in range(_MOST_ATTEMPTS):
            count = self._find_islands(context, again=attempt > 0)
            if count == 0:
                break
            members, pair_ids = self._listed(count)
            if self.greet:
                self.greet(pair_ids)
            if attempt > 0:
                events = self._take_back(members, pair_ids, events)
                self._resize(
                    growing[np.isin(growing, members)] if len(growing) else growing, context
                )
            events += self._take_step(count, pair_ids, context)
            if widen_reach(self._bodies, self._bounds, members, attempt + 1 == _MOST_ATTEMPTS) == 0:
                break
        return self._with_more_knots(events, context, end) if self._is_slowed else events

    def undo_step(self, chosen: np.ndarray) -> None:
        for kept, table in zip(self.before[1:], self._bodies[1:]):
            raw(table)[chosen] = raw(kept)[chosen]
        self.joints.undo_step(chosen)

    def take_back(self, chosen: np.ndarray) -> None:
        """Undoes the last step of whole islands, which are to take it again."""
        self.undo_step(chosen)
        (keys, pair_ids, _), is_chosen = self.broad.overlaps, np.zeros(len(self._bounds), bool)
        is_chosen[chosen] = True
        own = pair_ids[(is_chosen[keys >> 32] | is_chosen[keys & 0xFFFFFFFF]) & (pair_ids >= 0)]
        self.world.pairs["known"][own] = False

    def pose_colliders(self, context: StepContext) -> None:
        """Puts the animated ones where they are as a step begins, and bounds them all."""
        models = self._bodies.models
        is_changing = models["is_growing"][self._resized] & ~models["simulated"][self._resized]
        self._resize(self._resized[is_changing], context)
        self._plan(context._replace(steps=-1))

    def move_joints(self, homes: np.ndarray) -> None:
        """Each body's joints now hold the body in that row."""
        self.joints.move_to(homes)
        self._jointed = np.flatnonzero(self._bodies.models["last_joint_end"][: len(homes)])
        sizes = len(self.world.pairs), len(self.world.contacts) + 1
        self._islands = new_islands(len(self._bounds), sizes[0])
        self._scratch = [self._new_scratch(each, *sizes) for each in range(self._threads.count)]

    def state(self, frame: int) -> WorldState:
        states, bounds = (
            copy_of(each[: self.in_play]) for each in (self._bodies.states, self._bounds)
        )
        return WorldState(frame, states, bounds, *self.broad.packed(), copy_of(self.joints.states))

    def restore(self, state: WorldState) -> None:
        self.in_play = len(state.bodies)
        raw(self._bodies.states)[: self.in_play] = raw(state.bodies)
        raw(self._bounds)[: self.in_play] = raw(state.bounds)
        raw(self.joints.states)[:] = raw(state.joints)
        self.broad.restore(state.pairs, state.contacts)

    def _resize(self, rows: np.ndarray, context: StepContext) -> None:
        if len(rows):
            start_step(self._shapes, self._bodies, self._arcs, rows, context)

    def _with_more_knots(
        self, events: list[Events], context: StepContext, end: float
    ) -> list[Events]:
        logged = np.concatenate([np.zeros(0, KNOT), *(knots for knots, _ in events)])
        rows = np.flatnonzero(self._bounds["steps"] == context.steps)
        with np.errstate(invalid="ignore", over="ignore"):  # what went NaN is set aside next
            knots = knots_of_step(logged, self.before, self._bodies, rows, context, end)
        return [(knots, np.zeros(0, IMPACT)), *((knots[:0], impacts) for _, impacts in events)]

    def _take_back(
        self, members: np.ndarray, pair_ids: np.ndarray, events: list[Events]
    ) -> list[Events]:
        self.undo_step(members)
        self.world.pairs["known"][pair_ids] = False
        is_kept = np.ones(len(self._bounds), bool)
        is_kept[self._bodies.models["id"][members]] = False
        return [
            (
                knots[is_kept[knots["body"]]],
                impacts[is_kept[impacts["first"]] & is_kept[impacts["second"]]],
            )
            for knots, impacts in events
        ]

    def _listed(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The members and the pairs of that many islands."""
        islands = self._islands
        return islands.members[: islands.member_starts[count]], islands.pair_ids[
            : islands.pair_starts[count]
        ]

    def _new_scratch(self, thread: int, pairs: int, contacts: int) -> Scratch:
        count, spares = len(self._bounds), len(self._arcs)
        return new_scratch(
            count + spares, pairs, contacts, count + thread * spares, self.joints.setup, thread
        )

    def _plan(self, context: StepContext) -> None:
        given = self._shapes, self._bodies, self.before, self._bounds, self._arcs, context
        self._threads.over_ranges(
            lambda first, last: plan_step(*given, first, last),
            self.in_play,
            _BODIES_PER_THREAD,
        )

    def _find_islands(self, context: StepContext, again: bool) -> int:
        broad, bounds = self.broad, self._bounds[: self.in_play]
        broad.update(bounds, context.steps)
        pairs, contacts = len(self.world.pairs), len(self.world.contacts)
        if len(self._islands.pair_keys) < pairs or len(self._scratch[0].solver.rows) <= contacts:
            self._islands = new_islands(len(self._bounds), pairs)
            threads = range(self._threads.count)
            self._scratch = [self._new_scratch(thread, pairs, contacts + 1) for thread in threads]
        tables = self.world, broad.store, broad.overlaps, self._links, bounds, self._islands
        return find_islands(*tables, context.steps, again)

    def _update_contacts(self, pair_ids: np.ndarray, context: StepContext) -> None:
        look_ahead = LookAhead(context.duration, context.use_boxes, False)

        def work(thread: int, part: np.ndarray) -> None:
            update_contacts(self._shapes, self.world, self._scratch[thread].query, part, look_ahead)

        self._threads.deal(work, pair_ids, self._threads.worth(len(pair_ids), self._fewest_pairs))

    def _take_step(self, count: int, pair_ids: np.ndarray, context: StepContext) -> list[Events]:
        """Piles find their own contacts."""
        islands, everything = self._islands, np.arange(count)
        self.joints.mark_joined(self.world.pairs, pair_ids)
        is_pile = np.diff(islands.member_starts[: count + 1]) >= _FEWEST_IN_PILE
        jointed = islands.number[self._jointed]
        is_pile[jointed[jointed >= 0]] = False
        if context.reflect_only or not is_pile.any():
            self._update_contacts(pair_ids, context)
            return self._step_islands(everything, len(pair_ids), context)
        impacts, declined = self._piles.step(
            PileStep(self.world, islands, self._scratch, context), everything[is_pile]
        )
        events = [(np.zeros(0, KNOT), each) for each in impacts]
        if len(others := np.concatenate([declined, everything[~is_pile]])):
            pair_counts = np.diff(islands.pair_starts[: count + 1])
            self._update_contacts(pair_ids[np.repeat(~is_pile, pair_counts)], context)
            events += self._step_islands(others, int(pair_counts[others].sum()), context)
        return events

    def _step_islands(self, chosen: np.ndarray, pairs: int, context: StepContext) -> list[Events]:
        tables = self._shapes, self.world, self._bounds, self._arcs, self._islands
        events = []

        def work(thread: int, part: np.ndarray) -> None:
            scratch = self._scratch[thread]
            tally, knots, impacts = scratch.log
            while len(part):
                part = part[step_islands(*tables, part, scratch, context) :]
                knot_count, impact_count, _, _ = tally[0].item()
                if knot_count or impact_count:
                    events.append(
                        (knots[:knot_count].astype(KNOT), impacts[:impact_count].astype(IMPACT))
                    )
                    tally[0] = 0

        threads = self._threads.worth(pairs + len(chosen), self._fewest_pairs)
        self._threads.deal(work, chosen, min(threads, len(chosen)))
        return events
