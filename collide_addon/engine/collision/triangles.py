"""Triangles as parts of a two-sided surface, and spheres against them."""

from __future__ import annotations

from typing import Any

from ..jit import inline, routine
from ..maths.transforms import point_at
from ..maths.vector import ZERO, Vec, cross, dot, length, put, vec
from .candidates import coming_shift, offer
from .tables import Geometry
from .tolerances import LEAN, TOUCH


@routine
def closest_weights(a: Vec, b: Vec, c: Vec) -> Vec:
    """Barycentric weights of the triangle's point closest to the origin."""
    ab, ac, bc = b - a, c - a, c - b
    normal = cross(ab, ac)
    weights = Vec(dot(cross(b, bc), normal), dot(cross(ac, c), normal), dot(cross(a, ab), normal))
    if weights.x > 0.0 and weights.y > 0.0 and weights.z > 0.0:
        return weights * (1.0 / (weights.x + weights.y + weights.z))
    s, t, u = closest_share(a, ab), closest_share(a, ac), closest_share(b, bc)
    on_ab, on_ac, on_bc = a + ab * s, a + ac * t, b + bc * u
    if dot(on_ab, on_ab) <= min(dot(on_ac, on_ac), dot(on_bc, on_bc)):
        return Vec(1.0 - s, s, 0.0)
    if dot(on_ac, on_ac) <= dot(on_bc, on_bc):
        return Vec(1.0 - t, 0.0, t)
    return Vec(0.0, 1.0 - u, u)


@inline
def closest_share(start: Vec, edge: Vec) -> float:
    """How far along an edge its point closest to the origin lies, from 0 to 1."""
    along, whole = -dot(start, edge), dot(edge, edge)
    if along <= 0.0:
        return 0.0
    return along / whole if along < whole else 1.0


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
def side_crossed_from(geometry: Geometry, triangle: Any, start: Vec, end: Vec) -> Vec:
    """The normal towards `start` if the way to `end` leads through the triangle, else zero."""
    normal = vec(geometry.faces[triangle.first_face].normal)
    corner = point_at(geometry.points, triangle.first_point)
    before, after = dot(start - corner, normal), dot(end - corner, normal)
    if before * after >= 0.0:
        return ZERO
    through = start + (end - start) * (before / (before - after))
    if length(_away_from(geometry.points, triangle, through)) > LEAN * abs(before - after):
        return ZERO
    return normal if before > 0.0 else -normal


@routine
def touch_sphere_triangle(
    geometry: Geometry,
    bench: Any,
    candidates: Any,
    triangle: Any,
    centre: Vec,
    clear_centre: Vec,
    radius: float,
) -> None:
    """Offers the contact of a sphere that was last seen clear of the surface at `clear_centre`."""
    reach = radius + bench.second_margin
    normal = vec(geometry.faces[triangle.first_face].normal)
    height = dot(centre - point_at(geometry.points, triangle.first_point), normal)
    if height < 0.0:
        normal, height = -normal, -height
    if dot(centre - clear_centre, normal) > height:
        way_back = side_crossed_from(geometry, triangle, clear_centre, centre)
        if dot(way_back, way_back) > 0.0:
            bench.crossed = True
            put(bench.way_back, way_back)
            offer(bench, candidates, centre, way_back, -height - reach, radius, bench.second_margin)
            return
    gap = height - reach
    if gap <= bench.margin:
        bench.work += 4
        away = _away_from(geometry.points, triangle, centre)
        distance = length(away)
        if distance > height * (1.0 + LEAN * LEAN):
            direction = away * (1.0 / distance)
            if distance - reach > bench.margin or owns_direction(
                geometry.points, triangle, direction
            ):
                normal, gap = direction, distance - reach
            else:
                # A neighbour is nearer, but the sphere may be about to roll or fly onto this face.
                shift = coming_shift(bench, centre)
                closing = -dot(shift, normal)
                if not TOUCH * bench.unit < gap < 2.0 * closing:
                    return
                landing = centre + shift * (gap / closing)
                if length(_away_from(geometry.points, triangle, landing)) > 1.02 * reach:
                    return
    offer(bench, candidates, centre, normal, gap, radius, bench.second_margin)
