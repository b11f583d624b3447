"""Builds a balanced binary tree of bounds, one whole level at a time."""

from __future__ import annotations

import numpy as np

from .tables import NO_BLOCK, NO_CLUSTER, NO_NODE, NODE

NO_CHILD = -1


def build_tree(centres: np.ndarray, halves: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """NODE records over items given as a box and a sphere each. Children follow their parents."""
    count = len(centres)
    nodes = np.zeros(2 * count - 1, NODE)
    nodes["block"], nodes["inner"], nodes["cluster"] = NO_BLOCK, NO_NODE, NO_CLUSTER
    items = np.arange(count)  # those not yet in a leaf, grouped by node
    sizes = np.array([count])
    first = 0
    while len(sizes):
        level = nodes[first : first + len(sizes)]
        first += len(sizes)
        starts = np.cumsum(sizes) - sizes
        owner = np.repeat(np.arange(len(sizes)), sizes)
        middle, half = centres[items], halves[items]
        low = np.minimum.reduceat(middle - half, starts)
        high = np.maximum.reduceat(middle + half, starts)
        level["centre"], level["half"] = (low + high) / 2, (high - low) / 2
        offsets = np.linalg.norm(middle - level["centre"][owner], axis=1)
        level["radius"] = np.maximum.reduceat(offsets + radii[items], starts)
        splits = sizes > 1
        level["child"] = np.where(splits, first + 2 * (np.cumsum(splits) - 1), NO_CHILD)
        level["piece"] = items[starts]

        spread = np.maximum.reduceat(middle, starts) - np.minimum.reduceat(middle, starts)
        along = middle[np.arange(len(items)), spread.argmax(axis=1)[owner]]
        items = items[np.lexsort((along, owner))][splits[owner]]
        sizes = np.stack([sizes // 2, sizes - sizes // 2], axis=1)[splits].ravel()
    return nodes
