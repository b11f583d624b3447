"""Scenes and waits that the window test's chapters share."""

import importlib

import bpy


def addon(module=None):
    package = bpy.types.COLLIDE_PT_collide.__module__.partition(".ui.")[0]
    return importlib.import_module(f"{package}.{module}" if module else package)


def is_ready():
    bpy.context.view_layer.update()
    status = addon("host.live.sessions").status(bpy.context.scene)
    assert status.state != "ERROR", status.text
    return (
        status.state == "READY" and addon("host.live.sessions").peek(bpy.context.scene) is not None
    )


def is_busy():
    return addon("ui.operators.waiting").Waiting.progress is not None


def layer(name):
    return addon("ui.overlay.drawing").layers[name]


def monkey():
    return bpy.data.objects["Suzanne"]


_OPTIONS = {}


def open_panels(is_chosen=None):
    """From the next new file on, just those are open, with the top one. By default, the usual."""
    panels = addon("ui.panels.arrangement").CLASSES
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
    for panel in panels:
        panel.bl_options = _OPTIONS.setdefault(panel.__name__, panel.bl_options)
        if is_chosen and panel.bl_label != "Collide":
            panel.bl_options = set() if is_chosen(panel.__name__) else {"DEFAULT_CLOSED"}
        bpy.utils.register_class(panel)


def select(*objects):
    """The first becomes active."""
    bpy.context.view_layer.update()
    bpy.context.view_layer.objects.active = objects[0]
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)


def is_outdated():
    return addon("host.live.sessions").bakes(bpy.context.scene).is_outdated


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
    yield from window.until(lambda: is_ready() and not is_busy())


def go_to(window, frame):
    bpy.context.scene.frame_current = frame
    yield from window.redraw()
    yield from window.until(is_ready)


def push_until_busy(window, name, across):
    yield from window.find(name, across)
    window.event("LEFTMOUSE", "PRESS")
    window.event("LEFTMOUSE", "RELEASE")
    yield from window.until(is_busy, 20)
