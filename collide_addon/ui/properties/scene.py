"""`scene.collide`: how the whole scene is simulated."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from .display import DisplaySettings
from .outputs import BakeSettings, ImpactSettings
from .setting import keyable, setting
from .shatter import ShatterSettings

# Files store the numbers, so they never change.
RESPONSES = (
    ("SPHERE", "Sphere", "Reflect about the normal where the surfaces touch, facing any way", 0),
    ("AABB", "AABB", "Treat objects as world-aligned boxes, and flip only x, y or z", 1),
)
MOTIONS = (
    ("PHYSICS", "Physics", "Rigid bodies with gravity, mass, spin, bounce and friction", 0),
    ("REFLECT", "Reflect", "Straight paths, mirrored at each contact. Speeds never change", 1),
)
MIXINGS = (
    ("LARGER", "Larger", "Use the larger bounce, and the geometric mean of the frictions", 0),
    ("MULTIPLY", "Multiply", "Multiply the bounces and the frictions, as Blender's own do", 1),
)
FRAME_LIMITS = {"min": -1048574, "max": 1048574}


class SceneSettings(bpy.types.PropertyGroup):
    preview: setting(
        BoolProperty,
        "Preview",
        "Show the simulation when the frame changes. When off, objects stay at their start",
        default=True,
    )
    response: setting(EnumProperty, "Response", "How a contact turns a body", items=RESPONSES)
    motion: setting(EnumProperty, "Motion", "How bodies move", items=MOTIONS)
    mixing: setting(
        EnumProperty, "Mixing", "How two touching objects' bounce and friction mix", items=MIXINGS
    )
    quality: setting(
        FloatProperty,
        "Quality",
        "Multiplies the number of steps in a frame. Higher is slower, with stiffer piles",
        default=1.0,
        min=0.1,
        max=100.0,
        soft_min=0.5,
        soft_max=8.0,
        step=25,
    )
    time_scale: keyable(
        FloatProperty,
        "Time Scale",
        "Simulated seconds in each second of animation. Below 1 is slow motion, and 0 stops time",
        default=1.0,
        min=0.0,
        max=1000.0,
        soft_max=4.0,
        step=5,
    )
    use_custom_range: setting(
        BoolProperty, "Custom Range", "Simulate a range of frames other than the scene's"
    )
    frame_start: setting(
        IntProperty, "Start", "First frame of the custom range", default=1, **FRAME_LIMITS
    )
    frame_end: setting(
        IntProperty, "End", "Last frame of the custom range", default=250, **FRAME_LIMITS
    )
    display: PointerProperty(type=DisplaySettings, name="Display", override={"LIBRARY_OVERRIDABLE"})
    bake: PointerProperty(type=BakeSettings, name="Bake", override={"LIBRARY_OVERRIDABLE"})
    shatter: PointerProperty(type=ShatterSettings, name="Shatter", override={"LIBRARY_OVERRIDABLE"})
    impacts: PointerProperty(type=ImpactSettings, name="Impacts", override={"LIBRARY_OVERRIDABLE"})


CLASSES = (SceneSettings,)


def register() -> None:
    bpy.types.Scene.collide = PointerProperty(
        type=SceneSettings, name="Collide", override={"LIBRARY_OVERRIDABLE"}
    )


def unregister() -> None:
    del bpy.types.Scene.collide
