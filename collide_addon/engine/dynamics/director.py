"""Moves the bodies that follow their own animation, and releases them when their time comes."""

from __future__ import annotations

import numpy as np

from ..collision.tables import DORMANT, DRIVEN, FIXED, FREE
from ..model import NO_TRACK, Snapshot
from .rotations import bases, rotate, slerp, turn_between

_ROUNDING = 1e-9  # frames


class Director:
    def __init__(self, snapshot: Snapshot, bodies: np.ndarray, centres: np.ndarray) -> None:
        self._snapshot, self._bodies, self._centres = snapshot, bodies, centres
        given = snapshot.bodies
        self._waiting = np.flatnonzero(given["dynamic"])
        self._tracked = np.flatnonzero(given["track"] != NO_TRACK)
        self._poses = self._poses_at(self._tracked, 0.0)
        self._place(self._tracked, *self._poses)

    @property
    def steps_per_frame(self) -> int:
        """What the number of steps must be a multiple of, to keep to the samples."""
        return self._snapshot.samples_per_frame if len(self._tracked) else 1

    def drive(self, end: float, seconds: float) -> None:
        """Sets the velocities that take tracked bodies to their poses at frame `end`."""
        if not len(self._tracked):
            return
        (positions, rotations), self._poses = self._poses, self._poses_at(self._tracked, end)
        velocity = (self._poses[0] - positions) / seconds
        spin = turn_between(rotations, self._poses[1]) / seconds
        # Slerp's rounding must not keep the neighbours of a still collider awake.
        spin[np.abs(spin) * seconds < 1e-12] = 0.0
        velocity[
            np.abs(velocity) * seconds < 1e-12 * self._bodies["radius"][self._tracked, None]
        ] = 0.0
        self._bodies["velocity"][self._tracked], self._bodies["spin"][self._tracked] = (
            velocity,
            spin,
        )
        moving = velocity.any(axis=1) | spin.any(axis=1)
        self._bodies["state"][self._tracked] = np.where(moving, DRIVEN, FIXED)

    def arrive(self, frame: float) -> None:
        """Ends a step at that frame."""
        if len(self._tracked):
            self._place(self._tracked, *self._poses)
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
            kept = ~np.isin(self._tracked, released)
            self._tracked = self._tracked[kept]
            self._poses = self._poses[0][kept], self._poses[1][kept]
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
        spin = 3 * turn_between(q1, q2) - turn_between(q0, q1)
        return (3 * (p2 - p1) - (p1 - p0)) * rate, spin * rate

    def _poses_at(self, chosen: np.ndarray, frame: float) -> tuple[np.ndarray, np.ndarray]:
        """Centres of mass and rotations."""
        tracks, rows = self._snapshot.tracks, self._snapshot.bodies["track"][chosen]
        last = tracks.shape[1] - 1
        sample = min(max(frame * self._snapshot.samples_per_frame, 0.0), last)
        index = int(sample)
        start = tracks[rows, index].astype(np.float64)
        end = tracks[rows, min(index + 1, last)].astype(np.float64)
        rotations = slerp(start[:, 3:], end[:, 3:], sample - index)
        origins = start[:, :3] + (end[:, :3] - start[:, :3]) * (sample - index)
        return origins + rotate(rotations, self._centres[chosen]), rotations

    def _place(self, chosen: np.ndarray, positions: np.ndarray, rotations: np.ndarray) -> None:
        self._bodies["position"][chosen], self._bodies["rotation"][chosen] = positions, rotations
        self._bodies["basis"][chosen] = bases(rotations).reshape(-1, 9)
