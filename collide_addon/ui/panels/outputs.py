"""What is made from a simulation: keyframes, and things that mark its impacts."""

from __future__ import annotations

import bpy

from .base import draw_message


def draw_bake(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    text = "Exporting needs a bake, and so does rendering without Collide."
    draw_message(layout, context, text, "INFO")
    settings = context.scene.collide.bake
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


def draw_impacts(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    settings = context.scene.collide.impacts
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
