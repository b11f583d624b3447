"""Sorts a pile's pairs into colours, so that no two of one colour can move the same body.

A colour's pairs can then be solved side by side, in lanes and on threads, with the result that one
after another would give. Colours follow from the pairs alone.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.lanes import LANES, lowest_bit
from ..maths.structs import as_int
from ..world.pairs import MOST_CONTACTS
from .tables import LINKS_PER_BLOCK, Bundles, Colours

_SPARE_BUNDLES = 2  # empty ones at the end, to look ahead to
_BITS = 63  # colours that a body can have a gap among; a tray under a heap needs more
_BLOCKS_PER_SORT = 32  # a longer run would fill bundles more evenly, but mix up the strips


class Layout(NamedTuple):
    colours: int
    bundles: int
    points: int


@inline
def _order_links(colours: Colours, first_block: int, last_block: int, total: int) -> int:
    """Most contacts first, so that a bundle's pairs have about as many each. Adds to the total."""
    ends, tallies = colours.ends, colours.tallies
    for count in range(MOST_CONTACTS + 1):
        tallies[count] = 0
    for filling in range(2):
        for block in range(first_block, last_block):
            start = block * LINKS_PER_BLOCK
            for index in range(start, start + colours.link_counts[block]):
                if filling:
                    colours.order[tallies[ends[index].contact_count]] = index
                tallies[ends[index].contact_count] += 1
        for count in range(0 if filling else MOST_CONTACTS, 0, -1):
            tallies[count], total = total, total + tallies[count]
    return total


@inline
def _take_colour(taken: Any, a: int, b: int) -> int:
    """The first that neither slot has."""
    colour = lowest_bit(~(taken[a, 0] | taken[b, 0]))
    if colour < _BITS:
        taken[a, 0] |= 1 << colour
        taken[b, 0] |= 1 << colour
    else:
        colour = max(_BITS - 1, max(taken[a, 1], taken[b, 1])) + 1
        taken[a, 1] = taken[b, 1] = colour
    taken[0, 0] = taken[0, 1] = 0
    return int(colour)


@routine
def arrange(colours: Colours, bundles: Bundles, blocks: int, free_count: int) -> Layout:
    """Deals the links into bundles, if the tables have room for the layout that it returns."""
    ends, order, places, starts = colours.ends, colours.order, colours.places, colours.starts
    total = used = points = 0
    for block in range(0, blocks, _BLOCKS_PER_SORT):
        total = _order_links(colours, block, min(block + _BLOCKS_PER_SORT, blocks), total)
    for slot in range(free_count + 1):
        colours.taken[slot, 0] = colours.taken[slot, 1] = 0
    for i in range(total):
        a, b = ends[order[i]].first, ends[order[i]].second
        colour = _take_colour(colours.taken, a * (a <= free_count), b * (b <= free_count))
        if colour == used:
            places[used], used = 0, used + 1
        colours.given[i] = colour
        places[colour] += 1
    for colour in range(used):
        starts[colour + 1] = starts[colour] + (places[colour] + LANES - 1) // LANES
        places[colour] = starts[colour] * LANES
    count = as_int(starts[used])
    if not has_room(bundles, Layout(used, count, 0)):
        return Layout(used, count, count)

    for head in bundles.heads[: count + _SPARE_BUNDLES]:
        head.pair_count = head.point_count = 0
    for i in range(total):
        head = bundles.heads[places[colours.given[i]] // LANES]
        head.links[head.pair_count] = order[i]
        head.pair_count += 1
        head.point_count = max(head.point_count, ends[order[i]].contact_count)
        places[colours.given[i]] += 1
    for head in bundles.heads[:count]:
        head.first_point = points
        points += head.point_count
    return Layout(used, count, points)


@inline
def has_room(bundles: Bundles, layout: Layout) -> bool:
    has_heads = layout.bundles + _SPARE_BUNDLES <= len(bundles.heads)
    return has_heads and layout.points <= len(bundles.points)
