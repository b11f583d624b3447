"""Bodies whose size changes. Their own scale keys play on, but a parent's have to be baked."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from ...engine.model import NO_TRACK
from ..blender.scratch_scene import ScratchScene
from ..simulation.result import Result

_FLAT = 1e-9  # share of a body's largest volume
_STEADY = 1e-6  # share of a size


def is_resized(result: Result, body: int) -> bool:
    return bool(result.snapshot.bodies["stretch"][body] != NO_TRACK)


def solid_frame(result: Result, body: int) -> float:
    """One at which the body is not flat or gone: the first, if that will do."""
    if not is_resized(result, body):
        return result.frame_start
    stretches = result.snapshot.stretches[result.snapshot.bodies["stretch"][body]]
    volumes = np.abs(np.linalg.det(stretches))
    sample = 0 if volumes[0] > _FLAT * volumes.max() else int(volumes.argmax())
    return result.frame_start + sample / result.snapshot.samples_per_frame


def lent_scales(
    scene: bpy.types.Scene,
    result: Result,
    objects: Sequence[bpy.types.Object],
    references: Sequence[tuple[float, ...]],
    frames: np.ndarray,
) -> list[np.ndarray]:
    """For each object as authored, (keys, 4) frames and the scale that its parents add then.

    That is 1 at its `solid_frame`, where its own scale is the reference.
    """
    with ScratchScene(scene, objects, geometry=False) as scratch:
        scratch.go(frames[0])
        evaluated, scales = [*map(scratch.evaluated, objects)], []
        for frame in frames.tolist():
            scratch.go(frame)
            scales.append([(obj.scale * obj.delta_scale)[:] for obj in evaluated])
    found = []
    for obj, own, reference in zip(objects, np.swapaxes(scales, 0, 1), references):
        body = result.bodies_of(obj)[0]
        solid = result.linears_at(solid_frame(result, body), body)
        expected = solid * (own / reference)[:, None]
        # Least squares, for each of the carrier's axes. Where the body has no size, any will do.
        squares = (expected * expected).sum(axis=2)
        products = (expected * result.linears_at(frames, body)).sum(axis=2)
        lent = np.divide(products, squares, out=np.ones_like(squares), where=squares > 0.0)
        changes = np.abs(np.diff(lent, axis=0)).max(axis=1) > _STEADY
        is_needed = np.append(True, changes) | np.append(changes, False)
        found.append(np.column_stack([frames, lent])[is_needed])
    return found
