"""Predicts when limits will close, and chooses how long a span the joints allow."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.transforms import row_of
from ..maths.vector import cross, length, put, vec
from ..model import DISTANCE
from ..world.bodies import Bodies
from ..world.tolerances import TOUCH
from . import tuning
from .bracing import rod_length
from .forecast import Forecast
from .joint_parts import gap_of, is_shut, outward
from .joint_rows import is_limit, rate_of
from .joint_tables import LOCK, MOTOR, SPRING, STAY, Linkage
from .joint_travel import rows_of
from .motors import top_speed
from .tables import StepContext

_JERK = 20.0  # times the slowest impact, at which bodies part too fast for it to be an error


class Pace(NamedTuple):
    precise: float  # s; the longest precise span, or soft substep
    soft: float  # s; the longest soft span, which does not turn its contacts


@inline
def _time_to_limit(model: Any, link: Any, row: Any, pull: float) -> float:
    gap, speed = gap_of(model, link, row), -outward(row) * row.arrival
    row.is_impact = speed > row.threshold
    if not row.is_impact or is_shut(model, row, gap):
        return 0.0 if row.is_impact else math.inf
    due = gap / speed
    # Its acceleration is unknown, so the last stretch is kept short.
    bend = pull + (speed * row.lever) ** 2 / model.reach
    return float(0.8 * due if bend * due * due > 2.0 * TOUCH * model.size else due)


@routine
def forecast_joints(
    linkage: Linkage,
    bodies: Bodies,
    solver_bodies: Any,
    ahead: Forecast,
    context: StepContext,
    horizon: float,
    may_jerk: bool,
) -> Forecast:
    """Adds the limits to the contacts' forecast. The rows must have their directions.

    If `may_jerk`, velocities may have been set from outside, and those that defy a lock strike it.
    """
    tally, next_impact = linkage.tally[0], ahead.next_impact
    now, within, bounce = ahead.impacts_now, ahead.impacts_ahead, ahead.bounce * ahead.impacts_ahead
    for index in range(tally.links):
        link = linkage.links[index]
        model, link.is_struck = linkage.models[link.joint], False
        for end in range(link.ends):
            if link.slots[end] > 0:
                state, solver_body = bodies.states[link.bodies[end]], solver_bodies[link.slots[end]]
                put(solver_body.velocity, vec(state.velocity))
                put(solver_body.spin, vec(state.spin))
        slowest = math.sqrt(2.0 * tally.pull * tuning.LOWEST_DROP * model.size)
        slowest = max(slowest, tuning.SLOWEST_IMPACT_PER_STEP * model.size / context.duration)
        for at in rows_of(link):
            row, due = linkage.rows[at], math.inf
            row.threshold, row.is_impact = slowest / row.lever, False
            if row.part != LOCK or may_jerk:
                row.arrival = rate_of(row, solver_bodies)
            if row.part == LOCK and may_jerk and abs(row.arrival) > _JERK * row.threshold:
                row.is_impact, due = True, 0.0
            elif is_limit(row):
                row.threshold *= min(max(4.0 * (1.0 - model.bounce), tuning.ELASTIC_THRESHOLD), 1.0)
                due = _time_to_limit(model, link, row, tally.pull)
            if due == 0.0:
                link.is_struck, now = True, now + 1
            elif due <= horizon:
                next_impact = min(next_impact, due)
            if due <= horizon and row.part != LOCK:
                within, bounce = within + 1, bounce + model.bounce
    return Forecast(
        ahead.valid_for,
        next_impact,
        ahead.surprise,
        now,
        within,
        bounce / max(within, 1),
        ahead.persistent,
        ahead.overlapping,
        ahead.next_waking,
    )


@routine
def choose_pace(linkage: Linkage, bodies: Bodies, context: StepContext, burden: int) -> Pace:
    """After the forecast. `burden` counts the bodies and contacts that each span must solve.

    Spans are short enough to be stable. A small island can afford to keep a swing's time too.
    """
    tally = linkage.tally[0]
    spin = swing = natural = spring = drag = wobble = snap = 0.0  # rad/s, the fastest of each
    for index in range(tally.links):
        link = linkage.links[index]
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        natural = max(natural, tally.pull / model.reach)
        has_axis = model.kind != DISTANCE and (model.minds_turns or not model.is_pinned)
        for end in range(0 if state.broken else link.ends):
            own, arm = vec(bodies.states[link.bodies[end]].spin), row_of(link.arms, end)
            if has_axis and link.ends == 2:
                swing = max(swing, length(cross(own, vec(link.axis))))
            if has_axis or length(arm) > TOUCH * model.size:
                spin = max(spin, length(own))
                swing = max(swing, length(cross(own, arm)) / max(length(arm), model.size))
        for end in range(0 if state.broken else 2):
            stiffness = state.tension * length(row_of(model.anchors, end))
            snap = max(snap, stiffness / model.own_inertia[end])
        for at in rows_of(link):
            row = linkage.rows[at]
            if row.part == SPRING:
                spring = max(spring, math.sqrt(model.stiffness[row.axis] * row.give))
                drag = max(drag, model.damping[row.axis] * row.give)
            elif row.part == MOTOR and row.is_turn:
                spin = max(spin, top_speed(model, row, context))
            elif row.part == STAY:
                swing = max(swing, abs(row.arrival) / rod_length(model, link))
                wobble = max(wobble, math.sqrt(state.tension * row.give / rod_length(model, link)))
    natural = math.sqrt(natural)
    steps = max(1.0 / tuning.LONGEST_STEP, natural / tuning.PRECISE_STEP)  # usual ones in 1 s
    affordable = steps * max(tuning.JOINT_WORK / (burden + tally.links), tuning.FEWEST_JOINT_SPANS)
    rate = min(max(math.hypot(swing, natural), spring, drag) / tuning.FINE_TURN, affordable)
    rate = max(
        rate, natural / tuning.PRECISE_STEP, spin / tuning.JOINT_SPIN, swing / tuning.JOINT_SWING
    )
    rate = max(rate, min(spring / tuning.JOINT_SWING, tuning.MOST_SPRING_SPANS * steps))
    rate = max(rate, min(1.25 * wobble / tuning.LINK_WOBBLE, tuning.MOST_ROD_SPANS * steps))
    affordable = steps * (tuning.SNAP_WORK / (burden + tally.links)) ** 3
    rate = max(rate, min(max(math.sqrt(snap), wobble) / tuning.SNAP_TURN, affordable))
    longest = 1.0 / max(rate * context.quality, 1.0 / context.duration)
    tally.usual = max(longest, tuning.SHORTEST_PRECISE_STEP * context.duration)
    return Pace(tally.usual, tuning.SOFT_JOINT_TURN / max(spin * context.quality, 1e-300))
