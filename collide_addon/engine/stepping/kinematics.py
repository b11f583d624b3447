"""Moves the bodies that follow their own animation, and releases them when their time comes."""

from __future__ import annotations

import numpy as np

from ..collision.tables import DORMANT, DRIVEN, FIXED, FREE
from ..maths.rotations import (
    from_vectors,
    inverse,
    multiply,
    normalized,
    rotate,
    to_matrices,
    to_vectors,
)
from ..model import NO_TRACK, Snapshot

_ROUNDING = 1e-9  # frames


def _turn_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The shortest rotations from one to the other, as world axes times radians."""
    return to_vectors(multiply(end, inverse(start)))


class Director:
    def __init__(self, snapshot: Snapshot, bodies: np.ndarray, centres: np.ndarray) -> None:
        self._snapshot, self._bodies, self._centres = snapshot, bodies, centres
        given = snapshot.bodies
        self._waiting = np.flatnonzero(given["dynamic"])
        self._tracked = np.flatnonzero(given["track"] != NO_TRACK)
        self._driven = self._tracked[:0]
        self._targets = self._poses_at(self._tracked, 0.0)
        self._place(self._tracked, *self._targets)
        # Whether each track moves on from each sample.
        changes = np.diff(snapshot.tracks, axis=1, append=snapshot.tracks[:, -1:])
        self._moves = np.abs(changes).sum(axis=2) > 0.0

    @property
    def steps_per_frame(self) -> int:
        """What the number of steps must be a multiple of, to keep to the samples."""
        return self._snapshot.samples_per_frame if len(self._tracked) else 1

    def drive(self, start: float, end: float, seconds: float) -> None:
        """Sets the velocities that take tracked bodies through a step between those frames."""
        bodies, stopped = self._bodies, self._driven
        sample = int(0.5 * (start + end) * self._snapshot.samples_per_frame)
        moves = self._moves[:, min(sample, self._moves.shape[1] - 1)]
        self._driven = driven = self._tracked[moves[self._snapshot.bodies["track"][self._tracked]]]
        if len(stopped):
            bodies["velocity"][stopped] = bodies["spin"][stopped] = 0.0
            bodies["state"][stopped] = FIXED
        if len(driven):
            self._targets = positions, rotations = self._poses_at(driven, end)
            bodies["velocity"][driven] = (positions - bodies["position"][driven]) / seconds
            bodies["spin"][driven] = _turn_between(bodies["rotation"][driven], rotations) / seconds
            bodies["state"][driven] = DRIVEN

    def arrive(self, frame: float) -> None:
        """Ends a step at that frame."""
        if len(self._driven):
            self._place(self._driven, *self._targets)
        if len(self._waiting):
            due = self._snapshot.bodies["release"][self._waiting] <= frame + _ROUNDING
            if due.any():
                self._release(self._waiting[due], frame)
                self._waiting = self._waiting[~due]

    def _release(self, released: np.ndarray, frame: float) -> None:
        bodies, given = self._bodies, self._snapshot.bodies[released]
        velocity, spin = given["velocity"].copy(), given["spin"].copy()
        thrown = given["track"] != NO_TRACK
        if thrown.any():
            carried = self._motion_before(released[thrown], frame)
            velocity[thrown] += carried[0]
            spin[thrown] += carried[1]
            self._tracked = np.setdiff1d(self._tracked, released)
            self._driven = np.setdiff1d(self._driven, released)
        active = ~given["dormant"][:, None]
        bodies["velocity"][released] = velocity * bodies["free_movement"][released] * active
        bodies["spin"][released] = spin * bodies["free_rotation"][released] * active
        bodies["state"][released] = np.where(given["dormant"], DORMANT, FREE)
        bodies["rest_time"][released] = 0.0
        if not self._snapshot.reflect_only:
            for name in ("linear_damping", "angular_damping"):
                bodies[name][released] = given[name]

    def _motion_before(self, chosen: np.ndarray, frame: float) -> tuple[np.ndarray, np.ndarray]:
        """Velocity and spin on reaching a frame, from its last two samples: exact on a parabola."""
        gap = 1.0 / max(self._snapshot.samples_per_frame, 2)
        (p0, q0), (p1, q1), (p2, q2) = (self._poses_at(chosen, frame - n * gap) for n in (2, 1, 0))
        rate = 0.5 / (gap * self._snapshot.frame_duration)
        spin = 3 * _turn_between(q1, q2) - _turn_between(q0, q1)
        return (3 * (p2 - p1) - (p1 - p0)) * rate, spin * rate

    def _poses_at(self, chosen: np.ndarray, frame: float) -> tuple[np.ndarray, np.ndarray]:
        """Centres of mass and rotations."""
        tracks, rows = self._snapshot.tracks, self._snapshot.bodies["track"][chosen]
        last = tracks.shape[1] - 1
        sample = min(max(frame * self._snapshot.samples_per_frame, 0.0), last)
        index = int(sample)
        start = tracks[rows, index].astype(np.float64)
        end = tracks[rows, min(index + 1, last)].astype(np.float64)
        turn = _turn_between(start[:, 3:], end[:, 3:]) * (sample - index)
        rotations = normalized(multiply(from_vectors(turn), start[:, 3:]))
        origins = start[:, :3] + (end[:, :3] - start[:, :3]) * (sample - index)
        return origins + rotate(rotations, self._centres[chosen]), rotations

    def _place(self, chosen: np.ndarray, positions: np.ndarray, rotations: np.ndarray) -> None:
        self._bodies["position"][chosen], self._bodies["rotation"][chosen] = positions, rotations
        self._bodies["basis"][chosen] = to_matrices(rotations).reshape(-1, 9)
