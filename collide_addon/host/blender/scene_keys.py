"""The settings of a scene that may be keyed, and how to notice that their animation was edited."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from . import actions, nla

GRAVITY, USE_GRAVITY, TIME_SCALE = PATHS = ("gravity", "use_gravity", "collide.time_scale")
# Blender changes these as it plays, or they only affect its editors.
_VOLATILE = {"rna_type", "influence", "strip_time", "active", "select", "is_valid", "is_name_valid"}


def keyed_paths(scene: bpy.types.Scene) -> list[str]:
    animated = nla.animated_paths(scene)
    return [path for path in PATHS if path in animated]


def signature(scene: bpy.types.Scene) -> list[Any]:
    """The same on every frame. Edits inside an action are not in it: Blender tags those."""
    keyed = keyed_paths(scene)
    values = (scene.gravity[:], scene.use_gravity, scene.collide.time_scale)
    found: list[Any] = [path if path in keyed else each for path, each in zip(PATHS, values)]
    if not keyed:
        return found
    curves = [each for each in nla.all_curves(scene) if each.data_path == GRAVITY]
    found += [scene.gravity[axis] for axis in {0, 1, 2} - {each.array_index for each in curves}]
    return [*found, actions.assigned_action(scene), *map(_settings_of, _parts(scene))]


def _parts(scene: bpy.types.Scene) -> Iterator[Any]:
    yield scene.animation_data
    for track in nla.tracks_of(scene):
        yield track
        yield from _strips(track.strips)
    for curve in scene.animation_data.drivers:
        if curve.data_path in PATHS:
            yield from (curve, curve.driver, *curve.keyframe_points, *curve.modifiers)
            for variable in curve.driver.variables:
                yield from (variable, *variable.targets)


def _strips(strips: Iterable[bpy.types.NlaStrip]) -> Iterator[Any]:
    for strip in strips:
        yield from (strip, *strip.modifiers, *_strips(strip.strips))
        for curve in strip.fcurves:
            yield from curve.keyframe_points


def _settings_of(part: Any) -> list[Any]:
    found = []
    for prop in part.bl_rna.properties:
        if prop.type != "COLLECTION" and prop.identifier not in _VOLATILE:
            value = getattr(part, prop.identifier)
            if prop.type == "POINTER":
                value = getattr(value, "session_uid", None)
            found.append(value[:] if getattr(prop, "is_array", False) else value)
    return found
