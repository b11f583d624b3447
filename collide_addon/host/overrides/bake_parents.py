"""What a bake does to a body's parent, and how that is taken back without moving its start."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

import bpy
from mathutils import Matrix

from ..blender import likeness
from .bake_record import Record

IS_CARRIER = "collide_carrier"


class Parenting(enum.IntEnum):
    """Files store the numbers."""

    KEPT = 0  # no parent, or a still one: keys are in its space
    CANCELLED = 1  # a still, unevenly scaled parent would shear a turning child
    REMOVED = 2  # a moving parent would carry the body off its path
    CARRIER = 3  # no channel holds shear, so a new parent gets the keys


def flattened(matrix: Matrix) -> list[float]:
    return [number for row in matrix.row for number in row]


def as_matrix(numbers: Sequence[float]) -> Matrix:
    return Matrix([tuple(numbers)[start : start + 4] for start in (0, 4, 8, 12)])


def carrier_of(obj: bpy.types.Object) -> bpy.types.Object | None:
    return obj.parent if obj.parent is not None and obj.parent.get(IS_CARRIER) else None


def describe_bone(parent: bpy.types.Object | None, name: str) -> dict[str, Any]:
    """Blender renames the parent bone only of objects that are children at the time."""
    bones = _bones_of(parent)
    if name not in bones:
        return {}
    return _likeness(bones[name], bones.find(name)) | {"among": len(bones)}


def write_parent(obj: bpy.types.Object, state: Record) -> None:
    if obj.parent != state.get("parent"):
        obj.parent = state.get("parent")
    kind, bone = state["parent_type"], _bone_name(state)
    if obj.parent is not None and (obj.parent_type, obj.parent_bone) != (kind, bone):
        obj.parent_type, obj.parent_bone = kind, bone
    obj.matrix_parent_inverse = as_matrix(state["parent_inverse"])


def put_back(obj: bpy.types.Object, record: Record) -> None:
    """Call once the object has its own channels back. A parent set since the bake stays.

    The keys were in world space, so the old parent's space at the start goes between the two.
    """
    parenting = record["parenting"]
    if parenting == Parenting.KEPT:
        return
    child = (carrier_of(obj) if parenting == Parenting.CARRIER else None) or obj
    if parenting == Parenting.CANCELLED:
        inverse = tuple(flattened(obj.matrix_parent_inverse))
        as_baked = obj.parent is not None and obj.parent == record.get("parent")
        as_baked &= inverse == tuple(record["baked"]["parent_inverse"])
    else:
        as_baked = child.parent is None
    space = as_matrix(record["parent_space"])
    if as_baked and _parent_exists(record):
        write_parent(obj, record)
    elif child.parent is None:
        obj.parent, obj.matrix_basis = None, space @ obj.matrix_basis
    else:
        inverse = tuple(flattened(child.matrix_parent_inverse @ space))
        names = ("parent", "parent_type", "parent_bone")
        write_parent(
            obj, {name: getattr(child, name) for name in names} | {"parent_inverse": inverse}
        )


def _parent_exists(record: Record) -> bool:
    parent = record.get("parent")
    if parent is None or record["parent_type"] != "BONE" or not record["parent_bone"]:
        return parent is not None
    return _bone_name(record) in _bones_of(parent)


def _bone_name(state: Record) -> str:
    known, name = state.get("bone"), state["parent_bone"]
    if not known or dict(known) == describe_bone(state.get("parent"), name):
        return name
    bones = _bones_of(state.get("parent"))
    present = [_likeness(bone, place) for place, bone in enumerate(bones)]
    found = likeness.match([known], present).get(0)
    # Once bones have been added or deleted, a place alone means nothing.
    keys = ("name", "digest", "place") if len(bones) == known["among"] else ("name", "digest")
    if found is None or all(present[found][key] != known[key] for key in keys):
        return name
    return bones[found].name


def _bones_of(parent: bpy.types.Object | None) -> Any:
    return parent.data.bones if parent is not None and parent.type == "ARMATURE" else {}


def _likeness(bone: bpy.types.Bone, place: int) -> dict[str, Any]:
    ends = [round(number, 4) + 0.0 for number in (*bone.head_local[:], *bone.tail_local[:])]
    return likeness.describe(bone.name, place, ends)
