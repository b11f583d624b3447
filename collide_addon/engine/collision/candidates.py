"""Gathers a pair's possible contacts, and thins them out to the few that matter."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.vector import Vec, cross, dot, put, vec
from .shields import raise_shield
from .tables import MOST_CANDIDATES, MOST_CONTACTS
from .tolerances import LEAN, REUSE, TOUCH


@inline
def coming_shift(bench: Any, point: Vec) -> Vec:
    """How a point of the first body is about to move."""
    return vec(bench.shift) + cross(vec(bench.turn), point - vec(bench.centre))


@inline
def _would_trip(bench: Any, normal: Vec) -> bool:
    """Whether a contact with the next floor tile opposes the motion along the floor."""
    floor, shift = vec(bench.floor), vec(bench.shift)
    across = normal - floor * dot(normal, floor)
    return dot(across, across) > LEAN * LEAN and dot(shift, across) < 0.0


@routine
def offer(
    bench: Any,
    candidates: Any,
    anchor: Vec,
    normal: Vec,
    gap: float,
    first_radius: float,
    second_radius: float,
) -> None:
    if gap > bench.margin or (bench.level and _would_trip(bench, normal)):
        bench.clearance = min(bench.clearance, max(gap, bench.margin))
    elif bench.candidate_count < MOST_CANDIDATES:
        candidate = candidates[bench.candidate_count]
        bench.candidate_count += 1
        put(candidate.anchor, anchor)
        put(candidate.normal, normal)
        candidate.gap = gap
        candidate.first_radius = first_radius
        candidate.second_radius = second_radius
        if bench.shielding:
            raise_shield(bench, anchor, normal, gap)


@inline
def _swap(candidates: Any, i: int, j: int) -> None:
    a, b = candidates[i], candidates[j]
    for axis in range(3):
        a.anchor[axis], b.anchor[axis] = b.anchor[axis], a.anchor[axis]
        a.normal[axis], b.normal[axis] = b.normal[axis], a.normal[axis]
    a.gap, b.gap = b.gap, a.gap
    a.first_radius, b.first_radius = b.first_radius, a.first_radius
    a.second_radius, b.second_radius = b.second_radius, a.second_radius
    a.weight, b.weight = b.weight, a.weight
    a.novelty, b.novelty = b.novelty, a.novelty


@routine
def thin_out(bench: Any, candidates: Any, most: int) -> None:
    """Keeps the closest candidate, the next to close, then those that add most support.

    Support is distance from the ones kept, in place or direction, discounted by the gap.
    """
    count = bench.candidate_count
    if count < 2:
        return
    closest, least_gap, least_reach = 0, math.inf, math.inf
    soonest, soonest_share = -1, 1.0
    for i in range(count):
        candidate = candidates[i]
        closing = -dot(coming_shift(bench, vec(candidate.anchor)), vec(candidate.normal))
        candidate.weight = candidate.gap - min(max(closing, 0.0), max(candidate.gap, 0.0))
        candidate.novelty = math.inf
        least_reach = min(least_reach, candidate.weight)
        if candidate.gap < least_gap:
            closest, least_gap = i, candidate.gap
        if TOUCH * bench.unit < candidate.gap < soonest_share * closing:
            soonest, soonest_share = i, candidate.gap / closing
    for i in range(count):
        candidate = candidates[i]
        behind = 0.75 * (candidate.weight - least_reach) + 0.25 * (candidate.gap - least_gap)
        discount = 1.0 / (1.0 + behind / (REUSE * bench.unit))
        candidate.weight = math.inf if i == soonest else discount * discount

    kept, best = 0, closest
    per_area = 1.0 / (bench.unit * bench.unit)
    while best >= 0 and kept < min(most, MOST_CONTACTS):
        _swap(candidates, kept, best)
        anchor, normal = vec(candidates[kept].anchor), vec(candidates[kept].normal)
        kept += 1
        best, best_score = -1, 0.0
        for i in range(kept, count):
            candidate = candidates[i]
            apart, turned = vec(candidate.anchor) - anchor, vec(candidate.normal) - normal
            novelty = min(candidate.novelty, dot(apart, apart) * per_area + dot(turned, turned))
            candidate.novelty = novelty
            if novelty > bench.spacing * bench.spacing and novelty * candidate.weight > best_score:
                best, best_score = i, novelty * candidate.weight
    bench.work += count * kept // 4
    bench.candidate_count = kept
