"""Where their own animation has bodies. One with none has its start pose. Plain NumPy."""

from __future__ import annotations

import numpy as np

from .. import changes
from ..maths.courses import Samples
from ..maths.rotations import normalized, rotate
from ..model import BODIES, NO_TRACK, Snapshot


def at_their_most(snapshot: Snapshot) -> np.ndarray:
    """The snapshot's bodies, each with the largest value that every setting ever has."""
    own = snapshot.changes[snapshot.changes["table"] == BODIES]
    return changes.extremes(snapshot.bodies, own, np.maximum) if len(own) else snapshot.bodies


def can_blend(snapshot: Snapshot) -> np.ndarray:
    """Which of the snapshot's bodies may move along an arc although they have no track."""
    ever = at_their_most(snapshot)
    return ever["dynamic"] & ever["animated"] & (ever["blend"] > 0.0)


class Targets:
    def __init__(self, snapshot: Snapshot, given: np.ndarray, centres: np.ndarray) -> None:
        """Takes the tables of a `Setup`."""
        self._snapshot, self._given, self._centres = snapshot, given, centres
        self._timed = np.flatnonzero(snapshot.durations > 0.0)

    def of_frame(self, rows: np.ndarray, frame: int) -> Samples:
        """Before the first frame and after the last sample, nothing moves."""
        return self._samples(rows, self._numbers(frame))

    def at_frame(self, rows: np.ndarray, frame: int) -> tuple[np.ndarray, np.ndarray]:
        """Centres of mass and rotations."""
        centres, rotations = self._samples(rows, self._numbers(frame)[:1])
        return centres[:, 0], rotations[:, 0]

    def moves(self, rows: np.ndarray, frame: int) -> np.ndarray:
        own = self._given["track"][rows]
        moves = own != NO_TRACK
        samples = self._snapshot.tracks[own[moves, None], self._numbers(frame)]
        moves[moves] = (samples != samples[:, :1]).any(axis=(1, 2))
        return moves

    def _numbers(self, frame: int) -> np.ndarray:
        pieces, last = self._snapshot.samples_per_frame, self._snapshot.tracks.shape[1] - 1
        return np.clip(frame * pieces + np.arange(pieces + 1), 0, last)

    def _samples(self, rows: np.ndarray, numbers: np.ndarray) -> Samples:
        given, tracks = self._given, self._snapshot.tracks
        poses, own = np.empty((len(rows), len(numbers), 7)), given["track"][rows]
        is_still = own == NO_TRACK
        poses[~is_still] = tracks[own[~is_still, None], numbers]
        poses[is_still, :, :3] = given["position"][rows[is_still], None]
        poses[is_still, :, 3:] = given["rotation"][rows[is_still], None]
        rotations = normalized(poses[..., 3:])
        return Samples(poses[..., :3] + rotate(rotations, self._centres[rows, None]), rotations)

    def last_timed_frame(self, before: int) -> int:
        """Speeds outlast frames of 0 s: they are those with which this one ended."""
        if self._snapshot.duration_of(before - 1) > 0.0:
            return before - 1
        earlier = self._timed[: self._timed.searchsorted(before)]
        return int(earlier[-1]) if len(earlier) else -1
