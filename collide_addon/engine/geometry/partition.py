"""Cuts a flat region with notches or holes into convex polygons, by its outline alone."""

from __future__ import annotations

import math

import numpy as np

from ..jit import inline, kernel, routine

_Point = tuple[float, float]

# A slight shear settles the ties that rectangles and circles are full of.
_SHEAR = np.array([[1.0, 0.0173], [0.0, 1.0111]])
_STRAIGHT = 1e-5  # sine


def convex_parts(
    points: np.ndarray, following: np.ndarray, most_corners: int
) -> list[list[int]] | None:
    """Anticlockwise loops of the (n, 2) points, or None if the outline is unsound.

    The region lies to the left of each edge, from point i to point `following[i]`. It is cut into
    its constrained Delaunay triangles, which are then joined wherever that leaves them convex.
    """
    points = points @ _SHEAR
    triangles = _triangulate(points, following.astype(np.int64))
    if triangles is None:
        return None
    at = points.tolist()
    loop_of = {edge: loop for loop in triangles for edge in zip(loop, loop[1:] + loop[:1])}
    inner = [(a, b) for a, b in loop_of if a < b and (b, a) in loop_of]
    for a, b in sorted(inner, key=lambda edge: -math.dist(at[edge[0]], at[edge[1]])):
        one, other = _from(loop_of[a, b], b), _from(loop_of[b, a], a)
        joined = one[:-1] + other[:-1]
        if (
            len(joined) <= most_corners
            and _turns_left(at[one[-2]], at[a], at[other[1]])
            and _turns_left(at[other[-2]], at[b], at[one[1]])
        ):
            del loop_of[a, b], loop_of[b, a]
            loop_of.update(dict.fromkeys(zip(joined, joined[1:] + joined[:1]), joined))
    return list({id(loop): loop for loop in loop_of.values()}.values())


def _from(loop: list[int], first: int) -> list[int]:
    return loop[loop.index(first) :] + loop[: loop.index(first)]


def _triangulate(points: np.ndarray, following: np.ndarray) -> list[list[int]] | None:
    open_edges = dict.fromkeys(enumerate(following.tolist()))
    triangles: list[list[int]] = []
    cotangents = np.empty(len(points))
    while open_edges:
        (a, b), _ = open_edges.popitem()
        c = _apex(points, following, a, b, cotangents)
        if c < 0 or len(triangles) > 3 * len(points):
            return None
        triangles.append([a, b, c])
        for start, end in ((b, c), (c, a)):
            if (start, end) in open_edges:
                del open_edges[start, end]
            else:
                open_edges[end, start] = None
    return triangles


@kernel
def _apex(points: np.ndarray, following: np.ndarray, a: int, b: int, cotangents: np.ndarray) -> int:
    """The point that sees the left of an edge under the widest angle, or -1."""
    start, end = _point(points, a), _point(points, b)
    for c in range(len(points)):
        x, y = _point(points, c)
        cotangents[c] = np.inf
        if _turns_left(start, end, (x, y)):
            along = (start[0] - x) * (end[0] - x) + (start[1] - y) * (end[1] - y)
            cotangents[c] = along / _side((x, y), start, end)
    while True:
        best = 0
        for c in range(len(points)):
            if cotangents[c] < cotangents[best]:
                best = c
        if not cotangents[best] < np.inf:
            return -1
        if not (_is_blocked(points, following, a, best) or _is_blocked(points, following, b, best)):
            return best
        cotangents[best] = np.inf


@routine
def _is_blocked(points: np.ndarray, following: np.ndarray, a: int, b: int) -> bool:
    """Whether the outline crosses the line between two of its points."""
    here, there = _point(points, a), _point(points, b)
    for first in range(len(points)):
        second = following[first]
        if first == a or first == b or second == a or second == b:
            continue
        start, end = _point(points, first), _point(points, second)
        straddles = _side(here, there, start) * _side(here, there, end) < 0.0
        if straddles and _side(start, end, here) * _side(start, end, there) < 0.0:
            return True
    return False


@inline
def _point(points: np.ndarray, index: int) -> _Point:
    return points[index, 0], points[index, 1]


@inline
def _side(a: _Point, b: _Point, c: _Point) -> float:
    """Positive if c lies to the left of the way from a to b."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


@inline
def _turns_left(a: _Point, b: _Point, c: _Point) -> bool:
    sizes = math.hypot(b[0] - a[0], b[1] - a[1]) * math.hypot(c[0] - b[0], c[1] - b[1])
    return sizes > 0.0 and _side(a, b, c) > _STRAIGHT * sizes
