"""Rotations and rigid transforms, built on the vectors of `vector`."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from .vector import ZERO, Mat, Quat, Vec, cross, dot, length, put, vec


class Transform(NamedTuple):
    """Where a shape stands: x -> origin + scale * basis x."""

    basis: Mat
    origin: Vec
    scale: float


AS_IS = Transform(Mat(Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0)), ZERO, 1.0)


@inline
def quat(row: Any) -> Quat:
    return Quat(float(row[0]), Vec(float(row[1]), float(row[2]), float(row[3])))


@inline
def put_quat(row: Any, q: Quat) -> None:
    row[0] = q.w
    row[1], row[2], row[3] = q.axis


@inline
def mat(rows: Any) -> Mat:
    """Reads nine numbers, row by row."""
    return Mat(
        Vec(rows[0], rows[1], rows[2]),
        Vec(rows[3], rows[4], rows[5]),
        Vec(rows[6], rows[7], rows[8]),
    )


@inline
def put_mat(rows: Any, m: Mat) -> None:
    put(rows, m.x)
    rows[3], rows[4], rows[5] = m.y
    rows[6], rows[7], rows[8] = m.z


@inline
def row_of(rows: Any, index: int) -> Vec:
    return Vec(rows[index, 0], rows[index, 1], rows[index, 2])


@inline
def put_row(rows: Any, index: int, v: Vec) -> None:
    rows[index, 0], rows[index, 1], rows[index, 2] = v


@inline
def times(m: Mat, v: Vec) -> Vec:
    return Vec(dot(m.x, v), dot(m.y, v), dot(m.z, v))


@inline
def transposed_times(m: Mat, v: Vec) -> Vec:
    return m.x * v.x + m.y * v.y + m.z * v.z


@inline
def times_transposed(a: Mat, b: Mat) -> Mat:
    """a bᵀ."""
    return Mat(times(b, a.x), times(b, a.y), times(b, a.z))


@inline
def product(a: Mat, b: Mat) -> Mat:
    return Mat(transposed_times(b, a.x), transposed_times(b, a.y), transposed_times(b, a.z))


@inline
def scaled(m: Mat, factor: float) -> Mat:
    return Mat(m.x * factor, m.y * factor, m.z * factor)


@routine
def inverse_of(m: Mat) -> Mat:
    x, y, z = cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)
    adjugate = Mat(Vec(x.x, y.x, z.x), Vec(x.y, y.y, z.y), Vec(x.z, y.z, z.z))
    return scaled(adjugate, 1.0 / dot(m.x, x))


@inline
def each_times(a: Vec, b: Vec) -> Vec:
    return Vec(a.x * b.x, a.y * b.y, a.z * b.z)


@inline
def absolute(v: Vec) -> Vec:
    return Vec(abs(v.x), abs(v.y), abs(v.z))


@inline
def largest(v: Vec) -> float:
    return max(v.x, max(v.y, v.z))


@inline
def lowest(a: Vec, b: Vec) -> Vec:
    return Vec(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z))


@inline
def highest(a: Vec, b: Vec) -> Vec:
    return Vec(max(a.x, b.x), max(a.y, b.y), max(a.z, b.z))


@inline
def turned_box(m: Mat, half: Vec) -> Vec:
    """Half sides of the axis-aligned box around a rotated one."""
    return Vec(dot(absolute(m.x), half), dot(absolute(m.y), half), dot(absolute(m.z), half))


@inline
def compose(a: Quat, b: Quat) -> Quat:
    """The rotation b, then a."""
    axis = b.axis * a.w + a.axis * b.w + cross(a.axis, b.axis)
    return Quat(a.w * b.w - dot(a.axis, b.axis), axis)


@inline
def inverse(q: Quat) -> Quat:
    return Quat(q.w, -q.axis)


@inline
def normalized(q: Quat) -> Quat:
    factor = 1.0 / math.sqrt(q.w * q.w + dot(q.axis, q.axis))
    return Quat(q.w * factor, q.axis * factor)


@inline
def rotation_by(turn: Vec) -> Quat:
    """The rotation about `turn` by its length in radians."""
    angle = length(turn)
    factor = math.sin(0.5 * angle) / angle if angle > 0.0 else 0.5
    return Quat(math.cos(0.5 * angle), turn * factor)


@inline
def turn_of(q: Quat) -> Vec:
    """The axis of a rotation times its angle, the shorter way round."""
    sine = length(q.axis)
    angle = math.copysign(2.0 * math.atan2(sine, abs(q.w)), q.w)
    return q.axis * (angle / sine) if sine > 0.0 else ZERO


@inline
def chord(a: Quat, b: Quat) -> float:
    """The farthest that a point at distance 1 moves between two rotations."""
    return 2.0 * length(compose(a, inverse(b)).axis)


@inline
def basis_of(q: Quat) -> Mat:
    w = q.w
    x, y, z = q.axis
    return Mat(
        Vec(1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)),
        Vec(2.0 * (x * y + w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z - w * x)),
        Vec(2.0 * (x * z - w * y), 2.0 * (y * z + w * x), 1.0 - 2.0 * (x * x + y * y)),
    )


@inline
def transformed(transform: Transform, point: Vec) -> Vec:
    return transform.origin + times(transform.basis, point) * transform.scale


@inline
def untransformed(transform: Transform, point: Vec) -> Vec:
    return transposed_times(transform.basis, point - transform.origin) * (1.0 / transform.scale)


@inline
def inverted(transform: Transform) -> Transform:
    x, y, z = transform.basis
    basis = Mat(Vec(x.x, y.x, z.x), Vec(x.y, y.y, z.y), Vec(x.z, y.z, z.z))
    scale = 1.0 / transform.scale
    return Transform(basis, times(basis, transform.origin) * -scale, scale)


@inline
def point_at(points: Any, index: int) -> Vec:
    return vec(points[index].at)
