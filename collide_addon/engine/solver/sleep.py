"""When bodies count as resting, and how dormant ones are roused."""

from __future__ import annotations

import math
from typing import Any

from ..collision.tables import DORMANT, FREE, World
from ..collision.tolerances import LOOK_AHEAD
from ..jit import inline, routine
from ..maths.transforms import chord, put_quat, quat
from ..maths.vector import Vec, length, put, vec
from . import tuning
from .tables import Island


@routine
def note_rest(body: Any, duration: float) -> None:
    moved = length(vec(body.position) - vec(body.rest_position))
    moved += chord(quat(body.rotation), quat(body.rest_rotation)) * body.radius
    at_ease = body.supported or length(vec(body.velocity)) + length(vec(body.spin)) == 0.0
    if moved < tuning.REST_DISTANCE * body.radius and at_ease:
        body.rest_time += duration
    else:
        body.rest_time = 0.0
        put(body.rest_position, vec(body.position))
        put_quat(body.rest_rotation, quat(body.rotation))


@routine
def calm_rocking(body: Any, spin: Vec, span: float) -> Vec:
    """Damps the last faint rocking of a body on its supports, which no friction would reach.

    Only a spin that is slowing is damped, so toppling and rolling downhill start unhindered.
    """
    rate = math.sqrt(length(vec(body.acceleration)) / body.radius)  # natural times in a second
    if (
        body.swing > 0.0
        and body.friction > 0.0
        and length(spin) < min(tuning.ROCKING * rate, length(vec(body.spin)))
    ):
        return spin * (1.0 / (1.0 + tuning.ROCKING_DAMPING * rate * span))
    return spin


@inline
def is_restless(body: Any) -> bool:
    pull = length(vec(body.acceleration))
    natural_time = math.sqrt(body.radius / pull) if pull > 0.0 else 0.0
    return bool(body.rest_time < max(tuning.REST_TIME, tuning.REST_NATURAL_TIMES * natural_time))


@routine
def rouse(world: World, island: Island, within: float) -> None:
    """Frees the dormant bodies hit within that time, and any that they would leave hanging."""
    bodies, pairs, contacts = world
    spreading = True
    while spreading:
        spreading = False
        for link in island.links:
            pair = pairs[link]
            first, second = bodies[pair.first], bodies[pair.second]
            sleeper, other = (first, second) if first.state == DORMANT else (second, first)
            for index in range(pair.first_contact, pair.first_contact + pair.contact_count):
                contact = contacts[index]
                hit = contact.strikes and contact.due <= within
                stirred = other.struck and contact.gap < LOOK_AHEAD * pair.scale_length
                if sleeper.state == DORMANT and (hit or stirred):
                    sleeper.state, sleeper.struck, sleeper.rest_time = FREE, True, 0.0
                    put(sleeper.acceleration, vec(sleeper.latent_acceleration))
                    spreading = True
    for member in island.members:
        bodies[member].struck = False
