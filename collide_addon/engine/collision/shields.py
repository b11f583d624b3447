"""Skips the parts of two bodies that lie safely behind a contact already found.

While a contact holds, the bodies cannot close along its normal. Parts that are farther apart along
that normal can then only meet by turning. So the search costs what the area in contact costs,
however far ahead it looks.
"""

from __future__ import annotations

from typing import Any

from ..jit import inline, routine
from ..maths.transforms import put_row, row_of
from ..maths.vector import Vec, dot, length, vec
from ..world.tolerances import OVERLAP, REUSE
from .query import MOST_SHIELDS

_SAME_DIRECTION = 0.95  # cosine


@routine
def raise_shield(query: Any, point: Vec, normal: Vec, gap: float) -> None:
    """Notes a contact, unless a closer one faces the same way."""
    if gap < -OVERLAP * query.depth_unit:
        return
    gap = max(gap, 0.0)
    index = 0
    while (
        index < query.shield_count
        and dot(row_of(query.shield_normals, index), normal) < _SAME_DIRECTION
    ):
        index += 1
    if index == MOST_SHIELDS or (index < query.shield_count and query.shield_gaps[index] <= gap):
        return
    query.shield_count = max(query.shield_count, index + 1)
    put_row(query.shield_normals, index, normal)
    put_row(query.shield_points, index, point)
    query.shield_gaps[index] = gap
    # Landing on the contact can turn the bodies by as much as they had left to go.
    left_to_go = max(-dot(vec(query.shift), normal) - gap, 0.0)
    query.shield_turns[index] = length(vec(query.turn)) + left_to_go / query.unit


@inline
def is_shielded(query: Any, index: int, gap: float, centre: Vec, radius: float) -> bool:
    """Whether parts within `radius` of `centre`, `gap` apart along a shield's normal, are safe."""
    spare = gap - query.shield_gaps[index] - REUSE * query.depth_unit
    if spare <= 0.0:
        return False
    lever = min(length(centre - row_of(query.shield_points, index)) + radius, query.longest_lever)
    return bool(spare > lever * query.shield_turns[index])
