"""Works out where each body could get to in a step, and which bodies could therefore meet."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..collision.boxes import fit_box
from ..jit import inline, kernel, routine
from ..maths.transforms import absolute, largest, mat, times, turned_box
from ..maths.vector import ZERO, Vec, dot, length, put, vec
from ..shapes.tables import ShapeTables
from ..solver.sleep import is_restless
from ..solver.tables import StepContext
from ..world.bodies import BALL, DORMANT, DYNAMIC, KINEMATIC, STATIC, Bodies, body_at
from ..world.pairs import World
from ..world.tolerances import LOOK_AHEAD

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


@routine
def _make_room(box: Any, radius: float) -> None:
    """Renews the fat bounds if the body could leave them, or rattles around in them."""
    below, above = vec(box.low) - vec(box.roomy_low), vec(box.roomy_high) - vec(box.high)
    around = box.roomy_radius - box.radius - length(vec(box.centre) - vec(box.roomy_centre))
    spare = min(around, -largest(-below), -largest(-above))
    room = 1.25 * box.reach + _ROOM * radius + _ROUNDING * box.radius
    if spare < box.reach or largest(below + above) > 4.0 * room:
        put(box.roomy_centre, vec(box.centre))
        box.roomy_radius = box.radius + room
        put(box.roomy_low, vec(box.low) - _ONES * room)
        put(box.roomy_high, vec(box.high) + _ONES * room)
        box.moved = True


@kernel
def plan_step(shapes: ShapeTables, bodies: Bodies, bounds: Any, context: StepContext) -> int:
    """Bounds each body's motion. Returns how many bodies want to move."""
    wanting = 0
    for index in range(len(bounds)):
        body, box = body_at(bodies, index), bounds[index]
        put(
            body.scratch.acceleration,
            vec(body.state.applied_acceleration) if body.state.motion == DYNAMIC else ZERO,
        )
        body.scratch.slot, body.scratch.travel, body.scratch.turned = 0, 0.0, 0.0
        box.pending = body.state.motion == KINEMATIC or (
            body.state.motion == DYNAMIC and is_restless(body)
        )
        box.motion = body.state.motion
        wanting += box.pending
        position = vec(body.state.position)
        middle, half = position, _ONES * body.model.radius
        if context.use_boxes:
            if box.pending or box.radius == 0.0:
                fit_box(shapes.points, body)
            middle = (vec(body.state.box_low) + vec(body.state.box_high)) * 0.5
            half = vec(body.state.box_high) - middle
        elif body.model.kind != BALL:
            root, basis = shapes.nodes[body.model.root], mat(body.state.basis)
            middle += times(basis, vec(root.centre)) * body.model.scale
            half = turned_box(basis, vec(root.half)) * body.model.scale + _ONES * body.model.margin
        put(box.centre, position)
        box.radius = body.model.radius * (math.sqrt(3.0) if context.use_boxes else 1.0)
        put(box.low, middle - half)
        put(box.high, middle + half)
        travel = (
            length(vec(body.state.velocity))
            + length(vec(body.scratch.acceleration)) * context.duration
        )
        travel = (
            travel * context.duration
            + min(length(vec(body.state.spin)) * context.duration, 2.0) * body.model.sweep_radius
        )
        size = body.model.radius if body.model.simulated else 0.0
        box.reach = 1.1 * travel + LOOK_AHEAD * size
        _make_room(box, size)
    return wanting


@kernel
def widen_reach(bodies: Bodies, bounds: Any, members: Any) -> int:
    """Allows for bodies that were knocked farther than planned. Returns how many were."""
    escaped = 0
    for member in members:
        body, box = body_at(bodies, member), bounds[member]
        # In a pile a brief overlap is harmless, and taking the step again is dear.
        if body.scratch.travel > box.reach + (body.model.thickness if body.state.in_pile else 0.0):
            box.reach = 1.5 * body.scratch.travel
            _make_room(box, body.model.radius)
            escaped += 1
    return escaped


@inline
def _root_of(parent: Any, body: int) -> int:
    while parent[body] != body:
        parent[body] = parent[parent[body]]
        body = parent[body]
    return body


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
    pairs: Any, live: Any, keys: Any, bounds: Any, islands: Islands, step: int, again: bool
) -> int:
    """Lists the pairs that could meet and unites their bodies. Returns how many there are."""
    parent, near, count = islands.parent, islands.near, 0
    for index in range(len(keys)):
        low, high = keys[index] >> 32, keys[index] & 0xFFFFFFFF
        one, other = bounds[low], bounds[high]
        if max(one.motion, other.motion) >= DORMANT and _could_meet(one, other):
            pair, simulated = pairs[live[index]], low if one.motion >= DORMANT else high
            if again and pair.near_step != step:
                bounds[simulated].pending = True
            # A pair that was not being watched may have moved in any way since.
            pair.known = pair.known and pair.near_step >= step - 1
            pair.near_step = step
            near[2 * count], near[2 * count + 1] = live[index], simulated
            count += 1
            if min(one.motion, other.motion) != STATIC:
                a, b = _root_of(parent, low), _root_of(parent, high)
                parent[max(a, b)] = min(a, b)
    return count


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
    world: World, live: Any, keys: Any, bounds: Any, islands: Islands, step: int, again: bool
) -> int:
    """Lists the islands that must take the step, and puts the others to sleep.

    Called `again` in one step, it lists only those that have gained a pair.
    """
    parent, number, states = islands.parent, islands.number, world.bodies.states
    for index in range(len(bounds)):
        parent[index], number[index] = index, _NO_ISLAND
    near_count = _join_near_pairs(world.pairs, live, keys, bounds, islands, step, again)
    count = _number_awake_islands(bounds, parent, number)
    _sort_by_island(islands, count, near_count)
    for index in range(0 if again else len(bounds)):
        if number[parent[index]] == _NO_ISLAND and bounds[index].motion == DYNAMIC:
            put(states[index].velocity, ZERO)
            put(states[index].spin, ZERO)
    return count
