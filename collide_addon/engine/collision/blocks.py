"""Leaf spheres against leaf spheres, a block at a time.

Near the leaves a tree is mostly mispredicted branches. One sphere against a whole block compiles
to a few vector instructions instead.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..jit import inline, routine
from ..maths.transforms import Transform, transformed
from ..maths.vector import Vec, dot, length, unit
from ..shapes.tables import BLOCK_SIZE
from ..world.tolerances import LOOK_AHEAD
from .candidates import add_candidate, coming_shift

# Powers of two below 2³⁶ all leave different remainders by 37.
_BIT_OF_REMAINDER = np.zeros(37, np.int64)
_BIT_OF_REMAINDER[[2**bit % 37 for bit in range(BLOCK_SIZE)]] = range(BLOCK_SIZE)


@inline
def _lowest_bit(mask: int) -> int:
    return int(_BIT_OF_REMAINDER[(mask & -mask) % 37])


@inline
def _centre(block: Any, index: int) -> Vec:
    return Vec(block.x[index], block.y[index], block.z[index])


@routine
def _leaves_near(block: Any, point: Vec, reach: float) -> int:
    """A bit for each leaf within reach of the point."""
    mask = 0
    for index in range(BLOCK_SIZE):
        offset, limit = point - _centre(block, index), reach + block.r[index]
        mask |= int(dot(offset, offset) <= limit * limit) << index
    return mask & int(block.used)


@routine
def touch_blocks(
    query: Any,
    candidates: Any,
    first: Any,
    second: Any,
    transform: Transform,
    around: Vec,
    reach: float,
) -> None:
    """Offers, for each of the first's leaves, those it touches, its nearest, and its next.

    `around` and `reach` give a sphere about the second block, in the first's frame.
    """
    near = LOOK_AHEAD * query.unit
    query.clearance = min(query.clearance, query.margin)
    mine = _leaves_near(first, around, reach + query.margin / transform.scale)
    while mine:
        i = _lowest_bit(mine)
        mine &= mine - 1
        centre, radius = transformed(transform, _centre(first, i)), first.r[i] * transform.scale
        theirs = _leaves_near(second, centre, radius + query.margin)
        query.work += 2
        if theirs == 0:
            continue
        shift = coming_shift(query, centre)
        wanted, nearest, soonest, least_gap, least_share = 0, 0, 0, math.inf, 1.0
        while theirs:
            j, bit = _lowest_bit(theirs), theirs & -theirs
            theirs ^= bit
            offset = centre - _centre(second, j)
            distance = length(offset)
            gap, closing = distance - radius - second.r[j], -dot(shift, offset)
            wanted |= bit if gap < near else 0
            if gap < least_gap:
                nearest, least_gap = bit, gap
            if 0.0 < gap * distance < least_share * closing:
                soonest, least_share = bit, gap * distance / closing
            query.work += 1
        wanted |= nearest | soonest
        while wanted:
            j = _lowest_bit(wanted)
            wanted &= wanted - 1
            offset = centre - _centre(second, j)
            gap = length(offset) - radius - second.r[j]
            add_candidate(query, candidates, centre, unit(offset), gap, radius, second.r[j])
