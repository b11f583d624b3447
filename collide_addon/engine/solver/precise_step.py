"""Persistent contact, solved exactly: resting, sliding, rolling and hanging.

This is RATTLE (Andersen 1983). Contacts first give the impulses with which free flight through the
span ends with no overlap, and no slip where they stick. At the new contacts, a second half then
stops the approach. The two halves mirror each other, so no energy drifts, however the bodies turn.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import inline, routine
from ..maths.transforms import compose, quat, rotation_by
from ..maths.vector import ZERO, dot, length, put, vec
from ..world.bodies import DYNAMIC, Bodies, body_at, turn_to
from ..world.pairs import World
from ..world.tolerances import SKIN, TOUCH
from . import tuning
from .bracing import brace, damp_kinks
from .effort import Effort
from .forces import LOADED, keep_forces, load_persistent
from .joint_parts import aim_joints, begin_first_half, begin_second_half, end_first_half
from .joint_tables import Linkage
from .joint_travel import linearise
from .log import log_impacts
from .newton import converge
from .newton_tables import Newton
from .prediction import aim_rows
from .rebound import rebound
from .rows import load_solver_bodies, relative_velocity, warm_start
from .tables import Convergence, Island, Log, Solver, StepContext

_MOST_AIMS = 4  # a change of velocity changes the arcs a little
_MOST_JOINT_AIMS = 10
_ASTRAY = 30.0  # times JOINT_MISS, by which the last of them may still miss
_WILD_TURN = 1.0  # radians in a span; a jointed body that turns farther is not followed
_MOST_LEVERAGE = 10.0  # times an overlap that easing it may move a body, in a wedge
_WORK_PER_AIM = 20  # for each row
_LOOSER = 10.0  # times the tolerance, where the next half step makes up for the error


class PreciseScratch(NamedTuple):
    newton: Newton
    ends: np.ndarray
    linkage: Linkage


@inline
def _take_velocities(bodies: Bodies, members: Any, solver: Solver) -> None:
    for i in range(len(members)):
        state, solver_body = bodies.states[members[i]], solver.bodies[i + 1]
        if state.motion == DYNAMIC:
            put(state.velocity, vec(solver_body.velocity))
            put(state.spin, vec(solver_body.spin))


@inline
def _is_wild(linkage: Linkage, solver: Solver, span: float) -> bool:
    for index in range(linkage.tally[0].links):
        link = linkage.links[index]
        for end in range(link.ends if linkage.models[link.joint].minds_turns else 0):
            if length(vec(solver.bodies[link.slots[end]].spin)) * span > _WILD_TURN:
                return True
    return False


@routine
def first_half(
    world: World,
    island: Island,
    solver: Solver,
    scratch: PreciseScratch,
    context: StepContext,
    effort: Effort,
    span: float,
    which: int,
    is_wary: bool,
) -> Convergence:
    """Sets the velocities for the flight, and the contacts' forces to match.

    If `is_wary`, it starts from no forces and leaves overlaps as they are.
    """
    bodies, members, half = world.bodies, island.members, 0.5 * span
    load_solver_bodies(bodies, members, solver.bodies, context)
    count = load_persistent(world, island.pair_ids, solver, 0.0 if is_wary else half, which)
    work, error, tolerance = 0, 0.0, effort.tolerance
    linkage, missed = scratch.linkage, 0.0
    is_jointed = linkage.tally[0].links > 0
    if is_jointed:
        begin_first_half(linkage, bodies, solver.bodies)
    for aim in range(_MOST_JOINT_AIMS):
        aim_rows(world, members, solver, count, scratch.ends, span, not is_wary)
        if is_jointed:
            missed = aim_joints(linkage, bodies, solver.bodies, scratch.ends)
        if aim == 0:  # not before: under a heavy load, old forces give a light body wild speeds
            warm_start(solver, count)
        outcome = converge(
            bodies, members, solver, count, scratch.newton, scratch.linkage, tolerance, True
        )
        work, error = work + outcome.work + _WORK_PER_AIM * count, outcome.error
        if is_jointed and brace(linkage, bodies, solver.bodies):
            missed = math.inf
        if (
            aim > 0
            and (not outcome.changed or aim + 1 >= _MOST_AIMS)
            and missed < tuning.JOINT_MISS
        ):
            break
        tolerance = effort.tolerance * (1.0 if effort.is_driven else _LOOSER)
    if is_jointed:
        end_first_half(linkage, solver.bodies)
        if not missed < _ASTRAY * tuning.JOINT_MISS or _is_wild(linkage, solver, span):
            return Convergence(work, math.inf, True)
    keep_forces(world, island, solver, count, context, half, half)
    _take_velocities(bodies, members, solver)
    if not is_wary:
        work += _ease_apart(world, members, solver, count, scratch, span)
    return Convergence(work, error, True)


@inline
def _ease_apart(
    world: World, members: Any, solver: Solver, count: int, scratch: PreciseScratch, span: float
) -> int:
    """Moves bodies out of the overlaps that the flight would leave, and gives them no speed.

    The rows are solved once more, with shifts in the place of velocities. Returns the work done.
    """
    deepest, tolerance = 0.0, math.inf
    for index in range(count):
        row = solver.rows[index]
        depth = world.pairs[row.pair].depth_scale
        velocity = relative_velocity(row, solver.bodies[row.first], solver.bodies[row.second])
        gap = min(row.gap, 0.0) + max(dot(velocity, vec(row.normal)), 0.0) * span
        gap = max(gap if gap > 0.0 else min(gap + TOUCH * depth, 0.0), -SKIN * depth)
        if gap < -TOUCH * depth:
            deepest, tolerance = max(deepest, -gap), min(tolerance, 0.5 * TOUCH * depth)
        put(row.drift, vec(row.normal) * gap)
        put(row.friction_impulse, ZERO)
        row.normal_impulse = row.friction = row.lever = 0.0
    if deepest == 0.0:
        return 0
    for slot in range(1, len(members) + 1):
        put(solver.bodies[slot].velocity, ZERO)
        put(solver.bodies[slot].spin, ZERO)
    work = converge(
        world.bodies, members, solver, count, scratch.newton, scratch.linkage, tolerance, True
    ).work
    farthest = _MOST_LEVERAGE * deepest
    for i in range(len(members)):
        moved, radius = solver.bodies[i + 1], world.bodies.models[members[i]].radius
        farthest = max(farthest, length(vec(moved.velocity)) + length(vec(moved.spin)) * radius)
    share = _MOST_LEVERAGE * deepest / farthest
    for i in range(len(members)):
        body, moved = body_at(world.bodies, members[i]), solver.bodies[i + 1]
        if body.state.motion == DYNAMIC:
            put(body.state.position, vec(body.state.position) + vec(moved.velocity) * share)
            turn_to(body, compose(rotation_by(vec(moved.spin) * share), quat(body.state.rotation)))
    return work


@routine
def second_half(
    world: World,
    island: Island,
    solver: Solver,
    scratch: PreciseScratch,
    log: Log,
    context: StepContext,
    effort: Effort,
    span: float,
    bounce_at: float,
) -> int:
    """Stops the approach at the contacts that pushed in the first half. Returns the work done.

    Impacts that were absorbed get their bounce, and are logged at `bounce_at` seconds into the
    step, unless that is negative.
    """
    bodies, members, half = world.bodies, island.members, 0.5 * span
    load_solver_bodies(bodies, members, solver.bodies, context)
    count = load_persistent(world, island.pair_ids, solver, half, LOADED)
    for index in range(count):
        row = solver.rows[index]
        row.total, world.contacts[row.contact].time_to_contact = row.normal_impulse, 0.0
    warm_start(solver, count)
    if scratch.linkage.tally[0].links > 0:
        linearise(scratch.linkage, bodies, scratch.ends, False, 0.0)
        damp_kinks(scratch.linkage, solver.bodies)
        begin_second_half(scratch.linkage, bodies, solver.bodies)
    tolerance = _LOOSER * effort.tolerance if effort.is_driven else effort.tolerance
    work = converge(
        bodies, members, solver, count, scratch.newton, scratch.linkage, tolerance, True
    ).work
    for index in range(count):
        solver.rows[index].total += solver.rows[index].normal_impulse
    keep_forces(world, island, solver, count, context, half, half)
    if bounce_at >= 0.0:
        if rebound(world, solver, count):
            work += converge(
                bodies, members, solver, count, scratch.newton, scratch.linkage, tolerance, True
            ).work
        log_impacts(log, world, solver.rows, count, context, bounce_at)
    _take_velocities(bodies, members, solver)
    for i in range(len(members)):
        state = bodies.states[members[i]]
        state.supported = state.motion == DYNAMIC and solver.bodies[i + 1].touched
    return work + _WORK_PER_AIM * count // 2
