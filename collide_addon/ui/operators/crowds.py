"""The button that makes a crowd."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty

from .selecting import select_only

MODES = (
    ("VOLUME", "Fill Volume", "Inside the active object, or in its hollow if it is open on top", 0),
    ("SURFACE", "Cover Surface", "Just off the front of the active object's faces", 1),
)


def others_selected(context: bpy.types.Context) -> list[bpy.types.Object]:
    return [obj for obj in context.selected_objects if obj != context.active_object]


class COLLIDE_OT_add_crowd(bpy.types.Operator):
    """Fill or cover the active object with copies of the other selected objects, as one crowd"""

    bl_idname = "collide.add_crowd"
    bl_label = "Add Crowd"
    bl_options = {"REGISTER", "UNDO"}

    mode: EnumProperty(name="Mode", items=MODES)
    count: IntProperty(
        name="Count",
        description="Number of copies. They shrink if there is too little room",
        default=500,
        min=1,
        max=200_000,
        soft_max=50_000,
    )
    size_variation: FloatProperty(
        name="Size Variation",
        description="Each copy is smaller by a random share of its size, up to this",
        min=0.0,
        max=0.95,
        subtype="FACTOR",
    )
    seed: IntProperty(name="Seed", description="Picks another random arrangement", min=0)
    use_collider: BoolProperty(
        name="Make Collider",
        description="Make the active object a collider if it has no role",
        default=True,
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("In Object Mode, select what to copy, then what to fill or cover")
        return bool(context.mode == "OBJECT" and context.active_object and others_selected(context))

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ...host.errors import CollideError
        from ...host.tools import filling

        target = context.active_object
        place = filling.inside if self.mode == "VOLUME" else filling.on_surface
        try:
            crowd, shrink = filling.add_crowd(
                target, others_selected(context), place, self.count, self.size_variation, self.seed
            )
        except CollideError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        context.collection.objects.link(crowd)
        if self.use_collider and target.collide.role == "NONE" and not target.library:
            target.collide.role = "COLLIDER"
        select_only([crowd])
        if shrink < 1.0:
            self.report({"INFO"}, f"The copies are at {100 * shrink:.3g}% of their size, to fit")
        return {"FINISHED"}


CLASSES = (COLLIDE_OT_add_crowd,)
