"""A fit: leaf spheres, their quality, and the levels of spheres above them. Plain NumPy."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .enclose import enclosing_spheres

MAX_SPHERES = 16_384
MAX_TRIANGLES = 5_000_000


class Hierarchy(NamedTuple):
    """Which leaves lie below which sphere. Each sphere has up to four below it."""

    order: np.ndarray  # the leaves, arranged so that those below any one sphere are adjacent
    starts: tuple[np.ndarray, ...]  # per level above the leaves: where each sphere's run begins


def level_count(leaves: int) -> int:
    """Levels in a hierarchy over so many leaves, the root's and the leaves' included."""
    return ((leaves - 1).bit_length() + 1) // 2 + 1


def build_hierarchy(leaves: np.ndarray) -> Hierarchy:
    """Halves the leaves again and again across their longest direction."""
    order, starts, levels = np.arange(len(leaves)), np.zeros(1, np.int64), []
    halvings = (len(leaves) - 1).bit_length()
    for done in range(halvings):
        if done == 0 or (halvings - done) % 2 == 0:
            levels.append(starts)
        sizes = np.diff(starts, append=len(leaves))
        group = np.repeat(np.arange(len(starts)), sizes)
        offsets = leaves[order, :3]
        offsets -= (np.add.reduceat(offsets, starts) / sizes[:, None])[group]
        spread = np.add.reduceat(offsets[:, :, None] * offsets[:, None], starts)
        axes = np.linalg.eigh(spread)[1][:, :, -1]
        order = order[np.lexsort(((offsets * axes[group]).sum(axis=1), group))]
        starts = np.union1d(starts, starts + sizes // 2)
    return Hierarchy(order, tuple(levels))


@dataclass(frozen=True, eq=False)
class Fit:
    """Spheres that stand in for a mesh. Overshoots are shares of its bounding-box diagonal.

    The hierarchy follows from the leaves, so a stored fit holds no index that could be wrong.
    Raises ValueError for numbers that make no sense.
    """

    leaves: np.ndarray  # (k, 4) x, y, z, r
    overshoots: np.ndarray  # (k,) the worst on each leaf's share of the outer skin
    mean_overshoot: float  # over the outer skin, by area
    is_ball: bool  # the mesh is a ball, and the one leaf is that ball
    suits_spheres: bool  # AUTO lets a dynamic body touch by its leaves

    def __post_init__(self) -> None:
        for name in ("leaves", "overshoots"):
            array = np.array(getattr(self, name), np.float64)
            array.flags.writeable = False
            object.__setattr__(self, name, array)
        if self.leaves.ndim != 2 or self.leaves.shape[1] != 4:
            raise ValueError("the spheres are not rows of x, y, z and radius")
        if not 1 <= len(self.leaves) <= MAX_SPHERES:
            raise ValueError(f"there must be from 1 to {MAX_SPHERES:,} spheres")
        if self.overshoots.shape != (len(self.leaves),):
            raise ValueError("there is not one overshoot for each sphere")
        numbers = np.concatenate([self.leaves.ravel(), self.overshoots, [self.mean_overshoot]])
        if not np.abs(numbers).max() <= np.finfo(np.float32).max:
            raise ValueError("some numbers are NaN or infinite")
        if (self.leaves[:, 3] <= 0).any():
            raise ValueError("a radius is not positive")

    @property
    def worst_overshoot(self) -> float:
        return float(self.overshoots.max())

    @property
    def levels(self) -> int:
        return level_count(len(self.leaves))

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return build_hierarchy(self.leaves)

    def spheres(
        self, level: int = -1, radius_scale: float = 1.0, margin: float = 0.0
    ) -> np.ndarray:
        """One level as (n, 4), each sphere the smallest around the resized leaves below it.

        Level 0 is the root and -1 the leaves. A level past either end gives that end.
        """
        leaves = self.leaves.copy()
        leaves[:, 3] = np.maximum(leaves[:, 3] * radius_scale + margin, 0.0)
        starts = self._starts(level)
        return leaves if starts is None else enclosing_spheres(leaves[self.hierarchy.order], starts)

    def level_overshoots(self, level: int = -1) -> np.ndarray:
        """For each sphere of a level, the worst overshoot of the leaves below it."""
        starts = self._starts(level)
        if starts is None:
            return self.overshoots
        return np.maximum.reduceat(self.overshoots[self.hierarchy.order], starts)

    def parents(self, level: int) -> np.ndarray:
        """For each sphere of a level from 1 on, the index of the one above it."""
        starts = self._starts(level)
        places = np.argsort(self.hierarchy.order) if starts is None else starts
        return np.searchsorted(self.hierarchy.starts[level - 1], places, side="right") - 1

    def _starts(self, level: int) -> np.ndarray | None:
        level = max(level + self.levels, 0) if level < 0 else level
        return self.hierarchy.starts[level] if level < self.levels - 1 else None
