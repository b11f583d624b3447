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
from .problem import POSE, posed

SAME_SIDE = 0.02  # radians of tilt within which a turn about the vertical does the rest
# How far a throw is usually shifted, if its body is not free to move: by up to its diameter, or
# this share of the way to its target. And by how many radians it is turned.
MOST_SHIFT, MOST_TURN = 0.25, np.pi / 3.0
MOST_STRAIN = 3.0  # times as much, where that will not do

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
    kept = [turn for turn in kept if np.abs(turn - np.eye(3)).max() > 10.0 * _ALIKE]
    return rotations.from_matrices(np.array([np.eye(3), *kept]))


def _frames(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    x, z = directions(first), directions(np.cross(first, second))
    return np.stack([x, np.cross(z, x), z], axis=-1)


class Shortcuts:
    """For one body with one goal of rest. Starts have a row for each of many throws."""

    def __init__(
        self,
        goal: np.void,
        own: np.void,
        turns: np.ndarray,
        judge: Judge,
        ground: np.ndarray,
        slack: float,
    ) -> None:
        """`own` is the user's start. A body may end `slack` radians from a pose's tilt."""
        self._goal, self._turns, self._ground = goal, turns, ground
        self._is_level = bool((ground == judge.zenith).all())  # or no turn leaves a throw as it is
        self._centre, self._radius = judge.centres[goal["body"]], judge.radii[goal["body"]]
        up = rotations.rotate(rotations.inverse(goal["rotation"]), ground)
        self._ups = rotations.rotate(turns, up if goal["kind"] == POSE else goal["up"])
        self.are_many = bool(np.ptp(self._ups, axis=0).max() > SAME_SIDE)  # sides that it can swap
        self._slack = slack if goal["kind"] == POSE else goal["angle"]
        self._own, way = own, lengths(goal["position"] - own["position"])
        self._alike = rotations.multiply(own["rotation"], turns)
        self.most_shift = max(2.0 * self._radius, MOST_SHIFT * way)

    def corrected(
        self, starts: np.ndarray, ends: np.ndarray, most_strain: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Starts that should end nearer to the goal than those did, and which of them differ.

        `ends` are the last corners of their paths. With a `most_strain` of 0 nothing is shifted.
        """
        goal, own, turns = (
            self._goal,
            self._own,
            rotations.normalized(ends["rotation"].astype(float)),
        )
        fits = self.tilts(turns) < self._slack
        can_fit = fits.any(axis=1)
        if goal["kind"] != POSE:
            sides = np.where(fits[:, 0] | ~can_fit, 0, (fits * rng.random(fits.shape)).argmax(1))
            return self._relabelled(starts, sides), sides > 0
        back = rotations.inverse(rotations.multiply(turns[:, None], self._turns))
        yaws = dots(rotations.to_vectors(rotations.multiply(goal["rotation"], back)), self._ground)
        sides = np.where(fits, np.abs(yaws).round(4), np.inf).argmin(axis=1)
        starts, yaws = self._relabelled(starts, sides), yaws[np.arange(len(sides)), sides]
        may_shift = most_strain > 0.0 and own["may_shift"]
        if not (may_shift or own["may_move"]):
            return starts, sides > 0
        may_yaw = (may_shift or own["may_turn"]) and self._is_level
        carried = self._carried(starts, ends["position"], yaws * may_yaw)
        carried["is_shifted"] |= may_shift and not (own["may_move"] and own["may_turn"])
        is_carried = can_fit & (self.strains(carried) <= max(most_strain, 1.0))
        starts[is_carried] = carried[is_carried]
        return starts, is_carried | (sides > 0)

    def tilts(self, turns: np.ndarray) -> np.ndarray:
        """(turns, sides) about how many radians each is from the goal's, were sides swapped."""
        return lengths(rotations.rotate(turns[:, None], self._ups) - self._ground)

    def strains(self, starts: np.ndarray) -> np.ndarray:
        """The share that they use of the usual shift or turn, however sides are swapped."""
        own, turns = self._own, starts["rotation"]
        shifts = starts["position"] + rotations.rotate(turns, self._centre)
        shifts -= own["position"] + rotations.rotate(own["rotation"], self._centre)
        angles = 2.0 * np.arccos(np.minimum(np.abs(turns @ self._alike.T).max(axis=-1), 1.0))
        return np.maximum(
            lengths(shifts) / self.most_shift * ~own["may_move"],
            angles / MOST_TURN * ~own["may_turn"],
        )

    def _relabelled(self, starts: np.ndarray, sides: np.ndarray) -> np.ndarray:
        starts, own = starts.copy(), starts[sides > 0]
        if not len(own):
            return starts
        turns = rotations.multiply(own["rotation"], self._turns[sides[sides > 0]])
        shifts = rotations.rotate(own["rotation"], self._centre)
        shifts -= rotations.rotate(turns, self._centre)
        is_centred = lengths(self._centre) < _ALIKE * self._radius
        starts[sides > 0] = posed(own, own["position"] + (0.0 if is_centred else shifts), turns)
        return starts

    def _carried(self, starts: np.ndarray, ends: np.ndarray, yaws: np.ndarray) -> np.ndarray:
        """The whole throws, turned about the vertical and shifted to end on the target."""
        goal, starts = self._goal, starts.copy()
        turns = rotations.from_vectors(yaws[:, None] * self._ground)
        shifts = goal["position"] + rotations.rotate(goal["rotation"], self._centre) - ends
        shifts -= dots(shifts, self._ground)[:, None] * self._ground
        for name in ("velocity", "spin"):
            starts[name] = rotations.rotate(turns, starts[name])
        positions = ends + shifts + rotations.rotate(turns, starts["position"] - ends)
        return posed(starts, positions, rotations.multiply(turns, starts["rotation"]))
