"""What a search is given: goals, and the starts that it may change. Plain NumPy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import changes
from ..maths import rotations
from ..maths.arrays import directions
from ..model import SCENE, SCENE_SETTINGS, Snapshot

# IMPACT puts the point of one impact at the target. The others are `obj.collide.goal.type`.
POINT, FACE, POSE, IMPACT = range(4)
ANY = -1  # in the place of a tick or a number of bounces

GOAL = np.dtype(
    [
        ("kind", "i4"),
        ("body", "i4"),  # index into Snapshot.bodies
        ("start", "i4"),  # the row of the starts that is changed to reach it
        ("position", "f8", 3),  # POINT: of the centre of mass. POSE: of the origin
        ("rotation", "f8", 4),
        ("up", "f8", 3),  # FACE: of unit length, in the body's frame
        ("tick", "f8"),  # POINT: when
        ("rests_by", "f8"),  # FACE and POSE: the tick from which it must lie still
        ("bounces", "i4"),  # POINT and IMPACT: how many impacts come before
        ("distance", "f8"),  # by which it may miss
        ("angle", "f8"),  # likewise
    ]
)

OF_THE_BODY = ("position", "rotation", "centre", "velocity", "spin", "release")
START = np.dtype(
    [
        ("body", "i4"),
        ("position", "f8", 3),  # these six are the snapshot's
        ("rotation", "f8", 4),
        ("centre", "f8", 3),
        ("velocity", "f8", 3),
        ("spin", "f8", 3),
        ("release", "f8"),
        ("stored_velocity", "f4", 3),  # as the object's settings hold them
        ("stored_spin", "f4", 3),
        ("is_local", "?"),  # those are in the axes that it has when it is let go
        ("axes", "f8", 4),
        ("is_placed", "?"),  # an object's transform can hold its pose to the bit
        ("is_shifted", "?"),  # by the leave of `may_shift`
        ("is_frozen", "?"),  # it has reached its goal, and is only there to keep that
        ("may_relabel", "?"),  # by a turn after which it fills the same space
        ("may_shift", "?"),  # a little, with its whole throw, if nothing else helps
        ("may_turn", "?"),
        ("may_move", "?"),  # at right angles to gravity
        ("may_calm", "?"),  # its tumble is not the user's, and need not be kept
        ("earliest", "f8"),  # release
        ("latest", "f8"),
    ]
)


Skins = Sequence[Mapping[int, np.ndarray]]  # of the deforming colliders, for each tick


class Problem(NamedTuple):
    snapshot: Snapshot  # in the engine's ticks
    goals: np.ndarray  # GOAL
    starts: np.ndarray  # START, as the user has them
    last: int  # the tick at which the frame range ends


def with_starts(snapshot: Snapshot, starts: np.ndarray) -> Snapshot:
    bodies = snapshot.bodies.copy()
    for name in OF_THE_BODY:
        bodies[name][starts["body"]] = starts[name]
    return replace(snapshot, bodies=bodies)


def rounded(starts: np.ndarray) -> np.ndarray:
    """With the nearest velocities and spins that settings can hold, as reading those gives them."""
    starts, is_local = starts.copy(), starts["is_local"]
    axes = starts["axes"][is_local]
    for name in ("velocity", "spin"):
        world, stored = starts[name], starts[f"stored_{name}"]
        if len(axes):
            world[is_local] = rotations.rotate(rotations.inverse(axes), world[is_local])
        stored[:] = world
        world[:] = stored
        if len(axes):
            world[is_local] = rotations.rotate(axes, world[is_local])
    return starts


def joined(tables: Sequence[np.ndarray]) -> np.ndarray:
    """As bytes, since NumPy would compare the fields of each."""
    data = bytearray().join([each.tobytes() for each in tables])
    return np.frombuffer(data, tables[0].dtype)


def posed(starts: np.ndarray, positions: np.ndarray, turns: np.ndarray) -> np.ndarray:
    starts = starts.copy()
    starts["position"], starts["is_placed"] = positions, False
    starts["rotation"] = starts["axes"] = rotations.normalized(turns)
    return rounded(starts)


def final_gravity(snapshot: Snapshot) -> np.ndarray:
    settings = np.array([(snapshot.gravity,)], SCENE_SETTINGS)
    changes.apply(settings, snapshot.changes[snapshot.changes["table"] == SCENE])
    return settings["gravity"][0]


def zenith_of(snapshot: Snapshot) -> np.ndarray:
    """Zero if there is no gravity."""
    return directions(-final_gravity(snapshot))


def are_at_rest(goals: np.ndarray) -> np.ndarray:
    return (goals["kind"] == FACE) | (goals["kind"] == POSE)
