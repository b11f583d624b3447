"""Each object's form as last read, for the overlay and for work on single objects."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import bpy

from ..blender import dependencies
from ..errors import Note
from ..fitting.forms import Form
from ..lifetimes import OPEN_FILE
from ..ragdolls.rigs import is_ragdoll
from . import changes, placements
from .placements import Placement


class FormReading(NamedTuple):
    form: Form
    scale: float  # from fit space to the world
    edit_count: int  # `changes.edit_count()` at the time


class _Readings(dict[int, FormReading]):
    """By the object's session_uid."""


def last(obj: bpy.types.Object) -> FormReading | None:
    return OPEN_FILE.get(_Readings).get(obj.session_uid)


def current(obj: bpy.types.Object) -> FormReading | None:
    """Safe to call while drawing: in a window, the timer keeps the readings fresh."""
    return fresh(obj)[0] if bpy.app.background else last(obj)


def fresh(obj: bpy.types.Object) -> tuple[FormReading | None, str]:
    """Reads the object again if anything has been edited. Gives None and why if it cannot."""
    if obj.collide.use_instances:
        return None, f"{obj.name} is a crowd, so it has no spheres of its own"
    if is_ragdoll(obj):
        return None, f"{obj.name} is a ragdoll, whose spheres follow its Tolerance"
    bpy.context.view_layer.update()  # counts any pending edit
    reading, visible = last(obj), obj.visible_get()
    if reading is None or reading.edit_count != changes.edit_count() or not visible:
        scene = None if visible else next(iter(obj.users_scene), None)
        if notes := read([obj], scene or bpy.context.scene)[1]:
            return None, notes[0].text
    return last(obj), ""


def read(
    objects: Sequence[bpy.types.Object], scene: bpy.types.Scene
) -> tuple[list[Placement], list[Note]]:
    has_wholes = any(obj.collide.include_children for obj in objects)
    parts = placements.parts_of(objects, changes.objects_in_play(scene)) if has_wholes else {}
    involved = {*objects, *(part for members in parts.values() for part in members)}
    involved |= {ancestor for obj in objects for ancestor in dependencies.ancestors(obj)}
    reader = placements.Reader(scene, parts)
    with changes.own_writes(scene), placements.as_authored(list(involved)):
        found = reader.read(objects)
    keep(found, objects)
    return found, reader.notes


def keep(found: Iterable[Placement], tried: Iterable[bpy.types.Object]) -> None:
    readings = OPEN_FILE.get(_Readings)
    for obj in tried:
        readings.pop(obj.session_uid, None)
    for each in found:
        readings[each.obj.session_uid] = FormReading(each.form, each.scale, changes.edit_count())
    if len(readings) > 2 * len(bpy.data.objects):
        for uid in readings.keys() - {obj.session_uid for obj in bpy.data.objects}:
            del readings[uid]
