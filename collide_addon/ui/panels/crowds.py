"""Simulating an object's instances, and making such an object."""

from __future__ import annotations

import bpy

from ..operators.crowds import MODES
from .base import Sidebar, draw_message


class COLLIDE_PT_crowd(Sidebar, bpy.types.Panel):
    bl_label = "Crowd"
    bl_parent_id = "COLLIDE_PT_body"
    bl_order = 6
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        from ...host.reading.pours import is_pour

        obj = context.object
        if is_pour(obj):
            return False
        return obj.collide.use_instances or any(each.type == "NODES" for each in obj.modifiers)

    def draw(self, context: bpy.types.Context) -> None:
        from ...host.live import sessions

        self.layout.prop(context.object.collide, "use_instances")
        result = sessions.peek(context.scene)
        if context.object.collide.use_instances and result is not None:
            self.layout.label(text=f"Bodies: {len(result.bodies_of(context.object)):,}")


class COLLIDE_PT_copies(Sidebar, bpy.types.Panel):
    bl_label = "Fill with Copies"
    bl_parent_id = "COLLIDE_PT_tools"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        draw_message(self.layout, context, "Select what to copy, then what to fill or cover.")
        column = self.layout.column(align=True)
        for mode, label, *_ in MODES:
            column.operator("collide.add_crowd", text=label).mode = mode


CLASSES = (COLLIDE_PT_crowd, COLLIDE_PT_copies)
