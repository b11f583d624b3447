"""Cuts triangles down to what lies straight over or under other triangles. Plain NumPy."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..maths.arrays import lengths

# In a prism's own coordinates its triangle is (0, 0), (1, 0), (0, 1), and its height runs from -1
# to 1. Parts are (3 corners, 3 coordinates, n) in those. Each of these is their depth in one side.
_SIDES: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    lambda parts: 1.0 + parts[:, 2],
    lambda parts: 1.0 - parts[:, 2],
    lambda parts: parts[:, 0],
    lambda parts: parts[:, 1],
    lambda parts: 1.0 - parts[:, 0] - parts[:, 1],
)
_ON_SIDE = 1e-5  # pieces that fit have many corners there, give or take their rounding


class Prisms:
    """Triangles, each swept along its normal as far as its reach, both ways."""

    def __init__(self, corners: np.ndarray, normals: np.ndarray, reaches: np.ndarray) -> None:
        self._origins = corners[:, 0].copy()
        edges = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        axes = self._axes = np.stack([*edges, normals * reaches[:, None]], axis=1)
        across = np.cross(axes[:, [1, 2, 0]], axes[:, [2, 0, 1]])
        volumes = lengths(across[:, 2]) * reaches
        self._inverses = np.ascontiguousarray(across.swapaxes(1, 2) / volumes[:, None, None])

    def clip(self, prisms: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parts that each prism holds of its triangle, and the row that each came from."""
        offsets = corners - self._origins.take(prisms, axis=0)[:, None]
        parts = np.moveaxis(offsets @ self._inverses.take(prisms, axis=0), 0, 2).copy()
        meets = np.logical_and.reduce([(side(parts) > _ON_SIDE).any(axis=0) for side in _SIDES])
        parts, rows = parts.compress(meets, axis=2), np.flatnonzero(meets)
        for side in _SIDES:
            parts, rows = _cut(parts, rows, side(parts))
        return parts, rows

    def to_world(self, prisms: np.ndarray, points: np.ndarray) -> np.ndarray:
        """From (n, k, 3) in the prisms' coordinates."""
        return self._origins[prisms, None] + points @ self._axes.take(prisms, axis=0)


def shares_of(parts: np.ndarray) -> np.ndarray:
    """How much of its prism's triangle each part covers."""
    one, other = parts[1] - parts[0], parts[2] - parts[0]
    return np.abs(one[0] * other[1] - one[1] * other[0])


def _cut(parts: np.ndarray, rows: np.ndarray, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A triangle with one corner inside leaves one, and one with two inside leaves two."""
    outside, inside = depths < -_ON_SIDE, depths > _ON_SIDE
    is_whole = ~outside.any(axis=0)
    if is_whole.all():
        return parts, rows
    kept, kept_rows = [parts.compress(is_whole, axis=2)], [rows[is_whole]]
    for turn in ([0, 1, 2], [1, 2, 0], [2, 0, 1]):
        others_inside = inside[turn[1]] & inside[turn[2]]
        is_tip = inside[turn[0]] & ~(inside[turn[1]] | inside[turn[2]] | is_whole)
        cut = np.flatnonzero(is_tip | (outside[turn[0]] & others_inside))
        (a, b, c), (at_a, at_b, at_c) = (
            parts.take(cut, axis=2)[turn],
            depths.take(cut, axis=1)[turn],
        )
        ab = a + (b - a) * np.minimum(at_a / (at_a - at_b), 1.0)
        ac = a + (c - a) * np.minimum(at_a / (at_a - at_c), 1.0)
        is_base = ~is_tip[cut]
        kept.append(np.stack([np.where(is_base, b, a), ac, ab]))
        kept.append(np.stack([b, c, ac]).compress(is_base, axis=2))
        kept_rows += [rows[cut], rows[cut[is_base]]]
    return np.concatenate(kept, axis=2), np.concatenate(kept_rows)
