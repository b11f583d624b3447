"""The active object's settings."""

from __future__ import annotations

from typing import Any

import bpy

from .base import Sidebar, draw_message


class COLLIDE_PT_body(Sidebar, bpy.types.Panel):
    bl_label = "Body"
    bl_order = 10

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.split_layout()
        obj, settings = context.object, context.object.collide
        column = layout.column()
        column.prop(settings, "role")
        if obj.children or settings.include_children:
            column.prop(settings, "include_children", text="With Children")
        if settings.role == "NONE":
            return
        _draw_fit(layout, context)
        if settings.role == "DYNAMIC":
            _draw_launch(layout, settings)
        column = layout.column()
        column.active = context.scene.collide.motion == "PHYSICS"
        column.prop(settings, "bounce")
        column.prop(settings, "friction")


def _draw_fit(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    from ...host.live import sessions
    from ...host.ragdolls.rigs import is_ragdoll
    from ...host.reading import fits
    from ..operators.reports import count_of

    obj = context.object
    column = layout.box().column(align=True)
    column.scale_y = 0.8
    shape = sessions.resolved_shape(context.scene, obj)
    if obj.collide.use_instances:
        column.label(text="Each instance is a body")
    elif is_ragdoll(obj):
        column.label(text="Its bones are bodies")
    elif object_fit := fits.current_fit(obj):
        fit = object_fit.fit
        leaves = count_of(len(fit.leaves), "leaf", "leaves")
        column.label(text=f"{leaves}, {count_of(fit.levels, 'level')}")
        column.label(text=f"Worst overshoot {fit.worst_overshoot:.2%}")
        column.label(text=f"Mean overshoot {fit.mean_overshoot:.2%}")
    else:
        column.label(text="No spheres needed" if shape else "No spheres yet")
    if context.scene.collide.response == "AABB":
        column.label(text="Touches by its box")
    elif not shape:
        column.label(text="Shape not chosen yet")
    else:
        chosen = "Auto chose" if obj.collide.shape == "AUTO" else "Touches by"
        column.label(text=f"{chosen} {shape.title()}")
        if sessions.is_round(context.scene, obj):
            column.label(text="Round, with no facets")
        if sessions.is_refined(context.scene, obj):
            column.label(text="Its true surface touches")


def _draw_launch(layout: bpy.types.UILayout, settings: Any) -> None:
    """Velocity and spin side by side, so that the tab's common controls fit on one screen."""
    row = layout.row()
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


class BodySection(Sidebar):
    """Mix-in for a closed sub-panel that is shown for the given roles."""

    bl_parent_id = "COLLIDE_PT_body"
    bl_options: Any = {"DEFAULT_CLOSED"}
    roles: tuple[str, ...] = ("DYNAMIC", "COLLIDER")

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.object is not None and context.object.collide.role in cls.roles


class StartSection(BodySection):
    """Mix-in for how a dynamic body gets going. A pour's bodies start from their emitter."""

    roles = ("DYNAMIC",)

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        from ...host.reading.pours import is_pour

        return super().poll(context) and not is_pour(context.object)


class COLLIDE_PT_start(StartSection, bpy.types.Panel):
    bl_label = "Start"
    bl_order = 1

    def draw(self, context: bpy.types.Context) -> None:
        settings = context.object.collide
        column = self.split_layout().column()
        column.prop(settings, "use_local_axes")
        row = column.row(heading="At Frame", align=True)
        row.prop(settings, "use_start_frame", text="")
        frame = row.row(align=True)
        frame.active = settings.use_start_frame
        frame.prop(settings, "start_frame", text="")
        column.prop(settings, "start_on_hit", text="On Hit")


class COLLIDE_PT_physics(BodySection, bpy.types.Panel):
    bl_label = "Physics"
    bl_order = 2

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.split_layout()
        settings = context.object.collide
        if context.scene.collide.motion != "PHYSICS":
            draw_message(layout, context, "Reflect motion ignores these", "INFO")
            layout = layout.column()
            layout.active = False
        layout.operator_menu_enum("collide.apply_material", "material", text="Material Preset")
        layout.prop(settings, "rolling_resistance", text="Roll Resist")
        if settings.role != "DYNAMIC":
            return

        column = layout.column()
        column.prop(settings, "use_density", text="Use Density")
        if settings.use_density:
            row = column.row(align=True)
            row.prop(settings, "density", text="kg/m³")
            row.menu("COLLIDE_MT_densities", text="", icon="DOWNARROW_HLT")
        else:
            column.prop(settings, "mass")
        column.prop(settings, "use_custom_centre", text="Set Centre")
        if settings.use_custom_centre:
            column.prop(settings, "centre_of_mass", text="Centre")
        column = layout.column(align=True)
        column.prop(settings, "linear_damping", text="Damping")
        column.prop(settings, "angular_damping", text="Angular")


class COLLIDE_MT_densities(bpy.types.Menu):
    """Take the density of a material"""

    bl_label = "Density"

    def draw(self, _context: bpy.types.Context) -> None:
        from ...host.tools.materials import MATERIALS

        for name in MATERIALS:
            button = self.layout.operator("collide.apply_material", text=name.title())
            button.material, button.only_density = name, True


class COLLIDE_PT_shape(BodySection, bpy.types.Panel):
    bl_label = "Shape"
    bl_order = 3

    def draw(self, context: bpy.types.Context) -> None:
        settings = context.object.collide
        column = self.split_layout().column()
        column.prop(settings, "shape")
        column.prop(settings, "radius_scale")
        column.prop(settings, "margin")


class COLLIDE_PT_groups(BodySection, bpy.types.Panel):
    bl_label = "Groups and Locks"
    bl_order = 5

    def draw(self, context: bpy.types.Context) -> None:
        settings = context.object.collide
        self.layout.prop(settings, "groups", text="")
        if not any(settings.groups):
            draw_message(self.layout, context, "In no group, it collides with nothing", "ERROR")
        if settings.role == "DYNAMIC":
            column = self.split_layout().column()
            for name, label in (("lock_location", "Lock Move"), ("lock_rotation", "Lock Turn")):
                row = column.row(heading=label, align=True)
                for index, axis in enumerate("XYZ"):
                    row.prop(settings, name, index=index, text=axis, toggle=True)


CLASSES = (
    COLLIDE_MT_densities,
    COLLIDE_PT_body,
    COLLIDE_PT_start,
    COLLIDE_PT_physics,
    COLLIDE_PT_shape,
    COLLIDE_PT_groups,
)
