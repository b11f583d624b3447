"""The sweeps of a substep, over a range of bundles. `solver/soft_step.py` explains the method."""

from __future__ import annotations

from typing import Any

from ..jit import inline, routine
from ..maths.lanes import (
    Lanes,
    greater,
    lanes,
    lanes_at,
    lesser,
    prefetch,
    prefetch_to_write,
    put_lanes,
    put_lanes_at,
    put_vectors,
    root,
    size_through,
    spread,
    vectors,
    where,
)
from ..maths.vector import Vec, cross, dot
from ..solver import tuning
from .tables import POINT, SIDES, Bundles, Motions
from .twists import kicked, no_vectors, read, relative, twisted, write

_TINY = 1e-30
_AHEAD = 2  # bundles
_SIDES_SIZE, POINT_SIZE = SIDES.itemsize, POINT.itemsize
_SPRING_SIZE = size_through(POINT, "normal_impulse")


@inline
def points_of(head: Any) -> range:
    return range(head.first_point, head.first_point + head.point_count)


@inline
def fetch_ahead(bundles: Bundles, bundle: int, point_size: int) -> None:
    """A large pile's bundles outgrow the caches, and are read in no order that those foresee."""
    prefetch(bundles.sides, bundle + _AHEAD, _SIDES_SIZE)
    for index in points_of(bundles.heads[bundle]):
        prefetch_to_write(
            bundles.points, index + _AHEAD * bundles.heads[bundle].point_count, point_size
        )


@inline
def _within(v: Vec, limit: Lanes) -> Vec:
    return v * lesser(limit / root(dot(v, v) + _TINY), 1.0)


@inline
def drift_of(bundles: Bundles, bundle: int, span: Any) -> Vec:
    return vectors(bundles.extras[bundle].drift) if span.is_driven else no_vectors()


@inline
def drift_at(surface_moves: bool, surface: Any, drift: Vec) -> Vec:
    """That of a pair, with the surfaces' velocity at one of its points."""
    return drift + vectors(surface.velocity) if surface_moves else drift


@routine
def accelerate(motions: Motions, first: int, last: int) -> None:
    """Of pairs of slots. Repeating the last substep's impulses repeats its change of velocity."""
    for index in range(first, last):
        velocity = lanes_at(motions.velocities, index)
        unaided = velocity * lanes_at(motions.decays, index) + lanes_at(motions.falls, index)
        warm = velocity - lanes_at(motions.unaided, index)
        put_lanes_at(motions.velocities, index, unaided + warm)
        put_lanes_at(motions.unaided, index, unaided)


@routine
def advance(motions: Motions, substep: float, first: int, last: int) -> None:
    for index in range(first, last):
        step = lanes_at(motions.velocities, index) * substep
        put_lanes_at(motions.shifts, index, lanes_at(motions.shifts, index) + step)


@routine
def warm_start(bundles: Bundles, velocities: Any, first: int, last: int) -> None:
    """Applies the impulses that the points were loaded with."""
    for bundle in range(first, last):
        head, sides = bundles.heads[bundle], bundles.sides[bundle]
        fetch_ahead(bundles, bundle, POINT_SIZE)
        a, b = read(velocities, sides.first.slots), read(velocities, sides.second.slots)
        for index in points_of(head):
            point = bundles.points[index]
            impulse = vectors(point.normal) * lanes(point.normal_impulse)
            impulse += vectors(point.friction_impulse)
            a = kicked(a, sides.first, point.first_arm, impulse)
            b = kicked(b, sides.second, point.second_arm, -impulse)
            if head.resists_rolling:
                moment = vectors(bundles.point_extras[index].rolling_impulse)
                a, b = twisted(a, sides.first, moment), twisted(b, sides.second, -moment)
        write(velocities, sides.first, a)
        write(velocities, sides.second, b)


@routine
def carry_round(bundles: Bundles, velocities: Any, span: Any, first: int, last: int) -> None:
    """Points keep their arms for a whole span, so the arc that they are carried on is a drift."""
    for bundle in range(first, last):
        extras = bundles.extras[bundle]
        turn, drift = read(velocities, extras.carriers).angular, vectors(extras.drift)
        turn *= span.carried_for
        change = cross(turn, vectors(extras.carried) - drift)
        drift -= change + cross(turn, change) * 0.5
        put_vectors(extras.drift, drift)
        for index in points_of(bundles.heads[bundle]):
            point = bundles.points[index]
            put_lanes(
                point.gap, lanes(point.gap) + dot(drift, vectors(point.normal)) * span.substep
            )


@routine
def move_surfaces(bundles: Bundles, span: Any, first: int, last: int) -> None:
    """Turns their velocities where a belt bends, and takes their growth out of the gaps."""
    for head in bundles.heads[first:last]:
        for index in range(
            head.first_point, head.first_point + head.point_count * head.surface_moves
        ):
            point, surface = bundles.points[index], bundles.surfaces[index]
            normal, velocity = vectors(point.normal), vectors(surface.velocity)
            turn = normal * (lanes(surface.turn) * span.carried_for)
            change = cross(turn, velocity)
            put_vectors(surface.velocity, velocity + change + cross(turn, change) * 0.5)
            put_lanes(point.gap, lanes(point.gap) + dot(velocity, normal) * span.substep)


@inline
def _ease(bundles: Bundles, bundle: int, shifts: Any, eased: float) -> None:
    """Parts what met in an overlap by moving it. A spring's speed would leak into sliding."""
    sides, is_easing = bundles.sides[bundle], lanes(bundles.extras[bundle].easing) > 0.0
    a, b = read(shifts, sides.first.slots), read(shifts, sides.second.slots)
    for index in points_of(bundles.heads[bundle]):
        point = bundles.points[index]
        normal = vectors(point.normal)
        gap = lanes(point.gap) + dot(relative(point, a, b), normal)
        behind = greater(lesser(lanes(point.gap) + eased, 0.0) - gap, 0.0)
        shove = normal * where(is_easing, behind * lanes(point.normal_mass), 0.0)
        a = kicked(a, sides.first, point.first_arm, shove)
        b = kicked(b, sides.second, point.second_arm, -shove)
        put_lanes(point.latest_gap, where(is_easing, greater(gap, 0.0), lanes(point.latest_gap)))
    write(shifts, sides.first, a)
    write(shifts, sides.second, b)


@inline
def _spring_sweep(
    bundles: Bundles, motions: Motions, span: Any, first: int, last: int, may_move: bool
) -> None:
    velocities, substep = motions.velocities, span.substep
    stiffness = tuning.SPRING_TURN / span.usual_substep  # rad/s
    drag = 2.0 * span.damping_ratio + substep * stiffness
    kept = spread(1.0 - 1.0 / (1.0 + substep * stiffness * drag))
    closing_rate, parting_rate = spread(1.0 / substep), spread(stiffness / drag)
    for bundle in range(first, last):
        head, sides = bundles.heads[bundle], bundles.sides[bundle]
        fetch_ahead(bundles, bundle, _SPRING_SIZE)
        if head.eases:
            _ease(bundles, bundle, motions.shifts, span.eased)
        a, b = read(velocities, sides.first.slots), read(velocities, sides.second.slots)
        drift = drift_of(bundles, bundle, span)
        for index in points_of(head):
            point = bundles.points[index]
            normal, gap = vectors(point.normal), lanes(point.latest_gap)
            own = drift_at(may_move & head.surface_moves, bundles.surfaces[index], drift)
            speed, old = dot(relative(point, a, b) + own, normal), lanes(point.normal_impulse)
            parting = greater(gap * parting_rate, -span.ease_apart)
            bias = where(gap < 0.0, parting, gap * closing_rate)
            impulse = greater(old - lanes(point.normal_mass) * (speed + bias), 0.0)
            impulse *= where(gap < 0.0, kept, 1.0)
            put_lanes(point.normal_impulse, impulse)
            a = kicked(a, sides.first, point.first_arm, normal * (impulse - old))
            b = kicked(b, sides.second, point.second_arm, normal * (old - impulse))
        write(velocities, sides.first, a)
        write(velocities, sides.second, b)


@inline
def _measure_gaps(bundles: Bundles, bundle: int, shifts: Any) -> None:
    sides = bundles.sides[bundle]
    a, b = read(shifts, sides.first.slots), read(shifts, sides.second.slots)
    for index in points_of(bundles.heads[bundle]):
        point = bundles.points[index]
        opened = dot(relative(point, a, b), vectors(point.normal))
        put_lanes(point.latest_gap, lanes(point.gap) + opened)


@inline
def _rigid_sweep(
    bundles: Bundles, motions: Motions, span: Any, first: int, last: int, may_move: bool
) -> None:
    velocities, closing_rate = motions.velocities, spread(1.0 / span.substep)
    for bundle in range(first, last):
        head, sides = bundles.heads[bundle], bundles.sides[bundle]
        fetch_ahead(bundles, bundle, POINT_SIZE)
        if not span.is_rebounding:
            _measure_gaps(bundles, bundle, motions.shifts)
        a, b = read(velocities, sides.first.slots), read(velocities, sides.second.slots)
        drift = drift_of(bundles, bundle, span)
        for index in points_of(head):
            point, extras = bundles.points[index], bundles.point_extras[index]
            own = drift_at(may_move & head.surface_moves, bundles.surfaces[index], drift)
            normal, velocity = vectors(point.normal), relative(point, a, b) + own
            excess = dot(velocity, normal) + greater(lanes(point.latest_gap), 0.0) * closing_rate
            least = lanes(extras.least_impulse) if span.is_rebounding else spread(0.0)
            old, old_friction = lanes(point.normal_impulse), vectors(point.friction_impulse)
            impulse = greater(old - excess * lanes(point.normal_mass), least)
            velocity += vectors(point.response) * (impulse - old)
            slip = velocity - normal * dot(velocity, normal)
            friction = old_friction - slip * lanes(point.tangent_mass)
            friction = _within(friction, lanes(sides.friction) * impulse)
            put_lanes(point.normal_impulse, impulse)
            put_vectors(point.friction_impulse, friction)
            given = impulse - old if span.is_rebounding else impulse
            put_lanes(point.total, lanes(point.total) + given)
            change = normal * (impulse - old) + friction - old_friction
            a = kicked(a, sides.first, point.first_arm, change)
            b = kicked(b, sides.second, point.second_arm, -change)
            if head.resists_rolling:
                shared, before = bundles.extras[bundle], vectors(extras.rolling_impulse)
                moment = before - (a.angular - b.angular) * lanes(shared.rolling_mass)
                moment = _within(moment, lanes(shared.lever) * impulse)
                put_vectors(extras.rolling_impulse, moment)
                a = twisted(a, sides.first, moment - before)
                b = twisted(b, sides.second, before - moment)
        write(velocities, sides.first, a)
        write(velocities, sides.second, b)


# Each sweep is compiled twice, so that a pile with no moving surface has no test in its inner loop.


@routine
def spring_sweep(bundles: Bundles, motions: Motions, span: Any, first: int, last: int) -> None:
    """Contacts as stiff, damped springs."""
    if span.moves_surface:
        _spring_sweep(bundles, motions, span, first, last, True)
    else:
        _spring_sweep(bundles, motions, span, first, last, False)


@routine
def rigid_sweep(bundles: Bundles, motions: Motions, span: Any, first: int, last: int) -> None:
    """Contacts as rigid, with friction. An open one may close within the next substep."""
    if span.moves_surface:
        _rigid_sweep(bundles, motions, span, first, last, True)
    else:
        _rigid_sweep(bundles, motions, span, first, last, False)
