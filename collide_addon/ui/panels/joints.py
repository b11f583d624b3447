"""The buttons that add joints, and the sections of the active object's joint."""

from __future__ import annotations

import bpy

from ..operators.joints import KINDS
from . import joint_settings
from .base import draw_message
from .sections import Draw, Section
from .subjects import is_joint


def draw_adding(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    selected = context.selected_objects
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
    if context.object and not context.object.override_library and not is_joint(context):
        layout.prop(context.object.collide.joint, "type", text="As Joint")


def _part(label: str, draw: Draw, types: tuple[str, ...], switch: str = "") -> Section:
    """For joints of those types, or with none for all. The switch stands in its header."""

    def applies(context: bpy.types.Context) -> bool:
        return is_joint(context) and (not types or context.object.collide.joint.type in types)

    def header(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
        layout.prop(context.object.collide.joint, switch, text="")

    return Section(label, draw, applies, header=header if switch else None)


PARTS = (
    _part("Axes", joint_settings.draw_axes, ("GENERIC",))._replace(is_open=True),
    _part("Limits", joint_settings.draw_limits, joint_settings.WITH_ONE_AXIS, "use_limit"),
    _part("Spring", joint_settings.draw_spring, joint_settings.WITH_ONE_AXIS),
    _part("Motor", joint_settings.draw_motor, joint_settings.WITH_ONE_AXIS, "use_motor"),
    _part("Breakable", joint_settings.draw_breaking, (), "use_break"),
)
