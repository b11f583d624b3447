"""Builds a balanced binary tree of bounds, one whole level at a time."""

from __future__ import annotations

import numpy as np

from ..maths.structs import raw
from .tables import NO_BLOCK, NO_CLUSTER, NO_NODE, NODE

NO_CHILD = -1


def build_tree(centres: np.ndarray, halves: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """NODE records over items given as a box and a sphere each. Children follow their parents."""
    return build_forest(centres, halves, radii, np.array([len(centres)]))


def build_forest(
    centres: np.ndarray, halves: np.ndarray, radii: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Likewise, a tree for each run of items of those sizes. The roots come first."""
    count = len(centres)
    nodes = np.zeros(2 * count - len(sizes), NODE)
    nodes["block"], nodes["inner"], nodes["cluster"] = NO_BLOCK, NO_NODE, NO_CLUSTER
    items = np.arange(count)  # those not yet in a leaf, grouped by node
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


def split_forest(nodes: np.ndarray, trees: np.ndarray) -> list[np.ndarray]:
    """Each tree by itself, given the one that each node is in."""
    order, counts = np.argsort(trees, kind="stable"), np.bincount(trees)
    places = np.argsort(order) - (np.cumsum(counts) - counts)[trees]
    nodes = raw(nodes)[order].view(nodes.dtype)
    nodes["child"] = np.where(nodes["child"] == NO_CHILD, NO_CHILD, places[nodes["child"]])
    return np.split(nodes, np.cumsum(counts)[:-1])
