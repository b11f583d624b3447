"""The nearest point of a segment or a triangle, for kernels."""

from __future__ import annotations

from ..jit import inline, routine
from ..maths.vector import Vec, cross, dot


@inline
def squared_distance(a: Vec, b: Vec) -> float:
    offset = a - b
    return dot(offset, offset)


@inline
def nearest_on_segment(point: Vec, a: Vec, b: Vec) -> Vec:
    along = b - a
    share = dot(point - a, along) / max(dot(along, along), 1e-300)
    return a + along * min(max(share, 0.0), 1.0)


@routine
def nearest_on_triangle(point: Vec, a: Vec, b: Vec, c: Vec) -> Vec:
    normal = cross(b - a, c - a)
    nearest, least = point, -1.0
    for _ in range(3):
        if dot(cross(b - a, point - a), normal) <= 0.0:  # beyond this side
            candidate = nearest_on_segment(point, a, b)
            distance = squared_distance(point, candidate)
            if least < 0.0 or distance < least:
                nearest, least = candidate, distance
        a, b, c = b, c, a
    if least < 0.0:
        return point - normal * (dot(point - a, normal) / dot(normal, normal))
    return nearest
