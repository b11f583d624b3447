"""Walks two trees together, from the roots down to the leaves that could touch."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.transforms import Transform, inverted, times, transformed
from ..maths.vector import Vec, dot, length, vec
from ..shapes.tables import NO_BLOCK, NO_NODE, ShapeTables
from ..world.bodies import CONVEX, MESH, SPHERES, Body
from ..world.pairs import MOST_CONTACTS
from ..world.tolerances import FLUSH, TURN
from .blocks import touch_blocks
from .candidates import reduce_candidates
from .cones import Angle, look_past
from .polygons import touch_sphere_polygon
from .polytopes import touch_polytopes
from .pruning import behind_shield, beyond_box, box_gap, stays_clear
from .query import MOST_CANDIDATES
from .round import is_round, nearest_on_round, touch_sphere_round
from .separation import PiecePair, along, farthest


class _Walk(NamedTuple):
    """What holds for all the nodes of one descent."""

    transform: Transform  # of the first body, in the second's frame
    reverse: Transform
    clear: Transform  # where the first body was last on its own side of the second
    first_spheres: bool  # that body touches by its leaf spheres
    second_spheres: bool
    turn: Angle  # by which the first is about to turn


@inline
def _node_gap(query: Any, walk: _Walk, a: Any, b: Any, offset: Vec, radius: float) -> float:
    """A lower bound on the distance between what two nodes hold."""
    if walk.second_spheres:
        return float(length(offset) - radius - b.radius)
    padding = query.first_margin + query.second_margin  # leaves include theirs
    if walk.first_spheres:
        return float(beyond_box(offset, vec(b.half)) - radius - padding)
    gap = box_gap(a, b, walk.transform) - padding
    if gap <= query.margin:
        gap = max(gap, box_gap(b, a, walk.reverse) * walk.transform.scale - padding)
    return float(gap)


@inline
def _can_skip(
    shapes: ShapeTables, query: Any, walk: _Walk, a: Any, b: Any, centre: Vec, gap: float
) -> bool:
    """Whether nodes within the margin still hold no contact. The second is of a true surface."""
    if not (walk.first_spheres or query.parting):
        offset, radius = centre - vec(b.centre), a.radius * walk.transform.scale
        if gap > query.slack and stays_clear(query, gap, centre, offset, radius, radius + b.radius):
            query.skipped = min(query.skipped, gap)
            return True
        if look_past(a, b, walk.transform, offset, radius + b.radius, walk.turn):
            query.clearance = min(query.clearance, query.margin)
            return True
    return behind_shield(shapes, query, a, b, walk.transform, walk.first_spheres)


@inline
def _touch_leaves(
    shapes: ShapeTables, query: Any, candidates: Any, walk: _Walk, a: Any, b: Any, centre: Vec
) -> bool:
    """False if a round envelope has to be looked into."""
    if query.candidate_count > MOST_CANDIDATES // 2:
        reduce_candidates(query, candidates, MOST_CONTACTS)
    transform, reverse = walk.transform, walk.reverse
    if walk.second_spheres:
        around, reach = transformed(reverse, vec(b.centre)), b.radius * reverse.scale
        mine, theirs = shapes.blocks[a.block], shapes.blocks[b.block]
        touch_blocks(query, candidates, mine, theirs, transform, around, reach)
        return True
    floor, padding = vec(query.floor), query.first_margin + query.second_margin
    on_floor, piece = dot(floor, floor) > 0.0, shapes.pieces[b.piece]
    query.triangle = piece.triangle
    if not walk.first_spheres:
        pieces = PiecePair(shapes.pieces[a.piece], piece, transform)
        if on_floor:
            height = along(shapes.points, pieces, floor).gap
            query.level = abs(height - padding) < FLUSH * query.depth_unit
        return touch_polytopes(shapes, query, candidates, pieces, walk.clear)
    was, radius = transformed(walk.clear, vec(a.centre)), a.radius * transform.scale
    if on_floor:
        height = dot(centre - farthest(shapes.points, piece, floor), floor)
        query.level = abs(height - radius - padding) < FLUSH * query.depth_unit
    if is_round(piece):
        return touch_sphere_round(shapes.points, query, candidates, piece, centre, radius)
    touch_sphere_polygon(shapes, query, candidates, piece, centre, was, radius)
    return True


@inline
def _is_within(shapes: ShapeTables, node: Any, centre: Vec, radius: float) -> bool:
    """Whether a smaller node has its centre inside this one's envelope, and so in a hollow."""
    if node.inner == NO_NODE or radius > node.radius:
        return False
    return nearest_on_round(shapes.points, shapes.pieces[node.piece], centre).distance < 0.0


@inline
def _across(nodes: Any, parent: Any) -> Vec:
    return vec(nodes[parent.child + 1].centre) - vec(nodes[parent.child].centre)


@routine
def descend(
    shapes: ShapeTables,
    query: Any,
    candidates: Any,
    first: Body,
    second: Body,
    transform: Transform,
    clear: Transform,
) -> None:
    """Gathers candidates between two bodies, the first at `transform` in the second's frame."""
    nodes, stack = shapes.nodes, query.stack
    first_spheres, second_spheres = first.model.kind <= SPHERES, second.model.kind <= SPHERES
    query.shielding = not second_spheres and (first_spheres or second.model.kind != CONVEX)
    if (first.model.is_round and first.model.kind == MESH) or second.model.is_round:
        query.shielding = False  # an envelope's candidates may be taken back
    sine = min(length(vec(query.turn)), TURN)
    turn = Angle(math.sqrt(1.0 - sine * sine), sine)
    walk = _Walk(transform, inverted(transform), clear, first_spheres, second_spheres, turn)
    i, j = first.model.root, second.model.surface_root if first_spheres else second.model.root
    depth = 0
    while depth >= 0:
        query.work += 1
        a, b = nodes[i], nodes[j]
        centre, radius = transformed(transform, vec(a.centre)), a.radius * transform.scale
        offset = centre - vec(b.centre)
        gap = _node_gap(query, walk, a, b, offset, radius)
        if not gap <= query.margin:
            query.clearance = min(query.clearance, gap)
        elif second_spheres or not _can_skip(shapes, query, walk, a, b, centre, gap):
            split_a = a.block == NO_BLOCK if second_spheres else a.child >= 0
            split_b = b.block == NO_BLOCK if second_spheres else b.child >= 0
            if _is_within(shapes, b, centre, radius):
                j = b.inner
                continue
            if a.inner != NO_NODE and _is_within(
                shapes, a, transformed(walk.reverse, vec(b.centre)), b.radius * walk.reverse.scale
            ):
                i = a.inner
                continue
            # The nearer child goes first, so that it can shield the other.
            if split_a and (not split_b or radius > b.radius):
                nearer = int(dot(times(transform.basis, _across(nodes, a)), offset) < 0.0)
                stack[depth, 0], stack[depth, 1] = a.child + 1 - nearer, j
                i, depth = a.child + nearer, depth + 1
                continue
            if split_b:
                nearer = int(dot(_across(nodes, b), offset) > 0.0)
                stack[depth, 0], stack[depth, 1] = i, b.child + 1 - nearer
                j, depth = b.child + nearer, depth + 1
                continue
            if not _touch_leaves(shapes, query, candidates, walk, a, b, centre):
                i, j = i if a.inner == NO_NODE else a.inner, j if b.inner == NO_NODE else b.inner
                continue
        depth -= 1
        i, j = stack[max(depth, 0), 0], stack[max(depth, 0), 1]
