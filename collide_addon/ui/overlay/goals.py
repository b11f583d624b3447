"""The best paths of a search that is running, or that has missed."""

from __future__ import annotations

import bpy
import numpy as np

from ...engine.goals.attempts import Attempt
from ...host.goals.reaching import shown_search
from .lines import Lines
from .view import View

_MET, _MISSED = (0.3, 1.0, 0.4, 0.9), (1.0, 0.9, 0.2, 0.9)


class GoalLayer:
    def __init__(self) -> None:
        self._attempt: Attempt | None = None
        self._lines: dict[tuple[float, ...], Lines] = {}

    def draw(self, context: bpy.types.Context, _view: View) -> None:
        search = shown_search(context.scene)
        attempt = search.best if search else None
        if attempt is not self._attempt:
            self._attempt, segments = attempt, {_MET: [], _MISSED: []}  # type: ignore[var-annotated]
            for goal, miss in zip(search.goals, attempt.misses) if attempt else ():
                own = attempt.paths[int(goal["body"])].segments()
                segments[_MET if miss.is_met else _MISSED].append(own)
            self._lines = {key: Lines(np.concatenate(own)) for key, own in segments.items() if own}
        for colour, lines in self._lines.items():
            lines.draw(colour, 2.0)
