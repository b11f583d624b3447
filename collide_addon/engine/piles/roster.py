"""Chooses which bodies of a pile take a step, and lines them and their pairs up in strips.

A body that has come to rest stays asleep, as if fixed, unless a restless one is within two pairs
of it. Strips give each thread a part of the pile that others seldom touch: a record that passes
from one core to another costs more than the work on it.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..collision.broad import bodies_of
from ..jit import inline, routine
from ..maths.lanes import prefetch, size_through
from ..maths.structs import FLAG, INDEX, REAL, record
from ..maths.transforms import put_row
from ..maths.vector import ZERO, Vec, put, vec
from ..world.bodies import BODY_STATE, Bodies

_RINGS = 2  # of pairs around a restless body, that are awake
_ASLEEP = _RINGS + 1
_FEWEST_ASLEEP = 0.25  # share of a pile, under which all of it may as well take the step
_STRIP = 4.0  # radii
_LONGER = 1.5  # times, for another axis to be cut across instead
_AHEAD, _STATE_SIZE = 16, size_through(BODY_STATE, "position")

COUNTS = record(
    awake=INDEX,  # members
    listed=INDEX,  # with the stand-ins after them, and then the sleepers that they could touch
    pairs=INDEX,
    strips=INDEX,
    stiffening=REAL,  # the mean of those awake
    was_precise=FLAG,  # some body was, in the last step
)


class Roster(NamedTuple):
    counts: np.ndarray
    members: np.ndarray
    pair_ids: np.ndarray  # those with a body that is awake
    slots: np.ndarray  # for each body: 1 + its place among the members, or else 0
    strips: np.ndarray  # for each body, or -1
    rings: np.ndarray  # for each body: how many pairs it is from a restless one
    places: np.ndarray  # of the island's members
    tallies: np.ndarray  # for each strip


class Candidates(NamedTuple):
    """An island, and what is known of each body of the world."""

    members: np.ndarray
    pair_ids: np.ndarray
    pair_keys: np.ndarray
    can_sleep: np.ndarray  # -1 for what is static, 0 for what is restless or animated, else 1


def new_roster(rows: int, pairs: int) -> Roster:
    members, slots, tallies = (np.zeros(rows + 2, np.int32) for _ in range(3))
    strips, rings = np.full(rows, -1, np.int32), np.zeros(rows, np.int8)
    pair_ids, places = np.zeros(pairs, np.int32), np.zeros((rows, 3))
    return Roster(np.zeros(1, COUNTS), members, pair_ids, slots, strips, rings, places, tallies)


@inline
def _find_sleepers(rings: Any, island: Candidates, may_sleep: bool) -> bool:
    resting = 0
    for member in island.members:
        rings[member] = _ASLEEP * island.can_sleep[member]
        resting += island.can_sleep[member]
    if not may_sleep or resting < _FEWEST_ASLEEP * len(island.members):
        return False
    for ring in range(_RINGS):
        for key in island.pair_keys:
            low, high = bodies_of(key)
            for one, other in ((low, high), (high, low)):
                is_source = island.can_sleep[one] == 0 or (
                    island.can_sleep[one] > 0 and rings[one] <= ring
                )
                if is_source and rings[other] > ring:
                    rings[other] = ring + 1
    asleep = 0
    for member in island.members:
        asleep += rings[member] == _ASLEEP
    return _FEWEST_ASLEEP * len(island.members) <= asleep < len(island.members)


@inline
def _assign_strips(roster: Roster, bodies: Bodies, members: Any, has_sleepers: bool) -> None:
    counts = roster.counts[0]
    low = high = vec(bodies.states[members[0]].position)
    counts.awake, counts.stiffening, counts.was_precise = 0, 0.0, False
    for i in range(len(members)):
        prefetch(bodies.states, members[min(i + _AHEAD, len(members) - 1)], _STATE_SIZE)
        state = bodies.states[members[i]]
        x, y, z = place = vec(state.position)
        put_row(roster.places, i, place)
        low = Vec(min(low.x, x), min(low.y, y), min(low.z, z))
        high = Vec(max(high.x, x), max(high.y, y), max(high.z, z))
        counts.was_precise |= state.horizon < math.inf
        if has_sleepers and roster.rings[members[i]] == _ASLEEP:
            put(state.velocity, ZERO)
            put(state.spin, ZERO)
        else:
            roster.rings[members[i]] = 0
            counts.awake, counts.stiffening = counts.awake + 1, counts.stiffening + state.stiffening
    counts.stiffening /= counts.awake
    sides, axis = high - low, 0
    for other in range(1, 3):
        axis = other if sides[other] > _LONGER * sides[axis] else axis
    width = max(_STRIP * bodies.models[members[0]].radius, 2.0 * sides[axis] / len(members))
    first, counts.strips = np.floor(low[axis] / width), 1
    for i in range(len(members)):
        strip = np.floor(roster.places[i, axis] / width) - first
        strip = int(strip) if 0.0 < strip < len(members) else 0
        roster.strips[members[i]] = strip if roster.rings[members[i]] == 0 else -1
        counts.strips = max(counts.strips, strip + 1)


@routine
def _sort(roster: Roster, items: Any, keys: Any, ordered: Any) -> int:
    """By the strips of their keys' bodies, or else of themselves. Returns how many have one."""
    strips, tallies, total = roster.strips, roster.tallies, 0
    for strip in range(roster.counts[0].strips):
        tallies[strip] = 0
    for filling in range(2):
        for i in range(len(items)):
            low, high = bodies_of(keys[i] if len(keys) else (1 + (1 << 32)) * items[i])
            strip = max(strips[low], strips[high])
            if strip >= 0:
                if filling:
                    ordered[tallies[strip]] = items[i]
                tallies[strip] += 1
        for strip in range(0 if filling else roster.counts[0].strips):
            tallies[strip], total = total, total + tallies[strip]
    return total


@routine
def call_roll(
    roster: Roster, bodies: Bodies, island: Candidates, stand_ins: Any, may_sleep: bool
) -> None:
    counts = roster.counts[0]
    has_sleepers = _find_sleepers(roster.rings, island, may_sleep)
    _assign_strips(roster, bodies, island.members, has_sleepers)
    _sort(roster, island.members, island.pair_keys[:0], roster.members)
    counts.pairs = _sort(roster, island.pair_ids, island.pair_keys, roster.pair_ids)
    for i in range(len(stand_ins)):
        roster.members[counts.awake + i] = stand_ins[i]
    counts.listed = counts.awake + len(stand_ins)
    for i in range(counts.listed):
        roster.slots[roster.members[i]] = i + 1
    for key in island.pair_keys[: len(island.pair_keys) * has_sleepers]:
        low, high = bodies_of(key)
        other = high if roster.strips[low] >= 0 else low
        is_touched = max(roster.strips[low], roster.strips[high]) >= 0
        if is_touched and island.can_sleep[other] > 0 and roster.slots[other] == 0:
            roster.members[counts.listed] = other
            roster.slots[other] = counts.listed = counts.listed + 1


@inline
def clear_roll(roster: Roster) -> None:
    for member in roster.members[: roster.counts[0].listed]:
        roster.slots[member], roster.strips[member] = 0, -1
