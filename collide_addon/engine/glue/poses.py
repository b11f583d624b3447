"""From a chunk's motion to that of its pieces and back, and which of them is at a point."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..collision.pruning import beyond_box
from ..jit import inline, kernel, routine
from ..maths.structs import as_int
from ..maths.transforms import (
    basis_of,
    compose,
    inverse,
    mat,
    normalized,
    point_at,
    put_mat,
    put_quat,
    quat,
    row_of,
    times,
    transposed_times,
)
from ..maths.vector import ZERO, Quat, Vec, cross, dot, length, put, vec
from ..shapes.tables import ShapeTables


class _Motion(NamedTuple):
    position: Vec
    rotation: Quat
    velocity: Vec
    spin: Vec


@inline
def _motion_of(state: Any) -> _Motion:
    pose = vec(state["position"]), quat(state["rotation"])
    return _Motion(pose[0], pose[1], vec(state["velocity"]), vec(state["spin"]))


@inline
def _put_motion(state: Any, motion: _Motion) -> None:
    put(state["position"], motion.position)
    put_quat(state["rotation"], motion.rotation)
    put(state["velocity"], motion.velocity)
    put(state["spin"], motion.spin)


@routine
def _carried(chunk: _Motion, member: Any) -> _Motion:
    arm = times(basis_of(chunk.rotation), vec(member.arm))
    rotation = normalized(compose(chunk.rotation, quat(member.rotation)))
    return _Motion(
        chunk.position + arm, rotation, chunk.velocity + cross(chunk.spin, arm), chunk.spin
    )


@routine
def _own_motion(states: Any, members: Any, row: int) -> _Motion:
    home = members[row].home
    motion = _motion_of(states[home])
    return _carried(motion, members[row]) if members[home].fellows else motion


@kernel
def show_pieces(states: Any, members: Any, rows: Any, shown: Any, places: Any) -> None:
    """Writes the motion of each of those bodies to its place in a table of STATE."""
    for index in range(len(rows)):
        _put_motion(shown[places[index]], _own_motion(states, members, as_int(rows[index])))


@kernel
def copy_own_states(states: Any, members: Any, rows: Any, copies: Any) -> None:
    """The states that those bodies would have in rows of their own."""
    for index in range(len(rows)):
        motion = _own_motion(states, members, as_int(rows[index]))
        copies[index] = states[members[rows[index]].home]
        _put_motion(copies[index], motion)
        put_mat(copies[index].basis, basis_of(motion.rotation))


@kernel
def weld_state(states: Any, models: Any, own: Any, members: Any, rows: Any) -> None:
    """Gives a chunk's row the pose of its first piece and the momentum of them all.

    Pieces that have all been given one velocity and one spin are meant to have those as a whole.
    """
    state, model, first = states[rows[0]], models[rows[0]], members[rows[0]]
    rotation = normalized(compose(quat(state.rotation), inverse(quat(first.rotation))))
    basis, velocity, turning = basis_of(rotation), ZERO, ZERO
    unevenness = 0.0
    for row in rows:
        unevenness += length(vec(states[row].velocity) - vec(state.velocity))
        unevenness += length(vec(states[row].spin) - vec(state.spin))
        member, share = members[row], model.inverse_mass / own[row].inverse_mass
        velocity += vec(states[row].velocity) * share
        orbit = cross(vec(member.arm), transposed_times(basis, vec(states[row].velocity)))
        spin = transposed_times(basis, vec(states[row].spin))
        turning += (orbit + times(mat(member.inertia), spin)) * share
    spin = times(basis, times(mat(model.inverse_inertia), turning))
    spin = vec(state.spin) if unevenness == 0.0 else spin
    position = vec(state.position) - times(basis, vec(first.arm))
    _put_motion(state, _Motion(position, rotation, velocity, spin))
    put_mat(state.basis, basis)


@kernel
def spread_knots(knots: Any, leaders: Any, members: Any, models: Any, spread: Any) -> None:
    """For each of the chunks' knots, one for each piece."""
    count = 0
    for index in range(len(knots)):
        knot, row = knots[index], leaders[index]
        after = _motion_of(knot)
        before = _Motion(
            after.position, after.rotation, vec(knot["velocity_before"]), vec(knot["spin_before"])
        )
        while row >= 0:
            own, member = spread[count], members[row]
            own["time"], own["body"] = knot["time"], models[row].id
            _put_motion(own, _carried(after, member))
            put(own["velocity_before"], _carried(before, member).velocity)
            put(own["spin_before"], before.spin)
            row, count = member.next_fellow, count + 1


@routine
def _distance_to(shapes: ShapeTables, member: Any, point: Vec, within: float) -> float:
    """About that to its surface, if it is less than `within`."""
    root = shapes.nodes[member.root]
    if beyond_box(point - vec(root.centre), vec(root.half)) >= within:
        return within
    for node in shapes.nodes[member.nodes[0] : member.nodes[1]]:
        beyond = beyond_box(point - vec(node.centre), vec(node.half))
        if node.child < 0 and beyond < within:
            piece, height = shapes.pieces[node.piece], -math.inf
            for face in shapes.faces[piece.first_face : piece.first_face + piece.face_count]:
                offset = point - point_at(shapes.points, face.first_point)
                height = max(height, dot(offset, vec(face.normal)))
            within = min(within, max(beyond, abs(height)))
    return within


@routine
def piece_at(shapes: ShapeTables, members: Any, leader: int, point: Vec) -> int:
    """The nearest of a chunk to a point in its frame."""
    nearest, least, row = leader, math.inf, leader
    while row >= 0:
        if length(point - vec(members[row].arm)) < least:
            nearest, least = row, length(point - vec(members[row].arm))
        row = as_int(members[row].next_fellow)
    least, row = _distance_to(shapes, members[nearest], point, math.inf), leader
    while row >= 0:
        distance = _distance_to(shapes, members[row], point, least)
        if distance < least:
            nearest, least = row, distance
        row = as_int(members[row].next_fellow)
    return nearest


@kernel
def find_pieces(shapes: ShapeTables, members: Any, rows: Any, points: Any) -> None:
    """Replaces each row that holds a chunk by its piece at that point of its frame."""
    for index in range(len(rows)):
        if members[rows[index]].fellows:
            rows[index] = piece_at(shapes, members, as_int(rows[index]), row_of(points, index))
