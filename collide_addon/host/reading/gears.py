"""Finds the axles of geared bodies, and the ratio at which their sizes make them mesh."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...engine.maths import rotations
from ...engine.model import AXES, SLIDE_Z, TURN_X, TURN_Z, WORLD

_Z = np.array([0.0, 0.0, 1.0])
_HALF_TURN = np.array([0.0, 1.0, 0.0, 0.0])  # reverses z
_ALIGNED = 1e-3  # a smaller sine or cosine tells no direction


class Axle(NamedTuple):
    point: np.ndarray
    rotation: np.ndarray  # its z is the axis
    is_rack: bool
    vertices: np.ndarray  # of its body, in the world

    @property
    def axis(self) -> np.ndarray:
        return rotations.rotate(self.rotation, _Z)

    def across(self, vectors: np.ndarray) -> np.ndarray:
        return vectors - (vectors @ self.axis)[..., None] * self.axis

    @property
    def radius(self) -> float:
        return float(np.linalg.norm(self.across(self.vertices - self.point), axis=1).max())


def set_gear(
    gear: np.void, joints: np.ndarray, bodies: np.ndarray, vertices_of: Callable[[int], np.ndarray]
) -> float:
    """Gives it both axles and the ratio of their sizes. Returns the lever of its teeth's force."""
    first, second = (
        _axle(gear, joints, bodies, body, vertices_of(body))
        for body in (gear["first"], gear["second"])
    )
    gear["position"], gear["rotation"] = first.point, first.rotation
    gear["second_position"], gear["second_rotation"] = second.point, second.rotation
    gear["is_rack"] = first.is_rack, second.is_rack
    own, other = _tooth_velocity(first, second), _tooth_velocity(second, first)
    speeds = np.linalg.norm(own), np.linalg.norm(other)
    # Wheels on one axis share a shaft.
    gear["ratio"] = np.copysign(speeds[0] / speeds[1], own @ other) if min(speeds) else 1.0
    return float(speeds[1] or second.radius)


def _axle(
    gear: np.void, joints: np.ndarray, bodies: np.ndarray, body: int, vertices: np.ndarray
) -> Axle:
    """The body's own hinge or slider: for choice one to something fixed, then the most central."""
    middle = (vertices.min(axis=0) + vertices.max(axis=0)) / 2.0
    moves = joints["low"] < joints["high"]
    is_own = (joints["first"] == body) | (joints["second"] == body)
    turns = moves[:, TURN_Z] & (moves[:, TURN_X:].sum(axis=1) == 1)
    slides = moves[:, SLIDE_Z] & (moves.sum(axis=1) == 1)
    found = np.flatnonzero(is_own & joints["enabled"] & (joints["kind"] == AXES) & (turns | slides))
    if not len(found):
        return Axle(bodies["position"][body], gear["rotation"].copy(), False, vertices)
    carriers = joints["first"][found] + joints["second"][found] - body
    is_carried = (carriers != WORLD) & bodies["dynamic"][carriers]
    distances = np.linalg.norm(joints["position"][found] - middle, axis=1)
    best = found[np.lexsort((distances, is_carried))[0]]
    axle = Axle(joints["position"][best], joints["rotation"][best], bool(slides[best]), vertices)
    if not axle.is_rack and axle.axis @ rotations.rotate(gear["rotation"], _Z) < -_ALIGNED:
        return axle._replace(rotation=rotations.multiply(axle.rotation, _HALF_TURN))
    return axle


def _tooth_velocity(own: Axle, other: Axle) -> np.ndarray:
    """Where it meshes with the other, for each unit of its travel. Zero if they share an axis."""
    if own.is_rack:
        return own.axis
    towards = own.across(
        (other.vertices.mean(axis=0) if other.is_rack else other.point) - own.point
    )
    if other.is_rack:
        towards = other.across(towards)
    radius, distance = own.radius, np.linalg.norm(towards)
    if distance < _ALIGNED * radius:
        return np.zeros(3)
    towards /= distance
    # Teeth of one size reach equally far past the pitch circle, so it halves their overlap.
    if other.is_rack:
        nearest = ((other.vertices - own.point) @ towards).min()
    else:
        is_parallel = np.linalg.norm(np.cross(own.axis, other.axis)) < _ALIGNED
        nearest = distance - other.radius if is_parallel else radius
    pitch_radius = (radius + nearest) / 2.0 if 0.0 < nearest < radius else radius
    return np.cross(own.axis, towards) * pitch_radius
