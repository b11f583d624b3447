"""The nodes in a crowd's modifier. They read stores: objects whose vertices hold the poses."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
from bpy.types import NodeSocket

from ..blender.nodes import Graph

_MIXES = {"FLOAT_VECTOR": "VECTOR", "QUATERNION": "ROTATION"}


class _Store:
    """With `frames`, a value that changes has an attribute for each, such as "place 12".

    Node maths is too coarse to index one long array.
    """

    def __init__(self, graph: Graph, store: bpy.types.Object, frames: range | None = None) -> None:
        self._graph, self.geometry, self.time = graph, graph.geometry_of(store), None
        if frames is not None:
            since = graph.math("SUBTRACT", graph.add("GeometryNodeInputSceneTime")[1], frames.start)
            self.time = graph.add("ShaderNodeClamp", {0: since, 1: 0.0, 2: len(frames) - 1})[0]

    def fixed(
        self, name: str | NodeSocket, kind: str, index: NodeSocket | None = None
    ) -> NodeSocket:
        graph = self._graph
        index = index or graph.add("GeometryNodeInputIndex")[0]
        inputs = {0: self.geometry, 1: graph.attribute(name, kind), 2: index}
        return graph.add("GeometryNodeSampleIndex", inputs, data_type=kind)[0]

    def at_whole(self, name: str, kind: str, rounding: str = "FLOOR") -> NodeSocket:
        if self.time is None:
            return self.fixed(name, kind)
        graph = self._graph
        number = graph.add("FunctionNodeValueToString", {0: graph.math(rounding, self.time)})[0]
        prefix = graph.add("FunctionNodeInputString", string=name)[0]
        return self.fixed(
            graph.add("GeometryNodeStringJoin", {0: " ", 1: [prefix, number]})[0], kind
        )

    def now(self, name: str, kind: str) -> NodeSocket:
        if self.time is None:
            return self.fixed(name, kind)
        ends = self.at_whole(name, kind), self.at_whole(name, kind, "CEIL")
        inputs = dict(enumerate((self._graph.math("FRACT", self.time), *ends)))
        return self._graph.add("ShaderNodeMix", inputs, data_type=_MIXES[kind])[0]


def moved(graph: Graph, store: bpy.types.Object, frames: range | None) -> NodeSocket:
    """The modifier's input, with its instances in the stored poses."""
    poses = _Store(graph, store, frames)
    parts = {0: poses.now("place", "FLOAT_VECTOR"), 1: poses.now("turn", "QUATERNION")}
    pose = graph.add("FunctionNodeCombineTransform", parts)[0]
    world = _product(graph, pose, poses.fixed("stretch", "FLOAT4X4"))
    return _placed(graph, graph.geometry, poses.fixed("is_body", "BOOLEAN"), world)


def poured(
    graph: Graph,
    sources: Sequence[bpy.types.Object],
    store: bpy.types.Object,
    baked: tuple[bpy.types.Object, range] | None,
) -> NodeSocket:
    """The modifier's input, and an instance for each body that is there.

    Each has its body's number as its id, by which a renderer finds it again for motion blur. In a
    bake, a vertex of `store` serves one body after another, and the second store tells which.
    """
    poses = _Store(graph, store, baked and baked[1])
    body = poses.at_whole("body", "INT")
    bodies, index = (_Store(graph, baked[0]), body) if baked else (poses, None)
    is_there: NodeSocket | bool = True
    if baked:  # a vertex that serves no body has one that does not exist, which ends at 0
        born, ended = (bodies.fixed(name, "FLOAT", body) for name in ("born", "ended"))
        before = (graph.math("LESS_THAN", poses.time, each) for each in (ended, born))
        is_there = graph.math("GREATER_THAN", *before)
    count = graph.add("GeometryNodeAttributeDomainSize", {0: poses.geometry}, component="MESH")[0]
    points = graph.add("GeometryNodePoints", {0: count, 1: poses.now("place", "FLOAT_VECTOR")})[0]
    inputs = {
        0: graph.add("GeometryNodeSetID", {0: points, 2: body})[0],
        1: is_there,
        2: graph.instances_of(sources),
        3: True,
        4: bodies.fixed("source", "INT", index),
        5: poses.now("turn", "QUATERNION"),
        6: bodies.fixed("size", "FLOAT_VECTOR", index),
    }
    copies = graph.add("GeometryNodeInstanceOnPoints", inputs)[0]
    placed = _placed(graph, copies, True, graph.add("GeometryNodeInstanceTransform")[0])
    return graph.add("GeometryNodeJoinGeometry", {0: [graph.geometry, placed]})[0]


def _placed(
    graph: Graph, instances: NodeSocket, chosen: NodeSocket | bool, world: NodeSocket
) -> NodeSocket:
    own = graph.add("GeometryNodeObjectInfo", {0: graph.add("GeometryNodeSelfObject")[0]})[0]
    transform = _product(graph, graph.add("FunctionNodeInvertMatrix", {0: own})[0], world)
    return graph.add("GeometryNodeSetInstanceTransform", {0: instances, 1: chosen, 2: transform})[0]


def _product(graph: Graph, first: NodeSocket, second: NodeSocket) -> NodeSocket:
    return graph.add("FunctionNodeMatrixMultiply", {0: first, 1: second})[0]
