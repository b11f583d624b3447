"""Arrays of vectors, along the last axis. Plain NumPy."""

from __future__ import annotations

import numpy as np


def lengths(vectors: np.ndarray) -> np.ndarray:
    """The length of each vector along the last axis, without the temporaries of `linalg.norm`."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
