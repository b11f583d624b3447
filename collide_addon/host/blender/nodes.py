"""Writes Geometry Nodes groups as nested calls, and the point meshes that feed them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import NodeSocket

_VALUE_NAMES = {"FLOAT_VECTOR": "vector"}


class Graph:
    """A new modifier group, from `geometry` to whatever is passed to `finish`."""

    def __init__(self, name: str) -> None:
        self.group = bpy.data.node_groups.new(name, "GeometryNodeTree")
        self.group.is_modifier = True
        for side in ("INPUT", "OUTPUT"):
            self.group.interface.new_socket(
                "Geometry",
                in_out=side,
                socket_type="NodeSocketGeometry",  # type: ignore[arg-type]
            )
        self.geometry = self.add("NodeGroupInput")[0]

    def add(
        self, kind: str, inputs: dict[int, Any] | None = None, **options: Any
    ) -> list[NodeSocket]:
        """Adds a node and gives its outputs. Sockets are counted among those in use.

        An input is a socket, a constant, or a list of sockets for one that takes many links.
        """
        node = self.group.nodes.new(kind)
        for name, value in options.items():
            setattr(node, name, value)
        sockets = [socket for socket in node.inputs if socket.enabled]
        for index, given in (inputs or {}).items():
            # The newest link comes first in a socket that takes many.
            for value in reversed(given) if isinstance(given, list) else [given]:
                if isinstance(value, NodeSocket):
                    self.group.links.new(value, sockets[index])
                    node.location.x = max(node.location.x, value.node.location.x + 200.0)
                else:
                    sockets[index].default_value = value
        column = [other for other in self.group.nodes if other.location.x == node.location.x]
        node.location.y = -240.0 * (len(column) - 1)
        return [socket for socket in node.outputs if socket.enabled]

    def math(self, operation: str, *operands: NodeSocket | float) -> NodeSocket:
        return self.add("ShaderNodeMath", dict(enumerate(operands)), operation=operation)[0]

    def attribute(self, name: str | NodeSocket, kind: str) -> NodeSocket:
        return self.add("GeometryNodeInputNamedAttribute", {0: name}, data_type=kind)[0]

    def geometry_of(self, obj: bpy.types.Object, as_instance: bool = False) -> NodeSocket:
        return self.add("GeometryNodeObjectInfo", {0: obj, 1: as_instance})[4]

    def instances_of(self, objects: Sequence[bpy.types.Object]) -> NodeSocket:
        """One instance of each, in order, without the object's transform."""
        copies = [self.geometry_of(obj, as_instance=True) for obj in objects]
        return self.add("GeometryNodeJoinGeometry", {0: copies})[0]

    def finish(self, geometry: NodeSocket) -> bpy.types.NodeTree:
        self.add("NodeGroupOutput", {0: geometry})
        return self.group


def write_points(mesh: bpy.types.Mesh, attributes: dict[str, tuple[str, np.ndarray]]) -> None:
    """Makes `mesh` loose vertices, one for each row of the attributes, given as (type, rows)."""
    count = len(next(iter(attributes.values()))[1])
    if len(mesh.vertices) != count:
        mesh.clear_geometry()
        mesh.vertices.add(count)
    for name, (kind, rows) in attributes.items() if count else ():
        attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")  # type: ignore[arg-type]
        # Only Blender's own number types take foreach_set's fast path.
        flat = np.ascontiguousarray(rows, {"INT": "i4", "BOOLEAN": "?"}.get(kind, "f4")).ravel()
        attribute.data.foreach_set(_VALUE_NAMES.get(kind, "value"), flat)
    mesh.update_tag()
