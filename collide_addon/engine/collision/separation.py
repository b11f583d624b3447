"""The distance and direction between two convex pieces, apart or overlapping.

Apart, this is the method of Gilbert, Johnson and Keerthi. Overlapping pieces are drawn apart
along a guess and measured, which gives a better guess. That finds the shallowest way out near the
guess, so a thin body leaves by the side it came in.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..geometry.nearest import closest_share, closest_weights
from ..jit import inline, routine
from ..maths.transforms import (
    Transform,
    point_at,
    put_row,
    row_of,
    times,
    transformed,
    transposed_times,
)
from ..maths.vector import ZERO, Vec, cross, dot, length, unit, vec
from ..shapes.tables import ShapeTables
from .round import farthest_of_round, is_round

_MOST_ITERATIONS = 32
_MOST_GUESSES = 8
_MOST_FACES_FOR_EDGES = 40
_CONVERGED = 1e-9  # relative


class Separation(NamedTuple):
    normal: Vec  # from the second piece towards the first
    gap: float
    witness: Vec  # the first piece's closest point


class PiecePair(NamedTuple):
    """Two pieces in the second one's frame."""

    first: Any
    second: Any
    transform: Transform  # of the first


@inline
def farthest(points: Any, piece: Any, direction: Vec) -> Vec:
    if is_round(piece):
        return farthest_of_round(points, piece, direction)
    best, best_height = 0, -math.inf
    for index in range(piece.first_point, piece.first_point + piece.point_count):
        height = dot(point_at(points, index), direction)
        if height > best_height:
            best, best_height = index, height
    return point_at(points, best)


@inline
def _lowest_of_first(points: Any, pieces: PiecePair, up: Vec) -> Vec:
    down = transposed_times(pieces.transform.basis, -up)
    return transformed(pieces.transform, farthest(points, pieces.first, down))


@routine
def along(points: Any, pieces: PiecePair, normal: Vec) -> Separation:
    """The gap between the pieces' shadows on a line: never more than their distance."""
    lowest = _lowest_of_first(points, pieces, normal)
    gap = dot(lowest - farthest(points, pieces.second, normal), normal)
    return Separation(normal, gap, lowest)


@routine
def distance(points: Any, query: Any, pieces: PiecePair, guess: Vec, lift: float) -> Separation:
    """Measures with the first piece moved by `lift` along `guess`. An overlap gives gap 0."""
    simplex, origins = query.simplex, query.simplex_origin
    offset = guess * lift
    closest, witness, nearest = guess, ZERO, math.inf
    count = 0
    for _ in range(_MOST_ITERATIONS):
        query.work += 8 + (pieces.first.point_count + pieces.second.point_count) // 4
        origin = _lowest_of_first(points, pieces, closest)
        new = origin + offset - farthest(points, pieces.second, closest)
        if count > 0 and nearest - dot(closest, new) <= _CONVERGED * nearest:
            break
        # The new point with the best edge of the old simplex (or its one point) is the next one.
        i, j, weights, least = 0, 0, Vec(1.0, 0.0, 0.0), dot(new, new)
        if count == 1:
            share = closest_share(new, row_of(simplex, 0) - new)
            weights = Vec(1.0 - share, share, 0.0)
        enclosed = count == 3
        for edge in range(count if count == 3 else count // 2):
            a, b = row_of(simplex, edge), row_of(simplex, (edge + 1) % 3)
            if count == 3:
                side = cross(a - new, b - new)
                if dot(side, new) * dot(side, row_of(simplex, (edge + 2) % 3) - new) >= 0.0:
                    enclosed = False
            trial = closest_weights(new, a, b)
            point = new * trial.x + a * trial.y + b * trial.z
            if dot(point, point) < least:
                i, j, weights, least = edge, (edge + 1) % 3, trial, dot(point, point)
        a, b, from_a, from_b = (
            row_of(simplex, i),
            row_of(simplex, j),
            row_of(origins, i),
            row_of(origins, j),
        )
        point, blend = new * weights.x, origin * weights.x
        put_row(simplex, 0, new)
        put_row(origins, 0, origin)
        count = 1
        for weight, corner, source in ((weights.y, a, from_a), (weights.z, b, from_b)):
            if weight > 0.0:
                point, blend = point + corner * weight, blend + source * weight
                put_row(simplex, count, corner)
                put_row(origins, count, source)
                count += 1
        least = dot(point, point)
        if enclosed or least <= (_CONVERGED * query.depth_unit) ** 2:
            return Separation(guess, 0.0, blend)
        if least >= nearest:
            break
        closest, witness, nearest = point, blend, least
    gap = length(closest)
    return Separation(closest * (1.0 / gap), gap, witness)


@routine
def penetration(
    points: Any, query: Any, pieces: PiecePair, guess: Separation, lift: float
) -> Separation:
    """Improves a guess for pieces that overlap or barely miss, by measuring them `lift` apart."""
    best = guess
    for _ in range(_MOST_GUESSES):
        apart = distance(points, query, pieces, best.normal, max(lift - best.gap, 0.0))
        if apart.gap <= 0.0:
            break
        gap = along(points, pieces, apart.normal).gap
        settled = gap - best.gap < 1e-3 * lift
        best = Separation(apart.normal, gap, apart.witness)
        if settled:
            break
    return best


@routine
def _edge(shapes: ShapeTables, face: Any, corner: int) -> Vec:
    start = point_at(shapes.points, face.first_point + corner)
    return point_at(shapes.points, face.first_point + (corner + 1) % face.point_count) - start


@routine
def shallowest_axis(
    shapes: ShapeTables, query: Any, pieces: PiecePair, known: Separation
) -> Separation:
    """Tries every face, and against a polygon every two edges: slow, but it needs no guess."""
    first, second, transform = pieces
    best, faces = known, shapes.faces
    counts = first.face_count, second.face_count
    with_edges = min(counts) == 1 and max(counts) <= _MOST_FACES_FOR_EDGES
    for mine in range(first.first_face - 1, first.first_face + first.face_count):
        for theirs in range(second.first_face - 1, second.first_face + second.face_count):
            # One before a piece's first face stands for none: then the other's face is the axis.
            has_mine, has_theirs = mine >= first.first_face, theirs >= second.first_face
            axes = 1 if has_mine != has_theirs else 0
            if has_mine and has_theirs and with_edges:
                axes = faces[mine].point_count * faces[theirs].point_count
            for index in range(axes):
                if not has_mine:
                    axis = vec(faces[theirs].normal)
                elif not has_theirs:
                    axis = times(transform.basis, vec(faces[mine].normal))
                else:
                    count = faces[mine].point_count
                    edge = times(transform.basis, _edge(shapes, faces[mine], index % count))
                    axis = unit(cross(edge, _edge(shapes, faces[theirs], index // count)))
                for direction in (axis, -axis):
                    trial = along(shapes.points, pieces, direction)
                    if trial.gap > best.gap:
                        best = trial
            query.work += 8 * axes
            if has_mine and not with_edges:
                break
    return best
