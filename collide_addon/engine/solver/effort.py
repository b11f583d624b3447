"""Chooses how to solve an island, and how finely, from its own bodies alone."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.transforms import mat, times, transposed_times
from ..maths.vector import Vec, dot, length, vec
from ..world.bodies import (
    DORMANT,
    DYNAMIC,
    KINEMATIC,
    MESH,
    STATIC,
    Bodies,
    Body,
    body_at,
    depth_scale_of,
)
from ..world.pairs import World, contacts_of
from ..world.tolerances import FLUSH, LOOK_AHEAD, TOUCH
from . import tuning
from .tables import Island, StepContext

_WORK_PER_PAIR = 6.0  # in products of matrix blocks
_MOST_STRETCH = 16.0
_MOST_EXTRA_SUBSTEPS = 4.0  # times as many, for a strained pile


class Effort(NamedTuple):
    is_precise: bool  # its contacts are solved exactly, and not by the soft step
    is_driven: bool  # a collider moves in it
    moves_surface: bool  # a belt runs in it, or something changes size
    is_fragile: bool  # it stays precise even where impacts are too many to time
    impact_work: float  # that it may spend in this step on timing them
    stretch: float  # how many steps of the usual length this one is, for bodies of this size
    precise_span: float  # s; the longest precise step
    tolerance: float  # m/s to which a precise step is solved
    worst_error: float  # m; if it is left with more, its contacts cannot all hold
    substep: float  # s, of the soft step
    longest_span: float  # s between the soft step's looks at its contacts
    ease_apart: float  # m/s


class _Census(NamedTuple):
    """Of an island's simulated bodies."""

    bodies: int
    resting: int
    in_pile: int  # had too many impacts to time, in the last step
    concave: int  # touch by a true surface that is not convex
    jointed: int
    rubble: int  # have a limit to their strain
    most_strain: float  # the largest of those
    smallest: float  # radius
    mean_radius: float
    least_depth_scale: float
    pull: float  # m/s²
    mass: float  # in all
    lightest: float
    heaviest: float
    thinness: float  # the largest radius, in depth scales of its own body
    collider_spin: float  # the fastest
    sweep_speed: float  # the fastest that spin moves any surface, of colliders too
    is_driven: bool


@inline
def _take_census(bodies: Bodies, members: Any) -> _Census:
    count = resting = in_pile = concave = jointed = rubble = 0
    smallest = least_depth = lightest = math.inf
    radii = pull = mass = heaviest = thinness = sweep_speed = collider_spin = most_strain = 0.0
    for member in members:
        model, state = bodies.models[member], bodies.states[member]
        sweep_speed = max(sweep_speed, length(vec(state.spin)) * model.sweep_radius)
        if state.motion == KINEMATIC:
            collider_spin = max(collider_spin, length(vec(state.spin)))
        else:
            depth = depth_scale_of(model)
            count, resting = count + 1, resting + state.supported
            in_pile, concave = in_pile + state.in_pile, concave + (model.kind == MESH)
            jointed += model.last_joint_end > 0
            rubble += model.most_strain > 0.0
            most_strain = max(most_strain, model.most_strain)
            smallest, radii = min(smallest, model.radius), radii + model.radius
            least_depth, thinness = min(least_depth, depth), max(thinness, model.radius / depth)
            pull, own = max(pull, length(vec(state.applied_acceleration))), 1.0 / model.inverse_mass
            mass, lightest, heaviest = mass + own, min(lightest, own), max(heaviest, own)
    return _Census(
        count,
        resting,
        in_pile,
        concave,
        jointed,
        rubble,
        most_strain,
        smallest,
        radii / count,
        least_depth,
        pull,
        mass,
        lightest,
        heaviest,
        thinness,
        collider_spin,
        sweep_speed,
        count < len(members),
    )


@inline
def strain_of(census: _Census) -> float:
    """How much sooner than equal, plump bodies these would be pressed through each other."""
    return min(census.heaviest / census.lightest * census.thinness, tuning.MOST_STRAIN)


@routine
def _count_touching(world: World, pair_ids: Any, least_motion: int) -> int:
    states, touching = world.bodies.states, 0
    for pair_id in pair_ids:
        pair = world.pairs[pair_id]
        motion = min(states[pair.first].motion, states[pair.second].motion)
        if pair.contact_count > 0 and motion >= least_motion:
            touching += world.contacts[pair.first_contact].gap < LOOK_AHEAD * pair.depth_scale
    return touching


@inline
def _has_moving_surface(world: World, island: Island) -> bool:
    models = world.bodies.models
    for member in island.members:
        if models[member].is_growing or models[member].is_belt:
            return True
    for pair_id in island.pair_ids:  # a belt that stands still is no member
        pair = world.pairs[pair_id]
        if models[pair.first].is_belt or models[pair.second].is_belt:
            return True
    return False


@inline
def _can_be_precise(world: World, pair_ids: Any, census: _Census, span: float) -> bool:
    """Factoring costs little for a chain or a tower, and more with every loop of contacts."""
    pairs, strain = len(pair_ids), strain_of(census)
    if census.jointed > 0:  # a chain's links are all near each other, but few of them touch
        touching = _count_touching(world, pair_ids, STATIC)
        if max(touching, census.bodies - census.jointed) <= tuning.FEW_TUMBLING_BODIES:
            return True
        pairs = max(touching, pairs * (census.bodies - census.jointed) // census.bodies)
        strain = (
            strain if census.bodies <= tuning.FEW_BODIES else min(strain, tuning.JOINTED_STRAIN)
        )
    most = census.most_strain if 2 * census.rubble > census.bodies else tuning.MOST_STRAIN
    if census.in_pile > tuning.FEW_TUMBLING_BODIES * min(strain, most):
        return False  # no contact lasts there for long enough to be worth it
    strain *= tuning.CONCAVE_STRAIN if 2 * census.concave > census.bodies else 1.0
    spans = max(census.collider_spin * span / tuning.PRECISE_TURN, 1.0)
    strain *= max(tuning.COLLIDER_STRAIN / spans, 1.0) if census.is_driven else 1.0
    allowed = tuning.PRECISE_WORK + tuning.PRECISE_WORK_PER_RESTING_BODY * min(
        census.resting, tuning.MOST_RESTING_BODIES
    )
    spare = allowed * min(strain, most) - _WORK_PER_PAIR * pairs
    if spare < 0.0 or len(pair_ids) == 0:
        return False
    touching = _count_touching(world, pair_ids, DORMANT) + census.jointed
    width = 3.0 + math.sqrt(max(touching - census.bodies, 0))
    return census.bodies * width * width <= spare


@routine
def choose_effort(world: World, island: Island, context: StepContext) -> Effort:
    census, duration = _take_census(world.bodies, island.members), context.duration
    is_physical = not (context.reflect_only or context.use_boxes)
    natural_times = context.quality * duration * math.sqrt(census.pull / census.smallest)
    stretch = duration * math.sqrt(census.pull / census.mean_radius) / tuning.STEP
    stretch = min(max(float(math.floor(stretch + 0.5)), 1.0), _MOST_STRETCH)
    precise_span = duration / max(natural_times / tuning.PRECISE_STEP, 1.0)
    is_precise = is_physical and _can_be_precise(world, island.pair_ids, census, precise_span)
    impact_work = min(tuning.EXACT_WORK, tuning.EXACT_WORK_PER_BODY * census.bodies) * stretch
    if is_precise and census.concave > 0 and len(island.pair_ids) <= tuning.CAREFUL_PAIRS:
        impact_work *= tuning.CONCAVE_BONUS
    is_fragile = (
        census.concave > 0 or strain_of(census) > 2.0 or census.bodies < tuning.FEWEST_IN_PILE
    )
    is_fragile = is_fragile or (census.jointed > 0 and census.bodies <= tuning.FEW_TUMBLING_BODIES)
    moves_surface = context.has_moving_surfaces and _has_moving_surface(world, island)
    is_riding = census.resting == census.bodies and census.in_pile == 0
    is_riding = is_riding and (census.is_driven or moves_surface)
    tolerance = tuning.SOLVED_ON_COLLIDER if is_riding else tuning.SOLVED / census.bodies

    wanted = max(tuning.FEWEST_SUBSTEPS, natural_times / tuning.SUBSTEP)
    if not context.reflect_only:
        wanted *= tuning.STIFFENING * math.sqrt(census.mass / census.lightest * census.thinness)
    affordable = max(tuning.PILE_SUBSTEPS, tuning.SUBSTEP_BUDGET / math.sqrt(census.bodies))
    spans = (
        affordable
        / tuning.FEWEST_SUBSTEPS
        * (stretch if census.bodies <= tuning.FEW_BODIES else 1.0)
    )
    spans = max(math.floor(min(natural_times / tuning.STEP, spans)), 1)
    affordable *= stretch * min(math.sqrt(strain_of(census)), _MOST_EXTRA_SUBSTEPS)
    ease_apart = tuning.EASE_APART * math.sqrt(census.pull * census.smallest)
    ease_apart = max(ease_apart, tuning.EASE_APART_PER_SECOND * census.smallest)
    if not is_physical:
        ease_apart += 2.0 * census.sweep_speed  # contacts cannot slow the spin, so must outrun it
    return Effort(
        is_precise,
        census.is_driven,
        moves_surface,
        is_fragile,
        impact_work,
        stretch,
        precise_span,
        tolerance * census.least_depth_scale / precise_span,
        TOUCH * census.least_depth_scale,
        duration / math.floor(min(wanted, affordable)),
        duration / spans,
        ease_apart,
    )


@inline
def _wobble(body: Body, arm: Vec, normal: Vec) -> float:
    """The square of the rate at which each newton along the normal makes a tilted body swing."""
    if body.state.motion != DYNAMIC or body.model.sweep_radius == 0.0:
        return 0.0
    inverse, own = mat(body.model.inverse_inertia), transposed_times(mat(body.state.basis), normal)
    across = inverse.x.x + inverse.y.y + inverse.z.z - dot(own, times(inverse, own))
    return float(abs(dot(arm, normal)) * across * body.model.inverse_mass)


@inline
def _turn_rate(body: Body) -> float:
    return length(vec(body.state.spin)) if body.model.sweep_radius > 0.0 else 0.0


@routine
def longest_precise_span(world: World, pair_ids: Any, effort: Effort) -> float:
    """Short enough for the fastest turn, and the heaviest load, at any contact that may last."""
    bodies, pairs, contacts = world
    turn_rate = wobble = 0.0
    for pair_id in pair_ids:
        pair = pairs[pair_id]
        first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
        own = 0.0
        for index in contacts_of(pair):
            contact = contacts[index]
            normal, force = vec(contact.normal), contact.normal_force
            if force > 0.0 or (not contact.is_impact and contact.gap < FLUSH * pair.depth_scale):
                turn_rate = max(turn_rate, max(_turn_rate(first), _turn_rate(second)))
            if force > 0.0:
                own += force * _wobble(first, vec(contact.first_arm), normal)
                own += force * _wobble(second, vec(contact.second_arm), normal)
            if force > 0.0 and contact.curved:  # one sphere slides off another
                give = first.model.inverse_mass * (first.state.motion == DYNAMIC)
                give += second.model.inverse_mass * (second.state.motion == DYNAMIC)
                own += force * give / (contact.first_radius + contact.second_radius)
        wobble = max(wobble, own)
    rate = max(turn_rate / tuning.PRECISE_TURN, math.sqrt(wobble) / tuning.LOADED_TURN)
    return 1.0 / max(rate, 1.0 / effort.precise_span)
