"""Takes large islands through one step by the soft step, in lanes and on many threads."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..collision.pinches import find_pinches
from ..jit import inline, kernel, routine
from ..maths.structs import as_int
from ..piles import crew
from ..piles.colouring import Layout, arrange, has_room
from ..piles.roster import Candidates, call_roll, clear_roll
from ..piles.sleepers import wake_disturbed
from ..piles.stiffness import pile_substep, stiffening_after, within_bounds
from ..piles.tables import LINKS_PER_BLOCK
from ..piles.unloading import log_bundles
from ..solver import tuning
from ..solver.effort import Effort, choose_effort
from ..solver.forecast import Forecast
from ..solver.sleep import wake_dormant
from ..solver.tables import LOG_SHARE, LOG_SHARE_PER_BODY, Island, Log
from . import pile_stages as stages
from .growth import LEAVING, resize_members, size_stand_ins
from .island_step import cost_of, divide, longest_soft_span, set_horizons
from .islands import Islands
from .pile_stages import Site, is_last, run
from .spans import drop_precise_forces
from .stand_ins import aim_stand_ins, bring_stand_ins, dismiss_stand_ins, start_span

_REBOUND_SWEEPS = 3
_MANY_UNSETTLED = 0.25  # share of the blocks of pairs, that hold an overlap yet to be eased
_FEWEST_SHARED_POINTS = 1200  # bundles of them; a shorter sweep is over before threads have met


class Desk(NamedTuple):
    """The leader's own scratch."""

    log: Log
    rows: np.ndarray
    ends: np.ndarray
    members: np.ndarray  # of the island, and then its stand-ins
    first_spare: int


class _Task(NamedTuple):
    island: Island  # with its stand-ins
    candidates: Candidates
    stand_ins: np.ndarray
    effort: Effort


@inline
def _blocks_of(site: Site) -> int:
    return int((site.pile.roster.counts[0].pairs + LINKS_PER_BLOCK - 1) // LINKS_PER_BLOCK)


@routine
def _enrol(site: Site, task: _Task, may_sleep: bool) -> None:
    roster, plan = site.pile.roster, site.pile.plan[0]
    call_roll(roster, site.world.bodies, task.candidates, task.stand_ins, may_sleep)
    awake, plan.stiffening = roster.counts[0].awake, roster.counts[0].stiffening
    plan.span.free_count, plan.span.member_count = awake, awake + len(task.stand_ins)
    plan.span.mass_unit = 1.0 / site.world.bodies.models[task.island.members[0]].inverse_mass
    plan.has_sleepers, plan.is_current = awake < len(task.candidates.members), False


@inline
def _look_ahead(site: Site, task: _Task) -> Forecast:
    run(site, stages.SURVEY, _blocks_of(site), 0)
    valid_for = waking = math.inf
    bounce, impacts, unsettled = 0.0, 0, 0
    persistent = len(task.island.pair_ids) - site.pile.roster.counts[0].pairs  # asleep
    for outlook in site.pile.outlooks[: _blocks_of(site)]:
        valid_for, waking = min(valid_for, outlook.valid_for), min(waking, outlook.next_waking)
        bounce, impacts = bounce + outlook.bounce, impacts + outlook.impacts_ahead
        persistent, unsettled = persistent + outlook.persistent, unsettled + outlook.overlapping
    bounce /= max(impacts, 1)
    overlapping = unsettled > _MANY_UNSETTLED * _blocks_of(site)
    return Forecast(valid_for, 0.0, 0.0, 0, impacts, bounce, persistent, overlapping, waking)


@inline
def _can_time_impacts(task: _Task, ahead: Forecast) -> bool:
    budget = task.effort.impact_work * (1.0 + tuning.ELASTIC_BONUS * ahead.bounce**4)
    cost = cost_of(task.island, ahead)
    return ahead.impacts_ahead > 0 and 2 * cost * ahead.impacts_ahead <= budget - cost


@inline
def _resize(site: Site, island: Island, is_needed: bool, span: float) -> float:
    members, elapsed = island.members[: len(island.members) * is_needed], site.pile.plan[0].elapsed
    return resize_members(
        site.shapes, site.world.bodies, site.arcs, members, site.context, elapsed, span
    )


@inline
def _plan_span(site: Site, task: _Task, ends: Any, ahead: Forecast, until: float) -> None:
    plan, context, bodies, effort = site.pile.plan[0], site.context, site.world.bodies, task.effort
    usual = longest_soft_span(bodies, task.stand_ins, effort) if ahead.persistent > 0 else math.inf
    usual = max(usual, tuning.SHORTEST_PRECISE_STEP * context.duration / effort.stretch)
    span, seconds = plan.span, until if plan.at_once else divide(until, min(usual, ahead.valid_for))
    plan.stiffening = within_bounds(plan.stiffening, len(task.candidates.members))
    span.length, span.usual_substep = seconds, pile_substep(effort, plan.stiffening)
    span.substep = seconds / max(1, math.ceil(seconds / span.usual_substep - 1e-6))
    span.ease_apart, span.is_driven = effort.ease_apart, effort.is_driven
    span.damping_ratio = tuning.BRISK_DAMPING_RATIO if context.use_boxes else tuning.DAMPING_RATIO
    span.moves_surface, span.use_boxes = effort.moves_surface, context.use_boxes
    span.eases_all = ahead.overlapping
    plan.impacts += ahead.impacts_ahead
    plan.spans += 1
    plan.at_once = plan.spans >= tuning.SAFE_SPLITS * effort.stretch
    aim_stand_ins(
        bodies, site.arcs, task.stand_ins, ends, context, plan.elapsed, seconds, span.substep
    )
    _resize(site, task.island, effort.moves_surface, seconds)


@inline
def _solve(site: Site, layout: Layout) -> None:
    plan, (colours, bundles, points) = site.pile.plan[0], layout
    span, members = plan.span, as_int(plan.span.member_count)
    span.is_rebounding, plan.shares_sweeps = False, points >= _FEWEST_SHARED_POINTS
    run(site, stages.LOAD_BODIES, as_int(site.pile.roster.counts[0].listed), 0)
    run(site, stages.LOAD_BUNDLES, bundles, colours)
    for done in range(round(span.length / span.substep)):
        span.eased = span.ease_apart * span.substep * (done + 1)
        span.carried_for = span.substep * (1.0 if done else 0.5)
        run(site, stages.ACCELERATE, members // 2 + 1, 0)
        if done == 0:
            run(site, stages.WARM_START, bundles, colours)
        if span.is_driven or span.moves_surface:
            run(site, stages.CARRY, bundles, colours)
        run(site, stages.SPRINGS, bundles, colours)
        run(site, stages.ADVANCE, members // 2 + 1, 0)
        run(site, stages.RIGID, bundles, colours)


@inline
def _finish_span(site: Site, desk: Desk, layout: Layout) -> None:
    pile, plan, (colours, bundles, _) = site.pile, site.pile.plan[0], layout
    span, heads = plan.span, pile.bundles.heads[:bundles]
    run(site, stages.KEEP_FORCES, bundles, colours)
    # A change in only the part that is awake would shift its loads, and wake the rest.
    if is_last(plan.elapsed + span.length, site.context) and not plan.has_sleepers:
        plan.stiffening = stiffening_after(heads, plan.stiffening, as_int(plan.impacts))
    for head in heads:
        span.is_rebounding |= head.is_struck
    for _ in range(_REBOUND_SWEEPS * span.is_rebounding):
        run(site, stages.RIGID, bundles, colours)
    links, context, elapsed = pile.colours.links, site.context, plan.elapsed
    log_bundles(
        desk.log, site.world, links, pile.bundles, bundles, desk.rows, span, context, elapsed
    )
    run(site, stages.MOVE, as_int(span.member_count), 0)
    plan.elapsed += span.length


@inline
def _prepare_span(site: Site, desk: Desk, task: _Task) -> bool:
    """False if the island is better off with precise steps, or with its impacts timed."""
    world, context, plan = site.world, site.context, site.pile.plan[0]
    remaining = context.duration - plan.elapsed
    until = start_span(world.bodies, site.arcs, task.stand_ins, context, plan.elapsed)
    until = min(until, _resize(site, task.island, task.effort.moves_surface, LEAVING))
    if task.effort.moves_surface:  # by the last contacts, since the survey goes on to use them
        find_pinches(world, task.island.members, task.island.pair_ids)
    while True:
        ahead = _look_ahead(site, task)
        if plan.spans == 0 and not plan.is_current:
            if task.effort.is_precise or _can_time_impacts(task, ahead):
                return False
            if site.pile.roster.counts[0].was_precise:
                drop_precise_forces(world, task.island)
                set_horizons(world.bodies, task.island.members, math.inf)
        plan.is_current = ahead.next_waking <= remaining
        if not plan.is_current:
            _plan_span(site, task, desk.ends, ahead, min(until, remaining))
            return True
        wake_dormant(world, task.island, remaining)


@inline
def _step_pile(site: Site, desk: Desk, task: _Task) -> bool:
    """False if it declines. If it lacks room, it goes on from there when it is called again."""
    pile, plan = site.pile, site.pile.plan[0]
    if not plan.lacks_room:
        plan.spans, plan.impacts, plan.elapsed, plan.at_once = 0, 0, 0.0, False
        _enrol(site, task, not task.effort.is_precise)
    while not is_last(plan.elapsed, site.context):
        if not (plan.lacks_room or _prepare_span(site, desk, task)):
            return False
        layout = arrange(pile.colours, pile.bundles, _blocks_of(site), as_int(plan.span.free_count))
        plan.bundles, plan.points = layout.bundles, layout.points
        plan.lacks_room = not has_room(pile.bundles, layout)
        if plan.lacks_room:
            break
        _solve(site, layout)
        links = pile.colours.links
        if plan.has_sleepers and wake_disturbed(
            site.world, links, pile.bundles, layout.bundles, plan.span
        ):
            _enrol(site, task, False)  # and take the span again
        else:
            _finish_span(site, desk, layout)
    return True


@kernel
def step_piles(site: Site, desk: Desk, islands: Islands, chosen: Any, declined: Any) -> int:
    """Steps the chosen islands until the log or the bundles are full. Returns how many it finished.

    It marks those that it leaves to `step_islands`, and their contacts are then current. Any
    thread but 0 helps that one until the crew is dismissed.
    """
    while site.thread > 0 and crew.await_share(site.pile.crew, site.thread):
        stages.take_part(site, 0)
    for done in range(len(chosen)):
        at, plan, tally = chosen[done], site.pile.plan[0], desk.log.tally[0]
        members = islands.members[islands.member_starts[at] : islands.member_starts[at + 1]]
        pairs = slice(islands.pair_starts[at], islands.pair_starts[at + 1])
        island = Island(members, islands.pair_ids[pairs])
        if not plan.lacks_room:
            tally.last_impact = tally.impacts + LOG_SHARE + LOG_SHARE_PER_BODY * len(members)
            if tally.last_impact > len(desk.log.impacts):
                return done
            plan.island_size = len(members)
            if len(site.arcs) > 0:
                plan.island_size = len(
                    bring_stand_ins(site.world, island, desk.first_spare, desk.members).members
                )
        if len(site.arcs) > 0:
            island = Island(desk.members[: plan.island_size], island.pair_ids)
        candidates = Candidates(
            members, island.pair_ids, islands.pair_keys[pairs], islands.can_sleep
        )
        stand_ins = island.members[len(members) :]
        if site.context.has_moving_surfaces and not plan.lacks_room:
            size_stand_ins(
                site.shapes, site.world.bodies, site.bounds, site.arcs, island.members, site.context
            )
        task = _Task(island, candidates, stand_ins, choose_effort(site.world, island, site.context))
        declined[at] = not _step_pile(site, desk, task)
        if plan.lacks_room:
            return done
        clear_roll(site.pile.roster)
        if len(stand_ins) > 0:
            dismiss_stand_ins(site.world, island)
    return len(chosen)
