"""REFLECT motion, under both responses."""

import numpy as np
import pytest
from pytest import approx

from collide_addon import api
from collide_addon.scenes import bounces, meshes, reflections
from collide_addon.scenes.recording import record, sample

RESPONSES = ["SPHERE", "AABB"]


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("axis", range(3))
def test_a_box_plane_flips_one_component(stage, axis, side):
    reflections.reflect(stage, "AABB")
    stage.collider(meshes.ball(2.0))
    start, velocity = np.array([0.3, -0.4, 0.5]), np.array([0.5, 0.7, -0.3])
    start[axis], velocity[axis] = 4.0 * side, -3.0 * side
    monkey = stage.body(meshes.suzanne(1.0), start, velocity=velocity)
    velocity[axis] *= -1
    assert record(stage, 1.5)[monkey].velocity() == approx(velocity, abs=1e-4)


@pytest.mark.parametrize("offset", [0.0, 0.6, 1.4])
def test_an_off_centre_hit_is_mirrored_in_the_line_of_centres(any_stage, offset):
    ball = reflections.glancing_ball(any_stage, offset=offset)
    normal = np.array([-np.sqrt(1.5**2 - offset**2), offset, 0.0]) / 1.5
    before = np.array([4.0, 0.0, 0.0])
    mirrored = before - 2 * (before @ normal) * normal
    assert np.linalg.norm(record(any_stage, 1.25)[ball].velocity() - mirrored) < 0.001 * 4.0


def test_both_partners_are_mirrored_whatever_their_masses(stage):
    reflections.reflect(stage)
    left, right = bounces.head_on(stage, masses=(100.0, 1.0), speeds=(2.0, -1.0), bounce=0.0)
    paths = record(stage, 1.0)
    assert paths[left].velocity() == approx([-2, 0, 0], abs=0.002)
    assert paths[right].velocity() == approx([1, 0, 0], abs=0.001)


def test_switching_the_response_changes_the_path(stage):
    ball = reflections.glancing_ball(stage)
    by_sphere = record(stage, 1.25)[ball]
    stage.scene.collide.response = "AABB"
    by_box = record(stage, 1.25)[ball]
    assert by_box.velocity() == approx([-4, 0, 0], abs=0.004)
    assert np.linalg.norm(by_box.positions[-1] - by_sphere.positions[-1]) > 1.0


@pytest.mark.parametrize("hoop_shape", ["AUTO", "SPHERES"])
def test_a_ball_flies_through_a_hoop(stage, hoop_shape):
    ball = reflections.ball_and_hoop(stage, "SPHERE", hoop_shape)
    assert record(stage, 1.0)[ball].positions[-1] == approx([2, 0, 0], abs=1e-4)
    assert not api.events(stage.scene)


def test_a_ball_bounces_off_a_hoops_box(stage):
    ball = reflections.ball_and_hoop(stage, "AABB")
    turning_point = -0.25 - 0.2
    assert record(stage, 1.0)[ball].positions[-1] == approx([2 * turning_point - 2, 0, 0], abs=1e-3)


@pytest.mark.parametrize("response", RESPONSES)
@pytest.mark.parametrize("thickness", [0.01, 0.0])
def test_nothing_passes_through_a_thin_wall(stage, response, thickness):
    reflections.reflect(stage, response)
    monkey = bounces.bullet(stage, meshes.suzanne(0.2), thickness)
    assert record(stage, 0.5)[monkey].velocity() == approx([-200, 0, 0], abs=0.2)


def test_a_moving_collider_mirrors_the_relative_velocity(stage):
    reflections.reflect(stage)
    paddle, ball = bounces.paddle_and_ball(stage)
    stage.animate(paddle, "location", {0: (0, 0, 0), 1: (3, 0, 0)})
    assert record(stage, 1.0)[ball].velocity() == approx([6, 0, 0], abs=0.006)


def test_spin_is_constant_through_a_bounce(stage):
    ball = reflections.glancing_ball(stage)
    ball.collide.spin = (1.0, -2.0, 0.5)
    assert np.abs(record(stage, 1.25)[ball].spins() - (1.0, -2.0, 0.5)).max() < 0.002


@pytest.mark.parametrize("response", RESPONSES)
def test_fifty_suzannes_stay_in_their_box_at_their_speeds(stage, response):
    monkeys = reflections.suzannes_in_a_box(stage, response)
    paths = record(stage, 1000 / 24)
    for monkey in monkeys:
        assert np.abs(paths[monkey].points()).max() < 4.0 + 1e-3
        speeds = np.linalg.norm(np.diff(paths[monkey].positions, axis=0), axis=1) * 24
        # A frame with a bounce in it covers less ground, and most frames have none.
        assert speeds.max() == approx(monkey.collide.velocity.length, rel=0.001)
        assert np.median(speeds[-200:]) == approx(monkey.collide.velocity.length, rel=0.001)


def test_spinning_suzannes_stay_in_their_box(stage):
    reflections.suzannes_in_a_box(stage, spin=2.0)
    for path in sample(stage, np.arange(0, 10.1, 0.25)).values():
        assert np.abs(path.positions).max() < 4.0
