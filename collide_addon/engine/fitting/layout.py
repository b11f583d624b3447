"""A set of spheres being fitted: it grows by splitting its worst, and ends by covering exactly."""

from __future__ import annotations

import numpy as np

from ..jit import COMPILED
from ..maths.arrays import lengths
from .cells import cell_corners
from .relax import Cells, new_cells, relax
from .samples import Sampler
from .surface import Surface, sliced

# Uncompiled, a slightly looser fit is better than three times the wait.
_SAMPLES_EACH, _FINISHING_STEPS = (70, 16) if COMPILED else (24, 5)
_FEWEST_SAMPLES, _MOST_SAMPLES = 9 * _SAMPLES_EACH, 400_000
_SOFTNESS = 0.15  # while growing, as a share of the typical overshoot
_STEPS_APART = 2  # after a split, for each half to find its own part
_STEPS_TOGETHER = 6  # and then for all to settle
_HARDENING = np.geomspace(0.15, 0.015, _FINISHING_STEPS).tolist()  # the softness of each
_LATE = 0.6  # from this share of the spheres on, the exact surface decides which are split,
_LOOK = [0.08, 0.08]  # after steps this soft
_TIGHTENINGS = 3


class Layout:
    def __init__(self, surface: Surface, first: np.ndarray, most: int) -> None:
        self.spheres = first.copy()
        self._surface, self._sampler = surface, Sampler(surface)
        self._finest = int(np.clip(_SAMPLES_EACH * most, _FEWEST_SAMPLES, _MOST_SAMPLES))
        self._most, self._density = most, 0
        self._typical = 0.1
        self._refine_samples(1)
        self._settle(_STEPS_TOGETHER)

    @property
    def overshoots(self) -> np.ndarray:
        """An estimate of each sphere's worst."""
        return self._cells.overshoots

    def grow(self, count: int) -> None:
        """Splits the worst spheres, each once at most, to have `count`."""
        if self._refine_samples(count):
            self._settle(1)
        if count > _LATE * self._most:  # thin tips can look better to the samples than they are
            self._typical = self._harden(
                self.spheres, self._cells, sliced(self._surface, count), _LOOK
            )
        owners, points, cells = self._cells.owners, self._samples.points, self._cells
        sizes = np.bincount(owners, minlength=len(self.spheres))
        worst = np.argsort(-cells.areas * cells.overshoots**4, kind="stable")
        worst = worst[sizes[worst] > 1][: max(count - np.count_nonzero(sizes), 0)]
        twins = np.full(len(self.spheres), -1)
        twins[worst] = len(self.spheres) + np.arange(len(worst))

        moving = np.flatnonzero(twins[owners] >= 0)
        offsets = points[moving] - self.spheres[owners[moving], :3]
        planes = _parting_planes(cells.spread[worst], cells.support[worst])
        planes = planes[twins[owners[moving]] - len(self.spheres)]
        moving = moving[(offsets * planes[:, :3]).sum(axis=1) > planes[:, 3] * lengths(offsets)]
        parted = owners.copy()
        parted[moving] = twins[owners[moving]]

        parents = np.concatenate([np.arange(len(self.spheres)), worst])
        kept = np.bincount(parted, minlength=len(parents)) > 0
        self.spheres = self.spheres[parents[kept]]
        self._settle(_STEPS_APART + _STEPS_TOGETHER, (np.cumsum(kept) - 1)[parted])

    def covering(self) -> np.ndarray:
        """A copy of the spheres, moved and resized to just cover every point of every face."""
        spheres, surface = self.spheres.copy(), sliced(self._surface, len(self.spheres))
        self._harden(spheres, new_cells(self._samples, len(spheres)), surface, _HARDENING)
        for _ in range(_TIGHTENINGS):
            spheres[:, 3] = cell_corners(surface, spheres, self._samples.spacing).radii
            spheres = spheres[spheres[:, 3] > 0]
        return spheres

    def _harden(
        self, spheres: np.ndarray, cells: Cells, surface: Surface, softnesses: list[float]
    ) -> float:
        """Relaxes against the exact surface, and returns the typical overshoot."""
        samples, typical = self._samples, self._typical
        for softness in softnesses:
            points, owners, _ = cell_corners(surface, spheres, samples.spacing)
            typical = relax(samples, points, owners, spheres, cells, typical, softness, 1, 0)
        return typical

    def _refine_samples(self, count: int) -> bool:
        if self._density >= min(_SAMPLES_EACH * count, self._finest):
            return False
        self._density = min(max(int(1.5 * _SAMPLES_EACH * count), _FEWEST_SAMPLES), self._finest)
        self._samples = self._sampler.samples(self._density)
        return True

    def _settle(self, steps: int, owners: np.ndarray | None = None) -> None:
        samples, cells = self._samples, new_cells(self._samples, len(self.spheres))
        if owners is not None:
            cells.owners[:] = owners
        self._cells, apart = cells, 0 if owners is None else _STEPS_APART
        self._typical = relax(
            samples,
            samples.points,
            cells.owners,
            self.spheres,
            cells,
            self._typical,
            _SOFTNESS,
            steps,
            apart,
        )


def _parting_planes(spread: np.ndarray, support: np.ndarray) -> np.ndarray:
    """For each cell, the plane (normal, offset) that parts the directions to its points.

    It lies across the way in which the points that hold the radius out are spread more widely than
    the rest. So a band round a limb becomes two bands, where its longest axis would give two arcs.
    """
    mean, by_area = _mean_and_covariance(spread)
    floor = 0.1 * np.trace(by_area, axis1=1, axis2=2) + 1e-9
    whiten = np.linalg.inv(np.linalg.cholesky(by_area + floor[:, None, None] * np.eye(3)))
    whitened = whiten @ _mean_and_covariance(support)[1] @ whiten.swapaxes(1, 2)
    normals = np.einsum("nij,ni->nj", whiten, np.linalg.eigh(whitened)[1][:, :, -1])
    return np.column_stack([normals, (normals * mean).sum(axis=1)])


def _mean_and_covariance(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    moments = sums / sums[:, 3:, 3:]
    mean = moments[:, 3, :3]
    return mean, moments[:, :3, :3] - mean[:, :, None] * mean[:, None]
