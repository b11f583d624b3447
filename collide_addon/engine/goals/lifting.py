"""First throws for bodies that are to fall into given poses. Plain NumPy."""

from __future__ import annotations

import numpy as np

from ..maths import rotations
from ..maths.arrays import directions, lengths
from .misses import Judge
from .problem import posed

_HEIGHT = 4.0  # radii of the largest
_SPACING = 1.1  # on the radii of two that start one above the other
_TURN = np.pi  # radians in its fall


def lifted(
    starts: np.ndarray, goals: np.ndarray, judge: Judge, height: float, rng: np.random.Generator
) -> np.ndarray:
    """Each is at least that high above its goal, clear of the others, and turns as it falls."""
    offsets, radii = judge.centres[goals["body"]], judge.radii[goals["body"]]
    ends = goals["position"] + rotations.rotate(goals["rotation"], offsets)
    centres = ends + (height or _HEIGHT * radii.max()) * judge.zenith
    order = np.argsort((ends @ judge.zenith / radii.min()).round(), kind="stable")
    for count, row in enumerate(order):
        below = order[:count]
        while (
            lengths(centres[below] - centres[row]) < _SPACING * (radii[below] + radii[row])
        ).any():
            centres[row] += judge.zenith * radii[row] / 2.0
    seconds = np.sqrt(2.0 * lengths(centres - ends) / judge.gravity)[:, None]
    turns = directions(rng.normal(size=(len(starts), 3))) * _TURN
    starts = starts.copy()
    starts["velocity"], starts["spin"], starts["may_calm"] = 0.0, turns / seconds, True
    turned = rotations.multiply(rotations.from_vectors(-turns), goals["rotation"])
    return posed(starts, centres - rotations.rotate(turned, offsets), turned)
