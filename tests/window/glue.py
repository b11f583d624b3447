"""The window test's chapters on glue and Shatter."""

import bpy

from .scenery import addon, go_to, is_busy, is_ready, new_file, open_panels


def glue(window):
    """Glue a row of cubes to the floor, key one loose, add dust, and unglue."""
    open_panels(lambda name: "glue" in name)
    yield from new_file(window)
    scene = bpy.context.scene
    with window.context():
        bpy.data.batch_remove(list(bpy.data.objects))
        bpy.ops.mesh.primitive_plane_add(size=8)
        bpy.context.object.collide.role, scene.frame_end = "COLLIDER", 10
        for x, z in ((0, 0.5), (0, 1.5), (1, 1.5), (2, 1.5)):
            bpy.ops.mesh.primitive_cube_add(size=1, location=(x, 0, z))
        bpy.ops.object.select_all(action="SELECT")
        bpy.ops.ed.undo_push(message="Scene")
    yield from window.look((1, 0, 1), 9, (1.3, 0, 0.4))
    yield from window.push("collide.glue", 0.3)
    settings = bpy.context.object.collide.glue
    for frame, settings.strength in ((1, 1.0), (2, 0.0)):
        settings.keyframe_insert("strength", frame=frame)
    yield from window.until(is_ready)
    yield from go_to(window, 9)
    yield from window.picture("glue")
    counts = dict(addon("host.inspection.bonds").describe(scene, settings.uses[0].glue))
    assert counts == {"Pieces": "4", "Bonds": "3", "Anchors": "1", "Broken": "1"}
    with window.context():
        bpy.ops.collide.add_dust("INVOKE_DEFAULT")
    yield from window.until(lambda: not is_busy() and "Dust" in bpy.data.objects)
    yield from window.push("collide.unglue", 0.7)
    assert "Cube Glue" not in bpy.data.objects


def shatter(window):
    """Cancel a long cut, shatter Suzanne, drop her, and get her back by undo and by Unshatter."""
    open_panels(lambda name: "shatter" in name)
    yield from new_file(window)
    scene, settings = bpy.context.scene, bpy.context.scene.collide.shatter
    with window.context():
        bpy.data.batch_remove(list(bpy.data.objects))
        bpy.ops.mesh.primitive_plane_add(size=12)
        bpy.context.object.collide.role, scene.frame_end = "COLLIDER", 30
        bpy.ops.mesh.primitive_monkey_add(location=(0, 0, 3.5))
        settings.count = 3000
        bpy.ops.ed.undo_push(message="Scene")
    yield from window.look((0, 0, 1.5), 12, (1.3, 0, 0.4))
    yield from window.push("collide.shatter(")
    yield from window.until(is_busy)
    yield from window.picture("shatter_under_way")
    yield from window.press("ESC")
    yield from window.until(lambda: not is_busy())
    assert len(scene.objects) == 2
    for way_back in ("undo", "unshatter"):
        bpy.context.scene.collide.shatter.count = 30
        yield from window.push("collide.shatter(")
        yield from window.until(lambda: len(bpy.context.selected_objects) >= 30)
        if way_back == "undo":
            yield from window.press("Z", ctrl=True)
        else:
            yield from window.until(is_ready)
            yield from go_to(window, 26)
            yield from window.picture("shatter")
            assert addon("api").fractures()
            yield from window.push("collide.unshatter")
        yield from window.until(lambda: len(bpy.context.scene.objects) == 2, 20)
        assert bpy.data.objects["Suzanne"].visible_get()


CHAPTERS = (glue, shatter)
