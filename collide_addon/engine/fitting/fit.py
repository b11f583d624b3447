"""Fits spheres to a mesh."""

from __future__ import annotations

import math

import numpy as np

from ..geometry.clean import MeshError, diagonal, weld
from .ball import fit_ball
from .enclose import enclosing_spheres
from .hierarchy import MAX_SPHERES, MAX_TRIANGLES, Fit
from .layout import Layout
from .overshoot import measure_overshoot
from .suitability import suits_spheres
from .surface import Surface, surface_of

_SLACK = 2e-6  # added to radii, as a share of the diagonal: covers welding and rounding
_FASTEST_GROWTH, _SLOWEST_GROWTH = 1.4, 1.15  # in the number of spheres, each round
_SPARE_ROUNDS = 3  # to replace spheres that their neighbours have made needless
_CAUTION = 1.03  # the measure samples, so it can miss the very worst by a little


def fit_spheres(
    vertices: np.ndarray, triangles: np.ndarray, max_spheres: int = 64, tolerance: float = 0.01
) -> Fit:
    """At most `max_spheres` leaves that cover every point of every triangle.

    Fewer are used once the worst overshoot is below `tolerance`, a share of the bounding-box
    diagonal. Raises MeshError with the reason if the mesh cannot be fitted.
    """
    if not 1 <= max_spheres <= MAX_SPHERES:
        raise MeshError(f"can have from 1 to {MAX_SPHERES:,} spheres, not {max_spheres:,}")
    if len(triangles) > MAX_TRIANGLES:
        raise MeshError(f"has {len(triangles):,} triangles; the limit is {MAX_TRIANGLES:,}")
    vertices, triangles = weld(vertices, triangles)
    if len(triangles) == 0:
        raise MeshError("has no faces with any area")
    if ball := fit_ball(vertices, triangles):
        return ball
    middle, size = (vertices.min(axis=0) + vertices.max(axis=0)) / 2, diagonal(vertices)
    vertices = (vertices - middle) / size
    suits = suits_spheres(vertices, triangles)
    whole = enclosing_spheres(np.pad(vertices, ((0, 0), (0, 1))), np.zeros(1, int))
    leaves, worst, mean = _search(surface_of(vertices, triangles), whole, max_spheres, tolerance)
    leaves[:, 3] += _SLACK
    leaves *= size
    leaves[:, :3] += middle
    return Fit(leaves, worst, mean, is_ball=False, suits_spheres=suits)


def _search(
    surface: Surface, whole: np.ndarray, most: int, tolerance: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Grows from the one sphere `whole` until the tolerance is met or there are `most`."""
    layout = Layout(surface, whole, most)
    planned, spare_rounds = 1, _SPARE_ROUNDS
    optimism = 1.0  # the measured worst overshoot over the estimated, when last compared
    while True:
        count, estimate = len(layout.spheres), layout.overshoots.max()
        is_last = count == most or spare_rounds == 0
        if is_last or estimate * optimism <= tolerance:
            leaves = whole if count == 1 else layout.covering()
            worst, mean = measure_overshoot(surface, leaves)
            if is_last or worst.max() * _CAUTION <= tolerance:
                return leaves, worst, mean
            optimism = worst.max() * _CAUTION / estimate
        poor = int((layout.overshoots * optimism > 0.8 * tolerance).sum())
        wanted = min(count + poor, math.ceil(planned * _FASTEST_GROWTH))
        spare_rounds -= planned == most
        planned = min(max(wanted, math.ceil(planned * _SLOWEST_GROWTH)), most)
        layout.grow(planned)
