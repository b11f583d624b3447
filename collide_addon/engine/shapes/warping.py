"""Stretches a body's own copy of a true surface, for one whose proportions change."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.structs import INDEX, record
from ..maths.transforms import inverse_of, point_at, times, transposed_times, turned_box
from ..maths.vector import Mat, dot, length, put, unit, vec
from .tables import ShapeTables

# Where a shape begins in the first four tables, and its rows in each.
SOURCE = record(starts=(INDEX, 4), counts=(INDEX, 4))
_NODES, _PIECES, _FACES, _POINTS = range(4)


@inline
def _square_wings(points: Any, polygon: Any) -> None:
    first, count = polygon.first_point, polygon.point_count
    for corner in range(count):
        edge = point_at(points, first + (corner + 1) % count) - point_at(points, first + corner)
        wing = point_at(points, first + count + corner)
        if dot(wing, wing) > 0.0:
            wing -= edge * (dot(wing, edge) / dot(edge, edge))
            put(points[first + count + corner].at, unit(wing))


@routine
def warp(shapes: ShapeTables, source: Any, model: Any, stretch: Mat) -> tuple[float, float]:
    """Returns the copy's radius, and the least distance from the middle of a solid to its faces."""
    starts, counts, inverse = source.starts, source.counts, inverse_of(stretch)
    points, radius, depth = shapes.points, 0.0, math.inf
    for i in range(counts[_POINTS]):
        point = times(stretch, point_at(points, starts[_POINTS] + i))
        put(points[model.first_outline + i].at, point)
        if counts[_FACES] == 0:
            radius = max(radius, length(point))
    for i in range(counts[_FACES]):
        face, normal = shapes.faces[model.first_face + i], shapes.faces[starts[_FACES] + i].normal
        put(face.normal, unit(transposed_times(inverse, vec(normal))))
        for corner in range(face.first_point, face.first_point + face.point_count):
            radius = max(radius, length(point_at(points, corner)))
    for i in range(counts[_PIECES]):
        piece = shapes.pieces[model.first_piece + i]
        put(piece.centre, times(stretch, vec(shapes.pieces[starts[_PIECES] + i].centre)))
        if piece.face_count == 1:
            _square_wings(points, piece)
        else:
            for face in shapes.faces[piece.first_face : piece.first_face + piece.face_count]:
                outward = point_at(points, face.first_point) - vec(piece.centre)
                depth = min(depth, dot(outward, vec(face.normal)))
    for i in range(counts[_NODES]):
        node, plain = shapes.nodes[model.root + i], shapes.nodes[starts[_NODES] + i]
        put(node.centre, times(stretch, vec(plain.centre)))
        put(node.half, turned_box(stretch, vec(plain.half)))
        node.radius, node.cosine, node.sine = length(vec(node.half)), 0.0, 1.0  # it faces any way
    return radius, depth
