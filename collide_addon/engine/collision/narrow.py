"""The narrow phase: keeps each pair's contacts current, finding them anew only when needed."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine, shared_kernel
from ..maths.structs import as_int
from ..maths.transforms import (
    basis_of,
    chord,
    compose,
    inverse,
    mat,
    quat,
)
from ..maths.transforms import transposed_times as into
from ..maths.vector import Quat, Vec, cross, length, put, unit, vec
from ..shapes.tables import ShapeTables
from ..world import tolerances
from ..world.bodies import BALL, CONVEX, PLUMP, Body, body_at
from ..world.pairs import World, is_thin
from .boxes import touch_boxes
from .manifold import (
    refresh_contacts,
    squared_up,
)
from .moving_surfaces import (
    catch_up_with_growth,
    moves_surface,
    note_growth,
    note_surface_velocities,
)
from .patches import Hull, fastest_near
from .query import QueryScratch
from .search import find_contacts, is_thin_in_pile

_DEAR_SEARCH = 20_000  # sphere tests
# A pair that needs a short span makes its whole pile take it, so there pairs look and turn farther.
_LATITUDE_IN_PILE = 2.0
_LATITUDE_OF_PLUMP = 1.4  # their ears and snouts come round sooner


class LookAhead(NamedTuple):
    """How far ahead contacts are wanted."""

    horizon: float  # s
    use_boxes: bool
    at_once: bool  # no shorter step will be taken, so look as far as it takes


@routine
def closing_bound(pair: Any, first: Body, second: Body, horizon: float) -> float:
    """No part of one body nears the other faster than this, in m/s."""
    velocity = vec(first.state.velocity) - vec(second.state.velocity)
    speed = length(velocity)
    bound = (
        speed
        + length(vec(first.state.spin)) * first.model.sweep_radius
        + length(vec(second.state.spin)) * second.model.sweep_radius
    )
    # Seen from a large turning body, only its motion near the small one counts.
    small, large, sign = (
        (first, second, 1.0)
        if first.model.sweep_radius < second.model.sweep_radius
        else (second, first, -1.0)
    )
    spin = vec(large.state.spin)
    carried = velocity * sign - cross(spin, vec(small.state.position) - vec(large.state.position))
    turning = (
        length(vec(small.state.spin) - spin) * small.model.sweep_radius
        + length(spin) * speed * horizon
    )
    falling = (
        max(length(vec(first.scratch.acceleration)), length(vec(second.scratch.acceleration)))
        * horizon
    )
    return float(min(bound, length(carried) + turning) + 0.5 * falling + pair.growth_speed)


@inline
def _touch_balls(pair: Any, contact: Any, first: Body, second: Body, horizon: float) -> None:
    offset = vec(first.state.position) - vec(second.state.position)
    gap = length(offset) - first.model.radius - second.model.radius
    speed = length(vec(first.state.velocity) - vec(second.state.velocity))
    speed += (
        (length(vec(first.scratch.acceleration)) + length(vec(second.scratch.acceleration)))
        * horizon
        * 0.5
    )
    if pair.surface_moves:
        speed += pair.growth_speed
    if gap > speed * horizon + tolerances.LOOK_AHEAD * pair.scale_length:
        pair.contact_count = 0
        return
    if pair.contact_count == 0:
        contact.normal_force, contact.curved, contact.on_first = 0.0, True, False
    if pair.contact_count == 0 or pair.surface_moves:
        contact.first_radius, contact.second_radius = first.model.radius, second.model.radius
    pair.contact_count = 1
    normal = squared_up(unit(offset))
    contact.gap = gap
    put(contact.normal, normal)
    put(contact.first_arm, normal * -first.model.radius)
    put(contact.second_arm, normal * second.model.radius)


@inline
def _drift(pair: Any, first: Body, second: Body, position: Vec, rotation: Quat) -> float:
    """The farthest that either surface has moved past the other since contacts were found."""
    then, turned_then = vec(pair.found_position), quat(pair.found_rotation)
    turn = chord(rotation, turned_then)
    if first.model.sweep_radius <= second.model.sweep_radius:
        return float(length(position - then) + turn * first.model.sweep_radius)
    moved = into(basis_of(rotation), position) - into(basis_of(turned_then), then)
    return float(length(moved) + turn * second.model.sweep_radius)


@inline
def _economise(pair: Any, work: int, margin: float) -> None:
    """The cost of a search grows much faster than its margin, so many short ones are cheaper."""
    if work > _DEAR_SEARCH:
        pair.economy = 2.0 * tolerances.FARTHEST_LOOK * pair.scale_length / margin
    elif 4 * work < _DEAR_SEARCH:
        pair.economy *= 0.8
    pair.economy = min(pair.economy, tolerances.FARTHEST_LOOK / tolerances.LOOK_AHEAD)


@routine
def _feel_skin(
    shapes: ShapeTables, query: Any, pair: Any, first: Body, skin: Body, horizon: float
) -> None:
    """Adds the speed of the parts of a skin that the body could meet, and not that of the rest."""
    basis, shrink = mat(skin.state.basis), 1.0 / skin.model.scale
    query.own_travel = 0.0
    if skin.model.is_growing:
        query.own_travel = closing_bound(pair, first, skin, horizon) * horizon * shrink
        centre = into(basis, vec(first.state.position) - vec(skin.state.position)) * shrink
        radius = (first.model.radius + skin.model.margin) * shrink
        reach = query.own_travel + tolerances.LOOK_AHEAD * pair.scale_length * shrink
        hull = Hull(centre, Vec(radius, radius, radius), radius)
        pair.growth_speed += fastest_near(shapes.skins, query, skin.model, hull, reach)


@inline
def _update_pair(
    shapes: ShapeTables,
    world: World,
    query_scratch: QueryScratch,
    pair: Any,
    first: Body,
    second: Body,
    look_ahead: LookAhead,
) -> None:
    contacts, query = world.contacts, query_scratch.query[0]
    precise_horizon = min(first.state.horizon, second.state.horizon)
    horizon, pair.valid_for, pair.room = (
        min(look_ahead.horizon, precise_horizon),
        math.inf,
        math.inf,
    )
    query.work += 4
    if pair.joined:
        pair.contact_count = 0
        return
    if second.model.kind == BALL and not look_ahead.use_boxes:
        _touch_balls(pair, contacts[pair.first_contact], first, second, look_ahead.horizon)
        return
    turning = max(
        length(vec(first.state.spin)) if first.model.sweep_radius > 0.0 else 0.0,
        length(vec(second.state.spin)) if second.model.sweep_radius > 0.0 else 0.0,
    )
    if look_ahead.use_boxes:
        touch_boxes(pair, contacts, first, second)
        if turning > 0.0:
            pair.valid_for = tolerances.TURN_OF_BOXES / turning
        return

    size, speed = pair.scale_length, closing_bound(pair, first, second, horizon)
    if is_thin_in_pile(pair, first, second):
        speed = max(speed, length(vec(first.state.velocity)), length(vec(second.state.velocity)))
    wanted = speed * horizon + 0.5 * tolerances.LOOK_AHEAD * size
    farthest = (
        tolerances.FARTHEST_LOOK_OF_BALL if first.model.kind == BALL else tolerances.FARTHEST_LOOK
    )
    is_piled = first.state.in_pile or second.state.in_pile
    is_plain = second.model.kind <= CONVEX and not is_thin(pair) and precise_horizon == math.inf
    is_plump = first.model.kind == PLUMP or second.model.kind == PLUMP
    latitude = _LATITUDE_OF_PLUMP if is_plump else _LATITUDE_IN_PILE
    latitude = latitude if is_piled and is_plain else 1.0
    farthest = math.inf if look_ahead.at_once else farthest * size * latitude
    if precise_horizon < math.inf:
        farthest /= max(pair.economy, 1.0)
    position = into(mat(second.state.basis), vec(first.state.position) - vec(second.state.position))
    rotation = compose(inverse(quat(second.state.rotation)), quat(first.state.rotation))
    drift = math.inf
    if pair.known and not (pair.tangled or pair.grows or (pair.stale and pair.contact_count > 0)):
        drift = _drift(pair, first, second, position, rotation)
    # Distant and persistent contacts may be a little old. An impact needs them exact.
    persistent = is_piled or length(vec(pair.load)) > 0.0
    is_fine = precise_horizon < math.inf or first.model.is_round or second.model.is_round
    reuse = tolerances.PRECISE_REUSE if is_fine else tolerances.REUSE
    allowed = max(0.25 * pair.least_gap, (reuse if persistent else 1e-6) * pair.depth_scale)
    if drift <= allowed and pair.clearance - drift >= min(wanted, 0.75 * farthest):
        refresh_contacts(pair, contacts, first, second)
        room = pair.clearance - drift
    else:
        work_before = query.work
        margin = min(wanted + tolerances.LOOK_AHEAD * size, farthest)
        find_contacts(shapes, world, query_scratch, pair, position, rotation, margin, horizon)
        room = max(pair.clearance, margin)
        _economise(pair, query.work - work_before, margin)
    pair.room = min(room, pair.clearance)
    if speed > 0.0:
        pair.valid_for = room / speed
    if pair.contact_count > 0 and turning > 0.0:
        pair.valid_for = min(pair.valid_for, latitude * tolerances.TURN / turning)


@shared_kernel
def update_contacts(
    shapes: ShapeTables,
    world: World,
    query_scratch: QueryScratch,
    chosen: Any,
    look_ahead: LookAhead,
) -> None:
    """Brings the chosen pairs' contacts up to date, and notes how long each can be trusted."""
    (bodies, pairs, contacts), use_boxes = world, look_ahead.use_boxes
    for index in chosen:
        pair = pairs[index]
        first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
        pair.surface_moves |= moves_surface(first.model) | moves_surface(second.model)
        if pair.surface_moves:
            catch_up_with_growth(shapes.skins, pair, contacts, first, second)
        if second.model.is_skin:
            _feel_skin(shapes, query_scratch.query[0], pair, first, second, look_ahead.horizon)
        _update_pair(shapes, world, query_scratch, pair, first, second, look_ahead)
        if pair.surface_moves:
            note_growth(shapes.skins, pair, contacts, first, second)
            note_surface_velocities(shapes, world, as_int(index), use_boxes)
