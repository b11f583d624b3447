"""The seams along which cracks run."""

from __future__ import annotations

import numpy as np

from ...geometry.topology import components

_ROUNDS = 3
_UNEVENNESS = 0.3  # share by which equal areas differ, so that bricks form irregular grains
_GOLDEN = (5.0**0.5 - 1.0) / 2.0


def seam_levels(ends: np.ndarray, areas: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each bond between pieces, how many rounds it stays on a seam between grains.

    In each round, every grain joins the one with which it shares most area (Borůvka).
    """
    order, ranks = np.argsort(owners, kind="stable"), np.zeros(len(owners))
    ranks[order] = np.arange(len(order)) - owners[order].searchsorted(owners[order])
    areas = areas * (1.0 + _UNEVENNESS * (ranks**2 * _GOLDEN % 1.0))
    levels, count = np.zeros(len(areas), int), int(ends.max(initial=0)) + 1
    grains = np.arange(count)
    for _ in range(_ROUNDS):
        low, high = np.sort(grains[ends], axis=0).astype(np.int64)
        seams, seam_of = np.unique((low << 32 | high)[low != high], return_inverse=True)
        shared = np.bincount(seam_of, areas[low != high])
        seams = seams[np.argsort(-shared, kind="stable")]
        sides = np.column_stack([seams >> 32, seams & 0xFFFFFFFF])
        largest = np.unique(sides.ravel(), return_index=True)[1] // 2
        grains = components(count, *sides[largest].T).astype(np.int64)[grains]
        levels += grains[ends[0]] != grains[ends[1]]
    return levels
