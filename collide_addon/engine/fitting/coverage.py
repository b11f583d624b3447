"""Finds what a set of spheres leaves uncovered, for checking edits by hand. Plain NumPy."""

from __future__ import annotations

import numpy as np

from ..geometry.clean import area_vectors, diagonal
from ..maths.arrays import lengths
from .boxes import CURVE_BITS, curve_codes
from .scatter import on_faces

_AREA_POINTS = 30_000
_MOST_VERTICES = 100_000
_BATCH = 1024  # points tested together against the spheres that reach their box


class Coverage:
    """Tests a welded mesh at its vertices and at points spread evenly by area."""

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        areas = lengths(area_vectors(vertices, triangles))
        spread = on_faces(vertices, triangles, areas, _AREA_POINTS)[0]
        points = np.concatenate([spread, vertices[:: 1 + len(vertices) // _MOST_VERTICES]])
        size = diagonal(vertices)
        order = np.argsort(curve_codes(points, size / 2**CURVE_BITS))
        self._points, self._by_area = points[order], order < len(spread)
        self._slack = 1e-6 * size  # the rounding of a value typed into Blender

    def gaps(self, spheres: np.ndarray) -> np.ndarray:
        """The points of the mesh that no sphere covers."""
        return self._points[~is_within(self._points, spheres, self._slack)]

    def uncovered(self, spheres: np.ndarray) -> float:
        """The share of the area that no sphere covers. A bare vertex is enough to be above 0."""
        bare = ~is_within(self._points, spheres, self._slack)
        return max(int((bare & self._by_area).sum()), int(bare.any())) / _AREA_POINTS


def is_within(points: np.ndarray, spheres: np.ndarray, slack: float) -> np.ndarray:
    """Which points are in some sphere enlarged by `slack`. Quickest if neighbours are adjacent."""
    within = np.zeros(len(points), bool)
    centres, radii = spheres[:, :3], spheres[:, 3] + slack
    for first in range(0, len(points), _BATCH):
        batch = points[first : first + _BATCH]
        near = lengths(centres - np.clip(centres, batch.min(axis=0), batch.max(axis=0))) <= radii
        offsets, others = batch - batch[0], centres[near] - batch[0]
        limits = radii[near] ** 2 - lengths(others) ** 2
        powers = (lengths(offsets) ** 2)[:, None] - 2 * offsets @ others.T
        within[first : first + _BATCH] = (powers <= limits).any(axis=1)
    return within
