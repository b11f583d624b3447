"""Simulates starts, many at once and on all cores, each only as far as its goals need."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ..model import Frame, Shape, Snapshot
from ..shapes.prepared import PreparedShape, ShapeCache, Use
from ..stepping.simulation import Simulation
from . import ensemble
from .endings import Endings, Stirring
from .misses import Judge
from .paths import Path, Recorder
from .problem import Problem, Skins, with_starts

_BODIES_PER_THREAD = 8  # fewer cost less than the Python of a world of their own
_BALLS_PER_BODY = 8  # that cost as much to simulate as one of any other shape


class Abandoned(Exception):
    """Nobody waits for the answer any more."""


class Trial(NamedTuple):
    starts: np.ndarray  # START
    bodies: np.ndarray | None  # the dynamic ones that take part; None is the scene as it is
    goals: np.ndarray  # GOAL
    until: int  # the last tick that may be needed


class Record(NamedTuple):
    paths: dict[int, Path]  # of the bodies that have a start or a goal
    overlaps: frozenset[tuple[int, int]]  # bodies that start inside each other
    work: int  # bodies times ticks
    places: np.ndarray | None  # (ticks, bodies, 3) the centres of mass, in a whole scene


class _KeptShapes(ShapeCache):
    """Forgets none, though each trial may use only some."""

    def __init__(self, source: ShapeCache) -> None:
        self._source = source
        self._kept: dict[tuple[bytes, Use], PreparedShape] = {}

    def start_simulation(self) -> None:
        pass

    def prepare_all(self, wanted: Sequence[tuple[Shape, Use]]) -> list[PreparedShape]:
        keys = [(shape.digest, use) for shape, use in wanted]
        if not all(key in self._kept for key in keys):
            self._kept |= zip(keys, self._source.prepare_all(wanted))
        return [self._kept[key] for key in keys]


class Trials:
    """What a trial gives does not depend on those beside it, or on the number of threads."""

    def __init__(
        self,
        problem: Problem,
        skins: Skins,
        threads: int,
        cache: ShapeCache,
        is_wanted: Callable[[], bool],
    ) -> None:
        self._snapshot = snapshot = problem.snapshot
        self._skins, self._threads, self._is_wanted = skins, threads, is_wanted
        self._cache = _KeptShapes(cache)
        self.judge = Judge(snapshot, Simulation(snapshot, 1, self._cache).start.centres)
        self.stirring = Stirring(snapshot, self.judge)
        is_ball = np.array([len(each.leaves) == 1 for each in snapshot.shapes])
        self.is_ball = is_ball[snapshot.bodies["shape"]]
        self._shares: dict[bytes, bool] = {}

    def inertia(self, body: int) -> np.ndarray:
        """In its own frame, and of any size."""
        row = self._snapshot.bodies[body]
        centre = tuple(row["centre"].tolist()) if row["has_centre"] else None
        use = Use(True, centre, False, self._snapshot.use_boxes)
        return self._cache.prepare(self._snapshot.shapes[row["shape"]], use).inertia

    def run(self, trials: Sequence[Trial]) -> list[Record]:
        batches = self._batches(trials)
        threads = max(self._threads // max(len(batches), 1), 1)

        def simulate(batch: list[int]) -> list[Record]:
            return self._simulate([trials[index] for index in batch], threads)

        with ThreadPoolExecutor(self._threads, "collide-trial") as pool:
            found = list((pool.map if len(batches) > 1 else map)(simulate, batches))
        records = {index: record for pair in zip(batches, found) for index, record in zip(*pair)}
        return [records[index] for index in range(len(trials))]

    def _batches(self, trials: Sequence[Trial]) -> list[list[int]]:
        alone = [[index] for index, each in enumerate(trials) if not self._can_share(each.bodies)]
        shared = [index for index, each in enumerate(trials) if self._can_share(each.bodies)]
        if not shared:
            return alone
        shared.sort(key=lambda index: -trials[index].until)
        is_ball = self.is_ball[np.concatenate([trials[index].bodies for index in shared])]
        cost = np.where(is_ball, 1.0 / _BALLS_PER_BODY, 1.0).sum()
        threads = int(np.clip(cost // _BODIES_PER_THREAD, 1, min(self._threads, len(shared))))
        count = threads * math.ceil(len(shared) / ensemble.MOST_TRIALS / threads)
        return alone + [part.tolist() for part in np.array_split(shared, count)]

    def _can_share(self, bodies: np.ndarray | None) -> bool:
        if bodies is None:
            return False
        if (key := bodies.tobytes()) not in self._shares:
            can_leave_out = ensemble.can_leave_out(self._snapshot, bodies)
            self._shares[key] = can_leave_out and ensemble.can_share(self._snapshot, bodies)
        return self._shares[key]

    def _world(self, trials: Sequence[Trial]) -> tuple[Snapshot, np.ndarray]:
        first = trials[0]
        if first.bodies is None or not ensemble.can_leave_out(self._snapshot, first.bodies):
            rows = np.arange(len(self._snapshot.bodies))[None]
            return with_starts(self._snapshot, first.starts), rows
        parts = [(each.bodies, each.starts) for each in trials if each.bodies is not None]
        return ensemble.side_by_side(self._snapshot, parts)

    def _simulate(self, trials: Sequence[Trial], threads: int) -> list[Record]:
        snapshot, rows = self._world(trials)
        watched = [np.union1d(each.starts["body"], each.goals["body"]) for each in trials]
        watched = [bodies[own[bodies] >= 0] for bodies, own in zip(watched, rows)]
        recorder = Recorder(snapshot, np.concatenate([*map(np.take, rows, watched)]))
        is_whole = trials[0].bodies is None
        needs = [(each.goals, each.until) for each in trials]
        endings = Endings(snapshot, rows, needs, self.judge, self.stirring, is_whole)
        simulation = Simulation(snapshot, threads, self._cache)
        frame, tick, places = simulation.start.frame, 0, []
        while True:
            recorder.add(frame)
            if is_whole:
                places.append(_places_in(frame))
            if endings.are_all_over(tick, frame):
                break
            if not self._is_wanted():
                raise Abandoned
            skins = self._skins[tick].items() if self._skins else ()
            frame = simulation.advance({int(rows[0, body]): each for body, each in skins})
            tick += 1
        paths = iter(recorder.paths(np.repeat(endings.ticks, [*map(len, watched)])))
        return [
            Record(
                {body: next(paths) for body in bodies.tolist()},
                _overlaps_among(own, simulation.start.overlaps),
                int(end) * int(self._snapshot.bodies["dynamic"][own >= 0].sum()),
                np.stack(places) if is_whole else None,
            )
            for bodies, own, end in zip(watched, rows, endings.ticks)
        ]


def _places_in(frame: Frame) -> np.ndarray:
    places = frame.states["position"].copy()
    if len(frame.absent):
        places[frame.absent] = np.nan
    return places


def _overlaps_among(rows: np.ndarray, overlaps: np.ndarray) -> frozenset[tuple[int, int]]:
    if not len(overlaps):
        return frozenset()
    body_of = {row: body for body, row in enumerate(rows.tolist())}
    pairs = [(body_of[a], body_of[b]) for a, b in overlaps.tolist() if {a, b} <= body_of.keys()]
    return frozenset((min(pair), max(pair)) for pair in pairs)
