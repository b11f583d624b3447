"""Knots at the ends of each step, so that a path shown slowly keeps to the one that was taken."""

from __future__ import annotations

import math

import numpy as np

from ..maths import rotations
from ..maths.arrays import lengths
from ..model import KNOT
from ..solver.tables import StepContext
from ..world.bodies import DYNAMIC, Bodies

_EVEN = 0.1  # share of a change of velocity, by which a steady force may miss the path
_ROUNDING = 1e-4  # share of the speed
_MOST_TURN = 2.0  # radians; the ends of a longer turn do not tell which way it went


def knots_of_step(
    logged: np.ndarray,
    before: Bodies,
    after: Bodies,
    rows: np.ndarray,
    context: StepContext,
    end: float,
) -> np.ndarray:
    """Those that impacts have logged, and more for the bodies that took the step, all in order.

    Where a body was stopped at a time that is not known, it goes straight from knot to knot: a
    cubic with its true velocities would dip through what stopped it.
    """
    old, new = before.states, after.states
    is_stirred = (old["position"][rows] != new["position"][rows]).any(axis=1)
    is_stirred |= (old["rotation"][rows] != new["rotation"][rows]).any(axis=1)
    is_stirred |= np.isin(after.models["id"][rows], logged["body"])
    rows = rows[is_stirred & (new["motion"][rows] == DYNAMIC)]
    rows = rows[np.argsort(ids := after.models["id"][rows])]
    frame, ids = math.floor(context.start), np.sort(ids)
    starts = _knots_at(context.start, old, rows, ids)
    ends = _knots_at(end, new, rows, ids)
    knots = np.concatenate([starts, logged[np.isin(logged["body"], ids)], ends])
    is_needed = np.ones(len(knots), bool)  # even if its velocity stays as it is
    is_needed[: len(rows)] = (context.start > frame) & ~starts["velocity"].any(axis=1)
    is_needed[len(knots) - len(rows) :] = end < frame + 1
    order = np.lexsort((knots["time"], knots["body"]))
    knots, is_needed = knots[order], is_needed[order]

    lefts = np.flatnonzero((np.diff(knots["body"]) == 0) & (np.diff(knots["time"]) > 0.0))
    owners = rows[np.searchsorted(ids, knots["body"][lefts])]
    pulls, is_untimed = new["applied_acceleration"][owners], new["in_pile"][owners]
    straightened = _straighten(knots, lefts, pulls, is_untimed, context.frames_per_second)
    is_needed[straightened] = is_needed[straightened + 1] = True
    return knots[is_needed]


def _knots_at(time: float, states: np.ndarray, rows: np.ndarray, ids: np.ndarray) -> np.ndarray:
    knots = np.empty(len(rows), KNOT)
    knots["time"], knots["body"] = time, ids
    for name in ("position", "rotation"):
        knots[name] = states[name][rows]
    for name in ("velocity", "spin"):
        knots[name] = knots[f"{name}_before"] = states[name][rows]
    return knots


def _straighten(
    knots: np.ndarray, lefts: np.ndarray, pulls: np.ndarray, is_untimed: np.ndarray, rate: float
) -> np.ndarray:
    """Of the pieces that begin at those knots. Returns the ones that it has made straight."""
    left, right = knots[lefts], knots[lefts + 1]
    seconds = ((right["time"] - left["time"]) / rate)[:, None]
    chord = (right["position"].astype(np.float64) - left["position"]) / seconds
    change = right["velocity_before"] - left["velocity"]
    noise = _ROUNDING * lengths(chord) + lengths(np.spacing(left["position"]) / seconds)
    missed = lengths(chord - left["velocity"] - change / 2)
    is_falling = lengths(change - pulls * seconds) <= _EVEN * lengths(change) + noise
    is_rough = (missed > _EVEN * lengths(change) + noise) | (is_untimed & ~is_falling)
    knots["velocity"][lefts[is_rough]] = chord[is_rough]
    knots["velocity_before"][lefts[is_rough] + 1] = chord[is_rough]

    fastest = np.maximum(lengths(left["spin"]), lengths(right["spin_before"]))
    turns = is_rough & (fastest * seconds[:, 0] < _MOST_TURN)
    turn = rotations.multiply(right["rotation"][turns], rotations.inverse(left["rotation"][turns]))
    spins = rotations.to_vectors(turn) / seconds[turns]
    knots["spin"][lefts[turns]] = knots["spin_before"][lefts[turns] + 1] = spins
    return lefts[is_rough]
