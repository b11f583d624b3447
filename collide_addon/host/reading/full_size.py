"""Chooses the size at which an object is read, if it starts with none or flat."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from ..blender import matrices
from ..blender.scratch_scene import ScratchScene
from ..blender.timeline import timeline_of


def own_scale(obj: bpy.types.Object) -> tuple[float, ...]:
    return (obj.scale * obj.delta_scale)[:]


def as_they_appear(
    scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """World matrices and scale settings in the place of those at the start, which are `starts`.

    Each object stays where it starts. It has the rotation and the proportions with which it later
    appears, and a scale of 1. One that never appears keeps its matrix.
    """
    timeline, worlds, scales = timeline_of(scene), starts.copy(), np.zeros((len(objects), 3))
    count, pending = timeline.frames_needed(None), np.arange(len(objects))
    # Doubling finds nearly all in a few frames. Only what appears briefly needs each of them.
    doubling = (min(2**power, count) for power in range(count.bit_length() + 1))
    with ScratchScene(scene, objects, geometry=False) as scratch:
        for frame in dict.fromkeys([*doubling, *range(1, count + 1)]):
            scratch.go(timeline.start + frame)
            evaluated = [scratch.evaluated(objects[row]) for row in pending]
            later = matrices.stack(obj.matrix_world for obj in evaluated)
            is_usable = matrices.split(later).usable
            rows, pending = pending[is_usable], pending[~is_usable]
            factors = _to_full_size(starts[rows, :3, :3], later[is_usable, :3, :3])
            worlds[rows, :3, :3] = later[is_usable, :3, :3] * factors[:, None]
            originals = (objects[row] for row in rows)
            settings = [own_scale(_with_settings(scratch, obj)) for obj in originals]
            scales[rows] = np.reshape(settings, (-1, 3)) * factors
            if not len(pending):
                break
    return worlds, scales


def _with_settings(scratch: ScratchScene, obj: bpy.types.Object) -> bpy.types.Object:
    return obj.evaluated_get(scratch.depsgraph)  # the scene may hold only a stand-in for it


def _to_full_size(starts: np.ndarray, later: np.ndarray) -> np.ndarray:
    """A factor for each axis. One that is flat at the start becomes as long as the longest."""
    first, sizes = np.linalg.norm(starts, axis=1), np.linalg.norm(later, axis=1)
    longest = first.max(axis=1, keepdims=True)
    wanted = np.where(first > 0.0, first, longest)
    return np.where(longest > 0.0, wanted / sizes, 1.0 / sizes.max(axis=1, keepdims=True))
