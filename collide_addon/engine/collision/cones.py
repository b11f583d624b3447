"""Tests two nodes' cones of normals, which `shapes.cones` builds, against each other."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline
from ..maths.transforms import Transform, times
from ..maths.vector import Vec, dot, length, vec


class Angle(NamedTuple):
    cosine: float
    sine: float


@inline
def _sum(a: Angle, b: Angle) -> Angle:
    return Angle(a.cosine * b.cosine - a.sine * b.sine, a.sine * b.cosine + a.cosine * b.sine)


@inline
def _miss(one: Vec, other: Vec, spread: Angle) -> bool:
    """Whether two lines are more than `spread` apart."""
    return abs(dot(one, other)) < spread.cosine


@inline
def look_past(
    first: Any, second: Any, transform: Transform, offset: Vec, radii: float, turn: Angle
) -> bool:
    """Whether nodes `offset` apart and `radii` in size can't face each other, even after a turn."""
    first_axis, second_axis = times(transform.basis, vec(first.axis)), vec(second.axis)
    first_spread = _sum(Angle(float(first.cosine), float(first.sine)), turn)
    second_spread = Angle(float(second.cosine), float(second.sine))
    if _miss(first_axis, second_axis, _sum(first_spread, second_spread)):
        return True
    distance = length(offset)
    if distance <= radii:
        return False
    line, sine = offset * (1.0 / distance), radii / distance
    view = Angle(math.sqrt(1.0 - sine * sine), sine)
    return _miss(first_axis, line, _sum(first_spread, view)) or _miss(
        second_axis, line, _sum(_sum(second_spread, turn), view)
    )
