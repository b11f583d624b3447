"""Chapters of the window test for Properties > Physics, the menus, and many objects' role."""

import bpy

from .scenery import addon, fitted_monkey, is_ready, monkey, new_file, open_panels, select


def physics_tab(window):
    """With all sections open, for a body and a joint, in the narrow editor and a wide one."""
    open_panels(lambda name: "_tab_" in name or name == "COLLIDE_PT_shape")
    yield from fitted_monkey(window)
    hinge = addon("scenes.stage").Stage().joint("HINGE", None, monkey(), (-4, 0, 4.5))
    narrow = next(area for area in window.window.screen.areas if area.type == "PROPERTIES")
    narrow.spaces.active.context = "PHYSICS"
    select(monkey())
    yield from window.until(is_ready)
    yield from window.move(narrow.x + 40, narrow.y + 200)
    for page in (1, 2, 3):
        yield from window.press("PAGE_DOWN")
        yield from window.picture(f"physics_tab_{page}")
    select(hinge)
    yield from window.picture("physics_tab_joint")
    wide = window.area
    select(monkey())
    wide.type = "PROPERTIES"
    yield
    wide.spaces.active.context = "PHYSICS"
    yield
    yield
    window.screenshot("physics_tab_wide")
    wide.type = "VIEW_3D"


def menus(window):
    """F3 draws every menu to find an item. The Role buttons then serve the whole selection."""
    yield from new_file(window)
    cube = bpy.data.objects["Cube"]
    yield from window.run_from_search("make collider")
    assert cube.collide.role == "COLLIDER"
    with window.context():
        bpy.ops.mesh.primitive_cube_add(location=(0, 3, 0))
    select(cube, *bpy.data.objects)
    yield from window.redraw()
    yield from window.push("role='DYNAMIC'", 0.47)
    roles = {obj.type: obj.collide.role for obj in bpy.data.objects}
    assert roles == {"MESH": "DYNAMIC", "CAMERA": "NONE", "LIGHT": "NONE"}
    assert cube.collide.role == "DYNAMIC"
    yield from window.move(500, 600)
    with window.context():
        bpy.ops.wm.call_menu(name="COLLIDE_MT_object")
    yield from window.picture("menu")
    yield from window.press("ESC")


CHAPTERS = (physics_tab, menus)
