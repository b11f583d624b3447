"""Gives each row its law for the two halves of a span.

In the first, rows give the impulses with which the span ends with every joint in place. In the
second, at the new poses, they leave the velocities that the joints allow. As for contacts in the
precise step, the two mirror each other, so a swing keeps its energy.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..model import BLOW_TIME, TURN_X
from ..world.bodies import Bodies
from ..world.tolerances import TOUCH
from . import tuning
from .bracing import stay_needed
from .joint_rows import is_limit, rate_of
from .joint_tables import AT_HIGH, AT_LOW, HOLDS, LOCK, LOWER, MOTOR, SPRING, STAY, Linkage
from .joint_travel import measure, rows_of, wrapped
from .motors import motor_force, motor_rate
from .tables import StepContext

_OVERLOAD = 1.05  # times the impulse that breaks a joint, which is the most that a row gives


@inline
def set_law(row: Any, stiffness: float, bias: float, low: float, high: float, regime: int) -> None:
    row.push, row.stiffness, row.bias, row.low, row.high = 0.0, stiffness, bias, low, high
    row.impulse, row.regime = 0.0, regime


@inline
def switch_off(row: Any) -> None:
    set_law(row, 0.0, 0.0, 0.0, 0.0, AT_LOW)


@inline
def outward(row: Any) -> float:
    """The sign of the travel that leads away from a limit."""
    return 1.0 if row.part == LOWER else -1.0


@inline
def gap_of(model: Any, link: Any, row: Any) -> float:
    travel = link.travel[row.axis]
    return float(
        travel - model.low[row.axis] if row.part == LOWER else model.high[row.axis] - travel
    )


@inline
def is_shut(model: Any, row: Any, gap: float) -> bool:
    return bool(gap * row.lever <= TOUCH * model.size)


@routine
def set_limit(row: Any, rate: float, least: float, most: float, is_pressed: bool) -> None:
    """It pushes outwards, by between the two impulses, to leave at that rate or faster."""
    if row.part == LOWER:
        set_law(row, row.rigidity, -rate, least, most, HOLDS if is_pressed else AT_LOW)
    else:
        set_law(row, row.rigidity, rate, -most, -least, HOLDS if is_pressed else AT_HIGH)


@inline
def _closing(model: Any, row: Any, tally: Any, error: float) -> float:
    """The rate that takes out an error: at once if it is small. The second half takes it back."""
    speed = max(
        tuning.EASE_APART * math.sqrt(tally.pull * model.size),
        tuning.EASE_APART_PER_SECOND * model.size,
    )
    most = speed / row.lever + tuning.EASE_TOGETHER * abs(error)
    return float(min(max(error / max(tally.seconds, tally.usual), -most), most))


@inline
def _strength(model: Any, state: Any, row: Any, seconds: float) -> float:
    """So that a joint that breaks in the span passes on no more than it can bear."""
    most, felt = (
        (model.break_torque, state.torque) if row.is_turn else (model.break_force, state.force)
    )
    if most == math.inf:
        return math.inf
    gained = -math.expm1(-seconds / BLOW_TIME)
    return float(_OVERLOAD * (most - min(felt, most) * (1.0 - gained)) * seconds / gained)


@routine
def _set_spring(model: Any, link: Any, row: Any, span: float, acting: float) -> None:
    """Verlet's rule, with implicit damping. One too stiff for the span gets more of it."""
    spring, stretch = model.stiffness[row.axis], link.travel[row.axis] - model.rest[row.axis]
    damping = max(model.damping[row.axis], spring * span - 1.0 / max(row.give * span, 1e-300))
    acting = min(acting, row.rigidity / max(damping, 1e-300))
    row.push, row.stiffness = -acting * spring * stretch, acting * damping


@inline
def plan_span(
    linkage: Linkage, context: StepContext, start: float, seconds: float, first_share: float
) -> None:
    """`start` is in seconds into the step."""
    tally = linkage.tally[0]
    tally.start = context.start + start * context.frames_per_second
    tally.seconds, tally.frames = seconds, seconds * context.frames_per_second
    tally.first_share, tally.work_done = first_share, 0.0


@routine
def begin_first_half(linkage: Linkage, bodies: Bodies, solver_bodies: Any) -> None:
    tally = linkage.tally[0]
    span, acting, tally.needs_relief = tally.seconds, tally.seconds * tally.first_share, True
    for rank in range(tally.nodes):
        solver_bodies[linkage.nodes[rank].slot].touched = True
    for index in range(tally.links):
        link = linkage.links[index]
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        for at in rows_of(link):
            row = linkage.rows[at]
            most = _strength(model, state, row, span)
            set_law(row, row.rigidity, 0.0, -most, most, HOLDS)
            if row.part == LOCK:
                row.bias = _closing(model, row, tally, link.travel[row.axis] - model.low[row.axis])
            elif is_limit(row):
                gap = gap_of(model, link, row)
                if row.is_impact and not tally.absorbs:  # it acts only if it comes before its time
                    gap += tuning.JOINT_MISS * model.size / row.lever
                row.is_eased = gap < 0.0
                rate = -gap / span if gap > 0.0 else _closing(model, row, tally, -gap)
                set_limit(
                    row, rate, 0.0, most, state.pressed[row.axis] > 0 and is_shut(model, row, gap)
                )
            elif row.part == SPRING:
                _set_spring(model, link, row, span, acting)
            elif row.part == MOTOR:
                rate = motor_rate(model, link, row, tally, bodies, False)
                most = min(most, motor_force(model, row, tally, rate) * acting)
                set_law(row, row.rigidity, -rate, -most, most, row.last_regime)
            elif row.part == STAY:
                stiffness = stay_needed(model, link, row, state.tension, span)
                set_law(row, stiffness, 0.0, -math.inf, math.inf, HOLDS)
            else:
                switch_off(row)
            row.bias += row.drift


@routine
def aim_joints(linkage: Linkage, bodies: Bodies, solver_bodies: Any, ends: Any) -> float:
    """Allows for the bodies' true arcs to their ends. Returns by how many sizes rows had missed."""
    tally, missed = linkage.tally[0], 0.0
    tally.needs_relief = True
    for index in range(tally.links):
        link = linkage.links[index]
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        measure(model, state, link, bodies.states, ends, True, True)
        for at in rows_of(link):
            row = linkage.rows[at]
            if row.low < row.high and row.part != STAY:
                change = link.ahead[row.axis] - link.travel[row.axis]
                change = wrapped(change) if row.axis >= TURN_X else change
                more = change / tally.seconds - rate_of(row, solver_bodies) - row.drift
                row.drift, row.bias = row.drift + more, row.bias + more
                if row.regime == HOLDS:
                    missed = max(missed, abs(more) * tally.seconds * row.lever / model.size)
    return missed


@routine
def end_first_half(linkage: Linkage, solver_bodies: Any) -> None:
    """Until the second, the rows that hold keep their axes still and give nothing else."""
    tally = linkage.tally[0]
    for index in range(tally.rows):
        row = linkage.rows[index]
        if row.impulse != 0.0 and row.part != STAY:
            tally.work_done += 2.0 * abs(row.impulse * (rate_of(row, solver_bodies) + row.drift))
        row.earlier, row.last_regime = row.impulse, row.regime
        row.push = row.bias = row.impulse = 0.0
        if row.regime != HOLDS:
            switch_off(row)


@routine
def work_done(linkage: Linkage, solver_bodies: Any) -> float:
    """After the second half: a bound on the joules that joints gave the bodies in the span."""
    work = linkage.tally[0].work_done
    for index in range(linkage.tally[0].rows):
        row = linkage.rows[index]
        if row.part != LOCK:
            work += 2.0 * abs(row.impulse * rate_of(row, solver_bodies))
    return float(work)


@routine
def begin_second_half(linkage: Linkage, bodies: Bodies, solver_bodies: Any) -> None:
    tally = linkage.tally[0]
    span, acting = tally.seconds, tally.seconds * (1.0 - tally.first_share)
    tally.needs_relief, may_bounce = True, tally.rebounds or not tally.absorbs
    for rank in range(tally.nodes):
        solver_bodies[linkage.nodes[rank].slot].touched = True
    for index in range(tally.links):
        link = linkage.links[index]
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        for at in rows_of(link):
            row = linkage.rows[at]
            most, used = _strength(model, state, row, span), row.earlier
            if row.part == LOCK:
                set_law(row, row.rigidity, 0.0, -most - used, most - used, HOLDS)
            elif is_limit(row) and used != 0.0:
                rate = model.bounce * abs(row.arrival) * (row.is_impact and may_bounce)
                # What only eased it back inside its limit is taken back.
                is_eased = row.is_eased or acting == 0.0
                set_limit(row, rate, -abs(used) * is_eased, most - abs(used), True)
            elif row.part == SPRING:
                set_law(row, 0.0, 0.0, -most - used, most - used, HOLDS)
                _set_spring(model, link, row, span, acting)
            elif row.part == MOTOR:
                rate = motor_rate(model, link, row, tally, bodies, True)
                most = min(most, max(motor_force(model, row, tally, rate) * span, abs(used)))
                set_law(row, row.rigidity, -rate, -most - used, most - used, row.last_regime)

            elif row.part == STAY:
                set_law(row, row.stiffness, 0.0, -math.inf, math.inf, HOLDS)
            else:
                switch_off(row)
