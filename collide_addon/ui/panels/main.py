"""The top of the tab: Fit, the scene's switches and the status."""

from __future__ import annotations

import bpy

from .base import Sidebar


class COLLIDE_PT_main(Sidebar, bpy.types.Panel):
    bl_label = "Collide"
    bl_order = 0

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.split_layout()
        settings = context.scene.collide
        layout.row().prop(settings, "response", expand=True)
        layout.row().prop(settings, "motion", expand=True)
        layout.prop(settings, "preview")


CLASSES = (COLLIDE_PT_main,)
