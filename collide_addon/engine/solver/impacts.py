"""Impacts at one instant.

All approaching contacts are reflected together, again and again until none approaches (Smith et
al. 2012, Reflections on Simultaneous Impact). That keeps both Newton's cradle and a symmetric break
right. Contacts that carry a load take part without bouncing, so a table backs up what lies on it.
"""

from __future__ import annotations

from typing import Any

from ..collision.tables import CONVEX, FREE, World
from ..collision.tolerances import FLUSH, TOUCH
from ..jit import inline, routine
from ..maths.transforms import each_times
from ..maths.vector import ZERO, Vec, cross, dot, length, put, unit, vec
from .log import log_impacts, log_knot
from .rows import load_movers, load_row, push, relative_velocity, sweep
from .tables import Island, Log, Rules, Solver
from .tuning import MOST_REFLECTIONS, MOST_SWEEPS

_CONVERGED = 1e-7  # share of the fastest approach
_WORK_PER_ROW = 4


@routine
def _load_touching(world: World, links: Any, solver: Solver) -> int:
    bodies, pairs, contacts = world
    count = 0
    for link in links:
        pair = pairs[link]
        first, second = bodies[pair.first], bodies[pair.second]
        own = range(pair.first_contact, pair.first_contact + pair.contact_count)
        limit = 2.0 * TOUCH * pair.scale_length
        for index in own:
            if contacts[index].gap <= limit and first.kind >= CONVEX:
                limit = FLUSH * pair.scale_length  # a face that lands all but flat lands as one
        for index in own:
            if contacts[index].gap <= limit and not pair.tangled:
                row = solver.rows[count]
                load_row(row, solver.movers, pair, contacts[index], first, second)
                row.pair, row.contact = link, index
                contacts[index].due = 0.0
                if row.normal_mass > 0.0:
                    count += 1
    return count


@routine
def _converge(solver: Solver, active: int, fastest: float) -> int:
    sweeps = 1
    while sweep(solver, active, 0.0) > (_CONVERGED * fastest) ** 2 and sweeps < MOST_SWEEPS:
        sweeps += 1
    return sweeps * active * _WORK_PER_ROW


@routine
def _reflect_together(world: World, solver: Solver, count: int) -> int:
    """One round. Returns the work done: none if no contact approaches."""
    bodies, pairs, contacts = world
    movers, rows, order = solver
    active, fastest = 0, 0.0
    for index in range(count):
        row = rows[index]
        contact = contacts[row.contact]
        arrival = relative_velocity(row, movers[row.first], movers[row.second])
        speed = -dot(arrival, vec(row.normal))
        if speed > contact.gentle:
            fastest, row.fastest = max(fastest, speed), max(row.fastest, speed)
        loaded = contact.force > 0.0 and dot(vec(pairs[row.pair].load), vec(row.normal)) > 0.0
        if speed > 1e-3 * contact.gentle or loaded:
            put(row.arrival, arrival)
            put(row.grip, ZERO)
            row.impulse = row.least_impulse = 0.0
            order[active] = index
            active += 1
    if fastest == 0.0:
        return 0

    # Poisson's rule: find the impulses that stop the approach, then add `bounce` times as much.
    work = _converge(solver, active, fastest)
    for index in range(active):
        row = rows[order[index]]
        if -dot(vec(row.arrival), vec(row.normal)) > contacts[row.contact].gentle:
            pair = pairs[row.pair]
            bounce = max(bodies[pair.first].bounce, bodies[pair.second].bounce)
            row.least_impulse = row.impulse * (1.0 + bounce)
    work += _converge(solver, active, fastest)

    # With friction or unequal bounces that rule can create energy. Scale back until it doesn't.
    absorbed, returned = 0.0, 0.0
    for index in range(active):
        row = rows[order[index]]
        impulse = vec(row.normal) * row.impulse + vec(row.grip)
        absorbed -= dot(impulse, vec(row.arrival))
        returned += dot(impulse, relative_velocity(row, movers[row.first], movers[row.second]))
    share = 2.0 * absorbed / (absorbed + returned) if returned > absorbed > 0.0 else 1.0
    for index in range(active):
        row = rows[order[index]]
        impulse = vec(row.normal) * row.impulse + vec(row.grip)
        push(row, movers[row.first], movers[row.second], impulse * (share - 1.0))
        row.total += row.impulse * share
    return work + count


@routine
def _mirror(body: Any, mover: Any, surface_velocity: Vec, outward: Vec) -> float:
    """v - 2(v·n)n for a body that moves into the contact. Returns the impulse that took."""
    if body.state != FREE:
        return 0.0
    free = each_times(outward, vec(body.free_movement))
    speed = -dot(vec(mover.velocity) - surface_velocity, outward)
    if speed <= 0.0 or length(free) < 1e-3:
        return 0.0
    change = 2.0 * speed / length(free)
    put(mover.velocity, vec(mover.velocity) + unit(free) * change)
    return float(change / body.lightness)


@inline
def _surface_velocity(body: Any, mover: Any, arm: Vec) -> Vec:
    """What a partner's velocity is mirrored relative to: only a collider's motion counts."""
    return ZERO if body.state == FREE else vec(mover.velocity) + cross(vec(mover.spin), arm)


@routine
def _mirror_fastest(world: World, solver: Solver, count: int) -> int:
    """One round of REFLECT motion, at the contact that closes fastest. Returns the work done."""
    bodies, pairs, contacts = world
    movers, rows, _ = solver
    chosen, fastest = -1, 0.0
    for index in range(count):
        row = rows[index]
        pair, a, b, normal = pairs[row.pair], movers[row.first], movers[row.second], vec(row.normal)
        first, second = bodies[pair.first], bodies[pair.second]
        inward = 0.0
        if first.state == FREE:
            inward = -dot(
                vec(a.velocity) - _surface_velocity(second, b, vec(row.second_arm)), normal
            )
        if second.state == FREE:
            frame = _surface_velocity(first, a, vec(row.first_arm))
            inward = max(inward, dot(vec(b.velocity) - frame, normal))
        speed = -dot(relative_velocity(row, a, b), normal)
        if min(speed, inward) > contacts[row.contact].gentle and speed > fastest:
            chosen, fastest = index, speed
    if chosen < 0:
        return 0
    row = rows[chosen]
    pair, a, b, normal = pairs[row.pair], movers[row.first], movers[row.second], vec(row.normal)
    first, second = bodies[pair.first], bodies[pair.second]
    row.fastest = max(row.fastest, fastest)
    row.total += max(
        _mirror(first, a, _surface_velocity(second, b, vec(row.second_arm)), normal),
        _mirror(second, b, _surface_velocity(first, a, vec(row.first_arm)), -normal),
    )
    return count * _WORK_PER_ROW


@routine
def resolve_impacts(
    world: World,
    island: Island,
    solver: Solver,
    log: Log,
    rules: Rules,
    elapsed: float,
    budget: float,
) -> int:
    """Changes the velocities of the bodies that strike now. Returns the work done."""
    bodies, pairs, _ = world
    load_movers(bodies, island.members, solver.movers, rules)
    count = _load_touching(world, island.links, solver)
    work = 0
    for _ in range(MOST_REFLECTIONS + count):
        if rules.reflect_only:
            spent = _mirror_fastest(world, solver, count)
        else:
            spent = _reflect_together(world, solver, count)
        work += spent
        if spent == 0 or work > budget:
            break
    log_impacts(log, world, solver.rows, count, rules, elapsed)

    for index in range(count):
        row = solver.rows[index]
        if row.fastest > 0.0:
            solver.movers[row.first].touched = solver.movers[row.second].touched = True
    for member in island.members:
        body = bodies[member]
        mover = solver.movers[body.slot]
        if body.state == FREE:
            if mover.touched:
                log_knot(log, member, body, mover, rules.start + elapsed * rules.frames_per_second)
                body.struck, body.supported = True, False
            put(body.velocity, vec(mover.velocity))
            put(body.spin, vec(mover.spin))
    for link in island.links:
        pair = pairs[link]
        pair.stale = pair.stale or bodies[pair.first].struck or bodies[pair.second].struck
    for member in island.members:
        bodies[member].struck = False
    return work + 16 * count
