"""Plays the objects' own animation aside, to see what Blender's engine is given on each frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ....engine.maths import rotations
from ....engine.maths.arrival import arrival_motion
from ...blender import dependencies, matrices, nla
from ...blender.scratch_scene import ScratchScene
from ...blender.timeline import Timeline
from ...reading.tracks import SAMPLES_PER_FRAME
from .table import values_of

_NOISE = 1e-4  # smaller changes, as a share of the speed, come from single precision


@dataclass
class History:
    """One body. Each array has an entry for every frame after the first."""

    values: dict[str, Any]  # of its rigid body, at the first frame
    animated: np.ndarray  # it follows its keys
    free: np.ndarray  # it is simulated
    moves: np.ndarray  # its keys move it

    @property
    def release(self) -> int | None:
        """How many frames pass before it is first simulated."""
        return int(self.free.argmax()) if self.free.any() else None


def live_curves(owner: bpy.types.ID) -> list[bpy.types.FCurve]:
    """Those of its action, drivers and NLA strips that are not muted."""
    return [curve for curve in nla.all_curves(owner) if not curve.mute]


def keyed_properties(owner: bpy.types.ID, path: str) -> list[str]:
    """Those of the struct at that path."""
    places = (curve.data_path.rpartition(".") for curve in live_curves(owner))
    return sorted({name for struct, _, name in places if struct == path})


def read_histories(
    scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], timeline: Timeline
) -> dict[bpy.types.Object, History]:
    frames = max(timeline.frames_needed(None), 1)
    histories = {obj: _unchanging(obj, frames) for obj in objects}
    animated = list(filter(dependencies.is_animated, objects))
    if not animated:
        return histories
    switched = [obj for obj in animated if keyed_properties(obj, "rigid_body")]
    moves = np.zeros((len(animated), frames), bool)
    with ScratchScene(scene, animated, geometry=False) as scratch:
        scratch.go(timeline.start)
        for obj in switched:
            histories[obj].values = values_of(scratch.evaluated(obj).rigid_body)
        before = _worlds(scratch, animated)
        for index in range(frames):
            scratch.go(timeline.start + 1 + index)
            for obj in switched:
                state = _state(scratch.evaluated(obj).rigid_body)
                histories[obj].animated[index], histories[obj].free[index] = state
            now = _worlds(scratch, animated)
            moves[:, index] = (now != before).any(axis=(1, 2))
            before = now
    for row, obj in enumerate(animated):
        histories[obj].moves = moves[row]
    return histories


def missing_motion(
    scene: bpy.types.Scene, histories: dict[bpy.types.Object, History], timeline: Timeline
) -> dict[bpy.types.Object, np.ndarray]:
    """The velocity and spin to add to each throw, as two rows.

    Blender hands over the mean of the last whole frame. Collide takes the motion at the instant of
    release, which is nil at a last Bezier key.
    """
    releases = {
        obj: each.release
        for obj, each in histories.items()
        if each.release and each.moves[each.release - 1]
    }
    missing: dict[bpy.types.Object, np.ndarray] = {}
    if not releases:
        return missing
    with ScratchScene(scene, releases, geometry=False, settings=True) as scratch:
        for release in set(releases.values()):
            thrown = [obj for obj in releases if releases[obj] == release]
            poses = []
            for sample in range(-SAMPLES_PER_FRAME, 1):
                scratch.go(timeline.start + release + sample / SAMPLES_PER_FRAME)
                poses.append(matrices.split(_worlds(scratch, thrown)))
            handed = np.array([histories[obj].animated[release - 1] for obj in thrown])
            mean = _travel(poses[0], poses[-1]) * handed[:, None, None]
            difference = mean - arrival_motion(np.stack([*map(_travel, poses, poses[1:])], axis=1))
            difference[np.abs(difference) < _NOISE * np.abs(mean).max(axis=2, keepdims=True)] = 0.0
            scratch.go(timeline.start + release - 0.5)
            seconds = timeline.frame_duration * (scratch.evaluated(scene).collide.time_scale or 1.0)
            missing.update(zip(thrown, difference / seconds))
    return missing


def _travel(start: matrices.Split, end: matrices.Split) -> np.ndarray:
    """(n, 2, 3) shift and turn."""
    turns = rotations.multiply(end.rotations, rotations.inverse(start.rotations))
    return np.stack([end.positions - start.positions, rotations.to_vectors(turns)], axis=1)


def _worlds(scratch: ScratchScene, objects: Sequence[bpy.types.Object]) -> np.ndarray:
    return matrices.stack(scratch.evaluated(obj).matrix_world for obj in objects)


def _state(body: bpy.types.RigidBodyObject) -> tuple[bool, bool]:
    """Whether it is animated, and whether it is free. If neither, Blender holds it still."""
    return body.kinematic, body.type == "ACTIVE" and body.enabled and not body.kinematic


def _unchanging(obj: bpy.types.Object, frames: int) -> History:
    animated, free, moves = (np.full(frames, flag) for flag in (*_state(obj.rigid_body), False))
    return History(values_of(obj.rigid_body), animated, free, moves)
