"""Blender's boolean solvers, on bare polygons that each remember where they came from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....engine.geometry.clean import area_vectors
from ...blender.scratch_scene import ScratchScene
from ..splitting.faces import Faces, corners_of, faces_of, values_of

_NAME = ".Collide Shatter"
_TAG = "collide_tag"


class Polygons(NamedTuple):
    positions: np.ndarray  # (vertices, 3)
    sizes: np.ndarray  # corners of each face
    corner_vertices: np.ndarray
    tags: np.ndarray  # a number for each face, which whatever is cut from it keeps

    @classmethod
    def of_triangles(cls, positions: np.ndarray, faces: np.ndarray, tags: np.ndarray) -> Polygons:
        return cls(positions, np.full(len(faces), 3), faces.ravel(), tags)

    @property
    def triangles(self) -> np.ndarray:
        """(n, 3) vertices, if all faces are triangles."""
        return self.corner_vertices.reshape(-1, 3)

    @property
    def volume(self) -> float:
        """Likewise."""
        vectors = area_vectors(self.positions, self.triangles)
        return float((self.positions[self.triangles[:, 0]] * vectors).sum() / 3.0)

    @property
    def is_closed(self) -> bool:
        """Each edge is passed as often one way as the other."""
        return np.array_equal(*self._sides())

    @property
    def is_manifold(self) -> bool:
        """If it is closed: no edge has more than two faces."""
        return bool(np.diff(self._sides()[0]).all())

    def _sides(self) -> tuple[np.ndarray, np.ndarray]:
        """A key for each side of each face, forwards and backwards, sorted."""
        start, ends = self.corner_vertices.astype(np.int64), np.cumsum(self.sizes)
        end = np.roll(start, -1)
        end[ends - 1] = start[ends - self.sizes]
        return np.sort(start << 32 | end), np.sort(end << 32 | start)

    def only(self, chosen: np.ndarray) -> Polygons:
        """The faces of those numbers, and their vertices."""
        corners = corners_of((np.cumsum(self.sizes) - self.sizes)[chosen], self.sizes[chosen])
        used, vertices = np.unique(self.corner_vertices[corners], return_inverse=True)
        return Polygons(self.positions[used], self.sizes[chosen], vertices, self.tags[chosen])


class Outcome(NamedTuple):
    faces: Faces
    tags: np.ndarray
    triangles: np.ndarray  # (n, 3) corners
    triangle_faces: np.ndarray

    @property
    def polygons(self) -> Polygons:
        faces = self.faces
        return Polygons(faces.positions, faces.sizes, faces.corner_vertices, self.tags)

    @property
    def triangulated(self) -> Polygons:
        vertices, tags = self.faces.corner_vertices[self.triangles], self.tags[self.triangle_faces]
        return Polygons.of_triangles(self.faces.positions, vertices, tags)


def solvers() -> list[str]:
    """The quickest first. Blender has Manifold from 4.5 on."""
    known = bpy.types.BooleanModifier.bl_rna.properties["solver"].enum_items
    return [name for name in ("MANIFOLD", "EXACT") if name in known]


def intersection(first: Polygons, second: Polygons, solver: str, is_tangled: bool) -> Outcome:
    """Only the exact solver allows for shells that cross each other, and it takes far longer."""
    return _boolean([first, second], operation="INTERSECT", solver=solver, use_self=is_tangled)


def combined(operands: Sequence[Polygons], operation: str, solver: str) -> Outcome:
    return _boolean(operands, operation=operation, solver=solver)


def untangled(shells: Polygons) -> Outcome:
    """The outside of closed shells that pass through each other or themselves."""
    return _boolean([shells], operation="UNION", solver="EXACT", use_self=True)


def as_it_is(polygons: Polygons) -> Outcome:
    """With the edges and the triangles that Blender gives it."""
    with _object_of(polygons) as obj:
        return _outcome(obj.data)


def joined(all_polygons: Sequence[Polygons]) -> Polygons:
    positions, sizes, vertices, tags = zip(*all_polygons)
    firsts = np.cumsum([0, *map(len, positions)])
    shifted = [each + first for each, first in zip(vertices, firsts)]
    return Polygons(*map(np.concatenate, (positions, sizes, shifted, tags)))


def fill(mesh: bpy.types.Mesh, polygons: Polygons) -> None:
    """Gives an empty mesh the faces, without their tags."""
    for items, field, values in (
        (mesh.vertices, "co", polygons.positions.astype("f4")),
        (mesh.loops, "vertex_index", polygons.corner_vertices.astype("i4")),
        (mesh.polygons, "loop_start", (np.cumsum(polygons.sizes) - polygons.sizes).astype("i4")),
    ):
        items.add(len(values))
        items.foreach_set(field, values.ravel())
    mesh.update(calc_edges=True)


@contextmanager
def _object_of(polygons: Polygons) -> Iterator[bpy.types.Object]:
    mesh = bpy.data.meshes.new(_NAME)
    obj = bpy.data.objects.new(_NAME, mesh)
    try:
        fill(mesh, polygons)
        tags = mesh.attributes.new(_TAG, "INT", "FACE")
        tags.data.foreach_set("value", polygons.tags.astype("i4"))
        yield obj
    finally:
        bpy.data.batch_remove([obj, mesh])


def _boolean(operands: Sequence[Polygons], **settings: object) -> Outcome:
    with ExitStack() as stack:
        obj, *others = (stack.enter_context(_object_of(each)) for each in operands)
        modifier = obj.modifiers.new(_NAME, "BOOLEAN")
        modifier.operand_type, modifier.collection = "COLLECTION", bpy.data.collections.new(_NAME)
        stack.callback(bpy.data.collections.remove, modifier.collection)
        for other in others:
            modifier.collection.objects.link(other)
        for name, value in settings.items():
            setattr(modifier, name, value)
        scratch = stack.enter_context(ScratchScene(bpy.context.scene, [obj]))
        scratch.go(0)
        return _outcome(scratch.evaluated(obj).data)


def _outcome(mesh: Any) -> Outcome:
    tags = values_of(mesh.attributes[_TAG].data, "value") if mesh.polygons else np.zeros(0, int)
    triangles = values_of(mesh.loop_triangles, "loops", width=3)
    return Outcome(faces_of(mesh), tags, triangles, values_of(mesh.loop_triangle_polygons, "value"))
