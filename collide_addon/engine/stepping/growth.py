"""Gives bodies whose scale is animated their size at any moment of a frame."""

from __future__ import annotations

import math
from typing import Any

from ..collision.moving_surfaces import note_surface_velocities
from ..jit import inline, kernel, routine
from ..maths.structs import as_int
from ..maths.transforms import (
    inverse_of,
    mat,
    product,
    put_mat,
    row_of,
    scaled,
    times_transposed,
    transposed_times,
    turned_box,
)
from ..maths.vector import ZERO, Mat, Vec, length, put, vec
from ..shapes.tables import ShapeTables
from ..shapes.warping import Warp, warp
from ..solver.tables import Island, StepContext
from ..world.bodies import CONVEX, KINEMATIC, Bodies, Body, body_at
from ..world.pairs import World
from .arcs import evaluate, judge, piece_among, piece_at, share_of_frame

LEAVING, ARRIVING = 0.0, -1.0  # in the place of a span: just after the moment, and just before it
_SHORTEST = 1e-6  # frames or samples; a difference over less would be rounding
_AROUND = 3.0  # radii around a body, in which it looks for contacts


@routine
def _stretch_on(arc: Any, share: float, arriving: bool) -> tuple[Mat, Mat]:
    """At that share of the frame, and its change in a frame."""
    size, piece, sample = arc.sizing, piece_at(arc, share, arriving), share * arc.pieces
    x, x_rate = evaluate(size.x, sample, piece)
    y, y_rate = evaluate(size.y, sample, piece)
    z, z_rate = evaluate(size.z, sample, piece)
    x, y = x + row_of(size.x.values, piece), y + row_of(size.y.values, piece)
    rate = scaled(Mat(x_rate, y_rate, z_rate), float(arc.pieces))
    return Mat(x, y, z + row_of(size.z.values, piece)), rate


@inline
def _complement(m: Mat, share: float) -> Mat:
    """A share of its trace on the diagonal, less itself: from inertia to moments, and back."""
    trace = share * (m.x.x + m.y.y + m.z.z)
    return Mat(Vec(trace, 0.0, 0.0) - m.x, Vec(0.0, trace, 0.0) - m.y, Vec(0.0, 0.0, trace) - m.z)


@routine
def _reweigh(model: Any, size: Any) -> None:
    stretch, moments = mat(model.stretch), _complement(mat(size.inertia), 0.5)
    inertia = _complement(times_transposed(product(stretch, moments), stretch), 1.0)
    put_mat(model.inertia, inertia)
    put_mat(model.inverse_inertia, inverse_of(inertia))


@inline
def _reshape(shapes: ShapeTables, body: Body, size: Any, stretch: Mat) -> None:
    model, least = body.model, stretch.x.x
    if not model.is_warped:
        model.scale, model.sweep_radius = size.scale * least, size.sweep_radius * least
        model.radius = size.radius * least + model.coat
        model.margin = size.margin * least + model.coat
        model.thickness = size.thickness * least + model.coat
        return
    focus = transposed_times(mat(body.state.basis), vec(model.focus) - vec(body.state.position))
    how = Warp(stretch, focus * (1.0 / size.scale), model.focus_radius / size.scale)
    radius, depth = warp(shapes, size.source, model, how)
    if model.focus_radius < math.inf:
        radius = length(turned_box(stretch, vec(size.extent))) / size.scale
    x, y, z = inverse_of(stretch)
    least = 1.0 / max(length(x), length(y), length(z))
    model.sweep_radius = radius * size.scale
    model.radius = model.sweep_radius + model.coat
    is_solid = model.kind == CONVEX and depth < math.inf
    model.thickness = (depth * size.scale if is_solid else size.thickness * least) + model.coat


@inline
def _time_skin(model: Any, share: float, frames_per_second: float, span: float) -> None:
    model.moment, model.sample_rate = share * model.pieces, frames_per_second * model.pieces
    model.piece = piece_among(model.pieces, share, span == ARRIVING)
    window = span * model.sample_rate
    model.window = window if window > _SHORTEST else 0.0


@routine
def resize(
    shapes: ShapeTables, body: Body, arc: Any, context: StepContext, elapsed: float, span: float
) -> None:
    """To that many seconds into the step, and growing as it does on average over the next span."""
    model, size, share = body.model, arc.sizing, share_of_frame(context, elapsed)
    if model.is_skin:
        _time_skin(model, share, context.frames_per_second, span)
        return
    stretch, rate = _stretch_on(arc, share, span == ARRIVING)
    old = mat(model.stretch)
    differs = (
        length(stretch.x - old.x) + length(stretch.y - old.y) + length(stretch.z - old.z) > 0.0
    )
    if differs or (span == ARRIVING and model.focus_radius < math.inf):  # it may have moved
        put_mat(model.stretch, stretch)
        _reshape(shapes, body, size, stretch)
        if model.last_joint_end == 0:  # joints lend their bodies inertia until the step ends
            _reweigh(model, size)
    frames = span * context.frames_per_second
    end = (
        share + frames if span > 0.0 else (piece_at(arc, share, span == ARRIVING) + 1) / arc.pieces
    )
    later, last_rate = _stretch_on(arc, end, True)
    extent = vec(size.extent) * context.frames_per_second
    model.growth_speed = model.is_growing * max(
        length(turned_box(rate, extent)), length(turned_box(last_rate, extent))
    )
    if frames > _SHORTEST:
        change = Mat(later.x - stretch.x, later.y - stretch.y, later.z - stretch.z)
        rate = scaled(change, 1.0 / frames)
    put_mat(model.growth, scaled(product(rate, inverse_of(stretch)), context.frames_per_second))


@routine
def resize_members(
    shapes: ShapeTables,
    bodies: Bodies,
    arcs: Any,
    members: Any,
    context: StepContext,
    elapsed: float,
    span: float,
) -> float:
    """See `resize`. Returns the seconds to the next sample, if any of them is growing."""
    share, until = share_of_frame(context, elapsed), math.inf
    for member in members:
        body = body_at(bodies, member)
        if body.model.is_growing:
            arc = arcs[body.model.arc]
            resize(shapes, body, arc, context, elapsed, span)
            pieces = body.model.pieces if body.model.is_skin else arc.pieces
            until = min(until, (piece_among(pieces, share, False) + 1) / pieces - share)
    return until / context.frames_per_second


@inline
def _set_focus(model: Any, centre: Vec, radius: float) -> None:
    if model.is_warped and min(radius, model.focus_radius) < math.inf:
        put_mat(model.stretch, Mat(ZERO, ZERO, ZERO))  # so that it is warped again
        put(model.focus, centre)
        model.focus_radius = radius


@routine
def size_stand_ins(
    shapes: ShapeTables,
    bodies: Bodies,
    bounds: Any,
    arcs: Any,
    members: Any,
    context: StepContext,
) -> None:
    """Each is as its last island left it, and gets its size at the start, around this one."""
    if bodies.states[members[-1]].motion != KINEMATIC:
        return
    centre, radius = vec(bounds[members[0]].centre), 0.0
    for member in members:
        body = body_at(bodies, member)
        box = bounds[body.model.row]
        if body.state.motion != KINEMATIC:
            radius = max(
                radius, length(vec(box.centre) - centre) + _AROUND * box.radius + box.reach
            )
        elif body.model.is_growing:
            _set_focus(body.model, centre, radius + box.reach + body.model.coat)
            resize(shapes, body, arcs[body.model.arc], context, 0.0, LEAVING)


@routine
def aim_surfaces(
    shapes: ShapeTables,
    world: World,
    arcs: Any,
    island: Island,
    context: StepContext,
    elapsed: float,
    span: float,
) -> None:
    """Gives the contacts the mean velocities with which their surfaces grow over the span."""
    resize_members(shapes, world.bodies, arcs, island.members, context, elapsed, span)
    for pair_id in island.pair_ids:
        if world.pairs[pair_id].grows:
            note_surface_velocities(shapes, world, as_int(pair_id), context.use_boxes)


@kernel
def start_step(
    shapes: ShapeTables, bodies: Bodies, arcs: Any, rows: Any, context: StepContext
) -> None:
    """Sizes those bodies for the start of a step. Their frame's samples must be in place."""
    for row in rows:
        body = body_at(bodies, row)
        model, arc = body.model, arcs[body.model.arc]
        size = arc.sizing
        for curve in (size.x, size.y, size.z):
            judge(curve, as_int(arc.pieces))
            curve.is_smooth &= size.is_gentle
        model.is_growing = size.is_changing
        if model.is_growing and model.row != row:
            continue  # see `size_stand_ins`
        _set_focus(model, ZERO, math.inf)
        resize(shapes, body, arc, context, 0.0, LEAVING)
        if not model.is_skin:
            _reweigh(model, size)
        if size.is_changing:
            body.state.rest_time = 0.0
