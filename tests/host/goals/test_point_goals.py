"""Bodies pass through their points, once the goals have been taken away."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Vector
from pytest import approx

from collide_addon import api
from collide_addon.scenes import glued, meshes, skinned, throws
from collide_addon.scenes.stage import FACING_Y, Stage
from tests.host.goals.goal_support import miss_at, reach, shot
from tests.host.support import at, reopen, select_only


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
