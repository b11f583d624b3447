"""Chapters of the window test that follow docs/tutorial.md, and give its pictures."""

import math

import bpy

from .scenery import (
    addon,
    go_to,
    is_busy,
    is_outdated,
    is_ready,
    layer,
    monkey,
    new_file,
    select,
)

DYNAMIC, COLLIDER = 0.47, 0.75  # across the sidebar


def impacts():
    return addon("api").events(bpy.context.scene)


def bands():
    """The last frame of each band along the timeline, by the name of its colour."""
    colours, found = addon("ui.overlay.colours"), addon("ui.overlay.timeline").bands_of
    names = {getattr(colours, name): name for name in ("SIMULATED", "BAKED", "OUT_OF_DATE")}
    return {names.get(band.colour): band.last for band in found(bpy.context.scene)}


def drop_the_cube(window):
    yield from new_file(window)
    bpy.context.scene.frame_end, cube = 120, bpy.data.objects["Cube"]
    yield from window.command("gz4")
    yield from window.push("collide.role", DYNAMIC)
    with window.context():
        bpy.ops.mesh.primitive_plane_add()
    yield from window.command("s8")
    yield from window.push("collide.role", COLLIDER)
    yield from window.until(is_ready)
    assert bands()["SIMULATED"] == 120
    yield from go_to(window, 100)
    assert abs(cube.matrix_world.translation.z - 1) < 0.01 and cube.location.z == 4
    yield from go_to(window, 1)
    select(cube)


def fit_and_throw(window):
    with window.context():
        bpy.ops.object.delete()
        bpy.ops.mesh.primitive_monkey_add()
    for keys in ("gz3", "gx-4"):
        yield from window.command(keys)
    yield from window.push("collide.fit")
    yield from window.until(lambda: is_ready() and not is_busy())
    monkey().collide.velocity, monkey().collide.bounce = (3, 0, 3), 0.7
    bpy.context.scene.frame_end = 72
    for name in ("Camera", "Light"):
        bpy.data.objects[name].hide_set(True)
    yield from window.look((0.9, 0, 2.0), 10.5, (1.33, 0, 0.1))
    yield from window.until(is_ready)
    yield from window.picture("throw")
    yield from go_to(window, math.ceil(impacts()[0].frame))
    yield from window.picture("panel")
    assert layer("contacts").reflections
    yield from window.assert_all_in_view()
    yield from go_to(window, 1)


def shatter_and_bake(window):
    with window.context():
        bpy.ops.collide.shatter("INVOKE_DEFAULT")
    yield from window.until(lambda: len(bpy.context.selected_objects) > 1 and is_ready())
    yield from go_to(window, 36)
    yield from window.picture("shattered")
    assert len(addon("host.live.sessions").peek(bpy.context.scene).fractures())
    yield from window.push("collide.bake", 0.25)
    yield from window.until(lambda: not is_busy() and "BAKED" in bands())
    bpy.data.objects["Plane"].collide.bounce = 0.9
    yield from window.until(is_outdated, 60)
    yield from window.picture("out_of_date")
    assert bands() == {"OUT_OF_DATE": 72}
    yield from window.push("collide.bake", 0.78)
    yield from window.until(lambda: not is_busy() and not is_outdated())


def first_scene(window):
    for step in (drop_the_cube, fit_and_throw, shatter_and_bake):
        yield from step(window)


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
    yield from window.push("collide.role", DYNAMIC)
    ball.collide.velocity = (3, 0, -1)
    yield from go_to(window, 36)
    yield from window.picture("ring_sphere")
    assert not impacts() and ball.matrix_world.translation.x > 1
    yield from window.push("collide.response", 0.8)
    yield from go_to(window, 24)
    yield from window.picture("ring_aabb")
    assert impacts()[0].normal[:] == (-1, 0, 0)


CHAPTERS = (first_scene, ring)
