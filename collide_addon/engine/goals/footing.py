"""What each pose rests on, as found by setting the bodies down on their targets."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths import rotations
from ..maths.arrays import directions, dots, lengths
from ..model import NO_TRACK
from .bench import Bench
from .clearance import Clearance
from .misses import NO_FAULT, Judge
from .neighbours import assemblies
from .paths import Path
from .problem import POSE, joined, posed
from .symmetry import SAME_SIDE
from .trials import Trial

UPRIGHT = 0.6  # radians of tilt, beyond which no descent will turn a body over
_YAW, _LIFT = 0.5, 0.1  # radians and radii, by which a body is set down askew
_SLACK = 3.0  # on the tilt that this gives it
_LEVEL, _STEEPEST = 1e-4, 0.8  # radians of a ground's slope
_STAYS = 0.02  # share of a radius, and radians, by which a body may settle where it is set down
_TOUCH = 0.02  # share of a radius, within which boxes touch


class Footing(NamedTuple):
    """Each but the last has a row for each goal."""

    grounds: np.ndarray  # the normal of what lies under its target
    slacks: np.ndarray  # by how many radians its tilt to that may differ, on the same side
    settled: np.ndarray  # GOAL, with the pose in which it settles there among the others
    is_unsupported: np.ndarray  # it cannot rest on its target
    props: np.ndarray  # (n, 2) a body, and another with a goal that it leans on


def footing_of(bench: Bench, clearance: Clearance) -> Footing:
    (snapshot, goals, starts, last), trials, judge = bench.problem, bench.trials, bench.trials.judge
    count, starts, assembly_of = len(goals), starts[goals["start"]], assemblies(snapshot)
    level = np.tile(judge.zenith, (count, 1)), np.full(count, SAME_SIDE)
    footing = Footing(*level, goals.copy(), np.zeros(count, bool), np.zeros((0, 2), int))
    is_loose = (np.bincount(assembly_of)[assembly_of] == 1) & (snapshot.bodies["track"] == NO_TRACK)
    is_own = (goals["body"] == starts["body"]) & ~starts["is_frozen"]
    if not len(rows := np.flatnonzero((goals["kind"] == POSE) & is_own & is_loose[goals["body"]])):
        return footing
    goals, bodies = goals[rows], goals["body"][rows]
    placed, askew = (_set_down(starts[rows], goals, judge, share) for share in (0.0, 1.0))
    each_alone = [
        Trial(table[[row]], bodies[[row]], goals[:0], last)
        for table in (placed, askew)
        for row in range(len(rows))
    ]
    *records, all_at_once = trials.run(
        [*each_alone, Trial(placed, np.sort(bodies), goals[:0], last)]
    )
    paths = [record.paths[each.starts["body"][0]] for each, record in zip(each_alone, records)]
    alone, dropped = paths[: len(rows)], paths[len(rows) :]
    together = [all_at_once.paths[body] for body in bodies]

    footing.grounds[rows] = grounds = np.array([_ground_of(each, judge) for each in dropped])
    ups = rotations.rotate(rotations.inverse(goals["rotation"]), grounds)
    tilts = lengths(
        rotations.rotate(_as_they_end(goals, dropped, judge)["rotation"], ups) - grounds
    )
    footing.slacks[rows] = (_SLACK * np.nan_to_num(tilts)).clip(SAME_SIDE, UPRIGHT)

    ends, misses = dict(zip(bodies.tolist(), together)), judge.misses(goals, together)
    places = joined([each.corners[-1:] for each in together])["position"]
    is_still = len(bench.neighbours.company(ends, bodies)) == len(rows)
    is_still &= trials.stirring.leaves_alone(places, judge.radii[bodies])
    stays, stays_alone = (_stay(goals, each, judge) for each in (together, alone))
    # A body that is set down may creep a little, but no throw changes how high or aslant it lies.
    heights = np.abs(dots(np.array([miss.residual[:3] for miss in misses]), grounds))
    is_off = (heights > 1.0) | (np.array([miss.tilt for miss in misses]) > goals["angle"])
    is_missed = np.array([not miss.is_met for miss in misses])
    footing.is_unsupported[rows] = is_still & is_missed & (~stays | (stays_alone & is_off))
    rests = np.array([miss.fault == NO_FAULT for miss in misses]) & (stays | is_still)
    footing.settled[rows[rests]] = _as_they_end(goals, together, judge)[rests]
    leans = stays & ~stays_alone
    if len(rows) == 1 or not leans.any():
        return footing
    touch = clearance.final_depths(ends) > -_TOUCH * judge.radii[bodies]
    touch &= leans[:, None] & ~np.eye(len(rows), dtype=bool)
    return footing._replace(props=bodies[np.argwhere(touch)])


def _set_down(starts: np.ndarray, goals: np.ndarray, judge: Judge, askew: float) -> np.ndarray:
    starts, centres = starts.copy(), judge.centres[goals["body"]]
    starts["velocity"] = starts["spin"] = 0.0
    yaw = rotations.from_vectors(askew * _YAW * judge.zenith)
    turns = rotations.multiply(yaw, goals["rotation"])
    lifts = askew * _LIFT * judge.radii[goals["body"], None] * judge.zenith
    shifts = rotations.rotate(goals["rotation"], centres) - rotations.rotate(turns, centres)
    return posed(starts, goals["position"] + shifts + lifts, turns)


def _ground_of(dropped: Path, judge: Judge) -> np.ndarray:
    normal = directions(dropped.impacts["normal"][-1:].astype(float).sum(axis=0))
    return normal if _LEVEL < lengths(normal - judge.zenith) < _STEEPEST else judge.zenith


def _as_they_end(goals: np.ndarray, paths: list[Path], judge: Judge) -> np.ndarray:
    goals, ends = goals.copy(), joined([each.corners[-1:] for each in paths])
    goals["rotation"] = turns = rotations.normalized(ends["rotation"].astype(float))
    goals["position"] = ends["position"] - rotations.rotate(turns, judge.centres[goals["body"]])
    return goals


def _stay(goals: np.ndarray, paths: list[Path], judge: Judge) -> np.ndarray:
    distances, angles = np.array([(m.distance, m.angle) for m in judge.misses(goals, paths)]).T
    return np.maximum(distances / judge.radii[goals["body"]], angles) < _STAYS
