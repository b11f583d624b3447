"""Gluing, and the glue of the active object."""

from __future__ import annotations

import bpy

from ...host.blender import glues
from .base import Sidebar, draw_message


def draw_glue(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.inspection.bonds import describe
    from ...host.reading.changes import role_of

    row, obj = layout.row(align=True), context.object
    row.operator("collide.glue", icon="LINKED")
    row.operator("collide.unglue", icon="UNLINKED")
    if obj is None:
        return
    layout.use_property_split = layout.use_property_decorate = True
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
        column = layout.box().column(align=True)
        column.scale_y = 0.8
        for label, value in describe(context.scene, glue):
            row = column.row()
            row.label(text=label)
            row.label(text=value)
        row = layout.row(align=True)
        row.operator("collide.select_glued")
        row.operator("collide.add_dust")
        layout.prop(context.scene.collide.display, "bonds", text="Show Bonds")
    else:
        draw_message(layout, context, "Select bodies that touch, and any collider to anchor them.")
    if role_of(obj) != "NONE":
        layout.prop(obj.collide.glue, "cuts")


class COLLIDE_PT_glue(Sidebar, bpy.types.Panel):
    bl_label = "Glue"
    bl_order = 26
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        draw_glue(self.layout, context)


CLASSES = (COLLIDE_PT_glue,)
