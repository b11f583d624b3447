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
from ..collision.narrow import Outlook, update_contacts
from ..collision.tables import BODY, Geometry, World, new_workbench
from ..model import IMPACT, KNOT
from ..solver.tables import Rules, new_log, new_solver
from .island_step import Scratch, step_islands
from .islands import find_islands, new_islands, plan_step, widen_reach

_MOST_ATTEMPTS = 12  # at one step, each with room for the bodies that the last one flung away
_PAIRS_PER_THREAD = 256  # fewer aren't worth waking a thread for
_RAW_BODY = np.dtype((np.void, BODY.itemsize))


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "collide-step")


class Stepper:
    def __init__(
        self,
        geometry: Geometry,
        bodies: np.ndarray,
        bounds: np.ndarray,
        use_boxes: bool,
        threads: int,
    ) -> None:
        self._geometry, self._bodies, self._bounds = geometry, bodies, bounds
        self._broad = BroadPhase(bodies, use_boxes)
        self._before = np.zeros(len(bodies), _RAW_BODY)
        self._islands = new_islands(len(bodies), 0)
        self._scratch = [
            Scratch(new_workbench(), new_solver(0, 0), new_log(len(bodies))) for _ in range(threads)
        ]
        self._number = 0

    @property
    def world(self) -> World:
        return self._broad.world

    def survey(self, rules: Rules) -> np.ndarray:
        """Finds the contacts of the world at its start, and returns the pairs that it looked at."""
        plan_step(self._geometry, self._bodies, self._bounds, rules)
        self._bodies["start_low"] = self._bodies["box_low"]
        self._bodies["start_high"] = self._bodies["box_high"]
        self._number += 1
        count = self._find_islands(again=False)
        links = self._islands.links[: self._islands.link_starts[count]]
        self._update_contacts(links, Outlook(rules.duration, rules.use_boxes, False))
        return links

    def step(self, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
        """Returns the step's knots and impacts, in no order."""
        knots, impacts = np.zeros(0, KNOT), np.zeros(0, IMPACT)
        bodies, raw = self._bodies, self._bodies.view(_RAW_BODY)
        if plan_step(self._geometry, bodies, self._bounds, rules) == 0:
            bodies["velocity"] = bodies["spin"] = 0.0
            return knots, impacts
        self._number += 1
        self._before[:] = raw
        for attempt in range(_MOST_ATTEMPTS):
            count = self._find_islands(again=attempt > 0)
            if count == 0:
                break
            members = self._islands.members[: self._islands.member_starts[count]]
            links = self._islands.links[: self._islands.link_starts[count]]
            if attempt > 0:
                raw[members] = self._before[members]
                self.world.pairs["known"][links] = False
                knots = knots[~np.isin(knots["body"], members)]
                undone = np.isin(impacts["first"], members) | np.isin(impacts["second"], members)
                impacts = impacts[~undone]
            self._update_contacts(links, Outlook(rules.duration, rules.use_boxes, False))
            for more_knots, more_impacts in self._step_islands(count, len(links), rules):
                knots = np.concatenate([knots, more_knots])
                impacts = np.concatenate([impacts, more_impacts])
            if widen_reach(bodies, self._bounds, members) == 0:
                break
        return knots, impacts

    def undo_step(self, chosen: np.ndarray) -> None:
        self._bodies.view(_RAW_BODY)[chosen] = self._before[chosen]

    def _find_islands(self, again: bool) -> int:
        self._broad.update(self._bounds)
        world, bodies = self.world, len(self._bodies)
        if len(self._islands.links) < len(world.pairs):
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

    def _update_contacts(self, links: np.ndarray, outlook: Outlook) -> None:
        threads = self._threads_for(len(links))
        # Threads take the next chunk as they come free, since Blender may be using a core.
        chunks = iter(np.array_split(links, 4 * threads) if threads > 1 else [links])

        def work(thread: int) -> None:
            workbench = self._scratch[thread].workbench
            for chunk in chunks:
                update_contacts(self._geometry, self.world, workbench, chunk, outlook)

        self._share(threads, work)

    def _step_islands(
        self, count: int, pairs: int, rules: Rules
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        threads = min(self._threads_for(pairs), count)
        logs = []

        def work(thread: int) -> None:
            scratch, chosen = self._scratch[thread], np.arange(thread, count, threads)
            tally, knots, impacts = scratch.log
            while len(chosen):
                done = step_islands(
                    self._geometry, self.world, self._bounds, self._islands, chosen, scratch, rules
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
