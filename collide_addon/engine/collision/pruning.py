"""Cheap reasons not to look inside two nodes."""

from __future__ import annotations

from typing import Any

from ..jit import inline
from ..maths.transforms import (
    Placement,
    absolute,
    largest,
    placed,
    row_of,
    transposed_times,
    turned_box,
)
from ..maths.vector import Vec, dot, length, vec
from .candidates import coming_shift
from .separation import Couple, along
from .shields import is_shielded
from .tables import Geometry

_DEFLECTION = 0.25  # share of a motion that other contacts may turn any way within a step


@inline
def beyond_box(offset: Vec, half: Vec) -> float:
    """The distance from a box to a point at `offset` from its centre."""
    outside = absolute(offset) - half
    return length(Vec(max(outside.x, 0.0), max(outside.y, 0.0), max(outside.z, 0.0)))


@inline
def box_gap(node: Any, other: Any, placement: Placement) -> float:
    """A lower bound on the distance between two nodes' boxes, along the axes of the other's."""
    offset = placed(placement, vec(node.centre)) - vec(other.centre)
    half = turned_box(placement.basis, vec(node.half)) * placement.scale + vec(other.half)
    return largest(absolute(offset) - half)


@inline
def stays_clear(
    bench: Any, gap: float, centre: Vec, offset: Vec, radius: float, radii: float
) -> bool:
    """Whether two nodes, moving as they are, can't close their gap."""
    shift = coming_shift(bench, centre)
    closing, distance = length(shift), length(offset)
    if distance > radii:
        aside = closing * (radii / distance + _DEFLECTION)
        closing = min(closing, max(aside - dot(shift, offset) / distance, _DEFLECTION * closing))
    return bool(gap > bench.slack + closing + length(vec(bench.turn)) * radius)


@inline
def behind_shield(
    geometry: Geometry, bench: Any, a: Any, b: Any, placement: Placement, first_round: bool
) -> bool:
    """Whether a node of the first body and a box of the second lie behind a known contact."""
    centre, radius = placed(placement, vec(a.centre)), a.radius * placement.scale
    for shield in range(bench.shield_count):
        normal = row_of(bench.shield_normals, shield)
        gap = dot(centre - vec(b.centre), normal) - dot(absolute(normal), vec(b.half))
        if first_round:
            gap -= radius
        elif a.child < 0 and b.child < 0:
            couple = Couple(geometry.pieces[a.piece], geometry.pieces[b.piece], placement)
            gap = along(geometry.points, couple, normal).gap
        else:
            own = absolute(transposed_times(placement.basis, normal))
            gap -= dot(own, vec(a.half)) * placement.scale
        gap -= bench.first_margin + bench.second_margin
        if is_shielded(bench, shield, gap, centre, radius):
            return True
    return False
