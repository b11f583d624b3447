"""The active object's settings."""

from __future__ import annotations

import bpy

from .base import Sidebar


class COLLIDE_PT_body(Sidebar, bpy.types.Panel):
    bl_label = "Body"
    bl_order = 10

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None

    def draw(self, context: bpy.types.Context) -> None:
        self.split_layout().prop(context.object.collide, "role")


CLASSES = (COLLIDE_PT_body,)
