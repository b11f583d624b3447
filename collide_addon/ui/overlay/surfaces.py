"""A tint on the meshes that touch by their true surface."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...host.fitting.forms import Form
from .view import View

MOST_SURFACES = 2000
MOST_TRIANGLES = 2_000_000
_STRENGTH = 0.4  # of the opacity: spheres hide a mesh, but a tint should let its shading through
_NEARER = 4e-6  # share of the depth range, as the tint lies in the faces


class Surface(NamedTuple):
    form: Form
    poses: np.ndarray  # (n, 4, 4) from fit space to the world
    colour: Sequence[float]
    vertices: np.ndarray | None = None  # in the object's coordinates, if it has deformed


class Surfaces:
    def __init__(self) -> None:
        self.tints: list[tuple[gpu.types.GPUBatch, Matrix, Sequence[float]]] = []
        self._meshes: dict[Form, gpu.types.GPUBatch] = {}

    def update(self, surfaces: Iterable[Surface]) -> None:
        earlier, self._meshes, self.tints, triangles = self._meshes, {}, [], 0
        for form, poses, colour, vertices in surfaces:
            size = len(form.surface[1])
            room = min(MOST_SURFACES - len(self.tints), (MOST_TRIANGLES - triangles) // size)
            if not len(poses := poses[:room]):
                continue
            if vertices is None:
                mesh = self._meshes[form] = earlier.get(form) or _mesh(*form.surface)
            else:
                mesh = _mesh(vertices @ form.stretch.T, form.geometry.triangles)
            self.tints += [(mesh, Matrix(pose), colour) for pose in poses.tolist()]
            triangles += size * len(poses)

    def draw(self, view: View, opacity: float) -> None:
        shader, nearer = gpu.shader.from_builtin("UNIFORM_COLOR"), view.projection.copy()
        nearer[2] -= _NEARER * nearer[3]
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_test_set("LESS_EQUAL")
        with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
            gpu.matrix.load_projection_matrix(nearer)
            for mesh, pose, colour in self.tints:
                gpu.matrix.load_matrix(view.matrix @ pose)
                shader.uniform_float("color", (*colour[:3], _STRENGTH * opacity))
                mesh.draw(shader)
        gpu.state.depth_test_set("NONE")
        gpu.state.blend_set("NONE")


def _mesh(vertices: np.ndarray, triangles: np.ndarray) -> gpu.types.GPUBatch:
    points = {"pos": np.ascontiguousarray(vertices, np.float32)}
    indices = np.ascontiguousarray(triangles, np.int32)
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    return batch_for_shader(shader, "TRIS", points, indices=indices)  # type: ignore[arg-type]
