"""A pour's settings, and the button that makes one."""

from __future__ import annotations

import bpy

from .base import draw_message

_MOST_LISTED = 4
_FEW_MISSING = 0.02  # share of a pour; the last bodies may always miss their turn


def _pour_of(context: bpy.types.Context) -> bpy.types.Object | None:
    """The active object, or the first pour that comes from it."""
    from ...host.reading.changes import role_of
    from ...host.reading.pours import is_pour

    if (obj := context.object) is None or is_pour(obj):
        return obj
    others = context.scene.objects if obj.users > 1 else ()  # a pour is a user of its emitter
    pours = (each for each in others if role_of(each) != "NONE" and is_pour(each))
    return next((each for each in pours if each.collide.emitter.object == obj), None)


def has_pour(context: bpy.types.Context) -> bool:
    return _pour_of(context) is not None


def draw_pour(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    settings = _pour_of(context).collide.emitter
    _draw_count(layout, context)
    column = layout.column()
    column.prop(settings, "object")
    frames = column.column(align=True)
    for name in ("frame_start", "frame_end"):
        frames.prop(settings, name)
    column.prop(settings, "rate", text="Per Second")
    column.prop(settings, "speed")


def draw_launch(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    settings, column = _pour_of(context).collide.emitter, layout.column()
    for name in ("mode", "direction", "spread", "spin"):
        column.prop(settings, name)
    column.prop(settings, "speed_variation", text="Vary Speed")
    column.prop(settings, "inherit", text="Inherit")
    column.prop(settings, "seed")


def draw_copies(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.reading.pours import sources_of

    settings = _pour_of(context).collide.emitter
    row = layout.row(align=True)
    row.prop(settings, "copies", text="")
    row.operator("collide.pour_selected", text="", icon="RESTRICT_SELECT_OFF")
    names = [each.name for each in sources_of(settings.id_data)]
    more = len(names) - _MOST_LISTED
    draw_message(
        layout, context, ", ".join(names[:_MOST_LISTED]) + f" and {more} more" * (more > 0)
    )
    column = layout.column()
    column.prop(settings, "size")
    column.prop(settings, "size_variation", text="Variation")
    column.prop(settings, "use_random_rotation", text="Random Turn")
    column = layout.column()
    column.prop(settings, "lifetime")
    column.prop(settings, "kill_zone")


def _draw_count(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.inspection.pour_counts import count_of

    if (count := count_of(context.scene, _pour_of(context))) is None:
        return
    if not count.is_final:
        layout.label(text=f"Bodies: {count.due:,}")
    elif count.appeared >= (1.0 - _FEW_MISSING) * count.due:
        layout.label(text=f"Bodies: {count.appeared:,}")
    else:
        text = (
            f"Only {count.appeared:,} of {count.due:,} found room. Raise the speed, or make the "
            "emitter larger or clear of what is in its way"
        )
        draw_message(layout, context, text, "INFO")


def draw_pouring(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    draw_message(layout, context, "Select what to copy, then what to pour from.")
    layout.operator("collide.add_emitter", icon="PARTICLES")
