"""What the panels say of a ragdoll and its bones. Safe to use while drawing."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np

from ..live import sessions


class Place(NamedTuple):
    """A bone's, in its ragdoll."""

    text: str
    is_root: bool = False


def whole_of(scene: bpy.types.Scene, armature: bpy.types.Object) -> tuple[int, float] | None:
    """How many bodies it has, and their mass. None while the scene is read."""
    _, masses = _find(scene, armature)
    return (len(masses), float(masses.sum())) if len(masses) else None


def place_of(scene: bpy.types.Scene, bone: Any) -> Place:
    ragdoll, masses = _find(scene, bone.id_data)
    if ragdoll is None:
        return Place("–")
    if bone.name in ragdoll.riders:
        return Place(f"Rides with {ragdoll.bones[ragdoll.riders[bone.name]]}")
    if bone.name not in ragdoll.bones:
        return Place("Carries no skin")
    body = ragdoll.bones.index(bone.name)
    held = f"hangs from {ragdoll.bones[ragdoll.parents[body]]}" if body else "the root"
    return Place(f"{masses[body]:,.3g} kg, {held}", not body)


def _find(scene: bpy.types.Scene, armature: bpy.types.Object) -> tuple[Any, np.ndarray]:
    result = sessions.planned(scene)
    if result is None or not (bodies := result.bodies_of(armature)):
        return None, np.zeros(0)
    return result.member_of(armature), result.snapshot.bodies["mass"][bodies]
