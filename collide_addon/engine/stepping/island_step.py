"""Takes islands through one step: from impact to impact where that is affordable."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..collision.moving_surfaces import ease_pinches
from ..collision.narrow import LookAhead, update_contacts
from ..jit import inline, kernel, routine
from ..maths.vector import length, vec
from ..shapes.tables import ShapeTables
from ..solver import tuning
from ..solver.bracing import resume_bracing
from ..solver.effort import Effort, choose_effort, longest_precise_span
from ..solver.energy import kinetic_energy, pay_for_lifting
from ..solver.forecast import Forecast, forecast, note_passing
from ..solver.heaps import forget_ties, heap_effort, is_heap
from ..solver.impacts import resolve_impacts
from ..solver.joint_forecast import choose_pace, forecast_joints
from ..solver.joint_gathering import gather_parts, list_links, release_nodes, wake_joined
from ..solver.joint_loads import let_broken_collide
from ..solver.joint_travel import linearise
from ..solver.sleep import note_rest, wake_dormant
from ..solver.tables import LOG_SHARE, LOG_SHARE_PER_BODY, Island, StepContext
from ..world.bodies import DYNAMIC, KINEMATIC, Bodies, body_at
from ..world.pairs import World
from .growth import LEAVING, resize_members, size_stand_ins
from .islands import Islands
from .precise_spans import take_precise_span
from .spans import Scratch, Span, Task, drop_precise_forces, take_soft_span
from .stand_ins import bring_joined_stand_ins, bring_stand_ins, dismiss_stand_ins, start_span

_RETRIES_AT_ONE_INSTANT = 4  # an impact that outlasts these is left to persistent contact
_WORK_PER_BODY, _WORK_PER_PAIR, _WORK_PER_PERSISTENT_CONTACT = 12, 8, 60
_CARRIED_TURN = 0.1  # radians that a collider may turn in one soft span


class _Choice(NamedTuple):
    span: Span
    is_precise: bool
    is_routine: bool  # no impact has cut it short
    usual: float  # s; as long as its persistent contacts allow


@inline
def divide(remaining: float, longest: float) -> float:
    """The first of the fewest equal spans that fill the time."""
    if longest >= remaining * (1.0 - 1e-9):
        return remaining
    return remaining / math.ceil(remaining / max(longest, 1e-6 * remaining))


@inline
def cost_of(island: Island, ahead: Forecast) -> int:
    """Of one more span, in sphere tests."""
    cost = _WORK_PER_BODY * len(island.members) + _WORK_PER_PAIR * len(island.pair_ids)
    return cost + _WORK_PER_PERSISTENT_CONTACT * ahead.persistent


@inline
def longest_soft_span(bodies: Bodies, members: Any, effort: Effort) -> float:
    rate = 1.0 / effort.longest_span
    for member in members[: len(members) * effort.is_driven]:
        if bodies.states[member].motion == KINEMATIC:
            rate = max(rate, length(vec(bodies.states[member].spin)) / _CARRIED_TURN)
    return 1.0 / rate


@inline
def set_horizons(bodies: Bodies, members: Any, horizon: float) -> None:
    for member in members:
        bodies.states[member].horizon = horizon


@inline
def note_travel(bodies: Bodies, bounds: Any, members: Any, span: float) -> None:
    for member in members:
        body = body_at(bodies, member)
        if body.state.motion == DYNAMIC:
            body.scratch.turned += length(vec(body.state.spin)) * span
            moved = length(vec(body.state.position) - vec(bounds[member].centre))
            moved += min(body.scratch.turned, 2.0) * body.model.sweep_radius
            body.scratch.travel = max(body.scratch.travel, moved)


@routine
def _name_most_loaded(world: World, pair_ids: Any) -> None:
    """Where an island gives up on precise steps, this pair is the likeliest to give way."""
    chosen, heaviest = pair_ids[0], 0.0
    for pair_id in pair_ids:
        if length(vec(world.pairs[pair_id].load)) > heaviest:
            chosen, heaviest = pair_id, length(vec(world.pairs[pair_id].load))
    pair = world.pairs[chosen]
    note_passing(body_at(world.bodies, pair.first), body_at(world.bodies, pair.second), math.inf)


@inline
def _begin(progress: Any, effort: Effort) -> None:
    progress.elapsed, progress.caution = 0.0, math.inf
    progress.routine_work = progress.soft_spans = progress.retries = progress.failures = 0
    progress.is_current = progress.times_impacts = True
    progress.is_precise, progress.has_just_failed, progress.at_once = (
        effort.is_precise,
        False,
        False,
    )


@inline
def _look_ahead(task: Task) -> Forecast:
    _, world, _, _, scratch, context, effort = task
    progress, (members, pair_ids) = scratch.progress[0], task.island
    remaining = progress.until = context.duration - progress.elapsed
    if effort.is_driven:
        progress.until = min(
            remaining, start_span(world.bodies, task.arcs, members, context, progress.elapsed)
        )
    is_sampled = effort.is_driven
    if effort.moves_surface:
        until = resize_members(
            task.shapes, world.bodies, task.arcs, members, context, progress.elapsed, LEAVING
        )
        progress.until, is_sampled = min(progress.until, until), is_sampled or until < math.inf
    linkage = scratch.precise.linkage
    is_heaped = bool(linkage.tally[0].is_heap)
    if linkage.tally[0].breaks > 0:
        let_broken_collide(world, pair_ids, linkage)
        progress.is_current = False
    if not progress.is_current or (is_sampled and progress.elapsed > 0.0):
        horizon = min(remaining, effort.longest_span) if is_heaped else remaining
        look_ahead = LookAhead(horizon, context.use_boxes, bool(progress.at_once) or is_heaped)
        update_contacts(task.shapes, world, scratch.query, pair_ids, look_ahead)
    progress.is_current = False
    if effort.moves_surface:
        ease_pinches(task.shapes, world, members, pair_ids)
    careful = progress.times_impacts and len(pair_ids) <= tuning.CAREFUL_PAIRS
    ahead = forecast(world, pair_ids, context, remaining, careful)
    if linkage.tally[0].links == 0 or is_heaped:
        return ahead
    if not linkage.tally[0].is_measured:
        linearise(linkage, world.bodies, scratch.precise.ends, False, 0.0)
    linkage.tally[0].is_measured = False
    may_jerk = progress.elapsed == 0.0 and progress.retries == 0
    return forecast_joints(
        linkage, world.bodies, scratch.solver.bodies, ahead, context, remaining, may_jerk
    )


@inline
def _weigh_impacts(task: Task, ahead: Forecast, cost: int) -> None:
    """Gives up timing impacts once those ahead would take more work than is left."""
    _, _, _, _, scratch, context, effort = task
    progress, query = scratch.progress[0], scratch.query.query[0]
    query.work += cost
    bonus = tuning.ELASTIC_BONUS * (1.0 if context.reflect_only else ahead.bounce) ** 4
    bonus += tuning.BREAKING_BONUS * scratch.precise.linkage.tally[0].can_break
    progress.budget = effort.impact_work * (1.0 + bonus) - (query.work - progress.routine_work)
    if ahead.impacts_ahead > 0 and 2 * cost * ahead.impacts_ahead > progress.budget:
        progress.times_impacts = False


@inline
def _resolve_now(task: Task, ahead: Forecast) -> bool:
    """Wakes the dormant bodies that are hit, or else resolves impacts. False if there are none."""
    _, world, _, island, scratch, context, _ = task
    progress = scratch.progress[0]
    soon = 0.0 if progress.times_impacts else context.duration - progress.elapsed
    linkage = scratch.precise.linkage
    has_woken = linkage.tally[0].dormant > 0 and wake_joined(world, island, linkage, soon)
    if has_woken or ahead.next_waking <= soon:
        wake_dormant(world, island, soon)
        return True
    is_struck = ahead.impacts_now > 0 and (progress.times_impacts or context.reflect_only)
    if not is_struck or progress.retries >= _RETRIES_AT_ONE_INSTANT:
        return False
    scratch.query.query[0].work += resolve_impacts(
        world,
        island,
        scratch.solver,
        scratch.precise.newton,
        linkage,
        scratch.log,
        context,
        progress.is_precise,
        progress.elapsed,
        max(progress.budget, task.effort.impact_work),
    )
    progress.retries += 1
    return True


@inline
def _choose_span(task: Task, ahead: Forecast, cost: int) -> _Choice:
    _, world, _, island, scratch, context, effort = task
    progress, linkage = scratch.progress[0], scratch.precise.linkage
    if linkage.tally[0].is_heap:
        seconds = divide(progress.until, longest_soft_span(world.bodies, island.members, effort))
        linkage.tally[0].usual = effort.substep
        return _Choice(Span(progress.elapsed, seconds, True, True, True), False, True, seconds)
    timed = progress.times_impacts
    absorbs = not timed or ahead.impacts_now > 0
    has_contact = ahead.persistent > 0 or (absorbs and ahead.impacts_ahead > 0)
    is_precise = progress.is_precise and (timed or effort.is_fragile)
    is_precise = is_precise and not (ahead.overlapping or progress.has_just_failed)
    usual = progress.caution
    if is_precise and has_contact:
        usual = min(usual, longest_precise_span(world, island.pair_ids, effort))
    elif ahead.persistent > 0:
        usual = min(usual, longest_soft_span(world.bodies, island.members, effort))
    if linkage.tally[0].links > 0:
        pace = choose_pace(linkage, world.bodies, context, len(island.members) + ahead.persistent)
        usual, has_contact = min(usual, pace.precise if is_precise else pace.soft), True
    usual = max(usual, tuning.SHORTEST_PRECISE_STEP * context.duration / effort.stretch)
    longest = min(usual, ahead.valid_for)
    if timed and 4 * cost < progress.budget:
        longest = min(longest, ahead.surprise)
    whole = progress.until if progress.at_once else divide(progress.until, longest)
    seconds = whole if absorbs else min(whole, ahead.next_impact)
    span = Span(
        progress.elapsed, seconds, has_contact, absorbs, not (timed or context.reflect_only)
    )
    return _Choice(span, is_precise, seconds == whole, usual)


@inline
def _advance_precisely(task: Task, choice: _Choice) -> float:
    world, island, scratch = task.world, task.island, task.scratch
    progress, query, span = scratch.progress[0], scratch.query.query[0], choice.span
    set_horizons(world.bodies, island.members, min(2.0 * choice.usual, task.context.duration))
    usual = min(choice.usual, progress.until)
    taken = take_precise_span(task, span, usual)
    progress.is_current, progress.has_just_failed = taken > 0.0, taken == 0.0
    if taken == 0.0:
        progress.caution, progress.failures = tuning.RETAKE**3 * span.length, progress.failures + 1
    else:
        progress.caution = 2.0 * (taken if taken < span.length else progress.caution)
    if (
        progress.failures >= tuning.MOST_FAILURES
        or query.work >= tuning.SAFE_PRECISE_WORK * task.effort.stretch
    ):
        if len(island.pair_ids) > 0:
            _name_most_loaded(world, island.pair_ids)
        progress.is_precise, progress.caution = False, math.inf
        query.work = progress.routine_work = progress.soft_spans = 0
    return taken


@inline
def _advance_softly(task: Task, span: Span) -> None:
    world, island, scratch = task.world, task.island, task.scratch
    progress = scratch.progress[0]
    drop_precise_forces(world, island)
    set_horizons(world.bodies, island.members, math.inf)
    take_soft_span(task, span)
    progress.soft_spans += 1
    progress.caution, progress.has_just_failed = 2.0 * progress.caution, False
    is_long = progress.soft_spans >= tuning.SAFE_SPLITS * task.effort.stretch
    if is_long and scratch.query.query[0].work > tuning.SAFE_WORK:
        progress.times_impacts, progress.at_once = False, True


@routine
def _step_island(
    shapes: ShapeTables,
    world: World,
    bounds: Any,
    arcs: Any,
    island: Island,
    scratch: Scratch,
    context: StepContext,
) -> None:
    progress, query = scratch.progress[0], scratch.query.query[0]
    effort, query.work = choose_effort(world, island, context), 0
    joints = scratch.precise.linkage.tally[0]
    joints.is_heap = is_heap(scratch.precise.linkage, world.bodies, island.members, context)
    if joints.is_heap:
        effort = heap_effort(effort, world.bodies, island.members, context)
    else:
        forget_ties(scratch.precise.linkage)
    task = Task(shapes, world, arcs, island, scratch, context, effort)
    _begin(progress, effort)
    progress.times_impacts = not joints.is_heap
    progress.is_current = not joints.is_heap or effort.longest_span == context.duration
    kinetic = kinetic_energy(world.bodies, island.members) if effort.is_precise else 0.0
    while progress.elapsed < context.duration * (1.0 - 1e-12):
        work_before = query.work
        ahead = _look_ahead(task)
        cost = cost_of(island, ahead)
        _weigh_impacts(task, ahead, cost)
        if _resolve_now(task, ahead):
            continue
        choice = _choose_span(task, ahead, cost)
        taken = choice.span.length
        if choice.is_precise:
            taken = _advance_precisely(task, choice)
            progress.routine_work += max(query.work - work_before, 0) * choice.is_routine
        else:
            _advance_softly(task, choice.span)
        note_travel(world.bodies, bounds, island.members, taken)
        progress.elapsed, progress.retries = progress.elapsed + taken, 0
    is_worked_on = (
        effort.is_driven or effort.moves_surface or scratch.precise.linkage.tally[0].links > 0
    )
    if progress.is_precise and progress.soft_spans == 0 and not is_worked_on:
        pay_for_lifting(world.bodies, bounds, island.members, kinetic)
    for member in island.members:
        world.bodies.states[member].in_pile = not progress.times_impacts
        note_rest(body_at(world.bodies, member), context.duration, bool(joints.is_heap))


@kernel
def step_islands(
    shapes: ShapeTables,
    world: World,
    bounds: Any,
    arcs: Any,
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
        island = Island(members, pair_ids)
        linkage, spares = scratch.precise.linkage, scratch.members
        list_links(linkage, world.bodies, members)
        if len(arcs) > 0:
            island = bring_stand_ins(world, island, scratch.first_spare, spares)
            island = bring_joined_stand_ins(
                world.bodies, island, linkage, scratch.first_spare, spares
            )
        if context.has_moving_surfaces:
            size_stand_ins(shapes, world.bodies, bounds, arcs, island.members, context)
        if linkage.tally[0].links > 0:
            gather_parts(linkage, world.bodies, island.members, scratch.precise.ends)
            resume_bracing(linkage, world.bodies, scratch.solver.bodies)
        _step_island(shapes, world, bounds, arcs, island, scratch, context)
        release_nodes(linkage, world.bodies)
        if len(arcs) > 0:
            dismiss_stand_ins(world, island)
    return len(chosen)
