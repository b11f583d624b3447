"""What the drawing functions share."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import Any

import bpy

# Interface pixels at a resolution scale of 1.
_CHARACTER_WIDTH = 6.0
_PANEL_PADDING = 80
_NARROW = 260


def is_narrow(context: bpy.types.Context) -> bool:
    """Labels beside their values would be cut off, as in Properties on a small screen."""
    return bool(context.region.width < _NARROW * context.preferences.system.ui_scale)


def draw_message(
    layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: Any = "NONE"
) -> None:
    """A label that wraps to the panel's width, where Blender's own would be cut off."""
    width = context.region.width / context.preferences.system.ui_scale - _PANEL_PADDING
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(12, int(width / _CHARACTER_WIDTH))):
        column.label(text=line, icon=icon)
        icon = "NONE" if icon == "NONE" else "BLANK1"


def draw_switched(
    layout: bpy.types.UILayout, settings: Any, switch: str, name: str, label: str
) -> None:
    """A value with the checkbox that turns it on."""
    row = layout.row(heading=label, align=True)
    row.use_property_decorate = False
    row.prop(settings, switch, text="")
    value = row.row(align=True)
    value.active = getattr(settings, switch)
    value.prop(settings, name, text="")


def draw_figures(layout: bpy.types.UILayout, figures: Iterable[tuple[str, str]]) -> None:
    """A box of labels, each with its value."""
    if not (rows := list(figures)):
        return
    column = layout.box().column(align=True)
    column.scale_y = 0.8
    for label, value in rows:
        row = column.row()
        row.label(text=label)
        row.label(text=value)
