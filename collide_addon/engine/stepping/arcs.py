"""The path of an animated body through one frame, from that frame's samples alone.

Keys lie on whole frames, so a frame is nearly always smooth, and a polynomial through its samples
follows it. Where it is not, the samples are joined by straight lines. The point that is followed is
the one with the least bent path, so whatever turns about a fixed axis stays on its circle.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, kernel, routine
from ..maths.curves import is_smooth, quartic
from ..maths.structs import FLAG, INDEX, MATRIX, REAL, VECTOR, record
from ..maths.transforms import (
    basis_of,
    compose,
    inverse,
    normalized,
    put_row,
    rotation_by,
    row_of,
    times,
    turn_of,
)
from ..maths.vector import ZERO, Mat, Quat, Vec, cross, dot, length, put, vec
from ..shapes.warping import SOURCE
from ..solver.tables import StepContext
from ..world.bodies import Body, turn_to

MOST_SAMPLES = 4  # in a frame
_SLOW_TURN = 0.02  # radians between samples, under which any point's path is straight enough
_ROUNDING = 1e-9  # samples

_CURVE = record(values=(REAL, (MOST_SAMPLES + 1, 3)), is_smooth=FLAG)
# What a body whose scale is animated measures before any stretch, and without its coat.
_FULL_SIZE = {
    "source": SOURCE,  # the shape, if it is warped
    **dict.fromkeys(("scale", "radius", "sweep_radius", "thickness", "margin"), REAL),
    "extent": VECTOR,  # from its centre of mass, along each of its axes
    "inertia": MATRIX,
}
FULL_SIZE = record(**_FULL_SIZE)
_SIZING = record(
    **dict.fromkeys("xyz", _CURVE),  # the rows of its stretch
    **_FULL_SIZE,
    speed=REAL,  # the fastest that its surface grows from sample to sample, m in a frame
    is_changing=FLAG,
    is_gentle=FLAG,  # a polynomial would not take it through zero
)
ARC = record(
    sizing=_SIZING,
    pieces=INDEX,  # between samples
    moves=FLAG,
    centres=(REAL, (MOST_SAMPLES + 1, 3)),  # of mass
    rotations=(REAL, (MOST_SAMPLES + 1, 4)),
    pivot=VECTOR,  # from the centre of mass, in the body's axes
    path=_CURVE,  # of the pivot
    turns=_CURVE,  # the sum of the rotation vectors from sample to sample
    speed=REAL,  # a bound on that of the centre, m in a frame
    turn_rate=REAL,  # and on radians in a frame
)


class Pose(NamedTuple):
    position: Vec
    rotation: Quat
    velocity: Vec  # m in a frame
    spin: Vec  # radians in a frame


@inline
def _rotation_at(arc: Any, sample: int) -> Quat:
    rows = arc.rotations
    return Quat(rows[sample, 0], Vec(rows[sample, 1], rows[sample, 2], rows[sample, 3]))


@inline
def _bend(values: Any, sample: int) -> Vec:
    return row_of(values, sample - 1) + row_of(values, sample + 1) - row_of(values, sample) * 2.0


@inline
def _bends(values: Any) -> tuple[Vec, Vec, Vec]:
    return _bend(values, 1), _bend(values, 2), _bend(values, 3)


@routine
def judge(curve: Any, pieces: int) -> None:
    curve.is_smooth = False
    if pieces == MOST_SAMPLES:
        curve.is_smooth = is_smooth(_bends(curve.values))


@routine
def _steadiest_point(arc: Any) -> Vec:
    """Least squares: the point of the body whose second differences are smallest."""
    floor = _SLOW_TURN**4
    x, y, z, pull = Vec(floor, 0.0, 0.0), Vec(0.0, floor, 0.0), Vec(0.0, 0.0, floor), ZERO
    for sample in range(1, arc.pieces):
        a, b = basis_of(_rotation_at(arc, sample - 1)), basis_of(_rotation_at(arc, sample))
        c, bend = basis_of(_rotation_at(arc, sample + 1)), _bend(arc.centres, sample)
        for axis in range(3):
            row = a[axis] + c[axis] - b[axis] * 2.0
            x, y, z, pull = (
                x + row * row.x,
                y + row * row.y,
                z + row * row.z,
                pull - row * bend[axis],
            )
    adjugate = Mat(cross(y, z), cross(z, x), cross(x, y))
    return times(adjugate, pull) * (1.0 / dot(x, adjugate.x))


@kernel
def fit_arcs(arcs: Any) -> None:
    """Completes the arcs that move, whose samples are in place."""
    for index in range(len(arcs)):
        arc = arcs[index]
        if not arc.moves:
            continue
        pivot, turned = _steadiest_point(arc), ZERO
        put(arc.pivot, pivot)
        arc.speed = arc.turn_rate = 0.0
        for sample in range(arc.pieces + 1):
            rotation, centre = _rotation_at(arc, sample), row_of(arc.centres, sample)
            if sample > 0:
                turn = turn_of(compose(rotation, inverse(_rotation_at(arc, sample - 1))))
                turned += turn
                # An arc of up to half a turn is at most π/2 times as long as its chord.
                step = 0.5 * math.pi * length(centre - row_of(arc.centres, sample - 1))
                arc.speed = max(arc.speed, step * arc.pieces)
                arc.turn_rate = max(arc.turn_rate, 0.5 * math.pi * length(turn) * arc.pieces)
            put_row(arc.path.values, sample, centre + times(basis_of(rotation), pivot))
            put_row(arc.turns.values, sample, turned)
        judge(arc.path, arc.pieces)
        judge(arc.turns, arc.pieces)


@routine
def evaluate(curve: Any, sample: float, piece: int) -> tuple[Vec, Vec]:
    """The change since the piece began, and its rate for each sample."""
    values = curve.values
    if not curve.is_smooth:
        step = row_of(values, piece + 1) - row_of(values, piece)
        return step * (sample - piece), step
    change, rate = quartic(row_of(values, 3) - row_of(values, 1), _bends(values), sample - 2.0)
    return change + (row_of(values, 2) - row_of(values, piece)), rate


@inline
def piece_among(pieces: int, share: float, arriving: bool) -> int:
    """At a sample, that is the piece that ends there if `arriving`, else the one that starts."""
    sample = share * pieces + (-_ROUNDING if arriving else _ROUNDING)
    return int(min(max(math.floor(sample), 0), pieces - 1))


@inline
def piece_at(arc: Any, share: float, arriving: bool) -> int:
    return piece_among(arc.pieces, share, arriving)


@routine
def pose_on(arc: Any, share: float, arriving: bool) -> Pose:
    """At that share of the frame."""
    piece = piece_at(arc, share, arriving)
    shift, velocity = evaluate(arc.path, share * arc.pieces, piece)
    turn, spin = evaluate(arc.turns, share * arc.pieces, piece)
    rotation = normalized(compose(rotation_by(turn), _rotation_at(arc, piece)))
    arm = times(basis_of(rotation), vec(arc.pivot))
    position, rate = row_of(arc.path.values, piece) + shift - arm, float(arc.pieces)
    return Pose(position, rotation, (velocity - cross(spin, arm)) * rate, spin * rate)


@routine
def follow(body: Body, arc: Any, context: StepContext, elapsed: float, arriving: bool) -> None:
    """Puts a body where its animation has it, that many seconds into the step."""
    pose = pose_on(arc, share_of_frame(context, elapsed), arriving)
    put(body.state.position, pose.position)
    turn_to(body, pose.rotation)
    put(body.state.velocity, pose.velocity * context.frames_per_second)
    put(body.state.spin, pose.spin * context.frames_per_second)


@inline
def share_of_frame(context: StepContext, elapsed: float) -> float:
    return context.start - math.floor(context.start) + elapsed * context.frames_per_second
