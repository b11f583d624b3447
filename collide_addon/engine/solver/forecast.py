"""Predicts when each contact will close, and whether as an impact or gently."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.vector import ZERO, Vec, cross, dot, length, put, vec
from ..world.bodies import BALL, DORMANT, DYNAMIC, KINEMATIC, Body, body_at
from ..world.materials import mixed_bounce
from ..world.pairs import World, contacts_of
from ..world.tolerances import FLUSH, LOOK_AHEAD, OVERLAP, PASSING, SAME_PATCH, SINKING, TOUCH
from . import tuning
from .tables import StepContext


class Forecast(NamedTuple):
    valid_for: float  # s for which all contacts hold
    next_impact: float  # s
    surprise: float  # s before turning could close a contact that seems not to close
    impacts_now: int
    impacts_ahead: int  # pairs, within the horizon
    bounce: float  # their mean
    persistent: int  # contacts that need the solver
    overlapping: bool  # bodies that met inside each other have yet to be eased apart
    next_waking: float  # s until a dormant body is hit


@inline
def _free_acceleration(body: Body) -> Vec:
    if body.state.supported or body.state.motion != DYNAMIC:
        return ZERO
    return vec(body.scratch.acceleration) - vec(body.state.velocity) * body.model.linear_damping


@inline
def contact_velocity(pair: Any, contact: Any, first: Body, second: Body) -> Vec:
    velocity = vec(first.state.velocity) + cross(vec(first.state.spin), vec(contact.first_arm))
    if pair.surface_moves:
        velocity += vec(contact.surface_velocity)
    return (
        velocity
        - vec(second.state.velocity)
        - cross(vec(second.state.spin), vec(contact.second_arm))
    )


@inline
def _moves_into(body: Body, other: Body, outward: Vec) -> float:
    """The speed that REFLECT motion would mirror: a body's own, or relative to a collider."""
    if body.state.motion != DYNAMIC:
        return 0.0
    frame = ZERO if other.state.motion == DYNAMIC else vec(other.state.velocity)
    return -dot(vec(body.state.velocity) - frame, outward)


@inline
def _balls_meet(contact: Any, reach: float, velocity: Vec, speed: float) -> float:
    """When two balls on straight paths touch."""
    half_b = speed * (contact.gap + reach)
    c = contact.gap * (contact.gap + 2.0 * reach)
    root = half_b * half_b - dot(velocity, velocity) * c
    return c / (half_b + math.sqrt(root)) if root >= 0.0 and speed > 0.0 else math.inf


@inline
def _slowest_impact(
    pair: Any, normal: Vec, pull: Vec, bounce: float, context: StepContext
) -> float:
    weight, load, size = length(pull), vec(pair.last_load), pair.scale_length
    if dot(load, normal) > SAME_PATCH * length(load) and not context.reflect_only:
        speed = tuning.ROLLING_SPEED * math.sqrt(weight * size)
        speed = speed if weight > 0.0 else tuning.ROLLING_PER_STEP * size / context.duration
    else:
        weight = max(abs(dot(pull, normal)), tuning.SIDEWAYS_WEIGHT * weight)
        speed = math.sqrt(2.0 * weight * tuning.LOWEST_DROP * size)
        speed = max(speed, tuning.SLOWEST_IMPACT_PER_STEP * size / context.duration)
    return float(speed * min(max(4.0 * (1.0 - bounce), tuning.ELASTIC_THRESHOLD), 1.0))


@inline
def _predict(contact: Any, pair: Any, first: Body, second: Body, context: StepContext) -> None:
    normal, size = vec(contact.normal), pair.depth_scale
    speed = -dot(contact_velocity(pair, contact, first, second), normal)
    if (
        second.model.kind == BALL
        and first.state.in_pile
        and contact.normal_force > 0.0
        and abs(speed) < contact.impact_threshold
    ):
        contact.time_to_contact, contact.speed, contact.is_impact = 0.0, 0.0, False
        return  # as quiet as last time, like most of a pile
    falling = _free_acceleration(first) - _free_acceleration(second)
    pressing = -dot(falling, normal)
    gap = max(contact.gap, 0.0)

    pull = (
        vec(first.scratch.acceleration)
        if first.state.motion == DYNAMIC
        else vec(second.scratch.acceleration)
    )
    impact_threshold = _slowest_impact(pair, normal, pull, mixed_bounce(first, second), context)
    contact.impact_threshold = impact_threshold

    due, arrival = math.inf, 0.0
    squared = speed * speed + 2.0 * pressing * gap
    if gap <= TOUCH * size and speed > 0.0:
        due, arrival = 0.0, speed
    elif squared >= 0.0 and (speed > 0.0 or pressing > 0.0):
        arrival = math.sqrt(squared)
        due = 2.0 * gap / (speed + arrival) if speed > 0.0 else (arrival - speed) / pressing
        are_balls = second.model.kind == BALL and not (context.use_boxes or pair.grows)
        if are_balls and dot(falling, falling) == 0.0:
            drift = vec(first.state.velocity) - vec(second.state.velocity)
            due = _balls_meet(contact, first.model.radius + second.model.radius, drift, speed)
        if (first.state.supported or second.state.supported) and length(
            pull
        ) * due * due > 20.0 * TOUCH * size:
            due *= 0.8  # a held body's acceleration is unknown, so the last stretch is kept short
    contact.time_to_contact, contact.speed = due, arrival
    # An overlap has to be eased out by the solver before the next impact can be timed.
    sunk = contact.gap < -OVERLAP * size and due > 0.0
    contact.is_impact = arrival > impact_threshold and not (pair.tangled or sunk)
    if context.reflect_only and contact.is_impact:
        # Spin alone can close a contact, and mirrors nothing.
        inward = max(_moves_into(first, second, normal), _moves_into(second, first, -normal))
        contact.is_impact = (
            inward > impact_threshold
            or first.state.motion == KINEMATIC
            or second.state.motion == KINEMATIC
        )


@inline
def _time_to_surprise(contact: Any, pair: Any, first: Body, second: Body) -> float:
    """When an open contact could be slightly shut, if turning bends its course the most."""
    size = pair.depth_scale
    first_spin = length(vec(first.state.spin)) if first.model.sweep_radius > 0.0 else 0.0
    second_spin = length(vec(second.state.spin)) if second.model.sweep_radius > 0.0 else 0.0
    if contact.gap < FLUSH * size or first_spin + second_spin == 0.0:
        return math.inf
    velocity = contact_velocity(pair, contact, first, second)
    speed = max(-dot(velocity, vec(contact.normal)), 0.0)
    sweep = first_spin * length(vec(contact.first_arm)) + second_spin * length(
        vec(contact.second_arm)
    )
    bend = (first_spin + second_spin) * (2.0 * length(velocity) + sweep)
    room = contact.gap + FLUSH * size
    return float(2.0 * room / (speed + math.sqrt(speed * speed + 2.0 * bend * room) + 1e-300))


@inline
def _may_pass(body: Body, depth: float) -> bool:
    """One that comes from nothing, or shrinks to it, is for a moment thinner than any overlap."""
    is_judged = body.state.motion == DYNAMIC and not body.model.is_growing
    return bool(is_judged and depth > PASSING * body.model.thickness)


@inline
def note_passing(first: Body, second: Body, depth: float) -> None:
    if _may_pass(first, depth):
        first.scratch.passing = second.model.id + 1
    elif _may_pass(second, depth):
        second.scratch.passing = first.model.id + 1


@routine
def forecast(
    world: World, pair_ids: Any, context: StepContext, horizon: float, careful: bool
) -> Forecast:
    bodies, pairs, contacts = world
    valid_for, next_impact, bounce, next_waking = math.inf, math.inf, 0.0, math.inf
    surprise, overlapping = math.inf, False
    impacts_now = impacts_ahead = persistent = 0
    for pair_id in pair_ids:
        pair = pairs[pair_id]
        if pair.joined:
            continue  # it stays as new, so that any overlap is eased out once its joint breaks
        first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
        valid_for = min(valid_for, pair.valid_for)
        soonest, least_gap = math.inf, math.inf
        if dot(vec(pair.load), vec(pair.load)) > 0.0:
            put(pair.last_load, vec(pair.load))
        for index in contacts_of(pair):
            contact = contacts[index]
            _predict(contact, pair, first, second, context)
            if careful:
                surprise = min(surprise, _time_to_surprise(contact, pair, first, second))
            least_gap = min(least_gap, contact.gap)
            if contact.is_impact:
                soonest = min(soonest, contact.time_to_contact)
            elif (
                contact.time_to_contact <= horizon
                or contact.normal_force > 0.0
                or contact.gap < 0.0
            ):
                persistent += 1
        if pair.settled and least_gap < -SINKING * pair.depth_scale:
            note_passing(first, second, -least_gap)
        pair.settled = pair.settled or least_gap > -tuning.SETTLED * pair.depth_scale
        is_jammed = (pair.grows | second.model.is_skin) and least_gap < -OVERLAP * pair.depth_scale
        if pair.grows and least_gap < FLUSH * pair.depth_scale:
            for index in contacts_of(pair):  # a surface that gives way does not keep to its path
                given = dot(vec(contacts[index].surface_velocity), vec(contacts[index].normal))
                is_jammed |= given + contacts[index].surface_push > TOUCH * pair.growth_speed
        overlapping = overlapping or pair.tangled or is_jammed or not pair.settled
        if least_gap > LOOK_AHEAD * pair.scale_length:
            put(pair.last_load, ZERO)
        if soonest > horizon:
            continue
        if first.state.motion == DORMANT or second.state.motion == DORMANT:
            next_waking = min(next_waking, soonest)
        impacts_now += soonest == 0.0
        impacts_ahead += 1
        bounce += mixed_bounce(first, second)
        if soonest > 0.0:
            next_impact = min(next_impact, soonest)
    bounce /= max(impacts_ahead, 1)
    return Forecast(
        valid_for,
        next_impact,
        surprise,
        impacts_now,
        impacts_ahead,
        bounce,
        persistent,
        overlapping,
        next_waking,
    )
