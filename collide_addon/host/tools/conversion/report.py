"""Collects what a conversion could not carry over."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

import bpy

_NAMES_SHOWN = 5


class Report:
    """One line for each kind of difference, with the settings and objects that it concerns."""

    def __init__(self) -> None:
        self._owners: dict[str, dict[str, None]] = defaultdict(dict)
        self._labels: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, difference: str, owner: bpy.types.ID, label: str | None = None) -> None:
        """`label` is a setting's name in Blender's panels."""
        self._owners[difference][owner.name] = None
        if label:
            self._labels[difference][label] = None

    def lines(self) -> list[str]:
        lines = []
        for difference, owners in self._owners.items():
            labels = self._labels[difference]
            settings = f" ({', '.join(labels)})" if labels else ""
            lines.append(f"{difference}{settings}: {_listed(owners)}")
        return lines


def _listed(names: Collection[str]) -> str:
    shown, more = ", ".join(list(names)[:_NAMES_SHOWN]), len(names) - _NAMES_SHOWN
    return f"{shown} and {more:,} more" if more > 0 else shown
