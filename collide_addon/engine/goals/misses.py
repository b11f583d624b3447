"""By how much a path misses a goal. The search and the panel both ask here. Plain NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..maths import rotations
from ..maths.arrays import directions, lengths
from ..model import Snapshot
from .paths import Path
from .problem import ANY, FACE, IMPACT, POINT, are_at_rest, final_gravity, joined, zenith_of

# What is wrong besides the distance and the angle.
NO_FAULT, STILL_MOVING, TOO_FEW_BOUNCES, TOO_MANY_BOUNCES, UNSUPPORTED = range(5)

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
        return self.misses(np.array([goal]), [path])[0]

    def misses(self, goals: np.ndarray, paths: Sequence[Path]) -> list[Miss]:
        """Of each goal by its path."""
        rows = np.flatnonzero(are_at_rest(goals)).tolist()
        resting = iter(self._resting(goals[rows], [paths[row] for row in rows]) if rows else ())
        ways = {POINT: _passing, IMPACT: _striking}
        return [
            ways[kind](goals[row], paths[row]) if kind in ways else next(resting)
            for row, kind in enumerate(goals["kind"].tolist())
        ]

    def up_of(self, goals: np.ndarray | np.void) -> np.ndarray:
        """The direction in the body's frame that is to end up pointing against gravity."""
        of_pose = rotations.rotate(rotations.inverse(goals["rotation"]), self.zenith)
        return np.where((goals["kind"] == FACE)[..., None], goals["up"], of_pose)

    def _resting(self, goals: np.ndarray, paths: Sequence[Path]) -> list[Miss]:
        last, bodies = joined([path.corners[-1:] for path in paths]), goals["body"]
        speeds = top_speeds(last, self.radii[bodies])
        for row in np.flatnonzero(last["time"] > goals["rests_by"]).tolist():
            late = paths[row].corners[paths[row].corners["time"] >= goals["rests_by"][row]]
            speeds[row] = top_speeds(late, self.radii[bodies[row]]).max()
        faults = np.where(speeds <= self.resting_speeds(bodies), NO_FAULT, STILL_MOVING)
        turns, is_pose = rotations.normalized(last["rotation"].astype(float)), goals["kind"] != FACE
        leans = rotations.rotate(turns, self.up_of(goals)) - self.zenith
        tilts = 2.0 * np.arcsin(np.minimum(lengths(leans) / 2.0, 1.0))
        origins = last["position"] - rotations.rotate(turns, self.centres[bodies])
        offsets = (origins - goals["position"]) * is_pose[:, None]
        twists = rotations.multiply(turns, rotations.inverse(goals["rotation"]))
        twists = np.where(is_pose[:, None], rotations.to_vectors(twists), leans)
        distances, angles = lengths(offsets), np.where(is_pose, lengths(twists), tilts)
        residuals = np.hstack(
            [offsets / goals["distance"][:, None], twists / goals["angle"][:, None]]
        )
        sizes = np.maximum(distances / goals["distance"], angles / goals["angle"])
        numbers = sizes, distances, angles, tilts, faults, last["time"]
        return [*map(Miss, residuals, *(each.tolist() for each in numbers))]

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


def top_speeds(states: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Of any point within those radii."""
    return lengths(states["velocity"]) + lengths(states["spin"]) * radii


def _box_of(vertices: np.ndarray) -> np.ndarray:
    return np.stack([vertices.min(axis=0), vertices.max(axis=0)])


def _passing(goal: np.void, path: Path) -> Miss:
    """With a tick and bounces, a fourth residual is how far outside its flight that tick lies."""
    first, last, fault, outside = 0.0, path.end, NO_FAULT, 0.0
    if (bounces := goal["bounces"]) != ANY:
        times = np.concatenate([[0.0], path.impacts["time"], [max(path.end, goal["tick"])]])
        if bounces > len(path.impacts):
            first, fault = path.end, TOO_FEW_BOUNCES
        else:
            first, last = times[bounces : bounces + 2]
    if (tick := goal["tick"]) == ANY:
        tick, offset, way = path.nearest(goal["position"], first, last)
        miss = _by_distance(goal, np.append(offset, 0.0), fault, tick)
        is_passing = first < tick - _INSTANT and tick + _INSTANT < last
        return miss._replace(heading=directions(way)) if is_passing else miss
    if bounces != ANY and not first <= tick <= last:
        fault = fault or (TOO_FEW_BOUNCES if tick < first else TOO_MANY_BOUNCES)
        ends = path.centres(np.array([tick, np.clip(tick, first, last)]))
        outside = float(lengths(ends[0] - ends[1]))
    offset = path.centres(np.array([tick]))[0] - goal["position"]
    return _by_distance(goal, np.append(offset, outside), fault, tick)


def _striking(goal: np.void, path: Path) -> Miss:
    if goal["bounces"] >= len(path.impacts):
        offset = path.corners["position"][-1] - goal["position"]
        return _by_distance(goal, offset, TOO_FEW_BOUNCES, path.end)
    impact = path.impacts[goal["bounces"]]
    return _by_distance(goal, impact["point"] - goal["position"], NO_FAULT, impact["time"])


def _by_distance(goal: np.void, offset: np.ndarray, fault: int, tick: float) -> Miss:
    distance, unit = float(lengths(offset[:3])), goal["distance"]
    return Miss(offset / unit, distance / unit, distance, 0.0, 0.0, fault, float(tick))
