"""Recognises meshes that are meant to be balls. Plain NumPy, and quick to say no."""

from __future__ import annotations

import numpy as np

from ..geometry.clean import area_vectors, diagonal
from ..geometry.solid import solid_angles
from ..maths.arrays import lengths
from .hierarchy import Fit

_ROUNDNESS = 0.01  # vertices lie within this share of the radius from the sphere
# Faces may sag this share of the radius: the default ico sphere's do 0.07, a 20-sided die's 0.2.
_DEEPEST_FACE = 0.12
_LARGEST_OPENING = 0.002  # share of all directions; more makes it a bowl


def fit_ball(vertices: np.ndarray, triangles: np.ndarray) -> Fit | None:
    """One sphere through the vertices if the welded mesh is a whole ball, else None."""
    if len(triangles) == 0:
        return None
    extents = np.ptp(vertices, axis=0)
    if extents.min() < (1 - _DEEPEST_FACE) * extents.max():
        return None
    centre = _centre(vertices)
    offsets = vertices - centre
    distances = lengths(offsets)
    radius = distances.max()
    if distances.min() < (1 - _ROUNDNESS) * radius:
        return None
    corners, vectors = offsets[triangles], area_vectors(offsets, triangles)
    areas = lengths(vectors)
    # The mid-points of the sides as well, for a coarse face's deepest point may be on one.
    middles = lengths(corners.mean(axis=1))
    sag = radius - np.minimum(middles, lengths(corners + corners[:, [1, 2, 0]]).min(axis=1) / 2)
    closure = np.abs(solid_angles(corners)).sum() / (4 * np.pi)
    if sag.max() > _DEEPEST_FACE * radius or abs(closure - 1) > _LARGEST_OPENING:
        return None
    size = diagonal(vertices)
    # Over a triangle inscribed in a sphere, the mean gap is 3/4 of that at the centroid.
    mean = 0.75 * np.average(radius - middles, weights=areas) / size
    return Fit(np.array([[*centre, radius]]), np.array([sag.max() / size]), float(mean), True, True)


def _centre(vertices: np.ndarray) -> np.ndarray:
    """Of the least-squares sphere, from |v|² = 2 v·c + constant."""
    mean = vertices.mean(axis=0)
    offsets = vertices - mean
    squares = lengths(offsets) ** 2
    return mean + np.linalg.lstsq(offsets.T @ offsets, offsets.T @ squares / 2, rcond=None)[0]
