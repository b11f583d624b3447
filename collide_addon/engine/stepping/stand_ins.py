"""Gives each island copies of the moving colliders that it touches.

Islands take their spans at their own pace, so each needs the collider at its own times. A copy is a
spare row of the body tables, of which each thread has one for every animated body.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import quat, turn_of
from ..maths.vector import put, vec
from ..solver.joint_tables import Linkage
from ..solver.prediction import put_end
from ..solver.tables import Island, StepContext
from ..world.bodies import KINEMATIC, STATIC, Bodies, body_at
from ..world.pairs import World
from .arcs import follow, piece_at, pose_on, share_of_frame


@inline
def _stand_in(
    bodies: Bodies, row: int, first_spare: int, members: Any, count: int
) -> tuple[int, int]:
    if bodies.states[row].motion != KINEMATIC:
        return row, count
    spare = first_spare + bodies.models[row].arc
    if bodies.states[spare].motion != KINEMATIC:
        bodies.states[spare], bodies.scratch[spare] = bodies.states[row], bodies.scratch[row]
        members[count] = spare
        count += 1
    return spare, count


@routine
def bring_stand_ins(world: World, island: Island, first_spare: int, members: Any) -> Island:
    """The island with its stand-ins as its last members, which are written to `members`."""
    count = len(island.members)
    for i in range(count):
        members[i] = island.members[i]
    for pair_id in island.pair_ids:
        pair = world.pairs[pair_id]
        pair.first, count = _stand_in(world.bodies, as_int(pair.first), first_spare, members, count)
        pair.second, count = _stand_in(
            world.bodies, as_int(pair.second), first_spare, members, count
        )
    return Island(members[:count], island.pair_ids)


@routine
def bring_joined_stand_ins(
    bodies: Bodies, island: Island, linkage: Linkage, first_spare: int, members: Any
) -> Island:
    """After `bring_stand_ins`: adds those of the colliders that its joints hold on to."""
    count = len(island.members)
    for index in range(linkage.tally[0].links):
        link = linkage.links[index]
        for end in range(link.ends):
            link.bodies[end], count = _stand_in(
                bodies, as_int(link.bodies[end]), first_spare, members, count
            )
    return Island(members[:count], island.pair_ids)


@routine
def dismiss_stand_ins(world: World, island: Island) -> None:
    models, states, _ = world.bodies
    for member in island.members:
        if states[member].motion == KINEMATIC:
            states[member].motion = STATIC
    for pair_id in island.pair_ids:
        pair = world.pairs[pair_id]
        pair.first, pair.second = models[pair.first].row, models[pair.second].row


@routine
def start_span(
    bodies: Bodies, arcs: Any, members: Any, context: StepContext, elapsed: float
) -> float:
    """Gives the stand-ins their velocities from now on. Returns the seconds to the next sample."""
    share, until = share_of_frame(context, elapsed), math.inf
    for member in members:
        body = body_at(bodies, member)
        if body.state.motion == KINEMATIC:
            arc = arcs[body.model.arc]
            follow(body, arc, context, elapsed, False)
            until = (
                (piece_at(arc, share, False) + 1) / arc.pieces - share
            ) / context.frames_per_second
    return until


@routine
def aim_stand_ins(
    bodies: Bodies,
    arcs: Any,
    members: Any,
    ends: Any,
    context: StepContext,
    elapsed: float,
    span: float,
    substep: float,
) -> None:
    """Notes where they will be after the span, and gives them the even motion that leads there.

    A soft step adds its acceleration before it moves, so for one the velocity starts behind.
    """
    for i in range(len(members)):
        body = body_at(bodies, members[i])
        if body.state.motion == KINEMATIC:
            pose = pose_on(arcs[body.model.arc], share_of_frame(context, elapsed + span), True)
            shift = pose.position - vec(body.state.position)
            put_end(ends[i + 1], body, shift, pose.rotation)
            if substep > 0.0:
                gain = pose.velocity * context.frames_per_second - vec(body.state.velocity)
                put(body.scratch.acceleration, gain * (1.0 / span))
                put(body.state.velocity, shift * (1.0 / span) - gain * (0.5 + 0.5 * substep / span))
                put(body.state.spin, turn_of(quat(ends[i + 1].turn)) * (1.0 / span))
