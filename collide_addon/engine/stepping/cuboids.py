"""Recognises the bodies whose surface is one plain box."""

from __future__ import annotations

import numpy as np

from ..shapes.tables import ShapeTables
from ..world.bodies import CONVEX
from ..world.tolerances import ROUNDING


def mark_cuboids(shapes: ShapeTables, models: np.ndarray) -> None:
    rows = np.flatnonzero(
        (models["kind"] == CONVEX) & (models["margin"] == 0.0) & ~models["is_warped"]
    )
    if not len(shapes.pieces):  # the AABB response has none
        return
    pieces = shapes.pieces[shapes.nodes["piece"][models["root"][rows]]]
    is_sixfold = (pieces["face_count"] == 6) & (pieces["point_count"] == 8)
    rows, pieces = rows[is_sixfold], pieces[is_sixfold]
    corners = shapes.points["at"][pieces["first_point"][:, None] + np.arange(8)]
    normals = shapes.faces["normal"][pieces["first_face"][:, None] + np.arange(6)]
    x = normals[:, 0]
    z = np.cross(x, normals[np.arange(len(rows)), np.abs(normals @ x[..., None])[..., 0].argmin(1)])
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    axes = np.stack([x, np.cross(z, x), z], axis=1)
    spans = np.abs((corners - pieces["centre"][:, None]) @ axes.transpose(0, 2, 1))
    halves = spans.mean(axis=1)
    is_cuboid = np.ptp(spans, axis=1).max(axis=1) <= ROUNDING * halves.max(axis=1)
    models["is_cuboid"][rows], models["cuboid_centre"][rows] = is_cuboid, pieces["centre"]
    models["cuboid_half"][rows], models["cuboid_axes"][rows] = halves, axes.reshape(-1, 9)
