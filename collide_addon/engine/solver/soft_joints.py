"""Joints in the soft step: solved exactly before and after the contacts of each substep.

A substep is a span whose forces all act in its first half. Joints need no warm start, so what they
add to a velocity is kept out of the contacts' one.
"""

from __future__ import annotations

from typing import Any

from ..jit import routine
from ..maths.transforms import put_quat, rotation_by
from ..maths.vector import put, vec
from ..world.bodies import Bodies
from . import tuning
from .bracing import brace, damp_kinks
from .joint_loads import feel_loads
from .joint_parts import aim_joints, begin_first_half, begin_second_half, end_first_half
from .joint_system import solve_joints
from .joint_tables import Linkage
from .joint_travel import linearise

_SLACK = 1e-3  # radians that joints may turn before they are factored again
_MOST_BRACINGS = 8


@routine
def _add_to_unaided(linkage: Linkage, solver_bodies: Any, sign: float) -> None:
    for rank in range(linkage.tally[0].nodes):
        body = solver_bodies[linkage.nodes[rank].slot]
        put(body.warm_velocity, vec(body.warm_velocity) + vec(body.velocity) * sign)
        put(body.warm_spin, vec(body.warm_spin) + vec(body.spin) * sign)


@routine
def _solve(linkage: Linkage, bodies: Bodies, solver_bodies: Any, bracings: int) -> None:
    _add_to_unaided(linkage, solver_bodies, -1.0)
    for done in range(bracings + 1):
        solve_joints(linkage, bodies, solver_bodies)
        if done == bracings or not brace(linkage, bodies, solver_bodies):
            break
    _add_to_unaided(linkage, solver_bodies, 1.0)


@routine
def _put_ends(linkage: Linkage, solver_bodies: Any, ends: Any, seconds: float) -> None:
    """Where the jointed bodies will be in that time."""
    for index in range(linkage.tally[0].links):
        link = linkage.links[index]
        for end in range(link.ends):
            if link.slots[end] > 0:
                body, motion = solver_bodies[link.slots[end]], ends[link.slots[end]]
                put(motion.shift, vec(body.shift) + vec(body.velocity) * seconds)
                put_quat(motion.turn, rotation_by(vec(body.turn) + vec(body.spin) * seconds))


@routine
def before_contacts(linkage: Linkage, bodies: Bodies, solver_bodies: Any) -> None:
    begin_first_half(linkage, bodies, solver_bodies)
    _solve(linkage, bodies, solver_bodies, _MOST_BRACINGS)


@routine
def before_moving(linkage: Linkage, bodies: Bodies, solver_bodies: Any, ends: Any) -> None:
    for _ in range(2):
        _put_ends(linkage, solver_bodies, ends, linkage.tally[0].seconds)
        missed = aim_joints(linkage, bodies, solver_bodies, ends)
        _solve(linkage, bodies, solver_bodies, _MOST_BRACINGS)
        if missed < tuning.JOINT_MISS:
            break
    end_first_half(linkage, solver_bodies)


@routine
def after_moving(linkage: Linkage, bodies: Bodies, solver_bodies: Any, ends: Any) -> None:
    tally = linkage.tally[0]
    _put_ends(linkage, solver_bodies, ends, 0.0)
    linearise(linkage, bodies, ends, True, _SLACK)
    _add_to_unaided(linkage, solver_bodies, -1.0)
    damp_kinks(linkage, solver_bodies)
    _add_to_unaided(linkage, solver_bodies, 1.0)
    begin_second_half(linkage, bodies, solver_bodies)
    _solve(linkage, bodies, solver_bodies, 0)
    feel_loads(linkage, bodies, tally.seconds)
    tally.start += tally.frames
