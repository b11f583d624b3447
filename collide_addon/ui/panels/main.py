"""The top of the tab: Fit, the scene's switches and the status."""

from __future__ import annotations

from collections.abc import Sequence

import bpy

from ...host.errors import Note
from ..operators.waiting import Waiting
from .base import Sidebar, draw_message

_MOST_NOTES = 4
_FIRST_STEPS = (
    "1. Select a mesh and press Fit Spheres.",
    "2. Add a floor, and set its Role to Collider.",
    "3. Press Play.",
)


class COLLIDE_PT_main(Sidebar, bpy.types.Panel):
    bl_label = "Collide"
    bl_order = 0

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.split_layout()
        row = layout.row()
        row.scale_y = 1.4
        row.enabled = bool(context.selected_objects)
        row.operator("collide.fit", icon="SPHERE")
        if context.object:
            column = layout.column(align=True)
            column.use_property_split = False
            column.prop(context.object.collide, "max_spheres")
            column.prop(context.object.collide, "tolerance")

        settings = context.scene.collide
        column = layout.column()
        column.row().prop(settings, "response", expand=True)
        column.row().prop(settings, "motion", expand=True)
        column.prop(settings, "preview")
        row = self.layout.row(align=True)  # the Bake panel lies below the edge of a small screen
        row.operator("collide.bake", icon="KEYINGSET")
        row.operator("collide.clear_bake")
        _draw_status(layout, context)


def _draw_status(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.live import sessions
    from ...host.reading import changes

    scene = context.scene
    status, roles = sessions.status(scene), set(map(changes.role_of, scene.objects))
    if Waiting.progress:
        layout.progress(text=Waiting.progress[0], factor=Waiting.progress[1])
    elif status.state == "ERROR":
        box = layout.box()
        draw_message(box, context, status.text, "CANCEL")
        box.operator("collide.retry", icon="FILE_REFRESH")
    elif status.state == "READY":
        layout.label(text=status.text, icon="CHECKMARK")
    elif status.state != "IDLE":
        layout.progress(text=status.text, factor=status.done / max(status.total, 1))
    elif "DYNAMIC" in roles:
        layout.label(text=status.text, icon="INFO")
    else:
        box = layout.box()
        for step in _FIRST_STEPS:
            draw_message(box, context, step)
    falls = "DYNAMIC" in roles and scene.use_gravity and scene.collide.motion == "PHYSICS"
    if falls and "COLLIDER" not in roles and not sessions.has_joints(scene):
        draw_message(layout, context, "For a floor, add a plane with the Role Collider.", "INFO")
    _draw_notes(layout, context, status.notes)


def _draw_notes(
    layout: bpy.types.UILayout, context: bpy.types.Context, notes: Sequence[Note]
) -> None:
    """The first few: the active object's, so that any note can be read, then errors."""
    if not notes:
        return
    active = context.object.name if context.object else ""
    ordered = sorted(notes, key=lambda note: (note.object_name != active, not note.is_error))
    box = layout.box()
    for note in ordered[:_MOST_NOTES]:
        draw_message(box, context, note.text, "CANCEL" if note.is_error else "ERROR")
    if len(notes) > _MOST_NOTES:
        box.label(text=f"And {len(notes) - _MOST_NOTES:,} more", icon="BLANK1")
    if any(note.object_name for note in notes):
        box.operator("collide.select_problems", icon="RESTRICT_SELECT_OFF")


CLASSES = (COLLIDE_PT_main,)
