"""Box against box, directly: fifteen axes give the gap and the normal, and a rectangle clips."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.transforms import (
    Transform,
    absolute,
    each_times,
    largest,
    mat,
    times,
    times_transposed,
    transformed,
    transposed_times,
    turned_box,
)
from ..maths.vector import Mat, Vec, cross, dot, unit, vec
from ..world.bodies import Body
from ..world.tolerances import FLUSH, TOUCH
from .candidates import add_candidate
from .clipping import corner_of, cut, put_corner

_PARALLEL = 1e-6  # squared sine between two edges that give no axis


class _Cuboid(NamedTuple):
    centre: Vec
    axes: Mat
    half: Vec


class _Axis(NamedTuple):
    normal: Vec  # from the second towards the first
    gap: float


@inline
def _placed(first: Body, second: Body, transform: Transform) -> tuple[_Cuboid, _Cuboid]:
    """In the second body's unscaled frame."""
    one, other = first.model, second.model
    centre, half = transformed(transform, vec(one.cuboid_centre)), vec(one.cuboid_half)
    axes = times_transposed(mat(one.cuboid_axes), transform.basis)
    still = _Cuboid(vec(other.cuboid_centre), mat(other.cuboid_axes), vec(other.cuboid_half))
    return _Cuboid(centre, axes, half * transform.scale), still


@inline
def _rolled(v: Vec) -> Vec:
    return Vec(v.y, v.z, v.x)


@inline
def _largest_of(v: Vec, choices: Mat) -> Vec:
    return choices.x if v.x >= max(v.y, v.z) else choices.y if v.y >= v.z else choices.z


@inline
def _face_gaps(box: _Cuboid, other: _Cuboid, cosines: Mat) -> Vec:
    apart = absolute(times(box.axes, box.centre - other.centre))
    return apart - box.half - turned_box(cosines, other.half)


@inline
def _per_sine(gap: float, cosine: float) -> float:
    squared_sine = 1.0 - cosine * cosine
    return gap / math.sqrt(squared_sine) if squared_sine > _PARALLEL else -math.inf


@routine
def _widest_axis(a: _Cuboid, b: _Cuboid, margin: float, tie: float) -> _Axis:
    """Its gap is never more than the distance. A face wins a tie, and the second's before all."""
    cosines, offset = times_transposed(a.axes, b.axes), a.centre - b.centre
    own, theirs = _face_gaps(a, b, cosines), _face_gaps(b, a, times_transposed(b.axes, a.axes))
    normal, gap = _largest_of(theirs, b.axes), largest(theirs)
    if largest(own) > gap + tie:
        normal, gap = _largest_of(own, a.axes), largest(own)
    half, axes, between = a.half, a.axes, times(b.axes, offset)
    for _ in range(3 if gap <= margin else 0):
        edge, reach = cosines.x, _rolled(absolute(cosines.x))
        gaps = absolute(cross(between, edge))
        gaps -= absolute(cosines.z) * half.y + absolute(cosines.y) * half.z
        gaps -= each_times(_rolled(b.half), _rolled(reach))
        gaps -= each_times(_rolled(_rolled(b.half)), reach)
        gaps = Vec(_per_sine(gaps.x, edge.x), _per_sine(gaps.y, edge.y), _per_sine(gaps.z, edge.z))
        if largest(gaps) > gap + tie:
            normal, gap = unit(cross(axes.x, _largest_of(gaps, b.axes))), largest(gaps)
        cosines, axes = Mat(cosines.y, cosines.z, cosines.x), Mat(axes.y, axes.z, axes.x)
        half = _rolled(half)
    return _Axis(normal * math.copysign(1.0, dot(normal, offset)), gap)


@inline
def _facing(box: _Cuboid, direction: Vec) -> _Cuboid:
    """The same box, with the face that looks most that way on top."""
    (x, y, z), half, along = box.axes, box.half, absolute(times(box.axes, direction))
    if along.x >= max(along.y, along.z):
        x, y, z, half = y, z, x, _rolled(half)
    elif along.y >= along.z:
        x, y, z, half = z, x, y, _rolled(_rolled(half))
    return _Cuboid(box.centre, Mat(x, y, z * math.copysign(1.0, dot(z, direction))), half)


@inline
def _clip_tops(polygons: Any, base: _Cuboid, guest: _Cuboid, slack: float) -> tuple[int, int]:
    """Cuts the guest's top to the base's, in the base's axes. Returns the polygon, and its size."""
    middle = times(base.axes, guest.centre + guest.axes.z * guest.half.z - base.centre)
    u = times(base.axes, guest.axes.x) * guest.half.x
    v = times(base.axes, guest.axes.y) * guest.half.y
    put_corner(polygons, 0, 0, middle + u + v)
    put_corner(polygons, 0, 1, middle - u + v)
    put_corner(polygons, 0, 2, middle - u - v)
    put_corner(polygons, 0, 3, middle + u - v)
    which, count, outward = 0, 4, Vec(1.0, 0.0, 0.0)
    for _ in range(4):
        limit = abs(dot(outward, base.half)) + slack
        if dot(outward, middle) + abs(dot(outward, u)) + abs(dot(outward, v)) > limit:
            which, count = 1 - which, cut(polygons, which, count, outward, limit)
        outward = Vec(-outward.y, outward.x, 0.0)
    return which, count


@inline
def _depth_along(box: _Cuboid, direction: Vec) -> float:
    return dot(absolute(times(box.axes, direction)), box.half)


@inline
def _foremost(box: _Cuboid, direction: Vec) -> Vec:
    along, (x, y, z) = times(box.axes, direction), box.half
    corner = Vec(math.copysign(x, along.x), math.copysign(y, along.y), math.copysign(z, along.z))
    return box.centre + transposed_times(box.axes, corner)


@routine
def touch_cuboids(
    query: Any, candidates: Any, first: Body, second: Body, transform: Transform
) -> bool:
    """Adds two boxes' candidates. False, with none added, if they are nearest at no face or edges.

    A pile is not worth the general search then: its plane is taken a little beyond the boxes.
    """
    (a, b), slack = _placed(first, second, transform), TOUCH * query.depth_unit
    normal, least = _widest_axis(a, b, query.margin, 0.1 * slack)
    query.work += 24
    if least > query.margin:
        query.clearance = least
        return True
    upper, lower, floor = _facing(a, -normal), _facing(b, normal), vec(query.floor)
    if dot(floor, floor) > 0.0:
        height = dot(a.centre - b.centre, floor) - _depth_along(a, floor) - _depth_along(b, floor)
        query.level = abs(height) < FLUSH * query.depth_unit
    on_lower = dot(lower.axes.z, normal) >= -dot(upper.axes.z, normal) - 1e-12
    base, guest = (lower, upper) if on_lower else (upper, lower)
    facing, nearest = abs(dot(base.axes.z, normal)), math.inf
    query.on_first = not on_lower and facing > 1.0 - 1e-12
    which, count = _clip_tops(query.polygons, base, guest, slack)
    for index in range(count):
        corner = corner_of(query.polygons, which, index)
        gap = max((corner.z - base.half.z) * facing, least)
        point, nearest = base.centre + transposed_times(base.axes, corner), min(nearest, gap)
        add_candidate(
            query, candidates, point if on_lower else point + normal * gap, normal, gap, 0.0, 0.0
        )
    is_found = nearest <= least + slack
    if not is_found and (first.state.in_pile or second.state.in_pile):
        point = _foremost(a, -normal) if on_lower else _foremost(b, normal) + normal * least
        add_candidate(query, candidates, point, normal, least, 0.0, 0.0)
    elif not is_found:
        query.candidate_count, query.clearance, query.on_first = 0, math.inf, False
        return False
    return True
