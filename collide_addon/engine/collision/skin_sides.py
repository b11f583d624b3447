"""Keeps bodies on their own side of a closed skin.

One that starts well inside a roomy skin is its *guest*, and stays in. Any other feels only the
outside of it, and is eased out if it is ever swallowed or crushed.
"""

from __future__ import annotations

import math
from typing import Any

from ..geometry.nearest import closest_share
from ..jit import inline, routine
from ..maths.structs import as_int
from ..maths.transforms import mat, transposed_times
from ..maths.vector import ZERO, Vec, cross, dot, length, perpendicular, put, unit, vec
from ..shapes.deforming import corners_of
from ..shapes.tables import Skins
from ..world.bodies import Body
from ..world.tolerances import JAM_GRACE, JAMMED
from .candidates import add_candidate
from .patches import Hull, gap_to, next_node, open_node, start_walk

_BEHIND = -0.5  # cosine to a triangle's outward normal, under which a contact is with its back
_SQUARELY = 1e-3  # sine; what meets a wall more squarely than this has no way along it
# Three ways along no likely edge. A small hole in the skin can mislead only one of them.
_RAYS = Vec(0.8513, 0.3271, 0.4102), Vec(-0.2637, 0.7729, -0.5771), Vec(-0.5381, -0.6917, 0.4817)


@inline
def _is_hit(node: Any, start: Vec, way: Vec) -> bool:
    enters, leaves = 0.0, math.inf
    for axis in range(3):
        one, other = node.low[axis] - start[axis], node.high[axis] - start[axis]
        one, other = one / way[axis], other / way[axis]
        enters, leaves = max(enters, min(one, other)), min(leaves, max(one, other))
    return enters <= leaves


@routine
def _is_inside(skins: Skins, query: Any, model: Any, point: Vec) -> bool:
    """Whether most rays from it leave the closed parts more often than they enter them."""
    votes = 0
    for way in _RAYS:
        exits = 0
        start_walk(query, model)
        while query.skin_depth > 0:
            node = skins.nodes[next_node(query)]
            is_hit = _is_hit(node, point, way)
            if is_hit and node.child >= 0:
                open_node(query, node)
                continue
            for triangle in range(node.first, node.first + node.triangles * is_hit):
                a, b, c = corners_of(skins, model, triangle)
                a, b, c = a - point, b - point, c - point
                side = dot(a, cross(b, c)) * skins.triangles[triangle].is_solid
                turns = dot(way, cross(a, b)), dot(way, cross(b, c)), dot(way, cross(c, a))
                if min(turns[0] * side, turns[1] * side, turns[2] * side) > 0.0:
                    exits += 1 if side > 0.0 else -1
        votes += exits > 0
    return votes >= 2


@routine
def weights_of(corners: tuple[Vec, Vec, Vec], point: Vec) -> Vec:
    """The shares of a triangle's corners in its nearest point."""
    a, b, c = corners
    normal, weights, least = cross(b - a, c - a), Vec(1.0, 0.0, 0.0), math.inf
    u, v = dot(cross(b - point, c - point), normal), dot(cross(c - point, a - point), normal)
    whole = dot(normal, normal)
    if whole > 0.0 and min(u, v, whole - u - v) >= 0.0:
        return Vec(u, v, whole - u - v) * (1.0 / whole)
    units = Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0)
    for corner in range(3):
        start, edge = corners[corner] - point, corners[(corner + 1) % 3] - corners[corner]
        share = closest_share(start, edge)
        if length(start + edge * share) < least:
            least = length(start + edge * share)
            weights = units[corner] * (1.0 - share) + units[(corner + 1) % 3] * share
    return weights


@inline
def weighted(corners: tuple[Vec, Vec, Vec], weights: Vec) -> Vec:
    return corners[0] * weights.x + corners[1] * weights.y + corners[2] * weights.z


@routine
def _way_to_surface(skins: Skins, query: Any, model: Any, point: Vec) -> Vec:
    way, least = ZERO, math.inf
    start_walk(query, model)
    while query.skin_depth > 0:
        node = skins.nodes[next_node(query)]
        is_near = gap_to(Hull(point, ZERO, 0.0), vec(node.low), vec(node.high)) < least
        if is_near and node.child >= 0:
            open_node(query, node)
            continue
        for triangle in range(node.first, node.first + node.triangles * is_near):
            corners = corners_of(skins, model, triangle)
            step = weighted(corners, weights_of(corners, point)) - point
            if length(step) < least:
                way, least = step, length(step)
    return way


@inline
def _not_against(way: Vec, normal: Vec) -> Vec:
    return way - normal * min(dot(way, normal), 0.0)


@routine
def _open_way(way: Vec, pair: Any, first: Body, second: Body) -> Vec:
    """Not into its wall, and not downwards, where a floor may be: it falls that way by itself."""
    basis, pull = mat(second.state.basis), vec(first.state.applied_acceleration)
    up = transposed_times(basis, -unit(pull)) if dot(pull, pull) > 0.0 else ZERO
    wall = transposed_times(basis, vec(pair.wall))
    free = _not_against(_not_against(unit(way), wall), up)
    if length(free) <= _SQUARELY:
        free = cross(wall, up)
    return unit(free) if length(free) > _SQUARELY else perpendicular(unit(way))


@inline
def _is_crushed(skins: Skins, pair: Any, contacts: Any) -> bool:
    """Whether a closed part has given way to it altogether, or presses it into something else."""
    if pair.contact_count == 0 or not pair.settled:
        return False
    deepest, depth = contacts[pair.first_contact], (2.0 * JAMMED + JAM_GRACE) * pair.scale_length
    if dot(vec(pair.wall), vec(pair.wall)) > 0.0:
        depth = 2.0 * JAMMED * pair.depth_scale
    is_sunk = pair.least_gap < -depth or pair.wall_depth > 2.0 * JAMMED * pair.depth_scale
    return bool(skins.triangles[deepest.triangle].is_solid and is_sunk)


@routine
def ease_out(
    skins: Skins, query: Any, candidates: Any, pair: Any, contacts: Any, first: Body, second: Body
) -> bool:
    """Gives a body that is swallowed or crushed one push to the outside. False for any other."""
    model, centre, way = second.model, vec(query.centre), vec(query.hint)
    if pair.is_guest:
        return False
    if not pair.tangled and _is_crushed(skins, pair, contacts):
        way = _open_way(way, pair, first, second)
    elif not (query.parting and _is_inside(skins, query, model, centre)):
        return False
    elif not pair.tangled:
        way = _way_to_surface(skins, query, model, centre)
        is_well_inside = length(way) * model.scale > 0.5 * first.model.thickness
        if is_well_inside and first.model.radius < model.largest_guest:
            pair.is_guest = True
            return False
        way = _open_way(way, pair, first, second)
    pair.tangled, pair.settled = True, False
    query.triangle = as_int(skins.nodes[model.skin_root].first)
    add_candidate(query, candidates, centre, way, -query.unit, 0.0, 0.0)
    return True


@routine
def steer_tangled(
    skins: Skins, query: Any, candidate: Any, pair: Any, first: Body, second: Body, is_new: bool
) -> None:
    """A body that a skin passes through keeps to one way, which must lead out in the end."""
    way = vec(query.hint)
    if is_new:
        way = -_way_to_surface(skins, query, second.model, vec(query.centre))
        way = _open_way(way, pair, first, second)
    put(candidate.normal, way)


@routine
def drop_back_faces(skins: Skins, query: Any, candidates: Any, model: Any) -> None:
    kept = 0
    for i in range(query.candidate_count):
        candidate = candidates[i]
        if skins.triangles[candidate.triangle].is_solid:
            a, b, c = corners_of(skins, model, as_int(candidate.triangle))
            if dot(vec(candidate.normal), unit(cross(b - a, c - a))) < _BEHIND:
                continue
        candidates[kept] = candidates[i]
        kept += 1
    query.candidate_count = kept
