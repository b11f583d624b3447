"""The quartic through five evenly spaced samples, given by their three second differences."""

from __future__ import annotations

from ..jit import inline
from .vector import Vec, length

GROUP = 4  # pieces between them
_SMOOTH = 0.4  # the most that the fourth difference is of the second, where there is no corner


@inline
def is_smooth(bends: tuple[Vec, Vec, Vec]) -> bool:
    a, b, c = bends
    return length(a + c - b * 2.0) < _SMOOTH * max(length(a), length(b), length(c))


@inline
def quartic(across: Vec, bends: tuple[Vec, Vec, Vec], s: float) -> tuple[Vec, Vec]:
    """Its change and rate `s` samples after the middle one. `across` spans its neighbours."""
    a, b, c = bends
    third, fourth = (c - a) * (1.0 / 12.0), (a + c - b * 2.0) * (1.0 / 24.0)
    first, second = across * 0.5 - third, b * 0.5 - fourth
    change = (first + (second + (third + fourth * s) * s) * s) * s
    return change, first + (second * 2.0 + (third * 3.0 + fourth * (4.0 * s)) * s) * s
