"""Gives the rigid body world's settings to the scene."""

from __future__ import annotations

from typing import Any

import bpy

from ...blender import actions, fields, scene_keys
from ...blender.timeline import timeline_of
from . import keys, table
from .playback import keyed_properties
from .report import Report

_FEEL_GRAVITY = {"CLOTH", "SOFT_BODY", "FLUID", "PARTICLE_SYSTEM", "DYNAMIC_PAINT"}
_KEYED = "Keys on the world have no effect now; the first value other than 0 is used"


def convert_world(scene: bpy.types.Scene, is_kept: bool, report: Report) -> None:
    """`is_kept` says that the world stays, for bodies that cannot be converted."""
    settings = scene.collide
    settings.motion, settings.response = "PHYSICS", "SPHERE"
    settings.mixing = "MULTIPLY"
    _set_range(scene, report)
    _carry_over(table.WORLD, scene, "rigidbody_world", report)
    _carry_over(table.CACHE, scene, "rigidbody_world.point_cache", report)
    weights = _carry_over(table.FIELD_WEIGHTS, scene, "rigidbody_world.effector_weights", report)
    _weigh_gravity(scene, weights["gravity"] * weights["all"], is_kept, report)
    if not settings.preview:
        report.add("The rigid body world was disabled, so Preview is off", scene)
    for obj in filter(fields.has_field, scene.objects):
        if note := fields.field_note(obj):
            report.add(note[0].upper() + note[1:], obj)


def _set_range(scene: bpy.types.Scene, report: Report) -> None:
    cache, settings = scene.rigidbody_world.point_cache, scene.collide
    settings.use_custom_range = False
    whole = timeline_of(scene)
    if cache.frame_start != whole.start or cache.frame_end < whole.end:
        settings.use_custom_range = True
        settings.frame_start, settings.frame_end = (
            cache.frame_start,
            min(cache.frame_end, whole.end),
        )
    if cache.frame_end < whole.end:
        stop = f"Bodies stop at frame {cache.frame_end}, where the cache ended"
        report.add(f"{stop}; turn off Own Range to let them go on", scene)


def _carry_over(
    rows: table.Table, scene: bpy.types.Scene, path: str, report: Report
) -> dict[str, Any]:
    """Gives the values used. A world that is keyed to start late must not stay frozen."""
    source: Any = scene.path_resolve(path)
    values, timeline = table.values_of(source), timeline_of(scene)
    curves = {curve.data_path: curve for curve in actions.curves_of(scene)}
    left = keys.copy_plain_keys(scene, path, rows)
    for name in keyed_properties(scene, path):
        if name in left:
            report.add(_KEYED, scene, table.label_of(source, name))
        if name in values and (curve := curves.get(f"{path}.{name}")):
            keyed = map(curve.evaluate, range(timeline.start, timeline.end + 1))
            values[name] = type(values[name])(next(filter(None, keyed), 0))
    table.carry_over(rows, source, values, report)
    return values


def _weigh_gravity(scene: bpy.types.Scene, weight: float, is_kept: bool, report: Report) -> None:
    """Collide uses the scene's gravity, which can take the weight if nothing else feels it."""
    if weight == 1.0:
        return
    is_shared = any(each.type in _FEEL_GRAVITY for obj in scene.objects for each in obj.modifiers)
    if is_shared or is_kept or scene_keys.GRAVITY in scene_keys.keyed_paths(scene):
        report.add("Gravity now acts in full, without its Field Weight", scene)
    else:
        scene.gravity *= weight
        report.add(f"Gravity is multiplied by its Field Weight, {weight:g}", scene)
