"""Recognises the convex solids in a mesh and merges their triangles into flat faces."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.clean import area_vectors, diagonal
from ..geometry.polygons import sums_by
from ..geometry.topology import components, sides_of
from ..maths.arrays import lengths
from ..world.tolerances import SIMPLIFY
from .tables import MOST_CORNERS

_COPLANAR = 1.0 - 5e-7  # cosine; a thousandth of a radian is above the noise of Blender's floats
_MOST_PLANES = 1024  # tested for convexity; a denser mesh is sampled


class Solid(NamedTuple):
    vertices: np.ndarray
    normals: np.ndarray  # of the faces, outward
    corners: np.ndarray  # (n, 3) of all faces in turn, each anticlockwise
    corner_counts: np.ndarray

    def depth_of(self, points: np.ndarray) -> np.ndarray:
        """How far inside each point is; negative outside."""
        on_face = self.corners[np.cumsum(self.corner_counts) - self.corner_counts]
        return ((on_face * self.normals).sum(axis=1) - points @ self.normals.T).min(axis=1)


def convex_solid(vertices: np.ndarray, triangles: np.ndarray) -> Solid | None:
    """The solid that one connected part bounds, if the part is closed and convex."""
    sides = sides_of(triangles)
    if len(triangles) < 4 or (sides.sharing != 2).any():
        return None
    size, middle = diagonal(vertices), vertices.mean(axis=0)
    vectors = area_vectors(vertices, triangles)
    heights = np.einsum("ij,ij->i", vertices[triangles[:, 0]] - middle, vectors)
    vectors *= np.sign(heights)[:, None]
    areas = lengths(vectors)
    if not (np.abs(heights) > 1e-6 * size * areas).all():
        return None
    normals, heights = vectors / areas[:, None], np.abs(heights) / areas
    stride = -(-len(triangles) // _MOST_PLANES)
    outside = ((vertices - middle) @ normals[::stride].T).max(axis=0) - heights[::stride]
    # A dent matters in proportion to the solid's thickness, not only its length.
    if outside.max() > min(2 * SIMPLIFY * size, 0.05 * heights.min()):
        return None

    one, other = sides.pairs.T // 3
    flat = np.einsum("ij,ij->i", normals[one], normals[other]) > _COPLANAR
    face_of = np.unique(components(len(triangles), one[flat], other[flat]), return_inverse=True)[1]
    face_normals = sums_by(face_of, vectors)
    face_normals = face_normals / lengths(face_normals)[:, None]
    rim = sides.pairs[face_of[one] != face_of[other]].ravel()
    keys = np.tile(face_of[rim // 3].astype(np.int64) << 32, 2)
    keys = np.unique(keys | np.concatenate([sides.start[rim], sides.end[rim]]))
    return Solid(
        vertices, face_normals, *_loops(vertices[keys & 0xFFFFFFFF], keys >> 32, face_normals)
    )


def _loops(
    corners: np.ndarray, face_of: np.ndarray, normals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Orders each face's corners, given grouped by face, and thins out the longest loops."""
    counts = np.bincount(face_of)
    starts = np.cumsum(counts) - counts
    spokes = corners - (np.add.reduceat(corners, starts) / counts[:, None])[face_of]
    across = spokes[starts][face_of]
    up = np.cross(normals[face_of], across)
    angles = np.arctan2((spokes * up).sum(axis=1), (spokes * across).sum(axis=1))
    rank = np.arange(len(corners)) - starts[face_of]
    kept = rank % (-(-counts // MOST_CORNERS))[face_of] == 0
    return corners[np.lexsort((angles, face_of))][kept], np.bincount(face_of[kept])
