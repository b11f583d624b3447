"""The broad phase: keeps the list of pairs whose fat bounds overlap, and their storage."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..maths.structs import raw
from ..world.bodies import BALL, CONVEX, MESH, PLUMP, SPHERES, Bodies
from ..world.pairs import CONTACT, MOST_CONTACTS, PAIR, World
from ..world.tolerances import THICKNESSES_PER_RADIUS
from .body_tree import BodyTree
from .rooms import Rooms

_BOX_FACES = 6

# Contacts kept for a pair, by the kinds of its bodies.
_CAPACITY = np.full((MESH + 1, MESH + 1), MOST_CONTACTS)
_CAPACITY[BALL] = _CAPACITY[SPHERES] = _CAPACITY[PLUMP] = 6
_CAPACITY[BALL, BALL] = 1
_CAPACITY[SPHERES, MESH] = _CAPACITY[PLUMP, MESH] = 8
_CAPACITY[CONVEX, CONVEX] = 4


class BroadPhase:
    """Owns `world`, whose pair and contact tables it replaces as they fill up."""

    def __init__(
        self,
        bodies: Bodies,
        count: int,
        rooms: Rooms,
        use_boxes: bool,
        admit: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        """`admit` is given the keys of pairs, and returns those that may collide."""
        self._admit = admit
        self.world = World(bodies, np.zeros(0, PAIR), np.zeros(0, CONTACT))
        self.live = np.zeros(0, np.int32)  # rows of world.pairs, ordered by their bodies
        self.keys = np.zeros(0, np.int64)  # lower body << 32 | higher body, for each live pair
        self._use_boxes, self._rooms, self._tree = use_boxes, rooms, BodyTree(count)
        self._pairs_used = self._contacts_used = 0
        models = bodies.models
        self._kinds, self._is_round = models["kind"].copy(), models["is_round"].copy()
        self._ranks = 2 * self._kinds + ~models["simulated"]  # of equal kinds, a collider is second
        self._sizes = np.where(models["simulated"], models["radius"], np.inf)
        self._depths = np.where(
            models["simulated"], THICKNESSES_PER_RADIUS * models["thickness"], np.inf
        )

    def update(self, bounds: np.ndarray) -> None:
        moved = bounds["moved"].copy()
        if not moved.any():
            return
        found = self._admit(self._rooms.admit(self._tree.overlaps(bounds)))
        bounds["moved"] = False
        unchanged = ~(moved[self.keys >> 32] | moved[self.keys & 0xFFFFFFFF])
        keys = np.sort(np.concatenate([self.keys[unchanged], found]))
        at = np.searchsorted(self.keys, keys)
        is_new = np.append(self.keys, -1)[at] != keys
        self.keys, self.live = keys, np.append(self.live, np.int32(0))[at]
        if is_new.any():
            self._add_pairs(is_new)

    def _add_pairs(self, is_new: np.ndarray) -> None:
        keys, kinds = self.keys[is_new], self._kinds
        low, high = keys >> 32, keys & 0xFFFFFFFF
        in_order = self._ranks[low] <= self._ranks[high]
        first, second = np.where(in_order, low, high), np.where(in_order, high, low)
        capacity = _CAPACITY[kinds[first], kinds[second]]
        sizes = np.minimum(self._sizes[first], self._sizes[second])
        depths = np.minimum(sizes, np.minimum(self._depths[first], self._depths[second]))
        # Between the corners that are kept, a thin or round face can sink too far.
        is_fine = (2 * depths < sizes) | self._is_round[first] | self._is_round[second]
        capacity[is_fine & (kinds[first] == CONVEX) & (kinds[second] == CONVEX)] *= 2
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
        added["scale_length"], added["depth_scale"] = sizes, depths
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
