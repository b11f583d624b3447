"""The AABB response: every body is its world-axis-aligned box."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.transforms import absolute, largest, mat, point_at, times
from ..maths.vector import ZERO, Vec, put, vec
from .tolerances import OVERLAP


@routine
def fit_box(points: Any, body: Any) -> None:
    basis = mat(body.basis)
    low, high = Vec(math.inf, math.inf, math.inf), Vec(-math.inf, -math.inf, -math.inf)
    for index in range(body.first_outline, body.first_outline + body.outline_count):
        p = times(basis, point_at(points, index))
        low = Vec(min(low.x, p.x), min(low.y, p.y), min(low.z, p.z))
        high = Vec(max(high.x, p.x), max(high.y, p.y), max(high.z, p.z))
    padding = Vec(1.0, 1.0, 1.0) * body.margin
    put(body.box_low, vec(body.position) + low * body.scale - padding)
    put(body.box_high, vec(body.position) + high * body.scale + padding)


@inline
def _starts_inside(body: Any, room: Any) -> bool:
    below = largest(vec(room.start_low) - vec(body.start_low))
    above = largest(vec(body.start_high) - vec(room.start_high))
    return bool(not room.dynamic and max(below, above) <= OVERLAP * body.thickness)


@routine
def _set_face(contact: Any, axis: int, sign: float, gap: float) -> None:
    if contact.normal[axis] != sign:
        contact.force = 0.0
        put(contact.grip, ZERO)
    put(contact.normal, ZERO)
    contact.normal[axis] = sign
    contact.gap = gap


@routine
def touch_boxes(pair: Any, contacts: Any, first: Any, second: Any) -> None:
    """Sets the face between two boxes, or the six around a body in a room. Arms stay zero."""
    first_inside = _starts_inside(first, second)
    if first_inside or _starts_inside(second, first):
        body, room, inward = (first, second, 1.0) if first_inside else (second, first, -1.0)
        pair.contact_count = 6
        for axis in range(3):
            at = pair.first_contact + 2 * axis
            _set_face(contacts[at], axis, inward, body.box_low[axis] - room.box_low[axis])
            _set_face(contacts[at + 1], axis, -inward, room.box_high[axis] - body.box_high[axis])
        return
    best_axis, best_sign, best_gap = 0, 1.0, -math.inf
    for axis in range(3):
        above = first.box_low[axis] - second.box_high[axis]
        below = second.box_low[axis] - first.box_high[axis]
        if max(above, below) > best_gap:
            best_axis, best_sign, best_gap = (
                axis,
                1.0 if above >= below else -1.0,
                max(above, below),
            )
    pair.contact_count = 1
    _set_face(contacts[pair.first_contact], best_axis, best_sign, best_gap)


@routine
def meeting_point(first: Any, second: Any, normal: Vec) -> Vec:
    """The middle of the rectangle in which two boxes touch."""
    a_low, a_high = vec(first.box_low), vec(first.box_high)
    b_low, b_high = vec(second.box_low), vec(second.box_high)
    low = (a_low + b_low + absolute(a_low - b_low)) * 0.5
    high = (a_high + b_high - absolute(a_high - b_high)) * 0.5
    side = -1.0 if _starts_inside(second, first) else 1.0
    half = absolute(high - low) * (0.5 * side)
    return (low + high) * 0.5 - Vec(normal.x * half.x, normal.y * half.y, normal.z * half.z)
