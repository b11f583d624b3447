"""Tools that set up many bodies at once."""

from __future__ import annotations

import bpy

from .base import Sidebar


class COLLIDE_PT_tools(Sidebar, bpy.types.Panel):
    bl_label = "Set Up"
    bl_order = 30
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout.column()
        layout.enabled = bool(context.selected_objects)
        column = layout.column(align=True)
        column.operator_menu_enum("collide.set_role", "role", icon="PHYSICS")
        column.operator("collide.copy_settings", icon="COPYDOWN")
        column = layout.column(align=True)
        column.operator("collide.randomise", icon="MOD_NOISE")
        column.operator("collide.burst", icon="PIVOT_CURSOR")
        layout.operator("collide.settle", icon="TRIA_DOWN_BAR")


CLASSES = (COLLIDE_PT_tools,)
