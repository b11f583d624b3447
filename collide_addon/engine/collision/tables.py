"""The records that kernels read and write, and the tuples of arrays that hold them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

# What a body's shape is made of. A pair's first body never has the larger kind.
BALL, SPHERES, CONVEX, MESH = range(4)

# How a body moves: not at all, by its own animation, not until it is hit, or by the simulation.
FIXED, DRIVEN, DORMANT, FREE = range(4)

MOST_CORNERS = 64  # of one face
MOST_CONTACTS = 12  # of one pair
MOST_SHIELDS = 4
MOST_CANDIDATES = 320  # they are thinned out whenever half this room is taken


def record(**fields: Any) -> np.dtype:
    """A structured type whose fields read as attributes, compiled or not."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


REAL, INDEX, FLAG = "f8", "i4", "?"
VECTOR, QUATERNION, MATRIX = ("f8", 3), ("f8", 4), ("f8", 9)

POINT = record(at=VECTOR)

# A box and a sphere about one centre. A leaf has no child and names its piece.
NODE = record(
    centre=VECTOR,
    half=VECTOR,
    radius=REAL,
    child=INDEX,
    piece=INDEX,
    block=INDEX,  # of the leaf spheres below it, or NO_BLOCK
    cosine="f4",  # of the spread of the cone that holds its surface's normals
    sine="f4",
    axis=("f4", 3),
)
NO_BLOCK = -1

BLOCK_SIZE = 32
BLOCK = record(**dict.fromkeys("xyzr", (REAL, BLOCK_SIZE)), used="i8")  # a bit for each leaf

# A triangle or a convex solid. A triangle's three points are followed by its three wings, the far
# corners of the neighbours across its edges; `ring` holds each corner's adjacent vertices.
PIECE = record(
    centre=VECTOR,
    first_point=INDEX,
    point_count=INDEX,
    first_face=INDEX,
    face_count=INDEX,
    ring_start=(INDEX, 3),
    ring_end=(INDEX, 3),
)

# A flat convex polygon, anticlockwise about its normal.
FACE = record(normal=VECTOR, first_point=INDEX, point_count=INDEX)


class Geometry(NamedTuple):
    """All shapes, each about its centre of mass."""

    nodes: np.ndarray
    pieces: np.ndarray
    faces: np.ndarray
    points: np.ndarray
    blocks: np.ndarray


BODY = record(
    position=VECTOR,  # of the centre of mass
    velocity=VECTOR,
    spin=VECTOR,
    acceleration=VECTOR,  # from gravity and force fields
    radius=REAL,  # of the bounding sphere about the centre of mass; a ball's own radius
    swing=REAL,  # the farthest its surface moves per radian: nothing, for a ball
    bounce=REAL,
    friction=REAL,
    rolling_resistance=REAL,
    state=INDEX,
    kind=INDEX,
    slot=INDEX,  # its row among the solver's movers
    supported=FLAG,  # something holds it up against its acceleration
    crowded=FLAG,  # its island was too dense for exact impacts in the last step
    struck=FLAG,  # an impact has just changed its velocity
    dynamic=FLAG,  # it is simulated, now or later
    lightness=REAL,  # 1/kg
    support=VECTOR,  # the total force of its lasting contacts, N
    rotation=QUATERNION,
    basis=MATRIX,
    scale=REAL,
    margin=REAL,  # added around the true surface
    thickness=REAL,  # half its thinnest side
    root=INDEX,  # the tree of its leaf spheres, or of its solids and triangles
    surface_root=INDEX,  # the tree of its triangles alone, which is what spheres touch
    first_outline=INDEX,  # the points that give its box under the AABB response
    outline_count=INDEX,
    box_low=VECTOR,
    box_high=VECTOR,
    start_low=VECTOR,  # the box at the simulation's start
    start_high=VECTOR,
    latent_acceleration=VECTOR,  # what `acceleration` is whenever it is free
    free_movement=VECTOR,  # 1 for each world axis that isn't locked, else 0
    free_rotation=VECTOR,
    inertia=MATRIX,  # in its own axes, per kg
    inverse_inertia=MATRIX,
    tumbles=FLAG,  # its spin changes in free flight
    linear_damping=REAL,
    angular_damping=REAL,
    rest_time=REAL,  # s that it has stayed at the rest pose
    rest_position=VECTOR,
    rest_rotation=QUATERNION,
    travel=REAL,  # the farthest that any of its surface has got in this step
    turned=REAL,  # radians in this step
)

PAIR = record(
    first=INDEX,
    second=INDEX,
    first_contact=INDEX,
    capacity=INDEX,
    contact_count=INDEX,
    near_step=INDEX,  # the last step in which the two could meet
    met=FLAG,  # its contacts have been found at least once
    known=FLAG,  # and have been followed since
    cleared=FLAG,  # it has been seen with no surfaces meeting
    settled=FLAG,  # any overlap that the bodies met with is gone
    stale=FLAG,  # they must be found again
    tangled=FLAG,  # the bodies started through each other, and are being drawn apart
    scale_length=REAL,
    trusted=REAL,  # s for which its contacts hold
    load=VECTOR,  # the total force of its lasting contacts, N
    bed=VECTOR,  # the same, remembered through small hops
    clearance=REAL,  # all that is not a contact was at least this far apart
    least_gap=REAL,
    grace=REAL,  # how deep leaves that stand proud of a mesh set down on the other may stay
    # The first body in the second's frame when contacts were found, and when nothing had crossed.
    found_position=VECTOR,
    found_rotation=QUATERNION,
    clear_position=VECTOR,
    clear_rotation=QUATERNION,
)

CONTACT = record(
    normal=VECTOR,  # from the second body towards the first
    first_arm=VECTOR,  # from the centre of mass to the surface
    second_arm=VECTOR,
    gap=REAL,
    force=REAL,  # N along the normal, carried from step to step
    grip=VECTOR,  # friction force, N
    twist=VECTOR,  # rolling resistance, N·m
    speed=REAL,  # of approach, on arrival
    gentle=REAL,  # approach speeds up to this don't count as an impact
    due=REAL,  # s until it closes
    strikes=FLAG,  # it will close as an impact
    curved=FLAG,  # sphere on sphere: the normal follows the anchors
    first_anchor=VECTOR,  # in each body's axes: a sphere's centre, or a point of the surface
    second_anchor=VECTOR,
    own_normal=VECTOR,  # in the second body's axes
    first_radius=REAL,
    second_radius=REAL,
)

# A possible contact, in the second body's unscaled frame.
CANDIDATE = record(
    anchor=VECTOR,  # on the first body
    normal=VECTOR,
    gap=REAL,
    first_radius=REAL,
    second_radius=REAL,
    weight=REAL,
    novelty=REAL,
)

# Working space and findings for one pair at a time, in the second body's unscaled frame.
BENCH = record(
    margin=REAL,
    unit=REAL,  # the pair's scale length
    first_margin=REAL,
    second_margin=REAL,
    shift=VECTOR,  # how the first body is about to move
    turn=VECTOR,
    centre=VECTOR,  # the first body's centre of mass
    hint=VECTOR,  # a normal from last time, or zero
    floor=VECTOR,  # the normal of what one body stands on elsewhere, or zero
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
    polygons=(REAL, (2, 2 * MOST_CORNERS + 2, 3)),
)


class Workbench(NamedTuple):
    """One thread's scratch space for finding contacts."""

    bench: np.ndarray  # one BENCH
    candidates: np.ndarray
    previous: np.ndarray  # CONTACT


def new_workbench() -> Workbench:
    return Workbench(
        np.zeros(1, BENCH), np.zeros(MOST_CANDIDATES, CANDIDATE), np.zeros(MOST_CONTACTS, CONTACT)
    )


class World(NamedTuple):
    bodies: np.ndarray
    pairs: np.ndarray
    contacts: np.ndarray


# Where a body may get to in this step.
BOUNDS = record(
    centre=VECTOR,  # a sphere and a box around it at the step's start
    radius=REAL,
    reach=REAL,  # how far outside them it may go
    state=INDEX,
    low=VECTOR,
    high=VECTOR,
    roomy_centre=VECTOR,  # a larger sphere and box, which last for several steps
    roomy_radius=REAL,
    roomy_low=VECTOR,
    roomy_high=VECTOR,
    groups="u4",
    dynamic=FLAG,
    moved=FLAG,  # the larger ones have changed
    pending=FLAG,  # the body has yet to take this step
)
