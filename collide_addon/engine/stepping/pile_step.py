"""Takes large islands through one step by the soft step, in lanes and on many threads."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, kernel, routine
from ..maths.structs import as_int
from ..piles import crew
from ..piles.colouring import Layout, arrange, has_room
from ..piles.stiffness import pile_substep, stiffening_after, within_bounds
from ..piles.tables import LINKS_PER_BLOCK
from ..piles.unloading import log_bundle
from ..solver import tuning
from ..solver.effort import Effort, choose_effort
from ..solver.forecast import Forecast
from ..solver.sleep import wake_dormant
from ..solver.tables import LOG_SHARE, LOG_SHARE_PER_BODY, Island, Log
from . import pile_stages as stages
from .island_step import cost_of, divide, longest_soft_span, set_horizons
from .islands import Islands
from .pile_stages import Site, is_last, run
from .spans import drop_precise_forces
from .stand_ins import aim_stand_ins, bring_stand_ins, dismiss_stand_ins, start_span

_REBOUND_SWEEPS = 3


@inline
def _blocks_of(plan: Any) -> int:
    return int((plan.pair_count + LINKS_PER_BLOCK - 1) // LINKS_PER_BLOCK)


@routine
def _look_ahead(site: Site) -> Forecast:
    plan = site.pile.plan[0]
    run(site, stages.SURVEY, _blocks_of(plan), 0)
    valid_for = next_waking = math.inf
    bounce, impacts, persistent = 0.0, 0, 0
    for outlook in site.pile.outlooks[: _blocks_of(plan)]:
        valid_for, next_waking = (
            min(valid_for, outlook.valid_for),
            min(next_waking, outlook.next_waking),
        )
        bounce, impacts = bounce + outlook.bounce, impacts + outlook.impacts_ahead
        persistent += outlook.persistent
    bounce /= max(impacts, 1)
    return Forecast(valid_for, 0.0, 0.0, 0, impacts, bounce, persistent, False, next_waking)


@inline
def _can_time_impacts(island: Island, effort: Effort, ahead: Forecast) -> bool:
    budget = effort.impact_work * (1.0 + tuning.ELASTIC_BONUS * ahead.bounce**4)
    cost = cost_of(island, ahead)
    return ahead.impacts_ahead > 0 and 2 * cost * ahead.impacts_ahead <= budget - cost


@inline
def _plan_span(site: Site, island: Island, effort: Effort, ahead: Forecast, until: float) -> None:
    plan, context, bodies = site.pile.plan[0], site.context, site.world.bodies
    span, stand_ins = plan.span, island.members[plan.span.free_count :]
    usual = longest_soft_span(bodies, stand_ins, effort) if ahead.persistent > 0 else math.inf
    usual = max(usual, tuning.SHORTEST_PRECISE_STEP * context.duration / effort.stretch)
    span.length = until if plan.at_once else divide(until, min(usual, ahead.valid_for))
    plan.stiffening = within_bounds(plan.stiffening, as_int(span.free_count))
    span.usual_substep = pile_substep(effort, plan.stiffening)
    span.substep = span.length / max(1, math.ceil(span.length / span.usual_substep - 1e-6))
    span.ease_apart = effort.ease_apart
    span.mass_unit = 1.0 / bodies.models[island.members[0]].inverse_mass
    plan.impacts += ahead.impacts_ahead
    plan.spans += 1
    plan.at_once = plan.spans >= tuning.SAFE_SPLITS * effort.stretch


@routine
def _solve(site: Site, layout: Layout, log: Log, rows: Any) -> None:
    pile, plan, span = site.pile, site.pile.plan[0], site.pile.plan[0].span
    colours, bundles, _ = layout
    members = as_int(span.member_count)
    span.is_rebounding = False
    run(site, stages.LOAD_BODIES, members, 0)
    run(site, stages.LOAD_BUNDLES, bundles, 0)
    for done in range(round(span.length / span.substep)):
        span.eased = span.ease_apart * span.substep * (done + 1)
        span.carried_for = span.substep * (1.0 if done else 0.5)
        run(site, stages.ACCELERATE, members // 2 + 1, 0)
        if done == 0:
            run(site, stages.WARM_START, bundles, colours)
        if span.is_driven:
            run(site, stages.CARRY, bundles, 0)
        run(site, stages.SPRINGS, bundles, colours)
        run(site, stages.ADVANCE, members // 2 + 1, 0)
        run(site, stages.RIGID, bundles, colours)
    run(site, stages.KEEP_FORCES, bundles, colours)
    if is_last(plan.elapsed + span.length, site.context):
        heads, impacts = pile.bundles.heads[:bundles], as_int(plan.impacts)
        plan.stiffening = stiffening_after(heads, plan.stiffening, impacts)
    for head in pile.bundles.heads[:bundles]:
        span.is_rebounding |= head.is_struck
    for _ in range(_REBOUND_SWEEPS * span.is_rebounding):
        run(site, stages.RIGID, bundles, colours)
    for bundle in range(bundles):
        if pile.bundles.heads[bundle].is_struck:
            links = pile.colours.links
            log_bundle(
                log, site.world, links, pile.bundles, bundle, rows, span, site.context, plan.elapsed
            )
    run(site, stages.MOVE, members, 0)


@inline
def _begin(site: Site, island: Island, first_spare: int) -> None:
    pile, plan = site.pile, site.pile.plan[0]
    plan.span.free_count = count = len(island.members)
    (models, states, _), total, plan.is_jointed, plan.was_precise = (
        site.world.bodies,
        0.0,
        False,
        False,
    )
    for i in range(count):
        pile.members[i] = member = island.members[i]
        total += states[member].stiffening
        plan.was_precise |= states[member].horizon < math.inf
        plan.is_jointed |= models[member].last_joint_end > 0
    plan.stiffening = total / count
    if len(site.arcs) > 0:
        count = len(bring_stand_ins(site.world, island, first_spare, pile.members).members)
    for i in range(count):
        pile.slots[pile.members[i]] = i + 1
    for i in range(len(island.pair_ids)):
        pile.pair_ids[i] = island.pair_ids[i]
    plan.span.member_count, plan.span.is_driven = count, count > len(island.members)
    plan.pair_count, plan.spans, plan.elapsed = len(island.pair_ids), 0, 0.0
    plan.is_current, plan.at_once, plan.impacts = False, False, 0


@inline
def _step_pile(site: Site, island: Island, ends: Any, log: Log, rows: Any) -> bool:
    """False if the island is better off with precise steps, or with its impacts timed."""
    world, context, pile, plan = site.world, site.context, site.pile, site.pile.plan[0]
    span, stand_ins = plan.span, island.members[plan.span.free_count :]
    effort = choose_effort(world, island, context)
    while not is_last(plan.elapsed, context):
        if not plan.lacks_room:
            remaining = context.duration - plan.elapsed
            until = start_span(world.bodies, site.arcs, stand_ins, context, plan.elapsed)
            ahead = _look_ahead(site)
            if plan.spans == 0 and not plan.is_current:
                if effort.is_precise or plan.is_jointed or _can_time_impacts(island, effort, ahead):
                    return False
                if plan.was_precise:
                    drop_precise_forces(world, island)
                    set_horizons(world.bodies, island.members, math.inf)
            plan.is_current = ahead.next_waking <= remaining
            if plan.is_current:
                wake_dormant(world, island, remaining)
                continue
            _plan_span(site, island, effort, ahead, min(until, remaining))
            aim_stand_ins(
                world.bodies,
                site.arcs,
                stand_ins,
                ends,
                context,
                plan.elapsed,
                span.length,
                span.substep,
            )
        layout = arrange(pile.colours, pile.bundles, _blocks_of(plan), as_int(span.free_count))
        plan.bundles, plan.points = layout.bundles, layout.points
        plan.lacks_room = not has_room(pile.bundles, layout)
        if plan.lacks_room:
            break
        _solve(site, layout, log, rows)
        plan.elapsed += span.length
    return True


@kernel
def step_piles(
    site: Site,
    islands: Islands,
    chosen: Any,
    declined: Any,
    log: Log,
    rows: Any,
    ends: Any,
    first_spare: int,
) -> int:
    """Steps the chosen islands until the log or the bundles are full. Returns how many it finished.

    It marks those that it leaves to `step_islands`, and their contacts are then current. Any
    thread but 0 helps that one until the crew is dismissed.
    """
    pile, plan, tally = site.pile, site.pile.plan[0], log.tally[0]
    while site.thread > 0 and crew.await_share(pile.crew, site.thread):
        stages.take_part(site, 0)
    for done in range(len(chosen)):
        at = chosen[done]
        members = islands.members[islands.member_starts[at] : islands.member_starts[at + 1]]
        pair_ids = islands.pair_ids[islands.pair_starts[at] : islands.pair_starts[at + 1]]
        if not plan.lacks_room:
            tally.last_impact = tally.impacts + LOG_SHARE + LOG_SHARE_PER_BODY * len(members)
            if tally.last_impact > len(log.impacts):
                return done
            _begin(site, Island(members, pair_ids), first_spare)
        island = Island(pile.members[: plan.span.member_count], pair_ids)
        declined[at] = not _step_pile(site, island, ends, log, rows)
        if plan.lacks_room:
            return done
        for member in island.members:
            pile.slots[member] = 0
        if plan.span.is_driven:
            dismiss_stand_ins(site.world, island)
    return len(chosen)
