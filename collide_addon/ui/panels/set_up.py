"""Tools that set up many bodies at once."""

from __future__ import annotations

import bpy

from .base import draw_message


def draw_set_up(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    layout = layout.column()
    layout.enabled = bool(context.selected_objects)
    layout.operator("collide.copy_settings", icon="COPYDOWN")
    column = layout.column(align=True)
    column.operator("collide.randomise", icon="MOD_NOISE")
    column.operator("collide.burst", icon="PIVOT_CURSOR")
    layout.operator("collide.settle", icon="TRIA_DOWN_BAR")


def draw_splitting(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    draw_message(layout, context, "Select a text, a mesh or a collection instance.")
    layout.operator("collide.split_into_bodies", icon="MOD_EXPLODE")
