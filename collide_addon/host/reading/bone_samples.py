"""Samples a ragdoll's own animation: that of its bodies, and of the bones that ride on them."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...engine.maths import rotations
from ..blender import matrices
from ..blender.scratch_scene import ScratchScene
from ..errors import CollideError
from .ragdolls import Ragdoll
from .tracks import MAX_POSES, SAMPLES_PER_FRAME

_STILL = 1e-6  # radians, or share of a figure's size and distance: single precision's flicker


class BoneSamples:
    def __init__(self, ragdoll: Ragdoll, frames: int) -> None:
        """`frames` is how far the animation may play a part."""
        self.ragdoll, self.frames = ragdoll, frames
        body_of = _posed_bones(ragdoll)
        self.names, self.bodies = list(body_of), np.array([*body_of.values()])  # bodies first
        self._indices = [*map(ragdoll.obj.pose.bones.find, self.names)]
        self.done, self.total = 0, (frames + 1) * SAMPLES_PER_FRAME + 1 if frames else 1
        if self.total * len(ragdoll.bones) > MAX_POSES:
            raise CollideError(
                f"{ragdoll.obj.name} has too many bodies to follow for {frames:,} frames: their "
                f"product may be {MAX_POSES // SAMPLES_PER_FRAME:,}"
            )
        self.tracks = np.zeros((len(ragdoll.bones), self.total, 7))
        # (whole frames, bones, 4, 4) each bone in the frame of its body
        self.seats = np.zeros((-(-self.total // SAMPLES_PER_FRAME), len(body_of), 4, 4), np.float32)
        self._last = np.hstack([ragdoll.positions, ragdoll.rotations])

    def take(self, evaluated: bpy.types.Object) -> None:
        """The next sample."""
        worlds, last = (
            np.array(evaluated.matrix_world) @ poses_of(evaluated)[self._indices],
            self._last,
        )
        split = matrices.split(worlds[: len(last)])
        poses = np.hstack([split.positions, split.rotations])
        poses[(poses[:, 3:] * last[:, 3:]).sum(axis=1) < 0.0, 3:] *= -1.0
        units = np.repeat([np.abs(last[:, :3]).max(), 1.0], [3, 4])
        is_kept = ~split.usable | (np.abs(poses - last) <= _STILL * units).all(axis=1)
        self.tracks[:, self.done] = self._last = np.where(is_kept[:, None], last, poses)
        frame, part = divmod(self.done, SAMPLES_PER_FRAME)
        if not part:
            back = rotations.inverse(self._last[:, 3:])
            undo = matrices.compose(-rotations.rotate(back, self._last[:, :3]), back, np.eye(3))
            self.seats[frame] = np.nan_to_num(undo[self.bodies] @ worlds, posinf=0.0, neginf=0.0)
        self.done += 1


def poses_of(evaluated: bpy.types.Object) -> np.ndarray:
    """(bones, 4, 4) in the armature's space."""
    columns = np.empty((len(evaluated.pose.bones), 4, 4), np.float32)
    evaluated.pose.bones.foreach_get("matrix", columns.ravel())
    return columns.swapaxes(1, 2).astype(np.float64)


def advance(
    unfinished: Sequence[BoneSamples], scene: bpy.types.Scene, start: int, seconds: float
) -> None:
    """Samples for about that long, those that are least far. The objects must be as authored."""
    done = min(each.done for each in unfinished)
    chosen = [each for each in unfinished if each.done == done]
    with ScratchScene(scene, [each.ragdoll.obj for each in chosen]) as scratch:
        deadline = float("inf")
        for sample in range(done, min(each.total for each in chosen)):
            scratch.go(start + sample / SAMPLES_PER_FRAME)
            deadline = min(deadline, time.monotonic() + seconds)
            for each in chosen:
                each.take(scratch.evaluated(each.ragdoll.obj))
            if time.monotonic() > deadline:
                break


def _posed_bones(ragdoll: Ragdoll) -> dict[str, int]:
    """Each with its body. Bendy bones need their handles, and connected ones their parents."""
    body_of = {name: body for body, name in enumerate(ragdoll.bones)} | ragdoll.riders
    bones: Any = ragdoll.obj.data.bones
    pending = list(body_of)
    for name in pending:
        bone = bones[name]
        needed = [bone.parent] if bone.use_connect else []
        for end in ("start", "end") if bone.bbone_segments > 1 else ():
            if getattr(bone, f"bbone_handle_type_{end}") != "AUTO":
                needed.append(getattr(bone, f"bbone_custom_handle_{end}"))
        for other in filter(None, needed):
            if other.name not in body_of:
                body_of[other.name] = body_of[name]
                pending.append(other.name)
    return body_of
