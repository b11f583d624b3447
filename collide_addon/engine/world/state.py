"""All that a world's future depends on, besides its snapshot."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from ..maths.structs import copy_of, raw


@dataclass(frozen=True, eq=False)
class WorldState:
    """The world at a whole frame. It shares no memory with the simulation that gave it."""

    frame: int
    bodies: np.ndarray  # BODY_STATE
    bounds: np.ndarray  # BOUNDS
    pairs: np.ndarray  # PAIR, ordered by their bodies
    contacts: np.ndarray  # CONTACT, those of each pair in turn
    joints: np.ndarray  # JOINT_STATE
    catches: np.ndarray = field(default_factory=lambda: np.zeros(0))  # CATCH
    detours: np.ndarray = field(default_factory=lambda: np.zeros(0))  # DETOUR
    struck: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # rows of figures
    grips: np.ndarray = field(default_factory=lambda: np.zeros(0))  # GRIP
    bonds: np.ndarray = field(default_factory=lambda: np.zeros(0))  # BOND_STATE

    @property
    def nbytes(self) -> int:
        return sum(getattr(value, "nbytes", 0) for value in self._values().values())

    def copy(self) -> WorldState:
        tables = self._values().items()
        copies: dict[str, Any] = {k: copy_of(v) for k, v in tables if isinstance(v, np.ndarray)}
        return replace(self, **copies)

    def first_difference(self, other: WorldState) -> str | None:
        """Names the first field that differs in any bit, such as `bodies[3].spin`."""
        for (name, own), theirs in zip(self._values().items(), other._values().values()):
            if not isinstance(own, np.ndarray):
                if own != theirs:
                    return name
            elif len(own) != len(theirs):
                return f"len({name})"
            elif place := _first_different_field(own, theirs):
                return name + place
        return None

    def _values(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


def _first_different_field(own: np.ndarray, theirs: np.ndarray) -> str | None:
    for name in own.dtype.names or ():
        a, b = (np.ascontiguousarray(table[name]).reshape(-1) for table in (own, theirs))
        if len(different := np.flatnonzero(raw(a) != raw(b))):
            return f"[{different[0] * len(own) // len(a)}].{name}"
    return None
