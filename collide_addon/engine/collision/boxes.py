"""The AABB response: every body is its world-axis-aligned box."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.transforms import absolute, largest, mat, point_at, times
from ..maths.vector import ZERO, Vec, put, vec
from ..world.bodies import Body
from ..world.tolerances import OVERLAP


@routine
def fit_box(points: Any, body: Body) -> None:
    basis = mat(body.state.basis)
    low, high = Vec(math.inf, math.inf, math.inf), Vec(-math.inf, -math.inf, -math.inf)
    for index in range(
        body.model.first_outline, body.model.first_outline + body.model.outline_count
    ):
        p = times(basis, point_at(points, index))
        low = Vec(min(low.x, p.x), min(low.y, p.y), min(low.z, p.z))
        high = Vec(max(high.x, p.x), max(high.y, p.y), max(high.z, p.z))
    padding = Vec(1.0, 1.0, 1.0) * body.model.margin
    put(body.state.box_low, vec(body.state.position) + low * body.model.scale - padding)
    put(body.state.box_high, vec(body.state.position) + high * body.model.scale + padding)


@inline
def _starts_inside(body: Body, room: Body) -> bool:
    below = largest(vec(room.model.start_low) - vec(body.model.start_low))
    above = largest(vec(body.model.start_high) - vec(room.model.start_high))
    return bool(not room.model.simulated and max(below, above) <= OVERLAP * body.model.thickness)


@routine
def _set_face(contact: Any, axis: int, sign: float, gap: float) -> None:
    if contact.normal[axis] != sign:
        contact.normal_force = 0.0
        put(contact.friction_force, ZERO)
    put(contact.normal, ZERO)
    contact.normal[axis] = sign
    contact.gap = gap


@routine
def touch_boxes(pair: Any, contacts: Any, first: Body, second: Body) -> None:
    """Sets the face between two boxes, or the six around a body in a room. Arms stay zero."""
    first_inside = _starts_inside(first, second)
    if first_inside or _starts_inside(second, first):
        body, room, inward = (first, second, 1.0) if first_inside else (second, first, -1.0)
        pair.contact_count = 6
        for axis in range(3):
            at = pair.first_contact + 2 * axis
            _set_face(
                contacts[at], axis, inward, body.state.box_low[axis] - room.state.box_low[axis]
            )
            _set_face(
                contacts[at + 1],
                axis,
                -inward,
                room.state.box_high[axis] - body.state.box_high[axis],
            )
        return
    best_axis, best_sign, best_gap = 0, 1.0, -math.inf
    for axis in range(3):
        above = first.state.box_low[axis] - second.state.box_high[axis]
        below = second.state.box_low[axis] - first.state.box_high[axis]
        if max(above, below) > best_gap:
            best_axis, best_sign, best_gap = (
                axis,
                1.0 if above >= below else -1.0,
                max(above, below),
            )
    pair.contact_count = 1
    _set_face(contacts[pair.first_contact], best_axis, best_sign, best_gap)


@routine
def meeting_point(first: Body, second: Body, normal: Vec) -> Vec:
    """The middle of the rectangle in which two boxes touch."""
    a_low, a_high = vec(first.state.box_low), vec(first.state.box_high)
    b_low, b_high = vec(second.state.box_low), vec(second.state.box_high)
    low = (a_low + b_low + absolute(a_low - b_low)) * 0.5
    high = (a_high + b_high - absolute(a_high - b_high)) * 0.5
    side = -1.0 if _starts_inside(second, first) else 1.0
    half = absolute(high - low) * (0.5 * side)
    return (low + high) * 0.5 - Vec(normal.x * half.x, normal.y * half.y, normal.z * half.z)
