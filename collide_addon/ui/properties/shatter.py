"""`scene.collide.shatter`: what the Shatter button does. The operator takes the same."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty

from .glue import ANCHOR, BREAK_SPEED
from .setting import view_setting

# Files store the numbers, so they never change.
PATTERNS = (
    ("EVEN", "Even", "Pieces of about one size", 0),
    ("CURSOR", "Round Cursor", "Small pieces near the 3D cursor, and large ones far from it", 1),
    ("IMPACT", "Round Impact", "Small pieces where the simulation now has it hit hard", 2),
    ("SPLINTERS", "Splinters", "Long pieces, as of wood", 3),
    ("BRICKS", "Bricks", "Level courses of bricks, each across the joints of the one below", 4),
)
GRAINS = (
    ("LONGEST", "Longest", "The object's axis along which it is longest", 0),
    *((axis, axis, f"The object's {axis} axis", 1 + index) for index, axis in enumerate("XYZ")),
)
# For each setting: its kind, and the arguments of that.
SETTINGS: dict[str, tuple[Any, dict[str, Any]]] = {
    "count": (
        IntProperty,
        {
            "name": "Pieces",
            "description": "About how many pieces to cut each object into",
            "default": 100,
            "soft_min": 2,
            "soft_max": 2000,
        },
    ),
    "seed": (IntProperty, {"name": "Seed", "description": "Another number gives other cracks"}),
    "break_speed": (FloatProperty, BREAK_SPEED),
    "anchor": (BoolProperty, ANCHOR),
    "pattern": (
        EnumProperty,
        {"name": "Pattern", "description": "How the cracks run", "items": PATTERNS},
    ),
    "spread": (
        FloatProperty,
        {
            "name": "Spread",
            "description": "How far the small pieces reach, as a share of the object's size",
            "default": 0.1,
            "min": 0.01,
            "max": 1.0,
            "subtype": "FACTOR",
        },
    ),
    "grain": (
        EnumProperty,
        {"name": "Grain", "description": "The direction of the splinters", "items": GRAINS},
    ),
    "stretch": (
        FloatProperty,
        {
            "name": "Stretch",
            "description": "How many times longer than wide the splinters are",
            "default": 6.0,
            "min": 1.0,
            "max": 50.0,
        },
    ),
}


class ShatterSettings(bpy.types.PropertyGroup):
    __annotations__ = {name: view_setting(kind, **rest) for name, (kind, rest) in SETTINGS.items()}


CLASSES = (ShatterSettings,)
