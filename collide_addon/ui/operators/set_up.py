"""Operators that set up all the selected objects at once."""

import math
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty

from ...host.tools.materials import MATERIALS, apply_material
from ..properties.body import ROLES
from .reports import report_outcome

_SHAPED = ("MESH", "CURVE", "SURFACE", "FONT")


def can_be_body(obj: bpy.types.Object) -> bool:
    """Cameras and lights get caught in a selection, and are passed over."""
    return obj.type in _SHAPED or obj.collide.role != "NONE" or obj.collide.include_children


class OnSelection:
    """Mix-in. The operator gives `change`, and may narrow the selection with `accepts`."""

    bl_options: Any = {"REGISTER", "UNDO"}
    wanted = "one or more meshes"

    def accepts(self, obj: bpy.types.Object) -> bool:
        return can_be_body(obj)

    def change(self, context: bpy.types.Context, objects: list[bpy.types.Object]) -> None:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> Any:
        chosen = [obj for obj in context.selected_objects if self.accepts(obj)]
        objects = [obj for obj in chosen if obj.library is None]
        problems = [
            f"{obj.name} is linked from another file; make a library override to change it"
            for obj in chosen
            if obj.library
        ]
        if not chosen:
            problems.append(f"Select {self.wanted}")
        if objects:
            self.change(context, objects)
        return report_outcome(self, "Changed", len(objects), problems)


class OnBodies(OnSelection):
    wanted = "one or more dynamic bodies"

    def accepts(self, obj: bpy.types.Object) -> bool:
        return bool(obj.collide.role == "DYNAMIC")


class COLLIDE_OT_set_role(OnSelection, bpy.types.Operator):
    """Give all the selected objects one role"""

    bl_idname = "collide.set_role"
    bl_label = "Set Role of Selected"

    role: EnumProperty(name="Role", items=ROLES, default="DYNAMIC")

    def change(self, context: bpy.types.Context, objects: list[bpy.types.Object]) -> None:
        for obj in objects:
            obj.collide.role = self.role


class COLLIDE_OT_copy_settings(OnSelection, bpy.types.Operator):
    """Copy the active object's settings to the other selected objects"""

    bl_idname = "collide.copy_settings"
    bl_label = "Copy to Selected"
    wanted = "the objects to change, and then the one to copy from"

    with_launch: BoolProperty(
        name="Velocity and Spin", description="Copy the start velocity and spin too", default=True
    )

    def accepts(self, obj: bpy.types.Object) -> bool:
        return bpy.context.object not in (None, obj) and can_be_body(obj)

    def change(self, context: bpy.types.Context, objects: list[bpy.types.Object]) -> None:
        from ...host.tools.copying import copy_settings

        copy_settings(context.object, objects, self.with_launch)


class COLLIDE_OT_apply_material(OnSelection, bpy.types.Operator):
    """Give the selected objects the density, bounce and friction of a material"""

    bl_idname = "collide.apply_material"
    bl_label = "Apply Material Preset"

    material: EnumProperty(
        name="Material",
        items=[
            (name, name.title(), "{:,.0f} kg/m³, bounce {}, friction {}".format(*material))
            for name, material in MATERIALS.items()
        ],
    )
    only_density: BoolProperty(
        name="Only Density", description="Keep the bounce and friction", options={"SKIP_SAVE"}
    )

    def change(self, context: bpy.types.Context, objects: list[bpy.types.Object]) -> None:
        for obj in objects:
            apply_material(obj, MATERIALS[self.material], self.only_density)


class COLLIDE_OT_randomise(OnBodies, bpy.types.Operator):
    """Give each selected body a random start velocity and spin"""

    bl_idname = "collide.randomise"
    bl_label = "Randomise"

    seed: IntProperty(name="Seed", description="The same seed gives the same result", min=0)
    speed: FloatProperty(
        name="Speed", description="The highest speed", default=3.0, min=0.0, unit="VELOCITY"
    )
    spin: FloatProperty(
        name="Spin",
        description="The most turn per second",
        default=math.pi,
        min=0.0,
        step=1000,
        unit="ROTATION",
    )
    add: BoolProperty(name="Add to Current", description="Keep the values, and scatter about them")

    def change(self, context: bpy.types.Context, objects: list[bpy.types.Object]) -> None:
        from ...host.tools import start_velocity

        limits = {"velocity": self.speed, "spin": self.spin}
        start_velocity.randomise(context.scene, objects, self.seed, limits, self.add)


class COLLIDE_OT_burst(OnBodies, bpy.types.Operator):
    """Send the selected bodies outward from the 3D cursor"""

    bl_idname = "collide.burst"
    bl_label = "Burst from Cursor"

    speed: FloatProperty(
        name="Speed", description="Negative pulls inward", default=5.0, step=10, unit="VELOCITY"
    )
    reach: FloatProperty(
        name="Reach",
        description="The distance at which the speed has fallen to zero. 0 keeps the full speed",
        min=0.0,
        subtype="DISTANCE",
    )

    def change(self, context: bpy.types.Context, objects: list[bpy.types.Object]) -> None:
        from ...host.tools import start_velocity

        start_velocity.burst(context.scene, objects, self.speed, self.reach)


class COLLIDE_OT_select_problems(bpy.types.Operator):
    """Select the objects that the warnings name. The active object's warnings are listed first"""

    bl_idname = "collide.select_problems"
    bl_label = "Select These Objects"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.live import sessions

        names = {note.object_name for note in sessions.status(context.scene).notes}
        for obj in context.view_layer.objects:
            obj.select_set(obj.name in names)
        if context.selected_objects and context.mode == "OBJECT":
            context.view_layer.objects.active = context.selected_objects[0]
        return {"FINISHED"}


CLASSES = (
    COLLIDE_OT_set_role,
    COLLIDE_OT_copy_settings,
    COLLIDE_OT_apply_material,
    COLLIDE_OT_randomise,
    COLLIDE_OT_burst,
    COLLIDE_OT_select_problems,
)
