"""Which objects are ragdolls, and which meshes belong to them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy

from ..blender import dependencies, geometry


class Wardrobe(NamedTuple):
    skins: list[bpy.types.Object]  # that the armature deforms
    parts: list[tuple[bpy.types.Object, str]]  # rigid ones, each with the bone that carries it


def is_ragdoll(obj: bpy.types.Object) -> bool:
    """This adds no settings to an object that has none."""
    if obj.type != "ARMATURE" or not obj.is_property_set("collide"):
        return False
    return bool(obj.collide.role == "DYNAMIC" and obj.collide.ragdoll.enabled)


def body_names(armature: bpy.types.Object) -> list[str]:
    bones = (bone for bone in armature.pose.bones if bone.is_property_set("collide"))
    return [bone.name for bone in bones if bone.collide.is_body]


def armature_of(obj: bpy.types.Object | None) -> Any:
    """The object itself, or the armature that deforms or carries it, or None."""
    if obj is None or obj.type == "ARMATURE":
        return obj
    return _deformer_of(obj) or _carrier_of(obj)[0]


def wearer_of(obj: bpy.types.Object) -> bpy.types.Object | None:
    """The ragdoll that a mesh is a part of. A dynamic body is a part of nothing."""
    armature = armature_of(obj) if _can_be_worn(obj) else None
    return armature if armature is not None and is_ragdoll(armature) else None


def wardrobes_of(
    armatures: Iterable[bpy.types.Object], candidates: Iterable[bpy.types.Object]
) -> dict[bpy.types.Object, Wardrobe]:
    found = {armature: Wardrobe([], []) for armature in armatures}
    for obj in filter(_can_be_worn, candidates if found else ()):
        if (deformer := _deformer_of(obj)) in found:
            found[deformer].skins.append(obj)
        elif deformer is None and not obj.hide_render:  # such as a character's spare weapons
            armature, bone = _carrier_of(obj)
            if armature in found and armature.collide.ragdoll.use_parts:
                found[armature].parts.append((obj, bone))
    return found


def _can_be_worn(obj: bpy.types.Object) -> bool:
    is_dynamic = obj.is_property_set("collide") and obj.collide.role == "DYNAMIC"
    return obj.type in geometry.SURFACE_TYPES and not is_dynamic


def _deformer_of(obj: bpy.types.Object) -> Any:
    if obj.type != "MESH":
        return None
    targets = (each.object for each in obj.modifiers if each.type == "ARMATURE")
    return next(filter(None, targets), obj.parent if obj.parent_type == "ARMATURE" else None)


def _carrier_of(obj: bpy.types.Object) -> tuple[Any, str]:
    for each in (obj, *dependencies.ancestors(obj)):
        parent = each.parent
        is_on_bone = parent is not None and each.parent_type == "BONE" and parent.type == "ARMATURE"
        if is_on_bone and each.parent_bone in parent.data.bones:
            return parent, each.parent_bone
    return None, ""
