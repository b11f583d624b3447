"""Contacts as rows of impulses between movers, shared by impacts and lasting contact."""

from __future__ import annotations

import math
from typing import Any

from ..collision.tables import FREE
from ..jit import inline, routine
from ..maths.transforms import each_times, mat, put_mat, times, times_transposed
from ..maths.vector import ZERO, Mat, Vec, cross, dot, length, put, unit, vec
from .tables import Rules, Solver

_RIGID = Mat(ZERO, ZERO, ZERO)


@inline
def _locked(m: Mat, column: Vec, pivot: float) -> Mat:
    """The inverse inertia that is left when one axis, whose column is given, cannot turn."""
    share = column * (1.0 / pivot)
    return Mat(m.x - column * share.x, m.y - column * share.y, m.z - column * share.z)


@routine
def load_movers(bodies: Any, members: Any, movers: Any, rules: Rules) -> None:
    for i in range(len(members)):
        body, mover = bodies[members[i]], movers[i + 1]
        body.slot = i + 1
        put(mover.velocity, vec(body.velocity))
        put(mover.spin, vec(body.spin))
        put(mover.shift, ZERO)
        put(mover.turn, ZERO)
        mover.touched = False
        free = body.state == FREE
        put(mover.lightness, vec(body.free_movement) * (body.lightness if free else 0.0))
        m = _RIGID
        if free and not rules.reflect_only and not rules.use_boxes:
            basis = mat(body.basis)
            m = times_transposed(times_transposed(basis, mat(body.inverse_inertia)), basis)
            m = Mat(m.x * body.lightness, m.y * body.lightness, m.z * body.lightness)
            if body.free_rotation[0] == 0.0:
                m = _locked(m, m.x, m.x.x)
            if body.free_rotation[1] == 0.0:
                m = _locked(m, m.y, m.y.y)
            if body.free_rotation[2] == 0.0:
                m = _locked(m, m.z, m.z.z)
            axes = vec(body.free_rotation)
            m = Mat(
                each_times(m.x, axes) * axes.x,
                each_times(m.y, axes) * axes.y,
                each_times(m.z, axes) * axes.z,
            )
        put_mat(mover.inverse_inertia, m)


@inline
def _give(mover: Any, arm: Vec, impulse: Vec) -> Vec:
    """How the velocity of the point at `arm` answers an impulse there."""
    spin = times(mat(mover.inverse_inertia), cross(arm, impulse))
    return each_times(vec(mover.lightness), impulse) + cross(spin, arm)


@inline
def _response(row: Any, a: Any, b: Any, impulse: Vec) -> Vec:
    return _give(a, vec(row.first_arm), impulse) + _give(b, vec(row.second_arm), impulse)


@inline
def _trace(mover: Any) -> float:
    return float(mover.inverse_inertia[0] + mover.inverse_inertia[4] + mover.inverse_inertia[8])


@routine
def load_row(row: Any, movers: Any, pair: Any, contact: Any, first: Any, second: Any) -> None:
    """Fills in a row with no impulse. Its normal mass is zero if nothing can give way."""
    row.first, row.second = first.slot, second.slot
    a, b, normal = movers[first.slot], movers[second.slot], vec(contact.normal)
    put(row.normal, normal)
    put(row.first_arm, vec(contact.first_arm))
    put(row.second_arm, vec(contact.second_arm))
    response = _response(row, a, b, normal)
    put(row.response, response)
    # Locked axes can leave a contact with next to no give, and so with a huge impulse.
    least = 1e-6 * max(
        a.lightness[0] + a.lightness[1] + a.lightness[2], _trace(a) * first.radius**2
    )
    least += 1e-6 * max(
        b.lightness[0] + b.lightness[1] + b.lightness[2], _trace(b) * second.radius**2
    )
    row.normal_mass = 1.0 / dot(response, normal) if dot(response, normal) > least else 0.0
    row.gap, row.easing = contact.gap, not pair.settled
    row.impulse = row.least_impulse = row.total = row.fastest = row.grip_mass = 0.0
    put(row.grip, ZERO)
    put(row.twist, ZERO)
    row.friction = math.sqrt(first.friction * second.friction)
    if row.friction > 0.0:
        # One mass for both tangents, from the easier one, keeps friction opposite to the slip.
        u = unit(cross(normal, Vec(1.0, 0.0, 0.0) if abs(normal.x) < 0.7 else Vec(0.0, 1.0, 0.0)))
        v = cross(normal, u)
        along_u = _response(row, a, b, u)
        uu, uv, vv = dot(along_u, u), dot(along_u, v), dot(_response(row, a, b, v), v)
        easiest = 0.5 * (uu + vv) + math.sqrt(0.25 * (uu - vv) ** 2 + uv * uv)
        row.grip_mass = 1.0 / easiest if easiest > least else 0.0
    turning = _trace(a) + _trace(b)
    row.twist_mass = 1.0 / turning if turning > 0.0 else 0.0
    row.lever = max(first.rolling_resistance, second.rolling_resistance) * pair.scale_length


@inline
def relative_velocity(row: Any, a: Any, b: Any) -> Vec:
    first = vec(a.velocity) + cross(vec(a.spin), vec(row.first_arm))
    return first - vec(b.velocity) - cross(vec(b.spin), vec(row.second_arm))


@inline
def _kick(mover: Any, impulse: Vec, moment: Vec) -> None:
    put(mover.velocity, vec(mover.velocity) + each_times(vec(mover.lightness), impulse))
    put(mover.spin, vec(mover.spin) + times(mat(mover.inverse_inertia), moment))


@inline
def push(row: Any, a: Any, b: Any, impulse: Vec) -> None:
    if row.first > 0:
        _kick(a, impulse, cross(vec(row.first_arm), impulse))
    if row.second > 0:
        _kick(b, -impulse, cross(impulse, vec(row.second_arm)))


@routine
def twist(a: Any, b: Any, moment: Vec) -> None:
    _kick(a, ZERO, moment)
    _kick(b, ZERO, -moment)


@routine
def nudge(row: Any, a: Any, b: Any, distance: float) -> None:
    """Opens a contact by moving its bodies, leaving their velocities alone."""
    normal = vec(row.normal) * (distance * row.normal_mass)
    for mover, arm, shove in ((a, vec(row.first_arm), normal), (b, vec(row.second_arm), -normal)):
        put(mover.shift, vec(mover.shift) + each_times(vec(mover.lightness), shove))
        put(mover.turn, vec(mover.turn) + times(mat(mover.inverse_inertia), cross(arm, shove)))
        mover.touched = True


@inline
def present_gap(row: Any, a: Any, b: Any) -> float:
    first = vec(a.shift) + cross(vec(a.turn), vec(row.first_arm))
    moved = first - vec(b.shift) - cross(vec(b.turn), vec(row.second_arm))
    return float(row.gap + dot(moved, vec(row.normal)))


@inline
def _within(v: Vec, limit: float) -> Vec:
    return v * (limit / length(v)) if dot(v, v) > limit * limit else v


@routine
def sweep(solver: Solver, count: int, rate: float) -> float:
    """One rigid pass with friction. Returns the largest change of speed at a contact, squared.

    In a substep, an open contact may close at its gap times `rate`. In an impact, `rate` is 0.
    """
    movers, rows, order = solver
    largest_change = 0.0
    for index in range(count):
        row = rows[order[index]]
        a, b, normal = movers[row.first], movers[row.second], vec(row.normal)
        velocity = relative_velocity(row, a, b)
        excess = dot(velocity, normal) + max(present_gap(row, a, b), 0.0) * rate
        impulse = max(row.impulse - excess * row.normal_mass, row.least_impulse)
        grip = vec(row.grip)
        if impulse == 0.0 and row.impulse == 0.0 and dot(grip, grip) == 0.0 and row.lever == 0.0:
            continue
        added, row.impulse = impulse - row.impulse, impulse
        velocity += vec(row.response) * added
        slip = velocity - normal * dot(velocity, normal)
        new_grip = _within(grip - slip * row.grip_mass, row.friction * impulse)
        put(row.grip, new_grip)
        change = normal * added + new_grip - grip
        push(row, a, b, change)
        if rate == 0.0:
            largest_change = max(largest_change, dot(change, change) / row.normal_mass**2)
            continue
        row.total += impulse
        if row.lever > 0.0:
            moment = vec(row.twist) - (vec(a.spin) - vec(b.spin)) * row.twist_mass
            moment = _within(moment, row.lever * impulse)
            twist(a, b, moment - vec(row.twist))
            put(row.twist, moment)
    return largest_change
