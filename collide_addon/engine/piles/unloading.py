"""Takes the pile solver's results back into the world: forces, bounces and impacts."""

from __future__ import annotations

from typing import Any

from ..jit import inline, routine
from ..maths.lanes import (
    bits_of,
    greater,
    lanes,
    lesser,
    lowest_bit,
    put_lanes,
    put_vectors,
    spread,
    vector_in,
    vectors,
    where,
)
from ..maths.structs import as_int
from ..maths.vector import Vec, dot, put, vec
from ..solver.log import log_impacts
from ..solver.tables import Log, StepContext
from ..world.pairs import World
from .loading import fetch_contacts
from .stiffness import count_strains
from .sweeps import drift_at, drift_of, points_of
from .tables import Bundles, Motions
from .twists import Twist, no_vectors, read, relative, write


@inline
def _add_up_supports(bundles: Bundles, bundle: int, supports: Any, rate: float) -> None:
    """Also gives each pair its load."""
    sides, extras = bundles.sides[bundle], bundles.extras[bundle]
    load, touched = no_vectors(), spread(0.0)
    for index in points_of(bundles.heads[bundle]):
        point = bundles.points[index]
        force = lanes(point.normal_impulse) * rate
        load += vectors(point.normal) * where(force > lanes(extras.least_force), force, 0.0)
        touched += where((lanes(point.total) > 0.0) | (lanes(point.gap) < 0.0), 1.0, 0.0)
    put_vectors(extras.load, load)
    for side, force in ((sides.first, load), (sides.second, -load)):
        support = read(supports, side.slots)
        touches = support.angular + Vec(touched, touched, touched)
        write(supports, side, Twist(support.linear + force, touches))


@inline
def _owe_bounces(bundles: Bundles, bundle: int, velocities: Any, span: Any) -> None:
    """Sets the least impulses that give absorbed impacts their bounce: see `solver/rebound.py`."""
    head, sides = bundles.heads[bundle], bundles.sides[bundle]
    a, b = read(velocities, sides.first.slots), read(velocities, sides.second.slots)
    bounce, drift = lanes(bundles.extras[bundle].bounce), drift_of(bundles, bundle, span)
    absorbed = missing = spread(0.0)
    for index in points_of(head):
        point, extras = bundles.points[index], bundles.point_extras[index]
        is_hit = (lanes(extras.arrival) > 0.0) & (lanes(point.total) > 0.0)
        speed = dot(
            relative(point, a, b) + drift_at(head.surface_moves, bundles.surfaces[index], drift),
            vectors(point.normal),
        )
        short = greater(bounce * lanes(extras.arrival) - speed, 0.0) * lanes(point.normal_mass)
        put_lanes(extras.arrival, where(is_hit, lanes(extras.arrival), 0.0))
        absorbed = absorbed + where(is_hit, lanes(point.total), 0.0)
        missing = missing + where(is_hit, short, 0.0)
    head.is_struck = bits_of(absorbed > 0.0) != 0
    share = lesser(bounce, 2.0 * missing / absorbed)
    for index in points_of(head):
        point, extras = bundles.points[index], bundles.point_extras[index]
        least = lanes(point.normal_impulse) + share * lanes(point.total)
        is_owed = (lanes(extras.arrival) > 0.0) & (missing > 0.0)
        put_lanes(extras.least_impulse, where(is_owed, least, 0.0))


@routine
def keep_forces(
    world: World, links: Any, bundles: Bundles, motions: Motions, span: Any, first: int, last: int
) -> None:
    """Stores the impulses as forces. A very short substep says little, and counts little."""
    interval = max(span.substep, 0.5 * span.usual_substep)
    old, rate = 1.0 - span.substep / interval, span.mass_unit / interval
    for bundle in range(first, last):
        head = bundles.heads[bundle]
        fetch_contacts(world, links, bundles, bundle)
        count_strains(bundles, bundle, span)
        _add_up_supports(bundles, bundle, motions.supports, span.mass_unit / span.substep)
        _owe_bounces(bundles, bundle, motions.velocities, span)
        for lane in range(head.pair_count):
            link = links[head.links[lane]]
            put(world.pairs[link.pair].load, vector_in(bundles.extras[bundle].load, lane))
            for rank in range(link.contact_count):
                contact, index = world.contacts[link.first_contact + rank], head.first_point + rank
                point, kept = bundles.points[index], old * (contact.normal_force > 0.0)
                force = contact.normal_force * kept + point.normal_impulse[lane] * rate
                contact.normal_force = force * (point.normal_impulse[lane] > 0.0)
                friction = vector_in(point.friction_impulse, lane) * rate
                put(contact.friction_force, vec(contact.friction_force) * kept + friction)
                if link.lever > 0.0:
                    torque = vector_in(bundles.point_extras[index].rolling_impulse, lane) * rate
                    put(contact.rolling_torque, vec(contact.rolling_torque) * kept + torque)


@inline
def _struck_lanes(bundles: Bundles, head: Any) -> int:
    struck = 0
    for index in points_of(head):
        struck |= bits_of(lanes(bundles.point_extras[index].arrival) > 0.0)
    return struck


@routine
def log_bundles(
    log: Log,
    world: World,
    links: Any,
    bundles: Bundles,
    count: int,
    rows: Any,
    span: Any,
    context: StepContext,
    elapsed: float,
) -> None:
    """Logs their impacts. `rows` is room for one pair's."""
    for head in bundles.heads[:count]:
        struck = _struck_lanes(bundles, head) if head.is_struck else 0
        while struck:
            lane, struck = lowest_bit(struck), struck & (struck - 1)
            link = links[head.links[lane]]
            for rank in range(link.contact_count):
                row, index = rows[rank], head.first_point + rank
                row.pair, row.contact = link.pair, link.first_contact + rank
                row.fastest = bundles.point_extras[index].arrival[lane]
                row.total = bundles.points[index].total[lane] * span.mass_unit
                put(row.normal, vector_in(bundles.points[index].normal, lane))
                put(row.first_arm, vector_in(bundles.points[index].first_arm, lane))
            log_impacts(log, world, rows, as_int(link.contact_count), context, elapsed)
