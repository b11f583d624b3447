"""Turns what happened to chunks in a step into what happened to their pieces."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...glue.poses import find_pieces, spread_knots
from ...maths.arrays import dots, lengths
from ...maths.rotations import from_vectors, inverse, multiply, rotate
from ...maths.structs import raw
from ...model import IMPACT, KNOT
from ...solver.tables import StepContext
from ...world.bodies import BODY_STATE, DYNAMIC, KINEMATIC, STATIC
from ..directing.kinematics import knots_of
from ..stepper import Events
from .chunks import Chunks
from .placing import gives
from .strengths import Strengths

# An impact that can break glue. Its vectors are as its piece lay at the simulation's start.
BLOW = np.dtype(
    [
        ("time", "f8"),
        ("piece", "i8"),  # a row
        ("striker", "i8"),  # likewise
        ("point", "f8", 3),
        ("normal", "f8", 3),  # into the piece
        ("speed", "f8"),
        ("mass", "f8"),  # kg that the two bring to it together; infinite if neither can move
    ]
)
NO_BLOWS = np.zeros(0, BLOW)

_LEAST_CHIP = 0.01  # share of a piece's energy at its break speed, that a blow must have
_WHIPLASH = 1.3  # times the speed that its energy stands for, up to which a chunk's landing counts
_SMOOTH_TURN = 0.25  # radians; between knots farther apart, cubics would open a chunk's seams
_UNSEEN = 1e-3  # thicknesses in a frame; a chunk's jolt that is less is no corner for its pieces


class _Poses(NamedTuple):
    positions: np.ndarray
    rotations: np.ndarray


def read_step(
    chunks: Chunks, strengths: Strengths, events: list[Events], context: StepContext, end: float
) -> tuple[Events, np.ndarray]:
    """The step's events as the pieces have them, and its blows."""
    knots, impacts = joined(events)
    blows = NO_BLOWS
    if len(impacts):
        rows = chunks.setup.row_of[np.stack([impacts["first"], impacts["second"]])]
        matters = (chunks.members["fellows"][rows] > 0) | (
            impacts["speed"] > strengths.weakest[rows]
        )
        if len(chosen := np.flatnonzero(matters.any(axis=0))):
            own = impacts[chosen]
            blows = _name_pieces(chunks, own, rows[:, chosen], knots, context)
            blows, impacts[chosen] = blows[_can_break(blows, strengths)], own
            blows = blows[~_are_whiplash(chunks, strengths, blows, rows, context)]
    if len(chunks.welded):
        knots = _spread(chunks, knots, context, end)
    return (knots, impacts), blows


def joined(events: list[Events]) -> Events:
    knots, impacts = (b"".join(each[side].tobytes() for each in events) for side in (0, 1))
    return np.frombuffer(bytearray(knots), KNOT), np.frombuffer(bytearray(impacts), IMPACT)


def _can_break(blows: np.ndarray, strengths: Strengths) -> np.ndarray:
    speeds, masses = strengths.weakest[blows["piece"]], strengths.body_masses[blows["piece"]]
    has_energy = blows["mass"] * blows["speed"] ** 2 >= _LEAST_CHIP * masses * speeds**2
    return (blows["speed"] > speeds) & has_energy


def _are_whiplash(
    chunks: Chunks, strengths: Strengths, blows: np.ndarray, hit: np.ndarray, context: StepContext
) -> np.ndarray:
    """Landing on one corner whips the others down faster than a chunk fell, which breaks nothing.

    `hit` has the two rows of each impact in the step.
    """
    rows, motions = chunks.members["home"][blows["piece"]], chunks.states["motion"]
    began = raw(chunks.stepper.before.states)[rows].view(BODY_STATE)
    spins = rotate(inverse(began["rotation"]), began["spin"])
    turning = dots(spins, dots(chunks.models["inertia"][rows].reshape(-1, 3, 3), spins[:, None]))
    speeds = np.sqrt(dots(began["velocity"], began["velocity"]) + turning)
    speeds += lengths(began["applied_acceleration"]) * context.duration
    is_alone = ~np.isin(rows, hit[:, (motions[hit] != STATIC).all(axis=0)]) & ~chunks.is_held[rows]
    return is_alone & (_WHIPLASH * speeds <= strengths.weakest[blows["piece"]])


def _name_pieces(
    chunks: Chunks, impacts: np.ndarray, rows: np.ndarray, knots: np.ndarray, context: StepContext
) -> np.ndarray:
    """Puts them in the place of their chunks. Returns each impact as a blow on both its bodies."""
    rows, count, blows = rows.ravel(), len(impacts), np.zeros(rows.size, BLOW)
    blows["time"], blows["speed"] = np.tile(impacts["time"], 2), np.tile(impacts["speed"], 2)
    positions, rotations = _poses_at(chunks, rows, blows["time"], knots, context)
    arms = rotate(inverse(rotations), np.tile(impacts["point"], (2, 1)) - positions)
    normals = rotate(inverse(rotations), np.concatenate([impacts["normal"], -impacts["normal"]]))
    pieces, members = rows.astype(np.int64), chunks.members
    find_pieces(chunks.setup.shapes, members, pieces, np.ascontiguousarray(arms))
    impacts["first"], impacts["second"] = chunks.models["id"][pieces].reshape(2, count)
    blows["piece"], blows["striker"] = pieces, np.roll(pieces, count)
    blows["point"] = members["row_position"][rows] + rotate(members["row_rotation"][rows], arms)
    blows["normal"] = rotate(members["row_rotation"][rows], normals)
    give = gives(chunks, rows, arms, normals).reshape(2, count).sum(axis=0)
    # What is backed up by others, or by joints, strikes harder than its own mass would.
    backed = impacts["impulse"] / (2.0 * impacts["speed"])
    blows["mass"] = np.tile(np.maximum(1.0 / np.where(give > 0.0, give, np.inf), backed), 2)
    return blows


def _poses_at(
    chunks: Chunks, rows: np.ndarray, times: np.ndarray, knots: np.ndarray, context: StepContext
) -> _Poses:
    """Onward from each body's last knot, or from the start of the step."""
    began = raw(chunks.stepper.before.states)[rows].view(BODY_STATE)
    is_animated = chunks.states["motion"][rows] == KINEMATIC  # it stays where the step began
    raw(began)[is_animated] = raw(chunks.states)[rows[is_animated]]
    since = np.full(len(rows), context.start)
    if len(knots):
        knots, ids = knots[np.lexsort((knots["time"], knots["body"]))], chunks.models["id"][rows]
        last = np.searchsorted(knots["body"] + 1j * knots["time"], ids + 1j * times, "right") - 1
        has_one = (last >= 0) & (knots["body"][last] == ids)
        since[has_one] = knots["time"][last[has_one]]
        for name in ("position", "rotation", "velocity", "spin"):
            began[name][has_one] = knots[name][last[has_one]]
    seconds = ((times - since) / context.frames_per_second)[:, None]
    turned = multiply(from_vectors(began["spin"] * seconds), began["rotation"])
    return _Poses(began["position"] + began["velocity"] * seconds, turned)


def _spread(chunks: Chunks, knots: np.ndarray, context: StepContext, end: float) -> np.ndarray:
    models, states, welded, rate = (
        chunks.models,
        chunks.states,
        chunks.welded,
        context.frames_per_second,
    )
    rows = chunks.setup.row_of[knots["body"]]
    is_chunks = chunks.members["fellows"][rows] > 0
    own, rows = knots[is_chunks], rows[is_chunks]
    if not chunks.setup.snapshot.is_slowed:
        if len(own):
            jolts = lengths(own["spin"] - own["spin_before"]) * models["radius"][rows]
            jolts += lengths(own["velocity"] - own["velocity_before"])
            is_seen = jolts > _UNSEEN * models["thickness"][rows] * rate
            own, rows = own[is_seen], rows[is_seen]
        if end % 1.0:
            is_due = chunks.setup.bounds["steps"][welded] == context.steps
            is_fast = lengths(states["spin"][welded]) > _SMOOTH_TURN * rate
            turning = welded[is_due & is_fast & (states["motion"][welded] == DYNAMIC)]
            if len(turning):
                ends = knots_of(models, states, turning, end)
                ends["velocity"], ends["spin"] = ends["velocity_before"], ends["spin_before"]
                own, rows = np.concatenate([own, ends]), np.concatenate([rows, turning])
    if not len(own):
        return knots[~is_chunks]
    spread = np.zeros(chunks.members["fellows"][rows].sum(), KNOT)
    spread_knots(own, rows.astype(np.int64), chunks.members, models, spread)
    return np.concatenate([raw(knots)[~is_chunks], raw(spread)]).view(KNOT)
