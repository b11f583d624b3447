"""Makes an armature a ragdoll and back, and mirrors its bones' settings."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ...engine.geometry.clean import MeshError
from ..blender import matrices
from ..errors import CollideError
from ..fitting import fit_store
from ..overrides import bake_record
from ..ragdolls import limits, rigs, skin
from ..ragdolls.anatomy import Anatomy
from ..reading import changes

# Of flesh, in place of the defaults that suit a prop. What the user has set stays.
_FLESH = {"chosen_bounce": 0.0, "friction": 0.8, "rolling_resistance": 0.1}
_UNCHANGED_BY_MIRRORING = (
    "is_body",
    "joint",
    "swing",
    "lean",
    "min_bend",
    "max_bend",
    "use_muscle",
)
_KEYABLE = ("collide_muscle", "collide_tightness")


def add_ragdoll(scene: bpy.types.Scene, armature: bpy.types.Object) -> int:
    """Gives every bone fresh settings. Returns how many are bodies. Raises CollideError."""
    _check(armature)
    if not len(armature.data.bones):
        raise CollideError(f"{armature.name} has no bones")
    wardrobe = rigs.wardrobes_of([armature], changes.objects_in_play(scene))[armature]
    try:
        with changes.own_writes(scene):
            flesh = skin.flesh_of(scene, armature, wardrobe, {})
    except MeshError as problem:
        raise CollideError(f"{armature.name} {problem}") from problem
    chosen = Anatomy(armature, flesh).choose_bodies()
    upwards = matrices.invert(matrices.stack([armature.matrix_world]))[0, :3, 2]
    joints = limits.Figure(Anatomy(armature, flesh, chosen), chosen, upwards).joints()
    _clear_bones(armature)
    for name in chosen:
        for setting, value in {"is_body": True, **joints.get(name, {})}.items():
            setattr(armature.pose.bones[name].collide, setting, value)
    settings = armature.collide
    if not settings.ragdoll.enabled:
        for name, value in (_FLESH | {"use_density": not settings.is_property_set("mass")}).items():
            if not settings.is_property_set(name):
                setattr(settings, name, value)
    settings.include_children = settings.use_instances = False
    settings.role, settings.ragdoll.enabled = "DYNAMIC", True
    return len(chosen)


def remove_ragdoll(armature: bpy.types.Object) -> None:
    _check(armature)
    _clear_bones(armature)
    armature.collide.property_unset("ragdoll")
    armature.collide.role = "NONE"
    fit_store.owner_of(armature).pop(fit_store.AUTOMATIC, None)


def mirror(bones: Iterable[Any]) -> list[str]:
    """Gives each bone's settings to its twin on the other side. Returns those twins' names."""
    done: list[str] = []
    for bone in bones:
        twin = bone.id_data.pose.bones.get(_flipped(bone))
        if twin is None or twin == bone or bone.name in done:
            continue
        own, other = bone.collide, twin.collide
        rests = matrices.stack(each.bone.matrix_local for each in (bone, twin))
        ends = [each.bone.head_local + each.bone.tail_local for each in (bone, twin)]
        normal = np.array((ends[0] - ends[1]).normalized())
        across = rests[1, :3, :3].T @ (np.eye(3) - 2 * np.outer(normal, normal)) @ rests[0, :3, :3]
        frame = across @ limits.frame_of(own.direction, own.roll)
        values = {name: getattr(own, name) for name in _UNCHANGED_BY_MIRRORING}
        values |= {"min_twist": -own.max_twist, "max_twist": -own.min_twist}
        for name, value in (values | limits.placing(frame[:, 2], -frame[:, 0])).items():
            setattr(other, name, value)
        for name in _KEYABLE:
            setattr(twin, name, getattr(bone, name))
        done.append(twin.name)
    return done


def _flipped(bone: Any) -> str:
    """Blender finds a side only at either end of a name, so a namespace is set aside."""
    space, colon, name = bone.name.rpartition(":")
    return str(space + colon + bpy.utils.flip_name(name))


def _check(armature: bpy.types.Object) -> None:
    if not armature.is_editable:
        raise CollideError(f"{armature.name} is linked from a library; make a library override")
    if bake_record.is_baked(armature):
        raise CollideError(f"{armature.name} is baked; clear the bake first")


def _clear_bones(armature: bpy.types.Object) -> None:
    for bone in armature.pose.bones:
        for name in ("collide", *_KEYABLE):
            bone.property_unset(name)
