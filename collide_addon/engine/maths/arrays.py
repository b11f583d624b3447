"""Arrays of vectors, along the last axis. Plain NumPy."""

from __future__ import annotations

import numpy as np


def lengths(vectors: np.ndarray) -> np.ndarray:
    """The length of each vector along the last axis, without the temporaries of `linalg.norm`."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each row is summed by itself, so its bits do not depend on how many others there are."""
    products = first * second
    return products[..., 0] + products[..., 1] + products[..., 2]


def directions(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors, and zero for zero."""
    sizes = lengths(vectors)
    return vectors / np.where(sizes > 0.0, sizes, np.inf)[..., None]
