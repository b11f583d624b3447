"""Notices when the sleeping part of a pile should have given way to the part that is awake."""

from __future__ import annotations

from typing import Any

from ..jit import inline, routine
from ..maths.lanes import vector_in
from ..maths.vector import ZERO, Vec, dot, length, put, unit, vec
from ..world.pairs import World
from .tables import Bundles

# A sleeper wakes once the forces on it have changed by these shares of its weight.
_SIDEWAYS, _DOWNWARD = 0.25, 1.0


@inline
def _is_too_much(force: Vec, weight: Vec) -> bool:
    down = max(dot(force, unit(weight)), 0.0)
    aside = length(force - unit(weight) * down)
    return aside / _SIDEWAYS + down / _DOWNWARD > length(weight)


@routine
def wake_disturbed(world: World, links: Any, bundles: Bundles, count: int, span: Any) -> bool:
    """Compares the solved forces with those kept, before they replace them. True if any woke."""
    (models, states, _), any_woke = world.bodies, False
    for head in bundles.heads[:count]:
        for lane in range(head.pair_count * head.has_sleepers):
            link = links[head.links[lane]]
            if link.sleeper < 0:
                continue
            change = blow = ZERO
            for rank in range(link.contact_count):
                contact = world.contacts[link.first_contact + rank]
                point, normal = bundles.points[head.first_point + rank], vec(contact.normal)
                last = normal * point.normal_impulse[lane] * (span.mass_unit / span.substep)
                change += last + vector_in(point.friction_impulse, lane) * (
                    span.mass_unit / span.substep
                )
                blow += normal * point.total[lane] * (span.mass_unit / span.length) - last
                if contact.normal_force > 0.0:
                    change -= normal * contact.normal_force + vec(contact.friction_force)
            state, sign = states[link.sleeper], 1.0 if link.first > span.member_count else -1.0
            put(state.unbalanced, vec(state.unbalanced) + change * sign)
            weight = vec(state.applied_acceleration) * (1.0 / models[link.sleeper].inverse_mass)
            if _is_too_much(vec(state.unbalanced) + blow * sign, weight):
                state.rest_time, any_woke = 0.0, True
    return any_woke
