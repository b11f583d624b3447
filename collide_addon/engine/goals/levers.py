"""The ways in which starts may change, as one vector whose axes weigh alike."""

from __future__ import annotations

import math

import numpy as np

from ..maths import rotations
from ..maths.arrays import directions, lengths
from ..model import Snapshot
from .misses import Judge
from .problem import ANY, FACE, are_at_rest, posed, rounded

_VELOCITY, _SPIN, _TURN, _SHIFT = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12)
_TURN_UNIT = 2.0  # radians
_SHIFT_UNIT = 4.0  # radii
_KEPT_TUMBLE = 0.5  # the least share of the user's spin that a body which is to rest keeps


class Levers:
    """A length of 1 changes a throw by about as much as there is of it."""

    def __init__(
        self, snapshot: Snapshot, starts: np.ndarray, goals: np.ndarray, judge: Judge
    ) -> None:
        """`starts` are the user's."""
        self.own, self._centres = starts, judge.centres[starts["body"]]
        bodies, radii = snapshot.bodies[starts["body"]], judge.radii[starts["body"]]
        self._axes = np.tile(np.eye(12), (len(starts), 1, 1))
        self._axes[:, _SHIFT, _SHIFT] = np.linalg.svd(judge.zenith[None])[2][::-1]
        units = np.zeros((len(starts), 12))
        needed = _speeds_needed(snapshot, starts, goals, self._centres_of(starts), judge)
        speeds = np.maximum(lengths(starts["velocity"]), needed)
        natural = np.sqrt(judge.gravity / radii) if judge.gravity else speeds / radii
        spins = np.maximum(lengths(starts["spin"]), natural / 2.0)
        units[:, _VELOCITY] = speeds[:, None] * ~bodies["lock_movement"]
        units[:, _SPIN] = spins[:, None] * ~bodies["lock_rotation"]
        units[:, _TURN] = _TURN_UNIT * starts["may_turn"][:, None]
        units[:, _SHIFT] = (_SHIFT_UNIT * radii * starts["may_move"])[:, None]
        units[:, -1] *= not judge.gravity  # the last axis is the vertical
        self._is_free = units > 0.0
        self._units, self.count = units[self._is_free], int(self._is_free.sum())
        is_kept = are_at_rest(goals).any() & ~starts["may_calm"]
        self.least_spins = _KEPT_TUMBLE * lengths(starts["spin"]) * is_kept

    def moved(self, starts: np.ndarray, step: np.ndarray) -> np.ndarray:
        change = np.zeros(self._is_free.shape)
        change[self._is_free] = step * self._units
        change, starts = np.einsum("ni,nij->nj", change, self._axes), starts.copy()
        starts["velocity"] += change[:, _VELOCITY]
        spins = starts["spin"] + change[:, _SPIN]
        lacking = np.maximum(self.least_spins - lengths(spins), 0.0)
        starts["spin"] = spins + directions(spins) * lacking[:, None]
        if (is_posed := change[:, _TURN.start :].any(axis=1)).any():
            turns = rotations.multiply(rotations.from_vectors(change[:, _TURN]), starts["rotation"])
            centres = self._centres_of(starts) + change[:, _SHIFT]
            origins = centres - rotations.rotate(turns, self._centres)
            starts[is_posed] = posed(starts, origins, turns)[is_posed]
        return rounded(starts)

    def offset(self, starts: np.ndarray) -> np.ndarray:
        """From the user's. Relabelling counts as a turn only where any turn is allowed."""
        own = self.own
        turns = rotations.multiply(starts["rotation"], rotations.inverse(own["rotation"]))
        parts = [starts[name] - own[name] for name in ("velocity", "spin")]
        parts += [rotations.to_vectors(turns), self._centres_of(starts) - self._centres_of(own)]
        return np.einsum("nj,nij->ni", np.hstack(parts), self._axes)[self._is_free] / self._units

    def distance(self, starts: np.ndarray) -> float:
        waits = (starts["release"] - self.own["release"]) / self._longest_waits()
        return math.hypot(lengths(self.offset(starts)), lengths(waits))

    def scattered(self, starts: np.ndarray, radius: float, rng: np.random.Generator) -> np.ndarray:
        step = rng.normal(size=self.count) * radius / math.sqrt(max(self.count, 1))
        starts = self.moved(starts, step)
        waits = np.rint(rng.normal(size=len(starts)) * radius * self._longest_waits())
        starts["release"] = (starts["release"] + waits).clip(starts["earliest"], starts["latest"])
        return starts

    def _longest_waits(self) -> np.ndarray:
        own = self.own
        return np.maximum(own["latest"] - own["release"], 1.0)

    def _centres_of(self, starts: np.ndarray) -> np.ndarray:
        return starts["position"] + rotations.rotate(starts["rotation"], self._centres)


def _speeds_needed(
    snapshot: Snapshot, starts: np.ndarray, goals: np.ndarray, centres: np.ndarray, judge: Judge
) -> np.ndarray:
    """Roughly, to get to the targets, or to hop by a radius."""
    placed = goals[goals["kind"] != FACE]
    ways = lengths(placed["position"] - centres[:, None])
    reach = np.maximum(ways.max(axis=1, initial=0.0) / 2.0, judge.radii[starts["body"]])
    seconds = np.maximum(placed["tick"] - starts["release"][:, None], 1.0) * snapshot.frame_duration
    in_time = (ways / seconds * (placed["tick"] != ANY)).max(axis=1, initial=0.0)
    return np.maximum(np.sqrt(judge.gravity * reach) if judge.gravity else reach, in_time)
