"""Bodies rest on their faces and in their poses, alone and on each other."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Vector
from pytest import approx

from collide_addon.host.goals import reaching, standing, wishes
from collide_addon.host.live import sessions
from collide_addon.scenes import meshes, throws
from tests.host.goals.goal_support import assert_rests_in, miss_at, reach, starts
from tests.host.support import at, reopen, select_only

UP = Vector((0, 0, 1))


@pytest.mark.parametrize("use_symmetry", [True, False])
def test_dice_show_six_and_still_tumble(stage, use_symmetry, tmp_path):
    stage.scene.frame_end = 110
    dice = throws.dice(stage, 6 if use_symmetry else 2)
    for die in dice:
        die.collide.goal.use_symmetry = use_symmetry
    before = starts()
    reach(*dice)
    scene = reopen(tmp_path)
    for (name, basis, velocity, spin), after in zip(before, starts()):
        die = scene.objects[name]
        if die.collide.role == "DYNAMIC":
            assert (at(110, die).to_3x3() @ UP).angle(UP) < math.radians(5)
            assert die.collide.velocity[:] == approx(velocity, abs=1.5)
            assert Vector(die.collide.spin).length > 0.499 * Vector(spin).length
            assert after[1].translation == basis.translation
            swap = np.array(basis.to_3x3().transposed() @ after[1].to_3x3())
            assert swap == approx(swap.round() if use_symmetry else np.eye(3), abs=1e-5)


def test_a_pose_is_reached_by_velocity_and_spin_alone(stage):
    stage.floor()
    throw = {"velocity": (1, 0, 0), "spin": (1, 3, 1), "bounce": 0.2}
    brick = stage.body(meshes.box(0.4, 0.25, 0.1), (0, 0, 1), (0.3, 0.2, 0), **throw)
    pose, basis = at(72, brick), at(1, brick)
    throws.aim_at(stage, brick, "POSE", (0, 0, 0)).matrix_world = pose
    brick.collide.velocity, brick.collide.spin = (1.1, 0.1, 0), (1.2, 2.8, 1)
    brick.collide.goal.use_symmetry = brick.collide.goal.use_shift = False
    reach(brick)
    assert_rests_in(pose, brick)
    assert at(1, brick) == basis


@pytest.mark.parametrize("mode", ["ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_new_poses_are_stored_to_the_bit(stage, mode):
    """With a parent, deltas, a mirroring scale, local axes and a centre of its own."""
    stage.floor()
    throw = {"velocity": (1, 0, 0), "spin": (1, 3, 1), "use_local_axes": True, "bounce": 0.1}
    brick = stage.body(meshes.box(0.4, 0.25, 0.1).moved((0.1, 0, 0)), (0, 0, 1), **throw)
    brick.parent, brick.rotation_mode = stage.prop(None, (0.3, 0.1, 0.2), (0.1, 0, 0.7)), mode
    brick.scale, brick.delta_location = (1.5, -1, 1), (0.1, 0, 0)
    brick.collide.use_custom_centre, brick.collide.centre_of_mass = True, (0.12, 0.01, 0)
    throws.aim_at(stage, brick, "POSE", (2, 1, 0.05)).rotation_euler = (0, 0, 1)
    brick.collide.goal.use_rotation = brick.collide.goal.use_location = True
    stage.scene.frame_set(30)
    search = reaching.Reaching(stage.scene, [wishes.wish_of(stage.scene, brick)], 0, 1.0)
    search.wait()
    search.accept()
    result, (start,) = sessions.wait(stage.scene), search.answers[0].starts
    for name in ("position", "rotation", "centre", "velocity", "spin"):
        assert (result.snapshot.bodies[name][start["body"]] == start[name]).all(), name
    assert miss_at(72, brick, (2, 1, 0.05)) < 2e-3 and brick.scale[:] == (1.5, -1, 1)
    assert at(72, brick).col[0].xyz.angle(Euler((0, 0, 1)).to_matrix().col[0]) < 0.0035


def test_letters_land_as_arranged_in_one_undo_step(stage):
    stage.scene.frame_end = 100
    letters = throws.word(stage, "Hey")
    poses, before = [at(1, each) for each in letters], starts()
    select_only(*letters)
    bpy.ops.ed.undo_push()
    assert bpy.ops.collide.land_as_arranged("EXEC_DEFAULT", True, height=1.2) == {"FINISHED"}
    for letter, pose in zip(letters, poses):
        assert at(1, letter).translation.z > 0.7 and Vector(letter.collide.spin).length > 0.1
        assert_rests_in(pose, letter, 100)
        assert standing.standing_of(stage.scene, letter).state == "REACHED"
    bpy.ops.ed.undo()
    assert starts() == before


@pytest.mark.parametrize(("last", "state"), [(50, "MISSED"), (57, "REACHED")])
def test_a_body_that_stops_only_as_the_shot_ends_has_not_come_to_rest(stage, last, state):
    """Friction stops it after 2 s, at frame 49."""
    stage.scene.frame_end = last
    stage.floor(friction=0.25)
    cube = stage.body(meshes.cube(1), (0, 0, 0.5), velocity=(9.81 / 2, 0, 0), friction=0.25)
    cube.collide.goal.type = "FACE"
    assert at(48, cube).translation.x < at(49.5, cube).translation.x == approx(9.81 / 2, abs=0.02)
    sessions.wait(stage.scene)
    assert standing.standing_of(stage.scene, cube).state == state


@pytest.mark.parametrize("height", [0.08, 0.02], ids=["in the air", "sunk"])
def test_a_target_off_the_floor_is_named_and_its_nearest_miss_lies_on_the_floor(stage, height):
    stage.floor()
    brick = stage.body(meshes.box(0.4, 0.25, 0.1), (0, 0, 1), spin=(1, 3, 1), bounce=0.2)
    throws.aim_at(stage, brick, "POSE", (0.2, 0.1, height))
    select_only(brick)
    with pytest.raises(RuntimeError, match=r"cannot rest at its target and misses by [23]"):
        bpy.ops.collide.reach_goals(effort=0.1)
    bpy.ops.collide.accept_miss()
    assert_rests_in(Matrix.Translation((0.2, 0.1, 0.05)), brick)


def test_a_throw_onto_a_slope_is_shifted_along_it(stage):
    slope = Euler((0.1, 0.15, 0)).to_matrix().to_4x4()
    stage.collider(meshes.plane(40, 40), (0, 0, 0), slope.to_euler())
    brick = stage.body(meshes.box(0.4, 0.25, 0.1), (0, 0, 1), spin=(1, 3, 1), bounce=0.1)
    pose = slope @ Matrix.LocRotScale((0.3, 0.2, 0.05), Euler((0, 0, 0.4)), None)
    throws.aim_at(stage, brick, "POSE", (0, 0, 0)).matrix_world = pose
    brick.collide.goal.use_location = True
    height = (slope.inverted() @ brick.location).z
    reach(brick)
    assert_rests_in(pose, brick)
    assert (slope.inverted() @ at(1, brick).translation).z == approx(height, abs=1e-4)


def test_a_tower_and_a_domino_land_as_arranged(stage):
    stage.floor()
    bodies = [stage.body(meshes.cube(0.3), (0, 0, z), bounce=0.1) for z in (0.15, 0.45)]
    bodies.append(stage.body(meshes.box(0.3, 0.08, 0.6), (2, 0, 0.3), bounce=0.1))
    poses = [at(1, each) for each in bodies]
    select_only(*bodies)
    assert bpy.ops.collide.land_as_arranged() == {"FINISHED"}
    for body, pose in zip(bodies, poses):
        assert at(1, body).translation.z > pose.translation.z + 1
        assert_rests_in(pose, body)


def test_a_plank_tumbles_and_ends_leaning_on_a_slab(stage):
    """It is to lie from the floor over the slab's edge, which is 0.12 m high."""
    stage.floor()
    tilt = math.asin(0.12 / 0.7)
    slab = stage.body(meshes.box(0.5, 0.5, 0.12), (1, 0, 0.6), spin=(1, 0.5, 0), bounce=0.2)
    board = meshes.box(0.9, 0.25, 0.05).moved((0.45, 0, 0.025))
    plank = stage.body(board, (-0.2, 0, 1.5), (0.3, 0.2, 0), spin=(2, -2, 1), bounce=0.2)
    poses = [
        Matrix.Translation((0.7 * math.cos(tilt) + 0.25, 0, 0.06)),
        Matrix.Rotation(-tilt, 4, "Y"),
    ]
    for body, pose in zip((slab, plank), poses):
        throws.aim_at(stage, body, "POSE", (0, 0, 0)).matrix_world = pose
    reach(slab, plank)
    for body, pose in zip((slab, plank), poses):
        assert_rests_in(pose, body)
    assert Vector(plank.collide.spin).length > 1.49
