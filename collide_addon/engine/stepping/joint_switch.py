"""A joint that is switched on takes hold of its bodies as they are, and pulls nothing back."""

from __future__ import annotations

import numpy as np

from ..maths.arrays import lengths
from ..maths.rotations import inverse, multiply, rotate
from ..model import AXES, DISTANCE, SLIDE_Z
from ..world.bodies import Bodies
from ..world.joints import JointTables


def take_hold(tables: JointTables, rows: np.ndarray, bodies: Bodies) -> None:
    """Ropes and springs keep their lengths, and gears mesh wherever their wheels have got to."""
    models, states = tables
    for name in ("twists", "pressed", "tension", "bracing", "force", "torque"):
        states[name][rows] = 0
    states["is_idle"][rows] = True
    kinds, own = models["kind"][rows], models[rows]
    poses = bodies.states[own["bodies"][:, :2]]
    turns, places = poses["rotation"], poses["position"]
    pivots = places + rotate(turns, own["anchors"][:, :2])
    is_rod = (kinds == DISTANCE) & (own["low"] == own["high"])[:, SLIDE_Z]
    states["distance"][rows[is_rod]] = lengths(pivots[is_rod, 1] - pivots[is_rod, 0])
    # The pivot has stayed with the world or a collider, if the joint has one, else with the first.
    is_simulated = bodies.models["simulated"][own["bodies"][:, :2]]
    chosen = np.flatnonzero(kinds == AXES)
    keeper = (~is_simulated[chosen, 1]).astype(int)
    frames = multiply(turns[chosen, keeper], own["frames"][chosen, keeper])
    other = chosen, 1 - keeper
    back = inverse(turns[other])
    offsets = pivots[chosen, keeper] - places[other]
    states["anchors"][rows[chosen], 1 - keeper] = rotate(back, offsets)
    states["frames"][rows[chosen], 1 - keeper] = multiply(back, frames)
