"""Friction."""

import math

import numpy as np
import pytest
from pytest import approx

from collide_addon import api
from collide_addon.scenes import contacts
from collide_addon.scenes.recording import record
from collide_addon.scenes.stage import GRAVITY


def test_a_sliding_ball_rolls_on_at_five_sevenths(any_stage):
    ball = contacts.rolling_ball(any_stage, speed=3.0, spin=(0, 0, 0))
    path = record(any_stage, 1.0)[ball]
    assert path.velocity() == approx([3 * 5 / 7, 0, 0], abs=0.01 * 3 * 5 / 7)
    last_turn = path.axes[-1] @ path.axes[-2].T
    spin = math.atan2(last_turn[0, 2], last_turn[0, 0]) * any_stage.fps
    assert spin * 0.1 == approx(3 * 5 / 7, rel=0.01)


def test_a_ball_feels_no_edges_in_a_finely_triangulated_floor(any_stage):
    ball = contacts.rolling_ball(any_stage, cuts=80)
    path = record(any_stage, 2.0)[ball]
    assert path.positions[:, 2] == approx(0.1, rel=0.001)
    velocities = np.diff(path.positions, axis=0) * any_stage.fps
    assert np.abs(velocities - (2, 0, 0)).max() < 0.005 * 2
    assert not api.events(any_stage.scene)


def test_rolling_resistance_brakes_a_ball_to_a_stop(stage):
    ball = contacts.rolling_ball(stage, rolling_resistance=0.1)
    path = record(stage, 4.0)[ball]
    # A torque of 0.1 r m g acts on the inertia about the contact, 7/5 m r².
    deceleration = 0.1 * GRAVITY * 5 / 7
    assert path.positions[-1, 0] == approx(2.0**2 / (2 * deceleration), rel=0.02)
    assert path.wander(since=3.75) < 1e-5


@pytest.mark.parametrize("degrees", [15, 26])
def test_a_block_holds_on_a_slope_below_its_friction_angle(any_stage, degrees):
    block = contacts.slope(any_stage, degrees)
    assert record(any_stage, 2.0, per_frame=0.25)[block].wander() < 0.001


@pytest.mark.parametrize(("degrees", "friction"), [(28, 0.5), (40, 0.2)])
def test_a_block_slides_down_a_steeper_slope(any_stage, degrees, friction):
    block = contacts.slope(any_stage, degrees, friction)
    path = record(any_stage, 2.0, per_frame=1 / any_stage.fps)[block]
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    expected = GRAVITY * (sine - friction * cosine) * np.array([cosine, 0, -sine])
    acceleration = np.diff(path.positions, 2, axis=0)[0]
    assert np.linalg.norm(acceleration - expected) < 0.01 * np.linalg.norm(expected)


def test_a_pair_uses_the_geometric_mean_of_its_frictions(stage):
    block = contacts.slope(stage, 0, friction=0.8)
    block.collide.friction, block.collide.velocity = 0.2, (3, 0, 0)
    stopping_distance = 3**2 / (2 * 0.4 * GRAVITY)
    assert record(stage, 1.5)[block].positions[-1, 0] == approx(stopping_distance, rel=0.01)


@pytest.mark.parametrize(
    ("radius", "depth", "segments", "speed"),
    [(1.0, 2.0, 32, 4.0), (0.012, 0.002, 64, 0.4)],
    ids=["cylinder", "coin"],
)
def test_a_cylinder_rolls_straight_on_its_rim(stage, radius, depth, segments, speed):
    wheel = contacts.wheel(stage, radius, depth, segments, speed)
    path = record(stage, 12 * radius / speed)[wheel]
    distance = path.positions[-1, 0]
    assert distance > math.tau * radius  # a full turn, though each facet takes a little speed
    assert np.abs(path.positions[:, 1]).max() < 0.01 * distance
    assert path.tilts() == approx(90, abs=1)
    assert path.positions[:, 2] == approx(radius, rel=0.02)
    turns = path.axes @ path.axes[0].T
    angle = np.unwrap(np.arctan2(turns[:, 0, 2], turns[:, 0, 0]))[-1]
    assert angle * radius == approx(distance, rel=0.02)
