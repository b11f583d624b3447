"""Polygons as parts of a two-sided surface, and spheres against them."""

from __future__ import annotations

import math
from typing import Any

from ..geometry.nearest import closest_share
from ..jit import inline, routine
from ..maths.transforms import point_at
from ..maths.vector import ZERO, Vec, cross, dot, length, put, vec
from ..shapes.tables import ShapeTables
from ..world.tolerances import LEAN, TOUCH
from .candidates import add_candidate, coming_shift


@routine
def _away_from(points: Any, polygon: Any, normal: Vec, point: Vec) -> Vec:
    """The shortest vector from the polygon, whose own normal is given, to the point."""
    start = point_at(points, polygon.first_point + polygon.point_count - 1) - point
    nearest, least = normal * dot(start, normal), math.inf
    for index in range(polygon.first_point, polygon.first_point + polygon.point_count):
        end = point_at(points, index) - point
        if dot(cross(start, end - start), normal) < 0.0:  # beyond this edge
            on_edge = start + (end - start) * closest_share(start, end - start)
            if dot(on_edge, on_edge) < least:
                nearest, least = on_edge, dot(on_edge, on_edge)
        start = end
    return -nearest


@inline
def _rises(step: Vec, direction: Vec, sine: float) -> bool:
    height = dot(step, direction)
    return height > 0.0 and height * height > sine * sine * dot(step, step)


@routine
def is_summit(points: Any, corner: int, direction: Vec, sine: float) -> bool:
    """Whether no edge from a polygon's corner rises that way by more than that sine."""
    summit = point_at(points, corner)
    for neighbour in range(points[corner].ring_start, points[corner].ring_end):
        if _rises(point_at(points, neighbour) - summit, direction, sine):
            return False
    return True


@routine
def owns_direction(shapes: ShapeTables, polygon: Any, direction: Vec, sine: float) -> bool:
    """Whether the surface, and not just this polygon, faces that way at its foremost part.

    If a neighbour rises farther, by more than that sine, a contact here would be a bump at a seam
    that isn't there.
    """
    points, first, count = shapes.points, polygon.first_point, polygon.point_count
    if dot(vec(shapes.faces[polygon.first_face].normal), direction) ** 2 > 1.0 - LEAN * LEAN:
        return True
    top = 0
    for corner in range(1, count):
        if dot(point_at(points, first + corner) - point_at(points, first + top), direction) > 0.0:
            top = corner
    summit = point_at(points, first + top)
    after, before = (top + 1) % count, (top + count - 1) % count
    level_after = not _rises(summit - point_at(points, first + after), direction, LEAN)
    level_before = not _rises(summit - point_at(points, first + before), direction, LEAN)
    if level_after or level_before:
        wing = point_at(points, first + count + (top if level_after else before))
        return not _rises(wing, direction, sine)
    return is_summit(points, first + top, direction, sine)


@routine
def side_crossed_from(shapes: ShapeTables, polygon: Any, start: Vec, end: Vec) -> Vec:
    """The normal towards `start` if the way to `end` leads through the polygon, else zero."""
    normal = vec(shapes.faces[polygon.first_face].normal)
    corner = point_at(shapes.points, polygon.first_point)
    before, after = dot(start - corner, normal), dot(end - corner, normal)
    if before * after >= 0.0:
        return ZERO
    through = start + (end - start) * (before / (before - after))
    if length(_away_from(shapes.points, polygon, normal, through)) > LEAN * abs(before - after):
        return ZERO
    return normal if before > 0.0 else -normal


@routine
def touch_sphere_polygon(
    shapes: ShapeTables,
    query: Any,
    candidates: Any,
    polygon: Any,
    centre: Vec,
    clear_centre: Vec,
    radius: float,
) -> None:
    """Adds the contact of a sphere that was last seen clear of the surface at `clear_centre`."""
    reach = radius + query.second_margin
    normal = own = vec(shapes.faces[polygon.first_face].normal)
    height = dot(centre - point_at(shapes.points, polygon.first_point), normal)
    if height < 0.0:
        normal, height = -normal, -height
    if dot(centre - clear_centre, normal) > height:
        way_back = side_crossed_from(shapes, polygon, clear_centre, centre)
        if dot(way_back, way_back) > 0.0:
            query.crossed = True
            put(query.way_back, way_back)
            add_candidate(
                query, candidates, centre, way_back, -height - reach, radius, query.second_margin
            )
            return
    gap = height - reach
    if gap <= query.margin:
        query.work += 4
        away = _away_from(shapes.points, polygon, own, centre)
        distance = length(away)
        if distance > height * (1.0 + LEAN * LEAN):
            direction = away * (1.0 / distance)
            if distance - reach > query.margin or owns_direction(shapes, polygon, direction, LEAN):
                normal, gap = direction, distance - reach
            else:
                # A neighbour is nearer, but the sphere may be about to roll or fly onto this face.
                shift = coming_shift(query, centre)
                closing = -dot(shift, normal)
                if not TOUCH * query.depth_unit < gap < 2.0 * closing:
                    return
                landing = centre + shift * (gap / closing)
                if length(_away_from(shapes.points, polygon, own, landing)) > 1.02 * reach:
                    return
    add_candidate(query, candidates, centre, normal, gap, radius, query.second_margin)
