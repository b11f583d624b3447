"""Operators used on baked bodies. Their keys stand in the way of a repair, so these only warn."""

from __future__ import annotations

from collections.abc import Sequence

import bpy

from ..blender import actions
from ..blender.timeline import current_frame, timeline_of
from ..errors import Note
from ..overrides.bake_record import KEYED_CHANNELS
from .diagnosis import JOINED, REPARENTED, Finding, joined_parts
from .marks import Marks, lineage
from .repair import are_close


def after_edit(
    scene: bpy.types.Scene, uid: int, gone: Sequence[int], before: Marks, after: Marks
) -> Finding:
    old, new = before[uid], after[uid]
    if old.outline == new.outline and old.parent == new.parent:
        return None
    obj, frame = new.obj, current_frame(scene)
    if frame > timeline_of(scene).start:
        parts = joined_parts(uid, gone, before, after)
        if parts and any(_rides_a_bake(before, each) for each in (uid, *parts)):
            return JOINED
        has_role = obj.is_property_set("collide") and obj.collide.role != "NONE"
        if has_role and old.parent != new.parent and _rides_a_bake(before, new.parent):
            return REPARENTED
    is_reshaped = old.outline != new.outline and old.outline.size == new.outline.size
    if old.is_baked and is_reshaped and _is_off_its_keys(obj, frame):
        return Note.on(
            obj.name,
            "had its transform applied or its origin set while baked, which has moved both its "
            "path and its start; undo, and clear the bake first",
        )
    return None


def _rides_a_bake(marks: Marks, uid: int | None) -> bool:
    return any(mark.is_baked for _, mark in lineage(marks, uid))


def _is_off_its_keys(obj: bpy.types.Object, frame: float) -> bool:
    curves = [curve for curve in actions.curves_of(obj) if curve.data_path in KEYED_CHANNELS]
    values = [getattr(obj, curve.data_path)[curve.array_index] for curve in curves]
    return not are_close(values, [curve.evaluate(frame) for curve in curves])
