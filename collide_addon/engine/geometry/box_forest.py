"""Finds which of very many boxes overlap, in any number of dimensions. Plain NumPy."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_BATCH = 20_000  # pairs of nodes at a time, which keeps the arrays in the processor's cache


class Forest(NamedTuple):
    """A tree for each group of items. The roots come first, in the order of the groups."""

    levels: list[int]  # how many nodes each has
    children: np.ndarray  # the first of a node's two, or for a leaf the node itself
    items: np.ndarray  # a leaf's, or -1

    def bounds(self, low: np.ndarray, high: np.ndarray) -> Bounds:
        """From the items' (n, dimensions) boxes."""
        is_leaf, count = self.items >= 0, len(self.items)
        sides = np.empty((count, 2 * low.shape[1]), np.float32)
        sides[is_leaf] = np.hstack([low, -high])[self.items[is_leaf]]
        for size in reversed(self.levels):
            count -= size
            nodes = count + np.flatnonzero(~is_leaf[count : count + size])
            left = self.children[nodes]
            sides[nodes] = np.minimum(sides.take(left, axis=0), sides.take(left + 1, axis=0))
        return Bounds(self, sides)


class Bounds(NamedTuple):
    forest: Forest
    sides: np.ndarray  # for each node its low corner, and then minus its high corner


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
    return Forest([*map(len, items)], np.concatenate(children), np.concatenate(items))


def overlaps(
    first: Bounds, second: Bounds, ones: np.ndarray, others: np.ndarray
) -> Iterator[np.ndarray]:
    """(2, n) batches of the items whose boxes overlap, within those pairs of groups."""
    pending, found, count = [(ones, others)], [], 0
    limits = -np.roll(second.sides, second.sides.shape[1] // 2, axis=1)
    while pending:
        ones, others = pending.pop()
        if len(ones) > _BATCH:
            pending += zip(np.array_split(ones, 2), np.array_split(others, 2))
            continue
        is_past = first.sides.take(ones, axis=0) > limits.take(others, axis=0)
        words = is_past.view(f"u{math.gcd(is_past.shape[1], 8)}").T  # far quicker than `any`
        meet = functools.reduce(np.bitwise_or, words) == 0
        ones, others = ones.compress(meet), others.compress(meet)
        items = first.forest.items[ones], second.forest.items[others]
        are_leaves = (items[0] >= 0) & (items[1] >= 0)
        found.append(np.stack(items).compress(are_leaves, axis=1))
        count += found[-1].shape[1]
        if not are_leaves.all():
            ones, others = _opened(first.forest, ones[~are_leaves], others[~are_leaves])
            others, ones = _opened(second.forest, others, ones)
            pending.append((ones, others))
        if count > _BATCH or (count and not pending):
            yield np.hstack(found)
            found, count = [], 0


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
