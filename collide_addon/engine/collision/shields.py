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
from .tables import MOST_SHIELDS
from .tolerances import OVERLAP, REUSE

_SAME_DIRECTION = 0.95  # cosine


@routine
def raise_shield(bench: Any, point: Vec, normal: Vec, gap: float) -> None:
    """Notes a contact, unless a closer one faces the same way."""
    if gap < -OVERLAP * bench.unit:
        return
    gap = max(gap, 0.0)
    index = 0
    while (
        index < bench.shield_count
        and dot(row_of(bench.shield_normals, index), normal) < _SAME_DIRECTION
    ):
        index += 1
    if index == MOST_SHIELDS or (index < bench.shield_count and bench.shield_gaps[index] <= gap):
        return
    bench.shield_count = max(bench.shield_count, index + 1)
    put_row(bench.shield_normals, index, normal)
    put_row(bench.shield_points, index, point)
    bench.shield_gaps[index] = gap
    # Landing on the contact can turn the bodies by as much as they had left to go.
    left_to_go = max(-dot(vec(bench.shift), normal) - gap, 0.0)
    bench.shield_turns[index] = length(vec(bench.turn)) + left_to_go / bench.unit


@inline
def is_shielded(bench: Any, index: int, gap: float, centre: Vec, radius: float) -> bool:
    """Whether parts within `radius` of `centre`, `gap` apart along a shield's normal, are safe."""
    spare = gap - bench.shield_gaps[index] - REUSE * bench.unit
    if spare <= 0.0:
        return False
    lever = min(length(centre - row_of(bench.shield_points, index)) + radius, bench.longest_lever)
    return bool(spare > lever * bench.shield_turns[index])
