"""An object's triangles, in its own coordinates."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np

from ...engine.fitting.hierarchy import MAX_TRIANGLES
from ...engine.geometry.clean import MeshError

SURFACE_TYPES = frozenset({"MESH", "CURVE", "SURFACE", "FONT"})


@dataclass(frozen=True, eq=False)
class TriangleMesh:
    vertices: np.ndarray  # (n, 3)
    triangles: np.ndarray  # (m, 3) indices into vertices

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha1(self.vertices.tobytes(), usedforsecurity=False)
        digest.update(self.triangles.tobytes())
        return digest.hexdigest()


NOTHING = TriangleMesh(np.zeros((0, 3), np.float32), np.zeros((0, 3), np.int32))


def from_mesh(mesh: bpy.types.Mesh) -> TriangleMesh:
    """Raises MeshError, before any copying, if the mesh is too large."""
    count = len(mesh.loops) - 2 * len(mesh.polygons)
    _check_size(count)
    if count == 0:
        return NOTHING
    triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    return TriangleMesh(vertices_of(mesh), triangles)


def vertices_of(mesh: bpy.types.Mesh) -> np.ndarray:
    vertices = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", vertices.ravel())
    return vertices


def is_plain_mesh(obj: bpy.types.Object) -> bool:
    """Whether evaluating the object gives its mesh as it stands."""
    if obj.type != "MESH" or len(obj.modifiers) or obj.parent_type in ("ARMATURE", "LATTICE"):
        return False
    mesh = obj.data
    return not (mesh.is_editmode or mesh.shape_keys or mesh.animation_data)


def from_evaluated(obj: bpy.types.Object) -> TriangleMesh:
    with evaluated_mesh(obj) as mesh:
        return NOTHING if mesh is None else from_mesh(mesh)


@contextmanager
def evaluated_mesh(obj: bpy.types.Object) -> Iterator[bpy.types.Mesh | None]:
    try:
        yield obj.to_mesh() if obj.type in SURFACE_TYPES else None
    finally:
        obj.to_mesh_clear()


def joined(parts: Sequence[tuple[TriangleMesh, np.ndarray]]) -> TriangleMesh:
    """One geometry from several, each placed by a 4×4 matrix."""
    _check_size(sum(len(part.triangles) for part, _ in parts))
    vertices, triangles, count = [], [], 0
    for part, matrix in parts:
        vertices.append(part.vertices @ matrix[:3, :3].T + matrix[:3, 3])
        mirrored = np.linalg.det(matrix) < 0
        triangles.append((part.triangles[:, ::-1] if mirrored else part.triangles) + count)
        count += len(part.vertices)
    return TriangleMesh(np.concatenate(vertices).astype(np.float32), np.concatenate(triangles))


def _check_size(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise MeshError(f"has {triangles:,} triangles; the limit is {MAX_TRIANGLES:,}")
