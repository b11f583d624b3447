"""Cuts triangles down to what lies straight over or under other triangles. Plain NumPy."""

from __future__ import annotations

import numpy as np

from ..maths.arrays import lengths

# In a prism's own coordinates its triangle is (0, 0), (1, 0), (0, 1), and its height runs from -1
# to 1. Each row is the inward normal and the offset of one of its sides.
_SIDES = np.array([(0, 0, 1, 1), (0, 0, -1, 1), (1, 0, 0, 0), (0, 1, 0, 0), (-1, -1, 0, 1)], float)
_ON_SIDE = 1e-6  # in those coordinates; pieces that fit have many corners there


class Prisms:
    """Triangles, each swept along its normal as far as its reach, both ways."""

    def __init__(self, corners: np.ndarray, normals: np.ndarray, reaches: np.ndarray) -> None:
        self._origins = corners[:, 0]
        edges = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        axes = self._axes = np.stack([*edges, normals * reaches[:, None]], axis=1)
        across = np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])
        self._inverses = across.swapaxes(1, 2) / (lengths(across[:, 2]) * reaches)[:, None, None]

    def clip(self, prisms: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each prism holds of its triangle: triangles in its coordinates, and their rows."""
        parts = (corners - self._origins[prisms, None]) @ self._inverses[prisms]
        rows = np.arange(len(parts))
        for side in _SIDES:  # most pairs miss, and are dropped before any cutting
            a, b, c = (_depths(parts, side) > _ON_SIDE).T
            parts, rows = parts[a | b | c], rows[a | b | c]
        for side in _SIDES:
            parts, rows = _cut(parts, rows, _depths(parts, side))
        return parts, rows

    def to_world(self, prisms: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Of (n, k, 3) points."""
        return self._origins[prisms, None] + points @ self._axes[prisms]


def shares_of(parts: np.ndarray) -> np.ndarray:
    """How much of its prism's triangle each part covers."""
    one, other = parts[:, 1] - parts[:, 0], parts[:, 2] - parts[:, 0]
    return np.abs(one[:, 0] * other[:, 1] - one[:, 1] * other[:, 0])


def _depths(parts: np.ndarray, side: np.ndarray) -> np.ndarray:
    return parts[..., 0] * side[0] + parts[..., 1] * side[1] + parts[..., 2] * side[2] + side[3]


def _cut(parts: np.ndarray, rows: np.ndarray, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A triangle with one corner outside leaves two, and one with two outside leaves one."""
    outside, inside = depths < -_ON_SIDE, depths > _ON_SIDE
    is_whole = ~(outside[:, 0] | outside[:, 1] | outside[:, 2])
    cut = np.flatnonzero(~is_whole & (inside[:, 0] | inside[:, 1] | inside[:, 2]))
    if is_whole.all():
        return parts, rows
    is_tip = inside[cut].sum(axis=1) == 1
    lone = np.where(is_tip, inside[cut].argmax(axis=1), outside[cut].argmax(axis=1))
    turned = cut, (lone + np.arange(3)[:, None]) % 3
    (a, b, c), (at_a, at_b, at_c) = parts[turned], depths[turned][..., None]
    ab = a + (b - a) * np.minimum(at_a / (at_a - at_b), 1.0)
    ac = a + (c - a) * np.minimum(at_a / (at_a - at_c), 1.0)
    kept = ((a, ab, ac), is_tip), ((ab, b, c), ~is_tip), ((ab, c, ac), ~is_tip)
    return (
        np.concatenate([parts[is_whole], *(np.stack(own, axis=1)[mask] for own, mask in kept)]),
        np.concatenate([rows[is_whole], *(rows[cut[mask]] for _, mask in kept)]),
    )
