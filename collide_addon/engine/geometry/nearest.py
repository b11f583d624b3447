"""The nearest point of a segment or a triangle, for kernels."""

from __future__ import annotations

from ..jit import inline, routine
from ..maths.vector import Vec, cross, dot


@inline
def squared_distance(a: Vec, b: Vec) -> float:
    offset = a - b
    return dot(offset, offset)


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


@inline
def nearest_on_segment(point: Vec, a: Vec, b: Vec) -> Vec:
    return a + (b - a) * closest_share(a - point, b - a)


@inline
def nearest_on_triangle(point: Vec, a: Vec, b: Vec, c: Vec) -> Vec:
    weights = closest_weights(a - point, b - point, c - point)
    return a * weights.x + b * weights.y + c * weights.z
