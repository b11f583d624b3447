"""One step of the whole world: pairs, islands, and their work shared among threads.

Islands and pairs never write to each other, and the log is sorted afterwards, so the result is the
same on any number of threads.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..collision.broad import BroadPhase
from ..collision.narrow import LookAhead, update_contacts
from ..maths.structs import copy_of, raw
from ..model import IMPACT, KNOT
from ..solver.tables import StepContext
from ..world.pairs import World
from ..world.state import WorldState
from .island_step import step_islands
from .islands import find_islands, new_islands, plan_step, widen_reach
from .joints import Joints
from .setup import Setup
from .spans import Scratch, new_scratch

_MOST_ATTEMPTS = 12  # at one step, each with room for the bodies that the last one flung away
_PAIRS_PER_THREAD = 256  # fewer aren't worth waking a thread for

Events = tuple[np.ndarray, np.ndarray]  # knots and impacts, in no order


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "collide-step")


class Stepper:
    def __init__(
        self, setup: Setup, arcs: np.ndarray, joints: Joints, use_boxes: bool, threads: int
    ) -> None:
        self._shapes, self._bodies, self._bounds = setup.shapes, setup.bodies, setup.bounds
        self._arcs, self._threads, count = arcs, threads, len(setup.bounds)
        self._broad = BroadPhase(setup.bodies, count, setup.rooms, use_boxes, joints.admit)
        self.joints, self._links = joints, joints.links()
        self._before = copy_of(self._bodies.states), copy_of(self._bodies.scratch)
        self._islands = new_islands(count, 0)
        self._scratch = [self._new_scratch(thread, 0, 0) for thread in range(threads)]

    @property
    def world(self) -> World:
        return self._broad.world

    def survey(self, context: StepContext) -> np.ndarray:
        """Finds the contacts of the world at its start, and returns the pairs that it looked at."""
        (models, states, _), rows = self._bodies, self._bodies.models["row"]
        plan_step(self._shapes, self._bodies, self._bounds, self._arcs, context)
        models["start_low"], models["start_high"] = (
            states["box_low"][rows],
            states["box_high"][rows],
        )
        _, pair_ids = self._listed(self._find_islands(context, again=False))
        self._update_contacts(pair_ids, context)
        return pair_ids

    def step(self, context: StepContext) -> list[Events]:
        events: list[Events] = []
        plan_step(self._shapes, self._bodies, self._bounds, self._arcs, context)
        self._links = self.joints.begin_step(context.steps)
        for attempt in range(_MOST_ATTEMPTS):
            count = self._find_islands(context, again=attempt > 0)
            if count == 0:
                break
            members, pair_ids = self._listed(count)
            if attempt == 0:
                for kept, table in zip(self._before, self._bodies[1:]):
                    raw(kept)[:] = raw(table)
            else:
                events = self._take_back(members, pair_ids, events)
            self._update_contacts(pair_ids, context)
            events += self._step_islands(count, len(pair_ids), context)
            if widen_reach(self._bodies, self._bounds, members, attempt + 1 == _MOST_ATTEMPTS) == 0:
                break
        return events

    def undo_step(self, chosen: np.ndarray) -> None:
        for kept, table in zip(self._before, self._bodies[1:]):
            raw(table)[chosen] = raw(kept)[chosen]
        self.joints.undo_step(chosen)

    def state(self, frame: int) -> WorldState:
        tables = copy_of(self._bodies.states[: len(self._bounds)]), copy_of(self._bounds)
        pairs = self._broad.packed(self._broad.live)
        return WorldState(frame, *tables, *pairs, copy_of(self.joints.states))

    def restore(self, state: WorldState) -> None:
        raw(self._bodies.states)[: len(state.bodies)] = raw(state.bodies)
        raw(self._bounds)[:] = raw(state.bounds)
        raw(self.joints.states)[:] = raw(state.joints)
        self._broad.restore(state.pairs, state.contacts)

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
            count + spares, pairs, contacts, count + thread * spares, self.joints.setup
        )

    def _find_islands(self, context: StepContext, again: bool) -> int:
        broad = self._broad
        broad.update(self._bounds)
        pairs, contacts = len(self.world.pairs), len(self.world.contacts)
        if len(self._islands.pair_ids) < pairs or len(self._scratch[0].solver.rows) <= contacts:
            self._islands = new_islands(len(self._bounds), 2 * pairs)
            sizes = 2 * pairs, 2 * contacts + 1
            self._scratch = [self._new_scratch(thread, *sizes) for thread in range(self._threads)]
        return find_islands(
            self.world,
            broad.live,
            broad.keys,
            self._links,
            self._bounds,
            self._islands,
            context.steps,
            again,
        )

    def _share(self, threads: int, work: Callable[[int], None]) -> None:
        others = [_pool(self._threads).submit(work, thread) for thread in range(1, threads)]
        work(0)
        for other in others:
            other.result()

    def _threads_for(self, pairs: int) -> int:
        return max(1, min(self._threads, pairs // _PAIRS_PER_THREAD))

    def _update_contacts(self, pair_ids: np.ndarray, context: StepContext) -> None:
        self.joints.mark_joined(self.world.pairs, pair_ids)
        threads = self._threads_for(len(pair_ids))
        look_ahead = LookAhead(context.duration, context.use_boxes, False)
        # Threads take the next chunk as they come free, since Blender may be using a core.
        chunks = iter(np.array_split(pair_ids, 4 * threads) if threads > 1 else [pair_ids])

        def work(thread: int) -> None:
            for chunk in chunks:
                update_contacts(
                    self._shapes, self.world, self._scratch[thread].query, chunk, look_ahead
                )

        self._share(threads, work)

    def _step_islands(self, count: int, pairs: int, context: StepContext) -> list[Events]:
        threads = min(self._threads_for(pairs), count)
        tables = self._shapes, self.world, self._bounds, self._arcs, self._islands
        events = []

        def work(thread: int) -> None:
            scratch, chosen = self._scratch[thread], np.arange(thread, count, threads)
            tally, knots, impacts = scratch.log
            while len(chosen):
                chosen = chosen[step_islands(*tables, chosen, scratch, context) :]
                knot_count, impact_count, _, _ = tally[0].item()
                if knot_count or impact_count:
                    events.append(
                        (knots[:knot_count].astype(KNOT), impacts[:impact_count].astype(IMPACT))
                    )
                    tally[0] = 0

        self._share(threads, work)
        return events
