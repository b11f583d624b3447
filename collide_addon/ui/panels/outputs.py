"""What is made from a simulation: keyframes, and things that mark its impacts."""

from __future__ import annotations

import bpy

from .base import Sidebar, draw_message


class COLLIDE_PT_bake(Sidebar, bpy.types.Panel):
    bl_label = "Bake"
    bl_order = 20

    def draw(self, context: bpy.types.Context) -> None:
        from ...host.overrides.bake_record import is_baked

        if context.object and is_baked(context.object):
            text = f"{context.object.name} plays its keys. Bake again to show edits."
        else:
            text = "Exporting needs a bake, and so does rendering without Collide."
        draw_message(self.layout, context, text, "INFO")


class COLLIDE_PT_bake_options(Sidebar, bpy.types.Panel):
    bl_label = "Options"
    bl_parent_id = "COLLIDE_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.split_layout(), context.scene.collide.bake
        column = layout.column()
        column.prop(settings, "only_selected")
        column.prop(settings, "subframes")
        for switch, names in (
            ("use_range", ("frame_start", "frame_end")),
            ("use_reduction", ("tolerance",)),
        ):
            layout.prop(settings, switch)
            column = layout.column(align=True)
            column.active = getattr(settings, switch)
            for name in names:
                column.prop(settings, name)


class COLLIDE_PT_impacts(Sidebar, bpy.types.Panel):
    bl_label = "Impacts"
    bl_order = 35
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.split_layout(), context.scene.collide.impacts
        column = layout.column()
        column.prop(settings, "events")
        column.prop(settings, "threshold")
        column.prop(settings, "gap", text="Min Gap")
        layout.separator()
        layout.prop(settings, "sound")
        if settings.events != "IMPACTS":
            layout.prop(settings, "break_sound", text="For Breaks")
        layout.operator("collide.impact_sounds", icon="SOUND")
        layout.separator()
        layout.prop(settings, "fade")
        layout.operator("collide.impact_values", icon="MATERIAL")
        layout.separator()
        column = layout.column()
        column.operator("collide.impact_markers", icon="MARKER_HLT")
        column.operator("collide.export_impacts", text="Export CSV or JSON", icon="EXPORT")
        column.operator("collide.clear_impacts", text="Clear Outputs", icon="X")


CLASSES = (COLLIDE_PT_bake, COLLIDE_PT_bake_options, COLLIDE_PT_impacts)
