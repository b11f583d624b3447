"""Sixteen 32-bit numbers that are worked on together, by the processor's vector instructions.

Arithmetic and comparisons are lane by lane, and a plain number stands for itself in every lane. A
`Vec` or `Mat` may hold lanes. Uncompiled they are NumPy arrays, and the functions here say what
each operation means; `simd.py` has the instructions for them.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..jit import COMPILED, implement, inline
from .structs import CACHE_LINE
from .vector import Vec

LANES = 16
Lanes = Any
Mask = Any  # a truth in each lane

# Fields of records.
REALS, VECTORS, INDICES = ("f4", LANES), ("f4", (3, LANES)), ("i4", LANES)
ROW_WIDTH = 8  # of the tables that are gathered from


def aligned_zeros(count: int, dtype: Any) -> np.ndarray:
    """A table that starts on a cache line, so that no lanes straddle two."""
    size = count * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    return np.ndarray(count, dtype, memory, -memory.ctypes.data % CACHE_LINE)


def size_through(record: Any, field: str) -> int:
    """The bytes to prefetch for a record's fields up to that one, wherever the record starts."""
    kind, offset = record.fields[field][:2]
    return int(offset + kind.itemsize + (CACHE_LINE - 1) * (record.itemsize % CACHE_LINE > 0))


def lanes_at(array: Any, index: int) -> Lanes:
    """The numbers from `index` × LANES on, whatever the array's shape."""
    return array.reshape(-1, LANES)[index].copy()


def put_lanes_at(array: Any, index: int, value: Lanes) -> None:
    array.reshape(-1, LANES)[index] = value


def gather(table: Any, rows: Any) -> tuple[Lanes, ...]:
    """The columns of one row for each lane."""
    return tuple(table[rows].T)


def scatter(table: Any, rows: Any, columns: tuple[Lanes, ...]) -> None:
    table[rows] = np.transpose(columns)


def spread(value: float) -> Lanes:
    return np.full(LANES, value, np.float32)


def where(mask: Mask, chosen: Lanes, other: Lanes) -> Lanes:
    """Like all that follows from it, this takes one truth and plain numbers too."""
    if np.ndim(mask) == 0:
        return _where_plain(mask, chosen, other)
    return np.where(mask, np.float32(chosen), np.float32(other))


def root(value: Lanes) -> Lanes:
    return np.sqrt(value)


def bits_of(mask: Mask) -> int:
    return int(mask @ (1 << np.arange(LANES)))


def lowest_bit(bits: int) -> int:
    """Its place, in bits that are not all zero."""
    return int(bits & -bits).bit_length() - 1


def bit_count(bits: int) -> int:
    return int(bits).bit_count()


def _fetch_line(table: Any, row: int, offset: int) -> None:
    """Only a hint, so the row need not exist."""


def _claim_line(table: Any, row: int, offset: int) -> None:
    """Likewise."""


def _where_plain(mask: bool, chosen: float, other: float) -> float:
    return chosen if mask else other


def _root_plain(value: float) -> float:
    return math.sqrt(value)


if COMPILED:
    from .. import simd

    simd.implement_lanes(globals())
    implement(where, _where_plain, lambda mask, *_: str(mask) == "bool", forceinline=True)
    implement(root, _root_plain, lambda value: str(value) == "float64", forceinline=True)


@inline
def prefetch(table: Any, row: int, size: int) -> None:
    """Has the processor start to fetch that many bytes of a record, which are needed soon."""
    for offset in range(0, size, CACHE_LINE):
        _fetch_line(table, row, offset)


@inline
def prefetch_to_write(table: Any, row: int, size: int) -> None:
    """The same, and takes them from any other core that holds them."""
    for offset in range(0, size, CACHE_LINE):
        _claim_line(table, row, offset)


@inline
def lanes(field: Any) -> Lanes:
    return lanes_at(field, 0)


@inline
def put_lanes(field: Any, value: Lanes) -> None:
    put_lanes_at(field, 0, value)


@inline
def vectors(field: Any) -> Vec:
    return Vec(lanes_at(field, 0), lanes_at(field, 1), lanes_at(field, 2))


@inline
def put_vectors(field: Any, v: Vec) -> None:
    put_lanes_at(field, 0, v.x)
    put_lanes_at(field, 1, v.y)
    put_lanes_at(field, 2, v.z)


@inline
def vector_in(field: Any, lane: int) -> Vec:
    return Vec(np.float64(field[0, lane]), np.float64(field[1, lane]), np.float64(field[2, lane]))


@inline
def put_vector_in(field: Any, lane: int, v: Vec) -> None:
    field[0, lane], field[1, lane], field[2, lane] = v


@inline
def choose(mask: Mask, a: Vec, b: Vec) -> Vec:
    return Vec(where(mask, a.x, b.x), where(mask, a.y, b.y), where(mask, a.z, b.z))


@inline
def greater(a: Lanes, b: Lanes) -> Lanes:
    return where(a > b, a, b)


@inline
def lesser(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, a, b)
