"""Surfaces that move over their own bodies: belts, and whatever changes size or shape.

Each contact of such a pair has a `surface_velocity`, which every solver adds to the velocity that
the two rigid motions give it. Its part along the normal changes the gap.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import (
    compose,
    highest,
    inverse,
    inverse_of,
    lowest,
    mat,
    point_at,
    put_quat,
    quat,
    times,
    transposed_times,
)
from ..maths.vector import ZERO, Vec, dot, length, put, vec
from ..shapes.deforming import corners_of, velocity_on
from ..shapes.tables import ShapeTables, Skins
from ..world.bodies import DYNAMIC, Body, body_at, depth_scale_of
from ..world.materials import mixed_friction
from ..world.pairs import World, contacts_of
from ..world.tolerances import JAM_GRACE, JAM_TIME, JAMMED, LOOK_AHEAD, SKIN
from .belts import belt_velocity
from .manifold import MOST_PUSHES, refresh_contacts
from .pair_store import scales_of
from .pinches import excess_push, find_pinches, rigid_velocity
from .skin_sides import weighted, weights_of

_SAME_PATCH = 0.9  # cosine between the normals of contacts


@inline
def moves_surface(model: Any) -> bool:
    return bool(model.is_belt | model.is_growing)


@inline
def _spreads(model: Any) -> bool:
    return bool(model.is_growing and not model.is_skin)


@routine
def _box_arm(points: Any, body: Body, way: Vec) -> Vec:
    """Under the AABB response, of the point that places the face on that side."""
    model, basis = body.model, mat(body.state.basis)
    own, farthest, most = transposed_times(basis, way), ZERO, -math.inf
    for index in range(model.first_outline, model.first_outline + model.outline_count):
        if dot(point_at(points, index), own) > most:
            farthest, most = point_at(points, index), dot(point_at(points, index), own)
    return times(basis, farthest) * model.scale + way * model.margin


@inline
def _growth_velocity(body: Body, arm: Vec, outward: Vec) -> Vec:
    basis, own = mat(body.state.basis), arm - outward * body.model.coat
    return times(basis, times(mat(body.model.growth), transposed_times(basis, own)))


@routine
def _own_velocity(
    points: Any, body: Body, other: Body, arm: Vec, outward: Vec, faces: int
) -> tuple[Vec, float]:
    """And its turn. `faces` is the number of contacts under the AABB response, and otherwise 0."""
    velocity, turn = ZERO, 0.0
    if body.model.is_belt:
        place = vec(other.state.position) - vec(body.state.position) if faces else arm
        velocity, turn = belt_velocity(points, body, place, outward)
    if body.model.is_growing and faces:
        way = -outward if faces > 1 and not body.model.simulated else outward  # a room's wall
        velocity += way * dot(_growth_velocity(body, _box_arm(points, body, way), way), way)
    elif _spreads(body.model):
        velocity += _growth_velocity(body, arm, outward)
    return velocity, turn


@routine
def _to_middle(contacts: Any, pair: Any, index: int, first: Body, second: Body) -> Vec:
    """From a contact to the place in its patch that is nearest to the smaller free body's centre.

    A patch that spreads slides as that place does. If each contact slid its own way, their
    frictions would twist a growing body, and set a tall one rocking.
    """
    is_first = first.model.simulated and not (
        second.model.simulated and second.model.radius < first.model.radius
    )
    normal = vec(contacts[index].normal)
    arm = low = high = vec(contacts[index].first_arm if is_first else contacts[index].second_arm)
    for each in contacts_of(pair):
        if dot(vec(contacts[each].normal), normal) > _SAME_PATCH:
            other = vec(contacts[each].first_arm if is_first else contacts[each].second_arm)
            low, high = lowest(low, other), highest(high, other)
    shift = highest(low, lowest(normal * dot(arm, normal), high)) - arm
    return shift - normal * dot(shift, normal)


@inline
def _spread_over(body: Body, shift: Vec, normal: Vec) -> Vec:
    """How much faster its growth slides its surface there."""
    if not _spreads(body.model):
        return ZERO
    velocity = _growth_velocity(body, shift, ZERO)
    return velocity - normal * dot(velocity, normal)


@inline
def _share_of_push(pair: Any, gap: float, first: Body, second: Body) -> float:
    """Growth gives way to what is jammed, rather than shoot it out or press it through a wall."""
    scale = max(
        depth_scale_of(first.model) * first.model.simulated,
        depth_scale_of(second.model) * second.model.simulated,
    )
    depth = max(-gap - min(pair.growth_speed * JAM_TIME, JAM_GRACE * scale), pair.wall_depth)
    return min(max(2.0 - depth / (JAMMED * scale), 0.0), 1.0) if pair.settled else 1.0


@routine
def note_surface_velocities(
    shapes: ShapeTables, world: World, pair_id: int, use_boxes: bool
) -> None:
    """It also keeps whatever is dragged awake, however slowly it goes."""
    pair = world.pairs[pair_id]
    first, second = body_at(world.bodies, pair.first), body_at(world.bodies, pair.second)
    pair.surface_moves = moves_surface(first.model) | moves_surface(second.model)
    if not pair.surface_moves:
        for contact in world.contacts[pair.first_contact : pair.first_contact + pair.capacity]:
            put(contact.surface_velocity, ZERO)  # or a state would hold what no longer counts
            contact.surface_turn = contact.surface_push = 0.0
        pair.wall_depth = 0.0  # a skin that has stopped presses no deeper
        return
    points, faces, is_dragged = shapes.points, int(pair.contact_count * use_boxes), False
    grip = mixed_friction(first, second) * (first.model.sweep_radius > 0.0)  # a ball rolls out
    for index in contacts_of(pair):
        contact = world.contacts[index]
        normal, arm, other = vec(contact.normal), vec(contact.first_arm), vec(contact.second_arm)
        own, own_turn = _own_velocity(points, first, second, arm, -normal, faces)
        theirs, their_turn = _own_velocity(points, second, first, other, normal, faces)
        if not faces and (_spreads(first.model) or _spreads(second.model)):
            shift = _to_middle(world.contacts, pair, index, first, second)
            own += _spread_over(first, shift, normal)
            theirs += _spread_over(second, shift, normal)
        if second.model.is_skin and second.model.is_growing and not pair.tangled:
            weights, triangle = vec(contact.second_anchor), as_int(contact.triangle)
            velocity = velocity_on(shapes.skins, second.model, triangle, weights)
            theirs += times(mat(second.state.basis), velocity)
        contact.surface_push = dot(theirs - own, normal)
        whole = theirs - own
        if second.model.is_skin:
            whole += rigid_velocity(second, contact.second_arm)
        yielded = max(dot(whole, normal), 0.0) * (
            1.0 - _share_of_push(pair, contact.gap, first, second)
        )
        velocity = own - theirs + normal * max(yielded, excess_push(pair, normal, whole, grip))
        put(contact.surface_velocity, velocity)
        contact.surface_turn = their_turn - own_turn
        is_dragged |= (contact.gap < LOOK_AHEAD * pair.scale_length) & (length(velocity) > 0.0)
    if is_dragged and mixed_friction(first, second) > 0.0:
        for state in (first.state, second.state):
            if state.motion == DYNAMIC:
                state.rest_time = 0.0


@routine
def ease_pinches(shapes: ShapeTables, world: World, members: Any, pair_ids: Any) -> None:
    """With an island's contacts up to date, makes its skins give way where they pinch."""
    for pair_id in pair_ids[: len(pair_ids) * find_pinches(world, members, pair_ids)]:
        if world.pairs[pair_id].grows and world.bodies.models[world.pairs[pair_id].second].is_skin:
            note_surface_velocities(shapes, world, as_int(pair_id), False)


@routine
def _map_anchors(
    skins: Skins, pair: Any, contacts: Any, first: Body, second: Body, to_rest: bool
) -> None:
    """At rest, an anchor on a skin is the shares of its triangle's corners."""
    one, other = mat(first.model.stretch), mat(second.model.stretch)
    if to_rest:
        one, other = inverse_of(one), inverse_of(other)
    for index in contacts_of(pair):
        contact = contacts[index]
        put(contact.first_anchor, times(one, vec(contact.first_anchor)))
        anchor, scale = times(other, vec(contact.second_anchor)), second.model.scale
        if second.model.is_skin:
            corners = corners_of(skins, second.model, as_int(contact.triangle))
            if to_rest:
                anchor = weights_of(corners, anchor * (1.0 / scale))
            else:
                anchor = weighted(corners, anchor) * scale
        put(contact.second_anchor, anchor)


@inline
def note_growth(skins: Skins, pair: Any, contacts: Any, first: Body, second: Body) -> None:
    """Ties new contacts to the matter of a body that is about to change size."""
    pair.grows = first.model.is_growing | second.model.is_growing
    if pair.grows and pair.known:
        _map_anchors(skins, pair, contacts, first, second, True)


@inline
def _way_back(pair: Any, contacts: Any) -> Vec:
    """A move of the first body that leaves none of the contacts crossed."""
    move, room = ZERO, 0.5 * SKIN * pair.depth_scale
    for _ in range(MOST_PUSHES):
        worst, way = 0.5 * room, ZERO
        for index in contacts_of(pair):
            contact = contacts[index]
            apart = contact.gap + contact.first_radius + contact.second_radius
            if apart + dot(move, vec(contact.normal)) < worst:
                worst, way = apart + dot(move, vec(contact.normal)), vec(contact.normal)
        move += way * (room - worst)
    return move


@routine
def catch_up_with_growth(skins: Skins, pair: Any, contacts: Any, first: Body, second: Body) -> None:
    """Brings what a pair remembers up to its bodies' present sizes, before a new search.

    The last pose with nothing crossed means nothing for other shapes. But the last contacts, taken
    along with the surfaces, still tell which side of each is the right one.
    """
    pair.scale_length, pair.depth_scale = scales_of(first.model, second.model)
    pair.growth_speed = first.model.growth_speed + second.model.growth_speed
    if pair.grows and pair.known:  # two balls, or two boxes under AABB, never are
        _map_anchors(skins, pair, contacts, first, second, False)
        refresh_contacts(pair, contacts, first, second)
        offset = vec(first.state.position) - vec(second.state.position)
        offset += ZERO if pair.tangled else _way_back(pair, contacts)
        put(pair.clear_position, transposed_times(mat(second.state.basis), offset))
        rotation = compose(inverse(quat(second.state.rotation)), quat(first.state.rotation))
        put_quat(pair.clear_rotation, rotation)
    pair.grows |= first.model.is_growing | second.model.is_growing
