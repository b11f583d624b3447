"""When bodies count as resting, and how dormant ones are woken."""

from __future__ import annotations

import math

from ..jit import inline, routine
from ..maths.transforms import chord, put_quat, quat
from ..maths.vector import Vec, length, put, vec
from ..world import tuning
from ..world.bodies import DORMANT, DYNAMIC, Body, body_at
from ..world.pairs import World
from ..world.tolerances import LOOK_AHEAD
from .tables import Island


@routine
def note_rest(body: Body, duration: float) -> None:
    moved = length(vec(body.state.position) - vec(body.state.rest_position))
    moved += chord(quat(body.state.rotation), quat(body.state.rest_rotation)) * body.model.radius
    at_ease = (
        body.state.supported
        or length(vec(body.state.velocity)) + length(vec(body.state.spin)) == 0.0
    )
    if moved < tuning.REST_DISTANCE * body.model.radius and at_ease:
        body.state.rest_time += duration
    else:
        body.state.rest_time = 0.0
        put(body.state.rest_position, vec(body.state.position))
        put_quat(body.state.rest_rotation, quat(body.state.rotation))


@routine
def calm_rocking(body: Body, spin: Vec, span: float) -> Vec:
    """Damps the last faint rocking of a body on its supports, which no friction would reach.

    Only a spin that is slowing is damped, so toppling and rolling downhill start unhindered.
    """
    rate = math.sqrt(
        length(vec(body.scratch.acceleration)) / body.model.radius
    )  # natural times in a second
    if (
        body.model.sweep_radius > 0.0
        and body.model.friction > 0.0
        and length(spin) < min(tuning.ROCKING * rate, length(vec(body.state.spin)))
    ):
        return spin * (1.0 / (1.0 + tuning.ROCKING_DAMPING * rate * span))
    return spin


@inline
def is_restless(body: Body) -> bool:
    pull = length(vec(body.scratch.acceleration))
    natural_time = math.sqrt(body.model.radius / pull) if pull > 0.0 else 0.0
    return bool(
        body.state.rest_time < max(tuning.REST_TIME, tuning.REST_NATURAL_TIMES * natural_time)
    )


@routine
def wake_dormant(world: World, island: Island, within: float) -> None:
    """Frees the dormant bodies hit within that time, and any that they would leave hanging."""
    bodies, pairs, contacts = world
    spreading = True
    while spreading:
        spreading = False
        for pair_id in island.pair_ids:
            pair = pairs[pair_id]
            first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
            sleeper, other = (first, second) if first.state.motion == DORMANT else (second, first)
            for index in range(pair.first_contact, pair.first_contact + pair.contact_count):
                contact = contacts[index]
                hit = contact.is_impact and contact.time_to_contact <= within
                stirred = other.scratch.struck and contact.gap < LOOK_AHEAD * pair.scale_length
                if sleeper.state.motion == DORMANT and (hit or stirred):
                    sleeper.state.motion, sleeper.scratch.struck, sleeper.state.rest_time = (
                        DYNAMIC,
                        True,
                        0.0,
                    )
                    put(sleeper.scratch.acceleration, vec(sleeper.state.applied_acceleration))
                    spreading = True
    for member in island.members:
        body_at(bodies, member).scratch.struck = False
