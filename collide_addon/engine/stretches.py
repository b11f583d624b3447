"""What the samples of an animated scale mean for a body's shape. Plain NumPy."""

from __future__ import annotations

import numpy as np

_UNEVEN = 1e-4  # share of the size, by which rounding may make an even scale differ between axes
_FLATTEST = 1e-3  # share of its greatest scale that a body keeps along any axis
_LEAST = 0.02  # share of its greatest size in a frame that it keeps throughout that frame
_NOTHING = 1e-7  # of the size that it was read at
_SPECK = 1e-3  # the size at which it is kept while it has none


def are_even(stretches: np.ndarray) -> np.ndarray:
    """For each row of `Snapshot.stretches`: its proportions never change."""
    sizes = np.abs(stretches[..., 0, 0])[..., None, None]
    return (np.abs(np.abs(stretches) - sizes * np.eye(3)) <= _UNEVEN * sizes).all(axis=(1, 2, 3))


def have_no_size(stretches: np.ndarray) -> np.ndarray:
    """For each body's (samples, 3, 3)."""
    return np.abs(stretches).max(axis=(1, 2, 3)) < _NOTHING


def solid(stretches: np.ndarray, is_even: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (bodies, samples, 3, 3) of one frame, with none flat or mirrored; and their scales."""
    scales = np.abs(np.diagonal(stretches, axis1=2, axis2=3))
    left = np.tile(np.eye(3), (*scales.shape[:2], 1, 1))
    right, shears = left.copy(), np.abs(stretches * (1 - np.eye(3))).max(axis=(2, 3))
    is_sheared = (shears > _UNEVEN * scales.max(axis=2)) & ~is_even[:, None]
    if is_sheared.any():
        turn, scales[is_sheared], right[is_sheared] = np.linalg.svd(stretches[is_sheared])
        is_proper = np.linalg.det(stretches[is_sheared]) > _NOTHING * scales[is_sheared, 0] ** 3
        left[is_sheared] = np.where(
            is_proper[:, None, None], turn, right[is_sheared].swapaxes(1, 2)
        )
    scales[is_even] = scales[is_even, :, :1]
    scales[have_no_size(stretches)] = _SPECK
    greatest = scales.max(axis=2, keepdims=True)
    least = _LEAST * greatest.max(axis=1, keepdims=True)
    # What is too small takes the proportions that it has when it is largest.
    largest = np.take_along_axis(scales, greatest.argmax(axis=1)[:, None], axis=1)
    scales = np.where(greatest < least, _LEAST * largest, scales)
    scales = np.maximum(scales, _FLATTEST * scales.max(axis=2, keepdims=True))
    return (left * scales[..., None, :]) @ right, scales
