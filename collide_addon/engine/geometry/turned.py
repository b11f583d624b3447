"""Recognises turned shapes with enough sides to be meant as round. Plain NumPy."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.arrays import lengths
from .clean import area_vectors

FEWEST_SIDES = 16  # a pencil's six and a nut's twelve are meant as facets
_PRECISION = 2e-4  # of a vertex's place, as a share of the shape's radius
_ALIKE = 0.02  # share by which the two moments across an axis may differ
_COVERED = 0.95  # share of a band's area that the mesh must cover


class Turned(NamedTuple):
    """The convex envelope of a shape about its axis. A band joins each ring to the next."""

    centre: np.ndarray  # on the axis
    axis: np.ndarray
    rings: np.ndarray  # (n, 2) radius and height, from the axis below to the axis above
    is_surface: np.ndarray  # (n - 1,) the band is part of the mesh, and spans no hollow
    sides: float
    is_convex: bool  # the envelope is the whole shape

    @property
    def has_hole(self) -> bool:
        return not (self.is_surface[0] or self.is_surface[-1])


def turned_shape(vertices: np.ndarray, triangles: np.ndarray) -> Turned | None:
    """For a welded mesh. What lies inside the envelope, such as spokes, need not be round."""
    if len(triangles) < FEWEST_SIDES:
        return None
    vectors = area_vectors(vertices, triangles)
    areas = lengths(vectors)
    centre = areas @ vertices[triangles].mean(axis=1) / areas.sum()
    offsets = vertices - centre
    corners = offsets[triangles]
    points = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1).reshape(-1, 3)
    spread = (points.T * np.repeat(areas, 4)) @ points
    facing = (vectors.T / areas) @ vectors
    # Either measure can be the same in all directions, and then tells nothing.
    for axis in np.concatenate([np.linalg.eigh(each)[1].T for each in (spread, facing)]):
        across = np.linalg.svd(axis[None])[2][1:]
        moments = np.linalg.eigvalsh(across @ spread @ across.T)
        if np.ptp(moments) <= _ALIKE * moments[1]:
            found = _about(offsets, triangles, areas, axis, across)
            if found is not None:
                return found._replace(centre=centre)
    return None


def _about(
    offsets: np.ndarray,
    triangles: np.ndarray,
    areas: np.ndarray,
    axis: np.ndarray,
    across: np.ndarray,
) -> Turned | None:
    x, y = across @ offsets.T
    section, angles = np.column_stack([np.hypot(x, y), offsets @ axis]), np.arctan2(y, x)
    slack = _PRECISION * lengths(section).max()

    def sides_at(ring: np.ndarray) -> float:
        around = np.sort(angles[lengths(section - ring) <= slack])
        return float(2 * np.pi / np.diff(around, append=around[0] + 2 * np.pi).max())

    widest = section[section[:, 0].argmax()]
    sides = sides_at(widest)
    if sides < 0.99 * FEWEST_SIDES or np.ptp(section[:, 1]) <= slack:
        return None
    sag = 1 - np.cos(np.pi / sides)  # of a facet, as a share of its radius
    # The tips of a gear's teeth form a ring too, but no edges join them.
    on_ring = (np.abs(section - widest) <= (slack + sag * widest[0], slack)).all(axis=1)
    edges = np.column_stack([triangles.ravel(), triangles[:, [1, 2, 0]].ravel()])
    edges = np.unique(np.sort(edges[on_ring[edges].all(axis=1)]), axis=0)
    arcs = np.abs((np.diff(angles[edges]) + np.pi) % (2 * np.pi) - np.pi)
    if arcs[arcs < 1.01 * 2 * np.pi / sides].sum() < _COVERED * 2 * np.pi:
        return None
    rings = _envelope(section, slack / 2)
    if any(sides_at(ring) < 0.99 * FEWEST_SIDES for ring in rings[1:-1]):
        return None
    steps = np.diff(rings, axis=0)
    normals = steps[:, ::-1] * (1, -1) / lengths(steps)[:, None]
    covered, is_outer = np.zeros(len(steps)), np.zeros(len(triangles), bool)
    for band, (ring, normal) in enumerate(zip(rings, normals)):
        is_near = (ring - section) @ normal <= slack + sag * normal[0] * section[:, 0]
        on_band = is_near[triangles].all(axis=1)
        covered[band], is_outer = areas[on_band].sum(), is_outer | on_band
    is_surface = covered >= _COVERED * np.pi * (rings[1:, 0] + rings[:-1, 0]) * lengths(steps)
    is_convex = bool(is_surface.all() and is_outer.all())
    return Turned(np.zeros(3), axis, rings, is_surface, sides, is_convex)


def _envelope(section: np.ndarray, slack: float) -> np.ndarray:
    """Quickhull, for the half of a cross-section that is on one side of the axis."""
    low, high = np.array([0.0, section[:, 1].min()]), np.array([0.0, section[:, 1].max()])
    rings, pending = [low], [(high, section)]
    while pending:
        end, points = pending.pop()
        step = end - rings[-1]
        heights = (points - end) @ np.array([step[1], -step[0]]) / lengths(step)
        if (outside := heights > slack).any():
            # Of points that are equally far out, only the first and the last are corners.
            farthest = points[heights >= heights.max() - 0.01 * slack]
            corner = farthest[(farthest @ step).argmin()]
            pending += [(end, points[outside]), (corner, points[outside])]
        else:
            rings.append(end)
    envelope = np.array(rings)
    for tip, rim in ((0, 1), (-1, -2)):  # a cap is flat, whatever rounding says
        if abs(envelope[tip, 1] - envelope[rim, 1]) <= 0.02 * slack:
            envelope[tip, 1] = envelope[rim, 1]
    return envelope
