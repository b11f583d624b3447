"""Gauss-Newton from one attempt at a point, on slopes that are measured by trials."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..maths.arrays import lengths
from .attempts import Attempt, Proposal, Strand
from .levers import Levers

POLISHED = 0.8  # tolerances; the rest is left for what others in the scene change
FARTHEST = 5.0  # from the user's throw

_PROBE = 5e-4
_FIRST_REACH, _MOST_REACH = 0.4, 1.0  # of one step
_SHARES = (0.5, 0.15)  # of its length, for the damped steps that are tried beside it
_GAIN = 0.85  # a round that leaves more than this share of the cost has stalled
_MOST_STALLS, _MOST_ROUNDS, _HOMING_ROUNDS = 2, 40, 3
# An answer is left as it is unless this share of its distance, and this much, serves no goal.
_WORTH_HOMING, _LEAST_HOMING = 0.5, 0.2
_DAMPINGS = np.append(0.0, np.logspace(-14.0, 2.0, 65))  # shares of the largest squared slope
_LEAST_SLOPE = 1e-6  # likewise a share


def descend(levers: Levers, start: Attempt, is_homing: bool, rng: np.random.Generator) -> Strand:
    """If it `is_homing`, it also makes for the user's throw, as far as the goals leave room."""
    (best,) = yield from _converge(levers, start, is_homing, rng, _MOST_ROUNDS)
    if not (is_homing and best.is_met and best.slopes is not None):
        return [best]
    offset = levers.offset(best.starts)
    idle = idle_part(best.slopes, -offset)
    if lengths(idle) < max(_WORTH_HOMING * lengths(offset), _LEAST_HOMING):
        return [best]
    (nearer,) = yield [Proposal(levers.moved(best.starts, idle), _until(best))]
    (nearer,) = yield from _converge(levers, nearer, True, rng, _HOMING_ROUNDS)
    return [best, nearer]


def idle_part(slopes: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Of each step: that which, by the slopes, changes no residual."""
    return steps - steps @ (np.linalg.pinv(slopes, _LEAST_SLOPE) @ slopes)


def _until(attempt: Attempt) -> float | None:
    return max(miss.tick for miss in attempt.misses) if attempt.is_sound else None


def _converge(
    levers: Levers, best: Attempt, is_homing: bool, rng: np.random.Generator, rounds: int
) -> Strand:
    """A round costs more than its trials, so each step brings the probes for the next with it.

    A step that overshoots a curved valley is corrected once, beside the shorter ones.
    """
    probes = _PROBE * rng.choice([-1.0, 1.0], levers.count)
    reach, stalls, slopes, is_fresh = _FIRST_REACH, 0, None, False
    corrections: list[Proposal] = []

    def propose(base: np.ndarray, steps: Iterable[np.ndarray]) -> list[Proposal]:
        return [Proposal(each, _until(best)) for each in levers.moved(base, np.array([*steps]))]

    for _ in range(rounds):
        if stalls == _MOST_STALLS or (best.is_met and best.cost < POLISHED):
            break
        if slopes is None:
            probed = yield propose(best.starts, np.diag(probes))
            slopes, is_fresh = slopes_from(best, probed, probes), True
        offset, before = levers.offset(best.starts), best
        step = newton_step(slopes, best.residual, reach, -offset if is_homing else None)
        if not step.any() or lengths(offset + step) > FARTHEST:
            break
        shorter = [newton_step(slopes, best.residual, share * lengths(step)) for share in _SHARES]
        proposals = propose(best.starts, [step, *shorter]) + corrections
        tried = yield proposals + propose(proposals[0].starts, np.diag(probes))
        full, ahead = tried[0], slopes_from(tried[0], tried[len(proposals) :], probes)
        best = min([best, *tried[: len(proposals)]], key=lambda each: each.cost)
        best.slopes, best.levers, corrections = slopes, levers, []
        stalls = 0 if best.cost < _GAIN * before.cost else stalls + is_fresh
        if best is full:
            reach, slopes, is_fresh = min(max(reach, 2.0 * lengths(step)), _MOST_REACH), ahead, True
            continue
        if full.is_sound:
            correction = newton_step(ahead, full.residual, float(lengths(step)))
            corrections = propose(full.starts, [correction])
        if best is before and is_fresh:
            reach = lengths(step) * _SHARES[-1] / 2.0
        elif stalls:
            slopes, reach = None, lengths(step) * _SHARES[0]
        elif (step := levers.offset(best.starts) - offset).any():  # Broyden's update
            surprise = best.residual - before.residual - slopes @ step
            slopes, is_fresh = slopes + np.outer(surprise, step) / (step @ step), False
        else:
            slopes = None
    return [best]


def newton_step(
    slopes: np.ndarray, residual: np.ndarray, reach: float, homeward: np.ndarray | None = None
) -> np.ndarray:
    """The shortest that cancels the residual, damped to be within reach.

    It also takes that part of `homeward` which, by the slopes, changes nothing.
    """
    left, values, right = np.linalg.svd(np.nan_to_num(slopes), full_matrices=False)
    kept = values > _LEAST_SLOPE * values.max(initial=0.0)
    left, values, right = left[:, kept], values[kept], right[kept]
    if not len(values):
        return np.zeros(slopes.shape[1])
    steps = -(values * (residual @ left) / (values**2 + _DAMPINGS[:, None] * values[0] ** 2))
    step = steps[np.append(lengths(steps[:-1]) <= reach, True).argmax()] @ right
    if homeward is None:
        return step
    idle = homeward - (right @ homeward) @ right
    return step + idle * min(1.0, 0.5 * lengths(step) / max(lengths(idle), 1e-300))


def slopes_from(base: Attempt, probed: list[Attempt], probes: np.ndarray) -> np.ndarray:
    """A probe that has jumped to another kind of outcome says nothing of the slope."""
    changes = np.array([each.residual - base.residual for each in probed])
    faults = [[miss.fault for miss in each.misses] for each in (base, *probed)]
    changes[(np.array(faults[1:]) != faults[0]).any(axis=1)] = 0.0
    ends = np.cumsum([len(miss.residual) for miss in base.misses])
    for miss, own in zip(base.misses, np.split(changes, ends[:-1], axis=1)):
        own[:, :3] -= np.outer(own[:, :3] @ miss.heading, miss.heading)
    return changes.T / probes
