"""Gauss-Newton from one attempt, on slopes that are measured by trials.

Between impacts a path is smooth in its start, but a tumble has ever finer creases. So each slope is
measured over a step that changes the outcome by about as much as is left to correct.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..maths.arrays import lengths
from .attempts import Attempt, Proposal, Strand
from .levers import Levers

POLISHED = 0.4  # tolerances; the rest is left for what others in the scene change

_FIRST_PROBE, _PROBES = 1e-3, (3e-6, 2e-2)
_PROBE_SHARE = 0.1  # of the residual, by which a probe is meant to change it
_FIRST_REACH, _FARTHEST = 0.5, 5.0  # of one step, and from the user's throw
_SHARES = (1.0, 0.5, 0.2)  # of the step that are tried
_GAIN = 0.85  # a round that leaves more than this share of the cost has stalled
_MOST_STALLS = 3
_DAMPINGS = np.append(0.0, np.logspace(-14.0, 2.0, 65))  # shares of the largest squared slope
_LEAST_SLOPE = 1e-6  # likewise a share


def descend(
    levers: Levers,
    best: Attempt,
    rng: np.random.Generator,
    is_smooth: bool,
    cost: Callable[[Attempt], float],
) -> Strand:
    """Where trials are cheap and `is_smooth`, each step brings the probes for the next with it."""
    sizes, reach = np.full(levers.count, _FIRST_PROBE), _FIRST_REACH
    slopes, stalls = best.slopes, 0
    is_fresh = slopes is not None

    def propose(base: np.ndarray, steps: np.ndarray) -> list[Proposal]:
        until = max(miss.tick for miss in best.misses) if best.is_sound else None
        return [Proposal(levers.moved(base, step), until) for step in steps]

    while stalls < _MOST_STALLS and not (best.is_met and best.cost < POLISHED):
        probes = sizes * rng.choice([-1.0, 1.0], levers.count)
        before, probed = best, []
        if slopes is None:
            probed = yield propose(best.starts, np.diag(probes))
            slopes, is_fresh = _slopes(best, probed, probes), True
            best.slopes = slopes
        homeward = -levers.offset(best.starts) if is_smooth and not stalls else None
        step = newton_step(slopes, best.residual, reach, homeward)
        if not step.any() or lengths(levers.offset(best.starts) + step) > _FARTHEST:
            return
        steps = np.outer(_SHARES, step)
        if homeward is not None:
            steps[1:] = np.outer(_SHARES[:-1], newton_step(slopes, best.residual, reach))
        proposals = propose(best.starts, steps)
        if is_smooth:
            proposals += propose(proposals[0].starts, np.diag(probes))
        tried = yield proposals
        best = min([best, *tried, *probed], key=cost)
        sizes = _probe_sizes(slopes, best, sizes)
        has_gained = cost(best) < _GAIN * cost(before)
        stalls = 0 if has_gained else stalls + is_fresh
        if best is tried[0]:
            reach = min(max(reach, 2.0 * lengths(step)), 2.0 * _FIRST_REACH)
        elif is_fresh and not has_gained:
            reach = lengths(step) * _SHARES[-1]
        if is_smooth and best in (tried[0], *tried[len(steps) :]):
            slopes, is_fresh = _slopes(tried[0], tried[len(steps) :], probes), True
        elif has_gained and best in tried[: len(steps)]:
            slopes = _corrected(slopes, steps[tried.index(best)], best.residual - before.residual)
            is_fresh = False
        else:
            best.slopes, slopes = slopes, None
            continue
        best.slopes = slopes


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


def _slopes(base: Attempt, probed: list[Attempt], probes: np.ndarray) -> np.ndarray:
    """A probe that has jumped to another kind of outcome says nothing of the slope."""
    changes = np.array([each.residual - base.residual for each in probed])
    faults = [[miss.fault for miss in each.misses] for each in (base, *probed)]
    has_jumped = (np.array(faults[1:]) != faults[0]).any(axis=1)
    return (changes * ~has_jumped[:, None]).T / probes


def _probe_sizes(slopes: np.ndarray, best: Attempt, sizes: np.ndarray) -> np.ndarray:
    wanted = max(_PROBE_SHARE * lengths(best.residual), 1.0) / np.maximum(lengths(slopes.T), 1e-300)
    return np.minimum(wanted, 10.0 * sizes).clip(*_PROBES)


def _corrected(slopes: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """Broyden's update."""
    return slopes + np.outer(change - slopes @ step, step) / (step @ step)
