"""A joint's rows: their rates and impulses, and what they add to a linear system."""

from __future__ import annotations

from typing import Any

from ..jit import inline, routine
from ..maths.transforms import each_times, mat, row_of, times
from ..maths.vector import Vec, dot, put, vec
from .joint_tables import AT_LOW, HOLDS, LOWER, UPPER
from .newton_tables import NO_RANK
from .skyline import Six


@inline
def _linear(row: Any, end: int) -> Vec:
    return row_of(row.jacobian, end)


@inline
def _angular(row: Any, end: int) -> Vec:
    return Vec(row.jacobian[end, 3], row.jacobian[end, 4], row.jacobian[end, 5])


@inline
def _six(row: Any, end: int) -> Six:
    (a, b, c), (d, e, f) = _linear(row, end), _angular(row, end)
    return a, b, c, d, e, f


@inline
def rate_of(row: Any, solver_bodies: Any) -> float:
    rate = 0.0
    for end in range(row.ends):
        body = solver_bodies[row.slots[end]]
        rate += dot(_linear(row, end), vec(body.velocity)) + dot(_angular(row, end), vec(body.spin))
    return rate


@inline
def is_limit(row: Any) -> bool:
    return bool(row.part == LOWER or row.part == UPPER)


@inline
def stiffness_in_play(row: Any) -> float:
    return float(row.stiffness if row.regime == HOLDS else 0.0)


@inline
def impulse_at(row: Any, rate: float) -> float:
    """In its present regime."""
    if row.regime == HOLDS:
        return float(row.push - row.stiffness * (rate + row.bias))
    return float(row.low if row.regime == AT_LOW else row.high)


@routine
def apply_row(row: Any, solver_bodies: Any, impulse: float) -> None:
    for end in range(row.ends):
        body = solver_bodies[row.slots[end]]
        linear, angular = _linear(row, end), _angular(row, end)
        put(
            body.velocity, vec(body.velocity) + each_times(vec(body.inverse_mass), linear) * impulse
        )
        put(body.spin, vec(body.spin) + times(mat(body.inverse_inertia), angular) * impulse)
    row.impulse += impulse


@routine
def widen_skyline(rows: Any, count: int, block_rows: Any) -> None:
    for index in range(count):
        row = rows[index]
        for one in range(row.ends if stiffness_in_play(row) > 0.0 else 0):
            for other in range(row.ends):
                if NO_RANK < row.ranks[other] < row.ranks[one]:
                    later = block_rows[row.ranks[one]]
                    later.first = min(later.first, row.ranks[other])


@routine
def add_stiffnesses(rows: Any, count: int, block_rows: Any, blocks: Any) -> None:
    for index in range(count):
        row = rows[index]
        row.factored = stiffness = stiffness_in_play(row)
        for one in range(row.ends if stiffness > 0.0 else 0):
            for other in range(row.ends):
                if NO_RANK < row.ranks[other] <= row.ranks[one]:
                    block = blocks[block_rows[row.ranks[one]].start + row.ranks[other]].at
                    left, right = _six(row, one), _six(row, other)
                    for p in range(6):
                        for q in range(6):
                            block[p, q] += (stiffness * left[p]) * right[q]


@inline
def missing_impulse(row: Any, solver_bodies: Any) -> float:
    """The impulse that a row would give at the present velocities, and has not yet."""
    rate = rate_of(row, solver_bodies) if row.regime == HOLDS else 0.0
    return float(impulse_at(row, rate) - row.impulse)


@inline
def add_impulse(row: Any, block_rows: Any, impulse: float) -> None:
    for end in range(row.ends if impulse != 0.0 else 0):
        if row.ranks[end] != NO_RANK:
            values, own = block_rows[row.ranks[end]].values, _six(row, end)
            for k in range(6):
                values[k] += own[k] * impulse


@routine
def add_missing_impulses(rows: Any, count: int, solver_bodies: Any, block_rows: Any) -> None:
    for index in range(count):
        add_impulse(rows[index], block_rows, missing_impulse(rows[index], solver_bodies))
