"""The window test's chapter on emitters."""

import bpy

from .scenery import addon, go_to, layer, new_file


def pour(window):
    """Into the default cube, which is a room for it. Then undo."""
    yield from new_file(window)
    room = bpy.data.objects["Cube"]
    room.display_type, room.collide.role, bpy.context.scene.frame_end = "WIRE", "COLLIDER", 16
    with window.context():
        bpy.ops.mesh.primitive_uv_sphere_add(radius=0.1, location=(0, 3, 0))
        source = bpy.context.object
        bpy.ops.mesh.primitive_plane_add(size=1.0, location=(0, 0, 0.7))
        source.select_set(True)
        bpy.ops.ed.undo_push(message="Scene")
        bpy.ops.collide.add_emitter("EXEC_DEFAULT", True)
    yield from window.look((0, 0.6, 0), 6, (1.3, 0, 0.6))
    yield from go_to(window, 10)
    yield from window.picture("pour")
    yield from window.assert_all_in_view()
    count = addon("host.inspection.pour_counts").count_of(bpy.context.scene, bpy.context.object)
    assert layer("bodies").volumes.count == count.appeared > 10
    bpy.context.view_layer.objects.active = bpy.data.objects["Plane"]
    yield from window.redraw()
    yield from window.find("emitter.rate", 0.65)
    yield from window.picture("emitter")
    yield from window.assert_all_in_view()
    yield from window.move(*window.pixel_of((0, 0, 2)))
    yield from window.press("Z", ctrl=True)
    assert "Pour" not in bpy.data.objects and not bpy.data.objects["Plane"].hide_render


CHAPTERS = (pour,)
