"""Chapters of the window test for the rest of the tab."""

import sys

import bpy
from mathutils import Vector

from .scenery import (
    addon,
    fitted_monkey,
    go_to,
    is_busy,
    is_ready,
    layer,
    monkey,
    new_file,
    open_panels,
)


def every_panel(window):
    """With all panels open: a picture of each page of the tab, then the Set Up buttons."""
    open_panels(lambda name: True)
    yield from fitted_monkey(window)
    settings = monkey().collide
    settings.use_density = settings.use_custom_centre = settings.include_children = True
    settings.goal.type, bpy.context.scene.collide.use_custom_range = "FACE", True
    yield from window.until(is_ready)
    page = 1
    yield from window.picture("panels_1")
    while (yield from window.scroll("PAGE_DOWN")):
        page += 1
        yield from window.picture(f"panels_{page}")

    def push_anywhere(name):
        """Searches upwards from the last page, where the tools are."""
        while (yield from window.scroll("PAGE_DOWN")):
            pass
        while not (yield from window.search(name, 0.5)):
            assert (yield from window.scroll("PAGE_UP")), f"{name} is not in the sidebar"
        yield from window.click(*window.pointer)

    yield from push_anywhere("collide.randomise")
    assert any(monkey().collide.spin)
    yield from window.push("collide.burst")
    assert (monkey().collide.velocity - Vector((-4, 0, 3))).length < 0.1
    yield from window.push("collide.settle")
    yield from window.until(lambda: not is_busy())
    assert 0 < monkey().location.z < 1.2
    yield from window.picture("settled")
    yield from window.press("Z", ctrl=True)
    assert monkey().location[:] == (-4, 0, 3)
    monkey().collide.velocity = (0, 0, 0)
    yield from push_anywhere("collide.impact_markers")
    yield from window.until(lambda: len(bpy.context.scene.timeline_markers), 30)


def problems(window):
    yield from fitted_monkey(window)
    monkey().location.z = 0.3
    empty = bpy.data.objects.new("Placeholder", bpy.data.meshes.new("Nothing"))
    bpy.context.scene.collection.objects.link(empty)
    empty.collide.role = "DYNAMIC"
    yield from window.redraw()
    yield from window.until(is_ready)
    yield from window.picture("problems")
    yield from window.push("collide.select_problems")
    assert {obj.name for obj in bpy.context.view_layer.objects.selected} == {
        "Placeholder",
        "Suzanne",
    }


def failure(window):
    """The worker cannot start. The panel says so, and Try Again recovers."""
    yield from fitted_monkey(window)
    executable, sys.executable = sys.executable, str(window.output / "missing")
    addon("host.workers.processes").stop_all()
    monkey().collide.bounce = 0.9
    yield from window.until(
        lambda: addon("host.live.sessions").status(bpy.context.scene).state == "ERROR", 30
    )
    yield from window.picture("worker_error")
    sys.executable = executable
    yield from window.push("collide.retry")
    yield from window.until(is_ready)


def edit_spheres(window):
    yield from fitted_monkey(window)
    monkey().collide.spheres.use_viewport = True
    yield from window.look((-3.6, 0, 3), 5.5, (1.4, 0, 0.4))
    before = addon("api").spheres(monkey())
    x, y = window.pixel_of((-4, -0.5, 3.7))
    yield from window.hold(x, y)
    for step in (20, 50, 80):
        yield from window.move(x, y + step)
    yield from window.release()
    yield from window.picture("edit_spheres")
    moves = (addon("api").spheres(monkey()) - before)[:, 2]
    assert moves[monkey().collide.spheres.index] > 0.1 and (abs(moves) > 1e-5).sum() == 1
    yield from window.press("Z", ctrl=True)
    assert (addon("api").spheres(monkey()) == before).all()


def convert(window):
    yield from new_file(window)
    with window.context():
        bpy.ops.rigidbody.object_add()
        bpy.context.object.rigid_body.collision_shape = "SPHERE"
        bpy.context.scene.rigidbody_world.point_cache.frame_end = 100
        bpy.context.scene.rigidbody_world.substeps_per_frame = 20
        bpy.ops.ed.undo_push(message="Rigid body")
    yield from window.picture("convert")
    yield from window.push("collide.convert_rigid_bodies")
    yield from window.picture("convert_options")
    yield from window.press("RET")
    assert bpy.data.objects["Cube"].collide.role == "DYNAMIC"
    yield from window.picture("converted")
    yield from window.move(150, 200)  # far enough to close the report
    yield from window.press("Z", ctrl=True)
    assert bpy.data.objects["Cube"].rigid_body is not None


def crowd(window):
    yield from new_file(window)
    room = bpy.data.objects["Cube"]
    with window.context():
        bpy.ops.mesh.primitive_uv_sphere_add(
            segments=16, ring_count=8, radius=0.1, location=(0, 3, 0)
        )
        room.select_set(True)
        room.display_type, bpy.context.view_layer.objects.active = "WIRE", room
        bpy.context.scene.frame_end = 24
        bpy.ops.collide.add_crowd(count=200)
    yield from window.look((0, 0.6, 0), 6, (1.3, 0, 0.6))
    yield from go_to(window, 20)
    yield from window.picture("crowd")
    assert layer("bodies").volumes.count == 200


def example(window):
    yield from new_file(window)
    with window.context():
        bpy.ops.collide.add_example("INVOKE_DEFAULT", example="BOWL")
    yield from window.until(lambda: not is_busy() and is_ready())
    bpy.context.scene.collide.display.scope = "ALL"
    yield from go_to(window, 40)
    yield from window.picture("example")
    assert layer("bodies").volumes.count > 64


CHAPTERS = (problems, failure, edit_spheres, convert, example, every_panel, crowd)
