"""Makes the objects that stand in for a text, a mesh or a collection instance."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...blender import geometry
from ...blender.scratch_scene import ScratchScene
from ...errors import CollideError
from . import letters, parts
from .faces import Cutter, applied_mesh, twin_of

MAX_PIECES = 10_000  # of one object; Blender poses more objects than this at a crawl
_LOOKS = (
    *("color", "pass_index", "display_type", "is_holdout", "is_shadow_catcher", "visible_camera"),
    *("visible_diffuse", "visible_glossy", "visible_transmission", "visible_volume_scatter"),
    "visible_shadow",
)


class Piece(NamedTuple):
    obj: bpy.types.Object  # in no collection yet
    place: Matrix  # in the original's own space
    model: bpy.types.Object  # whose settings it is to have


def is_instance(obj: bpy.types.Object) -> bool:
    return obj.instance_type == "COLLECTION" and obj.instance_collection is not None


def of_surface(scene: bpy.types.Scene, obj: bpy.types.Object, frame: int) -> list[Piece]:
    if obj.type == "FONT":
        _check_count(obj, len("".join(obj.data.body.split())))
    with twin_of(obj) as twin:
        whole = applied_mesh(scene, twin, frame)
    try:
        if not whole.polygons:
            raise CollideError(f"{obj.name} has no faces to split")
        cutter = Cutter.of(whole)
        if not np.isfinite(cutter.faces.positions).all():
            raise CollideError(f"{obj.name} has vertices that are NaN or infinite")
        if obj.type == "FONT":
            labels, names = letters.letters_of(scene, obj, frame, cutter.faces)
        else:
            labels = parts.loose_parts(cutter.faces)
            names = [str(number + 1) for number in range(labels.max() + 1)]
        _check_count(obj, len(names))
        return of_labels(obj, cutter, labels, names)
    finally:
        bpy.data.meshes.remove(whole)


def of_labels(
    obj: bpy.types.Object, cutter: Cutter, labels: np.ndarray, names: list[str]
) -> list[Piece]:
    """`labels` give the piece of each face."""
    groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    pieces, centred = [], not any(map(_uses_object_space, filter(None, cutter.mesh.materials)))
    for name, faces in zip(names, groups):
        mesh, origin = cutter.cut(f"{obj.name} {name}".strip(), faces, centred)
        pieces.append(Piece(like(obj, mesh.name, mesh), Matrix.Translation(origin.tolist()), obj))
    return pieces


def of_instance(scene: bpy.types.Scene, obj: bpy.types.Object, frame: int) -> list[Piece]:
    """Lights come too, to keep the looks."""
    members = set(_members(obj.instance_collection, nested=True))
    with ScratchScene(scene, members, geometry=False) as scratch:
        scratch.go(frame)
        worlds = {each: scratch.evaluated(each).matrix_world.copy() for each in members}
    found = []
    for member in _placed(obj.instance_collection, Matrix(), worlds):
        found.append(member)
        _check_count(obj, len(found))
    if not any(source.type in geometry.SURFACE_TYPES for source, _ in found):
        raise CollideError(f"{obj.name} is an instance of a collection with no meshes in it")
    meshes: dict[bpy.types.Object, bpy.types.Mesh] = {}
    pieces = []
    for source, place in found:
        if source.type == "LIGHT" or geometry.is_plain_mesh(source):
            piece = like(source, source.name, source.data)
            for slot, own in zip(piece.material_slots, source.material_slots):
                if own.link == "OBJECT":
                    slot.link, slot.material = "OBJECT", own.material
        else:
            if source not in meshes:  # its modifiers may depend on objects that stay behind
                with twin_of(source) as twin:
                    meshes[source] = applied_mesh(scene, twin, frame)
            piece = like(source, source.name, meshes[source])
        piece.color = obj.color if np.any(np.array(obj.color) != 1.0) else source.color
        pieces.append(Piece(piece, place, source if source.is_property_set("collide") else obj))
    return pieces


def _members(collection: bpy.types.Collection, nested: bool) -> Iterator[bpy.types.Object]:
    """Those that render."""
    for obj in collection.objects:
        if not obj.hide_render:
            yield obj
            if nested and is_instance(obj):
                yield from _members(obj.instance_collection, nested)
    for child in collection.children:
        if not child.hide_render:
            yield from _members(child, nested)


def _placed(
    collection: bpy.types.Collection, place: Matrix, worlds: dict[bpy.types.Object, Matrix]
) -> Iterator[tuple[bpy.types.Object, Matrix]]:
    place = place @ Matrix.Translation((-collection.instance_offset)[:])
    for obj in dict.fromkeys(_members(collection, nested=False)):
        if is_instance(obj):
            yield from _placed(obj.instance_collection, place @ worlds[obj], worlds)
        elif obj.type in geometry.SURFACE_TYPES or obj.type == "LIGHT":
            yield obj, place @ worlds[obj]


def like(model: bpy.types.Object, name: str, data: bpy.types.ID) -> bpy.types.Object:
    """Shaders may read an object's custom properties too."""
    obj = bpy.data.objects.new(name, data)
    for setting in _LOOKS:
        setattr(obj, setting, getattr(model, setting))
    for key, value in model.items():
        if not key.startswith("collide") and key != "cycles":
            obj[key] = value
    return obj


def _uses_object_space(material: Any) -> bool:
    """Of a material or a group node. Such a texture would shift with the origin."""
    return any(
        (node.type == "TEX_COORD" and node.object is None and node.outputs["Object"].is_linked)
        or (node.type == "GROUP" and _uses_object_space(node))
        for node in (material.node_tree.nodes if material.node_tree else ())
    )


def _check_count(obj: bpy.types.Object, count: int) -> None:
    if count > MAX_PIECES:
        raise CollideError(
            f"{obj.name} has more than {MAX_PIECES:,} pieces; make a crowd of them instead"
        )
