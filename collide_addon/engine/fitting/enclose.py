"""The smallest sphere around each of many groups of spheres, all groups at once."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from ..maths.arrays import lengths

_MOST_PIVOTS = 40
_SLACK = 1e-7  # share of the radius by which the result may exceed the smallest

# At most four spheres hold a smallest sphere in place. When a fifth (number 4) pokes out, it and
# up to three of them hold the next one. Number 4 also pads the smaller choices.
_CHOICES = np.array(
    [(*kept, *[4] * (4 - size)) for size in range(4) for kept in combinations(range(4), size)]
)
_PREFER_FEWER = 1 + 1e-11 * (_CHOICES != 4).sum(axis=1)


def enclosing_spheres(spheres: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """One sphere for each run of `spheres`; `starts` holds the first index of each run."""
    sizes = np.diff(starts, append=len(spheres))
    members = spheres[starts[:, None] + np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)]
    support = np.repeat(members[:, :1], 4, axis=1)
    trial = members[:, 0].copy()
    best = np.full((len(starts), 4), np.inf)
    groups = np.arange(len(starts))
    for _ in range(_MOST_PIVOTS):
        reach = lengths(members[..., :3] - trial[:, None, :3]) + members[..., 3]
        radii = reach.max(axis=1)
        better = radii < best[groups, 3]
        best[groups[better]] = np.column_stack([trial[better, :3], radii[better]])
        going = radii > trial[:, 3] * (1 + _SLACK)
        if not going.any():
            break
        groups, members = groups[going], members[going]
        farthest = members[np.arange(len(groups)), reach[going].argmax(axis=1)]
        trial, support = _pivot(np.concatenate([support[going], farthest[:, None]], axis=1))
    return best


def _pivot(five: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The smallest sphere around each five, which the last touches, and the four that hold it."""
    centres = five[:, 4:, :3] + _tangent_centres(five[:, _CHOICES[:, :3]] - five[:, 4:, None])
    reach = lengths(five[:, None, :, :3] - centres[:, :, None]) + five[:, None, :, 3]
    radii = np.nan_to_num(reach.max(axis=2), nan=np.inf)
    rows, choice = np.arange(len(five)), (radii * _PREFER_FEWER).argmin(axis=1)
    sphere = np.column_stack([centres[rows, choice], radii[rows, choice]])
    return sphere, five[rows[:, None], _CHOICES[choice]]


def _tangent_centres(others: np.ndarray) -> np.ndarray:
    """Centre of the least sphere touching a point at the origin and up to three (x, y, z, r).

    Tangency gives x·d = (|d|² - r²) / 2 + r |x| for each, so x = p + q |x| in their span.
    """
    offsets, radii = others[..., :3], others[..., 3]
    squares = (offsets**2).sum(axis=-1)
    padding = np.where(squares > 0, 1e-13 * squares, 1.0)
    gram = offsets @ offsets.swapaxes(-1, -2) + padding[..., None] * np.eye(3)
    weights = _solve(gram, np.stack([(squares - radii**2) / 2, radii], axis=-1))
    p, q = np.moveaxis(weights.swapaxes(-1, -2) @ offsets, -2, 0)
    pp, pq, qq = (p * p).sum(axis=-1), (p * q).sum(axis=-1), (q * q).sum(axis=-1)
    root = np.sqrt(np.maximum(pq**2 + (1 - qq) * pp, 0)) - pq
    return p + q * np.divide(pp, root, out=np.zeros_like(pp), where=root > 0)[..., None]


def _solve(gram: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Gauss-Jordan on positive definite 3×3 systems. LAPACK would wake its threads for each."""
    rows = np.concatenate([gram, sides], axis=-1)
    for pivot in range(3):
        row = rows[..., pivot, :] / rows[..., pivot, pivot, None]
        rows -= rows[..., :, pivot, None] * row[..., None, :]
        rows[..., pivot, :] = row
    return rows[..., 3:]
