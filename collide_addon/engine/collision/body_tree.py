"""A tree over the bodies' fat bounds, which finds those that overlap.

Each node holds sixteen boxes in lanes. The bodies lie in its leaves along a Morton curve, and a
leaf searches for all its bodies at once.
"""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..jit import inline, kernel, routine
from ..maths.lanes import (
    INDICES,
    LANES,
    REALS,
    VECTORS,
    aligned_zeros,
    bits_of,
    lanes,
    lowest_bit,
    put_vector_in,
    vector_in,
    vectors,
)
from ..maths.structs import INDEX, as_int, record
from ..maths.transforms import absolute, largest
from ..maths.vector import Vec, dot, vec
from ..threads import Threads
from ..world.bodies import ABSENT

_UPDATES_PER_ORDER = 12  # refitting keeps the tree right, but ever looser
_LEAVES_PER_THREAD = 128  # fewer aren't worth waking a thread for
_CELL_BITS = 19  # along each axis of the Morton curve
_ROUNDING = 2e-7  # share of a coordinate that 32 bits can lose
_EVERYWHERE = Vec(math.inf, math.inf, math.inf)

# The leaves come first and the root last. The indices have a bit for each lane.
_NODE = record(
    low=VECTORS,
    high=VECTORS,
    children=INDICES,
    centre=VECTORS,  # these three and `simulated` are a leaf's alone
    radius=REALS,
    groups=("u4", LANES),
    used=INDEX,
    moved=INDEX,
    simulated=INDEX,
    padding=(INDEX, LANES - 3),
)


class Tree(NamedTuple):
    nodes: np.ndarray
    leaves: int


@inline
def root_of(parent: Any, body: int) -> int:
    while parent[body] != body:
        parent[body] = parent[parent[body]]
        body = parent[body]
    return body


@inline
def unite(parent: Any, one: int, other: int) -> bool:
    """Joins two sets under the lower root. False if they were one already."""
    a, b = root_of(parent, one), root_of(parent, other)
    parent[max(a, b)] = min(a, b)
    return a != b


@routine
def _around(node: Any, chosen: int) -> tuple[Vec, Vec]:
    """The box around those lanes. One that has gone NaN is left out."""
    low, high = _EVERYWHERE, -_EVERYWHERE
    while chosen:
        a, b = vector_in(node.low, lowest_bit(chosen)), vector_in(node.high, lowest_bit(chosen))
        if a.x + a.y + a.z <= b.x + b.y + b.z:
            low = Vec(min(low.x, a.x), min(low.y, a.y), min(low.z, a.z))
            high = Vec(max(high.x, b.x), max(high.y, b.y), max(high.z, b.z))
        chosen &= chosen - 1
    return low, high


@kernel
def _refit(tree: Tree, bounds: Any, movers: Any, is_new: bool) -> None:
    for index in range(len(tree.nodes)):
        node, moved = tree.nodes[index], 0
        for lane in range(lowest_bit(~node.used)):
            if index < tree.leaves:
                box, has_moved = bounds[node.children[lane]], movers[node.children[lane]]
                moved |= as_int(has_moved) << lane
                if not (has_moved or is_new):
                    continue
                put_vector_in(node.centre, lane, vec(box.fat_centre))
                rounding = (
                    2.0 * largest(absolute(vec(box.fat_centre))) + box.fat_radius
                ) * _ROUNDING
                node.radius[lane], node.groups[lane] = box.fat_radius + rounding, box.groups
                node.simulated = node.simulated & ~(1 << lane) | as_int(box.simulated) << lane
                low, high = vec(box.fat_low), vec(box.fat_high)
                low, high = low - absolute(low) * _ROUNDING, high + absolute(high) * _ROUNDING
            else:
                child = tree.nodes[node.children[lane]]
                moved |= as_int(child.moved != 0) << lane
                if not (child.moved or is_new):
                    continue
                low, high = _around(child, as_int(child.used))
            put_vector_in(node.low, lane, low)
            put_vector_in(node.high, lane, high)
        node.moved = moved


@inline
def _lanes_meeting(node: Any, low: Vec, high: Vec) -> int:
    a, b = vectors(node.low), vectors(node.high)
    below = (a.x <= high.x) & (a.y <= high.y) & (a.z <= high.z)
    return bits_of(below & (b.x >= low.x) & (b.y >= low.y) & (b.z >= low.z)) & node.used


@inline
def _partners(leaf: Any, node: Any, lane: int) -> int:
    """The moved bodies of one leaf whose bounds overlap those of a body in another."""
    offset = vectors(leaf.centre) - vector_in(node.centre, lane)
    reach = lanes(leaf.radius) + node.radius[lane]
    mine = _lanes_meeting(leaf, vector_in(node.low, lane), vector_in(node.high, lane))
    mine &= bits_of(dot(offset, offset) <= reach * reach) & leaf.moved
    return int(mine if node.simulated >> lane & 1 else mine & leaf.simulated)


@kernel
def _find_overlaps(tree: Tree, first_leaf: int, last_leaf: int, stack: Any, keys: Any) -> int:
    """Lists those of these leaves' moved bodies, as far as `keys` has room, and counts them all."""
    nodes, count = tree.nodes, 0
    for index in range(first_leaf, last_leaf):
        leaf = nodes[index]
        low, high = _around(leaf, as_int(leaf.moved))
        stack[0], depth = len(nodes) - 1, as_int(leaf.moved != 0)
        while depth > 0:
            depth -= 1
            at = stack[depth]
            node = nodes[at]
            near = _lanes_meeting(node, low, high)
            while near and at >= tree.leaves:
                stack[depth], depth = node.children[lowest_bit(near)], depth + 1
                near &= near - 1
            near &= ~node.moved if at < index else -1  # of two that moved, the first finds both
            while near:
                lane = lowest_bit(near)
                near &= near - 1
                other, mine = as_int(node.children[lane]), _partners(leaf, node, lane)
                mine &= (1 << lane) - 1 if at == index and leaf.moved >> lane & 1 else -1
                while mine:
                    own, mine = lowest_bit(mine), mine & (mine - 1)
                    one = as_int(leaf.children[own])
                    keys[min(count, len(keys) - 1)] = min(one, other) << 32 | max(one, other)
                    count += leaf.groups[own] & node.groups[lane] != 0
    return count


@kernel
def _join_sets(keys: Any, parent: Any) -> None:
    for key in keys:
        unite(parent, key >> 32, key & 0xFFFFFFFF)
    for body in range(len(parent)):
        parent[body] = parent[parent[body]]


def _morton_order(bounds: np.ndarray) -> np.ndarray:
    """Bodies that are far larger than most, or absent, go last, where they stretch few leaves."""
    centres = np.clip(np.nan_to_num(bounds["fat_centre"]), -1e30, 1e30)
    centres -= centres.min(axis=0)
    cells = (centres * ((2**_CELL_BITS - 1) / max(centres.max(), 1e-30))).astype(np.int64)
    for shift, mask in ((32, 0x1F00000000FFFF), (16, 0x1F0000FF0000FF), (8, 0x100F00F00F00F00F)):
        cells = (cells | cells << shift) & mask
    for shift, mask in ((4, 0x10C30C30C30C30C3), (2, 0x1249249249249249)):
        cells = (cells | cells << shift) & mask
    is_large = bounds["fat_radius"] > 4 * np.median(bounds["fat_radius"])
    ranks = np.where(bounds["motion"] == ABSENT, 2, is_large).astype(np.int64)
    return np.argsort(cells @ (1, 2, 4) | ranks << 3 * _CELL_BITS)


def _empty_tree(bodies: int) -> Tree:
    sizes = [bodies, max(math.ceil(bodies / LANES), 1)]
    while sizes[-1] > 1:
        sizes.append(math.ceil(sizes[-1] / LANES))
    nodes, below, start = aligned_zeros(sum(sizes[1:]), _NODE), 0, 0
    for children, size in pairwise(sizes):
        level, numbers = nodes[start : start + size], np.arange(size * LANES).reshape(-1, LANES)
        level["children"], level["used"] = below + numbers, (1 << (numbers < children).sum(1)) - 1
        below, start = start, start + size
    return Tree(nodes, sizes[1])


class BodyTree:
    """Its shape decides only how fast it is, never what it finds."""

    def __init__(self, bodies: int) -> None:
        self.bodies = bodies
        self._tree, self._updates, self._room = _empty_tree(bodies), 0, 8 * bodies + 1

    def overlaps(self, bounds: np.ndarray, moved: np.ndarray, threads: Threads) -> np.ndarray:
        """lower body << 32 | higher body, for each overlap that involves a moved body."""
        nodes, leaves = self._tree
        is_new = self._updates % _UPDATES_PER_ORDER == 0 and (leaves > 2 or self._updates == 0)
        if is_new:
            order = _morton_order(bounds) if leaves > 2 else np.arange(len(bounds))
            nodes["children"][:leaves] = np.resize(order, (leaves, LANES))
        self._updates += 1
        _refit(self._tree, bounds, moved, is_new)

        def search(first: int, last: int) -> np.ndarray:
            stack, room = np.empty(8 * LANES, np.int32), self._room * (last - first) // leaves + 64
            while True:
                keys = np.empty(room, np.int64)
                count = _find_overlaps(self._tree, first, last, stack, keys)
                if count < room:
                    return keys[:count]
                room = 2 * count
                self._room = max(self._room, room * leaves // (last - first))

        return np.concatenate(threads.over_ranges(search, leaves, _LEAVES_PER_THREAD))

    def clusters(self, bounds: np.ndarray, threads: Threads) -> np.ndarray:
        """For each body, the lowest that a chain of overlaps joins it to."""
        parent = np.arange(len(bounds), dtype=np.int32)
        _join_sets(self.overlaps(bounds, np.ones(len(bounds), bool), threads), parent)
        return parent
