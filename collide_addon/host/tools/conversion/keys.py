"""Gives the animation of Blender's rigid body settings to Collide's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ...blender import actions, nla
from ...blender.scratch_scene import ScratchScene
from ...blender.timeline import timeline_of
from . import table
from .playback import keyed_properties
from .report import Report

_GROUP = "Collide"
_UNKEYABLE = "Collide's counterpart cannot have these keys; the value at the start is used"

Values = Mapping[str, Any]
Course = dict[int, Values]  # all of a struct's values, at the start and wherever they change


def copy_plain_keys(owner: Any, struct: str, rows: table.Table) -> set[str]:
    """Gives the names of the keyed properties that need more than a copy of their curves."""
    left = set()
    for name in keyed_properties(owner, struct):
        row = rows.get(name)
        is_plain = isinstance(row, table.Copied) and row.translate is None
        if not (
            is_plain
            and owner.collide.bl_rna.properties[row.target].is_animatable
            and _copy_curves(owner, f"{struct}.{name}", f"collide.{row.target}")
        ):
            left.add(name)
    return left


def read_courses(
    scene: bpy.types.Scene, names: Mapping[bpy.types.Object, Iterable[str]], struct: str
) -> dict[bpy.types.Object, Course]:
    """Only changes in the named properties count."""
    courses: dict[bpy.types.Object, Course] = {obj: {} for obj in names}
    if not courses:
        return courses
    timeline = timeline_of(scene)
    latest: dict[bpy.types.Object, Values] = {}
    with ScratchScene(scene, courses, geometry=False) as scratch:
        for frame in range(timeline.start, timeline.start + timeline.frames_needed(None) + 1):
            scratch.go(frame)
            for obj, course in courses.items():
                source = getattr(scratch.evaluated(obj), struct)
                now = {name: table.value_of(source, name) for name in names[obj]}
                if now != latest.get(obj):
                    course[frame] = next(iter(course.values()), None) or table.values_of(source)
                    course[frame], latest[obj] = {**course[frame], **now}, now
    return courses


def key_course(group: Any, course: Course, apply: Callable[[Values], None], report: Report) -> None:
    """`apply` gives a group of Collide's settings the values. It is left with the first."""
    states = {}
    for frame in reversed(course):
        apply(course[frame])
        states[frame] = dict(_settings_in(group))
    for (path, prop), first in states[min(course)].items():
        values = [states[frame][path, prop] for frame in course]
        if all(each == first for each in values):
            continue
        if prop.is_animatable:
            key_steps(group.id_data, path, [*course], values)
        else:
            report.add(_UNKEYABLE, group.id_data, prop.name)


def key_steps(obj: Any, path: str, frames: ArrayLike, values: ArrayLike) -> None:
    """Constant keys, wherever the value changes."""
    channels = actions.own_channels(obj)
    for index, column in enumerate(np.array(values, float).reshape(np.size(frames), -1).T):
        is_new = np.append(True, column[1:] != column[:-1])
        curve = actions.new_curve(channels, path, index, _GROUP)
        actions.write_keys(curve, np.column_stack([frames, column])[is_new])
        for key in curve.keyframe_points:
            key.interpolation = "CONSTANT"


def _settings_in(group: Any) -> Iterator[tuple[tuple[str, Any], Any]]:
    for prop in group.bl_rna.properties:
        if prop.is_hidden or prop.identifier in ("rna_type", "name", "spheres"):
            continue
        value = table.value_of(group, prop.identifier)
        if isinstance(value, bpy.types.PropertyGroup):
            yield from _settings_in(value)
        else:
            yield (group.path_from_id(prop.identifier), prop), value


def _copy_curves(owner: Any, source: str, target: str) -> bool:
    """Beside the originals, in the action, the strips and the drivers. False if one is linked."""
    clips = (strip for track in nla.tracks_of(owner) for strip in nla.clips_in(track.strips))
    found = [
        (action, slot, curve)
        for action, slot in {actions.assigned_action(owner), *map(nla.action_of, clips)}
        for curve in actions.curves_in(action, slot)
        if curve.data_path == source
    ]
    if not all(action.is_editable for action, _, _ in found):
        return False
    for action, slot, curve in found:
        actions.copy_curve(curve, actions.channels_in(action, slot), target)
    owner.driver_remove(target)
    drivers = owner.animation_data.drivers
    for curve in [each for each in drivers if each.data_path == source]:
        drivers.from_existing(src_driver=curve).data_path = target
    return True
