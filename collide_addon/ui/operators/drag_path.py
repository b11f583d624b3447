"""Drags a bounce or the end of the predicted path: the operator behind the path's handles."""

import math
from typing import Any

import bpy
from bpy.props import FloatVectorProperty, IntProperty
from mathutils import Vector

from ...host.errors import CollideError
from .aim import ARROW_SECONDS, aimed_body, arrow_of
from .viewport_tool import Sight, ViewportTool

_PRECISION = 0.1
_NEAR_PIXELS = 4.0


class COLLIDE_OT_drag_path(ViewportTool, bpy.types.Operator):
    """Drag this spot of the path, and the start velocity follows"""

    bl_idname = "collide.drag_path"
    bl_label = "Drag Path"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}

    bounce: IntProperty(
        name="Bounce",
        description="Which bounce to move, counted from 1. 0 is the end of the path",
        min=0,
        options={"SKIP_SAVE"},
    )
    location: FloatVectorProperty(
        name="Location",
        description="Where it is to be, as nearly as it can",
        subtype="TRANSLATION",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("The active object must be a dynamic body that can be edited")
        return aimed_body(context) is not None

    def execute(self, context: bpy.types.Context) -> Any:
        import numpy as np

        from ...engine.goals.sketches import Pointer
        from ...host.goals.dragging import PathDrag

        drag = None
        try:
            drag = PathDrag(context.scene, context.object, self.bounce)
            drag.aim(Pointer(np.array(self.location)))
            drag.wait()
            drag.accept()
        except CollideError as error:
            return self.fail(error)
        finally:
            if drag is not None:
                drag.cancel()
        if drag.miss > drag.tolerance:
            self.report({"WARNING"}, f"The nearest throw misses that place by {drag.miss:.3g} m")
        return {"FINISHED"}

    def begin(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        from ...host.goals.dragging import PathDrag

        if context.region_data is None:
            raise CollideError("Drag the path with the pointer in the 3D Viewport")
        self._drag = PathDrag(context.scene, context.object, self.bounce)
        self._pointer = Vector((event.mouse_region_x, event.mouse_region_y))
        self._dragged, self._aimed = Vector((0.0, 0.0)), Vector((0.0, 0.0))
        self._grabbed: Vector | None = None  # the pixel at which the spot was
        self._is_drag = self._is_released = False
        self._tail = arrow_of(context.scene, context.object)[0]
        self._state: object = None  # as last drawn

    def respond(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str] | None:
        drag = self._drag
        if not self._is_released and not event.type.startswith("TIMER"):
            pointer = Vector((event.mouse_region_x, event.mouse_region_y))
            self._dragged += (pointer - self._pointer) * (_PRECISION if event.shift else 1.0)
            self._pointer = pointer
            self._is_released = event.type == "RET" or (
                (event.type, event.value) == ("LEFTMOUSE", "RELEASE")
            )
            threshold = context.preferences.inputs.drag_threshold_mouse
            self._is_drag |= self._dragged.length > threshold * (_PRECISION if event.shift else 1.0)
        if self._is_released and not self._is_drag:  # a click must not cost the user a tumble
            return {"CANCELLED"}
        drag.poll()
        if drag.sketch() is None or drag.compiling:
            self.show_waiting(context)
            return None
        if self._is_drag and self._dragged != self._aimed:
            self._aim(context)
        if drag.poll() and self._is_released:
            drag.accept()
            return {"FINISHED"}
        state = drag.replies, self._aimed[:], self._is_released
        if state != self._state:
            self._state = state
            self.show(context, self._help(context))
        return None

    def paint(self) -> None:
        from ..overlay import choices

        if (sketch := self._drag.sketch()) is not None:
            tip = self._tail + Vector(sketch.velocity.tolist()) * ARROW_SECONDS
            choices.draw_drag(sketch, self._drag.whole_path, self._tail, tip)

    def close(self) -> None:
        self._drag.cancel()

    def _pixel_of_spot(self, context: bpy.types.Context) -> Vector | None:
        from bpy_extras.view3d_utils import location_3d_to_region_2d

        spot = self._drag.sketch().spot.tolist()
        return location_3d_to_region_2d(context.region, context.region_data, spot)

    def _aim(self, context: bpy.types.Context) -> None:
        """At the whole line of sight, so that a bounce slides along whatever it strikes."""
        import numpy as np

        from ...engine.goals.sketches import Pointer

        if self._grabbed is None:
            self._grabbed = self._pixel_of_spot(context) or self._pointer - self._dragged
        self._aimed = self._dragged.copy()
        sight = Sight(context.region, context.region_data, self._grabbed + self._aimed)
        eye, way = (np.array(each) for each in sight.ray())
        way /= np.linalg.norm(way)
        depth = float((self._drag.sketch().spot - eye) @ way)
        shrinks = context.region_data.is_perspective and depth > 0.0
        self._drag.aim(Pointer(eye + depth * way, way, depth if shrinks else math.inf))

    def _help(self, context: bpy.types.Context) -> str:
        if self._is_released:
            return "Finding the throw.  Esc: cancel"
        drag, pixel, note = self._drag, self._pixel_of_spot(context), ""
        if drag.is_settled and drag.miss > drag.tolerance and pixel and self._grabbed:
            is_off = (pixel - self._grabbed - self._aimed).length > _NEAR_PIXELS
            note = "No nearer throw was found.  " * is_off
        speed = math.hypot(*drag.sketch().velocity)
        return f"Speed {speed:.3g} m/s.  {note}Shift: finer.  Esc: cancel"


CLASSES = (COLLIDE_OT_drag_path,)
