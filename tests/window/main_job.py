"""Chapters of the window test: fit, aim, play, switch the response and bake."""

import math

import bpy
import numpy as np
from mathutils import Vector

from .scenery import (
    addon,
    fitted_monkey,
    go_to,
    is_busy,
    is_ready,
    layer,
    monkey,
    monkey_over_floor,
    new_file,
    push_until_busy,
)

LONGEST_STALL = 5.0  # s. Far more than a redraw in software, far less than a compile.


def first_steps(window):
    """The default cube, and whatever compiling there is, with the window alive throughout."""
    yield from new_file(window)
    yield from window.picture("first_steps")
    window.longest_stall = 0.0
    yield from push_until_busy(window, "collide.fit", 0.5)
    assert bpy.data.objects["Cube"].collide.role == "DYNAMIC"
    yield from window.picture("fitting")
    yield from window.until(lambda: is_ready() and not is_busy())
    print(f"Longest stall until the first simulation: {window.longest_stall:.2f} s")
    assert window.longest_stall < LONGEST_STALL
    yield from window.picture("cube")
    assert layer("bodies").volumes is None and len(layer("bodies").surfaces.tints) == 1
    yield from window.assert_all_in_view()


def cancel_fit(window):
    """Esc stops playback first. Then it cancels, as the button beside the bar does."""
    yield from monkey_over_floor(window)
    monkey().modifiers.new("Smooth", "SUBSURF").levels = 4
    monkey().collide.max_spheres, monkey().collide.tolerance = 16384, 0.0
    yield from push_until_busy(window, "collide.fit", 0.5)
    yield from window.move(*window.pixel_of((0, 0, 5)))
    yield from window.press("SPACE")
    assert window.window.screen.is_animation_playing
    yield from window.press("ESC")
    assert is_busy() and not window.window.screen.is_animation_playing
    yield from window.press("ESC")
    assert not is_busy() and monkey().collide.role == "NONE"
    yield from push_until_busy(window, "collide.fit", 0.5)
    yield from window.push("collide.cancel", 0.84)
    yield from window.until(lambda: not is_busy())
    assert monkey().collide.role == "NONE"
    addon("host.workers.processes").stop_all()  # a worker finishes the mesh that it has begun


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
    impact = addon("host.live.sessions").peek(bpy.context.scene).impacts()[0]
    yield from go_to(window, math.ceil(impact["time"]))
    yield from window.picture("contact")
    assert layer("contacts").reflections[0].reflected.z > 0
    window.space.shading.type = "WIREFRAME"
    yield from window.picture("wireframe")
    window.space.shading.type = "SOLID"

    yield from window.push("collide.response", 0.8)
    assert bpy.context.scene.collide.response == "AABB"
    yield from window.until(is_ready)
    impact = addon("host.live.sessions").peek(bpy.context.scene).impacts()[0]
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
    is_baked = addon("host.overrides.bake_record").is_baked
    yield from fitted_monkey(window)
    bpy.context.scene.frame_end = 100_000
    yield from push_until_busy(window, "collide.bake", 0.25)
    yield from window.picture("baking")
    yield from window.press("ESC")
    assert not is_busy() and not is_baked(monkey())

    bpy.context.scene.frame_end = 72
    yield from window.push("collide.bake", 0.25)
    yield from window.until(lambda: not is_busy())
    assert is_baked(monkey())
    yield from window.picture("baked")
    yield from window.press("Z", ctrl=True)
    assert not is_baked(monkey())
    yield from window.press("Z", ctrl=True, shift=True)
    yield from window.push("collide.clear_bake", 0.6)
    assert not is_baked(monkey()) and monkey().location[:] == (-4, 0, 3)


def edit_while_playing(window):
    yield from fitted_monkey(window)
    yield from window.move(*window.pixel_of((0, 0, 5)))
    yield from window.press("G")
    yield from window.press("X")
    yield from window.move(*window.pixel_of((3, 0, 5)))
    yield from window.until(lambda: (layer("paths").trace.segments()[:1, 0, 0] > -2).any(), 30)
    yield from window.press("ESC")
    assert monkey().location[:] == (-4, 0, 3)

    yield from window.press("SPACE")
    yield from window.until(lambda: bpy.context.scene.frame_current > 5)
    keys = [("D", {"shift": True}), ("RET", {}), ("DEL", {}), *[("Z", {"ctrl": True})] * 2]
    keys += [("TAB", {}), ("TAB", {}), ("H", {}), ("H", {"alt": True})]
    for key, modifiers in keys:
        yield from window.press(key, **modifiers)
        yield from window.redraw()
    package = addon()
    package.unregister()
    yield from window.redraw()
    assert monkey().matrix_world.translation[:] == (-4, 0, 3)
    package.register()
    yield from window.until(is_ready)
    yield from window.press("SPACE")
    yield from go_to(window, 1)
    assert len(bpy.data.objects) == 2 and monkey().matrix_world.translation[:] == (-4, 0, 3)


CHAPTERS = (first_steps, cancel_fit, aim_and_play, levels, bake, edit_while_playing)
