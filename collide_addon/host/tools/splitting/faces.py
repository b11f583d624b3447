"""A mesh's faces as arrays, and smaller meshes cut from it with all their attributes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender.nodes import Graph
from ...blender.scratch_scene import ScratchScene

# For each type of attribute: the name, the number type and the length of its values.
_VALUES = {
    "BOOLEAN": ("value", "?", 1),
    "INT8": ("value", "i4", 1),
    "INT": ("value", "i4", 1),
    "INT16_2D": ("value", "i2", 2),
    "INT32_2D": ("value", "i4", 2),
    "FLOAT": ("value", "f4", 1),
    "FLOAT2": ("vector", "f4", 2),
    "FLOAT_VECTOR": ("vector", "f4", 3),
    "FLOAT_COLOR": ("color", "f4", 4),
    "BYTE_COLOR": ("color_srgb", "f4", 4),
    "QUATERNION": ("value", "f4", 4),
    "FLOAT4X4": ("value", "f4", 16),
}
Attributes = dict[tuple[str, Any, Any], np.ndarray]  # by name, type and domain


class Faces(NamedTuple):
    positions: np.ndarray  # (vertices, 3)
    edges: np.ndarray  # (edges, 2) vertices
    sizes: np.ndarray  # corners of each face
    corner_vertices: np.ndarray
    corner_edges: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def corner_faces(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def following(self) -> np.ndarray:
        """The corner after each, in its face."""
        corners = np.arange(1, len(self.corner_vertices) + 1)
        corners[self.starts + self.sizes - 1] = self.starts
        return corners

    @property
    def centres(self) -> np.ndarray:
        sums = np.add.reduceat(self.positions[self.corner_vertices], self.starts)
        return sums / self.sizes[:, None]


def values_of(items: Any, name: str, kind: str = "i4", width: int = 1) -> np.ndarray:
    values = np.empty(len(items) * width, kind)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def corners_of(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Of the faces that start there, in turn."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


def faces_of(mesh: bpy.types.Mesh) -> Faces:
    return Faces(
        values_of(mesh.vertices, "co", "f4", 3).astype(np.float64),
        values_of(mesh.edges, "vertices", width=2),
        values_of(mesh.polygons, "loop_total"),
        values_of(mesh.loops, "vertex_index"),
        values_of(mesh.loops, "edge_index"),
    )


@contextmanager
def twin_of(obj: bpy.types.Object) -> Iterator[bpy.types.Object]:
    """A copy outside the scene, whose Geometry Nodes instances are part of its mesh."""
    made: list[bpy.types.ID] = [twin := obj.copy()]
    try:
        if any(modifier.type == "NODES" for modifier in obj.modifiers):
            graph = Graph("Collide Realize")
            made.append(graph.group)
            realized = graph.add("GeometryNodeRealizeInstances", {0: graph.geometry})[0]
            twin.modifiers.new("Realize", "NODES").node_group = graph.finish(realized)
        yield twin
    finally:
        bpy.data.batch_remove(made)


def applied_mesh(scene: bpy.types.Scene, obj: bpy.types.Object, frame: int) -> bpy.types.Mesh:
    """A new mesh that looks as the object does at that frame."""
    with ScratchScene(scene, [obj]) as scratch:
        scratch.go(frame)
        mesh = bpy.data.meshes.new_from_object(
            scratch.evaluated(obj), preserve_all_data_layers=True, depsgraph=scratch.depsgraph
        )
    for index, slot in enumerate(obj.material_slots[: len(mesh.materials)]):
        if slot.link == "OBJECT":
            mesh.materials[index] = slot.material
    return mesh


def attributes_of(mesh: bpy.types.Mesh) -> Attributes:
    return {
        (each.name, each.data_type, each.domain): values_of(each.data, *_VALUES[each.data_type])
        for each in mesh.attributes
        if each.data_type in _VALUES and each.name[0] != "." and each.name != "position"
    }


class Cutter:
    """Holds a mesh as arrays, so that each piece costs only its own size."""

    def __init__(
        self,
        mesh: bpy.types.Mesh,
        faces: Faces,
        attributes: Attributes,
        normals: np.ndarray | None = None,
    ) -> None:
        """The mesh gives the materials and the texture space, and says which layers are active."""
        self.mesh, self.faces = mesh, faces
        self._starts, self._attributes, self._normals = faces.starts, attributes, normals

    @classmethod
    def of(cls, mesh: bpy.types.Mesh) -> Cutter:
        normals = None
        if mesh.has_custom_normals and "custom_normal" not in mesh.attributes:  # before Blender 4.5
            normals = values_of(mesh.corner_normals, "vector", "f4", 3)
        return cls(mesh, faces_of(mesh), attributes_of(mesh), normals)

    def cut(
        self, name: str, chosen: np.ndarray, centred: bool
    ) -> tuple[bpy.types.Mesh, np.ndarray]:
        """A mesh of the chosen faces, and where its origin lies in the whole."""
        faces, sizes = self.faces, self.faces.sizes[chosen]
        starts = np.cumsum(sizes) - sizes
        corners = corners_of(self._starts[chosen], sizes)
        vertices, corner_vertices = np.unique(faces.corner_vertices[corners], return_inverse=True)
        edges, corner_edges = np.unique(faces.corner_edges[corners], return_inverse=True)
        positions = faces.positions[vertices]
        origin = (positions.min(axis=0) + positions.max(axis=0)) / 2.0 * centred

        mesh = bpy.data.meshes.new(name)
        for items, field, values in (
            (mesh.vertices, "co", (positions - origin).astype("f4")),
            (mesh.edges, "vertices", np.searchsorted(vertices, faces.edges[edges]).astype("i4")),
            (mesh.loops, "vertex_index", corner_vertices.astype("i4")),
            (mesh.polygons, "loop_start", starts.astype("i4")),
        ):
            items.add(len(values))
            items.foreach_set(field, values.ravel())
        mesh.loops.foreach_set("edge_index", corner_edges.astype("i4"))
        self._dress(mesh, {"POINT": vertices, "EDGE": edges, "FACE": chosen, "CORNER": corners})
        mesh.use_auto_texspace = False  # Generated coordinates stay those of the whole
        mesh.texspace_location = self.mesh.texspace_location[:] - origin
        mesh.texspace_size = self.mesh.texspace_size
        return mesh, origin

    def _dress(self, mesh: bpy.types.Mesh, rows: dict[str, np.ndarray]) -> None:
        whole = self.mesh
        for material in whole.materials:
            mesh.materials.append(material)
        for (name, kind, domain), values in self._attributes.items():
            attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, domain)
            attribute.data.foreach_set(_VALUES[kind][0], values[rows[domain]].ravel())
        for layer in whole.uv_layers:
            mesh.uv_layers[layer.name].active_render = layer.active_render
        if whole.uv_layers.active is not None:
            mesh.uv_layers.active = mesh.uv_layers[whole.uv_layers.active.name]
        for setting in ("active_color_name", "default_color_name"):
            setattr(mesh.attributes, setting, getattr(whole.attributes, setting))
        mesh.update()
        if self._normals is not None:
            mesh.normals_split_custom_set(self._normals[rows["CORNER"]])
