"""Reach Goals, judged by the objects' matrices once the goals have been taken away."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Vector
from pytest import approx

from collide_addon import api
from collide_addon.host import preferences
from collide_addon.host.goals import reaching, standing, wishes
from collide_addon.host.live import sessions
from collide_addon.scenes import glued, meshes, skinned, throws
from collide_addon.scenes.stage import FACING_Y, Stage
from tests.host.support import at, reopen, select_only

UP = Vector((0, 0, 1))


@pytest.fixture
def stage():
    stage = Stage(fps=24)
    stage.scene.frame_end = 72
    return stage


def reach(*objects, **options):
    select_only(*objects)
    assert bpy.ops.collide.reach_goals(**options) == {"FINISHED"}
    for obj in objects:
        obj.collide.goal.type = "NONE"


def starts():
    bpy.context.scene.frame_set(1)
    return [
        (obj.name, obj.matrix_basis.copy(), obj.collide.velocity[:], obj.collide.spin[:])
        for obj in bpy.data.objects
    ]


def shot(stage, point=(3, 0.5, 0.8), frame=None, bounces=None, **settings):
    stage.floor()
    settings = {"velocity": (2.5, 0, 1), "bounce": 0.8} | settings
    ball = stage.body(meshes.ball(0.1), (0, 0, 1.5), **settings)
    throws.aim_at(stage, ball, "POINT", point)
    for name, value in (("frame", frame), ("bounces", bounces)):
        if value is not None:
            setattr(ball.collide.goal, name, value)
    return ball


def miss_at(frame, obj, point):
    return (at(frame, obj).translation - Vector(point)).length


def assert_rests_in(pose, obj, frame=72):
    world = at(frame, obj)
    assert (world.translation - pose.translation).length < 2e-3
    turn = pose.to_quaternion().rotation_difference(world.to_quaternion())
    assert math.degrees(2 * math.asin(Vector(turn[1:]).length)) < 0.2
    assert np.allclose(at(frame - 2, obj), world, atol=1e-4)


def test_a_flight_to_a_point_at_a_frame_is_the_parabola(stage):
    ball = shot(stage, (2, 1, 1), frame=13, bounces=0, spin=(1, 2, 3))
    reach(ball)
    assert ball.collide.velocity[:] == approx((4, 2, -1 + 9.81 / 4), abs=2e-3)
    assert ball.collide.spin[:] == approx((1, 2, 3), abs=0.01)
    assert ball.location[:] == (0, 0, 1.5) and ball.animation_data is None


@pytest.mark.parametrize("length", [0.01, 100.0])
def test_a_shot_of_two_bounces_holds_after_reopening(length, tmp_path):
    stage = Stage(length, 24)
    stage.scene.frame_end = 60
    ball = shot(stage, (5, 1, 0.5), frame=50, bounces=2, use_local_axes=True)
    ball.rotation_euler, ball.collide.goal.point_tolerance = (0.1, 0.2, 0.3), min(length, 1) / 1000
    reach(ball)
    ball = reopen(tmp_path).objects["Ball"]
    assert miss_at(50, ball, Vector((5, 1, 0.5)) * length) < min(length, 1) / 1000
    assert sum(impact.frame < 50 for impact in api.events()) == 2


def test_with_no_frame_the_throw_stays_near_the_users(stage):
    """With no gravity, the nearest velocity towards the point is the user's, projected."""
    stage.weightless()
    ball = shot(stage, (3, 1, 1.5), velocity=(3, 0, 0))
    reach(ball)
    least = (Vector((2.7, 0.9, 0)) - Vector((3, 0, 0))).length
    assert (ball.collide.velocity - Vector((3, 0, 0))).length < least / math.sqrt(1 - 0.5**2)
    assert ball.collide.velocity.x == approx(3 * ball.collide.velocity.y, abs=4e-3)


def test_a_shot_off_a_moving_paddle_in_slow_motion_with_a_keyed_bounce(stage):
    ball = shot(stage, (2.5, 0.3, 1.6), frame=40, bounces=1)
    paddle = stage.collider(meshes.box(3, 3, 0.1), (1.5, 0, 0.2))
    stage.animate(paddle, "location", {0: (1.5, 0, 0.2), 2: (1.5, 0, 0.9)})
    stage.key(ball.collide, "bounce", {0: 0.2, 0.2: 0.8})
    stage.scene.collide.time_scale = 0.6
    reach(ball)
    assert miss_at(40, ball, (2.5, 0.3, 1.6)) < 1e-3
    assert [each.objects[1] for each in api.events() if each.frame < 40] == [paddle]


def test_a_shot_off_a_collider_that_deforms(stage):
    stage.scene.frame_end = 16
    skinned.add_walker(stage, 1.0, vertices=200)
    ball = stage.body(meshes.ball(0.1), (1.5, 0, 1.3), velocity=(-4, 0, 1), bounce=0.8)
    point = at(14, ball).translation + Vector((0.05, 0.05, 0))
    assert api.events()[0].frame < 14
    throws.aim_at(stage, ball, "POINT", point)
    ball.collide.goal.frame, ball.collide.goal.bounces = 14, 1
    reach(ball)
    assert miss_at(14, ball, point) < 1e-3


def test_a_pendulum_is_pushed_to_a_point_on_its_circle(stage):
    bob = stage.body(meshes.ball(0.1), (0, 0, 1), velocity=(1, 0, 0))
    stage.joint("HINGE", None, bob, (0, 0, 2), FACING_Y)
    point = (math.sin(0.7), 0, 2 - math.cos(0.7))
    throws.aim_at(stage, bob, "POINT", point)
    bob.collide.goal.frame = 10
    reach(bob)
    assert miss_at(10, bob, point) < 1e-3


def test_a_cue_ball_knocks_another_to_its_goal_by_way_of_a_third(stage):
    stage.floor()
    cue = stage.body(meshes.ball(0.1), (0, 0, 0.1), velocity=(4, 0.05, 0), bounce=0.9)
    third, red = (stage.body(meshes.ball(0.1), (x, 0, 0.1), bounce=0.9) for x in (0.6, 1.0))
    point, cue.collide.velocity = at(18, red).translation, (3.7, 0.1, 0)
    assert miss_at(18, red, point) > 0.05
    throws.aim_at(stage, red, "POINT", point)
    red.collide.goal.frame, red.collide.goal.thrown = 18, cue
    reach(cue)
    assert miss_at(18, red, point) < 1e-3
    assert red.collide.velocity[:] == third.collide.velocity[:] == (0, 0, 0)


def test_two_balls_reach_their_points_though_their_first_paths_would_cross(stage):
    stage.weightless()
    stage.scene.frame_end = 40
    balls = [stage.body(meshes.ball(0.2), (x, 0, 0), velocity=(-2 * x, 2, 0)) for x in (-2, 2)]
    for ball in balls:
        throws.aim_at(stage, ball, "POINT", (-ball.location.x, 2, 0))
    reach(*balls)
    for ball, x in zip(balls, (2, -2)):
        frame = 1 + 24 * 2 * x / ball.collide.velocity.x
        assert miss_at(frame, ball, (x, 2, 0)) < 2e-3


def test_a_body_is_let_go_later_if_nothing_else_helps(stage):
    ball = shot(stage, (0, 0, 1), frame=20, bounces=0, velocity=(0, 0, 0))
    stage.collider(meshes.plane(9, 9), (0, 0, 1.65))  # a ceiling rules out a lob
    ball.collide.goal.frame_leeway = 18
    reach(ball)
    assert miss_at(20, ball, (0, 0, 1)) < 1e-3 and ball.collide.start_frame > 9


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


def test_the_seed_alone_decides_the_answer(stage):
    dice, answers = throws.dice(stage, 2), []
    stage.scene.frame_end = 100
    for threads, seed in ((1, 3), (4, 3), (4, 4)):
        preferences.preferences().threads = threads
        for die in dice:
            die.collide.goal.use_symmetry = False
        goals = [wishes.wish_of(stage.scene, die) for die in dice]
        search = reaching.Reaching(stage.scene, goals, seed, 0.05)
        search.wait()
        answers.append(search.answers[0].starts[["velocity", "spin"]].copy())
    preferences.preferences().property_unset("threads")
    assert (answers[0] == answers[1]).all() and (answers[1] != answers[2]).any()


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


def test_a_goal_out_of_reach_changes_nothing_until_the_miss_is_accepted(stage):
    ball = shot(stage, (2, 0, -0.4), frame=20)
    before = starts()
    select_only(ball)
    with pytest.raises(RuntimeError, match=r"nearest miss, Ball misses by 5\d(\.\d)? cm"):
        bpy.ops.collide.reach_goals(effort=0.1)
    assert starts() == before
    assert bpy.ops.collide.accept_miss() == {"FINISHED"}
    assert miss_at(20, ball, (2, 0, -0.4)) == approx(0.5, abs=0.1)
    sessions.wait(stage.scene)
    assert standing.standing_of(stage.scene, ball).state == "MISSED"
    with pytest.raises(RuntimeError, match="No search has missed"):
        bpy.ops.collide.accept_miss()


def test_the_panel_knows_when_an_edit_spoils_a_goal(stage):
    ball = shot(stage, frame=30, bounces=1)

    def state():
        sessions.wait(stage.scene)
        return standing.standing_of(stage.scene, ball).state

    assert state() == "MISSED"
    select_only(ball)
    bpy.ops.collide.reach_goals()
    stage.collider(meshes.cube(1), (0, 9, 0))
    assert state() == "REACHED"
    ball.collide.bounce = 0.7
    assert state() == "SPOILED"
    ball.collide.bounce = 0.8
    assert state() == "REACHED"
    ball.collide.goal.target.location.y += 0.01
    assert state() == "SPOILED"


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


def test_a_search_shows_its_best_and_is_dropped_or_refused_without_a_trace(stage):
    ball = shot(stage, (2, 0, -0.4), frame=20)
    before, goals = starts(), [wishes.wish_of(stage.scene, ball)]
    search = reaching.Reaching(stage.scene, goals, 0, 100.0)
    while search.best is None:
        assert not search.poll()
        sessions.wait(stage.scene)
    assert reaching.shown_search(stage.scene).best.paths
    search.cancel()
    assert reaching.shown_search(stage.scene) is None and starts() == before
    search = reaching.Reaching(stage.scene, goals, 0, 0.01)
    search.wait()
    ball.collide.friction = 0.1
    with pytest.raises(api.CollideError, match="edited"):
        search.accept()
    assert starts() == before


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("collide.goal.target", None, "Ball has a goal with no target"),
        ("collide.goal.frame", 500, "Ball has a goal at frame 500, outside"),
        ("collide.goal.target.location", (math.nan, 0, 0), "Ball has a target whose transform"),
        ("collide.goal.type", "NONE", "Select one or more"),
        ("collide.role", "COLLIDER", "Ball is not a dynamic body"),
        ("collide.start_on_hit", True, "Ball starts on a hit"),
        ("collide.goal.type", "FACE", "Ball cannot come to rest"),
    ],
)
def test_bad_goals_are_named(stage, path, value, message):
    stage.weightless()
    ball = shot(stage)
    owner, _, name = path.rpartition(".")
    setattr(ball.path_resolve(owner), name, value)
    select_only(ball)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.collide.reach_goals()


@pytest.mark.parametrize("company", ["glue", "pour"])
def test_a_shot_off_bodies_that_are_glued_or_poured(stage, company):
    stage.scene.frame_end = 12
    ball = shot(stage, frame=12, velocity=(4, 0, 0), bounce=0.6)
    if company == "glue":
        glued.glue(stage, [stage.body(meshes.cube(1), (2, 0, z), mass=9) for z in (0.5, 1.5)])
    else:
        sweet, nozzle = stage.body(meshes.ball(0.05), (0, 9, 1)), stage.prop(None, (1, 0.3, 1.2))
        select_only(nozzle, sweet)
        bpy.ops.collide.add_emitter()
    point = ball.collide.goal.target.location = at(12, ball).translation
    ball.collide.velocity = (4.1, 0.08, 0.1)
    assert miss_at(12, ball, point) > 0.02
    reach(ball)
    assert miss_at(12, ball, point) < 1e-3


def test_the_trick_shot_drops_through_its_hoop_off_the_floor_and_the_board(stage):
    throws.trick_shot(stage)()
    floor, board, hoop, _, ball, _ = stage.objects
    first, second, third, *_ = api.events()
    assert [each.objects[1] for each in (first, second, third)] == [floor, board, floor]
    frames = np.linspace(second.frame, third.frame, 60)
    assert min(miss_at(frame, ball, hoop.location) for frame in frames) < 0.03


def test_a_later_search_keeps_the_goal_that_an_unselected_body_has_reached(stage):
    """The second ball's nearest throw to its point would meet the first at the origin."""
    stage.weightless()
    stage.scene.frame_end = 40
    first = stage.body(meshes.ball(0.2), (-2, 0, 0), velocity=(4, 0.1, 0))
    second = stage.body(meshes.ball(0.2), (0, -2, 0), velocity=(0, 4, 1.5))
    throws.aim_at(stage, first, "POINT", (2, 0, 0))
    first.collide.goal.frame = 25
    select_only(first)
    bpy.ops.collide.reach_goals()
    velocity = first.collide.velocity[:]
    throws.aim_at(stage, second, "POINT", (0, 2, 0))
    select_only(second)
    bpy.ops.collide.reach_goals()
    assert first.collide.velocity[:] == velocity and miss_at(25, first, (2, 0, 0)) < 1e-3
    assert 2.5 < second.collide.velocity.y < 6.5  # they clear each other below 3 and above 5.4
    assert miss_at(1 + 24 * 4 / second.collide.velocity.y, second, (0, 2, 0)) < 2e-3

    second.collide.goal.target.location, second.collide.goal.frame = (0.1, 0, 0), 15
    with pytest.raises(RuntimeError, match="nearest miss"):
        bpy.ops.collide.reach_goals(effort=0.02)
    assert miss_at(25, first, (2, 0, 0)) < 1e-3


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
