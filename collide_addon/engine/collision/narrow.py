"""The narrow phase: keeps each pair's contacts current, finding them anew only when needed."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, kernel, routine
from ..maths.transforms import Transform, basis_of, chord, compose, inverse, mat, put_quat, quat
from ..maths.transforms import transposed_times as into
from ..maths.vector import ZERO, Quat, Vec, cross, dot, length, put, unit, vec
from ..shapes.tables import ShapeTables
from ..world import tolerances
from ..world.bodies import BALL, SPHERES, Body, body_at
from ..world.pairs import World
from .boxes import touch_boxes
from .candidates import reduce_candidates
from .descent import descend
from .manifold import (
    adopt_candidates,
    allow_start_overlap,
    drop_contradictions,
    inherit_force,
    refresh_contacts,
    squared_up,
    untangle,
    way_out,
)
from .query import QueryScratch


class LookAhead(NamedTuple):
    """How far ahead contacts are wanted."""

    horizon: float  # s
    use_boxes: bool
    at_once: bool  # no shorter step will be taken, so look as far as it takes


@routine
def closing_bound(first: Body, second: Body, horizon: float) -> float:
    """No part of one body nears the other faster than this, in m/s."""
    velocity = vec(first.state.velocity) - vec(second.state.velocity)
    speed = length(velocity)
    bound = (
        speed
        + length(vec(first.state.spin)) * first.model.sweep_radius
        + length(vec(second.state.spin)) * second.model.sweep_radius
    )
    # Seen from a large turning body, only its motion near the small one counts.
    small, large, sign = (
        (first, second, 1.0)
        if first.model.sweep_radius < second.model.sweep_radius
        else (second, first, -1.0)
    )
    spin = vec(large.state.spin)
    carried = velocity * sign - cross(spin, vec(small.state.position) - vec(large.state.position))
    turning = (
        length(vec(small.state.spin) - spin) * small.model.sweep_radius
        + length(spin) * speed * horizon
    )
    falling = (
        max(length(vec(first.scratch.acceleration)), length(vec(second.scratch.acceleration)))
        * horizon
    )
    return float(min(bound, length(carried) + turning) + 0.5 * falling)


@inline
def _touch_balls(pair: Any, contact: Any, first: Body, second: Body, horizon: float) -> None:
    offset = vec(first.state.position) - vec(second.state.position)
    gap = length(offset) - first.model.radius - second.model.radius
    speed = length(vec(first.state.velocity) - vec(second.state.velocity))
    speed += (
        (length(vec(first.scratch.acceleration)) + length(vec(second.scratch.acceleration)))
        * horizon
        * 0.5
    )
    if gap > speed * horizon + tolerances.LOOK_AHEAD * pair.scale_length:
        pair.contact_count = 0
        return
    if pair.contact_count == 0:
        contact.normal_force = 0.0
    pair.contact_count = 1
    normal = squared_up(unit(offset))
    contact.gap = gap
    put(contact.normal, normal)
    put(contact.first_arm, normal * -first.model.radius)
    put(contact.second_arm, normal * second.model.radius)


@inline
def _drift(pair: Any, first: Body, second: Body, position: Vec, rotation: Quat) -> float:
    """The farthest that either surface has moved past the other since contacts were found."""
    then, turned_then = vec(pair.found_position), quat(pair.found_rotation)
    turn = chord(rotation, turned_then)
    if first.model.sweep_radius <= second.model.sweep_radius:
        return float(length(position - then) + turn * first.model.sweep_radius)
    moved = into(basis_of(rotation), position) - into(basis_of(turned_then), then)
    return float(length(moved) + turn * second.model.sweep_radius)


@routine
def _aim(
    query: Any, pair: Any, first: Body, second: Body, centre: Vec, margin: float, horizon: float
) -> None:
    """Sets up the query for one pair, in the second body's unscaled frame."""
    basis, shrink = mat(second.state.basis), 1.0 / second.model.scale
    offset = vec(first.state.position) - vec(second.state.position)
    velocity = (
        vec(first.state.velocity)
        - vec(second.state.velocity)
        - cross(vec(second.state.spin), offset)
    )
    put(query.shift, into(basis, velocity) * (horizon * shrink))
    spin = (
        vec(first.state.spin) - vec(second.state.spin) if first.model.sweep_radius > 0.0 else ZERO
    )
    put(query.turn, into(basis, spin) * horizon)
    query.longest_lever = 2.0 * min(first.model.sweep_radius, second.model.radius) * shrink
    put(query.centre, centre)
    floor = ZERO
    if length(vec(pair.load)) == 0.0 and (first.state.supported or second.state.supported):
        on_top = first.state.supported and (
            not second.state.supported or dot(vec(first.state.support), offset) > 0.0
        )
        floor = into(
            basis, unit(vec(first.state.support) if on_top else -vec(second.state.support))
        )
    put(query.floor, floor)
    query.level = False
    deepest = tolerances.LOOK_AHEAD * pair.scale_length if pair.settled else math.inf
    query.known_depth = min(max(-pair.least_gap, 0.0), deepest) * shrink
    put(query.hint, ZERO)
    put(query.way_back, ZERO)
    query.margin, query.unit = margin * shrink, pair.scale_length * shrink
    query.first_margin, query.second_margin = (
        first.model.margin * shrink,
        second.model.margin * shrink,
    )
    leaves = first.model.kind == SPHERES or second.model.kind == SPHERES
    query.spacing = tolerances.LEAF_SPACING if leaves else tolerances.POINT_SPACING
    falling = (
        max(length(vec(first.scratch.acceleration)), length(vec(second.scratch.acceleration)))
        * horizon**2
    )
    query.slack = tolerances.LOOK_AHEAD * query.unit + 0.5 * falling * shrink
    query.clearance = query.skipped = math.inf
    query.crossed = False
    query.parting = pair.tangled or not pair.met
    query.candidate_count = query.shield_count = 0


@routine
def _clear_transform(pair: Any, first: Body, second: Body) -> Transform:
    """Where the first body last was while on its own side of the second."""
    basis, shrink = basis_of(quat(pair.clear_rotation)), 1.0 / second.model.scale
    origin = vec(pair.clear_position)
    if pair.cleared:
        return Transform(basis, origin * shrink, first.model.scale * shrink)
    # Faces that start flush belong on the side of their body's centre, or failing that, on top.
    up = into(
        mat(second.state.basis),
        unit(vec(second.scratch.acceleration) - vec(first.scratch.acceleration)),
    )
    origin += up * (0.1 * tolerances.TOUCH * pair.scale_length)
    if first.model.simulated and first.model.radius == pair.scale_length:
        return Transform(
            basis, origin * shrink, first.model.scale * shrink * (1.0 - tolerances.TOUCH)
        )
    shrink *= 1.0 + tolerances.TOUCH
    return Transform(basis, origin * shrink, first.model.scale * shrink)


@inline
def _find_contacts(
    shapes: ShapeTables,
    world: World,
    query_scratch: QueryScratch,
    pair: Any,
    position: Vec,
    rotation: Quat,
    margin: float,
    horizon: float,
) -> None:
    """Searches `margin` far, the first body being at that pose in the second's frame."""
    bodies, _, contacts = world
    query, candidates, previous = (
        query_scratch.query[0],
        query_scratch.candidates,
        query_scratch.previous,
    )
    first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
    if not pair.known:
        put(pair.clear_position, position)
        put_quat(pair.clear_rotation, rotation)
    shrink = 1.0 / second.model.scale
    transform = Transform(basis_of(rotation), position * shrink, first.model.scale * shrink)
    # What has crossed a surface lies as far behind it as it is deep.
    margin = max(margin, -2.0 * pair.least_gap)
    _aim(query, pair, first, second, transform.origin, margin, horizon)
    loaded = 0
    for i in range(pair.first_contact, pair.first_contact + pair.contact_count):
        if i == pair.first_contact:
            put(query.hint, vec(contacts[i].own_normal))
        if contacts[i].normal_force > 0.0:
            previous[loaded] = contacts[i]
            loaded += 1

    clear = _clear_transform(pair, first, second)
    descend(shapes, query, candidates, first, second, transform, clear)
    if query.parting:
        untangle(pair, query, candidates, first, second)
    lift, is_clear = ZERO, True
    if query.crossed and not pair.tangled:
        drop_contradictions(query, candidates)
        lift = way_out(query, candidates) * second.model.scale
        is_clear = length(lift) > 0.0
    if is_clear:
        put(pair.clear_position, position + lift)
        put_quat(pair.clear_rotation, rotation)
        pair.cleared = True
    reduce_candidates(query, candidates, pair.capacity)
    allow_start_overlap(pair, query, candidates, first, second)
    adopt_candidates(pair, contacts, query, candidates, transform, second.model.scale)
    refresh_contacts(pair, contacts, first, second)
    for i in range(loaded):
        inherit_force(pair, contacts, previous[i])

    pair.clearance = query.clearance * second.model.scale
    if pair.contact_count > 0 or pair.clearance == math.inf:
        pair.clearance = margin
    pair.clearance = min(pair.clearance, query.skipped * second.model.scale)
    put(pair.found_position, position)
    put_quat(pair.found_rotation, rotation)
    pair.met, pair.known, pair.stale = True, True, False
    query.work += 24


@kernel
def update_contacts(
    shapes: ShapeTables,
    world: World,
    query_scratch: QueryScratch,
    chosen: Any,
    look_ahead: LookAhead,
) -> None:
    """Brings the chosen pairs' contacts up to date, and notes how long each can be trusted."""
    bodies, pairs, contacts = world
    query, horizon = query_scratch.query[0], look_ahead.horizon
    for index in chosen:
        pair = pairs[index]
        first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
        pair.valid_for = math.inf
        query.work += 4
        if second.model.kind == BALL and not look_ahead.use_boxes:
            _touch_balls(pair, contacts[pair.first_contact], first, second, horizon)
            continue
        turning = max(
            length(vec(first.state.spin)) if first.model.sweep_radius > 0.0 else 0.0,
            length(vec(second.state.spin)) if second.model.sweep_radius > 0.0 else 0.0,
        )
        if look_ahead.use_boxes:
            touch_boxes(pair, contacts, first, second)
            if turning > 0.0:
                pair.valid_for = tolerances.TURN_OF_BOXES / turning
            continue

        size, speed = pair.scale_length, closing_bound(first, second, horizon)
        wanted = speed * horizon + 0.5 * tolerances.LOOK_AHEAD * size
        farthest = (
            tolerances.FARTHEST_LOOK_OF_BALL
            if first.model.kind == BALL
            else tolerances.FARTHEST_LOOK
        )
        farthest = math.inf if look_ahead.at_once else farthest * size
        position = into(
            mat(second.state.basis), vec(first.state.position) - vec(second.state.position)
        )
        rotation = compose(inverse(quat(second.state.rotation)), quat(first.state.rotation))
        drift = math.inf
        if pair.known and not (pair.tangled or (pair.stale and pair.contact_count > 0)):
            drift = _drift(pair, first, second, position, rotation)
        # Distant and persistent contacts may be a little old. An impact needs them exact.
        persistent = first.state.in_pile or second.state.in_pile or length(vec(pair.load)) > 0.0
        allowed = max(0.25 * pair.least_gap, (tolerances.REUSE if persistent else 1e-6) * size)
        if drift <= allowed and pair.clearance - drift >= min(wanted, 0.75 * farthest):
            refresh_contacts(pair, contacts, first, second)
            room = pair.clearance - drift
        else:
            margin = min(wanted + tolerances.LOOK_AHEAD * size, farthest)
            _find_contacts(shapes, world, query_scratch, pair, position, rotation, margin, horizon)
            room = max(pair.clearance, margin)
        if speed > 0.0:
            pair.valid_for = room / speed
        if pair.contact_count > 0 and turning > 0.0:
            pair.valid_for = min(pair.valid_for, tolerances.TURN / turning)
