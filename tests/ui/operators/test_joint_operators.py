"""The buttons that add joints and chains."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector
from pytest import approx

from collide_addon.scenes import meshes
from collide_addon.scenes.stage import FACING_X, FACING_Y, Stage
from tests.host.support import empty, notes, select_only

# Two meshes, where and how the second stands, and the hinge that is meant: a point and an axis.
HINGES = {
    "door": ((0.1, 0.1, 2.2), (0.9, 0.05, 2), (0.51, 0, 0), (0, 0, 0), (0.055, 0, 0), (0, 0, 1)),
    "lid": ((1, 1, 1), (1, 0.05, 1), (0, 0.525, 0.98), (0, 0, 0), (0, 0.5, 0.49), (1, 0, 0)),
    "bars": ((1, 0.1, 0.1), (1, 0.1, 0.1), (1, 0, 0), (0, 0, 0), (0.5, 0, 0), (0, 1, 0)),
    "wheel": ((3, 1, 0.4), None, (1, 0.6, -0.15), FACING_Y, (1, 0.5, -0.15), (0, 1, 0)),
}


@pytest.fixture
def stage(scene):
    scene.frame_end = 3
    return Stage()


def added():
    return [obj for obj in bpy.context.scene.objects if obj.collide.joint.type != "NONE"]


def pairs():
    return {frozenset((obj.collide.joint.first, obj.collide.joint.second)) for obj in added()}


@pytest.mark.parametrize("size", [0.01, 1, 100])
@pytest.mark.parametrize("name", HINGES)
def test_a_hinge_appears_where_two_bodies_touch_and_points_as_meant(stage, name, size):
    first_box, second_box, at, turn, point, axis = HINGES[name]
    first = stage.body(meshes.box(*first_box))
    second = stage.prop(
        meshes.box(*second_box) if second_box else meshes.cylinder(0.4, 0.2), at, turn
    )
    move = Matrix.Translation((size, 0, 0)) @ Matrix.Rotation(0.4, 4, "Z") @ Matrix.Scale(size, 4)
    for obj in (first, second):
        obj.matrix_basis = move @ obj.matrix_basis
    select_only(second, first)
    bpy.ops.collide.add_joint(type="HINGE")
    obj = bpy.context.object
    assert (obj.collide.joint.first, obj.collide.joint.second) == (first, second)
    assert second.collide.role == "DYNAMIC"
    own = move.inverted() @ obj.matrix_basis
    assert own.translation[:] == approx(point, abs=0.012)
    assert abs(own.col[2].xyz.normalized().dot(Vector(axis))) == approx(1, abs=1e-5)


def test_one_body_or_two_that_are_apart_are_joined_at_the_cursor(scene, stage):
    wall, box = stage.collider(meshes.cube(1.0)), stage.body(meshes.cube(1.0), (4, 0, 0))
    scene.cursor.location = (2, 0, 1)
    for chosen, first in (([box], None), ([wall, box], wall)):
        select_only(*chosen)
        bpy.ops.collide.add_joint(type="HINGE", axis="Y")
        obj = bpy.context.object
        assert (obj.collide.joint.first, obj.collide.joint.second) == (first, box)
        assert obj.location[:] == (2, 0, 1)
        assert obj.matrix_basis.col[2][:3] == approx((0, 1, 0), abs=1e-6)


def test_a_joint_added_on_a_later_frame_is_where_the_bodies_start(scene, stage):
    boxes = [stage.body(meshes.cube(1.0), (x, 0, 0), velocity=(9 * x, 0, 0)) for x in (0, 1)]
    scene.frame_set(3)
    select_only(*boxes)
    bpy.ops.collide.add_joint(type="BALL")
    assert bpy.context.object.location[:] == approx((0.5, 0, 0), abs=1e-5)


@pytest.mark.parametrize(
    "kind", ["FIXED", "BALL", "HINGE", "SLIDER", "GEAR", "GENERIC", "DISTANCE", "ROPE", "SPRING"]
)
def test_every_button_gives_a_joint_that_works_as_it_is(stage, kind):
    select_only(*(stage.body(meshes.cube(1.0), (x, 0, 0)) for x in (0, 1)))
    bpy.ops.collide.add_joint(type=kind)
    assert len(added()) == 1 and not notes()


def test_a_new_spring_carries_its_body_and_fit_passes_over_it(scene, stage, capfd):
    scene.frame_end = 200
    box = stage.body(meshes.cube(0.1), (0, 0, -1), mass=70.0)
    select_only(box)
    bpy.ops.collide.add_joint(type="SPRING")
    box.select_set(True)
    bpy.ops.collide.fit()
    assert "Warning" not in capfd.readouterr().out
    scene.frame_set(200)
    assert box.matrix_world.translation.z == approx(-1.2, abs=0.005)


def test_what_cannot_be_joined_is_refused_and_nothing_is_left(scene, stage):
    walls = [stage.collider(meshes.cube(1.0), (x, 0, 0)) for x in range(3)]
    hollow = bpy.data.objects.new("Hollow", bpy.data.meshes.new("Nothing"))
    scene.collection.objects.link(hollow)
    for chosen, words in ((walls, "Connect"), (walls[:2], "dynamic body"), ([hollow], "Hollow")):
        select_only(*chosen)
        with pytest.raises(RuntimeError, match=words):
            bpy.ops.collide.add_joint()
    select_only(empty(), empty())
    with pytest.raises(RuntimeError, match="no length"):
        bpy.ops.collide.add_chain()
    assert not added() and not bpy.data.collections and hollow.collide.role == "NONE"


def test_connect_joins_a_grid_across_its_faces_once(stage):
    cubes = [stage.body(meshes.cube(1.0), 1.02 * np.array(place)) for place in np.ndindex(3, 3, 2)]
    for _ in range(2):
        select_only(*cubes)
        bpy.ops.collide.connect(type="FIXED")
        assert len(added()) == len(pairs()) == 2 * 3 * 2 * 2 + 3 * 3
    for obj in added():
        first, second = obj.collide.joint.first.location, obj.collide.joint.second.location
        assert (first - second).length == approx(1.02)
        assert obj.location[:] == approx(((first + second) / 2)[:], abs=1e-5)


def test_connect_joins_balls_that_touch_at_points(stage):
    places = [(0, 0, 0), (1, 0, 0), (0.5, math.sqrt(0.75), 0), (3, 0, 0)]
    select_only(*(stage.body(meshes.ball(0.5), place) for place in places))
    bpy.ops.collide.connect(type="BALL")
    assert len(added()) == 3


def test_connect_follows_a_row_round_a_bend_in_any_order(stage):
    order = np.random.default_rng(0).permutation(9)
    bead = meshes.cube(0.2)
    beads = {n: stage.body(bead, (math.cos(0.55 * n), math.sin(0.55 * n), 0)) for n in order}
    select_only(*beads.values())
    bpy.ops.collide.connect(type="BALL", mode="ROW")
    assert pairs() == {frozenset((beads[n], beads[n + 1])) for n in range(8)}


@pytest.mark.parametrize("style", ["LINKS", "ROPE"])
def test_a_chain_between_two_bodies_ends_on_their_surfaces_and_has_its_slack(stage, style):
    wall, box = stage.collider(meshes.cube(1.0)), stage.body(meshes.cube(1.0), (5, 0, 0))
    select_only(box, wall)
    bpy.ops.collide.add_chain(style=style, count=30, slack=0.2, mass=6)
    pieces = bpy.context.selected_objects
    assert len({piece.data for piece in pieces}) == 1
    assert sum(piece.collide.mass for piece in pieces) == approx(6)
    pivots = np.array(sorted(obj.location[:] for obj in added()))
    assert pivots[[0, -1]].ravel() == approx([0.5, 0, 0, 4.5, 0, 0], abs=1e-5)
    assert np.linalg.norm(np.diff(pivots, axis=0), axis=1) == approx([4.8 / 30] * 30, rel=2e-3)
    assert pivots[15, 2] < -1 and {wall, box} <= set().union(*pairs())
    assert not notes()


def test_a_chain_follows_a_curve_and_closes_with_it(stage):
    bpy.ops.curve.primitive_bezier_circle_add(radius=2, location=(0, 0, 5), rotation=FACING_X)
    bpy.context.object.data.bevel_depth = 0.3
    bpy.ops.collide.add_chain(count=24)
    assert len(added()) == 25 and len(bpy.data.curves) == 1
    for obj in added():
        assert (obj.location - Vector((0, 0, 5))).length == approx(2, rel=1e-3)
    assert not notes()


def test_the_body_at_a_curves_end_gets_that_end(stage):
    bpy.ops.curve.primitive_nurbs_path_add()
    curve, box = bpy.context.object, stage.body(meshes.cube(1.0), (-2.5, 0, 0))
    select_only(curve, box)
    bpy.ops.collide.add_chain(count=8, pin_end=False)
    (holder,) = [obj for obj in added() if obj.collide.joint.first == box]
    assert holder.location.x == approx(-2) and len(added()) == 8


def test_copying_a_joint_keeps_each_ones_bodies(stage):
    boxes = [stage.body(meshes.cube(1.0), (x, 0, 0)) for x in (0, 2)]
    source, target = (
        stage.joint("GENERIC", *boxes, use_break=True),
        stage.joint("BALL", None, boxes[0]),
    )
    source.collide.joint.turn_y.mode = "SPRUNG"
    select_only(boxes[0])
    bpy.ops.collide.select_joints()
    assert set(bpy.context.selected_objects) == {source, target}
    select_only(source, target)
    bpy.ops.collide.copy_joint()
    joint = target.collide.joint
    assert (joint.type, joint.use_break, joint.turn_y.mode) == ("GENERIC", True, "SPRUNG")
    assert (joint.first, joint.second, joint.use_ratio) == (None, boxes[0], False)
    assert not notes()
