"""The records that hold all shapes of a world."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.lanes import INDICES, LANES, REALS, VECTORS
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
    cluster=INDEX,  # at a curved surface's root: the one that holds it all, or NO_CLUSTER
    cosine="f4",  # of the spread of the cone that holds its surface's normals
    sine="f4",
    axis=("f4", 3),
)
NO_BLOCK = NO_NODE = NO_CLUSTER = -1

BLOCK_SIZE = 32
BLOCK = record(**dict.fromkeys("xyzr", (REAL, BLOCK_SIZE)), used="i8")  # a bit for each leaf

# Discs around a curved surface's features, or around the discs of another cluster.
CORNER, RIDGE, FACET, GROUP = range(4)
ANY_WAY = 2.0  # a spread that holds all directions
FLAT_BEND = 1e-4  # radians; an edge that bends less is no ridge
DISCS = {
    "centre": VECTORS,
    "axis": VECTORS,
    "radius": REALS,
    "rise": REALS,  # half its thickness along its axis
    "spread": REALS,  # no outward normal in it is farther from its axis than this, as a chord
}
CLUSTER = record(
    **DISCS,
    way=VECTORS,  # the direction of a ridge; zero for the others
    depth=REALS,  # of the matter behind a feature; the greatest in a group
    link=INDICES,  # a corner's or ridge's point, a facet's face, a group's cluster
    end=INDICES,  # a ridge's other point; for a group, its shape's first cluster
    kind=("u1", LANES),
    meets=(INDEX, 12),  # for each kind, a bit for each disc that it can touch; fills a cache line
)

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
    clusters: np.ndarray
