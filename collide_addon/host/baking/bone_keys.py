"""Turns a ragdoll's motion into keys on its bones' own channels.

Bones are posed as the preview does it, and read back once Blender has evaluated them. So the keys
allow for whatever moves the armature, and for parents that are no part of the ragdoll.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...engine.animation import keyframes
from ...engine.animation.keyframes import Keys
from ...engine.animation.rotation_channels import rotation_channels
from ..blender import matrices
from ..blender.scratch_scene import ScratchScene
from ..overrides import bone_poses
from ..reading.ragdolls import Ragdoll
from ..simulation.bone_paths import BonePaths
from ..simulation.result import Result
from .rigs import rotation_path

CHANNELS = 10  # of each bone, as the limit on keys counts them
_STEADY = 1e-5  # of a scale


class BoneKeys(NamedTuple):
    name: str
    keys: Keys
    scales: np.ndarray  # (keys, 4) frames and scales


class BoneTracer:
    """It fills a slice at a time. Drop it at any edit."""

    def __init__(self, result: Result, ragdoll: Ragdoll, frames: np.ndarray) -> None:
        self.obj, self._ragdoll, self._frames = ragdoll.obj, ragdoll, frames
        self._paths = BonePaths(result, ragdoll)
        depths = {
            name: len(self.obj.pose.bones[name].parent_recursive) for name in self._paths.names
        }
        self._parents_first = sorted(depths, key=depths.__getitem__)
        self._bases: list[np.ndarray] = []

    @property
    def is_complete(self) -> bool:
        return len(self._bases) == len(self._frames)

    def advance(self, scene: bpy.types.Scene, seconds: float) -> None:
        """Traces for about that long. The objects must be as authored."""
        obj, names, deadline = self.obj, self._paths.names, float("inf")
        try:
            with ScratchScene(scene, [obj]) as scratch:
                while not self.is_complete and time.monotonic() < deadline:
                    frame = float(self._frames[len(self._bases)])
                    bone_poses.show_or_rest(obj, names, self._paths.matrices(frame))
                    scratch.go(frame)
                    deadline = min(deadline, time.monotonic() + seconds)
                    bases = _bases_of(scratch.evaluated(obj).pose.bones, self._parents_first)
                    self._bases.append(matrices.stack(bases[name] for name in names))
        finally:
            bone_poses.release(obj)

    def keys(self, tolerance: float) -> list[BoneKeys]:
        """The keys that are dropped move no point of the figure by more than the tolerance."""
        bones, frames = [self.obj.pose.bones[name] for name in self._paths.names], self._frames
        ragdoll = self._ragdoll
        sizes = [np.linalg.norm(form.geometry.vertices, axis=1).max() for form in ragdoll.forms]
        unit = float(ragdoll.scales.max())  # of the bones' own lengths, in the world
        steps = np.linalg.norm(ragdoll.positions - ragdoll.positions[ragdoll.parents], axis=1)
        depths = np.zeros(len(steps))
        for body, parent in list(enumerate(ragdoll.parents.tolist()))[1:]:
            depths[body] = depths[parent] + steps[body] / unit
        reach = float((depths + sizes).max())
        share = tolerance / unit / (1 + max(len(bone.parent_recursive) for bone in bones))
        found = []
        for bone, bases in zip(bones, np.stack(self._bases, axis=1)):
            split, mode = matrices.split(bases), bone.rotation_mode
            start = np.array(getattr(bone, rotation_path(mode)))
            values = np.hstack([bases[:, :3, 3], rotation_channels(split.rotations, mode, start)])
            slopes = np.gradient(values, frames, axis=0) if len(frames) > 1 else 0.0 * values
            keys = Keys(frames, values, slopes, slopes)
            keys = keyframes.reduce(keys, mode, reach, share) if tolerance else keys
            scales = np.diagonal(split.linears, axis1=1, axis2=2) * split.usable[:, None]
            count = len(frames) if np.ptp(scales, axis=0).max() > _STEADY else 1
            found.append(BoneKeys(bone.name, keys, np.column_stack([frames, scales])[:count]))
        return found


def _bases_of(bones: Any, names: Sequence[str]) -> dict[str, Matrix]:
    """What their channels would have to be, with no constraints. Parents must come first.

    Channels cannot hold the shear that a stretched parent gives. So each bone keeps its head and
    direction, and its children start from what is left, which keeps errors from adding up.
    """
    bases: dict[str, Matrix] = {}
    reached: dict[str, Matrix] = {}
    for name in names:
        posed = bones[name]
        bone, parent, above = posed.bone, posed.parent, {}
        if parent is not None:
            above["parent_matrix"] = reached.get(parent.name, parent.matrix)
            above["parent_matrix_local"] = parent.bone.matrix_local
        basis = bone.convert_local_to_pose(posed.matrix, bone.matrix_local, invert=True, **above)
        x, y, z = basis.to_3x3().col
        x = x - x.project(y) if y.length else x
        z = z.project(x.cross(y)) if x.cross(y).length else z
        basis.col[0][:3], basis.col[2][:3] = x, z
        bases[name] = basis
        reached[name] = bone.convert_local_to_pose(basis, bone.matrix_local, **above)
    return bases
