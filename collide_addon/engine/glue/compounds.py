"""Makes one body of a chunk's pieces, in the row of the first, and with the axes of the start."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, kernel, routine
from ..maths.transforms import (
    each_times,
    highest,
    inverse_of,
    lowest,
    mat,
    put_mat,
    put_quat,
    row_of,
    scaled,
)
from ..maths.vector import ZERO, Mat, Quat, Vec, dot, length, put, vec
from ..shapes.tables import NO_BLOCK, NO_CLUSTER, NO_NODE, ShapeTables
from ..world.bodies import MESH
from .tables import Templates

_FAR = Vec(math.inf, math.inf, math.inf)
_LOPSIDED = 8  # a split that leaves a side fewer than one in this many is made by count instead


@inline
def summed(a: Mat, b: Mat) -> Mat:
    return Mat(a.x + b.x, a.y + b.y, a.z + b.z)


@inline
def inertia_of_point(arm: Vec) -> Mat:
    """Per kg."""
    square = dot(arm, arm)
    return Mat(
        Vec(square, 0.0, 0.0) - arm * arm.x,
        Vec(0.0, square, 0.0) - arm * arm.y,
        Vec(0.0, 0.0, square) - arm * arm.z,
    )


@routine
def _weigh(model: Any, own: Any, members: Any, rows: Any) -> None:
    mass, moment, origin = 0.0, ZERO, vec(members[rows[0]].position)
    for row in rows:
        mass += 1.0 / own[row].inverse_mass
        moment += (vec(members[row].position) - origin) * (1.0 / own[row].inverse_mass)
    centre, inertia = origin + moment * (1.0 / mass), Mat(ZERO, ZERO, ZERO)
    model.inverse_mass, model.margin = 1.0 / mass, math.inf
    model.bounce = model.friction = model.rolling_resistance = 0.0
    model.linear_damping = model.angular_damping = 0.0
    for index in range(len(rows)):
        member, piece = members[rows[index]], own[rows[index]]
        share, arm = 1.0 / (piece.inverse_mass * mass), vec(member.position) - centre
        put(member.arm, arm)
        member.home, member.next_fellow = rows[0], rows[index + 1] if index + 1 < len(rows) else -1
        inertia = summed(inertia, scaled(summed(mat(member.inertia), inertia_of_point(arm)), share))
        model.bounce += piece.bounce * share
        model.friction += piece.friction * share
        model.linear_damping += piece.linear_damping * share
        model.angular_damping += piece.angular_damping * share
        model.margin = min(model.margin, member.margin)
        model.thickness = max(model.thickness, piece.thickness)
        put(model.free_movement, each_times(vec(model.free_movement), vec(piece.free_movement)))
        put(model.free_rotation, each_times(vec(model.free_rotation), vec(piece.free_rotation)))
    put_mat(model.inertia, inertia)
    put_mat(model.inverse_inertia, inverse_of(inertia))
    model.tumbles = dot(vec(model.free_rotation), vec(model.free_rotation)) == 3.0
    leader = members[rows[0]]
    leader.fellows = len(rows)
    put(leader.row_position, centre)
    put_quat(leader.row_rotation, Quat(1.0, ZERO))


@routine
def _shift(shapes: ShapeTables, templates: Templates, member: Any) -> float:
    """Puts a member's second shape in its place. Returns how far from the centre it reaches."""
    arm, farthest = vec(member.arm), 0.0
    for index in range(member.nodes[0], member.nodes[1]):
        put(shapes.nodes[index].centre, row_of(templates.nodes, index) + arm)
    for index in range(member.pieces[0], member.pieces[1]):
        put(shapes.pieces[index].centre, row_of(templates.pieces, index) + arm)
    for index in range(member.points[0], member.points[1]):
        if templates.points[index, 3] > 0.0:
            place = row_of(templates.points, index) + arm
            put(shapes.points[index].at, place)
            farthest = max(farthest, dot(place, place))
    return math.sqrt(farthest)


@routine
def _split(members: Any, order: Any, first: int, last: int) -> int:
    """Sorts those members to either side of the middle of their longest extent."""
    low, high = _FAR, -_FAR
    for row in order[first:last]:
        low, high = lowest(low, vec(members[row].arm)), highest(high, vec(members[row].arm))
    sides = high - low
    axis = 0 if sides.x >= max(sides.y, sides.z) else 1 if sides.y >= sides.z else 2
    middle, cut = 0.5 * (low[axis] + high[axis]), first
    for index in range(first, last):
        if members[order[index]].arm[axis] < middle:
            order[index], order[cut] = order[cut], order[index]
            cut += 1
    least = max((last - first) // _LOPSIDED, 1)
    return min(max(cut, first + least), last - least)


@routine
def _enclose(nodes: Any, parent: int, child: int) -> None:
    node, a, b = nodes[parent], nodes[child], nodes[child + 1]
    low = lowest(vec(a.centre) - vec(a.half), vec(b.centre) - vec(b.half))
    half = (highest(vec(a.centre) + vec(a.half), vec(b.centre) + vec(b.half)) - low) * 0.5
    put(node.centre, low + half)
    put(node.half, half)
    around = max(
        length(vec(a.centre) - low - half) + a.radius, length(vec(b.centre) - low - half) + b.radius
    )
    node.radius, node.child, node.piece = min(length(half), around), child, a.piece
    node.block, node.inner, node.cluster = NO_BLOCK, NO_NODE, NO_CLUSTER
    node.cosine, node.sine = 0.0, 1.0  # it faces every way


@routine
def _grow_trees(nodes: Any, members: Any, rows: Any, order: Any, tasks: Any) -> None:
    """Task i splits a range of `order` under a node, into the spare nodes of member i."""
    for index in range(len(rows)):
        order[index] = rows[index]
    tasks[1, 0], tasks[1, 1], tasks[1, 2] = 0, len(rows), members[rows[0]].spare_nodes
    count = 2
    for task in range(1, len(rows)):
        cut = _split(members, order, tasks[task, 0], tasks[task, 1])
        for side in range(2):
            first, last = (cut, tasks[task, 1]) if side else (tasks[task, 0], cut)
            node = members[rows[task]].spare_nodes + side
            if last - first == 1:
                nodes[node] = nodes[members[order[first]].root]
                nodes[node + 2] = nodes[members[order[first]].surface_root]
            else:
                tasks[count, 0], tasks[count, 1], tasks[count, 2] = first, last, node
                count += 1
    for task in range(len(rows) - 1, 0, -1):
        for tree in (0, 2):
            _enclose(nodes, tasks[task, 2] + tree, members[rows[task]].spare_nodes + tree)


@kernel
def weld_model(
    shapes: ShapeTables,
    templates: Templates,
    models: Any,
    own: Any,
    members: Any,
    rows: Any,
    order: Any,
    tasks: Any,
) -> None:
    """`own` has the pieces' models, and so has the first one's row. The last two are scratch."""
    model, reach = models[rows[0]], 0.0
    _weigh(model, own, members, rows)
    for row in rows:
        reach = max(reach, _shift(shapes, templates, members[row]))
    _grow_trees(shapes.nodes, members, rows, order, tasks)
    model.root = members[rows[0]].spare_nodes
    model.surface_root, model.kind, model.scale = model.root + 2, MESH, 1.0
    model.sweep_radius, model.radius = reach, reach + model.margin
    model.is_cuboid = model.is_round = model.is_belt = False
    put(model.axis, ZERO)
