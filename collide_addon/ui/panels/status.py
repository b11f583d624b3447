"""How the simulation stands, what to do next, and what is wrong."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy

from ...host.errors import Note
from ..operators.waiting import Waiting
from .base import draw_message, is_narrow

_MOST_NOTES = 4


def draw_status(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    """One row unless it has failed, so that nothing below moves while a value is dragged."""
    from ...host.live import sessions

    status = sessions.status(context.scene)
    if progress := Waiting.progress:
        row = layout.row(align=True)
        kind: Any = "BAR" if progress.is_counted else "RING"
        row.progress(text=progress.text, factor=progress.share, type=kind)
        row.operator("collide.cancel", text="", icon="X")
    elif status.state == "ERROR":
        box = layout.box()
        draw_message(box, context, status.text, "CANCEL")
        box.operator("collide.retry", icon="FILE_REFRESH")
    elif sessions.bakes(context.scene).is_outdated:
        _draw_outdated(layout, context)
    elif status.state == "READY":
        layout.label(text=status.text, icon="CHECKMARK")
    elif status.state == "IDLE":
        layout.label(text=status.text or "No bodies", icon="INFO")
    elif status.done:
        layout.progress(text=status.text, factor=status.done / max(status.total, 1))
    else:
        layout.label(text=status.text, icon="TIME")


def _draw_outdated(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.live.status import OUT_OF_DATE

    row = layout.row() if is_narrow(context) else layout.split(factor=0.7)
    row.alert = True
    row.label(text=OUT_OF_DATE, icon="ERROR")
    if is_narrow(context):
        row.operator("collide.bake", text="", icon="FILE_REFRESH")
    else:
        row.operator("collide.bake", text="Update")


def draw_advice(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.live import sessions

    if notes := sessions.status(context.scene).notes:
        _draw_notes(layout, context, notes)
    elif step := _next_step(context.scene):
        draw_message(layout, context, step, "LIGHT")


def _next_step(scene: bpy.types.Scene) -> str | None:
    from ...host.live import sessions
    from ...host.reading.changes import role_of

    roles = set(map(role_of, scene.objects))
    if "DYNAMIC" not in roles:
        return "Select a mesh, make it Dynamic, and press Play."
    falls = scene.use_gravity and scene.collide.motion == "PHYSICS"
    if falls and "COLLIDER" not in roles and not sessions.has_joints(scene):
        return "For a floor, add a Collider."
    return None


def _draw_notes(
    layout: bpy.types.UILayout, context: bpy.types.Context, notes: Sequence[Note]
) -> None:
    """The first few: the active object's, so that any note can be read, then errors."""
    active = context.object.name if context.object else ""
    ordered = sorted(notes, key=lambda note: (note.object_name != active, not note.is_error))
    box = layout.box()
    for note in ordered[:_MOST_NOTES]:
        draw_message(box, context, note.text, "CANCEL" if note.is_error else "ERROR")
    if len(notes) > _MOST_NOTES:
        box.label(text=f"And {len(notes) - _MOST_NOTES:,} more", icon="BLANK1")
    if any(note.object_name for note in notes):
        box.operator("collide.select_problems", icon="RESTRICT_SELECT_OFF")
