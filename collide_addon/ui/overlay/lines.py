"""Thick lines and arrows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Vector

_SHADER = "POLYLINE_UNIFORM_COLOR"
_SHADOW = (0.0, 0.0, 0.0, 0.55)  # keeps a line readable on a light surface


class Lines:
    """Separate segments, held on the graphics card."""

    def __init__(self, ends: np.ndarray | Sequence[Vector]) -> None:
        points: Any = np.ascontiguousarray(ends, np.float32).reshape(-1, 3)
        shader = gpu.shader.from_builtin(_SHADER)
        self._batch = batch_for_shader(shader, "LINES", {"pos": points}) if len(points) else None

    def draw(self, colour: Sequence[float], width: float) -> None:
        """In front of everything. `width` is in pixels of the interface."""
        if self._batch is None:
            return
        shader = gpu.shader.from_builtin(_SHADER)
        shader.bind()
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        gpu.state.blend_set("ALPHA")
        for pass_colour, pass_width in ((_SHADOW, width + 2.0), (colour, width)):
            shader.uniform_float("color", pass_colour)
            shader.uniform_float("lineWidth", pass_width * interface_scale())
            self._batch.draw(shader)
        gpu.state.blend_set("NONE")


def interface_scale() -> float:
    """Blender gives 0 when it has no window."""
    return bpy.context.preferences.system.ui_scale or 1.0


def arrow(tail: Vector, tip: Vector, towards_eye: Vector, head: float) -> list[Vector]:
    """The segments of an arrow whose head faces the viewer and is at most `head` long."""
    back = (tail - tip).normalized() * min(head, 0.4 * (tail - tip).length)
    side = back.cross(towards_eye).normalized() * (0.4 * back.length)
    return [tail, tip, tip, tip + back + side, tip, tip + back - side]
