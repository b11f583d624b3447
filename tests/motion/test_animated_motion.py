"""Colliders and bodies that the user animates."""

import numpy as np
import pytest
from pytest import approx

from collide_addon.scenes import bounces, contacts, meshes
from collide_addon.scenes.recording import record, sample
from collide_addon.scenes.stage import GRAVITY

SPEED = 3.0


def by_keys(stage, paddle):
    stage.animate(paddle, "location", {0: (0, 0, 0), 2: (2 * SPEED, 0, 0)})


def by_nla(stage, paddle):
    by_keys(stage, paddle)
    animation = paddle.animation_data
    animation.nla_tracks.new().strips.new("Swing", 1, animation.action)
    animation.action = None


def by_driver(stage, paddle):
    paddle.driver_add("location", 0).driver.expression = f"(frame - 1) * {SPEED / stage.fps}"


def by_constraint(stage, paddle):
    target = paddle.constraints.new("COPY_LOCATION").target = stage.prop(None)
    by_keys(stage, target)


def by_parent(stage, paddle):
    paddle.parent = stage.prop(None)
    by_keys(stage, paddle.parent)


def test_a_paddle_sends_a_ball_off_at_twice_its_speed(any_stage):
    paddle, ball = bounces.paddle_and_ball(any_stage)
    by_keys(any_stage, paddle)
    assert record(any_stage, 0.75)[ball].velocity() == approx([6, 0, 0], abs=0.002 * 6)


@pytest.mark.parametrize("move", [by_keys, by_nla, by_driver, by_constraint, by_parent])
def test_a_jump_finds_the_ball_where_the_paddle_sent_it(stage, move):
    paddle, ball = bounces.paddle_and_ball(stage)
    move(stage, paddle)
    jumped = sample(stage, [1.0])[ball].positions[0]
    assert jumped - (1, 0, 0) == approx([2 * SPEED * (1 - 0.85 / SPEED), 0, 0], abs=0.002 * 4.3)
    assert np.array_equal(record(stage, 1.0)[ball].positions[-1], jumped)


def test_a_swinging_bat_hits_with_the_speed_of_its_surface(stage):
    stage.weightless()
    bat = stage.collider(meshes.box(4.0, 0.2, 1.0), friction=0.0)
    stage.animate(bat, "rotation_euler", {0: (0, 0, -0.62), 1: (0, 0, 1.38)})
    ball = stage.body(bounces.BALL, (1.5, 0.2, 0.0), bounce=1.0)
    assert record(stage, 0.75)[ball].velocity() == approx([0, 2 * 2.0 * 1.5, 0], abs=0.002 * 6)


def test_a_platform_wakes_and_carries_a_sleeping_cube(stage):
    platform = stage.collider(meshes.box(4.0, 4.0, 0.2), (0, 0, -0.1), friction=0.5)
    stage.animate(platform, "location", {3: (0, 0, -0.1), 5: (2, 0, -0.1)})
    cube = stage.body(meshes.box(1.0, 1.0, 0.5), (0, 0, 0.25), friction=0.5)
    slip = 1.0**2 / (2 * 0.5 * GRAVITY)
    assert sample(stage, [4.5])[cube].positions[0] == approx([1.5 - slip, 0, 0.25], abs=0.005)


def test_a_thrown_body_goes_on_with_the_velocity_and_spin_it_had(any_stage):
    cube = any_stage.body(meshes.cube(0.2), start_frame=round(any_stage.frame_at(0.5)))
    any_stage.animate(cube, "location", {0: (0, 0, 0), 0.5: (1, 0, 2)})
    any_stage.animate(cube, "rotation_euler", {0: (0, 0, 0), 0.5: (0, 0, 1)})
    path = record(any_stage, 1.5)[cube]
    falls = GRAVITY / 2 * np.maximum(path.times - 0.5, 0) ** 2
    expected = np.outer(path.times, (2, 0, 4)) - np.outer(falls, (0, 0, 1))
    assert path.positions == approx(expected, abs=0.005)
    assert np.abs(path.spins() - (0, 0, 2)).max() < 0.01


def test_a_body_that_starts_on_a_hit_hangs_in_the_air_until_then(stage):
    target = stage.body(bounces.BALL, start_on_hit=True, **bounces.ELASTIC)
    # Thrown so as to arrive level, at 2 m/s, after one second.
    start, velocity = (-2.2, 0, -GRAVITY / 2), (2, 0, GRAVITY)
    stage.body(bounces.BALL, start, velocity=velocity, **bounces.ELASTIC)
    path = sample(stage, [0.5, 0.95, 1.5])[target]
    assert np.abs(path.positions[:2]).max() < 1e-6
    assert path.positions[2] == approx([1.0, 0, -GRAVITY / 8], abs=0.01)


def test_a_wall_stays_put_until_a_ball_breaks_it(stage):
    bricks = contacts.pyramid(stage, rows=4, start_on_hit=True)
    ball = stage.body(meshes.ball(0.6), (0, -11.1, 1.5), velocity=(0, 10, GRAVITY / 2), mass=50)
    paths = sample(stage, [0.0, 0.95, 4.0])
    moves = np.array([paths[brick].positions - paths[brick].positions[0] for brick in bricks])
    assert not moves[:, 1].any()
    assert moves[5, 2, 1] > 1.0  # the brick that was hit
    assert moves[-1, 2, 2] < -0.9  # the top one is not left hanging
    assert paths[ball].positions[-1, 1] > 1.0


def test_frames_may_be_visited_in_any_order(stage):
    cube = contacts.tumbling_cube(stage)
    frames = np.random.default_rng(0).permutation(120)
    shuffled = sample(stage, frames / 24)[cube].points()
    assert np.array_equal(sample(stage, np.arange(120) / 24)[cube].points()[frames], shuffled)
