"""Impacts at one instant.

All approaching contacts are reflected together, again and again until none approaches (Smith et
al. 2012, Reflections on Simultaneous Impact). That keeps both Newton's cradle and a symmetric break
right. Contacts that carry a load take part without bouncing, so a table backs up what lies on it.
"""

from __future__ import annotations

from typing import Any

from ..jit import inline, routine
from ..maths.transforms import each_times
from ..maths.vector import ZERO, Vec, cross, dot, length, put, unit, vec
from ..world.bodies import CONVEX, DYNAMIC, Bodies, Body, body_at
from ..world.materials import mixed_bounce
from ..world.pairs import World, contacts_of
from ..world.tolerances import FLUSH, TOUCH
from . import tuning
from .joint_impacts import begin_round, bounce_limits, end_round, work_of_limits
from .joint_tables import Linkage
from .log import log_impacts, log_knot
from .newton import WORK_PER_PRODUCT, converge
from .newton_tables import Newton
from .rows import apply_impulse, load_row, load_solver_bodies, relative_velocity
from .tables import Island, Log, Solver, StepContext

_CONVERGED = 1e-7  # share of the fastest approach
_UNMOVED = 1e-6  # share of the most that any body is jolted by
_WORK_PER_ROW = 4


@routine
def _load_touching(world: World, pair_ids: Any, solver: Solver) -> int:
    bodies, pairs, contacts = world
    count = 0
    for pair_id in pair_ids:
        pair = pairs[pair_id]
        first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
        own = contacts_of(pair)
        limit = 2.0 * TOUCH * pair.depth_scale
        for index in own:
            if contacts[index].gap <= limit and first.model.kind >= CONVEX:
                limit = FLUSH * pair.depth_scale  # a face that lands all but flat lands as one
        for index in own:
            if contacts[index].gap <= limit and not pair.tangled:
                row = solver.rows[count]
                load_row(row, solver.bodies, pair, contacts[index], first, second)
                row.pair, row.contact, row.lever = pair_id, index, 0.0
                contacts[index].time_to_contact = 0.0
                if row.normal_mass > 0.0:
                    count += 1
    return count


@routine
def _reflect_together(
    world: World,
    members: Any,
    solver: Solver,
    count: int,
    newton: Newton,
    linkage: Linkage,
    is_precise: bool,
    frame: float,
) -> int:
    """One round. Returns the work done: none if no contact or limit approaches."""
    bodies, pairs, contacts = world
    solver_bodies, rows, order = solver
    active, fastest = 0, begin_round(linkage, solver_bodies)
    for index in range(count):
        row = rows[index]
        contact = contacts[row.contact]
        arrival = relative_velocity(row, solver_bodies[row.first], solver_bodies[row.second])
        speed = -dot(arrival, vec(row.normal))
        if speed > contact.impact_threshold:
            fastest, row.fastest = max(fastest, speed), max(row.fastest, speed)
        loaded = (
            contact.normal_force > 0.0 and dot(vec(pairs[row.pair].load), vec(row.normal)) > 0.0
        )
        if speed > 1e-3 * contact.impact_threshold or loaded:
            put(row.arrival, arrival)
            put(row.friction_impulse, ZERO)
            row.normal_impulse = row.least_impulse = 0.0
            order[active] = index
            active += 1
    if fastest == 0.0:
        return 0

    # Poisson's rule: find the impulses that stop the approach, then add `bounce` times as much.
    tolerance = _CONVERGED * fastest
    work = converge(bodies, members, solver, active, newton, linkage, tolerance, is_precise).work
    for index in range(active):
        row = rows[order[index]]
        if -dot(vec(row.arrival), vec(row.normal)) > contacts[row.contact].impact_threshold:
            pair = pairs[row.pair]
            bounce = mixed_bounce(body_at(bodies, pair.first), body_at(bodies, pair.second))
            row.least_impulse = row.normal_impulse * (1.0 + bounce)
    bounce_limits(linkage)
    work += converge(bodies, members, solver, active, newton, linkage, tolerance, is_precise).work

    # With friction or unequal bounces that rule can create energy. Scale back until it doesn't.
    absorbed, returned = work_of_limits(linkage, solver_bodies)
    for index in range(active):
        row = rows[order[index]]
        impulse = vec(row.normal) * row.normal_impulse + vec(row.friction_impulse)
        absorbed -= dot(impulse, vec(row.arrival))
        returned += dot(
            impulse, relative_velocity(row, solver_bodies[row.first], solver_bodies[row.second])
        )
    share = 2.0 * absorbed / (absorbed + returned) if returned > absorbed > 0.0 else 1.0
    share = end_round(linkage, bodies, solver_bodies, share, frame)
    for index in range(active):
        row = rows[order[index]]
        impulse = vec(row.normal) * row.normal_impulse + vec(row.friction_impulse)
        apply_impulse(
            row, solver_bodies[row.first], solver_bodies[row.second], impulse * (share - 1.0)
        )
        row.total += row.normal_impulse * share
    return work + count


@routine
def _mirror(body: Body, solver_body: Any, surface_velocity: Vec, outward: Vec) -> float:
    """v - 2(v·n)n for a body that moves into the contact. Returns the impulse that took."""
    if body.state.motion != DYNAMIC:
        return 0.0
    free = each_times(outward, vec(body.model.free_movement))
    speed = -dot(vec(solver_body.velocity) - surface_velocity, outward)
    if speed <= 0.0 or length(free) < 1e-3:
        return 0.0
    change = 2.0 * speed / length(free)
    put(solver_body.velocity, vec(solver_body.velocity) + unit(free) * change)
    return float(change / body.model.inverse_mass)


@inline
def _surface_velocity(body: Body, solver_body: Any, arm: Vec, growth: Vec) -> Vec:
    """What a partner's velocity is mirrored relative to: only a collider's motion counts."""
    if body.state.motion == DYNAMIC:
        return ZERO
    velocity = vec(solver_body.velocity) + cross(vec(solver_body.spin), arm)
    return velocity + growth if body.model.is_growing else velocity


@routine
def _mirror_fastest(world: World, solver: Solver, count: int) -> int:
    """One round of REFLECT motion, at the contact that closes fastest. Returns the work done."""
    bodies, pairs, contacts = world
    solver_bodies, rows, _ = solver
    chosen, fastest = -1, 0.0
    for index in range(count):
        row = rows[index]
        pair, a, b, normal = (
            pairs[row.pair],
            solver_bodies[row.first],
            solver_bodies[row.second],
            vec(row.normal),
        )
        first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
        inward = 0.0
        if first.state.motion == DYNAMIC:
            inward = -dot(
                vec(a.velocity)
                - _surface_velocity(second, b, vec(row.second_arm), -vec(row.drift)),
                normal,
            )
        if second.state.motion == DYNAMIC:
            frame = _surface_velocity(first, a, vec(row.first_arm), vec(row.drift))
            inward = max(inward, dot(vec(b.velocity) - frame, normal))
        speed = -dot(relative_velocity(row, a, b), normal)
        if min(speed, inward) > contacts[row.contact].impact_threshold and speed > fastest:
            chosen, fastest = index, speed
    if chosen < 0:
        return 0
    row = rows[chosen]
    pair, a, b, normal = (
        pairs[row.pair],
        solver_bodies[row.first],
        solver_bodies[row.second],
        vec(row.normal),
    )
    first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
    row.fastest = max(row.fastest, fastest)
    row.total += max(
        _mirror(
            first, a, _surface_velocity(second, b, vec(row.second_arm), -vec(row.drift)), normal
        ),
        _mirror(
            second, b, _surface_velocity(first, a, vec(row.first_arm), vec(row.drift)), -normal
        ),
    )
    return count * _WORK_PER_ROW


@inline
def _touch_jolted(linkage: Linkage, bodies: Bodies, solver_bodies: Any) -> None:
    """Marks the bodies that the impact has reached through their joints."""
    count, hardest = linkage.tally[0].nodes, 0.0
    for index in range(2 * count):  # the first round finds the hardest jolt
        node = linkage.nodes[index % count]
        body, solver_body = body_at(bodies, node.body), solver_bodies[node.slot]
        jolt = length(vec(solver_body.spin) - vec(body.state.spin)) * body.model.radius
        jolt += length(vec(solver_body.velocity) - vec(body.state.velocity))
        hardest = max(hardest, jolt)
        if index >= count and jolt > _UNMOVED * hardest:
            solver_body.touched = True


@routine
def resolve_impacts(
    world: World,
    island: Island,
    solver: Solver,
    newton: Newton,
    linkage: Linkage,
    log: Log,
    context: StepContext,
    is_precise: bool,
    elapsed: float,
    budget: float,
) -> int:
    """Changes the velocities of the bodies that strike now. Returns the work done."""
    bodies, pairs, _ = world
    load_solver_bodies(bodies, island.members, solver.bodies, context)
    count = _load_touching(world, island.pair_ids, solver)
    work, joints, frame = 0, linkage.tally[0], context.start + elapsed * context.frames_per_second
    breaking = 0  # work; each joint breaks only once, so it has a far larger budget
    for _ in range(tuning.MOST_REFLECTIONS + count + joints.links):
        products, breaks = joints.products, joints.breaks
        if context.reflect_only:
            spent = _mirror_fastest(world, solver, count)
        else:
            spent = _reflect_together(
                world, island.members, solver, count, newton, linkage, is_precise, frame
            )
        cost = spent + WORK_PER_PRODUCT * (joints.products - products)
        if joints.breaks > breaks and breaking < tuning.SAFE_PRECISE_WORK:
            breaking += cost
        else:
            work += cost
        if spent == 0 or work > budget:
            break
    log_impacts(log, world, solver.rows, count, context, elapsed)

    for index in range(count):
        row = solver.rows[index]
        if row.fastest > 0.0:
            solver.bodies[row.first].touched = solver.bodies[row.second].touched = True
    _touch_jolted(linkage, bodies, solver.bodies)
    for member in island.members:
        body = body_at(bodies, member)
        solver_body = solver.bodies[body.scratch.slot]
        if body.state.motion == DYNAMIC:
            if solver_body.touched:
                log_knot(log, body, solver_body, frame)
                body.scratch.struck, body.state.supported = True, False
            put(body.state.velocity, vec(solver_body.velocity))
            put(body.state.spin, vec(solver_body.spin))
    for rank in range(joints.nodes):
        bodies.states[linkage.nodes[rank].body].supported = True
    for pair_id in island.pair_ids:
        pair = pairs[pair_id]
        pair.stale = (
            pair.stale
            or body_at(bodies, pair.first).scratch.struck
            or body_at(bodies, pair.second).scratch.struck
        )
    for member in island.members:
        body_at(bodies, member).scratch.struck = False
    return work + 16 * count
