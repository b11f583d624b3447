"""`obj.collide.emitter`: what a pour is made of, and where and when its bodies appear."""

import math
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from .setting import keyable, setting

# Files store the numbers, so they never change.
MODES = (
    ("SURFACE", "Surface", "From the emitter's faces. With none: its edges, points or origin", 0),
    ("VOLUME", "Volume", "From anywhere inside the emitter", 1),
)
DIRECTIONS = (
    ("DOWN", "Down", "Down the world's Z axis, however the emitter is turned", 0),
    ("AXIS", "Emitter's Z", "Along the emitter's own Z axis", 1),
    ("NORMAL", "Normals", "Out of the emitter's faces", 2),
)
_FRAME: dict[str, Any] = {"min": -1048574, "max": 1048574}
_SHARE: dict[str, Any] = {"min": 0.0, "max": 1.0, "subtype": "FACTOR"}

# The Add Emitter operator takes these too.
SHARED: dict[str, tuple[Any, dict[str, Any]]] = {
    "mode": (EnumProperty, {"name": "From", "description": "Where bodies start", "items": MODES}),
    "frame_start": (
        IntProperty,
        {
            "name": "Start",
            "description": "The frame at which the pour begins",
            "default": 1,
            **_FRAME,
        },
    ),
    "frame_end": (
        IntProperty,
        {
            "name": "End",
            "description": "The frame at which the pour stops",
            "default": 100,
            **_FRAME,
        },
    ),
    "rate": (
        FloatProperty,
        {
            "name": "Rate",
            "description": "Bodies in each simulated second. One that finds no room waits",
            "default": 24.0,
            "min": 0.0,
            "max": 1e8,
            "step": 100,
            "precision": 1,
        },
    ),
    "direction": (
        EnumProperty,
        {"name": "Direction", "description": "The way that bodies leave", "items": DIRECTIONS},
    ),
    "speed": (
        FloatProperty,
        {
            "name": "Speed",
            "description": "At which bodies leave. A faster stream has room for more",
            "default": 1.0,
            "min": -1e6,
            "max": 1e6,
            "step": 10,
            "unit": "VELOCITY",
        },
    ),
    "spread": (
        FloatProperty,
        {
            "name": "Spread",
            "description": "The most that a body's way differs from the direction",
            "default": math.radians(3.0),
            "min": 0.0,
            "max": math.pi,
            "subtype": "ANGLE",
        },
    ),
    "spin": (
        FloatProperty,
        {
            "name": "Spin",
            "description": "Turn per second, about a random axis",
            "default": math.pi,
            "min": 0.0,
            "max": 1e5,
            "step": 1000,
            "subtype": "ANGLE",
        },
    ),
    "size_variation": (
        FloatProperty,
        {
            "name": "Size Variation",
            "description": "Each copy is smaller by a random share of its size, up to this",
            **(_SHARE | {"max": 0.95}),
        },
    ),
    "lifetime": (
        FloatProperty,
        {
            "name": "Lifetime",
            "description": "Simulated seconds after which a body ends. At 0 it never does",
            "min": 0.0,
            "max": 1e9,
            "step": 10,
            "subtype": "TIME_ABSOLUTE",
        },
    ),
    "seed": (IntProperty, {"name": "Seed", "description": "Picks another random pour", "min": 0}),
}
_KEYABLE = ("rate", "speed", "spread", "spin")


class EmitterSettings(bpy.types.PropertyGroup):
    enabled: setting(
        BoolProperty, "Pour", "The crowd's bodies are poured, and not made by its Geometry Nodes"
    )
    object: setting(
        PointerProperty, "Emitter", "The object that bodies start from", type=bpy.types.Object
    )
    copies: setting(
        PointerProperty, "Copies", "Each body is one of these, at random", type=bpy.types.Collection
    )
    kill_zone: setting(
        PointerProperty,
        "Kill Zone",
        "Ends a body whose centre passes through its surface, or that touches it if it has a role",
        type=bpy.types.Object,
    )
    size: setting(
        FloatProperty, "Size", "Of the copies, times their sources'", default=1.0, min=1e-6, max=1e6
    )
    use_random_rotation: setting(
        BoolProperty,
        "Random Rotation",
        "Turn each copy its own way, and not as its source is turned",
        default=True,
    )
    speed_variation: keyable(
        FloatProperty,
        "Speed Variation",
        "Each body is slower by a random share of the speed, up to this",
        **_SHARE,
    )
    inherit: keyable(
        FloatProperty,
        "Inherit Velocity",
        "Share of a moving emitter's velocity that its bodies keep",
        default=1.0,
        **_SHARE,
    )


EmitterSettings.__annotations__ |= {
    name: (keyable if name in _KEYABLE else setting)(kind, **arguments)
    for name, (kind, arguments) in SHARED.items()
}

CLASSES = (EmitterSettings,)
