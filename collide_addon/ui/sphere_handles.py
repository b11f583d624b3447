"""The active sphere's handles in a viewport: what the pointer is on, and how they look."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy_extras import view3d_utils
from mathutils import Vector, geometry

from ..engine.fitting.editing import first_hit
from ..host.reading import fits
from .overlay.lines import Lines, arrow, interface_scale
from .overlay.view import View
from .properties.spheres import active_leaf

BODY, OUTLINE = "BODY", "OUTLINE"  # the other parts are the arrows "X", "Y" and "Z"
AXES = {"X": Vector((1, 0, 0)), "Y": Vector((0, 1, 0)), "Z": Vector((0, 0, 1))}

# Pixels of the interface.
_ARROW_START, _ARROW_LENGTH, _ARROW_HEAD = 8, 50, 12  # from the sphere's outline
_GRIP = 6
_COLOURS = {
    "X": (1.0, 0.2, 0.32, 1.0),
    "Y": (0.55, 0.86, 0.0, 1.0),
    "Z": (0.16, 0.56, 1.0, 1.0),
    OUTLINE: (1.0, 0.9, 0.3, 1.0),
}
_HOVERED = (1.0, 1.0, 1.0, 1.0)


class Hit(NamedTuple):
    leaf: int
    part: str


class Handles:
    """For the active object, which must have a fit. Lengths are in the world."""

    def __init__(self, context: bpy.types.Context) -> None:
        self._region, self._data = context.region, context.region_data
        found, self.active = active_leaf(context.object)
        self.spheres = fits.world_spheres(context.object, found)
        self._turn = self._data.view_rotation

    def at(self, pointer: Vector) -> Hit | None:
        centre, radius = Vector(self.spheres[self.active, :3]), self.spheres[self.active, 3]  # type: ignore[arg-type]
        grip = _GRIP * interface_scale()
        for part, ends in self._arrows(centre, radius).items():
            tail, tip = (self._pixel_of(end) for end in ends)
            if tail and tip:
                share = min(max(geometry.intersect_point_line(pointer, tail, tip)[1], 0.0), 1.0)
                if (tail.lerp(tip, share) - pointer).length < grip:
                    return Hit(self.active, part)
        off_outline = abs((self.point_under(pointer, centre) - centre).length - radius)
        if off_outline < min(_GRIP * self._pixel_size(centre), radius / 2):
            return Hit(self.active, OUTLINE)
        place = self._region, self._data, pointer
        origin = np.array(view3d_utils.region_2d_to_origin_3d(*place))  # type: ignore[arg-type]
        direction = np.array(view3d_utils.region_2d_to_vector_3d(*place))  # type: ignore[arg-type]
        index = first_hit(self.spheres, origin, direction)
        return None if index is None else Hit(index, BODY)

    def point_under(self, pointer: Vector, depth: Vector) -> Vector:
        """In the plane through `depth` that faces the viewer."""
        return view3d_utils.region_2d_to_location_3d(self._region, self._data, pointer, depth)  # type: ignore[arg-type]

    def slide(self, centre: Vector, part: str, start: Vector, end: Vector) -> Vector:
        """How far a drag between two pixels moves a sphere along an arrow."""
        here = self._pixel_of(centre)
        step = AXES[part] * self._pixel_size(centre)
        on_screen = self._pixel_of(centre + step) - here
        return step * ((end - start).dot(on_screen) / on_screen.length_squared)

    def draw(self, sphere: np.ndarray, hovered: Hit | None) -> None:
        """`sphere` is where the active one is, or is being dragged to."""
        centre, radius = Vector(sphere[:3]), float(sphere[3])  # type: ignore[arg-type]
        if hovered and hovered.part == BODY and hovered.leaf != self.active:
            *other, size = self.spheres[hovered.leaf]
            Lines(self._outline(Vector(other), size)).draw(_HOVERED, 1.0)
        shapes: dict[str, Any] = {OUTLINE: self._outline(centre, radius)}
        head, towards_eye = _ARROW_HEAD * self._pixel_size(centre), self._turn @ AXES["Z"]
        for part, (tail, tip) in self._arrows(centre, radius).items():
            shapes[part] = arrow(tail, tip, towards_eye, head)
        for part, ends in shapes.items():
            Lines(ends).draw(_HOVERED if hovered == (self.active, part) else _COLOURS[part], 2.5)

    def _arrows(self, centre: Vector, radius: float) -> dict[str, tuple[Vector, Vector]]:
        """Leaves out an arrow that points at the viewer."""
        pixel, towards_eye = self._pixel_size(centre), self._turn @ AXES["Z"]
        start = float(radius) + _ARROW_START * pixel
        return {
            part: (centre + axis * start, centre + axis * (start + _ARROW_LENGTH * pixel))
            for part, axis in AXES.items()
            if abs(axis.dot(towards_eye)) < 0.97
        }

    def _outline(self, centre: Vector, radius: float) -> np.ndarray:
        angles = np.linspace(0, 2 * np.pi, 65).repeat(2)[1:-1]
        plane = np.array(self._turn.to_matrix())[:, :2]
        return (
            np.array(centre) + radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ plane.T
        )

    def _pixel_of(self, point: Vector) -> Vector | None:
        return view3d_utils.location_3d_to_region_2d(self._region, self._data, point)

    def _pixel_size(self, point: Vector) -> float:
        view = View(self._data.view_matrix, self._data.window_matrix, self._region.height)
        return float(view.pixel_size(np.array(point)))
