"""`obj.collide.joint`: the joint whose pivot is this object."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty

from .setting import edited, keyable, setting

# Files store the numbers, so they never change.
TYPES = (
    ("NONE", "None", "The object is no joint", 0),
    ("FIXED", "Fixed", "Holds the two together as one", 1),
    ("BALL", "Ball", "Turns freely about a point", 2),
    ("HINGE", "Hinge", "Turns about one axis", 3),
    ("SLIDER", "Slider", "Slides along one axis, without turning", 4),
    ("DISTANCE", "Distance", "A rod. With a limit it is a rope, and with a stiffness a spring", 5),
    ("GENERIC", "Generic", "Each of the six axes is locked, free, limited or sprung", 6),
    ("GEAR", "Gear", "Ties the turn of one wheel to that of another, or to a rack", 7),
)
AXES = tuple((axis, axis, f"The object's own {axis} axis", n) for n, axis in enumerate("XYZ"))
AXIS_MODES = (
    ("LOCKED", "Locked", "Does not move", 0),
    ("FREE", "Free", "Moves freely", 1),
    ("LIMITED", "Limited", "Moves between two limits, and may have a spring", 2),
    ("SPRUNG", "Sprung", "Moves against a spring", 3),
)
MOTOR_MODES = (
    ("SPEED", "Speed", "Run at a steady speed. At 0 the motor is a brake", 0),
    ("TARGET", "Target", "Go to a position, which can be keyed", 1),
)

_MOST = 1e18
_ANGLE: dict[str, Any] = {"subtype": "ANGLE", "min": -1e6, "max": 1e6, "step": 100}
_LENGTH: dict[str, Any] = {"subtype": "DISTANCE", "min": -1e9, "max": 1e9, "step": 1}
_STRENGTH: dict[str, Any] = {"min": 0.0, "max": _MOST, "step": 100}
_OVERRIDABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}

Update = Callable[[Any, bpy.types.Context], None]


def _drive_settings() -> dict[str, Any]:
    """The spring and the motor, which a joint and each axis of a generic one have alike."""
    return {
        "stiffness": keyable(
            FloatProperty,
            "Stiffness",
            "Of the spring: newtons for each metre, or newton metres for each radian",
            **_STRENGTH,
        ),
        "damping": keyable(
            FloatProperty,
            "Damping",
            "Resistance to moving: newtons for each m/s, or newton metres for each rad/s",
            **(_STRENGTH | {"step": 10}),
        ),
        "use_motor": keyable(BoolProperty, "Motor", "Drive the joint"),
        "motor_speed": keyable(
            FloatProperty,
            "Speed",
            "The speed to reach, in m/s or rad/s. At 0 the motor is a brake",
            default=1.0,
            min=-1e6,
            max=1e6,
            step=10,
        ),
        "motor_force": keyable(
            FloatProperty,
            "Max Force",
            "The most that the motor uses, in newtons or newton metres",
            default=1000.0,
            **_STRENGTH,
        ),
    }


def _axis_settings(name: str, unit: dict[str, Any], reach: float) -> type:
    settings = {
        "mode": setting(EnumProperty, "Mode", "How the axis moves", items=AXIS_MODES),
        "min": keyable(FloatProperty, "Min", "The least travel", default=-reach, **unit),
        "max": keyable(FloatProperty, "Max", "The most travel", default=reach, **unit),
        "rest": keyable(FloatProperty, "Rest", "The travel at which the spring is slack", **unit),
    }
    return type(name, (bpy.types.PropertyGroup,), {"__annotations__": settings | _drive_settings()})


SlideSettings = _axis_settings("SlideSettings", _LENGTH, 1.0)
TurnSettings = _axis_settings("TurnSettings", _ANGLE, math.pi / 4.0)


def _body_chosen(side: str) -> Update:
    """Blender calls no update when it clears a pointer to a deleted object."""

    def update(joint: Any, _context: bpy.types.Context) -> None:
        setattr(joint, f"has_{side}", getattr(joint, side) is not None)

    return update


def _type_chosen(joint: "JointSettings", _context: bpy.types.Context) -> None:
    """A library override loses its edits to a group of which the library has stored nothing."""
    for way, letter in itertools.product(("slide", "turn"), "xyz"):
        axis = getattr(joint, f"{way}_{letter}")
        axis.mode = axis.mode


def _ratio_edited(joint: "JointSettings", context: bpy.types.Context) -> None:
    if not joint.use_ratio:
        joint.use_ratio = True
    edited(joint, context)


def _body(side: str) -> Any:
    description = f"The {side} body. Leave it empty for the world"
    return setting(
        PointerProperty, side.title(), description, type=bpy.types.Object, update=_body_chosen(side)
    )


def _had_body() -> Any:
    description = "Tells a body that has been deleted from the world"
    return setting(BoolProperty, "Has Body", description, options={"HIDDEN"})


class JointSettings(bpy.types.PropertyGroup):
    __annotations__ = _drive_settings()

    type: setting(
        EnumProperty,
        "Type",
        "What the joint lets its two bodies do",
        items=TYPES,
        update=_type_chosen,
    )
    first: _body("first")
    second: _body("second")
    has_first: _had_body()
    has_second: _had_body()
    anchor: setting(
        PointerProperty,
        "Second End",
        "An object that marks where the joint holds the second body. The joint's own object then "
        "marks where it holds the first",
        type=bpy.types.Object,
    )
    axis: setting(
        EnumProperty, "Axis", "Which of the object's axes is the joint's", items=AXES, default="Z"
    )
    enabled: keyable(
        BoolProperty,
        "Enabled",
        "When off, the joint does nothing. Keyed on, it holds its bodies as they are then",
        default=True,
    )
    collide_joined: setting(
        BoolProperty, "Collide Joined", "Let the two bodies collide with each other"
    )

    use_limit: keyable(BoolProperty, "Limit", "Stop the joint at the ends of a range")
    min_angle: keyable(
        FloatProperty, "Min", "The least turn from the start", default=-math.pi / 4.0, **_ANGLE
    )
    max_angle: keyable(
        FloatProperty, "Max", "The most turn from the start", default=math.pi / 4.0, **_ANGLE
    )
    min_length: keyable(
        FloatProperty,
        "Min",
        "A slider's least travel from the start, or a distance joint's least length",
        **_LENGTH,
    )
    max_length: keyable(
        FloatProperty,
        "Max",
        "A slider's most travel from the start, or a distance joint's most length, where 0 is its "
        "length at the start",
        **_LENGTH,
    )
    swing: keyable(
        FloatProperty,
        "Swing",
        "How far the axis may lean, any way",
        default=math.pi / 4.0,
        **(_ANGLE | {"min": 0.0, "max": math.pi}),
    )
    bounce: keyable(
        FloatProperty,
        "Bounce",
        "Share of the speed that a limit gives back",
        min=0.0,
        max=1.0,
        subtype="FACTOR",
    )

    rest_angle: keyable(FloatProperty, "Rest", "The turn at which the spring is slack", **_ANGLE)
    rest_travel: keyable(
        FloatProperty, "Rest", "The travel from the start at which the spring is slack", **_LENGTH
    )

    motor_mode: setting(EnumProperty, "Mode", "What the motor aims for", items=MOTOR_MODES)
    target_angle: keyable(
        FloatProperty,
        "Target",
        "The turn from the start to go to",
        **_ANGLE,
    )
    target_travel: keyable(
        FloatProperty,
        "Target",
        "The travel from the start to go to",
        **_LENGTH,
    )

    use_break: keyable(BoolProperty, "Breakable", "Let the joint break under too great a load")
    break_force: keyable(
        FloatProperty,
        "Force",
        "The load that breaks it, in newtons. A blow counts as its impulse spread over 0.01 s",
        default=1000.0,
        **_STRENGTH,
    )
    break_torque: keyable(
        FloatProperty,
        "Torque",
        "The bending or twisting that breaks it, in newton metres. At 0 only force does",
        **_STRENGTH,
    )

    use_ratio: setting(
        BoolProperty, "Set Ratio", "Set the ratio instead of taking it from the wheels' sizes"
    )
    ratio: setting(
        FloatProperty,
        "Ratio",
        "The second's travel for each radian or metre of the first's. Wheels that mesh turn "
        "opposite ways, so theirs is negative",
        default=-1.0,
        min=-1e6,
        max=1e6,
        precision=4,
        update=_ratio_edited,
    )

    slide_x: PointerProperty(type=SlideSettings, name="Slide X", **_OVERRIDABLE)
    slide_y: PointerProperty(type=SlideSettings, name="Slide Y", **_OVERRIDABLE)
    slide_z: PointerProperty(type=SlideSettings, name="Slide Z", **_OVERRIDABLE)
    turn_x: PointerProperty(type=TurnSettings, name="Turn X", **_OVERRIDABLE)
    turn_y: PointerProperty(type=TurnSettings, name="Turn Y", **_OVERRIDABLE)
    turn_z: PointerProperty(type=TurnSettings, name="Turn Z", **_OVERRIDABLE)


CLASSES = (SlideSettings, TurnSettings, JointSettings)
