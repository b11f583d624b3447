"""Box against box, directly: the axis that best parts them gives the normal, and a face clips."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.transforms import (
    Transform,
    absolute,
    mat,
    times,
    times_transposed,
    transformed,
    transposed_times,
)
from ..maths.vector import Vec, dot, vec
from ..world.bodies import Body
from ..world.tolerances import FLUSH, TOUCH
from .candidates import add_candidate
from .clipping import corner_of, cut, put_corner
from .cuboid_axes import Cuboid, facing, foremost, top_seen_from, widest_axis


@inline
def _placed(first: Body, second: Body, transform: Transform) -> tuple[Cuboid, Cuboid]:
    """In the second body's unscaled frame."""
    one, other = first.model, second.model
    centre, half = transformed(transform, vec(one.cuboid_centre)), vec(one.cuboid_half)
    axes = times_transposed(mat(one.cuboid_axes), transform.basis)
    still = Cuboid(vec(other.cuboid_centre), mat(other.cuboid_axes), vec(other.cuboid_half))
    return Cuboid(centre, axes, half * transform.scale), still


@inline
def _clip_tops(polygons: Any, base: Cuboid, guest: Cuboid, slack: float) -> tuple[int, int]:
    """Cuts the guest's top to the base's, in the base's axes. Returns the polygon, and its size."""
    middle, u, v = top_seen_from(base, guest)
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
def _depth_along(box: Cuboid, direction: Vec) -> float:
    return dot(absolute(times(box.axes, direction)), box.half)


@routine
def touch_cuboids(
    query: Any, candidates: Any, first: Body, second: Body, transform: Transform
) -> bool:
    """Adds two boxes' candidates. False, with none added, if they are nearest at no face or edges.

    A pile is not worth the general search then: its plane is taken a little beyond the boxes.
    """
    (a, b), slack = _placed(first, second, transform), TOUCH * query.depth_unit
    normal, least = widest_axis(a, b, 0.1 * slack)
    query.work += 24
    if least > query.margin:
        query.clearance = least
        return True
    upper, lower, floor = facing(a, -normal), facing(b, normal), vec(query.floor)
    if dot(floor, floor) > 0.0:
        height = dot(a.centre - b.centre, floor) - _depth_along(a, floor) - _depth_along(b, floor)
        query.level = abs(height) < FLUSH * query.depth_unit
    on_lower = dot(lower.axes.z, normal) >= -dot(upper.axes.z, normal) - 1e-12
    base, guest = (lower, upper) if on_lower else (upper, lower)
    slope, nearest = abs(dot(base.axes.z, normal)), math.inf
    query.on_first = not on_lower and slope > 1.0 - 1e-12
    which, count = _clip_tops(query.polygons, base, guest, slack)
    for index in range(count):
        corner = corner_of(query.polygons, which, index)
        gap = max((corner.z - base.half.z) * slope, least)
        point, nearest = base.centre + transposed_times(base.axes, corner), min(nearest, gap)
        add_candidate(
            query, candidates, point if on_lower else point + normal * gap, normal, gap, 0.0, 0.0
        )
    is_found = nearest <= least + slack
    if not is_found and (first.state.in_pile or second.state.in_pile):
        point = foremost(a, -normal) if on_lower else foremost(b, normal) + normal * least
        add_candidate(query, candidates, point, normal, least, 0.0, 0.0)
    elif not is_found:
        query.candidate_count, query.clearance, query.on_first = 0, math.inf, False
        return False
    return True
