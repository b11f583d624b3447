"""The user's start transforms survive whatever happens in mid-flight."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

import collide_addon
from collide_addon.host.lifetimes import ADD_ON
from collide_addon.host.live import sessions
from collide_addon.host.overrides import preview_record
from tests.host.support import (
    assert_same,
    at,
    channels,
    drifted,
    drifter,
    empty,
    now,
    reopen,
    select_only,
)


@pytest.fixture(params=["plain", "deltas", "axis angle", "parented", "constrained"])
def cube(request):

    obj = drifter(location=(1, 2, 3), rotation=(0.3, 0.2, 0.1))
    if request.param == "deltas":
        obj.delta_location, obj.delta_rotation_euler = (1, 0, 0), (0, 1, 0)
    elif request.param == "axis angle":
        obj.rotation_mode = "AXIS_ANGLE"
    elif request.param == "parented":
        obj.parent = empty(location=(0, 0, 1))
    elif request.param == "constrained":
        obj.constraints.new("COPY_LOCATION").target = empty(location=(0, 0, 1))
    return Flight(obj)


class Flight:
    """Remembers a body's start, and takes it to frame 25."""

    def __init__(self, obj):
        self.name, self.start, self.own = obj.name, now(obj), channels(obj)
        at(25, obj)

    @property
    def obj(self):
        return bpy.data.objects[self.name]

    def assert_at_rest(self, obj=None):
        obj = obj or self.obj
        assert channels(obj) == self.own
        assert all(constraint.enabled for constraint in obj.constraints)
        assert not {preview_record.PROPERTY, preview_record.MUTED} & set(obj.keys())

    def assert_intact(self):
        assert_same(at(25, self.obj), drifted(self.start, 1.0))
        assert at(1, self.obj) == self.start
        self.assert_at_rest()


@pytest.fixture(autouse=True)
def keep_workers(monkeypatch):
    """Disabling the add-on ends them, and they take a second to start."""
    monkeypatch.setattr(ADD_ON, "end", lambda: None)


def save_as_autosave(path):
    """An autosave calls no handlers."""
    handlers = list(bpy.app.handlers.save_pre)
    bpy.app.handlers.save_pre.clear()
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    bpy.app.handlers.save_pre.extend(handlers)


def test_saving_writes_the_start_and_carries_on(cube, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "сцена 场景.blend"))
    assert_same(now(cube.obj), drifted(cube.start, 1.0))
    collide_addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "сцена 场景.blend"))
    cube.assert_at_rest()
    collide_addon.register()
    cube.assert_intact()


def test_recovering_an_autosave(cube, tmp_path):
    save_as_autosave(tmp_path / "auto.blend")
    bpy.ops.wm.recover_auto_save(filepath=str(tmp_path / "auto.blend"))
    cube.assert_at_rest()
    cube.assert_intact()


def test_appending_from_an_autosave(cube, tmp_path):
    save_as_autosave(tmp_path / "auto.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "auto.blend")) as (source, target):
        target.objects = source.objects
    for obj in target.objects:
        bpy.context.scene.collection.objects.link(obj)
    bpy.context.scene.collide.motion = "REFLECT"
    cube.assert_intact()


def test_disabling_and_enabling(cube):
    collide_addon.unregister()
    cube.assert_at_rest()
    collide_addon.register()
    cube.assert_intact()


def test_undo_and_redo(cube):
    bpy.ops.ed.undo_push()
    at(30, cube.obj)
    cube.obj.collide.velocity = (0, 0, 9)
    at(35, cube.obj)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert_same(now(cube.obj), drifted(cube.start, 1.0))
    bpy.ops.ed.redo()
    assert_same(now(cube.obj), drifted(cube.start, 34 / 24, velocity=(0, 0, 9)))
    bpy.ops.ed.undo()
    cube.assert_intact()


def test_a_duplicate_starts_where_its_original_does(cube):
    select_only(cube.obj)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    at(1, copy)
    cube.assert_at_rest(copy)


@pytest.mark.parametrize("way", ["role", "unlink", "suspend"])
def test_leaving_the_simulation(cube, scene, way):
    if way == "suspend":
        with sessions.suspended(scene):
            at(30, cube.obj)
            cube.assert_at_rest()
        assert_same(now(cube.obj), drifted(cube.start, 29 / 24))
        return
    if way == "role":
        cube.obj.collide.role = "NONE"
    else:
        cube.obj.users_collection[0].objects.unlink(cube.obj)
    at(26, cube.obj)
    cube.assert_at_rest()


def test_moving_a_body_at_a_later_frame_moves_its_start_as_far():
    flight = Flight(drifter(location=(1, 2, 3)))
    bpy.ops.transform.translate(value=(0, 0, 5))
    moved = Matrix.Translation((0, 0, 5)) @ flight.start
    assert_same(at(25, flight.obj), drifted(moved, 1.0))
    assert_same(at(1, flight.obj), moved)


def test_a_delta_set_in_mid_flight_is_the_users():
    flight = Flight(drifter())
    flight.obj.delta_location.y = 7
    at(1, flight.obj)
    assert flight.obj.delta_location == Vector((0, 7, 0))


def test_a_parent_set_in_mid_flight_survives_undo():
    obj = drifter()
    obj.parent = empty()
    flight = Flight(obj)
    obj.matrix_parent_inverse = Matrix.Translation((0, 7, 0))
    bpy.ops.ed.undo_push()
    at(30, obj)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert at(1, flight.obj).translation == Vector((0, 7, 0))


@pytest.mark.parametrize(
    "modes", [("XYZ", "QUATERNION"), ("AXIS_ANGLE", "XYZ"), ("ZXY", "AXIS_ANGLE")]
)
def test_changing_the_rotation_mode(modes):
    obj = drifter(rotation=(0.3, 0.2, 0.1))
    obj.rotation_mode = modes[0]
    flight = Flight(obj)
    obj.rotation_mode = modes[1]
    assert_same(at(25, obj), drifted(flight.start, 1.0))
    assert_same(at(1, obj), flight.start)


def world_vertices(obj):
    return np.array([obj.matrix_world @ vertex.co for vertex in obj.data.vertices])


@pytest.mark.parametrize("parented", [False, True])
@pytest.mark.parametrize("scale", [(2, 1, 0.5), (1, -1, 1)])
@pytest.mark.parametrize(
    "operation",
    [
        lambda: bpy.ops.object.transform_apply(),
        lambda: bpy.ops.object.transform_apply(location=False, rotation=False),
        lambda: bpy.ops.object.transform_apply(location=False),
        lambda: bpy.ops.object.transform_apply(rotation=False, scale=False),
        lambda: bpy.ops.object.origin_set(type="ORIGIN_CURSOR"),
    ],
    ids=["all", "scale", "rotation and scale", "location", "origin"],
)
def test_applying_transforms_leaves_the_mesh_starting_where_it_did(operation, scale, parented):
    obj = drifter(location=(1, 2, 3), rotation=(0.3, 0.2, 0.1))
    obj.scale, obj.parent = scale, empty(location=(0, 1, 0)) if parented else None
    now(obj)
    start = world_vertices(obj)
    at(25, obj)
    later = world_vertices(obj)
    operation()
    at(25, obj)
    assert_same(world_vertices(obj), later, 1e-3)
    at(1, obj)
    assert_same(world_vertices(obj), start)


def test_hiding_changes_nothing(cube):
    cube.obj.hide_viewport = True
    at(30, cube.obj)
    cube.obj.hide_viewport = False
    cube.assert_intact()


def test_opening_another_file(cube, tmp_path):
    reopen(tmp_path)
    bpy.ops.wm.read_homefile(use_empty=True)
    other = Flight(drifter(location=(9, 9, 9)))
    other.assert_intact()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    cube.assert_intact()
