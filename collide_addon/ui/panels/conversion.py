"""Offers conversion, in scenes that have Blender's own rigid bodies."""

from __future__ import annotations

import bpy

from .base import draw_message


def has_rigid_bodies(context: bpy.types.Context) -> bool:
    world = context.scene.rigidbody_world
    return bool(world and world.collection and world.collection.all_objects)


def draw_conversion(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    draw_message(layout, context, "Collide's bodies pass through Blender's own.")
    layout.operator("collide.convert_rigid_bodies")
