"""The animation of many bodies at any time in one frame: `stepping/arcs.py`, in plain NumPy.

A motion here is (..., 2, 3): that of the centre of mass, and then the turn about it.
"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from .arrays import directions, dots, lengths
from .rotations import from_vectors, inverse, multiply, to_vectors

_SMOOTH = 0.4  # the most that the fourth difference is of the second, where there is no corner
_JUMP_BENDS, _JUMP_STEPS = 10.0, 0.05  # a jump leaves the curve by more than these together
_NOISE = 1e-5  # of single precision, as a share of a position or in radians
_ROUNDING = 1e-9  # samples


class Samples(NamedTuple):
    """Of some bodies, evenly through one frame and at both its ends."""

    centres: np.ndarray  # (bodies, samples, 3) of mass
    rotations: np.ndarray  # (bodies, samples, 4)

    def steps(self) -> np.ndarray:
        """(bodies, samples - 1, 2, 3) the shift and the turn from each sample to the next."""
        turns = turn_between(self.rotations[:, :-1], self.rotations[:, 1:])
        return np.stack([np.diff(self.centres, axis=1), turns], axis=2)

    def moves(self) -> np.ndarray:
        shifts, turns = ((each != each[:, :1]).any(axis=(1, 2)) for each in self)
        return shifts | turns

    def without_jumps(self) -> tuple[Samples, np.ndarray]:
        """A constant key at a frame's end breaks the path there. These lead where it was heading.

        Also gives which ones had such a jump.
        """
        steps = self.steps()
        if steps.shape[1] < 4:
            return self, np.zeros(len(steps), bool)
        expected = 3.0 * (steps[:, -2] - steps[:, -3]) + steps[:, -4]
        usual = _JUMP_BENDS * lengths(np.diff(steps[:, :-1], axis=1)).max(axis=1)
        usual += _JUMP_STEPS * lengths(steps[:, :-1]).max(axis=1)
        usual[:, 0] += _NOISE * lengths(self.centres[:, -1])
        usual[:, 1] += _NOISE
        jumps: np.ndarray = np.any(lengths(steps[:, -1] - expected) > usual, axis=1)
        centres, rotations = self.centres.copy(), self.rotations.copy()
        centres[jumps, -1] = centres[jumps, -2] + expected[jumps, 0]
        rotations[jumps, -1] = multiply(from_vectors(expected[jumps, 1]), rotations[jumps, -2])
        return Samples(centres, rotations), jumps


def turn_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The shortest rotations from one to the other, as world axes times radians."""
    return to_vectors(multiply(end, inverse(start)))


class Course:
    """A polynomial through the frame's samples or, where they have a corner, straight lines."""

    def __init__(self, samples: Samples, seconds: float) -> None:
        self._samples, self._steps = samples, samples.steps()
        self._pieces = self._steps.shape[1]
        self._rate = self._pieces / seconds
        self._is_smooth = np.zeros((len(self._steps), 2, 1), bool)
        if self._pieces == 4:
            bends = np.diff(self._steps, axis=1)
            fourth = lengths(bends[:, 0] + bends[:, 2] - 2.0 * bends[:, 1])
            self._is_smooth[..., 0] = fourth < _SMOOTH * lengths(bends).max(axis=1)

    def pose(self, share: float) -> tuple[np.ndarray, np.ndarray]:
        """Centres of mass and rotations, at that share of the frame."""
        (centres, rotations), sample = self._samples, round(share * self._pieces)
        if abs(share * self._pieces - sample) < _ROUNDING:
            return centres[:, sample], rotations[:, sample]
        rest = self._mix(
            _weights(self._pieces, share) - _weights(self._pieces, sample / self._pieces)
        )
        turned = multiply(from_vectors(rest[:, 1]), rotations[:, sample])
        return centres[:, sample] + rest[:, 0], turned

    def speeds(self, share: float, arriving: bool) -> np.ndarray:
        """Velocity and spin. At a corner, those before it if `arriving`, else those after."""
        return self._mix(_slopes(self._pieces, share, arriving)) * self._rate

    def travel(self, start: float, end: float) -> np.ndarray:
        """The shift, and the turn about one axis, that lead exactly from one pose to the other."""
        travel = self._mix(_weights(self._pieces, end) - _weights(self._pieces, start))
        turn = turn_between(self.pose(start)[1], self.pose(end)[1])
        axes = directions(turn)
        whole_turns = np.rint(dots(travel[:, 1] - turn, axes) / math.tau)
        travel[:, 1] = turn + axes * (math.tau * whole_turns)[:, None]
        return travel

    def _mix(self, weights: np.ndarray) -> np.ndarray:
        """Sums the steps from sample to sample, by the straight and the smooth weights."""
        total = np.zeros((len(self._steps), 2, 3))
        for piece, (straight, smooth) in enumerate(weights.T):
            total += self._steps[:, piece] * np.where(self._is_smooth, smooth, straight)
        return total


@functools.cache
def _polynomials(pieces: int) -> list[np.polynomial.Polynomial]:
    """For each step, the curve through samples that are 0 before it and 1 after."""
    samples = np.arange(pieces + 1.0)
    return [np.polynomial.Polynomial.fit(samples, samples > k, pieces) for k in range(pieces)]


@functools.lru_cache(maxsize=256)
def _weights(pieces: int, share: float) -> np.ndarray:
    straight = np.clip(share * pieces - np.arange(pieces), 0.0, 1.0)
    return np.array([straight, [each(share * pieces) for each in _polynomials(pieces)]])


@functools.lru_cache(maxsize=256)
def _slopes(pieces: int, share: float, arriving: bool) -> np.ndarray:
    piece = math.floor(share * pieces + (-_ROUNDING if arriving else _ROUNDING))
    smooth = [each.deriv()(share * pieces) for each in _polynomials(pieces)]
    return np.array([np.arange(pieces) == piece, smooth])
