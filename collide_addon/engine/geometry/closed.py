"""A short cut for the commonest mesh: one closed part, whose faces are wound alike."""

from __future__ import annotations

import numpy as np

from .solid import Solid, solid_of
from .topology import components

_THINNEST = 1e-6  # volume over the cube of its size; what is thinner may be a folded sheet


def plain_volume(vertices: np.ndarray, triangles: np.ndarray) -> float:
    """Of such a welded mesh, and negative if it is inside out. For any other it is 0."""
    starts, ends = triangles.ravel().astype(np.int64), triangles[:, [1, 2, 0]].ravel()
    keys, reversed_keys = starts << 32 | ends, ends.astype(np.int64) << 32 | starts
    there, back = keys.argsort(), reversed_keys.argsort()  # each side, and its twin
    if (keys[there] != reversed_keys[back]).any() or not np.diff(keys[there]).all():
        return 0.0
    if components(len(triangles), there // 3, back // 3).any():
        return 0.0
    offsets = vertices - vertices[0]
    volume = float(np.linalg.det(offsets[triangles]).sum()) / 6.0
    return volume if abs(volume) > _THINNEST * np.abs(offsets).max() ** 3 else 0.0


def quick_solid_of(vertices: np.ndarray, triangles: np.ndarray) -> Solid:
    """As `solid_of`, which takes several times as long for a small mesh."""
    if not (volume := plain_volume(vertices, triangles)):
        return solid_of(vertices, triangles)
    every = np.ones(len(triangles), bool)
    return Solid(vertices, triangles[:, :: 1 if volume > 0 else -1], every, ~every, triangles[:0])
