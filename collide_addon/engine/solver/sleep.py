"""When bodies count as resting, and how dormant ones are woken."""

from __future__ import annotations

import math

from ..jit import inline, routine
from ..maths.transforms import chord, mat, put_quat, quat, times
from ..maths.vector import Vec, dot, length, put, vec
from ..world.bodies import DORMANT, DYNAMIC, Body, body_at
from ..world.pairs import World, contacts_of
from ..world.tolerances import LOOK_AHEAD
from . import tuning
from .tables import Island


@routine
def note_rest(body: Body, duration: float, is_heaped: bool = False) -> None:
    moved = length(vec(body.state.position) - vec(body.state.rest_position))
    pace = 1.0 / tuning.JOINTED_REST if body.model.last_joint_end > 0 and not is_heaped else 1.0
    turned = chord(quat(body.state.rotation), quat(body.state.rest_rotation))
    moved += turned * pace * body.model.radius
    at_ease = (
        body.state.supported
        or length(vec(body.state.velocity)) + length(vec(body.state.spin)) == 0.0
    )
    allowed = tuning.HEAP_REST_DISTANCE if is_heaped else tuning.REST_DISTANCE
    if moved < allowed * body.model.radius and at_ease:
        body.state.rest_time += duration * pace
    else:
        body.state.rest_time = 0.0
        put(body.state.rest_position, vec(body.state.position))
        put_quat(body.state.rest_rotation, quat(body.state.rotation))


@routine
def calm_rocking(body: Body, spin: Vec, before: Vec, span: float) -> Vec:
    """Damps the last faint rocking of a body on its supports, which no friction would reach.

    Only a spin that is slowing is damped, so toppling starts unhindered. Rolling is left alone.
    """
    model = body.model
    rate = math.sqrt(length(vec(body.scratch.acceleration)) / model.radius)  # natural times in 1 s
    is_faint = length(spin) < min(tuning.ROCKING * rate, length(before))
    if model.sweep_radius == 0.0 or model.friction == 0.0 or not is_faint:
        return spin
    if model.last_joint_end > 0 and length(vec(body.state.support)) == 0.0:
        return spin  # it swings on its joints
    axis = times(mat(body.state.basis), vec(model.axis))
    rolling = axis * dot(spin, axis)
    return rolling + (spin - rolling) * (1.0 / (1.0 + tuning.ROCKING_DAMPING * rate * span))


@inline
def is_restless(body: Body) -> bool:
    pull = length(vec(body.scratch.acceleration))
    natural_time = math.sqrt(body.model.radius / pull) if pull > 0.0 else 0.0
    return bool(
        body.state.rest_time < max(tuning.REST_TIME, tuning.REST_NATURAL_TIMES * natural_time)
    )


@inline
def wake(sleeper: Body) -> None:
    sleeper.state.motion, sleeper.scratch.struck, sleeper.state.rest_time = DYNAMIC, True, 0.0
    put(sleeper.scratch.acceleration, vec(sleeper.state.applied_acceleration))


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
            for index in contacts_of(pair):
                contact = contacts[index]
                hit = contact.is_impact and contact.time_to_contact <= within
                stirred = other.scratch.struck and contact.gap < LOOK_AHEAD * pair.scale_length
                if sleeper.state.motion == DORMANT and (hit or stirred):
                    wake(sleeper)
                    spreading = True
    for member in island.members:
        body_at(bodies, member).scratch.struck = False
