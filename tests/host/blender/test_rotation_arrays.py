"""The batched quaternion maths, against mathutils."""

import numpy as np
import pytest
from mathutils import Euler, Quaternion

from collide_addon.engine.maths import rotations
from tests.host.support import assert_same

RIGHT_ANGLES = np.pi / 2 * (np.indices((4, 4, 4)).reshape(3, -1).T - 1)  # gimbal locks, half turns
ANGLES = np.concatenate([np.random.default_rng(1).uniform(-4, 4, (30, 3)), RIGHT_ANGLES])


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
def test_conversions(order):
    expected = np.array([Euler(angles, order).to_matrix() for angles in ANGLES])
    turns = rotations.from_eulers(ANGLES, order)
    assert_same(rotations.to_matrices(turns), expected, 1e-5)
    assert_same(rotations.to_matrices(rotations.from_matrices(expected)), expected, 1e-5)
    assert_same(rotations.rotate(turns, ANGLES), np.einsum("nij,nj->ni", expected, ANGLES))
    back = rotations.to_eulers(turns, order)
    assert_same([Euler(angles, order).to_matrix() for angles in back], expected, 1e-5)
    vectors = rotations.to_vectors(turns)
    assert_same([Quaternion(vector).to_matrix() for vector in vectors], expected, 1e-5)
