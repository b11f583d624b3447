"""Gluing, and the glue of the active object."""

from __future__ import annotations

import bpy

from ...host.blender import glues
from . import subjects
from .base import draw_figures, draw_message


def may_be_glued(context: bpy.types.Context) -> bool:
    return subjects.is_glue(context) or subjects.may_be_fitted(context)


def draw_glue(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.inspection.bonds import describe
    from ...host.reading.changes import role_of

    row, obj = layout.row(align=True), context.object
    row.operator("collide.glue", icon="LINKED")
    row.operator("collide.unglue", icon="UNLINKED")
    layout.use_property_decorate = True
    used = [obj] if glues.is_glue(obj) else glues.glues_of(obj)
    used = [glue for glue in used if glue.users_collection]  # a deleted one is in none
    if used:
        glue = used[-1]
        layout.label(text=glue.name, icon="EMPTY_AXIS", translate=False)
        layout.operator_menu_enum("collide.glue_preset", "material", text="Material")
        column = layout.column()
        for name in ("break_speed", "gap", "anchor"):
            column.prop(glue.collide.glue, name)
        if role_of(obj) == "DYNAMIC":
            column.prop(obj.collide.glue, "strength", text="This Piece")
        draw_figures(layout, describe(context.scene, glue))
        row = layout.row(align=True)
        row.operator("collide.select_glued")
        row.operator("collide.add_dust")
        layout.prop(context.scene.collide.display, "bonds", text="Show Bonds")
    else:
        draw_message(layout, context, "Select bodies that touch, and any collider to anchor them.")
    if role_of(obj) != "NONE" and glues.can_keep_settings(obj):
        layout.prop(obj.collide.glue, "cuts")
