"""Moves the bodies that follow their own animation, and releases them when their time comes."""

from __future__ import annotations

import numpy as np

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
from ..world.bodies import DORMANT, DYNAMIC, KINEMATIC, STATIC, Bodies

_ROUNDING = 1e-9  # frames


def _turn_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The shortest rotations from one to the other, as world axes times radians."""
    return to_vectors(multiply(end, inverse(start)))


class Kinematics:
    """It keeps no state: what it has done shows in the bodies."""

    def __init__(self, snapshot: Snapshot, bodies: Bodies, centres: np.ndarray) -> None:
        self._snapshot, self._bodies, self._centres = snapshot, bodies, centres
        self._with_track = np.flatnonzero(snapshot.bodies["track"] != NO_TRACK)
        self._releases = np.where(snapshot.bodies["dynamic"], snapshot.bodies["release"], np.inf)
        self._place(self._with_track, *self._poses_at(self._with_track, 0.0))
        # Whether each track moves on from each sample.
        changes = np.diff(snapshot.tracks, axis=1, append=snapshot.tracks[:, -1:])
        self._moves = np.abs(changes).sum(axis=2) > 0.0

    @property
    def steps_per_frame(self) -> int:
        """What the number of steps must be a multiple of, to keep to the samples."""
        return self._snapshot.samples_per_frame if len(self._tracked()) else 1

    def drive(self, start: float, end: float, seconds: float) -> None:
        """Sets the velocities that take tracked bodies through a step between those frames."""
        states, tracked = self._bodies.states, self._tracked()
        if not len(tracked):
            return
        sample = int(0.5 * (start + end) * self._snapshot.samples_per_frame)
        moves = self._moves[:, min(sample, self._moves.shape[1] - 1)]
        states["velocity"][tracked] = states["spin"][tracked] = 0.0
        states["motion"][tracked] = STATIC
        if len(driven := tracked[moves[self._snapshot.bodies["track"][tracked]]]):
            positions, rotations = self._poses_at(driven, end)
            states["velocity"][driven] = (positions - states["position"][driven]) / seconds
            states["spin"][driven] = _turn_between(states["rotation"][driven], rotations) / seconds
            states["motion"][driven] = KINEMATIC

    def arrive(self, frame: float) -> None:
        """Ends a step at that frame."""
        states, tracked = self._bodies.states, self._tracked()
        if len(driven := tracked[states["motion"][tracked] == KINEMATIC]):
            self._place(driven, *self._poses_at(driven, frame))
        due = np.flatnonzero((self._releases <= frame + _ROUNDING) & ~states["released"])
        if len(due):
            self._release(due, frame)

    def _tracked(self) -> np.ndarray:
        return self._with_track[~self._bodies.states["released"][self._with_track]]

    def _release(self, released: np.ndarray, frame: float) -> None:
        (models, states, _), given = self._bodies, self._snapshot.bodies[released]
        velocity, spin = given["velocity"].copy(), given["spin"].copy()
        thrown = given["track"] != NO_TRACK
        if thrown.any():
            carried = self._motion_before(released[thrown], frame)
            velocity[thrown] += carried[0]
            spin[thrown] += carried[1]
        active = ~given["dormant"][:, None]
        states["velocity"][released] = velocity * models["free_movement"][released] * active
        states["spin"][released] = spin * models["free_rotation"][released] * active
        states["motion"][released] = np.where(given["dormant"], DORMANT, DYNAMIC)
        states["rest_time"][released], states["released"][released] = 0.0, True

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
        self._bodies.states["position"][chosen], self._bodies.states["rotation"][chosen] = (
            positions,
            rotations,
        )
        self._bodies.states["basis"][chosen] = to_matrices(rotations).reshape(-1, 9)
