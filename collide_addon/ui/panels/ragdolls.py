"""A ragdoll's settings, those of its active bone, and the button that makes one."""

from __future__ import annotations

from typing import Any

import bpy

from ..operators.ragdolls import active_armature, active_ragdoll
from ..operators.reports import count_of
from .base import draw_message


def has_armature(context: bpy.types.Context) -> bool:
    return active_armature(context) is not None


def draw_ragdoll(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.inspection import ragdolls

    armature = active_ragdoll(context)
    if armature is None:
        layout.operator("collide.add_ragdoll", icon="OUTLINER_OB_ARMATURE")
        return
    whole, settings = ragdolls.whole_of(context.scene, armature), armature.collide.ragdoll
    layout.label(
        text=f"{count_of(whole[0], 'body', 'bodies')}, {whole[1]:,.4g} kg" if whole else "–"
    )
    column = layout.column()
    column.use_property_decorate = True
    column.prop(settings, "muscle")
    column.prop(settings, "friction", text="Friction")
    column.prop(settings, "damping", text="Damping")
    column = layout.column()
    column.prop(settings, "collide_self")
    column.prop(settings, "use_parts")
    column.prop(armature.collide, "tolerance")
    row = layout.row(align=True)
    row.operator("collide.add_ragdoll", text="Reset Bones")
    row.operator("collide.remove_ragdoll", text="Remove")


def has_bone(context: bpy.types.Context) -> bool:
    return context.mode == "POSE" and active_ragdoll(context) is not None


def draw_bone(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.inspection import ragdolls

    bone = context.active_pose_bone
    if bone is None:
        draw_message(layout, context, "Select a bone to edit its joint.")
        return
    settings, place = bone.collide, ragdolls.place_of(context.scene, bone)
    layout.label(text=bone.name, icon="BONE_DATA")
    layout.prop(settings, "is_body")
    draw_message(layout, context, place.text)
    if settings.is_body:
        if not place.is_root:
            _draw_joint(layout, bone)
        column = layout.column()
        column.use_property_decorate = True
        column.prop(settings, "use_muscle")
        row = column.row()
        row.active = settings.use_muscle
        row.prop(bone, "collide_muscle")
    layout.operator("collide.mirror_bones", icon="MOD_MIRROR")


def _draw_joint(layout: bpy.types.UILayout, bone: Any) -> None:
    settings = bone.collide
    layout.prop(settings, "joint")
    if settings.joint == "FIXED":
        return
    is_ball = settings.joint == "BALL"
    limits = ("swing", "lean", "min_twist", "max_twist") if is_ball else ("min_bend", "max_bend")
    column = layout.column(align=True)
    for name in (*limits, "roll"):
        column.prop(settings, name)
    layout.prop(settings, "direction")
    row = layout.row()
    row.use_property_decorate = True
    row.prop(bone, "collide_tightness")
