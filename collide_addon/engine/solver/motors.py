"""The speed that a joint's motor aims for, and the force that it has."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import row_of
from ..maths.vector import cross, dot, vec
from ..world.bodies import DYNAMIC, Bodies
from . import tuning
from .tables import StepContext


@routine
def _target_of(model: Any, axis: int, share: float) -> float:
    """At that share of the frame."""
    sample = min(max(share, 0.0), 1.0) * model.pieces
    piece = min(int(sample), model.pieces - 1)
    before, after = model.targets[axis, piece], model.targets[axis, piece + 1]
    return float(before + (after - before) * (sample - piece))


@inline
def _give_about_pivot(link: Any, row: Any, bodies: Bodies) -> float:
    """A body that turns about a pivot carries its centre round, too."""
    inertia = 1.0 / max(row.give, 1e-300)
    least = math.inf
    for end in range(2 if row.is_turn else 0):
        if bodies.states[link.bodies[end]].motion == DYNAMIC:
            lever = cross(row_of(link.arms, end), vec(row.direction))
            least = min(least, dot(lever, lever) / bodies.models[link.bodies[end]].inverse_mass)
    return 1.0 / (inertia + (least if least < math.inf else 0.0))


@routine
def motor_rate(
    model: Any, link: Any, row: Any, tally: Any, bodies: Bodies, is_after: bool
) -> float:
    """One that is behind its target catches up no faster than it could stop again."""
    axis, seconds, travel = as_int(row.axis), tally.seconds, link.travel[row.axis]
    rate = model.motor_speed[axis]
    if model.has_target[axis]:
        share = tally.start - math.floor(tally.start + 1e-9)
        before, after = (
            _target_of(model, axis, share),
            _target_of(model, axis, share + tally.frames),
        )
        behind = (after if is_after else before) - travel
        closing = abs(behind) / max(seconds, tuning.CATCH_UP)
        braking = model.motor_force[axis] * _give_about_pivot(link, row, bodies) * abs(behind)
        if braking < closing * closing:
            closing = math.sqrt(braking)
        rate = (after - before) / seconds + math.copysign(closing, behind)
    # However strong it is, it stops at a limit.
    lowest, highest = min(model.low[axis] - travel, 0.0), max(model.high[axis] - travel, 0.0)
    return float(min(max(rate, lowest / seconds), highest / seconds))


@routine
def motor_force(model: Any, row: Any, tally: Any, rate: float) -> float:
    """One with no limit has far more than its island can need, but a wall still stops it."""
    if model.motor_force[row.axis] < math.inf:
        return float(model.motor_force[row.axis])
    lever = model.reach if row.is_turn else 1.0
    pull = tally.pull + (abs(rate) + abs(row.arrival)) * lever / tuning.CATCH_UP
    pull = max(pull, model.size / tuning.REST_TIME**2)
    return float(tuning.STRONGEST_MOTOR * tally.mass * pull * lever)


@inline
def top_speed(model: Any, row: Any, context: StepContext) -> float:
    """The fastest that it may get to in this step."""
    axis, speed = as_int(row.axis), abs(model.motor_speed[row.axis])
    for piece in range(model.pieces * model.has_target[axis]):
        change = model.targets[axis, piece + 1] - model.targets[axis, piece]
        speed = max(speed * (piece > 0), abs(change) * model.pieces * context.frames_per_second)
    gain = min(model.motor_force[axis], 1e300) * row.give * context.duration
    return float(min(speed, abs(row.arrival) + gain))
