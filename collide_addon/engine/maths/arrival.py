"""The motion with which an animation reaches the end of a frame. Plain NumPy."""

from __future__ import annotations

import numpy as np

from ..changes import JUMP
from .arrays import lengths


def ends_with_jump(steps: np.ndarray) -> np.ndarray:
    """(n, 2) for the shift and the turn."""
    return lengths(steps[:, -1]) > JUMP * lengths(steps[:, :-1]).max(axis=1)


def arrival_motion(steps: np.ndarray) -> np.ndarray:
    """Shift and turn for each frame, as (n, 2, 3), from those between one frame's samples.

    It comes from the last two steps, and is exact on a parabola.
    """
    earlier, last = steps[:, -2], steps[:, -1]
    jumps = ends_with_jump(steps)
    return (3 * np.where(jumps[..., None], earlier, last) - earlier) * (0.5 * steps.shape[1])
