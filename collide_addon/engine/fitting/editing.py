"""The geometry of edits by hand. Plain NumPy."""

from __future__ import annotations

import numpy as np

from ..maths.arrays import lengths
from .coverage import Coverage

_ON_PLANE = 1e-4  # of its radius: a sphere this near a mirror is its own image


def first_hit(spheres: np.ndarray, origin: np.ndarray, direction: np.ndarray) -> int | None:
    """The sphere whose front a ray meets first. `direction` has length 1."""
    offsets = spheres[:, :3] - origin
    ahead = offsets @ direction
    room = spheres[:, 3] ** 2 - lengths(offsets - ahead[:, None] * direction) ** 2
    depths = ahead - np.sqrt(np.maximum(room, 0.0))
    hits = np.flatnonzero((room > 0) & (depths > 0))
    return int(hits[depths[hits].argmin()]) if len(hits) else None


def next_sphere(leaves: np.ndarray, active: int, coverage: Coverage) -> np.ndarray:
    """A sphere over a gap in the cover if there is one, or else beside the active sphere."""
    radius, gaps = leaves[active, 3], coverage.gaps(leaves)
    if len(gaps) == 0:
        return leaves[active] + (radius, 0.0, 0.0, 0.0)
    radius = float(np.median(leaves[:, 3]))
    candidates = gaps[:: 1 + len(gaps) // 64]
    nearby = lengths(gaps - candidates[:, None]) < 1.5 * radius
    patch = gaps[nearby[nearby.sum(axis=1).argmax()]]
    centre = (patch.min(axis=0) + patch.max(axis=0)) / 2
    # A little extra, because the gap's edge lies between the points tested.
    return np.append(centre, lengths(patch - centre).max() + 0.15 * radius)


def images(leaves: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Mirror images in the plane through the origin, of the spheres that are not on it."""
    heights = leaves[:, :3] @ normal
    mirrored = leaves - 2 * heights[:, None] * np.append(normal, 0.0)
    return mirrored[np.abs(heights) > _ON_PLANE * leaves[:, 3]]


def symmetrised(leaves: np.ndarray, normal: np.ndarray, coverage: Coverage) -> np.ndarray:
    """The spheres on the side that `normal` points to, and their images.

    A sphere centred on the other side stays if it covers something on this side that they do not.
    """
    keep = leaves[:, :3] @ normal >= -_ON_PLANE * leaves[:, 3]
    gaps = coverage.gaps(np.concatenate([leaves[keep], images(leaves[keep], normal)]))
    gaps = gaps[gaps @ normal >= 0]
    for index in np.argsort(-leaves[:, :3] @ normal, kind="stable"):
        covered = lengths(gaps - leaves[index, :3]) <= leaves[index, 3]
        keep[index] |= covered.any()
        gaps = gaps[~covered]
    both = np.concatenate([leaves[keep], images(leaves[keep], normal)])
    return both[np.sort(np.unique(both, axis=0, return_index=True)[1])]
