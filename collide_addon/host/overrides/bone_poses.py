"""Shows a ragdoll's bones where the simulation has them, in a way that can always be undone.

Each gets two constraints after its own: one takes it to the world's origin, and the other from
there to its place. So its channels and keys stay the user's, whatever else moves it or its parents.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ..blender import likeness
from . import constraints

PROPERTY = "collide_posed"  # on an armature that has the constraints: whether they are on
_SOLVED = "collide_muted"  # on a bone: its own constraints that are off meanwhile
_ORIGIN = ".Collide Origin"  # an empty in no scene, since constraints need a target
_RESET, _PLACE = "Collide Reset", "Collide Ragdoll"

Poses = Mapping[str, Any]  # world matrices by bone, as mathutils has them or as lists of columns


def show(obj: bpy.types.Object, poses: Poses) -> None:
    bones: Any = obj.pose.bones
    origin = _origin()
    if not obj.get(PROPERTY):
        _switch(obj, True)
        for bone in filter(lambda bone: constraints.solves_any(bone, poses), bones):
            bone[_SOLVED] = constraints.switch_off_all(bone, constraints.SOLVERS)
    for name, matrix in poses.items():
        place = bones[name].constraints.get(_PLACE)
        if place is None or place.target != origin:
            place = _attach(bones[name], origin)
        place.inverse_matrix = matrix


def show_or_rest(obj: bpy.types.Object, names: Sequence[str], worlds: np.ndarray | None) -> None:
    if worlds is None:
        rest(obj)
    else:
        show(obj, dict(zip(names, worlds.swapaxes(1, 2).tolist())))


def rest(obj: bpy.types.Object) -> None:
    """The bones show their own animation, and are quick to pose again."""
    if obj.type != "ARMATURE" or not obj.get(PROPERTY):
        return
    _switch(obj, False)
    for bone in obj.pose.bones:
        if _has(bone, _SOLVED):
            if likeness.is_list(bone[_SOLVED]):
                constraints.switch_on(bone, bone[_SOLVED])
            del bone[_SOLVED]


def release(obj: bpy.types.Object) -> None:
    """Leaves no trace."""
    if obj.type != "ARMATURE" or not _has(obj, PROPERTY):
        return
    rest(obj)
    for bone in obj.pose.bones:
        _detach(bone)
    del obj[PROPERTY]
    origin: Any = bpy.data.objects.get((_ORIGIN, None))
    if origin is not None and not any(_has(each, PROPERTY) for each in bpy.data.objects):
        bpy.data.objects.remove(origin)


@contextmanager
def lifted(objects: Iterable[bpy.types.Object]) -> Iterator[None]:
    """The armatures among them rest for a moment."""
    shown = {}
    for obj in (each for each in objects if each.type == "ARMATURE" and _has(each, PROPERTY)):
        if obj[PROPERTY]:
            places: Any = ((bone.name, bone.constraints.get(_PLACE)) for bone in obj.pose.bones)
            shown[obj] = {name: place.inverse_matrix.copy() for name, place in places if place}
        rest(obj)
        # Even a constraint that is off changes a pose's last bit, and so how the figure falls.
        for bone in obj.pose.bones:
            _detach(bone)
    try:
        yield
    finally:
        for obj, poses in shown.items():
            show(obj, poses)


def _has(owner: Any, name: str) -> bool:
    return name in owner


def _origin() -> bpy.types.Object:
    return bpy.data.objects.get((_ORIGIN, None)) or bpy.data.objects.new(_ORIGIN, None)


def _switch(obj: bpy.types.Object, is_on: bool) -> None:
    obj[PROPERTY] = is_on
    for bone in obj.pose.bones:
        for constraint in _own(bone):
            constraint.enabled = is_on


def _own(bone: bpy.types.PoseBone) -> list[bpy.types.Constraint]:
    return [each for each in bone.constraints if each.name in (_RESET, _PLACE)]


def _attach(bone: bpy.types.PoseBone, origin: bpy.types.Object) -> Any:
    _detach(bone)
    for name, kind in ((_RESET, "COPY_TRANSFORMS"), (_PLACE, "CHILD_OF")):
        added: Any = bone.constraints.new(kind)  # type: ignore[arg-type]
        added.name, added.target, added.show_expanded = name, origin, False
    added.owner_space, added.set_inverse_pending = "WORLD", False
    return added


def _detach(bone: bpy.types.PoseBone) -> None:
    for constraint in _own(bone):
        bone.constraints.remove(constraint)
