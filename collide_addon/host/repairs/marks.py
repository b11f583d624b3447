"""Enough of each object to tell afterwards what an operator has done to it.

Nothing here needs Blender to have evaluated the edit.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import bpy
from mathutils import Euler, Matrix, Quaternion, Vector

from ..blender import nla
from ..overrides import drivers, preview_record
from ..overrides.bake_record import VECTORS, is_baked
from ..overrides.preview_record import Displacement, Kind

_TRANSFORM = frozenset({*VECTORS, "scale"})


class Outline(NamedTuple):
    size: int = 0  # vertices of a mesh, or splines of a curve
    points: tuple[Vector, ...] = ()  # a few, in the object's coordinates


class Mark(NamedTuple):
    obj: bpy.types.Object  # it may have been deleted since
    type: str
    parent: int | None  # a session_uid
    inverse: Matrix  # these two as they are at rest
    basis: Matrix
    mode: str
    outline: Outline
    is_keyed: bool  # so `basis` holds for one frame only
    is_baked: bool
    follows: bool  # a constraint, a bone, a path or a vertex
    edited: tuple[float, ...] | None  # the preview's channels, if the user has written to them


Marks = Mapping[int, Mark]  # by session_uid


def mark_of(obj: bpy.types.Object, outlines: dict[Any, Outline]) -> Mark:
    """`outlines` are those of the data already seen."""
    parent, mode, data, edited = obj.parent, obj.rotation_mode, obj.data, None
    inverse, basis = obj.matrix_parent_inverse.copy(), obj.matrix_basis.copy()
    if (moved := preview_record.displacement(obj.session_uid)) is not None:
        if (channels := preview_record.read(obj, moved.kind)) != moved.shown:
            edited = channels
        else:
            inverse, basis = _moved(inverse, basis, mode, moved.kind, moved.shown, moved.own)
    if data not in outlines:
        outlines[data] = outline_of(obj)
    follows = len(obj.constraints) > 0 or (
        parent is not None
        and (obj.parent_type != "OBJECT" or (parent.type == "CURVE" and parent.data.use_path))
    )
    paths = (path.removeprefix(drivers.PARKED) for path in nla.animated_paths(obj))
    is_keyed = not _TRANSFORM.isdisjoint(paths)
    uid = parent.session_uid if parent else None
    return Mark(
        obj,
        obj.type,
        uid,
        inverse,
        basis,
        mode,
        outlines[data],
        is_keyed,
        is_baked(obj) and obj.type != "ARMATURE",  # a ragdoll's keys are on its bones
        follows,
        edited,
    )


def outline_of(obj: bpy.types.Object) -> Outline:
    data: Any = obj.data
    if obj.type == "MESH":
        return Outline(len(data.vertices), _some_points(data.vertices))
    if obj.type == "FONT":
        return Outline(1, (Vector((data.offset_x, data.offset_y, 0.0)),))
    if obj.type in ("CURVE", "SURFACE") and data.splines:
        first = data.splines[0]
        return Outline(len(data.splines), _some_points(first.bezier_points or first.points))
    return Outline()


def sample_indices(count: int) -> list[int]:
    return [0, count // 3, 2 * count // 3, count - 1] if count else []


def lineage(marks: Marks, uid: int | None) -> Iterator[tuple[int, Mark]]:
    """The object and its ancestors, the nearest first."""
    while uid in marks:
        yield uid, marks[uid]
        uid = marks[uid].parent


def is_displaced(marks: Marks, uid: int | None) -> bool:
    return any(preview_record.displacement(each) for each, _ in lineage(marks, uid))


def is_still(marks: Marks, uid: int | None) -> bool:
    """Whether the marks alone tell where the object is."""
    return not any(mark.is_keyed or mark.follows or mark.edited for _, mark in lineage(marks, uid))


def shown_parts(uid: int, mark: Mark) -> tuple[Matrix, Matrix]:
    """The parent inverse and the basis, as the preview has set them."""
    moved: Displacement | None = preview_record.displacement(uid)
    if moved is None or mark.edited:
        return mark.inverse, mark.basis
    return _moved(mark.inverse, mark.basis, mark.mode, moved.kind, moved.own, moved.shown)


def world(marks: Marks, uid: int | None, shown: bool) -> Matrix:
    """Of a still object, as shown or at rest."""
    matrix = Matrix()
    for each, mark in lineage(marks, uid):
        inverse, basis = shown_parts(each, mark) if shown else (mark.inverse, mark.basis)
        matrix = (basis if mark.parent is None else inverse @ basis) @ matrix
    return matrix


def _moved(
    inverse: Matrix,
    basis: Matrix,
    mode: str,
    kind: Kind,
    old: tuple[float, ...],
    new: tuple[float, ...],
) -> tuple[Matrix, Matrix]:
    """The two matrices, once the preview's channels hold the new values in place of the old."""
    if kind == Kind.PARENTED:
        return Matrix([new[start : start + 4] for start in (0, 4, 8, 12)]).transposed(), basis
    turn = _rotation(kind, mode, new) @ _rotation(kind, mode, old).inverted()
    moved = (turn.to_matrix() @ basis.to_3x3()).to_4x4()
    moved.translation = basis.translation + Vector(new[:3]) - Vector(old[:3])
    return inverse, moved


def _rotation(kind: Kind, mode: Any, values: tuple[float, ...]) -> Quaternion:
    if kind == Kind.AXIS_ANGLE:
        return Quaternion(values[4:7], values[3])
    if mode == "QUATERNION":
        return Quaternion(values[6:10]).normalized()
    return Quaternion() if mode == "AXIS_ANGLE" else Euler(values[3:6], mode).to_quaternion()


def _some_points(points: Any) -> tuple[Vector, ...]:
    return tuple(points[index].co.to_3d() for index in sample_indices(len(points)))
