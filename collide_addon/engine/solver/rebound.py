"""Impacts that were too many to time: stopped at the surface first, and bounced afterwards."""

from __future__ import annotations

from ..jit import routine
from ..maths.vector import dot, vec
from ..world.bodies import body_at
from ..world.materials import mixed_bounce
from ..world.pairs import World
from .rows import apply_impulse, relative_velocity
from .tables import Solver


@routine
def rebound(world: World, solver: Solver, count: int) -> bool:
    """Gives absorbed impacts their bounce. If any did, what is behind must yet take the recoil."""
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
            row.least_impulse, row.is_open = row.normal_impulse, False
    return bouncing > 0
