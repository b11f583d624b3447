"""Measures spheres that were placed by hand, at once and in Blender's own process.

It is also the plain reference that tests and benchmarks hold the fitter's own measure against.
"""

from __future__ import annotations

from functools import cached_property, lru_cache

import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...engine.fitting import scatter
from ...engine.fitting.coverage import Coverage, is_within
from ...engine.fitting.hierarchy import Fit
from ...engine.geometry.clean import diagonal
from ...engine.geometry.solid import solid_of
from ...engine.maths.arrays import lengths

_RAY = Vector((0.2673, 0.5345, 0.8018))  # along nothing that a mesh is likely to be
_STEP = 1e-6  # past a face that the ray has crossed, as a share of the diagonal


class Gauge:
    """Measures spheres against one welded mesh."""

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self._vertices, self._triangles = vertices, triangles
        self._middle, self._size = vertices.mean(axis=0), diagonal(vertices)

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(self._vertices, self._triangles)

    def overshoot(self, spheres: np.ndarray, samples: int = 12_000) -> tuple[np.ndarray, float]:
        """The worst on each sphere and the mean by area, as shares of the diagonal."""
        surface, solids = self._trees
        spheres = (spheres - (*self._middle, 0.0)) / self._size
        directions = scatter.on_sphere(int(np.clip(samples / len(spheres), 16, samples / 8)))
        worst, total, area = np.zeros(len(spheres)), 0.0, 0.0
        for index, (*centre, radius) in enumerate(spheres.tolist()):
            # The worst point is usually the one straight out through the nearest face.
            outward = np.array(surface.find_nearest(centre)[0]) - centre
            apex = outward / lengths(outward) if outward.any() else directions[0]
            points = centre + radius * np.vstack([directions, apex])
            for place in np.flatnonzero(~is_within(points, spheres, -1e-9)).tolist():
                point = Vector(points[place])
                if _is_inside(solids, point):
                    continue
                distance = surface.find_nearest(point)[3]
                worst[index] = max(worst[index], distance)
                if place < len(directions):
                    total, area = total + distance * radius**2, area + radius**2
        return worst, total / (area or 1.0)

    @cached_property
    def _trees(self) -> tuple[BVHTree, BVHTree]:
        """Of the mesh, and of its solid parts with their holes closed. Centred, of size 1."""
        vertices = (self._vertices - self._middle) / self._size
        solid = solid_of(vertices, self._triangles, fill_cavities=True)
        points = solid.vertices.tolist()
        closed = np.concatenate([solid.triangles[solid.is_solid], solid.caps])
        return (
            BVHTree.FromPolygons(points, self._triangles.tolist(), all_triangles=True),
            BVHTree.FromPolygons(points, closed.tolist(), all_triangles=True),
        )


@lru_cache(maxsize=1)  # a panel asks on every redraw
def uncovered(gauge: Gauge, fit: Fit, radius_scale: float, margin: float) -> float:
    """The share of the surface that lies outside every resized leaf."""
    return gauge.coverage.uncovered(fit.spheres(-1, radius_scale, margin))


def _is_inside(solids: BVHTree, point: Vector) -> bool:
    winding = 0
    while (hit := solids.ray_cast(point, _RAY))[0] is not None:
        winding += 1 if hit[1].dot(_RAY) > 0 else -1
        point = point + _RAY * (hit[3] + _STEP)
    return winding > 0
