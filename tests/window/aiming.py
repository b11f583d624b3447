"""The window test's chapters on goals, dragging a path, picking a face and variations."""

import math

import bpy
from mathutils import Vector

from .scenery import addon, go_to, is_busy, is_ready, new_file, open_panels, select


def _stage(window, frames):
    open_panels(lambda name: name == "COLLIDE_PT_goal")
    yield from new_file(window)
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.context.scene.frame_end = frames
    return addon("scenes.stage").Stage()


def _begin_with(window, obj):
    obj.name = "Thrown"
    obj.select_set(True)
    bpy.context.view_layer.objects.active = obj
    with window.context():
        bpy.ops.ed.undo_push(message="Scene")
    yield from window.until(is_ready)


def _ball(window):
    stage = yield from _stage(window, 48)
    stage.floor(12.0)
    shape = addon("scenes.meshes").ball(0.2)
    yield from _begin_with(window, stage.body(shape, (-3, 0, 2), velocity=(3, 0, 1), bounce=0.7))
    yield from window.look((0.8, 0, 0.8), 11, (1.1, 0, 0.2))


def _thrown():
    return bpy.data.objects["Thrown"]


def _start():
    settings = _thrown().collide
    return settings.velocity[:], settings.spin[:], _thrown().rotation_euler[:], settings.goal.type


def _tool():
    return next(iter(addon("ui.operators.viewport_tool")._running), None)


def drag_path(window):
    def spots():
        return addon("host.goals.dragging").spots_of(bpy.context.scene, _thrown())

    def drag(bounce, target):
        start, end = (Vector(window.pixel_of(each)) for each in (spots()[bounce], target))
        yield from window.redraw()
        yield from window.hold(*start)
        for share in (0.5, 1.0):
            yield from window.move(*start.lerp(end, share))
        yield from window.until(lambda: _tool()._drag.whole_path is not None, 60)

    yield from _ball(window)
    yield from window.picture("path_handles")
    before = _start()
    yield from window.click(*window.pixel_of(spots()[1]))
    assert _tool() is None and _start() == before
    yield from drag(2, (1.0, -2.0, 0.0))
    yield from window.picture("path_dragged")
    yield from window.release()
    yield from window.until(lambda: _tool() is None and is_ready(), 60)
    assert math.dist(spots()[2], (1.0, -2.0, 0.0)) < 0.05

    moved = _start()
    yield from drag(0, (1.0, 2.0, 0.3))
    yield from window.picture("path_end_dragged")
    yield from window.press("ESC")
    yield from window.release()
    assert _tool() is None and _start() == moved
    yield from window.press("Z", ctrl=True)
    assert _start() == before


def pick_face(window):
    stage = yield from _stage(window, 72)
    die = addon("scenes.throws").dice(stage, count=1)[0]
    die.collide.goal.type = "NONE"
    yield from _begin_with(window, die)
    yield from go_to(window, 72)
    before, world = _start(), die.matrix_world.copy()
    sides = (Vector(each) for each in addon("scenes.throws").SIDES.values())
    front = min(sides, key=lambda side: (world.to_3x3() @ side).y)
    yield from window.look(world.translation, 1.5, (1.2, 0, 0))
    for is_kept in (False, True):
        yield from window.push("collide.pick_face", 0.3)
        yield from window.move(*window.pixel_of(world @ (0.1 * front)))
        yield from window.until(lambda: _tool()._side is not None, 60)
        if not is_kept:
            yield from window.picture("face_hovered")
            yield from window.press("ESC")
            assert _tool() is None and _start() == before
    yield from window.click(*window.pointer)
    yield from window.until(lambda: _tool() is None and not is_busy() and is_ready(), 120)
    yield from window.until(lambda: (_thrown().matrix_world.to_3x3() @ front).z > 0.99, 20)
    yield from window.picture("face_up")
    yield from window.press("Z", ctrl=True)
    assert _start() == before


def variations(window):
    yield from _ball(window)
    before = _start()
    for is_kept in (False, True):
        yield from window.push("collide.variations", 0.7)
        yield from window.until(lambda: _tool()._fan is not None, 60)
        if not is_kept:
            first = _tool()._fan
            yield from window.press("R")
            yield from window.until(lambda own=first: _tool()._fan not in (None, own), 60)
            yield from window.press("ESC")
            assert _tool() is None and _start() == before
    end = max((each[-1, 1] for each in _tool()._fan.segments), key=lambda point: point[1])
    yield from window.move(*window.pixel_of(end))
    yield from window.picture("variations")
    yield from window.click(*window.pointer)
    assert _tool() is None
    yield from go_to(window, 48)
    assert math.dist(_thrown().matrix_world.translation, end) < 1e-3
    yield from window.press("Z", ctrl=True)
    assert _start() == before


def _search():
    return addon("host.goals.reaching").shown_search(bpy.context.scene)


def _standing(obj):
    return addon("host.goals.standing").standing_of(bpy.context.scene, obj).state


def _mark(window):
    with window.context():
        bpy.ops.ed.undo_push(message="Goal")
    yield from window.until(is_ready)


def reach_goals(window):
    yield from _ball(window)
    stage = addon("scenes.stage").Stage()
    addon("scenes.throws").aim_at(stage, _thrown(), "POINT", (1.5, -1.0, -1.0))
    yield from _mark(window)
    before = _start()
    with window.context():
        bpy.ops.collide.reach_goals("INVOKE_DEFAULT", True, effort=1000)
    yield from window.until(lambda: _search().best is not None, 120)
    yield from window.picture("goal_searching")
    assert is_busy()
    yield from window.press("ESC")
    assert not is_busy() and _search() is None and _start() == before

    with window.context():
        bpy.ops.collide.reach_goals("INVOKE_DEFAULT", True, effort=0.1)
    yield from window.until(lambda: not is_busy(), 120)
    assert _search().complaints() and _start() == before
    yield from window.picture("goal_missed")
    yield from window.move(window.region().x + 20, window.region().y + 20)  # closes the report
    yield from window.press("ESC")

    _thrown().collide.goal.target.location.z, _thrown().collide.goal.bounces = 0.6, 2
    yield from _mark(window)
    yield from window.push("collide.reach_goals")
    yield from window.until(lambda: is_ready() and _standing(_thrown()) == "REACHED", 120)
    yield from window.picture("goal_reached")
    yield from window.press("Z", ctrl=True)
    assert _start() == before and _thrown().collide.goal.bounces == 2


def land_as_arranged(window):
    stage = yield from _stage(window, 96)
    letters = addon("scenes.throws").word(stage, "Hey")
    names, places = [each.name for each in letters], [each.location.copy() for each in letters]
    select(*letters)
    yield from _mark(window)
    yield from window.look((0, 0, 0.8), 6, (1.1, 0, 0.2))
    yield from window.push("collide.land_as_arranged")
    yield from window.until(lambda: not is_busy() or _search().best is not None, 120)
    yield from window.picture("landing_searching")
    yield from window.until(lambda: not is_busy() and is_ready(), 300)
    yield from window.picture("landing_lifted")
    assert all(each.location.z > 1.0 for each in letters)
    yield from go_to(window, 96)
    yield from window.picture("landing_landed")
    for letter, place in zip(letters, places):
        assert math.dist(letter.matrix_world.translation, place) < 2e-3
    yield from window.press("Z", ctrl=True)
    assert [bpy.data.objects[name].location for name in names] == places
    assert "Collide Targets" not in bpy.data.collections


CHAPTERS = (reach_goals, land_as_arranged, drag_path, pick_face, variations)
