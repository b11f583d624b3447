"""A point for each bond that breaks, with its time, and nodes that puff dust from those."""

from __future__ import annotations

import bpy
import numpy as np

from ..blender.nodes import Graph, write_points
from ..live import sessions
from ..simulation.result import Result
from .hits import frames_in

_MARK = "collide_dust"
_GRAINS = 40  # from each bond
_LIFE = 1.5  # s
_DRIFT = 0.25  # s of its first velocity that a grain covers, before the air has stopped it
_SCATTER = 0.3  # of the speed that broke the bond
_RADIUS = 0.04  # of the bond's width


def add_dust(scene: bpy.types.Scene) -> int:
    """Gives the count of points. An object made earlier keeps its modifiers and materials."""
    attributes = _attributes(sessions.wait(scene))
    obj = next(filter(_is_dust, scene.objects), None)
    if obj is None:
        obj = bpy.data.objects.new("Dust", bpy.data.meshes.new("Dust"))
        obj[_MARK] = True
        obj.modifiers.new("Dust", "NODES").node_group = _puffs(frames_in(scene, 1.0))
        scene.collection.objects.link(obj)
    write_points(obj.data, attributes)  # type: ignore[arg-type]
    return len(obj.data.vertices)


def _is_dust(obj: bpy.types.Object) -> bool:
    is_marked = _MARK in obj and obj.type == "MESH"  # type: ignore[operator]
    return is_marked and obj.data.is_editable and not obj.data.is_editmode


def _attributes(result: Result) -> dict[str, tuple[str, np.ndarray]]:
    rows = result.fractures()
    rows = rows[rows["time"] <= result.frame_end]
    bonds, frames = result.snapshot.bonds[rows["bond"]], rows["time"]
    pairs = np.column_stack([bonds["first"], bonds["second"]])
    moves = result.centres(frames[:, None] + 1.0, pairs) - result.centres(frames[:, None], pairs)
    seconds = np.broadcast_to(result.seconds_per_frame(frames), frames.shape)
    return {
        "position": ("FLOAT_VECTOR", rows["point"]),
        "frame": ("FLOAT", frames),
        "area": ("FLOAT", bonds["area"]),
        "speed": ("FLOAT", rows["speed"]),
        "piece_velocity": (
            "FLOAT_VECTOR",
            moves.mean(axis=1) / np.where(seconds, seconds, np.inf)[:, None],
        ),
        "bond": ("INT", rows["bond"]),
    }


def _puffs(frames_per_second: float) -> bpy.types.NodeTree:
    """Each grain's place is a function of its age, so that any frame scrubs."""
    graph = Graph("Dust")

    def scaled(vector: bpy.types.NodeSocket, factor: bpy.types.NodeSocket) -> bpy.types.NodeSocket:
        return graph.add("ShaderNodeVectorMath", {0: vector, 1: factor}, operation="SCALE")[0]

    now = graph.add("GeometryNodeInputSceneTime")[1]
    age = graph.math("SUBTRACT", now, graph.attribute("frame", "FLOAT"))
    age = graph.math("DIVIDE", age, frames_per_second)
    is_alive = graph.math("COMPARE", age, _LIFE / 2.0, _LIFE / 2.0)
    alive = graph.add("GeometryNodeSeparateGeometry", {0: graph.geometry, 1: is_alive})[0]
    grains, number = graph.add("GeometryNodeDuplicateElements", {0: alive, 2: _GRAINS})
    bounds = {0: (-1.0, -1.0, -1.0), 2: graph.attribute("bond", "INT"), 3: number}
    way = graph.add("FunctionNodeRandomValue", bounds, data_type="FLOAT_VECTOR")[0]
    width = graph.math("SQRT", graph.attribute("area", "FLOAT"))
    slowing = graph.math("EXPONENT", graph.math("DIVIDE", age, -_DRIFT))
    drift = graph.math("MULTIPLY_ADD", slowing, -_DRIFT, _DRIFT)
    scatter = graph.math("MULTIPLY", graph.attribute("speed", "FLOAT"), _SCATTER)
    spread = graph.math("MULTIPLY_ADD", scatter, drift, graph.math("DIVIDE", width, 2.0))
    carried = scaled(graph.attribute("piece_velocity", "FLOAT_VECTOR"), drift)
    offset = graph.add("ShaderNodeVectorMath", {0: scaled(way, spread), 1: carried})[0]
    moved = graph.add("GeometryNodeSetPosition", {0: grains, 3: offset})[0]
    radius = graph.math(
        "MULTIPLY", width, graph.math("MULTIPLY_ADD", age, -_RADIUS / _LIFE, _RADIUS)
    )
    points = graph.add("GeometryNodeMeshToPoints", {0: moved, 3: radius})[0]
    return graph.finish(graph.add("GeometryNodeSetMaterial", {0: points})[0])
