"""Builds scenes for Blender's own engine, and plays them before and after conversion."""

import bpy
import numpy as np

from collide_addon.host.blender import actions
from collide_addon.host.tools.conversion.task import convert
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage


def rigid(geometry=None, at=(0, 0, 0), turn=(0, 0, 0), name=None, **settings):
    obj = Stage().prop(geometry or meshes.cube(1.0), at, turn)
    obj.name = name or obj.name
    bpy.context.view_layer.objects.active = obj
    bpy.ops.rigidbody.object_add(type=settings.pop("type", "ACTIVE"))
    for setting, value in settings.items():
        setattr(obj.rigid_body, setting, value)
    return obj


def floor(**settings):
    """Its top is at a height of 0."""
    settings = {"type": "PASSIVE", "collision_shape": "BOX", "name": "Floor"} | settings
    return rigid(meshes.box(60.0, 60.0, 2.0), (0, 0, -1), **settings)


def hinge(first=None, second=None, at=(0, 0, 0)):
    obj = bpy.context.view_layer.objects.active = Stage().prop(None, at, (np.pi / 2, 0, 0))
    obj.name = "Joint"
    bpy.ops.rigidbody.constraint_add(type="HINGE")
    obj.rigid_body_constraint.object1, obj.rigid_body_constraint.object2 = first, second
    return obj


def key(owner, path, values, interpolation="BEZIER"):
    for frame, value in values.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)
    for curve in actions.curves_of(owner.id_data):
        if curve.data_path == owner.path_from_id(path):
            for point in curve.keyframe_points:
                point.interpolation = interpolation


def let_go(obj, frame, switch="kinematic"):
    """That is the last frame on which it is not simulated."""
    free = switch == "enabled"
    key(obj.rigid_body, switch, {frame: not free, frame + 1: free}, "CONSTANT")
    # Unless a transform is keyed too, Blender races these keys against its step, and can crash.
    obj.keyframe_insert("delta_scale", frame=frame)


def play(obj, last, first=1):
    """World matrices, one for each frame."""
    scene = bpy.context.scene
    frames = range(first, last + 1)
    return np.array([scene.frame_set(frame) or np.array(obj.matrix_world) for frame in frames])


def before_and_after(obj, last, first=1, **options):
    bpy.context.scene.frame_end = last
    before = play(obj, last, first)
    bpy.ops.collide.convert_rigid_bodies(**options)
    assert obj.rigid_body is None
    return before, play(obj, last, first)


def places(matrices):
    return matrices[..., :3, 3]


def report():
    return convert(bpy.context)[1]


def is_named(lines, *words):
    return any(all(word in line for word in words) for line in lines)
