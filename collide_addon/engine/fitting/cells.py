"""Shares the surface out among the spheres by their power diagram.

The power of a point p for a sphere is |p - c|² - r², and each point belongs to the sphere for which
it is least. A point is covered exactly when its own sphere covers it. The border between two cells
is a plane, so a cell's part of a triangle is a convex polygon, and a sphere covers all of its part
if it covers the corners.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.nearest import squared_distance
from ..jit import inline, kernel, routine
from ..maths.vector import Vec, dot
from .boxes import BoxTree
from .samples import Samples
from .surface import CAP, Surface, corners_of, put_row, row

_SLOTS = 128  # corners kept for each sphere, hashed by place, so that memory is bounded


class Rivals(NamedTuple):
    """The spheres that may own something in each box on the way down to a leaf."""

    spheres: np.ndarray  # a row for all, one for each level of the tree, and one for a face
    counts: np.ndarray
    powers: np.ndarray  # (spheres, 3) scratch


def new_rivals(tree: BoxTree, spheres: int) -> Rivals:
    rows = tree.depth + 3
    return Rivals(
        np.tile(np.arange(spheres), (rows, 1)), np.full(rows, spheres), np.zeros((spheres, 3))
    )


@inline
def power(spheres: np.ndarray, index: int, point: Vec) -> float:
    return squared_distance(point, row(spheres, index)) - spheres[index, 3] * spheres[index, 3]


@routine
def _narrow(tree: BoxTree, spheres: np.ndarray, rivals: Rivals, leaf: int) -> int:
    """Fills row depth + 1 of the rivals and returns their number. Leaves must come in order."""
    for level in range(tree.depth + 1):
        below = tree.depth - level
        if leaf & ((1 << below) - 1):
            continue  # the same box as for the leaf before
        node = (1 << level) + (leaf >> below)
        middle, half = row(tree.middles, node), row(tree.halves, node)
        least, best = math.inf, 0
        for i in range(rivals.counts[level]):
            value = power(spheres, rivals.spheres[level, i], middle)
            rivals.powers[i, 0] = value
            if value < least:
                least, best = value, rivals.spheres[level, i]
        kept, centre = 0, row(spheres, best)
        for i in range(rivals.counts[level]):
            sphere = rivals.spheres[level, i]
            apart = row(spheres, sphere) - centre
            swing = 2.0 * dot(Vec(abs(apart.x), abs(apart.y), abs(apart.z)), half)
            rivals.spheres[level + 1, kept] = sphere
            kept += rivals.powers[i, 0] - least <= swing
        rivals.counts[level + 1] = kept
    return rivals.counts[tree.depth + 1]


@routine
def find_owners(samples: Samples, spheres: np.ndarray, rivals: Rivals, owners: np.ndarray) -> None:
    tree = samples.tree
    for leaf in range(1 << tree.depth):
        count = _narrow(tree, spheres, rivals, leaf)
        for index in range(tree.starts[leaf], tree.starts[leaf + 1]):
            point, least = row(samples.points, index), math.inf
            for i in range(count):
                sphere = rivals.spheres[tree.depth + 1, i]
                value = power(spheres, sphere, point)
                if value < least:
                    least, owners[index] = value, sphere


class Corners(NamedTuple):
    """Corners of the cells' polygons. Of those close together, only the farthest out is listed."""

    points: np.ndarray  # (n, 3)
    owners: np.ndarray
    radii: np.ndarray  # per sphere: the least that covers all of its cell, or 0 if that is empty


def cell_corners(surface: Surface, spheres: np.ndarray, spacing: float) -> Corners:
    points, squares = np.empty((len(spheres) * _SLOTS, 3)), np.zeros((len(spheres), _SLOTS))
    polygons = np.empty((4 * len(spheres) + 12, 3))
    rivals = new_rivals(surface.tree, len(spheres))
    _find_corners(surface, spheres, rivals, polygons, 1 / spacing, points, squares)
    used = np.flatnonzero(squares)
    return Corners(points[used], used // _SLOTS, np.sqrt(squares.max(axis=1)))


@kernel
def _find_corners(
    surface: Surface,
    spheres: np.ndarray,
    rivals: Rivals,
    polygons: np.ndarray,
    density: float,
    points: np.ndarray,
    squares: np.ndarray,
) -> None:
    tree = surface.tree
    for leaf in range(1 << tree.depth):
        near = _narrow(tree, spheres, rivals, leaf)
        for face in range(tree.starts[leaf], tree.starts[leaf + 1]):
            if surface.kinds[face] == CAP:
                continue
            a, b, c = corners_of(surface, face)
            sharing = _rivals_for_face(spheres, rivals, tree.depth + 1, near, a, b, c)
            for i in range(sharing):
                sphere = rivals.spheres[tree.depth + 2, i]
                first, size = _clip(rivals.powers, i, sharing, polygons)
                for corner in range(first, first + size):
                    shares = row(polygons, corner)
                    point = a * shares.x + b * shares.y + c * shares.z
                    at = (point + Vec(1.0, 1.0, 1.0)) * density
                    slot = (int(at.x) + 11 * int(at.y) + 61 * int(at.z)) & (_SLOTS - 1)
                    square = squared_distance(point, row(spheres, sphere)) + 1e-30
                    if square > squares[sphere, slot]:
                        squares[sphere, slot] = square
                        put_row(points, sphere * _SLOTS + slot, point)


@routine
def _rivals_for_face(
    spheres: np.ndarray, rivals: Rivals, level: int, near: int, a: Vec, b: Vec, c: Vec
) -> int:
    """Lists in the next row the spheres that the best one does not beat at all three corners."""
    best, least = Vec(0.0, 0.0, 0.0), math.inf
    for i in range(near):
        sphere = rivals.spheres[level, i]
        at = Vec(power(spheres, sphere, a), power(spheres, sphere, b), power(spheres, sphere, c))
        put_row(rivals.powers, i, at)
        if at.x + at.y + at.z < least:
            best, least = at, at.x + at.y + at.z
    kept = 0
    for i in range(near):
        at = row(rivals.powers, i)
        if at.x <= best.x or at.y <= best.y or at.z <= best.z:
            put_row(rivals.powers, kept, at)
            rivals.spheres[level + 1, kept] = rivals.spheres[level, i]
            kept += 1
    return kept


@routine
def _clip(powers: np.ndarray, own: int, count: int, polygons: np.ndarray) -> tuple[int, int]:
    """Cuts a triangle down to where `own` has the least power, in barycentric coordinates.

    Each cut copies from one half of `polygons` to the other. Returns the first row and the size.
    """
    half, first, size = len(polygons) // 2, 0, 3
    for i in range(3):
        put_row(polygons, i, Vec(1.0 * (i == 0), 1.0 * (i == 1), 1.0 * (i == 2)))
    for other in range(count):
        if other == own:
            continue
        lead = row(powers, other) - row(powers, own)
        end, last = half - first, row(polygons, first + size - 1)
        before = dot(lead, last)
        for i in range(first, first + size):
            corner = row(polygons, i)
            here = dot(lead, corner)
            if (here >= 0.0) != (before >= 0.0):
                put_row(polygons, end, last + (corner - last) * (before / (before - here)))
                end += 1
            if here >= 0.0:
                put_row(polygons, end, corner)
                end += 1
            last, before = corner, here
        first = half - first
        size = min(end - first, half // 2)
        if size == 0:
            break
    return first, size
