"""Wakes the resting bodies that something has changed for, between two frames."""

from __future__ import annotations

import numpy as np

from .setup import Setup

_BOXES_AT_ONCE = 2**22  # pairs of them


def wake_within(setup: Setup, lows: np.ndarray, highs: np.ndarray) -> None:
    """Those that could touch anything in one of these boxes."""
    bounds, rest_times = setup.bounds, setup.bodies.states["rest_time"]
    resting = np.flatnonzero(rest_times[: len(bounds)] > 0.0)
    for part in np.array_split(resting, 1 + len(lows) * len(resting) // _BOXES_AT_ONCE):
        low, high = bounds["fat_low"][part, None], bounds["fat_high"][part, None]
        meets: np.ndarray = np.all((lows <= high) & (highs >= low), axis=2)
        rest_times[part[meets.any(axis=1)]] = 0.0
