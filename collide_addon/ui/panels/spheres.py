"""The list of the active object's leaves, with the tools that edit and export them."""

from __future__ import annotations

from typing import Any

import bpy

from ..properties.spheres import active_leaf
from . import subjects
from .base import draw_message


class COLLIDE_UL_spheres(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        _data: Any,
        _item: Any,
        _icon: int,
        _settings: Any,
        _property: str,
        index: int,
    ) -> None:
        from ...host.tools import sphere_edits

        found, units = active_leaf(context.object)[0], context.scene.unit_settings
        radius = sphere_edits.radius_of(found, index) * units.scale_length
        row = layout.split(factor=0.25, align=True)
        row.label(text=str(index))
        row = row.split(factor=0.58, align=True)
        row.label(text=bpy.utils.units.to_string(units.system, "LENGTH", radius, precision=3))
        row.label(text=f"{found.fit.overshoots[index]:.1%}")

    def draw_filter(self, _context: bpy.types.Context, layout: bpy.types.UILayout) -> None:
        layout.prop(self, "use_filter_sort_alpha", text="Worst First", toggle=True, icon="NONE")

    def filter_items(self, context: bpy.types.Context, _data: Any, _property: str) -> Any:
        if not self.use_filter_sort_alpha:
            return [], []
        overshoots = active_leaf(context.object)[0].fit.overshoots
        return [], (-overshoots).argsort(kind="stable").argsort().tolist()


def has_spheres(context: bpy.types.Context) -> bool:
    return subjects.is_one_shape(context) and active_leaf(context.object)[0] is not None


def draw_warning(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    if has_spheres(context) and _uncovered(context.object):
        layout.label(icon="ERROR")


def draw_spheres(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    obj = context.object
    found, _ = active_leaf(obj)
    settings = obj.collide.spheres
    _draw_list(layout, context, len(found.fit.leaves))
    column = layout.column()
    column.enabled = obj.library is None
    column.prop(settings, "radius")
    column.prop(settings, "centre")
    column = column.column(align=True)
    column.use_property_split = False
    column.prop(settings, "use_viewport", icon="RESTRICT_SELECT_OFF")
    row = column.row(align=True)
    row.operator_menu_enum("collide.mirror_sphere", "axis", text="Mirror")
    row.operator_menu_enum("collide.symmetrise_spheres", "direction", text="Mirror All")

    # Below the controls, which must not move from under the pointer as these come and go.
    if share := _uncovered(obj):
        amount = f"{share:.1%}" if share >= 0.001 else "Under 0.1%"
        draw_message(layout, context, f"{amount} of the surface is uncovered", "ERROR")
    if found.edited:
        draw_message(layout, context, "Edited by hand. Fit Spheres starts afresh", "INFO")
    if obj.collide.shape == "MESH":
        draw_message(layout, context, "With the Mesh shape, spheres do not touch", "INFO")
    elif obj.collide.shape == "AUTO" and not found.fit.is_ball:
        is_changed = found.edited or obj.collide.radius_scale != 1
        if not is_changed or obj.collide.role == "COLLIDER":
            draw_message(layout, context, "Under Auto, the true surface touches", "INFO")

    column = layout.column(align=True)
    column.operator("collide.spheres_to_objects", icon="SPHERE")
    column.operator("collide.export_spheres", text="Export JSON", icon="EXPORT")


def _draw_list(layout: bpy.types.UILayout, context: bpy.types.Context, count: int) -> None:
    manager, settings = context.window_manager, context.object.collide.spheres
    rows = manager.collide_sphere_rows
    while len(rows) > count:
        rows.remove(len(rows) - 1)
    while len(rows) < count:
        rows.add()
    column = layout.column(align=True)
    column.use_property_decorate = False
    column.label(text="Leaf, radius and overshoot")
    column.template_list(
        "COLLIDE_UL_spheres", "", manager, "collide_sphere_rows", settings, "index", rows=4
    )
    row = column.row(align=True)
    row.operator("collide.add_sphere", text="Add", icon="ADD")
    row.operator("collide.delete_sphere", text="Delete", icon="REMOVE")


def _uncovered(obj: bpy.types.Object) -> float:
    from ...host.tools import sphere_edits

    found, _ = active_leaf(obj)
    return sphere_edits.uncovered(obj, found) if found else 0.0


CLASSES = (COLLIDE_UL_spheres,)
