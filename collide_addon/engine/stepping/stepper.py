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
from ..collision.query import new_query_scratch
from ..maths.structs import copy_of, raw
from ..model import IMPACT, KNOT
from ..shapes.tables import ShapeTables
from ..solver.tables import StepContext, new_log, new_solver
from ..world.bodies import Bodies
from ..world.pairs import World
from ..world.state import WorldState
from .island_step import Scratch, step_islands
from .islands import find_islands, new_islands, plan_step, widen_reach

_MOST_ATTEMPTS = 12  # at one step, each with room for the bodies that the last one flung away
_PAIRS_PER_THREAD = 256  # fewer aren't worth waking a thread for


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "collide-step")


class Stepper:
    def __init__(
        self,
        shapes: ShapeTables,
        bodies: Bodies,
        bounds: np.ndarray,
        use_boxes: bool,
        threads: int,
    ) -> None:
        self._shapes, self._bodies, self._bounds = shapes, bodies, bounds
        self._broad = BroadPhase(bodies, use_boxes)
        self._before = copy_of(bodies.states), copy_of(bodies.scratch)
        self._islands = new_islands(len(bounds), 0)
        self._scratch = [
            Scratch(new_query_scratch(), new_solver(0, 0), new_log(len(bounds)))
            for _ in range(threads)
        ]
        self._number = 0

    @property
    def world(self) -> World:
        return self._broad.world

    def survey(self, context: StepContext) -> np.ndarray:
        """Finds the contacts of the world at its start, and returns the pairs that it looked at."""
        plan_step(self._shapes, self._bodies, self._bounds, context)
        self._bodies.models["start_low"] = self._bodies.states["box_low"]
        self._bodies.models["start_high"] = self._bodies.states["box_high"]
        self._number += 1
        count = self._find_islands(again=False)
        pair_ids = self._islands.pair_ids[: self._islands.pair_starts[count]]
        self._update_contacts(pair_ids, LookAhead(context.duration, context.use_boxes, False))
        return pair_ids

    def step(self, context: StepContext) -> tuple[np.ndarray, np.ndarray]:
        """Returns the step's knots and impacts, in no order."""
        knots, impacts = np.zeros(0, KNOT), np.zeros(0, IMPACT)
        bodies = self._bodies
        if plan_step(self._shapes, bodies, self._bounds, context) == 0:
            bodies.states["velocity"] = bodies.states["spin"] = 0.0
            return knots, impacts
        self._number += 1
        for kept, table in zip(self._before, bodies[1:]):
            raw(kept)[:] = raw(table)
        for attempt in range(_MOST_ATTEMPTS):
            count = self._find_islands(again=attempt > 0)
            if count == 0:
                break
            members = self._islands.members[: self._islands.member_starts[count]]
            pair_ids = self._islands.pair_ids[: self._islands.pair_starts[count]]
            if attempt > 0:
                self.undo_step(members)
                self.world.pairs["known"][pair_ids] = False
                knots = knots[~np.isin(knots["body"], members)]
                undone = np.isin(impacts["first"], members) | np.isin(impacts["second"], members)
                impacts = impacts[~undone]
            self._update_contacts(pair_ids, LookAhead(context.duration, context.use_boxes, False))
            for more_knots, more_impacts in self._step_islands(count, len(pair_ids), context):
                knots = np.concatenate([knots, more_knots])
                impacts = np.concatenate([impacts, more_impacts])
            if widen_reach(bodies, self._bounds, members) == 0:
                break
        return knots, impacts

    def undo_step(self, chosen: np.ndarray) -> None:
        for kept, table in zip(self._before, self._bodies[1:]):
            raw(table)[chosen] = raw(kept)[chosen]

    def state(self, frame: int) -> WorldState:
        tables = copy_of(self._bodies.states), copy_of(self._bounds)
        return WorldState(frame, self._number, *tables, *self._broad.packed(self._broad.live))

    def restore(self, state: WorldState) -> None:
        self._number = state.steps_taken
        raw(self._bodies.states)[:], raw(self._bounds)[:] = raw(state.bodies), raw(state.bounds)
        self._broad.restore(state.pairs, state.contacts)

    def _find_islands(self, again: bool) -> int:
        self._broad.update(self._bounds)
        world, bodies = self.world, len(self._bounds)
        if len(self._islands.pair_ids) < len(world.pairs):
            self._islands = new_islands(bodies, len(world.pairs))
        if len(self._scratch[0].solver.rows) <= len(world.contacts):
            rows = 2 * len(world.contacts) + 1
            self._scratch = [s._replace(solver=new_solver(bodies, rows)) for s in self._scratch]
        return find_islands(
            world,
            self._broad.live,
            self._broad.keys,
            self._bounds,
            self._islands,
            self._number,
            again,
        )

    def _share(self, threads: int, work: Callable[[int], None]) -> None:
        others = [_pool(len(self._scratch)).submit(work, thread) for thread in range(1, threads)]
        work(0)
        for other in others:
            other.result()

    def _threads_for(self, pairs: int) -> int:
        return max(1, min(len(self._scratch), pairs // _PAIRS_PER_THREAD))

    def _update_contacts(self, pair_ids: np.ndarray, look_ahead: LookAhead) -> None:
        threads = self._threads_for(len(pair_ids))
        # Threads take the next chunk as they come free, since Blender may be using a core.
        chunks = iter(np.array_split(pair_ids, 4 * threads) if threads > 1 else [pair_ids])

        def work(thread: int) -> None:
            query_scratch = self._scratch[thread].query_scratch
            for chunk in chunks:
                update_contacts(self._shapes, self.world, query_scratch, chunk, look_ahead)

        self._share(threads, work)

    def _step_islands(
        self, count: int, pairs: int, context: StepContext
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        threads = min(self._threads_for(pairs), count)
        logs = []

        def work(thread: int) -> None:
            scratch, chosen = self._scratch[thread], np.arange(thread, count, threads)
            tally, knots, impacts = scratch.log
            while len(chosen):
                done = step_islands(
                    self._shapes, self.world, self._bounds, self._islands, chosen, scratch, context
                )
                chosen = chosen[done:]
                knot_count, impact_count, _, _ = tally[0].item()
                if knot_count or impact_count:
                    logs.append(
                        (knots[:knot_count].astype(KNOT), impacts[:impact_count].astype(IMPACT))
                    )
                    tally[0] = 0

        self._share(threads, work)
        return logs
