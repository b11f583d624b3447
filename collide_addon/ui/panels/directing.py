"""Handing a body over to its own animation, and splitting one into many."""

from __future__ import annotations

import bpy

from .base import Sidebar, draw_message
from .body import StartSection


class COLLIDE_PT_directing(StartSection, bpy.types.Panel):
    bl_label = "Own Animation"
    bl_order = 1

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.split_layout(), context.object.collide
        layout.use_property_decorate = True
        column = layout.column()
        column.prop(settings, "animated")
        column.prop(settings, "blend_frames")
        row = column.row()
        row.active = not settings.animated
        row.prop(settings, "follow")


class COLLIDE_PT_split(Sidebar, bpy.types.Panel):
    bl_label = "Split"
    bl_parent_id = "COLLIDE_PT_tools"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        draw_message(self.layout, context, "Select a text, a mesh or a collection instance.")
        self.layout.operator("collide.split_into_bodies", icon="MOD_EXPLODE")


CLASSES = (COLLIDE_PT_directing, COLLIDE_PT_split)
