"""The window test's chapter on picking, moving, resizing, adding and deleting spheres."""

import math

import bpy
import numpy as np
from mathutils import Vector

from tests.window import scenery


def drag_spheres(window):
    def spheres():
        return scenery.addon("api").spheres(scenery.monkey())

    def drag(start, end):
        yield from window.hold(*start)
        for share in (0.5, 1.0):
            yield from window.move(*Vector(start).lerp(end, share))

    scenery.open_panels(lambda name: "shape" in name)
    yield from scenery.fitted_monkey(window)
    display = bpy.context.scene.collide.display
    display.show_paths = display.show_gizmo = False
    scenery.monkey().collide.spheres.use_viewport = True
    yield from window.look((-3.2, 0, 3), 6.5, (math.pi / 2, 0, 0))
    yield from window.scroll("PAGE_DOWN")

    fitted = spheres()
    ear = int(fitted[:, 0].argmax())
    radius = fitted[ear, 3]
    tip = Vector(window.pixel_of(fitted[ear, :3] + (0.7 * radius, -0.7 * radius, 0)))
    yield from window.click(*tip)
    assert scenery.monkey().collide.spheres.index == ear
    assert np.array_equal(spheres(), fitted)
    yield from window.picture("sphere_picked")

    arrow = Vector(window.pixel_of(fitted[ear, :3] + (0, 0, radius))) + Vector((0, 35))
    yield from drag(arrow, arrow + Vector((30, 80)))
    yield from window.picture("sphere_dragged")
    yield from window.release()
    moved = spheres()
    assert moved[ear, 2] > fitted[ear, 2] + 0.2
    assert np.allclose(moved[ear, [0, 1, 3]], fitted[ear, [0, 1, 3]], atol=1e-5)

    outline, wider = (window.pixel_of(moved[ear, :3] - (n * radius, 0, 0)) for n in (1, 2))
    yield from drag(outline, wider)
    yield from window.release()
    resized = spheres()
    assert math.isclose(resized[ear, 3], 2 * radius, rel_tol=0.1)
    yield from window.picture("sphere_edited")

    centre = Vector(window.pixel_of(resized[ear, :3]))
    yield from drag(centre, centre + Vector((60, 0)))
    yield from window.press("ESC")
    yield from window.release()
    assert np.array_equal(spheres(), resized)
    for before in (moved, fitted):
        yield from window.press("Z", ctrl=True)
        assert np.allclose(spheres(), before)

    yield from window.push("collide.delete_sphere", 0.7)
    assert len(spheres()) == len(fitted) - 1
    yield from window.picture("sphere_deleted")
    yield from window.push("collide.add_sphere", 0.3)
    assert len(spheres()) == len(fitted)

    yield from window.find("radius", 0.7)
    before = scenery.monkey().collide.spheres.radius
    yield from drag(window.pointer, Vector(window.pointer) + Vector((40, 0)))
    yield from window.release()
    assert scenery.monkey().collide.spheres.radius > before
    yield from window.press("Z", ctrl=True)
    assert math.isclose(scenery.monkey().collide.spheres.radius, before)


CHAPTERS = (drag_spheres,)
