"""Evenly spread points that stand in for the surface while the spheres find their places."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.clean import area_vectors
from ..maths.arrays import lengths
from . import scatter
from .boxes import BoxTree, box_tree, curve_codes
from .surface import CAP, SHEET, Surface, find_inside

_SCATTER = 3  # points scattered for each one that is kept
_LIFT = 1e-4  # a point is buried if it is still inside this far above its face
UNSEEN = 0.02  # the weight of a point that must be covered but is no part of the outer surface


class Samples(NamedTuple):
    points: np.ndarray  # (n, 3)
    normals: np.ndarray  # (n, 3) mean outward normal round each; short on sheets and thin walls
    weights: np.ndarray  # 1 or UNSEEN
    tree: BoxTree
    spacing: float


class Sampler:
    """Gives samples of one surface at any density.

    It chooses them among marks: rows of position, normal and sharpness.
    """

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        vectors = area_vectors(surface.vertices, surface.triangles)
        self._areas = lengths(vectors)
        self._normals = vectors / np.maximum(self._areas, 1e-300)[:, None]

        real, count = surface.kinds != CAP, len(surface.vertices)
        start, end = surface.triangles[real].ravel(), surface.triangles[real][:, [1, 2, 0]].ravel()
        *sums, area = (
            np.bincount(start, np.repeat(column[real], 3), count)
            for column in (*vectors.T, self._areas)
        )
        # Round an inner vertex, those that follow it in its faces are those that precede it.
        on_rim = np.bincount(start, end, count) != np.bincount(end, start, count)
        normals = np.stack(sums, axis=1) / np.maximum(area, 1e-300)[:, None]
        self._vertices = np.column_stack([surface.vertices, normals, 1 - lengths(normals) + on_rim])
        self._real_vertices = np.flatnonzero(area)
        once = (start < end) | on_rim[start]
        self._edges = np.stack([start[once], end[once]], axis=1)
        self._edge_lengths = lengths(surface.vertices[end[once]] - surface.vertices[start[once]])

    def samples(self, count: int) -> Samples:
        """About `count` points: the sharpest in each cell of a grid, so that tips are kept."""
        # A surface passes through about 1.5 cells for each cell face's worth of area.
        spacing = max(np.sqrt(1.5 * self._areas.sum() / count), 1 / count)
        on_faces, faces = scatter.on_faces(*self._surface[:2], self._areas, _SCATTER * count)
        ranks = 1e-3 * (np.arange(len(faces)) * 2**0.5 % 1)
        on_faces = np.column_stack([on_faces, self._normals[faces], ranks])
        marks = np.concatenate([on_faces, self._on_edges(spacing, _SCATTER * count)])
        ranks = marks[:, 6]

        codes = curve_codes(marks[:, :3], spacing)
        order = np.argsort(codes, kind="stable")
        is_first = np.diff(codes[order], prepend=-1) != 0
        starts, cells = np.flatnonzero(is_first), np.empty(len(marks), int)
        cells[order] = np.cumsum(is_first) - 1
        sharpest = np.flatnonzero(ranks == np.maximum.reduceat(ranks[order], starts)[cells])
        marks = marks[sharpest[np.unique(cells[sharpest], return_index=True)[1]]]

        points, buried = marks[:, :3].copy(), self._is_buried(on_faces)
        facing = self._normals[faces] * ((self._surface.kinds[faces] != SHEET) & ~buried)[:, None]
        *sums, seen = (
            np.bincount(cells[: len(faces)], column, len(points)) for column in (*facing.T, ~buried)
        )
        normals = np.stack(sums, axis=1) / np.maximum(seen, 1)[:, None]
        weights = np.where((seen > 0) & ~self._is_buried(marks), 1.0, UNSEEN)
        return Samples(points, normals, weights, box_tree(points, points, 8), float(spacing))

    def _is_buried(self, marks: np.ndarray) -> np.ndarray:
        buried = np.zeros(len(marks), bool)
        find_inside(self._surface, marks[:, :3] + _LIFT * marks[:, 3:6], buried)
        return buried

    def _on_edges(self, spacing: float, most: int) -> np.ndarray:
        """Marks at the vertices and along long edges, which wires need."""
        marks = [self._vertices[self._real_vertices]]
        sizes = self._edge_lengths * (self._edge_lengths > spacing)
        if count := min(int(sizes.sum() / spacing), most):
            edges, shares = scatter.along(sizes, count)
            start, end = self._vertices[self._edges[edges].T]
            marks.append(start + shares[:, None] * (end - start))
            marks[1][:, 6] = 0.5 * np.minimum(start[:, 6], end[:, 6])
        return np.concatenate(marks)
