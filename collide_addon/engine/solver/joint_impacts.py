"""The part of joints in each round of an impact: they pass it on, bounce at a limit, or break."""

from __future__ import annotations

import math
from typing import Any

from ..jit import routine
from ..model import BLOW_TIME
from ..world.bodies import Bodies
from . import tuning
from .joint_loads import impulses_of, snap
from .joint_parts import gap_of, is_shut, outward, set_law, set_limit, switch_off
from .joint_rows import apply_row, is_limit, rate_of
from .joint_system import solve_joints
from .joint_tables import HOLDS, LOCK, MOTOR, Linkage
from .joint_travel import rows_of


@routine
def begin_round(linkage: Linkage, solver_bodies: Any) -> float:
    """Returns the fastest approach to a limit, or jerk at a lock, in m/s. Springs do nothing."""
    fastest = 0.0
    for index in range(linkage.tally[0].links):
        link = linkage.links[index]
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        for at in rows_of(link):
            row = linkage.rows[at]
            switch_off(row)
            row.arrival, row.earlier = rate_of(row, solver_bodies), 0.0
            if row.part == LOCK:
                set_law(row, row.rigidity, 0.0, -math.inf, math.inf, HOLDS)
                fastest, row.is_impact = (
                    max(fastest, abs(row.arrival) * row.lever * row.is_impact),
                    False,
                )
            elif row.part == MOTOR:
                most = model.motor_force[row.axis] * tuning.MOTOR_BLOW_TIME
                set_law(row, row.rigidity, -row.arrival, -most, most, HOLDS)
            elif is_limit(row) and is_shut(model, row, 0.5 * gap_of(model, link, row)):
                speed = -outward(row) * row.arrival
                if speed > row.threshold:
                    fastest = max(fastest, speed * row.lever)
                if speed > 1e-3 * row.threshold or state.pressed[row.axis] > 0:
                    set_limit(row, 0.0, 0.0, math.inf, True)
    return fastest


@routine
def bounce_limits(linkage: Linkage) -> None:
    """Once the approach is stopped, a limit that was struck gives `bounce` times as much again."""
    for index in range(linkage.tally[0].links):
        link = linkage.links[index]
        for at in rows_of(link):
            row = linkage.rows[at]
            impulse = row.impulse
            if is_limit(row) and impulse != 0.0 and -outward(row) * row.arrival > row.threshold:
                least = abs(impulse) * (1.0 + linkage.models[link.joint].bounce)
                set_limit(row, 0.0, least, math.inf, False)
                row.impulse = impulse


@routine
def work_of_limits(linkage: Linkage, solver_bodies: Any) -> tuple[float, float]:
    """Twice the energy that they took, and twice what they gave back."""
    absorbed = returned = 0.0
    for index in range(linkage.tally[0].rows):
        row = linkage.rows[index]
        if is_limit(row):
            absorbed -= row.impulse * row.arrival
            returned += row.impulse * rate_of(row, solver_bodies)
    return absorbed, returned


@routine
def end_round(
    linkage: Linkage, bodies: Bodies, solver_bodies: Any, share: float, frame: float
) -> float:
    """Keeps that share of the round's impulses, or as much as it takes to break a joint.

    Returns the share kept. Later rounds give the rest of the blow, without that joint.
    """
    tally, weakest = linkage.tally[0], -1
    if tally.links > 0 and tally.is_looped:
        tally.needs_relief, tally.seconds = True, BLOW_TIME
        solve_joints(linkage, bodies, solver_bodies)
    for index in range(tally.links):
        link = linkage.links[index]
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        linear, angular = impulses_of(link, linkage.rows)
        spares = model.break_force - state.force, model.break_torque - state.torque
        for impulse, spare in ((linear, spares[0]), (angular, spares[1])):
            if impulse * share > max(spare, 0.0) * BLOW_TIME:
                weakest, share = index, max(spare, 0.0) * BLOW_TIME / impulse
    for index in range(tally.links):
        link = linkage.links[index]
        linear, angular = impulses_of(link, linkage.rows)
        linkage.states[link.joint].force += linear * share / BLOW_TIME
        linkage.states[link.joint].torque += angular * share / BLOW_TIME
    for index in range(tally.rows if share < 1.0 else 0):
        row = linkage.rows[index]
        apply_row(row, solver_bodies, row.impulse * (share - 1.0))
    if weakest >= 0:
        snap(linkage, bodies, weakest, frame)
    return share
