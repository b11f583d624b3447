"""By how much a path misses a goal. The search and the panel both ask here. Plain NumPy."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..maths import rotations
from ..maths.arrays import directions, lengths
from ..model import Snapshot
from .paths import Path
from .problem import ANY, FACE, IMPACT, POINT, final_gravity, zenith_of

# What is wrong besides the distance and the angle.
NO_FAULT, STILL_MOVING, TOO_FEW_BOUNCES, TOO_MANY_BOUNCES = range(4)

# A body rests below this share of the speed that gravity gives it in a fall of its radius.
RESTING = 1e-3
_INSTANT = 1e-4  # ticks


class Miss(NamedTuple):
    residual: np.ndarray  # in tolerances; it changes smoothly with the start wherever the path does
    size: float  # likewise: the larger of the distance and the angle
    distance: float
    angle: float
    tilt: float  # the part of the angle by which the wrong side is up
    fault: int
    tick: float  # at which it was measured
    heading: np.ndarray = np.zeros(3)  # of the path there, if it may pass the point at any time

    @property
    def is_met(self) -> bool:
        return self.size <= 1.0 and self.fault == NO_FAULT


class Judge:
    def __init__(self, snapshot: Snapshot, centres: np.ndarray) -> None:
        """`centres` are those of mass, in the bodies' frames."""
        self.centres, self.zenith = centres, zenith_of(snapshot)
        self.gravity = float(lengths(final_gravity(snapshot)))
        self._snapshot = snapshot
        self._boxes = np.array([_box_of(each.vertices) for each in snapshot.shapes])
        self.radii = self._radii()

    def box(self, body: int) -> np.ndarray:
        """The lowest and the highest corner, from its centre of mass."""
        row = self._snapshot.bodies[body]
        return self._boxes[row["shape"]] * row["scale"] - self.centres[body]

    def resting_speeds(self, bodies: np.ndarray | int) -> np.ndarray:
        return RESTING * np.sqrt(self.gravity * self.radii[bodies])

    def miss(self, goal: np.void, path: Path) -> Miss:
        if goal["kind"] == POINT:
            return _passing(goal, path)
        if goal["kind"] == IMPACT:
            return _striking(goal, path)
        last, body = path.corners[-1], goal["body"]
        speed = lengths(last["velocity"]) + lengths(last["spin"]) * self.radii[body]
        fault = NO_FAULT if speed <= self.resting_speeds(body) else STILL_MOVING
        turn = rotations.normalized(last["rotation"].astype(float))
        is_face = goal["kind"] == FACE
        up = rotations.rotate(turn, self.up_of(goal))
        tilt = 2.0 * math.asin(min(lengths(up - self.zenith) / 2.0, 1.0))
        if is_face:
            residual = (up - self.zenith) / goal["angle"]
            return Miss(residual, tilt / goal["angle"], 0.0, tilt, tilt, fault, path.end)
        offset = last["position"] - rotations.rotate(turn, self.centres[body]) - goal["position"]
        twist = rotations.to_vectors(rotations.multiply(turn, rotations.inverse(goal["rotation"])))
        distance, angle = float(lengths(offset)), float(lengths(twist))
        residual = np.concatenate([offset / goal["distance"], twist / goal["angle"]])
        size = max(distance / goal["distance"], angle / goal["angle"])
        return Miss(residual, size, distance, angle, tilt, fault, path.end)

    def up_of(self, goal: np.void) -> np.ndarray:
        """The direction in the body's frame that is to end up pointing against gravity."""
        if goal["kind"] == FACE:
            return goal["up"]
        return rotations.rotate(rotations.inverse(goal["rotation"]), self.zenith)

    def _radii(self) -> np.ndarray:
        """Of spheres about the centres of mass that hold the bodies."""
        bodies, shapes = self._snapshot.bodies, self._snapshot.shapes
        uses = np.column_stack([bodies["shape"], self.centres / bodies["scale"][:, None]])
        uses, use_of = np.unique(uses.round(9), axis=0, return_inverse=True)
        radii = [
            lengths(shapes[int(use[0])].vertices - use[1:]).max() + shapes[int(use[0])].margin
            for use in uses
        ]
        return np.array(radii)[use_of.ravel()] * bodies["scale"]


def _box_of(vertices: np.ndarray) -> np.ndarray:
    return np.stack([vertices.min(axis=0), vertices.max(axis=0)])


def _passing(goal: np.void, path: Path) -> Miss:
    """With a tick and bounces, a fourth residual is how far outside its flight that tick lies."""
    first, last, fault, outside = 0.0, path.end, NO_FAULT, 0.0
    heading = np.zeros(3)
    if (bounces := goal["bounces"]) != ANY:
        times = np.concatenate([[0.0], path.impacts["time"], [max(path.end, goal["tick"])]])
        if bounces > len(path.impacts):
            first, fault = path.end, TOO_FEW_BOUNCES
        else:
            first, last = times[bounces : bounces + 2]
    if (tick := goal["tick"]) == ANY:
        tick = path.nearest(goal["position"], first, last)
        if first < tick - _INSTANT and tick + _INSTANT < last:
            heading = directions(np.diff(path.centres(tick + np.array([0, _INSTANT])), axis=0)[0])
    elif bounces != ANY and not first <= tick <= last:
        fault = fault or (TOO_FEW_BOUNCES if tick < first else TOO_MANY_BOUNCES)
        ends = path.centres(np.array([tick, np.clip(tick, first, last)]))
        outside = float(lengths(ends[0] - ends[1]))
    offset = path.centres(np.array([tick]))[0] - goal["position"]
    return _by_distance(goal, np.append(offset, outside), fault, tick)._replace(heading=heading)


def _striking(goal: np.void, path: Path) -> Miss:
    if goal["bounces"] >= len(path.impacts):
        offset = path.corners["position"][-1] - goal["position"]
        return _by_distance(goal, offset, TOO_FEW_BOUNCES, path.end)
    impact = path.impacts[goal["bounces"]]
    return _by_distance(goal, impact["point"] - goal["position"], NO_FAULT, impact["time"])


def _by_distance(goal: np.void, offset: np.ndarray, fault: int, tick: float) -> Miss:
    distance, unit = float(lengths(offset[:3])), goal["distance"]
    return Miss(offset / unit, distance / unit, distance, 0.0, 0.0, fault, float(tick))
