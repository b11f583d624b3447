"""Chapters of the window test that follow docs/tutorial.md, and give its pictures."""

import math

import bpy

from .scenery import addon, fitted_monkey, go_to, is_ready, layer, monkey, new_file


def impacts():
    return addon("api").events(bpy.context.scene)


def throw(window):
    yield from fitted_monkey(window)
    monkey().collide.velocity, monkey().collide.bounce = (3, 0, 3), 0.7
    yield from window.look((0.9, 0, 2.0), 10.5, (1.33, 0, 0.1))
    yield from window.until(is_ready)
    yield from window.picture("throw")
    yield from go_to(window, math.ceil(impacts()[0].frame))
    yield from window.picture("panel")
    assert layer("contacts").reflections


def ring(window):
    yield from new_file(window)
    scene = bpy.context.scene
    with window.context():
        bpy.data.batch_remove(list(bpy.data.objects))
        bpy.ops.mesh.primitive_torus_add(rotation=(0, math.pi / 2, 0))
        bpy.context.object.collide.role = "COLLIDER"
        bpy.ops.mesh.primitive_uv_sphere_add(radius=0.3, location=(-3, 0, 1))
    ball = scene.objects["Sphere"]
    scene.frame_end, scene.collide.motion, scene.collide.display.scope = 48, "REFLECT", "ALL"
    yield from window.look((0.5, 0, 0), 8, (1.35, 0, -0.5))
    yield from window.push("collide.fit")
    ball.collide.velocity = (3, 0, -1)
    yield from go_to(window, 36)
    yield from window.picture("ring_sphere")
    assert not impacts() and ball.matrix_world.translation.x > 1
    yield from window.push("collide.response", 0.8)
    yield from go_to(window, 24)
    yield from window.picture("ring_aabb")
    assert impacts()[0].normal[:] == (-1, 0, 0)


CHAPTERS = (throw, ring)
