"""Persistent contact in a pile, where solving all contacts exactly would cost too much.

This is the soft step of Box2D v3. Each substep starts from the last one's impulses, solves
contacts as stiff damped springs, moves the bodies, then takes back the speed that the springs
added, so that overlaps part without gaining energy.
"""

from __future__ import annotations

from typing import Any

from ..jit import inline, routine
from ..maths.transforms import compose, quat, rotation_by
from ..maths.vector import ZERO, cross, dot, length, put, vec
from ..world.bodies import KINEMATIC, Bodies, Body, body_at, turn_to
from ..world.pairs import turned_on
from . import tuning
from .effort import Effort
from .flight import damping_of, decayed_time, tumble
from .heaps import hold_off_colliders, load_ties, sweep_ties, warm_ties
from .joint_tables import Linkage
from .rows import (
    apply_impulse,
    nudge,
    present_gap,
    relative_velocity,
    sweep,
    warm_start,
)
from .sleep import calm_rocking
from .soft_joints import after_moving, before_contacts, before_moving
from .tables import Solver, StepContext

_ALIKE = 0.1  # share by which the spins of two bodies that turn together may differ


@routine
def _spring_sweep(
    solver: Solver,
    count: int,
    substep: float,
    elapsed: float,
    effort: Effort,
    damping: float,
) -> None:
    solver_bodies, rows, _ = solver
    stiffness = tuning.SPRING_TURN / effort.substep  # rad/s
    drag = 2.0 * damping + substep * stiffness
    give = 1.0 / (1.0 + substep * stiffness * drag)
    closing_rate, parting_rate = 1.0 / substep, stiffness / drag
    for index in range(count):
        row = rows[index]
        if row.is_open and row.latest_gap > 0.0:
            continue  # the rigid sweep has just made sure that it cannot close in this substep
        a, b, normal = solver_bodies[row.first], solver_bodies[row.second], vec(row.normal)
        speed = dot(relative_velocity(row, a, b), normal)
        gap = present_gap(row, a, b) if row.easing else row.latest_gap
        if row.easing and gap < 0.0:
            # A spring's speed would leak into rolling and sliding on the way out.
            behind = min(row.gap + effort.ease_apart * elapsed, 0.0) - gap
            nudge(row, a, b, max(behind, 0.0))
            gap = 0.0
        bias = gap * closing_rate if gap >= 0.0 else max(gap * parting_rate, -effort.ease_apart)
        impulse = max(row.normal_impulse - row.normal_mass * (speed + bias), 0.0)
        impulse *= 1.0 if gap >= 0.0 else 1.0 - give
        if impulse != row.normal_impulse:
            apply_impulse(row, a, b, normal * (impulse - row.normal_impulse))
            row.normal_impulse, row.is_open = impulse, False
            a.touched = b.touched = True


@inline
def _find_carriers(
    bodies: Bodies, members: Any, solver: Solver, count: int, effort: Effort
) -> None:
    """A turning collider carries what touches it, and so does whatever turns with the collider."""
    for index in range(count):
        row = solver.rows[index]
        row.carrier = 0
        if effort.is_driven and row.first > 0 and row.second > 0:
            first, second = (
                bodies.states[members[row.first - 1]],
                bodies.states[members[row.second - 1]],
            )
            alike = length(vec(first.spin) - vec(second.spin)) < _ALIKE * length(vec(second.spin))
            if first.motion == KINEMATIC:
                row.carrier = row.first
            elif second.motion == KINEMATIC or alike:
                row.carrier = row.second
            offset = vec(first.position) - vec(second.position)
            put(row.arrival, cross(vec(solver.bodies[row.carrier].spin), offset))


@inline
def _carry_round(solver: Solver, count: int, substep: float, share: float) -> None:
    """Rows keep their arms for a whole span, so the arc that they are carried on is a drift."""
    for index in range(count):
        row = solver.rows[index]
        if row.carrier > 0:
            turn = vec(solver.bodies[row.carrier].spin) * (substep * share)
            change = cross(turn, vec(row.arrival) - vec(row.drift))
            put(row.drift, vec(row.drift) - change - cross(turn, change) * 0.5)
            row.gap += dot(vec(row.drift), vec(row.normal)) * substep


@routine
def _move_surfaces(solver: Solver, count: int, substep: float, share: float) -> None:
    """Turns their velocities where a belt bends, and takes their growth out of the gaps."""
    for row in solver.rows[:count]:
        drift, normal = vec(row.drift), vec(row.normal)
        put(row.drift, turned_on(drift, normal, row.surface_turn * substep * share))
        if row.carrier == 0:
            row.gap += dot(drift, normal) * substep


@routine
def solve_soft(
    bodies: Bodies,
    members: Any,
    solver: Solver,
    count: int,
    linkage: Linkage,
    ends: Any,
    context: StepContext,
    effort: Effort,
    substep: float,
    substeps: int,
) -> None:
    solver_bodies, is_heap = solver.bodies, linkage.tally[0].is_heap
    is_jointed = linkage.tally[0].links > 0 and not is_heap
    if effort.is_driven or effort.moves_surface:
        _find_carriers(bodies, members, solver, count, effort)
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
        if done == 0:
            warm_start(solver, count)
            if is_heap:
                load_ties(linkage, solver_bodies, substep)
                warm_ties(linkage, solver_bodies)
        if effort.is_driven:
            _carry_round(solver, count, substep, 0.5 if done == 0 else 1.0)
        if effort.moves_surface:
            _move_surfaces(solver, count, substep, 0.5 if done == 0 else 1.0)
        if is_jointed:
            before_contacts(linkage, bodies, solver_bodies)
        elif is_heap:
            sweep_ties(linkage, solver_bodies, True)
        _spring_sweep(solver, count, substep, (done + 1) * substep, effort, damping)
        if is_jointed:
            before_moving(linkage, bodies, solver_bodies, ends)
        elif is_heap:
            hold_off_colliders(solver, count, substep)
        for slot in range(1, len(members) + 1):
            solver_body = solver_bodies[slot]
            put(solver_body.shift, vec(solver_body.shift) + vec(solver_body.velocity) * substep)
            put(solver_body.turn, vec(solver_body.turn) + vec(solver_body.spin) * substep)
        if is_heap:
            sweep_ties(linkage, solver_bodies, False)
        sweep(solver, count, 1.0 / substep)
        if is_jointed:
            after_moving(linkage, bodies, solver_bodies, ends)
        for slot in range(1, len(members) + 1):
            solver_body = solver_bodies[slot]
            put(
                solver_body.warm_velocity,
                vec(solver_body.velocity) - vec(solver_body.warm_velocity),
            )
            put(solver_body.warm_spin, vec(solver_body.spin) - vec(solver_body.warm_spin))


@routine
def move_as_solved(
    body: Body, solver_body: Any, context: StepContext, span: float, is_driven: bool
) -> None:
    put(body.state.position, vec(body.state.position) + vec(solver_body.shift))
    if not context.reflect_only:
        spin = vec(solver_body.spin)
        spin = spin if is_driven else calm_rocking(body, spin, vec(body.state.spin), span)
        put(body.state.velocity, vec(solver_body.velocity))
        put(body.state.spin, tumble(body, spin, span).spin if body.model.tumbles else spin)
    turn_to(body, compose(rotation_by(vec(solver_body.turn)), quat(body.state.rotation)))
