"""Contacts as rows of impulses between bodies, shared by impacts and persistent contact."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.transforms import each_times, mat, put_mat, times, times_transposed
from ..maths.vector import ZERO, Mat, Vec, cross, dot, length, perpendicular, put, vec
from ..world.bodies import DYNAMIC, Bodies, Body, body_at
from ..world.materials import mixed_friction
from .tables import Solver, StepContext

_RIGID = Mat(ZERO, ZERO, ZERO)


@inline
def _locked(m: Mat, column: Vec, pivot: float) -> Mat:
    """The inverse inertia that is left when one axis, whose column is given, cannot turn."""
    share = column * (1.0 / pivot)
    return Mat(m.x - column * share.x, m.y - column * share.y, m.z - column * share.z)


@inline
def load_masses(body: Body, solver_body: Any, turns: bool) -> None:
    free = body.state.motion == DYNAMIC
    put(
        solver_body.inverse_mass,
        vec(body.model.free_movement) * (body.model.inverse_mass if free else 0.0),
    )
    m = _RIGID
    if free and turns:
        basis = mat(body.state.basis)
        m = times_transposed(times_transposed(basis, mat(body.model.inverse_inertia)), basis)
        m = Mat(
            m.x * body.model.inverse_mass,
            m.y * body.model.inverse_mass,
            m.z * body.model.inverse_mass,
        )
        if body.model.free_rotation[0] == 0.0:
            m = _locked(m, m.x, m.x.x)
        if body.model.free_rotation[1] == 0.0:
            m = _locked(m, m.y, m.y.y)
        if body.model.free_rotation[2] == 0.0:
            m = _locked(m, m.z, m.z.z)
        axes = vec(body.model.free_rotation)
        m = Mat(
            each_times(m.x, axes) * axes.x,
            each_times(m.y, axes) * axes.y,
            each_times(m.z, axes) * axes.z,
        )
    put_mat(solver_body.inverse_inertia, m)


@routine
def load_solver_bodies(
    bodies: Bodies, members: Any, solver_bodies: Any, context: StepContext
) -> None:
    for i in range(len(members)):
        body, solver_body = body_at(bodies, members[i]), solver_bodies[i + 1]
        body.scratch.slot = i + 1
        put(solver_body.velocity, vec(body.state.velocity))
        put(solver_body.spin, vec(body.state.spin))
        put(solver_body.shift, ZERO)
        put(solver_body.turn, ZERO)
        solver_body.touched = False
        # Contacts between boxes have no arms, so only joints turn a body there.
        turns = not (context.reflect_only or context.use_boxes) or body.model.last_joint_end > 0
        load_masses(body, solver_body, turns)


@inline
def _give(solver_body: Any, arm: Vec, impulse: Vec) -> Vec:
    """How the velocity of the point at `arm` answers an impulse there."""
    spin = times(mat(solver_body.inverse_inertia), cross(arm, impulse))
    return each_times(vec(solver_body.inverse_mass), impulse) + cross(spin, arm)


@inline
def _response(row: Any, a: Any, b: Any, impulse: Vec) -> Vec:
    return _give(a, vec(row.first_arm), impulse) + _give(b, vec(row.second_arm), impulse)


@inline
def _trace(solver_body: Any) -> float:
    return float(
        solver_body.inverse_inertia[0]
        + solver_body.inverse_inertia[4]
        + solver_body.inverse_inertia[8]
    )


@inline
def load_row(
    row: Any, solver_bodies: Any, pair: Any, contact: Any, first: Body, second: Body
) -> None:
    """Fills in a row with no impulse. Its normal mass is zero if nothing can give way."""
    row.first, row.second = first.scratch.slot, second.scratch.slot
    a, b, normal = (
        solver_bodies[first.scratch.slot],
        solver_bodies[second.scratch.slot],
        vec(contact.normal),
    )
    put(row.normal, normal)
    put(row.first_arm, vec(contact.first_arm))
    put(row.second_arm, vec(contact.second_arm))
    response = _response(row, a, b, normal)
    put(row.response, response)
    put(row.drift, vec(contact.surface_velocity) if pair.surface_moves else ZERO)
    row.surface_turn = contact.surface_turn if pair.surface_moves else 0.0
    # Locked axes can leave a contact with next to no give, and so with a huge impulse.
    least = 1e-6 * max(
        a.inverse_mass[0] + a.inverse_mass[1] + a.inverse_mass[2], _trace(a) * first.model.radius**2
    )
    least += 1e-6 * max(
        b.inverse_mass[0] + b.inverse_mass[1] + b.inverse_mass[2],
        _trace(b) * second.model.radius**2,
    )
    row.normal_mass = 1.0 / dot(response, normal) if dot(response, normal) > least else 0.0
    row.gap = row.latest_gap = contact.gap
    row.is_open, row.easing = False, not pair.settled
    row.normal_impulse = row.least_impulse = row.total = row.fastest = row.tangent_mass = 0.0
    put(row.friction_impulse, ZERO)
    put(row.rolling_impulse, ZERO)
    row.friction = mixed_friction(first, second)
    if row.friction > 0.0:
        # One mass for both tangents, from the easier one, keeps friction opposite to the slip.
        u = perpendicular(normal)
        v = cross(normal, u)
        along_u = _response(row, a, b, u)
        uu, uv, vv = dot(along_u, u), dot(along_u, v), dot(_response(row, a, b, v), v)
        easiest = 0.5 * (uu + vv) + math.sqrt(0.25 * (uu - vv) ** 2 + uv * uv)
        row.tangent_mass = 1.0 / easiest if easiest > least else 0.0
    turning = _trace(a) + _trace(b)
    row.rolling_mass = 1.0 / turning if turning > 0.0 else 0.0
    row.lever = (
        max(first.model.rolling_resistance, second.model.rolling_resistance) * pair.scale_length
    )


@inline
def relative_velocity(row: Any, a: Any, b: Any) -> Vec:
    first = vec(a.velocity) + cross(vec(a.spin), vec(row.first_arm)) + vec(row.drift)
    return first - vec(b.velocity) - cross(vec(b.spin), vec(row.second_arm))


@inline
def _kick(solver_body: Any, impulse: Vec, moment: Vec) -> None:
    put(
        solver_body.velocity,
        vec(solver_body.velocity) + each_times(vec(solver_body.inverse_mass), impulse),
    )
    put(solver_body.spin, vec(solver_body.spin) + times(mat(solver_body.inverse_inertia), moment))


@inline
def apply_impulse(row: Any, a: Any, b: Any, impulse: Vec) -> None:
    if row.first > 0:
        _kick(a, impulse, cross(vec(row.first_arm), impulse))
    if row.second > 0:
        _kick(b, -impulse, cross(impulse, vec(row.second_arm)))


@routine
def apply_moment(a: Any, b: Any, moment: Vec) -> None:
    _kick(a, ZERO, moment)
    _kick(b, ZERO, -moment)


@routine
def nudge(row: Any, a: Any, b: Any, distance: float) -> None:
    """Opens a contact by moving its bodies, leaving their velocities alone."""
    normal = vec(row.normal) * (distance * row.normal_mass)
    for solver_body, arm, shove in (
        (a, vec(row.first_arm), normal),
        (b, vec(row.second_arm), -normal),
    ):
        put(
            solver_body.shift,
            vec(solver_body.shift) + each_times(vec(solver_body.inverse_mass), shove),
        )
        put(
            solver_body.turn,
            vec(solver_body.turn) + times(mat(solver_body.inverse_inertia), cross(arm, shove)),
        )
        solver_body.touched = True


@inline
def present_gap(row: Any, a: Any, b: Any) -> float:
    first = vec(a.shift) + cross(vec(a.turn), vec(row.first_arm))
    moved = first - vec(b.shift) - cross(vec(b.turn), vec(row.second_arm))
    return float(row.gap + dot(moved, vec(row.normal)))


@inline
def within(v: Vec, limit: float) -> Vec:
    return v * (limit / length(v)) if dot(v, v) > limit * limit else v


@routine
def sweep(solver: Solver, count: int, rate: float) -> float:
    """One rigid pass with friction. Returns the largest change of speed at a contact, squared.

    In a substep, an open contact may close at its gap times `rate`. Elsewhere `rate` is 0.
    """
    solver_bodies, rows, order = solver
    largest_change = 0.0
    for index in range(count):
        row = rows[order[index]]
        a, b, normal = solver_bodies[row.first], solver_bodies[row.second], vec(row.normal)
        velocity = relative_velocity(row, a, b)
        excess = dot(velocity, normal)
        if rate > 0.0:
            row.latest_gap = present_gap(row, a, b)
            excess += max(row.latest_gap, 0.0) * rate
        row.is_open = row.is_open and excess >= 0.0
        if row.is_open:
            continue
        impulse = max(row.normal_impulse - excess * row.normal_mass, row.least_impulse)
        old_friction = vec(row.friction_impulse)
        row.is_open = impulse == 0.0 and row.latest_gap > 0.0 and rate > 0.0
        if (
            impulse == 0.0
            and row.normal_impulse == 0.0
            and dot(old_friction, old_friction) == 0.0
            and row.lever == 0.0
        ):
            continue
        added, row.normal_impulse = impulse - row.normal_impulse, impulse
        velocity += vec(row.response) * added
        slip = velocity - normal * dot(velocity, normal)
        friction = within(old_friction - slip * row.tangent_mass, row.friction * impulse)
        put(row.friction_impulse, friction)
        change = normal * added + friction - old_friction
        apply_impulse(row, a, b, change)
        if rate == 0.0:
            largest_change = max(largest_change, dot(change, change) / row.normal_mass**2)
        else:
            row.total += impulse
        if row.lever > 0.0:
            moment = vec(row.rolling_impulse) - (vec(a.spin) - vec(b.spin)) * row.rolling_mass
            moment = within(moment, row.lever * impulse)
            apply_moment(a, b, moment - vec(row.rolling_impulse))
            put(row.rolling_impulse, moment)
    return largest_change


@routine
def warm_start(solver: Solver, count: int) -> None:
    """Applies the impulses that the rows were loaded with."""
    for index in range(count):
        row = solver.rows[index]
        if row.normal_impulse > 0.0:
            a, b = solver.bodies[row.first], solver.bodies[row.second]
            impulse = vec(row.normal) * row.normal_impulse + vec(row.friction_impulse)
            apply_impulse(row, a, b, impulse)
            if row.lever > 0.0:
                apply_moment(a, b, vec(row.rolling_impulse))
            a.touched = b.touched = True
