"""What a material lets one see of the inside, and the material that inner faces get."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import bpy

_CLEAR_NODES = {"BSDF_GLASS", "BSDF_REFRACTION", "BSDF_TRANSPARENT", "BSDF_TRANSLUCENT"}
_PLASTER = (0.6, 0.56, 0.5, 1.0)
_ROUGHNESS = 0.9


def shows_inside(materials: Iterable[bpy.types.Material | None]) -> bool:
    materials = list(materials)
    return fills_inside(materials) or any(
        node.type in _CLEAR_NODES
        or _differs(node, "Transmission Weight", 0.0)
        or _differs(node, "Alpha", 1.0)
        for node in _nodes_of(materials)
    )


def fills_inside(materials: Iterable[bpy.types.Material | None]) -> bool:
    """With a volume or by subsurface scattering, which end where their object does."""
    return any(
        node.type == "SUBSURFACE_SCATTERING"
        or _differs(node, "Subsurface Weight", 0.0)
        or (node.type == "OUTPUT_MATERIAL" and node.inputs["Volume"].is_linked)
        for node in _nodes_of(materials)
    )


def inner_material(name: str, outer: bpy.types.Material | None) -> bpy.types.Material:
    """Glass is glass inside, and anything else is rough. One from an earlier try is used again."""
    material: Any = bpy.data.materials.get((name, None))  # not a linked one
    if material is not None:
        return material
    if outer is not None and shows_inside([outer]):
        material = outer.copy()
        material.name = name
        return material
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    colours = [node.inputs["Base Color"] for node in _principled(outer)]
    colour = colours[0].default_value[:] if colours and not colours[0].is_linked else _PLASTER
    material.diffuse_color = [(own + plaster) / 2.0 for own, plaster in zip(colour, _PLASTER)]
    material.roughness = _ROUGHNESS
    for node in _principled(material):
        node.inputs["Base Color"].default_value = material.diffuse_color
        node.inputs["Roughness"].default_value = _ROUGHNESS
    return material


def _principled(material: bpy.types.Material | None) -> list[Any]:
    return [node for node in _nodes_of([material]) if node.type == "BSDF_PRINCIPLED"]


def _nodes_of(owners: Iterable[Any]) -> Iterator[Any]:
    """Of materials or group nodes: those that are wired to something."""
    for owner in owners:
        for node in owner.node_tree.nodes if owner and owner.node_tree else ():
            if not node.outputs or any(socket.is_linked for socket in node.outputs):
                yield node
                if node.type == "GROUP":
                    yield from _nodes_of([node])


def _differs(node: Any, name: str, usual: float) -> bool:
    socket = node.inputs.get(name) if node.type == "BSDF_PRINCIPLED" else None
    return socket is not None and (socket.is_linked or socket.default_value != usual)
