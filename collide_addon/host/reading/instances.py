"""Reads an object's instances: which meshes each one holds, and where it stands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.geometry.clean import MeshError
from ..blender import geometry
from ..blender.nodes import Graph
from ..blender.scratch_scene import ScratchScene

MAX_INSTANCES = 1_000_000
NO_MESH = -1
_NO_LEVEL = 2**31 - 1  # pads an instance's persistent id, which runs from the innermost level out

# A mesh's address, and its matrix within the instance.
Part = tuple[int, tuple[tuple[float, ...], ...] | None]


class Instances(NamedTuple):
    """An object's outermost instances, each with all that is nested in it."""

    geometries: list[geometry.TriangleMesh]  # the distinct ones
    sources: np.ndarray  # (n,) indices into geometries, or NO_MESH
    matrices: np.ndarray  # (n, 4, 4) in the world


def read_instances(obj: bpy.types.Object, scratch: ScratchScene) -> Instances:
    """At the scratch scene's frame. Raises MeshError if there is too much of anything."""
    with _reader(obj, scratch.depsgraph) as reader:
        count = len(reader.data.vertices)
        if count > MAX_INSTANCES:
            raise MeshError(f"has {count:,} instances; the limit is {MAX_INSTANCES:,}")
        columns = np.empty((count, 4, 4), np.float32)
        if count:
            reader.data.attributes["transform"].data.foreach_get("value", columns.ravel())
        world = np.array(scratch.evaluated(obj).matrix_world)
        meshes, parts_of = _parts(reader, scratch.depsgraph)
    kinds: dict[tuple[Part, ...], int] = {}
    sources = np.full(count, NO_MESH)
    sources[list(parts_of)] = [kinds.setdefault(tuple(p), len(kinds)) for p in parts_of.values()]
    geometries = [_joined(kind, meshes) for kind in kinds]
    return Instances(geometries, sources, world @ columns.swapaxes(1, 2))


@contextmanager
def _reader(obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> Iterator[bpy.types.Object]:
    """An evaluated object with `obj`'s instances, numbered in order and moved to the origin.

    Its vertices hold their transforms. Before Blender 4.5 Python can't read those directly.
    """
    graph = Graph("Collide Reader")
    instances = graph.add("GeometryNodeSeparateComponents", {0: graph.geometry_of(obj)})[-1]
    # Made anew, to be rid of the user's ids. Set ID would leave Blender's cache of them as it is.
    count = graph.add("GeometryNodeAttributeDomainSize", {0: instances}, component="INSTANCES")[0]
    inputs = {0: graph.add("GeometryNodePoints", {0: count})[0], 2: instances, 3: True}
    numbered = graph.add("GeometryNodeInstanceOnPoints", inputs)[0]
    identity = graph.add("FunctionNodeCombineTransform")[0]
    at_origin = graph.add("GeometryNodeSetInstanceTransform", {0: numbered, 2: identity})[0]
    inputs = {0: instances, 2: "transform", 3: graph.add("GeometryNodeInstanceTransform")[0]}
    stored = graph.add(
        "GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT4X4", domain="INSTANCE"
    )[0]
    points = graph.add("GeometryNodeInstancesToPoints", {0: stored})[0]
    vertices = graph.add("GeometryNodePointsToVertices", {0: points})[0]
    group = graph.finish(graph.add("GeometryNodeJoinGeometry", {0: [vertices, at_origin]})[0])
    reader = bpy.data.objects.new(group.name, bpy.data.meshes.new(group.name))
    try:
        reader.modifiers.new(group.name, "NODES").node_group = group
        depsgraph.scene.collection.objects.link(reader)
        depsgraph.update()
        yield reader.evaluated_get(depsgraph)
    finally:
        bpy.data.batch_remove([reader, reader.data, group])


def _parts(
    reader: bpy.types.Object, depsgraph: bpy.types.Depsgraph
) -> tuple[dict[int, geometry.TriangleMesh], dict[int, list[Part]]]:
    meshes: dict[int, geometry.TriangleMesh] = {}
    parts_of: dict[int, list[Part]] = defaultdict(list)
    for instance in depsgraph.object_instances:
        if instance.parent != reader or instance.object.type != "MESH":
            continue
        mesh = instance.object.data
        address = mesh.as_pointer()
        if address not in meshes:  # now, because the instance lasts only for this turn of the loop
            meshes[address] = geometry.from_mesh(mesh)  # type: ignore[arg-type]
        if len(meshes[address].triangles):
            levels = (*instance.persistent_id[:], _NO_LEVEL)  # type: ignore[index]
            matrix = instance.matrix_world
            rows = None if matrix.is_identity else tuple(row[:] for row in matrix.row)
            parts_of[levels[levels.index(_NO_LEVEL) - 1]].append((address, rows))
    return meshes, parts_of


def _joined(
    parts: tuple[Part, ...], meshes: dict[int, geometry.TriangleMesh]
) -> geometry.TriangleMesh:
    return geometry.joined(
        [
            (meshes[address], np.eye(4) if rows is None else np.array(rows))
            for address, rows in parts
        ]
    )
