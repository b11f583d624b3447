"""Moves the bodies that follow their own animation, and releases them when their time comes."""

from __future__ import annotations

import numpy as np

from ..maths.rotations import (
    inverse,
    multiply,
    normalized,
    rotate,
    to_matrices,
    to_vectors,
)
from ..model import NO_TRACK, Snapshot
from ..world.bodies import DORMANT, DYNAMIC, KINEMATIC, STATIC
from .arcs import ARC, fit_arcs
from .setup import Setup


def _turn_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The shortest rotations from one to the other, as world axes times radians."""
    return to_vectors(multiply(end, inverse(start)))


class Kinematics:
    """It keeps no state: what it has done shows in the bodies."""

    def __init__(self, snapshot: Snapshot, setup: Setup) -> None:
        self._snapshot, self._given, self._centres = snapshot, setup.given, setup.centres
        self._bodies = setup.bodies
        self._releases = np.where(self._given["dynamic"], self._given["release"], np.inf)
        self._animated = np.flatnonzero(self._given["track"] != NO_TRACK)
        self.arcs = np.zeros(len(self._animated), ARC)
        self.arcs["pieces"] = snapshot.samples_per_frame

    def begin_frame(self, frame: int) -> None:
        """Fits the arcs of the bodies that their animation moves in this frame."""
        rows, states, arcs = self._animated, self._bodies.states, self.arcs
        if not len(rows):
            return
        pieces = self._snapshot.samples_per_frame
        samples = self._samples(rows, frame * pieces + np.arange(pieces + 1))
        is_held = ~states["released"][rows]
        arcs["moves"] = moves = is_held & (samples != samples[:, :1]).any(axis=(1, 2))
        states["velocity"][rows[is_held]] = states["spin"][rows[is_held]] = 0.0
        states["motion"][rows[is_held]] = np.where(moves[is_held], KINEMATIC, STATIC)
        if moves.any():
            arcs["centres"][:, : pieces + 1], arcs["rotations"][:, : pieces + 1] = self._poses(
                rows, samples
            )
            fit_arcs(arcs)

    def arrive(self, frame: int) -> None:
        """Ends the frame before, and lets go of the bodies whose time has come."""
        states, pieces = self._bodies.states, self._snapshot.samples_per_frame
        if len(arcs := self.arcs[self.arcs["moves"]]):
            rows = self._animated[self.arcs["moves"]]
            states["position"][rows] = arcs["centres"][:, pieces]
            states["rotation"][rows] = rotations = arcs["rotations"][:, pieces]
            states["basis"][rows] = to_matrices(rotations).reshape(-1, 9)
            for name, values in (("velocity", arcs["centres"]), ("spin", arcs["turns"]["values"])):
                states[name][rows] = (
                    values[:, pieces] - values[:, 0]
                ) / self._snapshot.frame_duration
        due = np.flatnonzero((self._releases <= frame) & ~states["released"][: len(self._given)])
        if len(due):
            self._release(due, frame)

    def _release(self, released: np.ndarray, frame: int) -> None:
        (models, states, _), given = self._bodies, self._given[released]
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

    def _motion_before(self, rows: np.ndarray, frame: int) -> tuple[np.ndarray, np.ndarray]:
        """Velocity and spin on reaching a frame, from its last two samples: exact on a parabola."""
        pieces = self._snapshot.samples_per_frame
        centres, rotations = self._poses(
            rows, self._samples(rows, frame * pieces + np.arange(-2, 1))
        )
        steps, turns = np.diff(centres, axis=1), _turn_between(rotations[:, :-1], rotations[:, 1:])
        rate = 0.5 * pieces / self._snapshot.frame_duration
        return (3 * steps[:, 1] - steps[:, 0]) * rate, (3 * turns[:, 1] - turns[:, 0]) * rate

    def _samples(self, rows: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        tracks = self._snapshot.tracks
        held = np.clip(numbers, 0, tracks.shape[1] - 1)
        return tracks[self._given["track"][rows, None], held].astype(np.float64)

    def _poses(self, rows: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Centres of mass and rotations."""
        rotations = normalized(samples[..., 3:])
        return samples[..., :3] + rotate(rotations, self._centres[rows, None]), rotations
