"""The buttons that make a pour, and change what it is made of."""

import bpy
from bpy.props import BoolProperty

from ..properties.emitter import SHARED
from .crowds import others_selected
from .selecting import select_only


class COLLIDE_OT_add_emitter(bpy.types.Operator):
    """Pour copies of the other selected objects from the active one, as one crowd"""

    bl_idname = "collide.add_emitter"
    bl_label = "Add Emitter"
    bl_options = {"REGISTER", "UNDO"}

    hide_emitter: BoolProperty(
        name="Hide Emitter",
        description="If it has no role, show the active object as a wire, and not in renders",
        default=True,
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("In Object Mode, select what to copy, then what to pour from")
        return bool(context.mode == "OBJECT" and context.active_object and others_selected(context))

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ...host.errors import CollideError
        from ...host.reading import changes
        from ...host.tools import pouring

        emitter, sources = context.active_object, others_selected(context)
        chosen = {
            name: getattr(self, name) for name in SHARED if self.properties.is_property_set(name)
        }
        try:
            settings = pouring.suggest(context.scene, emitter, sources, chosen)
        except CollideError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for name, value in settings.items():  # for the panel in which they are adjusted
            setattr(self, name, value)
        pour = pouring.add_pour(emitter, sources, settings)
        context.collection.objects.link(pour)
        if self.hide_emitter and changes.role_of(emitter) == "NONE" and not emitter.library:
            emitter.display_type, emitter.hide_render = "WIRE", True
        select_only([pour])
        return {"FINISHED"}


# What suited one pour's sizes would not suit the next, so none is remembered.
COLLIDE_OT_add_emitter.__annotations__ = {
    name: kind(**arguments, options={"SKIP_SAVE"}) for name, (kind, arguments) in SHARED.items()
} | COLLIDE_OT_add_emitter.__annotations__


class COLLIDE_OT_pour_selected(bpy.types.Operator):
    """Make the active pour's bodies copies of the other selected objects"""

    bl_idname = "collide.pour_selected"
    bl_label = "Use Selected"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        from ...host.reading.pours import is_pour

        cls.poll_message_set("Select what to copy, then the pour")
        obj = context.active_object
        return bool(obj and obj.is_editable and others_selected(context) and is_pour(obj))

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ...host.tools import pouring

        pouring.use_copies(context.active_object, others_selected(context))
        return {"FINISHED"}


CLASSES = (COLLIDE_OT_add_emitter, COLLIDE_OT_pour_selected)
