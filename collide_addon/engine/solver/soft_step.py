"""Lasting contact: resting, sliding and rolling, and whole piles when impacts are too many.

This is the soft step of Box2D v3. Each substep starts from the last one's impulses, solves
contacts as stiff damped springs, moves the bodies, then takes back the speed that the springs
added, so that overlaps part without gaining energy.
"""

from __future__ import annotations

from typing import Any

from ..collision.tables import FREE, World
from ..collision.tolerances import LOOK_AHEAD, TOUCH
from ..jit import routine
from ..maths.transforms import compose, quat, rotation_by
from ..maths.vector import ZERO, dot, length, put, vec
from . import tuning
from .flight import decayed_time, tumble, turn_to
from .pace import Pace
from .rows import load_row, nudge, present_gap, push, relative_velocity, sweep, twist
from .sleep import calm_rocking
from .tables import Rules, Solver


@routine
def load_lasting(world: World, links: Any, solver: Solver, substep: float, rough: bool) -> int:
    """Fills the rows, warm from the last step. Coming impacts are left out unless `rough`."""
    bodies, pairs, contacts = world
    count = 0
    for link in links:
        pair = pairs[link]
        first, second = bodies[pair.first], bodies[pair.second]
        put(pair.load, ZERO)
        for index in range(pair.first_contact, pair.first_contact + pair.contact_count):
            contact, row = contacts[index], solver.rows[count]
            if contact.strikes and not rough:
                contact.force = 0.0
                continue
            load_row(row, solver.movers, pair, contact, first, second)
            if row.normal_mass == 0.0 or contact.gap > LOOK_AHEAD * pair.scale_length:
                contact.force = 0.0
            if row.normal_mass == 0.0:
                continue
            row.pair, row.contact, solver.order[count] = link, index, count
            count += 1
            if contact.force > 0.0:
                normal, grip = vec(row.normal), vec(contact.grip)
                row.impulse = contact.force * substep
                put(row.grip, (grip - normal * dot(grip, normal)) * substep)
                put(row.twist, vec(contact.twist) * substep)
            else:
                put(contact.grip, ZERO)
                put(contact.twist, ZERO)
    return count


@routine
def _spring_sweep(
    solver: Solver, count: int, substep: float, elapsed: float, pace: Pace, damping: float
) -> None:
    movers, rows, _ = solver
    stiffness = tuning.SPRING_TURN / pace.substep  # rad/s
    drag = 2.0 * damping + substep * stiffness
    give = 1.0 / (1.0 + substep * stiffness * drag)
    closing_rate, parting_rate = 1.0 / substep, stiffness / drag
    for index in range(count):
        row = rows[index]
        a, b, normal = movers[row.first], movers[row.second], vec(row.normal)
        speed, gap = dot(relative_velocity(row, a, b), normal), present_gap(row, a, b)
        if row.easing and gap < 0.0:
            # A spring's speed would leak into rolling and sliding on the way out.
            behind = min(row.gap + pace.ease_apart * elapsed, 0.0) - gap
            nudge(row, a, b, max(behind, 0.0))
            gap = 0.0
        bias = gap * closing_rate if gap >= 0.0 else max(gap * parting_rate, -pace.ease_apart)
        impulse = max(row.impulse - row.normal_mass * (speed + bias), 0.0)
        impulse *= 1.0 if gap >= 0.0 else 1.0 - give
        if impulse != row.impulse:
            push(row, a, b, normal * (impulse - row.impulse))
            row.impulse = impulse
            a.touched = b.touched = True


@routine
def solve_lasting(
    bodies: Any,
    members: Any,
    solver: Solver,
    count: int,
    rules: Rules,
    pace: Pace,
    substep: float,
    substeps: int,
) -> None:
    movers, rows, _ = solver
    for member in members:
        body = bodies[member]
        mover = movers[body.slot]
        coast = decayed_time(body.linear_damping, substep)
        put(mover.fall, vec(body.acceleration) * coast)
        mover.linear_decay = 1.0 - body.linear_damping * coast
        mover.angular_decay = 1.0 - body.angular_damping * decayed_time(
            body.angular_damping, substep
        )
        put(mover.warm_velocity, ZERO)
        put(mover.warm_spin, ZERO)
        put(body.support, ZERO)
    brisk = rules.reflect_only or rules.use_boxes
    damping = tuning.BRISK_DAMPING_RATIO if brisk else tuning.DAMPING_RATIO

    for done in range(substeps):
        # Repeating the last substep's impulses repeats its change of velocity, so that is all
        # a warm start has to add. Until the substep's end, `warm` holds the unaided velocity.
        for slot in range(1, len(members) + 1):
            mover = movers[slot]
            velocity = vec(mover.velocity) * mover.linear_decay + vec(mover.fall)
            spin = vec(mover.spin) * mover.angular_decay
            put(mover.velocity, velocity + vec(mover.warm_velocity))
            put(mover.spin, spin + vec(mover.warm_spin))
            put(mover.warm_velocity, velocity)
            put(mover.warm_spin, spin)
        for index in range(count if done == 0 else 0):
            row = rows[index]
            if row.impulse > 0.0:
                a, b = movers[row.first], movers[row.second]
                push(row, a, b, vec(row.normal) * row.impulse + vec(row.grip))
                if row.lever > 0.0:
                    twist(a, b, vec(row.twist))
                a.touched = b.touched = True
        _spring_sweep(solver, count, substep, (done + 1) * substep, pace, damping)
        for slot in range(1, len(members) + 1):
            mover = movers[slot]
            put(mover.shift, vec(mover.shift) + vec(mover.velocity) * substep)
            put(mover.turn, vec(mover.turn) + vec(mover.spin) * substep)
        sweep(solver, count, 1.0 / substep)
        for slot in range(1, len(members) + 1):
            mover = movers[slot]
            put(mover.warm_velocity, vec(mover.velocity) - vec(mover.warm_velocity))
            put(mover.warm_spin, vec(mover.spin) - vec(mover.warm_spin))


@routine
def keep_forces(
    world: World, solver: Solver, count: int, rules: Rules, substep: float, pace: Pace
) -> None:
    """Stores the rows' impulses as forces. A very short substep says little, and counts little."""
    bodies, pairs, contacts = world
    rate = 1.0 / max(substep, 0.5 * pace.substep)
    old = 1.0 - substep * rate
    for index in range(count):
        row = solver.rows[index]
        contact, pair = contacts[row.contact], pairs[row.pair]
        contact.force = contact.force * old + row.impulse * rate if row.impulse > 0.0 else 0.0
        put(contact.grip, vec(contact.grip) * old + vec(row.grip) * rate)
        put(contact.twist, vec(contact.twist) * old + vec(row.twist) * rate)
        if row.total > 0.0:
            solver.movers[row.first].touched = solver.movers[row.second].touched = True
        first, second = bodies[pair.first], bodies[pair.second]
        body = first if first.state == FREE else second
        # Rounding alone leaves a trace of force between bodies that merely touch.
        trace = tuning.SIDEWAYS_WEIGHT * length(vec(body.acceleration))
        trace += TOUCH * pair.scale_length / rules.duration**2
        if contact.force * body.lightness > trace:
            force = vec(row.normal) * contact.force
            put(pair.load, vec(pair.load) + force)
            if first.state == FREE:
                put(first.support, vec(first.support) + force)
            if second.state == FREE:
                put(second.support, vec(second.support) - force)


@routine
def rebound(world: World, solver: Solver, count: int, substep: float) -> None:
    """Gives impacts that the solver has absorbed their bounce, a little late."""
    bodies, pairs, contacts = world
    movers, rows, _ = solver
    bouncing = start = 0
    absorbed = missing = 0.0
    for index in range(count):
        row = rows[index]
        contact, pair = contacts[row.contact], pairs[row.pair]
        if contact.strikes and row.total > 0.0:
            bounce = max(bodies[pair.first].bounce, bodies[pair.second].bounce)
            speed = dot(
                relative_velocity(row, movers[row.first], movers[row.second]), vec(row.normal)
            )
            row.fastest = contact.speed
            absorbed += row.total
            missing += row.normal_mass * max(bounce * contact.speed - speed, 0.0)
        if index + 1 < count and rows[index + 1].pair == row.pair:
            continue
        if missing > 0.0:
            # Poisson's rule, but a load that the pair carried besides must not come back too.
            # One share for all its contacts keeps a flat landing flat.
            bounce = max(bodies[pair.first].bounce, bodies[pair.second].bounce)
            share = min(bounce, 2.0 * missing / absorbed)
            for other in range(start, index + 1):
                if rows[other].fastest > 0.0:
                    rows[other].least_impulse = share * rows[other].total
                    bouncing += 1
        start, absorbed, missing = index + 1, 0.0, 0.0
    for index in range(count if bouncing > 0 else 0):
        row = rows[index]
        if row.least_impulse > 0.0:
            push(row, movers[row.first], movers[row.second], vec(row.normal) * row.least_impulse)
            row.total += row.least_impulse
            row.impulse += row.least_impulse
            row.least_impulse = row.impulse
    # Whatever stands behind the bouncing bodies takes the recoil.
    for _ in range(2 if bouncing > 0 else 0):
        sweep(solver, count, 1.0 / substep)


@routine
def move_as_solved(body: Any, mover: Any, rules: Rules, span: float) -> None:
    put(body.position, vec(body.position) + vec(mover.shift))
    if not rules.reflect_only:
        spin = calm_rocking(body, vec(mover.spin), span)
        put(body.velocity, vec(mover.velocity))
        put(body.spin, tumble(body, spin, span).spin if body.tumbles else spin)
    turn_to(body, compose(rotation_by(vec(mover.turn)), quat(body.rotation)))
