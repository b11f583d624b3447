"""Glues the selected bodies, and works on whole glued things."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty

from ...host.blender import glues
from ...host.errors import CollideError
from ...host.tools.materials import BREAK_SPEEDS, MATERIALS
from ..properties.glue import ANCHOR, BREAK_SPEED
from .impacts import ImpactOutput
from .reports import count_of, summary_of
from .set_up import OnSelection, can_be_body

PRESETS = [
    (
        name,
        name.title(),
        f"Breaks at {speed:g} m/s, and weighs {MATERIALS[name].density:,.0f} kg/m³",
    )
    for name, speed in BREAK_SPEEDS.items()
]


def _glues_among(objects: list[bpy.types.Object]) -> dict[bpy.types.Object, None]:
    """Those that are among the objects, and the newest of each piece."""
    own = ([obj] if glues.is_glue(obj) else glues.glues_of(obj)[-1:] for obj in objects)
    return dict.fromkeys(glue for each in own for glue in each)


class COLLIDE_OT_glue(bpy.types.Operator):
    """Glue the selected bodies where they touch. Selected colliders anchor them"""

    bl_idname = "collide.glue"
    bl_label = "Glue"
    bl_options = {"REGISTER", "UNDO"}

    break_speed: FloatProperty(**BREAK_SPEED)
    material: EnumProperty(
        name="Material",
        description="Take the break speed, and the pieces' density, bounce and friction, from it",
        items=[("NONE", "None", "Use the Break Speed, and leave the pieces as they are"), *PRESETS],
        options={"SKIP_SAVE"},
    )
    anchor: BoolProperty(**ANCHOR, options={"SKIP_SAVE"})

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "material")
        if self.material == "NONE":
            self.layout.prop(self, "break_speed")
        self.layout.prop(self, "anchor")

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.tools import gluing

        chosen = list(filter(can_be_body, context.selected_objects))
        try:
            objects, problems = gluing.gluable(chosen, self.anchor)
        except CollideError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        holder = gluing.glue(objects, self.break_speed, anchor=self.anchor)
        if self.material != "NONE":
            gluing.apply_preset(holder, objects, self.material)
        done = f"Glued {count_of(len(objects), 'object')} with {holder.name}"
        self.report({"WARNING" if problems else "INFO"}, summary_of([done, *problems]))
        return {"FINISHED"}


class OnGlued(OnSelection):
    wanted = "glued pieces, or their glue"

    def accepts(self, obj: bpy.types.Object) -> bool:
        return glues.is_glue(obj) or bool(glues.glues_of(obj))


class COLLIDE_OT_unglue(OnGlued, bpy.types.Operator):
    """Take all glue off the selected pieces. With a glue's Empty selected, off all its pieces"""

    bl_idname = "collide.unglue"
    bl_label = "Unglue"

    def change(self, context: bpy.types.Context, objects: list[bpy.types.Object]) -> None:
        from ...host.tools import gluing

        gluing.unglue(objects)


class COLLIDE_OT_glue_preset(OnGlued, bpy.types.Operator):
    """Give the whole glued thing the break speed, density, bounce and friction of a material"""

    bl_idname = "collide.glue_preset"
    bl_label = "Glue Material"

    material: EnumProperty(name="Material", items=PRESETS)

    def change(self, context: bpy.types.Context, objects: list[bpy.types.Object]) -> None:
        from ...host.tools import gluing

        pieces = glues.pieces_by_glue(context.scene.objects)
        for glue in _glues_among(objects):
            gluing.apply_preset(glue, pieces.get(glue, ()), self.material)


class COLLIDE_OT_select_glued(bpy.types.Operator):
    """Select all the pieces of the selected glued things, and their glue, whose keys then show"""

    bl_idname = "collide.select_glued"
    bl_label = "Select Whole"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> Any:
        if not (chosen := _glues_among(context.selected_objects)):
            self.report({"ERROR"}, f"Select {OnGlued.wanted}")
            return {"CANCELLED"}
        for obj in context.view_layer.objects:
            is_piece = not chosen.keys().isdisjoint(glues.glues_of(obj))
            if obj in chosen or (is_piece and obj.collide.role == "DYNAMIC"):
                obj.select_set(True)
        return {"FINISHED"}


class COLLIDE_OT_add_dust(ImpactOutput, bpy.types.Operator):
    """Make a point at each place where glue breaks, with its frame, and puff dust from it"""

    bl_idname = "collide.add_dust"
    bl_label = "Add Dust"

    def make(self, scene: bpy.types.Scene) -> str:
        from ...host.impacts.dust import add_dust

        return f"Dust rises from {count_of(add_dust(scene), 'broken bond')}"


CLASSES = (
    COLLIDE_OT_glue,
    COLLIDE_OT_unglue,
    COLLIDE_OT_glue_preset,
    COLLIDE_OT_select_glued,
    COLLIDE_OT_add_dust,
)
