"""Chooses how finely to solve an island, from the size and weight of its bodies."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import routine
from ..maths.vector import length, vec
from ..world import tuning
from ..world.bodies import SPHERES, Bodies, body_at
from .tables import StepContext


class Substepping(NamedTuple):
    """How finely an island's persistent contacts are solved."""

    substep: float  # s
    longest_span: float  # s between two looks at its contacts
    ease_apart: float  # m/s


@routine
def choose_substepping(bodies: Bodies, members: Any, context: StepContext) -> Substepping:
    smallest, pull, mass, inverse_mass, sweep_speed = math.inf, 0.0, 0.0, 0.0, 0.0
    leafy = 0
    for member in members:
        body = body_at(bodies, member)
        sweep_speed = max(sweep_speed, length(vec(body.state.spin)) * body.model.sweep_radius)
        leafy += body.model.kind == SPHERES
        if body.model.simulated:
            smallest, pull = (
                min(smallest, body.model.radius),
                max(pull, length(vec(body.scratch.acceleration))),
            )
            mass, inverse_mass = (
                mass + 1.0 / body.model.inverse_mass,
                max(inverse_mass, body.model.inverse_mass),
            )
    if mass == 0.0:  # a moving collider, with nothing near it
        return Substepping(context.duration, context.duration, 0.0)

    natural_times = context.quality * context.duration * math.sqrt(pull / smallest)  # in this step
    wanted = max(tuning.FEWEST_SUBSTEPS * context.merged, natural_times / tuning.SUBSTEP)
    if not context.reflect_only:
        wanted *= tuning.STIFFENING * math.sqrt(mass * inverse_mass)
    affordable = max(tuning.FEWEST_SUBSTEPS, tuning.SUBSTEP_BUDGET / math.sqrt(len(members)))
    if 2 * leafy < len(members):  # leaves stand proud of their mesh, which hides their sinking
        affordable = max(
            affordable, tuning.PILE_SUBSTEPS * min(tuning.LARGE_PILE / len(members), 1.0)
        )
    spans = min(natural_times / tuning.STEP, affordable / tuning.FEWEST_SUBSTEPS)
    ease_apart = max(
        tuning.EASE_APART * math.sqrt(pull * smallest), tuning.EASE_APART_PER_SECOND * smallest
    )
    if context.reflect_only or context.use_boxes:
        ease_apart += 2.0 * sweep_speed  # contacts cannot slow the spin, so they must outrun it
    substeps = math.floor(min(wanted, affordable * context.merged))
    return Substepping(
        context.duration / substeps, context.duration / max(math.floor(spans), 1), ease_apart
    )
