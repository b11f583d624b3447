"""Takes islands through one step: from impact to impact where that is affordable."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..collision.boxes import fit_box
from ..collision.narrow import LookAhead, update_contacts
from ..collision.query import QueryScratch
from ..jit import inline, kernel, routine
from ..maths.vector import ZERO, length, put, vec
from ..shapes.tables import ShapeTables
from ..solver.flight import fly
from ..solver.forecast import forecast
from ..solver.impacts import resolve_impacts
from ..solver.log import log_impacts
from ..solver.rows import load_solver_bodies
from ..solver.sleep import note_rest, wake_dormant
from ..solver.soft_step import keep_forces, load_persistent, move_as_solved, rebound, solve_soft
from ..solver.substepping import Substepping, choose_substepping
from ..solver.tables import LOG_SHARE, LOG_SHARE_PER_BODY, Island, Log, Solver, StepContext
from ..world import tuning
from ..world.bodies import DORMANT, DYNAMIC, Bodies, body_at
from ..world.pairs import World
from .islands import Islands

_RETRIES_AT_ONE_INSTANT = 4  # an impact that outlasts these is left to the persistent solver
_WORK_PER_BODY, _WORK_PER_PAIR, _WORK_PER_PERSISTENT_CONTACT = 12, 8, 60


class Scratch(NamedTuple):
    """All that one thread writes to, besides its own islands."""

    query_scratch: QueryScratch
    solver: Solver
    log: Log


@routine
def _move(
    points: Any,
    bodies: Bodies,
    bounds: Any,
    members: Any,
    solver_bodies: Any,
    context: StepContext,
    span: float,
) -> None:
    """Bodies that no contact has touched fly exactly; the others go where the solver put them."""
    for member in members:
        body = body_at(bodies, member)
        if body.state.motion == DORMANT:
            continue
        body.state.supported = (
            body.state.motion == DYNAMIC
            and body.scratch.slot > 0
            and solver_bodies[body.scratch.slot].touched
        )
        if body.state.supported:
            move_as_solved(body, solver_bodies[body.scratch.slot], context, span)
        else:
            fly(body, span)
        body.scratch.slot = 0
        body.scratch.turned += length(vec(body.state.spin)) * span
        moved = length(vec(body.state.position) - vec(bounds[member].centre))
        body.scratch.travel = max(
            body.scratch.travel, moved + min(body.scratch.turned, 2.0) * body.model.sweep_radius
        )
        if context.use_boxes:
            fit_box(points, body)


@inline
def _divide(remaining: float, longest: float) -> float:
    """The first of the fewest equal spans that fill the time."""
    if longest >= remaining * (1.0 - 1e-9):
        return remaining
    return remaining / math.ceil(remaining / max(longest, 1e-6 * remaining))


@inline
def _solve_contacts(
    world: World,
    island: Island,
    scratch: Scratch,
    context: StepContext,
    substepping: Substepping,
    elapsed: float,
    span: float,
    rough: bool,
    exact: bool,
) -> None:
    solver, (members, pair_ids) = scratch.solver, island
    substeps = max(1, math.ceil(span / substepping.substep - 1e-6))
    substep = span / substeps
    load_solver_bodies(world.bodies, members, solver.bodies, context)
    count = load_persistent(world, pair_ids, solver, substep, rough)
    solve_soft(world.bodies, members, solver, count, context, substepping, substep, substeps)
    keep_forces(world, solver, count, context, substep, substepping)
    if not exact and not context.reflect_only:
        rebound(world, solver, count, substep)
        log_impacts(scratch.log, world, solver.rows, count, context, elapsed)


@inline
def _unload(world: World, island: Island) -> None:
    for pair_id in island.pair_ids:
        put(world.pairs[pair_id].load, ZERO)
    for member in island.members:
        world.bodies.scratch[member].slot = 0


@routine
def _step_island(
    shapes: ShapeTables,
    world: World,
    bounds: Any,
    island: Island,
    scratch: Scratch,
    context: StepContext,
) -> None:
    bodies, (members, pair_ids) = world.bodies, island
    query_scratch, solver, log = scratch
    query = query_scratch.query[0]
    substepping = choose_substepping(bodies, members, context)
    allowance = min(tuning.EXACT_WORK, tuning.EXACT_WORK_PER_BODY * len(members))
    query.work = 0
    elapsed, splits, retries, exact, current, at_once = 0.0, 0, 0, True, True, False
    while elapsed < context.duration * (1.0 - 1e-12):
        remaining = context.duration - elapsed
        if not current:
            look_ahead = LookAhead(remaining, context.use_boxes, at_once)
            update_contacts(shapes, world, query_scratch, pair_ids, look_ahead)
        current = False
        careful = exact and len(pair_ids) <= tuning.CAREFUL_PAIRS
        ahead = forecast(world, pair_ids, context, remaining, careful)
        cost = _WORK_PER_BODY * len(members) + _WORK_PER_PAIR * len(pair_ids)
        cost += _WORK_PER_PERSISTENT_CONTACT * ahead.persistent
        query.work += cost
        bounce = 1.0 if context.reflect_only else ahead.bounce
        budget = allowance * (1.0 + tuning.ELASTIC_BONUS * bounce**4) - query.work
        exact = exact and (ahead.impacts_ahead == 0 or 2 * cost * ahead.impacts_ahead <= budget)
        soon = 0.0 if exact else remaining
        if ahead.next_waking <= soon:
            wake_dormant(world, island, soon)
            continue
        strikes = ahead.impacts_now > 0 and (exact or context.reflect_only)
        if strikes and retries < _RETRIES_AT_ONE_INSTANT:
            budget = max(budget, allowance)
            query.work += resolve_impacts(world, island, solver, log, context, elapsed, budget)
            retries += 1
            continue

        rough = not exact or ahead.impacts_now > 0
        longest = ahead.valid_for
        if ahead.persistent > 0:
            longest = min(longest, substepping.longest_span)
        if exact and 4 * cost < budget:
            longest = min(longest, ahead.surprise)
        span = remaining if at_once else _divide(remaining, longest)
        if not rough:
            span = min(span, ahead.next_impact)
        if ahead.persistent > 0 or (rough and ahead.impacts_ahead > 0):
            _solve_contacts(
                world, island, scratch, context, substepping, elapsed, span, rough, exact
            )
        else:
            _unload(world, island)
        _move(shapes.points, bodies, bounds, members, solver.bodies, context, span)
        elapsed, splits, retries = elapsed + span, splits + 1, 0
        if splits >= tuning.SAFE_SPLITS and query.work > tuning.SAFE_WORK:
            exact, at_once = False, True

    for member in members:
        bodies.states[member].in_pile = not exact
        note_rest(body_at(bodies, member), context.duration)


@kernel
def step_islands(
    shapes: ShapeTables,
    world: World,
    bounds: Any,
    islands: Islands,
    chosen: Any,
    scratch: Scratch,
    context: StepContext,
) -> int:
    """Steps the chosen islands, whose contacts are current, until the log is nearly full.

    Returns how many it finished.
    """
    tally = scratch.log.tally[0]
    for done in range(len(chosen)):
        at = chosen[done]
        members = islands.members[islands.member_starts[at] : islands.member_starts[at + 1]]
        pair_ids = islands.pair_ids[islands.pair_starts[at] : islands.pair_starts[at + 1]]
        share = LOG_SHARE + LOG_SHARE_PER_BODY * len(members)
        tally.last_knot, tally.last_impact = tally.knots + share, tally.impacts + share
        if max(tally.last_knot, tally.last_impact) > len(scratch.log.knots):
            return done
        _step_island(shapes, world, bounds, Island(members, pair_ids), scratch, context)
    return len(chosen)
