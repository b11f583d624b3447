"""One thread's working space for finding a pair's contacts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.lanes import LANES, REALS, aligned_zeros
from ..maths.structs import FLAG, INDEX, MATRIX, REAL, VECTOR, record
from ..shapes.tables import CLUSTER, DISCS, GROUP, MOST_CORNERS
from ..world.bodies import MODEL
from ..world.pairs import CONTACT, MOST_CONTACTS

MOST_SHIELDS = 4
BATCH = 16  # clusters that are opened together
_MOST_PENDING = 4 * BATCH * LANES**2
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
    triangle=INDEX,  # of a skin
    on_first=FLAG,  # the normal turns with the first body
    is_doubtful=FLAG,  # it is deep, and was not seen to sink in
)

# One body, the guest, in the unscaled frame of the other, the host.
VIEW = record(
    basis=MATRIX,
    origin=VECTOR,
    scale=REAL,
    clear_basis=MATRIX,  # where it was last on its own side of the host
    clear_origin=VECTOR,
    size=REAL,  # of the host's unit in the query's frame
    guest_is_first=FLAG,
)

# A cluster of the guest's in that frame, and how far each disc must look.
MOVED = record(**DISCS, ahead=REALS, behind=REALS)

# Working space and findings for one pair at a time, in the second body's unscaled frame.
QUERY = record(
    margin=REAL,
    unit=REAL,  # the pair's scale length
    depth_unit=REAL,  # and its depth scale
    on_first=FLAG,  # for the candidates being added
    triangle=INDEX,  # likewise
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
    padding=REAL,  # the distance at which features touch
    lean=REAL,  # radians by which they may miss facing each other
    sunk=REAL,  # how deep they were last time
    deepest=REAL,  # that they are looked for, besides how far they have come since
    on_tile=FLAG,  # the polygon at hand is flush with the floor
    # How the guest stands and moves in the host's frame, in the 32 bits that lanes take.
    basis=("f4", 9),
    past_basis=("f4", 9),  # what it has changed by since the last clear pose
    **dict.fromkeys(("origin", "past_shift", "next_shift", "next_turn"), ("f4", 3)),
    **dict.fromkeys(("scale", "past_chord", "next_chord"), "f4"),
    **dict.fromkeys(("least_ahead", "most_ahead", "least_behind", "spill", "tiny"), "f4"),
    # Rows of a guest's cluster, its lane or slot, a host's cluster or disc, and the lanes met.
    pending=(INDEX, (_MOST_PENDING, 4)),
    opened=(INDEX, (BATCH * LANES + 1, 4)),
    close=(INDEX, (BATCH * LANES**2 + 1, 5)),  # of features; the guest's slot comes last
    stack=(INDEX, (256, 2)),
    thread=INDEX,  # whose patch it fills
    skin_stack=(INDEX, 64),
    skin_depth=INDEX,
    own_travel=REAL,  # how far the two rigid motions may close a gap to a skin
    skin_travel=REAL,  # and how far its deforming may
    simplex=(REAL, (4, 3)),
    simplex_origin=(REAL, (4, 3)),
    polygons=(REAL, (3, 2 * MOST_CORNERS + 2, 3)),  # two to clip between, and one to clip to
)


class QueryScratch(NamedTuple):
    """One thread's scratch space for finding contacts."""

    query: np.ndarray  # one QUERY
    candidates: np.ndarray
    previous: np.ndarray  # CONTACT
    views: np.ndarray  # VIEW of the first body, and of the second
    moved: np.ndarray
    loose: np.ndarray  # a CLUSTER for the features of a polygon, and one that holds it
    patched: np.ndarray  # the MODEL of a skin, with this thread's patch for its shape


def new_query_scratch(thread: int = 0) -> QueryScratch:
    query = np.zeros(1, QUERY)
    query["thread"] = thread
    views = np.zeros(2, VIEW)
    views["guest_is_first"][0] = True
    loose = aligned_zeros(2, CLUSTER)
    loose["kind"][1] = GROUP
    return QueryScratch(
        query,
        np.zeros(MOST_CANDIDATES + 1, CANDIDATE),
        np.zeros(MOST_CONTACTS, CONTACT),
        views,
        aligned_zeros(BATCH, MOVED),
        loose,
        np.zeros(1, MODEL),
    )
