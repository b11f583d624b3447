"""One thread's working space for finding a pair's contacts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.structs import FLAG, INDEX, REAL, VECTOR, record
from ..shapes.tables import MOST_CORNERS
from ..world.pairs import CONTACT, MOST_CONTACTS

MOST_SHIELDS = 4
MOST_CANDIDATES = 320  # they are thinned out whenever half this room is taken


# A possible contact, in the second body's unscaled frame.
CANDIDATE = record(
    anchor=VECTOR,  # on the first body
    normal=VECTOR,
    gap=REAL,
    first_radius=REAL,
    second_radius=REAL,
    weight=REAL,
    novelty=REAL,
    on_first=FLAG,  # the normal turns with the first body
)

# Working space and findings for one pair at a time, in the second body's unscaled frame.
QUERY = record(
    margin=REAL,
    unit=REAL,  # the pair's scale length
    depth_unit=REAL,  # and its depth scale
    on_first=FLAG,  # for the candidates being added
    first_margin=REAL,
    second_margin=REAL,
    shift=VECTOR,  # how the first body is about to move
    turn=VECTOR,
    centre=VECTOR,  # the first body's centre of mass
    hint=VECTOR,  # a normal from last time, or zero
    floor=VECTOR,  # the normal of what one body stands on elsewhere, or zero
    trip_cosine=REAL,  # a normal nearer to that one than this is no side of a tile
    level=FLAG,  # the pieces at hand are flush with that floor
    known_depth=REAL,  # of the overlap last time, if slight
    spacing=REAL,
    slack=REAL,  # the part of the margin that is there even at rest
    clearance=REAL,
    skipped=REAL,  # the least gap passed over because it is not closing
    parting=FLAG,  # the bodies may be right through each other
    crossed=FLAG,  # something has passed through a triangle
    way_back=VECTOR,  # and must go back this way
    candidate_count=INDEX,
    work="i8",  # a deterministic measure of time spent, in units of about one sphere test
    longest_lever=REAL,  # on which turning can bring the surfaces together
    shielding=FLAG,  # there is enough surface to search for shields to pay
    shield_count=INDEX,
    shield_normals=(REAL, (MOST_SHIELDS, 3)),
    shield_points=(REAL, (MOST_SHIELDS, 3)),
    shield_gaps=(REAL, MOST_SHIELDS),
    shield_turns=(REAL, MOST_SHIELDS),
    stack=(INDEX, (256, 2)),
    simplex=(REAL, (4, 3)),
    simplex_origin=(REAL, (4, 3)),
    polygons=(REAL, (3, 2 * MOST_CORNERS + 2, 3)),  # two to clip between, and one to clip to
)


class QueryScratch(NamedTuple):
    """One thread's scratch space for finding contacts."""

    query: np.ndarray  # one QUERY
    candidates: np.ndarray
    previous: np.ndarray  # CONTACT


def new_query_scratch() -> QueryScratch:
    return QueryScratch(
        np.zeros(1, QUERY),
        np.zeros(MOST_CANDIDATES + 1, CANDIDATE),
        np.zeros(MOST_CONTACTS, CONTACT),
    )
