"""Each type of constraint moves its body as it did in Blender's own engine."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Vector

from tests.host.tools.conversion.rigid import before_and_after, hinge, is_named, key, report, rigid

TURN = Euler((0.4, -0.3, 0.9))
AXES = [f"{way}_{axis}" for way in ("lin", "ang") for axis in "xyz"]


def limit(name, low=-0.2, high=0.5):
    return {f"use_limit_{name}": True, f"limit_{name}_lower": low, f"limit_{name}_upper": high}


def only(name):
    """All other axes are locked."""
    return {key: value for each in AXES if each != name for key, value in limit(each, 0, 0).items()}


def spring(name, stiffness=30.0):
    return {
        f"use_spring_{name}": True,
        f"spring_stiffness_{name}": stiffness,
        f"spring_damping_{name}": 2.0,
    }


def motor(way, speed, force):
    return {
        f"use_motor_{way}": True,
        f"motor_{way}_target_velocity": speed,
        f"motor_{way}_max_impulse": force,
    }


# Where the body is and which way it is pulled, in the constraint's axes, to move it about one.
ABOUT = {"x": ((0, 1, 0), (0, 0, 3)), "y": ((0, 0, 1), (3, 0, 0)), "z": ((1, 0, 0), (0, 3, 0))}
PULLED, LEFT_ALONE = ((0, 0, 0), (3, 2, 1)), ((0, 0, 0), (0, 0, 0))
CASES = {
    "fixed": ("FIXED", ABOUT["x"], {}),
    "point": ("POINT", ((1, 0, 0), (0, 1, 1)), {}),
    "hinge": ("HINGE", ABOUT["z"], limit("ang_z")),
    "hinge with limits out of order": ("HINGE", ABOUT["z"], limit("ang_z", 0.5, -0.2)),
    "slider": ("SLIDER", PULLED, limit("lin_x")),
    "piston sliding": ("PISTON", PULLED, limit("lin_x")),
    "piston turning": ("PISTON", ABOUT["x"], limit("ang_x")),
    "generic sliding": ("GENERIC", PULLED, limit("lin_x") | limit("lin_y", 0, 0.1)),
    **{
        f"generic about {axis}": (
            "GENERIC",
            ABOUT[axis],
            only(f"ang_{axis}") | limit(f"ang_{axis}"),
        )
        for axis in "xyz"
    },
    "springs": ("GENERIC_SPRING", PULLED, spring("x") | spring("y", 9.0) | limit("lin_z")),
    "turning spring": ("GENERIC_SPRING", ABOUT["y"], only("ang_y") | spring("ang_y", 12.0)),
    "motors": ("MOTOR", LEFT_ALONE, motor("lin", 0.5, 1.0) | motor("ang", 2.0, 0.5)),
    "disabled": ("FIXED", PULLED, {"enabled": False}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_motion_is_blenders(scene, case):
    kind, (at, pull), settings = CASES[case]
    turn = TURN.to_matrix()
    scene.gravity = turn @ Vector(pull)
    post = rigid(at=(0, 0, 50), type="PASSIVE")
    body = rigid(None, turn @ Vector(at), TURN, collision_shape="BOX")
    body.rigid_body.linear_damping = body.rigid_body.angular_damping = 0.0
    joint = hinge(post, body)
    joint.rotation_euler = TURN
    for name, value in {"type": kind, **settings}.items():
        setattr(joint.rigid_body_constraint, name, value)
    before, after = before_and_after(body, 30)
    assert case == "fixed" or np.abs(before[-1] - before[0]).max() > 0.1
    np.testing.assert_allclose(after, before, atol=0.02)


@pytest.mark.parametrize("substeps", [10, 25])
@pytest.mark.parametrize("load", [0.95, 1.05])
def test_the_same_steady_load_breaks_it(scene, load, substeps):
    post, body = rigid(at=(0, 0, 50), type="PASSIVE"), rigid(mass=3.0)
    constraint = hinge(post, body).rigid_body_constraint
    scene.rigidbody_world.substeps_per_frame = substeps
    constraint.use_breaking = True
    constraint.breaking_threshold = 3.0 * 9.81 / (24 * substeps) / load
    assert [path[-1, 2, 3] < -0.5 for path in before_and_after(body, 12)] == [load > 1] * 2


def test_a_motor_beside_a_hinge_turns_its_wheel(scene):
    post, wheel = rigid(at=(0, 0, 50), type="PASSIVE"), rigid(collision_shape="BOX")
    hinge(post, wheel)
    drive = hinge(post, wheel)
    drive.rotation_euler = (0, 0, np.pi / 2)
    for name, value in {"type": "MOTOR", **motor("ang", 4.0, 1.0)}.items():
        setattr(drive.rigid_body_constraint, name, value)
    before, after = before_and_after(wheel, 60)
    np.testing.assert_allclose(after, before, atol=0.03)


def test_what_differs_or_is_not_converted_is_named(scene):
    hinge(rigid()).name = "Short"
    assert is_named(report(), "Does not join two", "Short")
    assert bpy.data.objects["Short"].collide.joint.type == "NONE"


def test_a_constraints_keys_are_carried_over(scene):
    keyed = hinge(rigid(), rigid(at=(2, 0, 0)))
    constraint = keyed.rigid_body_constraint
    constraint.use_limit_ang_z = True
    key(constraint, "enabled", {1: False, 9: True}, "CONSTANT")
    key(constraint, "limit_ang_z_upper", {1: 0.2, 9: 1.0}, "LINEAR")
    key(constraint, "disable_collisions", {1: True, 9: False}, "CONSTANT")
    scene.frame_set(9)
    assert is_named(report(), "cannot have these keys", "Collide Joined", keyed.name)
    joint = keyed.collide.joint
    for frame, is_on, limit in ((1, False, -0.2), (8, False, -0.9), (9, True, -1.0)):
        scene.frame_set(frame)
        assert (joint.enabled, joint.collide_joined) == (is_on, False)
        assert joint.min_angle == pytest.approx(limit)
