"""Fits spheres to a mesh."""

from __future__ import annotations

import numpy as np

from ..geometry.clean import MeshError, diagonal, lengths, weld
from .ball import fit_ball
from .enclose import enclosing_spheres
from .hierarchy import MAX_SPHERES, MAX_TRIANGLES, Fit
from .suitability import suits_spheres


def fit_spheres(
    vertices: np.ndarray, triangles: np.ndarray, max_spheres: int = 64, tolerance: float = 0.01
) -> Fit:
    """At most `max_spheres` leaves that cover every point of every triangle."""
    if not 1 <= max_spheres <= MAX_SPHERES:
        raise MeshError(f"can have from 1 to {MAX_SPHERES:,} spheres, not {max_spheres:,}")
    if len(triangles) > MAX_TRIANGLES:
        raise MeshError(f"has {len(triangles):,} triangles; the limit is {MAX_TRIANGLES:,}")
    vertices, triangles = weld(vertices, triangles)
    if len(triangles) == 0:
        raise MeshError("has no faces with any area")
    if ball := fit_ball(vertices, triangles):
        return ball
    size = diagonal(vertices)
    pieces = vertices[triangles]
    while len(pieces) < 40 * max_spheres:
        sides = lengths(pieces - pieces[:, [1, 2, 0]])
        turn = (sides.argmax(axis=1)[:, None] + np.arange(3)) % 3
        pieces = pieces[np.arange(len(pieces))[:, None], turn]
        long = sides.max(axis=1) > 0.7 * sides.max()
        a, b, c = pieces[long].swapaxes(0, 1)
        halves = [np.stack([end, (a + b) / 2, c], axis=1) for end in (a, b)]
        pieces = np.concatenate([pieces[~long], *halves])
    middles = pieces.mean(axis=1)
    nearest, owner = np.full(len(pieces), np.inf), np.zeros(len(pieces), int)
    for index in range(max_spheres):
        distances = lengths(middles - middles[nearest.argmax()])
        owner[distances < nearest] = index
        nearest = np.minimum(nearest, distances)
        if nearest.max() < tolerance * size:
            break
    order = np.argsort(owner, kind="stable")
    points = np.pad(pieces[order].reshape(-1, 3), ((0, 0), (0, 1)))
    leaves = enclosing_spheres(points, 3 * np.unique(owner[order], return_index=True)[1])
    overshoots = leaves[:, 3] / size
    mean = float(overshoots.mean()) / 2
    return Fit(leaves, overshoots, mean, False, suits_spheres(vertices, triangles))
