"""Moves an island through one span of a step: in free flight, or by the soft step."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..collision.boxes import fit_box
from ..collision.query import QueryScratch, new_query_scratch
from ..jit import routine
from ..maths.structs import FLAG, INDEX, REAL, record
from ..maths.vector import ZERO, put
from ..shapes.tables import ShapeTables
from ..solver.bracing import resume_bracing, spill_snap
from ..solver.effort import Effort
from ..solver.flight import fly
from ..solver.forces import ALL, NO_IMPACTS, keep_forces, load_persistent
from ..solver.heaps import sweep_ties, unload_ties
from ..solver.joint_loads import feel_loads
from ..solver.joint_parts import plan_span
from ..solver.joint_system import solve_joints
from ..solver.joint_tables import new_linkage
from ..solver.joint_travel import linearise
from ..solver.log import log_impacts
from ..solver.newton_tables import new_newton
from ..solver.precise_step import PreciseScratch
from ..solver.prediction import new_ends
from ..solver.rebound import rebound
from ..solver.rows import load_solver_bodies, sweep
from ..solver.soft_step import move_as_solved, solve_soft
from ..solver.tables import Island, Log, Solver, StepContext, new_log, new_solver
from ..world.bodies import BODY_STATE, DYNAMIC, KINEMATIC, Bodies, body_at
from ..world.joints import JointSetup
from ..world.pairs import CONTACT, PAIR, World, contacts_of
from .arcs import follow
from .growth import ARRIVING, aim_surfaces, resize
from .stand_ins import aim_stand_ins

# How far an island has come in its step.
PROGRESS = record(
    elapsed=REAL,  # s
    until=REAL,  # s from now to the step's end, or to the next sample of an animation
    budget=REAL,  # work that is left for timing impacts
    caution=REAL,  # s; the longest span since one had to be taken again
    routine_work="i8",  # what precise spans would have cost with no impacts at all
    soft_spans=INDEX,
    retries=INDEX,  # of impacts at this instant
    failures=INDEX,  # of precise spans
    is_current=FLAG,  # its contacts are up to date
    times_impacts=FLAG,
    is_precise=FLAG,
    has_just_failed=FLAG,
    at_once=FLAG,  # it is out of work, and finishes in one span
)


class Backup(NamedTuple):
    """An island as it was before a precise step."""

    states: np.ndarray
    pairs: np.ndarray
    contacts: np.ndarray


class Scratch(NamedTuple):
    """All that one thread writes to, besides its own islands."""

    query: QueryScratch
    solver: Solver
    precise: PreciseScratch
    backup: Backup
    log: Log
    progress: np.ndarray  # one PROGRESS
    members: np.ndarray  # of an island with stand-ins
    first_spare: int  # row of the body tables


class Task(NamedTuple):
    """One island's step."""

    shapes: ShapeTables
    world: World
    arcs: np.ndarray
    island: Island
    scratch: Scratch
    context: StepContext
    effort: Effort


class Span(NamedTuple):
    start: float  # s into the step
    length: float  # s
    has_contact: bool  # contacts may have to push
    absorbs: bool  # impacts are not timed, but stopped at the surface
    rebounds: bool  # and get their bounce at the end


def new_scratch(
    bodies: int, pairs: int, contacts: int, first_spare: int, joints: JointSetup, thread: int
) -> Scratch:
    return Scratch(
        new_query_scratch(thread),
        new_solver(bodies, contacts),
        PreciseScratch(
            new_newton(bodies, contacts + len(joints.given)),
            new_ends(bodies),
            new_linkage(joints.tables, bodies, joints.blocks),
        ),
        Backup(np.zeros(bodies, BODY_STATE), np.zeros(pairs, PAIR), np.zeros(contacts, CONTACT)),
        new_log(bodies),
        np.zeros(1, PROGRESS),
        np.zeros(bodies, np.int32),
        first_spare,
    )


@routine
def move_bodies(
    shapes: ShapeTables,
    bodies: Bodies,
    arcs: Any,
    members: Any,
    solver_bodies: Any,
    context: StepContext,
    span: Span,
    is_soft: bool,
    is_driven: bool,
) -> None:
    """Bodies that a soft step has touched go where it put them; the others fly exactly."""
    for i in range(len(members)):
        body = body_at(bodies, members[i])
        if body.state.motion == KINEMATIC:
            follow(body, arcs[body.model.arc], context, span.start + span.length, True)
            put(body.scratch.acceleration, ZERO)
        elif body.state.motion == DYNAMIC:
            if is_soft:
                body.state.supported = solver_bodies[i + 1].touched
            if is_soft and body.state.supported:
                move_as_solved(body, solver_bodies[i + 1], context, span.length, is_driven)
            else:
                fly(body, span.length)
        if body.model.is_growing:
            end = span.start + span.length
            resize(shapes, body, arcs[body.model.arc], context, end, ARRIVING)
        if context.use_boxes:
            fit_box(shapes.points, body)


@routine
def unload(world: World, island: Island) -> None:
    for pair_id in island.pair_ids:
        put(world.pairs[pair_id].load, ZERO)
    for member in island.members:
        world.bodies.states[member].supported = False


@routine
def drop_precise_forces(world: World, island: Island) -> None:
    """Those can hold a whole impact or a wedge's strain, which a soft step would let loose."""
    states, least = world.bodies.states, math.inf
    for member in island.members:
        least = min(least, states[member].horizon)
    for pair_id in island.pair_ids[: len(island.pair_ids) * (least < math.inf)]:
        pair = world.pairs[pair_id]
        if min(states[pair.first].horizon, states[pair.second].horizon) < math.inf:
            for index in contacts_of(pair):
                world.contacts[index].normal_force = 0.0


@routine
def begin_joint_span(
    bodies: Bodies,
    scratch: Scratch,
    context: StepContext,
    span: Span,
    seconds: float,
    first_share: float,
) -> None:
    """Joints take a precise span whole, and a soft one in substeps of that many seconds."""
    linkage = scratch.precise.linkage
    tally = linkage.tally[0]
    plan_span(linkage, context, span.start, seconds, first_share)
    tally.absorbs, tally.rebounds = span.absorbs, span.rebounds
    if tally.links > 0:
        resume_bracing(linkage, bodies, scratch.solver.bodies)
        if tally.has_moved:
            linearise(linkage, bodies, scratch.precise.ends, False, 0.0)
        spill_snap(linkage, bodies)


@routine
def take_soft_span(task: Task, span: Span) -> None:
    _, world, arcs, island, scratch, context, effort = task
    bodies, solver, (members, pair_ids) = world.bodies, scratch.solver, island
    linkage, joints = scratch.precise.linkage, scratch.precise.linkage.tally[0]
    if span.has_contact:
        longest = min(effort.substep, joints.usual) if joints.links > 0 else effort.substep
        substeps = max(1, math.ceil(span.length / longest - 1e-6))
        substep = span.length / substeps
        begin_joint_span(bodies, scratch, context, span, substep, 1.0)
        if effort.is_driven:
            aim_stand_ins(
                bodies,
                arcs,
                members,
                scratch.precise.ends,
                context,
                span.start,
                span.length,
                substep,
            )
        if effort.moves_surface:
            aim_surfaces(task.shapes, world, arcs, island, context, span.start, span.length)
        load_solver_bodies(bodies, members, solver.bodies, context)
        count = load_persistent(
            world, pair_ids, solver, substep, ALL if span.absorbs else NO_IMPACTS
        )
        solve_soft(
            bodies,
            members,
            solver,
            count,
            linkage,
            scratch.precise.ends,
            context,
            effort,
            substep,
            substeps,
        )
        keep_forces(world, island, solver, count, context, substep, effort.substep)
        if joints.is_heap:
            unload_ties(linkage, solver.bodies)
        if span.rebounds:
            for _ in range(2 if rebound(world, solver, count) else 0):
                sweep(solver, count, 1.0 / substep)
                if joints.is_heap:
                    sweep_ties(linkage, solver.bodies, False)
                elif joints.links > 0:
                    joints.needs_relief = True
                    solve_joints(linkage, bodies, solver.bodies)
            if joints.links > 0 and not joints.is_heap:
                joints.frames = 0.0  # the bounces are blows at the span's end
                feel_loads(linkage, bodies, 0.0)
            log_impacts(scratch.log, world, solver.rows, count, context, span.start)
        joints.has_moved = True
    else:
        unload(world, island)
    move_bodies(
        task.shapes,
        bodies,
        arcs,
        members,
        solver.bodies,
        context,
        span,
        span.has_contact,
        effort.is_driven,
    )
