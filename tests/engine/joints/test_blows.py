"""Impacts through joints, limits, and breaking."""

import dataclasses

import numpy as np
import pytest

from collide_addon.engine.model import BLOW_TIME, WORLD
from tests.engine.joints.rigs import (
    FLOOR,
    ORIGIN,
    WEIGHTLESS,
    G,
    Played,
    X,
    Y,
    Z,
    ball,
    box,
    chain,
    gear,
    hinge,
    joint,
    rig,
    rod,
    sample_times,
    slider,
    socket,
    track_of,
)
from tests.engine.worlds import FPS, body, collider, run

ELASTIC = {"bounce": 1.0, "friction": 0.0}


def test_newtons_cradle_on_hinges_passes_the_swing_on():
    places = [0.1 * i * X - Z for i in range(5)]
    places[0] = -np.sin(0.6) * X - np.cos(0.6) * Z
    joints = [hinge(WORLD, i, 0.1 * i * X) for i in range(5)]
    played = Played(rig([ball(place, **ELASTIC) for place in places], joints), 10)
    heights = played.energies()
    assert (1 + played.positions[-50:, 4, 2].max()) > 0.99 * (1 - np.cos(0.6))
    assert np.abs(heights - heights[0]).max() < 0.01 * G * (1 - np.cos(0.6))
    assert np.abs(played.positions[:, 1:4] - places[1:4]).max() < 0.005


@pytest.mark.parametrize(
    ("bounce", "mass", "speed"), [(1.0, 2.0, 5.0), (0.5, 2.0, 5.0), (0.0, 500.0, 80.0)]
)
def test_a_ball_strikes_a_hinged_door(bounce, mass, speed):
    material = {"bounce": bounce, "friction": 0.0}
    door = body(box(1.0, 0.05, 2.0), X / 2, mass=10, **material)
    shot = ball((0.8, -0.075 - 0.03 * speed, 0.4), mass=mass, velocity=speed * Y, **material)
    played = Played(rig([door, shot], [hinge(WORLD, 0, ORIGIN, Z)], **WEIGHTLESS), 1 / FPS)
    inertia = 10 * (1 / 3 + 0.05**2 / 12)
    impulse = (1 + bounce) * speed / (1 / mass + 0.8**2 / inertia)
    turning, flying = (played.knots[played.knots["body"] == index][0] for index in (0, 1))
    assert turning["time"] == pytest.approx(0.03 * FPS, abs=1e-3)
    assert turning["spin"] == pytest.approx(Z * impulse * 0.8 / inertia, rel=0.005, abs=1e-3)
    assert flying["velocity"][1] == pytest.approx(speed - impulse / mass, rel=0.005)


@pytest.mark.parametrize("bounce", [0.0, 0.5, 1.0])
def test_a_hinge_bounces_off_its_limit_at_the_true_time(bounce):
    door = body(box(1.0, 0.05, 2.0), X / 2, spin=3 * Z, velocity=1.5 * Y)
    held = hinge(WORLD, 0, ORIGIN, Z, (-2.0, 1.0), bounce=bounce)
    played = Played(rig([door], [held], **WEIGHTLESS), 1)
    expected = np.minimum(3 * played.times, 1 - 3 * bounce * (played.times - 1 / 3))
    assert played.angles(0, Z) == pytest.approx(expected, abs=1e-3)
    assert played.knots["time"] == pytest.approx([FPS / 3], abs=0.01)


def test_a_limit_may_lie_several_turns_away_about_any_axis():
    for index, axis in enumerate((X, Y, Z)):
        held = joint(WORLD, 0, ORIGIN, travel={3 + index: (-1.0, 20.0)})
        played = Played(rig([ball(ORIGIN, spin=30 * axis)], [held]), 1)
        assert played.positions[-1, 0] == pytest.approx(ORIGIN, abs=1e-6)
        assert played.rotations[-1, 0] == pytest.approx([np.cos(10), *np.sin(10) * axis], abs=1e-3)


def test_a_slider_bounces_on_its_stop_like_a_ball_on_a_floor():
    held = slider(WORLD, 0, ORIGIN, Z, (-1.0, 1.0), bounce=0.6)
    played = Played(rig([ball(ORIGIN)], [held]), 5)
    dropped = Played(rig([ball(1.05 * Z, bounce=0.6), FLOOR], [held[:0]]), 5)
    assert played.positions[:, 0, 2] == pytest.approx(dropped.positions[:, 0, 2] - 1.05, abs=2e-3)
    assert not played.velocities[-1].any()


def test_a_rope_is_slack_until_it_is_taut():
    played = Played(rig([ball(0.6 * X)], [rod(WORLD, 0, ORIGIN, 0.6 * X, (-np.inf, 0.4))]), 3)
    jerk, fall = played.knots[0], np.sqrt(1.6 / G)
    assert jerk["time"] == pytest.approx(fall * FPS, abs=0.01)
    assert jerk["velocity"] == pytest.approx(-0.6 * G * fall * np.array([0.8, 0, 0.6]), abs=5e-3)
    assert np.linalg.norm(played.positions[:, 0], axis=1).max() < 1.0001


def test_a_ball_joint_keeps_to_its_cone_and_twist():
    bob = body(box(0.2, 0.2, 1.0), -Z / 2, spin=(3, 4, 9), velocity=(-2, 1.5, 0))
    played = Played(
        rig([bob], [socket(WORLD, 0, ORIGIN, twist=(-0.3, 0.4), swing=0.5, bounce=0.8)]), 4
    )
    w, x, y, z = played.rotations[:, 0].T
    swings, twists = 2 * np.arcsin(np.hypot(x, y)), 2 * np.arctan2(z, w)
    assert 0.45 < swings.max() < 0.501
    assert -0.301 < twists.min() < -0.2 and 0.3 < twists.max() < 0.401
    assert np.diff(played.energies()).max() < 1e-3


def test_a_start_outside_the_limits_is_eased_in_without_speed():
    played = Played(rig([ball(ORIGIN)], [slider(WORLD, 0, ORIGIN, X, (0.5, 2.0))]), 3)
    assert played.positions[-1, 0] == pytest.approx(0.5 * X, abs=1e-3)


@pytest.mark.parametrize("load", [0.98, 1.02])
@pytest.mark.parametrize("make", [joint, socket, lambda *a, **k: rod(*a, -Z, (-np.inf, 0), **k)])
def test_a_steady_load_breaks_a_joint_only_above_its_strength(make, load):
    played = Played(rig([ball(-Z, mass=7)], [make(WORLD, 0, ORIGIN, break_force=7 * G / load)]), 3)
    assert played.loads["broken"][-1, 0] == (load > 1) == len(played.breaks)
    if load < 1:
        assert played.loads["force"][-1, 0] == pytest.approx(7 * G, rel=1e-3)
    else:
        assert played.breaks["time"][0] / FPS == pytest.approx(BLOW_TIME * np.log(51), abs=0.01)
        assert played.positions[-1, 0, 2] < -40


@pytest.mark.parametrize("load", [0.98, 1.02])
def test_so_does_a_steady_torque(load):
    played = Played(rig([ball(2 * X)], [joint(WORLD, 0, ORIGIN, break_torque=2 * G / load)]), 1)
    assert len(played.breaks) == (load > 1)


def test_one_link_of_an_overloaded_chain_goes():
    items, joints = chain(10, way=-Z, load=100)
    world = rig(items, joints)
    world.joints["break_force"] = 50 * G
    assert Played(world, 1).breaks["joint"].tolist() == [0]


@pytest.mark.parametrize(("fps", "quality"), [(24, 1.0), (240, 1.0), (10, 4.0), (24, 0.25)])
@pytest.mark.parametrize("load", [0.98, 1.02])
def test_a_blow_breaks_a_joint_by_its_impulse_at_any_frame_rate_and_quality(fps, quality, load):
    items = [ball(ORIGIN), ball(-0.5 * X, velocity=4 * X, mass=3)]
    held = joint(WORLD, 0, ORIGIN, break_force=1.5 * 3 * 4 / BLOW_TIME / load)
    world = rig(items, [held], quality=quality, **WEIGHTLESS)
    played = Played(dataclasses.replace(world, frame_duration=1 / fps), 0.5)
    assert played.breaks["time"] == pytest.approx([0.1 * fps] * (load > 1), abs=1e-3)


def test_a_weak_joint_takes_from_a_blow_only_what_breaks_it():
    items = [ball(ORIGIN, **ELASTIC), ball(-0.5 * X, velocity=10 * X, mass=3, **ELASTIC)]
    played = Played(rig(items, [joint(WORLD, 0, ORIGIN, break_force=200)], **WEIGHTLESS), 0.25)
    assert played.velocities[-1, :, 0] @ (1, 3) == pytest.approx(30 - 200 * BLOW_TIME, rel=1e-3)
    (event,) = played.breaks
    assert (event["force"], event["speed"]) == pytest.approx((200, 2), rel=1e-3)


def test_joined_bodies_collide_from_the_instant_that_their_joint_breaks():
    items = [
        ball(ORIGIN, **ELASTIC),
        ball(0.1 * X, **ELASTIC),
        ball(-X, velocity=40 * X, **ELASTIC),
    ]
    played = Played(rig(items, [joint(0, 1, 0.05 * X, break_force=1)], **WEIGHTLESS), 0.25)
    assert played.velocities[-1, :, 0] == pytest.approx([0, 40, 0], abs=0.1)


@pytest.mark.parametrize("strength", [np.inf, 1e9])
@pytest.mark.parametrize("collides", [False, True])
def test_joined_bodies_pass_through_each_other_unless_told(collides, strength):
    items = [ball(ORIGIN, velocity=X, **ELASTIC), ball(0.5 * X, **ELASTIC)]
    held = slider(0, 1, ORIGIN, X, collide_joined=collides, break_force=strength)
    played = Played(rig(items, [held], **WEIGHTLESS), 1)
    assert played.velocities[-1, :, 0] == pytest.approx([1.0 - collides, 1.0 * collides], abs=1e-3)
    items[1] = ball(0.05 * X)
    assert len(run(rig(items, [held]), 0)[0].overlaps) == collides


def test_a_blow_wakes_all_of_a_dormant_chain():
    items, joints = chain(5, dormant=True)
    played = Played(rig([*items, ball((0.45, 0, 1.0))], joints), 0.6)
    assert not played.velocities[:10, :5].any()
    assert played.velocities[-1, :5].any(axis=1).all()
    assert played.openings().max() < 1e-4


def test_a_body_that_is_yet_to_be_released_is_an_anchor():
    items = [ball(ORIGIN, release=24), ball(-Z)]
    played = Played(rig(items, [socket(0, 1, ORIGIN)]), 2)
    fall = G / 2 * np.maximum(played.times - 1, 0) ** 2
    assert played.positions[:, 1, 2] == pytest.approx(-1 - fall, abs=1e-4)


def test_a_collider_that_starts_to_move_wakes_the_dormant_body_that_it_holds():
    lift = track_of(np.outer(np.maximum(sample_times(2) - 1, 0), Z))
    items = [ball(-Z, dormant=True), collider(box(0.1, 0.1, 0.1), track=0)]
    played = Played(rig(items, [socket(1, 0, ORIGIN)], **lift), 2)
    assert played.positions[:, 0, 2] == pytest.approx(played.positions[:, 1, 2] - 1, abs=1e-4)


def test_a_gear_goes_with_the_hinge_that_bears_it():
    joints = [hinge(WORLD, 0, ORIGIN, break_force=0.5 * G), hinge(WORLD, 1, X)]
    played = Played(rig([ball(ORIGIN), ball(X)], [*joints, gear(0, 1, ORIGIN, X, -1.0)]), 0.5)
    assert played.breaks["joint"].tolist() == [0, 2]


def test_a_joint_with_no_strength_breaks_at_once():
    played = Played(rig([ball(ORIGIN)], [joint(WORLD, 0, ORIGIN, break_force=0)]), 1)
    assert played.breaks["time"] < 1
    assert played.positions[-1, 0, 2] == pytest.approx(-G / 2, rel=1e-3)


@pytest.mark.parametrize(("speed", "strength"), [(15, 4e3), (40, 2e4), (8, 1.5e3)])
def test_a_welded_wall_stands_until_it_is_shot_and_then_gains_no_energy(speed, strength):
    brick, weld = box(0.4, 0.2, 0.2), {"break_force": strength, "break_torque": strength / 5}
    items, joints = [], []
    for index, (x, z) in enumerate(np.ndindex(7, 7)):
        items.append(body(brick, (0.4 * x, 0, 0.1 + 0.2 * z), mass=10, bounce=0.1))
        joints.append(joint(index - 1 if z else WORLD, index, (0.4 * x, 0, 0.2 * z), **weld))
        if x:
            joints.append(joint(index - 7, index, (0.4 * x - 0.2, 0, 0.1 + 0.2 * z), **weld))
    shot = ball((1.4, -0.35 - 0.2 * speed, 1.05), 0.25, mass=100, velocity=speed * Y)
    played = Played(rig([*items, shot, FLOOR], joints), 1)
    assert played.breaks["time"].min() == pytest.approx(0.2 * FPS, abs=0.01)
    assert np.diff(played.energies()).max() < 1e-3 * played.energies()[0]
