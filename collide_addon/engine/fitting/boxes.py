"""A balanced tree of boxes over things that are sorted along a space-filling curve."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

CURVE_BITS = 20  # for each axis


class BoxTree(NamedTuple):
    """Node 1 is the root, node n has children 2n and 2n + 1, and the last half are leaves."""

    middles: np.ndarray  # (nodes, 3)
    halves: np.ndarray  # (nodes, 3) half of each box's size
    starts: np.ndarray  # (leaves + 1,) where each leaf's things begin
    depth: int  # there are 2 ** depth leaves


def curve_codes(points: np.ndarray, cell: float) -> np.ndarray:
    """Morton codes: dropping the last three bits gives the codes for cells twice as large."""
    codes = np.zeros(len(points), np.int64)
    for axis in range(3):
        offsets = (points[:, axis] - points[:, axis].min()) / cell
        bits = np.minimum(offsets, 2**CURVE_BITS - 1).astype(np.int64)
        for shift, mask in (
            (32, 0x1F00000000FFFF),
            (16, 0x1F0000FF0000FF),
            (8, 0x100F00F00F00F00F),
            (4, 0x10C30C30C30C30C3),
            (2, 0x1249249249249249),
        ):
            bits = (bits | bits << shift) & mask
        codes |= bits << axis
    return codes


def box_tree(low: np.ndarray, high: np.ndarray, leaf_size: int) -> BoxTree:
    """A tree over boxes in the order given, with from `leaf_size` to twice that in a leaf."""
    depth = max((len(low) // leaf_size).bit_length() - 1, 0)
    starts = np.arange(2**depth + 1, dtype=np.int64) * len(low) >> depth
    lows, highs = [np.minimum.reduceat(low, starts[:-1])], [np.maximum.reduceat(high, starts[:-1])]
    for _ in range(depth):
        lows.insert(0, np.minimum(lows[0][::2], lows[0][1::2]))
        highs.insert(0, np.maximum(highs[0][::2], highs[0][1::2]))
    low, high = np.concatenate([lows[0], *lows]), np.concatenate([highs[0], *highs])
    return BoxTree((low + high) / 2, (high - low) / 2 + 1e-12, starts, depth)
