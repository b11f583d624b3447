"""`obj.collide.ragdoll` and `pose_bone.collide`: an armature whose bones are bodies."""

import math
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    PointerProperty,
)

from .setting import keyable, setting

# Files store the numbers, so they never change.
JOINTS = (
    ("BALL", "Ball", "Swings within a cone, and twists", 0),
    ("HINGE", "Hinge", "Bends about one axis, as a knee does", 1),
    ("FIXED", "Fixed", "Stays as it starts", 2),
)
_ANGLE: dict[str, Any] = {"subtype": "ANGLE", "min": -math.pi, "max": math.pi, "step": 100}
_SHARE: dict[str, Any] = {"min": 0.0, "max": 1.0, "subtype": "FACTOR"}


def _angle(name: str, description: str, degrees: float, **arguments: Any) -> Any:
    arguments = _ANGLE | {"default": math.radians(degrees)} | arguments
    return setting(FloatProperty, name, description, **arguments)


def _muscle() -> Any:
    description = "How firmly it keeps to its own animation. At 0 it is limp"
    return keyable(FloatProperty, "Muscle", description, **_SHARE)


class RagdollSettings(bpy.types.PropertyGroup):
    enabled: setting(BoolProperty, "Ragdoll", "Simulate the armature's bones, joined as a figure")
    muscle: _muscle()
    friction: keyable(
        FloatProperty,
        "Joint Friction",
        "Share of a limb's own weight that its joint can hold out level",
        default=0.1,
        **(_SHARE | {"max": 1000.0, "soft_max": 1.0}),
    )
    damping: keyable(
        FloatProperty,
        "Joint Damping",
        "Resistance of the joints to turning fast. At 2 a hanging limb no longer swings",
        default=0.3,
        **(_SHARE | {"max": 1000.0, "soft_max": 2.0}),
    )
    collide_self: setting(
        BoolProperty,
        "Self Collision",
        "Its bodies collide with each other, unless they overlap at rest or at the start",
        default=True,
    )
    use_parts: setting(
        BoolProperty,
        "Rigid Parts",
        "Include the objects that are parented to its bones, unless they are disabled in renders",
        default=True,
    )


class BoneSettings(bpy.types.PropertyGroup):
    is_body: setting(
        BoolProperty, "Body", "The bone is a body of its own. Otherwise it rides with its parent"
    )
    joint: setting(EnumProperty, "Joint", "How it hangs from its parent", items=JOINTS)
    swing: _angle("Swing", "How far it may lean from the centre of its cone", 35.0, min=0.0)
    lean: setting(
        FloatProperty, "Lean", "How far the centre of its cone is bent from the rest pose", **_ANGLE
    )
    min_twist: _angle("Min Twist", "About its own length, from the rest pose", -15.0)
    max_twist: _angle("Max Twist", "About its own length, from the rest pose", 15.0)
    min_bend: _angle("Min Bend", "From the rest pose", 0.0)
    max_bend: _angle("Max Bend", "From the rest pose", 140.0)
    roll: setting(
        FloatProperty,
        "Roll",
        "Turns the way that it bends or leans. At 0 that is about the bone's X",
        **_ANGLE,
    )
    direction: setting(
        FloatVectorProperty,
        "Direction",
        "The way that the limb runs, in the bone's axes",
        default=(0.0, 1.0, 0.0),
        min=-1.0,
        max=1.0,
        subtype="XYZ",
    )
    use_muscle: setting(
        BoolProperty, "Own Muscle", "It and the bones below it have a muscle strength of their own"
    )


# Blender cannot key what lies in a group on a bone, so these are the bone's own.
_ON_BONES = {
    "collide": PointerProperty(type=BoneSettings, name="Collide", override={"LIBRARY_OVERRIDABLE"}),
    "collide_muscle": _muscle(),
    "collide_tightness": keyable(
        FloatProperty,
        "Tightness",
        "Multiplies the friction and the damping of its joint",
        default=1.0,
        min=0.0,
        max=1000.0,
        soft_max=10.0,
    ),
}
CLASSES = (RagdollSettings, BoneSettings)


def register() -> None:
    for name, prop in _ON_BONES.items():
        setattr(bpy.types.PoseBone, name, prop)


def unregister() -> None:
    for name in _ON_BONES:
        delattr(bpy.types.PoseBone, name)
