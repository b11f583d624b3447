"""Reads the curve that a belt's surface runs along."""

from __future__ import annotations

from typing import NamedTuple

import bpy
import numpy as np

from ..blender import dependencies

NO_WAYPOINTS = np.zeros((0, 3, 3))


class Guide(NamedTuple):
    curve: bpy.types.Object
    is_reversed: bool


def guide_of(obj: bpy.types.Object) -> Guide | None:
    """The chosen path, or else the curve that bends the object, and its axes with it."""
    if (chosen := obj.collide.surface_path) is not None:
        return Guide(chosen, False)
    for modifier in reversed(obj.modifiers):
        if (
            isinstance(modifier, bpy.types.CurveModifier)
            and modifier.show_viewport
            and modifier.object
        ):
            return Guide(modifier.object, modifier.deform_axis.startswith("NEG"))
    return None


def may_run(obj: bpy.types.Object) -> bool:
    return any(obj.collide.surface_velocity) or dependencies.has_animation(obj)


def centre_lines(guide: Guide) -> list[np.ndarray]:
    """(points, 3) for each spline, in the curve's coordinates. A closed one ends at its start."""
    if guide.curve.type != "CURVE":
        return []
    data = guide.curve.data.copy()
    bare = bpy.data.objects.new(".Collide Path", data)
    try:
        data.dimensions, data.bevel_mode = "3D", "ROUND"
        data.bevel_depth = data.extrude = data.offset = 0.0
        mesh = bare.to_mesh()
        points = np.empty((len(mesh.vertices) if mesh else 0, 3), np.float32)
        edges = np.empty((len(mesh.edges) if mesh else 0, 2), np.int32)
        if len(edges):
            mesh.vertices.foreach_get("co", points.ravel())
            mesh.edges.foreach_get("vertices", edges.ravel())
    finally:
        bpy.data.batch_remove([bare, data])
    # A spline's points are numbered in a row, and one edge leads back if it is closed.
    lows, highs = edges.min(axis=1, initial=len(points)), edges.max(axis=1, initial=0)
    goes_on = np.isin(np.arange(len(points)), lows[highs == lows + 1])
    closing = set(highs[highs > lows + 1].tolist())
    splines = np.split(np.arange(len(points)), np.flatnonzero(~goes_on) + 1)
    orders = [np.append(own, own[0]) if own[-1] in closing else own for own in splines if len(own)]
    step = -1 if guide.is_reversed else 1
    return [points[order[::step]].astype(np.float64) for order in orders]
