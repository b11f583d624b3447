"""The button that converts Blender's own rigid bodies."""

import bpy
from bpy.props import BoolProperty


class COLLIDE_OT_convert_rigid_bodies(bpy.types.Operator):
    """Replace the scene's built-in rigid bodies with Collide's, and list what has no counterpart"""

    bl_idname = "collide.convert_rigid_bodies"
    bl_label = "Convert Rigid Bodies"
    bl_options = {"REGISTER", "UNDO"}

    keep_origin: BoolProperty(
        name="Origin as Centre",
        description="Keep each origin as the centre of mass, as Blender has it. "
        "When off, the centre is taken from the mesh",
        default=True,
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("The scene has no rigid bodies of Blender's own")
        world = context.scene.rigidbody_world
        return bool(world and world.collection and world.collection.all_objects)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        """Asks first: with no rigid bodies left, Blender would not offer the option afterwards."""
        return set(context.window_manager.invoke_props_dialog(self, confirm_text="Convert"))

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ...host.tools.conversion.task import convert

        count, losses = convert(context, self.keep_origin)
        for loss in losses:
            self.report({"WARNING"}, loss)
        self.report({"INFO"}, f"Rigid bodies converted: {count:,}")
        # The status bar shows only the last report. A popup with no window would crash Blender.
        if losses and not bpy.app.background:

            def draw(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
                for loss in losses:
                    menu.layout.label(text=loss)

            context.window_manager.popup_menu(
                draw,  # type: ignore[arg-type]
                title="Converted, with differences",
                icon="INFO",
            )
        return {"FINISHED"}


CLASSES = (COLLIDE_OT_convert_rigid_bodies,)
