"""Samples the animation of colliders, of bodies that it leads or sizes, of fields and motors."""

from __future__ import annotations

import time
from collections.abc import Sequence

import bpy
import numpy as np

from ...engine.maths import rotations
from ..blender import dependencies, fields, matrices, nla
from ..blender.dependencies import Dependencies, Key
from ..blender.scratch_scene import ScratchScene
from ..errors import CollideError
from .joint_axes import target_name
from .placements import Placement

SAMPLES_PER_FRAME = 4  # follows a spin of up to two turns in a frame
MAX_POSES = 10_000_000  # animated objects times samples
_RESCALED = 1e-4  # as a share of the scale


def keyed_motors(joints: Sequence[bpy.types.Object]) -> list[tuple[bpy.types.Object, str]]:
    """The joints whose motor follows an animated position, each with that setting's path."""
    named = ((obj, target_name(obj.collide.joint)) for obj in joints)
    paths = ((obj, f"collide.joint.{name}") for obj, name in named if name)
    return [(obj, path) for obj, path in paths if path in nla.animated_paths(obj)]


class Tracks:
    """It fills a slice at a time, so that a heavy rig does not freeze the window."""

    def __init__(
        self,
        moving: Sequence[Placement],
        field_objects: Sequence[bpy.types.Object],
        motors: Sequence[tuple[bpy.types.Object, str]],
        frames: int,
        known: Dependencies,
    ) -> None:
        """`frames` is how far any of them may be needed."""
        self.objects = [each.obj for each in moving]
        self.field_objects = list(field_objects)
        self.motors = list(motors)
        self._sampled = [*self.objects, *field_objects, *(obj for obj, _ in motors)]
        blocks = set().union(*map(known.of_transform, self._sampled))
        self.keys: set[Key] = set(map(dependencies.key_of, blocks))
        self._fields_change = any(
            dependencies.is_animated(obj) or obj.field.noise for obj in field_objects
        )
        self.is_timed = bool(moving or motors) or self._fields_change
        self.frames = frames
        # One more, as the last pose is held and the last frame needs the speed that follows it.
        self.total = (frames + 1) * SAMPLES_PER_FRAME + 1 if self.is_timed else 1
        if self.total * len(self._sampled) > MAX_POSES:
            raise CollideError(
                f"{len(self._sampled):,} animated objects over {frames:,} frames are "
                f"too many: their product may be {MAX_POSES // SAMPLES_PER_FRAME:,}"
            )
        self.done = 0 if self._sampled else self.total
        self.poses = np.zeros((len(moving), self.total, 7))
        self.targets = np.zeros((len(motors), self.total))
        self._resizing = np.flatnonzero([*map(known.may_resize, self.objects)])
        self._stretches: dict[int, np.ndarray] = {}  # of the objects whose size has changed
        self._linears = np.array([each.linear for each in moving]).reshape(-1, 1, 3, 3)
        self._last = np.array([[*each.position, *each.rotation] for each in moving]).reshape(-1, 7)
        self._field_rows: list[np.ndarray] = []

    @property
    def fields(self) -> np.ndarray:
        return np.stack(self._field_rows) if self._field_rows else np.zeros((1, 0))

    @property
    def stretches(self) -> dict[bpy.types.Object, np.ndarray]:
        return {self.objects[row]: self._stretches[row] for row in sorted(self._stretches)}

    def advance(self, scene: bpy.types.Scene, start: int, seconds: float) -> None:
        """Samples for about that long. The objects must be as authored."""
        worlds, signs, first = [], [], self.done
        with ScratchScene(scene, self._sampled, geometry=False) as scratch:
            scratch.go(start)
            evaluated = [scratch.evaluated(obj) for obj in self.objects]
            resizing = [evaluated[row] for row in self._resizing]
            deadline = time.monotonic() + seconds
            while self.done < self.total and (self.done == first or time.monotonic() < deadline):
                frame, part = divmod(self.done, SAMPLES_PER_FRAME)
                if evaluated or self.motors or not part:
                    scratch.go(start + self.done / SAMPLES_PER_FRAME)
                worlds.append(matrices.stack(obj.matrix_world for obj in evaluated))
                signs.append([(obj.scale * obj.delta_scale)[:] for obj in resizing])
                targets = [scratch.evaluated(obj).path_resolve(path) for obj, path in self.motors]
                self.targets[:, self.done] = np.array(targets)
                if self.field_objects and not part and (self._fields_change or not frame):
                    row = fields.read_fields(self.field_objects, scratch.depsgraph, frame)
                    self._field_rows.append(row)
                self.done += 1
        if self.objects:
            self._keep(
                np.stack(worlds, axis=1), np.reshape(signs, (len(signs), len(resizing), 3)), first
            )

    def _keep(self, worlds: np.ndarray, own_scales: np.ndarray, first: int) -> None:
        count, samples = worlds.shape[:2]
        signs = np.repeat(np.diagonal(self._linears, axis1=2, axis2=3), samples, axis=1)
        signs[self._resizing] = own_scales.swapaxes(0, 1)
        split = matrices.split(worlds.reshape(-1, 4, 4), signs.reshape(-1, 3))
        turns, usable = (
            split.rotations.reshape(count, samples, 4),
            split.usable.reshape(count, samples),
        )
        is_finite = np.isfinite(worlds).all(axis=(2, 3))
        for sample in range(samples):
            # Where an object has shrunk to nothing, it stays turned as it last was.
            place = np.where(
                is_finite[:, sample, None], worlds[:, sample, :3, 3], self._last[:, :3]
            )
            turn = np.where(usable[:, sample, None], turns[:, sample], self._last[:, 3:])
            turn[(turn * self._last[:, 3:]).sum(axis=1) < 0] *= -1.0
            self.poses[:, first + sample] = self._last = np.hstack([place, turn])
        axes = rotations.to_matrices(self.poses[:, first : first + samples, 3:])
        linears = axes.swapaxes(2, 3) @ np.nan_to_num(worlds[..., :3, :3], posinf=0.0, neginf=0.0)
        self._keep_stretches(linears @ np.linalg.inv(self._linears), first)

    def _keep_stretches(self, stretches: np.ndarray, first: int) -> None:
        """Single precision makes a turning object's size flicker, and that is no change."""
        is_same = np.abs(stretches - np.eye(3)).max(axis=(2, 3)) < _RESCALED
        stretches[is_same] = np.eye(3)
        for row in np.flatnonzero(~is_same.all(axis=1)).tolist():
            if row not in self._stretches:
                self._stretches[row] = np.tile(np.eye(3), (self.total, 1, 1))
            self._stretches[row][first : first + stretches.shape[1]] = stretches[row]
