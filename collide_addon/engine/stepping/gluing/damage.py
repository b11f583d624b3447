"""Which bonds a blow breaks.

A blow of mass m and speed v has the momentum to bring m (v - b) / b of material to the break speed
b. About so much comes loose, from the point outwards. A striker that can take along all of its
plug goes through, and leaves only part of its momentum behind.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...maths.arrays import dots, lengths
from .chunks import Chunks
from .paths import Path, path_of
from .strengths import Strengths

_WIDENING = 0.4  # times the plug's mass that comes loose around it, for each e-fold of speed
_AREA_POWER = 0.25  # a smaller bond breaks farther from the blow, by this power of its area
_CRACKING = 1.8  # times as far that a free chunk cracks along each coarser level of seams


class Damage(NamedTuple):
    bonds: np.ndarray
    path: Path | None  # if the striker goes through


def bonds_of(chunks: Chunks, piece: int) -> np.ndarray:
    graph = chunks.layout.graph
    listed = graph.listed[graph.starts[piece] : graph.starts[piece + 1]]
    return listed[~chunks.is_broken[listed]]


def damage_of(chunks: Chunks, strengths: Strengths, blow: np.void, is_ahead: bool) -> Damage:
    """Once a blow is past, its striker has bounced and can no longer go through."""
    piece, speed, limit = blow["piece"], blow["speed"], strengths.weakest[blow["piece"]]
    momentum, own = blow["mass"] * (speed - limit), bonds_of(chunks, piece)
    if momentum <= min(strengths.masses[own].sum(), strengths.body_masses[piece]) * limit:
        return Damage(own[strengths.speeds[own] < speed], None)
    is_fellow = chunks.grips["leader"] == chunks.grips["leader"][piece]
    bonds = np.flatnonzero(is_fellow[chunks.ends].any(axis=0) & ~chunks.is_broken)
    is_weak, path = strengths.speeds[bonds] < speed, None
    if is_ahead and not _is_own_rubble(chunks, blow):
        path = path_of(chunks, blow, np.flatnonzero(is_fellow), bonds)
        needed = strengths.body_masses[path.plug].sum() * limit
        goes_through = needed <= momentum and path.depth < np.inf
        goes_through &= is_weak[np.isin(chunks.ends[:, bonds], path.plug).any(axis=0)].all()
        if chunks.is_held[piece] or len(path.plug) < is_fellow.sum():
            momentum = min(momentum, needed * (1.0 + _WIDENING * math.log(speed / limit)))
        else:
            goes_through = False  # it is all in the way, so there is no hole to make
        path = path if goes_through else None
    return Damage(_zone(chunks, strengths, blow, bonds[is_weak], path, momentum), path)


def _is_own_rubble(chunks: Chunks, blow: np.void) -> bool:
    """Whether the striker is a wall, or a chunk of the same thing, which no plug could pass."""
    striker, assemblies = blow["striker"], chunks.members["assembly"]
    is_mate = chunks.is_bonded[striker] and assemblies[striker] == assemblies[blow["piece"]]
    return bool(chunks.is_held[striker] or is_mate)


def _zone(
    chunks: Chunks,
    strengths: Strengths,
    blow: np.void,
    bonds: np.ndarray,
    path: Path | None,
    momentum: float,
) -> np.ndarray:
    table, speeds = chunks.layout.graph.bonds, strengths.speeds[bonds]
    offsets, costs = table["point"][bonds] - blow["point"], strengths.masses[bonds] * speeds
    ranks = speeds * table["area"][bonds] ** _AREA_POWER
    if path:
        offsets -= np.outer(dots(offsets, path.direction).clip(0.0, path.depth), path.direction)
    elif not chunks.is_held[blow["piece"]] and costs.any():
        ranks /= _CRACKING ** strengths.seams[bonds]
        # What has come loose passes less on, so some of a chunk outlasts even a hard landing.
        momentum = -costs.sum() * math.expm1(-momentum / costs.sum())
    plug = path.plug if path else blow["piece"]
    is_certain = np.isin(chunks.ends[0, bonds], plug) | np.isin(chunks.ends[1, bonds], plug)
    order = np.argsort(np.where(is_certain, -1.0, ranks * lengths(offsets)), kind="stable")
    is_paid = np.cumsum(costs[order]) - costs[order] / 2.0 <= momentum
    return bonds[order[is_certain[order] | is_paid]]
