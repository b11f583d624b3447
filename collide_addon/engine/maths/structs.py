"""Record types for kernels, and copies that keep their layout."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

import numpy as np


def record(**fields: Any) -> np.dtype:
    """A structured type whose fields read as attributes, compiled or not."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def lined_record(**fields: Any) -> np.dtype:
    """One that fills an odd number of cache lines: its first fields then lie in the fewest."""
    size = record(**fields).itemsize
    lines = -(-size // CACHE_LINE) | 1
    return record(**fields, unused=("u1", lines * CACHE_LINE - size))


CACHE_LINE = 64  # bytes
REAL, INDEX, FLAG = "f8", "i4", "?"
VECTOR, QUATERNION, MATRIX = ("f8", 3), ("f8", 4), ("f8", 9)


# For a kernel to read an INDEX as the wider integer that its own counting uses.
as_int = cast(Callable[[Any], int], np.int64)


def raw(records: np.ndarray) -> np.ndarray:
    """The records as plain bytes, which NumPy copies whole and never repacks."""
    return records.view(np.dtype((np.void, records.dtype.itemsize)))


def copy_of(records: np.ndarray) -> np.ndarray:
    return raw(records).copy().view(records.dtype)
