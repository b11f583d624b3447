"""Gathers a pair's possible contacts, and thins them out to the few that matter."""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline, routine
from ..maths.vector import Vec, cross, dot, put, vec
from ..world.pairs import MOST_CONTACTS
from ..world.tolerances import REUSE, TOUCH
from .query import MOST_CANDIDATES
from .shields import raise_shield


@inline
def coming_shift(query: Any, point: Vec) -> Vec:
    """How a point of the first body is about to move."""
    return vec(query.shift) + cross(vec(query.turn), point - vec(query.centre))


@inline
def _would_trip(query: Any, normal: Vec) -> bool:
    """Whether a contact with the next floor tile opposes the motion along the floor."""
    floor, shift = vec(query.floor), vec(query.shift)
    across = normal - floor * dot(normal, floor)
    return bool(dot(normal, floor) < query.trip_cosine and dot(shift, across) < 0.0)


@routine
def add_candidate(
    query: Any,
    candidates: Any,
    anchor: Vec,
    normal: Vec,
    gap: float,
    first_radius: float,
    second_radius: float,
) -> None:
    if gap > query.margin or (query.level and _would_trip(query, normal)):
        query.clearance = min(query.clearance, max(gap, query.margin))
    elif query.candidate_count < MOST_CANDIDATES:
        candidate = candidates[query.candidate_count]
        query.candidate_count += 1
        put(candidate.anchor, anchor)
        put(candidate.normal, normal)
        candidate.gap, candidate.on_first = gap, query.on_first
        candidate.first_radius, candidate.triangle = first_radius, query.triangle
        candidate.second_radius = second_radius
        if query.shielding:
            raise_shield(query, anchor, normal, gap)


@inline
def _swap(candidates: Any, i: int, j: int) -> None:
    candidates[MOST_CANDIDATES] = candidates[i]
    candidates[i] = candidates[j]
    candidates[j] = candidates[MOST_CANDIDATES]


@routine
def reduce_candidates(query: Any, candidates: Any, most: int) -> None:
    """Keeps the closest candidate, the next to close, then those that add most support.

    Support is distance from the ones kept, in place or direction, discounted by the gap.
    """
    count = query.candidate_count
    if count < 2:
        return
    closest, least_gap, least_reach = 0, math.inf, math.inf
    soonest, soonest_share = -1, 1.0
    for i in range(count):
        candidate = candidates[i]
        closing = -dot(coming_shift(query, vec(candidate.anchor)), vec(candidate.normal))
        candidate.weight = candidate.gap - min(max(closing, 0.0), max(candidate.gap, 0.0))
        candidate.novelty = math.inf
        least_reach = min(least_reach, candidate.weight)
        if candidate.gap < least_gap:
            closest, least_gap = i, candidate.gap
        if TOUCH * query.depth_unit < candidate.gap < soonest_share * closing:
            soonest, soonest_share = i, candidate.gap / closing
    for i in range(count):
        candidate = candidates[i]
        behind = 0.75 * (candidate.weight - least_reach) + 0.25 * (candidate.gap - least_gap)
        discount = 1.0 / (1.0 + behind / (REUSE * query.depth_unit))
        candidate.weight = math.inf if i == soonest else discount * discount

    kept, best = 0, closest
    per_area = 1.0 / (query.unit * query.unit)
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
            if novelty > query.spacing * query.spacing and novelty * candidate.weight > best_score:
                best, best_score = i, novelty * candidate.weight
    query.work += count * kept // 4
    query.candidate_count = kept
