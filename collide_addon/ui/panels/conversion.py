"""Offers conversion, in scenes that have Blender's own rigid bodies."""

from __future__ import annotations

import bpy

from .base import Sidebar, draw_message


class COLLIDE_PT_conversion(Sidebar, bpy.types.Panel):
    bl_label = "Built-in Rigid Bodies"
    bl_order = 5

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        world = context.scene.rigidbody_world
        return bool(world and world.collection and world.collection.all_objects)

    def draw(self, context: bpy.types.Context) -> None:
        draw_message(self.layout, context, "Collide's bodies pass through Blender's own.")
        self.layout.operator("collide.convert_rigid_bodies")


CLASSES = (COLLIDE_PT_conversion,)
