"""Volume, centre of mass and inertia of a mesh of even density."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.arrays import lengths
from .clean import MeshError, area_vectors, diagonal, weld
from .solid import solid_of

SHEET_THICKNESS = 0.01  # of open surfaces, as a share of the bounding-box diagonal


class MassProperties(NamedTuple):
    volume: float
    centre: np.ndarray  # (3,)
    inertia: np.ndarray  # (3, 3) about the centre, per unit mass; positive definite


def mass_properties(vertices: np.ndarray, triangles: np.ndarray) -> MassProperties:
    """Closed and nearly closed parts count as solids, and open ones as thin sheets."""
    return welded_mass_properties(*weld(vertices, triangles))


def welded_mass_properties(vertices: np.ndarray, triangles: np.ndarray) -> MassProperties:
    if len(triangles) == 0:
        raise MeshError("has no faces with any area")
    # Integrating about the middle keeps the precision of a mesh far from its origin.
    middle = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    thickness = SHEET_THICKNESS * diagonal(vertices)
    solid = solid_of(vertices - middle, triangles)
    closed = np.concatenate([solid.triangles[solid.is_solid], solid.caps])
    moments = _solid_moments(solid.vertices, closed)
    if solid.is_sheet.any():
        moments += _sheet_moments(solid.vertices, triangles[solid.is_sheet], thickness)
    if not _is_physical(moments):  # a surface that passes through itself can have negative mass
        moments = _sheet_moments(solid.vertices, triangles, thickness)
    centre, spread = _centre_and_spread(moments)
    inertia = np.trace(spread) * np.eye(3) - spread
    return MassProperties(float(moments[3, 3]), centre + middle, inertia)


def _simplex_sums(vertices: np.ndarray, triangles: np.ndarray, weights: np.ndarray) -> tuple:
    """Weighted sums over faces of Σv and of Σvvᵀ + (Σv)(Σv)ᵀ, v being the corners."""
    total = vertices[triangles].sum(axis=1)
    at_vertex = np.bincount(triangles.ravel(), np.repeat(weights, 3), len(vertices))
    return weights @ total, (vertices.T * at_vertex) @ vertices + (total.T * weights) @ total


def _moments(volume: float, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The integral of p pᵀ over the matter, for p = (x, y, z, 1)."""
    moments = np.empty((4, 4))
    moments[:3, :3], moments[:3, 3], moments[3, :3], moments[3, 3] = second, first, first, volume
    return moments


def _solid_moments(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Sums the signed tetrahedra between the origin and each face."""
    vectors = area_vectors(vertices, triangles)
    volumes = np.einsum("ij,ij->i", vertices[triangles[:, 0]], vectors) / 3
    first, second = _simplex_sums(vertices, triangles, volumes)
    return _moments(volumes.sum(), first / 4, second / 20)


def _sheet_moments(vertices: np.ndarray, triangles: np.ndarray, thickness: float) -> np.ndarray:
    vectors = area_vectors(vertices, triangles)
    areas = lengths(vectors)
    volume = areas.sum() * thickness
    first, second = _simplex_sums(vertices, triangles, areas * thickness)
    across = (vectors.T / areas) @ vectors * thickness**3 / 12
    return _moments(volume, first / 3, second / 12 + across)


def _centre_and_spread(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = moments[3, :3] / moments[3, 3]
    spread = moments[:3, :3] / moments[3, 3] - np.outer(centre, centre)
    return centre, (spread + spread.T) / 2


def _is_physical(moments: np.ndarray) -> bool:
    return bool(moments[3, 3] > 0 and np.linalg.eigvalsh(_centre_and_spread(moments)[1])[0] > 0)
