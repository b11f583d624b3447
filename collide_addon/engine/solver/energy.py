"""Keeps precise steps from adding energy, which contacts never do."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.transforms import mat, times, transposed_times
from ..maths.vector import dot, length, put, vec
from ..world.bodies import Bodies, body_at
from . import tuning

_KINETIC_SHARE = 0.1  # of the energy in play; the rest is that of a fall by one radius


@routine
def energy_gained(bodies: Bodies, members: Any, earlier: Any, given: float) -> float:
    """Since those states, beyond the joules `given`, as a share of the energy that is in play."""
    gain, scale = -given, 0.0
    for i in range(len(members)):
        body, before = body_at(bodies, members[i]), earlier[i]
        pull, mass = vec(body.scratch.acceleration), 1.0 / body.model.inverse_mass
        kinetic = _kinetic_energy(body.model, before)
        fall = dot(pull, vec(body.state.position) - vec(before.position))
        gain += mass * (_kinetic_energy(body.model, body.state) - kinetic - fall)
        scale += mass * (_KINETIC_SHARE * kinetic + length(pull) * body.model.radius)
    return gain / scale if scale > 0.0 else 0.0


@inline
def _kinetic_energy(model: Any, state: Any) -> float:
    """Of each kilogram."""
    spin = transposed_times(mat(state.basis), vec(state.spin))
    return 0.5 * (
        dot(vec(state.velocity), vec(state.velocity)) + dot(spin, times(mat(model.inertia), spin))
    )


@routine
def kinetic_energy(bodies: Bodies, members: Any) -> float:
    total = 0.0
    for member in members:
        model = bodies.models[member]
        total += _kinetic_energy(model, bodies.states[member]) / model.inverse_mass
    return total


@routine
def pay_for_lifting(bodies: Bodies, bounds: Any, members: Any, kinetic_before: float) -> None:
    """Takes what an island has gained in a step out of its motion.

    Easing an overlap lifts whatever hangs or rests on it. Each span may add only a little so, but
    a heavy load takes hundreds. What nothing holds up is left alone, and keeps its momentum.
    """
    kinetic = kinetic_energy(bodies, members)
    gain, scale, is_held = kinetic - kinetic_before, _KINETIC_SHARE * kinetic, False
    for member in members:
        body = body_at(bodies, member)
        weight = vec(body.scratch.acceleration) * (1.0 / body.model.inverse_mass)
        gain -= dot(weight, vec(body.state.position) - vec(bounds[member].centre))
        scale += length(weight) * body.model.radius
        is_held = is_held or (body.state.supported and length(weight) > 0.0)
    excess = gain - tuning.STEP_ENERGY_ERROR * scale
    if is_held and excess > 0.0 and kinetic > 0.0:
        share = math.sqrt(max(1.0 - excess / kinetic, 0.0))
        for member in members:
            state = bodies.states[member]
            put(state.velocity, vec(state.velocity) * share)
            put(state.spin, vec(state.spin) * share)
