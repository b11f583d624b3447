"""A body's material, its start and what it may do."""

from __future__ import annotations

import bpy

from .base import draw_message, draw_switched, is_narrow


def draw_material(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    settings, column = context.object.collide, layout.column()
    column.active = context.scene.collide.motion == "PHYSICS"
    if settings.role == "DYNAMIC":
        column.prop(settings, "density" if settings.use_density else "mass")
    column.prop(settings, "bounce")
    column.prop(settings, "friction")


def draw_start(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    """Velocity and spin stand side by side, to take half the height."""
    settings, row = context.object.collide, layout.row()
    row.use_property_split = False
    axes = row.column(align=True)
    axes.ui_units_x = 0.7
    for label in ("", "X", "Y", "Z"):
        axes.label(text=label)
    for name, label in (("velocity", "Velocity"), ("spin", "Spin per s")):
        column = row.column(align=True)
        column.label(text=label)
        for index in range(3):
            column.prop(settings, name, index=index, text="")
    column = layout.column()
    column.prop(settings, "use_local_axes")
    draw_switched(column, settings, "use_start_frame", "start_frame", "At Frame")
    column.prop(settings, "start_on_hit", text="On Hit")


def draw_own_animation(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    settings = context.object.collide
    layout.use_property_decorate = True
    column = layout.column()
    column.prop(settings, "animated")
    column.prop(settings, "blend_frames")
    row = column.row()
    row.active = not settings.animated
    row.prop(settings, "follow")


def draw_physics(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    settings = context.object.collide
    if context.scene.collide.motion != "PHYSICS":
        draw_message(layout, context, "Reflect motion ignores these", "INFO")
        layout = layout.column()
        layout.active = False
    layout.operator_menu_enum("collide.apply_material", "material", text="Material Preset")
    layout.prop(settings, "rolling_resistance", text="Roll Resist")
    if settings.role != "DYNAMIC":
        return

    column = layout.column(align=True)
    column.prop(settings, "linear_damping", text="Damping")
    column.prop(settings, "angular_damping", text="Angular")
    column = layout.column()
    row = column.row(align=True)
    row.prop(settings, "use_density", text="Use Density")
    row.menu("COLLIDE_MT_densities", text="", icon="DOWNARROW_HLT")
    column.prop(settings, "use_custom_centre", text="Set Centre")
    if settings.use_custom_centre:
        column.prop(settings, "centre_of_mass", text="Centre")


def draw_groups(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    settings, row = context.object.collide, layout.row()
    row.use_property_split = False
    row.prop(settings, "groups", text="")
    if not any(settings.groups):
        draw_message(layout, context, "In no group, it collides with nothing", "ERROR")
    if settings.role == "DYNAMIC":
        column = layout.column()
        column.use_property_decorate = False
        for name, label in (("lock_location", "Lock Move"), ("lock_rotation", "Lock Turn")):
            if is_narrow(context):
                column.label(text=label)
            row = column.row(heading="" if is_narrow(context) else label, align=True)
            for index, axis in enumerate("XYZ"):
                row.prop(settings, name, index=index, text=axis, toggle=True)


class COLLIDE_MT_densities(bpy.types.Menu):
    """Take the density of a material"""

    bl_label = "Density"

    def draw(self, _context: bpy.types.Context) -> None:
        from ...host.tools.materials import MATERIALS

        for name in MATERIALS:
            button = self.layout.operator("collide.apply_material", text=name.title())
            button.material, button.only_density = name, True


CLASSES = (COLLIDE_MT_densities,)
