"""Fills the pile solver's tables from the world: its bodies, its links, and then its bundles."""

from __future__ import annotations

from typing import Any

from ..collision.moving_surfaces import note_surface_velocities
from ..jit import inline, routine
from ..maths.lanes import (
    LANES,
    choose,
    greater,
    lanes,
    prefetch,
    prefetch_to_write,
    put_lanes,
    put_vector_in,
    put_vectors,
    root,
    size_through,
    spread,
    vectors,
    where,
)
from ..maths.structs import as_int
from ..maths.vector import ZERO, Vec, cross, dot, length, put, vec
from ..shapes.tables import ShapeTables
from ..solver import tuning
from ..solver.flight import damping_of, decayed_time
from ..solver.tables import StepContext
from ..world.bodies import DYNAMIC, KINEMATIC, Bodies, body_at
from ..world.materials import mixed_bounce, mixed_friction
from ..world.pairs import CONTACT, World
from ..world.tolerances import LOOK_AHEAD, TOUCH
from .sweeps import POINT_SIZE, fetch_ahead, points_of
from .tables import (
    BUNDLE,
    BUNDLE_EXTRAS,
    LINK,
    LINKS_PER_BLOCK,
    POINT_EXTRAS,
    SIDES,
    SPARE_SLOTS,
    Bundles,
    Colours,
    Motions,
)
from .twists import Twist, kicked, no_vectors, read, relative

_ONES = Vec(1.0, 1.0, 1.0)
_ALIKE = 0.1  # share by which the spins of two bodies that turn together may differ
_LEAST_GIVE = 1e-6  # locked axes can leave a contact with next to none, and so a huge impulse

CONTACT_SIZE, _LINK_SIZE = size_through(CONTACT, "is_impact"), size_through(LINK, "easing")
_SIDES_SIZE, _HEAD_SIZE = SIDES.itemsize, size_through(BUNDLE, "links")
_EXTRAS_SIZE, _POINT_EXTRAS_SIZE = (
    BUNDLE_EXTRAS.itemsize,
    POINT_EXTRAS.itemsize,
)


@inline
def _put_twist(table: Any, slot: int, linear: Vec, angular: Vec) -> None:
    table[slot, 0], table[slot, 1], table[slot, 2] = linear
    table[slot, 3], table[slot, 4], table[slot, 5] = angular


@routine
def load_motions(
    bodies: Bodies, members: Any, solver_bodies: Any, motions: Motions, start: int, span: Any
) -> None:
    """Copies solver bodies into the slots after `start`."""
    for i in range(len(members)):
        body, source, slot = body_at(bodies, members[i]), solver_bodies[i + 1], start + i + 1
        linear, angular = damping_of(body)
        coast = decayed_time(linear, span.substep) if slot <= span.member_count else 0.0
        turning = 1.0 - angular * decayed_time(angular, span.substep)
        _put_twist(motions.velocities, slot, vec(source.velocity), vec(source.spin))
        _put_twist(motions.unaided, slot, vec(source.velocity), vec(source.spin))
        _put_twist(motions.shifts, slot, ZERO, ZERO)
        _put_twist(motions.supports, slot, ZERO, ZERO)
        _put_twist(motions.falls, slot, vec(body.scratch.acceleration) * coast, ZERO)
        _put_twist(motions.decays, slot, _ONES * (1.0 - linear * coast), _ONES * turning)
        m, unit = source.inverse_inertia, span.mass_unit
        inverse_mass, moments = vec(source.inverse_mass) * unit, Vec(m[0], m[4], m[8]) * unit
        give = max(dot(inverse_mass, _ONES), dot(moments, _ONES) * body.model.radius**2)
        _put_twist(motions.inverse_masses, slot, inverse_mass, _ONES * (_LEAST_GIVE * give))
        _put_twist(motions.inverse_inertias, slot, moments, Vec(m[5], m[2], m[1]) * unit)


@routine
def list_links(
    world: World,
    pair_ids: Any,
    slots: Any,
    colours: Colours,
    block: int,
    context: StepContext,
    span: Any,
) -> None:
    """Of the block's pairs that have contacts."""
    start = index = block * LINKS_PER_BLOCK
    for pair_id in pair_ids:
        pair, link = world.pairs[pair_id], colours.links[index]
        if pair.contact_count == 0:
            put(pair.load, ZERO)
            continue
        first, second = body_at(world.bodies, pair.first), body_at(world.bodies, pair.second)
        link.first, link.second = slots[pair.first], slots[pair.second]
        link.pair, link.first_contact = pair_id, pair.first_contact
        link.contact_count, link.easing = pair.contact_count, not pair.settled
        link.friction, link.bounce = mixed_friction(first, second), mixed_bounce(first, second)
        resistance = max(first.model.rolling_resistance, second.model.rolling_resistance)
        link.lever, link.cold_gap = resistance * pair.scale_length, LOOK_AHEAD * pair.scale_length
        link.depth_scale, link.surface_moves = pair.depth_scale, pair.surface_moves
        body = first if first.state.motion == DYNAMIC else second
        trace = tuning.SIDEWAYS_WEIGHT * length(vec(body.scratch.acceleration))
        trace += TOUCH * pair.scale_length / context.duration**2
        link.least_force = trace / body.model.inverse_mass
        link.sleeper = -1
        if link.first > span.member_count:
            link.sleeper = pair.first
        elif link.second > span.member_count:
            link.sleeper = pair.second
        ends = colours.ends[index]
        ends.first, ends.second, ends.contact_count = link.first, link.second, link.contact_count
        index += 1
    colours.link_counts[block] = index - start


@inline
def _note_carrier(world: World, link: Any, extras: Any, lane: int) -> None:
    """A turning collider carries what touches it, and so does whatever turns with the collider."""
    pair, states = world.pairs[link.pair], world.bodies.states
    first, second = states[pair.first], states[pair.second]
    alike = length(vec(first.spin) - vec(second.spin)) < _ALIKE * length(vec(second.spin))
    if link.first > 0 and link.second > 0:
        spin = vec(first.spin if first.motion == KINEMATIC else second.spin)
        put_vector_in(extras.carried, lane, cross(spin, vec(first.position) - vec(second.position)))
        if first.motion == KINEMATIC:
            extras.carriers[lane] = link.first
        elif second.motion == KINEMATIC or alike:
            extras.carriers[lane] = link.second


@inline
def _clear(bundles: Bundles, bundle: int, spare: int) -> None:
    """A lane with no normal has no mass, and does nothing."""
    head, sides, extras = bundles.heads[bundle], bundles.sides[bundle], bundles.extras[bundle]
    head.eases = head.resists_rolling = head.has_sleepers = head.is_struck = False
    head.surface_moves = False
    for lane in range(LANES):
        sides.first.slots[lane] = sides.second.slots[lane] = extras.carriers[lane] = 0
        sides.first.written[lane] = sides.second.written[lane] = spare
    put_vectors(extras.drift, no_vectors())
    for index in points_of(head):
        point = bundles.points[index]
        put_vectors(point.normal, no_vectors())
        put_vectors(point.first_arm, no_vectors())
        put_vectors(point.second_arm, no_vectors())
        put_lanes(point.gap, 0.0)
        put_lanes(point.total, 0.0)


@inline
def _load_lane(
    contacts: Any, link: Any, bundles: Bundles, bundle: int, lane: int, span: Any
) -> None:
    head, sides, extras = bundles.heads[bundle], bundles.sides[bundle], bundles.extras[bundle]
    for side, slot in ((sides.first, link.first), (sides.second, link.second)):
        side.slots[lane] = slot
        side.written[lane] = slot if 0 < slot <= span.free_count else side.written[lane]
    sides.friction[lane], extras.bounce[lane] = link.friction, link.bounce
    extras.lever[lane], extras.easing[lane] = link.lever, link.easing | span.eases_all
    extras.least_force[lane], extras.depth_scale[lane] = link.least_force, link.depth_scale
    head.has_sleepers |= link.sleeper >= 0
    head.eases |= link.easing | span.eases_all
    head.resists_rolling |= link.lever > 0.0
    share = span.substep / span.mass_unit
    for rank in range(link.contact_count):
        contact, index = contacts[link.first_contact + rank], head.first_point + rank
        point, more = bundles.points[index], bundles.point_extras[index]
        put_vector_in(point.normal, lane, vec(contact.normal))
        put_vector_in(point.first_arm, lane, vec(contact.first_arm))
        put_vector_in(point.second_arm, lane, vec(contact.second_arm))
        point.gap[lane], more.arrival[lane] = contact.gap, contact.speed * contact.is_impact
        point.normal_impulse[lane] = contact.normal_force * share * (contact.gap <= link.cold_gap)
        put_vector_in(point.friction_impulse, lane, vec(contact.friction_force) * share)
        put_vector_in(more.rolling_impulse, lane, vec(contact.rolling_torque) * share)


@routine
def _load_surfaces(
    shapes: ShapeTables, world: World, links: Any, bundles: Bundles, bundle: int, span: Any
) -> None:
    head = bundles.heads[bundle]
    for index in points_of(head):
        put_vectors(bundles.surfaces[index].velocity, no_vectors())
        put_lanes(bundles.surfaces[index].turn, 0.0)
    for lane in range(head.pair_count):
        link = links[head.links[lane]]
        if link.surface_moves:
            head.surface_moves = True
            if world.pairs[link.pair].grows:  # now as it will on average over the span
                note_surface_velocities(shapes, world, as_int(link.pair), bool(span.use_boxes))
            for rank in range(link.contact_count):
                contact = world.contacts[link.first_contact + rank]
                surface = bundles.surfaces[head.first_point + rank]
                put_vector_in(surface.velocity, lane, vec(contact.surface_velocity))
                surface.turn[lane] = contact.surface_turn


@routine
def _response(sides: Any, point: Any, impulse: Vec) -> Vec:
    """How the relative velocity at a point answers an impulse there."""
    still = Twist(no_vectors(), no_vectors())
    first = kicked(still, sides.first, point.first_arm, impulse)
    return relative(point, first, kicked(still, sides.second, point.second_arm, -impulse))


@inline
def _weigh(bundles: Bundles, bundle: int, motions: Motions) -> None:
    """Works out the points' masses, and clears what is stale in the lanes that carry nothing."""
    head, sides, extras = bundles.heads[bundle], bundles.sides[bundle], bundles.extras[bundle]
    least = turning = spread(0.0)
    for side in (sides.first, sides.second):
        masses = read(motions.inverse_masses, side.slots)
        moments, products = read(motions.inverse_inertias, side.slots)
        put_vectors(side.inverse_mass, masses.linear)
        put_vectors(side.inverse_moments, moments)
        put_vectors(side.inverse_products, products)
        least, turning = least + masses.angular.x, turning + moments.x + moments.y + moments.z
    put_lanes(extras.rolling_mass, where(turning > 0.0, 1.0 / turning, 0.0))
    for index in points_of(head):
        point, more = bundles.points[index], bundles.point_extras[index]
        normal = vectors(point.normal)
        response = _response(sides, point, normal)
        gives = dot(response, normal) > least
        put_vectors(point.response, response)
        put_lanes(point.normal_mass, where(gives, 1.0 / dot(response, normal), 0.0))
        put_lanes(point.latest_gap, lanes(point.gap))
        # One mass for both tangents, from the easier one, keeps friction opposite to the slip.
        across = abs(normal.x) < 0.7
        u = cross(normal, Vec(where(across, 1.0, 0.0), where(across, 0.0, 1.0), spread(0.0)))
        u *= 1.0 / root(greater(dot(u, u), 0.25))
        v, along_u = cross(normal, u), _response(sides, point, u)
        uu, uv, vv = dot(along_u, u), dot(along_u, v), dot(_response(sides, point, v), v)
        easiest = 0.5 * (uu + vv) + root(0.25 * (uu - vv) * (uu - vv) + uv * uv)
        put_lanes(point.tangent_mass, where(gives & (easiest > least), 1.0 / easiest, 0.0))
        is_warm, friction = (
            gives & (lanes(point.normal_impulse) > 0.0),
            vectors(point.friction_impulse),
        )
        put_lanes(point.normal_impulse, where(is_warm, lanes(point.normal_impulse), 0.0))
        put_vectors(
            point.friction_impulse,
            choose(is_warm, friction - normal * dot(friction, normal), no_vectors()),
        )
        is_resisted = is_warm & (lanes(extras.lever) > 0.0)
        put_vectors(
            more.rolling_impulse, choose(is_resisted, vectors(more.rolling_impulse), no_vectors())
        )


@routine
def fetch_contacts(world: World, links: Any, bundles: Bundles, bundle: int) -> None:
    """Prefetches the next bundle with its contacts, and the links of the one after."""
    fetch_ahead(bundles, bundle, POINT_SIZE)
    coming, later = bundles.heads[bundle + 1], bundles.heads[bundle + 2]
    prefetch_to_write(bundles.extras, bundle + 1, _EXTRAS_SIZE)
    for index in points_of(coming):
        prefetch_to_write(bundles.point_extras, index, _POINT_EXTRAS_SIZE)
    for lane in range(coming.pair_count):
        link = links[coming.links[lane]]
        for rank in range(link.contact_count):
            prefetch_to_write(world.contacts, link.first_contact + rank, CONTACT_SIZE)
        prefetch(links, later.links[lane], _LINK_SIZE)


@routine
def load_bundles(
    shapes: ShapeTables,
    world: World,
    links: Any,
    bundles: Bundles,
    motions: Motions,
    span: Any,
    first: int,
    last: int,
) -> None:
    for bundle in range(first, last):
        head = bundles.heads[bundle]
        prefetch_to_write(bundles.sides, bundle + 2, _SIDES_SIZE)
        prefetch_to_write(bundles.heads, bundle + 3, _HEAD_SIZE)
        fetch_contacts(world, links, bundles, bundle)
        _clear(bundles, bundle, len(motions.velocities) - 1 - bundle % SPARE_SLOTS)
        for lane in range(head.pair_count):
            _load_lane(world.contacts, links[head.links[lane]], bundles, bundle, lane, span)
            if span.is_driven:
                _note_carrier(world, links[head.links[lane]], bundles.extras[bundle], lane)
        if span.moves_surface:
            _load_surfaces(shapes, world, links, bundles, bundle, span)
        _weigh(bundles, bundle, motions)
