"""Round envelopes: convex shapes that are turned about an axis, and have no facets around it."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..geometry.nearest import closest_share
from ..jit import inline, routine
from ..maths.transforms import point_at
from ..maths.vector import ZERO, Vec, dot, length, perpendicular, unit, vec
from ..world.tolerances import SKIN
from .candidates import add_candidate

_RIM = 0.02  # share of a band, at either end, that counts as the ring there


class Nearest(NamedTuple):
    normal: Vec  # outward
    distance: float  # negative inside
    is_surface: bool  # the envelope spans no hollow there


@inline
def is_round(piece: Any) -> bool:
    return bool(piece.face_count == 0)


@inline
def outward_of(piece: Any, direction: Vec) -> Vec:
    """The unit vector away from the axis that is nearest to a direction."""
    axis = vec(piece.axis)
    across = direction - axis * dot(direction, axis)
    if dot(across, across) <= 1e-24 * dot(direction, direction):
        return perpendicular(axis)
    return unit(across - axis * dot(across, axis))


@inline
def ring_point(piece: Any, ring: Vec, outward: Vec) -> Vec:
    return outward * ring.x + vec(piece.axis) * ring.y


@inline
def band_normal(points: Any, band: int) -> Vec:
    """In the cross-section, where x is away from the axis and y along it."""
    step = point_at(points, band + 1) - point_at(points, band)
    return unit(Vec(step.y, -step.x, 0.0))


@routine
def farthest_of_round(points: Any, piece: Any, direction: Vec) -> Vec:
    outward = outward_of(piece, direction)
    section = Vec(dot(direction, outward), dot(direction, vec(piece.axis)), 0.0)
    best, best_height = ZERO, -math.inf
    for index in range(piece.first_point, piece.first_point + piece.point_count):
        ring = point_at(points, index)
        if dot(ring, section) > best_height:
            best, best_height = ring, dot(ring, section)
    return ring_point(piece, best, outward)


@routine
def nearest_on_round(points: Any, piece: Any, point: Vec) -> Nearest:
    outward = outward_of(piece, point)
    own = Vec(dot(point, outward), dot(point, vec(piece.axis)), 0.0)
    least, normal, inside, is_surface = math.inf, ZERO, True, True
    for band in range(piece.first_point, piece.first_point + piece.point_count - 1):
        low, high, facing = (
            point_at(points, band),
            point_at(points, band + 1),
            band_normal(points, band),
        )
        start, step = Vec(low.x, low.y, 0.0) - own, Vec(high.x - low.x, high.y - low.y, 0.0)
        inside = inside and dot(start, facing) >= 0.0
        share = closest_share(start, step)
        away = -(start + step * share)
        if length(away) < least:
            least = length(away)
            normal = (
                unit(away) if share * (1.0 - share) == 0.0 and dot(away, facing) > 0.0 else facing
            )
            on_ring = (share < _RIM and low.x > 0.0) or (share > 1.0 - _RIM and high.x > 0.0)
            is_surface = low.z > 0.0 or on_ring
    return Nearest(ring_point(piece, normal, outward), -least if inside else least, is_surface)


@routine
def touch_sphere_round(
    points: Any, query: Any, candidates: Any, piece: Any, centre: Vec, radius: float
) -> bool:
    """Adds a sphere's contact. False if it is at a hollow, where the envelope is no guide."""
    normal, distance, is_surface = nearest_on_round(points, piece, centre)
    gap = distance - radius - query.second_margin
    query.work += piece.point_count
    if gap <= query.margin and (not is_surface or gap < -wall_of(query, piece, 1.0)):
        return False
    add_candidate(query, candidates, centre, normal, gap, radius, query.second_margin)
    return True


@inline
def wall_of(query: Any, piece: Any, scale: float) -> float:
    """How deep in an envelope something can be and still have come from outside."""
    return float(max(piece.wall * scale, 0.7 * SKIN * query.depth_unit))
