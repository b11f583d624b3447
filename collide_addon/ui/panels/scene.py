"""The scene's less common settings: how it is simulated, and what is drawn."""

from __future__ import annotations

import bpy


def draw_simulation(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    scene, settings = context.scene, context.scene.collide
    column = layout.column()
    column.row().prop(settings, "motion", expand=True)
    column.prop(settings, "quality")
    column.prop(settings, "time_scale")
    column.prop(settings, "use_custom_range", text="Own Range")
    if settings.use_custom_range:
        frames = column.column(align=True)
        frames.prop(settings, "frame_start")
        frames.prop(settings, "frame_end")
    column = layout.column()
    column.active = settings.motion == "PHYSICS"
    column.prop(settings, "mixing")
    column.prop(scene, "use_gravity", text="Gravity")
    if scene.use_gravity:
        column.prop(scene, "gravity", text="Gravity")


def draw_display(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    display = context.scene.collide.display
    boxes = context.scene.collide.response == "AABB"
    column = layout.column()
    column.prop(display, "scope", text="Boxes" if boxes else "Spheres")
    column = column.column()
    column.active = display.scope != "NONE"
    column.prop(display, "opacity")
    if not boxes:
        column.prop(display, "colour")
        column.prop(display, "show_leaves")
        level = column.row()
        level.active = not display.show_leaves
        level.prop(display, "level")
    layout.prop(display, "joints")
    column = layout.column(heading="Show")
    column.prop(display, "show_contacts")
    column.prop(display, "show_paths")
    column.prop(display, "show_gizmo", text="Velocity")
