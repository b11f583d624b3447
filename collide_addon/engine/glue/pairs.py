"""What glue does to the pairs of bodies, and what it learns from their contacts."""

from __future__ import annotations

import math
from typing import Any

from ..collision.pair_store import NO_ROW, PairStore, close_pair, open_pair
from ..jit import inline, kernel, routine
from ..maths.structs import REAL, VECTOR, as_int, record
from ..maths.transforms import basis_of, compose, mat, quat, rotation_by, times, transposed_times
from ..maths.vector import Vec, cross, dot, put, vec
from ..shapes.tables import ShapeTables
from ..world.bodies import body_at, turn_to
from ..world.pairs import World, contacts_of
from ..world.tolerances import FLUSH
from .poses import piece_at
from .tables import NO_CARRIER

_ANY_DEPTH = 1e300

# How far two bodies have come towards each other, in a world of their own.
APPROACH = record(
    time=REAL,  # s; infinite if they do not meet
    has_met="?",
    speed=REAL,  # of the fastest contact
    depth=REAL,  # to which they will have sunk into each other
    point=VECTOR,  # from the first's centre of mass, in its own axes
    normal=VECTOR,  # towards the first, likewise
)


@kernel
def close_pairs(pairs: Any, store: PairStore, keys: Any, rows: Any, is_changed: Any) -> None:
    """Those of the changed bodies, which then meet their neighbours anew."""
    for index in range(len(keys)):
        if rows[index] != NO_ROW and (
            is_changed[keys[index] >> 32] or is_changed[keys[index] & 0xFFFFFFFF]
        ):
            close_pair(pairs, store, rows[index])
            rows[index] = NO_ROW


@kernel
def keep_overlaps(pairs: Any, pair_ids: Any, is_glued: Any) -> None:
    """Lets pieces that part from each other stay as deep as they were glued, until they lift."""
    for pair_id in pair_ids:
        pair = pairs[pair_id]
        if not pair.met and is_glued[pair.first] and is_glued[pair.second]:
            pair.allowed_overlap = _ANY_DEPTH
        elif pair.allowed_overlap == _ANY_DEPTH:  # they met as boxes in a pile
            pair.allowed_overlap = 0.0


@inline
def _add_load(loads: Any, row: int, force: Vec, arm: Vec) -> None:
    torque = cross(arm, force)
    for axis in range(3):
        loads[row, axis] += force[axis]
        loads[row, 3 + axis] += torque[axis]


@kernel
def gather_loads(
    shapes: ShapeTables, world: World, pair_ids: Any, members: Any, grips: Any, loads: Any
) -> None:
    """Adds up the contacts' forces and torques on each glued piece, in the axes of the start."""
    for pair_id in pair_ids:
        pair = world.pairs[pair_id]
        for side in range(2 if dot(vec(pair.load), vec(pair.load)) > 0.0 else 0):
            row = as_int(pair.second if side else pair.first)
            if not members[row].fellows and grips[row].carrier == NO_CARRIER:
                continue
            basis = mat(world.bodies.states[row].basis)
            start = basis_of(quat(members[row].row_rotation))
            for index in contacts_of(pair):
                contact = world.contacts[index]
                if contact.normal_force <= 0.0:
                    continue
                force = vec(contact.normal) * contact.normal_force + vec(contact.friction_force)
                force = times(start, transposed_times(basis, -force if side else force))
                arm = vec(contact.second_arm) if side else vec(contact.first_arm)
                arm, piece = times(start, transposed_times(basis, arm)), row
                if members[row].fellows:
                    piece = piece_at(shapes, members, row, arm)
                _add_load(loads, piece, force, arm - vec(members[piece].arm))


@kernel
def steady_loads(grips: Any, loads: Any, changed: Any) -> int:
    """Moves the loads into the grips. Lists the pieces whose steady load changes, and counts them.

    An impact that was stopped in a frame's last step looks like a load, but only once.
    """
    count = 0
    for row in range(len(grips)):
        grip, now = grips[row], loads[row]
        last, is_new = grip.last_load, False
        is_less = dot(vec(now), vec(now)) < dot(vec(last), vec(last))
        for axis in range(6):
            steady = now[axis] if is_less else last[axis]
            is_new |= steady != grip.steady_load[axis]
            grip.steady_load[axis], last[axis], now[axis] = steady, now[axis], 0.0
        changed[count] = row
        count += is_new
    return count


@kernel
def open_pairs(world: World, store: PairStore, chosen: Any) -> None:
    """In an empty store: one for bodies 2i and 2i + 1, for each i."""
    for index in chosen:
        open_pair(world, store, 2 * index, 2 * index + 1)


@routine
def _note_contacts(world: World, pair: Any, approach: Any, remaining: float) -> float:
    """Returns the seconds until the first of them closes."""
    first, second = body_at(world.bodies, pair.first), body_at(world.bodies, pair.second)
    piece, sign = (second, -1.0) if pair.first % 2 else (first, 1.0)
    soonest, approach.depth = math.inf, -math.inf
    for index in contacts_of(pair):
        contact, normal = world.contacts[index], vec(world.contacts[index].normal)
        velocity = vec(first.state.velocity) + cross(vec(first.state.spin), vec(contact.first_arm))
        velocity -= vec(second.state.velocity) - vec(contact.surface_velocity)
        speed = -dot(velocity - cross(vec(second.state.spin), vec(contact.second_arm)), normal)
        due = contact.gap / speed if speed > 0.0 else math.inf
        due = 0.0 if contact.gap <= FLUSH * pair.depth_scale else due
        depth = speed * remaining - contact.gap
        if due < soonest or (due == soonest and depth > approach.depth):
            soonest, approach.speed, approach.depth = due, speed, depth
            arm = vec(contact.second_arm) if pair.first % 2 else vec(contact.first_arm)
            put(approach.point, transposed_times(mat(piece.state.basis), arm))
            put(approach.normal, transposed_times(mat(piece.state.basis), normal * sign))
    return soonest


@kernel
def close_in(world: World, chosen: Any, approaches: Any, horizon: float) -> None:
    """Moves each open pair on, at its speeds, to where its contacts say that it would meet."""
    for index in range(len(chosen)):
        pair, approach = world.pairs[index], approaches[chosen[index]]
        due = _note_contacts(world, pair, approach, horizon - approach.time)
        # A skin cannot be moved on by itself, so its first forecast counts.
        approach.has_met = due == 0.0 or world.bodies.models[pair.second].is_skin
        approach.time = approach.time + due if approach.time + due <= horizon else math.inf
        for row in range(2 * chosen[index], 2 * chosen[index] + 2 * (approach.time < math.inf)):
            body = body_at(world.bodies, row)
            put(body.state.position, vec(body.state.position) + vec(body.state.velocity) * due)
            turn = rotation_by(vec(body.state.spin) * due)
            turn_to(body, compose(turn, quat(body.state.rotation)))
