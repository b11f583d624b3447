"""A scene's gravity. A simulation has one value for all its frames."""

from __future__ import annotations

import bpy

from . import actions
from .timeline import timeline_of


def gravity_keys(scene: bpy.types.Scene) -> list[bpy.types.FCurve]:
    curves = actions.curves_of(scene)
    return [each for each in curves if each.data_path in ("gravity", "use_gravity")]


def gravity_of(scene: bpy.types.Scene) -> tuple[float, float, float]:
    """If it is keyed, as at the first frame: the current frame must not decide a result."""
    values: dict[str, list[float]]
    values = {"gravity": list(scene.gravity[:]), "use_gravity": [scene.use_gravity]}
    for curve in gravity_keys(scene):
        values[curve.data_path][curve.array_index] = curve.evaluate(timeline_of(scene).start)
    x, y, z = values["gravity"] if values["use_gravity"][0] else (0.0, 0.0, 0.0)
    return x, y, z
