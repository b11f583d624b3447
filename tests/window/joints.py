"""Chapters of the window test for joints."""

import math

import bpy
from mathutils import Vector

from .scenery import addon, go_to, is_ready, layer, new_file, open_panels, select


def _stage(window, frames):
    yield from new_file(window)
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.context.scene.frame_end = frames
    return addon("scenes.stage").Stage(), addon("scenes.meshes")


def hinge_a_door(window):
    """Presses Hinge, turns its limits on, deletes the post, and undoes that."""
    open_panels(lambda name: "joint" in name)
    stage, meshes = yield from _stage(window, 16)
    post = stage.collider(meshes.box(0.1, 0.1, 2.2))
    door = stage.body(meshes.box(0.9, 0.05, 2.0), (0.51, 0, 0), spin=(0, 0, 4), mass=20)
    post.name, door.name = "Post", "Door"
    select(post, door)
    bpy.context.view_layer.objects.active = None  # so that the body's sections make room
    yield from window.look((0.9, 0, 0), 4.5, (1.0, 0, 0.3))
    yield from window.push("type='HINGE'", 0.8)
    hinge = bpy.data.objects["Hinge Joint"]
    assert (hinge.location - Vector((0.055, 0, 0))).length < 0.001
    yield from window.push("use_limit", 0.19)
    assert hinge.collide.joint.use_limit
    yield from go_to(window, 12)
    yield from window.picture("joint_door")
    assert layer("joints").count == 1
    assert door.matrix_world.to_euler().z <= math.radians(45.1)
    with window.context():
        bpy.data.objects.remove(post)
        bpy.ops.ed.undo_push(message="Delete")
    yield from window.until(is_ready)
    yield from window.picture("joint_lost")
    assert layer("joints").count == 0
    yield from window.push("collide.join_to_world")
    yield from window.until(is_ready)
    yield from window.redraw()
    assert layer("joints").count == 1
    for _ in range(2):
        yield from window.press("Z", ctrl=True)
    assert bpy.data.objects["Hinge Joint"].collide.joint.first == bpy.data.objects["Post"]


def every_joint(window):
    """A picture of each type's panel, over one of each in the viewport."""
    open_panels(lambda name: "joint" in name)
    stage, meshes = yield from _stage(window, 6)
    cube, level = meshes.cube(0.4), (math.pi / 2, 0, 0)
    drive = {"use_limit": True, "use_motor": True, "motor_force": 1, "stiffness": 2}
    kinds = (
        ("FIXED", {"use_break": True, "break_force": 12}),
        ("BALL", {"use_limit": True}),
        ("HINGE", drive | {"motor_mode": "TARGET"}),
        ("SLIDER", drive | {"min_length": -0.6, "max_length": 0.3}),
        ("DISTANCE", {"stiffness": 30}),
        ("DISTANCE", {"use_limit": True}),
        ("GENERIC", {}),
        ("FIXED", {"use_break": True, "break_force": 5}),
    )
    joints = []
    for place, (kind, settings) in enumerate(kinds):
        x, z = place % 4 * 1.5, -2 * (place // 4)
        body = stage.body(cube, (x, 0, z - 0.8))
        turn = level if kind == "HINGE" else (0, 0, 0)
        joints.append(stage.joint(kind, None, body, (x, 0, z), turn, **settings))
    generic = joints[6].collide.joint
    generic.slide_z.mode, generic.turn_y.mode, generic.turn_y.use_motor = "SPRUNG", "LIMITED", True
    generic.slide_z.stiffness = 50
    wheels = [stage.body(meshes.cube(0.6), (x, 0, 1.2), level) for x in (1.8, 2.6)]
    for wheel in wheels:
        stage.joint("HINGE", None, wheel, wheel.location, level)
    joints.append(stage.joint("GEAR", *wheels, (2.2, 0, 1.2), level))
    yield from window.look((3.2, 0, -0.8), 9.5, (1.35, 0, 0.15))
    yield from go_to(window, 6)
    for place, joint in enumerate(joints):
        select(joint)
        yield from window.picture(f"joint_{place}_{joint.collide.joint.type.lower()}")
    assert layer("joints").count == len(joints) + 2


CHAPTERS = (hinge_a_door, every_joint)
