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


class Layout(NamedTuple):
    colours: int
    bundles: int
    points: int  # at most


@inline
def _order_links(colours: Colours, blocks: int) -> int:
    """Most contacts first, so that a bundle's pairs have about as many each. Returns how many."""
    links, tallies, total = colours.links, colours.tallies, 0
    for count in range(MOST_CONTACTS + 1):
        tallies[count] = 0
    for filling in range(2):
        for block in range(blocks):
            start = block * LINKS_PER_BLOCK
            for index in range(start, start + colours.link_counts[block]):
                if filling:
                    colours.order[tallies[links[index].contact_count]] = index
                tallies[links[index].contact_count] += 1
        for count in range(0 if filling else MOST_CONTACTS, 0, -1):
            tallies[count], total = total, total + tallies[count]
    return total


@inline
def _take_colour(taken: Any, link: Any, free_count: int) -> int:
    """The first that neither body has."""
    a, b = link.first * (link.first <= free_count), link.second * (link.second <= free_count)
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
    links, _, order, _, taken, places, starts = colours
    total, used, contacts = _order_links(colours, blocks), 0, 0
    for slot in range(free_count + 1):
        taken[slot, 0] = taken[slot, 1] = 0
    for index in order[:total]:
        link = links[index]
        link.colour = colour = _take_colour(taken, link, free_count)
        if colour == used:
            places[used], used = 0, used + 1
        contacts += link.contact_count * (1 + LANES * (places[colour] == 0))
        places[colour] += 1
    for colour in range(used):
        starts[colour + 1] = starts[colour] + (places[colour] + LANES - 1) // LANES
        places[colour] = starts[colour] * LANES
    layout = Layout(used, as_int(starts[used]), contacts // LANES)
    if not has_room(bundles, layout):
        return layout

    for index in order[:total]:
        place = places[links[index].colour]
        head = bundles.heads[place // LANES]
        head.links[place % LANES], head.pair_count = index, place % LANES + 1
        places[links[index].colour] += 1
    points = 0
    for bundle in range(layout.bundles):
        head = bundles.heads[bundle]
        head.first_point, head.point_count = points, links[head.links[0]].contact_count
        points += head.point_count
    for head in bundles.heads[layout.bundles : layout.bundles + _SPARE_BUNDLES]:
        head.pair_count = head.point_count = 0
    return layout


@inline
def has_room(bundles: Bundles, layout: Layout) -> bool:
    return layout.bundles + _SPARE_BUNDLES <= len(bundles.heads) and layout.points <= len(
        bundles.points
    )
