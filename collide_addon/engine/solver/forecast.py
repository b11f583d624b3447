"""Predicts when each contact will close, and whether as an impact or gently."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..collision.tables import BALL, DORMANT, DRIVEN, FREE, World
from ..collision.tolerances import FLUSH, LOOK_AHEAD, OVERLAP, TOUCH
from ..jit import inline, routine
from ..maths.vector import ZERO, Vec, cross, dot, length, put, vec
from . import tuning
from .tables import Rules

_SAME_PATCH = 0.7  # cosine between a contact's normal and its pair's load


class Forecast(NamedTuple):
    trusted: float  # s for which all contacts hold
    next_strike: float  # s
    surprise: float  # s before turning could close a contact that seems not to close
    strikes_now: int
    strikes_ahead: int  # pairs, within the horizon
    bounce: float  # their mean
    lasting: int  # contacts that need the solver
    rousing: float  # s until a dormant body is hit


@inline
def _free_acceleration(body: Any) -> Vec:
    if body.supported or body.state != FREE:
        return ZERO
    return vec(body.acceleration) - vec(body.velocity) * body.linear_damping


@inline
def _contact_velocity(contact: Any, first: Any, second: Any) -> Vec:
    velocity = vec(first.velocity) + cross(vec(first.spin), vec(contact.first_arm))
    return velocity - vec(second.velocity) - cross(vec(second.spin), vec(contact.second_arm))


@inline
def _moves_into(body: Any, other: Any, outward: Vec) -> float:
    """The speed that REFLECT motion would mirror: a body's own, or relative to a collider."""
    if body.state != FREE:
        return 0.0
    frame = ZERO if other.state == FREE else vec(other.velocity)
    return -dot(vec(body.velocity) - frame, outward)


@inline
def _balls_meet(contact: Any, reach: float, velocity: Vec, speed: float) -> float:
    """When two balls on straight paths touch."""
    half_b = speed * (contact.gap + reach)
    c = contact.gap * (contact.gap + 2.0 * reach)
    root = half_b * half_b - dot(velocity, velocity) * c
    return c / (half_b + math.sqrt(root)) if root >= 0.0 and speed > 0.0 else math.inf


@routine
def _predict(contact: Any, pair: Any, first: Any, second: Any, rules: Rules) -> None:
    normal, size = vec(contact.normal), pair.scale_length
    speed = -dot(_contact_velocity(contact, first, second), normal)
    if (
        second.kind == BALL
        and first.crowded
        and contact.force > 0.0
        and abs(speed) < contact.gentle
    ):
        contact.due, contact.speed, contact.strikes = 0.0, 0.0, False
        return  # as quiet as last time, like most of a pile
    falling = _free_acceleration(first) - _free_acceleration(second)
    pressing = -dot(falling, normal)
    gap = max(contact.gap, 0.0)

    pull = vec(first.acceleration) if first.state == FREE else vec(second.acceleration)
    weight, load = length(pull), vec(pair.bed)
    if dot(load, normal) > _SAME_PATCH * length(load) and not rules.reflect_only:
        gentle = tuning.ROLLING_SPEED * math.sqrt(weight * size)
        gentle = max(gentle, tuning.ROLLING_PER_STEP * size / rules.duration)
    else:
        weight = max(abs(dot(pull, normal)), tuning.SIDEWAYS_WEIGHT * weight)
        gentle = math.sqrt(2.0 * weight * tuning.LOWEST_DROP * size)
        gentle = max(gentle, tuning.SLOWEST_IMPACT_PER_STEP * size / rules.duration)
    contact.gentle = gentle

    due, arrival = math.inf, 0.0
    squared = speed * speed + 2.0 * pressing * gap
    if gap <= TOUCH * size and speed > 0.0:
        due, arrival = 0.0, speed
    elif squared >= 0.0 and (speed > 0.0 or pressing > 0.0):
        arrival = math.sqrt(squared)
        due = 2.0 * gap / (speed + arrival) if speed > 0.0 else (arrival - speed) / pressing
        if second.kind == BALL and not rules.use_boxes and dot(falling, falling) == 0.0:
            drift = vec(first.velocity) - vec(second.velocity)
            due = _balls_meet(contact, first.radius + second.radius, drift, speed)
        if (first.supported or second.supported) and length(pull) * due * due > 20.0 * TOUCH * size:
            due *= 0.8  # a held body's acceleration is unknown, so the last stretch is kept short
    contact.due, contact.speed = due, arrival
    # An overlap has to be eased out by the solver before the next impact can be timed.
    sunk = contact.gap < -OVERLAP * size and due > 0.0
    contact.strikes = arrival > gentle and not (pair.tangled or sunk)
    if rules.reflect_only and contact.strikes:
        # Spin alone can close a contact, and mirrors nothing.
        inward = max(_moves_into(first, second, normal), _moves_into(second, first, -normal))
        contact.strikes = inward > gentle or first.state == DRIVEN or second.state == DRIVEN


@inline
def _time_to_surprise(contact: Any, first: Any, second: Any, size: float) -> float:
    """When an open contact could be slightly shut, if turning bends its course the most."""
    first_spin = length(vec(first.spin)) if first.swing > 0.0 else 0.0
    second_spin = length(vec(second.spin)) if second.swing > 0.0 else 0.0
    if contact.gap < FLUSH * size or first_spin + second_spin == 0.0:
        return math.inf
    velocity = _contact_velocity(contact, first, second)
    speed = max(-dot(velocity, vec(contact.normal)), 0.0)
    sweep = first_spin * length(vec(contact.first_arm)) + second_spin * length(
        vec(contact.second_arm)
    )
    bend = (first_spin + second_spin) * (2.0 * length(velocity) + sweep)
    room = contact.gap + FLUSH * size
    return float(2.0 * room / (speed + math.sqrt(speed * speed + 2.0 * bend * room) + 1e-300))


@routine
def forecast(world: World, links: Any, rules: Rules, horizon: float, careful: bool) -> Forecast:
    bodies, pairs, contacts = world
    trusted, next_strike, bounce, rousing = math.inf, math.inf, 0.0, math.inf
    surprise = math.inf
    strikes_now = strikes_ahead = lasting = 0
    for link in links:
        pair = pairs[link]
        first, second = bodies[pair.first], bodies[pair.second]
        trusted = min(trusted, pair.trusted)
        soonest, least_gap = math.inf, math.inf
        if dot(vec(pair.load), vec(pair.load)) > 0.0:
            put(pair.bed, vec(pair.load))
        for index in range(pair.first_contact, pair.first_contact + pair.contact_count):
            contact = contacts[index]
            _predict(contact, pair, first, second, rules)
            if careful:
                surprise = min(
                    surprise, _time_to_surprise(contact, first, second, pair.scale_length)
                )
            least_gap = min(least_gap, contact.gap)
            if contact.strikes:
                soonest = min(soonest, contact.due)
            elif contact.due <= horizon or contact.force > 0.0 or contact.gap < 0.0:
                lasting += 1
        pair.settled = pair.settled or least_gap > -tuning.SETTLED * pair.scale_length
        if least_gap > LOOK_AHEAD * pair.scale_length:
            put(pair.bed, ZERO)
        if soonest > horizon:
            continue
        if first.state == DORMANT or second.state == DORMANT:
            rousing = min(rousing, soonest)
        strikes_now += soonest == 0.0
        strikes_ahead += 1
        bounce += max(first.bounce, second.bounce)
        if soonest > 0.0:
            next_strike = min(next_strike, soonest)
    bounce /= max(strikes_ahead, 1)
    return Forecast(
        trusted, next_strike, surprise, strikes_now, strikes_ahead, bounce, lasting, rousing
    )
