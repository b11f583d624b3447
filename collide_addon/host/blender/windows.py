"""Redraws the editors that show how a simulation stands."""

from __future__ import annotations

import bpy


def redraw(viewports: bool = True) -> None:
    """Without `viewports`, only the panels and timelines."""
    for window in bpy.data.window_managers[0].windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                for region in area.regions:
                    if viewports or region.type == "UI":
                        region.tag_redraw()
            elif area.ui_type == "TIMELINE" or (
                area.type == "PROPERTIES" and area.spaces.active.context == "PHYSICS"
            ):
                area.tag_redraw()
