"""Where the cracks run: lays cells over a solid."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from mathutils.kdtree import KDTree

from ....engine.geometry.clean import diagonal
from ....engine.maths.arrays import lengths
from . import cells, rays
from .booleans import Polygons
from .cells import Cells

_SAMPLES_PER_CELL = 16
_FEWEST_SAMPLES = 4000
_PADDING = 0.0517  # share of the diagonal between the solid and the outermost walls
_BRICK = np.array([3.0, 1.5, 1.0])  # along the wall, across it, and up
_BRICK_SIZES = 200  # that are tried


@dataclass(frozen=True)
class Pattern:
    """Places and axes are the solid's."""

    count: int
    focus: np.ndarray | None = None  # round which the cells are smaller
    spread: float = 0.1  # share of the diagonal, within which they are smallest
    grain: int = 0  # the axis along which they are stretched
    stretch: float = 1.0
    up: int | None = None  # the axis along which courses are laid, if they are bricks


def cells_for(
    solid: Polygons, pattern: Pattern, random: np.random.Generator
) -> Generator[None, None, Cells]:
    low, high, size = solid.positions.min(0), solid.positions.max(0), diagonal(solid.positions)
    wanted = max(_FEWEST_SAMPLES, _SAMPLES_PER_CELL * pattern.count) * (
        1 + (pattern.focus is not None)
    )
    points, weights = yield from rays.points_inside(solid, wanted, random)
    if pattern.up is not None:
        return _bricks(points, low, high, pattern.count, pattern.up)
    if pattern.focus is not None:
        distances = lengths(points - pattern.focus)
        weights *= (1.0 + ((distances - distances.min()) / (pattern.spread * size)) ** 2) ** -1.5
    squash = np.where(np.arange(3) == pattern.grain, 1.0 / pattern.stretch, 1.0)
    seeds = _seeds(points * squash, weights, pattern.count, random)
    box = (low - _PADDING * size) * squash, (high + _PADDING * size) * squash
    found = yield from cells.voronoi(seeds, *box)
    return found._replace(walls=found.walls._replace(positions=found.walls.positions / squash))


def _seeds(
    points: np.ndarray, weights: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """One round of Lloyd's method leaves no tiny cells, and no honeycomb either."""
    chosen = np.argsort(random.exponential(size=len(points)) / weights)[:count]
    tree = KDTree(len(chosen))
    for index, point in enumerate(points[chosen].tolist()):
        tree.insert(point, index)
    tree.balance()
    owners = np.unique([tree.find(point)[1] for point in points.tolist()], return_inverse=True)[1]
    sums = [np.bincount(owners, weights * column) for column in points.T]
    return np.column_stack(sums) / np.bincount(owners, weights)[:, None]


def _bricks(points: np.ndarray, low: np.ndarray, high: np.ndarray, count: int, up: int) -> Cells:
    """Whole bricks and courses fit the box, in the size of which nearest to `count` hold matter."""
    axes = [*sorted({0, 1, 2} - {up}, key=lambda axis: low[axis] - high[axis]), up]
    extents, shares = (high - low)[axes], ((points - low) / (high - low))[:, axes]
    most = extents / _BRICK / (extents / _BRICK).max()
    best, least_miss = np.ones(3, int), np.inf
    scales = np.geomspace(1.0, count, _BRICK_SIZES)
    for counts in np.unique(np.maximum(np.rint(np.outer(scales, most)), 1).astype(int), axis=0):
        halves = counts * (2, 2, 1)
        blocks = np.clip((shares * halves).astype(int), 0, halves - 1)
        filled = len(np.unique(cells.brick_numbers(blocks, counts) @ (1, 1 << 20, 1 << 40)))
        if abs(filled - count) < least_miss:
            best, least_miss = counts, abs(filled - count)
        if filled >= count:
            break
    planes, padding = [], _PADDING * lengths(high - low)
    for axis, halves in zip(axes, best * (2, 2, 1)):
        inner = np.linspace(low[axis], high[axis], halves + 1)[1:-1]
        planes.append(np.array([low[axis] - padding, *inner, high[axis] + padding]))
    found = cells.bricks(planes, best)
    walls = found.walls._replace(positions=found.walls.positions[:, np.argsort(axes)])
    if np.linalg.det(np.eye(3)[axes]) < 0.0:
        walls = walls._replace(
            corner_vertices=walls.corner_vertices.reshape(-1, 4)[:, ::-1].ravel()
        )
    return found._replace(walls=walls)
