"""Finds the contacts of a surface that has clusters, called curved here, with any other."""

from __future__ import annotations

from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import Transform, inverted, times
from ..maths.vector import cross, length, vec
from ..shapes.tables import NO_CLUSTER, NO_NODE, ShapeTables
from ..world.bodies import MESH, PLUMP, Body
from ..world.tolerances import NEARLY_FACING, SKIN, TURN
from .cluster_walk import walk_clusters
from .discs import set_approach
from .features import drop_doubtful, set_view
from .polygon_walk import polygon_root, walk_polygons
from .query import QueryScratch

# A body inside a closed mesh has a radius under this many of the mesh's greatest depth,
_ROOMY = 1.5
_SLENDER = 2.0  # or else is this many times thinner


@routine
def _suits(shapes: ShapeTables, body: Body, other: Body) -> bool:
    cluster = shapes.nodes[body.model.root].cluster
    if cluster == NO_CLUSTER or other.model.kind < PLUMP:
        return False
    # Clusters hold the outside alone, and a closed mesh is a room for what starts in it.
    room = _ROOMY * shapes.clusters[cluster].depth[0] * body.model.scale
    fits = other.model.radius < room or _SLENDER * other.model.thickness < body.model.thickness
    if body.model.kind == MESH and fits and other.model.radius < 0.99 * body.model.radius:
        return False
    return polygon_root(shapes.nodes, other) != NO_NODE


@inline
def has_clusters(shapes: ShapeTables, first: Body, second: Body) -> bool:
    """Whether `search_clusters` serves this pair."""
    return _suits(shapes, first, second) or _suits(shapes, second, first)


@routine
def search_clusters(
    shapes: ShapeTables,
    scratch: QueryScratch,
    first: Body,
    second: Body,
    transform: Transform,
    clear: Transform,
) -> None:
    """Gathers candidates between two bodies, the first at `transform` in the second's frame."""
    query, reverse, clear_reverse = scratch.query[0], inverted(transform), inverted(clear)
    shift, turn = vec(query.shift), vec(query.turn)
    query.padding = query.first_margin + query.second_margin + SKIN * query.depth_unit
    query.lean, query.shielding = NEARLY_FACING + min(length(turn), TURN), False
    query.on_tile = False
    set_view(scratch.views[0], transform, clear, 1.0)
    set_view(scratch.views[1], reverse, clear_reverse, transform.scale)
    if _suits(shapes, second, first):
        set_approach(query, transform, clear, shift, turn, 1.0)
        curved, other, side = second, first, 1
    else:
        shift = times(reverse.basis, cross(turn, transform.origin) - shift) * reverse.scale
        set_approach(
            query, reverse, clear_reverse, shift, times(reverse.basis, -turn), transform.scale
        )
        curved, other, side = first, second, 0
    if _suits(shapes, other, curved):
        top, row = shapes.nodes[other.model.root].cluster, shapes.nodes[curved.model.root].cluster
        walk_clusters(
            shapes, scratch, 1 - side, shapes.clusters, as_int(top), as_int(row), as_int(1)
        )
    else:
        walk_polygons(shapes, scratch, curved, other, side)
    drop_doubtful(query, scratch.candidates)
    apart = (
        length(transform.origin) - (first.model.radius + second.model.radius) / second.model.scale
    )
    query.skipped = max(min(query.slack, query.margin), apart)
    query.clearance = min(query.clearance, max(query.margin, apart))
