"""Joints among contacts, at odds with each other, and in saved states."""

import dataclasses

import numpy as np
import pytest

from collide_addon.engine.maths.rotations import from_vectors
from collide_addon.engine.model import SLIDE_X, TURN_Z, WORLD
from collide_addon.engine.service.edits import last_shared_frame
from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.scenes import meshes
from tests.engine.joints.rigs import (
    FLOOR,
    FREE,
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
    gear,
    hinge,
    joint,
    rig,
    rod,
    sample_times,
    socket,
    track_of,
)
from tests.engine.worlds import body, collider, surface


def wrecking_ball(columns=10, rows=10, layers=2):
    items, joints = chain(12, 0.3, (-0.8, 0, 5.2), -X, load=2000)
    brick = box(0.3, 0.4, 0.3)
    wall = [
        body(brick, (0.3 * x, 0.41 * (y - columns / 2), 0.15 + 0.3 * z), mass=20, bounce=0.1)
        for x, y, z in np.ndindex(layers, columns, rows)
    ]
    return rig([*items, *wall, FLOOR], joints)


def test_a_wrecking_ball_goes_through_a_wall_and_its_chain_does_not_stretch():
    played = Played(wrecking_ball(), 2)
    assert played.openings().sum(axis=0).max() < 0.001 * 3.6
    assert played.positions[:, 12, 0].max() > 1.0
    assert (np.linalg.norm(played.positions[-1] - played.positions[0], axis=1) > 0.5).sum() > 40
    assert played.energies().max() < 1.001 * played.energies()[0]


def car(speed, torque=400.0):
    """Its wheels slide on springs along their pivots' x, which points down."""
    items, joints = [body(box(3, 1.2, 0.4), 0.8 * Z, mass=800)], []
    tyre = dataclasses.replace(surface(meshes.cylinder(0.4, 0.25)), may_be_round=True)
    for index, (x, y) in enumerate([(1, 1), (1, -1), (-1, 1), (-1, -1)], 1):
        at, upright = (1.1 * x, 0.8 * y, 0.4), from_vectors(-np.pi / 2 * X)
        items.append(body(tyre, at, rotation=upright, mass=20, friction=1.0, bounce=0.0))
        axle = joint(0, index, at, travel={1: (-0.25, 0.25), TURN_Z: FREE}, rotation=upright)
        axle["stiffness"][0, 1], axle["damping"][0, 1] = 20_000, 2_000
        axle["motor_speed"][0, TURN_Z], axle["motor_force"][0, TURN_Z] = speed / 0.4, torque
        joints.append(axle)
    return items, joints


def test_a_car_settles_on_its_springs_and_sleeps():
    items, joints = car(0.0)
    played = Played(rig([*items, FLOOR], joints), 6)
    assert 0.8 - played.positions[-1, 0, 2] == pytest.approx(200 * G / 20_000, rel=0.01)
    assert not played.velocities[-1].any()


def test_a_car_drives_up_a_ramp_at_its_motors_speed():
    items, joints = car(5.0)
    ramp = collider(box(40, 10, 0.2), (28, 0, 3.87), rotation=from_vectors(-0.2 * Y))
    played = Played(rig([*items, FLOOR, ramp], joints), 6)
    assert played.velocities[-1, 0] == pytest.approx(
        [5 * np.cos(0.2), 0, 5 * np.sin(0.2)], abs=0.05
    )


def loaded_bridge(boxes, mass):
    items, joints, _ = bridge(20, 6.0, 6.2, linear_damping=1.0)
    crate = box(0.3, 0.3, 0.3)
    for index in range(boxes):
        place = 0.35 * (index % 6 - 2.5), 0.35 * (index // 6 % 3 - 1), -0.35 + 0.32 * (index // 18)
        items.append(body(crate, place, mass=mass, bounce=0.0, friction=1.0, linear_damping=1.0))
    return rig(items, joints)


@pytest.mark.parametrize(("boxes", "mass"), [(4, 50.0), (18, 10.0), (36, 2.0)])
def test_a_bridge_carries_boxes(boxes, mass):
    played = Played(loaded_bridge(boxes, mass), 3)
    assert played.openings().sum(axis=0).max() < 0.001 * 6
    assert played.positions[-1, :, 2].min() > -1.0
    assert played.loads["torque"].max() < 3 * G * (20 + boxes * mass)
    assert played.energies().argmax() == 0


def test_a_taut_bridge_pulls_by_its_bending_moment_over_its_sag():
    planks, span, slope = 6, 6.0, np.radians(2)
    items, joints, _ = bridge(planks, span, span * slope / np.sin(slope), linear_damping=3.0)
    played = Played(rig(items, joints), 3)
    sag = -played.carried(planks // 2, -span / 2 * np.tan(slope / 2) * Z)[-1, 2]
    pull = planks * G * span / 8 / sag
    assert played.loads["force"][-1, planks // 2] == pytest.approx(pull, rel=0.03)


def dropped_chain(count=30):
    """A link that hovers between two others keeps twisting, at up to hundreds of rad/s.

    Whether one does is up to rounding. The damping brings 1,000 rad/s to 0.0001 in under 3 s.
    """
    items, joints = chain(
        count, start=0.3 * Z, way=np.array([0.6, 0.0, 0.8]), first=None, angular_damping=6.0
    )
    return rig([*items, FLOOR], joints)


def test_a_chain_falls_on_the_floor_and_sleeps():
    played = Played(dropped_chain(), 6)
    assert played.openings().max() < 1e-4
    assert played.positions[:, :-1, 2].min() > 0.0099
    assert not played.velocities[-1].any()


def mixer(count=500):
    paddle = body(box(1.3, 0.06, 0.3), 0.17 * Z, mass=5)
    tub = collider(box(1.6, 1.6, 3.0), 1.5 * Z)
    places = [(x - 5.5, y - 5.5, z) for z, y, x in np.ndindex(9, 12, 12) if y not in (5, 6)]
    balls = [ball(np.multiply(at, 0.125) + 0.07 * Z, 0.06, mass=0.1) for at in places[:count]]
    motor = hinge(WORLD, 0, 0.17 * Z, Z, motor_speed=2.0, motor_force=5000.0)
    return rig([paddle, *balls, tub], [motor])


def test_a_paddle_stirs_500_balls_at_its_motors_speed():
    played = Played(mixer(), 1.5)
    assert played.angles(0, Z)[-1] == pytest.approx(3.0, rel=0.01)
    assert played.openings().max() < 1e-4
    assert np.abs(played.positions[:, 1:-1, :2]).max() < 0.745


def torn(items, joints, seconds=3):
    """The last body is held by a collider that moves away at 1 m/s, and then comes back."""
    times = sample_times(seconds)
    end = items[-1][1]["position"]
    path = end + np.outer(np.maximum(1 - np.abs(times - 1), 0), X)
    items = [*items, collider(box(0.01, 0.01, 0.01), track=0, groups=0)]
    return rig(items, [*joints, socket(len(items) - 2, len(items) - 1, end)], **track_of(path))


def at_odds():
    beads = [ball(X * 0.2 * (i + 1), 0.02) for i in range(5)]
    axles = [hinge(WORLD, i, i * X) for i in range(3)]
    axles[0]["motor_speed"][0, TURN_Z], axles[0]["motor_force"][0, TURN_Z] = 3.0, np.inf
    out_of_reach = joint(WORLD, 0, X, travel={SLIDE_X: (2.0, 3.0)})
    return {
        "a chain is pulled apart": torn(*chain(10)),
        "rods are pulled apart": torn(
            beads, [rod(i - 1, i, X * 0.2 * i, X * 0.2 * (i + 1)) for i in range(5)]
        ),
        "gears jam": rig(
            [ball(i * X, 0.4) for i in range(3)],
            axles + [gear(i, (i + 1) % 3, ORIGIN, X, -1) for i in range(3)],
        ),
        "a limit is out of reach": rig([ball(X)], [hinge(WORLD, 0, ORIGIN), out_of_reach]),
        "two motors fight": rig(
            [ball(X)], [hinge(WORLD, 0, ORIGIN, motor_speed=s, motor_force=np.inf) for s in (3, -2)]
        ),
        "a motor drives into the floor": rig(
            [ball(X + Z, 0.2), FLOOR], [hinge(WORLD, 0, Z, motor_speed=2, motor_force=np.inf)]
        ),
    }


@pytest.mark.parametrize("name", at_odds())
def test_joints_that_contradict_each_other_do_not_blow_up(name):
    played = Played(at_odds()[name], 3)
    assert np.abs(played.positions).max() < 3.0
    assert np.abs(played.velocities[-12:]).max() < 3.0


def eventful():
    items, joints = chain(8, 0.2, 2 * Z, load=30)
    joints[4]["break_force"] = 700
    cart, axles = car(2.0)
    for axle in axles:
        axle["first"] += len(items)
        axle["second"] += len(items)
        axle["position"] += 5 * Y
    cart = [(shape, own | {"position": own["position"] + 5 * Y}) for shape, own in cart]
    return rig([*items, *cart, FLOOR], joints + axles)


def test_a_restored_state_goes_on_with_the_same_bits_and_breaks_once():
    first, second = Simulation(eventful()), Simulation(eventful(), 2)
    breaks = 0
    for _ in range(30):
        second.restore(first.state())
        ours, theirs = first.advance(), second.advance()
        assert ours.states.tobytes() == theirs.states.tobytes()
        assert first.state().joints.tobytes() == second.state().joints.tobytes()
        assert ours.breaks.tobytes() == theirs.breaks.tobytes()
        breaks, second = breaks + len(ours.breaks), Simulation(eventful(), 2)
    assert breaks == 1


def test_the_order_of_joints_changes_nothing():
    world = eventful()
    turned = Played(dataclasses.replace(world, joints=world.joints[::-1]), 1)
    played = Played(world, 1)
    assert np.array_equal(played.positions, turned.positions)
    assert np.array_equal(played.loads, turned.loads[:, ::-1])


def test_only_a_late_edit_of_a_motors_target_keeps_frames():
    held = hinge(WORLD, 0, ORIGIN, motor_target=0, motor_force=9.0)
    old = rig([ball(X)], [held], motor_targets=np.zeros((1, 99)), samples_per_frame=4)
    late = dataclasses.replace(old, motor_targets=1.0 * (np.arange(99) > 40)[None])
    assert last_shared_frame(old, late) == 10
    assert np.array_equal(Played(old, 10 / 24).positions, Played(late, 10 / 24).positions)
    assert last_shared_frame(old, dataclasses.replace(old, joints=hinge(WORLD, 0, X))) < 0
