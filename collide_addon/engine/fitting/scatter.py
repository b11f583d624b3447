"""Evenly spread points, from low-discrepancy sequences so that they never vary. Plain NumPy."""

from __future__ import annotations

import numpy as np

_GOLDEN = (5**0.5 - 1) / 2


def along(sizes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Even steps through things laid end to end: which thing each lands in, and how far in."""
    totals = np.cumsum(sizes)
    steps = (np.arange(count) + 0.5) / count * totals[-1]
    things = np.searchsorted(totals, steps)
    return things, np.clip(1 - (totals[things] - steps) / sizes[things], 0, 1)


def on_faces(
    vertices: np.ndarray, triangles: np.ndarray, areas: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Points spread by area, and their faces."""
    faces, depths = along(areas, count)
    out, across = np.sqrt(depths)[:, None], (np.arange(count) * _GOLDEN % 1)[:, None]
    a, b, c = vertices[triangles[faces].T]
    return a + out * (b - a + across * (c - b)), faces


def on_sphere(count: int) -> np.ndarray:
    """Unit vectors."""
    heights = 1 - (2 * np.arange(count) + 1) / count
    angles, widths = np.arange(count) * 2 * np.pi * _GOLDEN, np.sqrt(1 - heights**2)
    return np.column_stack([widths * np.cos(angles), widths * np.sin(angles), heights])
