"""Throws that move as a known one does, and so need no search. Plain NumPy.

Rounding makes each differ a little from its model, and a tumble can magnify that, so they are tried
like any other.
"""

from __future__ import annotations

import numpy as np

from ..maths import rotations
from ..maths.arrays import directions, dots, lengths
from ..model import Shape
from .misses import Judge
from .paths import Path
from .problem import POSE, posed

SAME_SIDE = 0.02  # radians of tilt within which a turn about the vertical does the rest
# How far a throw may be shifted if its body is not free to move: by its diameter, or by this share
# of the way to its target. And by how many radians it may be turned.
MOST_SHIFT, MOST_TURN = 0.25, np.pi / 3.0

_ALIKE = 2e-5  # share of its radius within which a turned shape is the same
_MOST_TURNS = 512  # that are checked
_ASKEW = np.array([[0.5377, 0.8339, -0.2588], [0.8622, -0.3188, 0.4077]])  # like no shape's axes


def symmetries(shape: Shape, centre: np.ndarray) -> np.ndarray:
    """(n, 4) turns about the centre that leave the shape in its place, the identity among them."""
    has_spheres = len(shape.leaves) > 1 and shape.leaves_touch
    points = np.unique(shape.leaves[:, :3] if has_spheres else shape.vertices, axis=0) - centre
    radii = lengths(points)
    points, radii = points / radii.max(), radii / radii.max()
    ordered = np.sort(radii)
    peers = ordered.searchsorted(radii + _ALIKE) - ordered.searchsorted(radii - _ALIKE)
    first = int(np.where(radii > 0.5, peers, len(points) + 1).argmin())
    across = lengths(np.cross(points, points[first]))
    second = int(np.where(across > 0.5 * across.max(), peers, len(points) + 1).argmin())
    # A symmetry takes these two to points as far from the centre and from each other.
    firsts, seconds = (points[np.abs(radii - radii[at]) < _ALIKE] for at in (first, second))
    firsts = firsts[:_MOST_TURNS]
    rows, columns = np.nonzero(np.abs(firsts @ seconds.T - points[first] @ points[second]) < _ALIKE)
    images = _frames(firsts[rows[:_MOST_TURNS]], seconds[columns[:_MOST_TURNS]])
    turns = images @ _frames(points[first], points[second]).T
    shadows = np.sort(points @ _ASKEW.T, axis=0)
    kept = [
        turn
        for turn in turns
        if np.abs(np.sort(points @ (_ASKEW @ turn).T, axis=0) - shadows).max() < 4.0 * _ALIKE
    ]
    return rotations.from_matrices(np.array([np.eye(3), *kept]))


def _frames(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    x, z = directions(first), directions(np.cross(first, second))
    return np.stack([x, np.cross(z, x), z], axis=-1)


class Shortcuts:
    """For one body with one goal of rest."""

    def __init__(self, goal: np.void, own: np.ndarray, turns: np.ndarray, judge: Judge) -> None:
        """`own` is the user's start."""
        self._goal, self._turns, self._zenith = goal, turns, judge.zenith
        self._centre, self._radius = judge.centres[goal["body"]], judge.radii[goal["body"]]
        self._ups = rotations.rotate(turns, judge.up_of(goal))
        self.are_many = bool(np.ptp(self._ups, axis=0).max() > SAME_SIDE)  # sides that it can swap
        self._own, way = own, lengths(goal["position"] - own["position"][0])
        self._most_shift = max(2.0 * self._radius, MOST_SHIFT * way)

    def corrected(
        self, starts: np.ndarray, path: Path, may_shift: bool, rng: np.random.Generator
    ) -> np.ndarray | None:
        """A start that should end nearer to the goal than that one did, if there is any."""
        goal, last = self._goal, path.corners[-1]
        end = rotations.normalized(last["rotation"].astype(float))
        tilts = lengths(rotations.rotate(end, self._ups) - self._zenith)
        fitting = np.flatnonzero(tilts < (SAME_SIDE if goal["kind"] == POSE else goal["angle"]))
        if not len(fitting):
            return None
        if goal["kind"] != POSE:
            return None if fitting[0] == 0 else self._relabelled(starts, rng.choice(fitting))
        ends = rotations.multiply(end, self._turns[fitting])
        yaws = dots(
            rotations.to_vectors(rotations.multiply(goal["rotation"], rotations.inverse(ends))),
            self._zenith,
        )
        best = int(np.abs(yaws).round(4).argmin())
        relabelled = self._relabelled(starts, fitting[best]) if fitting[best] else starts
        if starts["may_move"][0]:
            return self._carried(relabelled, last["position"], yaws[best] * starts["may_turn"][0])
        if may_shift and abs(yaws[best]) <= MOST_TURN:
            shifted = self._carried(relabelled, last["position"], yaws[best])
            if self._is_slight(shifted):
                shifted["is_shifted"] = True
                return shifted
        return relabelled if fitting[best] else None

    def _is_slight(self, starts: np.ndarray) -> bool:
        """Whether it starts about where and as the user has it, however its sides are swapped."""
        own, turn = self._own[0], starts["rotation"][0]
        shift = starts["position"][0] + rotations.rotate(turn, self._centre)
        shift -= own["position"] + rotations.rotate(own["rotation"], self._centre)
        likeness = np.abs(rotations.multiply(own["rotation"], self._turns) @ turn).max()
        return bool(lengths(shift) <= self._most_shift and likeness >= np.cos(MOST_TURN / 2.0))

    def _relabelled(self, starts: np.ndarray, index: int) -> np.ndarray:
        turns = rotations.multiply(starts["rotation"], self._turns[index])
        shifts = rotations.rotate(starts["rotation"], self._centre)
        shifts -= rotations.rotate(turns, self._centre)
        is_centred = lengths(self._centre) < _ALIKE * self._radius
        return posed(starts, starts["position"] + (0.0 if is_centred else shifts), turns)

    def _carried(self, starts: np.ndarray, end: np.ndarray, yaw: float) -> np.ndarray:
        """The whole throw, turned about the vertical and shifted so that it ends on the target."""
        goal, turn, starts = self._goal, rotations.from_vectors(yaw * self._zenith), starts.copy()
        shift = goal["position"] + rotations.rotate(goal["rotation"], self._centre) - end
        shift -= dots(shift, self._zenith) * self._zenith
        for name in ("velocity", "spin"):
            starts[name] = rotations.rotate(turn, starts[name])
        positions = end + shift + rotations.rotate(turn, starts["position"] - end)
        return posed(starts, positions, rotations.multiply(turn, starts["rotation"]))
