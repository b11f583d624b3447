"""A throw with its slopes, from which nearby throws follow without simulating. Plain NumPy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..maths.arrays import lengths
from .descent import newton_step
from .paths import Path

_LEAST_SLOPE = 0.02  # share of the steepest; a flatter one is noise, or a surface seen edge-on
_LEAST_DEPTH = 0.1  # share of the pointer's, at which nearer things stop growing


class Pointer(NamedTuple):
    """Where a spot on the path is wanted: at a point, or anywhere on a line of sight through it."""

    point: np.ndarray
    sight: np.ndarray = np.zeros(3)  # of unit length, away from the eye; zero for just the point
    depth: float = math.inf  # from the eye to the point; infinite without perspective

    def offset(self, spot: np.ndarray) -> np.ndarray:
        """From the pointer, as large as it looks at the pointer's depth."""
        return self.view_of(spot) @ (spot - self.point)

    def view_of(self, spot: np.ndarray) -> np.ndarray:
        """The matrix that flattens and shrinks what lies at the spot's depth."""
        depth = max(1.0 + (spot - self.point) @ self.sight / self.depth, _LEAST_DEPTH)
        return (np.eye(3) - np.outer(self.sight, self.sight)) / depth

    def linearised(self, spot: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """From the slopes of the spot to those of its offset, without the flat ones."""
        view = self.view_of(spot)
        receding = np.outer(self.offset(spot), self.sight) * np.trace(view) / 2.0 / self.depth
        left, values, right = np.linalg.svd((view - receding) @ slopes)
        return left * values * (values > _LEAST_SLOPE * values[0]) @ right


class Sketch(NamedTuple):
    """Slopes are by the start velocity, and zero where they are not known."""

    velocity: np.ndarray
    spot: np.ndarray  # the bounce or the end that is dragged
    spot_slopes: np.ndarray  # (3, 3)
    points: np.ndarray  # (n, 3) of the path up to the spot
    slopes: np.ndarray  # (n, 3, 3)

    def step_to(self, pointer: Pointer, reach: float, home: np.ndarray) -> np.ndarray:
        """The change of velocity. Of those that do equally well, it leans to the user's own."""
        slopes = pointer.linearised(self.spot, self.spot_slopes)
        return newton_step(slopes, pointer.offset(self.spot), reach, home - self.velocity)

    def moved(self, step: np.ndarray) -> Sketch:
        return self._replace(
            velocity=self.velocity + step,
            spot=self.spot + self.spot_slopes @ step,
            points=self.points + self.slopes @ step,
        )


def sketch_of(velocities: np.ndarray, paths: Sequence[Path], bounce: int | None) -> Sketch | None:
    """Of the first throw; any others are its probes. None if it lacks the bounce."""
    path, spot = paths[0], spot_on(paths[0], bounce)
    if spot is None:
        return None
    ticks = path.corners["time"]
    if bounce is not None:
        end = path.impacts["time"][bounce]
        ticks = np.append(ticks[ticks < end], end)
    points = path.centres(ticks)
    changes, steps = np.zeros((3, len(ticks) + 1, 3)), np.zeros((3, 3))
    for row, probed in enumerate(paths[1:]):
        if (moved := spot_on(probed, bounce)) is not None:
            own = probed.centres(_aligned(ticks, path, probed, bounce))
            changes[row] = np.vstack([own - points, moved - spot])
            steps[row] = velocities[row + 1] - velocities[0]
    slopes = np.einsum("vk,kni->niv", np.linalg.pinv(steps), changes)
    return Sketch(velocities[0], spot, slopes[-1], points, slopes[:-1])


def guessed(start: np.void, path: Path, bounce: int | None, zenith: np.ndarray) -> Sketch | None:
    """With no probes: as if a change along the struck surface, or a level one, were never lost."""
    if (sketch := sketch_of(start["velocity"][None], [path], bounce)) is None:
        return None
    normal = zenith if bounce is None else path.impacts["normal"][bounce]
    released = np.interp(start["release"], path.corners["time"], path.seconds)
    seconds = (path.seconds[: len(sketch.points)] - released).clip(0.0)
    slopes = seconds[:, None, None] * (np.eye(3) - np.outer(normal, normal))
    return sketch._replace(spot_slopes=slopes[-1], slopes=slopes)


def spot_on(path: Path, bounce: int | None) -> np.ndarray | None:
    """The point of the impact after that many others, or for None the last centre of mass."""
    if bounce is None:
        return path.corners["position"][-1].astype(float)
    return path.impacts["point"][bounce].astype(float) if bounce < len(path.impacts) else None


def extent_of(points: np.ndarray) -> float:
    return float(lengths(points - points[0]).max())


def _aligned(ticks: np.ndarray, path: Path, other: Path, bounce: int | None) -> np.ndarray:
    """The other's ticks, stretched so that its bounces fall on these. Corners then stay sharp."""
    count = min(len(path.impacts), len(other.impacts)) if bounce is None else bounce + 1
    marks = [np.concatenate([[0.0], own.impacts["time"][:count]]) for own in (path, other)]
    if bounce is None:
        marks = [np.append(each, own.end) for each, own in zip(marks, (path, other))]
    return np.interp(ticks, marks[0], marks[1])
