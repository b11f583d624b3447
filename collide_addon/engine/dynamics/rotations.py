"""Quaternion sums on whole arrays, for the work that is done outside kernels."""

from __future__ import annotations

import numpy as np


def bases(rotations: np.ndarray) -> np.ndarray:
    """(n, 3, 3) matrices."""
    return np.swapaxes(rotate(rotations[:, None], np.eye(3)), 1, 2)


def rotate(rotations: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    twice = 2 * np.cross(rotations[..., 1:], vectors)
    return vectors + rotations[..., :1] * twice + np.cross(rotations[..., 1:], twice)


def turn_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The shortest rotation from one to the other, as a world axis times radians."""
    w = (start * end).sum(axis=-1, keepdims=True)
    axis = start[..., :1] * end[..., 1:] - end[..., :1] * start[..., 1:]
    axis = (axis + np.cross(start[..., 1:], end[..., 1:])) * np.where(w < 0, -1.0, 1.0)
    sine = np.linalg.norm(axis, axis=-1, keepdims=True)
    return axis * (2 * np.arctan2(sine, np.abs(w)) / np.maximum(sine, 1e-300))


def slerp(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    cosine = (start * end).sum(axis=-1, keepdims=True)
    angle = np.arccos(np.minimum(np.abs(cosine), 1.0)) / np.pi
    blend = (1 - share) * np.sinc((1 - share) * angle) * start
    blend += share * np.sinc(share * angle) * end * np.where(cosine < 0, -1.0, 1.0)
    return blend / np.linalg.norm(blend, axis=-1, keepdims=True)
