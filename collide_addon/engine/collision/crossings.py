"""Boxes that overlap and lines that pass through triangles, many at once, between steps."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..geometry.clean import weld
from ..geometry.solid import solid_of
from ..maths.arrays import dots, lengths
from ..threads import Threads
from ..world.bodies import BOUNDS
from .body_tree import BodyTree

_FEW_PAIRS = 20_000  # are quicker to try than to build a tree for
_WAY_OUT = np.array([1.0, 0.0137, 0.0071])  # a ray with a thin box, that meets no level edge


class Boxes(NamedTuple):
    low: np.ndarray
    high: np.ndarray

    @staticmethod
    def around(first: np.ndarray, second: np.ndarray, radii: np.ndarray | float = 0.0) -> Boxes:
        padding = np.reshape(radii, (-1, 1))
        return Boxes(np.minimum(first, second) - padding, np.maximum(first, second) + padding)

    def take(self, rows: np.ndarray) -> Boxes:
        return Boxes(self.low[rows], self.high[rows])

    def whole(self) -> Boxes:
        return Boxes(self.low.min(axis=0, initial=np.inf), self.high.max(axis=0, initial=-np.inf))

    def meet(self, other: Boxes) -> np.ndarray:
        along = (self.low <= other.high) & (self.high >= other.low)
        return along[..., 0] & along[..., 1] & along[..., 2]


def overlapping(first: Boxes, second: Boxes) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each pair, in order."""
    theirs = np.flatnonzero(second.meet(first.whole()))
    second = second.take(theirs)
    if len(first.low) * len(theirs) <= _FEW_PAIRS:
        own, other = np.nonzero(Boxes(first.low[:, None], first.high[:, None]).meet(second))
        return own, theirs[other]
    low, high = map(np.concatenate, zip(first, second))
    bounds, is_first = np.zeros(len(low), BOUNDS), np.arange(len(low)) < len(first.low)
    bounds["fat_low"], bounds["fat_high"], bounds["groups"] = low, high, 1
    bounds["fat_centre"], bounds["fat_radius"] = (low + high) / 2.0, lengths(high - low) / 2.0
    bounds["simulated"] = ~is_first  # the tree pairs nothing that has moved with its like
    keys = np.sort(BodyTree(len(low)).overlaps(bounds, is_first, Threads(1)))
    own, other = keys >> 32, (keys & 0xFFFFFFFF) - len(first.low)
    exactly = first.take(own).meet(second.take(other))  # the tree rounds outwards
    return own[exactly], theirs[other[exactly]]


class Surface:
    def __init__(self, corners: np.ndarray) -> None:
        """(triangles, 3, 3)"""
        self._corners = corners.astype(np.float64)
        self._boxes = Boxes(self._corners.min(axis=1), self._corners.max(axis=1))
        self._whole = self._boxes.whole()

    def first_crossings(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The share of each line at which it passes through the surface, or infinity."""
        lines, shares, _ = self._crossings(starts, ends)
        firsts = np.full(len(starts), np.inf)
        np.minimum.at(firsts, lines, shares)
        return firsts

    def encloses(self, points: np.ndarray) -> np.ndarray:
        """Which of them lie in its matter. A surface with holes has none."""
        inside = self._whole.meet(Boxes(points, points))
        if inside.any():
            starts, way = points[inside], _WAY_OUT * 1.5 * (self._whole.high - self._whole.low)
            lines, _, leaves = self._closed._crossings(starts, starts + way)
            inside[inside] = np.bincount(lines, np.where(leaves, 1, -1), len(starts)) > 0
        return inside

    @cached_property
    def _closed(self) -> Surface:
        points = self._corners.reshape(-1, 3)
        solid = solid_of(*weld(points, np.arange(len(points)).reshape(-1, 3)))
        return Surface(solid.vertices[solid.triangles[solid.is_solid & (len(solid.caps) == 0)]])

    def _crossings(
        self, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each: its line, its share of that, and whether it comes from behind the triangle."""
        boxes = Boxes.around(starts, ends)
        near = np.flatnonzero(boxes.meet(self._whole))
        lines, triangles = overlapping(boxes.take(near), self._boxes)
        lines = near[lines]
        ways, corners = (ends - starts)[lines], self._corners[triangles] - starts[lines, None]
        # Two triangles get opposite signs for the edge that they share, so no line slips between.
        spans = np.cross(corners, np.roll(corners, -1, axis=1))
        sides = dots(spans, ways[:, None])
        heights, approach = dots(spans[:, 0], corners[:, 2]), sides.sum(axis=1)
        through = ((sides >= 0.0).all(axis=1) | (sides <= 0.0).all(axis=1)) & (approach != 0.0)
        shares = heights / np.where(through, approach, 1.0)
        through &= (shares >= 0.0) & (shares <= 1.0)
        return lines[through], shares[through], approach[through] > 0.0
