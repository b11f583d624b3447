"""Shatter's settings and buttons."""

from __future__ import annotations

from typing import Any

import bpy

_OF_PATTERN = {"CURSOR": ("spread",), "IMPACT": ("spread",), "SPLINTERS": ("grain", "stretch")}


def draw_shatter(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.tools.shattering import records

    settings = context.scene.collide.shatter
    layout.prop(settings, "pattern")
    names = "count", *_OF_PATTERN.get(settings.pattern, ()), "seed", "break_speed", "anchor"
    column = layout.column()
    for name in names:
        column.prop(settings, name)
    row = layout.row()
    row.enabled = bool(context.selected_objects)
    row.operator("collide.shatter", icon="MOD_EXPLODE")
    if context.object is not None and records.is_shard(context.object):
        layout.operator("collide.unshatter", icon="LOOP_BACK")
        is_hidden = context.object.hide_render
        icon: Any = "CHECKBOX_HLT" if is_hidden else "CHECKBOX_DEHLT"
        layout.operator("collide.hide_cracks", icon=icon).hide = not is_hidden
