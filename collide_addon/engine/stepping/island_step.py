"""Takes islands through one step: from impact to impact where that is affordable."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..collision.boxes import fit_box
from ..collision.narrow import Outlook, update_contacts
from ..collision.tables import DORMANT, FREE, Geometry, Workbench, World
from ..jit import kernel, routine
from ..maths.vector import ZERO, length, put, vec
from ..solver import tuning
from ..solver.flight import fly
from ..solver.forecast import forecast
from ..solver.impacts import resolve_impacts
from ..solver.log import log_impacts
from ..solver.pace import pace_of
from ..solver.rows import load_movers
from ..solver.sleep import note_rest, rouse
from ..solver.soft_step import keep_forces, load_lasting, move_as_solved, rebound, solve_lasting
from ..solver.tables import LOG_SHARE, LOG_SHARE_PER_BODY, Island, Log, Rules, Solver
from .islands import Islands

_RETRIES_AT_ONE_INSTANT = 4  # an impact that outlasts these is left to the lasting solver
_WORK_PER_BODY, _WORK_PER_PAIR, _WORK_PER_LASTING_CONTACT = 12, 8, 60


class Scratch(NamedTuple):
    """All that one thread writes to, besides its own islands."""

    workbench: Workbench
    solver: Solver
    log: Log


@routine
def _move(
    points: Any, bodies: Any, bounds: Any, members: Any, movers: Any, rules: Rules, span: float
) -> None:
    """Bodies that no contact has touched fly exactly; the others go where the solver put them."""
    for member in members:
        body = bodies[member]
        if body.state == DORMANT:
            continue
        body.supported = body.state == FREE and body.slot > 0 and movers[body.slot].touched
        if body.supported:
            move_as_solved(body, movers[body.slot], rules, span)
        else:
            fly(body, span)
        body.slot = 0
        body.turned += length(vec(body.spin)) * span
        moved = length(vec(body.position) - vec(bounds[member].centre))
        body.travel = max(body.travel, moved + min(body.turned, 2.0) * body.swing)
        if rules.use_boxes:
            fit_box(points, body)


@kernel
def step_islands(
    geometry: Geometry,
    world: World,
    bounds: Any,
    islands: Islands,
    chosen: Any,
    scratch: Scratch,
    rules: Rules,
) -> int:
    """Steps the chosen islands, whose contacts are current, until the log is nearly full.

    Returns how many it finished.
    """
    bodies, pairs, _ = world
    workbench, solver, log = scratch
    bench, tally = workbench.bench[0], log.tally[0]
    for done in range(len(chosen)):
        at = chosen[done]
        members = islands.members[islands.member_starts[at] : islands.member_starts[at + 1]]
        links = islands.links[islands.link_starts[at] : islands.link_starts[at + 1]]
        share = LOG_SHARE + LOG_SHARE_PER_BODY * len(members)
        tally.last_knot, tally.last_impact = tally.knots + share, tally.impacts + share
        if max(tally.last_knot, tally.last_impact) > len(log.knots):
            return done

        island = Island(members, links)
        pace = pace_of(bodies, members, rules)
        allowance = min(tuning.EXACT_WORK, tuning.EXACT_WORK_PER_BODY * len(members))
        bench.work = 0
        elapsed, splits, retries, exact, current, at_once = 0.0, 0, 0, True, True, False
        while elapsed < rules.duration * (1.0 - 1e-12):
            remaining = rules.duration - elapsed
            if not current:
                outlook = Outlook(remaining, rules.use_boxes, at_once)
                update_contacts(geometry, world, workbench, links, outlook)
            current = False
            ahead = forecast(
                world, links, rules, remaining, exact and len(links) <= tuning.CAREFUL_PAIRS
            )
            cost = _WORK_PER_BODY * len(members) + _WORK_PER_PAIR * len(links)
            cost += _WORK_PER_LASTING_CONTACT * ahead.lasting
            bench.work += cost
            bounce = 1.0 if rules.reflect_only else ahead.bounce
            budget = allowance * (1.0 + tuning.ELASTIC_BONUS * bounce**4) - bench.work
            exact = exact and (ahead.strikes_ahead == 0 or 2 * cost * ahead.strikes_ahead <= budget)
            soon = 0.0 if exact else remaining
            if ahead.rousing <= soon:
                rouse(world, island, soon)
                continue
            strikes = ahead.strikes_now > 0 and (exact or rules.reflect_only)
            if strikes and retries < _RETRIES_AT_ONE_INSTANT:
                budget = max(budget, allowance)
                bench.work += resolve_impacts(world, island, solver, log, rules, elapsed, budget)
                retries += 1
                continue

            rough = not exact or ahead.strikes_now > 0
            longest = min(ahead.trusted, pace.longest_span) if ahead.lasting > 0 else ahead.trusted
            if exact and 4 * cost < budget:
                longest = min(longest, ahead.surprise)
            span = remaining
            if not at_once and longest < remaining * (1.0 - 1e-9):
                span = remaining / math.ceil(remaining / max(longest, 1e-6 * remaining))
            if not rough:
                span = min(span, ahead.next_strike)

            if ahead.lasting > 0 or (rough and ahead.strikes_ahead > 0):
                substeps = max(1, math.ceil(span / pace.substep - 1e-6))
                substep = span / substeps
                load_movers(bodies, members, solver.movers, rules)
                count = load_lasting(world, links, solver, substep, rough)
                solve_lasting(bodies, members, solver, count, rules, pace, substep, substeps)
                keep_forces(world, solver, count, rules, substep, pace)
                if not exact and not rules.reflect_only:
                    rebound(world, solver, count, substep)
                    log_impacts(log, world, solver.rows, count, rules, elapsed)
            else:
                for link in links:
                    put(pairs[link].load, ZERO)
                for member in members:
                    bodies[member].slot = 0
            _move(geometry.points, bodies, bounds, members, solver.movers, rules, span)
            elapsed, splits, retries = elapsed + span, splits + 1, 0
            if splits >= tuning.SAFE_SPLITS and bench.work > tuning.SAFE_WORK:
                exact, at_once = False, True

        for member in members:
            bodies[member].crowded = not exact
            note_rest(bodies[member], rules.duration)
    return len(chosen)
