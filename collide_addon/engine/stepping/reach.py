"""Works out where each body could get to in a step, and notices those that got farther."""

from __future__ import annotations

import math
from typing import Any

from ..collision.boxes import fit_box
from ..jit import inline, kernel, routine
from ..maths.lanes import prefetch, prefetch_to_write, size_through
from ..maths.transforms import largest, mat, times, turned_box
from ..maths.vector import ZERO, Vec, length, put, vec
from ..shapes.tables import ShapeTables
from ..solver import tuning
from ..solver.sleep import is_restless
from ..solver.tables import StepContext
from ..world.bodies import (
    ABSENT,
    BALL,
    BODY_SCRATCH,
    BODY_STATE,
    BOUNDS,
    DORMANT,
    DYNAMIC,
    KINEMATIC,
    Bodies,
    Body,
    body_at,
)
from ..world.tolerances import LOOK_AHEAD
from .arcs import follow

_ONES = Vec(1.0, 1.0, 1.0)
_AHEAD, _STATE_SIZE, _BOUNDS_SIZE = 12, BODY_STATE.itemsize, BOUNDS.itemsize  # bodies, and bytes
_POSE_SIZE, _SCRATCH_SIZE = size_through(BODY_STATE, "rotation"), BODY_SCRATCH.itemsize
_SPURT = 1.5  # times its mean between two samples, that a growth's speed may be
_ROOM = 0.1  # radii around the reach, so that slow bodies keep their pairs for many steps
_ROUNDING = 1e-9  # radii, so that a body that cannot move never seems to have left its room


@inline
def _fatten(box: Any, room: float) -> None:
    put(box.fat_centre, vec(box.centre))
    box.fat_radius = box.radius + room
    put(box.fat_low, vec(box.low) - _ONES * room)
    put(box.fat_high, vec(box.high) + _ONES * room)
    box.moved = True


@routine
def _make_room(box: Any, radius: float) -> None:
    """Renews the fat bounds if the body could leave them, or rattles around in them."""
    below, above = vec(box.low) - vec(box.fat_low), vec(box.fat_high) - vec(box.high)
    around = box.fat_radius - box.radius - length(vec(box.centre) - vec(box.fat_centre))
    spare = min(around, -largest(-below), -largest(-above))
    room = 1.25 * box.reach + _ROOM * radius + _ROUNDING * box.radius
    if spare < box.reach or largest(below + above) > 4.0 * room:
        _fatten(box, room)


@inline
def _bound(shapes: ShapeTables, body: Body, box: Any, use_boxes: bool) -> None:
    model, position = body.model, vec(body.state.position)
    middle, half = position, _ONES * model.radius
    if use_boxes:
        if box.pending or box.radius == 0.0 or model.arc >= 0:
            fit_box(shapes.points, body)
        middle = (vec(body.state.box_low) + vec(body.state.box_high)) * 0.5
        half = vec(body.state.box_high) - middle
    elif model.kind != BALL:
        root, basis = shapes.nodes[model.root], mat(body.state.basis)
        centre, half = vec(root.centre), vec(root.half)
        if model.is_skin:
            swept = shapes.skins.nodes[model.skin_root]
            centre = (vec(swept.low) + vec(swept.high)) * 0.5
            half = vec(swept.high) - centre
        middle += times(basis, centre) * model.scale
        half = turned_box(basis, half) * model.scale + _ONES * model.margin
    put(box.centre, position)
    box.radius = model.radius * (math.sqrt(3.0) if use_boxes else 1.0)
    put(box.low, middle - half)
    put(box.high, middle + half)


@inline
def _growth_on(arc: Any, frames: float) -> float:
    return float(_SPURT * arc.sizing.speed * frames)


@inline
def _reach_on(arc: Any, body: Body, frames: float) -> float:
    growth = _growth_on(arc, frames) if body.model.is_growing else 0.0
    turning = min(arc.turn_rate * frames, 2.0) * (body.model.sweep_radius + growth)
    return float(arc.speed * frames + turning + growth)


@kernel
def plan_step(
    shapes: ShapeTables,
    bodies: Bodies,
    before: Bodies,
    bounds: Any,
    arcs: Any,
    context: StepContext,
    first: int,
    last: int,
) -> None:
    """Bounds the motion of those that take the step or are colliders, and keeps how they begin."""
    for index in range(first, last):
        prefetch(bodies.states, index + _AHEAD, _STATE_SIZE)
        prefetch_to_write(bounds, index + _AHEAD, _BOUNDS_SIZE)
        body, box = body_at(bodies, index), bounds[index]
        state, scratch = body.state, body.scratch
        box.motion = state.motion
        if state.motion == ABSENT or (state.motion >= DORMANT and box.steps != context.steps):
            continue
        put(
            scratch.acceleration,
            vec(state.applied_acceleration) if state.motion == DYNAMIC else ZERO,
        )
        scratch.slot, scratch.travel, scratch.turned = 0, 0.0, 0.0
        box.pending = state.motion == DYNAMIC and is_restless(body)
        has_weight = state.supported and length(vec(scratch.acceleration)) > 0.0
        box.can_sleep = has_weight and not box.pending
        if state.motion == KINEMATIC:
            follow(body, arcs[body.model.arc], context, 0.0, False)
        _bound(shapes, body, box, context.use_boxes)
        size = body.model.radius if body.model.simulated else 0.0
        if state.motion == KINEMATIC:
            # Its fat bounds hold for the whole frame, which other bodies cross in other steps.
            arc = arcs[body.model.arc]
            box.reach = _reach_on(arc, body, context.duration * context.frames_per_second)
            if context.start == math.floor(context.start):
                _fatten(box, 3.0 * _reach_on(arc, body, 1.0) + _ROUNDING * box.radius)
            continue
        speed = length(vec(state.velocity)) + length(vec(scratch.acceleration)) * context.duration
        speed += state.yank
        turn = min(length(vec(state.spin)) * context.duration, 2.0)
        box.reach = (
            1.1 * (speed * context.duration + turn * body.model.sweep_radius) + LOOK_AHEAD * size
        )
        if body.model.is_growing:  # it may push itself away by as much again
            frames = context.duration * context.frames_per_second
            box.reach += 2.0 * _growth_on(arcs[body.model.arc], frames)
            box.pending = state.motion >= DORMANT
        _make_room(box, size)
        before.states[index], before.scratch[index] = state, scratch


@inline
def _is_stray(body: Body) -> bool:
    """Whether it has gone NaN or is leaving the world."""
    state, radius = body.state, body.model.radius
    extent = length(vec(state.position)) + length(vec(state.velocity))
    extent += (length(vec(state.spin)) + state.rotation[0]) * radius
    return bool(state.motion == DYNAMIC and not extent < tuning.EDGE_OF_WORLD * radius)


@kernel
def widen_reach(bodies: Bodies, bounds: Any, members: Any, giving_up: bool) -> int:
    """Allows for bodies that were knocked farther than planned. Returns how many were."""
    escaped = 0
    for i in range(len(members)):
        coming = members[min(i + _AHEAD, len(members) - 1)]
        prefetch_to_write(bodies.scratch, coming, _SCRATCH_SIZE)  # as the next step will
        prefetch(bodies.states, coming, _POSE_SIZE)
        body, box = body_at(bodies, members[i]), bounds[members[i]]
        # In a pile a brief overlap is harmless, and taking the step again is dear.
        if body.scratch.travel > box.reach + (body.model.thickness if body.state.in_pile else 0.0):
            box.reach = 1.5 * body.scratch.travel
            _make_room(box, body.model.radius)
            escaped += 1
            if giving_up:
                body.scratch.passing = body.model.id + 1
    return escaped


@kernel
def find_strays(bodies: Bodies, strays: Any) -> int:
    count = 0
    for index in range(len(strays)):
        prefetch(bodies.states, index + _AHEAD, _POSE_SIZE)
        if _is_stray(body_at(bodies, index)):
            strays[count], count = index, count + 1
    return count
