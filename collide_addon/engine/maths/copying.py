"""Copies whole records, which Numba by itself does a byte at a time."""

from __future__ import annotations

from typing import Any

from ..jit import COMPILED


def copy_record(target: Any, row: int, source: Any, place: int) -> None:
    """target[row] = source[place], for two contiguous tables of one type."""
    target[row] = source[place]


def _implement() -> None:
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    from ..simd import address_of, implement_natively

    def emit(context: Any, builder: Any, kinds: Any, *values: Any) -> None:
        size = kinds[0].dtype.size
        unit = ir.ArrayType(ir.IntType(8), size)
        ends = (
            address_of(context, builder, kinds[k], values[k], unit, values[k + 1]) for k in (0, 2)
        )
        cgutils.raw_memcpy(builder, *ends, context.get_constant(types.intp, size), 1)

    implement_natively(copy_record, types.none, [(types.Array, types.Integer) * 2], emit)


if COMPILED:
    _implement()
