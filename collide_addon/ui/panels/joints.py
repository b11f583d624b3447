"""The buttons that add joints, and the active object's joint."""

from __future__ import annotations

from typing import Any

import bpy

from ..operators.joints import KINDS
from . import joint_settings
from .base import Sidebar, draw_message


def _is_joint(context: bpy.types.Context) -> bool:
    from ...host.reading.changes import is_joint

    return context.object is not None and is_joint(context.object)


class COLLIDE_PT_add_joints(Sidebar, bpy.types.Panel):
    bl_label = "Add Joints"
    bl_order = 25
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, selected = self.layout, context.selected_objects
        if not selected:
            draw_message(layout, context, "Select two bodies, or one to join to the world.")
        buttons = layout.column()
        buttons.enabled = bool(selected)
        grid = buttons.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
        for kind, label, *_ in KINDS:
            grid.operator("collide.add_joint", text=label).type = kind
        column = buttons.column(align=True)
        column.operator_menu_enum("collide.connect", "type", icon="LINKED")
        row = column.row(align=True)
        row.operator("collide.add_chain").style = "LINKS"
        row.operator("collide.add_chain", text="Add Rope").style = "ROPE"
        buttons.operator("collide.select_joints", icon="RESTRICT_SELECT_OFF")
        # Blender cannot save a joint that a library override has and its library has not.
        if context.object and not context.object.override_library and not _is_joint(context):
            self.split_layout().prop(context.object.collide.joint, "type", text="As Joint")


class COLLIDE_PT_joint(Sidebar, bpy.types.Panel):
    bl_label = "Joint"
    bl_order = 8

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _is_joint(context)

    def draw(self, context: bpy.types.Context) -> None:
        joint_settings.draw_joint(self.split_layout(), context, context.object)
        if len(context.selected_objects) > 1:
            self.layout.operator("collide.copy_joint", text="Copy to Selected", icon="COPYDOWN")


class JointSection(Sidebar):
    """Mix-in for a sub-panel that is shown for the given types, with a switch in its header."""

    bl_parent_id = "COLLIDE_PT_joint"
    bl_options: Any = {"DEFAULT_CLOSED"}
    types: tuple[str, ...] = joint_settings.WITH_ONE_AXIS
    switch = ""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _is_joint(context) and (
            not cls.types or context.object.collide.joint.type in cls.types
        )

    def draw_header(self, context: bpy.types.Context) -> None:
        if self.switch:
            self.layout.prop(context.object.collide.joint, self.switch, text="")


class COLLIDE_PT_joint_axes(JointSection, bpy.types.Panel):
    bl_label = "Axes"
    bl_options: Any = set()
    types = ("GENERIC",)

    def draw(self, context: bpy.types.Context) -> None:
        joint_settings.draw_axes(self.split_layout(), context.object.collide.joint)


class COLLIDE_PT_joint_limits(JointSection, bpy.types.Panel):
    bl_label = "Limits"
    bl_order = 1
    switch = "use_limit"

    def draw(self, context: bpy.types.Context) -> None:
        joint_settings.draw_limits(self.split_layout(), context, context.object.collide.joint)


class COLLIDE_PT_joint_motor(JointSection, bpy.types.Panel):
    bl_label = "Motor"
    bl_order = 3
    switch = "use_motor"

    def draw(self, context: bpy.types.Context) -> None:
        joint_settings.draw_motor(self.split_layout(), context.object.collide.joint)


class COLLIDE_PT_joint_breaking(JointSection, bpy.types.Panel):
    bl_label = "Breakable"
    bl_order = 4
    types = ()
    switch = "use_break"

    def draw(self, context: bpy.types.Context) -> None:
        joint_settings.draw_breaking(self.split_layout(), context.object.collide.joint)


class COLLIDE_PT_joint_spring(JointSection, bpy.types.Panel):
    bl_label = "Spring"
    bl_order = 2

    def draw(self, context: bpy.types.Context) -> None:
        joint_settings.draw_spring(self.split_layout(), context.object.collide.joint)


CLASSES = (
    COLLIDE_PT_add_joints,
    COLLIDE_PT_joint,
    COLLIDE_PT_joint_axes,
    COLLIDE_PT_joint_limits,
    COLLIDE_PT_joint_motor,
    COLLIDE_PT_joint_breaking,
    COLLIDE_PT_joint_spring,
)
