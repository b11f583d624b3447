"""Judges from a mesh alone whether spheres can stand in for it. Plain NumPy.

Spheres do well on plump, rounded shapes. They fail on flat or straight sides, which should lie
still or roll true, and on thin walls and wires, which they fatten.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.clean import area_vectors, diagonal, weld
from ..geometry.solid import solid_of
from ..geometry.topology import Sides, components, sides_of
from ..maths.arrays import lengths

# Directions are sorted into cells on a cube, with so many cells along each of its edges.
_COARSE_CELLS = 6  # 15° wide
_FINE_CELLS = 45  # 2° wide
_WIDE = 0.08  # of the diagonal: a flat patch narrower than this is only a facet of a curved side


class Traits(NamedTuple):
    """Measures of a shape that do not depend on its size."""

    variety: float  # share of directions that normals take: 1 for a ball, near 0 for a box or tube
    flat: float  # share of the area in wide, flat patches
    plumpness: float  # 3 V M / A², M being total mean curvature: ball 1, tube 0.75, thin wall 0
    bulk: float  # 36π V² / A³: ball 1, and about 1 / n for a string of n beads


def suits_spheres(vertices: np.ndarray, triangles: np.ndarray) -> bool:
    """Whether AUTO should let a dynamic body with this mesh touch by its spheres."""
    vertices, triangles = weld(vertices, triangles)
    if len(triangles) == 0:
        return False
    shape = traits(vertices, triangles)
    is_round = shape.variety > 0.19 and shape.flat < 0.06
    return is_round and shape.plumpness > 0.4 and shape.bulk > 0.03


def traits(vertices: np.ndarray, triangles: np.ndarray) -> Traits:
    """Measures a welded mesh."""
    solid = solid_of(vertices - vertices.mean(axis=0), triangles)
    vectors = area_vectors(solid.vertices, solid.triangles)
    areas = lengths(vectors)
    normals, area = vectors / areas[:, None], areas.sum()
    shares = np.bincount(_direction_cells(normals, _COARSE_CELLS), areas) / area
    shares = shares[shares > 0]
    variety = np.exp(-shares @ np.log(shares)) / (6 * _COARSE_CELLS**2)

    sides = sides_of(solid.triangles)
    along = vertices[sides.end] - vertices[sides.start]
    patch_areas, widths = _flat_patches(sides, lengths(along), normals, areas)
    flat = patch_areas[widths > _WIDE * diagonal(vertices)].sum() / area

    closed = np.concatenate([solid.triangles[solid.is_solid], solid.caps])
    volume = (solid.vertices[closed[:, 0]] * area_vectors(solid.vertices, closed)).sum() / 3
    curvature = _total_mean_curvature(sides, along, normals)
    plumpness, bulk = 3 * volume * curvature / area**2, 36 * np.pi * (volume / area**1.5) ** 2
    return Traits(float(variety), float(flat), float(plumpness), float(bulk))


def _direction_cells(normals: np.ndarray, count: int) -> np.ndarray:
    # An arbitrary turn keeps the cells' borders off the axes, where modelled faces tend to point.
    normals = normals @ np.linalg.qr(np.array([[3.0, 1, 2], [-1, 4, 1], [2, -2, 5]]))[0]
    rows, axis = np.arange(len(normals)), np.abs(normals).argmax(axis=1)
    ahead = normals[rows, axis]
    cells = 2 * axis + (ahead > 0)
    for step in (1, 2):
        across = np.arctan(normals[rows, (axis + step) % 3] / ahead) * 2 / np.pi + 0.5
        cell = np.clip((across * count).astype(int), 0, count - 1)
        cells = cells * count + cell
    return cells


def _flat_patches(
    sides: Sides, side_lengths: np.ndarray, normals: np.ndarray, areas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The area of each run of faces that point one way, and twice that over its perimeter."""
    cells = _direction_cells(normals, _FINE_CELLS)
    inner = sides.pairs[cells[sides.pairs[:, 0] // 3] == cells[sides.pairs[:, 1] // 3]]
    patches = components(len(areas), *(inner // 3).T)
    borders = side_lengths.copy()
    borders[inner] = 0.0
    patch_areas = np.bincount(patches, areas)
    perimeters = np.bincount(patches, borders.reshape(-1, 3).sum(axis=1))
    return patch_areas, 2 * patch_areas / np.maximum(perimeters, 1e-300)


def _total_mean_curvature(sides: Sides, along: np.ndarray, normals: np.ndarray) -> float:
    """Half the sum over edges of length times the angle by which the surface bends away there."""
    one, other = sides.pairs.T
    size, first, second = lengths(along[one]), normals[one // 3], normals[other // 3]
    sines = np.einsum("ij,ij->i", np.cross(first, second), along[one]) / size
    return float(size @ np.arctan2(sines, np.einsum("ij,ij->i", first, second))) / 2
