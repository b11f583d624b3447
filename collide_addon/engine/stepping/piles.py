"""Deals a step's piles to threads: the large ones to all together, and the others one to each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..jit import RUNS_COMPILED
from ..maths.lanes import LANES
from ..model import IMPACT
from ..piles import crew
from ..piles.cuboid_pairs import new_cuboid_scratch
from ..piles.roster import new_roster
from ..piles.tables import LINKS_PER_BLOCK, new_bundles, new_colours, new_motions
from ..shapes.tables import ShapeTables
from ..solver.tables import StepContext
from ..threads import Threads
from ..world.pairs import World
from .islands import Islands
from .pile_stages import OUTLOOK, PLAN, Pile, Site
from .pile_step import Desk, step_piles
from .spans import Scratch


class PileStep(NamedTuple):
    world: World
    islands: Islands
    scratch: list[Scratch]  # each thread's
    context: StepContext


def _new_pile(rows: int, pairs: int) -> Pile:
    roster, outlooks = new_roster(rows, pairs), np.zeros(pairs // LINKS_PER_BLOCK + 1, OUTLOOK)
    solver = new_colours(rows, pairs), new_bundles(0, 0), new_motions(rows)
    return Pile(np.zeros(1, PLAN), crew.new_crew(1), roster, outlooks, *solver)


class Piles:
    """Each thread has the tables for one pile at a time, which grow as they need to."""

    def __init__(
        self,
        shapes: ShapeTables,
        bounds: np.ndarray,
        arcs: np.ndarray,
        threads: Threads,
        pairs_per_thread: int,
    ) -> None:
        self._pairs_per_thread = pairs_per_thread
        self._shapes, self._bounds, self._arcs, self._threads = shapes, bounds, arcs, threads
        self._tables: dict[int, Pile] = {}
        self._cuboids = [new_cuboid_scratch() for _ in range(threads.count)]
        self._declined = np.zeros(len(bounds), bool)

    def step(self, step: PileStep, chosen: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Returns their impacts, and the islands that it has left to `step_islands`."""
        sizes = step.islands.pair_starts[chosen + 1] - step.islands.pair_starts[chosen]
        total = int(sizes.sum())
        threads = self._threads.worth(total, self._pairs_per_thread) if RUNS_COMPILED else 1
        is_large = (sizes * 2 * threads > total) | (threads == 1)
        impacts = self._lead(step, 0, chosen[is_large], threads)
        if not is_large.all():

            def work(thread: int, part: np.ndarray) -> None:
                impacts.extend(self._lead(step, thread, part, 1))

            self._threads.deal(work, chosen[~is_large], threads)
        return impacts, chosen[self._declined[chosen]]

    def _lead(self, step: PileStep, thread: int, chosen: np.ndarray, size: int) -> list[np.ndarray]:
        (tally, _, logged), impacts = step.scratch[thread].log, []
        while len(chosen):
            pile = self._ready(thread, step.world)._replace(crew=crew.new_crew(size))
            chosen = chosen[self._work_together(step, thread, pile, chosen) :]
            if not pile.plan["lacks_room"][0]:
                impacts.append(logged[: tally["impacts"][0]].astype(IMPACT))
                tally[0] = 0
        return impacts

    def _work_together(self, step: PileStep, leader: int, pile: Pile, chosen: np.ndarray) -> int:
        failures = []

        def call(thread: int, place: int, part: np.ndarray) -> int:
            own, tables = step.scratch[thread], (self._shapes, step.world, self._bounds, self._arcs)
            rooms = own.query, self._cuboids[thread], own.solver.bodies
            site = Site(*tables, step.context, pile, *rooms, place)
            desk = Desk(own.log, own.solver.rows, own.precise.ends, own.members, own.first_spare)
            return step_piles(site, desk, step.islands, part, self._declined)

        def assist(thread: int) -> None:
            try:
                call(thread, thread, chosen[:0])
            except Exception as error:
                failures.append(error)
                crew.abandon(pile.crew)

        self._threads.start(assist, crew.size_of(pile.crew))
        try:
            done = call(leader, 0, chosen)
        finally:
            crew.dismiss(pile.crew)
        if failures:
            raise failures[0]
        return done

    def _ready(self, thread: int, world: World) -> Pile:
        pile = self._tables.get(thread)
        if pile is None or len(pile.roster.pair_ids) < len(world.pairs):
            pile = _new_pile(len(world.bodies.models), len(world.pairs))
        elif pile.plan["lacks_room"][0]:
            usual = len(world.pairs) // LANES
            bundles, points = (2 * int(pile.plan[name][0]) for name in ("bundles", "points"))
            pile = pile._replace(
                bundles=new_bundles(max(bundles, usual) + LANES, max(points, 2 * usual))
            )
        self._tables[thread] = pile
        return pile
