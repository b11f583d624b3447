"""Glue's bonds as lines between their pieces, and a cross where each one broke."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from ...host.inspection.bonds import BondMarks, shown_bonds_of
from ...host.live import sessions
from . import colours
from .lines import Lines
from .view import View

_CROSS = 0.12 * np.stack([-np.eye(3), np.eye(3)], axis=1)  # in widths of a bond


class BondLayer:
    def __init__(self) -> None:
        self._stamp: object = None
        self._lines: list[tuple[Lines, Sequence[float], float]] = []

    def draw(self, context: bpy.types.Context, _view: View) -> None:
        scene = context.scene
        scope = scene.collide.display.bonds
        shown = None if scope == "NONE" else shown_bonds_of(scene)
        if shown is not None:
            chosen = shown.result.glues if scope == "ALL" else context.selected_objects
            rows, frame = shown.rows_of(chosen), shown.frame_shown(scene)
            if (stamp := (shown, frame, rows.tobytes())) != self._stamp:
                self._stamp, self._lines = stamp, _lines_of(shown.marks(frame, rows))
        elif scope == "NONE" or not sessions.is_being_read(scene):
            # While it is read the old lines stay, or they would flicker in a drag.
            self._stamp, self._lines = None, []
        for lines, colour, width in self._lines:
            lines.draw(colour, width)


def _lines_of(marks: BondMarks) -> list[tuple[Lines, Sequence[float], float]]:
    crosses = marks.breaks[:, None, None] + marks.sizes[:, None, None, None] * _CROSS
    return [
        (Lines(marks.bonds), colours.BOND, 1.0),
        (Lines(marks.anchors), colours.COLLIDER, 2.0),
        (Lines(crosses), colours.BROKEN, 1.0),
    ]
