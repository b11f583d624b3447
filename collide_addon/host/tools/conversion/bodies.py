"""Gives each rigid body's settings to its object."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import bpy
import numpy as np

from ...blender import dependencies, fields, geometry
from ...blender.scratch_scene import ScratchScene
from ...blender.timeline import timeline_of
from . import keys, playback, shapes, table
from .playback import History
from .report import Report

# Left over from an earlier use of Collide, these would change the motion.
_RESET = (
    *("use_instances", "use_density", "use_local_axes", "use_start_frame"),
    *("velocity", "spin", "rolling_resistance", "centre_of_mass"),
    *("animated", "blend_frames", "follow", "surface_velocity", "surface_spin"),
)
_SWITCHES = {"kinematic", "enabled"}  # their keys are in the history
_KEYED = "Keys have no effect now; the value at the start is used"


def convert_bodies(
    scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], keep_origin: bool, report: Report
) -> None:
    timeline = timeline_of(scene)
    histories = playback.read_histories(scene, objects, timeline)
    surfaces = _surfaces(scene, objects)
    has_fields = bool(fields.acting_fields(scene.objects))
    for obj in objects:
        settings, history, surface = obj.collide, histories[obj], surfaces[obj]
        for name in _RESET:
            settings.property_unset(name)
        if _is_compound(obj.parent):
            settings.role = "NONE"
            differences = [*shapes.differences(obj, history.values, surface)]
        else:
            table.carry_over(table.BODY, obj.rigid_body, history.values, report)
            _set_motion(obj, history, timeline.start)
            _set_shape(obj, histories)
            is_origin_kept = keep_origin and not shapes.is_displaced(history.values, surface)
            settings.use_custom_centre = is_origin_kept and settings.role == "DYNAMIC"
            differences = [*_motion_differences(obj, history, has_fields)]
            if settings.include_children:
                differences += _compound_differences(obj, surface is not None)
            else:
                differences += shapes.differences(obj, history.values, surface)
        for difference in differences:
            report.add(difference, obj)
    _carry_keys(scene, [obj for obj in objects if obj.collide.role != "NONE"], report)
    for obj, (velocity, spin) in playback.missing_motion(scene, histories, timeline).items():
        obj.collide.velocity, obj.collide.spin = velocity, spin
    for obj in filter(_is_carried, objects):
        report.add("Left out, because its parent is a dynamic body", obj)


def _carry_keys(
    scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], report: Report
) -> None:
    translated: dict[bpy.types.Object, list[str]] = {}
    for obj in objects:
        for name in sorted(keys.copy_plain_keys(obj, "rigid_body", table.BODY) - _SWITCHES):
            if isinstance(table.BODY.get(name), table.Copied):
                translated.setdefault(obj, []).append(name)
            else:
                report.add(_KEYED, obj, table.label_of(obj.rigid_body, name))
    for obj, course in keys.read_courses(scene, translated, "rigid_body").items():
        apply = partial(table.carry_over, table.BODY, obj.rigid_body, report=report)
        keys.key_course(obj.collide, course, apply, report)


def _surfaces(
    scene: bpy.types.Scene, objects: Sequence[bpy.types.Object]
) -> dict[bpy.types.Object, shapes.Surface | None]:
    sources = {obj: obj.data if geometry.is_plain_mesh(obj) else obj for obj in objects}
    distinct = {source: obj for obj, source in sources.items()}
    with ScratchScene(scene, distinct.values()) as scratch:
        scratch.go(timeline_of(scene).start)
        found = {key: shapes.surface_of(scratch.evaluated(obj)) for key, obj in distinct.items()}
    return {obj: found[source] for obj, source in sources.items()}


def _set_motion(obj: bpy.types.Object, history: History, start: int) -> None:
    settings, release = obj.collide, history.release
    settings.role = "COLLIDER" if release is None else "DYNAMIC"
    if release:
        settings.start_frame = start + release
    settings.lock_location, settings.lock_rotation = obj.lock_location, obj.lock_rotation
    sleeps = history.values["use_deactivation"] and history.values["use_start_deactivated"]
    settings.start_on_hit = sleeps and not history.animated[:release].any()  # that wakes it
    if release is not None and not history.free[release:].all():
        _key_holds(obj, history, start)


def _key_holds(obj: bpy.types.Object, history: History, start: int) -> None:
    """Blender simulates the step before each frame at which a body is free."""
    frames = start + np.arange(len(history.free))
    is_later = np.arange(len(frames)) > history.release
    is_animated, is_still = (
        each & is_later for each in (history.animated, ~history.animated & ~history.free)
    )
    if is_animated.any():
        keys.key_steps(obj, "collide.animated", frames, is_animated & np.roll(is_animated, 1))
    for name in ("lock_location", "lock_rotation") if is_still.any() else ():
        keys.key_steps(obj, f"collide.{name}", frames, is_still[:, None] | getattr(obj, name)[:])


def _motion_differences(obj: bpy.types.Object, history: History, has_fields: bool) -> Iterator[str]:
    release = history.release
    if (history.moves & ~history.animated)[:release].any():
        yield "Collides where its keys move it now, although it was not Animated"
    if release is not None and history.values["use_deactivation"]:
        if not obj.collide.start_on_hit:
            yield table.SLEEP
        elif has_fields:
            yield "Force fields no longer wake a body that starts deactivated"


def _set_shape(obj: bpy.types.Object, histories: dict[bpy.types.Object, History]) -> None:
    obj.collide.include_children = _is_compound(obj)
    parts = [each for each in obj.children if each in histories] if _is_compound(obj) else []
    obj.collide.margin = min(shapes.thickness(histories[each].values) for each in parts or [obj])


def _compound_differences(obj: bpy.types.Object, has_surface: bool) -> Iterator[str]:
    """Blender takes only the children that are rigid bodies, and not the parent's own mesh."""
    others = (each for each in obj.children_recursive if each.type in geometry.SURFACE_TYPES)
    if has_surface or not all(each.rigid_body and _is_compound(each.parent) for each in others):
        yield "A compound now touches with its own mesh and all its children"


def _is_compound(obj: bpy.types.Object | None) -> bool:
    return bool(obj and obj.rigid_body and obj.rigid_body.collision_shape == "COMPOUND")


def _is_carried(obj: bpy.types.Object) -> bool:
    roles = (each.collide.role for each in dependencies.ancestors(obj))
    return obj.collide.role == "COLLIDER" and "DYNAMIC" in roles
