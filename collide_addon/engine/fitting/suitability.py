"""Judges from a mesh alone whether spheres can stand in for it. Plain NumPy.

Spheres do well on plump, rounded shapes. They fail on flat or straight sides, which should lie
still or roll true, and on thin walls and wires, which they fatten.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.clean import area_vectors, lengths, weld
from ..geometry.solid import solid_of
from ..geometry.topology import sides_of

_DIRECTION_CELLS = 6  # along each edge of a cube of directions: cells about 15° wide


class Traits(NamedTuple):
    """Measures of a shape that do not depend on its size."""

    variety: float  # share of directions that normals take: 1 for a ball, near 0 for a box or tube
    flat: float  # the largest share of the area that faces one way
    plumpness: float  # 3 V M / A², M being total mean curvature: ball 1, tube 0.75, thin wall 0
    bulk: float  # 36π V² / A³: ball 1, and about 1 / n for a string of n beads


def suits_spheres(vertices: np.ndarray, triangles: np.ndarray) -> bool:
    """Whether AUTO should let a dynamic body with this mesh touch by its spheres."""
    vertices, triangles = weld(vertices, triangles)
    if len(triangles) == 0:
        return False
    shape = traits(vertices, triangles)
    return shape.variety > 0.3 and shape.flat < 0.1 and shape.plumpness > 0.4 and shape.bulk > 0.03


def traits(vertices: np.ndarray, triangles: np.ndarray) -> Traits:
    """Measures a welded mesh."""
    solid = solid_of(vertices - vertices.mean(axis=0), triangles)
    vectors = area_vectors(solid.vertices, solid.triangles)
    areas = lengths(vectors)
    normals, area = vectors / areas[:, None], areas.sum()
    shares = np.bincount(_direction_cells(normals), areas) / area
    shares = shares[shares > 0]
    variety = np.exp(-shares @ np.log(shares)) / (6 * _DIRECTION_CELLS**2)

    closed = np.concatenate([solid.triangles[solid.is_solid], solid.caps])
    volume = (solid.vertices[closed[:, 0]] * area_vectors(solid.vertices, closed)).sum() / 3
    curvature = _total_mean_curvature(solid.vertices, solid.triangles, normals)
    plumpness, bulk = 3 * volume * curvature / area**2, 36 * np.pi * (volume / area**1.5) ** 2
    return Traits(float(variety), float(shares.max()), float(plumpness), float(bulk))


def _direction_cells(normals: np.ndarray) -> np.ndarray:
    # An arbitrary turn keeps the cells' borders off the axes, where modelled faces tend to point.
    normals = normals @ np.linalg.qr(np.array([[3.0, 1, 2], [-1, 4, 1], [2, -2, 5]]))[0]
    rows, axis = np.arange(len(normals)), np.abs(normals).argmax(axis=1)
    ahead = normals[rows, axis]
    cells = 2 * axis + (ahead > 0)
    for step in (1, 2):
        across = np.arctan(normals[rows, (axis + step) % 3] / ahead) * 2 / np.pi + 0.5
        cell = np.clip((across * _DIRECTION_CELLS).astype(int), 0, _DIRECTION_CELLS - 1)
        cells = cells * _DIRECTION_CELLS + cell
    return cells


def _total_mean_curvature(
    vertices: np.ndarray, triangles: np.ndarray, normals: np.ndarray
) -> float:
    """Half the sum over edges of length times the angle by which the surface bends away there."""
    sides = sides_of(triangles)
    one, other = sides.pairs.T
    along = vertices[sides.end[one]] - vertices[sides.start[one]]
    size, first, second = lengths(along), normals[one // 3], normals[other // 3]
    sines = np.einsum("ij,ij->i", np.cross(first, second), along) / size
    return float(size @ np.arctan2(sines, np.einsum("ij,ij->i", first, second))) / 2
