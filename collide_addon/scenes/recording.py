"""Plays a stage as a script would, and measures what the objects did from their matrices alone."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from .stage import Stage


@dataclass(frozen=True)
class Path:
    """One object's motion, in the stage's nominal metres."""

    times: np.ndarray  # (n,) seconds
    positions: np.ndarray  # (n, 3) of the origin
    axes: np.ndarray  # (n, 3, 3) rotation and scale
    vertices: np.ndarray  # (m, 3) in the object's frame

    def velocity(self, over: float = 0.25) -> np.ndarray:
        """The mean over the last `over` seconds."""
        first = int(np.searchsorted(self.times, self.times[-1] - over - 1e-9))
        return (self.positions[-1] - self.positions[first]) / (self.times[-1] - self.times[first])

    def spins(self) -> np.ndarray:
        """Angular velocities in world axes, at all samples but the first two and the last two."""
        axes, step = self.axes, self.times[1] - self.times[0]
        rates = (axes[:-4] - 8.0 * axes[1:-3] + 8.0 * axes[3:-1] - axes[4:]) / (12.0 * step)
        skew = rates @ np.linalg.inv(axes[2:-2])
        return np.stack([skew[:, 2, 1], skew[:, 0, 2], skew[:, 1, 0]], axis=1)

    def points(self, samples: int | slice = slice(None)) -> np.ndarray:
        """World positions of the vertices: (samples, m, 3), or (m, 3) for one sample."""
        turned = self.vertices @ np.swapaxes(self.axes[samples], -1, -2)
        return turned + self.positions[samples][..., None, :]

    def tilts(self) -> np.ndarray:
        """Angles between the object's z and the world's, in degrees."""
        up = self.axes[:, :, 2]
        return np.degrees(np.arctan2(np.hypot(up[:, 0], up[:, 1]), up[:, 2]))

    def wander(self, since: float = 0.0) -> float:
        """The furthest that any vertex gets from where it was at `since` seconds."""
        points = self.points(slice(int(np.searchsorted(self.times, since - 1e-9)), None))
        return float(np.linalg.norm(points - points[0], axis=-1).max())


Recording = dict[bpy.types.Object, Path]


def go_to(stage: Stage, seconds: float) -> None:
    frame = round(stage.frame_at(seconds), 6)
    stage.scene.frame_set(math.floor(frame), subframe=frame % 1.0)


def prepare(stage: Stage, seconds: float) -> None:
    """Makes the scene `seconds` long, and fits its bodies."""
    stage.scene.frame_end = math.ceil(stage.frame_at(seconds))
    stage.fit()


def sample(stage: Stage, times: Sequence[float] | np.ndarray) -> Recording:
    """Visits the given seconds, in the order given, and gives each dynamic body's path."""
    prepare(stage, max(times))
    bodies = stage.bodies
    everything = bpy.data.objects
    row_of = {obj: row for row, obj in enumerate(everything)}
    rows = [row_of[obj] for obj in bodies]
    buffer = np.empty((len(everything), 4, 4), np.float32)
    matrices = np.empty((len(bodies), len(times), 4, 4))
    for index, seconds in enumerate(times):
        go_to(stage, seconds)
        everything.foreach_get("matrix_world", buffer.ravel())
        matrices[:, index] = buffer[rows].transpose(0, 2, 1)  # Blender stores columns
    vertices = {mesh: _vertices(mesh) / stage.length for mesh in {obj.data for obj in bodies}}
    return {
        obj: Path(np.array(times), own[:, :3, 3] / stage.length, own[:, :3, :3], vertices[obj.data])
        for obj, own in zip(bodies, matrices, strict=True)
    }


def record(stage: Stage, seconds: float, per_frame: float = 1.0) -> Recording:
    """Plays from the start, sampling `per_frame` times in each frame."""
    rate = stage.fps * per_frame
    return sample(stage, np.arange(math.ceil(seconds * rate - 1e-9) + 1) / rate)


def _vertices(mesh: bpy.types.Mesh) -> np.ndarray:
    vertices = np.empty((len(mesh.vertices), 3))
    mesh.vertices.foreach_get("co", vertices.ravel())
    return vertices
