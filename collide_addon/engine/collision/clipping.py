"""The face that a piece turns towards another, and the area that two such faces share."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import AS_IS, Transform, point_at, times, transformed, transposed_times
from ..maths.vector import ZERO, Mat, Vec, cross, dot, length, perpendicular, vec
from ..shapes.tables import ShapeTables
from ..world.tolerances import TOUCH
from .round import band_normal, is_round, outward_of, ring_point
from .separation import PiecePair

_CAP_CORNERS = 24
_BAND_WIDTH = 1e-3  # of its ring's radius: a line of a round surface, widened to be clipped to
_BASE = 2  # the polygon that others are clipped to


class Side(NamedTuple):
    """A face, or a band of a round envelope, in the second piece's frame."""

    first_point: int
    point_count: int  # none for a band, whose first point is its first ring
    normal: Vec
    turn: float  # 1 if its points run anticlockwise about that normal, else -1
    outward: Vec  # of a band, from the axis and in its own piece's frame
    is_curved: bool


@routine
def _band_facing(points: Any, piece: Any, basis: Mat, own: Vec) -> Side:
    outward, best, best_facing = outward_of(piece, own), 0, -math.inf
    section = Vec(dot(own, outward), dot(own, vec(piece.axis)), 0.0)
    for band in range(piece.first_point, piece.first_point + piece.point_count - 1):
        facing = dot(band_normal(points, band), section)
        if facing > best_facing:
            best, best_facing = band, facing
    section = band_normal(points, best)
    return Side(
        best, 0, times(basis, ring_point(piece, section, outward)), 1.0, outward, section.x != 0.0
    )


@inline
def side_facing(shapes: ShapeTables, piece: Any, transform: Transform, direction: Vec) -> Side:
    own = transposed_times(transform.basis, direction)
    if is_round(piece):
        return _band_facing(shapes.points, piece, transform.basis, own)
    best, best_facing = 0, -math.inf
    for index in range(piece.first_face, piece.first_face + piece.face_count):
        facing = dot(vec(shapes.faces[index].normal), own)
        if facing > best_facing:
            best, best_facing = index, facing
    face, turn = shapes.faces[best], 1.0 if best_facing >= 0.0 else -1.0
    normal = times(transform.basis, vec(face.normal)) * turn
    return Side(as_int(face.first_point), as_int(face.point_count), normal, turn, ZERO, False)


@inline
def corner_of(polygons: Any, which: int, index: int) -> Vec:
    return Vec(polygons[which, index, 0], polygons[which, index, 1], polygons[which, index, 2])


@inline
def put_corner(polygons: Any, which: int, index: int, v: Vec) -> None:
    polygons[which, index, 0], polygons[which, index, 1], polygons[which, index, 2] = v


@inline
def _put_outline(
    points: Any, polygons: Any, which: int, piece: Any, transform: Transform, side: Side
) -> int:
    """Writes a side's corners into a polygon, and returns how many there are."""
    for i in range(side.point_count):
        corner = point_at(points, side.first_point + i)
        put_corner(polygons, which, i, transformed(transform, corner))
    if side.point_count > 0:
        return side.point_count
    return _put_round_outline(points, polygons, which, piece, transform, side)


@routine
def _put_round_outline(
    points: Any, polygons: Any, which: int, piece: Any, transform: Transform, side: Side
) -> int:
    low, high = point_at(points, side.first_point), point_at(points, side.first_point + 1)
    axis, radius = vec(piece.axis), max(low.x, high.x)
    if side.is_curved:
        count = 4 if which == _BASE else 2
        aside = cross(axis, side.outward) * (_BAND_WIDTH * radius * (which == _BASE))
        for i in range(count):
            corner = ring_point(piece, low if 2 * i < count else high, side.outward)
            corner += aside if i == 1 or i == 2 else -aside
            put_corner(polygons, which, i, transformed(transform, corner))
        return count
    # A cap's corners keep their places, but for the one at the foremost point of its rim.
    u = perpendicular(axis)
    v = cross(axis if high.x < low.x else -axis, u)
    step = 2.0 * math.pi / _CAP_CORNERS
    start = math.floor(math.atan2(dot(side.outward, v), dot(side.outward, u)) / step + 0.5)
    for i in range(_CAP_CORNERS):
        angle = (start + i) * step
        outward = u * math.cos(angle) + v * math.sin(angle) if i > 0 else side.outward
        put_corner(polygons, which, i, transformed(transform, outward * radius + axis * low.y))
    return _CAP_CORNERS


@inline
def clip(
    points: Any,
    query: Any,
    pieces: PiecePair,
    upper: Side,
    lower: Side,
    on_lower: bool,
    direction: Vec,
    ahead: Vec,
) -> int:
    """Cuts one side to the part that is over the other, seen along `direction`, into polygon 0.

    The first piece, whose side is the upper, counts as moved by `ahead`.
    """
    polygons, base = query.polygons, lower if on_lower else upper
    mine, theirs = (0, _BASE) if on_lower else (_BASE, 0)
    own = _put_outline(points, polygons, mine, pieces.first, pieces.transform, upper)
    other = _put_outline(points, polygons, theirs, pieces.second, AS_IS, lower)
    count, edges = (own, other) if on_lower else (other, own)
    moved = -ahead if on_lower else ahead
    if dot(base.normal, direction) * base.turn < 0.0:
        direction = -direction
    which, start = 0, corner_of(polygons, _BASE, edges - 1)
    for edge in range(edges):
        end = corner_of(polygons, _BASE, edge)
        outward = cross(end - start, direction)
        # Flush edges, as in a neat stack, must not flicker in and out.
        limit = dot(outward, start + moved) + TOUCH * query.depth_unit * length(outward)
        count = cut(polygons, which, count, outward, limit)
        which, start = 1 - which, end
        query.work += count
    for i in range(count * which):
        put_corner(polygons, 0, i, corner_of(polygons, 1, i))
    return count


@inline
def cut(polygons: Any, which: int, count: int, outward: Vec, limit: float) -> int:
    """Writes the part of one polygon that is not beyond a plane into the other."""
    kept, last = 0, corner_of(polygons, which, max(count - 1, 0))
    for i in range(count):
        corner = corner_of(polygons, which, i)
        before, after = dot(outward, last) - limit, dot(outward, corner) - limit
        if kept + 2 > polygons.shape[1]:
            break
        if (before > 0.0) != (after > 0.0):
            crossing = last + (corner - last) * (before / (before - after))
            put_corner(polygons, 1 - which, kept, crossing)
            kept += 1
        if after <= 0.0:
            put_corner(polygons, 1 - which, kept, corner)
            kept += 1
        last = corner
    return kept


@inline
def point_of_base(query: Any) -> Vec:
    """A point of the side that was last clipped to."""
    return corner_of(query.polygons, _BASE, 0)
