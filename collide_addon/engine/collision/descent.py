"""Walks two trees together, from the roots down to the leaves that could touch."""

from __future__ import annotations

import math
from typing import Any

from ..jit import routine
from ..maths.transforms import Placement, inverted, placed, times
from ..maths.vector import dot, length, vec
from .blocks import touch_blocks
from .candidates import thin_out
from .cones import Angle, look_past
from .polytopes import touch_polytopes
from .pruning import behind_shield, beyond_box, box_gap, stays_clear
from .separation import Couple, along, farthest
from .tables import MESH, MOST_CANDIDATES, MOST_CONTACTS, NO_BLOCK, SPHERES, Geometry
from .tolerances import FLUSH, TURN
from .triangles import touch_sphere_triangle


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
    use_cones = not (first_round or bench.parting)
    bench.shielding = not second_round and (first_round or second.kind == MESH)
    floor = vec(bench.floor)
    on_floor = dot(floor, floor) > 0.0
    sine = min(length(vec(bench.turn)), TURN)
    turn = Angle(math.sqrt(1.0 - sine * sine), sine)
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
                gap = beyond_box(offset, vec(b.half)) - radius - padding
            else:
                gap = box_gap(a, b, placement) - padding
                if gap <= bench.margin:
                    gap = max(gap, box_gap(b, a, reverse) * placement.scale - padding)
            if not gap <= bench.margin:
                clearance = min(clearance, gap)
                break
            if second_round:
                split_a, split_b = a.block == NO_BLOCK, b.block == NO_BLOCK
            else:
                split_a, split_b = a.child >= 0, b.child >= 0
                if (
                    use_cones
                    and gap > bench.slack
                    and stays_clear(bench, gap, centre, offset, radius, radius + b.radius)
                ):
                    bench.skipped = min(bench.skipped, gap)
                    break
                if use_cones and look_past(a, b, placement, offset, radius + b.radius, turn):
                    clearance = min(clearance, bench.margin)
                    break
                if behind_shield(geometry, bench, a, b, placement, first_round):
                    break
            # The nearer child goes first, so that it can shield the other.
            if split_a and (not split_b or radius > b.radius):
                across = vec(nodes[a.child + 1].centre) - vec(nodes[a.child].centre)
                nearer = int(dot(times(placement.basis, across), offset) < 0.0)
                i = a.child + nearer
                stack[depth, 0], stack[depth, 1] = a.child + 1 - nearer, j
                depth += 1
            elif split_b:
                across = vec(nodes[b.child + 1].centre) - vec(nodes[b.child].centre)
                nearer = int(dot(across, offset) > 0.0)
                j = b.child + nearer
                stack[depth, 0], stack[depth, 1] = i, b.child + 1 - nearer
                depth += 1
            else:
                if bench.candidate_count > MOST_CANDIDATES // 2:
                    thin_out(bench, candidates, MOST_CONTACTS)
                if second_round:
                    blocks, around = geometry.blocks, placed(reverse, vec(b.centre))
                    reach = b.radius * reverse.scale
                    touch_blocks(
                        bench,
                        candidates,
                        blocks[a.block],
                        blocks[b.block],
                        placement,
                        around,
                        reach,
                    )
                elif first_round:
                    was = placed(clear, vec(a.centre))
                    triangle = pieces[b.piece]
                    if on_floor:
                        height = dot(centre - farthest(geometry.points, triangle, floor), floor)
                        bench.level = abs(height - radius - padding) < FLUSH * bench.unit
                    touch_sphere_triangle(
                        geometry, bench, candidates, triangle, centre, was, radius
                    )
                else:
                    couple = Couple(pieces[a.piece], pieces[b.piece], placement)
                    if on_floor:
                        height = along(geometry.points, couple, floor).gap
                        bench.level = abs(height - padding) < FLUSH * bench.unit
                    touch_polytopes(geometry, bench, candidates, couple, clear)
                break
    bench.work += visits
    bench.clearance = min(bench.clearance, clearance)
