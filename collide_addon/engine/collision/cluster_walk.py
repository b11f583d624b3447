"""Walks two trees of clusters together, down to the features that could touch.

A test's answer takes long to arrive, and a branch on it is a guess. So answers go into lists, with
no branch, and are read only after a batch of others has been started.
"""

from __future__ import annotations

from typing import Any

from ..jit import inline, routine
from ..maths.lanes import LANES, lanes, lowest_bit, spread
from ..maths.structs import as_int
from ..shapes.tables import GROUP, ShapeTables
from ..world.pairs import MOST_CONTACTS
from .candidates import reduce_candidates
from .discs import all_discs, could_meet, could_touch, move_discs, one_disc
from .features import touch_features
from .query import BATCH, MOST_CANDIDATES, QueryScratch

_SHARP = 0.5  # spread of a tile's edge or corner, which must trip nothing; a terrain's is less
_EVERY_LANE = (1 << LANES) - 1


@inline
def _note(rows: Any, count: int, guest: int, lane: int, host: int, met: int) -> int:
    """Adds a row unless nothing is met, and returns how many there are."""
    rows[count, 0], rows[count, 1], rows[count, 2], rows[count, 3] = guest, lane, host, met
    return count + (met != 0)


@inline
def _measure(
    shapes: ShapeTables, scratch: QueryScratch, side: int, guest: Any, i: int, host: Any, met: int
) -> None:
    query, candidates = scratch.query[0], scratch.candidates
    points, faces = shapes.points, shapes.faces
    view, reverse = scratch.views[side], scratch.views[1 - side]
    query.level = query.on_tile and guest.spread[i] > _SHARP
    while met:
        j, met = lowest_bit(met), met & (met - 1)
        query.work += 4
        if query.candidate_count > MOST_CANDIDATES // 2:
            reduce_candidates(query, candidates, MOST_CONTACTS)
        if guest.kind[i] <= host.kind[j]:
            touch_features(points, faces, query, candidates, view, guest, i, host, j)
        else:
            touch_features(points, faces, query, candidates, reverse, host, j, guest, i)


@routine
def walk_clusters(
    shapes: ShapeTables, scratch: QueryScratch, side: int, guests: Any, top: int, row: int, met: int
) -> None:
    """Goes down from the first disc of cluster `top` of the guests, and some of a host's cluster.

    `side` is 0 if the guest is the pair's first.
    """
    query, hosts = scratch.query[0], shapes.clusters
    pending, opened, close = query.pending, query.opened, query.close
    depth = _note(pending, as_int(0), top, as_int(0), row, met)
    while depth > 0:
        slot = count = found = as_int(0)
        batch = BATCH if 2 * depth < len(pending) else 1  # one at a time needs little room
        # Open the guest's discs, and test what is in them against each disc that they met.
        while depth > 0 and slot < batch:
            depth -= 1
            index, i = as_int(pending[depth, 0]), as_int(pending[depth, 1])
            row, met = as_int(pending[depth, 2]), as_int(pending[depth, 3])
            host, allowed = hosts[row], 1 << i
            if guests[index].kind[i] == GROUP:
                index, allowed = as_int(guests[index].link[i]), _EVERY_LANE
            elif host.kind[0] != GROUP:
                _measure(shapes, scratch, side, guests[index], i, host, met)
                continue
            guest, moved = guests[index], scratch.moved[slot]
            move_discs(query, guest, moved)
            discs, ahead, behind = all_discs(moved), lanes(moved.ahead), lanes(moved.behind)
            allowed &= guest.meets[GROUP]
            while met:
                j, met = lowest_bit(met), met & (met - 1)
                near = allowed & could_meet(discs, one_disc(host, j), ahead, behind)
                count = _note(opened, count, index, slot, row * LANES + j, near)
            slot += 1
        query.work += 2 * slot + 2 * count
        # Open the host's discs, and test what is in them against each that passed.
        for k in range(count):
            index, near = as_int(opened[k, 0]), as_int(opened[k, 3])
            moved = scratch.moved[opened[k, 1]]
            row, j = as_int(opened[k, 2]) // LANES, opened[k, 2] & (LANES - 1)
            allowed = 1 << j
            if hosts[row].kind[0] == GROUP:
                row, allowed = as_int(hosts[row].link[j]), _EVERY_LANE
            guest, host = guests[index], hosts[row]
            discs = all_discs(host)
            while near:
                i, near = lowest_bit(near), near & (near - 1)
                met = could_meet(
                    one_disc(moved, i), discs, spread(moved.ahead[i]), spread(moved.behind[i])
                )
                met &= allowed & host.meets[guest.kind[i]]
                if max(guest.kind[0], host.kind[0]) == GROUP:
                    depth = _note(pending, depth, index, i, row, met)
                else:
                    close[found, 4] = opened[k, 1]
                    found = _note(close, found, index, i, row, met)
        query.work += 2 * found
        # Look closer where both are features.
        for k in range(found):
            index, i, row = as_int(close[k, 0]), as_int(close[k, 1]), as_int(close[k, 2])
            met = close[k, 3] & could_touch(
                query, scratch.moved[close[k, 4]], i, guests[index], hosts[row]
            )
            depth = _note(pending, depth, index, i, row, met)
