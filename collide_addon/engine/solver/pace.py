"""Chooses how finely to solve an island, from the size and weight of its bodies."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..collision.tables import SPHERES
from ..jit import routine
from ..maths.vector import length, vec
from . import tuning
from .tables import Rules


class Pace(NamedTuple):
    """How finely an island's lasting contacts are solved."""

    substep: float  # s
    longest_span: float  # s between two looks at its contacts
    ease_apart: float  # m/s


@routine
def pace_of(bodies: Any, members: Any, rules: Rules) -> Pace:
    smallest, pull, mass, lightness, sweep_speed = math.inf, 0.0, 0.0, 0.0, 0.0
    leafy = 0
    for member in members:
        body = bodies[member]
        sweep_speed = max(sweep_speed, length(vec(body.spin)) * body.swing)
        leafy += body.kind == SPHERES
        if body.dynamic:
            smallest, pull = min(smallest, body.radius), max(pull, length(vec(body.acceleration)))
            mass, lightness = mass + 1.0 / body.lightness, max(lightness, body.lightness)
    if mass == 0.0:  # a moving collider, with nothing near it
        return Pace(rules.duration, rules.duration, 0.0)

    natural_times = rules.quality * rules.duration * math.sqrt(pull / smallest)  # in this step
    wanted = max(tuning.FEWEST_SUBSTEPS * rules.merged, natural_times / tuning.SUBSTEP)
    if not rules.reflect_only:
        wanted *= tuning.STIFFENING * math.sqrt(mass * lightness)
    affordable = max(tuning.FEWEST_SUBSTEPS, tuning.SUBSTEP_BUDGET / math.sqrt(len(members)))
    if 2 * leafy < len(members):  # leaves stand proud of their mesh, which hides their sinking
        affordable = max(
            affordable, tuning.PILE_SUBSTEPS * min(tuning.LARGE_PILE / len(members), 1.0)
        )
    spans = min(natural_times / tuning.STEP, affordable / tuning.FEWEST_SUBSTEPS)
    ease_apart = max(
        tuning.EASE_APART * math.sqrt(pull * smallest), tuning.EASE_APART_PER_SECOND * smallest
    )
    if rules.reflect_only or rules.use_boxes:
        ease_apart += 2.0 * sweep_speed  # contacts cannot slow the spin, so they must outrun it
    substeps = math.floor(min(wanted, affordable * rules.merged))
    return Pace(rules.duration / substeps, rules.duration / max(math.floor(spans), 1), ease_apart)
