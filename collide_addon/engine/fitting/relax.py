"""Moves each sphere to where it covers its cell with the least volume outside the mesh.

A sphere's radius follows from its centre: it is a soft maximum of the distances to its cell's
points. The softness lets cells trade points with their neighbours, where a hard maximum would jam.
Growing the radius adds outside volume in proportion to the cell's area, and moving the centre adds
it along the cell's mean normal. So the centre is best where the mean normal equals the direction to
the points that hold the radius out, and each step is a damped Newton step towards that.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..jit import inline, kernel, routine
from ..maths.vector import Vec, cross, dot, length
from .cells import Rivals, find_owners, new_rivals
from .samples import UNSEEN, Samples
from .surface import put_row, row

_DEEP_BIAS = 1.5  # how much more the points deepest in a sphere count: trades mean for worst
_DAMPING = 0.3
# A sphere out in the open has some e³ times more skin than the mesh in its cell has area.
_HOLLOW_COST = 3.0
# Limits on a step. A sphere that bulges through the far side takes over the cells there.
_BULGE_OVER_OVERSHOOT = 0.6
_STEP_OVER_RADIUS = 0.3
_LEAST = 1e-6  # length, as a share of the diagonal


class Cells(NamedTuple):
    """What the last step learnt. u is the direction from a sphere's centre to one of its points."""

    owners: np.ndarray  # per sample
    areas: np.ndarray  # the samples' weights, summed
    overshoots: np.ndarray  # an estimate of each sphere's worst
    spread: np.ndarray  # (k, 4, 4) sum of (u, 1)(u, 1)ᵀ by area
    support: np.ndarray  # (k, 4, 4) the same, by share in the soft maximum
    normals: np.ndarray  # (k, 4) sums of the normal and of its part along u, by area
    nearest: np.ndarray  # (k, 2) distance to the nearest sample, and its normal along u
    reach: np.ndarray  # distance to the farthest point
    steps: np.ndarray  # (k, 4) the last step, and the share of the step limit that is trusted
    rivals: Rivals


def new_cells(samples: Samples, count: int) -> Cells:
    steps = np.zeros((count, 4))
    steps[:, 3] = 1.0
    return Cells(
        np.zeros(len(samples.points), np.int64),
        np.zeros(count),
        np.zeros(count),
        np.zeros((count, 4, 4)),
        np.zeros((count, 4, 4)),
        np.zeros((count, 4)),
        np.zeros((count, 2)),
        np.zeros(count),
        steps,
        new_rivals(samples.tree, count),
    )


@kernel
def relax(
    samples: Samples,
    points: np.ndarray,
    owners: np.ndarray,
    spheres: np.ndarray,
    cells: Cells,
    typical: float,
    softness: float,
    steps: int,
    keep_owners: int,
) -> float:
    """Moves the spheres to cover `points`, and returns a new estimate of the typical overshoot.

    `softness` is a share of that overshoot. The first `keep_owners` steps leave `cells.owners` be.
    """
    for step in range(steps):
        if step >= keep_owners:
            find_owners(samples, spheres, cells.rivals, cells.owners)
        blur = softness * typical
        _weigh_samples(samples, spheres, cells, _DEEP_BIAS / typical)
        _find_support(points, owners, spheres, cells, blur)
        typical = _estimate_overshoots(cells)
        for sphere in range(len(spheres)):
            if cells.reach[sphere] > 0.0:
                move = _step(cells, sphere, blur, _BULGE_OVER_OVERSHOOT * typical)
                put_row(spheres, sphere, row(spheres, sphere) + move)
        _find_support(points, owners, spheres, cells, blur)
        for sphere in range(len(spheres)):
            reach, excess = cells.reach[sphere], cells.overshoots[sphere] / typical
            if reach > 0.0:
                # A sphere that is worse than most pulls in more, and so sheds points.
                demand = max(cells.spread[sphere, 3, 3], 1.0) * (0.5 + 0.5 * excess * excess)
                slack = blur * (2.0 + math.log(cells.support[sphere, 3, 3] / demand))
                if _is_hollow(cells, sphere):
                    slack -= _HOLLOW_COST * blur
                spheres[sphere, 3] = max(reach + slack, 0.3 * reach)
    return typical


@inline
def _add(sums: np.ndarray, sphere: int, u: Vec, weight: float, keep: float) -> None:
    for i, part in enumerate((u.x * weight, u.y * weight, u.z * weight, weight)):
        sums[sphere, i, 0] = sums[sphere, i, 0] * keep + part * u.x
        sums[sphere, i, 1] = sums[sphere, i, 1] * keep + part * u.y
        sums[sphere, i, 2] = sums[sphere, i, 2] * keep + part * u.z
        sums[sphere, i, 3] = sums[sphere, i, 3] * keep + part


@routine
def _weigh_samples(samples: Samples, spheres: np.ndarray, cells: Cells, bias: float) -> None:
    for sphere in range(len(spheres)):
        _add(cells.spread, sphere, Vec(0.0, 0.0, 0.0), 1e-9, 0.0)
        put_row(cells.normals, sphere, Vec(0.0, 0.0, 0.0))
        cells.normals[sphere, 3] = cells.areas[sphere] = 0.0
        cells.nearest[sphere, 0], cells.nearest[sphere, 1] = math.inf, 1.0
    for index in range(len(cells.owners)):
        sphere, area = cells.owners[index], samples.weights[index]
        offset = row(samples.points, index) - row(spheres, sphere)
        distance = length(offset) + 1e-12
        u, normal = offset * (1.0 / distance), row(samples.normals, index)
        depth = bias * max(spheres[sphere, 3] - distance, 0.0) if area > UNSEEN else 0.0
        weight, facing = area * (1.0 + depth * depth * depth), dot(u, normal)
        _add(cells.spread, sphere, u, weight, 1.0)
        put_row(cells.normals, sphere, row(cells.normals, sphere) + normal * weight)
        cells.normals[sphere, 3] += facing * weight
        cells.areas[sphere] += area
        if distance < cells.nearest[sphere, 0] and area > UNSEEN:
            cells.nearest[sphere, 0], cells.nearest[sphere, 1] = distance, facing


@routine
def _find_support(
    points: np.ndarray, owners: np.ndarray, spheres: np.ndarray, cells: Cells, blur: float
) -> None:
    """Weighs each point by exp((distance - reach) / blur), rescaling whenever the reach grows."""
    for sphere in range(len(spheres)):
        cells.reach[sphere] = 0.0
    for index in range(len(owners)):
        sphere = owners[index]
        offset = row(points, index) - row(spheres, sphere)
        distance, reach = length(offset) + 1e-12, cells.reach[sphere]
        if distance > reach - 7.0 * blur:
            fade = math.exp(-abs(distance - reach) / blur) if reach > 0.0 else 0.0
            weight, keep = (1.0, fade) if distance > reach else (fade, 1.0)
            _add(cells.support, sphere, offset * (1.0 / distance), weight, keep)
            cells.reach[sphere] = max(reach, distance)


@inline
def _is_hollow(cells: Cells, sphere: int) -> bool:
    """Whether its centre is out in the open, as between the legs of a chair."""
    facing = cells.normals[sphere, 3] / cells.spread[sphere, 3, 3]
    return facing < 0.2 and 0.35 * cells.reach[sphere] < cells.nearest[sphere, 0] < math.inf


@routine
def _estimate_overshoots(cells: Cells) -> float:
    """The reach less the centre's depth below the surface. Returns the mean by area."""
    total = area = 0.0
    for sphere in range(len(cells.reach)):
        reach, depth = cells.reach[sphere], cells.nearest[sphere, 0]
        if cells.nearest[sphere, 1] <= 0.0 or _is_hollow(cells, sphere):  # outside, or by a sheet
            depth = -min(depth, 0.3 * reach)
        cells.overshoots[sphere] = max(reach - depth, _LEAST)
        total += cells.overshoots[sphere] * cells.areas[sphere]
        area += cells.areas[sphere]
    return total / area


@inline
def _mean(sums: np.ndarray, sphere: int, i: int) -> Vec:
    part = Vec(sums[sphere, i, 0], sums[sphere, i, 1], sums[sphere, i, 2])
    return part * (1.0 / sums[sphere, 3, 3])


@routine
def _stiffness(cells: Cells, sphere: int, i: int) -> Vec:
    """Row i of the covariance of u in the support, with some of that by area as damping."""
    total = Vec(0.0, 0.0, 0.0)
    for sums, share in ((cells.support, 1.0), (cells.spread, _DAMPING)):
        along = sums[sphere, i, 3] / sums[sphere, 3, 3]
        total += (_mean(sums, sphere, i) - _mean(sums, sphere, 3) * along) * share
    return total


@routine
def _step(cells: Cells, sphere: int, blur: float, limit: float) -> Vec:
    # From deep inside, u is the normal of the sphere's own skin, and free of the mesh's noise.
    weight, reach = cells.spread[sphere, 3, 3], cells.reach[sphere]
    inside = max(cells.normals[sphere, 3] / weight, 0.0) ** 2
    normal = _mean(cells.spread, sphere, 3) * inside
    normal += row(cells.normals, sphere) * ((1.0 - inside) / weight)
    pull = (_mean(cells.support, sphere, 3) - normal) * blur
    bend = blur * (1.05 - length(normal)) / max(reach, _LEAST)
    x = _stiffness(cells, sphere, 0) + Vec(bend, 0.0, 0.0)
    y = _stiffness(cells, sphere, 1) + Vec(0.0, bend, 0.0)
    z = _stiffness(cells, sphere, 2) + Vec(0.0, 0.0, bend)
    step = cross(y, z) * pull.x + cross(z, x) * pull.y + cross(x, y) * pull.z
    step *= 1.0 / max(dot(x, cross(y, z)), 1e-30)

    turned_back = dot(step, row(cells.steps, sphere)) < 0.0
    trust = min(max(cells.steps[sphere, 3] * (0.5 if turned_back else 1.3), 0.05), 1.0)
    put_row(cells.steps, sphere, step)
    cells.steps[sphere, 3] = trust
    size = length(step) + 1e-30
    bulge = size - 0.9 * dot(step, _mean(cells.support, sphere, 3))
    return step * min(limit * trust / bulge, _STEP_OVER_RADIUS * reach / size, 1.0)
