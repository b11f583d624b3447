"""What the window test does, chapter by chapter. Each starts from Blender's default scene."""

import importlib
import math
import sys

import bpy
import numpy as np
from mathutils import Vector

LONGEST_STALL = 5.0  # s. Far more than a redraw in software, far less than a compile.


def addon(module):
    package = bpy.types.COLLIDE_PT_main.__module__.partition(".ui.")[0]
    return importlib.import_module(f"{package}.{module}")


def is_ready():
    status = addon("host.sessions").status(bpy.context.scene)
    assert status.state != "ERROR", status.text
    return status.state == "READY" and addon("host.sessions").peek(bpy.context.scene) is not None


def is_busy():
    return addon("ui.operators.waiting").Waiting.progress is not None


def layer(name):
    return addon("ui.overlay.drawing").layers[name]


def monkey():
    return bpy.data.objects["Suzanne"]


def new_file(window):
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    yield
    yield from window.open_tab()


def monkey_over_floor(window):
    yield from new_file(window)
    with window.context():
        bpy.data.batch_remove(list(bpy.data.objects))
        bpy.ops.mesh.primitive_plane_add(size=16)
        bpy.context.object.collide.role = "COLLIDER"
        bpy.ops.mesh.primitive_monkey_add(location=(-4, 0, 3))
        bpy.context.scene.frame_end = 72
        bpy.ops.ed.undo_push(message="Scene")
    yield from window.look((0.5, 0, 1.8), 15, (1.3, 0, 0.15))


def fitted_monkey(window):
    yield from monkey_over_floor(window)
    yield from window.push("collide.fit")
    yield from window.until(is_ready)


def go_to(window, frame):
    bpy.context.scene.frame_current = frame
    yield from window.redraw()
    yield from window.until(is_ready)


def push_and_cancel(window, name, across):
    yield from window.find(name, across)
    window.event("LEFTMOUSE", "PRESS")
    window.event("LEFTMOUSE", "RELEASE")
    yield from window.until(is_busy, 20)
    yield from window.press("ESC")
    assert not is_busy()


def first_steps(window):
    """The default cube, and whatever compiling there is, with the window alive throughout."""
    yield from new_file(window)
    yield from window.picture("first_steps")
    window.longest_stall = 0.0
    yield from window.push("collide.fit")
    yield from window.picture("fitting")
    yield from window.until(is_ready)
    print(f"Longest stall until the first simulation: {window.longest_stall:.2f} s")
    assert window.longest_stall < LONGEST_STALL
    assert bpy.data.objects["Cube"].collide.role == "DYNAMIC"
    yield from window.picture("cube")


def cancel_fit(window):
    yield from monkey_over_floor(window)
    monkey().modifiers.new("Smooth", "SUBSURF").levels = 4
    monkey().collide.max_spheres, monkey().collide.tolerance = 4096, 0.0
    yield from push_and_cancel(window, "collide.fit", 0.5)
    assert monkey().collide.role == "NONE"


def aim_and_play(window):
    yield from fitted_monkey(window)
    yield from window.picture("fitted")
    before = layer("paths").trace.segments()

    scene, arrow_of = bpy.context.scene, addon("ui.operators.aim").arrow_of
    start, goal = window.pixel_of(arrow_of(scene, monkey())[1]), window.pixel_of((-2.2, 0, 4.5))
    yield from window.hold(*start)
    for share in (0.3, 0.6, 1.0):
        yield from window.move(*Vector(start).lerp(goal, share))
    yield from window.until(is_ready)
    yield from window.picture("dragging")
    assert np.ptp(layer("paths").trace.segments()[..., 0]) > np.ptp(before[..., 0]) + 2.0
    yield from window.release()
    assert math.dist(window.pixel_of(arrow_of(scene, monkey())[1]), goal) < 3
    aimed = monkey().collide.velocity.copy()

    yield from window.hold(*goal)
    yield from window.press("Z")
    yield from window.move(goal[0] + 40, goal[1] + 40)
    change = monkey().collide.velocity - aimed
    assert change.z > 0.5 and change.xy.length < 1e-4
    yield from window.press("ESC")
    yield from window.release()
    assert monkey().collide.velocity == aimed

    yield from window.press("Z", ctrl=True)
    assert monkey().collide.velocity.length == 0 and monkey().collide.role == "DYNAMIC"
    yield from window.press("Z", ctrl=True, shift=True)
    assert monkey().collide.velocity == aimed

    yield from window.press("SPACE")
    yield from window.until(lambda: bpy.context.scene.frame_current > 12)
    yield from window.press("SPACE")
    assert monkey().matrix_world.translation.x > -3 and monkey().location[:] == (-4, 0, 3)

    yield from window.until(is_ready)
    impact = addon("host.sessions").peek(bpy.context.scene).impacts()[0]
    yield from go_to(window, math.ceil(impact["time"]))
    yield from window.picture("contact")
    assert layer("contacts").reflections[0].reflected.z > 0
    window.space.shading.type = "WIREFRAME"
    yield from window.picture("wireframe")
    window.space.shading.type = "SOLID"

    yield from window.push("collide.response", 0.8)
    assert bpy.context.scene.collide.response == "AABB"
    yield from window.until(is_ready)
    impact = addon("host.sessions").peek(bpy.context.scene).impacts()[0]
    yield from go_to(window, math.ceil(impact["time"]))
    yield from window.picture("boxes")


def levels(window):
    yield from fitted_monkey(window)
    display = bpy.context.scene.collide.display
    display.show_paths = display.show_gizmo = False
    yield from window.look((-3.6, 0, 3), 5.5, (1.4, 0, 0.4))
    for level, count in ((0, 1), (1, 4)):
        display.level = level
        yield from window.picture(f"level_{level}")
        assert layer("bodies").volumes.count == count
    display.show_leaves, display.colour = True, "OVERSHOOT"
    yield from window.picture("overshoot")
    window.space.region_3d.view_perspective = "ORTHO"
    yield from window.picture("orthographic")


def bake(window):
    is_baked = addon("host.bake_record").is_baked
    yield from fitted_monkey(window)
    bpy.context.scene.frame_end = 100_000
    yield from push_and_cancel(window, "collide.bake", 0.25)
    assert not is_baked(monkey())

    bpy.context.scene.frame_end = 72
    yield from window.push("collide.bake", 0.25)
    yield from window.until(lambda: not is_busy())
    assert is_baked(monkey())
    yield from window.picture("baked")
    yield from window.press("Z", ctrl=True)
    assert not is_baked(monkey())
    yield from window.press("Z", ctrl=True, shift=True)
    yield from window.push("collide.clear_bake", 0.7)
    assert not is_baked(monkey()) and monkey().location[:] == (-4, 0, 3)


def every_panel(window):
    """With all panels open: a picture of each page of the tab, then the Set Up buttons."""
    names = [name for name in dir(bpy.types) if name.startswith("COLLIDE_PT_")]
    panels = [getattr(bpy.types, name) for name in names]
    panels.sort(key=lambda panel: hasattr(panel, "bl_parent_id"))
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
    for panel in panels:
        panel.bl_options = set()
        bpy.utils.register_class(panel)
    yield from fitted_monkey(window)
    settings, region = monkey().collide, window.region("UI")
    settings.use_density = settings.use_custom_centre = settings.include_children = True
    bpy.context.scene.collide.use_custom_range = True
    yield from window.until(is_ready)

    def scroll(key):
        yield from window.move(region.x + 4, region.y + region.height / 2)
        yield from window.press(key)
        yield from window.redraw()

    def top():
        return region.view2d.region_to_view(0, 0)[1]

    tops = []
    while top() not in tops:
        tops.append(top())
        yield from window.picture(f"panels_{len(tops)}")
        yield from scroll("PAGE_DOWN")

    def push_anywhere(name):
        for _ in tops:
            yield from scroll("PAGE_UP")
        for _ in tops:
            if (yield from window.search(name, 0.5)):
                return (yield from window.click(*window.pointer))
            yield from scroll("PAGE_DOWN")
        raise AssertionError(f"{name} is not in the sidebar")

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


CHAPTERS = (first_steps, cancel_fit, aim_and_play, levels, bake, problems, every_panel)


def steps(window, only=()):
    """Blender prints an error in a panel, overlay or handler and goes on. Here it fails."""
    errors = []
    sys.excepthook = lambda *error: (errors.append(error[1]), sys.__excepthook__(*error))
    for chapter in CHAPTERS:
        if not only or chapter.__name__ in only:
            print(f"Window test: {chapter.__name__}", flush=True)
            yield from chapter(window)
            assert not errors, errors[0]
