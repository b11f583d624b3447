"""How two bodies' materials mix at a contact."""

from __future__ import annotations

import math

from ..jit import inline
from .bodies import Body


@inline
def mixed_bounce(first: Body, second: Body) -> float:
    one, other = first.model.bounce, second.model.bounce
    return float(one * other if first.model.multiplies else max(one, other))


@inline
def mixed_friction(first: Body, second: Body) -> float:
    product = first.model.friction * second.model.friction
    return float(product if first.model.multiplies else math.sqrt(product))
