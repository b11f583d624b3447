"""How deep two boxes get into each other along their paths."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, kernel, routine
from ..maths.structs import FLAG, INDEX, REAL, VECTOR, record
from ..maths.vector import Vec, cross, dot, length, vec

# A box at one moment, and the run of those that one path gives. After its last, it stays.
MOMENT = record(middle=VECTOR, x=VECTOR, y=VECTOR, z=VECTOR)
SWEEP = record(first=INDEX, count=INDEX, half=VECTOR, radius=REAL, is_ball=FLAG)
# Depths are negative for boxes that are apart.
MEETING = record(first=REAL, deepest=REAL, last=REAL, near=INDEX)

_PARALLEL = 1e-6
_NEAR = 0.15  # share of the smaller radius, within which a moment counts as near


@inline
def _reach(sweep: Any, box: Any, axis: Vec) -> float:
    half = vec(sweep.half)
    along = abs(dot(axis, vec(box.x))) * half.x + abs(dot(axis, vec(box.y))) * half.y
    return along + abs(dot(axis, vec(box.z))) * half.z


@inline
def _depth_along(one: Any, a: Any, other: Any, b: Any, axis: Vec) -> float:
    size = length(axis)
    if size < _PARALLEL:
        return math.inf
    apart = abs(dot(axis, vec(a.middle) - vec(b.middle)))
    return (_reach(one, a, axis) + _reach(other, b, axis) - apart) / size


@routine
def _depth(one: Any, a: Any, other: Any, b: Any, least: float) -> float:
    """Along the best of the fifteen axes that can part two boxes, or any that is below `least`."""
    depth = one.radius + other.radius - length(vec(a.middle) - vec(b.middle))
    if depth < least or (one.is_ball and other.is_ball):
        return float(depth)
    own, theirs = (vec(a.x), vec(a.y), vec(a.z)), (vec(b.x), vec(b.y), vec(b.z))
    for index in range(3):
        depth = min(depth, _depth_along(one, a, other, b, own[index]))
        depth = min(depth, _depth_along(one, a, other, b, theirs[index]))
    for index in range(9 if depth > 0.0 else 0):
        axis = cross(own[index // 3], theirs[index % 3])
        depth = min(depth, _depth_along(one, a, other, b, axis))
    return float(depth)


@kernel
def find_meetings(moments: Any, ones: Any, others: Any, meetings: Any) -> None:
    for row in range(len(meetings)):
        one, other, meeting = ones[row], others[row], meetings[row]
        least = -_NEAR * min(one.radius, other.radius)
        meeting.deepest, meeting.near = -math.inf, 0
        for number in range(max(one.count, other.count)):
            a = moments[one.first + min(number, one.count - 1)]
            b = moments[other.first + min(number, other.count - 1)]
            meeting.last = depth = _depth(one, a, other, b, least)
            meeting.deepest = max(meeting.deepest, depth)
            meeting.near += depth >= least
            if number == 0:
                meeting.first = depth
