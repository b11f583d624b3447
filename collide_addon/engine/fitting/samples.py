"""Evenly spread points that stand in for the surface while the spheres find their places."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.clean import area_vectors, lengths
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
    """Gives samples of one surface at any density."""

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
        self._sharpness = 1 - lengths(np.stack(sums, axis=1)) / np.maximum(area, 1e-300) + on_rim
        self._real_vertices = np.flatnonzero(area)
        once = (start < end) | on_rim[start]
        self._edges = np.stack([start[once], end[once]], axis=1)
        self._edge_lengths = lengths(surface.vertices[end[once]] - surface.vertices[start[once]])

    def samples(self, count: int) -> Samples:
        """About `count` points: the sharpest in each cell of a grid, so that tips are kept."""
        # A surface passes through about 1.5 cells for each cell face's worth of area.
        spacing = max(np.sqrt(1.5 * self._areas.sum() / count), 1 / count)
        on_faces, faces = scatter.on_faces(*self._surface[:2], self._areas, _SCATTER * count)
        buried = np.zeros(len(faces), bool)
        find_inside(self._surface, on_faces + _LIFT * self._normals[faces], buried)
        on_edges, sharpness = self._on_edges(spacing, _SCATTER * count)
        points = np.concatenate([on_faces, on_edges])
        ranks = np.concatenate([1e-3 * (np.arange(len(faces)) * 2**0.5 % 1), sharpness])

        codes = curve_codes(points, spacing)
        order = np.argsort(codes, kind="stable")
        is_first = np.diff(codes[order], prepend=-1) != 0
        starts, cells = np.flatnonzero(is_first), np.empty(len(points), int)
        cells[order] = np.cumsum(is_first) - 1
        sharpest = np.flatnonzero(ranks == np.maximum.reduceat(ranks[order], starts)[cells])
        points = points[sharpest[np.unique(cells[sharpest], return_index=True)[1]]]

        facing = self._normals[faces] * ((self._surface.kinds[faces] != SHEET) & ~buried)[:, None]
        *sums, seen = (
            np.bincount(cells[: len(faces)], column, len(points)) for column in (*facing.T, ~buried)
        )
        normals = np.stack(sums, axis=1) / np.maximum(seen, 1)[:, None]
        weights = np.where(seen > 0, 1.0, UNSEEN)
        return Samples(points, normals, weights, box_tree(points, points, 8), float(spacing))

    def _on_edges(self, spacing: float, most: int) -> tuple[np.ndarray, np.ndarray]:
        """The vertices and points along long edges, which wires need, and how sharp each is."""
        vertices = self._surface.vertices
        points, sharpness = [vertices[self._real_vertices]], [self._sharpness[self._real_vertices]]
        sizes = self._edge_lengths * (self._edge_lengths > spacing)
        if count := min(int(sizes.sum() / spacing), most):
            edges, shares = scatter.along(sizes, count)
            start, end = self._edges[edges].T
            points.append(vertices[start] + shares[:, None] * (vertices[end] - vertices[start]))
            sharpness.append(0.5 * np.minimum(self._sharpness[start], self._sharpness[end]))
        return np.concatenate(points), np.concatenate(sharpness)
