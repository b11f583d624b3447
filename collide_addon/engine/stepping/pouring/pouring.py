"""Lets poured bodies appear and end, at whole frames.

One that is due within a frame joins at the frame's end, where its flight from the emitter has
taken it by then, so a stream has no layers. One that ends within a frame leaves at its end.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...emitters import NO_BODY, FrameTimes
from ...maths import rotations
from ...maths.structs import copy_of, raw
from ...model import IMPACT, KNOT, NO_EMITTER, PASSAGE, STATE, Snapshot
from ...world.bodies import ABSENT, DYNAMIC, SPHERES
from ..fields import field_accelerations
from ..schedule import Schedule
from ..setup import Setup
from ..shown import copy_states
from ..stepper import Events, Stepper
from .flights import Flights, Launches
from .kill_zones import KillZone
from .nozzles import Nozzle, chance
from .obstacles import Obstacles, Surfaces, at_home
from .vacancy import Vacancy

_ATTEMPTS = 12  # at finding room for one body in one frame
_PATIENCE = 4  # attempts in a row that find none for any
_PROUD = 0.06  # radii by which a smooth shape, or spheres, may stand off the faces
_LIFTS = np.array([0.0, 1 / 16, 1 / 4, 1.0])  # shares of that, tried in turn
_ROUNDING = 1e-6  # frames


class _Emitter(NamedTuple):
    nozzle: Nozzle
    zone: KillZone
    rows: np.ndarray  # of its bodies, in the order in which they are due
    homes: np.ndarray  # ids of the closed colliders that it is in


class Pouring:
    """All that it remembers from frame to frame is in the bodies' `motion` and `born`.

    Poured bodies are the last rows, in the order in which they are due, so the stepper need not
    look past the last one whose time has come.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._surfaces, self._times = Surfaces(snapshot), FrameTimes(snapshot)
        self.snapshot, self._homes = at_home(snapshot, self._surfaces)  # the one to set up

    def start(
        self, setup: Setup, stepper: Stepper, schedule: Schedule, gravity: np.ndarray
    ) -> None:
        """Takes the poured bodies out of the world. `gravity` is kept up to date by its owner."""
        self._setup, self._stepper, self._schedule, self._gravity = (
            setup,
            stepper,
            schedule,
            gravity,
        )
        snapshot, given, (models, states, _) = self.snapshot, setup.given, setup.bodies
        obstacles = Obstacles(snapshot, setup, self._surfaces)
        self._vacancy = Vacancy(setup, obstacles, snapshot.use_boxes)
        self._emitters = [
            _Emitter(
                Nozzle(snapshot, number),
                KillZone(snapshot, number, setup, obstacles),
                np.flatnonzero((given["emitter"] == number) & given["dynamic"]),
                homes,
            )
            for number, homes in enumerate(self._homes)
        ]
        self._first = int(np.count_nonzero(given["emitter"] == NO_EMITTER))
        self._due, poured = given["due"].copy(), slice(self._first, len(given))
        waiting, radii = states[poured], models["radius"][poured, None]
        waiting["motion"], waiting["born"], waiting["released"] = ABSENT, np.inf, True
        # Under the AABB response, these tell which boxes are their rooms.
        waiting["box_low"], waiting["box_high"] = (
            given["position"][poured] + side * radii for side in (-1.0, 1.0)
        )
        for name in ("low", "high"):
            models[f"start_{name}"][poured] = waiting[f"box_{name}"]
        setup.bounds["motion"][poured], setup.bounds["groups"][poured] = ABSENT, 0
        self._unborn = [(table[poured], copy_of(table[poured])) for table in (states, setup.bounds)]
        stepper.in_play = self._first
        self.begin_frame()

    def begin_frame(self) -> None:
        """Notes where the bodies are, and has the schedule leave out the absent ones."""
        models, states, _ = self._setup.bodies
        self._rows = rows = np.flatnonzero(states["motion"][: self._stepper.in_play] != ABSENT)
        self._began = states["position"][rows]
        self._passages, self._shown = [np.zeros(0, PASSAGE)], [rows]
        self._schedule.limit_to(rows[models["simulated"][rows]])

    def arrive(self, frame: int, events: list[Events]) -> list[Events]:
        """After the frame before it, which had those events. Returns the new bodies' knots."""
        self._frame, self._now = frame, self._times.at(frame)
        self._span = self.snapshot.duration_of(frame - 1)
        if not self._span:
            return []
        self._bring_into_play()
        waiting = [self._waiting(each) for each in self._emitters]
        if not any(map(len, waiting)) and not any(map(self._may_end, self._emitters)):
            return []
        others, knots = self._end(self._flights(), events), []
        for emitter, serials in zip(self._emitters, waiting):
            for launches in self._pour(emitter, serials, others):
                knots.append((self._appear(launches), np.zeros(0, IMPACT)))
                others = others.joined(self._end(launches.flights, []))
        return knots

    def report(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The states, passages and absent bodies of the frame that has arrived."""
        rows, count = np.concatenate(self._shown), len(self._setup.row_of)
        ids, shown = self._setup.bodies.models["id"][rows], np.empty(len(rows), STATE)
        copy_states(self._setup.bodies.states, self._setup.row_of[ids], shown)
        states, absent = np.zeros(count, STATE), np.ones(count, bool)
        raw(states)[ids], absent[ids] = raw(shown), False
        return states, np.concatenate(self._passages), absent

    def _bring_into_play(self) -> None:
        """Their rows may be those of a later frame, from before a state was restored."""
        limit = self._now - _ROUNDING * self._span
        first = self._stepper.in_play - self._first
        last = max(int(self._due[self._first :].searchsorted(limit, "right")), first)
        for table, unborn in self._unborn:
            raw(table)[first:last] = raw(unborn)[first:last]
        self._stepper.in_play, self._newly_due = self._first + last, self._first + first
        self._setup.bodies.scratch["passing"][self._newly_due : self._stepper.in_play] = 0

    def _waiting(self, emitter: _Emitter) -> np.ndarray:
        """The serials of those newly due, and of as many of the overdue as the rate allows."""
        rows, nozzle, began = emitter.rows, emitter.nozzle, self._now - self._span
        first, last = rows.searchsorted([self._newly_due, self._stepper.in_play])
        open_for = min(self._span, nozzle.emitter["end"] - began) - _ROUNDING * self._span
        rate = nozzle.samples.held("rate", np.array([began + open_for / 2.0]))[0]
        if open_for <= 0.0 or rate <= 0.0:
            return np.arange(first, last)
        overdue = np.flatnonzero(self._setup.bodies.states["born"][rows[:first]] == np.inf)
        return np.concatenate([overdue[: math.ceil(rate * open_for)], np.arange(first, last)])

    def _may_end(self, emitter: _Emitter) -> bool:
        return bool(emitter.zone.exists or emitter.nozzle.emitter["lifetime"] < np.inf)

    def _flights(self) -> Flights:
        (models, states, _), rows, span = self._setup.bodies, self._rows, self._span
        positions, velocities = states["position"][rows], states["velocity"][rows]
        pulls = 2.0 * (self._began - positions + velocities * span) / span**2
        sizes = models["radius"][rows], self._setup.bounds["groups"][rows]
        return Flights(rows, np.full(len(rows), span), positions, velocities, pulls, *sizes)

    def _pour(self, emitter: _Emitter, serials: np.ndarray, others: Flights) -> list[Launches]:
        """Those that find room."""
        settings, found, failures = emitter.nozzle.emitter, [], 0
        rows, oldest = emitter.rows[serials], self._span * (1.0 - _ROUNDING)
        youngest = min(max(self._now - settings["end"], 0.0), oldest)
        is_overdue = rows < self._newly_due
        base = _ATTEMPTS * math.ceil(self._now / self.snapshot.frame_duration - _ROUNDING)
        late = youngest + (oldest - youngest) * chance(settings["seed"], serials, -base, 1)[:, 0]
        ages = np.where(is_overdue, late, np.clip(self._now - self._due[rows], 0.0, oldest))
        lifts, refusals = _LIFTS * self._proudness(settings["body"]), np.zeros(len(rows), int)
        for attempt in range(_ATTEMPTS):
            if not len(serials) or failures == _PATIENCE:
                break
            launches = self._launch(
                emitter, serials, base + attempt, ages, lifts.take(refusals, mode="clip")
            )
            has_room, clear = self._vacancy.judge(launches, others, emitter.homes, self._frame)
            failures = 0 if has_room.any() else failures + 1
            if has_room.any():
                found.append(launches.take(has_room))
                others = others.joined(found[-1].flights)
            # One that would have hit something by now starts later, and hits it in the next frame.
            shares = clear * chance(settings["seed"], serials, -base - attempt - 1, 1)[:, 0]
            ages = np.where((clear > 0.0) & (clear < np.inf), ages * shares, ages)
            refusals += clear == 0.0
            serials, ages, refusals = (each[~has_room] for each in (serials, ages, refusals))
        return found

    def _proudness(self, body: int) -> float:
        """The most by which what touches of an emitter lies outside its faces."""
        if body == NO_BODY:
            return 0.0
        model = self._setup.bodies.models[self._setup.row_of[body]]
        is_smooth = model["is_round"] or model["kind"] <= SPHERES
        return float(model["margin"] + _PROUD * model["radius"] * is_smooth)

    def _launch(
        self,
        emitter: _Emitter,
        serials: np.ndarray,
        attempt: int,
        ages: np.ndarray,
        lifts: np.ndarray,
    ) -> Launches:
        rows, snapshot = emitter.rows[serials], self.snapshot
        given, models = self._setup.given[rows], self._setup.bodies.models
        radii, free = models["radius"][rows], models["free_movement"][rows]
        places, velocities, spins = emitter.nozzle.starts(
            serials, attempt, self._now - ages, radii + lifts
        )
        velocities = (velocities + given["velocity"]) * free
        spins = (spins + given["spin"]) * models["free_rotation"][rows]
        pulls = np.tile(self._gravity, (len(rows), 1))
        if not snapshot.reflect_only:
            motion = places, velocities, given["mass"], self._span / 2.0, self._gravity
            pulls += field_accelerations(snapshot.fields, self._frame - 0.5, *motion)
        decay = np.maximum(models["linear_damping"][rows] * ages, 1e-12)[:, None]
        pulls = pulls * free - velocities * models["linear_damping"][rows, None]
        pulls *= -np.expm1(-decay) / decay  # the mean, as damping takes hold
        gains = pulls * ages[:, None]
        ends = places + (velocities + gains / 2.0) * ages[:, None], velocities + gains
        turns = rotations.multiply(rotations.from_vectors(spins * ages[:, None]), given["rotation"])
        flights = Flights(rows, ages, *ends, pulls, radii, given["groups"])
        return Launches(flights, rotations.normalized(turns), spins)

    def _appear(self, launches: Launches) -> np.ndarray:
        """Returns knots at the frame's start, so that paths lead back through the emitter."""
        (models, states, _), bounds, flights = (
            self._setup.bodies,
            self._setup.bounds,
            launches.flights,
        )
        rows, span = flights.rows, np.full(len(flights.rows), self._span)
        states["motion"][rows], states["born"][rows] = DYNAMIC, self._now - flights.ages
        states["position"][rows], states["velocity"][rows] = flights.positions, flights.velocities
        states["rotation"][rows], states["spin"][rows] = launches.rotations, launches.spins
        states["basis"][rows] = rotations.to_matrices(launches.rotations).reshape(-1, 9)
        for name in ("applied_acceleration", "rest_acceleration"):
            states[name][rows] = self._gravity * models["free_movement"][rows]
        bounds["groups"][rows], bounds["moved"][rows] = flights.groups, True
        self._shown.append(rows)
        self._note(rows, flights.ages, is_end=False)
        knots = np.zeros(len(rows), KNOT)
        knots["time"], knots["body"] = self._frame - 1, models["id"][rows]
        knots["position"], knots["rotation"] = flights.earlier(span), launches.turned_back(span)
        knots["velocity"] = flights.velocities - flights.pulls * self._span
        knots["velocity_before"] = knots["velocity"]
        knots["spin"] = knots["spin_before"] = launches.spins
        return knots

    def _end(self, flights: Flights, events: list[Events]) -> Flights:
        """Removes those whose time is up or that have reached their zone. Returns the others."""
        ago, born = np.full(len(flights.rows), -1.0), self._setup.bodies.states["born"]
        numbers = self._setup.given["emitter"][flights.rows]
        for number, emitter in enumerate(self._emitters):
            if self._may_end(emitter) and len(own := np.flatnonzero(numbers == number)):
                lifetime = emitter.nozzle.emitter["lifetime"]
                late = self._now - born[flights.rows[own]] - lifetime
                ago[own] = np.where(late > -_ROUNDING * self._span, np.maximum(late, 0.0), -1.0)
                if emitter.zone.exists:
                    reached = emitter.zone.reached(flights.take(own), self._now, *self._log(events))
                    ago[own] = np.maximum(ago[own], reached)
        if not (ends := ago >= 0.0).any():
            return flights
        self._note(flights.rows[ends], np.minimum(ago, flights.ages)[ends], is_end=True)
        self._remove(flights.rows[ends])
        return flights.take(~ends)

    def _log(self, events: list[Events]) -> tuple[tuple, tuple]:
        """The events as a zone takes them."""
        knots = np.concatenate([np.zeros(0, KNOT), *(each[0] for each in events if len(each[0]))])
        hits = np.concatenate([np.zeros(0, IMPACT), *(each[1] for each in events if len(each[1]))])
        ago = [np.maximum(self._frame - each["time"], 0.0) * self._span for each in (knots, hits)]
        corners = self._setup.row_of[knots["body"]], ago[0], knots["position"]
        return corners, (np.column_stack([hits["first"], hits["second"]]), ago[1])

    def _remove(self, rows: np.ndarray) -> None:
        states, bounds, keys = (
            self._setup.bodies.states,
            self._setup.bounds,
            self._stepper.pair_keys(),
        )
        is_gone = np.zeros(len(bounds), bool)
        is_gone[rows] = True
        pairs = np.column_stack([keys >> 32, keys & 0xFFFFFFFF])
        states["rest_time"][pairs[is_gone[pairs].any(axis=1)]] = 0.0  # what rested on them wakes
        states["motion"][rows] = bounds["motion"][rows] = ABSENT
        bounds["groups"][rows], bounds["steps"][rows], bounds["moved"][rows] = 0, 0, True
        bounds["fat_low"][rows], bounds["fat_high"][rows] = np.inf, -np.inf

    def _note(self, rows: np.ndarray, ago: np.ndarray, is_end: bool) -> None:
        self._passages.append(passages := np.zeros(len(rows), PASSAGE))
        passages["time"] = self._frame - ago / self._span
        passages["body"], passages["is_end"] = self._setup.bodies.models["id"][rows], is_end
