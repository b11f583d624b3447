"""Drags the start velocity: the operator behind the velocity gizmo."""

from typing import Any

import bpy
from bpy.props import FloatVectorProperty
from mathutils import Vector

ARROW_SECONDS = 0.5  # the arrow ends where the start velocity alone would take the body by then
_PRECISION = 0.1
_HELP = "X, Y or Z: along one axis.  Shift: finer.  Esc: cancel"


def aimed_body(context: bpy.types.Context) -> bpy.types.Object | None:
    obj = context.object
    return obj if obj and obj.collide.role == "DYNAMIC" and obj.library is None else None


def arrow_of(scene: bpy.types.Scene, obj: bpy.types.Object) -> tuple[Vector, Vector]:
    from ...host.tools import start_velocity

    pose = start_velocity.start_pose(scene, obj)
    tail = start_velocity.start_centre(scene, obj, pose)
    return tail, tail + start_velocity.read(obj, pose, "velocity") * ARROW_SECONDS


class COLLIDE_OT_aim(bpy.types.Operator):
    """Drag to set the active body's start velocity"""

    bl_idname = "collide.aim"
    bl_label = "Aim"
    bl_options = {"REGISTER", "UNDO", "BLOCKING"}

    velocity: FloatVectorProperty(
        name="Velocity", description="In world axes", subtype="VELOCITY", options={"SKIP_SAVE"}
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("The active object must be a dynamic body that can be edited")
        return aimed_body(context) is not None

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.tools import start_velocity

        start_velocity.aim(context.scene, context.object, Vector(self.velocity))
        return {"FINISHED"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        from ...host.tools import start_velocity

        if context.region_data is None:
            self.report({"ERROR"}, "Aim with the pointer in the 3D Viewport")
            return {"CANCELLED"}
        self._stored = tuple(context.object.collide.velocity)
        self._pose = start_velocity.start_pose(context.scene, context.object)
        self._tail, self._tip = arrow_of(context.scene, context.object)
        self._pointer = Vector((event.mouse_region_x, event.mouse_region_y))
        self._dragged = Vector((0.0, 0.0))
        self._axis: int | None = None
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        from ...host.tools import start_velocity

        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type in ("X", "Y", "Z") and event.value == "PRESS":
            axis = "XYZ".index(event.type)
            self._axis = None if axis == self._axis else axis
        pointer = Vector((event.mouse_region_x, event.mouse_region_y))
        self._dragged += (pointer - self._pointer) * (_PRECISION if event.shift else 1.0)
        self._pointer = pointer
        velocity = (self._dragged_tip(context) - self._tail) / ARROW_SECONDS
        if not self.properties.is_property_set("velocity") or velocity != self.velocity:
            self.velocity = velocity
            start_velocity.write(context.object, self._pose, "velocity", velocity)
        if event.type == "RET" or (event.type, event.value) == ("LEFTMOUSE", "RELEASE"):
            context.area.header_text_set(None)
            return {"FINISHED"}
        context.area.header_text_set(f"Speed {velocity.length:.3g} m/s.  {_HELP}")
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        context.object.collide.velocity = self._stored
        context.area.header_text_set(None)

    def _dragged_tip(self, context: bpy.types.Context) -> Vector:
        """The tip follows the pointer in the view's plane, or along the chosen axis."""
        from bpy_extras.view3d_utils import region_2d_to_location_3d

        before, after = (
            region_2d_to_location_3d(context.region, context.region_data, point, self._tip)  # type: ignore[arg-type]
            for point in ((0.0, 0.0), self._dragged)
        )
        if self._axis is None:
            return self._tip + after - before
        # An axis that points at the viewer looks shorter, so a pixel is worth more of it.
        towards_eye = context.region_data.view_matrix[2][self._axis]
        tip = self._tip.copy()
        tip[self._axis] += (after - before)[self._axis] / max(1.0 - towards_eye**2, 0.05)
        return tip


CLASSES = (COLLIDE_OT_aim,)
