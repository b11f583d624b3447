"""How a snapshot describes emitters. Plain NumPy.

A poured body is a row of Snapshot.bodies with an `emitter` and a `due` time. The emitter gives it
its place, and adds to its velocity and spin. Times are simulated seconds.
"""

from __future__ import annotations

import math

import numpy as np

from .changes import JUMP
from .model import Snapshot

NO_BODY = -1
# What bodies start from, by the number of a triangle's corners that it uses.
POINTS, LINES, FACES = 1, 2, 3

EMITTER = np.dtype(
    [
        ("seed", "i8"),
        ("start", "f8"),
        ("end", "f8"),  # bodies that still wait for room then never appear
        ("kind", "i4"),  # a volume is LINES through it
        ("patches", "i4", 2),  # its range of Snapshot.emitter_triangles
        ("along_normals", "?"),  # FACES: bodies leave along these, and not in `direction`
        ("body", "i4"),  # the one whose faces those are, or NO_BODY
        ("lifetime", "f8"),  # may be infinite
        ("zone", "i4", 2),  # the triangles that end a body whose centre passes through them
        ("zone_body", "i4"),  # a body that ends all that touches it, or NO_BODY
    ]
)

# Snapshot.emitter_samples is (samples, emitters), in time order. The last one is held.
SAMPLE = np.dtype(
    [
        ("time", "f8"),  # the same for all emitters
        ("matrix", "f8", (3, 4)),  # from the patches to the world
        ("direction", "f8", 3),  # a unit vector
        ("rate", "f8"),  # bodies/s until the next sample; it limits those that have had to wait
        ("speed", "f8"),  # m/s
        ("speed_variation", "f8"),  # each body is slower by a random share, up to this
        ("spread", "f8"),  # radians: half the angle of the cone around the direction
        ("spin", "f8"),  # rad/s about a random axis
        ("inherit", "f8"),  # share of the emitter's own velocity that is passed on
        ("zone_matrix", "f8", (3, 4)),  # from the zone's triangles to the world
    ]
)


class Samples:
    """One emitter's, at any times."""

    def __init__(self, snapshot: Snapshot, emitter: int) -> None:
        self._rows = snapshot.emitter_samples[:, emitter]
        self._times = np.ascontiguousarray(self._rows["time"])
        self._slopes: dict[str, np.ndarray] = {}

    def held(self, name: str, times: np.ndarray) -> np.ndarray:
        return self._rows[name][self._before(times)]

    def at(self, name: str, times: np.ndarray) -> np.ndarray:
        since, slopes = times - self.held("time", times), self.slopes(name, times)
        return self.held(name, times) + (slopes.T * since).T

    def slopes(self, name: str, times: np.ndarray) -> np.ndarray:
        """Zero across a jump, such as a constant key makes."""
        if name not in self._slopes:
            values, spans = self._rows[name], np.diff(self._times, append=np.inf)
            steps = np.diff(values, axis=0, append=values[-1:])
            sizes = np.pad(np.abs(steps).reshape(len(steps), -1).max(axis=1), 1)
            is_smooth = (spans > 0.0) & (sizes[1:-1] <= JUMP * np.maximum(sizes[:-2], sizes[2:]))
            self._slopes[name] = (steps.T / np.where(is_smooth, spans, np.inf)).T
        return self._slopes[name][self._before(times)]

    def _before(self, times: np.ndarray) -> np.ndarray:
        return np.maximum(self._times.searchsorted(times, "right") - 1, 0)


class FrameTimes:
    """Simulated seconds at the engine's whole frames."""

    def __init__(self, snapshot: Snapshot) -> None:
        # Summing only the differences keeps the bits that an unlisted frame would have.
        self._usual = snapshot.frame_duration
        self._gains = np.append(0.0, np.cumsum(snapshot.durations - self._usual))

    def at(self, frame: int) -> float:
        return float(frame * self._usual + self._gains[min(frame, len(self._gains) - 1)])

    def last_frame_before(self, seconds: float) -> int:
        frames = np.arange(len(self._gains))
        beyond = math.ceil((seconds - self.at(len(frames) - 1)) / self._usual) - 1
        listed = np.count_nonzero(frames * self._usual + self._gains < seconds) - 1
        return int(listed + max(beyond, 0))


def last_shared_frame(old: Snapshot, new: Snapshot) -> float:
    """As far as the samples go, for snapshots with the same emitters."""
    if not len(new.emitters):
        return math.inf
    rows = np.arange(max(len(old.emitter_samples), len(new.emitter_samples)))
    one, other = (each.emitter_samples.take(rows, axis=0, mode="clip") for each in (old, new))
    differs = (one != other).any(axis=1)
    if not differs.any():
        return math.inf
    if differs[0]:
        return -1
    first = max(int(differs.argmax()) - 2, 0)  # whether a change is a jump depends on the next
    return FrameTimes(new).last_frame_before(one["time"][first, 0])
