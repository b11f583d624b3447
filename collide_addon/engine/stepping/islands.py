"""Groups the bodies that could meet in a step into islands, and lets the calm ones sleep."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..collision.body_tree import unite
from ..collision.broad import APART, NEAR, Overlaps, bodies_of, is_due
from ..collision.pair_store import NO_ROW, PairStore, close_pair, open_pair
from ..jit import inline, kernel
from ..maths.structs import as_int
from ..maths.vector import ZERO, put
from ..world.bodies import DORMANT, DYNAMIC, KINEMATIC, STATIC
from ..world.pairs import World

_NO_ISLAND = -1


class Islands(NamedTuple):
    """Island i has the members and pair_ids from starts[i] to starts[i + 1]."""

    member_starts: np.ndarray
    members: np.ndarray
    pair_starts: np.ndarray
    pair_ids: np.ndarray
    pair_keys: np.ndarray  # the bodies of each of those
    parent: np.ndarray  # per body, while islands are found
    number: np.ndarray  # per body: its island
    motions: np.ndarray  # per body, where a pass over all pairs finds them in the cache
    can_sleep: np.ndarray  # per body: see `piles.roster.Candidates`
    near: np.ndarray  # the overlaps that could meet


def new_islands(bodies: int, pairs: int) -> Islands:
    starts = [np.zeros(bodies + 2, np.int32) for _ in range(2)]
    members, parent, number = (np.zeros(bodies, np.int32) for _ in range(3))
    pair_ids, near = (np.zeros(pairs + 1, np.int32) for _ in range(2))
    motions, can_sleep = (np.zeros(bodies, np.int8) for _ in range(2))
    listed = starts[0], members, starts[1], pair_ids, np.zeros(pairs, np.int64)
    return Islands(*listed, parent, number, motions, can_sleep, near)


@inline
def _list_near_pairs(
    world: World, store: PairStore, overlaps: Overlaps, bounds: Any, islands: Islands, again: bool
) -> int:
    """Gives rows to the pairs that could meet, and takes back the others'. Returns how many."""
    (keys, rows, verdicts), count = overlaps, 0
    for index in range(len(keys)):
        is_near, has_row = verdicts[index] == NEAR, rows[index] != NO_ROW
        if is_near > has_row:
            low, high = bodies_of(keys[index])
            rows[index] = open_pair(world, store, low, high)
            bounds[low if islands.motions[low] >= DORMANT else high].pending |= again
        elif (verdicts[index] == APART) & has_row:
            close_pair(world.pairs, store, rows[index])
            rows[index] = NO_ROW
        islands.near[count] = index
        count += is_near
    return count


@inline
def _join_near_pairs(keys: Any, bounds: Any, islands: Islands, count: int, again: bool) -> None:
    """A collider unites nothing, but one that moves keeps the bodies near it awake."""
    motions = islands.motions
    for index in islands.near[:count]:
        low, high = bodies_of(keys[index])
        if min(motions[low], motions[high]) >= DORMANT:
            if islands.parent[low] != islands.parent[high]:  # which is rare within a pile
                unite(islands.parent, low, high)
        elif min(motions[low], motions[high]) == KINEMATIC and not again:
            bounds[low if motions[low] >= DORMANT else high].pending = True


@inline
def _join_linked(links: Any, bounds: Any, parent: Any, steps: int) -> None:
    for index in range(len(links)):
        one, other = links[index, 0], links[index, 1]
        if is_due(bounds[one], steps) and bounds[other].motion >= DORMANT:
            unite(parent, as_int(one), as_int(other))


@inline
def _number_awake_islands(bounds: Any, parent: Any, number: Any) -> int:
    count = 0
    for index in range(len(bounds)):
        parent[index] = parent[parent[index]]
        if bounds[index].pending and number[parent[index]] == _NO_ISLAND:
            number[parent[index]] = count
            count += 1
        bounds[index].pending = False
    for index in range(len(bounds)):
        number[index] = number[parent[index]]
    return count


@inline
def _sort_by_island(
    islands: Islands, overlaps: Overlaps, bodies: int, count: int, near_count: int
) -> None:
    """A counting sort: the first round sizes the islands and the second fills them."""
    member_starts, pair_starts, number = islands.member_starts, islands.pair_starts, islands.number
    for index in range(count + 2):
        member_starts[index] = pair_starts[index] = 0
    for filling in range(2):
        for index in range(bodies):
            island = number[index]
            if island != _NO_ISLAND:
                if filling:
                    islands.members[member_starts[island + 1]] = index
                member_starts[island + 2 - filling] += 1
        for index in islands.near[:near_count]:
            low, high = bodies_of(overlaps.keys[index])
            island = max(number[low], number[high])
            if island != _NO_ISLAND:
                if filling:
                    islands.pair_ids[pair_starts[island + 1]] = overlaps.rows[index]
                    islands.pair_keys[pair_starts[island + 1]] = overlaps.keys[index]
                pair_starts[island + 2 - filling] += 1
        for index in range(2, count + 2 if not filling else 0):
            member_starts[index] += member_starts[index - 1]
            pair_starts[index] += pair_starts[index - 1]


@kernel
def find_islands(
    world: World,
    store: PairStore,
    overlaps: Overlaps,
    links: Any,
    bounds: Any,
    islands: Islands,
    steps: int,
    again: bool,
) -> int:
    """Lists the islands that must take the step, and puts the others to sleep.

    Called `again` in one step, it lists only those that have gained a pair.
    """
    parent, number, states = islands.parent, islands.number, world.bodies.states
    for index in range(len(bounds)):
        parent[index], number[index] = index, _NO_ISLAND
        islands.motions[index] = motion = bounds[index].motion
        islands.can_sleep[index] = -1 if motion == STATIC else bounds[index].can_sleep and not again
    near_count = _list_near_pairs(world, store, overlaps, bounds, islands, again)
    _join_near_pairs(overlaps.keys, bounds, islands, near_count, again)
    _join_linked(links, bounds, parent, steps)
    count = _number_awake_islands(bounds, parent, number)
    _sort_by_island(islands, overlaps, len(bounds), count, near_count)
    for index in range(0 if again else len(bounds)):
        is_asleep = number[index] == _NO_ISLAND and islands.motions[index] == DYNAMIC
        if is_asleep and bounds[index].steps == steps:
            put(states[index].velocity, ZERO)
            put(states[index].spin, ZERO)
    return count
