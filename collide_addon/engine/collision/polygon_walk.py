"""Walks a curved surface's clusters against the polygons of a surface that has none.

A floor or a terrain is not worth a tree of clusters, so the few polygons that are near are made
into one on the spot.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.lanes import LANES, lowest_bit, put_vector_in, vector_in
from ..maths.structs import as_int
from ..maths.transforms import point_at, times, transformed, transposed_times
from ..maths.vector import ZERO, Vec, cross, dot, length, unit, vec
from ..shapes.tables import ANY_WAY, CORNER, FACET, FLAT_BEND, GROUP, RIDGE, ShapeTables
from ..world.bodies import CONVEX, Body
from ..world.tolerances import FLUSH
from .cluster_walk import walk_clusters
from .discs import near_sphere
from .features import transform_of
from .pruning import beyond_box
from .query import QueryScratch
from .separation import farthest

_SMALLER = 3.0  # times; a node this much smaller than a disc has the disc opened first


@inline
def polygon_root(nodes: Any, body: Body) -> int:
    """The tree of its polygons, or NO_NODE for a body that is wholly round."""
    root = body.model.surface_root
    return as_int(nodes[root].inner if body.model.is_round else root)


@routine
def _lowest(clusters: Any, stack: Any, root: int, up: Vec) -> float:
    """The height of the lowest corner under a cluster."""
    stack[0, 0], depth, lowest = root, 1, math.inf
    while depth > 0:
        depth -= 1
        cluster = clusters[stack[depth, 0]]
        rest = as_int(cluster.meets[FACET])
        while rest:
            lane, rest = lowest_bit(rest), rest & (rest - 1)
            height = dot(vector_in(cluster.centre, lane), up) - cluster.radius[lane]
            if cluster.kind[lane] == CORNER:
                lowest = min(lowest, height)
            elif height < lowest:
                stack[depth, 0], depth = cluster.link[lane], depth + 1
    return lowest


@routine
def _add_disc(
    cluster: Any,
    kind: int,
    link: int,
    end: int,
    centre: Vec,
    radius: float,
    axis: Vec,
    spread: float,
    way: Vec,
) -> None:
    lane = lowest_bit(cluster.meets[GROUP] + 1)
    cluster.meets[GROUP] |= 1 << lane
    cluster.kind[lane], cluster.link[lane], cluster.end[lane] = kind, link, end
    cluster.radius[lane], cluster.spread[lane] = radius, spread
    put_vector_in(cluster.centre, lane, centre)
    put_vector_in(cluster.way, lane, way)
    put_vector_in(cluster.axis, lane, axis)


@inline
def _add_edge(
    points: Any, cluster: Any, piece: Any, normal: Vec, corner: int, middle: Vec, reach: float
) -> None:
    """Adds a polygon's corner and the edge from it, where in reach and not flat."""
    link, end = piece.first_point + corner, piece.first_point + (corner + 1) % piece.point_count
    start, wing = point_at(points, link), point_at(points, link + piece.point_count)
    step = point_at(points, end) - start
    whole = length(step)
    way = step * (1.0 / whole)
    along, inward = dot(middle - start, way), cross(normal, way)
    low, high = max(along - reach, 0.0), min(along + reach, whole)
    across = -inward - (wing if dot(wing, wing) > 0.0 else inward)
    if low >= high or length(start + way * along - middle) > reach or length(across) <= FLAT_BEND:
        return
    axis, centre = unit(across), start + way * (0.5 * (low + high))
    spread = math.sqrt(max(2.0 - 2.0 * abs(dot(axis, normal)), 0.0))
    _add_disc(cluster, as_int(RIDGE), link, end, centre, 0.5 * (high - low), axis, spread, way)
    if low == 0.0:
        _add_disc(cluster, as_int(CORNER), link, link, start, 0.0, normal, ANY_WAY, ZERO)


@inline
def _touch_polygon(
    shapes: ShapeTables,
    scratch: QueryScratch,
    side: int,
    other: Body,
    piece: Any,
    entry: int,
    middle: Vec,
    reach: float,
) -> None:
    """Against one of the curved body's discs, which lies within `reach` of `middle`."""
    cluster, face = scratch.loose[0], as_int(piece.first_face)
    centre, normal, radius = vec(piece.centre), vec(shapes.faces[face].normal), 0.0
    for corner in range(piece.first_point, piece.first_point + piece.point_count):
        radius = max(radius, length(point_at(shapes.points, corner) - centre))
    inside = vec(shapes.pieces[shapes.nodes[other.model.root].piece].centre) - centre
    if radius > reach:
        centre, radius = middle - normal * dot(middle - centre, normal), reach
    cluster.meets[GROUP] = 0
    for axis in (normal, -normal):
        if other.model.kind != CONVEX or dot(axis, inside) < 0.0:
            _add_disc(cluster, as_int(FACET), face, face, centre, radius, axis, 0.0, ZERO)
    for corner in range(piece.point_count):
        _add_edge(shapes.points, cluster, piece, normal, corner, middle, reach)
        if corner + 1 == piece.point_count or cluster.meets[GROUP] >> (LANES - 2):
            walk_clusters(
                shapes,
                scratch,
                1 - side,
                scratch.loose,
                as_int(1),
                entry // LANES,
                1 << entry % LANES,
            )
            cluster.meets[GROUP] = 0


@inline
def walk_polygons(
    shapes: ShapeTables, scratch: QueryScratch, curved: Body, other: Body, side: int
) -> None:
    """`side` is 0 if the curved body is the pair's first."""
    query, nodes, view = scratch.query[0], shapes.nodes, scratch.views[side]
    root, transform, stack = (
        as_int(nodes[curved.model.root].cluster),
        transform_of(view),
        query.stack,
    )
    up, lowest = vec(query.floor), math.nan
    up = up if side == 0 else -times(transform.basis, up)
    for lane in range(LANES):
        scratch.loose[0].depth[lane] = (
            other.model.thickness / other.model.scale * (other.model.kind == CONVEX)
        )
    moved = length(transform.origin - vec(view.clear_origin))
    moved += query.past_chord * curved.model.radius / other.model.scale
    around = max(query.margin + query.padding, query.deepest + moved * view.size) / view.size
    stack[0, 0], stack[0, 1], depth = polygon_root(nodes, other), root * LANES, 1
    while depth > 0:
        depth -= 1
        query.work += 1
        index, entry = stack[depth, 0], as_int(stack[depth, 1])
        node, cluster, lane = nodes[index], shapes.clusters[entry // LANES], entry % LANES
        middle = transformed(transform, vector_in(cluster.centre, lane))
        radius, below = cluster.radius[lane] * view.scale, shapes.clusters[cluster.link[lane]]
        if beyond_box(middle - vec(node.centre), vec(node.half)) > radius + around:
            continue
        if node.child < 0:
            piece = shapes.pieces[node.piece]
            query.triangle = piece.triangle
            if dot(up, up) > 0.0:
                if math.isnan(lowest):
                    lowest = _lowest(
                        shapes.clusters, query.pending, root, transposed_times(transform.basis, up)
                    )
                    lowest = lowest * view.scale + dot(transform.origin, up)
                height = (lowest - dot(farthest(shapes.points, piece, up), up)) * view.size
                query.on_tile = abs(height - query.padding) < FLUSH * query.depth_unit
            _touch_polygon(shapes, scratch, side, other, piece, entry, middle, radius + around)
        elif _SMALLER * node.radius > radius or below.kind[0] != GROUP:
            stack[depth, 0], stack[depth + 1, 0], stack[depth + 1, 1] = (
                node.child,
                node.child + 1,
                entry,
            )
            depth += 2
        else:
            centre = transformed(transform_of(scratch.views[1 - side]), vec(node.centre))
            near = below.meets[GROUP] & near_sphere(
                below, centre, (node.radius + around) / view.scale
            )
            while near:
                stack[depth, 0], stack[depth, 1] = (
                    index,
                    cluster.link[lane] * LANES + lowest_bit(near),
                )
                near, depth = near & (near - 1), depth + 1
