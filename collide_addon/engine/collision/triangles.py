"""Triangles as parts of a two-sided surface, and spheres against them."""

from __future__ import annotations

from typing import Any

from ..geometry.nearest import closest_weights
from ..jit import inline, routine
from ..maths.transforms import point_at
from ..maths.vector import ZERO, Vec, dot, length, put, vec
from ..shapes.tables import ShapeTables
from ..world.tolerances import LEAN, TOUCH
from .candidates import add_candidate, coming_shift


@routine
def _away_from(points: Any, triangle: Any, point: Vec) -> Vec:
    """The shortest vector from the triangle to the point."""
    first = triangle.first_point
    a, b = point_at(points, first) - point, point_at(points, first + 1) - point
    c = point_at(points, first + 2) - point
    weights = closest_weights(a, b, c)
    return -(a * weights.x + b * weights.y + c * weights.z)


@inline
def _rises(step: Vec, direction: Vec) -> bool:
    height = dot(step, direction)
    return height > 0.0 and height * height > LEAN * LEAN * dot(step, step)


@routine
def owns_direction(points: Any, triangle: Any, direction: Vec) -> bool:
    """Whether the surface, and not just this triangle, faces that way at its foremost part.

    If a neighbour reaches farther, a contact here would be a bump at a seam that isn't there.
    """
    first = triangle.first_point
    top = 0
    for corner in range(1, 3):
        if dot(point_at(points, first + corner) - point_at(points, first + top), direction) > 0.0:
            top = corner
    summit = point_at(points, first + top)
    after, before = (top + 1) % 3, (top + 2) % 3
    level_after = not _rises(summit - point_at(points, first + after), direction)
    level_before = not _rises(summit - point_at(points, first + before), direction)
    if level_after and level_before:
        return True
    if level_after or level_before:
        wing = first + 3 + (top if level_after else before)
        return not _rises(point_at(points, wing) - summit, direction)
    for neighbour in range(triangle.ring_start[top], triangle.ring_end[top]):
        if _rises(point_at(points, neighbour) - summit, direction):
            return False
    return True


@routine
def side_crossed_from(shapes: ShapeTables, triangle: Any, start: Vec, end: Vec) -> Vec:
    """The normal towards `start` if the way to `end` leads through the triangle, else zero."""
    normal = vec(shapes.faces[triangle.first_face].normal)
    corner = point_at(shapes.points, triangle.first_point)
    before, after = dot(start - corner, normal), dot(end - corner, normal)
    if before * after >= 0.0:
        return ZERO
    through = start + (end - start) * (before / (before - after))
    if length(_away_from(shapes.points, triangle, through)) > LEAN * abs(before - after):
        return ZERO
    return normal if before > 0.0 else -normal


@routine
def touch_sphere_triangle(
    shapes: ShapeTables,
    query: Any,
    candidates: Any,
    triangle: Any,
    centre: Vec,
    clear_centre: Vec,
    radius: float,
) -> None:
    """Offers the contact of a sphere that was last seen clear of the surface at `clear_centre`."""
    reach = radius + query.second_margin
    normal = vec(shapes.faces[triangle.first_face].normal)
    height = dot(centre - point_at(shapes.points, triangle.first_point), normal)
    if height < 0.0:
        normal, height = -normal, -height
    if dot(centre - clear_centre, normal) > height:
        way_back = side_crossed_from(shapes, triangle, clear_centre, centre)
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
        away = _away_from(shapes.points, triangle, centre)
        distance = length(away)
        if distance > height * (1.0 + LEAN * LEAN):
            direction = away * (1.0 / distance)
            if distance - reach > query.margin or owns_direction(
                shapes.points, triangle, direction
            ):
                normal, gap = direction, distance - reach
            else:
                # A neighbour is nearer, but the sphere may be about to roll or fly onto this face.
                shift = coming_shift(query, centre)
                closing = -dot(shift, normal)
                if not TOUCH * query.unit < gap < 2.0 * closing:
                    return
                landing = centre + shift * (gap / closing)
                if length(_away_from(shapes.points, triangle, landing)) > 1.02 * reach:
                    return
    add_candidate(query, candidates, centre, normal, gap, radius, query.second_margin)
