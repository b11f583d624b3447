"""One body's path through the world at a time, out of a result that is stored frame by frame."""

from __future__ import annotations

import math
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
    result: Result
    body: int
    states: np.ndarray  # STATE, one for each of the engine's ticks
    durations: np.ndarray  # s from each state to the next
    knots: np.ndarray  # KNOT
    radius: float  # about the origin
    lead: int = 0  # how many of the states are of whole frames before the start

    def hard_corners(self) -> np.ndarray:
        def jump(name: str) -> np.ndarray:
            return np.linalg.norm(self.knots[name] - self.knots[f"{name}_before"], axis=1)

        frames = self.result.frame_of(self.knots["time"])
        jolts = (jump("velocity") + self.radius * jump("spin")) * self.result.seconds_per_frame(
            frames
        )
        return frames[jolts > _HARD * self.radius]

    def poses(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The origin and rotation at each frame, by the preview's own interpolation."""
        # That takes many bodies in one interval, so here each interval plays the part of a body.
        since = frames - self.result.frame_start
        ticks = np.where(since < 0.0, since, self.result.clock.ticks(since))
        times = np.clip(ticks + self.lead, 0.0, len(self.states) - 1.0)
        intervals = np.minimum(times.astype(int), len(self.states) - 2)
        knots = self.knots.copy()
        knots["body"] = np.maximum(np.ceil(knots["time"] + self.lead) - 1, 0)
        knots["time"] += self.lead - knots["body"]
        before = Frame(self.states[:-1], np.zeros(0, KNOT), _NO_IMPACTS, _NO_BODIES)
        after = Frame(self.states[1:], knots, _NO_IMPACTS, _NO_BODIES)
        centres, turns = playback.between(
            before, after, 0, intervals, times - intervals, self.durations[intervals]
        )
        return centres - rotations.rotate(turns, self.result.offsets(frames, self.body)), turns

    def after(self, worlds: np.ndarray, linear: np.ndarray) -> BodyPath:
        """The path with whole frames of the object's own animation, as matrices, in front."""
        result, count = self.result, len(worlds)
        seconds = result.seconds_per_frame(result.frame_start) or result.snapshot.frame_duration
        lead = np.zeros(count, STATE)
        turns = matrices.split(worlds @ _padded(np.linalg.inv(linear))).rotations
        lead["rotation"] = turns
        offset = result.offsets(result.frame_start, self.body)
        lead["position"] = worlds[:, :3, 3] + rotations.rotate(turns, offset)
        states = np.concatenate([lead, self.states])
        lead, places = states[:count], states["position"][: count + 2].copy()
        places[-1] = result.centres(result.frame_start + 1, self.body)
        lead["velocity"] = np.gradient(places, seconds, axis=0)[:count]
        turning = rotations.multiply(states["rotation"][1 : count + 1], rotations.inverse(turns))
        lead["spin"] = rotations.to_vectors(turning) / seconds
        durations = np.concatenate([np.full(count, seconds), self.durations])
        return self._replace(states=states, durations=durations, lead=count)


def _padded(linear: np.ndarray) -> np.ndarray:
    return matrices.compose(np.zeros(3), rotations.IDENTITY, linear)


def body_paths(result: Result, bodies: Sequence[int], last: int) -> list[BodyPath]:
    """From the simulation's start to the frame `last`."""
    run, end = result.run, result.tick_at(last)
    is_wanted = np.isin(np.arange(len(result.names)), bodies)
    frames = [run.frame(tick) for tick in range(math.ceil(end) + 1)]
    frames *= 2 if len(frames) == 1 else 1  # a path needs two ends
    states = np.stack([frame.states[bodies] for frame in frames], axis=1)
    durations = np.array([run.snapshot.duration_of(tick) for tick in range(len(frames) - 1)])
    knots = np.concatenate([frame.knots[is_wanted[frame.knots["body"]]] for frame in frames])
    knots = knots[np.argsort(knots["body"], kind="stable")]
    starts, ends = (np.searchsorted(knots["body"], bodies, side) for side in ("left", "right"))
    snapshot, paths = result.snapshot, []
    reach: dict[int, float] = {}
    for body, own, first, stop in zip(bodies, states, starts, ends):
        shape, scale = snapshot.bodies[["shape", "scale"]][body].item()
        if shape not in reach:
            reach[shape] = np.linalg.norm(snapshot.shapes[shape].vertices, axis=1).max()
        paths.append(
            BodyPath(result, body, own, durations, knots[first:stop], scale * reach[shape])
        )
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
