"""The broad phase: which bodies' fat bounds overlap, and which of those could meet in a step."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..jit import inline, kernel
from ..maths.lanes import prefetch, size_through
from ..maths.transforms import absolute, largest
from ..maths.vector import dot, vec
from ..threads import Threads
from ..world.bodies import BOUNDS, DORMANT, Bodies
from ..world.pairs import CONTACT, PAIR, World
from . import pair_store
from .body_tree import BodyTree
from .pair_store import NO_ROW, PairStore, close_pair, terms_of
from .rooms import Rooms

# Of two bodies in this step: neither takes it, they can't meet, or they could.
NOT_DUE, APART, NEAR = range(3)
_AHEAD, _TIGHT_SIZE = 24, size_through(BOUNDS, "high")
_OVERLAPS_PER_THREAD = 16_384  # fewer aren't worth waking a thread for


class Overlaps(NamedTuple):
    keys: np.ndarray  # lower body << 32 | higher body, in order
    rows: np.ndarray  # of world.pairs if the two could meet in their last step, else NO_ROW
    verdicts: np.ndarray


@inline
def bodies_of(key: int) -> tuple[int, int]:
    return key >> 32, key & 0xFFFFFFFF


@inline
def is_due(box: Any, steps: int) -> bool:
    """Whether a body takes the steps of this length."""
    return bool((box.motion >= DORMANT) & (box.steps == steps))


@inline
def _could_meet(a: Any, b: Any) -> bool:
    reach, offset = a.reach + b.reach, vec(a.centre) - vec(b.centre)
    middles = vec(a.low) + vec(a.high) - vec(b.low) - vec(b.high)
    sides = vec(a.high) - vec(a.low) + vec(b.high) - vec(b.low)
    within = dot(offset, offset) <= (a.radius + b.radius + reach) ** 2
    return bool(within & (largest(absolute(middles) - sides) <= 2.0 * reach))


@kernel
def _judge(
    models: Any, bounds: Any, overlaps: Overlaps, steps: int, use_boxes: bool, first: int, last: int
) -> tuple[int, int]:
    """Gives those overlaps their verdicts. Returns how many new pairs and contacts they need."""
    pairs = contacts = 0
    for index in range(first, last):
        prefetch(bounds, bodies_of(overlaps.keys[min(index + _AHEAD, last - 1)])[1], _TIGHT_SIZE)
        low, high = bodies_of(overlaps.keys[index])
        a, b = bounds[low], bounds[high]
        may_meet = (a.steps == b.steps) | (min(a.motion, b.motion) < DORMANT)
        verdict = (is_due(a, steps) | is_due(b, steps)) * (APART + (may_meet & _could_meet(a, b)))
        overlaps.verdicts[index] = verdict
        if (verdict == NEAR) & (overlaps.rows[index] == NO_ROW):
            pairs, contacts = pairs + 1, contacts + terms_of(models, low, high, use_boxes).capacity
    return pairs, contacts


@kernel
def _merge(
    pairs: Any, store: PairStore, moved: Any, old: Overlaps, found: Any, new: Overlaps
) -> int:
    """Keeps the old overlaps between bodies that have not moved, and adds those found."""
    count = taken = 0
    for index in range(len(old.keys) + 1):
        key = old.keys[index] if index < len(old.keys) else 1 << 62
        while taken < len(found) and found[taken] < key:
            new.keys[count], new.rows[count] = found[taken], NO_ROW
            count, taken = count + 1, taken + 1
        if index == len(old.keys):
            break
        (low, high), is_found = bodies_of(key), taken < len(found) and found[taken] == key
        taken += is_found
        if is_found or not (moved[low] | moved[high]):
            new.keys[count], new.rows[count] = key, old.rows[index]
            count += 1
        elif old.rows[index] != NO_ROW:
            close_pair(pairs, store, old.rows[index])
    return count


def _new_overlaps(count: int) -> Overlaps:
    return Overlaps(*(np.empty(count, each) for each in (np.int64, np.int32, np.int8)))


class BroadPhase:
    """Owns `world`, whose pair and contact tables it replaces as they fill up."""

    store: PairStore
    overlaps: Overlaps
    _knows_only_pairs: bool  # as restored, and not the overlaps around them

    def __init__(
        self,
        bodies: Bodies,
        count: int,
        rooms: Rooms,
        use_boxes: bool,
        admit: Callable[[np.ndarray], np.ndarray],
        threads: Threads,
    ) -> None:
        """`admit` is given the keys of pairs, and returns those that may collide."""
        self._use_boxes, self._rooms, self._tree = use_boxes, rooms, BodyTree(count)
        self._admit, self._threads = admit, threads
        self.world = World(bodies, np.zeros(0, PAIR), np.zeros(0, CONTACT))
        self.restore(self.world.pairs, self.world.contacts)

    def update(self, bounds: np.ndarray, steps: int) -> None:
        """Judges the overlaps for a step, and makes room for the pairs that it brings."""
        if len(bounds) != self._tree.bodies:
            self._tree = BodyTree(len(bounds))
        if self._knows_only_pairs:
            bounds["moved"], self._knows_only_pairs = True, False
        moved = bounds["moved"].copy()
        if moved.any():
            found = self._admit(
                self._rooms.admit(self._tree.overlaps(bounds, moved, self._threads))
            )
            found.sort()
            bounds["moved"] = False
            new = _new_overlaps(len(self.overlaps.keys) + len(found))
            count = _merge(self.world.pairs, self.store, moved, self.overlaps, found, new)
            self.overlaps = Overlaps(*(table[:count] for table in new))
        given = self.world.bodies.models, bounds, self.overlaps, steps, self._use_boxes
        needs = self._threads.over_ranges(
            lambda first, last: _judge(*given, first, last),
            len(self.overlaps.keys),
            _OVERLAPS_PER_THREAD,
        )
        self.world, self.store = pair_store.with_room(
            self.world, self.store, *map(sum, zip(*needs))
        )

    def pair_keys(self) -> np.ndarray:
        """Of the bodies that could meet in their last step."""
        return self.overlaps.keys[self.overlaps.rows != NO_ROW]

    def packed(self) -> tuple[np.ndarray, np.ndarray]:
        return pair_store.packed(self.world, self.overlaps.rows[self.overlaps.rows != NO_ROW])

    def restore(self, pairs: np.ndarray, contacts: np.ndarray) -> None:
        """Takes what `packed` gave."""
        self.world, self.store = pair_store.unpacked(self.world, pairs, contacts, self._use_boxes)
        first, second = pairs["first"].astype(np.int64), pairs["second"].astype(np.int64)
        self.overlaps = keys, rows, _ = _new_overlaps(len(pairs))
        keys[:] = np.minimum(first, second) << 32 | np.maximum(first, second)
        rows[:], self._knows_only_pairs = np.arange(len(pairs)), True
