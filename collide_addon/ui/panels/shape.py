"""What the active object touches by, and how its spheres are fitted."""

from __future__ import annotations

import bpy

from ..operators.reports import count_of
from . import spheres, subjects
from .base import draw_figures


def draw_shape(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.live import sessions

    settings, row = context.object.collide, layout.row()
    row.enabled = bool(context.selected_objects)
    row.operator("collide.fit", icon="SPHERE")
    column = layout.column()
    column.prop(settings, "shape")
    column = column.column(align=True)
    column.active = sessions.resolved_shape(context.scene, context.object) != "MESH"
    column.prop(settings, "max_spheres")
    column.prop(settings, "radius_scale")
    if subjects.has_role(context):
        layout.label(text=what_touches(context.scene, context.object), icon="MOD_PHYSICS")


def what_touches(scene: bpy.types.Scene, obj: bpy.types.Object) -> str:
    from ...host.live import sessions
    from ...host.ragdolls.rigs import is_ragdoll
    from ...host.reading import fits

    shape = sessions.resolved_shape(scene, obj)
    if scene.collide.response == "AABB":
        return "Touches by its box"
    if not shape:
        return "Not simulated yet"
    if is_ragdoll(obj):
        return "Touches by its bones' spheres"
    if shape == "MESH":
        is_round = sessions.is_round(scene, obj)
        return "Touches by its mesh" + ", made round" * is_round
    if sessions.is_refined(scene, obj):
        return "The mesh inside touches"
    found = None if obj.collide.use_instances else fits.current_fit(obj)
    if found is None or (obj.collide.role, obj.collide.shape) == ("COLLIDER", "AUTO"):
        return "Touches by spheres" if obj.collide.use_instances else "Touches by one sphere"
    return f"Touches by {count_of(len(found.fit.leaves), 'sphere')}"


def draw_details(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.live import sessions
    from ...host.reading import fits

    obj, column = context.object, layout.column()
    column.prop(obj.collide, "tolerance")
    column.prop(obj.collide, "margin")
    has_spheres = sessions.resolved_shape(context.scene, obj) == "SPHERES"
    if has_spheres and subjects.is_one_shape(context) and (found := fits.current_fit(obj)):
        fit = found.fit
        figures = (
            ("Leaves", f"{len(fit.leaves):,}"),
            ("Levels", f"{fit.levels}"),
            ("Overshoot", f"{fit.worst_overshoot:.2%}"),
            ("On Average", f"{fit.mean_overshoot:.2%}"),
        )
        draw_figures(layout, figures)
    if spheres.has_spheres(context):
        spheres.draw_spheres(layout, context)
