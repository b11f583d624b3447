"""`obj.collide.glue`: an object as a glue, as a piece that glues hold, and as a cutter of bonds."""

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, PointerProperty

from .setting import keyable, setting

# The Glue operator takes the same two.
BREAK_SPEED = {
    "name": "Break Speed",
    "description": "The speed of impact at which it starts to break. At 0 the glue lets go",
    "default": 3.0,
    "min": 0.0,
    "max": 1e9,
    "soft_max": 50.0,
    "step": 10,
    "unit": "VELOCITY",
}
ANCHOR = {"name": "Anchor", "description": "Also stick to every collider that it starts on"}


class GlueUse(bpy.types.PropertyGroup):
    glue: setting(
        PointerProperty, "Glue", "The Empty that has the glue's settings", type=bpy.types.Object
    )


class GlueSettings(bpy.types.PropertyGroup):
    # Of a glue. It is an Empty, so that one key serves all its pieces.
    is_glue: setting(BoolProperty, "Glue", "The object has the settings of one glued thing")
    break_speed: keyable(FloatProperty, **BREAK_SPEED)
    anchor: setting(BoolProperty, **ANCHOR)
    gap: setting(
        FloatProperty,
        "Gap",
        "The widest gap that the glue bridges, as a share of the smaller piece's size",
        default=0.05,
        min=0.001,
        max=0.5,
        step=1,
        precision=3,
        subtype="FACTOR",
    )

    # Of a piece.
    uses: CollectionProperty(
        type=GlueUse,
        name="Glues",
        description="Bodies that share a glue are bonded. Each has the break speed of its newest",
        override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"},
    )
    strength: keyable(
        FloatProperty,
        "Strength",
        "Multiplies the break speed of this piece's bonds. At 0 it comes loose",
        default=1.0,
        min=0.0,
        max=1e6,
        soft_max=10.0,
        step=10,
    )

    cuts: keyable(BoolProperty, "Cuts Glue", "Cut the bonds that this object touches")


CLASSES = (GlueUse, GlueSettings)
