"""The narrow phase: keeps each pair's contacts current, finding them anew only when needed."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, kernel, routine
from ..maths.transforms import Placement, basis_of, chord, compose, inverse, mat, put_quat, quat
from ..maths.transforms import transposed_times as into
from ..maths.vector import ZERO, Quat, Vec, cross, dot, length, put, unit, vec
from . import tolerances
from .boxes import touch_boxes
from .candidates import thin_out
from .descent import descend
from .manifold import (
    adopt_candidates,
    drop_contradictions,
    grant_grace,
    inherit_force,
    refresh_contacts,
    squared_up,
    untangle,
    way_out,
)
from .tables import BALL, SPHERES, Geometry, Workbench, World


class Outlook(NamedTuple):
    """How far ahead contacts are wanted."""

    horizon: float  # s
    use_boxes: bool
    at_once: bool  # no shorter step will be taken, so look as far as it takes


@routine
def closing_bound(first: Any, second: Any, horizon: float) -> float:
    """No part of one body nears the other faster than this, in m/s."""
    velocity = vec(first.velocity) - vec(second.velocity)
    speed = length(velocity)
    bound = speed + length(vec(first.spin)) * first.swing + length(vec(second.spin)) * second.swing
    # Seen from a large turning body, only its motion near the small one counts.
    small, large, sign = (
        (first, second, 1.0) if first.swing < second.swing else (second, first, -1.0)
    )
    spin = vec(large.spin)
    carried = velocity * sign - cross(spin, vec(small.position) - vec(large.position))
    turning = length(vec(small.spin) - spin) * small.swing + length(spin) * speed * horizon
    falling = max(length(vec(first.acceleration)), length(vec(second.acceleration))) * horizon
    return float(min(bound, length(carried) + turning) + 0.5 * falling)


@inline
def _touch_balls(pair: Any, contact: Any, first: Any, second: Any, horizon: float) -> None:
    offset = vec(first.position) - vec(second.position)
    gap = length(offset) - first.radius - second.radius
    speed = length(vec(first.velocity) - vec(second.velocity))
    speed += (length(vec(first.acceleration)) + length(vec(second.acceleration))) * horizon * 0.5
    if gap > speed * horizon + tolerances.LOOK_AHEAD * pair.scale_length:
        pair.contact_count = 0
        return
    if pair.contact_count == 0:
        contact.force = 0.0
    pair.contact_count = 1
    normal = squared_up(unit(offset))
    contact.gap = gap
    put(contact.normal, normal)
    put(contact.first_arm, normal * -first.radius)
    put(contact.second_arm, normal * second.radius)


@inline
def _drift(pair: Any, first: Any, second: Any, position: Vec, rotation: Quat) -> float:
    """The farthest that either surface has moved past the other since contacts were found."""
    then, turned_then = vec(pair.found_position), quat(pair.found_rotation)
    turn = chord(rotation, turned_then)
    if first.swing <= second.swing:
        return float(length(position - then) + turn * first.swing)
    moved = into(basis_of(rotation), position) - into(basis_of(turned_then), then)
    return float(length(moved) + turn * second.swing)


@routine
def _aim(
    bench: Any, pair: Any, first: Any, second: Any, centre: Vec, margin: float, horizon: float
) -> None:
    """Sets up the bench for one pair, in the second body's unscaled frame."""
    basis, shrink = mat(second.basis), 1.0 / second.scale
    offset = vec(first.position) - vec(second.position)
    velocity = vec(first.velocity) - vec(second.velocity) - cross(vec(second.spin), offset)
    put(bench.shift, into(basis, velocity) * (horizon * shrink))
    spin = vec(first.spin) - vec(second.spin) if first.swing > 0.0 else ZERO
    put(bench.turn, into(basis, spin) * horizon)
    bench.longest_lever = 2.0 * min(first.swing, second.radius) * shrink
    put(bench.centre, centre)
    floor = ZERO
    if length(vec(pair.load)) == 0.0 and (first.supported or second.supported):
        on_top = first.supported and (not second.supported or dot(vec(first.support), offset) > 0.0)
        floor = into(basis, unit(vec(first.support) if on_top else -vec(second.support)))
    put(bench.floor, floor)
    bench.level = False
    deepest = tolerances.LOOK_AHEAD * pair.scale_length if pair.settled else math.inf
    bench.known_depth = min(max(-pair.least_gap, 0.0), deepest) * shrink
    put(bench.hint, ZERO)
    put(bench.way_back, ZERO)
    bench.margin, bench.unit = margin * shrink, pair.scale_length * shrink
    bench.first_margin, bench.second_margin = first.margin * shrink, second.margin * shrink
    leaves = first.kind == SPHERES or second.kind == SPHERES
    bench.spacing = tolerances.LEAF_SPACING if leaves else tolerances.POINT_SPACING
    falling = max(length(vec(first.acceleration)), length(vec(second.acceleration))) * horizon**2
    bench.slack = tolerances.LOOK_AHEAD * bench.unit + 0.5 * falling * shrink
    bench.clearance = bench.skipped = math.inf
    bench.crossed = False
    bench.parting = pair.tangled or not pair.met
    bench.candidate_count = bench.shield_count = 0


@routine
def _clear_placement(pair: Any, first: Any, second: Any) -> Placement:
    """Where the first body last was while on its own side of the second."""
    basis, shrink = basis_of(quat(pair.clear_rotation)), 1.0 / second.scale
    origin = vec(pair.clear_position)
    if pair.cleared:
        return Placement(basis, origin * shrink, first.scale * shrink)
    # Faces that start flush belong on the side of their body's centre, or failing that, on top.
    up = into(mat(second.basis), unit(vec(second.acceleration) - vec(first.acceleration)))
    origin += up * (0.1 * tolerances.TOUCH * pair.scale_length)
    if first.dynamic and first.radius == pair.scale_length:
        return Placement(basis, origin * shrink, first.scale * shrink * (1.0 - tolerances.TOUCH))
    shrink *= 1.0 + tolerances.TOUCH
    return Placement(basis, origin * shrink, first.scale * shrink)


@inline
def _find_contacts(
    geometry: Geometry,
    world: World,
    workbench: Workbench,
    pair: Any,
    position: Vec,
    rotation: Quat,
    margin: float,
    horizon: float,
) -> None:
    """Searches `margin` far, the first body being at that pose in the second's frame."""
    bodies, _, contacts = world
    bench, candidates, previous = workbench.bench[0], workbench.candidates, workbench.previous
    first, second = bodies[pair.first], bodies[pair.second]
    if not pair.known:
        put(pair.clear_position, position)
        put_quat(pair.clear_rotation, rotation)
    shrink = 1.0 / second.scale
    placement = Placement(basis_of(rotation), position * shrink, first.scale * shrink)
    # What has crossed a surface lies as far behind it as it is deep.
    margin = max(margin, -2.0 * pair.least_gap)
    _aim(bench, pair, first, second, placement.origin, margin, horizon)
    loaded = 0
    for i in range(pair.first_contact, pair.first_contact + pair.contact_count):
        if i == pair.first_contact:
            put(bench.hint, vec(contacts[i].own_normal))
        if contacts[i].force > 0.0:
            previous[loaded] = contacts[i]
            loaded += 1

    clear = _clear_placement(pair, first, second)
    descend(geometry, bench, candidates, first, second, placement, clear)
    if bench.parting:
        untangle(pair, bench, candidates, first, second)
    lift, is_clear = ZERO, True
    if bench.crossed and not pair.tangled:
        drop_contradictions(bench, candidates)
        lift = way_out(bench, candidates) * second.scale
        is_clear = length(lift) > 0.0
    if is_clear:
        put(pair.clear_position, position + lift)
        put_quat(pair.clear_rotation, rotation)
        pair.cleared = True
    thin_out(bench, candidates, pair.capacity)
    grant_grace(pair, bench, candidates, first, second)
    adopt_candidates(pair, contacts, bench, candidates, placement, second.scale)
    refresh_contacts(pair, contacts, first, second)
    for i in range(loaded):
        inherit_force(pair, contacts, previous[i])

    pair.clearance = bench.clearance * second.scale
    if pair.contact_count > 0 or pair.clearance == math.inf:
        pair.clearance = margin
    pair.clearance = min(pair.clearance, bench.skipped * second.scale)
    put(pair.found_position, position)
    put_quat(pair.found_rotation, rotation)
    pair.met, pair.known, pair.stale = True, True, False
    bench.work += 24


@kernel
def update_contacts(
    geometry: Geometry, world: World, workbench: Workbench, chosen: Any, outlook: Outlook
) -> None:
    """Brings the chosen pairs' contacts up to date, and notes how long each can be trusted."""
    bodies, pairs, contacts = world
    bench, horizon = workbench.bench[0], outlook.horizon
    for index in chosen:
        pair = pairs[index]
        first, second = bodies[pair.first], bodies[pair.second]
        pair.trusted = math.inf
        bench.work += 4
        if second.kind == BALL and not outlook.use_boxes:
            _touch_balls(pair, contacts[pair.first_contact], first, second, horizon)
            continue
        turning = max(
            length(vec(first.spin)) if first.swing > 0.0 else 0.0,
            length(vec(second.spin)) if second.swing > 0.0 else 0.0,
        )
        if outlook.use_boxes:
            touch_boxes(pair, contacts, first, second)
            if turning > 0.0:
                pair.trusted = tolerances.TURN_OF_BOXES / turning
            continue

        size, speed = pair.scale_length, closing_bound(first, second, horizon)
        wanted = speed * horizon + 0.5 * tolerances.LOOK_AHEAD * size
        farthest = (
            tolerances.FARTHEST_LOOK_OF_BALL if first.kind == BALL else tolerances.FARTHEST_LOOK
        )
        farthest = math.inf if outlook.at_once else farthest * size
        position = into(mat(second.basis), vec(first.position) - vec(second.position))
        rotation = compose(inverse(quat(second.rotation)), quat(first.rotation))
        drift = math.inf
        if pair.known and not (pair.tangled or (pair.stale and pair.contact_count > 0)):
            drift = _drift(pair, first, second, position, rotation)
        # Distant and lasting contacts may be a little old. An impact needs them exact.
        lasting = first.crowded or second.crowded or length(vec(pair.load)) > 0.0
        allowed = max(0.25 * pair.least_gap, (tolerances.REUSE if lasting else 1e-6) * size)
        if drift <= allowed and pair.clearance - drift >= min(wanted, 0.75 * farthest):
            refresh_contacts(pair, contacts, first, second)
            room = pair.clearance - drift
        else:
            margin = min(wanted + tolerances.LOOK_AHEAD * size, farthest)
            _find_contacts(geometry, world, workbench, pair, position, rotation, margin, horizon)
            room = max(pair.clearance, margin)
        if speed > 0.0:
            pair.trusted = room / speed
        if pair.contact_count > 0 and turning > 0.0:
            pair.trusted = min(pair.trusted, tolerances.TURN / turning)
