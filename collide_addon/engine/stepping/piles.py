"""Deals a step's piles to threads: the large ones to all together, and the others one to each."""

from __future__ import annotations

import numpy as np

from ..jit import RUNS_COMPILED
from ..maths.lanes import LANES
from ..model import IMPACT
from ..piles import crew
from ..piles.tables import LINKS_PER_BLOCK, new_bundles, new_colours, new_motions
from ..shapes.tables import ShapeTables
from ..solver.tables import StepContext
from ..threads import Threads
from ..world.pairs import World
from .islands import Islands
from .pile_stages import OUTLOOK, PLAN, Pile, Site
from .pile_step import step_piles
from .spans import Scratch

_PAIRS_PER_THREAD = 384  # fewer aren't worth waking a thread for
_NONE = np.zeros(0, np.int64)


def _new_pile(rows: int, bodies: int, pairs: int) -> Pile:
    return Pile(
        np.zeros(1, PLAN),
        crew.new_crew(1),
        np.zeros(bodies, np.int32),
        np.zeros(pairs, np.int32),
        np.zeros(rows, np.int32),
        np.zeros(pairs // LINKS_PER_BLOCK + 1, OUTLOOK),
        new_colours(bodies, pairs),
        new_bundles(0, 0),
        new_motions(bodies),
    )


class Piles:
    """Each thread has the tables for one pile at a time, which grow as they need to."""

    def __init__(
        self, shapes: ShapeTables, bounds: np.ndarray, arcs: np.ndarray, threads: Threads
    ) -> None:
        self._shapes, self._bounds, self._arcs, self._threads = shapes, bounds, arcs, threads
        self._tables = [_new_pile(0, 0, 0) for _ in range(threads.count)]

    def step(
        self,
        world: World,
        islands: Islands,
        chosen: np.ndarray,
        scratch: list[Scratch],
        context: StepContext,
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Returns their impacts, and the islands that it has left to `step_islands`."""
        sizes = islands.pair_starts[chosen + 1] - islands.pair_starts[chosen]
        declined, impacts = np.zeros(len(islands.members), bool), []

        def call(thread: int, pile: Pile, part: np.ndarray, place: int = 0) -> int:
            own, given = scratch[thread], (self._shapes, world, self._bounds, self._arcs, context)
            site = Site(*given, pile, own.query, own.solver.bodies, place)
            room = own.log, own.solver.rows, own.precise.ends, own.first_spare
            return step_piles(site, islands, part, declined, *room)

        def lead(thread: int, part: np.ndarray, size: int) -> None:
            tally, _, logged = scratch[thread].log
            while len(part):
                pile = self._ready(thread, world)
                pile = pile._replace(crew=crew.new_crew(size))

                def work(place: int, pile: Pile = pile) -> None:
                    nonlocal part
                    if place > 0:
                        call(place, pile, _NONE, place)
                        return
                    try:
                        part = part[call(thread, pile, part) :]
                    finally:
                        crew.dismiss(pile.crew)

                self._threads.share(work, size)
                if not pile.plan["lacks_room"][0]:
                    impacts.append(logged[: tally["impacts"][0]].astype(IMPACT))
                    tally[0] = 0

        threads = self._threads.worth(int(sizes.sum()), _PAIRS_PER_THREAD) if RUNS_COMPILED else 1
        is_large = (sizes * 2 * threads > sizes.sum()) | (threads == 1)
        size = min(threads, self._threads.worth(int(sizes.max()), _PAIRS_PER_THREAD))
        lead(0, chosen[is_large], size)
        if len(small := chosen[~is_large]):
            self._threads.deal(lambda thread, part: lead(thread, part, 1), small, threads)
        return impacts, np.flatnonzero(declined)

    def _ready(self, thread: int, world: World) -> Pile:
        pile = self._tables[thread]
        if pile.plan["lacks_room"][0]:
            usual = len(world.pairs) // LANES
            bundles, points = (2 * int(pile.plan[name][0]) for name in ("bundles", "points"))
            pile = pile._replace(bundles=new_bundles(max(bundles, usual), max(points, 2 * usual)))
        elif len(pile.pair_ids) < len(world.pairs) or not len(pile.members):
            bodies = len(self._bounds) + len(self._arcs)
            larger = _new_pile(len(world.bodies.models), bodies, len(world.pairs))
            pile = larger._replace(bundles=pile.bundles)
        self._tables[thread] = pile
        return pile
