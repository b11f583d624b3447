"""Pendulums, loops and chains, against independent integrations and closed forms."""

import dataclasses

import numpy as np
import pytest

from collide_addon.engine.model import WORLD
from tests.engine.joints.rigs import (
    ORIGIN,
    G,
    Played,
    X,
    Y,
    Z,
    ball,
    box,
    bridge,
    chain,
    hinge,
    integrate,
    joint,
    rig,
    rod,
    sample_times,
    socket,
    track_of,
    z_along,
)
from tests.engine.worlds import body, collider


def swing(times, length, start=0.0):
    """Radians below the horizontal of a simple pendulum."""
    return integrate(
        lambda _, y: np.array([y[1], G / length * np.cos(y[0])]), [start, 0], times, 12
    )[:, 0]


def on_circle(angles):
    return np.outer(np.cos(angles), X) - np.outer(np.sin(angles), Z)


@pytest.mark.parametrize(
    ("hanger", "own_inertia"),
    [
        (hinge(WORLD, 0, ORIGIN), 1e-3),
        (socket(0, WORLD, ORIGIN), 1e-3),
        (rod(WORLD, 0, ORIGIN, X), 0),
    ],
)
def test_a_pendulum_keeps_its_time_for_30_seconds(hanger, own_inertia):
    played = Played(rig([ball(X)], [hanger]), 30)
    expected = on_circle(swing(played.times, 1 + own_inertia))
    assert np.linalg.norm(played.positions[:, 0] - expected, axis=1).max() < 0.005


@pytest.mark.parametrize("length", [0.01, 100.0])
def test_so_does_one_of_any_size(length):
    world = rig([ball(X * length, 0.05 * length)], [hinge(WORLD, 0, ORIGIN)])
    played = Played(world, min(30 * np.sqrt(length), 100))
    angles = integrate(
        lambda _, y: np.array([y[1], G / 1.001 / length * np.cos(y[0])]),
        [0, 0],
        played.times,
        1 + int(12 / np.sqrt(length)),
    )
    assert np.abs(played.positions[:, 0] / length - on_circle(angles[:, 0])).max() < 0.005


@pytest.mark.parametrize(("mass", "radius"), [(1.0, 0.05), (0.1, 0.2), (50.0, 0.02)])
def test_a_double_pendulum_keeps_its_energy(mass, radius):
    bobs = [ball(X, radius), ball(2 * X, radius, mass=mass)]
    played = Played(rig(bobs, [hinge(WORLD, 0, ORIGIN), hinge(0, 1, X)]), 30)
    assert np.abs(played.energies()).max() < 0.005 * (1 + 2 * mass) * G
    assert played.openings().max() < 1e-5


def test_a_parallelogram_of_four_hinges_swings_as_one_pendulum():
    arm, start = box(0.04, 0.04, 1.0), 0.5
    way = on_circle(np.array([start]))[0]
    items = [body(arm, x * X + way / 2, rotation=z_along(way)) for x in (0, 1)]
    items.append(body(arm, X / 2 + way, rotation=z_along(X), mass=2))
    joints = [hinge(WORLD, i, i * X) for i in (0, 1)] + [hinge(i, 2, i * X + way) for i in (0, 1)]
    played = Played(rig(items, joints), 10)
    length = (2 * (1 / 3 + 0.04**2 / 12) + 2) / (2 * 0.5 + 2)
    expected = X / 2 + on_circle(swing(played.times, length, start))
    assert np.linalg.norm(played.positions[:, 2] - expected, axis=1).max() < 0.005


@pytest.mark.parametrize(("make", "load"), [(socket, 5e3), (hinge, 5e3), (socket, 1e6)])
def test_twenty_links_hold_a_ball_thousands_of_times_their_mass(make, load):
    played = Played(rig(*chain(20, load=load, make=make)), 2.5)
    assert played.openings().sum(axis=0).max() < 0.001 * 2.0
    assert played.positions[24:, -1, 2].max() > -0.02 * 2.2
    assert played.energies().max() < 1e-3 * load * G * 2.2


@pytest.mark.parametrize("slack", [0.0, -np.inf])
def test_so_do_rods_and_ropes_between_beads(slack):
    items = [ball(X * 0.2 * (i + 1), 0.02, mass=5000 if i == 9 else 1) for i in range(10)]
    joints = [rod(i - 1, i, X * 0.2 * i, X * 0.2 * (i + 1), (slack, 0)) for i in range(10)]
    played = Played(rig(items, joints), 2.2)
    lengths = np.linalg.norm(np.diff(played.positions, axis=1, prepend=0), axis=2).sum(axis=1)
    assert lengths.max() < 2.002 and lengths.min() > 1.998 + slack
    assert played.positions[24:, -1, 2].max() > -0.04


def test_a_bridge_of_40_planks_hangs_in_a_catenary_and_sleeps():
    items, joints, length = bridge(40, 10.0, 11.0, linear_damping=3.0)
    played = Played(rig(items, joints), 12)
    scales = np.linspace(3, 20, 1_000_000)
    scale = scales[np.abs(2 * scales * np.sinh(5 / scales) - length).argmin()]
    x, _, z = played.positions[-1].T
    sag = scale * (np.cosh(5 / scale) - 1)
    assert np.abs(z - (scale * (np.cosh(x / scale) - 1) - sag)).max() < 0.005 * sag
    assert played.loads["force"][-1, 20] == pytest.approx(40 * G / length * scale, rel=0.005)
    assert not played.velocities[-1].any()


def test_a_welded_beam_does_not_sag():
    played = Played(rig(*chain(30, load=100, make=joint)), 1)
    assert np.abs(played.positions - played.positions[0]).max() < 1e-4 * 3
    assert played.loads["torque"][-1, 0] == pytest.approx(G * (30 * 1.5 + 100 * 3.2), rel=1e-3)


def test_a_gyroscope_precesses_at_its_rate():
    spin, inertia, arm = 300.0, 0.4 * 0.2**2, 0.3
    rate = G * arm / (inertia * spin)
    top = ball(X * arm, 0.2, spin=spin * X + rate * Z, velocity=rate * arm * Y)
    played = Played(rig([top], [socket(WORLD, 0, ORIGIN)]), 5)
    turned = np.unwrap(np.arctan2(played.positions[:, 0, 1], played.positions[:, 0, 0]))
    assert turned[-1] == pytest.approx(5 * rate, rel=0.005)
    assert np.abs(played.positions[:, 0, 2]).max() < 0.005 * arm


def test_a_pendulum_follows_a_collider_that_sways():
    sway = track_of(np.outer(0.2 * (1 - np.cos(5 * sample_times(6))), X))
    items = [ball(-Z), collider(box(0.1, 0.1, 0.1), track=0)]
    played = Played(rig(items, [hinge(1, 0, ORIGIN)], **sway), 5)

    def slope(time, y):
        return np.array([y[1], (G * np.cos(y[0]) + 5 * np.cos(5 * time) * np.sin(y[0])) / 1.001])

    angles = integrate(slope, [np.pi / 2, 0], played.times)[:, 0]
    assert np.abs(played.positions[:, 0] - played.positions[:, 1] - on_circle(angles)).max() < 0.005


@pytest.mark.parametrize(("length", "angle"), [(1.0, 0.01), (10.0, 0.002)])
def test_a_faint_swing_is_neither_damped_nor_put_to_sleep(length, angle):
    start = length * (np.sin(angle) * X - np.cos(angle) * Z)
    played = Played(rig([body(box(0.3, 0.3, 0.3), start)], [hinge(WORLD, 0, ORIGIN)]), 40)
    assert np.abs(played.positions[-160:, 0, 0]).max() == pytest.approx(start[0], rel=0.005)


def test_boxes_as_the_response_leave_joints_working():
    played = Played(rig([ball(X)], [hinge(WORLD, 0, ORIGIN)], use_boxes=True), 5)
    assert np.abs(played.positions[:, 0] - on_circle(swing(played.times, 1.001))).max() < 0.01


def test_joints_do_nothing_under_reflect_motion_or_when_switched_off():
    world = rig([ball(X, velocity=X)], [hinge(WORLD, 0, ORIGIN)], gravity=(0, 0, 0))
    off = dataclasses.replace(world, joints=hinge(WORLD, 0, ORIGIN, enabled=False))
    for each in (dataclasses.replace(world, reflect_only=True), off):
        assert Played(each, 1).positions[-1, 0] == pytest.approx(2 * X)
