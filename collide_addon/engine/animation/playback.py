"""Poses between two whole frames, from their states and the knots between. Plain NumPy."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths import rotations
from ..model import STATE, Frame


class _End(NamedTuple):
    """One end of a smooth piece of path. Time is in seconds since the earlier frame."""

    time: np.ndarray
    position: np.ndarray
    rotation: np.ndarray
    velocity: np.ndarray
    spin: np.ndarray


def between(
    before: Frame,
    after: Frame,
    frame: int,
    bodies: np.ndarray,
    times: np.ndarray,
    frame_duration: float | np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The centre of mass and rotation of `bodies[i]` at `times[i]`, in [frame, frame + 1).

    Free flight is exact, and so is spin about a fixed axis, however many turns a frame holds.
    """
    fractions, seconds = times - frame, np.broadcast_to(frame_duration, times.shape)[:, None]
    left = _from_states(before.states[bodies], 0.0)
    right = _from_states(after.states[bodies], seconds)
    knots = after.knots
    if len(knots):
        knot_fractions = np.clip(knots["time"] - frame, 0.0, 1.0)
        # Complex numbers sort by their real part, then their imaginary part, as knots are sorted.
        keys = knots["body"] + 1j * knot_fractions
        following = np.searchsorted(keys, bodies + 1j * fractions, side="right")
        for end, nearest, suffix in ((left, following - 1, ""), (right, following, "_before")):
            rows = np.flatnonzero((nearest >= 0) & (nearest < len(knots)))
            rows = rows[knots["body"][nearest[rows]] == bodies[rows]]
            chosen = knots[nearest[rows]]
            end.time[rows, 0] = knot_fractions[nearest[rows]] * seconds[rows, 0]
            end.position[rows], end.rotation[rows] = chosen["position"], chosen["rotation"]
            end.velocity[rows] = chosen["velocity" + suffix]
            end.spin[rows] = chosen["spin" + suffix]
    span = right.time - left.time
    share = (fractions[:, None] * seconds - left.time) / np.where(span > 0, span, 1.0)
    return _positions(left, right, span, share), _rotations(left, right, span, share)


def _from_states(states: np.ndarray, time: float | np.ndarray) -> _End:
    fields = (states[name].astype(np.float64) for name in STATE.names or ())
    return _End(np.full((len(states), 1), time), *fields)


def _positions(left: _End, right: _End, span: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The cubic that has both ends' positions and velocities."""
    rest = 1.0 - share
    bend = span * share * rest * (rest * left.velocity - share * right.velocity)
    return left.position + _ease(share) * (right.position - left.position) + bend


def _rotations(left: _End, right: _End, span: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Turns by the spins, which count whole turns, and eases in what that misses at the end."""

    def spun(part: np.ndarray | float) -> np.ndarray:
        mean_spin = left.spin + (right.spin - left.spin) * part / 2.0
        return rotations.multiply(rotations.from_vectors(mean_spin * span * part), left.rotation)

    missed = rotations.to_vectors(rotations.multiply(right.rotation, rotations.inverse(spun(1.0))))
    return rotations.multiply(rotations.from_vectors(missed * _ease(share)), spun(share))


def _ease(share: np.ndarray) -> np.ndarray:
    return share * share * (3.0 - 2.0 * share)
