"""Motors, springs and gears."""

import numpy as np
import pytest

from collide_addon.engine.model import SLIDE_X, SLIDE_Z, TURN_Z, WORLD
from tests.engine.joints.rigs import (
    FREE,
    ORIGIN,
    WEIGHTLESS,
    G,
    Played,
    X,
    Y,
    Z,
    ball,
    box,
    gear,
    hinge,
    joint,
    rig,
    rod,
    sample_times,
    slider,
    track_of,
)
from tests.engine.worlds import body, collider

WHEEL = 0.4 * 10 * 0.5**2  # kg·m²


def wheel(position=ORIGIN, **settings):
    return ball(position, 0.5, mass=10, **settings)


@pytest.mark.parametrize(("speed", "torque"), [(10.0, 5.0), (-400.0, 200.0), (1e-3, 1.0)])
def test_a_motor_spins_up_a_wheel(speed, torque):
    played = Played(
        rig([wheel()], [hinge(WORLD, 0, ORIGIN, motor_speed=speed, motor_force=torque)]), 4
    )
    expected = np.sign(speed) * np.minimum(played.times * torque / WHEEL, abs(speed))
    assert played.spins[:, 0, 1] == pytest.approx(expected, rel=0.01)


def test_a_motor_stalls_where_the_load_equals_its_torque():
    held = hinge(WORLD, 0, ORIGIN, motor_speed=0.2, motor_force=0.5 * G)
    played = Played(rig([ball(-Z, linear_damping=4.0)], [held]), 10)
    assert played.angles(0)[-1] == pytest.approx(np.arcsin(0.5), rel=0.01)


@pytest.mark.parametrize(("share", "height"), [(1.01, 0.0), (0.99, -0.01 * G / 2 * 9)])
def test_a_brake_holds_up_to_its_force(share, height):
    played = Played(rig([ball(ORIGIN)], [slider(WORLD, 0, ORIGIN, motor_force=share * G)]), 3)
    assert played.positions[-1, 0, 2] == pytest.approx(height, rel=0.01, abs=1e-5)


def test_a_motor_turns_the_body_that_it_stands_on_the_other_way():
    held = hinge(0, 1, ORIGIN, motor_speed=6.0, motor_force=np.inf)
    played = Played(rig([wheel(), ball(ORIGIN, 0.5, mass=20)], [held], **WEIGHTLESS), 1)
    assert played.spins[-1, :, 1] == pytest.approx([-4, 2], rel=1e-3)


@pytest.mark.parametrize("force", [np.inf, 1e9, 100.0])
def test_no_motor_passes_a_limit(force):
    held = hinge(WORLD, 0, ORIGIN, Y, (-1, 2), motor_speed=5.0, motor_force=force)
    assert Played(rig([wheel()], [held]), 2).angles(0)[18:] == pytest.approx(2, abs=1e-3)


def keyed(targets):
    return {"motor_targets": targets[None], "samples_per_frame": 4}


def test_a_keyed_motor_follows_its_target_under_load_and_after_a_pause():
    def target(times):
        return 4 * (1 - np.cos(np.maximum(times - 4, 0) * 2))

    held = hinge(WORLD, 0, ORIGIN, motor_target=0, motor_force=200.0)
    played = Played(rig([ball(X)], [held], **keyed(target(sample_times(8)))), 8)
    assert played.angles(0) == pytest.approx(target(played.times), abs=2e-3)


def test_a_keyed_motor_that_is_too_weak_arrives_late_and_stays():
    held = hinge(WORLD, 0, ORIGIN, Z, motor_target=0, motor_force=4.0)
    played = Played(rig([ball(X)], [held], **keyed(np.array([0.0, 2.0]))), 4)
    angles = played.angles(0, Z)
    assert angles[12] == pytest.approx(4.0 / 1.001 * 0.5**2 / 2, rel=0.01)
    assert angles.max() < 2.02 and angles[-24:] == pytest.approx(2.0, abs=1e-3)


@pytest.mark.parametrize("rate", [2.0, 10.0, 60.0])
@pytest.mark.parametrize("make", [slider, lambda *a, **k: rod(*a[:2], 9 * Z, ORIGIN, FREE, **k)])
def test_a_mass_on_a_spring_keeps_time_for_20_periods(make, rate):
    held = make(WORLD, 0, ORIGIN, stiffness=3 * rate**2)
    played = Played(rig([ball(ORIGIN, mass=3)], [held]), 40 * np.pi / rate)
    amplitude = G / rate**2
    expected = amplitude * (np.cos(rate * played.times) - 1)
    assert np.abs(played.positions[:, 0, 2] - expected).max() < 0.02 * amplitude


def test_a_damped_torsion_spring_dies_down_at_its_rate():
    held = hinge(WORLD, 0, ORIGIN, stiffness=25 * WHEEL, damping=WHEEL, rest=1.0)
    played = Played(rig([wheel()], [held]), 6)
    rate, times = np.sqrt(25 - 0.25), played.times
    left = np.exp(-times / 2) * (np.cos(rate * times) + np.sin(rate * times) / (2 * rate))
    assert played.angles(0) == pytest.approx(1 - left, abs=0.005)


@pytest.mark.parametrize("stiffness", [1e6, 1e9, 1e15])
def test_a_spring_of_any_stiffness_is_stable(stiffness):
    played = Played(rig([ball(ORIGIN)], [slider(WORLD, 0, ORIGIN, stiffness=stiffness)]), 1)
    assert np.abs(played.positions).max() < 2.1 * G / stiffness + 1e-8


def test_each_axis_of_a_generic_joint_is_its_own():
    held = joint(WORLD, 0, ORIGIN, travel={SLIDE_X: (-1, 0.5), SLIDE_Z: FREE, TURN_Z: FREE})
    held["stiffness"][0, SLIDE_Z] = 16
    played = Played(rig([ball(ORIGIN, velocity=X + Y, spin=(1, 2, 3))], [held]), 2)
    times = played.times
    expected = np.column_stack(
        [np.minimum(times, 0.5), 0 * times, G / 16 * (np.cos(4 * times) - 1)]
    )
    assert played.positions[:, 0] == pytest.approx(expected, abs=2e-3)
    assert played.spins[-1, 0] == pytest.approx(3 * Z, abs=1e-3)


def test_a_train_of_five_gears_does_not_drift_in_100_turns():
    ratios = [-2.0, -1 / 3, -1.7, 0.31]
    joints = [hinge(WORLD, i, 2 * i * X) for i in range(1, 5)]
    joints += [gear(i, i + 1, 2 * i * X, 2 * (i + 1) * X, ratio) for i, ratio in enumerate(ratios)]
    joints.append(hinge(WORLD, 0, ORIGIN, motor_speed=10 * np.pi, motor_force=500.0))
    played = Played(rig([wheel(2 * i * X, angular_damping=0.3) for i in range(5)], joints), 21)
    driver = played.angles(0)
    assert driver[-1] > 200 * np.pi
    for index, ratio in enumerate(np.cumprod(ratios), 1):
        assert played.angles(index) == pytest.approx(ratio * driver, abs=1e-4)


def test_a_rack_falls_as_fast_as_its_pinion_lets_it():
    joints = [hinge(WORLD, 0, ORIGIN), slider(WORLD, 1, X)]
    joints.append(gear(0, 1, ORIGIN, X, -0.25, (Y, Z), is_rack=(False, True)))
    played = Played(rig([wheel(), ball(X, mass=4)], joints), 2)
    fall = 4 * G / (4 + WHEEL / 0.25**2) * played.times**2 / 2
    assert played.positions[:, 1, 2] == pytest.approx(-fall, abs=1e-4)
    assert played.angles(0) == pytest.approx(4 * fall, abs=1e-3)


def test_gears_count_their_turns_from_the_body_that_carries_them():
    items = [body(box(3, 0.1, 0.1), mass=50), wheel(-X), wheel(X)]
    joints = [hinge(WORLD, 0, ORIGIN, motor_speed=2.0, motor_force=np.inf), hinge(0, 2, X)]
    joints += [hinge(0, 1, -X, motor_speed=3.0, motor_force=np.inf), gear(1, 2, -X, X, -2.0)]
    assert Played(rig(items, joints), 3).spins[-1, :, 1] == pytest.approx([2, 5, -4], rel=1e-3)


def test_an_animated_gear_drives_a_free_one_from_its_release():
    times = sample_times(3)
    track = track_of(np.zeros((len(times), 3)), np.outer(9 * times, Y))
    items = [collider(box(1, 0.1, 1), track=0), wheel(2 * X, release=24)]
    played = Played(
        rig(items, [hinge(WORLD, 1, 2 * X), gear(0, 1, ORIGIN, 2 * X, -0.5)], **track), 2.5
    )
    assert played.angles(1) == pytest.approx(-4.5 * np.maximum(played.times - 1, 0), abs=1e-3)


def test_a_crank_drives_a_piston_round_a_closed_loop():
    items = [ball(x * X) for x in (0.2, 0.9, 1.4)]
    joints = [hinge(WORLD, 0, ORIGIN, motor_speed=60.0, motor_force=np.inf), hinge(0, 1, 0.4 * X)]
    played = Played(rig(items, [*joints, hinge(1, 2, 1.4 * X), slider(WORLD, 2, 1.4 * X, X)]), 2)
    turns = 60 * played.times
    stroke = 0.4 * np.cos(turns) + np.sqrt(1 - (0.4 * np.sin(turns)) ** 2)
    assert played.positions[:, 2, 0] == pytest.approx(stroke, abs=1e-3)
    assert played.loads["torque"][:, 1:].max() < 1e-3
