"""Writes down impacts, and the corners that they put in bodies' paths."""

from __future__ import annotations

from typing import Any

from ..collision.boxes import meeting_point
from ..collision.tables import World
from ..jit import routine
from ..maths.transforms import put_quat, quat
from ..maths.vector import ZERO, put, unit, vec
from .tables import Log, Rules


@routine
def log_knot(log: Log, index: int, body: Any, mover: Any, frame: float) -> None:
    """Notes that a body is about to take on the mover's velocity."""
    tally = log.tally[0]
    if tally.knots < tally.last_knot:
        knot = log.knots[tally.knots]
        tally.knots += 1
        knot.time, knot.body = frame, index
        put(knot.position, vec(body.position))
        put_quat(knot.rotation, quat(body.rotation))
        put(knot.velocity_before, vec(body.velocity))
        put(knot.spin_before, vec(body.spin))
        put(knot.velocity, vec(mover.velocity))
        put(knot.spin, vec(mover.spin))


@routine
def log_impacts(
    log: Log, world: World, rows: Any, count: int, rules: Rules, elapsed: float
) -> None:
    """One impact for each pair whose rows took a blow. A pair's rows are adjacent."""
    bodies, pairs, contacts = world
    tally = log.tally[0]
    arm, normal, impulse, speed, delay = ZERO, ZERO, 0.0, 0.0, rules.duration - elapsed
    for index in range(count):
        row = rows[index]
        if row.fastest > 0.0 and row.total > 0.0:
            arm += vec(row.first_arm) * row.total
            normal += vec(row.normal) * row.total
            impulse += row.total
            speed, delay = max(speed, row.fastest), min(delay, contacts[row.contact].due)
        if impulse == 0.0 or (index + 1 < count and rows[index + 1].pair == row.pair):
            continue
        if tally.impacts < tally.last_impact:
            pair, impact = pairs[row.pair], log.impacts[tally.impacts]
            tally.impacts += 1
            first, second, normal = bodies[pair.first], bodies[pair.second], unit(normal)
            point = vec(first.position) + arm * (1.0 / impulse)
            if rules.use_boxes:
                point = meeting_point(first, second, normal)
            impact.time = rules.start + (elapsed + delay) * rules.frames_per_second
            impact.first, impact.second = pair.first, pair.second
            if not first.dynamic:
                impact.first, impact.second, normal = pair.second, pair.first, -normal
            put(impact.point, point + vec(first.velocity) * delay)
            put(impact.normal, normal)
            impact.speed, impact.impulse = speed, impulse
        arm, normal, impulse, speed, delay = ZERO, ZERO, 0.0, 0.0, rules.duration - elapsed
