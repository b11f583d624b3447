"""Tools that set up many bodies at once."""

from __future__ import annotations

import bpy

from .base import Sidebar


class COLLIDE_PT_tools(Sidebar, bpy.types.Panel):
    bl_label = "Set Up"
    bl_order = 30
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        self.split_layout()


CLASSES = (COLLIDE_PT_tools,)
