"""`obj.collide.goal`: how a body is to end, and what may be changed to get it there."""

import math
from collections.abc import Callable

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
)

from .setting import view_setting

# Files store the numbers, so they never change.
TYPES = (
    ("NONE", "None", "The body goes where it goes", 0),
    ("POINT", "Point", "Its centre of mass passes through the target", 1),
    ("FACE", "Face", "It comes to rest with a chosen side up", 2),
    ("POSE", "Pose", "It comes to rest at the target's place and rotation", 3),
)
_DISTANCE = {"min": 1e-6, "max": 1e6, "step": 0.1, "precision": 4, "subtype": "DISTANCE"}
_ANGLE = {"min": 1e-4, "max": math.pi / 2.0, "step": 10, "precision": 2, "subtype": "ANGLE"}


def _turning_on(switch: str) -> Callable[["GoalSettings", bpy.types.Context], None]:
    return lambda settings, _context: setattr(settings, switch, True)


def _type_edited(settings: "GoalSettings", _context: bpy.types.Context) -> None:
    settings.was_reached = False


class GoalSettings(bpy.types.PropertyGroup):
    """No simulation reads these: only Reach Goals does."""

    type: view_setting(
        EnumProperty, "Goal", "What Reach Goals makes the body do", items=TYPES, update=_type_edited
    )
    target: view_setting(
        PointerProperty,
        "Target",
        "The object that marks the point or the pose",
        type=bpy.types.Object,
        poll=lambda settings, obj: obj != settings.id_data,
    )
    use_frame: view_setting(BoolProperty, "At Frame", "Be at the point at a given frame")
    frame: view_setting(
        IntProperty,
        "Frame",
        "When to be at the point",
        default=25,
        min=-1048574,
        max=1048574,
        update=_turning_on("use_frame"),
    )
    use_bounces: view_setting(
        BoolProperty, "After Bounces", "Be at the point after a given number of impacts"
    )
    bounces: view_setting(
        IntProperty,
        "Bounces",
        "How many impacts the body has before it is at the point",
        min=0,
        max=1000,
        soft_max=10,
        update=_turning_on("use_bounces"),
    )
    up: view_setting(
        FloatVectorProperty,
        "Up",
        "The direction in the object's axes that is to end up pointing against gravity",
        default=(0.0, 0.0, 1.0),
        subtype="XYZ",
    )
    thrown: view_setting(
        PointerProperty,
        "Thrown",
        "Change this body's start instead, so that it knocks the other to its goal",
        type=bpy.types.Object,
        poll=lambda _, obj: obj.collide.role == "DYNAMIC",
    )

    point_tolerance: view_setting(
        FloatProperty, "Within", "How near it must pass to the point", default=0.001, **_DISTANCE
    )
    pose_tolerance: view_setting(
        FloatProperty, "Within", "How near it must rest to the target", default=0.002, **_DISTANCE
    )
    angle_tolerance: view_setting(
        FloatProperty,
        "Angle",
        "How nearly it must be turned as the target is",
        default=math.radians(0.2),
        **_ANGLE,
    )
    face_tolerance: view_setting(
        FloatProperty,
        "Within",
        "How far the chosen side may lean",
        default=math.radians(5.0),
        **_ANGLE,
    )

    use_symmetry: view_setting(
        BoolProperty,
        "Swap Sides",
        "A symmetric body, such as a die, may start turned so that it fills the same space with "
        "its sides swapped. It then moves just as you threw it",
        default=True,
    )
    use_shift: view_setting(
        BoolProperty,
        "Shift Throw",
        "If velocity and spin alone do not reach the pose, or there are several, the whole throw "
        "may be turned, and shifted along the floor by a few times the body's size",
        default=True,
    )
    use_rotation: view_setting(BoolProperty, "Rotation", "The body may start turned any way")
    use_location: view_setting(
        BoolProperty, "Place", "The body may start elsewhere, at the same height"
    )
    frame_leeway: view_setting(
        IntProperty,
        "Start Frame",
        "The body may start up to this many frames earlier or later",
        min=0,
        max=10000,
        soft_max=48,
    )

    was_reached: BoolProperty(options={"HIDDEN"}, override={"LIBRARY_OVERRIDABLE"})


CLASSES = (GoalSettings,)
