"""Starts that have been tried, and how near they came. Plain NumPy."""

from __future__ import annotations

import functools
import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .levers import Levers
from .misses import NO_FAULT, Miss
from .paths import Path

_FAULT = 100.0  # tolerances that a fault, or spoiling another goal, costs at least


@dataclass(eq=False)
class Attempt:
    starts: np.ndarray  # START
    misses: list[Miss]  # of each goal
    paths: dict[int, Path]  # by body
    spoils: int = 0  # how many other goals it loses, and bodies it starts inside
    distance: float = 0.0  # from the user's throw
    slopes: np.ndarray | None = None  # (residuals, levers) near it, if they have been measured
    levers: Levers | None = None  # that those are by
    whitening: np.ndarray | None = None  # see `shadowing.py`

    @functools.cached_property
    def is_met(self) -> bool:
        return not self.spoils and all(miss.is_met for miss in self.misses)

    @property
    def is_sound(self) -> bool:
        """Only distances and angles are wrong."""
        return not self.spoils and all(miss.fault == NO_FAULT for miss in self.misses)

    @functools.cached_property
    def residual(self) -> np.ndarray:
        return np.concatenate([miss.residual for miss in self.misses])

    @functools.cached_property
    def cost(self) -> float:
        """In tolerances."""
        size = math.sqrt(self.residual @ self.residual)
        if not math.isfinite(size):
            return math.inf
        faults = self.spoils + sum(miss.fault != NO_FAULT for miss in self.misses)
        return size + faults * (size + _FAULT)

    @functools.cached_property
    def rank(self) -> tuple[int, int, float]:
        """The lower the better, among attempts at many goals."""
        missed = [miss for miss in self.misses if not miss.is_met]
        sizes = (miss.size + _FAULT * (miss.fault != NO_FAULT) for miss in missed)
        return self.spoils, len(missed), sum(map(math.log1p, sizes))


class Proposal(NamedTuple):
    starts: np.ndarray
    until: float | None = None  # the last tick that matters, if that is known


# A line of search: it yields what it wants tried, and is sent how that went. It returns what is
# worth keeping.
Strand = Generator[list[Proposal], list[Attempt], list[Attempt]]
