"""The records that hold all shapes of a world."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.structs import INDEX, REAL, VECTOR, record

MOST_CORNERS = 64  # of one face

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


class ShapeTables(NamedTuple):
    """All shapes, each about its centre of mass."""

    nodes: np.ndarray
    pieces: np.ndarray
    faces: np.ndarray
    points: np.ndarray
    blocks: np.ndarray
