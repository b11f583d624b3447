"""Finds one pair's contacts anew, and hands the old ones' forces on to them."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.transforms import Transform, basis_of, inverted, mat, put_quat, quat, times
from ..maths.transforms import transposed_times as into
from ..maths.vector import ZERO, Quat, Vec, cross, dot, length, put, unit, vec
from ..shapes.tables import PATCH, ShapeTables
from ..world import tolerances
from ..world.bodies import MESH, SPHERES, Body, body_at
from ..world.pairs import World, contacts_of, is_thin
from .candidates import add_candidate, reduce_candidates
from .cluster_search import has_clusters, search_clusters
from .cuboids import touch_cuboids
from .descent import descend
from .manifold import (
    adopt_candidates,
    allow_start_overlap,
    drop_contradictions,
    inherit_force,
    refresh_contacts,
    untangle,
    way_out,
)
from .patches import Hull, hull_of, next_patch, start_walk
from .query import QueryScratch
from .skin_sides import drop_back_faces, ease_out, steer_tangled
from .swallowed import has_swallowed


@inline
def is_thin_in_pile(pair: Any, first: Body, second: Body) -> bool:
    """A pile can stop either body at any moment, and thin ones would then pass in no time."""
    return bool((first.state.in_pile or second.state.in_pile) and is_thin(pair))


@inline
def _note_floor(query: Any, pair: Any, first: Body, second: Body, is_curved: bool) -> None:
    """What a body stands on may go on in other objects, or in loose parts of the same one."""
    floor, is_loaded = ZERO, length(vec(pair.load)) > 0.0
    has_parts = second.model.kind == MESH and not second.model.simulated
    may_trip = has_parts or is_curved or not is_loaded
    if may_trip and (first.state.supported or second.state.supported):
        offset, support = (
            vec(first.state.position) - vec(second.state.position),
            vec(first.state.support),
        )
        on_top = first.state.supported and (
            not second.state.supported or dot(support, offset) > 0.0
        )
        floor = into(
            mat(second.state.basis), unit(support if on_top else -vec(second.state.support))
        )
    put(query.floor, floor)
    query.trip_cosine = 0.5 if is_loaded and not is_curved else 1.0 - 0.5 * tolerances.LEAN**2


@routine
def _aim(
    query: Any, pair: Any, first: Body, second: Body, centre: Vec, margin: float, horizon: float
) -> None:
    """Sets up the query for one pair, in the second body's unscaled frame."""
    basis, shrink = mat(second.state.basis), 1.0 / second.model.scale
    offset = vec(first.state.position) - vec(second.state.position)
    velocity = (
        vec(first.state.velocity)
        - vec(second.state.velocity)
        - cross(vec(second.state.spin), offset)
    )
    put(query.shift, into(basis, velocity) * (horizon * shrink))
    spin = (
        vec(first.state.spin) - vec(second.state.spin) if first.model.sweep_radius > 0.0 else ZERO
    )
    put(query.turn, into(basis, spin) * horizon)
    query.longest_lever = 2.0 * min(first.model.sweep_radius, second.model.radius) * shrink
    put(query.centre, centre)
    query.level = query.on_first = False
    deepest = tolerances.LOOK_AHEAD * pair.depth_scale if pair.settled else math.inf
    query.known_depth = min(max(-pair.least_gap, 0.0), deepest) * shrink
    put(query.hint, ZERO)
    put(query.way_back, ZERO)
    query.margin, query.unit = margin * shrink, pair.scale_length * shrink
    query.depth_unit = pair.depth_scale * shrink
    query.first_margin, query.second_margin = (
        first.model.margin * shrink,
        second.model.margin * shrink,
    )
    leaves = first.model.kind == SPHERES or second.model.kind == SPHERES
    query.spacing = tolerances.LEAF_SPACING if leaves else tolerances.POINT_SPACING
    falling = (
        max(length(vec(first.scratch.acceleration)), length(vec(second.scratch.acceleration)))
        * horizon**2
    )
    query.slack = tolerances.LOOK_AHEAD * query.unit + 0.5 * falling * shrink
    query.skin_travel, query.triangle = pair.growth_speed * horizon * shrink, 0
    query.slack += query.skin_travel
    if is_thin_in_pile(pair, first, second):
        query.slack = max(query.slack, query.margin)
    query.clearance = query.skipped = math.inf
    query.crossed = False
    query.parting = pair.tangled or not pair.met
    query.candidate_count = query.shield_count = 0


@routine
def _clear_transform(pair: Any, first: Body, second: Body) -> Transform:
    """Where the first body last was while on its own side of the second."""
    basis, shrink = basis_of(quat(pair.clear_rotation)), 1.0 / second.model.scale
    origin = vec(pair.clear_position)
    if pair.cleared:
        return Transform(basis, origin * shrink, first.model.scale * shrink)
    # Faces that start flush belong on the side of their body's centre, or failing that, on top.
    up = into(
        mat(second.state.basis),
        unit(vec(second.scratch.acceleration) - vec(first.scratch.acceleration)),
    )
    origin += up * (0.1 * tolerances.TOUCH * pair.depth_scale)
    if first.model.simulated and first.model.radius == pair.scale_length:
        return Transform(
            basis, origin * shrink, first.model.scale * shrink * (1.0 - tolerances.TOUCH)
        )
    shrink *= 1.0 + tolerances.TOUCH
    return Transform(basis, origin * shrink, first.model.scale * shrink)


@inline
def _lend_patch(scratch: QueryScratch, models: Any, row: int) -> None:
    scratch.patched[0] = models[row]
    model, thread = scratch.patched[0], scratch.query[0].thread
    model.root = model.surface_root = model.root + 2 * PATCH * thread
    model.first_piece += PATCH * thread


@routine
def _walk(
    shapes: ShapeTables,
    scratch: QueryScratch,
    pair: Any,
    first: Body,
    second: Body,
    transform: Transform,
    clear: Transform,
    by_clusters: bool,
) -> None:
    """Through the second body's shape, or through each patch of its skin that is in reach."""
    query, candidates, is_skin = scratch.query[0], scratch.candidates, second.model.is_skin
    hull, reach = Hull(ZERO, ZERO, 0.0), 0.0
    if is_skin:
        start_walk(query, second.model)
        hull, reach = hull_of(shapes, first, transform), length(transform.origin - clear.origin)
        reach += query.margin + tolerances.SKIN * query.depth_unit
    while not is_skin or next_patch(shapes, query, second.model, hull, reach):
        if by_clusters:
            search_clusters(shapes, scratch, first, second, transform, clear)
        else:
            descend(shapes, query, candidates, first, second, transform, clear)
        if not is_skin:
            return
        if not pair.is_guest:
            drop_back_faces(shapes.skins, query, candidates, second.model)


@inline
def _gather(
    shapes: ShapeTables,
    scratch: QueryScratch,
    pair: Any,
    first: Body,
    second: Body,
    transform: Transform,
    clear: Transform,
) -> None:
    """Fills the candidates, by the search that suits the two shapes."""
    query, candidates = scratch.query[0], scratch.candidates
    is_curved, margin = has_clusters(shapes, first, second), query.margin
    _note_floor(query, pair, first, second, is_curved)
    if query.parting or not is_curved:
        # Only polygons can tell whether curved surfaces pass through each other.
        query.margin = 0.0 if is_curved else margin
        are_cuboids = first.model.is_cuboid and second.model.is_cuboid
        if not (are_cuboids and touch_cuboids(query, candidates, first, second, transform)):
            _walk(shapes, scratch, pair, first, second, transform, clear, False)
        query.margin = margin
        if query.parting:
            holds_second = not second.model.is_skin and has_swallowed(
                shapes, first, second, inverted(transform)
            )
            if holds_second or has_swallowed(shapes, second, first, transform):
                query.candidate_count, centre = 0, transform.origin
                add_candidate(query, candidates, centre, unit(centre), -query.unit, 0.0, 0.0)
            untangle(pair, query, candidates, first, second)
    if is_curved and not pair.tangled:
        query.sunk = max(-pair.least_gap, 0.0) / second.model.scale
        query.deepest = tolerances.OVERLAP * query.unit + 2.0 * query.sunk
        for i in range(query.candidate_count):
            if candidates[i].gap < -tolerances.FLUSH * query.depth_unit:
                query.deepest = query.unit  # small polygons show little of a deep overlap
        query.candidate_count, query.crossed, query.level = 0, False, False
        query.clearance = math.inf
        put(query.way_back, ZERO)
        _walk(shapes, scratch, pair, first, second, transform, clear, True)


@inline
def find_contacts(
    shapes: ShapeTables,
    world: World,
    query_scratch: QueryScratch,
    pair: Any,
    position: Vec,
    rotation: Quat,
    margin: float,
    horizon: float,
) -> None:
    """Searches `margin` far, the first body being at that pose in the second's frame."""
    bodies, _, contacts = world
    query, candidates, previous = (
        query_scratch.query[0],
        query_scratch.candidates,
        query_scratch.previous,
    )
    first, second = body_at(bodies, pair.first), body_at(bodies, pair.second)
    if not pair.known:
        put(pair.clear_position, position)
        put_quat(pair.clear_rotation, rotation)
    shrink = 1.0 / second.model.scale
    transform = Transform(basis_of(rotation), position * shrink, first.model.scale * shrink)
    # What has crossed a surface lies as far behind it as it is deep.
    margin = max(margin, -2.0 * pair.least_gap)
    _aim(query, pair, first, second, transform.origin, margin, horizon)
    loaded = 0
    for i in contacts_of(pair):
        if i == pair.first_contact:
            own = vec(contacts[i].own_normal)
            put(query.hint, times(transform.basis, own) if contacts[i].on_first else own)
        if contacts[i].normal_force > 0.0:
            previous[loaded] = contacts[i]
            loaded += 1

    clear = _clear_transform(pair, first, second)
    is_skin, host = second.model.is_skin, second
    if is_skin:
        _lend_patch(query_scratch, bodies.models, pair.second)
        host = Body(query_scratch.patched[0], second.state, second.scratch)
    if not (is_skin and ease_out(shapes.skins, query, candidates, pair, contacts, first, second)):
        is_new = not pair.tangled
        _gather(shapes, query_scratch, pair, first, host, transform, clear)
        if is_skin and pair.tangled:
            steer_tangled(shapes.skins, query, candidates[0], pair, first, second, is_new)
    lift, is_clear = ZERO, True
    if query.crossed and not pair.tangled:
        drop_contradictions(query, candidates)
        lift = way_out(query, candidates) * second.model.scale
        is_clear = length(lift) > 0.0
    if is_clear:
        put(pair.clear_position, position + lift)
        put_quat(pair.clear_rotation, rotation)
        pair.cleared = True
    reduce_candidates(query, candidates, pair.capacity)
    allow_start_overlap(pair, query, candidates, first, second)
    adopt_candidates(pair, contacts, query, candidates, transform, second.model.scale)
    refresh_contacts(pair, contacts, first, second)
    for i in range(loaded):
        inherit_force(pair, contacts, previous[i])

    pair.clearance = query.clearance * second.model.scale
    if pair.contact_count > 0 or pair.clearance == math.inf:
        pair.clearance = margin
    pair.clearance = min(pair.clearance, query.skipped * second.model.scale)
    put(pair.found_position, position)
    put_quat(pair.found_rotation, rotation)
    pair.met, pair.known, pair.stale = True, True, False
    query.work += 24
