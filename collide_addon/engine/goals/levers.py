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
_YAW, _COUNT = 12, 13  # the last turns the whole throw about the vertical
_TURN_UNIT = 2.0  # radians
SHIFT_UNIT = 4.0  # radii
_KEPT_TUMBLE = 0.5  # the least share of the user's spin that a body which is to rest keeps


class Levers:
    """A length of 1 changes a throw by about as much as there is of it.

    Starts and steps may have more axes in front, for many throws at once.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        starts: np.ndarray,
        goals: np.ndarray,
        judge: Judge,
        grounds: np.ndarray | None = None,
        is_shifting: bool = False,
        is_carrying: bool = False,
    ) -> None:
        """`starts` are the user's, and `grounds` the normals across which each may be moved.

        While it `is_shifting`, those that may be shifted are. If it `is_carrying`, that is all.
        """
        self.own, self._centres = starts, judge.centres[starts["body"]]
        bodies, radii = snapshot.bodies[starts["body"]], judge.radii[starts["body"]]
        self._zenith, self._axes = judge.zenith, np.tile(np.eye(_COUNT), (len(starts), 1, 1))
        normals = judge.zenith[None] if grounds is None else grounds
        self._axes[:, _SHIFT, _SHIFT] = np.linalg.svd(normals[:, None])[2][:, ::-1]
        units, is_shifted = np.zeros((len(starts), _COUNT)), starts["may_shift"] & is_shifting
        needed = _speeds_needed(snapshot, starts, goals, self._centres_of(starts), judge)
        speeds = np.maximum(lengths(starts["velocity"]), needed)
        natural = np.sqrt(judge.gravity / radii) if judge.gravity else speeds / radii
        spins = np.maximum(lengths(starts["spin"]), natural / 2.0)
        units[:, _VELOCITY] = speeds[:, None] * ~bodies["lock_movement"]
        units[:, _SPIN] = spins[:, None] * ~bodies["lock_rotation"]
        units[:, _TURN] = _TURN_UNIT * starts["may_turn"][:, None]
        units[:, _SHIFT] = (SHIFT_UNIT * radii * (starts["may_move"] | is_shifted))[:, None]
        units[:, _SHIFT.stop - 1] *= not judge.gravity  # that axis is the normal
        units[:, _YAW] = _TURN_UNIT * (is_shifted | (starts["may_turn"] & is_shifting))
        units[:, : _SHIFT.start] *= not is_carrying
        self._is_free = (units > 0.0) & ~starts["is_frozen"][:, None]
        self._units, self.count = units[self._is_free], int(self._is_free.sum())
        self.start_of = np.nonzero(self._is_free)[0]  # each lever
        is_kept = are_at_rest(goals).any() & ~starts["may_calm"]
        self.least_spins = _KEPT_TUMBLE * lengths(starts["spin"]) * is_kept

    def moved(self, starts: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """A start that a step leaves alone keeps every bit."""
        change = np.zeros(steps.shape[:-1] + self._is_free.shape)
        change[..., self._is_free] = steps * self._units
        change = np.einsum("...ni,nij->...nj", change, self._axes)
        starts = np.broadcast_to(starts, change.shape[:-1]).copy()
        is_changed = change.any(axis=-1)
        centres = np.broadcast_to(self._centres, (*starts.shape, 3))[is_changed]
        starts[is_changed] = self._changed(
            starts[is_changed],
            change[is_changed],
            centres,
            np.broadcast_to(self.least_spins, starts.shape)[is_changed],
        )
        return starts

    def offset(self, starts: np.ndarray) -> np.ndarray:
        """From the user's. Relabelling counts as a turn only where any turn is allowed."""
        own, parts = self.own, np.zeros((*starts.shape, _COUNT))
        parts[..., _VELOCITY] = starts["velocity"] - own["velocity"]
        parts[..., _SPIN] = starts["spin"] - own["spin"]
        if self._is_free[:, _TURN.start :].any():
            turns = rotations.multiply(starts["rotation"], rotations.inverse(own["rotation"]))
            parts[..., _TURN] = rotations.to_vectors(turns)
            parts[..., _SHIFT] = self._centres_of(starts) - self._centres_of(own)
        return np.einsum("...nj,nij->...ni", parts, self._axes)[..., self._is_free] / self._units

    def distance(self, starts: np.ndarray) -> np.ndarray:
        waits = (starts["release"] - self.own["release"]) / self._longest_waits()
        return np.hypot(lengths(self.offset(starts)), lengths(waits))

    def scattered(
        self,
        starts: np.ndarray,
        radii: np.ndarray,
        rng: np.random.Generator,
        chosen: np.ndarray | None = None,
    ) -> np.ndarray:
        """A throw for each radius. `chosen` says for each which of its starts change."""
        weights = radii[:, None] * (np.ones(len(self.own)) if chosen is None else chosen)
        steps = rng.normal(size=(len(radii), self.count)) * weights[:, self.start_of]
        starts = self.moved(starts, steps / math.sqrt(max(self.count, 1)))
        waits = np.rint(rng.normal(size=starts.shape) * weights * self._longest_waits())
        starts["release"] = (starts["release"] + waits).clip(starts["earliest"], starts["latest"])
        return starts

    def _changed(
        self, starts: np.ndarray, change: np.ndarray, centres: np.ndarray, least_spins: np.ndarray
    ) -> np.ndarray:
        starts["velocity"] += change[:, _VELOCITY]
        spins = starts["spin"] + change[:, _SPIN]
        lacking = np.maximum(least_spins - lengths(spins), 0.0)
        starts["spin"] = spins + directions(spins) * lacking[:, None]
        if (is_posed := change[:, _TURN.start :].any(axis=1)).any():
            yaws = rotations.from_vectors(change[:, _YAW, None] * self._zenith)
            for name in ("velocity", "spin"):
                starts[name] = rotations.rotate(yaws, starts[name])
            turns = rotations.multiply(rotations.from_vectors(change[:, _TURN]), starts["rotation"])
            turns = rotations.multiply(yaws, turns)
            origins = starts["position"] + rotations.rotate(starts["rotation"], centres)
            origins += change[:, _SHIFT] - rotations.rotate(turns, centres)
            starts["is_shifted"] |= change[:, _SHIFT].any(axis=1) & ~starts["may_move"]
            starts["is_shifted"] |= (change[:, _YAW] != 0.0) & ~starts["may_turn"]
            starts[is_posed] = posed(starts, origins, turns)[is_posed]
        return rounded(starts)

    def _longest_waits(self) -> np.ndarray:
        own = self.own
        return np.maximum(own["latest"] - own["release"], 1.0)

    def _centres_of(self, starts: np.ndarray) -> np.ndarray:
        return starts["position"] + rotations.rotate(starts["rotation"], self._centres)


def spread_between(bounds: tuple[float, float], count: int, rng: np.random.Generator) -> np.ndarray:
    """Evenly by their logarithms."""
    return bounds[0] * (bounds[1] / bounds[0]) ** rng.random(count)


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
