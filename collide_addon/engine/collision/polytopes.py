"""Contact points between two pieces of true surface: triangles and convex solids."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.transforms import Placement, placed, point_at, times, transposed_times, unplaced
from ..maths.vector import ZERO, Mat, Vec, cross, dot, length, put, unit, vec
from .candidates import offer
from .separation import Couple, Separation, along, distance, prise_apart, shallowest_axis
from .tables import Geometry
from .tolerances import LEAN, PRISE, SKIN, TOUCH
from .triangles import owns_direction, side_crossed_from

_AS_IS = Placement(Mat(Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0)), ZERO, 1.0)
_NOWHERE = Separation(ZERO, -math.inf, ZERO)
_FACING = 0.7  # cosine: a seam's normal this near a face's is replaced by the face's
_SHEETS_FACING = 0.95  # the same between triangles, where plenty of others are nearby
_PARALLEL = 0.999  # and between triangles that are still some way apart
_EDGE_ON = 0.3  # cosine: a face this oblique to the normal supports nothing


class _Side(NamedTuple):
    """A face, turned towards the other piece, in the second piece's frame."""

    first_point: int
    point_count: int
    placement: Placement
    normal: Vec
    turn: float  # 1 if its points run anticlockwise about that normal, else -1


@inline
def _is_triangle(piece: Any) -> bool:
    return bool(piece.face_count == 1)


@routine
def _side_facing(faces: Any, piece: Any, placement: Placement, direction: Vec) -> _Side:
    own = transposed_times(placement.basis, direction)
    best, best_facing = piece.first_face, -math.inf
    for index in range(piece.first_face, piece.first_face + piece.face_count):
        facing = dot(vec(faces[index].normal), own)
        if facing > best_facing:
            best, best_facing = index, facing
    face, turn = faces[best], 1.0 if best_facing >= 0.0 else -1.0
    normal = times(placement.basis, vec(face.normal)) * turn
    return _Side(face.first_point, face.point_count, placement, normal, turn)


@inline
def _corner(polygons: Any, which: int, index: int) -> Vec:
    return Vec(polygons[which, index, 0], polygons[which, index, 1], polygons[which, index, 2])


@inline
def _put_corner(polygons: Any, which: int, index: int, v: Vec) -> None:
    polygons[which, index, 0], polygons[which, index, 1], polygons[which, index, 2] = v


@routine
def _clip(points: Any, bench: Any, incident: _Side, base: _Side, direction: Vec) -> int:
    """Cuts `incident` to the part over `base`, seen along `direction`, into polygon 0."""
    polygons, edges = bench.polygons, base.point_count
    which, count = edges % 2, incident.point_count
    for i in range(count):
        corner = placed(incident.placement, point_at(points, incident.first_point + i))
        _put_corner(polygons, which, i, corner)
    if dot(base.normal, direction) * base.turn < 0.0:
        direction = -direction
    start = placed(base.placement, point_at(points, base.first_point + edges - 1))
    for edge in range(edges):
        end = placed(base.placement, point_at(points, base.first_point + edge))
        outward = cross(end - start, direction)
        # Flush edges, as in a neat stack, must not flicker in and out.
        limit = dot(outward, start) + TOUCH * bench.unit * length(outward)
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
        bench.work += count
    return int(count)


@routine
def _way_back(geometry: Geometry, couple: Couple, clear: Placement) -> Vec:
    """The normal that undoes one piece's centre having passed through the other, or zero."""
    first, second, placement = couple
    way = ZERO
    if _is_triangle(second):
        centre = vec(first.centre)
        way = side_crossed_from(geometry, second, placed(clear, centre), placed(placement, centre))
    if _is_triangle(first) and dot(way, way) == 0.0:
        centre = vec(second.centre)
        own = side_crossed_from(
            geometry, first, unplaced(clear, centre), unplaced(placement, centre)
        )
        way = -times(placement.basis, own)
    return way


@routine
def _best_guess(geometry: Geometry, bench: Any, couple: Couple, clear: Placement) -> Separation:
    """The widest gap along the last normal, or a face that looked at the other piece."""
    first, second, placement = couple
    between = placed(clear, vec(first.centre)) - vec(second.centre)
    own_between = times(placement.basis, transposed_times(clear.basis, between))
    best = _NOWHERE
    for normal in (
        vec(bench.hint),
        _side_facing(geometry.faces, second, _AS_IS, between).normal,
        -_side_facing(geometry.faces, first, placement, -own_between).normal,
    ):
        if best.gap <= bench.margin and dot(normal, normal) > 0.0:
            trial = along(geometry.points, couple, normal)
            if trial.gap > best.gap:
                best = trial
    return best


@routine
def touch_polytopes(
    geometry: Geometry, bench: Any, candidates: Any, couple: Couple, clear: Placement
) -> None:
    """Offers the contacts of two pieces; the first was last clear of the second at `clear`."""
    first, second, placement = couple
    points, faces = geometry.points, geometry.faces
    sheets = _is_triangle(first) and _is_triangle(second)
    first_radius = bench.first_margin + (SKIN * bench.unit if sheets else 0.0)
    padding = first_radius + bench.second_margin
    lift = PRISE * bench.unit
    bench.work += 12

    way_back = _way_back(geometry, couple, clear)
    on_faces_only = dot(way_back, way_back) > 0.0
    if on_faces_only:
        bench.crossed = True
        put(bench.way_back, way_back)
        found = along(points, couple, way_back)
    else:
        found = guess = _best_guess(geometry, bench, couple, clear)
        if guess.gap - padding <= bench.margin:
            resting = abs(guess.gap) < lift and not sheets
            if not resting:
                found = distance(points, bench, couple, guess.normal, 0.0)
            if resting or found.gap <= (0.5 * TOUCH * bench.unit if sheets else 0.0):
                found = prise_apart(points, bench, couple, guess, lift)
                bench.crossed = bench.crossed or sheets
                # Overlaps deepen gradually, so a sudden deep one means that the guess was bad.
                if not sheets and found.gap < -bench.known_depth - 2.0 * lift:
                    guess = shallowest_axis(geometry, bench, couple, found)
                    found = prise_apart(points, bench, couple, guess, lift)
                if bench.parting:  # any piercing counts, even where neighbours go deeper
                    offer(bench, candidates, found.witness, found.normal, found.gap, 0.0, 0.0)
    if found.gap - padding > bench.margin:
        bench.clearance = min(bench.clearance, found.gap - padding)
        return

    normal = found.normal
    upper = _side_facing(faces, first, placement, -normal)
    lower = _side_facing(faces, second, _AS_IS, normal)
    on_lower = dot(lower.normal, normal) >= -dot(upper.normal, normal) - 1e-6
    seam_below = _is_triangle(second) and not owns_direction(points, second, normal)
    seam_above = _is_triangle(first) and not owns_direction(
        points, first, transposed_times(placement.basis, -normal)
    )
    # Any point over a face is a true contact, whatever its own neighbours do.
    on_face = max(dot(lower.normal, normal), -dot(upper.normal, normal)) > 1.0 - LEAN * LEAN
    if (seam_below or seam_above) and not (on_face or on_faces_only):
        # A neighbour has the nearest point, yet this face may still carry part of the other.
        on_lower = on_lower if seam_below and seam_above else seam_below
        face_normal = lower.normal if on_lower else -upper.normal
        facing = _SHEETS_FACING if found.gap < bench.slack else _PARALLEL
        if dot(face_normal, normal) < (facing if sheets else _FACING):
            return
        normal, on_faces_only = face_normal, True
        upper = _side_facing(faces, first, placement, -normal)
        lower = _side_facing(faces, second, _AS_IS, normal)

    base, incident = (lower, upper) if on_lower else (upper, lower)
    facing = abs(dot(base.normal, normal))
    least_gap = math.inf
    if facing > _EDGE_ON:
        on_base = placed(base.placement, point_at(points, base.first_point))
        for i in range(_clip(points, bench, incident, base, normal)):
            corner = _corner(bench.polygons, 0, i)
            gap = dot(corner - on_base, base.normal) / facing
            # Deeper than the pieces really overlap means behind the face, not in it.
            if gap >= min(found.gap, 0.0) / _FACING - lift:
                least_gap = min(least_gap, gap)
                anchor = corner if on_lower else corner + normal * gap
                offer(
                    bench,
                    candidates,
                    anchor,
                    normal,
                    gap - padding,
                    first_radius,
                    bench.second_margin,
                )
    if not on_faces_only and least_gap > found.gap + TOUCH * bench.unit:
        gap = found.gap - padding
        offer(
            bench, candidates, found.witness, unit(normal), gap, first_radius, bench.second_margin
        )
