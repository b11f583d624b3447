"""Reads an object's instances: which meshes each one holds, and where it stands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import NodeSocket

from ...engine.geometry.clean import MeshError
from ..blender import geometry
from ..blender.nodes import Graph
from ..blender.scratch_scene import ScratchScene
from . import instance_values

MAX_INSTANCES = 1_000_000
NO_MESH = -1
_READER = "Collide Reader"
_NO_LEVEL = 2**31 - 1  # pads an instance's persistent id, which runs from the innermost level out

# A mesh's address, and its matrix within the instance.
Part = tuple[int, tuple[tuple[float, ...], ...] | None]


class InstancePlaces(NamedTuple):
    matrices: np.ndarray  # (n, 4, 4) in the world
    ids: np.ndarray | None  # (n,) the `id` attribute, if there is one


class Instances(NamedTuple):
    """An object's outermost instances, each with all that is nested in it."""

    geometries: list[geometry.TriangleMesh]  # the distinct ones
    sources: np.ndarray  # (n,) indices into geometries, or NO_MESH
    places: InstancePlaces
    attributes: instance_values.Attributes  # those that stand for settings


def read_instances(obj: bpy.types.Object, scratch: ScratchScene) -> Instances:
    """At the scratch scene's frame. Raises MeshError if there is too much of anything."""
    graph = Graph(_READER)
    with _reader(graph, graph.geometry_of(obj), scratch.depsgraph) as reader:
        return _instances(reader, np.array(scratch.evaluated(obj).matrix_world), scratch.depsgraph)


def read_as_instances(objects: Sequence[bpy.types.Object], scratch: ScratchScene) -> Instances:
    """One instance of each object, in the object's own space."""
    graph = Graph(_READER)
    with _reader(graph, graph.instances_of(objects), scratch.depsgraph) as reader:
        return _instances(reader, np.eye(4), scratch.depsgraph)


@contextmanager
def instance_sampler(
    obj: bpy.types.Object, scratch: ScratchScene
) -> Iterator[Callable[[], tuple[InstancePlaces, instance_values.Attributes]]]:
    """Gives a function that reads the instances at the scratch scene's frame, but not meshes."""
    graph = Graph(_READER)
    with _reader(graph, graph.geometry_of(obj), scratch.depsgraph, with_meshes=False) as reader:

        def sample() -> tuple[InstancePlaces, instance_values.Attributes]:
            points, world = (
                reader.evaluated_get(scratch.depsgraph),
                scratch.evaluated(obj).matrix_world,
            )
            return _places(points, np.array(world)), instance_values.attributes_of(points.data)  # type: ignore[arg-type]

        yield sample


def _instances(
    reader: bpy.types.Object, world: np.ndarray, depsgraph: bpy.types.Depsgraph
) -> Instances:
    reader = reader.evaluated_get(depsgraph)
    places, attributes = _places(reader, world), instance_values.attributes_of(reader.data)  # type: ignore[arg-type]
    meshes, parts_of = _parts(reader, depsgraph)
    kinds: dict[tuple[Part, ...], int] = {}
    sources = np.full(len(places.matrices), NO_MESH)
    sources[list(parts_of)] = [kinds.setdefault(tuple(p), len(kinds)) for p in parts_of.values()]
    return Instances([_joined(kind, meshes) for kind in kinds], sources, places, attributes)


def _places(reader: bpy.types.Object, world: np.ndarray) -> InstancePlaces:
    count, attributes = len(reader.data.vertices), reader.data.attributes
    if count > MAX_INSTANCES:
        raise MeshError(f"has {count:,} instances; the limit is {MAX_INSTANCES:,}")
    columns, ids = np.empty((count, 4, 4), np.float32), None
    if count:
        attributes["transform"].data.foreach_get("value", columns.ravel())
    if count and "id" in attributes and attributes["id"].data_type == "INT":
        ids = np.empty(count, np.int32)
        attributes["id"].data.foreach_get("value", ids)
    return InstancePlaces(world @ columns.swapaxes(1, 2), ids)


@contextmanager
def _reader(
    graph: Graph, source: NodeSocket, depsgraph: bpy.types.Depsgraph, with_meshes: bool = True
) -> Iterator[bpy.types.Object]:
    """An object whose vertices hold the transforms and attributes of the source's instances.

    Before Blender 4.5 Python can't read those directly. `with_meshes`, it has the instances too,
    numbered in order and moved to the origin.
    """
    instances = graph.add("GeometryNodeSeparateComponents", {0: source})[-1]
    inputs = {0: instances, 2: "transform", 3: graph.add("GeometryNodeInstanceTransform")[0]}
    stored = graph.add(
        "GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT4X4", domain="INSTANCE"
    )[0]
    points = graph.add("GeometryNodeInstancesToPoints", {0: stored})[0]
    parts = [graph.add("GeometryNodePointsToVertices", {0: points})[0]]
    parts += [_numbered(graph, instances)] if with_meshes else []
    group = graph.finish(graph.add("GeometryNodeJoinGeometry", {0: parts})[0])
    reader = bpy.data.objects.new(group.name, bpy.data.meshes.new(group.name))
    try:
        reader.modifiers.new(group.name, "NODES").node_group = group
        depsgraph.scene.collection.objects.link(reader)
        depsgraph.update()
        yield reader
    finally:
        bpy.data.batch_remove([reader, reader.data, group])


def _numbered(graph: Graph, instances: NodeSocket) -> NodeSocket:
    """Made anew, without the user's ids. Set ID would leave Blender's cache of them as it is."""
    count = graph.add("GeometryNodeAttributeDomainSize", {0: instances}, component="INSTANCES")[0]
    inputs = {0: graph.add("GeometryNodePoints", {0: count})[0], 2: instances, 3: True}
    numbered = graph.add("GeometryNodeInstanceOnPoints", inputs)[0]
    identity = graph.add("FunctionNodeCombineTransform")[0]
    return graph.add("GeometryNodeSetInstanceTransform", {0: numbered, 2: identity})[0]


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
