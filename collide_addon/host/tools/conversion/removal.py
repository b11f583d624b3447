"""Takes bodies out of Blender's engine, in an order that it survives."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import bpy

from .playback import live_curves

_ENGINE_PATHS = ("rigidbody_world.", "rigid_body.", "rigid_body_constraint.")


def remove_bodies(
    context: bpy.types.Context, objects: Sequence[bpy.types.Object], keep_world: bool
) -> None:
    """Constraints keep their settings."""
    scene = context.scene
    collection = scene.rigidbody_world.collection
    _free_constraints(scene)
    if keep_world:
        for obj in objects:
            with context.temp_override(object=obj, active_object=obj):
                bpy.ops.rigidbody.object_remove()
        return
    bpy.ops.rigidbody.world_remove()  # and with it every body
    for obj in objects:
        obj.update_tag(refresh={"OBJECT"})
    if not collection.library and not bpy.data.user_map(subset=[collection])[collection]:
        bpy.data.collections.remove(collection)


def _free_constraints(scene: bpy.types.Scene) -> None:
    """Has Blender rebuild its world with no constraint attached to a body.

    A constraint that was played points into its two bodies. If they are freed first, Blender
    crashes at some later playback, undo or file load. It rebuilds only on a cache's second frame.
    """
    world = scene.rigidbody_world
    holders = world.constraints.all_objects if world.constraints else ()
    local = [obj for obj in holders if obj.rigid_body_constraint and not obj.library]
    if not local:
        return
    with ExitStack() as undo:

        def set_for_now(owner: bpy.types.bpy_struct, name: str, value: Any) -> None:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        for obj in local:
            set_for_now(obj.rigid_body_constraint, "object1", None)
        # Keys could switch the world off, and Blender may apply a body's in the middle of a step.
        for owner in (scene, *local, *world.collection.all_objects):
            for curve in live_curves(owner):
                if curve.data_path.startswith(_ENGINE_PATHS):
                    set_for_now(curve, "mute", True)
        set_for_now(world, "enabled", True)
        set_for_now(scene.render, "frame_map_new", scene.render.frame_map_old)
        for offset in (0, 1):
            scene.frame_set(world.point_cache.frame_start + offset)
