"""Arrays of unit quaternions (w, x, y, z), along the last axis. Plain NumPy."""

from __future__ import annotations

import numpy as np

from .arrays import lengths

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
_GIMBAL_LOCK = 1e-8  # below this cosine of the middle angle, the outer two turn about one axis


def multiply(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The rotation `second`, then `first`."""
    a, b, c, d = (first[..., i] for i in range(4))
    w, x, y, z = (second[..., i] for i in range(4))
    parts = (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )
    return np.stack(parts, axis=-1)


def inverse(rotations: np.ndarray) -> np.ndarray:
    return rotations * np.array([1.0, -1.0, -1.0, -1.0])


def normalized(quaternions: np.ndarray) -> np.ndarray:
    """Of unit length. Zero gives the identity."""
    size = lengths(quaternions)[..., None]
    return np.where(size > 0, quaternions / np.where(size > 0, size, 1.0), IDENTITY)


def rotate(rotations: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    twice = 2.0 * _cross(rotations[..., 1:], vectors)
    return vectors + rotations[..., :1] * twice + _cross(rotations[..., 1:], twice)


def from_vectors(vectors: np.ndarray) -> np.ndarray:
    """From axes times angles."""
    half = lengths(vectors)[..., None] / 2.0
    return np.concatenate([np.cos(half), vectors * np.sinc(half / np.pi) / 2.0], axis=-1)


def to_vectors(rotations: np.ndarray) -> np.ndarray:
    """Axes times angles, the shorter way round."""
    sine, cosine = lengths(rotations[..., 1:])[..., None], rotations[..., :1]
    angle = 2.0 * np.arctan2(sine, np.abs(cosine))
    return rotations[..., 1:] * np.copysign(angle, cosine) / np.where(sine > 0, sine, 1.0)


def to_matrices(rotations: np.ndarray) -> np.ndarray:
    w, x, y, z = (rotations[..., i] for i in range(4))
    entries = (
        *(0.5 - y * y - z * z, x * y - w * z, x * z + w * y),
        *(x * y + w * z, 0.5 - x * x - z * z, y * z - w * x),
        *(x * z - w * y, y * z + w * x, 0.5 - x * x - y * y),
    )
    return 2.0 * np.stack(entries, axis=-1).reshape(*rotations.shape[:-1], 3, 3)


def from_matrices(matrices: np.ndarray) -> np.ndarray:
    """Row i of 4 q qᵀ is a multiple of q, and that with the largest diagonal is the most exact."""
    (a, b, c), (d, e, f), (g, h, i) = np.moveaxis(matrices, (-2, -1), (0, 1))
    rows = (
        (1 + a + e + i, h - f, c - g, d - b),
        (h - f, 1 + a - e - i, b + d, c + g),
        (c - g, b + d, 1 - a + e - i, f + h),
        (d - b, c + g, f + h, 1 - a - e + i),
    )
    outer = np.moveaxis(np.array(rows), (0, 1), (-2, -1))
    best = np.diagonal(outer, axis1=-2, axis2=-1).argmax(axis=-1)
    return normalized(np.take_along_axis(outer, best[..., None, None], axis=-2)[..., 0, :])


def from_eulers(angles: np.ndarray, order: str) -> np.ndarray:
    """`angles` are about x, y and z. `order`, such as "XYZ", says which is applied first."""
    turns = [from_vectors(angles * np.eye(3)["XYZ".index(axis)]) for axis in order]
    return multiply(turns[2], multiply(turns[1], turns[0]))


def to_eulers(rotations: np.ndarray, order: str) -> np.ndarray:
    i, j, k = ("XYZ".index(axis) for axis in order)
    sign = 1.0 if j == (i + 1) % 3 else -1.0
    m = to_matrices(rotations)
    cosine = np.hypot(m[..., i, i], m[..., j, i])
    free = cosine > _GIMBAL_LOCK
    angles = np.empty((*rotations.shape[:-1], 3))
    angles[..., i] = np.where(
        free,
        np.arctan2(sign * m[..., k, j], m[..., k, k]),
        np.arctan2(-sign * m[..., j, k], m[..., j, j]),
    )
    angles[..., j] = np.arctan2(-sign * m[..., k, i], cosine)
    angles[..., k] = np.where(free, np.arctan2(sign * m[..., j, i], m[..., i, i]), 0.0)
    return angles


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Several times quicker than `np.cross` on the small arrays of most frames."""
    a, b, c = (first[..., i] for i in range(3))
    x, y, z = (second[..., i] for i in range(3))
    return np.stack((b * z - c * y, c * x - a * z, a * y - b * x), axis=-1)
