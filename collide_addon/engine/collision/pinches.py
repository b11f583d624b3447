"""Finds the bodies that a skin presses against a collider, or against another part of itself.

Between two nearly parallel surfaces, a body would have to leave many times faster than they close.
Flesh gives way instead.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.transforms import put_row, row_of
from ..maths.vector import ZERO, Vec, cross, dot, length, put, vec
from ..world.bodies import DORMANT, MOST_WALLS, Body, body_at
from ..world.pairs import World, contacts_of
from ..world.tolerances import LOOK_AHEAD

_OPPOSED = 0.5  # cosine between a normal and the opposite of a wall's, from which they pinch
_SAME_WALL = 0.95  # cosine
_FASTEST_ESCAPE = 1.2  # times the speed of the skin


@inline
def rigid_velocity(body: Body, arm: Any) -> Vec:
    return vec(body.state.velocity) + cross(vec(body.state.spin), vec(arm))


@inline
def _push_of(pair: Any, contact: Any, collider: Body, arm: Any, way: Vec) -> float:
    growth = contact.surface_push if pair.surface_moves else 0.0
    return float(dot(rigid_velocity(collider, arm), way) + growth)


@routine
def _note_wall(model: Any, way: Vec, push: float, gap: float) -> None:
    for index in range(model.wall_count):
        if dot(row_of(model.walls, index), way) > _SAME_WALL:
            model.wall_gaps[index] = min(model.wall_gaps[index], gap)
            return
    if model.wall_count < MOST_WALLS:
        put_row(model.walls, model.wall_count, way)
        model.wall_pushes[model.wall_count], model.wall_gaps[model.wall_count] = push, gap
        model.wall_count += 1


@inline
def _gather_walls(world: World, pair: Any) -> None:
    body, collider = body_at(world.bodies, pair.first), body_at(world.bodies, pair.second)
    is_turned = collider.state.motion >= DORMANT
    if is_turned:
        body, collider = collider, body
    for index in contacts_of(pair):
        contact = world.contacts[index]
        is_touching = contact.gap < LOOK_AHEAD * pair.scale_length and not pair.tangled
        if is_touching and collider.state.motion < DORMANT:
            way = vec(contact.normal) * (-1.0 if is_turned else 1.0)
            arm = contact.first_arm if is_turned else contact.second_arm
            push = _push_of(pair, contact, collider, arm, way)
            _note_wall(body.model, way, push, contact.gap if pair.settled else 0.0)


@inline
def _choose_wall(world: World, pair: Any) -> None:
    """The one that closes fastest on any of its contacts."""
    model, skin, most = (
        world.bodies.models[pair.first],
        body_at(world.bodies, pair.second),
        -math.inf,
    )
    put(pair.wall, ZERO)
    pair.wall_push = pair.wall_depth = 0.0
    for index in contacts_of(pair):
        contact = world.contacts[index]
        push = _push_of(pair, contact, skin, contact.second_arm, vec(contact.normal))
        for wall in range(model.wall_count):
            cosine = -dot(vec(contact.normal), row_of(model.walls, wall))
            if cosine > 0.0 and contact.normal_force > 0.0:
                pair.wall_depth = max(pair.wall_depth, -model.wall_gaps[wall])
            if cosine > _OPPOSED and push * cosine > most:
                put(pair.wall, row_of(model.walls, wall))
                pair.wall_push, most = model.wall_pushes[wall], push * cosine


@routine
def find_pinches(world: World, members: Any, pair_ids: Any) -> bool:
    """Gives each pair with a skin its `wall`. False if there is no such pair."""
    (models, _, _), pairs, has_skin = world.bodies, world.pairs, False
    for pair_id in pair_ids:
        has_skin |= models[pairs[pair_id].second].is_skin and pairs[pair_id].contact_count > 0
    if not has_skin:
        return False
    for member in members:
        models[member].wall_count = 0
    for pair_id in pair_ids:
        _gather_walls(world, pairs[pair_id])
    for pair_id in pair_ids:
        if models[pairs[pair_id].second].is_skin:
            _choose_wall(world, pairs[pair_id])
    return True


@routine
def excess_push(pair: Any, normal: Vec, velocity: Vec, friction: float) -> float:
    """The m/s by which a skin with that velocity pushes faster than a body could give way."""
    wall = vec(pair.wall)
    cosine, push = -dot(normal, wall), dot(velocity, normal)
    if cosine <= _OPPOSED:
        return 0.0
    sine = math.sqrt(max(1.0 - cosine * cosine, 0.0))
    allowed = _FASTEST_ESCAPE * length(velocity) * sine
    if sine < friction * (1.0 + cosine):  # friction locks it in, so it only goes along the wall
        allowed = max(dot(velocity - wall * dot(velocity, wall), normal), 0.0)
    return float(min(max(push + pair.wall_push * cosine - allowed, 0.0), max(push, 0.0)))
