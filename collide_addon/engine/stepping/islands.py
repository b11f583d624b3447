"""Works out where each body could get to in a step, and which bodies could therefore meet."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..collision.boxes import fit_box
from ..collision.tables import BALL, DORMANT, DRIVEN, FIXED, FREE, Geometry, World
from ..collision.tolerances import LOOK_AHEAD
from ..jit import inline, kernel, routine
from ..maths.transforms import absolute, largest, mat, times, turned_box
from ..maths.vector import ZERO, Vec, dot, length, put, vec
from ..solver.sleep import is_restless
from ..solver.tables import Rules

_ONES = Vec(1.0, 1.0, 1.0)
_ROOM = 0.1  # radii around the reach, so that slow bodies keep their pairs for many steps
_ROUNDING = 1e-9  # radii, so that a body that cannot move never seems to have left its room
_NO_ISLAND = -1


class Islands(NamedTuple):
    """Island i has the members and links from starts[i] to starts[i + 1]."""

    member_starts: np.ndarray
    members: np.ndarray
    link_starts: np.ndarray
    links: np.ndarray
    leader: np.ndarray  # per body, while islands are found
    number: np.ndarray  # per leader
    near: np.ndarray  # each pair that could meet, then one of its simulated bodies


def new_islands(bodies: int, pairs: int) -> Islands:
    sizes = (bodies + 2, bodies, bodies + 2, pairs, bodies, bodies, 2 * pairs)
    return Islands(*(np.zeros(size, np.int32) for size in sizes))


@routine
def _make_room(box: Any, radius: float) -> None:
    """Renews the roomy bounds if the body could leave them, or rattles around in them."""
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
def plan_step(geometry: Geometry, bodies: Any, bounds: Any, rules: Rules) -> int:
    """Bounds each body's motion. Returns how many bodies want to move."""
    wanting = 0
    for index in range(len(bodies)):
        body, box = bodies[index], bounds[index]
        put(body.acceleration, vec(body.latent_acceleration) if body.state == FREE else ZERO)
        body.slot, body.travel, body.turned = 0, 0.0, 0.0
        box.pending = body.state == DRIVEN or (body.state == FREE and is_restless(body))
        box.state = body.state
        wanting += box.pending
        position = vec(body.position)
        middle, half = position, _ONES * body.radius
        if rules.use_boxes:
            if box.pending or box.radius == 0.0:
                fit_box(geometry.points, body)
            middle = (vec(body.box_low) + vec(body.box_high)) * 0.5
            half = vec(body.box_high) - middle
        elif body.kind != BALL:
            root, basis = geometry.nodes[body.root], mat(body.basis)
            middle += times(basis, vec(root.centre)) * body.scale
            half = turned_box(basis, vec(root.half)) * body.scale + _ONES * body.margin
        put(box.centre, position)
        box.radius = body.radius * (math.sqrt(3.0) if rules.use_boxes else 1.0)
        put(box.low, middle - half)
        put(box.high, middle + half)
        travel = length(vec(body.velocity)) + length(vec(body.acceleration)) * rules.duration
        travel = (
            travel * rules.duration + min(length(vec(body.spin)) * rules.duration, 2.0) * body.swing
        )
        size = body.radius if body.dynamic else 0.0
        box.reach = 1.1 * travel + LOOK_AHEAD * size
        _make_room(box, size)
    return wanting


@kernel
def widen_reach(bodies: Any, bounds: Any, members: Any) -> int:
    """Allows for bodies that were knocked farther than planned. Returns how many were."""
    escaped = 0
    for member in members:
        body, box = bodies[member], bounds[member]
        # In a pile a brief overlap is harmless, and taking the step again is dear.
        if body.travel > box.reach + (body.thickness if body.crowded else 0.0):
            box.reach = 1.5 * body.travel
            _make_room(box, body.radius)
            escaped += 1
    return escaped


@inline
def _leader_of(leader: Any, body: int) -> int:
    while leader[body] != body:
        leader[body] = leader[leader[body]]
        body = leader[body]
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


@kernel
def find_islands(
    world: World, live: Any, keys: Any, bounds: Any, islands: Islands, step: int, again: bool
) -> int:
    """Lists the islands that must take the step, and puts the others to sleep.

    Called `again` in one step, it lists only those that have gained a pair.
    """
    bodies, pairs, _ = world
    member_starts, members, link_starts, links, leader, number, near = islands
    for index in range(len(bodies)):
        leader[index], number[index] = index, _NO_ISLAND
    near_count = 0
    for index in range(len(keys)):
        low, high = keys[index] >> 32, keys[index] & 0xFFFFFFFF
        one, other = bounds[low], bounds[high]
        if max(one.state, other.state) >= DORMANT and _could_meet(one, other):
            pair, simulated = pairs[live[index]], low if one.state >= DORMANT else high
            if again and pair.near_step != step:
                bounds[simulated].pending = True
            # A pair that was not being watched may have moved in any way since.
            pair.known = pair.known and pair.near_step >= step - 1
            pair.near_step = step
            near[2 * near_count], near[2 * near_count + 1] = live[index], simulated
            near_count += 1
            if min(one.state, other.state) != FIXED:
                a, b = _leader_of(leader, low), _leader_of(leader, high)
                leader[max(a, b)] = min(a, b)

    count = 0
    for index in range(len(bodies)):
        leader[index] = leader[leader[index]]
        if bounds[index].pending and number[leader[index]] == _NO_ISLAND:
            number[leader[index]] = count
            count += 1
        bounds[index].pending = False
    for index in range(count + 2):
        member_starts[index] = link_starts[index] = 0
    # A counting sort: the first round sizes the islands and the second fills them.
    for filling in range(2):
        for index in range(len(bodies)):
            island = number[leader[index]]
            if island != _NO_ISLAND:
                if filling:
                    members[member_starts[island + 1]] = index
                member_starts[island + 2 - filling] += 1
            elif filling and bounds[index].state == FREE and not again:
                put(bodies[index].velocity, ZERO)
                put(bodies[index].spin, ZERO)
        for index in range(near_count):
            island = number[leader[near[2 * index + 1]]]
            if island != _NO_ISLAND:
                if filling:
                    links[link_starts[island + 1]] = near[2 * index]
                link_starts[island + 2 - filling] += 1
        for index in range(2, count + 2 if not filling else 0):
            member_starts[index] += member_starts[index - 1]
            link_starts[index] += link_starts[index - 1]
    return count
