"""Where each contact will be after a span of free flight, along the bodies' true arcs."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..jit import inline, routine
from ..maths.structs import QUATERNION, VECTOR, record
from ..maths.transforms import basis_of, compose, inverse, mat, normalized, put_quat, quat, times
from ..maths.vector import ZERO, Mat, Quat, Vec, cross, dot, length, put, vec
from ..world.bodies import KINEMATIC, Body, body_at
from ..world.pairs import World, turned_on
from ..world.tolerances import TOUCH
from .flight import flight_of
from .rows import relative_velocity
from .tables import Solver

_ON_CAP = 0.02  # sine: a normal nearer than this to a round body's axis is on its flat end

# How a solver body will have moved. Row 0 stays as it is.
END = record(shift=VECTOR, turn=QUATERNION)


class _Motion(NamedTuple):
    """Of one body's surface at a contact."""

    shift: Vec
    turn: Mat
    spin: Vec  # the part that `turn` follows
    idle_spin: Vec  # the part that moves a round surface into itself
    arm: Vec
    anchor: Vec  # the arm of a sphere's centre, or of the point itself


def new_ends(bodies: int) -> np.ndarray:
    ends = np.zeros(bodies + 1, END)
    ends["turn"][:, 0] = 1.0
    return ends


@inline
def put_end(end: Any, body: Body, shift: Vec, rotation: Quat) -> None:
    put(end.shift, shift)
    put_quat(end.turn, normalized(compose(rotation, inverse(quat(body.state.rotation)))))


@routine
def _motion_of(body: Body, spin: Vec, end: Any, arm: Vec, inward: Vec, radius: float) -> _Motion:
    turn, idle = quat(end.turn), ZERO
    if body.model.sweep_radius == 0.0:
        turn, idle = Quat(1.0, ZERO), spin
    elif body.model.is_round:
        axis = times(mat(body.state.basis), vec(body.model.axis))
        if length(cross(axis, inward)) > _ON_CAP:
            turn = compose(turn, normalized(Quat(turn.w, axis * -dot(axis, turn.axis))))
            idle = axis * dot(axis, spin)
    return _Motion(vec(end.shift), basis_of(turn), spin - idle, idle, arm, arm + inward * radius)


@routine
def _relative_shift(
    guest: _Motion, host: _Motion, offset: Vec, normal: Vec, curved: bool, span: float
) -> Vec:
    """The slip of one surface on the other, plus the change of their gap along the normal.

    The normal turns with the host, and `offset` leads from its centre to the guest's.
    """
    anchor = offset + guest.shift - host.shift + times(guest.turn, guest.anchor)
    slip = anchor - times(host.turn, offset + guest.anchor)
    rolling = cross(guest.spin - host.spin, guest.arm - guest.anchor)
    rolling += cross(guest.idle_spin, guest.arm) - cross(host.idle_spin, host.arm)
    slip += (rolling + cross(host.spin, rolling) * (0.5 * span)) * span  # as the host is by then
    before, after = offset + guest.anchor - host.anchor, anchor - times(host.turn, host.anchor)
    opening = dot(after, times(host.turn, normal)) - dot(before, normal)
    if curved:
        opening = length(after) - length(before)
    return slip + normal * (opening - dot(slip, normal))


@routine
def aim_rows(
    world: World,
    members: Any,
    solver: Solver,
    count: int,
    ends: Any,
    span: float,
    may_lift: bool,
) -> None:
    """Sets each row's drift, so that meeting its rule now leaves its contact right after the span.

    The ends of animated bodies must be in place.
    """
    bodies, pairs, contacts = world
    for i in range(len(members)):
        body, solver_body = body_at(bodies, members[i]), solver.bodies[i + 1]
        if body.state.motion != KINEMATIC:
            flight = flight_of(body, vec(solver_body.velocity), vec(solver_body.spin), span)
            put_end(ends[i + 1], body, flight.shift, flight.rotation)
    for index in range(count):
        row = solver.rows[index]
        pair, contact, normal = pairs[row.pair], contacts[row.contact], vec(row.normal)
        first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
        a, b = solver.bodies[row.first], solver.bodies[row.second]
        one = _motion_of(
            first, vec(a.spin), ends[row.first], vec(row.first_arm), normal, contact.first_radius
        )
        other = _motion_of(
            second,
            vec(b.spin),
            ends[row.second],
            vec(row.second_arm),
            -normal,
            contact.second_radius,
        )
        offset, sign = vec(first.state.position) - vec(second.state.position), 1.0
        if contact.on_first:
            one, other, sign = other, one, -1.0
        shift = (
            _relative_shift(one, other, offset * sign, normal * sign, contact.curved, span) * sign
        )
        # Where a contact wanders over a turning body, it sinks by what its arc leaves out. Lifting
        # it as much keeps the energy. The slightest overlap stays, or a tight fit could not hold.
        turn = (one.spin - other.spin) * span
        sinking = dot(turn, turn) * pair.scale_length * may_lift
        room = max(row.gap, 0.0) - min(max(-row.gap - TOUCH * pair.depth_scale, 0.0), sinking)
        missing = (shift + normal * room) * (1.0 / span) - relative_velocity(row, a, b)
        if pair.surface_moves:
            angle = 0.5 * span * row.surface_turn
            missing += turned_on(vec(contact.surface_velocity), normal, angle)
        put(row.drift, vec(row.drift) + missing)
