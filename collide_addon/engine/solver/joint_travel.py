"""Measures a joint's travel along its axes, and how each changes as the bodies move."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import (
    AS_IS,
    basis_of,
    compose,
    inverse,
    mat,
    put_row,
    quat,
    row_of,
    times,
    transposed_times,
)
from ..maths.vector import ZERO, Mat, Quat, Vec, cross, dot, length, perpendicular, put, unit, vec
from ..model import DISTANCE, GEAR, SLIDE_Z, TURN_X, TURN_Y, TURN_Z
from ..world.bodies import DORMANT, DYNAMIC, Bodies
from ..world.joints import SWING
from .joint_tables import LOCK, Linkage

_SMALL = 1e-3  # a sine that is as good as its angle, with one more term
_NEARLY_OPPOSITE = 0.02  # 1 + cosine of the swing; at 0 a twist has no meaning


class _Pivot(NamedTuple):
    """As one body holds it."""

    point: Vec
    arm: Vec
    frame: Quat


class _Stance(NamedTuple):
    slides: Mat  # one in each row
    frame: Mat  # the first body's axes of the pivot, likewise
    second_z: Vec
    first_arm: Vec
    second_arm: Vec


@inline
def wrapped(angle: float) -> float:
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@inline
def _quat_in(rows: Any, index: int) -> Quat:
    return Quat(rows[index, 0], Vec(rows[index, 1], rows[index, 2], rows[index, 3]))


@inline
def _place_pivot(model: Any, link: Any, end: int, state: Any, motion: Any, is_moved: bool) -> None:
    centre, rotation = vec(state.position), quat(state.rotation)
    arm = times(mat(state.basis), row_of(model.anchors, end))
    if is_moved:
        centre, arm = centre + vec(motion.shift), times(basis_of(quat(motion.turn)), arm)
        rotation = compose(quat(motion.turn), rotation)
    put_row(link.points, end, centre + arm)
    put_row(link.arms, end, arm)
    frame, frames = compose(rotation, _quat_in(model.frames, end)), link.frames
    frames[end, 0] = frame.w
    frames[end, 1], frames[end, 2], frames[end, 3] = frame.axis


@inline
def _pivot(link: Any, end: int) -> _Pivot:
    return _Pivot(row_of(link.points, end), row_of(link.arms, end), _quat_in(link.frames, end))


@inline
def _offset_of(link: Any) -> Vec:
    return row_of(link.points, 1) - row_of(link.points, 0)


@inline
def _ends_of(model: Any, side: int) -> tuple[int, int]:
    """A gear is two joints, each from a carrier to its body."""
    return (2 + side, side) if model.kind == GEAR else (0, 1)


@inline
def _measure(model: Any, a: _Pivot, b: _Pivot, twist: float, travel: Any) -> None:
    """Of the twists that look alike, it takes that nearest to the one given."""
    offset = b.point - a.point
    if model.kind == DISTANCE:
        travel[SLIDE_Z] = length(offset) - model.distance
        return
    put(travel, offset if model.is_pinned else transposed_times(basis_of(a.frame), offset))
    if model.minds_turns:
        w, (x, y, z) = compose(inverse(a.frame), b.frame)
        travel[TURN_Z] = twist + wrapped(2.0 * math.atan2(z, w) - twist)
        about_x, about_y = 2.0 * (w * x - y * z), 2.0 * (x * z + w * y)
        sine, cosine = math.sqrt(about_x**2 + about_y**2), 1.0 - 2.0 * (x * x + y * y)
        stretch = 1.0 + sine * sine / 6.0
        if sine > _SMALL or cosine < 0.0:
            stretch = math.atan2(sine, cosine) / max(sine, 1e-300)
        travel[TURN_X], travel[TURN_Y] = about_x * stretch, about_y * stretch
        travel[SWING] = sine * stretch


@routine
def measure(
    model: Any, state: Any, link: Any, states: Any, ends: Any, is_moved: bool, is_ahead: bool
) -> None:
    """Fills in `link.ahead` or `link.travel`. If `is_moved`, the bodies are taken to their ends."""
    travel, geared = link.ahead if is_ahead else link.travel, -state.gear_offset
    for end in range(link.ends):
        _place_pivot(model, link, end, states[link.bodies[end]], ends[link.slots[end]], is_moved)
    for side in range(link.ends // 2):
        first, second = _ends_of(model, side)
        _measure(model, _pivot(link, first), _pivot(link, second), state.twists[side], travel)
        if model.minds_turns and not is_ahead:
            state.twists[side] = travel[TURN_Z]
        geared += travel[model.gear_axes[side]] * (1.0 if side else -model.ratio)
    if model.kind == GEAR:
        travel[SLIDE_Z] = geared


@inline
def _stance(model: Any, a: _Pivot, b: _Pivot) -> _Stance:
    offset, frame = b.point - a.point, basis_of(inverse(a.frame))
    second_z = basis_of(inverse(b.frame)).z
    if model.kind == DISTANCE:
        along = unit(offset)
        across = perpendicular(along)
        return _Stance(Mat(across, cross(along, across), along), frame, second_z, a.arm, b.arm)
    if model.is_pinned:
        return _Stance(AS_IS.basis, frame, second_z, a.arm, b.arm)
    return _Stance(frame, frame, second_z, a.arm + offset, b.arm)


@inline
def _turn_direction(stance: _Stance, axis: int, swing: float) -> Vec:
    """The relative spin times this is the rate of that turn."""
    z, second_z = stance.frame.z, stance.second_z
    if axis == TURN_Z:
        return (z + second_z) * (1.0 / max(1.0 + dot(z, second_z), _NEARLY_OPPOSITE))
    about = cross(z, second_z)
    sine = length(about)
    about = about * (1.0 / sine) if sine > 1e-9 else stance.frame.x
    if axis == SWING:
        return about
    # The swing grows by the spin about its own axis. Spin across that turns the axis.
    own = stance.frame.x if axis == TURN_X else stance.frame.y
    stretch = swing / max(sine, _NEARLY_OPPOSITE) if swing > _NEARLY_OPPOSITE else 1.0
    return about * dot(about, own) + cross(second_z, about) * (stretch * dot(cross(z, about), own))


@inline
def _add_end(row: Any, link: Any, end: int, bodies: Bodies, linear: Vec, angular: Vec) -> None:
    if link.slots[end] == 0:
        return
    model, state, at = bodies.models[link.bodies[end]], bodies.states[link.bodies[end]], row.ends
    row.slots[at], row.ends = link.slots[end], at + 1
    is_simulated, is_free = state.motion >= DORMANT, state.motion == DYNAMIC
    for k in range(3):
        moves = model.free_movement[k] * is_free if is_simulated else 1.0
        turns = model.free_rotation[k] * is_free if is_simulated else 1.0
        row.jacobian[at, k], row.jacobian[at, 3 + k] = linear[k] * moves, angular[k] * turns
    if is_free and row.part != LOCK:
        own = transposed_times(mat(state.basis), angular)
        give = dot(linear, linear) + dot(own, times(mat(model.inverse_inertia), own))
        row.give += give * model.inverse_mass


@inline
def _direct_rows(model: Any, link: Any, rows: Any, bodies: Bodies) -> None:
    put(link.offset, _offset_of(link))
    for end in range(link.ends):
        for k in range(4):
            link.directed[end, k] = link.frames[end, k]
    for side in range(link.ends // 2):
        first, second = _ends_of(model, side)
        stance = _stance(model, _pivot(link, first), _pivot(link, second))
        put(link.axis, stance.second_z)
        for index in rows_of(link):
            row = rows[index]
            axis, weight = as_int(row.axis), 1.0
            if model.kind == GEAR:
                axis, weight = as_int(model.gear_axes[side]), 1.0 if side else -model.ratio
            if side == 0:
                row.ends, row.give = 0, 0.0
            if axis < TURN_X:
                linear = direction = stance.slides[axis] * weight
                one, other = cross(linear, stance.first_arm), cross(stance.second_arm, linear)
            else:
                other = direction = _turn_direction(stance, axis, link.travel[SWING]) * weight
                linear, one = ZERO, -other
            put(row.direction, direction)
            _add_end(row, link, first, bodies, -linear, one)
            _add_end(row, link, second, bodies, linear, other)


@inline
def rows_of(link: Any) -> range:
    return range(link.first_row, link.first_row + link.row_count)


@inline
def _shift_since_directed(link: Any, size: float) -> float:
    """Squared, in radians or sizes."""
    moved = 0.0
    for end in range(link.ends):
        for k in range(4):
            moved += 4.0 * (link.frames[end, k] - link.directed[end, k]) ** 2
    change = _offset_of(link) - vec(link.offset)
    return moved + dot(change, change) / size**2


@routine
def linearise(linkage: Linkage, bodies: Bodies, ends: Any, is_moved: bool, slack: float) -> None:
    """Measures all joints. Their rows get new directions if any has turned by `slack` radians."""
    tally, is_due = linkage.tally[0], linkage.tally[0].has_moved
    for index in range(tally.links):
        link = linkage.links[index]
        model, state = linkage.models[link.joint], linkage.states[link.joint]
        if not state.broken:
            measure(model, state, link, bodies.states, ends, is_moved, False)
            is_due = is_due or _shift_since_directed(link, model.size) > slack * slack
    for index in range(tally.links * is_due):
        link = linkage.links[index]
        if not linkage.states[link.joint].broken:
            _direct_rows(linkage.models[link.joint], link, linkage.rows, bodies)
    tally.has_moved, tally.is_stale = False, tally.is_stale or is_due
