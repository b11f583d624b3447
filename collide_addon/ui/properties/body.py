"""`obj.collide`: one object's part in the simulation."""

import bpy
from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
)

from .emitter import EmitterSettings
from .glue import GlueSettings
from .goal import GoalSettings
from .joint import JointSettings
from .ragdoll import RagdollSettings
from .setting import edited, keyable, setting
from .spheres import SphereSettings

GROUP_COUNT = 20
DYNAMIC_BOUNCE = 0.5
UNSET = -1.0

# Files store the numbers, so they never change.
ROLES = (
    ("NONE", "None", "Takes no part in the simulation", 0),
    ("DYNAMIC", "Dynamic", "Moved by the simulation", 1),
    ("COLLIDER", "Collider", "Fixed, or moved by its own animation. Bodies bounce off it", 2),
)
SHAPES = (
    (
        "AUTO",
        "Auto",
        "The true surface; one exact sphere for a ball, and the spheres once edited or scaled",
        0,
    ),
    ("SPHERES", "Spheres", "The smallest spheres of the fit touch", 1),
    ("MESH", "Mesh", "The true surface touches. Best for flat sides and sharp edges", 2),
)
# The Fit operator takes the same two.
MAX_SPHERES = {
    "name": "Max Spheres",
    "description": "The most leaf spheres to use. More follow the surface more closely",
    "default": 64,
    "min": 1,
    "max": 16384,
    "soft_max": 1024,
}
TOLERANCE = {
    "name": "Tolerance",
    "description": "Stop adding spheres once none sticks out by more than this share of the "
    "object's bounding-box diagonal",
    "default": 0.01,
    "min": 0.0,
    "max": 1.0,
    "soft_max": 0.1,
    "step": 0.1,
    "precision": 3,
}


def _get_bounce(settings: "BodySettings") -> float:
    chosen: float = settings.chosen_bounce
    if chosen != UNSET:
        return chosen
    return 0.0 if settings.role == "COLLIDER" else DYNAMIC_BOUNCE


def _set_bounce(settings: "BodySettings", value: float) -> None:
    settings.chosen_bounce = value


def _bounce_edited(settings: "BodySettings", _context: bpy.types.Context) -> None:
    """As Blender tags any setting without a setter. Less looks like the drag of a baked body."""
    settings.id_data.update_tag(refresh={"OBJECT", "DATA"})


def _start_frame_edited(settings: "BodySettings", context: bpy.types.Context) -> None:
    if not settings.use_start_frame:
        settings.use_start_frame = True
    edited(settings, context)


class BodySettings(bpy.types.PropertyGroup):
    role: setting(EnumProperty, "Role", "The object's part in the simulation", items=ROLES)
    use_instances: setting(
        BoolProperty, "Instances as Bodies", "Simulate each of the object's instances on its own"
    )

    shape: setting(EnumProperty, "Shape", "What touches under Sphere response", items=SHAPES)
    max_spheres: setting(IntProperty, **MAX_SPHERES)
    tolerance: setting(FloatProperty, **TOLERANCE)
    include_children: setting(
        BoolProperty, "Include Children", "Fit and simulate the object and its children as one body"
    )
    radius_scale: setting(
        FloatProperty,
        "Radius Scale",
        "Multiplies the radius of every leaf sphere",
        default=1.0,
        min=0.001,
        max=1000.0,
        soft_min=0.5,
        soft_max=2.0,
        step=1,
    )
    margin: setting(
        FloatProperty,
        "Margin",
        "Added to the radius of every leaf sphere, and to the thickness of a true surface",
        min=0.0,
        max=1e6,
        step=0.1,
        precision=3,
        subtype="DISTANCE",
    )

    velocity: setting(
        FloatVectorProperty, "Velocity", "Velocity at the start", subtype="VELOCITY", step=10
    )
    spin: setting(
        FloatVectorProperty,
        "Spin",
        "Turn per second about each axis at the start",
        subtype="XYZ",
        unit="ROTATION",
        step=1000,
    )
    use_local_axes: setting(
        BoolProperty, "Local Axes", "Give velocity and spin in the object's axes, not the world's"
    )
    use_start_frame: setting(
        BoolProperty, "Start Later", "Follow the object's own animation until the start frame"
    )
    start_frame: setting(
        IntProperty,
        "Start Frame",
        "Follow the object's own animation until this frame, then go on with the velocity and "
        "spin it had",
        default=1,
        min=-1048574,
        max=1048574,
        update=_start_frame_edited,
    )
    start_on_hit: setting(BoolProperty, "Start on Hit", "Stay put until something hits the body")

    animated: keyable(
        BoolProperty,
        "Animated",
        "While on, follow the object's own animation exactly, and push like a collider. Key it to "
        "catch and release the body",
    )
    blend_frames: keyable(
        FloatProperty,
        "Blend",
        "Frames in which a caught body gets to its animation",
        min=0.0,
        max=1e5,
        soft_max=50.0,
        step=100,
        precision=1,
    )
    follow: keyable(
        FloatProperty,
        "Follow",
        "Draw the body to its own animation, while it still collides. At 1 it keeps to it unless "
        "something is in the way",
        min=0.0,
        max=1.0,
        subtype="FACTOR",
    )
    surface_velocity: keyable(
        FloatVectorProperty,
        "Surface Velocity",
        "The surface moves at this velocity, in the object's axes, while the object stays",
        subtype="VELOCITY",
        step=10,
    )
    surface_spin: keyable(
        FloatVectorProperty,
        "Surface Spin",
        "Turn per second of the surface about each of the object's axes, while the object stays",
        subtype="XYZ",
        unit="ROTATION",
        step=1000,
    )
    surface_path: setting(
        PointerProperty,
        "Path",
        "A curve that the surface runs along, at the speed of its Surface Velocity. With none, "
        "that of a Curve modifier",
        type=bpy.types.Object,
        poll=lambda _, obj: obj.type == "CURVE",
    )

    mass: keyable(
        FloatProperty,
        "Mass",
        "How hard the body is to push",
        default=1.0,
        min=1e-12,
        max=1e18,
        soft_min=0.001,
        step=10,
        precision=3,
        unit="MASS",
    )
    use_density: setting(
        BoolProperty, "Mass from Density", "Work out the mass from the density and the volume"
    )
    density: keyable(
        FloatProperty,
        "Density",
        "Kilograms per cubic metre. Water has 1,000",
        default=1000.0,
        min=1e-9,
        max=1e12,
        soft_min=1.0,
        soft_max=25000.0,
        step=1000,
        precision=0,
    )
    use_custom_centre: setting(
        BoolProperty, "Custom Centre", "Set the centre of mass instead of taking it from the mesh"
    )
    centre_of_mass: setting(
        FloatVectorProperty,
        "Centre of Mass",
        "The balance point, in the same local coordinates as the mesh's vertices",
        subtype="TRANSLATION",
    )

    bounce: keyable(
        FloatProperty,
        "Bounce",
        "Share of the approach speed that an impact gives back. A pair follows the scene's Mixing",
        default=DYNAMIC_BOUNCE,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
        get=_get_bounce,
        set=_set_bounce,
        update=_bounce_edited,
    )
    chosen_bounce: setting(
        FloatProperty,
        "Chosen Bounce",
        "Stores the bounce, or -1 while it follows the role",
        default=UNSET,
        min=UNSET,
        max=1.0,
        options={"HIDDEN"},
        update=None,  # keys on the bounce write to it on every frame, which is no edit
    )
    friction: keyable(
        FloatProperty,
        "Friction",
        "Resistance to sliding. A pair follows the scene's Mixing",
        default=0.5,
        min=0.0,
        max=1000.0,
        soft_max=1.0,
        subtype="FACTOR",
    )
    rolling_resistance: keyable(
        FloatProperty,
        "Rolling Resistance",
        "Brings rolling to a stop: the lever of the resisting torque, as a share of the radius",
        min=0.0,
        max=10.0,
        soft_max=0.2,
        precision=3,
        subtype="FACTOR",
    )
    linear_damping: keyable(
        FloatProperty,
        "Linear Damping",
        "Rate at which speed is lost, per second. At 0.7 it halves every second",
        min=0.0,
        max=1e4,
        soft_max=10.0,
    )
    angular_damping: keyable(
        FloatProperty,
        "Angular Damping",
        "Rate at which spin is lost, per second. At 0.7 it halves every second",
        min=0.0,
        max=1e4,
        soft_max=10.0,
    )

    groups: keyable(
        BoolVectorProperty,
        "Collision Groups",
        "Two objects collide only if they share a group",
        size=GROUP_COUNT,
        default=[index == 0 for index in range(GROUP_COUNT)],
        subtype="LAYER_MEMBER",
    )
    lock_location: keyable(
        BoolVectorProperty, "Lock Location", "Never move along this world axis", subtype="XYZ"
    )
    lock_rotation: keyable(
        BoolVectorProperty, "Lock Rotation", "Never turn about this world axis", subtype="XYZ"
    )

    spheres: PointerProperty(type=SphereSettings, override={"LIBRARY_OVERRIDABLE"})
    joint: PointerProperty(type=JointSettings, name="Joint", override={"LIBRARY_OVERRIDABLE"})
    glue: PointerProperty(type=GlueSettings, name="Glue", override={"LIBRARY_OVERRIDABLE"})
    goal: PointerProperty(type=GoalSettings, name="Goal", override={"LIBRARY_OVERRIDABLE"})
    emitter: PointerProperty(type=EmitterSettings, name="Pour", override={"LIBRARY_OVERRIDABLE"})
    ragdoll: PointerProperty(type=RagdollSettings, name="Ragdoll", override={"LIBRARY_OVERRIDABLE"})


CLASSES = (BodySettings,)


def register() -> None:
    bpy.types.Object.collide = PointerProperty(
        type=BodySettings, name="Collide", override={"LIBRARY_OVERRIDABLE"}
    )


def unregister() -> None:
    del bpy.types.Object.collide
