"""What a newcomer comes for: the role, mass, bounce and Bake, under the status."""

from __future__ import annotations

import bpy

from ..properties.body import ROLES
from . import subjects
from .body import draw_material
from .status import draw_advice, draw_status


def draw_main(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    draw_status(layout, context)
    if subjects.may_have_role(context):
        _draw_role(layout, context)
    if subjects.has_role(context):
        draw_material(layout, context)
    settings = context.scene.collide
    layout.row().prop(settings, "response", expand=True)
    row = layout.row(align=True)
    row.use_property_split = False
    row.operator("collide.bake")
    row.operator("collide.clear_bake")
    row.separator()
    row.prop(settings, "preview", text="", icon="HIDE_OFF" if settings.preview else "HIDE_ON")
    draw_advice(layout, context)


def _draw_role(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    """In the sidebar it serves the whole selection, as the tools there do."""
    obj, row = context.object, layout.row(align=True)
    row.use_property_split, row.scale_y = False, 1.3
    is_for_many = context.area.type == "VIEW_3D" and len(context.selected_objects) > 1
    if is_for_many and obj.select_get() and subjects.may_be_fitted(context):
        for role, label, *_ in ROLES:
            is_on = obj.collide.role == role
            row.operator("collide.set_role", text=label, depress=is_on).role = role
    else:
        row.prop(obj.collide, "role", expand=True)
    if obj.collide.include_children or (obj.children and obj.type != "ARMATURE"):
        layout.prop(obj.collide, "include_children", text="With Children")
