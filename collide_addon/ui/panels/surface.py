"""Making the active object a conveyor."""

from __future__ import annotations

import bpy

from .base import draw_message


def draw_conveyor(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.reading import belts

    obj = context.object
    settings, is_physical = obj.collide, context.scene.collide.motion == "PHYSICS"
    if not is_physical:
        draw_message(layout, context, "Reflect motion ignores these", "INFO")
    elif settings.friction == 0.0:
        draw_message(layout, context, "With no friction, it drags nothing along", "INFO")
    layout.use_property_decorate = True
    column = layout.column()
    column.active = is_physical
    column.prop(settings, "surface_velocity", text="Velocity")
    column.prop(settings, "surface_spin", text="Spin")
    if settings.use_instances:
        return
    column.prop(settings, "surface_path")
    if guide := belts.guide_of(obj):
        draw_message(layout, context, f"Runs along {guide.curve.name}", "CURVE_DATA")
