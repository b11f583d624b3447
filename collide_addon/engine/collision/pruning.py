"""Cheap reasons not to look inside two nodes."""

from __future__ import annotations

from typing import Any

from ..jit import inline
from ..maths.transforms import (
    Transform,
    absolute,
    largest,
    row_of,
    transformed,
    transposed_times,
    turned_box,
)
from ..maths.vector import Vec, dot, length, vec
from ..shapes.tables import ShapeTables
from ..world.tolerances import DEFLECTION
from .candidates import coming_shift
from .separation import PiecePair, along
from .shields import is_shielded


@inline
def beyond_box(offset: Vec, half: Vec) -> float:
    """The distance from a box to a point at `offset` from its centre."""
    outside = absolute(offset) - half
    return length(Vec(max(outside.x, 0.0), max(outside.y, 0.0), max(outside.z, 0.0)))


@inline
def box_gap(node: Any, other: Any, transform: Transform) -> float:
    """A lower bound on the distance between two nodes' boxes, along the axes of the other's."""
    offset = transformed(transform, vec(node.centre)) - vec(other.centre)
    half = turned_box(transform.basis, vec(node.half)) * transform.scale + vec(other.half)
    return largest(absolute(offset) - half)


@inline
def stays_clear(
    query: Any, gap: float, centre: Vec, offset: Vec, radius: float, radii: float
) -> bool:
    """Whether two nodes, moving as they are, can't close their gap."""
    shift = coming_shift(query, centre)
    closing, distance = length(shift), length(offset)
    if distance > radii:
        aside = closing * (radii / distance + DEFLECTION)
        closing = min(closing, max(aside - dot(shift, offset) / distance, DEFLECTION * closing))
    return bool(gap > query.slack + closing + length(vec(query.turn)) * radius)


@inline
def behind_shield(
    shapes: ShapeTables, query: Any, a: Any, b: Any, transform: Transform, first_round: bool
) -> bool:
    """Whether a node of the first body and a box of the second lie behind a known contact."""
    centre, radius = transformed(transform, vec(a.centre)), a.radius * transform.scale
    for shield in range(query.shield_count):
        normal = row_of(query.shield_normals, shield)
        gap = dot(centre - vec(b.centre), normal) - dot(absolute(normal), vec(b.half))
        if first_round:
            gap -= radius
        elif a.child < 0 and b.child < 0:
            pieces = PiecePair(shapes.pieces[a.piece], shapes.pieces[b.piece], transform)
            gap = along(shapes.points, pieces, normal).gap
        else:
            own = absolute(transposed_times(transform.basis, normal))
            gap -= dot(own, vec(a.half)) * transform.scale
        gap -= query.first_margin + query.second_margin
        if is_shielded(query, shield, gap, centre, radius):
            return True
    return False
