"""Cuts a flat region with notches or holes into convex polygons, by its outline alone."""

from __future__ import annotations

import numpy as np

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
    triangles = _triangulate(points, following)
    if triangles is None:
        return None
    loop_of = {edge: loop for loop in triangles for edge in zip(loop, loop[1:] + loop[:1])}
    inner = [(a, b) for a, b in loop_of if a < b and (b, a) in loop_of]
    for a, b in sorted(inner, key=lambda edge: -np.hypot(*(points[edge[0]] - points[edge[1]]))):
        one, other = _from(loop_of[a, b], b), _from(loop_of[b, a], a)
        bends = (one[-2], a, other[1]), (other[-2], b, one[1])
        joined = one[:-1] + other[:-1]
        if len(joined) <= most_corners and all(
            _sine(*points[list(each)]) > _STRAIGHT for each in bends
        ):
            del loop_of[a, b], loop_of[b, a]
            loop_of.update(dict.fromkeys(zip(joined, joined[1:] + joined[:1]), joined))
    return list({id(loop): loop for loop in loop_of.values()}.values())


def _from(loop: list[int], first: int) -> list[int]:
    return loop[loop.index(first) :] + loop[: loop.index(first)]


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _sine(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Of the left turn at b."""
    sizes = np.hypot(*(b - a).T) * np.hypot(*(c - b).T)
    return _cross(b - a, c - b) / np.maximum(sizes, 1e-300)


def _triangulate(points: np.ndarray, following: np.ndarray) -> list[list[int]] | None:
    """Each open edge takes the point that sees it under the widest angle."""
    starts, steps = points, points[following] - points

    def is_blocked(a: int, b: int) -> bool:
        way, offsets = points[b] - points[a], starts - points[a]
        splits = _cross(way, offsets) * _cross(way, points[following] - points[a]) < 0
        return bool(
            (splits & (_cross(steps, offsets) * _cross(steps, starts - points[b]) < 0)).any()
        )

    open_edges = dict.fromkeys(enumerate(following.tolist()))
    triangles: list[list[int]] = []
    while open_edges:
        (a, b), _ = open_edges.popitem()
        left = np.flatnonzero(_sine(points[a], points[b], points) > _STRAIGHT)
        to_a, to_b = points[a] - points[left], points[b] - points[left]
        left = left[np.argsort((to_a * to_b).sum(axis=1) / _cross(to_a, to_b))].tolist()
        c = next((c for c in left if not (is_blocked(a, c) or is_blocked(b, c))), None)
        if c is None or len(triangles) > 3 * len(points):
            return None
        triangles.append([a, b, c])
        for start, end in ((b, c), (c, a)):
            if (start, end) in open_edges:
                del open_edges[start, end]
            else:
                open_edges[end, start] = None
    return triangles
