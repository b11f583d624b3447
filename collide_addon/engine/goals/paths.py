"""One body's way through a simulation, as playback shows it. Plain NumPy."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths import rotations
from ..maths.arrays import dots, lengths
from ..model import IMPACT, KNOT, STATE, Frame, Snapshot

_PIECES = 8  # of a stretch of path, in each round of the search for its nearest point
_ROUNDS = 3


class Path(NamedTuple):
    corners: np.ndarray  # KNOT, for each whole tick and each impact, in time order
    seconds: np.ndarray  # simulated, at each corner
    impacts: np.ndarray  # IMPACT; their bodies mean nothing

    @property
    def end(self) -> float:
        return float(self.corners["time"][-1])

    @property
    def first_impact(self) -> float:
        return float(self.impacts["time"][0]) if len(self.impacts) else 0.0

    def centres(self, ticks: np.ndarray) -> np.ndarray:
        """Of mass. After its end the body stays where it is."""
        left, right, share, span = self._around(ticks)
        first, rest = left["position"].astype(float), 1.0 - share
        bend = span * share * rest * (rest * left["velocity"] - share * right["velocity_before"])
        return first + share * share * (3.0 - 2.0 * share) * (right["position"] - first) + bend

    def turns(self, ticks: np.ndarray) -> np.ndarray:
        """Exact at the corners, and rough between them."""
        left, _, share, span = self._around(ticks)
        spun = rotations.from_vectors(left["spin"] * share * span)
        return rotations.normalized(rotations.multiply(spun, left["rotation"].astype(float)))

    def segments(self) -> np.ndarray:
        """(n, 2, 3), for drawing."""
        points = self.corners["position"]
        return np.stack([points[:-1], points[1:]], axis=1)

    def nearest(self, point: np.ndarray, first: float, last: float) -> float:
        """The tick between those two at which it is nearest to the point."""
        times = self.corners["time"]
        marks = np.concatenate([[first], times[(times > first) & (times < last)], [last]])
        for _ in range(_ROUNDS):
            numbers = np.arange((len(marks) - 1) * _PIECES + 1) / _PIECES
            ticks = np.interp(numbers, np.arange(len(marks)), marks)
            offsets = self.centres(ticks) - point
            chords = np.diff(offsets, axis=0)
            shares = -dots(offsets[:-1], chords) / np.maximum(dots(chords, chords), 1e-300)
            shares = shares.clip(0.0, 1.0)
            best = int(lengths(offsets[:-1] + shares[:, None] * chords).argmin())
            marks = ticks[max(best - 1, 0) : best + 3]
        return float(ticks[best] + shares[best] * (ticks[best + 1] - ticks[best]))

    def _around(self, ticks: np.ndarray) -> tuple[np.ndarray, ...]:
        times = self.corners["time"]
        before = np.maximum(times.searchsorted(ticks, "right") - 1, 0)
        after = np.minimum(before + 1, len(times) - 1)
        length = times[after] - times[before]
        share = (ticks - times[before]) / np.where(length > 0.0, length, np.inf)
        span = self.seconds[after] - self.seconds[before]
        return self.corners[before], self.corners[after], share[:, None], span[:, None]


class Recorder:
    """Keeps what the frames of a simulation say of some of its bodies."""

    def __init__(self, snapshot: Snapshot, bodies: np.ndarray) -> None:
        self._snapshot, self._bodies = snapshot, bodies
        self._is_kept = np.zeros(len(snapshot.bodies), bool)
        self._is_kept[bodies] = True
        self._states: list[bytes] = []
        self._knots: list[bytes] = []
        self._impacts: list[bytes] = []

    def add(self, frame: Frame) -> None:
        """As bytes, which NumPy need not compare the fields of to join."""
        kept, knots, impacts = self._is_kept, frame.knots, frame.impacts
        self._states.append(frame.states.take(self._bodies).tobytes())
        self._knots.append(knots[kept[knots["body"]]].tobytes() if len(knots) else b"")
        if len(impacts):
            impacts = impacts[kept[impacts["first"]] | kept[impacts["second"]]]
        self._impacts.append(impacts.tobytes())

    def paths(self, ends: np.ndarray | None = None) -> list[Path]:
        """Each up to its own tick, or as far as there are frames."""
        count = len(self._states)
        states = np.frombuffer(b"".join(self._states), STATE).reshape(count, -1)
        knots, knot_ticks = _joined(self._knots, KNOT)
        impacts, impact_ticks = _joined(self._impacts, IMPACT)
        seconds = np.cumsum([0.0, *map(self._snapshot.duration_of, range(count))])
        paths = []
        for column, body in enumerate(self._bodies.tolist()):
            end = count - 1 if ends is None else ends[column]
            is_own = (knots["body"] == body) & (knot_ticks <= end)
            corners = _corners(states[: end + 1, column], knots[is_own], knot_ticks[is_own])
            is_hit = (impacts["first"] == body) | (impacts["second"] == body)
            elapsed = np.interp(corners["time"], np.arange(count + 1), seconds)
            paths.append(Path(corners, elapsed, impacts[is_hit & (impact_ticks <= end)]))
        return paths


def _joined(parts: list[bytes], data_type: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """With the frame that each row came in."""
    counts = [len(part) // data_type.itemsize for part in parts]
    return np.frombuffer(b"".join(parts), data_type), np.repeat(np.arange(len(parts)), counts)


def _corners(states: np.ndarray, knots: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    corners = np.zeros(len(states) + len(knots), KNOT)
    wholes = corners[: len(states)]
    for name in STATE.names or ():
        wholes[name] = states[name]
    wholes["velocity_before"], wholes["spin_before"] = states["velocity"], states["spin"]
    wholes["time"], corners[len(states) :] = np.arange(len(states)), knots
    corners["time"][len(states) :] = knots["time"].clip(ticks - 1, ticks)
    corners["body"] = 0
    return corners[np.argsort(np.append(wholes["time"], ticks - 0.5), kind="stable")]
