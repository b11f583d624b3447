"""Finds an island's joints at the start of its step, and lists their parts and their bodies."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import mat, put_mat
from ..maths.vector import length, put, vec
from ..model import DISTANCE, GEAR, SLIDE_Z, TURN_X
from ..world.bodies import DORMANT, DYNAMIC, KINEMATIC, Bodies, body_at
from ..world.joints import AXIS_COUNT, MOST_ENDS, SWING
from ..world.pairs import World, contacts_of
from . import tuning
from .joint_tables import HOLDS, LOCK, LOWER, MOTOR, STAY, UPPER, Linkage
from .joint_travel import measure
from .newton_tables import NO_RANK
from .sleep import wake
from .tables import Island


@routine
def list_links(linkage: Linkage, bodies: Bodies, members: Any) -> None:
    """The joints of these bodies that still hold."""
    tally = linkage.tally[0]
    tally.links = tally.rows = tally.nodes = tally.dormant = 0
    tally.breaks, tally.can_break, tally.usual = 0, False, math.inf
    for member in members[: len(members) * (len(linkage.models) > 0)]:
        end, bodies.states[member].yank = as_int(bodies.models[member].last_joint_end), 0.0
        while end > 0:
            joint, side = (end - 1) // 2, (end - 1) % 2
            model = linkage.models[joint]
            is_listed = side == 1 and bodies.states[model.bodies[0]].motion >= DORMANT
            if not (is_listed or linkage.states[joint].broken):
                link = linkage.links[tally.links]
                link.joint, link.ends = joint, MOST_ENDS if model.kind == GEAR else 2
                for k in range(MOST_ENDS):
                    link.bodies[k] = model.bodies[k]
                tally.links += 1
            end = as_int(model.earlier_end[side])


@inline
def _has_part(model: Any, axis: int, part: int) -> bool:
    low, high = model.low[axis], model.high[axis]
    if part == LOCK:
        return bool(low == high)
    if part == LOWER or part == UPPER:
        return bool(low < high and math.isfinite(low if part == LOWER else high))
    if part == STAY:
        return bool(model.kind == DISTANCE and axis < SLIDE_Z)
    if axis == SWING:
        return False
    if part == MOTOR:
        return bool(model.motor_force[axis] > 0.0)
    return bool(model.stiffness[axis] + model.damping[axis] > 0.0)


@inline
def _add_row(row: Any, model: Any, axis: int, part: int, mass: float) -> None:
    row.axis, row.part, row.last_regime, row.is_turn = axis, part, HOLDS, axis >= TURN_X
    row.drift = row.earlier = row.impulse = row.arrival = 0.0
    row.lever = model.size if row.is_turn else 1.0
    if model.kind == GEAR:  # the lever of the faster wheel
        row.is_turn = model.gear_axes[1] >= TURN_X
        first = model.size if model.gear_axes[0] >= TURN_X else 1.0
        row.lever = min(model.size if row.is_turn else 1.0, first / max(abs(model.ratio), 1e-300))
    mass *= tuning.RIGIDITY * (model.reach / model.size if row.is_turn else 1.0)
    row.rigidity = min(mass, tuning.MOST_RIGIDITY * model.least_mass) * row.lever**2


@inline
def _list_nodes(linkage: Linkage, bodies: Bodies, members: Any) -> None:
    """In the order of their `joint_rank`."""
    tally, nodes, lowest, highest = linkage.tally[0], linkage.nodes, len(linkage.nodes), 0
    models, states, scratch = bodies
    for index in range(tally.links):
        link = linkage.links[index]
        for end in range(link.ends):
            row = link.bodies[end]
            link.slots[end] = scratch[row].slot if states[row].motion >= KINEMATIC else 0
            if states[row].motion >= DORMANT:
                place = as_int(models[row].joint_rank)
                nodes[place].slot_of_place = scratch[row].slot
                lowest, highest = min(lowest, place), max(highest, place)
    for place in range(lowest, highest + 1):
        slot, nodes[place].slot_of_place = nodes[place].slot_of_place, 0
        if slot > 0:
            node, model, state = (
                nodes[tally.nodes],
                models[members[slot - 1]],
                states[members[slot - 1]],
            )
            nodes[slot].rank_of_slot, node.slot, node.body = tally.nodes, slot, members[slot - 1]
            node.is_dormant, node.is_braced = state.motion == DORMANT, False
            put_mat(node.own_inertia, mat(model.inertia))
            put_mat(node.own_inverse, mat(model.inverse_inertia))
            put(node.start_velocity, vec(state.velocity))
            tally.nodes, tally.dormant = tally.nodes + 1, tally.dormant + node.is_dormant


@routine
def gather_parts(linkage: Linkage, bodies: Bodies, members: Any, ends: Any) -> None:
    """Once the links have their stand-ins."""
    tally, mass = linkage.tally[0], 0.0
    tally.pull, linkage.nodes[0].rank_of_slot = 0.0, NO_RANK
    for i in range(len(members)):
        own, now = bodies.models[members[i]], bodies.states[members[i]]
        bodies.scratch[members[i]].slot, linkage.nodes[i + 1].rank_of_slot = i + 1, NO_RANK
        if now.motion >= DORMANT:
            mass += 1.0 / own.inverse_mass
            tally.pull = max(tally.pull, length(vec(now.applied_acceleration)))
    _list_nodes(linkage, bodies, members)
    tally.mass, tally.is_looped, anchored = mass, False, 0
    for index in range(tally.links):
        link = linkage.links[index]
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        link.first_row, link.bracing[0], link.bracing[1] = tally.rows, 0.0, 0.0
        for axis in range(AXIS_COUNT):
            link.travel[axis] = link.ahead[axis] = 0.0
            for part in range(STAY + 1):
                if _has_part(model, axis, part):
                    _add_row(linkage.rows[tally.rows], model, axis, part, mass)
                    tally.rows += 1
        link.row_count = tally.rows - link.first_row
        if state.is_idle and model.kind == GEAR:  # its teeth meet wherever the wheels have got to
            measure(model, state, link, bodies.states, ends, False, False)
            state.gear_offset += link.travel[SLIDE_Z]
        state.is_idle = False
        tally.can_break = tally.can_break or min(model.break_force, model.break_torque) < math.inf
        anchored += (
            min(bodies.states[link.bodies[0]].motion, bodies.states[link.bodies[1]].motion)
            < DYNAMIC
        )
        tally.is_looped = tally.is_looped or model.is_looped or anchored > 1
    tally.has_moved, tally.is_measured = True, False


@routine
def release_nodes(linkage: Linkage, bodies: Bodies) -> None:
    """At the end of the island's step."""
    for rank in range(linkage.tally[0].nodes):
        node = linkage.nodes[rank]
        body = body_at(bodies, node.body)
        put_mat(body.model.inertia, mat(node.own_inertia))
        put_mat(body.model.inverse_inertia, mat(node.own_inverse))
        body.state.yank = length(vec(body.state.velocity) - vec(node.start_velocity))


@routine
def wake_joined(world: World, island: Island, linkage: Linkage, within: float) -> bool:
    """Frees the dormant bodies that are joined to one that is hit, woken or animated.

    True if there are any. They are left `struck`, so that those that they touch can follow.
    """
    (_, states, scratch), tally, has_woken = world.bodies, linkage.tally[0], False
    for pair_id in island.pair_ids:
        pair = world.pairs[pair_id]
        for index in contacts_of(pair):
            if world.contacts[index].is_impact and world.contacts[index].time_to_contact <= within:
                for row in (pair.first, pair.second):
                    if states[row].motion >= DORMANT:
                        scratch[row].struck = True
    for rank in range(tally.nodes):
        node = linkage.nodes[rank]
        if node.is_dormant and states[node.body].motion == DYNAMIC:
            scratch[node.body].struck = True
    spreading = True
    while spreading:
        spreading = False
        for index in range(tally.links):
            link = linkage.links[index]
            for end in range(0 if linkage.states[link.joint].broken else 2):
                own, other = link.bodies[end], link.bodies[1 - end]
                is_stirred = (
                    link.is_struck or scratch[other].struck or states[other].motion == KINEMATIC
                )
                if is_stirred and states[own].motion >= DORMANT and not scratch[own].struck:
                    scratch[own].struck = spreading = True
    for member in island.members:
        is_woken = scratch[member].struck and states[member].motion == DORMANT
        scratch[member].struck, has_woken = is_woken, has_woken or is_woken
        if is_woken:
            wake(body_at(world.bodies, member))
    for rank in range(tally.nodes):
        node = linkage.nodes[rank]
        if node.is_dormant and states[node.body].motion == DYNAMIC:
            node.is_dormant, tally.has_moved, has_woken = False, True, True
            tally.dormant -= 1
    return has_woken
