"""Where pieces have got to, whichever rows move them."""

from __future__ import annotations

import numpy as np

from ...maths.arrays import dots
from ...maths.rotations import inverse, multiply, rotate
from ...world.bodies import DORMANT
from .chunks import Chunks


def turn_of(chunks: Chunks, rows: np.ndarray) -> np.ndarray:
    """The rotation of pieces since the start."""
    homes = chunks.members["home"][rows]
    start = chunks.members["row_rotation"][homes]
    return multiply(chunks.states["rotation"][homes], inverse(start))


def in_world(chunks: Chunks, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where those pieces have taken points of the start."""
    homes = chunks.members["home"][rows]
    arms = rotate(turn_of(chunks, rows), points - chunks.members["row_position"][homes])
    return chunks.states["position"][homes] + arms


def velocity_at(chunks: Chunks, row: int, point: np.ndarray) -> np.ndarray:
    state = chunks.states[chunks.members["home"][row]]
    return state["velocity"] + np.cross(state["spin"], point - state["position"])


def gives(chunks: Chunks, rows: np.ndarray, arms: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """1/kg of what fills those rows, to a push. The vectors are in their own axes."""
    models, levers = chunks.models, np.cross(arms, normals)
    turns = dots(levers, dots(models["inverse_inertia"][rows].reshape(-1, 3, 3), levers[:, None]))
    turns *= models["free_rotation"][rows].any(axis=1)
    is_free = chunks.states["motion"][rows] >= DORMANT
    return models["inverse_mass"][rows] * (1.0 + turns) * is_free
