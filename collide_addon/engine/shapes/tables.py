"""The records that hold all shapes of a world."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.lanes import INDICES, LANES, REALS, VECTORS
from ..maths.structs import FLAG, INDEX, REAL, VECTOR, record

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
    triangle=INDEX,  # in a patch: the skin's that it stands for
)

# A flat convex polygon, anticlockwise about its normal.
FACE = record(normal=VECTOR, first_point=INDEX, point_count=INDEX)


# The surface of a collider that deforms is a skin: see `skins.py`.
MOST_PIECES = 32  # between a frame's samples
NO_VERTEX = -1
SKIN_LEAF, PATCH = 4, 256  # the most triangles in each
MOST_NEIGHBOURS = 16  # of a vertex, that are asked whether it is a summit
TRIANGLE = record(
    corners=(INDEX, 3),
    wings=(INDEX, 3),  # the vertex across the edge from each corner, or NO_VERTEX
    rings=(INDEX, (3, 2)),  # where each corner's neighbours start and end
    is_solid=FLAG,  # it is in a closed part, and faces outwards
)
# All that something sweeps in a frame, and a bound on how far it moves from sample to sample.
_SWEPT = {"low": VECTOR, "high": VECTOR, "speed": REAL}
SWEPT_BOX = record(**_SWEPT)
SKIN_NODE = record(**_SWEPT, child=INDEX, first=INDEX, triangles=INDEX)


class Skins(NamedTuple):
    samples: np.ndarray  # (samples, vertices, 3) of the present frame
    nodes: np.ndarray
    triangles: np.ndarray
    rings: np.ndarray


NO_SKINS = Skins(
    np.zeros((1, 0, 3), np.float32),
    np.zeros(0, SKIN_NODE),
    np.zeros(0, TRIANGLE),
    np.zeros(0, "i4"),
)


class ShapeTables(NamedTuple):
    """All shapes, each about its centre of mass."""

    nodes: np.ndarray
    pieces: np.ndarray
    faces: np.ndarray
    points: np.ndarray
    blocks: np.ndarray
    clusters: np.ndarray
    skins: Skins = NO_SKINS
