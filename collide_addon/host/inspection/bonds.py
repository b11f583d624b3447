"""A scene's bonds at the frame shown, and where they broke. Safe to use while drawing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.maths import rotations
from ...engine.model import FRACTURE
from ..blender.timeline import current_frame
from ..live import activity, sessions
from ..simulation.result import Result


class BondMarks(NamedTuple):
    bonds: np.ndarray  # (n, 2, 3) from the middle of one piece to that of the other
    anchors: np.ndarray  # (n, 2, 3) from the middle of a piece to where it is stuck
    breaks: np.ndarray  # (n, 3) where bonds broke
    sizes: np.ndarray  # (n,) the width of each of those bonds


class ShownBonds:
    """It holds no reference to an object, as those die on undo."""

    def __init__(self, result: Result) -> None:
        self.result, bonds, bodies = result, result.snapshot.bonds, result.snapshot.bodies
        self._pairs = np.column_stack([bonds["first"], bonds["second"]])
        glues = np.array([obj.session_uid for obj in result.glues], int)[result.glue_of_bond]
        uids = np.array([obj.session_uid for obj in result.objects()], int)[self._pairs]
        self._uids = np.column_stack([uids, glues])
        self._is_anchor = ~bodies["dynamic"][bonds["second"]]
        middles = np.array([shape.vertices.mean(axis=0) for shape in result.snapshot.shapes])
        self._ends = (middles[bodies["shape"]] * bodies["scale"][:, None])[self._pairs]
        holders = bodies[bonds["second"][self._is_anchor]]
        offsets = bonds["point"][self._is_anchor] - holders["position"]
        self._ends[self._is_anchor, 1] = rotations.rotate(
            rotations.inverse(holders["rotation"]), offsets
        )
        self._fractures, self._last = np.zeros(0, FRACTURE), -1

    def rows_of(self, objects: Iterable[bpy.types.Object]) -> np.ndarray:
        """The bonds of those pieces, anchors and glues."""
        return np.flatnonzero(np.isin(self._uids, [obj.session_uid for obj in objects]).any(axis=1))

    def frame_shown(self, scene: bpy.types.Scene) -> float | None:
        """None for the start, where nothing has been simulated."""
        is_simulated = scene.collide.preview and self.result.run.last >= 0
        frame = min(current_frame(scene), self.result.last_frame)
        return frame if is_simulated and frame > self.result.frame_start else None

    def broken(self, frame: float | None, rows: np.ndarray) -> np.ndarray:
        """The FRACTURE of each of those bonds that has broken by then."""
        if frame is None:
            return self._fractures[:0]
        if self._last < frame:
            self._fractures, self._last = self.result.fractures(), self.result.last_frame
        so_far = self._fractures[self._fractures["time"] <= frame]
        return so_far[np.isin(so_far["bond"], rows)]

    def marks(self, frame: float | None, rows: np.ndarray) -> BondMarks:
        start, broken = self.result.snapshot.bodies, self.broken(frame, rows)
        positions, turns = (
            (start["position"], start["rotation"]) if frame is None else self.result.poses(frame)
        )
        rows = np.setdiff1d(rows, broken["bond"])
        pairs, is_anchor = self._pairs[rows], self._is_anchor[rows]
        ends = positions[pairs] + rotations.rotate(turns[pairs], self._ends[rows])
        widths = np.sqrt(self.result.snapshot.bonds["area"][broken["bond"]])
        return BondMarks(ends[~is_anchor], ends[is_anchor], broken["point"], widths)

    def counts(self, scene: bpy.types.Scene, glue: bpy.types.Object) -> dict[str, int]:
        rows = self.rows_of([glue])
        anchors = int(self._is_anchor[rows].sum())
        return {
            "Pieces": int(self.result.dynamic[np.unique(self._pairs[rows])].sum()),
            "Bonds": len(rows) - anchors,
            "Anchors": anchors,
            "Broken": len(self.broken(self.frame_shown(scene), rows)),
        }


class _Latest:
    bonds: ShownBonds | None = None


def shown_bonds_of(scene: bpy.types.Scene) -> ShownBonds | None:
    """None if the scene has no bonds, or is being read."""
    result = sessions.planned(scene)
    if result is None or not len(result.snapshot.bonds):
        return None
    latest = sessions.session_of(scene).lifetime.get(_Latest)
    if latest.bonds is None or latest.bonds.result is not result:
        latest.bonds = ShownBonds(result)
    return latest.bonds


def describe(scene: bpy.types.Scene, glue: bpy.types.Object) -> list[tuple[str, str]]:
    """Labels and values. There are as many while the scene is read, so a panel keeps its height."""
    shown = None if activity.is_in_job() else shown_bonds_of(scene)  # a job's thread reads frames
    counts = shown.counts(scene, glue) if shown else {}
    labels = "Pieces", "Bonds", "Anchors", "Broken"
    return [(label, f"{counts[label]:,}" if counts else "–") for label in labels]
