"""`scene.collide.bake` and `scene.collide.impacts`: what is made from a simulation."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from .setting import view_setting

# Shared with the Bake operator's arguments.
ONLY_SELECTED: dict[str, Any] = {
    "name": "Only Selected",
    "description": "Bake and clear just the selected bodies. The others still collide with them",
}
FIRST_FRAME: dict[str, Any] = {
    "name": "Start",
    "description": "First frame to bake",
    "default": 1,
}
LAST_FRAME: dict[str, Any] = {
    "name": "End",
    "description": "Last frame to bake",
    "default": 250,
}
SUBFRAMES: dict[str, Any] = {
    "name": "Subframe Keys",
    "description": "Add keys between frames at hard impacts and in fast spins, so that both are "
    "right under motion blur and in slow motion",
    "default": True,
}
TOLERANCE: dict[str, Any] = {
    "name": "Tolerance",
    "description": "How far dropping keys may move any point of a body. Zero keeps every key",
    "min": 0.0,
    "soft_max": 0.1,
    "step": 0.01,
    "precision": 4,
    "subtype": "DISTANCE",
}
EVENTS = (
    ("ALL", "Both", "Impacts, and joints and glue that break", 0),
    ("IMPACTS", "Impacts", "Only impacts", 1),
    ("BREAKS", "Breaks", "Only joints and glue that break", 2),
)
_SOUND_PATH: dict[str, Any] = {
    "subtype": "FILE_PATH",
    "options": {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set(),
    "override": {"LIBRARY_OVERRIDABLE"},
}


class BakeSettings(bpy.types.PropertyGroup):
    only_selected: view_setting(BoolProperty, **ONLY_SELECTED)
    use_range: view_setting(BoolProperty, "Frame Range", "Bake only a part of the simulation")
    frame_start: view_setting(IntProperty, **FIRST_FRAME)
    frame_end: view_setting(IntProperty, **LAST_FRAME)
    subframes: view_setting(BoolProperty, **SUBFRAMES)
    use_reduction: view_setting(
        BoolProperty, "Reduce Keys", "Drop the keys that the curves can do without"
    )
    tolerance: view_setting(FloatProperty, **TOLERANCE, default=0.001)


class ImpactSettings(bpy.types.PropertyGroup):
    events: view_setting(EnumProperty, "Events", "What the outputs are made from", items=EVENTS)
    threshold: view_setting(
        FloatProperty,
        "Threshold",
        "Leave out impacts at a lower speed than this",
        default=0.2,
        min=0.0,
        soft_max=20.0,
        unit="VELOCITY",
    )
    gap: view_setting(
        FloatProperty,
        "Minimum Gap",
        "Of two impacts that are closer in time than this, leave out the softer",
        default=0.04,
        min=0.0,
        soft_max=2.0,
        step=1,
        subtype="TIME_ABSOLUTE",
        unit="TIME_ABSOLUTE",
    )
    sound: StringProperty(
        name="Sound",
        description="A sound file to play at each impact, or a folder of them to vary between",
        **_SOUND_PATH,
    )
    break_sound: StringProperty(
        name="Break Sound",
        description="A file or folder to play where something breaks. When empty, Sound is used",
        **_SOUND_PATH,
    )
    fade: view_setting(
        FloatProperty,
        "Fade",
        "How long an object's impact value takes to fall back to zero",
        default=0.25,
        min=0.0,
        soft_max=5.0,
        step=5,
        subtype="TIME_ABSOLUTE",
        unit="TIME_ABSOLUTE",
    )


CLASSES = (BakeSettings, ImpactSettings)
