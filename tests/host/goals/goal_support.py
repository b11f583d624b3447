"""Searches, and checks that read only the objects' matrices."""

import math

import bpy
import numpy as np
from mathutils import Vector

from collide_addon.scenes import meshes, throws
from tests.host.support import at, select_only


def reach(*objects, **options):
    select_only(*objects)
    assert bpy.ops.collide.reach_goals(**options) == {"FINISHED"}
    for obj in objects:
        obj.collide.goal.type = "NONE"


def starts():
    bpy.context.scene.frame_set(1)
    return [
        (obj.name, obj.matrix_basis.copy(), obj.collide.velocity[:], obj.collide.spin[:])
        for obj in bpy.data.objects
    ]


def shot(stage, point=(3, 0.5, 0.8), frame=None, bounces=None, **settings):
    stage.floor()
    settings = {"velocity": (2.5, 0, 1), "bounce": 0.8} | settings
    ball = stage.body(meshes.ball(0.1), (0, 0, 1.5), **settings)
    throws.aim_at(stage, ball, "POINT", point)
    for name, value in (("frame", frame), ("bounces", bounces)):
        if value is not None:
            setattr(ball.collide.goal, name, value)
    return ball


def miss_at(frame, obj, point):
    return (at(frame, obj).translation - Vector(point)).length


def assert_rests_in(pose, obj, frame=72):
    world = at(frame, obj)
    assert (world.translation - pose.translation).length < 2e-3
    turn = pose.to_quaternion().rotation_difference(world.to_quaternion())
    assert math.degrees(2 * math.asin(Vector(turn[1:]).length)) < 0.2
    assert np.allclose(at(frame - 2, obj), world, atol=1e-4)
