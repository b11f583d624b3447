"""What is drawn while a path is dragged, a face is picked, or a variation is chosen."""

from __future__ import annotations

import colorsys
from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Vector

from ...engine.goals.attempts import Attempt
from ...engine.goals.sketches import Sketch
from ...host.goals import choosing
from ...host.goals.faces import Side
from . import colours
from .lines import Lines, arrow
from .view import View
from .volumes import Volumes

_CHOSEN, _LATER, _SIDE = (1.0, 1.0, 1.0, 1.0), (1.0, 1.0, 1.0, 0.6), (0.3, 1.0, 0.4, 0.55)
_DOT_PIXELS, _HEAD_PIXELS, _UP_PIXELS = 6.0, 24.0, 80.0


def draw_drag(sketch: Sketch, whole_path: np.ndarray | None, tail: Vector, tip: Vector) -> None:
    if whole_path is not None:
        _polyline(whole_path).draw(_LATER, 1.0)
    _polyline(sketch.points).draw(_CHOSEN, 2.5)
    _draw_dots(sketch.spot[None], np.array(colours.IMPACT))
    _draw_arrow(tail, tip, _CHOSEN)


def draw_side(side: Side) -> None:
    if len(side.triangles):
        shader = gpu.shader.from_builtin("UNIFORM_COLOR")
        corners: Any = np.ascontiguousarray(side.triangles, np.float32).reshape(-1, 3)
        shader.uniform_float("color", _SIDE)
        gpu.state.blend_set("ALPHA")
        batch_for_shader(shader, "TRIS", {"pos": corners}).draw(shader)
        gpu.state.blend_set("NONE")
    tip = side.point + side.direction * _view().pixel_size(side.point) * _UP_PIXELS
    _draw_arrow(Vector(side.point.tolist()), Vector(tip.tolist()), (*_SIDE[:3], 1.0))


class Fan:
    """The variations' paths. The one under the pointer also shows how its bodies end."""

    def __init__(self, attempts: Sequence[Attempt], outlines: Mapping[int, np.ndarray]) -> None:
        self.segments = [*map(choosing.segments_of, attempts)]
        self.hovered: int | None = None
        self._attempts, self._outlines, self._lines = attempts, outlines, list[Lines]()
        hues = np.arange(len(attempts)) / len(attempts)
        self._colours = np.array([(*colorsys.hsv_to_rgb(hue, 0.65, 1.0), 0.9) for hue in hues])
        self._ends = np.array(
            [[path.corners["position"][-1] for path in each.paths.values()] for each in attempts]
        )

    def draw(self) -> None:
        self._lines = self._lines or [*map(Lines, self.segments)]
        for lines, colour in zip(self._lines, self._colours):
            lines.draw(colour.tolist(), 1.5)
        _draw_dots(self._ends.reshape(-1, 3), self._colours.repeat(self._ends.shape[1], axis=0))
        if self.hovered is not None:
            self._lines[self.hovered].draw(_CHOSEN, 3.5)
            ending = choosing.ending_of(self._attempts[self.hovered], self._outlines)
            Lines(ending).draw(_CHOSEN, 1.0)


def _view() -> View:
    data = bpy.context.region_data
    return View(data.view_matrix, data.window_matrix, bpy.context.region.height)


def _polyline(points: np.ndarray) -> Lines:
    return Lines(np.stack([points[:-1], points[1:]], axis=1))


def _draw_dots(points: np.ndarray, colour: np.ndarray) -> None:
    view = _view()
    dots = Volumes(points, view.pixel_size(points)[:, None] * _DOT_PIXELS, colour)
    dots.draw(view.matrix, view.projection, 1.0, on_top=True)


def _draw_arrow(tail: Vector, tip: Vector, colour: Sequence[float]) -> None:
    view = _view()
    head = float(view.pixel_size(np.array(tip))) * _HEAD_PIXELS
    Lines(arrow(tail, tip, Vector(view.matrix[2][:3]), head)).draw(colour, 2.5)
