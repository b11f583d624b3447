"""Sixteen bodies' motions at once, and how impulses change them."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..jit import inline
from ..maths.lanes import gather, scatter, spread, vectors
from ..maths.transforms import each_times, times
from ..maths.vector import Mat, Vec, cross


class Twist(NamedTuple):
    """A velocity and a spin, or a shift and a turn."""

    linear: Vec
    angular: Vec


@inline
def no_vectors() -> Vec:
    return Vec(spread(0.0), spread(0.0), spread(0.0))


@inline
def read(table: Any, slots: Any) -> Twist:
    x, y, z, about_x, about_y, about_z, _, _ = gather(table, slots)
    return Twist(Vec(x, y, z), Vec(about_x, about_y, about_z))


@inline
def write(table: Any, side: Any, twist: Twist) -> None:
    (x, y, z), (about_x, about_y, about_z), zero = twist.linear, twist.angular, spread(0.0)
    scatter(table, side.written, (x, y, z, about_x, about_y, about_z, zero, zero))


@inline
def turning_of(side: Any, moment: Vec) -> Vec:
    (xx, yy, zz), (yz, zx, xy) = vectors(side.inverse_moments), vectors(side.inverse_products)
    return times(Mat(Vec(xx, xy, zx), Vec(xy, yy, yz), Vec(zx, yz, zz)), moment)


@inline
def kicked(twist: Twist, side: Any, arm: Any, impulse: Vec) -> Twist:
    linear = twist.linear + each_times(vectors(side.inverse_mass), impulse)
    return Twist(linear, twist.angular + turning_of(side, cross(vectors(arm), impulse)))


@inline
def twisted(twist: Twist, side: Any, moment: Vec) -> Twist:
    return Twist(twist.linear, twist.angular + turning_of(side, moment))


@inline
def relative(point: Any, first: Twist, second: Twist) -> Vec:
    """How the first body's surface moves past the second's."""
    own = first.linear + cross(first.angular, vectors(point.first_arm))
    return own - second.linear - cross(second.angular, vectors(point.second_arm))
