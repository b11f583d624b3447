"""A tree over the bodies' fat bounds, which finds those that overlap."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..geometry.topology import components
from ..jit import inline, kernel
from ..maths.structs import as_int
from ..maths.transforms import absolute, largest
from ..maths.vector import dot, put, vec
from ..shapes.tree import build_tree

_UPDATES_PER_TREE = 24  # between rebuilds; refitting keeps the tree right, but ever looser
_FEW_BODIES = 32  # any tree over these is good enough


@inline
def _may_pair(one: Any, other: Any) -> bool:
    offset = vec(one.fat_centre) - vec(other.fat_centre)
    near = dot(offset, offset) <= (one.fat_radius + other.fat_radius) ** 2
    return bool(near and (one.simulated or other.simulated) and one.groups & other.groups != 0)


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


@inline
def _refit(nodes: Any, changed: Any, bounds: Any) -> None:
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.child < 0:
            box = bounds[node.piece]
            low, high = vec(box.fat_low), vec(box.fat_high)
            changed[index] = box.moved
        else:
            a, b = nodes[node.child], nodes[node.child + 1]
            a_low, b_low = vec(a.centre) - vec(a.half), vec(b.centre) - vec(b.half)
            a_high, b_high = vec(a.centre) + vec(a.half), vec(b.centre) + vec(b.half)
            low = (a_low + b_low - absolute(a_low - b_low)) * 0.5
            high = (a_high + b_high + absolute(a_high - b_high)) * 0.5
            changed[index] = changed[node.child] or changed[node.child + 1]
        put(node.centre, (low + high) * 0.5)
        put(node.half, (high - low) * 0.5)
        node.radius = largest(high - low)


@kernel
def _find_overlaps(
    nodes: Any, changed: Any, bounds: Any, stack: Any, keys: Any, parent: Any
) -> int:
    """Lists overlaps that involve a moved body, as far as `keys` has room, and counts them all.

    Given a `parent` for each body, it lists only those that join two sets.
    """
    _refit(nodes, changed, bounds)
    count = 0
    for index in range(len(nodes)):
        if nodes[index].child < 0 or not changed[index]:
            continue
        stack[0, 0], stack[0, 1] = nodes[index].child, nodes[index].child + 1
        depth = 1
        while depth > 0:
            depth -= 1
            i, j = stack[depth, 0], stack[depth, 1]
            while changed[i] or changed[j]:
                a, b = nodes[i], nodes[j]
                apart = absolute(vec(a.centre) - vec(b.centre)) - vec(a.half) - vec(b.half)
                if largest(apart) > 0.0:
                    break
                if a.child >= 0 and (b.child < 0 or a.radius > b.radius):
                    i = a.child
                    stack[depth, 0], stack[depth, 1] = i + 1, j
                elif b.child >= 0:
                    j = b.child
                    stack[depth, 0], stack[depth, 1] = i, j + 1
                else:
                    low, high = as_int(min(a.piece, b.piece)), as_int(max(a.piece, b.piece))
                    if _may_pair(bounds[low], bounds[high]) and (
                        len(parent) == 0 or unite(parent, low, high)
                    ):
                        if count < len(keys):
                            keys[count] = low << 32 | high
                        count += 1
                    break
                depth += 1
    return count


class BodyTree:
    """Its shape decides only how fast it is, never what it finds."""

    def __init__(self, bodies: int) -> None:
        self._found = np.zeros(8 * bodies, np.int64)
        self._stack = np.zeros((128, 2), np.int32)
        self._changed = np.zeros(2 * bodies, bool)
        self._updates = 0

    def overlaps(self, bounds: np.ndarray) -> np.ndarray:
        """lower body << 32 | higher body, for each overlap that involves a moved body."""
        while (count := self._search(bounds, np.zeros(0, np.int32))) > len(self._found):
            self._found = np.zeros(2 * count, np.int64)
        return self._found[:count]

    def clusters(self, bounds: np.ndarray) -> np.ndarray:
        """For each body, the lowest that a chain of overlaps joins it to."""
        count = self._search(bounds, np.arange(len(bounds), dtype=np.int32))
        keys = self._found[:count]
        return components(len(bounds), keys >> 32, keys & 0xFFFFFFFF)

    def _search(self, bounds: np.ndarray, parent: np.ndarray) -> int:
        is_due = self._updates % _UPDATES_PER_TREE == 0 and len(bounds) > _FEW_BODIES
        if is_due or self._updates == 0:
            halves = (bounds["fat_high"] - bounds["fat_low"]) / 2
            self._nodes = build_tree(bounds["fat_low"] + halves, halves, halves[:, 0])
        self._updates += 1
        return _find_overlaps(self._nodes, self._changed, bounds, self._stack, self._found, parent)
