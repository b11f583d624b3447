"""The modifier that moves a crowd's instances, made only of Blender's own nodes.

It comes last on the user's object, and reads poses from a mesh outside the scene that has one
vertex for each instance. While that mesh is empty, it changes nothing. On a pour, it makes the
instances too.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import bpy

from ..blender.nodes import Graph
from . import bake_record, crowd_nodes

NAME = "Collide Crowd"
PROPERTY = "collide_crowd"  # marks the node group as ours, and holds FORMAT
FORMAT = 1


def find(obj: bpy.types.Object) -> bpy.types.Modifier | None:
    ours = (m for m in obj.modifiers if m.type == "NODES" and PROPERTY in (m.node_group or ()))
    return next(ours, None)


def _objects_in(group: bpy.types.NodeTree, as_instance: bool) -> list[bpy.types.Object]:
    """A pour's sources are read as instances. The others are our own stores."""
    inputs = (node.inputs for node in group.nodes if node.type == "OBJECT_INFO")
    named = (each[0].default_value for each in inputs if each[1].default_value == as_instance)
    return list(filter(None, named))


def sources_of(obj: bpy.types.Object) -> list[bpy.types.Object]:
    """What its modifier makes copies of."""
    return _objects_in(find(obj).node_group, as_instance=True)


def poses_of(obj: bpy.types.Object) -> bpy.types.Mesh | None:
    modifier = find(obj)
    stores = modifier and _objects_in(modifier.node_group, as_instance=False)
    return cast(bpy.types.Mesh, stores[0].data) if stores else None


def is_own_and_last(obj: bpy.types.Object) -> bool:
    """False once the object has been duplicated, or given another modifier."""
    unpinned = [modifier for modifier in obj.modifiers if not modifier.use_pin_to_last]
    return bool(find(obj).node_group.users == 1 and unpinned[-1:] == [find(obj)])


def attach(obj: bpy.types.Object, poses: bpy.types.Mesh, frames: range | None = None) -> None:
    """Moves `obj`'s instances by the one pose in `poses`, or by its pose for each of `frames`."""
    graph = _new_graph(obj)
    _add_modifier(obj, graph.finish(crowd_nodes.moved(graph, _store(poses), frames)))


def attach_pour(
    obj: bpy.types.Object,
    sources: Sequence[bpy.types.Object],
    poses: bpy.types.Mesh,
    baked: tuple[bpy.types.Mesh, range] | None = None,
) -> None:
    """A baked pour also has a mesh with what never changes about each body, and its frames."""
    graph = _new_graph(obj)
    lives = baked and (_store(baked[0]), baked[1])
    _add_modifier(obj, graph.finish(crowd_nodes.poured(graph, sources, _store(poses), lives)))


def new_mesh() -> bpy.types.Mesh:
    return bpy.data.meshes.new(f".{NAME}")


def _store(mesh: bpy.types.Mesh) -> bpy.types.Object:
    return bpy.data.objects.new(f".{NAME}", mesh)


def _new_graph(obj: bpy.types.Object) -> Graph:
    detach(obj)  # first, as it removes the groups that nothing uses
    graph = Graph(f".{NAME}")
    graph.group[PROPERTY] = FORMAT
    return graph


def _add_modifier(obj: bpy.types.Object, group: bpy.types.NodeTree) -> None:
    active = obj.modifiers.active
    modifier = obj.modifiers.new(NAME, "NODES")
    modifier.node_group = group
    modifier.show_expanded = modifier.show_in_editmode = False
    obj.modifiers.active = active  # the node editor follows the active modifier


def detach(obj: bpy.types.Object) -> None:
    """Removes the modifier, and its data unless a duplicate of the object still uses that."""
    if modifier := find(obj):
        obj.modifiers.remove(modifier)
        _remove_unused_groups()


def _remove_unused_groups() -> None:
    for group in [each for each in bpy.data.node_groups if PROPERTY in each and not each.users]:  # type: ignore[operator]
        stores = _objects_in(group, as_instance=False)
        bpy.data.batch_remove([group, *stores, *(store.data for store in stores)])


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
