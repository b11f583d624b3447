"""Gives a pile as many substeps as its loads call for.

Contacts are springs whose stiffness goes with the square of the substeps, so a deep pile needs more
than a shallow one. The number changes gradually, and not at all between two bounds: each change
makes the whole pile rise or settle, which would keep it awake.
"""

from __future__ import annotations

import math
from typing import Any

from ..jit import inline
from ..maths.lanes import bit_count, bits_of, greater, lanes, spread
from ..solver import tuning
from ..solver.effort import Effort
from .sweeps import points_of
from .tables import Bundles

_SINKING = 5e-3  # depth scales, which all but a few pairs keep to
_FEW = 0.01  # share of the loaded pairs
_CRUSHING = 8.0  # times as deep, which no pair may be
_SLACK = 0.6  # share of both, under which the pile may soften
_STIFFER, _SOFTER = 0.1, 0.05  # share of its substeps that it gains or loses in a step
_HAIL = 0.1  # share of the loaded pairs that are struck, over which loads are only passing
_LEAST, _USUAL, _MOST = 0.375, 0.625, 3.0  # times the substeps of a smaller island


@inline
def count_strains(bundles: Bundles, bundle: int, span: Any) -> None:
    head, compression = bundles.heads[bundle], spread(0.0)
    compliance = (span.usual_substep / tuning.SPRING_TURN) ** 2 / span.substep
    for index in points_of(head):
        point = bundles.points[index]
        speed = lanes(point.normal_impulse) / lanes(point.normal_mass)
        compression = greater(speed * compliance, compression)  # NaN where there is no mass
    share = compression / (lanes(bundles.extras[bundle].depth_scale) * _SINKING)
    head.pressed = bit_count(bits_of(share > 0.0))
    head.strained = bit_count(bits_of(share > _SLACK))
    head.overloaded = bit_count(bits_of(share > 1.0))
    head.is_bruised = bits_of(share > _SLACK * _CRUSHING) != 0
    head.is_crushed = bits_of(share > _CRUSHING) != 0


@inline
def stiffening_after(heads: Any, stiffening: float, impacts: int) -> float:
    pressed = strained = overloaded = 0
    is_bruised = is_crushed = False
    for head in heads:
        pressed, strained = pressed + head.pressed, strained + head.strained
        overloaded += head.overloaded
        is_bruised, is_crushed = is_bruised | head.is_bruised, is_crushed | head.is_crushed
    if impacts > _HAIL * pressed:
        return stiffening
    if is_crushed or overloaded > _FEW * pressed:
        return stiffening + _STIFFER
    return stiffening if is_bruised or strained > _FEW * pressed else stiffening - _SOFTER


@inline
def within_bounds(stiffening: float, bodies: int) -> float:
    """A small pile costs little, and stays as stiff as an island too small for lanes."""
    least = tuning.SUBSTEP_BUDGET / math.sqrt(bodies) / tuning.PILE_SUBSTEPS
    least = min(max(least, _LEAST), 1.0)
    return min(max(stiffening, math.log(least / _USUAL)), math.log(_MOST / _USUAL))


@inline
def pile_substep(effort: Effort, stiffening: float) -> float:
    return effort.substep / (_USUAL * math.exp(stiffening))
