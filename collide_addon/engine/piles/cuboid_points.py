"""Up to four points of contact for each of sixteen pairs of boxes, with no branch for any one.

Every corner that two faces could share is tried: where each edge of one enters and leaves the
other, and the other's own corners. `collision/cuboids.py` clips instead, for one pair in 64 bits.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..collision.cuboid_axes import Cuboid, either, facing, foremost, top_seen_from, widest_axis
from ..jit import inline, routine
from ..maths.lanes import (
    LANES,
    REALS,
    VECTORS,
    Lanes,
    bits_of,
    choose,
    greater,
    lanes,
    lesser,
    put_lanes,
    put_vectors,
    root,
    spread,
    vectors,
    where,
)
from ..maths.structs import record
from ..maths.transforms import times, times_transposed, transposed_times
from ..maths.vector import Mat, Vec, cross, dot
from ..world.tolerances import LOOK_AHEAD, POINT_SPACING, REUSE, TOUCH

MOST_POINTS, CORNERS = 4, 13
_DEFLECTION = 0.25  # share of a motion that other contacts may turn any way within a step

_MATRICES = record(x=VECTORS, y=VECTORS, z=VECTORS)
_BOXES = record(basis=_MATRICES, axes=_MATRICES, centre=VECTORS, half=VECTORS, spin=VECTORS)
BATCH = record(
    first=_BOXES,
    second=_BOXES,
    offset=VECTORS,  # of the first's centre of mass from the second's, which is the origin here
    velocity=VECTORS,  # relative
    scale_length=REALS,
    normal=VECTORS,
    least_gap=REALS,
    pair_ids=("i4", LANES),
)
# Of the first box. The gap is infinite where there is none.
CORNER = record(place=VECTORS, gap=REALS, weight=REALS, novelty=REALS)


class _Meeting(NamedTuple):
    base: Cuboid
    normal: Vec
    least_gap: Lanes
    slope: Lanes  # cosine between the normal and the base's top
    on_second: Any


@inline
def _matrices(field: Any) -> Mat:
    return Mat(vectors(field.x), vectors(field.y), vectors(field.z))


@inline
def _placed(boxes: Any, position: Vec) -> Cuboid:
    basis = _matrices(boxes.basis)
    centre = position + times(basis, vectors(boxes.centre))
    return Cuboid(centre, times_transposed(_matrices(boxes.axes), basis), vectors(boxes.half))


@routine
def _offer(corner: Any, meeting: _Meeting, own: Vec, exists: Any) -> None:
    """Takes a point of the guest's top, in the base's axes."""
    base = meeting.base
    gap = greater((own.z - base.half.z) * meeting.slope, meeting.least_gap)
    place = base.centre + transposed_times(base.axes, own)
    put_vectors(corner.place, place + meeting.normal * where(meeting.on_second, 0.0, gap))
    put_lanes(corner.gap, where(exists, gap, math.inf))


@inline
def _between(start: Lanes, step: Lanes, half: Lanes) -> tuple[Lanes, Lanes]:
    """The shares of the step at which it is within `half` of zero."""
    rate = 1.0 / where(abs(step) > 1e-20, step, 1e-20)
    one, other = (half - start) * rate, (-half - start) * rate
    return lesser(one, other), greater(one, other)


@inline
def _offer_shared_corners(corners: Any, meeting: _Meeting, guest: Cuboid, slack: Lanes) -> None:
    (middle, u, v), (x, y, _) = top_seen_from(meeting.base, guest), meeting.base.half
    per_area, across, along = 1.0 / (u.x * v.y - u.y * v.x), u, v
    for side in range(4):
        start, step = middle + across + along, across * -2.0
        (in_x, out_x), (in_y, out_y) = (
            _between(start.x, step.x, x + slack),
            _between(start.y, step.y, y + slack),
        )
        enters, leaves = greater(greater(in_x, in_y), 0.0), lesser(lesser(out_x, out_y), 1.0)
        _offer(corners[3 * side], meeting, start + step * enters, enters <= leaves)
        _offer(corners[3 * side + 1], meeting, start + step * leaves, enters <= leaves)
        across, along = along, -across
        own_x, own_y = x * (1 - 2 * (side // 2)) - middle.x, y * (1 - 2 * (side % 2)) - middle.y
        a, b = (own_x * v.y - own_y * v.x) * per_area, (own_y * u.x - own_x * u.y) * per_area
        _offer(
            corners[3 * side + 2],
            meeting,
            middle + u * a + v * b,
            (abs(a) <= 1.0) & (abs(b) <= 1.0),
        )


@inline
def _size_of(v: Vec) -> Lanes:
    return root(dot(v, v))


@inline
def _weigh(batch: Any, corners: Any, horizon: float) -> None:
    """Favours the corners that will be closest, and drops those that are not going to close."""
    first_spin, second_spin = vectors(batch.first.spin), vectors(batch.second.spin)
    velocity = vectors(batch.velocity) - cross(first_spin, vectors(batch.offset))
    normal, size, least = vectors(batch.normal), lanes(batch.scale_length), lanes(batch.least_gap)
    sweep = _size_of(first_spin) * _size_of(vectors(batch.first.half))
    sweep += _size_of(second_spin) * _size_of(vectors(batch.second.half))
    motion = (_size_of(vectors(batch.velocity)) + sweep) * horizon
    for corner in corners:
        gap = lanes(corner.gap)
        at_corner = velocity + cross(first_spin - second_spin, vectors(corner.place))
        closing = greater(dot(at_corner, normal) * -horizon, 0.0)
        reach = where(gap <= least + TOUCH * size, motion, closing + _DEFLECTION * motion)
        behind = greater(gap - 0.75 * closing - least, 0.0) / (REUSE * size)
        is_wanted = gap < reach + LOOK_AHEAD * size
        put_lanes(corner.weight, where(is_wanted, 1.0 / ((1.0 + behind) * (1.0 + behind)), 0.0))
        put_lanes(corner.novelty, math.inf)


@inline
def _pick(corners: Any, points: Any, size: Lanes) -> None:
    """The closest corner, and then those that add most support."""
    spacing, place = POINT_SPACING * size, vectors(corners[0].place)
    for rank in range(MOST_POINTS):
        last, best, gap = place, spread(-math.inf), spread(math.inf)
        for corner in corners:
            score, is_wanted = -lanes(corner.gap), lanes(corner.weight) > 0.0
            if rank > 0:
                apart = vectors(corner.place) - last
                novelty = lesser(lanes(corner.novelty), dot(apart, apart))
                put_lanes(corner.novelty, novelty)
                score, is_wanted = (
                    novelty * lanes(corner.weight),
                    is_wanted & (novelty > spacing * spacing),
                )
            wins = is_wanted & (score > best)
            best, gap = where(wins, score, best), where(wins, lanes(corner.gap), gap)
            place = choose(wins, vectors(corner.place), place)
        put_vectors(points[rank].place, place)
        put_lanes(points[rank].gap, gap)
        if bits_of(gap < math.inf) == 0:
            break


@routine
def find_points(batch: Any, corners: Any, points: Any, horizon: float) -> None:
    """Fills the batch's normals and least gaps, and its points up to one that no lane has."""
    offset, slack = vectors(batch.offset), TOUCH * lanes(batch.scale_length)
    a, b = _placed(batch.first, offset), _placed(batch.second, offset * 0.0)
    normal, least = widest_axis(a, b, 0.1 * slack)
    put_vectors(batch.normal, normal)
    put_lanes(batch.least_gap, least)
    upper, lower = facing(a, -normal), facing(b, normal)
    below, above = dot(lower.axes.z, normal), -dot(upper.axes.z, normal)
    base, guest = either(below >= above, lower, upper), either(below >= above, upper, lower)
    meeting = _Meeting(base, normal, least, greater(below, above), below >= above)
    _offer_shared_corners(corners, meeting, guest, slack)
    nearest, last = spread(math.inf), corners[CORNERS - 1]
    for corner in corners[: CORNERS - 1]:
        nearest = lesser(nearest, lanes(corner.gap))
    # Where the boxes are nearest beside the faces, their plane is taken a little beyond them.
    tip = choose(meeting.on_second, foremost(a, -normal), foremost(b, normal) + normal * least)
    put_vectors(last.place, tip)
    put_lanes(last.gap, where(nearest > least + slack, least, math.inf))
    _weigh(batch, corners, horizon)
    _pick(corners, points, lanes(batch.scale_length))
