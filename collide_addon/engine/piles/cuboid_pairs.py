"""Finds the contacts of a jostling pile's boxes in lanes, and leaves other pairs to `narrow`."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..collision.manifold import inherit_force, squared_up
from ..collision.moving_surfaces import moves_surface
from ..jit import inline, routine
from ..maths.lanes import LANES, aligned_zeros, put_vector_in, vector_in
from ..maths.transforms import mat
from ..maths.vector import Mat, dot, put, vec
from ..world.bodies import DYNAMIC, Body, body_at
from ..world.pairs import CONTACT, MOST_CONTACTS, World, contacts_of, is_thin
from ..world.tolerances import FARTHEST_LOOK, TURN
from .cuboid_points import BATCH, CORNER, CORNERS, MOST_POINTS, find_points
from .tables import LINKS_PER_BLOCK

_LARGEST = 16.0  # times the smaller's size, past which 32 bits would blur their gap


class CuboidScratch(NamedTuple):
    batch: np.ndarray
    corners: np.ndarray
    points: np.ndarray
    previous: np.ndarray  # CONTACT
    blank: np.ndarray  # one
    left: np.ndarray  # pairs


def new_cuboid_scratch() -> CuboidScratch:
    corners, points = aligned_zeros(CORNERS, CORNER), aligned_zeros(MOST_POINTS, CORNER)
    previous, left = np.zeros(MOST_CONTACTS, CONTACT), np.zeros(LINKS_PER_BLOCK, np.int32)
    return CuboidScratch(
        aligned_zeros(1, BATCH), corners, points, previous, np.zeros(1, CONTACT), left
    )


@inline
def _is_plain(body: Body, size: float, horizon: float) -> bool:
    model, state = body.model, body.state
    is_box = model.is_cuboid & (state.motion == DYNAMIC) & (model.radius < _LARGEST * size)
    is_box &= not moves_surface(model)
    return bool(
        is_box and state.in_pile and dot(vec(state.spin), vec(state.spin)) * horizon**2 < TURN**2
    )


@inline
def _put_matrix(field: Any, lane: int, m: Mat) -> None:
    put_vector_in(field.x, lane, m.x)
    put_vector_in(field.y, lane, m.y)
    put_vector_in(field.z, lane, m.z)


@inline
def _put_box(boxes: Any, lane: int, body: Body) -> None:
    _put_matrix(boxes.basis, lane, mat(body.state.basis))
    _put_matrix(boxes.axes, lane, mat(body.model.cuboid_axes))
    put_vector_in(boxes.centre, lane, vec(body.model.cuboid_centre) * body.model.scale)
    put_vector_in(boxes.half, lane, vec(body.model.cuboid_half) * body.model.scale)
    put_vector_in(boxes.spin, lane, vec(body.state.spin))


@inline
def _put_pair(batch: Any, lane: int, pair_id: int, size: float, first: Body, second: Body) -> None:
    _put_box(batch.first, lane, first)
    _put_box(batch.second, lane, second)
    put_vector_in(batch.offset, lane, vec(first.state.position) - vec(second.state.position))
    put_vector_in(batch.velocity, lane, vec(first.state.velocity) - vec(second.state.velocity))
    batch.scale_length[lane], batch.pair_ids[lane] = size, pair_id


@inline
def _adopt_points(pair: Any, contacts: Any, scratch: CuboidScratch, lane: int) -> None:
    """They have no anchors, so the pair is left as one whose contacts must be found again."""
    batch, loaded, count = scratch.batch[0], 0, 0
    for index in contacts_of(pair):
        if contacts[index].normal_force > 0.0:
            scratch.previous[loaded], loaded = contacts[index], loaded + 1
    normal, offset = squared_up(vector_in(batch.normal, lane)), vector_in(batch.offset, lane)
    while count < MOST_POINTS and scratch.points[count].gap[lane] < math.inf:
        contacts[pair.first_contact + count] = scratch.blank[0]
        contact, point = contacts[pair.first_contact + count], scratch.points[count]
        place, contact.gap = vector_in(point.place, lane), point.gap[lane]
        put(contact.normal, normal)
        put(contact.first_arm, place - offset)
        put(contact.second_arm, place - normal * contact.gap)
        count += 1
    pair.contact_count, pair.least_gap = count, batch.least_gap[lane]
    pair.met, pair.known, pair.valid_for, pair.room = True, False, math.inf, math.inf
    for index in range(loaded):
        inherit_force(pair, contacts, scratch.previous[index])


@routine
def _finish_batch(world: World, scratch: CuboidScratch, count: int, horizon: float) -> None:
    find_points(scratch.batch[0], scratch.corners, scratch.points, horizon)
    for lane in range(count):
        _adopt_points(world.pairs[scratch.batch[0].pair_ids[lane]], world.contacts, scratch, lane)


@routine
def update_cuboids(world: World, scratch: CuboidScratch, pair_ids: Any, horizon: float) -> int:
    """Takes the pairs whose contacts will hold for the horizon. Returns how many it has left."""
    left = lane = 0
    for i in range(len(pair_ids)):
        pair = world.pairs[pair_ids[i]]
        first, second = body_at(world.bodies, pair.first), body_at(world.bodies, pair.second)
        size, velocity = pair.scale_length, vec(first.state.velocity) - vec(second.state.velocity)
        if (
            _is_plain(first, size, horizon)
            and _is_plain(second, size, horizon)
            and dot(velocity, velocity) * horizon**2 < (FARTHEST_LOOK * size) ** 2
            and not (is_thin(pair) or pair.surface_moves)
        ):
            _put_pair(scratch.batch[0], lane, pair_ids[i], size, first, second)
            lane += 1
        else:
            scratch.left[left], left = pair_ids[i], left + 1
        if lane == LANES or (lane > 0 and i + 1 == len(pair_ids)):
            _finish_batch(world, scratch, lane, horizon)
            lane = 0
    return left
