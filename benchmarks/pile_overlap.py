"""How deep the balls or cubes of a pile lie in each other, using no code of any engine."""

from __future__ import annotations

import bpy  # noqa: F401  (it brings mathutils)
import numpy as np
from mathutils import Quaternion
from mathutils.kdtree import KDTree


def _neighbours(positions: np.ndarray, distance: float) -> np.ndarray:
    tree = KDTree(len(positions))
    for index, position in enumerate(positions):
        tree.insert(position, index)
    tree.balance()
    near = (
        (one, other)
        for one, position in enumerate(positions)
        for _, other, _ in tree.find_range(position, distance)
    )
    return np.array([(one, other) for one, other in near if one < other], int).reshape(-1, 2).T


def ball_overlaps(positions: np.ndarray, width: float) -> np.ndarray:
    """Of each touching pair, in widths."""
    one, other = _neighbours(positions, width)
    return 1.0 - np.linalg.norm(positions[one] - positions[other], axis=1) / width


def cube_overlaps(positions: np.ndarray, rotations: np.ndarray, width: float) -> np.ndarray:
    """Of each touching pair, in widths: the least along the 15 axes that can part two boxes."""
    one, other = _neighbours(positions, width * np.sqrt(3.0))
    edges = np.array([Quaternion(q).normalized().to_matrix().col[:] for q in rotations])
    a, b = edges[one], edges[other]
    axes = np.concatenate([a, b, np.cross(a[:, :, None], b[:, None]).reshape(-1, 9, 3)], axis=1)
    sizes = np.linalg.norm(axes, axis=2)
    shadows = np.abs(axes @ np.concatenate([a, b], axis=1).transpose(0, 2, 1)).sum(axis=2) / 2
    apart = np.abs(axes @ (positions[one] - positions[other])[:, :, None])[..., 0] / width
    overlaps = np.where(sizes > 1e-4, (shadows - apart) / np.maximum(sizes, 1e-4), np.inf).min(1)
    return overlaps[overlaps > 0.0]
