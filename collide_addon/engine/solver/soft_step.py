"""Persistent contact: resting, sliding and rolling, and whole piles when impacts are too many.

This is the soft step of Box2D v3. Each substep starts from the last one's impulses, solves
contacts as stiff damped springs, moves the bodies, then takes back the speed that the springs
added, so that overlaps part without gaining energy.
"""

from __future__ import annotations

from typing import Any

from ..jit import routine
from ..maths.transforms import compose, quat, rotation_by
from ..maths.vector import ZERO, dot, length, put, vec
from ..world import tuning
from ..world.bodies import DYNAMIC, Bodies, Body, body_at
from ..world.materials import mixed_bounce
from ..world.pairs import World
from ..world.tolerances import LOOK_AHEAD, TOUCH
from .flight import damping_of, decayed_time, tumble, turn_to
from .rows import (
    apply_impulse,
    apply_moment,
    load_row,
    nudge,
    present_gap,
    relative_velocity,
    sweep,
)
from .sleep import calm_rocking
from .substepping import Substepping
from .tables import Solver, StepContext


@routine
def load_persistent(
    world: World, pair_ids: Any, solver: Solver, substep: float, rough: bool
) -> int:
    """Fills the rows, warm from the last step. Coming impacts are left out unless `rough`."""
    bodies, pairs, contacts = world
    count = 0
    for pair_id in pair_ids:
        pair = pairs[pair_id]
        first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
        put(pair.load, ZERO)
        for index in range(pair.first_contact, pair.first_contact + pair.contact_count):
            contact, row = contacts[index], solver.rows[count]
            if contact.is_impact and not rough:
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
def _spring_sweep(
    solver: Solver,
    count: int,
    substep: float,
    elapsed: float,
    substepping: Substepping,
    damping: float,
) -> None:
    solver_bodies, rows, _ = solver
    stiffness = tuning.SPRING_TURN / substepping.substep  # rad/s
    drag = 2.0 * damping + substep * stiffness
    give = 1.0 / (1.0 + substep * stiffness * drag)
    closing_rate, parting_rate = 1.0 / substep, stiffness / drag
    for index in range(count):
        row = rows[index]
        a, b, normal = solver_bodies[row.first], solver_bodies[row.second], vec(row.normal)
        speed, gap = dot(relative_velocity(row, a, b), normal), present_gap(row, a, b)
        if row.easing and gap < 0.0:
            # A spring's speed would leak into rolling and sliding on the way out.
            behind = min(row.gap + substepping.ease_apart * elapsed, 0.0) - gap
            nudge(row, a, b, max(behind, 0.0))
            gap = 0.0
        bias = (
            gap * closing_rate if gap >= 0.0 else max(gap * parting_rate, -substepping.ease_apart)
        )
        impulse = max(row.normal_impulse - row.normal_mass * (speed + bias), 0.0)
        impulse *= 1.0 if gap >= 0.0 else 1.0 - give
        if impulse != row.normal_impulse:
            apply_impulse(row, a, b, normal * (impulse - row.normal_impulse))
            row.normal_impulse = impulse
            a.touched = b.touched = True


@routine
def solve_soft(
    bodies: Bodies,
    members: Any,
    solver: Solver,
    count: int,
    context: StepContext,
    substepping: Substepping,
    substep: float,
    substeps: int,
) -> None:
    solver_bodies, rows, _ = solver
    for member in members:
        body = body_at(bodies, member)
        solver_body = solver_bodies[body.scratch.slot]
        linear, angular = damping_of(body)
        coast = decayed_time(linear, substep)
        put(solver_body.fall, vec(body.scratch.acceleration) * coast)
        solver_body.linear_decay = 1.0 - linear * coast
        solver_body.angular_decay = 1.0 - angular * decayed_time(angular, substep)
        put(solver_body.warm_velocity, ZERO)
        put(solver_body.warm_spin, ZERO)
        put(body.state.support, ZERO)
    brisk = context.reflect_only or context.use_boxes
    damping = tuning.BRISK_DAMPING_RATIO if brisk else tuning.DAMPING_RATIO

    for done in range(substeps):
        # Repeating the last substep's impulses repeats its change of velocity, so that is all
        # a warm start has to add. Until the substep's end, `warm` holds the unaided velocity.
        for slot in range(1, len(members) + 1):
            solver_body = solver_bodies[slot]
            velocity = vec(solver_body.velocity) * solver_body.linear_decay + vec(solver_body.fall)
            spin = vec(solver_body.spin) * solver_body.angular_decay
            put(solver_body.velocity, velocity + vec(solver_body.warm_velocity))
            put(solver_body.spin, spin + vec(solver_body.warm_spin))
            put(solver_body.warm_velocity, velocity)
            put(solver_body.warm_spin, spin)
        for index in range(count if done == 0 else 0):
            row = rows[index]
            if row.normal_impulse > 0.0:
                a, b = solver_bodies[row.first], solver_bodies[row.second]
                apply_impulse(
                    row, a, b, vec(row.normal) * row.normal_impulse + vec(row.friction_impulse)
                )
                if row.lever > 0.0:
                    apply_moment(a, b, vec(row.rolling_impulse))
                a.touched = b.touched = True
        _spring_sweep(solver, count, substep, (done + 1) * substep, substepping, damping)
        for slot in range(1, len(members) + 1):
            solver_body = solver_bodies[slot]
            put(solver_body.shift, vec(solver_body.shift) + vec(solver_body.velocity) * substep)
            put(solver_body.turn, vec(solver_body.turn) + vec(solver_body.spin) * substep)
        sweep(solver, count, 1.0 / substep)
        for slot in range(1, len(members) + 1):
            solver_body = solver_bodies[slot]
            put(
                solver_body.warm_velocity,
                vec(solver_body.velocity) - vec(solver_body.warm_velocity),
            )
            put(solver_body.warm_spin, vec(solver_body.spin) - vec(solver_body.warm_spin))


@routine
def keep_forces(
    world: World,
    solver: Solver,
    count: int,
    context: StepContext,
    substep: float,
    substepping: Substepping,
) -> None:
    """Stores the rows' impulses as forces. A very short substep says little, and counts little."""
    bodies, pairs, contacts = world
    rate = 1.0 / max(substep, 0.5 * substepping.substep)
    old = 1.0 - substep * rate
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


@routine
def rebound(world: World, solver: Solver, count: int, substep: float) -> None:
    """Gives impacts that the solver has absorbed their bounce, a little late."""
    bodies, pairs, contacts = world
    solver_bodies, rows, _ = solver
    bouncing = start = 0
    absorbed = missing = 0.0
    for index in range(count):
        row = rows[index]
        contact, pair = contacts[row.contact], pairs[row.pair]
        if contact.is_impact and row.total > 0.0:
            bounce = mixed_bounce(body_at(bodies, pair.first), body_at(bodies, pair.second))
            speed = dot(
                relative_velocity(row, solver_bodies[row.first], solver_bodies[row.second]),
                vec(row.normal),
            )
            row.fastest = contact.speed
            absorbed += row.total
            missing += row.normal_mass * max(bounce * contact.speed - speed, 0.0)
        if index + 1 < count and rows[index + 1].pair == row.pair:
            continue
        if missing > 0.0:
            # Poisson's rule, but a load that the pair carried besides must not come back too.
            # One share for all its contacts keeps a flat landing flat.
            bounce = mixed_bounce(body_at(bodies, pair.first), body_at(bodies, pair.second))
            share = min(bounce, 2.0 * missing / absorbed)
            for other in range(start, index + 1):
                if rows[other].fastest > 0.0:
                    rows[other].least_impulse = share * rows[other].total
                    bouncing += 1
        start, absorbed, missing = index + 1, 0.0, 0.0
    for index in range(count if bouncing > 0 else 0):
        row = rows[index]
        if row.least_impulse > 0.0:
            apply_impulse(
                row,
                solver_bodies[row.first],
                solver_bodies[row.second],
                vec(row.normal) * row.least_impulse,
            )
            row.total += row.least_impulse
            row.normal_impulse += row.least_impulse
            row.least_impulse = row.normal_impulse
    # Whatever stands behind the bouncing bodies takes the recoil.
    for _ in range(2 if bouncing > 0 else 0):
        sweep(solver, count, 1.0 / substep)


@routine
def move_as_solved(body: Body, solver_body: Any, context: StepContext, span: float) -> None:
    put(body.state.position, vec(body.state.position) + vec(solver_body.shift))
    if not context.reflect_only:
        spin = calm_rocking(body, vec(solver_body.spin), span)
        put(body.state.velocity, vec(solver_body.velocity))
        put(body.state.spin, tumble(body, spin, span).spin if body.model.tumbles else spin)
    turn_to(body, compose(rotation_by(vec(solver_body.turn)), quat(body.state.rotation)))
