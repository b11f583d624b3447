"""The predicted paths of the selected bodies, and the active body's start velocity."""

from __future__ import annotations

import bpy
import numpy as np
from mathutils import Vector

from ...host.inspection import paths
from ...host.live import sessions
from ..gizmo import COLLIDE_GGT_velocity
from ..operators.aim import arrow_of
from . import colours
from .lines import Lines, arrow
from .view import View
from .volumes import Volumes

_TRACING_SECONDS = 0.03  # in one redraw
_MARKER_PIXELS = 4.5
_ARROW_HEAD_PIXELS = 24.0


class PathLayer:
    def __init__(self) -> None:
        self.trace: paths.Trace | None = None
        self._selection: list[int] = []
        self._lines = Lines(())
        self._impacts = np.zeros((0, 3))

    def draw(self, context: bpy.types.Context, view: View) -> None:
        if context.scene.collide.display.show_paths:
            self._update(context)
            self._lines.draw(colours.PATH, 1.5)
            if len(self._impacts):
                radii = view.pixel_size(self._impacts)[:, None] * _MARKER_PIXELS
                markers = Volumes(self._impacts, radii, np.array(colours.IMPACT))
                markers.draw(view.matrix, view.projection, 1.0, on_top=True)
        if COLLIDE_GGT_velocity.poll(context):
            tail, tip = arrow_of(context.scene, context.object)
            head = float(view.pixel_size(np.array(tip))) * _ARROW_HEAD_PIXELS
            Lines(arrow(tail, tip, Vector(view.matrix[2][:3]), head)).draw(colours.VELOCITY, 2.5)

    def _update(self, context: bpy.types.Context) -> None:
        result, trace = sessions.peek(context.scene), self.trace
        objects = paths.traced_objects(context.selected_objects)
        selection = [obj.session_uid for obj in objects]
        if result is None or result.last_frame == result.frame_start:
            # The old paths stay while the new ones start, or they would flicker in a drag.
            state = sessions.status(context.scene).state
            if selection != self._selection or state in ("IDLE", "ERROR"):
                self.trace, self._lines, self._impacts = None, Lines(()), np.zeros((0, 3))
            return
        if trace is None or trace.result is not result or selection != self._selection:
            trace = self.trace = paths.Trace(result, objects)
            self._selection = selection
        if not trace.is_complete:
            trace.extend(_TRACING_SECONDS)
            self._lines, self._impacts = Lines(trace.segments()), trace.impact_points()
        if not trace.is_complete:
            bpy.app.timers.register(_redraw)


def _redraw() -> None:
    """Blender ignores a request to redraw that is made while it draws."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
