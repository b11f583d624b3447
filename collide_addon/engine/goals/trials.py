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
from .paths import Path, Recorder, places_in
from .preludes import Preludes
from .problem import Problem, Skins, joined, with_starts

_BODIES_PER_THREAD = 8  # fewer cost less than the Python of a world of their own
# A tick costs more the more of a fall by its radius a body has time for. This much counts as 1.
_USUAL_PACE, _WEIGHTS = 0.24, (0.5, 8.0)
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
    overlaps: int  # pairs of bodies that start inside each other, and do not for the user
    work: float  # bodies times ticks, where small bodies count for more
    ticks: int  # that were simulated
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
        start = Simulation(with_starts(snapshot, problem.starts), 1, self._cache).start
        self.judge, self._overlaps = Judge(snapshot, start.centres), start.overlaps.tolist()
        self.stirring = Stirring(snapshot, self.judge)
        is_ball = np.array([len(each.leaves) == 1 for each in snapshot.shapes])
        self.is_ball = is_ball[snapshot.bodies["shape"]]
        paces = snapshot.frame_duration * np.sqrt(self.judge.gravity / self.judge.radii)
        self._weights = np.where(self.is_ball, 1.0, (paces / _USUAL_PACE).clip(*_WEIGHTS))
        self._weights *= snapshot.bodies["dynamic"]
        self._shares: dict[bytes, bool] = {}
        self._preludes = Preludes(problem, self._cache, self._advance)

    def inertia(self, body: int) -> np.ndarray:
        """In its own frame, and of any size."""
        row = self._snapshot.bodies[body]
        centre = tuple(row["centre"].tolist()) if row["has_centre"] else None
        use = Use(True, centre, False, self._snapshot.use_boxes)
        return self._cache.prepare(self._snapshot.shapes[row["shape"]], use).inertia

    def run(self, trials: Sequence[Trial]) -> list[Record]:
        """A trial with a goal ends at once if its starts put bodies inside each other."""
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
        bodies = [own for index in shared if (own := trials[index].bodies) is not None]
        is_ball = self.is_ball[np.concatenate(bodies)]
        cost = np.where(is_ball, 1.0 / _BALLS_PER_BODY, 1.0).sum()
        threads = int(np.clip(cost // _BODIES_PER_THREAD, 1, min(self._threads, len(shared))))
        room = ensemble.room(self._snapshot, max(map(len, bodies)))
        count = threads * math.ceil(len(shared) / room / threads)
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
        is_watched, is_whole = np.zeros(rows.shape, bool), trials[0].bodies is None
        for tables in ([each.starts for each in trials], [each.goals for each in trials]):
            owners = np.repeat(np.arange(len(trials)), [*map(len, tables)])
            is_watched[owners, joined(tables)["body"]] = True
        owners, watched = np.nonzero(is_watched & (rows >= 0))
        simulation = Simulation(snapshot, threads, self._cache)
        overlaps = self._new_overlaps(rows, simulation.start.overlaps)
        is_void = np.array(
            [count > 0 and len(each.goals) > 0 for each, count in zip(trials, overlaps)]
        )
        if is_void.any() and not is_void.all():  # prising bodies apart costs more than all the rest
            parts = ([each for each, void in zip(trials, is_void) if void == v] for v in (0, 1))
            records = [iter(self._simulate(part, threads)) for part in parts]
            return [next(records[void]) for void in is_void.tolist()]
        opening = self._preludes.skip(simulation, snapshot, rows, is_whole)
        recorder = Recorder(snapshot, rows[owners, watched], opening.tick)
        needs = [
            (each.goals, max(0 if is_void[0] else each.until, opening.tick)) for each in trials
        ]
        endings = Endings(
            snapshot, rows, needs, self.judge, self.stirring, is_whole, opening.impacts
        )
        frame, tick, places = opening.frame, opening.tick, opening.places
        while True:
            recorder.add(frame)
            if is_whole:
                places.append(places_in(frame))
            if endings.are_all_over(tick, frame):
                break
            frame, tick = self._advance(simulation, rows[0], tick), tick + 1
        paths: list[dict[int, Path]] = [{} for _ in trials]
        found = recorder.paths(endings.ticks[owners])
        for owner, body, path in zip(owners.tolist(), watched.tolist(), found):
            earlier = opening.paths.get(rows[owner, body])
            paths[owner][body] = path.after(earlier) if earlier else path
        ticks, whole = endings.ticks - opening.tick, np.stack(places) if is_whole else None
        works = ticks * ((rows >= 0) * self._weights).sum(axis=1)
        return [
            Record(*each, whole) for each in zip(paths, overlaps, works.tolist(), ticks.tolist())
        ]

    def _new_overlaps(self, rows: np.ndarray, overlaps: np.ndarray) -> list[int]:
        """How many of a world's each trial has."""
        if not len(overlaps):
            return [0] * len(rows)
        found = set(map(tuple, overlaps.tolist()))
        known = np.sort(rows[:, np.array(self._overlaps, int).reshape(-1, 2)], axis=2)
        new = np.array([*found - set(map(tuple, known.reshape(-1, 2).tolist()))], int).reshape(
            -1, 2
        )
        return [int(np.isin(new, own).all(axis=1).sum()) for own in rows]

    def _advance(self, simulation: Simulation, rows: np.ndarray, tick: int) -> Frame:
        if not self._is_wanted():
            raise Abandoned
        skins = self._skins[tick].items() if self._skins else ()
        return simulation.advance({int(rows[body]): each for body, each in skins})
