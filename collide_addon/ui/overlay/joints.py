"""Joints' pivots, axes and limits, coloured by their load."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

from ...engine.maths.arrays import lengths
from ...host.inspection import joint_marks
from ...host.inspection.joints import ShownJoints, shown_joints_of
from ...host.live import sessions
from . import colours
from .lines import Lines
from .view import View

_SHADES = 12
_SIZE = 0.7  # of a mark, as a share of its smaller body's size, or of how far away that is
_PIXELS = (12.0, 60.0)  # but no smaller or larger than this


class JointLayer:
    def __init__(self) -> None:
        self.count = 0  # of the joints drawn
        self._lines: list[tuple[Lines, Sequence[float], float]] = []

    def draw(self, context: bpy.types.Context, view: View) -> None:
        scene = context.scene
        scope = scene.collide.display.joints
        shown = None if scope == "NONE" else shown_joints_of(scene)
        if shown is not None:
            rows = np.flatnonzero(shown.table["enabled"])
            if scope == "SELECTED":
                rows = np.intersect1d(rows, shown.rows_of(context.selected_objects))
            self._update(context, view, shown, rows)
        elif scope == "NONE" or not sessions.is_being_read(scene):
            # While it is read the old lines stay, or they would flicker in a drag.
            self.count, self._lines = 0, []
        for lines, colour, width in self._lines:
            lines.draw(colour, width)

    def _update(
        self, context: bpy.types.Context, view: View, shown: ShownJoints, rows: np.ndarray
    ) -> None:
        first, second = shown.ends(shown.poses(context.view_layer))
        pixels = view.pixel_size(second.positions)
        sizes = np.clip(
            _SIZE * np.maximum(shown.sizes, lengths(shown.levers)),
            *(count * pixels for count in _PIXELS),
        )
        joints = joint_marks.Joints(shown.table, first, second, sizes, shown.levers).take(rows)
        loads = shown.loads(context.scene)
        shades = np.rint(shown.strains(loads)[rows] * _SHADES).astype(int)
        shades[loads["broken"][rows]] = -1
        limits, by_shade = [], {shade: [] for shade in np.unique(shades).tolist()}  # type: ignore[var-annotated]
        for marks in joint_marks.marks_of(joints, loads["broken"][rows], shown.is_afar[rows]):
            if marks.is_limit:
                limits.append(marks.segments.reshape(-1, 3))
                continue
            for shade, parts in by_shade.items():
                parts.append(marks.segments[shades[marks.rows] == shade].reshape(-1, 3))
        self.count = len(rows)
        self._lines = [(Lines(np.concatenate(limits)), colours.LIMIT, 1.0)] if limits else []
        self._lines += [
            (Lines(np.concatenate(parts)), _colour(shade), 2.0) for shade, parts in by_shade.items()
        ]


def _colour(shade: int) -> Sequence[float]:
    if shade < 0:
        return colours.BROKEN
    stops = np.linspace(0.0, _SHADES, len(colours.LOAD))
    return [float(np.interp(shade, stops, part)) for part in zip(*colours.LOAD)]
