"""Free flight: exact parabolas, and tumbling that keeps energy and angular momentum."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..jit import inline, routine
from ..maths.transforms import (
    basis_of,
    compose,
    mat,
    normalized,
    quat,
    rotation_by,
    times,
    transposed_times,
)
from ..maths.vector import Quat, Vec, cross, length, put, vec
from ..world.bodies import DYNAMIC, Body, turn_to

_TUMBLE_STEP = 0.05  # radians
_MOST_TUMBLE_STEPS = 4096


class Attitude(NamedTuple):
    rotation: Quat
    spin: Vec


class Flight(NamedTuple):
    shift: Vec
    rotation: Quat
    velocity: Vec
    spin: Vec


@inline
def damping_of(body: Body) -> tuple[float, float]:
    """Linear and angular. Animation is never damped."""
    if body.state.motion == DYNAMIC:
        return body.model.linear_damping, body.model.angular_damping
    return 0.0, 0.0


@inline
def decayed_time(damping: float, span: float) -> float:
    """The integral of exp(-damping t) over the span."""
    return -math.expm1(-damping * span) / damping if damping > 0.0 else span


@routine
def tumble(body: Body, spin: Vec, span: float) -> Attitude:
    """Euler's equations by the implicit midpoint rule, which keeps both of their invariants."""
    inertia, inverse_inertia = mat(body.model.inertia), mat(body.model.inverse_inertia)
    rotation = quat(body.state.rotation)
    own = transposed_times(mat(body.state.basis), spin)
    steps = 1 + int(min(length(spin) * span / _TUMBLE_STEP, _MOST_TUMBLE_STEPS))
    half = 0.5 * min(span / steps, _TUMBLE_STEP / max(length(spin), 1e-300))
    for _ in range(steps):
        middle = own
        for _ in range(5):
            middle = own + times(inverse_inertia, cross(times(inertia, middle), middle)) * half
        own = middle * 2.0 - own
        # Cayley's rotation matches the rule, so angular momentum keeps its direction too.
        rotation = normalized(compose(rotation, Quat(1.0, middle * half)))
    return Attitude(rotation, times(basis_of(rotation), own))


@routine
def flight_of(body: Body, velocity: Vec, spin: Vec, span: float) -> Flight:
    """Where a body would get to, starting as it stands with that velocity and spin."""
    acceleration, rotation = vec(body.scratch.acceleration), quat(body.state.rotation)
    damping, angular_damping = damping_of(body)
    coast = decayed_time(damping, span)
    fall = (span - coast) / damping if damping * span > 1e-6 else 0.5 * span * span
    shift = velocity * coast + acceleration * fall
    velocity = velocity * (1.0 - damping * coast) + acceleration * coast
    if length(spin) > 0.0:
        coast = decayed_time(angular_damping, span)
        if body.model.tumbles:
            rotation, spin = tumble(body, spin, coast)
        else:
            rotation = compose(rotation_by(spin * coast), rotation)
        spin *= 1.0 - angular_damping * coast
    return Flight(shift, rotation, velocity, spin)


@routine
def fly(body: Body, span: float) -> None:
    state = body.state
    flight = flight_of(body, vec(state.velocity), vec(state.spin), span)
    put(state.position, vec(state.position) + flight.shift)
    put(state.velocity, flight.velocity)
    if length(vec(state.spin)) > 0.0:
        turn_to(body, flight.rotation)
        put(state.spin, flight.spin)
