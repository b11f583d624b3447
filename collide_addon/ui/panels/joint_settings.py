"""The active joint's settings: only those that apply to its type."""

from __future__ import annotations

from typing import Any

import bpy

from .base import draw_figures, draw_message, draw_switched

_TURNING = ("BALL", "HINGE")
WITH_ONE_AXIS = (*_TURNING, "SLIDER", "DISTANCE")  # these have a limit, a spring and a motor


def draw_joint(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    obj, joint = context.object, context.object.collide.joint
    column = layout.column()
    column.prop(joint, "type")
    bodies = column.column()
    bodies.use_property_split = True  # even where it is narrow, or the labels are cut off
    bodies.prop(joint, "first", placeholder="Deleted" if joint.has_first else "World")
    bodies.prop(joint, "second", placeholder="Deleted" if joint.has_second else "World")
    if (joint.has_first and not joint.first) or (joint.has_second and not joint.second):
        column.operator("collide.join_to_world", icon="WORLD")
    if joint.type == "DISTANCE":
        column.prop(joint, "anchor", text="Far End")
    elif joint.type != "FIXED":
        column.row().prop(joint, "axis", expand=True)
    if joint.type == "GEAR":
        draw_switched(column, joint, "use_ratio", "ratio", "Ratio")
    column.prop(joint, "enabled")
    column.prop(joint, "collide_joined", text="Collide")
    _draw_state(layout, context, obj)
    if len(context.selected_objects) > 1:
        layout.operator("collide.copy_joint", text="Copy to Selected", icon="COPYDOWN")


def draw_limits(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    joint = context.object.collide.joint
    layout.active = joint.use_limit
    if joint.type == "BALL":
        layout.prop(joint, "swing")
    column, unit = layout.column(align=True), "angle" if joint.type in _TURNING else "length"
    column.prop(joint, f"min_{unit}", text="Twist Min" if joint.type == "BALL" else "Min")
    column.prop(joint, f"max_{unit}")
    if joint.type == "DISTANCE" and joint.min_length < 0.0:
        draw_message(layout, context, "Both count from the length at the start", "INFO")
    elif joint.type == "DISTANCE" and not joint.max_length:
        draw_message(layout, context, "Max is the length at the start", "INFO")
    layout.prop(joint, "bounce")


def draw_spring(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    joint = context.object.collide.joint
    _draw_spring(layout, joint, "rest_angle" if joint.type in _TURNING else "rest_travel")


def draw_motor(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    joint = context.object.collide.joint
    layout.active, turns = joint.use_motor, joint.type in _TURNING
    layout.row().prop(joint, "motor_mode", expand=True)
    if joint.motor_mode == "SPEED":
        _draw_speed(layout, joint, turns)
    else:
        row = layout.row()
        row.use_property_decorate = True
        row.prop(joint, "target_angle" if turns else "target_travel")
    _draw_strength(layout, joint, turns)


def draw_axes(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    """Of a generic joint."""
    joint = context.object.collide.joint
    names = [f"{way}_{axis}" for way in ("slide", "turn") for axis in "xyz"]
    for name in names:
        settings, turns = getattr(joint, name), name.startswith("turn")
        is_locked = settings.mode == "LOCKED"
        column = (layout if is_locked else layout.box()).column()
        column.prop(settings, "mode", text=name.replace("_", " ").title())
        if settings.mode == "LIMITED":
            limits = column.column(align=True)
            limits.prop(settings, "min")
            limits.prop(settings, "max")
        if settings.mode in ("LIMITED", "SPRUNG"):
            _draw_spring(column, settings, "rest")
        if not is_locked:
            column.prop(settings, "use_motor")
        if not is_locked and settings.use_motor:
            _draw_speed(column, settings, turns)
            _draw_strength(column, settings, turns)
    if any(getattr(joint, name).mode == "LIMITED" for name in names):
        layout.prop(joint, "bounce")


def draw_breaking(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    joint = context.object.collide.joint
    layout.active = joint.use_break
    column = layout.column(align=True)
    column.prop(joint, "break_force", text="Force N")
    if joint.type != "DISTANCE":
        column.prop(joint, "break_torque", text="Torque N·m")


def _draw_spring(layout: bpy.types.UILayout, settings: Any, rest: str) -> None:
    column = layout.column(align=True)
    column.prop(settings, "stiffness")
    column.prop(settings, "damping")
    if settings.stiffness:
        column.prop(settings, rest)


def _draw_speed(layout: bpy.types.UILayout, settings: Any, turns: bool) -> None:
    layout.prop(settings, "motor_speed", text="rad/s" if turns else "m/s")


def _draw_strength(layout: bpy.types.UILayout, settings: Any, turns: bool) -> None:
    layout.prop(settings, "motor_force", text="Max N·m" if turns else "Max N")


def _draw_state(layout: bpy.types.UILayout, context: bpy.types.Context, obj: Any) -> None:
    from ...host.inspection.joints import describe
    from ...host.live import sessions

    draw_figures(layout, describe(context.scene, context.view_layer, obj))
    for note in sessions.notes_for(context.scene, obj):
        draw_message(layout, context, note.text, "CANCEL" if note.is_error else "ERROR")
