"""Measures a corner, ridge or facet of one surface against one of another.

Two surfaces are nearest, or deepest in each other, where a corner is over a facet or two ridges
cross; while apart, also between a corner and a ridge or corner. It counts only where each faces
the other, so seams are not felt.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..geometry.nearest import closest_share
from ..jit import inline, routine
from ..maths.lanes import vector_in
from ..maths.transforms import (
    Transform,
    mat,
    point_at,
    put_mat,
    times,
    transformed,
    transposed_times,
    untransformed,
)
from ..maths.vector import ZERO, Vec, cross, dot, length, put, vec
from ..shapes.tables import CORNER, FACET, RIDGE
from ..world.tolerances import OVERLAP, TOUCH, TURN
from .candidates import add_candidate
from .polygons import is_summit
from .query import MOST_CANDIDATES

_PARALLEL = 1e-5  # sine between ridges that have no one crossing
_SPILL = 0.5  # share of its depth by which a sunk point can be beside the feature that it sank into
_SAME_WAY = 0.7  # cosine


class _Meeting(NamedTuple):
    """In the host's frame."""

    point: Vec  # of the guest
    normal: Vec  # towards the guest
    apart: float  # infinite if they do not meet
    beside: float  # how far the point is past the edge of either feature; negative within


_APART = _Meeting(ZERO, ZERO, math.inf, 0.0)


@routine
def set_view(view: Any, now: Transform, clear: Transform, size: float) -> None:
    put_mat(view.basis, now.basis)
    put(view.origin, now.origin)
    put_mat(view.clear_basis, clear.basis)
    put(view.clear_origin, clear.origin)
    view.scale, view.size = now.scale, size


@inline
def transform_of(view: Any) -> Transform:
    return Transform(mat(view.basis), vec(view.origin), view.scale)


@inline
def _over_facet(points: Any, face: Any, axis: Vec, point: Vec) -> _Meeting:
    own, beside = vec(face.normal), -math.inf
    start = point_at(points, face.first_point + face.point_count - 1)
    for index in range(face.first_point, face.first_point + face.point_count):
        end = point_at(points, index)
        beside = max(beside, dot(cross(point - start, end - start), own) / length(end - start))
        start = end
    normal = own * math.copysign(1.0, dot(own, axis))
    return _Meeting(point, normal, dot(point - start, normal), beside)


@inline
def _beside_segment(point: Vec, start: Vec, step: Vec) -> _Meeting:
    away = point - start - step * closest_share(start - point, step)
    distance = length(away)
    return _Meeting(point, away * (1.0 / distance), distance, 0.0) if distance > 0.0 else _APART


@inline
def _across_ridge(point: Vec, way: Vec, start: Vec, step: Vec, towards: Vec) -> _Meeting:
    normal, offset = cross(way, step), start - point
    area, own, other = dot(normal, normal), dot(way, way), dot(step, step)
    if area <= _PARALLEL * _PARALLEL * own * other:
        return _APART
    mine, theirs = dot(cross(offset, step), normal) / area, dot(cross(offset, way), normal) / area
    beside = max(
        (abs(mine - 0.5) - 0.5) * math.sqrt(own), (abs(theirs - 0.5) - 0.5) * math.sqrt(other)
    )
    normal = normal * math.copysign(1.0 / math.sqrt(area), dot(normal, towards))
    return _Meeting(point + way * mine, normal, -dot(offset, normal), beside)


@inline
def _faces(points: Any, cluster: Any, lane: int, direction: Vec, lean: float) -> bool:
    miss, spread = direction - vector_in(cluster.axis, lane), cluster.spread[lane] + lean
    if dot(miss, miss) > spread * spread:
        return False
    return bool(
        cluster.kind[lane] != CORNER or is_summit(points, cluster.link[lane], direction, lean)
    )


@routine
def _lay_behind(
    points: Any, query: Any, view: Any, guest: Any, i: int, foot: Vec, normal: Vec
) -> bool:
    """A blade that lies along a sheet faces both its sides, and belongs on that of its centre."""
    clear = Transform(mat(view.clear_basis), vec(view.clear_origin), view.scale)
    if dot(clear.origin - foot, normal) >= 0.0:
        return False
    height = dot(transformed(clear, point_at(points, guest.link[i])) - foot, normal) * view.size
    return bool(height < OVERLAP * query.depth_unit) and _faces(
        points, guest, i, transposed_times(clear.basis, normal), query.lean + TURN
    )


@routine
def touch_features(
    points: Any,
    faces: Any,
    query: Any,
    candidates: Any,
    view: Any,
    guest: Any,
    i: int,
    host: Any,
    j: int,
) -> None:
    """Adds the contact of lane i of one cluster with lane j of another, whose kind is no lower."""
    transform = transform_of(view)
    point, kind = transformed(transform, point_at(points, guest.link[i])), host.kind[j]
    if kind == FACET:
        found = _over_facet(points, faces[host.link[j]], vector_in(host.axis, j), point)
    else:
        start = point_at(points, host.link[j])
        step = point_at(points, host.end[j]) - start
        if guest.kind[i] == RIDGE:
            way = transformed(transform, point_at(points, guest.end[i])) - point
            towards = vector_in(host.axis, j) - times(transform.basis, vector_in(guest.axis, i))
            found = _across_ridge(point, way, start, step, towards)
        else:
            found = _beside_segment(point, start, step)
    point, normal, apart, beside = found
    gap, depth = apart * view.size - query.padding, -apart * view.size
    shallow = OVERLAP * query.depth_unit
    beside = beside * view.size - 1e-3 * TOUCH * query.depth_unit
    if gap > query.margin or beside > min(_SPILL * max(depth, 0.0), shallow):
        return
    own_normal = transposed_times(transform.basis, -normal)
    if not (
        _faces(points, host, j, normal, query.lean)
        and _faces(points, guest, i, own_normal, query.lean)
    ):
        return

    foot, anchor, way = point - normal * apart, point, normal
    if not view.guest_is_first:
        anchor, way = untransformed(transform, foot), own_normal
    is_on_sheet = kind == FACET and host.depth[j] == 0.0 and depth > -shallow
    if is_on_sheet and _lay_behind(points, query, view, guest, i, foot, normal):
        return
    # Past half way through both, it is nearer to leave by the far side, unless it came by this one.
    halfway = 0.5 * (host.depth[j] + guest.depth[i] * transform.scale) * view.size
    shallow, is_doubtful = min(shallow, halfway), False
    if depth > shallow:
        clear = Transform(mat(view.clear_basis), vec(view.clear_origin), view.scale)
        was = transformed(clear, untransformed(transform, point)) - foot
        was_deep, slid = -dot(was, normal) * view.size, length(cross(was, normal)) * view.size
        if was_deep > query.deepest + _SPILL * slid:
            return  # it has been behind all along, as a body's top is behind a floor's underside
        is_doubtful = was_deep > min(shallow + 1.5 * query.sunk, halfway) or not _faces(
            points, guest, i, transposed_times(clear.basis, -normal), query.lean + TURN
        )
        is_grazing = beside > -TOUCH * query.depth_unit  # as flush sides are, all along
        if is_doubtful and (depth > halfway or is_grazing):
            return
        query.crossed = query.crossed or not is_doubtful
        if depth > halfway:
            put(query.way_back, way)
    query.on_first = kind == FACET and not view.guest_is_first
    slot = min(query.candidate_count, MOST_CANDIDATES)
    radius = query.padding - query.second_margin
    add_candidate(query, candidates, anchor, way, gap, radius, query.second_margin)
    candidates[slot].is_doubtful = is_doubtful


@routine
def drop_doubtful(query: Any, candidates: Any) -> None:
    """What rests on a top is not deep in the side or the underside as well."""
    kept = 0
    for i in range(query.candidate_count):
        candidate, is_real = candidates[i], True
        for k in range(query.candidate_count * candidate.is_doubtful):
            other = candidates[k]
            alike = dot(vec(other.normal), vec(candidate.normal))
            is_near = length(vec(other.anchor) - vec(candidate.anchor)) < -2.0 * candidate.gap
            is_opposed = alike < -_SAME_WAY and other.gap < -candidate.gap
            if other.gap > 0.5 * candidate.gap and (is_opposed or (is_near and alike < _SAME_WAY)):
                is_real = False
        candidate.weight = is_real
    for i in range(query.candidate_count):
        if candidates[i].weight:
            candidates[kept] = candidates[i]
            kept += 1
    query.candidate_count = kept
