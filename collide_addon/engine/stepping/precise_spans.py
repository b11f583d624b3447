"""Takes a precise step, and takes it again shorter if it did not come out right."""

from __future__ import annotations

import math
from typing import Any

from ..collision.narrow import LookAhead, closing_bound, update_contacts
from ..jit import inline, routine
from ..maths.copying import copy_record
from ..maths.vector import dot, put, vec
from ..solver import tuning
from ..solver.energy import energy_gained
from ..solver.forces import ALL, NO_IMPACTS
from ..solver.forecast import contact_velocity
from ..solver.joint_loads import feel_loads
from ..solver.joint_parts import work_done
from ..solver.precise_step import first_half, second_half
from ..solver.sleep import calm_rocking
from ..solver.tables import Island
from ..world.bodies import body_at
from ..world.pairs import World, contacts_of, is_thin
from ..world.tolerances import OVERLAP, SINKING, THICKNESSES_PER_RADIUS
from .growth import aim_surfaces
from .spans import Backup, Span, Task, begin_joint_span, move_bodies, unload
from .stand_ins import aim_stand_ins

_NO_TIME = 1e-3  # share of a precise step, in which contacts can give nothing worth solving for
_LESSENED = 0.9  # share of the last sinking, under which a shorter span has helped
_OUTRUN = 1e9  # a sinking that cannot be measured


@inline
def _exchange(table: Any, row: int, kept: Any, place: int, restoring: bool) -> None:
    if restoring:
        copy_record(table, row, kept, place)
    else:
        copy_record(kept, place, table, row)


@routine
def _back_up(world: World, island: Island, backup: Backup, restoring: bool) -> None:
    for i in range(len(island.members)):
        _exchange(world.bodies.states, island.members[i], backup.states, i, restoring)
    place = 0
    for i in range(len(island.pair_ids)):
        _exchange(world.pairs, island.pair_ids[i], backup.pairs, i, restoring)
        for index in contacts_of(backup.pairs[i]):
            _exchange(world.contacts, index, backup.contacts, place, restoring)
            place += 1


@routine
def _sinking(world: World, pair_ids: Any, backup: Backup) -> float:
    """The most that any pair is deeper than it was, as a share of its depth scale."""
    place, sinking = 0, 0.0
    for i in range(len(pair_ids)):
        pair, floor = world.pairs[pair_ids[i]], 0.0
        for _ in range(backup.pairs[i].contact_count):
            floor, place = min(floor, backup.contacts[place].gap), place + 1
        for index in contacts_of(pair):
            sinking = max(sinking, (floor - world.contacts[index].gap) / pair.depth_scale)
    return sinking


@routine
def _outruns_contacts(world: World, pair_ids: Any, span: float) -> bool:
    """Whether new velocities would take a body so far into another that it could come out beyond.

    That is past where the pair has looked, or past an impact that was not due so soon.
    """
    for pair_id in pair_ids:
        pair = world.pairs[pair_id]
        first, second = body_at(world.bodies, pair.first), body_at(world.bodies, pair.second)
        depth = closing_bound(pair, first, second, span) * span - pair.room
        if is_thin(pair):
            fall = (vec(first.scratch.acceleration) - vec(second.scratch.acceleration)) * (
                0.5 * span
            )
            for index in contacts_of(pair):
                contact = world.contacts[index]
                if contact.is_impact and contact.normal_force == 0.0:
                    velocity = contact_velocity(pair, contact, first, second) + fall
                    depth = max(depth, -contact.gap - dot(velocity, vec(contact.normal)) * span)
        if depth * THICKNESSES_PER_RADIUS > pair.depth_scale:
            return True
    return False


@inline
def _try_precise_span(
    task: Task, span: Span, usual: float, is_wary: bool, last_sinking: float
) -> float:
    """Returns 0 if it came out right, how far a pair sank if one did, or else infinity."""
    shapes, world, arcs, island, scratch, context, effort = task
    bodies, solver, backup, (members, pair_ids) = (
        world.bodies,
        scratch.solver,
        scratch.backup,
        island,
    )
    query, end = scratch.query.query[0], span.start + span.length
    solving = span.has_contact and (span.absorbs or span.length > _NO_TIME * usual)
    if solving:
        if effort.is_driven:
            aim_stand_ins(
                bodies, arcs, members, scratch.precise.ends, context, span.start, span.length, 0.0
            )
        if effort.moves_surface:
            aim_surfaces(shapes, world, arcs, island, context, span.start, span.length)
        begin_joint_span(bodies, scratch, context, span, span.length, 0.5)
        which = ALL if span.absorbs else NO_IMPACTS
        outcome = first_half(
            world, island, solver, scratch.precise, context, effort, span.length, which, is_wary
        )
        query.work += outcome.work
        # Where colliders or joints crush, a shorter span would only hide the error.
        crushes = (
            effort.is_driven or effort.moves_surface or scratch.precise.linkage.tally[0].links > 0
        )
        if (
            not outcome.error * (effort.precise_span if crushes else span.length)
            <= effort.worst_error
        ):
            return math.inf
        if last_sinking > 0.0 and _outruns_contacts(world, pair_ids, span.length):
            return _OUTRUN
    elif not span.has_contact:
        unload(world, island)
    move_bodies(
        shapes, bodies, arcs, members, solver.bodies, context, span, False, effort.is_driven
    )
    horizon = context.duration - end if end < (1.0 - 1e-9) * context.duration else context.duration
    update_contacts(shapes, world, scratch.query, pair_ids, LookAhead(horizon, False, False))
    # What a shorter span did not lessen is no fault of the span: a contact has come to light.
    sinking = _sinking(world, pair_ids, backup)
    is_new = sinking > _LESSENED * last_sinking and sinking < OVERLAP
    if sinking > SINKING and last_sinking > 0.0 and not is_new:
        return sinking
    if solving:
        bounce_at = end if span.rebounds else -1.0
        query.work += second_half(
            world,
            island,
            solver,
            scratch.precise,
            scratch.log,
            context,
            effort,
            span.length,
            bounce_at,
        )
    if solving and not effort.is_driven:
        given = work_done(scratch.precise.linkage, solver.bodies)
        gain = 0.0 if effort.moves_surface else energy_gained(bodies, members, backup.states, given)
        if not gain <= tuning.ENERGY_ERROR:
            return math.inf
        for i in range(len(members)):
            body = body_at(bodies, members[i])
            if body.state.supported:
                before = vec(backup.states[i].spin)
                put(body.state.spin, calm_rocking(body, vec(body.state.spin), before, span.length))
    if solving and scratch.precise.linkage.tally[0].links > 0:
        feel_loads(scratch.precise.linkage, bodies, span.length)
        scratch.precise.linkage.tally[0].is_measured = True
    return 0.0


@routine
def take_precise_span(task: Task, span: Span, usual: float) -> float:
    """Takes as much of the span as comes out right, and brings the contacts up to date.

    Returns its length, or 0 with nothing changed if the contacts contradict each other.
    """
    world, island, scratch = task.world, task.island, task.scratch
    tally = scratch.log.tally[0]
    logged, is_wary, fault = tally.impacts, False, math.inf
    _back_up(world, island, scratch.backup, False)
    for retake in range(tuning.MOST_RETAKES + 1):
        last_sinking = fault if retake < tuning.MOST_RETAKES else 0.0
        fault = _try_precise_span(task, span, usual, is_wary, last_sinking)
        if fault == 0.0:
            return span.length
        _back_up(world, island, scratch.backup, True)
        tally.impacts, scratch.precise.linkage.tally[0].has_moved = logged, True
        is_wary = is_wary or fault == math.inf
        span = Span(
            span.start, span.length * tuning.RETAKE, span.has_contact, span.absorbs, span.rebounds
        )
    return 0.0
