"""From joints' settings to the snapshot, and what the panel says of those that are wrong."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Vector
from pytest import approx

from collide_addon.engine.maths import rotations
from collide_addon.engine.model import AXES, SLIDE_Z, TURN_Z, WORLD
from collide_addon.host.live import sessions
from collide_addon.scenes import joints, meshes
from collide_addon.scenes.stage import Stage
from tests.host.support import drive, empty, key_linear, notes, push_down, reopen, select_only

INF = math.inf


@pytest.fixture
def stage(scene):
    scene.frame_end = 10
    return Stage()


@pytest.fixture
def pair(stage):
    return [stage.body(meshes.cube(1.0), (x, 0, 0)) for x in (0, 3)]


def snapshot():
    return sessions.wait(bpy.context.scene, 1).snapshot


def only_row():
    (row,) = snapshot().joints
    return row


def axis_of(row):
    return rotations.rotate(row["rotation"], np.array([0.0, 0.0, 1.0]))


@pytest.mark.parametrize(
    ("kind", "free"),
    [("FIXED", []), ("BALL", [3, 4, 5]), ("HINGE", [5]), ("SLIDER", [2]), ("DISTANCE", [])],
)
def test_a_type_alone_frees_its_axes_and_nothing_else(stage, pair, kind, free):
    stage.joint(kind, *pair, (1.5, 0, 0))
    row = only_row()
    assert np.flatnonzero(row["high"] == INF).tolist() == free
    assert (row["low"] == -row["high"]).all() and not row["motor_force"].any()
    assert (row["break_force"], row["collide_joined"], row["enabled"]) == (INF, False, True)


@pytest.mark.parametrize(
    ("settings", "low", "high"),
    [
        ({"use_limit": True}, -INF, 0),
        ({"use_limit": True, "max_length": 3}, -INF, 0),
        ({"use_limit": True, "min_length": 1, "max_length": 5}, -2, 2),
        ({"use_limit": True, "min_length": -1, "max_length": 0.5}, -1, 0.5),
        ({"stiffness": 5}, -INF, INF),
        ({"use_motor": True}, -INF, INF),
    ],
)
def test_a_distance_joint_is_a_rope_or_a_spring_by_its_settings(stage, pair, settings, low, high):
    stage.joint("DISTANCE", *pair, **settings)
    row = only_row()
    assert (row["low"][SLIDE_Z], row["high"][SLIDE_Z]) == (low, high)


def test_the_ends_of_a_distance_joint(stage, pair):
    def ends(at, first, second):
        obj.location, joint.first, joint.second = at, first, second
        return [only_row()[name][0] for name in ("position", "second_position")]

    obj = stage.joint("DISTANCE", *pair)
    joint = obj.collide.joint
    assert ends((9, 0, 0), None, pair[1]) == [9, 3]
    assert ends((9, 0, 0), pair[1], None) == [3, 9]
    assert ends((0.5, 0, 0), *pair) == [0.5, 3]
    assert ends((2.5, 0, 0), *pair) == [0, 2.5]
    assert ends((1.5, 0, 0), *pair) == [0, 3]
    pair[0].collide.role = "COLLIDER"
    assert ends((1.5, 0, 0), *pair) == [1.5, 3]
    joint.anchor = empty(location=(2.75, 0, 0))
    assert ends((1.5, 0, 0), *pair) == [1.5, 2.75]
    joint.anchor.location.x = 3.25
    assert only_row()["second_position"][0] == 3.25


def test_a_spring_of_no_length_acts_every_way(stage, pair):
    stage.joint("DISTANCE", None, pair[0], stiffness=7)
    assert (only_row()["kind"], only_row()["stiffness"].tolist()) == (AXES, [7, 7, 7, 0, 0, 0])


@pytest.mark.parametrize("axis", "XYZ")
@pytest.mark.parametrize("scale", [(1, 1, 1), (3, 0.1, 2), (-1, 1, 1), (1, 1, -2), (-1, -1, -1)])
def test_the_axis_is_the_one_drawn_however_the_object_is_placed(stage, pair, scale, axis):
    obj = stage.joint("HINGE", *pair, (1, 2, 3), (0.3, 0.5, 0.7), axis=axis)
    obj.scale = scale
    obj.parent = empty(location=(1, 0, 0), rotation_euler=(1, 0, 2), scale=(1, 2, -3))
    row, world = only_row(), obj.matrix_world
    assert row["position"] == approx(np.array(world.translation), abs=1e-5)
    assert axis_of(row) == approx(np.array(world.col["XYZ".index(axis)].xyz.normalized()), abs=1e-5)


def test_a_generic_joint_keeps_its_objects_axes_whichever_is_the_main_one(stage, pair):
    joint = stage.joint("GENERIC", *pair, turn=(0.3, 0.5, 0.7)).collide.joint
    joint.slide_y.mode = "FREE"
    for joint.axis in "XYZ":
        row = only_row()
        free = rotations.rotate(row["rotation"], (row["high"][:3] == INF) * 1.0)
        assert free == approx(np.array(Euler((0.3, 0.5, 0.7)).to_matrix().col[1]), abs=1e-6)


def test_the_pivot_is_that_of_the_start_on_any_frame(scene, stage, pair):
    carried, keyed = stage.joint("BALL", *pair, (1, 0, 0)), stage.joint("BALL", *pair)
    carried.parent = pair[1]
    key_linear(keyed, "location", {1: (2, 0, 0), 9: (7, 0, 0)})
    pair[0].collide.joint.type, pair[0].collide.joint.first = "BALL", pair[0]
    pair[0].collide.joint.second = pair[1]
    scene.frame_set(8)
    pair[0].collide.mass = 2
    assert pair[1].matrix_world.translation.z < -0.1
    assert snapshot().joints["position"].tolist() == [[0, 0, 0], [4, 0, 0], [2, 0, 0]]


def test_edits_are_noticed_and_renaming_keeps_the_frames(scene, stage, pair):
    assert not len(snapshot().joints)
    obj = empty()
    assert not len(snapshot().joints)
    obj.collide.joint.type, obj.collide.joint.second = "GENERIC", pair[1]
    assert (only_row()["first"], only_row()["second"]) == (WORLD, 1)
    obj.collide.joint.turn_z.mode = "FREE"
    assert only_row()["high"][TURN_Z] == INF
    obj.hide_viewport = True
    run = sessions.wait(scene).run
    obj.name, pair[1].name = "Other", "Names"
    assert sessions.wait(scene).run is run
    obj.location.y = 2
    assert only_row()["position"][1] == 2
    bpy.data.objects.remove(obj)
    assert not len(snapshot().joints)


def test_an_edit_of_a_baked_bodys_own_joint_is_noticed(pair):
    joint = pair[0].collide.joint
    joint.type, joint.second = "HINGE", pair[0]
    bpy.ops.collide.bake()
    assert only_row()["high"][TURN_Z] == INF
    joint.use_limit, joint.max_angle = True, 0.5
    assert only_row()["high"][TURN_Z] == 0.5


def test_duplicates_hold_the_duplicated_bodies(stage, pair):
    select_only(stage.joint("HINGE", *pair), *pair)
    bpy.ops.object.duplicate()
    objects = sessions.wait(bpy.context.scene, 1).objects()
    pairs = {(objects[a].name, objects[b].name) for a, b in snapshot().joints[["first", "second"]]}
    assert pairs == {("Box", "Box.001"), ("Box.002", "Box.003")}


def test_a_part_of_a_whole_stands_for_the_whole(stage, pair):
    part = stage.prop(meshes.cube(1.0), (0, 1, 0))
    part.parent, pair[1].collide.include_children = pair[1], True
    stage.joint("HINGE", pair[0], part)
    assert only_row()["second"] == 1


@pytest.mark.parametrize("how", ["removed", "deleted"])
def test_a_deleted_body_is_not_taken_for_the_world(stage, pair, how, tmp_path):
    stage.joint("HINGE", *pair)
    assert len(snapshot().joints) == 1
    bpy.ops.ed.undo_push()
    select_only(pair[0])
    bpy.data.objects.remove(pair[0]) if how == "removed" else bpy.ops.object.delete()
    bpy.ops.ed.undo_push()
    assert "Hinge has lost its first body" in notes() and not len(snapshot().joints)
    bpy.ops.ed.undo()
    assert not notes() and len(snapshot().joints) == 1
    bpy.ops.ed.redo()
    reopen(tmp_path)
    assert "Hinge has lost its first body" in notes()
    select_only(bpy.data.objects["Hinge"])
    bpy.context.object.collide.joint.first = None
    assert not notes() and only_row()["first"] == WORLD


@pytest.mark.parametrize(
    ("kind", "settings", "words"),
    [
        ("HINGE", {"second": "Box"}, "joins Box to itself"),
        ("HINGE", {"first": None, "second": None}, "joins nothing"),
        ("HINGE", {"second": "Prop"}, "has no second body: Prop has no Role"),
        ("HINGE", {"first": None, "second": "Plane"}, "joins no dynamic body"),
        ("HINGE", {"use_limit": True, "min_angle": 1, "max_angle": 0}, "has its limits out of"),
        ("SLIDER", {"use_limit": True, "min_length": 1}, "has its limits out of order"),
        ("DISTANCE", {"use_limit": True, "max_length": -1}, "has its limits out of order"),
        ("HINGE", {"stiffness": math.nan}, "has a setting that is NaN"),
        ("GEAR", {"first": None}, "is a gear, so it needs two bodies"),
        ("GEAR", {"ratio": 0}, "has a ratio of 0"),
    ],
)
def test_a_wrong_joint_is_named_and_left_out(stage, pair, kind, settings, words):
    stage.floor().location.z, stage.prop(meshes.cube(1.0)).name = -9, "Prop"
    good, wrong = stage.joint("BALL", *pair), stage.joint(kind, *pair)
    for name, value in settings.items():
        setattr(wrong.collide.joint, name, bpy.data.objects[value] if type(value) is str else value)
    assert f"{wrong.name} {words}" in notes()
    assert sessions.wait(stage.scene).joints == [good]
    wrong.collide.joint.enabled = False
    assert not notes()


def test_the_panel_says_what_joints_do_under_reflect_and_aabb(scene, stage, pair):
    stage.joint("BALL", *pair)
    scene.collide.response = "AABB"
    assert "Joints hold under the AABB response" in notes()
    scene.collide.motion = "REFLECT"
    assert notes() == "Joints do nothing under Reflect motion"


@pytest.mark.parametrize("how", ["keys", "strip", "driver"])
def test_a_motors_target_is_sampled_from_its_animation(scene, stage, pair, how):
    motor = {"use_motor": True, "motor_mode": "TARGET"}
    stage.joint("SLIDER", None, pair[0], target_travel=0.5, **motor)
    obj = stage.joint("HINGE", None, pair[1], **motor)
    if how == "driver":
        drive(obj.collide.joint, "target_angle", "(frame - 1) / 4")
    else:
        key_linear(obj, "collide.joint.target_angle", {1: 0.0, 21: 5.0})
    if how == "strip":
        push_down(obj)
    scene.frame_set(6)
    found = snapshot()
    still, keyed = found.motor_targets[found.joints["motor_target"].max(axis=1)]
    assert (still == 0.5).all()
    assert keyed[:37] == approx(np.arange(37) / found.samples_per_frame / 4, abs=1e-5)


@pytest.mark.parametrize("flip", [0, math.pi])
def test_gears_take_their_ratio_from_their_teeth_and_a_slider_makes_a_rack(stage, flip):
    joints.geared_rack(stage)
    bpy.data.objects["Hinge.001"].rotation_euler.x = flip
    turn = Matrix.Rotation(0.7, 4, Vector((1, 2, 3)))
    for obj in stage.objects:
        obj.matrix_basis = turn @ obj.matrix_basis
    wheels, rack = snapshot().joints[-2:]
    assert (wheels["ratio"], rack["ratio"]) == approx((-12 / 24, 1.2), rel=1e-4)
    assert (wheels["is_rack"].tolist(), rack["is_rack"].tolist()) == ([0, 0], [0, 1])


def test_a_library_override_keeps_its_edits_to_a_joint(stage, tmp_path):
    joints.pendulum(stage)
    rig, library = bpy.data.collections.new("Rig"), str(tmp_path / "library.blend")
    for obj in stage.objects:
        rig.objects.link(obj)
    bpy.data.libraries.write(library, {rig})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, target):
        target.collections = ["Rig"]
    places = bpy.context.scene, bpy.context.view_layer
    rig = target.collections[0].override_hierarchy_create(*places, do_fully_editable=True)
    joint = rig.objects["Hinge"].collide.joint
    joint.type, joint.turn_x.mode = "GENERIC", "FREE"
    reopen(tmp_path).frame_end = 2
    assert only_row()["high"].tolist() == [0, 0, 0, INF, 0, 0] and not notes()
