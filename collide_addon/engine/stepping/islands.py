"""Works out where each body could get to in a step, and which bodies could therefore meet."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..collision.body_tree import unite
from ..collision.boxes import fit_box
from ..jit import inline, kernel, routine
from ..maths.structs import as_int
from ..maths.transforms import absolute, largest, mat, times, turned_box
from ..maths.vector import ZERO, Vec, dot, length, put, vec
from ..shapes.tables import ShapeTables
from ..solver.sleep import is_restless
from ..solver.tables import StepContext
from ..world.bodies import BALL, DORMANT, DYNAMIC, KINEMATIC, Bodies, Body, body_at
from ..world.pairs import World, forget
from ..world.tolerances import LOOK_AHEAD
from .arcs import follow

_ONES = Vec(1.0, 1.0, 1.0)
_ROOM = 0.1  # radii around the reach, so that slow bodies keep their pairs for many steps
_ROUNDING = 1e-9  # radii, so that a body that cannot move never seems to have left its room
_NO_ISLAND = -1


class Islands(NamedTuple):
    """Island i has the members and pair_ids from starts[i] to starts[i + 1]."""

    member_starts: np.ndarray
    members: np.ndarray
    pair_starts: np.ndarray
    pair_ids: np.ndarray
    parent: np.ndarray  # per body, while islands are found
    number: np.ndarray  # per parent
    near: np.ndarray  # each pair that could meet, then one of its simulated bodies


def new_islands(bodies: int, pairs: int) -> Islands:
    sizes = (bodies + 2, bodies, bodies + 2, pairs, bodies, bodies, 2 * pairs)
    return Islands(*(np.zeros(size, np.int32) for size in sizes))


@inline
def _fatten(box: Any, room: float) -> None:
    put(box.fat_centre, vec(box.centre))
    box.fat_radius = box.radius + room
    put(box.fat_low, vec(box.low) - _ONES * room)
    put(box.fat_high, vec(box.high) + _ONES * room)
    box.moved = True


@routine
def _make_room(box: Any, radius: float) -> None:
    """Renews the fat bounds if the body could leave them, or rattles around in them."""
    below, above = vec(box.low) - vec(box.fat_low), vec(box.fat_high) - vec(box.high)
    around = box.fat_radius - box.radius - length(vec(box.centre) - vec(box.fat_centre))
    spare = min(around, -largest(-below), -largest(-above))
    room = 1.25 * box.reach + _ROOM * radius + _ROUNDING * box.radius
    if spare < box.reach or largest(below + above) > 4.0 * room:
        _fatten(box, room)


@inline
def _bound(shapes: ShapeTables, body: Body, box: Any, use_boxes: bool) -> None:
    model, position = body.model, vec(body.state.position)
    middle, half = position, _ONES * model.radius
    if use_boxes:
        if box.pending or box.radius == 0.0 or model.arc >= 0:
            fit_box(shapes.points, body)
        middle = (vec(body.state.box_low) + vec(body.state.box_high)) * 0.5
        half = vec(body.state.box_high) - middle
    elif model.kind != BALL:
        root, basis = shapes.nodes[model.root], mat(body.state.basis)
        middle += times(basis, vec(root.centre)) * model.scale
        half = turned_box(basis, vec(root.half)) * model.scale + _ONES * model.margin
    put(box.centre, position)
    box.radius = model.radius * (math.sqrt(3.0) if use_boxes else 1.0)
    put(box.low, middle - half)
    put(box.high, middle + half)


@inline
def _reach_on(arc: Any, body: Body, frames: float) -> float:
    return float(arc.speed * frames + min(arc.turn_rate * frames, 2.0) * body.model.sweep_radius)


@kernel
def plan_step(
    shapes: ShapeTables, bodies: Bodies, bounds: Any, arcs: Any, context: StepContext
) -> None:
    """Bounds the motion of each body that takes the step, and of every collider."""
    for index in range(len(bounds)):
        body, box = body_at(bodies, index), bounds[index]
        state, scratch = body.state, body.scratch
        box.motion = state.motion
        if state.motion >= DORMANT and box.steps != context.steps:
            continue
        put(
            scratch.acceleration,
            vec(state.applied_acceleration) if state.motion == DYNAMIC else ZERO,
        )
        scratch.slot, scratch.travel, scratch.turned = 0, 0.0, 0.0
        box.pending = state.motion == DYNAMIC and is_restless(body)
        if state.motion == KINEMATIC:
            follow(body, arcs[body.model.arc], context, 0.0, False)
        _bound(shapes, body, box, context.use_boxes)
        size = body.model.radius if body.model.simulated else 0.0
        if state.motion == KINEMATIC:
            # Its fat bounds hold for the whole frame, which other bodies cross in other steps.
            arc = arcs[body.model.arc]
            box.reach = _reach_on(arc, body, context.duration * context.frames_per_second)
            if context.start == math.floor(context.start):
                _fatten(box, 3.0 * _reach_on(arc, body, 1.0) + _ROUNDING * box.radius)
            continue
        speed = length(vec(state.velocity)) + length(vec(scratch.acceleration)) * context.duration
        speed += state.yank
        turn = min(length(vec(state.spin)) * context.duration, 2.0)
        box.reach = (
            1.1 * (speed * context.duration + turn * body.model.sweep_radius) + LOOK_AHEAD * size
        )
        _make_room(box, size)


@kernel
def widen_reach(bodies: Bodies, bounds: Any, members: Any, giving_up: bool) -> int:
    """Allows for bodies that were knocked farther than planned. Returns how many were."""
    escaped = 0
    for member in members:
        body, box = body_at(bodies, member), bounds[member]
        # In a pile a brief overlap is harmless, and taking the step again is dear.
        if body.scratch.travel > box.reach + (body.model.thickness if body.state.in_pile else 0.0):
            box.reach = 1.5 * body.scratch.travel
            _make_room(box, body.model.radius)
            escaped += 1
            if giving_up:
                body.scratch.passing = body.model.id + 1
    return escaped


@inline
def _could_meet(a: Any, b: Any) -> bool:
    reach = a.reach + b.reach
    offset = vec(a.centre) - vec(b.centre)
    if dot(offset, offset) > (a.radius + b.radius + reach) ** 2:
        return False
    middles = vec(a.low) + vec(a.high) - vec(b.low) - vec(b.high)
    sides = vec(a.high) - vec(a.low) + vec(b.high) - vec(b.low)
    return bool(largest(absolute(middles) - sides) <= 2.0 * reach)


@inline
def _join_near_pairs(
    world: World, live: Any, keys: Any, bounds: Any, islands: Islands, steps: int, again: bool
) -> int:
    """Lists the pairs that could meet and unites their bodies. Returns how many there are.

    A collider unites nothing, but one that moves keeps the bodies near it awake.
    """
    near, count = islands.near, 0
    for index in range(len(keys)):
        low, high = keys[index] >> 32, keys[index] & 0xFFFFFFFF
        simulated, partner = (
            (low, high)
            if bounds[low].motion >= DORMANT and bounds[low].steps == steps
            else (high, low)
        )
        one, other = bounds[simulated], bounds[partner]
        if one.motion < DORMANT or one.steps != steps:
            continue
        pair, is_collider = world.pairs[live[index]], other.motion < DORMANT
        is_near = (is_collider or other.steps == steps) and _could_meet(one, other)
        if is_near and not pair.near:
            forget(pair, world.contacts)
        if is_near and (not pair.near if again else other.motion == KINEMATIC):
            one.pending = True
        pair.near = is_near
        if is_near:
            near[2 * count], near[2 * count + 1] = live[index], simulated
            count += 1
            if not is_collider:
                unite(islands.parent, low, high)
    return count


@inline
def _join_linked(links: Any, bounds: Any, parent: Any, steps: int) -> None:
    for index in range(len(links)):
        one, other = links[index, 0], links[index, 1]
        if min(bounds[one].motion, bounds[other].motion) >= DORMANT and bounds[one].steps == steps:
            unite(parent, as_int(one), as_int(other))


@inline
def _number_awake_islands(bounds: Any, parent: Any, number: Any) -> int:
    count = 0
    for index in range(len(bounds)):
        parent[index] = parent[parent[index]]
        if bounds[index].pending and number[parent[index]] == _NO_ISLAND:
            number[parent[index]] = count
            count += 1
        bounds[index].pending = False
    return count


@inline
def _sort_by_island(islands: Islands, count: int, near_count: int) -> None:
    """A counting sort: the first round sizes the islands and the second fills them."""
    member_starts, members, pair_starts, pair_ids, parent, number, near = islands
    for index in range(count + 2):
        member_starts[index] = pair_starts[index] = 0
    for filling in range(2):
        for index in range(len(parent)):
            island = number[parent[index]]
            if island != _NO_ISLAND:
                if filling:
                    members[member_starts[island + 1]] = index
                member_starts[island + 2 - filling] += 1
        for index in range(near_count):
            island = number[parent[near[2 * index + 1]]]
            if island != _NO_ISLAND:
                if filling:
                    pair_ids[pair_starts[island + 1]] = near[2 * index]
                pair_starts[island + 2 - filling] += 1
        for index in range(2, count + 2 if not filling else 0):
            member_starts[index] += member_starts[index - 1]
            pair_starts[index] += pair_starts[index - 1]


@kernel
def find_islands(
    world: World,
    live: Any,
    keys: Any,
    links: Any,
    bounds: Any,
    islands: Islands,
    steps: int,
    again: bool,
) -> int:
    """Lists the islands that must take the step, and puts the others to sleep.

    Called `again` in one step, it lists only those that have gained a pair.
    """
    parent, number, states = islands.parent, islands.number, world.bodies.states
    for index in range(len(bounds)):
        parent[index], number[index] = index, _NO_ISLAND
    near_count = _join_near_pairs(world, live, keys, bounds, islands, steps, again)
    _join_linked(links, bounds, parent, steps)
    count = _number_awake_islands(bounds, parent, number)
    _sort_by_island(islands, count, near_count)
    for index in range(0 if again else len(bounds)):
        is_due = bounds[index].motion == DYNAMIC and bounds[index].steps == steps
        if is_due and number[parent[index]] == _NO_ISLAND:
            put(states[index].velocity, ZERO)
            put(states[index].spin, ZERO)
    return count
