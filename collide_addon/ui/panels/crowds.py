"""Simulating an object's instances, and making such an object."""

from __future__ import annotations

import bpy

from ..operators.crowds import MODES
from .base import draw_message


def may_be_crowd(context: bpy.types.Context) -> bool:
    from ...host.reading.pours import is_pour

    obj = context.object
    if obj is None or is_pour(obj):
        return False
    return obj.collide.use_instances or any(each.type == "NODES" for each in obj.modifiers)


def draw_crowd(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.live import sessions

    layout.prop(context.object.collide, "use_instances")
    result = sessions.peek(context.scene)
    if context.object.collide.use_instances and result is not None:
        layout.label(text=f"Bodies: {len(result.bodies_of(context.object)):,}")


def draw_filling(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    draw_message(layout, context, "Select what to copy, then what to fill or cover.")
    column = layout.column(align=True)
    for mode, label, *_ in MODES:
        column.operator("collide.add_crowd", text=label).mode = mode
