"""Contact points between two pieces of true surface: triangles and convex solids."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.transforms import (
    Transform,
    point_at,
    times,
    transformed,
    transposed_times,
    untransformed,
)
from ..maths.vector import ZERO, Mat, Vec, cross, dot, length, put, unit, vec
from ..shapes.tables import ShapeTables
from ..world.tolerances import LEAN, PROBE_LIFT, SKIN, TOUCH
from .candidates import add_candidate
from .separation import PiecePair, Separation, along, distance, penetration, shallowest_axis
from .triangles import owns_direction, side_crossed_from

_AS_IS = Transform(Mat(Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0)), ZERO, 1.0)
_NOWHERE = Separation(ZERO, -math.inf, ZERO)
_FACING = 0.7  # cosine: a seam's normal this near a face's is replaced by the face's
_SHEETS_FACING = 0.95  # the same between triangles, where plenty of others are nearby
_PARALLEL = 0.999  # and between triangles that are still some way apart
_EDGE_ON = 0.3  # cosine: a face this oblique to the normal supports nothing


class _Side(NamedTuple):
    """A face, turned towards the other piece, in the second piece's frame."""

    first_point: int
    point_count: int
    transform: Transform
    normal: Vec
    turn: float  # 1 if its points run anticlockwise about that normal, else -1


@inline
def _is_triangle(piece: Any) -> bool:
    return bool(piece.face_count == 1)


@routine
def _side_facing(faces: Any, piece: Any, transform: Transform, direction: Vec) -> _Side:
    own = transposed_times(transform.basis, direction)
    best, best_facing = piece.first_face, -math.inf
    for index in range(piece.first_face, piece.first_face + piece.face_count):
        facing = dot(vec(faces[index].normal), own)
        if facing > best_facing:
            best, best_facing = index, facing
    face, turn = faces[best], 1.0 if best_facing >= 0.0 else -1.0
    normal = times(transform.basis, vec(face.normal)) * turn
    return _Side(face.first_point, face.point_count, transform, normal, turn)


@inline
def _corner(polygons: Any, which: int, index: int) -> Vec:
    return Vec(polygons[which, index, 0], polygons[which, index, 1], polygons[which, index, 2])


@inline
def _put_corner(polygons: Any, which: int, index: int, v: Vec) -> None:
    polygons[which, index, 0], polygons[which, index, 1], polygons[which, index, 2] = v


@routine
def _clip(points: Any, query: Any, incident: _Side, base: _Side, direction: Vec) -> int:
    """Cuts `incident` to the part over `base`, seen along `direction`, into polygon 0."""
    polygons, edges = query.polygons, base.point_count
    which, count = edges % 2, incident.point_count
    for i in range(count):
        corner = transformed(incident.transform, point_at(points, incident.first_point + i))
        _put_corner(polygons, which, i, corner)
    if dot(base.normal, direction) * base.turn < 0.0:
        direction = -direction
    start = transformed(base.transform, point_at(points, base.first_point + edges - 1))
    for edge in range(edges):
        end = transformed(base.transform, point_at(points, base.first_point + edge))
        outward = cross(end - start, direction)
        # Flush edges, as in a neat stack, must not flicker in and out.
        limit = dot(outward, start) + TOUCH * query.unit * length(outward)
        kept = 0
        last = _corner(polygons, which, max(count - 1, 0))
        for i in range(count):
            corner = _corner(polygons, which, i)
            before, after = dot(outward, last) - limit, dot(outward, corner) - limit
            if kept + 2 > polygons.shape[1]:
                break
            if (before > 0.0) != (after > 0.0):
                cut = last + (corner - last) * (before / (before - after))
                _put_corner(polygons, 1 - which, kept, cut)
                kept += 1
            if after <= 0.0:
                _put_corner(polygons, 1 - which, kept, corner)
                kept += 1
            last = corner
        which, count, start = 1 - which, kept, end
        query.work += count
    return int(count)


@routine
def _way_back(shapes: ShapeTables, pieces: PiecePair, clear: Transform) -> Vec:
    """The normal that undoes one piece's centre having passed through the other, or zero."""
    first, second, transform = pieces
    way = ZERO
    if _is_triangle(second):
        centre = vec(first.centre)
        way = side_crossed_from(
            shapes, second, transformed(clear, centre), transformed(transform, centre)
        )
    if _is_triangle(first) and dot(way, way) == 0.0:
        centre = vec(second.centre)
        own = side_crossed_from(
            shapes, first, untransformed(clear, centre), untransformed(transform, centre)
        )
        way = -times(transform.basis, own)
    return way


@routine
def _best_guess(shapes: ShapeTables, query: Any, pieces: PiecePair, clear: Transform) -> Separation:
    """The widest gap along the last normal, or a face that looked at the other piece."""
    first, second, transform = pieces
    between = transformed(clear, vec(first.centre)) - vec(second.centre)
    own_between = times(transform.basis, transposed_times(clear.basis, between))
    best = _NOWHERE
    for normal in (
        vec(query.hint),
        _side_facing(shapes.faces, second, _AS_IS, between).normal,
        -_side_facing(shapes.faces, first, transform, -own_between).normal,
    ):
        if best.gap <= query.margin and dot(normal, normal) > 0.0:
            trial = along(shapes.points, pieces, normal)
            if trial.gap > best.gap:
                best = trial
    return best


@inline
def _measure(
    shapes: ShapeTables,
    query: Any,
    candidates: Any,
    pieces: PiecePair,
    clear: Transform,
    padding: float,
) -> Separation:
    """The gap and normal of pieces that have not passed through each other."""
    points, lift = shapes.points, PROBE_LIFT * query.unit
    sheets = _is_triangle(pieces.first) and _is_triangle(pieces.second)
    found = guess = _best_guess(shapes, query, pieces, clear)
    if guess.gap - padding > query.margin:
        return found
    resting = abs(guess.gap) < lift and not sheets
    if not resting:
        found = distance(points, query, pieces, guess.normal, 0.0)
    if resting or found.gap <= (0.5 * TOUCH * query.unit if sheets else 0.0):
        found = penetration(points, query, pieces, guess, lift)
        query.crossed = query.crossed or sheets
        # Overlaps deepen gradually, so a sudden deep one means that the guess was bad.
        if not sheets and found.gap < -query.known_depth - 2.0 * lift:
            guess = shallowest_axis(shapes, query, pieces, found)
            found = penetration(points, query, pieces, guess, lift)
        if query.parting:  # any piercing counts, even where neighbours go deeper
            add_candidate(query, candidates, found.witness, found.normal, found.gap, 0.0, 0.0)
    return found


@inline
def _add_clipped(
    points: Any,
    query: Any,
    candidates: Any,
    upper: _Side,
    lower: _Side,
    on_lower: bool,
    found: Separation,
    first_radius: float,
) -> float:
    """Adds the corners of the area that two faces share. Returns their least gap."""
    base, incident = (lower, upper) if on_lower else (upper, lower)
    normal, second_radius = found.normal, query.second_margin
    facing, least_gap = abs(dot(base.normal, normal)), math.inf
    if facing <= _EDGE_ON:
        return least_gap
    on_base = transformed(base.transform, point_at(points, base.first_point))
    for i in range(_clip(points, query, incident, base, normal)):
        corner = _corner(query.polygons, 0, i)
        gap = dot(corner - on_base, base.normal) / facing
        # Deeper than the pieces really overlap means behind the face, not in it.
        if gap >= min(found.gap, 0.0) / _FACING - PROBE_LIFT * query.unit:
            least_gap = min(least_gap, gap)
            anchor = corner if on_lower else corner + normal * gap
            gap -= first_radius + second_radius
            add_candidate(query, candidates, anchor, normal, gap, first_radius, second_radius)
    return least_gap


@routine
def touch_polytopes(
    shapes: ShapeTables, query: Any, candidates: Any, pieces: PiecePair, clear: Transform
) -> None:
    """Adds the contacts of two pieces; the first was last clear of the second at `clear`."""
    first, second, transform = pieces
    points, faces = shapes.points, shapes.faces
    sheets = _is_triangle(first) and _is_triangle(second)
    first_radius = query.first_margin + (SKIN * query.unit if sheets else 0.0)
    padding = first_radius + query.second_margin
    query.work += 12

    way_back = _way_back(shapes, pieces, clear)
    on_faces_only = dot(way_back, way_back) > 0.0
    if on_faces_only:
        query.crossed = True
        put(query.way_back, way_back)
        found = along(points, pieces, way_back)
    else:
        found = _measure(shapes, query, candidates, pieces, clear, padding)
    if found.gap - padding > query.margin:
        query.clearance = min(query.clearance, found.gap - padding)
        return

    normal = found.normal
    upper = _side_facing(faces, first, transform, -normal)
    lower = _side_facing(faces, second, _AS_IS, normal)
    on_lower = dot(lower.normal, normal) >= -dot(upper.normal, normal) - 1e-6
    seam_below = _is_triangle(second) and not owns_direction(points, second, normal)
    seam_above = _is_triangle(first) and not owns_direction(
        points, first, transposed_times(transform.basis, -normal)
    )
    # Any point over a face is a true contact, whatever its own neighbours do.
    on_face = max(dot(lower.normal, normal), -dot(upper.normal, normal)) > 1.0 - LEAN * LEAN
    if (seam_below or seam_above) and not (on_face or on_faces_only):
        # A neighbour has the nearest point, yet this face may still carry part of the other.
        on_lower = on_lower if seam_below and seam_above else seam_below
        face_normal = lower.normal if on_lower else -upper.normal
        facing = _SHEETS_FACING if found.gap < query.slack else _PARALLEL
        if dot(face_normal, normal) < (facing if sheets else _FACING):
            return
        normal, on_faces_only = face_normal, True
        upper = _side_facing(faces, first, transform, -normal)
        lower = _side_facing(faces, second, _AS_IS, normal)

    found = Separation(normal, found.gap, found.witness)
    least_gap = _add_clipped(points, query, candidates, upper, lower, on_lower, found, first_radius)
    if not on_faces_only and least_gap > found.gap + TOUCH * query.unit:
        gap, second_radius = found.gap - padding, query.second_margin
        add_candidate(
            query, candidates, found.witness, unit(normal), gap, first_radius, second_radius
        )
