"""Moves where a tumble ends, while keeping it the same tumble.

A tumble magnifies most changes of its start so much that Newton's method has almost no range. But
on a level floor it does not care where it is or which way it heads. So steps are measured by how
much they change the body's lean from moment to moment, and those that keep the lean can be long.
What a step changes all the same is put right from the early part of its path, where it is small.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from ..maths import rotations
from ..maths.arrays import lengths
from .attempts import Attempt, Proposal, Strand
from .descent import POLISHED, newton_step, slopes_from
from .levers import Levers

_MOMENTS = 24  # at which the lean is compared
_PROBE = 4e-5
_REACH, _MOST_REACH = 0.1, 0.3  # radians of lean, as the root mean square
_STIFFNESS = 0.3  # radians of lean that a step of 1 counts as at least
_ASTRAY = 0.3  # radians of lean, beyond which it has become another tumble
_CORRECTIONS, _SHORT = 2, 0.35  # the second is the share of a step that is tried beside it
_GAIN, _MOST_STALLS = 0.85, 2
_CLOSE = 12.0  # tolerances
_CLOSING_ROUNDS, _DRAWS, _IDLE = 5, 3, 1e-3  # the last is radians of lean
_PROMISE = 0.95  # of its residual; slopes that promise to leave more are given up


class _Model(NamedTuple):
    """Linear, about one attempt."""

    moments: np.ndarray  # ticks after each body's first impact
    slopes: np.ndarray  # (residuals, levers)
    leaning: np.ndarray  # (moments, leans, levers)
    whitening: np.ndarray  # from steps whose length is their change of lean, to steps of the levers


def shadow(
    levers: Levers,
    best: Attempt,
    zenith: np.ndarray,
    allows: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> Strand:
    """It gives up at a step to starts that are not allowed."""
    reach, stalls = _REACH, 0
    while stalls < _MOST_STALLS and not best.is_met:
        model, before = (yield from _measure(levers, best, zenith, rng)), best
        kept = 1.0  # the share of what the model promised for the last step
        while kept > 0.5 and best.cost > _CLOSE:
            step = mending_step(model.slopes, model.whitening, best.residual, reach)
            promised = lengths(best.residual + model.slopes @ step) / lengths(best.residual)
            if not promised < _PROMISE or not allows(levers.moved(best.starts, step)):
                stalls += best is before
                break
            tried = yield from _take(levers, best, step, model, zenith)
            kept = (1.0 - tried.cost / best.cost) / (1.0 - promised)
            if best is before:
                used = lengths(np.linalg.solve(model.whitening, step))
                reach = min(1.5 * reach, _MOST_REACH) if kept > 0.6 else used * max(kept, 0.3)
            best = min(best, tried, key=_cost)
        if best.cost <= _CLOSE:
            best = yield from _close_in(levers, best, model, rng)
        stalls = 0 if best.cost < _GAIN * before.cost else stalls + 1
    return [best]


def mending_step(
    slopes: np.ndarray, whitening: np.ndarray, residual: np.ndarray, reach: float = _REACH
) -> np.ndarray:
    return whitening @ newton_step(slopes @ whitening, residual, reach)


def _close_in(
    levers: Levers, base: Attempt, model: _Model, rng: np.random.Generator
) -> Generator[list[Proposal], list[Attempt], Attempt]:
    """At this range the outcome also jumps, as one impact more or less is timed exactly.

    So it tries several starts that the model takes for equally good, around the middle of all that
    the trials so far point to, and one from the best of them.
    """
    slopes, whitening = model.slopes, model.whitening
    steps, tried = [np.zeros(levers.count)], [base]
    for number in range(_CLOSING_ROUNDS):
        aims = [
            at + mending_step(slopes, whitening, each.residual) for at, each in zip(steps, tried)
        ]
        best = min(tried, key=_cost)
        middle = np.median(
            [aim for aim, each in zip(aims, tried) if each.cost < 2 * _CLOSE], axis=0
        )
        new = [aims[tried.index(best)]]
        for _ in range(_DRAWS if number else 0):
            idle = whitening @ rng.normal(size=levers.count) * _IDLE
            new.append(middle + idle + mending_step(slopes, whitening, slopes @ idle))
        steps += new
        tried += yield _proposals(levers, base, np.array(new))
        for each in tried:
            each.slopes, each.levers, each.whitening = slopes, levers, whitening
        if _is_done(best := min(tried, key=_cost)) or (number and best.is_met):
            break
    return best


def _cost(attempt: Attempt) -> float:
    return attempt.cost


def _is_done(attempt: Attempt) -> bool:
    return attempt.is_met and attempt.cost < POLISHED


def _measure(
    levers: Levers, base: Attempt, zenith: np.ndarray, rng: np.random.Generator
) -> Generator[list[Proposal], list[Attempt], _Model]:
    probes = _PROBE * rng.choice([-1.0, 1.0], levers.count)
    probed = yield _proposals(levers, base, np.diag(probes))
    span = max(path.end - path.first_impact for path in base.paths.values())
    moments = np.linspace(0.0, span, _MOMENTS)
    leans = np.stack([_leans(each, moments, zenith) for each in probed], axis=-1)
    leaning = (leans - _leans(base, moments, zenith)[..., None]) / probes
    metric = np.einsum("tki,tkj->ij", leaning, leaning) / _MOMENTS
    sizes, axes = np.linalg.eigh(metric + _STIFFNESS**2 * np.eye(levers.count))
    return _Model(moments, slopes_from(base, probed, probes), leaning, axes / np.sqrt(sizes))


def _take(
    levers: Levers, base: Attempt, step: np.ndarray, model: _Model, zenith: np.ndarray
) -> Generator[list[Proposal], list[Attempt], Attempt]:
    """The best of the step and its corrections."""
    wanted = _leans(base, model.moments, zenith) + model.leaning @ step
    promised, tried = lengths(base.residual + model.slopes @ step), list[Attempt]()
    for _ in range(1 + _CORRECTIONS):
        shares = (1.0,) if tried else (_SHORT, 1.0)
        tried += yield _proposals(levers, base, np.outer(shares, step))
        if tried[-1].cost < (promised + base.cost) / 2.0:
            break
        errors = _leans(tried[-1], model.moments, zenith) - wanted
        count = max(int(np.append(lengths(errors) > _ASTRAY, True).argmax()), 2)
        early = model.leaning[:count].reshape(-1, levers.count)
        correction = newton_step(early, errors[:count].ravel(), 0.3 * lengths(step))
        step = step + correction
    return min(tried, key=_cost)


def _proposals(levers: Levers, base: Attempt, steps: np.ndarray) -> list[Proposal]:
    until = max(miss.tick for miss in base.misses)
    return [Proposal(starts, until) for starts in levers.moved(base.starts, steps)]


def _leans(attempt: Attempt, moments: np.ndarray, zenith: np.ndarray) -> np.ndarray:
    """Which way is up, in each body's own frame."""
    turns = [path.turns(path.first_impact + moments) for path in attempt.paths.values()]
    return np.hstack([rotations.rotate(rotations.inverse(each), zenith) for each in turns])
