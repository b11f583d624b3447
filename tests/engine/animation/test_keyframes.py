import numpy as np
import pytest

from collide_addon.engine.animation.keyframes import reduce, trace
from collide_addon.engine.animation.rotation_channels import rotation_channels

EULER_ORDERS = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]
AT_REST = {"QUATERNION": (1.0, 0, 0, 0), "AXIS_ANGLE": (0.0, 0, 1, 0)}
FRAMES = np.arange(1.0, 61.0)


def start_of(mode):
    return np.array(AT_REST.get(mode, (0.0, 0.0, 0.0)))


def about(axis, angles):
    axis = np.array(axis) / np.linalg.norm(axis, axis=-1, keepdims=True)
    return np.column_stack([np.cos(angles / 2), np.sin(angles / 2)[:, None] * axis])


def product(a, b):
    scalar = a[:, 0] * b[:, 0] - (a[:, 1:] * b[:, 1:]).sum(axis=1)
    vector = a[:, :1] * b[:, 1:] + b[:, :1] * a[:, 1:] + np.cross(a[:, 1:], b[:, 1:])
    return np.column_stack([scalar, vector])


def as_quaternions(channels, mode):
    if mode == "QUATERNION":
        return channels / np.linalg.norm(channels, axis=1, keepdims=True)
    if mode == "AXIS_ANGLE":
        return about(channels[:, 1:], channels[:, 0])
    first, second, third = (
        about(np.eye(3)["XYZ".index(axis)], channels[:, "XYZ".index(axis)]) for axis in mode
    )
    return product(third, product(second, first))


def angles_between(a, b):
    return 2 * np.minimum(np.linalg.norm(a - b, axis=1), np.linalg.norm(a + b, axis=1))


def bouncing(period=17.3, axis=(1, 2, 3), spin=0.0, first_hit=1.0):
    """A ball with bounce 1 that lands every `period` frames and turns `spin` rad a frame."""

    def path(frames):
        phase = (frames - first_hit) % period
        height = 0.5 * 9.81 / 24**2 * phase * (period - phase)
        return np.column_stack([0.1 * frames, 0 * frames, height]), about(axis, spin * (frames - 1))

    return path, first_hit + period * np.arange(10)


@pytest.mark.parametrize("mode", [*EULER_ORDERS, *AT_REST])
@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 1, 0), (0, 0, -1), (1, 2, 3), (0.01, 1, 0.02)])
def test_channels_give_the_rotation_without_flips(mode, axis):
    rotations = about(axis, np.arange(2000) * np.pi / 200)  # five turns, through gimbal lock
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (len(rotations), 1))
    channels = rotation_channels(rotations * signs, mode, start_of(mode))
    assert angles_between(as_quaternions(channels, mode), rotations).max() < 1e-5
    assert np.abs(np.diff(channels, axis=0)).max() < np.pi / 2


def test_a_wheel_spinning_in_gimbal_lock_turns_one_channel():
    lying = about((0, 1, 0), np.full(100, np.pi / 2))
    rotations = product(about((0, 0, 1), 0.3 * np.arange(100)), lying).astype(np.float32)
    channels = rotation_channels(rotations.astype(float), "XYZ", np.array([0, np.pi / 2, 0]))
    assert np.diff(channels, axis=0) == pytest.approx(np.tile([0, 0, 0.3], (99, 1)), abs=1e-5)


def test_eulers_begin_at_the_users_own_numbers():
    start = np.array([4 * np.pi + 0.2, 2.5, -7.0])
    rotation = as_quaternions(start[None], "ZXY")
    assert rotation_channels(rotation, "ZXY", start)[0] == pytest.approx(start)


@pytest.mark.parametrize("first_hit", [1.0, 1.004, 1.5, 1.995])
def test_curves_follow_a_bounce_between_frames(first_hit):
    path, corners = bouncing(first_hit=first_hit)
    keys = trace(path, FRAMES, corners, "XYZ", start_of("XYZ"))
    between = np.linspace(1, 60, 5000)
    # A hit 0.005 frames from a key is moved onto it, at 0.15 m a frame each way.
    limit = 1e-5 if first_hit in (1.0, 1.5) else 2 * 0.15 * 0.005 * 1.01
    assert np.abs(keys.at(between)[:, :3] - path(between)[0]).max() < limit


@pytest.mark.parametrize("mode", ["XYZ", "ZYX", *AT_REST])
@pytest.mark.parametrize("spin", [0.3, 4.0, 2 * np.pi])
def test_fast_spin_is_right_between_frames(mode, spin):
    path, corners = bouncing(spin=spin)
    keys = trace(path, FRAMES, corners, mode, start_of(mode))
    between = np.linspace(1, 60, 5000)
    errors = angles_between(as_quaternions(keys.at(between)[:, 3:], mode), path(between)[1])
    assert np.degrees(errors.max()) < 2


def test_without_corners_keys_stay_on_whole_frames():
    path, _ = bouncing(spin=4.0)
    assert list(trace(path, FRAMES, None, "XYZ", start_of("XYZ")).frames) == list(FRAMES)


def test_reduction_leaves_one_key_for_each_bounce():
    path, corners = bouncing()
    keys = reduce(trace(path, FRAMES, corners, "XYZ", start_of("XYZ")), "XYZ", 1.0, 1e-3)
    assert keys.frames == pytest.approx([*corners[:4], 60])


@pytest.mark.parametrize("mode", ["XYZ", *AT_REST])
@pytest.mark.parametrize("tolerance", [0.002, 0.05])
def test_reduction_moves_no_point_further_than_the_tolerance(mode, tolerance):
    path, corners = bouncing(spin=0.2)
    full = trace(path, FRAMES, corners, mode, start_of(mode))
    keys = reduce(full, mode, 2.0, tolerance)
    values, (locations, rotations) = keys.at(full.frames), path(full.frames)
    turned = angles_between(as_quaternions(values[:, 3:], mode), rotations)
    assert (np.linalg.norm(values[:, :3] - locations, axis=1) + 2.0 * turned).max() <= tolerance
    assert len(keys.frames) < 0.7 * len(full.frames)
