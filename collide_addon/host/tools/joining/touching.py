"""Finds where two bodies touch at the start, and which way a joint there most likely points."""

from __future__ import annotations

import itertools
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix, Vector

from ....engine.geometry.turned import turned_shape
from ...blender import matrices
from ...reading.placements import Placement

_GRID = np.array(list(itertools.product(np.linspace(0.0, 1.0, 5), repeat=3)))
_CORNERS = np.array(list(itertools.product((0.0, 1.0), repeat=3)))
_ROUNDS = 12  # of going to and fro between the two surfaces
_CLOSE = 1e-3  # share of the smaller body's size, within which gaps count as equal
_SPOT = 0.1  # the same share; a smaller patch has no direction
_ELONGATED = 1.5
_NEAR_AXLE = 0.25  # share of a wheel's radius


class Solid:
    """A body at its start. Its own axes are those of fit space."""

    def __init__(self, placement: Placement) -> None:
        self.obj, self.form, self.scale = placement.obj, placement.form, placement.scale
        self.origin = placement.position
        self.matrix = matrices.compose(self.origin, placement.rotation, self.scale * np.eye(3))
        self.axes = self.matrix[:3, :3].T / self.scale
        self.low, self.high = self.form.surface[0].min(axis=0), self.form.surface[0].max(axis=0)
        self.extents = (self.high - self.low) * self.scale
        self.size = float(self.extents.max())
        self.middle = self.to_world((self.low + self.high) / 2.0)
        self.corners = self.to_world(self.low + _CORNERS * (self.high - self.low))
        self._out: Any = Matrix(self.matrix.tolist())
        self._in = self._out.inverted()

    def to_world(self, points: np.ndarray) -> np.ndarray:
        return points @ self.matrix[:3, :3].T + self.origin

    def to_own(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.axes.T / self.scale

    def nearest(self, point: Vector) -> Vector:
        return self._out @ self.form.surface_tree.find_nearest(self._in @ point)[0]

    def facing(self, point: Vector) -> Vector:
        """Where the way from that point to its middle first meets its surface."""
        start = self._in @ point
        way = (self._in @ Vector(self.middle.tolist()) - start).normalized()
        hit = self.form.surface_tree.ray_cast(start, way)[0]
        return self.nearest(point) if hit is None else self._out @ hit

    @cached_property
    def wheel(self) -> tuple[np.ndarray, np.ndarray, float] | None:
        """The centre, axis and radius of a turned shape that is wider than it is long."""
        turned = None if self.form.ball else turned_shape(*self.form.surface)
        if turned is None or np.ptp(turned.rings[:, 1]) >= 2.0 * turned.rings[:, 0].max():
            return None
        radius = float(turned.rings[:, 0].max()) * self.scale
        return self.to_world(turned.centre), turned.axis @ self.axes, radius


class Touch(NamedTuple):
    """The patch where two bodies are closest, measured along the smaller one's axes."""

    smaller: Solid
    larger: Solid
    gap: float
    centre: np.ndarray
    extents: np.ndarray

    def is_within(self, share: float) -> bool:
        """Of the smaller body's size."""
        return self.gap <= (share + _CLOSE) * self.smaller.size

    @property
    def is_face(self) -> bool:
        """It covers an area, unlike a corner or an edge."""
        return bool((self.extents > _SPOT * self.smaller.extents).sum() >= 2)

    def hinge(self) -> tuple[np.ndarray, np.ndarray]:
        """A point and an axis: a wheel's axle, the length of an edge, or through a flat plate."""
        for centre, axis, radius in filter(None, (self.smaller.wheel, self.larger.wheel)):
            point = centre + axis * (axis @ (self.centre - centre))
            beyond = np.abs(self.smaller.axes @ (point - self.centre)) - self.extents / 2.0
            if beyond.max() <= _NEAR_AXLE * radius:
                return point, axis
        own = self.smaller.extents
        is_plate = (np.delete(own, self._normal) > _ELONGATED * own[self._normal]).all()
        if is_plate and not self._is_elongated:
            return self.centre, self.smaller.axes[self._normal]
        return self.centre, self.lengthwise()

    def lengthwise(self) -> np.ndarray:
        """Along the patch. If it is as wide as it is long, the more level way."""
        axes = self.smaller.axes
        if self._is_elongated:
            return axes[self.extents.argmax()]
        return min(np.delete(axes, self._normal, axis=0), key=lambda axis: round(abs(axis[2]), 3))

    @property
    def _is_elongated(self) -> bool:
        _, width, length = np.sort(self.extents)
        return bool(length > max(_ELONGATED * width, _SPOT * self.smaller.size))

    @property
    def _normal(self) -> int:
        if self.extents.max() > _SPOT * self.smaller.size:
            return int(self.extents.argmin())
        return int(np.abs(self.smaller.axes @ (self.centre - self.smaller.middle)).argmax())


def touch_between(first: Solid, second: Solid) -> Touch:
    """From points all over the space that they share, it goes to and fro between their surfaces."""
    small, large = sorted((second, first), key=lambda solid: solid.size)
    others = small.to_own(large.corners).clip(small.low, small.high)
    seeds = np.unique(others.min(axis=0) + _GRID * np.ptp(others, axis=0), axis=0)
    close, ends = _CLOSE * small.size, []
    for seed in small.to_world(seeds).tolist():
        own = small.nearest(Vector(seed))
        for _ in range(_ROUNDS):
            other = large.nearest(own)
            before, own = own, small.nearest(other)
            if (own - before).length < close * _CLOSE:
                break
        ends.append((own[:], other[:]))
    pairs = np.array(ends)
    gaps = np.linalg.norm(pairs[:, 0] - pairs[:, 1], axis=1)
    patch = small.to_own(pairs[gaps <= gaps.min() + close].mean(axis=1))
    centre = small.to_world((patch.min(axis=0) + patch.max(axis=0)) / 2.0)
    return Touch(small, large, float(gaps.min()), centre, np.ptp(patch, axis=0) * small.scale)
