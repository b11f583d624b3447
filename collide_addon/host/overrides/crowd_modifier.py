"""The modifier that moves a crowd's instances, made only of Blender's own nodes.

It comes last on the user's object, and reads poses from a mesh outside the scene that has one
vertex for each instance. While that mesh is empty, it changes nothing.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import bpy
from bpy.types import NodeSocket

from ..blender.nodes import Graph
from . import bake_record

NAME = "Collide Crowd"
PROPERTY = "collide_crowd"  # marks the node group as ours, and holds FORMAT
FORMAT = 1


def find(obj: bpy.types.Object) -> bpy.types.Modifier | None:
    ours = (m for m in obj.modifiers if m.type == "NODES" and PROPERTY in (m.node_group or ()))
    return next(ours, None)


def _store_of(group: bpy.types.NodeTree) -> bpy.types.Object | None:
    named = (node.inputs[0].default_value for node in group.nodes if node.type == "OBJECT_INFO")
    return next(filter(None, named), None)


def poses_of(obj: bpy.types.Object) -> bpy.types.Mesh | None:
    modifier = find(obj)
    store = modifier and _store_of(modifier.node_group)
    return cast(bpy.types.Mesh, store.data) if store else None


def is_own_and_last(obj: bpy.types.Object) -> bool:
    """False once the object has been duplicated, or given another modifier."""
    unpinned = [modifier for modifier in obj.modifiers if not modifier.use_pin_to_last]
    return bool(find(obj).node_group.users == 1 and unpinned[-1:] == [find(obj)])


def attach(obj: bpy.types.Object, poses: bpy.types.Mesh, frames: range | None = None) -> None:
    """Moves `obj`'s instances by the one pose in `poses`, or by its pose for each of `frames`."""
    detach(obj)
    active = obj.modifiers.active
    modifier = obj.modifiers.new(NAME, "NODES")
    modifier.node_group = _group(bpy.data.objects.new(f".{NAME}", poses), frames)
    modifier.show_expanded = modifier.show_in_editmode = False
    obj.modifiers.active = active  # the node editor follows the active modifier


def detach(obj: bpy.types.Object) -> None:
    """Removes the modifier, and its data unless a duplicate of the object still uses that."""
    if modifier := find(obj):
        obj.modifiers.remove(modifier)
        _remove_unused_groups()


def _remove_unused_groups() -> None:
    for group in [each for each in bpy.data.node_groups if PROPERTY in each and not each.users]:  # type: ignore[operator]
        store = _store_of(group)
        bpy.data.batch_remove([group, store, store.data] if store else [group])


def rest(obj: bpy.types.Object) -> None:
    """Ends the preview. The modifier stays on a crowd, whose panels the user may be dragging."""
    if len(obj.modifiers) and not bake_record.is_baked(obj) and find(obj):
        poses = poses_of(obj)
        if poses is None or obj.collide.role != "DYNAMIC" or not obj.collide.use_instances:
            detach(obj)
        elif poses.vertices:
            poses.clear_geometry()


def detach_previews() -> None:
    """Leaves nothing of the preview in the file."""
    for obj in [obj for obj in bpy.data.objects if len(obj.modifiers) and not obj.library]:
        if not bake_record.is_baked(obj):
            detach(obj)
    _remove_unused_groups()  # those of deleted crowds


@contextmanager
def switched_off(obj: bpy.types.Object) -> Iterator[None]:
    """Shows instances where the user's own nodes put them."""
    modifier = find(obj)
    was_on = modifier is not None and modifier.show_viewport
    if was_on:
        modifier.show_viewport = False
    try:
        yield
    finally:
        if was_on:
            modifier.show_viewport = True


def _group(store: bpy.types.Object, frames: range | None) -> bpy.types.NodeTree:
    graph = Graph(f".{NAME}")
    graph.group[PROPERTY] = FORMAT
    poses = graph.geometry_of(store)

    def stored(name: str | NodeSocket, kind: str) -> NodeSocket:
        inputs = {
            0: poses,
            1: graph.attribute(name, kind),
            2: graph.add("GeometryNodeInputIndex")[0],
        }
        return graph.add("GeometryNodeSampleIndex", inputs, data_type=kind)[0]

    def product(first: NodeSocket, second: NodeSocket) -> NodeSocket:
        return graph.add("FunctionNodeMatrixMultiply", {0: first, 1: second})[0]

    def pose_part(name: str, kind: str, mix: str) -> NodeSocket:
        if frames is None:
            return stored(name, kind)
        # One attribute for each frame: node maths is too coarse to index one long array.
        since = graph.math("SUBTRACT", graph.add("GeometryNodeInputSceneTime")[1], frames.start)
        time = graph.add("ShaderNodeClamp", {0: since, 1: 0.0, 2: len(frames) - 1})[0]
        inputs = {0: graph.math("FRACT", time)}
        for socket, rounding in enumerate(("FLOOR", "CEIL"), start=1):
            number = graph.add("FunctionNodeValueToString", {0: graph.math(rounding, time)})[0]
            prefix = graph.add("FunctionNodeInputString", string=name)[0]
            full_name = graph.add("GeometryNodeStringJoin", {0: " ", 1: [prefix, number]})[0]
            inputs[socket] = stored(full_name, kind)
        return graph.add("ShaderNodeMix", inputs, data_type=mix)[0]

    position = pose_part("place", "FLOAT_VECTOR", "VECTOR")
    rotation = pose_part("turn", "QUATERNION", "ROTATION")
    pose = graph.add("FunctionNodeCombineTransform", {0: position, 1: rotation})[0]
    own = graph.add("GeometryNodeObjectInfo", {0: graph.add("GeometryNodeSelfObject")[0]})[0]
    to_object = graph.add("FunctionNodeInvertMatrix", {0: own})[0]
    transform = product(to_object, product(pose, stored("stretch", "FLOAT4X4")))
    inputs = {0: graph.geometry, 1: stored("is_body", "BOOLEAN"), 2: transform}
    return graph.finish(graph.add("GeometryNodeSetInstanceTransform", inputs)[0])
