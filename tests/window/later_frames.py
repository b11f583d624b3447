"""Operators used while the bodies are shown away from their start."""

import bpy
import numpy as np

from tests.window.scenery import addon, fitted_monkey, go_to, is_ready, monkey


def with_a_cube(window):
    yield from fitted_monkey(window)
    with window.context():
        bpy.ops.mesh.primitive_cube_add(location=(2, 0, 4))
        bpy.context.object.collide.role = "DYNAMIC"
        bpy.context.object.collide.spin = (1, 2, 0)
        bpy.ops.ed.undo_push(message="Cube")
    yield from window.until(is_ready)


def vertices(*objects):
    return np.array([obj.matrix_world @ each.co for obj in objects for each in obj.data.vertices])


def assert_starts_at(window, start, name):
    yield from go_to(window, 1)
    assert np.abs(vertices(bpy.data.objects[name]) - start).max() < 1e-3


def join_in_mid_flight(window):
    yield from with_a_cube(window)
    start = vertices(bpy.data.objects["Cube"], monkey())
    monkey().select_set(True)
    yield from go_to(window, 20)
    with window.context():
        bpy.ops.ed.undo_push(message="Select")
    yield from window.move(*window.pixel_of((0, 0, 6)))
    yield from window.press("J", ctrl=True)
    yield from window.until(is_ready)
    yield from assert_starts_at(window, start, "Cube")
    yield from window.press("Z", ctrl=True)
    yield from window.until(is_ready)
    for frame, height in ((9, 4), (1, 3)):
        monkey().location.z = height
        monkey().keyframe_insert("location", frame=frame)
    with window.context():
        bpy.ops.ed.undo_push(message="Key")
    yield from go_to(window, 20)
    yield from window.press("J", ctrl=True)
    yield from window.until(is_ready)
    notes = addon("host.live.sessions").status(bpy.context.scene).notes
    assert any("Cube was joined at frame 20" in note.text for note in notes)
    yield from window.picture("joined_too_late")


def redo_a_join(window):
    yield from with_a_cube(window)
    start = vertices(bpy.data.objects["Cube"], monkey())
    monkey().select_set(True)
    yield from go_to(window, 20)
    yield from window.move(*window.pixel_of((0, 0, 6)))
    for key, modifiers in (("J", {}), ("Z", {}), ("Z", {"shift": True})):
        yield from window.press(key, ctrl=True, **modifiers)
        yield from window.until(is_ready)
    yield from assert_starts_at(window, start, "Cube")


def drag_an_origin_in_mid_flight(window):
    yield from with_a_cube(window)
    cube = bpy.data.objects["Cube"]
    start = vertices(cube)
    bpy.context.scene.tool_settings.use_transform_data_origin = True
    yield from go_to(window, 12)
    yield from window.move(*window.pixel_of((0, 0, 6)))
    yield from window.press("G")
    for x in (1, 2, 3):
        yield from window.move(*window.pixel_of((x, 0, 6)))
        yield from window.redraw()
    yield from window.press("RET")
    yield from window.until(is_ready)
    yield from assert_starts_at(window, start, "Cube")
    assert (cube.location.x - 2) ** 2 + cube.location.y**2 + (cube.location.z - 4) ** 2 > 1


CHAPTERS = (join_in_mid_flight, redo_a_join, drag_an_origin_in_mid_flight)
