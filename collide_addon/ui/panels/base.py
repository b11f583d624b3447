"""What the tab's panels share."""

from __future__ import annotations

import textwrap
from typing import Any

import bpy

# Interface pixels at a resolution scale of 1.
_CHARACTER_WIDTH = 6.0
_PANEL_PADDING = 80


class Sidebar:
    """Mix-in for a panel of the Collide tab."""

    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"
    bl_category = "Collide"
    layout: Any

    def split_layout(self) -> bpy.types.UILayout:
        """The layout with labels on the left, and no keyframe dots."""
        self.layout.use_property_split = True
        self.layout.use_property_decorate = False
        return self.layout


def draw_message(
    layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: Any = "NONE"
) -> None:
    """A label that wraps to the sidebar's width, where Blender's own would be cut off."""
    width = context.region.width / context.preferences.system.ui_scale - _PANEL_PADDING
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(12, int(width / _CHARACTER_WIDTH))):
        column.label(text=line, icon=icon)
        icon = "NONE" if icon == "NONE" else "BLANK1"
