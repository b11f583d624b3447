"""Throws whose first flight ends about as the body is to lie. Plain NumPy.

Few tumbles end on a narrow side or near a given pose by chance. These do so far more often, and
calmly enough for their slopes to be of use.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths import rotations
from ..maths.arrays import directions, dots, lengths
from .misses import Judge
from .problem import POSE, posed, rounded
from .symmetry import MOST_TURN

_LEAST_FALL = 2.0  # radii
_TUMBLE_STEP, _FINE_STEP, _MOST_STEPS = 0.4, 0.05, 48  # radians
_ITERATIONS, _LONGEST_CORRECTION = 4, 1.5  # radians over the flight
_ASKEW = 0.15  # share of what it turns in a fall of its radius, by which it lands askew
_USED_LEEWAY = 0.8  # at most; the rest is left for what its bounces add


class Aim(NamedTuple):
    spread: float  # of the throws, as a share of each part
    vigours: np.ndarray  # for each, the share of the user's spin that it starts from
    seconds: float  # that the user's throw flies for
    leeway: float  # how far from its target it may end, to be shifted there


def approaches(
    start: np.ndarray,
    goal: np.void,
    inertia: np.ndarray,
    judge: Judge,
    aim: Aim,
    rng: np.random.Generator,
) -> np.ndarray:
    """Starts for one body."""
    count, body, vigours = len(aim.vigours), goal["body"], aim.vigours[:, None]
    starts = np.repeat(start, count)
    centre, natural = judge.centres[body], np.sqrt(judge.radii[body] / judge.gravity)
    seconds = np.full(count, max(aim.seconds, natural))
    if goal["kind"] == POSE:
        seconds = _put_velocities(starts, goal, judge, aim, rng)
    spins = start["spin"] + rng.normal(size=(count, 3)) * aim.spread * lengths(start["spin"])
    spins *= vigours
    arrivals = _flown(starts["rotation"], spins, inertia, seconds)
    up = rotations.rotate(arrivals, judge.up_of(goal))
    wanted = rotations.multiply(_between(up, judge.zenith), arrivals)
    if goal["kind"] == POSE and not (start["may_move"] & start["may_turn"]):
        twists = rotations.multiply(wanted, rotations.inverse(goal["rotation"]))
        most = _USED_LEEWAY * MOST_TURN * (aim.leeway > 0.0) * rng.random(count)
        yaws = dots(rotations.to_vectors(twists), judge.zenith).clip(-most, most)
        twists = rotations.from_vectors(yaws[:, None] * judge.zenith)
        wanted = rotations.multiply(twists, goal["rotation"])
    askew = rng.normal(size=(count, 3)) * _ASKEW * natural * lengths(spins)[:, None]
    wanted = rotations.multiply(rotations.from_vectors(askew * rng.random((count, 1))), wanted)
    if start["may_turn"]:
        turns = rotations.multiply(wanted, rotations.inverse(arrivals))
        starts["spin"], turned = (
            rotations.rotate(turns, spins),
            rotations.multiply(turns, starts["rotation"]),
        )
        shifts = rotations.rotate(starts["rotation"], centre) - rotations.rotate(turned, centre)
        return posed(starts, starts["position"] + shifts, turned)
    starts["spin"] = _spins_to(starts["rotation"], wanted, spins, inertia, seconds)
    return rounded(starts)


def twirls(
    start: np.ndarray, goal: np.void, inertia: np.ndarray, judge: Judge, yaws: np.ndarray
) -> np.ndarray:
    """Straight falls that turn by those angles, and arrive spinning about the vertical.

    All that the body will stand on then lands at once, so it bounces straight up and stays upright.
    """
    starts, centre = np.repeat(start, len(yaws)), judge.centres[goal["body"]]
    end = goal["position"] + rotations.rotate(goal["rotation"], centre)
    height = (start["position"] + rotations.rotate(start["rotation"], centre) - end) @ judge.zenith
    seconds = np.full(len(yaws), np.sqrt(2.0 * height[0] / judge.gravity))
    arrivals, spins = (
        np.tile(goal["rotation"], (len(yaws), 1)),
        np.outer(yaws / seconds, judge.zenith),
    )
    turns = _flown(arrivals, -spins, inertia, seconds, _FINE_STEP)
    momenta = rotations.rotate(
        arrivals, rotations.rotate(rotations.inverse(arrivals), spins) @ inertia
    )
    own = rotations.rotate(rotations.inverse(turns), momenta) @ np.linalg.inv(inertia)
    starts["velocity"], starts["spin"] = 0.0, rotations.rotate(turns, own)
    return posed(starts, end + height * judge.zenith - rotations.rotate(turns, centre), turns)


def _put_velocities(
    starts: np.ndarray, goal: np.void, judge: Judge, aim: Aim, rng: np.random.Generator
) -> np.ndarray:
    """Gives the seconds that each flies for."""
    zenith, gravity, count = judge.zenith, judge.gravity, len(starts)
    centre, radius = judge.centres[goal["body"]], judge.radii[goal["body"]]
    ways = goal["position"] + rotations.rotate(goal["rotation"], centre)
    ways = ways - starts["position"] - rotations.rotate(starts["rotation"], centre)
    heights, rises = -dots(ways, zenith), dots(starts["velocity"], zenith)
    level, ways = starts["velocity"] - rises[:, None] * zenith, ways + heights[:, None] * zenith
    rises = rises + rng.normal(size=count) * aim.spread * np.sqrt(gravity * radius)
    lacking = _LEAST_FALL * radius - heights
    rises = np.where(lacking > 0.0, np.maximum(rises, np.sqrt(2 * gravity * abs(lacking))), rises)
    seconds = (rises + np.sqrt(rises**2 + 2.0 * gravity * heights)) / gravity
    if starts["may_move"][0]:
        level = level * aim.vigours[:, None]
    else:
        spans = seconds[:, None] / rng.uniform(0.45, 1.0, (count, 1))  # its bounces do the rest
        astray = level * spans - ways
        most = _USED_LEEWAY * aim.leeway * rng.random(count)
        level = (ways + directions(astray) * np.minimum(lengths(astray), most)[:, None]) / spans
    starts["velocity"] = level + rises[:, None] * zenith
    return seconds


def _between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The least turns from some directions to another."""
    normals = np.cross(first, second)
    angles = np.arctan2(lengths(normals), dots(first, second))
    return rotations.from_vectors(directions(normals) * angles[:, None])


def _flown(
    turns: np.ndarray,
    spins: np.ndarray,
    inertia: np.ndarray,
    seconds: np.ndarray,
    angle: float = _TUMBLE_STEP,
) -> np.ndarray:
    """The rotations after free flights, by Euler's equations and the midpoint rule."""
    steps = int(np.clip((lengths(spins) * seconds).max() / angle, 2, _MOST_STEPS))
    inverse, spans = np.linalg.inv(inertia), seconds[:, None] / steps
    momenta = rotations.rotate(rotations.inverse(turns), spins) @ inertia
    for _ in range(steps):
        half = rotations.rotate(rotations.from_vectors(momenta @ inverse * spans / -2.0), momenta)
        step = rotations.from_vectors(half @ inverse * spans)
        turns = rotations.multiply(turns, step)
        momenta = rotations.rotate(rotations.inverse(step), momenta)
    return turns


def _spins_to(
    turns: np.ndarray, wanted: np.ndarray, spins: np.ndarray, inertia: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """Near the given ones, by Newton's method."""
    probe, count = 1e-4, len(spins)
    probes = np.vstack([np.zeros(3), probe * np.eye(3)])[:, None] / times[:, None]
    for _ in range(_ITERATIONS):
        tried = (spins + probes).reshape(-1, 3)
        ends = _flown(np.tile(turns, (4, 1)), tried, inertia, np.tile(times, 4))
        ends = ends.reshape(4, count, 4)
        back = rotations.inverse(ends[0])
        slopes = np.moveaxis(rotations.to_vectors(rotations.multiply(ends[1:], back)), 0, 2) / probe
        errors = rotations.to_vectors(rotations.multiply(wanted, back))
        steps = np.einsum("nij,nj->ni", np.linalg.pinv(slopes, 1e-3), errors)
        steps *= (_LONGEST_CORRECTION / np.maximum(lengths(steps), _LONGEST_CORRECTION))[:, None]
        spins = spins + steps / times[:, None]
    return spins
