"""The pile solver's working records.

A *bundle* is up to sixteen pairs of one colour, one in each lane. Its *points* hold their first
contacts, their second, and so on. Masses are in units of one member's, which suits 32 bits.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.lanes import INDICES, LANES, REALS, ROW_WIDTH, VECTORS, aligned_zeros
from ..maths.structs import FLAG, INDEX, REAL, record

LINKS_PER_BLOCK = 64
SPARE_SLOTS = 512  # take what is written for fixed bodies, spread so that threads share none

# A pair that has contacts.
LINK = record(
    first=INDEX,  # slots; 0 is everything fixed
    second=INDEX,
    contact_count=INDEX,
    sleeper=INDEX,  # the row of a body that is asleep, or -1
    pair=INDEX,
    first_contact=INDEX,
    friction="f4",
    bounce="f4",
    lever="f4",  # of rolling resistance
    cold_gap="f4",  # a contact that is open by more starts from no force
    least_force="f4",  # that is more than rounding
    depth_scale="f4",
    surface_moves=FLAG,
    easing=FLAG,  # its overlap is removed by moving the bodies, not by a spring
)

# The part of a link that colouring reads.
ENDS = record(first=INDEX, second=INDEX, contact_count=INDEX)

BUNDLE = record(
    pair_count=INDEX,
    first_point=INDEX,
    point_count=INDEX,
    eases=FLAG,  # some pair does
    resists_rolling=FLAG,
    surface_moves=FLAG,
    has_sleepers=FLAG,
    is_struck=FLAG,
    is_bruised=FLAG,  # see `stiffness.py` for these five
    is_crushed=FLAG,
    pressed=INDEX,
    strained=INDEX,
    overloaded=INDEX,
    links=INDICES,
)

# One side of a bundle.
_SIDE = record(
    slots=INDICES,
    written=INDICES,  # the same, but a spare slot for a body that nothing can move
    inverse_mass=VECTORS,  # along each world axis
    inverse_moments=VECTORS,  # the diagonal of the inverse inertia
    inverse_products=VECTORS,  # and its yz, zx and xy
)
SIDES = record(first=_SIDE, second=_SIDE, friction=REALS)

# What few sweeps read lies apart, so that the others need not stream through it.
BUNDLE_EXTRAS = record(
    bounce=REALS,
    lever=REALS,
    rolling_mass=REALS,
    least_force=REALS,
    depth_scale=REALS,
    easing=REALS,  # 1 or 0
    carriers=INDICES,  # the slot whose spin carries both bodies round, if any
    carried=VECTORS,  # their relative velocity from that
    drift=VECTORS,  # added to the relative velocity, as they go round
    load=VECTORS,  # N
)

POINT = record(
    normal=VECTORS,
    first_arm=VECTORS,
    second_arm=VECTORS,
    latest_gap=REALS,
    normal_mass=REALS,
    normal_impulse=REALS,
    gap=REALS,  # as the span began
    response=VECTORS,  # change of relative velocity per unit of normal impulse
    tangent_mass=REALS,
    friction_impulse=VECTORS,
    total=REALS,  # normal impulse over the span
)
POINT_EXTRAS = record(
    arrival=REALS,  # speed, if it closes as an impact
    least_impulse=REALS,
    rolling_impulse=VECTORS,
)
POINT_SURFACE = record(velocity=VECTORS, turn=REALS)  # only in bundles whose surfaces move

# What holds for all of one span.
SPAN = record(
    length=REAL,  # s
    substep=REAL,
    usual_substep=REAL,
    damping_ratio=REAL,
    mass_unit=REAL,  # kg
    ease_apart=REAL,  # m/s
    eased=REAL,  # m by the end of this substep
    carried_for=REAL,  # s in this substep
    free_count=INDEX,  # the slots that contacts move
    member_count=INDEX,  # with the stand-ins; any later slot is a sleeper, which lends its mass
    is_driven=FLAG,
    moves_surface=FLAG,
    use_boxes=FLAG,
    eases_all=FLAG,  # so many pairs are eased that they would drive the others' springs
    is_rebounding=FLAG,
)


class Motions(NamedTuple):
    """A row for each slot: three linear numbers, three angular ones, and two spare."""

    velocities: np.ndarray
    shifts: np.ndarray  # since contacts were measured
    unaided: np.ndarray  # the velocity before contacts acted in this substep
    falls: np.ndarray  # what gravity and fields add in a substep
    decays: np.ndarray  # the share that damping leaves in one
    inverse_masses: np.ndarray  # and then the least give that a contact may have
    inverse_inertias: np.ndarray  # moments and products
    supports: np.ndarray  # the force of its contacts, and then how many pairs touched it


class Bundles(NamedTuple):
    """In order of colour. No two pairs of one colour can move the same body."""

    heads: np.ndarray  # BUNDLE
    sides: np.ndarray
    extras: np.ndarray
    points: np.ndarray
    point_extras: np.ndarray
    surfaces: np.ndarray  # of each point


class Colours(NamedTuple):
    links: np.ndarray  # those of each block of pairs, from the block's start
    ends: np.ndarray
    link_counts: np.ndarray  # of each block
    order: np.ndarray  # of links, those with most contacts first
    given: np.ndarray  # the colour of each in that order
    tallies: np.ndarray  # of links, by their number of contacts
    taken: np.ndarray  # for each slot, a bit for each colour; and the last colour beyond those
    places: np.ndarray  # for each colour, its size and then its next lane
    starts: np.ndarray  # each colour's first bundle


def new_motions(bodies: int) -> Motions:
    rows = 2 * (bodies // 2 + 1) + SPARE_SLOTS
    return Motions(*(aligned_zeros(rows, ("f4", ROW_WIDTH)) for _ in Motions._fields))


def new_bundles(bundles: int, points: int) -> Bundles:
    return Bundles(
        *(aligned_zeros(bundles, each) for each in (BUNDLE, SIDES, BUNDLE_EXTRAS)),
        *(aligned_zeros(points, each) for each in (POINT, POINT_EXTRAS, POINT_SURFACE)),
    )


def new_colours(bodies: int, pairs: int) -> Colours:
    most_colours = pairs + 4 * LANES + 2
    return Colours(
        np.zeros(pairs, LINK),
        np.zeros(pairs, ENDS),
        np.zeros(pairs // LINKS_PER_BLOCK + 1, np.int32),
        np.zeros(pairs, np.int32),
        np.zeros(pairs, np.int32),
        np.zeros(4 * LANES, np.int32),
        np.zeros((bodies + 1, 2), np.int64),
        np.zeros(most_colours, np.int32),
        np.zeros(most_colours, np.int32),
    )
