"""Hands a library scene to Blender's own rigid bodies, for comparison."""

from __future__ import annotations

import math

import bpy

from collide_addon.scenes.stage import Stage


def use_builtin(stage: Stage, shape: str) -> None:
    """Bodies get the collision shape `shape` and colliders a box. The solver keeps its defaults.

    Blender multiplies a pair's values, where Collide takes the larger bounce and the geometric mean
    of the frictions. Square roots make every pair alike in both, if no collider is bouncier than
    the bodies and those share one bounce.
    """
    bounce = max(obj.collide.bounce for obj in stage.bodies)
    for obj in stage.objects:
        obj.select_set(True)
    bpy.context.view_layer.objects.active = stage.objects[0]
    bpy.ops.rigidbody.objects_add()
    stage.scene.rigidbody_world.point_cache.frame_end = stage.scene.frame_end
    for obj in stage.objects:
        body, settings = obj.rigid_body, obj.collide
        is_dynamic = settings.role == "DYNAMIC"
        body.type, body.collision_shape = ("ACTIVE", shape) if is_dynamic else ("PASSIVE", "BOX")
        body.mass = settings.mass
        body.friction, body.restitution = math.sqrt(settings.friction), math.sqrt(bounce)
        settings.role = "NONE"
