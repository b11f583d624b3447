"""Writes down impacts, and the corners that they put in bodies' paths."""

from __future__ import annotations

from typing import Any

from ..collision.boxes import meeting_point
from ..jit import routine
from ..maths.transforms import put_quat, quat
from ..maths.vector import ZERO, put, unit, vec
from ..world.bodies import Body, body_at
from ..world.pairs import World
from .tables import Log, StepContext


@routine
def log_knot(log: Log, body: Body, solver_body: Any, frame: float) -> None:
    """Notes that a body is about to take on the solver body's velocity."""
    tally = log.tally[0]
    if tally.knots < tally.last_knot:
        knot = log.knots[tally.knots]
        tally.knots += 1
        knot.time, knot.body = frame, body.model.id
        put(knot.position, vec(body.state.position))
        put_quat(knot.rotation, quat(body.state.rotation))
        put(knot.velocity_before, vec(body.state.velocity))
        put(knot.spin_before, vec(body.state.spin))
        put(knot.velocity, vec(solver_body.velocity))
        put(knot.spin, vec(solver_body.spin))


@routine
def log_impacts(
    log: Log, world: World, rows: Any, count: int, context: StepContext, elapsed: float
) -> None:
    """One impact for each pair whose rows took a blow. A pair's rows are adjacent."""
    bodies, pairs, contacts = world
    tally = log.tally[0]
    arm, normal, impulse, speed, delay = ZERO, ZERO, 0.0, 0.0, context.duration - elapsed
    for index in range(count):
        row = rows[index]
        if row.fastest > 0.0 and row.total > 0.0:
            arm += vec(row.first_arm) * row.total
            normal += vec(row.normal) * row.total
            impulse += row.total
            speed, delay = (
                max(speed, row.fastest),
                min(delay, contacts[row.contact].time_to_contact),
            )
        if impulse == 0.0 or (index + 1 < count and rows[index + 1].pair == row.pair):
            continue
        if tally.impacts < tally.last_impact:
            pair, impact = pairs[row.pair], log.impacts[tally.impacts]
            tally.impacts += 1
            first, second, normal = (
                body_at(bodies, pair.first),
                body_at(bodies, pair.second),
                unit(normal),
            )
            point = vec(first.state.position) + arm * (1.0 / impulse)
            if context.use_boxes:
                point = meeting_point(first, second, normal)
            impact.time = context.start + (elapsed + delay) * context.frames_per_second
            impact.first, impact.second = first.model.id, second.model.id
            if not first.model.simulated:
                impact.first, impact.second, normal = second.model.id, first.model.id, -normal
            put(impact.point, point + vec(first.state.velocity) * delay)
            put(impact.normal, normal)
            impact.speed, impact.impulse = speed, impulse
        arm, normal, impulse, speed, delay = ZERO, ZERO, 0.0, 0.0, context.duration - elapsed
