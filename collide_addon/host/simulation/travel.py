"""Where joints are, and how far they have travelled, once their bodies have moved."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...engine.maths import rotations
from ...engine.maths.arrays import lengths
from ...engine.model import AXES, DISTANCE, GEAR, SLIDE_Z, TURN_X


class Poses(NamedTuple):
    positions: np.ndarray  # (n, 3)
    rotations: np.ndarray  # (n, 4)


def ends_of(joints: np.ndarray, starts: np.ndarray, now: Poses) -> tuple[Poses, Poses]:
    """The pivots as the first bodies carry them, and as the second do. `starts` is a BODY table."""
    # The last row is the world's.
    turns = rotations.multiply(now.rotations, rotations.inverse(starts["rotation"]))
    shifts = np.vstack([now.positions - rotations.rotate(turns, starts["position"]), np.zeros(3)])
    turns = np.vstack([turns, rotations.IDENTITY])

    def carried(side: str, prefix: str) -> Poses:
        shift, turn = shifts[joints[side]], turns[joints[side]]
        position = shift + rotations.rotate(turn, joints[f"{prefix}position"])
        return Poses(position, rotations.multiply(turn, joints[f"{prefix}rotation"]))

    return carried("first", ""), carried("second", "second_")


def travel_of(joints: np.ndarray, first: Poses, second: Poses) -> np.ndarray:
    """(n, 6). Poses tell no whole turns, so an angle is that nearest the middle of its limits."""
    back, apart = rotations.inverse(first.rotations), second.positions - first.positions
    turns = rotations.multiply(back, second.rotations)
    twists = rotations.normalized(turns * (1.0, 0.0, 0.0, 1.0))
    angles = rotations.to_vectors(rotations.multiply(turns, rotations.inverse(twists)))
    angles += rotations.to_vectors(twists)
    low, high = (np.nan_to_num(joints[name], posinf=0.0, neginf=0.0) for name in ("low", "high"))
    middles = (low + high)[:, TURN_X:] / 2.0
    angles += 2.0 * np.pi * np.round((middles - angles) / (2.0 * np.pi))
    travel = np.hstack([rotations.rotate(back, apart), angles])
    travel[joints["kind"] != AXES] = 0.0
    stretches = lengths(apart) - lengths(joints["second_position"] - joints["position"])
    travel[:, SLIDE_Z] += stretches * (joints["kind"] == DISTANCE)
    return travel * (joints["low"] < joints["high"])


def travel_within_limits(joints: np.ndarray, first: Poses, second: Poses) -> np.ndarray:
    """A joint that rests on a limit may be a hair past it."""
    return travel_of(joints, first, second).clip(joints["low"], joints["high"])


def restarted(joints: np.ndarray, starts: np.ndarray, now: Poses) -> np.ndarray:
    """The same joints for bodies that start where they now are. A cone is centred afresh."""
    first, second = ends_of(joints, starts, now)
    travel, moved = travel_within_limits(joints, first, second), joints.copy()
    is_one_pivot = (joints["kind"] == AXES)[:, None]
    moved["position"] = np.where(is_one_pivot, second.positions, first.positions)
    moved["second_position"] = second.positions
    moved["rotation"] = first.rotations
    is_gear = (joints["kind"] == GEAR)[:, None]
    moved["second_rotation"] = np.where(is_gear, second.rotations, first.rotations)
    for name in ("low", "high", "rest"):
        moved[name] -= travel
    return moved
