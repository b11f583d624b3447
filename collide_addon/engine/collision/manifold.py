"""Turns a pair's candidates into its contacts, and keeps those up to date as the bodies move."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.transforms import Transform, mat, times, transposed_times, untransformed
from ..maths.vector import ZERO, Vec, dot, length, put, unit, vec
from ..world.bodies import BALL, CONVEX, SPHERES, Body
from ..world.pairs import contacts_of
from ..world.tolerances import LOOK_AHEAD, OVERLAP, OVERLAP_OF_SPHERES, ROUNDING, SAME_PATCH, SKIN

MOST_PUSHES = 8
# Shares of the leaves' radii. Contacts that deep, or pushing against the deepest, can't be trusted.
_KNOTTED_DEPTH, _OPPOSED_DEPTH = 0.75, 0.25


@inline
def squared_up(normal: Vec) -> Vec:
    """Drops components that are only rounding, which each bounce between balls would magnify."""
    x, y, z = normal
    return Vec(x * (abs(x) > ROUNDING), y * (abs(y) > ROUNDING), z * (abs(z) > ROUNDING))


@routine
def refresh_contacts(pair: Any, contacts: Any, first: Body, second: Body) -> None:
    """Works out normals, gaps and arms from the anchors, for the bodies' present poses."""
    first_basis, second_basis = mat(first.state.basis), mat(second.state.basis)
    offset = vec(first.state.position) - vec(second.state.position)
    for index in contacts_of(pair):
        contact = contacts[index]
        anchor = times(first_basis, vec(contact.first_anchor))
        between = offset + anchor - times(second_basis, vec(contact.second_anchor))
        normal = times(first_basis if contact.on_first else second_basis, vec(contact.own_normal))
        if contact.curved and length(between) > 0.0:
            normal = unit(between)
        if contact.on_first:  # the point is the second body's, and slides over the first
            anchor += normal * dot(between, normal) - between
        contact.gap = dot(between, normal) - contact.first_radius - contact.second_radius
        normal = squared_up(normal)
        arm = anchor - normal * contact.first_radius
        put(contact.normal, normal)
        put(contact.first_arm, arm)
        put(contact.second_arm, offset + arm - normal * contact.gap)


@routine
def drop_contradictions(query: Any, candidates: Any) -> None:
    """Disarms candidates that would hold a body on the wrong side of a surface it has crossed."""
    for i in range(query.candidate_count):
        if dot(vec(candidates[i].normal), vec(query.way_back)) < -0.5:
            candidates[i].gap = max(candidates[i].gap, query.margin)


@routine
def way_out(query: Any, candidates: Any) -> Vec:
    """A move of the first body that uncrosses all surfaces and crosses none, or zero."""
    move, room = ZERO, 0.5 * SKIN * query.depth_unit
    for _ in range(MOST_PUSHES):
        worst, way = 0.5 * room, ZERO
        for i in range(query.candidate_count):
            candidate = candidates[i]
            normal = vec(candidate.normal)
            apart = candidate.gap + candidate.first_radius + candidate.second_radius
            if apart + dot(move, normal) < worst:
                worst, way = apart + dot(move, normal), normal
        if dot(way, way) == 0.0:
            return move
        move += way * (room - worst)
    return ZERO


@routine
def untangle(pair: Any, query: Any, candidates: Any, first: Body, second: Body) -> None:
    """Gives bodies that start through each other one push, since their contacts would disagree."""
    deepest = 0
    for i in range(query.candidate_count):
        if candidates[i].gap < candidates[deepest].gap:
            deepest = i
    candidate, centre = candidates[deepest], vec(query.centre)
    if query.candidate_count == 0 or candidate.gap > -0.5 * OVERLAP * query.depth_unit:
        pair.tangled = False
        return
    way = vec(candidate.normal)
    if not pair.met:
        knotted = False
        for i in range(query.candidate_count):
            other = candidates[i]
            opposed = dot(vec(other.normal), way) < -0.5
            share = _OPPOSED_DEPTH if opposed else _KNOTTED_DEPTH
            allowed = (
                share * (other.first_radius + other.second_radius) + OVERLAP * query.depth_unit
            )
            knotted = knotted or other.gap < -allowed
        swallowed = (
            second.model.kind == CONVEX and second.model.simulated and dot(way, centre) < 0.0
        )
        one_contact = first.model.kind == second.model.kind and (
            first.model.kind == BALL or first.model.kind == CONVEX
        )
        pair.tangled = (knotted or swallowed) and not one_contact
    if not pair.tangled:
        return
    surface = vec(candidate.anchor) - way * candidate.first_radius  # of the collider, if either is
    surface -= way * (candidate.gap if first.model.simulated else 0.0)
    if first.model.simulated and second.model.simulated:
        way = unit(centre)
    elif dot(centre - surface if first.model.simulated else surface, way) < 0.0:
        way = -way
    candidate = candidates[0]
    candidate.gap = min(candidates[deepest].gap, -5.0 * OVERLAP * query.depth_unit)
    candidate.first_radius = candidate.second_radius = 0.0
    candidate.on_first = False
    put(candidate.normal, way)
    put(candidate.anchor, centre if first.model.simulated else ZERO)
    query.candidate_count = 1


@routine
def allow_start_overlap(pair: Any, query: Any, candidates: Any, first: Body, second: Body) -> None:
    """Lets leaves stay as deep as they start, until they lift: their mesh was only touching."""
    if query.candidate_count == 0:
        pair.allowed_overlap = 0.0
        return
    depth = max(-candidates[0].gap * second.model.scale, 0.0)
    proud = first.model.kind == SPHERES or second.model.kind == SPHERES
    if not pair.met and proud and depth < OVERLAP_OF_SPHERES * pair.scale_length:
        pair.allowed_overlap = 0.0 if pair.tangled else depth
    pair.allowed_overlap = min(pair.allowed_overlap, depth)


@routine
def adopt_candidates(
    pair: Any, contacts: Any, query: Any, candidates: Any, transform: Transform, scale: float
) -> None:
    """Stores the candidates as the pair's contacts; `scale` is the second body's."""
    pair.contact_count = query.candidate_count
    pair.least_gap = math.inf
    for i in range(query.candidate_count):
        candidate, contact = candidates[i], contacts[pair.first_contact + i]
        anchor, normal = vec(candidate.anchor), vec(candidate.normal)
        apart = candidate.gap + candidate.first_radius + candidate.second_radius
        put(contact.first_anchor, untransformed(transform, anchor) * (transform.scale * scale))
        put(contact.second_anchor, (anchor - normal * apart) * scale)
        contact.on_first, contact.triangle = candidate.on_first, candidate.triangle
        put(
            contact.own_normal,
            transposed_times(transform.basis, normal) if contact.on_first else normal,
        )
        contact.first_radius = candidate.first_radius * scale - pair.allowed_overlap
        contact.second_radius = candidate.second_radius * scale
        contact.curved = candidate.second_radius > query.second_margin
        contact.normal_force, contact.is_impact, contact.speed = 0.0, False, 0.0
        contact.impact_threshold = contact.time_to_contact = 0.0
        put(contact.friction_force, ZERO)
        put(contact.rolling_torque, ZERO)
        pair.least_gap = min(pair.least_gap, candidate.gap * scale)


@routine
def inherit_force(pair: Any, contacts: Any, old: Any) -> None:
    """Hands an old contact's force to the nearest new one, so that the solver starts warm."""
    heir, least = -1, math.inf
    for index in contacts_of(pair):
        contact = contacts[index]
        alike = dot(vec(contact.normal), vec(old.normal))
        if alike > SAME_PATCH and contact.gap < LOOK_AHEAD * pair.scale_length:
            moved: Vec = vec(contact.first_arm) - vec(old.first_arm)
            cost = length(moved) + (1.0 - alike) * pair.scale_length + 10.0 * max(contact.gap, 0.0)
            if cost < least:
                heir, least = index, cost
    if heir >= 0:
        contact = contacts[heir]
        contact.normal_force += old.normal_force
        if old.is_impact:  # its bounce may still be owed
            contact.is_impact, contact.speed = True, max(contact.speed, old.speed)
        put(contact.friction_force, vec(contact.friction_force) + vec(old.friction_force))
        put(contact.rolling_torque, vec(contact.rolling_torque) + vec(old.rolling_torque))
