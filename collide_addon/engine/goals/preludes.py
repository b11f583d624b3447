"""Simulates once what happens before anything is thrown, and gives each trial a copy of that."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..maths.structs import raw
from ..model import NO_FIGURE, Frame, Snapshot
from ..shapes.prepared import ShapeCache
from ..stepping.simulation import Simulation
from ..world.state import WorldState
from . import ensemble
from .paths import Path, Recorder, places_in
from .problem import START, Problem, joined, with_starts

_SHORTEST = 8  # ticks; fewer are simulated as quickly as they are copied


class Opening(NamedTuple):
    """Where a world of trials begins. Rows are that world's."""

    tick: int
    frame: Frame  # with no impacts, as those are in the paths
    paths: dict[int, Path]  # so far
    impacts: np.ndarray  # how many each body that has a path has had
    places: list[np.ndarray]  # (bodies, 3) for each earlier tick, in a whole scene


class _Prelude(NamedTuple):
    """Of some dynamic bodies and all the colliders. Bodies are the scene's."""

    state: WorldState
    bodies: np.ndarray  # of each of the state's rows
    shown: np.ndarray  # STATE, likewise
    paths: dict[int, Path]
    places: list[np.ndarray]


class Preludes:
    def __init__(
        self,
        problem: Problem,
        cache: ShapeCache,
        advance: Callable[[Simulation, np.ndarray, int], Frame],
    ) -> None:
        """`advance` is given each body's row in the simulation, and the tick."""
        self._snapshot = snapshot = with_starts(problem.snapshot, problem.starts)
        self._cache, self._advance, starts = cache, advance, problem.starts
        self._watched = np.union1d(starts["body"], problem.goals["body"])
        self._known: dict[bytes, _Prelude | None] = {}
        self._lock = threading.Lock()
        releases = np.minimum(starts["release"], starts["earliest"])[~starts["is_frozen"]]
        self._tick = int(releases.min(initial=problem.last)) - 1
        # These keep more than the states of bodies and pairs.
        tables = snapshot.joints, snapshot.bonds, snapshot.emitters
        if any(map(len, tables)) or (snapshot.bodies["figure"] != NO_FIGURE).any():
            self._tick = 0

    def skip(
        self, simulation: Simulation, world: Snapshot, rows: np.ndarray, is_whole: bool
    ) -> Opening:
        """Takes a new simulation as far as is known. `rows` are those of each trial's bodies.

        A body that waits elsewhere than the user has it is taken to be out of the others' way.
        The whole scene takes nothing for granted.
        """
        opening = Opening(0, simulation.start.frame, {}, np.zeros(len(world.bodies), int), [])
        if self._tick < _SHORTEST:
            return opening
        is_moved = np.zeros(len(world.bodies), bool)
        given, used = self._snapshot.bodies[np.nonzero(rows >= 0)[1]], rows[rows >= 0]
        for name in ("position", "rotation"):
            is_moved[used] |= (world.bodies[name][used] != given[name]).any(axis=1)
        if is_whole and is_moved.any():
            return opening
        state, preludes = simulation.state(), [self._prelude(own >= 0) for own in rows]
        if len(state.bodies) != len(world.bodies) or any(each is None for each in preludes):
            return opening
        shown, links = opening.frame.states.copy(), []
        for prelude, own in zip(filter(None, preludes), rows):
            sources = np.flatnonzero(~is_moved[own[prelude.bodies]])
            targets = own[prelude.bodies[sources]]
            row_of = np.full(len(prelude.bodies), -1)
            row_of[sources] = placed = simulation.row_of[targets]
            raw(state.bodies)[placed] = raw(prelude.state.bodies)[sources]
            raw(state.bounds)[placed] = raw(prelude.state.bounds)[sources]
            shown[targets] = prelude.shown[sources]
            links.append(_renumbered(prelude.state, row_of))
            for body, path in prelude.paths.items():
                if not is_moved[own[body]]:
                    opening.paths[own[body]], opening.impacts[own[body]] = path, len(path.impacts)
        if len(rows) > 1:
            groups, row_of = state.bounds["groups"], simulation.row_of
            groups[row_of] = world.bodies["groups"] * (groups[row_of] != 0)
        pairs, contacts = _in_order(*map(joined, zip(*links)))
        simulation.restore(replace(state, frame=self._tick, pairs=pairs, contacts=contacts))
        first = opening.frame
        frame = replace(first, states=shown, knots=first.knots[:0], impacts=first.impacts[:0])
        places = [*preludes[0].places] if is_whole and preludes[0] else []
        return opening._replace(tick=self._tick, frame=frame, places=places)

    def _prelude(self, is_in: np.ndarray) -> _Prelude | None:
        with self._lock:
            if (key := is_in.tobytes()) not in self._known:
                self._known[key] = self._simulated(is_in)
            return self._known[key]

    def _simulated(self, is_in: np.ndarray) -> _Prelude | None:
        world, rows = self._snapshot, np.arange(len(is_in))
        if not is_in.all():
            bodies = np.flatnonzero(is_in & world.bodies["dynamic"])
            world, (rows,) = ensemble.side_by_side(world, [(bodies, np.zeros(0, START))])
        simulation, watched = Simulation(world, 1, self._cache), self._watched[is_in[self._watched]]
        recorder, frame, places = Recorder(world, rows[watched]), simulation.start.frame, []
        recorder.add(frame)
        for tick in range(self._tick):
            places += [places_in(frame)] if is_in.all() else []
            recorder.add(frame := self._advance(simulation, rows, tick))
        state = simulation.state()
        if len(state.bodies) != len(world.bodies) or len(state.catches) or len(state.detours):
            return None
        bodies = np.flatnonzero(is_in)[np.argsort(simulation.row_of[rows[is_in]])]
        paths = dict(zip(watched.tolist(), recorder.paths()))
        return _Prelude(state, bodies, frame.states[rows[bodies]], paths, places)


def _renumbered(state: WorldState, row_of: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs and contacts of the bodies that have new rows."""
    pairs = state.pairs
    is_kept = np.minimum(row_of[pairs["first"]], row_of[pairs["second"]]) >= 0
    contacts = state.contacts.compress(np.repeat(is_kept, pairs["contact_count"]))
    pairs = pairs.compress(is_kept)
    pairs["first"], pairs["second"] = row_of[pairs["first"]], row_of[pairs["second"]]
    return pairs, contacts


def _in_order(pairs: np.ndarray, contacts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of their bodies, as a state has them."""
    order = np.lexsort(np.sort([pairs["first"], pairs["second"]], axis=0)[::-1])
    owners = np.repeat(np.argsort(order), pairs["contact_count"])
    pairs = pairs.take(order)
    pairs["first_contact"] = np.cumsum(pairs["contact_count"]) - pairs["contact_count"]
    return pairs, contacts.take(np.argsort(owners, kind="stable"))
