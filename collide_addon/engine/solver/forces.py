"""Carries contact forces from step to step: into the rows as a warm start, and back."""

from __future__ import annotations

from typing import Any

from ..jit import routine
from ..maths.vector import ZERO, dot, length, put, vec
from ..world.bodies import DYNAMIC, body_at
from ..world.pairs import World, contacts_of
from ..world.tolerances import LOOK_AHEAD, TOUCH
from . import tuning
from .rows import load_row
from .tables import Island, Solver, StepContext

# Which contacts get rows.
ALL, NO_IMPACTS, LOADED = range(3)


@routine
def load_persistent(world: World, pair_ids: Any, solver: Solver, substep: float, which: int) -> int:
    """Fills the rows, with the impulses that the last forces give in a substep."""
    bodies, pairs, contacts = world
    count = 0
    for pair_id in pair_ids:
        pair = pairs[pair_id]
        first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
        for index in contacts_of(pair):
            contact, row = contacts[index], solver.rows[count]
            if (which == NO_IMPACTS and contact.is_impact) or (
                which == LOADED and contact.normal_force == 0.0
            ):
                contact.normal_force = 0.0
                continue
            load_row(row, solver.bodies, pair, contact, first, second)
            if row.normal_mass == 0.0 or contact.gap > LOOK_AHEAD * pair.scale_length:
                contact.normal_force = 0.0
            if row.normal_mass == 0.0:
                continue
            row.pair, row.contact, solver.order[count] = pair_id, index, count
            count += 1
            if contact.normal_force > 0.0:
                normal, old_friction = vec(row.normal), vec(contact.friction_force)
                row.normal_impulse = contact.normal_force * substep
                put(
                    row.friction_impulse,
                    (old_friction - normal * dot(old_friction, normal)) * substep,
                )
                put(row.rolling_impulse, vec(contact.rolling_torque) * substep)
            else:
                put(contact.friction_force, ZERO)
                put(contact.rolling_torque, ZERO)
    return count


@routine
def keep_forces(
    world: World,
    island: Island,
    solver: Solver,
    count: int,
    context: StepContext,
    substep: float,
    usual: float,
) -> None:
    """Stores the rows' impulses as forces. A very short substep says little, and counts little."""
    bodies, pairs, contacts = world
    rate = 1.0 / max(substep, 0.5 * usual)
    old = 1.0 - substep * rate
    for pair_id in island.pair_ids:
        put(pairs[pair_id].load, ZERO)
    for member in island.members:
        put(bodies.states[member].support, ZERO)
    for index in range(count):
        row = solver.rows[index]
        contact, pair = contacts[row.contact], pairs[row.pair]
        contact.normal_force = (
            contact.normal_force * old + row.normal_impulse * rate
            if row.normal_impulse > 0.0
            else 0.0
        )
        put(
            contact.friction_force,
            vec(contact.friction_force) * old + vec(row.friction_impulse) * rate,
        )
        put(
            contact.rolling_torque,
            vec(contact.rolling_torque) * old + vec(row.rolling_impulse) * rate,
        )
        if row.total > 0.0:
            solver.bodies[row.first].touched = solver.bodies[row.second].touched = True
        first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
        body = first if first.state.motion == DYNAMIC else second
        # Rounding alone leaves a trace of force between bodies that merely touch.
        trace = tuning.SIDEWAYS_WEIGHT * length(vec(body.scratch.acceleration))
        trace += TOUCH * pair.scale_length / context.duration**2
        if contact.normal_force * body.model.inverse_mass > trace:
            force = vec(row.normal) * contact.normal_force
            put(pair.load, vec(pair.load) + force)
            if first.state.motion == DYNAMIC:
                put(first.state.support, vec(first.state.support) + force)
            if second.state.motion == DYNAMIC:
                put(second.state.support, vec(second.state.support) - force)
