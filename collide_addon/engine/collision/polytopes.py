"""Contact points between two pieces of true surface: polygons, solids and round envelopes."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.transforms import (
    AS_IS,
    Transform,
    times,
    transformed,
    transposed_times,
    untransformed,
)
from ..maths.vector import ZERO, Vec, dot, length, put, unit, vec
from ..shapes.tables import ShapeTables
from ..world.tolerances import LEAN, PROBE_LIFT, REUSE, SKIN, TOUCH
from .candidates import add_candidate, coming_shift
from .clipping import Side, clip, corner_of, point_of_base, side_facing
from .polygons import owns_direction, side_crossed_from
from .round import is_round, nearest_on_round, wall_of
from .separation import PiecePair, Separation, along, distance, penetration, shallowest_axis

_NOWHERE = Separation(ZERO, -math.inf, ZERO)
_FACING = 0.7  # cosine: a seam's normal this near a face's is replaced by the face's
_SHEETS_FACING = 0.95  # the same between polygons, where plenty of others are nearby
_PARALLEL = 0.999  # and between polygons that are still some way apart
_STEEP_SEAM = 0.3  # sine: a point whose neighbour rises by less still supports a face
_SAME_NORMAL = 1.0 - 1e-6  # cosine: as near as a round piece is measured
_EDGE_ON = 0.3  # cosine: a face this oblique to the normal supports nothing


@inline
def _is_polygon(piece: Any) -> bool:
    return bool(piece.face_count == 1)


@inline
def _way_back(shapes: ShapeTables, pieces: PiecePair, clear: Transform) -> Vec:
    """The normal that undoes one piece's centre having passed through the other, or zero."""
    first, second, transform = pieces
    way = ZERO
    if _is_polygon(second):
        centre = vec(first.centre)
        way = side_crossed_from(
            shapes, second, transformed(clear, centre), transformed(transform, centre)
        )
    if _is_polygon(first) and dot(way, way) == 0.0:
        centre = vec(second.centre)
        own = side_crossed_from(
            shapes, first, untransformed(clear, centre), untransformed(transform, centre)
        )
        way = -times(transform.basis, own)
    return way


@inline
def _best_guess(shapes: ShapeTables, query: Any, pieces: PiecePair, clear: Transform) -> Separation:
    """The widest gap along the last normal, or a face that looked at the other piece."""
    first, second, transform = pieces
    between = transformed(clear, vec(first.centre)) - vec(second.centre)
    own_between = times(transform.basis, transposed_times(clear.basis, between))
    best = _NOWHERE
    for normal in (
        vec(query.hint),
        side_facing(shapes, second, AS_IS, between).normal,
        -side_facing(shapes, first, transform, -own_between).normal,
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
    points, lift = shapes.points, PROBE_LIFT * query.depth_unit
    sheets = _is_polygon(pieces.first) and _is_polygon(pieces.second)
    found = guess = _best_guess(shapes, query, pieces, clear)
    if guess.gap - padding > query.margin:
        return found
    resting = abs(guess.gap) < lift and not sheets
    if not resting:
        found = distance(points, query, pieces, guess.normal, 0.0)
    if resting or found.gap <= (0.5 * TOUCH * query.depth_unit if sheets else 0.0):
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
    pieces: PiecePair,
    upper: Side,
    lower: Side,
    on_lower: bool,
    found: Separation,
    ahead: Vec,
    first_radius: float,
) -> float:
    """Adds the corners of the area that two faces share. Returns their least gap."""
    base, normal, second_radius = lower if on_lower else upper, found.normal, query.second_margin
    facing, least_gap = abs(dot(base.normal, normal)), math.inf
    if facing <= _EDGE_ON:
        return least_gap
    count = clip(points, query, pieces, upper, lower, on_lower, normal, ahead)
    for i in range(count):
        corner = corner_of(query.polygons, 0, i)
        gap = dot(corner - point_of_base(query), base.normal) / facing
        # Deeper than the pieces really overlap means behind the face, not in it.
        if gap >= min(found.gap, 0.0) / _FACING - PROBE_LIFT * query.depth_unit:
            least_gap = min(least_gap, gap)
            anchor = corner if on_lower else corner + normal * gap
            gap -= first_radius + second_radius
            add_candidate(query, candidates, anchor, normal, gap, first_radius, second_radius)
    return least_gap


@inline
def _is_seam(shapes: ShapeTables, piece: Any, direction: Vec, on_face: bool) -> bool:
    """Whether a neighbour is in front. A face rests on all points that are nearly foremost."""
    sine = _STEEP_SEAM if on_face else LEAN
    return _is_polygon(piece) and not owns_direction(shapes, piece, direction, sine)


@inline
def _way_to_landing(query: Any, plane: Separation, padding: float) -> Vec:
    """How far the first piece will slide before it meets a plane, or zero if it won't."""
    shift, gap = coming_shift(query, plane.witness), plane.gap - padding
    closing = -dot(shift, plane.normal)
    if not TOUCH * query.depth_unit < gap < 2.0 * closing:
        return ZERO
    slide = shift + plane.normal * closing
    return slide * (gap / closing) + unit(slide) * (REUSE * query.depth_unit)


@inline
def _add_contacts(
    shapes: ShapeTables,
    query: Any,
    candidates: Any,
    pieces: PiecePair,
    found: Separation,
    on_faces_only: bool,
    first_radius: float,
) -> None:
    first, second, transform = pieces
    points, normal, ahead = shapes.points, found.normal, ZERO
    padding = first_radius + query.second_margin
    upper, lower = (
        side_facing(shapes, first, transform, -normal),
        side_facing(shapes, second, AS_IS, normal),
    )
    below, above = dot(lower.normal, normal), -dot(upper.normal, normal)
    on_lower = below >= above + (1e-6 if lower.is_curved else -1e-6)  # a tie goes to what is flat
    base = lower if on_lower else upper
    face_normal = lower.normal if on_lower else -upper.normal
    flat_on_round = (is_round(first) or is_round(second)) and not base.is_curved
    on_face = max(below, above) > 1.0 - LEAN * LEAN
    if flat_on_round and dot(face_normal, normal) > _SAME_NORMAL:
        found, on_face = along(points, pieces, face_normal), True
    seam_below = _is_seam(shapes, second, found.normal, on_face)
    seam_above = _is_seam(shapes, first, transposed_times(transform.basis, -found.normal), on_face)
    if (seam_below or seam_above) and not on_faces_only:
        # A neighbour has the nearest point, yet this face may still carry part of the other.
        on_lower, on_faces_only = on_lower if seam_below and seam_above else seam_below, True
        face_normal = lower.normal if on_lower else -upper.normal
        if _is_polygon(first) and _is_polygon(second):
            if dot(face_normal, normal) < (
                _SHEETS_FACING if found.gap < query.slack else _PARALLEL
            ):
                return
        elif dot(face_normal, normal) < _FACING:
            between = transformed(transform, vec(first.centre)) - vec(second.centre)
            face_normal = face_normal if dot(face_normal, between) > 0.0 else -face_normal
            ahead = _way_to_landing(query, along(points, pieces, face_normal), padding)
            if dot(ahead, ahead) == 0.0:
                return
        found = Separation(face_normal, found.gap, found.witness)
    if dot(found.normal - normal, found.normal - normal) > 0.0:
        normal = found.normal
        upper, lower = (
            side_facing(shapes, first, transform, -normal),
            side_facing(shapes, second, AS_IS, normal),
        )

    query.on_first = (
        lower.is_curved if on_lower else (on_face or on_faces_only) and not upper.is_curved
    )
    least_gap = _add_clipped(
        points, query, candidates, pieces, upper, lower, on_lower, found, ahead, first_radius
    )
    if not on_faces_only and least_gap > found.gap + TOUCH * query.depth_unit:
        gap, second_radius = found.gap - padding, query.second_margin
        add_candidate(
            query, candidates, found.witness, unit(normal), gap, first_radius, second_radius
        )
    query.on_first = False


@inline
def _keep_true_surface(
    points: Any, query: Any, candidates: Any, pieces: PiecePair, start: int
) -> bool:
    """Drops the new candidates where an envelope spans a hollow. False if any of those matter."""
    first, second, transform = pieces
    kept = start
    for index in range(start, query.candidate_count):
        candidate, is_surface = candidates[index], True
        anchor = vec(candidate.anchor)
        if _is_hollow(first):
            is_surface = nearest_on_round(
                points, first, untransformed(transform, anchor)
            ).is_surface
        if _is_hollow(second):
            apart = candidate.gap + candidate.first_radius + candidate.second_radius
            below = anchor - vec(candidate.normal) * apart
            is_surface = is_surface and nearest_on_round(points, second, below).is_surface
        if is_surface:
            candidates[kept] = candidate
            kept += 1
        elif candidate.gap < query.slack + length(coming_shift(query, anchor)):
            query.candidate_count = start
            return False
    query.candidate_count = kept
    return True


@inline
def _is_hollow(piece: Any) -> bool:
    return bool(is_round(piece) and piece.wall < math.inf)


@routine
def touch_polytopes(
    shapes: ShapeTables, query: Any, candidates: Any, pieces: PiecePair, clear: Transform
) -> bool:
    """Adds the contacts of two pieces; the first was last clear of the second at `clear`.

    False if one is an envelope, and the other is at a hollow of it.
    """
    first, second, transform = pieces
    sheets = _is_polygon(first) and _is_polygon(second)
    first_radius = query.first_margin + (SKIN * query.depth_unit if sheets else 0.0)
    padding, start = first_radius + query.second_margin, query.candidate_count
    query.work += 12

    way_back = _way_back(shapes, pieces, clear)
    has_crossed = dot(way_back, way_back) > 0.0
    if has_crossed:
        found = along(shapes.points, pieces, way_back)
    else:
        found = _measure(shapes, query, candidates, pieces, clear, padding)
    if found.gap - padding > query.margin:
        query.clearance = min(query.clearance, found.gap - padding)
        return True
    wall = wall_of(query, first, transform.scale) if is_round(first) else math.inf
    if found.gap - padding < -min(
        wall, wall_of(query, second, 1.0) if is_round(second) else math.inf
    ):
        query.candidate_count = start
        return False
    if has_crossed:
        query.crossed = True
        put(query.way_back, way_back)
    _add_contacts(shapes, query, candidates, pieces, found, has_crossed, first_radius)
    if _is_hollow(first) or _is_hollow(second):
        return _keep_true_surface(shapes.points, query, candidates, pieces, start)
    return True
