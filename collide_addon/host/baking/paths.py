"""One body's path through the world at a time, out of a result that is stored frame by frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.animation import playback
from ...engine.maths import rotations
from ...engine.model import IMPACT, KNOT, STATE, Frame
from ..blender import matrices
from ..blender.scratch_scene import ScratchScene
from ..simulation.result import Result

# A corner is hard if it changes a frame's travel by this share of the body's radius.
_HARD = 0.01
_NO_IMPACTS, _NO_BODIES = np.zeros(0, IMPACT), np.zeros(0, int)


class BodyPath(NamedTuple):
    first: int  # the frame of the first state
    states: np.ndarray  # STATE, one per frame
    knots: np.ndarray  # KNOT, with scene frames for times
    centre: np.ndarray  # of mass, in the body's frame
    radius: float  # about the origin
    frame_duration: float

    def hard_corners(self) -> np.ndarray:
        def jump(name: str) -> np.ndarray:
            return np.linalg.norm(self.knots[name] - self.knots[f"{name}_before"], axis=1)

        jolts = (jump("velocity") + self.radius * jump("spin")) * self.frame_duration
        return self.knots["time"][jolts > _HARD * self.radius]

    def poses(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The origin and rotation at each frame, by the preview's own interpolation."""
        # That takes many bodies in one interval, so here each interval plays the part of a body.
        times = np.clip(frames - self.first, 0.0, len(self.states) - 1.0)
        intervals = np.minimum(times.astype(int), len(self.states) - 2)
        knots = self.knots.copy()
        knots["body"] = np.maximum(np.ceil(knots["time"] - self.first) - 1, 0)
        knots["time"] -= self.first + knots["body"]
        before = Frame(self.states[:-1], np.zeros(0, KNOT), _NO_IMPACTS, _NO_BODIES)
        after = Frame(self.states[1:], knots, _NO_IMPACTS, _NO_BODIES)
        centres, turns = playback.between(
            before, after, 0, intervals, times - intervals, self.frame_duration
        )
        return centres - rotations.rotate(turns, self.centre), turns

    def after(self, worlds: np.ndarray, linear: np.ndarray) -> BodyPath:
        """The path with whole frames of the object's own animation, as matrices, in front."""
        lead = np.zeros(len(worlds), STATE)
        turns = matrices.split(worlds @ _padded(np.linalg.inv(linear))).rotations
        lead["rotation"] = turns
        lead["position"] = worlds[:, :3, 3] + rotations.rotate(turns, self.centre)
        states = np.concatenate([lead, self.states])
        lead = states[: len(lead)]
        lead["velocity"] = np.gradient(states["position"], self.frame_duration, axis=0)[: len(lead)]
        turning = rotations.multiply(
            states["rotation"][1 : len(lead) + 1], rotations.inverse(turns)
        )
        lead["spin"] = rotations.to_vectors(turning) / self.frame_duration
        return self._replace(first=self.first - len(lead), states=states)


def _padded(linear: np.ndarray) -> np.ndarray:
    return matrices.compose(np.zeros(3), rotations.IDENTITY, linear)


def body_paths(result: Result, bodies: Sequence[int], last: int) -> list[BodyPath]:
    """From the simulation's start to the frame `last`."""
    frames = [result.frame(index) for index in range(last - result.frame_start + 1)]
    frames *= 2 if len(frames) == 1 else 1  # a path needs two ends
    states = np.stack([frame.states[bodies] for frame in frames], axis=1)
    knots = result.knots()
    knots = knots[knots["time"] <= last]
    knots = knots[np.argsort(knots["body"], kind="stable")]
    starts, ends = (np.searchsorted(knots["body"], bodies, side) for side in ("left", "right"))
    snapshot, paths = result.snapshot, []
    reach: dict[int, float] = {}
    for body, own, start, end in zip(bodies, states, starts, ends):
        shape, scale = snapshot.bodies[["shape", "scale"]][body].item()
        if shape not in reach:
            reach[shape] = np.linalg.norm(snapshot.shapes[shape].vertices, axis=1).max()
        place = (result.run.centres[body], scale * reach[shape], snapshot.frame_duration)
        paths.append(BodyPath(result.frame_start, own, knots[start:end], *place))
    return paths


def own_motion(
    scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], frames: range
) -> np.ndarray:
    """(objects, frames, 4, 4) world matrices."""
    with ScratchScene(scene, objects) as scratch:
        worlds = []
        for frame in frames:
            scratch.go(frame)
            worlds.append(matrices.stack(scratch.evaluated(obj).matrix_world for obj in objects))
    return np.stack(worlds, axis=1)
