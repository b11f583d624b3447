"""Finds which of very many boxes overlap, in any number of dimensions. Plain NumPy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_BATCH = 50_000  # pairs of nodes at a time, which keeps the arrays in the processor's cache


class Forest(NamedTuple):
    """A tree for each group of items. The roots come first, in the order of the groups."""

    order: np.ndarray  # the items, so that each node has a run of them
    levels: list[tuple[np.ndarray, np.ndarray]]  # where the runs of its nodes start and end
    children: np.ndarray  # the first of a node's two, or for a leaf the node itself
    items: np.ndarray  # a leaf's, or -1

    def bounds(self, low: np.ndarray, high: np.ndarray) -> Bounds:
        """From the items' (n, dimensions) boxes."""
        is_leaf, count = self.items >= 0, len(self.items)
        lows, highs = np.empty((2, low.shape[1], count), np.float32)
        lows[:, is_leaf], highs[:, is_leaf] = (
            low[self.items[is_leaf]].T,
            high[self.items[is_leaf]].T,
        )
        for starts, _ in reversed(self.levels):
            count -= len(starts)
            nodes = count + np.flatnonzero(~is_leaf[count : count + len(starts)])
            left = self.children[nodes]
            lows[:, nodes] = np.minimum(lows[:, left], lows[:, left + 1])
            highs[:, nodes] = np.maximum(highs[:, left], highs[:, left + 1])
        return Bounds(self, lows, highs)


class Bounds(NamedTuple):
    forest: Forest
    low: np.ndarray  # (dimensions, nodes)
    high: np.ndarray


def forest_of(places: np.ndarray, counts: np.ndarray) -> Forest:
    """Halves each node where its places spread most. Groups lie in turn, and none is empty."""
    order, ends = np.arange(len(places)), np.cumsum(counts)
    levels, children, total = [], [], 0
    starts = ends - counts
    while len(starts):
        levels.append((starts, ends))
        splits = ends - starts > 1
        own, total = total + np.arange(len(starts)), total + len(starts)
        children.append(np.where(splits, total + 2 * (np.cumsum(splits) - 1), own))
        starts, ends = starts[splits], ends[splits]
        if len(starts):
            _sort_runs(places, order, starts, ends - starts)
        middles = (starts + ends) // 2
        starts, ends = (
            np.column_stack(each).ravel() for each in ((starts, middles), (middles, ends))
        )
    items = [np.where(ends - starts == 1, order[starts], -1) for starts, ends in levels]
    return Forest(order, levels, np.concatenate(children), np.concatenate(items))


def overlaps(
    first: Bounds, second: Bounds, ones: np.ndarray, others: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of the items whose boxes overlap, within those pairs of groups."""
    pending = [(ones, others)]
    while pending:
        ones, others = pending.pop()
        if len(ones) > _BATCH:
            pending += zip(np.array_split(ones, 2), np.array_split(others, 2))
            continue
        for axis in range(len(first.low)):
            meet = first.low[axis].take(ones) <= second.high[axis].take(others)
            meet &= second.low[axis].take(others) <= first.high[axis].take(ones)
            ones, others = ones.compress(meet), others.compress(meet)
        items = first.forest.items[ones], second.forest.items[others]
        are_leaves = (items[0] >= 0) & (items[1] >= 0)
        if are_leaves.any():
            yield items[0][are_leaves], items[1][are_leaves]
        if not are_leaves.all():
            ones, others = _opened(first.forest, ones[~are_leaves], others[~are_leaves])
            others, ones = _opened(second.forest, others, ones)
            pending.append((ones, others))


def _opened(
    forest: Forest, nodes: np.ndarray, partners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    left = forest.children[nodes]
    splits = left != nodes
    return np.append(left, left[splits] + 1), np.append(partners, partners[splits])


def _sort_runs(
    places: np.ndarray, order: np.ndarray, starts: np.ndarray, counts: np.ndarray
) -> None:
    firsts, runs = np.cumsum(counts) - counts, np.repeat(np.arange(len(counts)), counts)
    slots = np.arange(len(runs)) + (starts - firsts)[runs]
    own = places[order[slots]]
    low = np.minimum.reduceat(own, firsts)
    spread = np.maximum.reduceat(own, firsts) - low
    axes, widths = spread.argmax(axis=1)[runs], spread.max(axis=1)[runs]
    shares = (own[np.arange(len(runs)), axes] - low[runs, axes]) / np.where(widths > 0, widths, 1)
    order[slots] = order[slots[np.argsort(2 * runs + shares, kind="stable")]]
