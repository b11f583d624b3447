"""Runs a snapshot, one frame at a time."""

from __future__ import annotations

import math

import numpy as np

from ..maths.arrays import lengths
from ..model import IMPACT, KNOT, STATE, Frame, Snapshot, Start
from ..shapes.prepared import ShapeCache
from ..solver.tables import StepContext
from ..world import tuning
from ..world.bodies import DORMANT, DYNAMIC, STATIC
from ..world.state import WorldState
from ..world.tolerances import OVERLAP
from .fields import field_accelerations
from .kinematics import Kinematics
from .setup import set_up
from .stepper import Stepper

_STIRRING = 0.02  # a pull that has changed by this share wakes a resting body


class Simulation:
    """The same snapshot always gives the same frames, bit for bit, on any number of threads."""

    def __init__(
        self, snapshot: Snapshot, threads: int = 1, cache: ShapeCache | None = None
    ) -> None:
        self._snapshot = snapshot
        shapes, bodies, self._bounds, centres, rooms = set_up(snapshot, cache or ShapeCache())
        self._models, self._states = models, states = bodies.models, bodies.states
        self._gravity = np.array(snapshot.gravity, np.float64) * (not snapshot.reflect_only)
        states["applied_acceleration"] = self._gravity * models["free_movement"]
        states["rest_acceleration"] = states["applied_acceleration"]
        self._dynamic = np.flatnonzero(models["simulated"])
        self._radii = models["radius"][self._dynamic]
        self._natural_rate = 0.0  # natural times in a second, for a typical body
        if len(self._dynamic):
            self._natural_rate = math.sqrt(lengths(self._gravity) / np.median(self._radii))
        self._kinematics = Kinematics(snapshot, bodies, centres)
        self._stepper = Stepper(shapes, bodies, self._bounds, snapshot.use_boxes, max(threads, 1))
        self._frame = 0
        self._kinematics.arrive(0.0)
        set_aside = self._set_aside_strays(undo=False)
        first = self._result([], [], [set_aside])
        self.start = Start(first, centres, self._start_overlaps(), rooms)

    def state(self) -> WorldState:
        return self._stepper.state(self._frame)

    def restore(self, state: WorldState) -> None:
        self._frame = state.frame
        self._stepper.restore(state)

    def advance(self) -> Frame:
        knots, impacts, set_aside = [], [], []
        steps, merged = self._steps_in_frame()
        for step in range(steps):
            context = self._context(self._frame + step / steps, steps, merged)
            end = self._frame + (step + 1) / steps
            self._kinematics.drive(context.start, end, context.duration)
            self._apply_fields(context)
            more_knots, more_impacts = self._stepper.step(context)
            knots.append(more_knots)
            impacts.append(more_impacts)
            self._kinematics.arrive(end)
            set_aside.append(self._set_aside_strays(undo=True))
        self._frame += 1
        return self._result(knots, impacts, set_aside)

    def _context(self, start: float, steps: int, merged: int) -> StepContext:
        snapshot = self._snapshot
        return StepContext(
            float(start),
            snapshot.frame_duration / steps,
            1.0 / snapshot.frame_duration,
            float(snapshot.quality),
            merged,
            bool(snapshot.reflect_only),
            bool(snapshot.use_boxes),
        )

    def _steps_in_frame(self) -> tuple[int, int]:
        """Enough for the typical body, and how many ordinary steps each stands for.

        An island with smaller or faster bodies divides them again.
        """
        seconds, quality = self._snapshot.frame_duration, self._snapshot.quality
        if seconds <= 0 or not len(self._dynamic):
            return 0, 1
        haste = lengths(self._states["velocity"][self._dynamic]) / self._radii
        rank = int(0.9 * (len(haste) - 1))
        for_speed = np.partition(haste, rank)[rank] / tuning.TRAVEL_PER_STEP
        per_second = max(1.0 / tuning.LONGEST_STEP, self._natural_rate / tuning.STEP, for_speed)
        multiple = self._kinematics.steps_per_frame
        wanted = min(per_second * seconds, tuning.MOST_STEPS) * quality
        steps = multiple * max(1, math.ceil(wanted / multiple - 1e-6))
        # Finding pairs is most of a calm crowd's cost. Its substeps stay as many.
        calm = len(haste) > tuning.LARGE_CROWD and 4 * for_speed < per_second
        return (steps // 2, 2) if calm and steps % (2 * multiple) == 0 else (steps, 1)

    def _apply_fields(self, context: StepContext) -> None:
        snapshot, states = self._snapshot, self._states
        if snapshot.reflect_only or snapshot.fields.shape[1] == 0:
            return
        chosen = np.flatnonzero(states["motion"] >= DORMANT)
        pull = self._gravity + field_accelerations(
            snapshot.fields,
            context.start + 0.5 * context.duration * context.frames_per_second,
            states["position"][chosen],
            states["velocity"][chosen],
            snapshot.bodies["mass"][chosen],
            context.duration,
            self._gravity,
        )
        pull *= self._models["free_movement"][chosen]
        states["applied_acceleration"][chosen] = pull
        stirred = ~(
            lengths(pull - states["rest_acceleration"][chosen]) <= _STIRRING * lengths(pull)
        )
        states["rest_time"][chosen[stirred]] = 0.0
        states["rest_acceleration"][chosen[stirred]] = pull[stirred]

    def _set_aside_strays(self, undo: bool) -> np.ndarray:
        """Freezes the bodies that have gone NaN or are leaving the world, at their last pose."""
        states, radii = self._states, self._models["radius"]
        with np.errstate(over="ignore", invalid="ignore"):
            extent = lengths(states["position"]) + lengths(states["velocity"])
            extent += (lengths(states["spin"]) + states["rotation"][:, 0]) * radii
        lost = ~(extent < tuning.EDGE_OF_WORLD * radii) & (states["motion"] == DYNAMIC)
        strays = np.flatnonzero(lost)
        if len(strays):
            if undo:
                self._stepper.undo_step(strays)
            else:
                states["position"][strays] = np.nan_to_num(
                    states["position"][strays], posinf=0, neginf=0
                )
            states["motion"][strays] = STATIC
            states["velocity"][strays] = states["spin"][strays] = 0.0
            self._bounds["groups"][strays], self._bounds["moved"][strays] = 0, True
        return strays

    def _start_overlaps(self) -> np.ndarray:
        steps, merged = self._steps_in_frame()
        if steps == 0:
            return np.zeros((0, 2), np.int32)
        pair_ids = self._stepper.survey(self._context(0.0, steps, merged))
        _, pairs, contacts = self._stepper.world
        both = np.stack([pairs["first"][pair_ids], pairs["second"][pair_ids]], axis=1)
        limits = OVERLAP * pairs["scale_length"][pair_ids]
        counts, starts = pairs["contact_count"][pair_ids], pairs["first_contact"][pair_ids]
        overlapping = pairs["tangled"][pair_ids]
        for rank in range(counts.max(initial=0)):
            gaps = contacts["gap"][starts + np.minimum(rank, counts - 1)]
            overlapping |= (counts > 0) & (gaps < -limits)
        return both[overlapping]

    def _result(
        self, knots: list[np.ndarray], impacts: list[np.ndarray], set_aside: list[np.ndarray]
    ) -> Frame:
        states = np.empty(len(self._states), STATE)
        for name in ("position", "rotation", "velocity", "spin"):
            states[name] = self._states[name]
        strays = np.concatenate([np.zeros(0, np.int32), *set_aside]).astype(np.int32)
        all_knots, all_impacts = _joined(knots, KNOT), _joined(impacts, IMPACT)
        if len(strays):
            all_knots = all_knots[~np.isin(all_knots["body"], strays)]
        by_time = np.lexsort((all_impacts["second"], all_impacts["first"], all_impacts["time"]))
        by_body = np.lexsort((all_knots["time"], all_knots["body"]))
        return Frame(states, all_knots[by_body], all_impacts[by_time], strays)


def _joined(parts: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
    parts = [part for part in parts if len(part)]
    return np.concatenate(parts) if parts else np.zeros(0, dtype)
