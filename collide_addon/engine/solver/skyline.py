"""Solves a symmetric positive definite system of 6×6 blocks by Cholesky's method.

Each row of blocks is stored from its first that is not zero up to the diagonal. Factoring fills in
nothing outside that skyline, so a chain costs in proportion to its length.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.structs import INDEX, REAL, record

MATRIX_BLOCK = record(at=(REAL, (6, 6)))
BLOCK_ROW = record(
    first=INDEX,  # column
    start=INDEX,  # where its column 0 would be among the blocks
    values=(REAL, 6),  # the right-hand side, and then the solution
)
Six = tuple[float, float, float, float, float, float]
_LEAST_PIVOT = 1e-14  # share of the diagonal that rounding cannot take away


@routine
def lay_out(rows: Any, count: int, blocks: Any) -> bool:
    """Gives the rows, whose first columns are set, blocks of zeros. False if there is no room."""
    used = 0
    for i in range(count):
        rows[i].start = used - rows[i].first
        used += i + 1 - rows[i].first
    if used > len(blocks):
        return False
    for index in range(used):
        block = blocks[index].at
        for p in range(6):
            for q in range(6):
                block[p, q] = 0.0
    return True


@inline
def _subtract_product(target: Any, left: Any, right: Any) -> None:
    """target -= left rightᵀ."""
    for p in range(6):
        a, b, c, d, e, f = left[p, 0], left[p, 1], left[p, 2], left[p, 3], left[p, 4], left[p, 5]
        for q in range(6):
            low = a * right[q, 0] + b * right[q, 1] + c * right[q, 2]
            target[p, q] -= low + (d * right[q, 3] + e * right[q, 4] + f * right[q, 5])


@inline
def _six(values: Any) -> Six:
    return values[0], values[1], values[2], values[3], values[4], values[5]


@inline
def _forward(m: Any, values: Six) -> Six:
    """Solves by a factored diagonal block. It is written out, so that it stays in registers."""
    a, b, c, d, e, f = values
    a = a * m[0, 0]
    b = (b - m[1, 0] * a) * m[1, 1]
    c = (c - m[2, 0] * a - m[2, 1] * b) * m[2, 2]
    d = (d - m[3, 0] * a - m[3, 1] * b - m[3, 2] * c) * m[3, 3]
    e = (e - m[4, 0] * a - m[4, 1] * b - m[4, 2] * c - m[4, 3] * d) * m[4, 4]
    f = (f - m[5, 0] * a - m[5, 1] * b - m[5, 2] * c - m[5, 3] * d - m[5, 4] * e) * m[5, 5]
    return a, b, c, d, e, f


@inline
def _backward(m: Any, values: Six) -> Six:
    """The same by its transpose."""
    a, b, c, d, e, f = values
    f = f * m[5, 5]
    e = (e - m[5, 4] * f) * m[4, 4]
    d = (d - m[5, 3] * f - m[4, 3] * e) * m[3, 3]
    c = (c - m[5, 2] * f - m[4, 2] * e - m[3, 2] * d) * m[2, 2]
    b = (b - m[5, 1] * f - m[4, 1] * e - m[3, 1] * d - m[2, 1] * c) * m[1, 1]
    a = (a - m[5, 0] * f - m[4, 0] * e - m[3, 0] * d - m[2, 0] * c - m[1, 0] * b) * m[0, 0]
    return a, b, c, d, e, f


@inline
def _factor_diagonal(block: Any) -> None:
    for q in range(6):
        for p in range(q, 6):
            whole = value = block[p, q]
            for r in range(q):
                value -= block[p, r] * block[q, r]
            if p == q:
                block[p, q] = 1.0 / math.sqrt(max(value, _LEAST_PIVOT * abs(whole)))
            else:
                block[p, q] = value * block[q, q]


@routine
def factor(rows: Any, count: int, blocks: Any) -> int:
    """Leaves L, of L Lᵀ, with its diagonal inverted. Returns how many products it took."""
    products = 0
    for i in range(count):
        row = rows[i]
        for j in range(row.first, i + 1):
            m, above = blocks[row.start + j].at, rows[j]
            for k in range(max(row.first, above.first), j):
                _subtract_product(m, blocks[row.start + k].at, blocks[above.start + k].at)
            products += 1 + j - max(row.first, above.first)
            if i == j:
                _factor_diagonal(m)
                continue
            diagonal = blocks[above.start + j].at
            for p in range(6):
                solved = _forward(diagonal, (m[p, 0], m[p, 1], m[p, 2], m[p, 3], m[p, 4], m[p, 5]))
                m[p, 0], m[p, 1], m[p, 2], m[p, 3], m[p, 4], m[p, 5] = solved
    return products


@routine
def substitute(rows: Any, count: int, blocks: Any) -> None:
    """Turns the rows' values into the solution, once the blocks are factored."""
    for i in range(count):
        row, x = rows[i], rows[i].values
        for j in range(row.first, i):
            m, (a, b, c, d, e, f) = blocks[row.start + j].at, _six(rows[j].values)
            for p in range(6):
                low = x[p] - m[p, 0] * a - m[p, 1] * b - m[p, 2] * c
                x[p] = low - m[p, 3] * d - m[p, 4] * e - m[p, 5] * f
        x[0], x[1], x[2], x[3], x[4], x[5] = _forward(blocks[row.start + i].at, _six(x))
    for i in range(count - 1, -1, -1):
        row, x = rows[i], rows[i].values
        a, b, c, d, e, f = _backward(blocks[row.start + i].at, _six(x))
        x[0], x[1], x[2], x[3], x[4], x[5] = a, b, c, d, e, f
        for j in range(row.first, i):
            m, unknown = blocks[row.start + j].at, rows[j].values
            for q in range(6):
                high = unknown[q] - m[5, q] * f - m[4, q] * e - m[3, q] * d
                unknown[q] = high - m[2, q] * c - m[1, q] * b - m[0, q] * a
