"""Turns whatever triangles a user has into a surface that the other modules can rely on."""

from __future__ import annotations

import numpy as np

from ..maths.arrays import lengths

# Vertices merge on a grid of this many bits an axis, about the precision of Blender's floats.
_GRID_BITS = 21
_FLAT_SINE = 1e-12  # a face whose height is below this share of its length has no area


class MeshError(ValueError):
    """A mesh that cannot be used. The message reads on from the object's name."""


def weld(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Merges duplicate vertices, and drops loose ones and zero-area and repeated faces.

    What is left keeps its order, coordinates and winding. It may be nothing.
    """
    vertices = np.asarray(vertices, np.float64).reshape(-1, 3)
    triangles = np.asarray(triangles).reshape(-1, 3)
    if len(triangles) == 0:
        return np.zeros((0, 3)), np.zeros((0, 3), np.int32)
    if triangles.min() < 0 or triangles.max() >= len(vertices):
        raise MeshError("has faces that refer to missing vertices")
    vertices, triangles = drop_loose(vertices, triangles)
    if not np.abs(vertices).max() <= np.finfo(np.float32).max:
        raise MeshError("has vertices that are NaN or infinite")
    triangles = first_duplicates(vertices)[triangles]
    triangles = triangles[_has_area(vertices, triangles)]
    return drop_loose(vertices, triangles[_is_first_copy(triangles, len(vertices))])


def drop_loose(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same faces without the vertices that none of them uses."""
    used = np.zeros(len(vertices), bool)
    used[triangles] = True
    return vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles]


def area_vectors(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Each face's normal times its area."""
    first = vertices[triangles[:, 0]]
    return 0.5 * np.cross(vertices[triangles[:, 1]] - first, vertices[triangles[:, 2]] - first)


def diagonal(vertices: np.ndarray) -> float:
    """The length of the bounding box's diagonal."""
    return float(lengths(np.ptp(vertices, axis=0)))


def first_duplicates(vertices: np.ndarray) -> np.ndarray:
    offsets = vertices - vertices.min(axis=0)
    # An even number of steps puts the middle, where mirrored halves meet, inside a cell.
    cells = np.rint(offsets / (offsets.max() or 1.0) * (2**_GRID_BITS - 2)).astype(np.int64)
    keys = (cells[:, 0] << 2 * _GRID_BITS) | (cells[:, 1] << _GRID_BITS) | cells[:, 2]
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first.astype(np.int32)[inverse]


def _has_area(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    side = lengths(vertices[triangles[:, 1]] - vertices[triangles[:, 0]])
    other = lengths(vertices[triangles[:, 2]] - vertices[triangles[:, 0]])
    return lengths(area_vectors(vertices, triangles)) > _FLAT_SINE * np.maximum(side, other) ** 2


def _is_first_copy(triangles: np.ndarray, vertex_count: int) -> np.ndarray:
    corners = np.sort(triangles, axis=1).astype(np.int64)
    order = np.lexsort((corners[:, 2], corners[:, 0] * vertex_count + corners[:, 1]))
    ordered = corners[order]
    first = np.ones(len(triangles), bool)
    first[order[1:]] = (ordered[1:] != ordered[:-1]).any(axis=1)
    return first
