"""Hide Cracks: in renders, one object stands in for the pieces, without the cracks that are shut.

Its nodes compare the two sides of each crack where they are. So it follows the preview, a bake or
keys alike, and needs no add-on.
"""

from __future__ import annotations

from collections.abc import Sequence

import bpy
from bpy.types import NodeSocket

from ...blender import nla
from ...blender.nodes import Graph
from ...errors import CollideError
from ..splitting.pieces import like
from . import materials, records
from .looks import CRACK

_SHUT = 1e-4  # share of the root of all cracks' area, by which a crack's sides may be apart
_ROUNDING = 2e-6  # share of their distance from the origin, likewise


def seal(original: bpy.types.Object) -> None:
    family = records.family_of(original)
    if family.seals:
        return
    collection = _collection_of(original, family.pieces)
    worn = {slot.material for piece in family.pieces for slot in piece.material_slots}
    obj = like(original, f"{original.name} Render", bpy.data.meshes.new(f"{original.name} Render"))
    obj.modifiers.new("Hide Cracks", "NODES").node_group = _nodes(
        collection, materials.fills_inside(worn)
    )
    obj.hide_viewport = True
    records.mark_as_seal(obj, family.pieces[0])
    for scene in bpy.data.scenes:
        for home in (scene.collection, *scene.collection.children_recursive):
            if collection in home.children[:] and obj not in home.objects[:]:
                home.objects.link(obj)
    for piece in family.pieces:
        piece.hide_render = True


def unseal(original: bpy.types.Object) -> None:
    family = records.family_of(original)
    for obj in family.seals:
        own = [obj.data, *(getattr(each, "node_group", None) for each in obj.modifiers)]
        bpy.data.batch_remove([obj, *(each for each in own if each and each.users == 1)])
    for piece in family.pieces if family.seals else ():
        piece.hide_render = False


def _collection_of(
    original: bpy.types.Object, pieces: Sequence[bpy.types.Object]
) -> bpy.types.Collection:
    """One that holds the pieces, and nothing else that renders."""
    if any("hide_render" in nla.animated_paths(piece) for piece in pieces):
        raise CollideError(f"{original.name} has keys on its visibility, so its cracks stay shown")
    for collection in pieces[0].users_collection:
        held = {obj for obj in collection.all_objects if obj.type != "EMPTY"}
        if held == set(pieces) and not collection.is_embedded_data:
            return collection
    raise CollideError(
        f"{original.name} needs its pieces, and no others, in one collection to hide its cracks"
    )


def _nodes(collection: bpy.types.Collection, as_one: bool) -> bpy.types.NodeTree:
    """Instances keep their Object and Generated coordinates, but a volume needs one mesh."""
    graph = Graph("Collide Hide Cracks")
    pieces = graph.add(
        "GeometryNodeCollectionInfo", {0: collection, 1: True}, transform_space="RELATIVE"
    )[0]
    whole = graph.add("GeometryNodeRealizeInstances", {0: pieces})[0]
    side = graph.attribute(CRACK, "INT")
    crack = graph.math("ABSOLUTE", side)
    inner = graph.add("GeometryNodeSeparateGeometry", {0: whole, 1: crack}, domain="FACE")[0]
    inner = graph.add("GeometryNodeTriangulate", {0: inner})[0]
    verdicts = graph.add(
        "GeometryNodeStoreNamedAttribute",
        {0: inner, 2: "is_shut", 3: _is_shut(graph, side, crack)},
        data_type="BOOLEAN",
        domain="FACE",
    )[0]
    # A table to look cracks up in: a point for each face, as far along x as its crack's number.
    key = graph.add("ShaderNodeCombineXYZ", {0: crack})[0]
    table = graph.add("GeometryNodeMeshToPoints", {0: verdicts, 2: key}, mode="FACES")[0]
    row = graph.add("GeometryNodeSampleNearest", {0: table, 1: key})[0]
    is_shut = graph.add(
        "GeometryNodeSampleIndex",
        {0: table, 1: graph.attribute("is_shut", "BOOLEAN"), 2: row},
        data_type="BOOLEAN",
    )[0]
    # The vertices stay, since motion blur needs as many all through the frame.
    shown = graph.add(
        "GeometryNodeDeleteGeometry",
        {0: whole if as_one else pieces, 1: graph.math("MULTIPLY", is_shut, crack)},
        domain="FACE",
        mode="ONLY_FACE",
    )[0]
    return graph.finish(shown)


def _is_shut(graph: Graph, side: NodeSocket, crack: NodeSocket) -> NodeSocket:
    """For each triangle: its crack's two sides have one centre, and face each other."""

    def total(value: NodeSocket, group: NodeSocket | int, kind: str = "FLOAT") -> NodeSocket:
        inputs = {0: value, 1: group}
        return graph.add("GeometryNodeAccumulateField", inputs, data_type=kind, domain="FACE")[2]

    def length(vector: NodeSocket) -> NodeSocket:
        return graph.add("ShaderNodeVectorMath", {0: vector}, operation="LENGTH")[0]

    def imbalance(vector: NodeSocket, weight: NodeSocket) -> NodeSocket:
        weighted = graph.add("ShaderNodeVectorMath", {0: vector, 1: weight}, operation="SCALE")[0]
        return length(total(weighted, crack, "FLOAT_VECTOR"))

    area, place, normal = (
        graph.add(f"GeometryNodeInput{name}")[0] for name in ("MeshFaceArea", "Position", "Normal")
    )
    own_area = total(area, side)
    share = graph.math("DIVIDE", area, own_area)
    shift = imbalance(place, graph.math("MULTIPLY", share, graph.math("SIGN", side)))
    tilt = graph.math("MULTIPLY", imbalance(normal, share), graph.math("SQRT", own_area))
    limit = graph.math("MULTIPLY", graph.math("SQRT", total(area, 0)), _SHUT)
    limit = graph.math("MULTIPLY_ADD", length(place), _ROUNDING, limit)
    return graph.math("LESS_THAN", graph.math("MAXIMUM", shift, tilt), limit)
