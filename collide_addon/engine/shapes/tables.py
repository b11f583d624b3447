"""The records that hold all shapes of a world."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.structs import INDEX, REAL, VECTOR, record

MOST_CORNERS = 64  # of one face

# At a polygon's corner, the points from `ring_start` to `ring_end` are the adjacent vertices.
POINT = record(at=VECTOR, ring_start=INDEX, ring_end=INDEX)

# A box and a sphere about one centre. A leaf has no child and names its piece.
NODE = record(
    centre=VECTOR,
    half=VECTOR,
    radius=REAL,
    child=INDEX,
    piece=INDEX,
    block=INDEX,  # of the leaf spheres below it, or NO_BLOCK
    inner=INDEX,  # the tree of the facets inside a round envelope, or NO_NODE
    cosine="f4",  # of the spread of the cone that holds its surface's normals
    sine="f4",
    axis=("f4", 3),
)
NO_BLOCK = NO_NODE = -1

BLOCK_SIZE = 32
BLOCK = record(**dict.fromkeys("xyzr", (REAL, BLOCK_SIZE)), used="i8")  # a bit for each leaf

# A polygon has one face, and its corners are followed by as many wings. A convex solid has more.
# A round envelope has none: each point is a ring's radius and height, and 1 if the band from it to
# the next is true surface.
PIECE = record(
    centre=VECTOR,
    first_point=INDEX,
    point_count=INDEX,
    first_face=INDEX,
    face_count=INDEX,
    axis=VECTOR,  # of a round envelope, through the origin
    wall=REAL,  # what is deeper in it than this may be in a hollow
)

# A flat convex polygon, anticlockwise about its normal.
FACE = record(normal=VECTOR, first_point=INDEX, point_count=INDEX)


class ShapeTables(NamedTuple):
    """All shapes, each about its centre of mass."""

    nodes: np.ndarray
    pieces: np.ndarray
    faces: np.ndarray
    points: np.ndarray
    blocks: np.ndarray
