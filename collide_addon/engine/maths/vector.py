"""Vectors, quaternions and 3×3 matrices as values, so that kernels read like maths."""

from __future__ import annotations

import math
import operator
from typing import Any, NamedTuple

from ..jit import COMPILED, implement, inline


class Vec(NamedTuple):
    x: float
    y: float
    z: float

    def __add__(self, other: Vec) -> Vec:  # type: ignore[override]
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vec) -> Vec:
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor: float) -> Vec:  # type: ignore[override]
        return Vec(self.x * factor, self.y * factor, self.z * factor)

    def __neg__(self) -> Vec:
        return Vec(-self.x, -self.y, -self.z)


class Quat(NamedTuple):
    w: float
    axis: Vec


class Mat(NamedTuple):
    """Rows."""

    x: Vec
    y: Vec
    z: Vec


ZERO = Vec(0.0, 0.0, 0.0)


def _is_vec(first: Any, *_others: Any) -> bool:
    return getattr(first, "instance_class", None) is Vec


if COMPILED:
    for _symbols, _method in (
        ((operator.add, operator.iadd), Vec.__add__),
        ((operator.sub, operator.isub), Vec.__sub__),
        ((operator.mul, operator.imul), Vec.__mul__),
        ((operator.neg,), Vec.__neg__),
    ):
        for _symbol in _symbols:
            implement(_symbol, _method, _is_vec, forceinline=True)


@inline
def vec(row: Any) -> Vec:
    return Vec(float(row[0]), float(row[1]), float(row[2]))


@inline
def put(row: Any, v: Vec) -> None:
    row[0], row[1], row[2] = v


@inline
def dot(a: Vec, b: Vec) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Vec, b: Vec) -> Vec:
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def length(v: Vec) -> float:
    return math.sqrt(dot(v, v))


@inline
def unit(v: Vec) -> Vec:
    """The direction of v; +z for a vector that has none."""
    size = length(v)
    return v * (1.0 / size) if size > 0.0 else Vec(0.0, 0.0, 1.0)


@inline
def perpendicular(v: Vec) -> Vec:
    """A unit vector across a unit vector."""
    return unit(cross(v, Vec(1.0, 0.0, 0.0) if abs(v.x) < 0.7 else Vec(0.0, 1.0, 0.0)))
