"""A body's goal, and how it stands."""

from __future__ import annotations

import bpy

from .base import draw_message, draw_switched

_ICONS = {"REACHED": "CHECKMARK", "SPOILED": "ERROR", "INVALID": "ERROR", "WAITING": "TIME"}
_TOLERANCES = {
    "POINT": ("point_tolerance",),
    "FACE": ("face_tolerance",),
    "POSE": ("pose_tolerance", "angle_tolerance"),
}


def draw_goal(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    """Of the active object, on a layout with labels on the left."""
    from ...host.goals.reaching import shown_search
    from ...host.goals.standing import standing_of

    obj = context.object
    goal, column = obj.collide.goal, layout.column()
    column.prop(goal, "type")
    if goal.type != "NONE":
        column.prop(goal, "up" if goal.type == "FACE" else "target")
        switched = (("frame", "At Frame"), ("bounces", "Bounces")) if goal.type == "POINT" else ()
        for name, heading in switched:
            draw_switched(column, goal, f"use_{name}", name, heading)
        for name in _TOLERANCES[goal.type]:
            column.prop(goal, name)
        column.prop(goal, "thrown")
        freedoms, thrown = layout.column(heading="May Change"), (goal.thrown or obj).collide.goal
        if goal.type != "POINT" and goal.thrown is None:
            freedoms.prop(thrown, "use_symmetry")
        if goal.type == "POSE" and goal.thrown is None:
            freedoms.prop(thrown, "use_shift")
        for name in ("use_rotation", "use_location", "frame_leeway"):
            freedoms.prop(thrown, name)
        standing = standing_of(context.scene, obj)
        draw_message(layout, context, standing.text, _ICONS.get(standing.state, "INFO"))
        layout.operator("collide.reach_goals", icon="TRACKER")
    layout.operator("collide.land_as_arranged", icon="SORT_ASC")
    row = layout.row(align=True)
    row.operator("collide.pick_face", icon="EYEDROPPER")
    row.operator("collide.variations", icon="OUTLINER_OB_CURVES")
    if (search := shown_search(context.scene)) and search.answers:
        complaints = search.complaints()
        more = f", and {len(complaints) - 1} more miss" if len(complaints) > 1 else ""
        draw_message(layout, context, f"Nearest miss: {complaints[0]}{more}", "ERROR")
        layout.operator("collide.accept_miss")
