"""Turns a sequence of rotations into Blender's rotation channels, without flips.

Every rotation can be written in several ways. Each function here takes (n, 4) quaternions and
picks the way that is nearest to the row before, beginning with the one nearest to `start`.
"""

from __future__ import annotations

import numpy as np

_TURN = 2.0 * np.pi
# Below this sine, single-precision noise decides an axis, so the one before is kept.
_SINGULAR = 2e-6


def rotation_channels(rotations: np.ndarray, mode: str, start: np.ndarray) -> np.ndarray:
    """`mode` is an object's rotation mode: QUATERNION, AXIS_ANGLE or an Euler order."""
    rotations = rotations / np.linalg.norm(rotations, axis=1, keepdims=True)
    if mode == "QUATERNION":
        return _same_hemisphere(rotations, start)
    if mode == "AXIS_ANGLE":
        return _axis_angles(rotations, start)
    return _eulers(rotations, mode, start)


def angle_bound(differences: np.ndarray, mode: str) -> np.ndarray:
    """No less than the angle between rotations whose channels differ by these small amounts."""
    if mode == "QUATERNION":
        return 2.0 * np.linalg.norm(differences, axis=1)
    if mode == "AXIS_ANGLE":
        return np.abs(differences[:, 0]) + 2.0 * np.linalg.norm(differences[:, 1:], axis=1)
    return np.abs(differences).sum(axis=1)


def _before(rows: np.ndarray, start: np.ndarray) -> np.ndarray:
    return np.concatenate([start[None], rows[:-1]])


def _same_hemisphere(vectors: np.ndarray, start: np.ndarray) -> np.ndarray:
    reverses = (vectors * _before(vectors, start)).sum(axis=1) < 0.0
    return vectors * np.cumprod(np.where(reverses, -1.0, 1.0))[:, None]


def _wrapped(angles: np.ndarray) -> np.ndarray:
    return angles - _TURN * np.round(angles / _TURN)


def _unwrapped(angles: np.ndarray, start: np.ndarray) -> np.ndarray:
    turns = np.round((angles - _before(angles, start)) / _TURN)
    return angles - _TURN * np.cumsum(turns, axis=0)


def _held(rows: np.ndarray, known: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Replaces each row that is not known by the last one that is."""
    latest = np.maximum.accumulate(np.where(known, np.arange(len(rows)) + 1, 0))
    return np.concatenate([start[None], rows])[latest]


def _axis_angles(rotations: np.ndarray, start: np.ndarray) -> np.ndarray:
    vectors = rotations[:, 1:]
    sines = np.linalg.norm(vectors, axis=1)
    known = sines > _SINGULAR
    axes = vectors / np.maximum(sines, _SINGULAR)[:, None]
    # With no rotation any axis will do, and the best is the one that the body first turns about.
    first_axis = axes[known.argmax()] if known.any() else start[1:]
    axes = _same_hemisphere(_held(axes, known, first_axis), start[1:])
    angles = 2.0 * np.arctan2((vectors * axes).sum(axis=1), rotations[:, 0])
    return np.column_stack([_unwrapped(angles, start[0]), axes])


def _eulers(rotations: np.ndarray, order: str, start: np.ndarray) -> np.ndarray:
    # Renaming the axes makes every order XYZ. An odd renaming mirrors, which negates the angles.
    axes = ["XYZ".index(letter) for letter in order]
    sign = 1.0 if (axes[1] - axes[0]) % 3 == 1 else -1.0
    start = sign * start[axes]
    w, (x, y, z) = rotations[:, 0], sign * rotations[:, 1:][:, axes].T

    m20, m21, m22 = 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
    first = _held(np.arctan2(m21, m22), np.hypot(m21, m22) > _SINGULAR, start[0])
    # The other two angles follow from the first, so they make up for its error in gimbal lock.
    sine, cosine = np.sin(first), np.cos(first)
    second = np.arctan2(-m20, sine * m21 + cosine * m22)
    third = np.arctan2(
        sine * 2 * (x * z + w * y) - cosine * 2 * (x * y - w * z),
        cosine * (1 - 2 * (x * x + z * z)) - sine * 2 * (y * z - w * x),
    )
    angles = np.column_stack([first, second, third])
    twins = np.column_stack([first + np.pi, np.pi - second, third + np.pi])

    before = _before(angles, start)
    steps = [np.abs(_wrapped(choice - before)).sum(axis=1) for choice in (angles, twins)]
    use_twin = np.cumsum(steps[1] < steps[0]) % 2 == 1
    chosen = _unwrapped(np.where(use_twin[:, None], twins, angles), start)
    return sign * chosen[:, np.argsort(axes)]
