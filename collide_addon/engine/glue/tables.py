"""The records of glue. Vectors are as they lie at the simulation's start, unless said otherwise."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.structs import FLAG, INDEX, MATRIX, QUATERNION, REAL, VECTOR, record

NO_CARRIER = -1
NODES_PER_MEMBER = 4  # two for each of a chunk's two trees
_RANGE = (INDEX, 2)

# What is known of each body, glued or not.
MEMBER = record(
    position=VECTOR,  # of its centre of mass
    rotation=QUATERNION,
    inertia=MATRIX,  # per kg
    assembly=INDEX,  # the lowest piece that bonds join it to at the start, or -1 if it is no piece
    is_anchor=FLAG,  # a collider that pieces are glued to
    # Its second shape, which lies as it starts and is shifted to suit its chunk.
    root=INDEX,
    surface_root=INDEX,
    nodes=_RANGE,
    pieces=_RANGE,
    points=_RANGE,
    margin=REAL,
    spare_nodes=INDEX,  # the first that it gives to its chunk's trees
    # The others follow from which bonds hold.
    home=INDEX,  # the row that moves it: its chunk's leader's, or its own
    arm=VECTOR,  # from its home's centre of mass
    row_position=VECTOR,  # the pose that what now fills its row had at the start
    row_rotation=QUATERNION,
    fellows=INDEX,  # in the chunk that fills its row; 0 if it has the row to itself
    next_fellow=INDEX,  # in its chunk, or -1
)

# What the future depends on, for each body.
GRIP = record(
    leader=INDEX,  # the lowest piece that bonds join it to
    carrier=INDEX,  # the body that holds it through bonds, or NO_CARRIER
    is_holder=FLAG,  # it keeps to its own animation, and holds what is glued to it
    is_changed=FLAG,  # its bonds have changed since their loads were last weighed
    crushed_for=REAL,  # s for which it still passes through the hole that it was punched out of
    last_load=(REAL, 6),  # force and torque of its contacts, as the last frame ended
    steady_load=(REAL, 6),  # the lesser of that and the one before
)

BOND_MODEL = record(
    first=INDEX,  # rows of the body tables
    second=INDEX,
    id=INDEX,  # its row in the snapshot
    point=VECTOR,
    normal=VECTOR,
    area=REAL,
)
BOND_STATE = record(broken=FLAG)


class Templates(NamedTuple):
    """Where the rows of the members' second shapes lie about their own centres of mass."""

    nodes: np.ndarray  # (n, 3)
    pieces: np.ndarray
    points: np.ndarray  # (n, 4); the last is 0 for a direction, which is never shifted


class Graph(NamedTuple):
    """Body i has the bonds `listed[starts[i] : starts[i + 1]]`."""

    bonds: np.ndarray  # BOND_MODEL
    states: np.ndarray  # BOND_STATE
    starts: np.ndarray
    listed: np.ndarray
