"""The way of a caught body to its animation: a blend with no jump in speed, or a jump."""

from __future__ import annotations

import numpy as np

from ...geometry.topology import components
from ...maths.arrays import lengths
from ...maths.courses import Samples, turn_between
from ...maths.rotations import from_vectors, inverse, multiply, rotate
from ...maths.structs import INDEX, QUATERNION, REAL, VECTOR, record
from ...world.bodies import DORMANT
from ..setup import Setup

# A body that was free, and is now held to its animation.
CATCH = record(
    row=INDEX,
    frame=INDEX,  # at which it was caught
    length=REAL,  # frames until it is at its animation
    radius=REAL,
    position=VECTOR,  # as it was caught
    rotation=QUATERNION,
    velocity=VECTOR,  # m in a frame
    spin=VECTOR,  # radians in a frame
)

_COAST = 0.25  # share of the blend in which its own motion dies down by 1/e
_LEAST_COAST = 1.5  # frames, however fast it is


def new_catches(
    rows: np.ndarray,
    frame: int,
    blends: np.ndarray,
    states: np.ndarray,
    radii: np.ndarray,
    seconds: float,
) -> np.ndarray:
    """Of bodies in those states, after a frame that long."""
    catches = np.zeros(len(rows), CATCH)
    catches["row"], catches["frame"], catches["length"] = rows, frame, blends
    catches["position"], catches["rotation"] = states["position"], states["rotation"]
    catches["velocity"], catches["spin"] = states["velocity"] * seconds, states["spin"] * seconds
    catches["radius"] = radii
    return catches


def blended(catches: np.ndarray, frame: int, own: Samples, first: Samples) -> Samples:
    """A frame's samples on the way to `own`. `first` are those of the frame of the catch.

    Places are mixed, so that the way lies between the two. A mix of rotations would flip where they
    are half a turn apart, so there the difference at the catch fades instead.
    """
    pieces = own.centres.shape[1] - 1
    elapsed = (frame - catches["frame"][:, None] + np.arange(pieces + 1) / pieces)[..., None]
    share = np.minimum(elapsed / catches["length"][:, None, None], 1.0)
    left = 1.0 - share * share * (3.0 - 2.0 * share)

    def coasted(rates: np.ndarray, farthest: np.ndarray | float) -> np.ndarray:
        with np.errstate(divide="ignore"):
            frames = np.maximum(farthest / lengths(rates), _LEAST_COAST)
        frames = np.minimum(frames, _COAST * catches["length"])[:, None, None]
        return -rates[:, None] * frames * np.expm1(-elapsed / frames)

    # Nothing stops a held body, so a fast one must not coast much farther than its own size.
    adrift = catches["position"][:, None] + coasted(catches["velocity"], catches["radius"])
    twist = turn_between(first.rotations[:, 0], catches["rotation"])
    excess = catches["spin"] - rotate(from_vectors(twist), first.steps()[:, 0, 1] * pieces)
    offsets = multiply(
        from_vectors(coasted(excess, np.pi) * left), from_vectors(twist[:, None] * left)
    )
    return Samples(own.centres + (adrift - own.centres) * left, multiply(offsets, own.rotations))


def carried_along(
    setup: Setup, rows: np.ndarray, centres: np.ndarray, rotations: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The free bodies that joints tie to just one of those that jump, and to nothing else fixed.

    With their centres and rotations after the same jump. Their joints would otherwise fling them.
    """
    (models, joint_states), states = setup.joints.tables, setup.bodies.states
    ends, count = models["bodies"][~joint_states["broken"], :2], len(states)
    is_free = states["motion"][ends] >= DORMANT
    assemblies = components(count, *ends[is_free.all(axis=1)].T)
    is_tie = is_free[:, 0] != is_free[:, 1]
    tied, anchors = assemblies[ends[is_tie][is_free[is_tie]]], ends[is_tie][~is_free[is_tie]]
    lowest, highest = np.full(count, count), np.full(count, -1)
    np.minimum.at(lowest, tied, anchors)
    np.maximum.at(highest, tied, anchors)
    riders = np.flatnonzero(((lowest == highest) & np.isin(highest, rows))[assemblies])
    leaders = highest[assemblies[riders]]
    places = np.searchsorted(rows, leaders)
    turns = multiply(rotations[places], inverse(states["rotation"][leaders]))
    arms = rotate(turns, states["position"][riders] - states["position"][leaders])
    return riders, centres[places] + arms, multiply(turns, states["rotation"][riders])
