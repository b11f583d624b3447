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


@routine
def factor(rows: Any, count: int, blocks: Any) -> int:
    """Leaves L, of L Lᵀ, with its diagonal inverted. Returns how many products it took."""
    products = 0
    for i in range(count):
        row = rows[i]
        for j in range(row.first, i + 1):
            block, above = blocks[row.start + j].at, rows[j]
            diagonal = blocks[above.start + j].at
            for k in range(max(row.first, above.first), j):
                _subtract_product(block, blocks[row.start + k].at, blocks[above.start + k].at)
            products += 1 + j - max(row.first, above.first)
            for q in range(6):
                for p in range(q if i == j else 0, 6):
                    whole = value = block[p, q]
                    for r in range(q):
                        value -= block[p, r] * diagonal[q, r]
                    if i == j and p == q:
                        block[p, q] = 1.0 / math.sqrt(max(value, _LEAST_PIVOT * abs(whole)))
                    else:
                        block[p, q] = value * diagonal[q, q]
    return products


@routine
def substitute(rows: Any, count: int, blocks: Any) -> None:
    """Turns the rows' values into the solution, once the blocks are factored."""
    for i in range(count):
        row = rows[i]
        for j in range(row.first, i + 1):
            block, known = blocks[row.start + j].at, rows[j].values
            for p in range(6):
                value = row.values[p]
                for q in range(p if i == j else 6):
                    value -= block[p, q] * known[q]
                row.values[p] = value * block[p, p] if i == j else value
    for i in range(count - 1, -1, -1):
        row = rows[i]
        for j in range(i, row.first - 1, -1):
            block, unknown = blocks[row.start + j].at, rows[j].values
            for p in range(5, -1, -1):
                if i == j:
                    row.values[p] *= block[p, p]
                for q in range(p if i == j else 6):
                    unknown[q] -= block[p, q] * row.values[p]
