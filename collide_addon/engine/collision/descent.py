"""Walks two trees together, from the roots down to the leaves that could touch."""

from __future__ import annotations

from typing import Any

from ..jit import inline, routine
from ..vector import Vec, dot, length, unit, vec
from .candidates import offer, thin_out
from .polytopes import touch_polytopes
from .poses import (
    Placement,
    absolute,
    inverted,
    largest,
    placed,
    row_of,
    times,
    transposed_times,
    turned_box,
)
from .separation import Couple, along
from .shields import is_shielded
from .tables import MOST_CANDIDATES, MOST_CONTACTS, MOST_CORNERS, SPHERES, Geometry
from .triangles import touch_sphere_triangle


@inline
def _beyond(offset: Vec, half: Vec) -> float:
    """The distance from a box to a point at `offset` from its centre."""
    outside = absolute(offset) - half
    return length(Vec(max(outside.x, 0.0), max(outside.y, 0.0), max(outside.z, 0.0)))


@inline
def _box_gap(node: Any, other: Any, placement: Placement) -> float:
    """A lower bound on the distance between two nodes' boxes, along the axes of the other's."""
    offset = placed(placement, vec(node.centre)) - vec(other.centre)
    half = turned_box(placement.basis, vec(node.half)) * placement.scale + vec(other.half)
    return largest(absolute(offset) - half)


@routine
def descend(
    geometry: Geometry,
    bench: Any,
    candidates: Any,
    first: Any,
    second: Any,
    placement: Placement,
    clear: Placement,
) -> None:
    """Gathers candidates between two bodies, the first at `placement` in the second's frame."""
    nodes, pieces, stack = geometry.nodes, geometry.pieces, bench.stack
    first_round, second_round = first.kind <= SPHERES, second.kind <= SPHERES
    reverse = inverted(placement)
    padding = bench.first_margin + bench.second_margin  # leaves include theirs
    stack[0, 0] = first.root
    stack[0, 1] = second.surface_root if first_round else second.root
    depth, visits, clearance = 1, 0, bench.clearance
    while depth > 0:
        depth -= 1
        i, j = stack[depth, 0], stack[depth, 1]
        while True:
            visits += 1
            a, b = nodes[i], nodes[j]
            centre, radius = placed(placement, vec(a.centre)), a.radius * placement.scale
            offset = centre - vec(b.centre)
            if second_round:
                gap = length(offset) - radius - b.radius
            elif first_round:
                gap = _beyond(offset, vec(b.half)) - radius - padding
            else:
                gap = max(_box_gap(a, b, placement), _box_gap(b, a, reverse) * placement.scale)
                gap -= padding
            if not gap <= bench.margin:
                clearance = min(clearance, gap)
                break
            shielded = False
            for shield in range(bench.shield_count):
                normal = row_of(bench.shield_normals, shield)
                gap_along = dot(offset, normal) - padding
                gap_along -= b.radius if second_round else dot(absolute(normal), vec(b.half))
                if first_round:
                    gap_along -= radius
                elif a.child < 0 and b.child < 0:
                    couple = Couple(pieces[a.piece], pieces[b.piece], placement)
                    gap_along = along(geometry.points, couple, normal).gap - padding
                else:
                    own = absolute(transposed_times(placement.basis, normal))
                    gap_along -= dot(own, vec(a.half)) * placement.scale
                if is_shielded(bench, shield, gap_along, centre, radius):
                    shielded = True
                    break
            if shielded:
                break
            # The nearer child goes first, so that it can shield the other.
            if a.child >= 0 and (b.child < 0 or radius > b.radius):
                across = vec(nodes[a.child + 1].centre) - vec(nodes[a.child].centre)
                nearer = int(dot(times(placement.basis, across), offset) < 0.0)
                i = a.child + nearer
                stack[depth, 0], stack[depth, 1] = a.child + 1 - nearer, j
                depth += 1
            elif b.child >= 0:
                across = vec(nodes[b.child + 1].centre) - vec(nodes[b.child].centre)
                nearer = int(dot(across, offset) > 0.0)
                j = b.child + nearer
                stack[depth, 0], stack[depth, 1] = i, b.child + 1 - nearer
                depth += 1
            else:
                if bench.candidate_count > MOST_CANDIDATES - MOST_CORNERS:
                    thin_out(bench, candidates, MOST_CONTACTS)
                if second_round:
                    offer(bench, candidates, centre, unit(offset), gap, radius, b.radius)
                elif first_round:
                    was = placed(clear, vec(a.centre))
                    triangle = pieces[b.piece]
                    touch_sphere_triangle(
                        geometry, bench, candidates, triangle, centre, was, radius
                    )
                else:
                    couple = Couple(pieces[a.piece], pieces[b.piece], placement)
                    touch_polytopes(geometry, bench, candidates, couple, clear)
                break
    bench.work += visits
    bench.clearance = min(bench.clearance, clearance)
