"""The broad phase: keeps the list of pairs whose fat bounds overlap, and their storage."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..jit import inline, kernel
from ..maths.structs import raw
from ..maths.transforms import absolute, largest
from ..maths.vector import dot, put, vec
from ..shapes.tree import build_tree
from ..world.bodies import BALL, CONVEX, MESH, SPHERES, Bodies
from ..world.pairs import CONTACT, MOST_CONTACTS, PAIR, World

_UPDATES_PER_TREE = 24  # between rebuilds; refitting keeps the tree right, but ever looser
_FEW_BODIES = 32  # any tree over these is good enough
_BOX_FACES = 6

# Contacts kept for a pair, by the kinds of its bodies.
_CAPACITY = np.full((4, 4), MOST_CONTACTS)
_CAPACITY[BALL] = _CAPACITY[SPHERES] = 6
_CAPACITY[BALL, BALL] = 1
_CAPACITY[SPHERES, MESH] = 8
_CAPACITY[CONVEX, CONVEX] = 4


@inline
def _may_pair(one: Any, other: Any) -> bool:
    offset = vec(one.roomy_centre) - vec(other.roomy_centre)
    near = dot(offset, offset) <= (one.roomy_radius + other.roomy_radius) ** 2
    return bool(near and (one.simulated or other.simulated) and one.groups & other.groups != 0)


@kernel
def find_overlaps(nodes: Any, changed: Any, bounds: Any, stack: Any, keys: Any) -> int:
    """Lists overlaps that involve a moved body, as far as `keys` has room, and counts them all."""
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.child < 0:
            box = bounds[node.piece]
            low, high = vec(box.roomy_low), vec(box.roomy_high)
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
                if (
                    largest(absolute(vec(a.centre) - vec(b.centre)) - vec(a.half) - vec(b.half))
                    > 0.0
                ):
                    break
                if a.child >= 0 and (b.child < 0 or a.radius > b.radius):
                    i = a.child
                    stack[depth, 0], stack[depth, 1] = i + 1, j
                elif b.child >= 0:
                    j = b.child
                    stack[depth, 0], stack[depth, 1] = i, j + 1
                else:
                    if _may_pair(bounds[a.piece], bounds[b.piece]):
                        if count < len(keys):
                            keys[count] = np.int64(min(a.piece, b.piece)) << 32 | max(
                                a.piece, b.piece
                            )
                        count += 1
                    break
                depth += 1
    return count


class BroadPhase:
    """Owns `world`, whose pair and contact tables it replaces as they fill up."""

    def __init__(self, bodies: Bodies, use_boxes: bool) -> None:
        self.world = World(bodies, np.zeros(0, PAIR), np.zeros(0, CONTACT))
        self.live = np.zeros(0, np.int32)  # rows of world.pairs, ordered by their bodies
        self.keys = np.zeros(0, np.int64)  # lower body << 32 | higher body, for each live pair
        self._use_boxes = use_boxes
        self._pairs_used = self._contacts_used = self._updates = 0
        models = bodies.models
        self._found = np.zeros(8 * len(models), np.int64)
        self._stack = np.zeros((128, 2), np.int32)
        self._changed = np.zeros(2 * len(models), bool)
        self._kinds = models["kind"].copy()
        self._sizes = np.where(models["simulated"], models["radius"], np.inf)

    def update(self, bounds: np.ndarray) -> None:
        moved = bounds["moved"].copy()
        if not moved.any():
            return
        if self._updates == 0 or (
            self._updates % _UPDATES_PER_TREE == 0 and len(moved) > _FEW_BODIES
        ):
            halves = (bounds["roomy_high"] - bounds["roomy_low"]) / 2
            self._tree = build_tree(bounds["roomy_low"] + halves, halves, halves[:, 0])
        self._updates += 1
        while (
            count := find_overlaps(self._tree, self._changed, bounds, self._stack, self._found)
        ) > len(self._found):
            self._found = np.zeros(2 * count, np.int64)
        bounds["moved"] = False

        unchanged = ~(moved[self.keys >> 32] | moved[self.keys & 0xFFFFFFFF])
        keys = np.sort(np.concatenate([self.keys[unchanged], self._found[:count]]))
        at = np.searchsorted(self.keys, keys)
        is_new = np.append(self.keys, -1)[at] != keys
        self.keys, self.live = keys, np.append(self.live, np.int32(0))[at]
        if is_new.any():
            self._add_pairs(is_new)

    def _add_pairs(self, is_new: np.ndarray) -> None:
        keys, kinds = self.keys[is_new], self._kinds
        low, high = keys >> 32, keys & 0xFFFFFFFF
        in_order = kinds[low] <= kinds[high]
        first, second = np.where(in_order, low, high), np.where(in_order, high, low)
        capacity = _CAPACITY[kinds[first], kinds[second]]
        if self._use_boxes:
            capacity = np.where(np.isinf(self._sizes[first] + self._sizes[second]), _BOX_FACES, 1)
        needed = int(capacity.sum())
        if self._pairs_used + len(keys) > len(self.world.pairs) or (
            self._contacts_used + needed > len(self.world.contacts)
        ):
            self._repack(~is_new, needed)
        added = self.world.pairs[self._pairs_used : self._pairs_used + len(keys)]
        added["first"], added["second"], added["capacity"] = first, second, capacity
        added["first_contact"] = self._contacts_used + np.cumsum(capacity) - capacity
        added["scale_length"] = np.minimum(self._sizes[first], self._sizes[second])
        self.live[is_new] = self._pairs_used + np.arange(len(keys))
        self._pairs_used += len(keys)
        self._contacts_used += needed

    def _repack(self, kept: np.ndarray, extra_contacts: int) -> None:
        """Moves the pairs that are still live to new tables, with as much room again."""
        self._fill(*self.packed(self.live[kept]), 2 * len(kept), extra_contacts)
        self.live[kept] = np.arange(self._pairs_used)

    def _fill(self, pairs: np.ndarray, contacts: np.ndarray, room: int, extra: int) -> None:
        capacity = pairs["capacity"]
        self._pairs_used, self._contacts_used = len(pairs), int(capacity.sum())
        self.world = world = self.world._replace(
            pairs=np.zeros(room + 16, PAIR),
            contacts=np.zeros(2 * (self._contacts_used + extra) + 64, CONTACT),
        )
        used = world.pairs[: len(pairs)]
        raw(used)[:] = raw(pairs)
        used["first_contact"] = np.cumsum(capacity) - capacity
        raw(world.contacts)[_contact_rows(used)] = raw(contacts)

    def packed(self, pair_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Copies of those pairs and their contacts, with no room between."""
        pairs = raw(self.world.pairs)[pair_ids].view(PAIR)
        contacts = raw(self.world.contacts)[_contact_rows(pairs)].view(CONTACT)
        pairs["first_contact"] = np.cumsum(pairs["contact_count"]) - pairs["contact_count"]
        return pairs, contacts

    def restore(self, pairs: np.ndarray, contacts: np.ndarray) -> None:
        """Takes what `packed` gave for the live pairs."""
        self._fill(pairs, contacts, 2 * len(pairs), 0)
        first, second = pairs["first"].astype(np.int64), pairs["second"].astype(np.int64)
        self.keys = np.minimum(first, second) << 32 | np.maximum(first, second)
        self.live = np.arange(len(pairs), dtype=np.int32)


def _contact_rows(pairs: np.ndarray) -> np.ndarray:
    counts = pairs["contact_count"]
    shifts = pairs["first_contact"] - (np.cumsum(counts) - counts)
    return np.repeat(shifts, counts) + np.arange(counts.sum())
