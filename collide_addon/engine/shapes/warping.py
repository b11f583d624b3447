"""Stretches a body's own copy of a true surface, for one whose proportions change."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.structs import INDEX, as_int, record
from ..maths.transforms import (
    absolute,
    inverse_of,
    largest,
    point_at,
    times,
    transposed_times,
    turned_box,
)
from ..maths.vector import ZERO, Mat, Vec, dot, length, put, unit, vec
from .tables import ShapeTables

# Where the plain shape begins in the first four tables.
SOURCE = record(starts=(INDEX, 4))
_NODES, _PIECES, _FACES, _POINTS = range(4)
_FAR = 1e4  # times the radius of the focus


class Warp(NamedTuple):
    """Only the part near a sphere is stretched. The rest is put where no search will find it."""

    stretch: Mat
    focus: Vec  # in the shape's units
    focus_radius: float


@routine
def _stretch_points(points: Any, first: int, last: int, offset: int, stretch: Mat) -> float:
    """From those `offset` rows away. Returns the farthest one's distance."""
    farthest = 0.0
    for index in range(first, last):
        point = times(stretch, point_at(points, index + offset))
        put(points[index].at, point)
        farthest = max(farthest, dot(point, point))
    return math.sqrt(farthest)


@inline
def _stretch_surroundings(points: Any, polygon: Any, offset: int, stretch: Mat) -> None:
    """A polygon's wings, and the neighbours of its corners."""
    first, count = as_int(polygon.first_point), as_int(polygon.point_count)
    for corner in range(count):
        point, place = points[first + corner], first + count + corner
        _stretch_points(points, as_int(point.ring_start), as_int(point.ring_end), offset, stretch)
        edge = point_at(points, first + (corner + 1) % count) - vec(point.at)
        wing = times(stretch, point_at(points, place + offset))
        if dot(wing, wing) > 0.0:
            put(points[place].at, unit(wing - edge * (dot(wing, edge) / dot(edge, edge))))


@routine
def _stretch_piece(
    shapes: ShapeTables, starts: Any, model: Any, index: int, stretch: Mat, inverse: Mat
) -> tuple[float, float]:
    points, piece, depth = shapes.points, shapes.pieces[index], math.inf
    offset, first = as_int(starts[_POINTS] - model.first_outline), as_int(piece.first_point)
    radius = _stretch_points(points, first, first + piece.point_count, offset, stretch)
    plain = shapes.pieces[index - model.first_piece + starts[_PIECES]]
    put(piece.centre, times(stretch, vec(plain.centre)))
    for at in range(piece.first_face, piece.first_face + piece.face_count):
        face, normal = shapes.faces[at], shapes.faces[at - model.first_face + starts[_FACES]].normal
        put(face.normal, unit(transposed_times(inverse, vec(normal))))
        if piece.face_count == 1:
            _stretch_surroundings(points, piece, offset, stretch)
        else:
            first = as_int(face.first_point)
            _stretch_points(points, first, first + face.point_count, offset, stretch)
            depth = min(depth, dot(point_at(points, first) - vec(piece.centre), vec(face.normal)))
    return radius, depth


@inline
def _stretch_node(node: Any, plain: Any, how: Warp) -> bool:
    """False if it is out of focus."""
    centre, half = times(how.stretch, vec(plain.centre)), turned_box(how.stretch, vec(plain.half))
    is_near = largest(absolute(centre - how.focus) - half) <= how.focus_radius
    put(node.centre, centre if is_near else how.focus + Vec(_FAR * how.focus_radius, 0.0, 0.0))
    put(node.half, half if is_near else ZERO)
    node.radius, node.cosine, node.sine = length(vec(node.half)), 0.0, 1.0  # it faces any way
    return is_near


@routine
def _stretch_tree(
    shapes: ShapeTables, starts: Any, model: Any, root: int, how: Warp
) -> tuple[float, float]:
    nodes, inverse, radius, depth = shapes.nodes, inverse_of(how.stretch), 0.0, math.inf
    index, level, trail = root, 0, 0  # a bit of the trail for each level: which child it took
    while True:
        node = nodes[index]
        is_near = _stretch_node(node, nodes[index - model.root + starts[_NODES]], how)
        if is_near and node.child >= 0:
            index, level, trail = as_int(node.child), level + 1, trail << 1
            continue
        if is_near:
            own = _stretch_piece(shapes, starts, model, as_int(node.piece), how.stretch, inverse)
            radius, depth = max(radius, own[0]), min(depth, own[1])
        while trail & 1:
            level, trail = level - 1, trail >> 1
        if level == 0:
            return radius, depth
        index, trail = root, trail | 1
        for below in range(level - 1, -1, -1):
            index = nodes[index].child + (trail >> below & 1)


@routine
def warp(shapes: ShapeTables, source: Any, model: Any, how: Warp) -> tuple[float, float]:
    """Returns the radius of what is in focus, and how deep the middle of a solid lies."""
    starts, first = source.starts, as_int(model.first_outline)
    if len(shapes.nodes) == 0:  # the AABB response needs only points
        last, offset = first + model.outline_count, starts[_POINTS] - first
        return _stretch_points(shapes.points, first, last, offset, how.stretch), math.inf
    if model.surface_root != model.root:
        _stretch_tree(shapes, starts, model, as_int(model.surface_root), how)
    return _stretch_tree(shapes, starts, model, as_int(model.root), how)
