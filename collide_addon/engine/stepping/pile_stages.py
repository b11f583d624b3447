"""The stages of a pile's span, each a range of items that any thread may take a block of."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..collision.narrow import LookAhead, update_contacts
from ..collision.query import QueryScratch
from ..jit import inline, routine
from ..maths.lanes import prefetch, prefetch_to_write, size_through
from ..maths.structs import FLAG, INDEX, REAL, as_int, record
from ..maths.vector import ZERO, Vec, put
from ..piles import crew, sweeps
from ..piles.cuboid_pairs import CuboidScratch, update_cuboids
from ..piles.loading import CONTACT_SIZE, list_links, load_bundles, load_motions
from ..piles.roster import Roster
from ..piles.tables import ENDS, LINK, LINKS_PER_BLOCK, SPAN, Bundles, Colours, Motions
from ..piles.unloading import keep_forces
from ..shapes.tables import ShapeTables
from ..solver.forecast import forecast
from ..solver.rows import load_solver_bodies
from ..solver.sleep import note_rest
from ..solver.tables import StepContext
from ..world.bodies import BODY_SCRATCH, BODY_STATE, MODEL, Bodies, body_at
from ..world.pairs import PAIR, World, contacts_of
from .island_step import note_travel
from .spans import Span, move_bodies

SURVEY, LOAD_BODIES, LOAD_BUNDLES, KEEP_FORCES, MOVE = range(5)
ACCELERATE, WARM_START, CARRY, SPRINGS, ADVANCE, RIGID = range(5, 11)  # those of a substep
_BLOCK_SIZES = (1, 64, 2, 2, 64, 128, 6, 6, 6, 128, 6)  # items, for each stage
_FEWEST_BLOCKS = 3  # that are worth sharing
# Bytes to prefetch.
_PAIR_SIZE, _MODEL_SIZE = size_through(PAIR, "room"), size_through(MODEL, "is_growing")
_STATE_SIZE = size_through(BODY_STATE, "spin")
_BLOCK_OF_LINKS, _BLOCK_OF_ENDS = (LINKS_PER_BLOCK * each.itemsize for each in (LINK, ENDS))
_POSE_SIZE, _WHOLE_STATE = (size_through(BODY_STATE, each) for each in ("basis", "unbalanced"))
_MASS_SIZE = size_through(MODEL, "inverse_inertia")
_WHOLE_SCRATCH = size_through(BODY_SCRATCH, "turned")

# What the leader has posted, and how far the pile has come.
PLAN = record(
    span=SPAN,
    stage=INDEX,
    first=INDEX,
    last=INDEX,
    island_size=INDEX,  # with its stand-ins
    spans=INDEX,  # taken in this step
    impacts=INDEX,  # that were due in those
    elapsed=REAL,  # s
    stiffening=REAL,
    has_sleepers=FLAG,
    shares_sweeps=FLAG,
    is_current=FLAG,  # its contacts are up to date
    at_once=FLAG,  # it finishes in one span, however far it has to look
    lacks_room=FLAG,  # it waits for larger tables, and has the sizes here
    bundles=INDEX,
    points=INDEX,
)

# The forecast of one block of pairs.
OUTLOOK = record(
    valid_for=REAL,
    next_waking=REAL,
    bounce=REAL,
    impacts_ahead=INDEX,
    persistent=INDEX,
    overlapping=FLAG,
)


class Pile(NamedTuple):
    """What the threads that step one pile share."""

    plan: np.ndarray  # one PLAN
    crew: np.ndarray
    roster: Roster
    outlooks: np.ndarray
    colours: Colours
    bundles: Bundles
    motions: Motions


class Site(NamedTuple):
    """All that one thread needs to work on a pile."""

    shapes: ShapeTables
    world: World
    bounds: np.ndarray
    arcs: np.ndarray
    context: StepContext
    pile: Pile
    query: QueryScratch
    cuboids: CuboidScratch
    solver_bodies: np.ndarray
    thread: int


@inline
def _fetch_pairs(world: World, pair_ids: Any) -> None:
    """Asking for them all at once takes little longer than waiting for one."""
    for pair_id in pair_ids:
        prefetch_to_write(world.pairs, pair_id, _PAIR_SIZE)
    for pair_id in pair_ids:
        pair = world.pairs[pair_id]
        for index in contacts_of(pair):
            prefetch_to_write(world.contacts, index, CONTACT_SIZE)
        _fetch_body(world.bodies, pair.first)
        _fetch_body(world.bodies, pair.second)


@inline
def _fetch_body(bodies: Bodies, row: int) -> None:
    prefetch(bodies.models, row, _MODEL_SIZE)
    prefetch(bodies.states, row, _STATE_SIZE)
    prefetch(bodies.scratch, row, 1)


@inline
def _survey(site: Site, block: int) -> None:
    """Several passes over so few pairs that they stay in the nearest cache."""
    world, context, pile, plan = site.world, site.context, site.pile, site.pile.plan[0]
    start, remaining = block * LINKS_PER_BLOCK, context.duration - plan.elapsed
    pair_ids = pile.roster.pair_ids[
        start : min(start + LINKS_PER_BLOCK, pile.roster.counts[0].pairs)
    ]
    _fetch_pairs(world, pair_ids)
    prefetch_to_write(pile.colours.links, start, _BLOCK_OF_LINKS)
    prefetch_to_write(pile.colours.ends, start, _BLOCK_OF_ENDS)
    if not plan.is_current:
        look_ahead = LookAhead(remaining, context.use_boxes, bool(plan.at_once))
        left = site.cuboids.left[: update_cuboids(world, site.cuboids, pair_ids, remaining)]
        update_contacts(site.shapes, world, site.query, left, look_ahead)
    ahead, outlook = forecast(world, pair_ids, context, remaining, False), pile.outlooks[block]
    outlook.valid_for, outlook.next_waking = ahead.valid_for, ahead.next_waking
    outlook.impacts_ahead, outlook.persistent = ahead.impacts_ahead, ahead.persistent
    outlook.bounce, outlook.overlapping = ahead.bounce * ahead.impacts_ahead, ahead.overlapping
    list_links(world, pair_ids, pile.roster.slots, pile.colours, block, context, plan.span)


@inline
def _three(table: Any, slot: int, column: int) -> Vec:
    x, y, z = table[slot, column], table[slot, column + 1], table[slot, column + 2]
    return Vec(np.float64(x), np.float64(y), np.float64(z))


@inline
def _move(site: Site, first: int, last: int) -> None:
    bodies, motions, plan = site.world.bodies, site.pile.motions, site.pile.plan[0]
    members, context, seconds = site.pile.roster.members[first:last], site.context, plan.span.length
    for member in members:
        prefetch_to_write(bodies.states, member, _WHOLE_STATE)
        prefetch_to_write(bodies.scratch, member, _WHOLE_SCRATCH)
        prefetch(bodies.models, member, _MODEL_SIZE)
        prefetch(site.bounds, member, 1)
    for i in range(len(members)):
        solved, slot = site.solver_bodies[i + 1], first + i + 1
        put(solved.velocity, _three(motions.velocities, slot, 0))
        put(solved.spin, _three(motions.velocities, slot, 3))
        put(solved.shift, _three(motions.shifts, slot, 0))
        put(solved.turn, _three(motions.shifts, slot, 3))
        put(bodies.states[members[i]].support, _three(motions.supports, slot, 0))
        solved.touched = motions.supports[slot, 3] > 0.0
    span, is_driven = Span(plan.elapsed, seconds, True, True, True), bool(plan.span.is_driven)
    shapes, solved_bodies = site.shapes, site.solver_bodies
    move_bodies(shapes, bodies, site.arcs, members, solved_bodies, context, span, True, is_driven)
    note_travel(bodies, site.bounds, members, seconds)
    for member in members[: len(members) * is_last(plan.elapsed + seconds, context)]:
        bodies.states[member].in_pile = plan.impacts > 0
        bodies.states[member].stiffening = plan.stiffening
        put(bodies.states[member].unbalanced, ZERO)
        note_rest(body_at(bodies, member), context.duration)


@inline
def is_last(end: float, context: StepContext) -> bool:
    return end >= context.duration * (1.0 - 1e-12)


@inline
def _work(site: Site, stage: int, first: int, last: int) -> None:
    world, pile, span = site.world, site.pile, site.pile.plan[0].span
    links, bundles, motions = pile.colours.links, pile.bundles, pile.motions
    if stage == SPRINGS:
        sweeps.spring_sweep(bundles, motions, span, first, last)
    elif stage == RIGID:
        sweeps.rigid_sweep(bundles, motions, span, first, last)
    elif stage == ACCELERATE:
        sweeps.accelerate(motions, first, last)
    elif stage == ADVANCE:
        sweeps.advance(motions, span.substep, first, last)
    elif stage == CARRY:
        sweeps.carry_round(
            bundles, motions.velocities, span, first, last if span.is_driven else first
        )
        sweeps.move_surfaces(bundles, span, first, last)
    elif stage == WARM_START:
        sweeps.warm_start(bundles, motions.velocities, first, last)
    elif stage == LOAD_BUNDLES:
        load_bundles(site.shapes, world, links, bundles, motions, span, first, last)
    elif stage == KEEP_FORCES:
        keep_forces(world, links, bundles, motions, span, first, last)
    elif stage == LOAD_BODIES:
        members = pile.roster.members[first:last]
        for member in members:
            prefetch(world.bodies.models, member, _MASS_SIZE)
            prefetch(world.bodies.states, member, _POSE_SIZE)
            prefetch_to_write(world.bodies.scratch, member, _WHOLE_SCRATCH)
        load_solver_bodies(world.bodies, members, site.solver_bodies, site.context)
        load_motions(world.bodies, members, site.solver_bodies, motions, first, span)
    elif stage == MOVE:
        _move(site, first, last)
    else:
        _survey(site, first)


@routine
def take_part(site: Site, alone: int) -> None:
    """Does blocks of the posted stage until none is left, or that many of them by itself."""
    plan, team, done = site.pile.plan[0], site.pile.crew, 0
    while done < alone or not alone:
        block = done if alone else crew.claim(team, site.thread)
        if block == crew.NO_BLOCK:
            break
        size = _BLOCK_SIZES[plan.stage]
        first = plan.first + block * size
        _work(site, as_int(plan.stage), first, min(first + size, plan.last))
        done += 1
    if done and not alone:
        crew.report(team, done)


@inline
def _is_worth_sharing(pile: Pile, stage: int, items: int) -> bool:
    has_help = crew.size_of(pile.crew) > 1 and (stage < ACCELERATE or pile.plan[0].shares_sweeps)
    return has_help and items >= _FEWEST_BLOCKS * _BLOCK_SIZES[stage]


@routine
def run(site: Site, stage: int, items: int, colours: int) -> None:
    """Leads a stage over that many items, or else over the bundles of one colour after another."""
    pile, plan, starts = site.pile, site.pile.plan[0], site.pile.colours.starts
    first, colour = 0, 0
    while first < items:
        colour += 1
        last = starts[colour] if colours else items
        is_shared = _is_worth_sharing(pile, stage, last - first)
        while colour < colours and not (
            is_shared or _is_worth_sharing(pile, stage, starts[colour + 1] - last)
        ):
            colour, last = colour + 1, starts[colour + 1]
        plan.stage, plan.first, plan.last = stage, first, last
        blocks = math.ceil((last - first) / _BLOCK_SIZES[stage])
        if is_shared:
            crew.post(pile.crew, blocks)
        take_part(site, 0 if is_shared else blocks)
        if is_shared:
            crew.await_reports(pile.crew, blocks)
        first = last
