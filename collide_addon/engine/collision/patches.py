"""Turns the triangles of a skin that are near a body into a small, ordinary shape: a *patch*.

Each thread has room for one among the shapes. A body that is near more gets one after another.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import (
    Transform,
    absolute,
    highest,
    largest,
    lowest,
    transformed,
    turned_box,
)
from ..maths.vector import ZERO, Vec, cross, dot, length, put, unit, vec
from ..shapes.deforming import corners_of, vertex_of
from ..shapes.tables import NO_VERTEX, PATCH, SKIN_LEAF, ShapeTables, Skins
from ..world.bodies import Body
from .pruning import beyond_box

_SLIVER = 1e-7  # share of its length, under which a triangle has no height to give it a normal


class Hull(NamedTuple):
    """A box and a sphere around a body, in a skin's unscaled frame."""

    centre: Vec
    half: Vec
    radius: float


@inline
def hull_of(shapes: ShapeTables, body: Body, transform: Transform) -> Hull:
    root = shapes.nodes[body.model.root]
    half = turned_box(transform.basis, vec(root.half)) * transform.scale
    return Hull(transformed(transform, vec(root.centre)), half, root.radius * transform.scale)


@routine
def gap_to(hull: Hull, low: Vec, high: Vec) -> float:
    """A lower bound on the distance to a box."""
    offset, half = hull.centre - (low + high) * 0.5, (high - low) * 0.5
    return max(beyond_box(offset, half) - hull.radius, largest(absolute(offset) - half - hull.half))


@inline
def open_node(query: Any, node: Any) -> None:
    query.skin_stack[query.skin_depth] = node.child + 1
    query.skin_stack[query.skin_depth + 1] = node.child
    query.skin_depth += 2


@inline
def start_walk(query: Any, model: Any) -> None:
    query.skin_stack[0], query.skin_depth = model.skin_root, 1


@inline
def next_node(query: Any) -> int:
    query.skin_depth -= 1
    query.work += 1
    return as_int(query.skin_stack[query.skin_depth])


@routine
def fastest_near(skins: Skins, query: Any, model: Any, hull: Hull, reach: float) -> float:
    """The m/s of the fastest part of a skin that comes within reach at some time in the frame."""
    fastest = 0.0
    start_walk(query, model)
    while query.skin_depth > 0:
        node = skins.nodes[next_node(query)]
        if node.speed > fastest and gap_to(hull, vec(node.low), vec(node.high)) <= reach:
            if node.child < 0:
                fastest = node.speed
            else:
                open_node(query, node)
    return float(fastest * model.sample_rate * model.scale)


@inline
def _place(
    shapes: ShapeTables, model: Any, triangle: int, corners: tuple[Vec, Vec, Vec], row: int
) -> None:
    """As the polygon in that row of the pieces."""
    skins, points, piece = shapes.skins, shapes.points, shapes.pieces[row]
    own, first, (a, b, c) = skins.triangles[triangle], piece.first_point, corners
    piece.triangle, free = triangle, first + 6
    put(piece.centre, (a + b + c) * (1.0 / 3.0))
    put(shapes.faces[piece.first_face].normal, unit(cross(b - a, c - a)))
    for corner in range(3):
        point, start, wing = points[first + corner], corners[corner], ZERO
        if own.wings[corner] != NO_VERTEX:
            way = unit(corners[(corner + 1) % 3] - start)
            wing = vertex_of(skins.samples, model, own.wings[corner]) - start
            wing -= way * dot(wing, way)
        put(point.at, start)
        put(points[first + 3 + corner].at, unit(wing) if dot(wing, wing) > 0.0 else ZERO)
        point.ring_start = free
        for index in range(own.rings[corner, 0], own.rings[corner, 1]):
            put(points[free].at, vertex_of(skins.samples, model, skins.rings[index]))
            free += 1
        point.ring_end = free


@inline
def _grow_tree(shapes: ShapeTables, root: int, first_piece: int, count: int) -> None:
    """A heap: the children of its node i are 2i + 1 and the next, and the last nodes are leaves."""
    nodes, points, widest = shapes.nodes, shapes.points, 1
    while widest < count:
        widest *= 2
    for index in range(2 * count - 2, -1, -1):
        node = nodes[root + index]
        if index >= count - 1:
            # From left to right, the deepest leaves come first.
            node.child, node.piece = -1, first_piece + (index + 1 - widest + count) % count
            first = shapes.pieces[node.piece].first_point
            a, b, c = vec(points[first].at), vec(points[first + 1].at), vec(points[first + 2].at)
            low, high = lowest(lowest(a, b), c), highest(highest(a, b), c)
        else:
            node.child, node.piece = root + 2 * index + 1, first_piece
            one, other = nodes[node.child], nodes[node.child + 1]
            low = lowest(vec(one.centre) - vec(one.half), vec(other.centre) - vec(other.half))
            high = highest(vec(one.centre) + vec(one.half), vec(other.centre) + vec(other.half))
        put(node.centre, (low + high) * 0.5)
        put(node.half, (high - low) * 0.5)
        node.radius = length(vec(node.half))


@routine
def next_patch(shapes: ShapeTables, query: Any, model: Any, hull: Hull, reach: float) -> bool:
    """Goes on with a walk until the patch is full. False if no triangle within reach was left.

    The model's root and first piece are those of this thread's patch.
    """
    skins, count = shapes.skins, 0
    padding = query.first_margin + query.second_margin
    while query.skin_depth > 0 and count < PATCH - SKIN_LEAF:
        node = skins.nodes[next_node(query)]
        gap = gap_to(hull, vec(node.low), vec(node.high)) - padding
        if gap > reach + query.own_travel:  # it comes no nearer by itself, however fast it is
            query.clearance = min(query.clearance, gap + query.skin_travel)
        elif node.child >= 0:
            open_node(query, node)
        else:
            for triangle in range(node.first, node.first + node.triangles):
                a, b, c = corners = corners_of(skins, model, triangle)
                low, high = lowest(lowest(a, b), c), highest(highest(a, b), c)
                gap, query.work = gap_to(hull, low, high) - padding, query.work + 2
                if gap > reach:
                    query.clearance = min(query.clearance, gap)
                elif length(cross(b - a, c - a)) > _SLIVER * dot(high - low, high - low):
                    _place(shapes, model, triangle, corners, model.first_piece + count)
                    count, query.work = count + 1, query.work + 12
    if count > 0:
        _grow_tree(shapes, as_int(model.root), as_int(model.first_piece), count)
    return count > 0
