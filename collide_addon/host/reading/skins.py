"""One deforming collider's vertices at any time, as Blender evaluates them."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from contextlib import ExitStack

import bpy
import numpy as np

from ...engine.model import Shape
from ..blender import geometry
from ..blender.scratch_scene import ScratchScene
from . import deformation
from .placements import Placement, within

MAX_REPLAYED = 16_000_000  # vertices times frames, of cloth that is not baked


class Skin:
    """Times are frames from the start. From one that cannot be used, it holds its last shape."""

    def __init__(self, placed: Placement, parts: Sequence[bpy.types.Object]) -> None:
        self.obj, self.source, self.members = placed.obj, placed.source, [placed.obj, *parts]
        self.to_fit_space, self._mesh = placed.form.stretch, placed.form.geometry
        self._is_in_fit_space = np.array_equal(self.to_fit_space, np.eye(3))
        blocks = placed.source.blocks
        self.rigs = deformation.rigs(blocks)
        self.bones = sum(len(rig.pose.bones) for rig in self.rigs if rig.pose)
        self.is_simulated = bool(deformation.simulations(blocks))  # it has only whole frames
        self.is_replayed = bool(deformation.unbaked(blocks))
        self.vertex_count = len(self._mesh.vertices)
        self.box = np.array([self._mesh.vertices.min(axis=0), self._mesh.vertices.max(axis=0)])
        self.last_frame, self.last_shape, self.problem = math.inf, self._mesh.vertices, ""
        self._compares_faces = deformation.may_rewire(self.members)
        self._faces: list[tuple[int, int, int]] | None = None
        self._replayed: list[np.ndarray] = []

    def shape(self, margin: float) -> Shape:
        is_mirrored = np.linalg.det(self.to_fit_space) < 0.0
        triangles = np.ascontiguousarray(self._mesh.triangles[:, :: -1 if is_mirrored else 1])
        return Shape(self.in_fit_space(self._mesh.vertices), triangles, margin=margin)

    def in_fit_space(self, vertices: np.ndarray) -> np.ndarray:
        return vertices if self._is_in_fit_space else mapped(vertices, self.to_fit_space)

    def read(self, evaluated: Sequence[bpy.types.Object]) -> np.ndarray | str:
        """The vertices of its evaluated members, or why they are of no use.

        The first reading must be that of the start.
        """
        parts, faces = zip(*(self._read_one(each) for each in evaluated))
        self._faces = self._faces or list(faces)
        if list(faces) != self._faces or sum(map(len, parts)) != self.vertex_count:
            return "has other vertices or faces"
        vertices = parts[0]
        if len(parts) > 1:
            matrices = (within(each, evaluated[0]) for each in evaluated)
            placed = (
                own @ matrix[:3, :3].T + matrix[:3, 3] for own, matrix in zip(parts, matrices)
            )
            vertices = np.concatenate(list(placed)).astype(np.float32)
        return vertices if np.isfinite(vertices).all() else "has vertices that are not finite"

    def hold(self, frame: int, vertices: np.ndarray, cause: str, start: int) -> None:
        self.last_frame, self.last_shape = frame, vertices
        self.problem = (
            f"{cause} after frame {start + frame}; it goes on colliding by its shape then"
        )

    def replayed(self, scene: bpy.types.Scene, start: int, frame: int, expected: int) -> np.ndarray:
        """A simulation cannot be taken up again midway, so it is run for the `expected` frames."""
        if frame >= len(self._replayed) and frame <= self.last_frame:
            self._replay(scene, start, max(expected, 2 * len(self._replayed), frame))
        return self._replayed[frame] if frame <= self.last_frame else self.last_shape

    def _replay(self, scene: bpy.types.Scene, start: int, last: int) -> None:
        self._replayed = []
        with ExitStack() as stack:
            twin = self.obj.copy()
            stack.callback(bpy.data.objects.remove, twin)
            caches = [each.point_cache for each in deformation.unbaked([twin])]
            for cache in caches:
                cache.use_disk_cache = False
            scratch = stack.enter_context(
                ScratchScene(scene, [twin, *deformation.influences(scene)])
            )
            scratch.go(first := min(start, *(cache.frame_start for cache in caches)))
            scratch.depsgraph.scene.gravity = scene.gravity
            scratch.depsgraph.scene.use_gravity = scene.use_gravity
            for frame in range(first, start + last + 1):
                scratch.go(frame)
                if frame < start:
                    continue
                vertices = self.read([scratch.evaluated(twin)])
                if (len(self._replayed) + 1) * self.vertex_count > MAX_REPLAYED:
                    vertices = "is too large to simulate without a bake"
                if isinstance(vertices, str):
                    self._replayed = self._replayed or [self.last_shape]
                    self.hold(len(self._replayed) - 1, self._replayed[-1], vertices, start)
                    return
                self._replayed.append(vertices)

    def _read_one(self, obj: bpy.types.Object) -> tuple[np.ndarray, tuple[int, int, int]]:
        with geometry.evaluated_mesh(obj) as mesh:
            if mesh is None or not len(mesh.polygons):
                return geometry.NOTHING.vertices, (0, 0, 0)
            wiring = 0
            if self._compares_faces:
                corners = np.empty(len(mesh.loops), np.int32)
                mesh.attributes[".corner_vert"].data.foreach_get("value", corners)
                wiring = zlib.crc32(corners.data)
            return geometry.vertices_of(mesh), (len(mesh.polygons), len(mesh.loops), wiring)


def mapped(vertices: np.ndarray, linear: np.ndarray) -> np.ndarray:
    """Term by term, so that a vertex gets the same bits in whatever array it is."""
    columns = linear.astype(np.float32)[..., None, :, :]
    x, y, z = (vertices[..., axis, None] * columns[..., axis] for axis in range(3))
    return x + y + z
