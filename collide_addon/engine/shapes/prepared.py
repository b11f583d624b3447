"""Turns a shape into what bodies need of it: geometry about its centre of mass, and inertia."""

from __future__ import annotations

import threading
from typing import NamedTuple

import numpy as np

from ..fitting.ball import fit_ball
from ..geometry.clean import diagonal, weld
from ..geometry.mass import mass_properties
from ..maths.arrays import lengths
from ..model import Shape
from ..world.bodies import BALL
from ..world.tolerances import SIMPLIFY
from .building import CollisionShape, outline_shape, sphere_shape, surface_shape

_MOST_EXACT_TRIANGLES = 1024  # a dynamic true surface with more is simplified
_THINNEST = 0.02  # radii; the thickness that a flat sheet is given in tolerances


class Use(NamedTuple):
    """How a body uses a shape."""

    dynamic: bool
    centre: tuple[float, ...] | None  # of mass, where the user has set it
    hollow: bool  # a collider that is a room
    use_boxes: bool


class PreparedShape(NamedTuple):
    collision: CollisionShape
    centre: np.ndarray
    inertia: np.ndarray  # per kg
    radius: float
    sweep_radius: float
    thickness: float
    margin: float  # around the collision


class ShapeCache:
    """Keeps the last simulation's shapes, since an edit seldom changes a mesh.

    A worker has one for all its simulations, which set themselves up in threads of their own.
    """

    def __init__(self) -> None:
        self._old: dict[tuple[bytes, Use], PreparedShape] = {}
        self._new: dict[tuple[bytes, Use], PreparedShape] = {}
        self._lock = threading.Lock()

    def start_simulation(self) -> None:
        with self._lock:
            self._old, self._new = self._new, {}

    def prepare(self, shape: Shape, use: Use) -> PreparedShape:
        key = shape.digest, use
        with self._lock:
            known = self._new.get(key) or self._old.get(key)
        prepared = known or _build(shape, use)  # unlocked, so an abandoned job holds up no other
        with self._lock:
            self._new[key] = prepared
        return prepared


def _build(shape: Shape, use: Use) -> PreparedShape:
    vertices, triangles = weld(shape.vertices, shape.triangles)
    leaves = np.array(shape.leaves[:0] if use.hollow else shape.leaves, np.float64)
    leaves[:, 3] = np.maximum(leaves[:, 3], 1e-6 * diagonal(vertices))
    ball = fit_ball(vertices, triangles) if use.use_boxes or len(leaves) == 1 else None
    if ball is not None:
        centre, inertia = ball.leaves[0, :3], 0.4 * ball.leaves[0, 3] ** 2 * np.eye(3)
    elif use.dynamic:
        _, centre, inertia = mass_properties(vertices, triangles)
    else:
        centre, inertia = np.zeros(3), np.eye(3)  # a collider turns about its origin
    if use.centre is not None:
        centre = np.array(use.centre)
    elif len(leaves) == 1 and lengths(leaves[0, :3] - centre) < 1e-4 * leaves[0, 3]:
        centre = leaves[0, :3].copy()  # rounding in a stored fit must not unbalance a ball

    margin = max(shape.margin, 0.0)
    if use.use_boxes:
        points = (vertices if ball is None else ball.leaves[:, :3]) - centre
        margin += 0.0 if ball is None else float(ball.leaves[0, 3])
        collision, radii = outline_shape(points), np.full(len(points), margin)
    elif len(leaves):
        leaves[:, :3] -= centre
        collision, points, radii, margin = sphere_shape(leaves), leaves[:, :3], leaves[:, 3], 0.0
        if len(leaves) == 1 and not points.any():
            collision = collision._replace(kind=BALL)
    else:
        if use.dynamic and len(triangles) > _MOST_EXACT_TRIANGLES:
            from ..geometry.simplify import simplify  # its kernels load only when needed

            vertices, triangles = weld(
                *simplify(vertices, triangles, SIMPLIFY * diagonal(vertices))
            )
        points, radii = vertices - centre, np.full(len(vertices), margin)
        collision = surface_shape(points, triangles, use.hollow)

    distances = lengths(points)
    radius = float((distances + radii).max())
    across = points @ np.linalg.eigh(inertia)[1]
    sides = (across + radii[:, None]).max(axis=0) - (across - radii[:, None]).min(axis=0)
    thickness = max(float(sides.min()) / 2, _THINNEST * radius)
    return PreparedShape(
        collision, centre, inertia, radius, float(distances.max()), thickness, margin
    )
