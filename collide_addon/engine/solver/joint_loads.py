"""The load that each joint feels, and its breaking.

A joint feels its load averaged over BLOW_TIME, fading as exp(-t / BLOW_TIME). So a steady load is
felt in full and a blow as its impulse over that time, however either is divided into spans.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import row_of
from ..maths.vector import ZERO, length, put, vec
from ..model import BLOW_TIME
from ..world.bodies import DYNAMIC, Bodies
from ..world.pairs import World
from .joint_parts import switch_off
from .joint_rows import is_limit
from .joint_tables import GONE, HOLDS, MOTOR, STAY, Linkage
from .joint_travel import rows_of

_HOPELESS = 2.0  # times its strength; no joint is spared under such a load


@routine
def impulses_of(link: Any, rows: Any) -> tuple[float, float]:
    """Linear, and angular about the pivot, of both halves."""
    linear = angular = ZERO
    for at in rows_of(link):
        row = rows[at]
        impulse = vec(row.direction) * ((row.earlier + row.impulse) * (row.part != STAY))
        linear, angular = (
            (linear, angular + impulse) if row.is_turn else (linear + impulse, angular)
        )
    return length(linear), length(angular)


@routine
def snap(linkage: Linkage, bodies: Bodies, index: int, frame: float) -> None:
    """Breaks a link, and the gears that it bears."""
    tally, joint = linkage.tally[0], linkage.links[index].joint
    for other in range(tally.links):
        link = linkage.links[other]
        if other != index and link.ends == 2:
            continue
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        if state.broken or not (
            other == index or model.bearings[0] == joint or model.bearings[1] == joint
        ):
            continue
        state.broken, state.break_time, state.break_speed = True, frame, 0.0
        put(state.break_point, (row_of(link.points, 0) + row_of(link.points, 1)) * 0.5)
        impulse = BLOW_TIME * max(state.force, state.torque / model.size)
        for end in range(2):
            if bodies.states[link.bodies[end]].motion == DYNAMIC:
                state.break_speed += impulse * bodies.models[link.bodies[end]].inverse_mass
                bodies.states[link.bodies[end]].rest_time = 0.0
        for at in rows_of(link):
            row = linkage.rows[at]
            switch_off(row)
            row.part, row.earlier, row.is_impact = GONE, 0.0, False
    tally.breaks += 1


@inline
def _overload(model: Any, state: Any) -> float:
    force = state.force / max(model.break_force, 1e-300)
    return float(max(force, state.torque / max(model.break_torque, 1e-300)))


@routine
def feel_loads(linkage: Linkage, bodies: Bodies, seconds: float) -> None:
    """Takes in what the rows have given over that time, which is 0 for a blow.

    Of the joints that are overloaded, those break that have begun to give, and the worst. That may
    relieve the others, as when one link of a chain goes.
    """
    tally, rows = linkage.tally[0], linkage.rows
    frame, gained = tally.start + tally.frames, -math.expm1(-seconds / BLOW_TIME)
    weight = gained / seconds if seconds > 0.0 else 1.0 / BLOW_TIME
    worst, most = -1, 1.0
    for index in range(tally.links):
        link = linkage.links[index]
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        if state.broken:
            continue
        linear, angular = impulses_of(link, rows)
        state.force = min(state.force, model.break_force) * (1.0 - gained) + linear * weight
        state.torque = min(state.torque, model.break_torque) * (1.0 - gained) + angular * weight
        state.bracing[0], state.bracing[1] = link.bracing[0], link.bracing[1]
        state.tension, gives = linear / seconds if seconds > 0.0 else state.tension, False
        for at in rows_of(link):
            state.pressed[rows[at].axis] *= seconds == 0.0
        for at in rows_of(link):
            row = rows[at]
            given = row.earlier + row.impulse
            gives = gives or (
                row.regime != HOLDS
                and row.part != MOTOR
                and abs(given) > abs(row.earlier) * is_limit(row)
            )
            if is_limit(row) and given != 0.0:
                state.pressed[row.axis], row.is_impact = True, False
            # Its law stays the same, counted from here.
            row.push, row.low, row.high = (
                row.push - row.impulse,
                row.low - row.impulse,
                row.high - row.impulse,
            )
            row.earlier = row.impulse = 0.0
        if _overload(model, state) > (1.0 if gives else _HOPELESS):
            snap(linkage, bodies, index, frame)
            most = math.inf
        elif _overload(model, state) > most:
            worst, most = index, _overload(model, state)
    if worst >= 0 and most < math.inf:
        snap(linkage, bodies, worst, frame)


@routine
def let_broken_collide(world: World, pair_ids: Any, linkage: Linkage) -> None:
    """Frees the pairs that no joint keeps apart any more."""
    models = world.bodies.models
    linkage.tally[0].breaks = 0
    for pair_id in pair_ids:
        pair = world.pairs[pair_id]
        if not pair.joined:
            continue
        one, other = models[pair.first], models[pair.second]
        one, other = (one, other) if one.simulated else (other, one)
        pair.joined, end = False, as_int(one.last_joint_end)
        while end > 0:
            joint, side = (end - 1) // 2, (end - 1) % 2
            model = linkage.models[joint]
            if model.keeps_apart and models[model.bodies[1 - side]].id == other.id:
                pair.joined = pair.joined or not linkage.states[joint].broken
            end = as_int(model.earlier_end[side])
