"""Measures how far the outer skin of a union of spheres stands off the mesh."""

from __future__ import annotations

import math

import numpy as np

from ..geometry.nearest import squared_distance
from ..jit import COMPILED, kernel, routine
from ..maths.vector import Vec, unit
from . import scatter
from .surface import CAP, Surface, distance_to, is_inside, row

_POINTS = 20_000 if COMPILED else 4_000  # on all the spheres together, unless they are many
_CLIMBS = 24  # steps from each sphere's worst point towards a worse one


def measure_overshoot(surface: Surface, spheres: np.ndarray) -> tuple[np.ndarray, float]:
    """The worst overshoot on each sphere, and the mean by area."""
    count = int(np.clip(_POINTS / len(spheres), 64 + 8 * math.sqrt(len(spheres)), 2000))
    directions = scatter.on_sphere(count)
    tallies = np.zeros((len(spheres), 3))
    face = int(np.argmax(surface.kinds != CAP))
    _measure(surface, spheres, directions, face, np.zeros(len(spheres), np.int64), tallies)
    worst, total, exposed = tallies.T
    areas = spheres[:, 3] ** 2
    return worst, float(areas @ total / max(areas @ exposed, 1e-300))


@kernel
def _measure(
    surface: Surface,
    spheres: np.ndarray,
    directions: np.ndarray,
    face: int,
    neighbours: np.ndarray,
    tallies: np.ndarray,
) -> None:
    for sphere in range(len(spheres)):
        centre, radius, count = row(spheres, sphere), spheres[sphere, 3], 0
        for other in range(len(spheres)):
            reach = radius + spheres[other, 3]
            if other != sphere and squared_distance(centre, row(spheres, other)) < reach * reach:
                neighbours[count] = other
                count += 1
        worst, peak, stride = 0.0, row(directions, 0), 3.0 / math.sqrt(len(directions))
        for i in range(len(directions) + _CLIMBS):
            if i < len(directions):
                direction = row(directions, i)
            else:
                direction = unit(peak + row(directions, i * 37 % len(directions)) * stride)
                stride *= 0.92
            point = centre + direction * radius
            if _is_hidden(spheres, neighbours, count, point) or is_inside(surface, point):
                continue
            distance, face = distance_to(surface, point, face)
            if distance > worst:
                worst, peak = distance, direction
            if i < len(directions):
                tallies[sphere, 1] += distance
                tallies[sphere, 2] += 1.0
        tallies[sphere, 0] = worst


@routine
def _is_hidden(spheres: np.ndarray, neighbours: np.ndarray, count: int, point: Vec) -> bool:
    for i in range(count):
        other = neighbours[i]
        if squared_distance(point, row(spheres, other)) < spheres[other, 3] * spheres[other, 3]:
            # A sphere that hides one point is likely to hide more, so it is asked sooner next time.
            neighbours[i], neighbours[i // 2] = neighbours[i // 2], other
            return True
    return False
