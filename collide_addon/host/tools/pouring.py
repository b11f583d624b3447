"""Makes a pour, with settings that suit the sizes of its emitter and its copies."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np

from ...engine.emitters import FACES, LINES
from ...engine.geometry.clean import MeshError
from ...engine.maths.arrays import lengths
from ..blender.timeline import timeline_of
from ..errors import CollideError
from ..reading import changes, outlets
from . import copying
from .filling import triangles_of

_EARTH = 9.81  # m/s²; it sets the pace where there is no gravity
_USUAL_COUNT = 2000
_SINGLE_FILE, _ABREAST = 0.6, 0.2  # bodies in each cube as wide as one is, which all find room
_BOUNCE = 0.2  # that of sweets or gravel, which stay in what they are poured into


def suggest(
    scene: bpy.types.Scene,
    emitter: bpy.types.Object,
    sources: Sequence[bpy.types.Object],
    chosen: Mapping[str, Any],
) -> dict[str, Any]:
    """The `chosen` settings, and for the others that depend on the scene, values that suit them."""
    for obj in (emitter, *sources):
        if changes.role_of(obj) != "NONE" and obj.collide.use_instances:
            raise CollideError(f"{obj.name} is a crowd, so it cannot be a part of a pour")
    timeline, width = timeline_of(scene), max(map(_width, sources))
    evaluated = emitter.evaluated_get(bpy.context.evaluated_depsgraph_get())
    is_solid = changes.role_of(emitter) != "NONE"
    try:
        encloses = len(outlets.enclosure(evaluated)) > 0
        outlet = outlets.surface_of(evaluated)
    except MeshError as error:
        raise CollideError(f"{emitter.name} {error}") from error
    shows_volume = emitter.type != "EMPTY" or emitter.empty_display_type in ("CUBE", "SPHERE")
    settings = {
        "mode": "VOLUME" if encloses and shows_volume and not is_solid else "SURFACE",
        "direction": "NORMAL" if is_solid else "DOWN",
        "frame_start": timeline.start,
        **chosen,
    }
    if settings["mode"] == "VOLUME":
        if not encloses:
            raise CollideError(f"{emitter.name} encloses no volume; pour from its surface")
        outlet = outlets.Outlet(FACES, outlets.enclosure(evaluated))
    start, gravity = settings["frame_start"], scene.gravity.length * scene.use_gravity
    settings.setdefault("frame_end", start + max((timeline.end - start) // 2, 1))
    cells = _lanes(outlet, np.array(emitter.matrix_world)[:3, :3], settings, width)
    per_metre = (_SINGLE_FILE + _ABREAST * cells) / width
    # As after a fall of its own size, a body is clear of the next before gravity takes over.
    speed = math.sqrt(2.0 * (gravity or _EARTH) * width)
    settings.setdefault("speed", max(speed, settings.get("rate", 0.0) / per_metre))
    seconds = max(settings["frame_end"] - start, 1) * timeline.frame_duration
    rate = min(per_metre * max(abs(settings["speed"]), speed / 4.0), _USUAL_COUNT / seconds)
    settings.setdefault("rate", float(f"{rate:.2g}"))
    return settings


def add_pour(
    emitter: bpy.types.Object, sources: Sequence[bpy.types.Object], settings: Mapping[str, Any]
) -> bpy.types.Object:
    """In no collection yet. `settings` are those of `obj.collide.emitter`."""
    pour = bpy.data.objects.new("Pour", bpy.data.meshes.new("Pour"))
    pour.location = emitter.matrix_world.translation
    if model := next((each for each in sources if changes.role_of(each) == "DYNAMIC"), None):
        copying.copy_settings(model, [pour], with_launch=False)
    else:
        pour.collide.role, pour.collide.bounce = "DYNAMIC", _BOUNCE
    pour.collide.use_instances = True
    for name, value in {"enabled": True, "object": emitter, **settings}.items():
        setattr(pour.collide.emitter, name, value)
    use_copies(pour, sources)
    return pour


def use_copies(pour: bpy.types.Object, sources: Sequence[bpy.types.Object]) -> None:
    """In a new collection outside the scene, as a duplicate of the pour may share the old one."""
    pour.collide.emitter.copies = copies = bpy.data.collections.new(f"{pour.name} Copies")
    for source in sources:
        copies.objects.link(source)


def _width(source: bpy.types.Object) -> float:
    points = triangles_of(source).reshape(-1, 3) * source.matrix_world.to_scale()
    return 2.0 * float(lengths(points - (points.min(axis=0) + points.max(axis=0)) / 2.0).max())


def _lanes(
    outlet: outlets.Outlet, linear: np.ndarray, settings: Mapping[str, Any], width: float
) -> float:
    """How many squares of that width the stream's cross-section has."""
    a, b, c = np.moveaxis(outlet.patches @ linear.T, 1, 0)
    if outlet.kind != FACES:
        return float(lengths(b - a).sum() / width if outlet.kind == LINES else len(a) - 1)
    areas = np.cross(b - a, c - a) / 2.0
    if settings["direction"] == "NORMAL" and settings["mode"] == "SURFACE":
        return float(lengths(areas).sum() / width**2)
    way = linear[:, 2] if settings["direction"] != "DOWN" else np.eye(3)[2]
    facing = areas @ way / (lengths(way) or 1.0)
    return float(max(facing.clip(min=0.0).sum(), -facing.clip(max=0.0).sum()) / width**2)
