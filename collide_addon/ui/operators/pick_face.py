"""Click a face, and the body is thrown so that it ends up on top."""

from typing import Any

import bpy
from bpy.props import FloatVectorProperty, StringProperty

from ...host.errors import CollideError
from .goals import Searching
from .viewport_tool import ViewportTool, is_click, sight_of
from .waiting import Task

_HELP = "Click the face that is to end up on top.  Esc: cancel"


def thrown_bodies(context: bpy.types.Context) -> list[bpy.types.Object]:
    from ...host.inspection.paths import MOST_BODIES
    from ...host.reading.changes import role_of

    dynamic = (obj for obj in context.selected_objects if role_of(obj) == "DYNAMIC")
    if not (bodies := [obj for obj in dynamic if not obj.collide.use_instances]):
        raise CollideError("Select one or more dynamic bodies that are not crowds")
    if len(bodies) > MOST_BODIES:
        raise CollideError(f"{len(bodies):,} bodies are selected; the limit is {MOST_BODIES}")
    return bodies


class COLLIDE_OT_turn_up(Searching, bpy.types.Operator):
    """Give a body the goal of resting with a side up, and find the throw"""

    bl_idname = "collide.turn_up"
    bl_label = "Turn Face Up"
    bl_options = {"UNDO", "INTERNAL"}

    up: FloatVectorProperty(
        name="Up", description="The side's normal, in the object's axes", default=(0.0, 0.0, 1.0)
    )
    body: StringProperty(
        name="Body", description="Its name, if it is not the active object", options={"SKIP_SAVE"}
    )

    def start(self, context: bpy.types.Context) -> Task:
        from ...host.goals.faces import TurningUp

        obj = context.scene.objects.get(self.body) if self.body else context.object
        if obj is None:
            raise CollideError(f"The scene has no {self.body or 'active object'}")
        others = context.selected_objects
        return TurningUp(context.scene, obj, self.up, others, self.seed, self.effort)


class COLLIDE_OT_pick_face(ViewportTool, bpy.types.Operator):
    """Click a face of a selected body, and its throw changes so that this face ends up on top"""

    bl_idname = "collide.pick_face"
    bl_label = "Pick Face"

    def begin(self, context: bpy.types.Context, _event: bpy.types.Event) -> None:
        from ...host.goals import wishes
        from ...host.live import sessions

        self._bodies = thrown_bodies(context)
        for obj in self._bodies:
            wishes.check_body(obj, is_thrown=obj.collide.goal.thrown is None)
        sessions.retry(context.scene)
        self._sides: dict[bpy.types.Object, Any] = {}
        self._result: Any = None
        self._side: Any = None  # under the pointer
        self._owner: Any = None

    def respond(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str] | None:
        from ...host.blender.timeline import timeline_of
        from ...host.live import sessions

        if self._result is None:
            self._result = sessions.poll(context.scene, timeline_of(context.scene).start)
            if self._result is None:
                self.show_waiting(context)
                return None
        elif event.type != "MOUSEMOVE" and not is_click(event):
            return None
        was_over = self._side is not None
        self._hover(context, event)
        if was_over or self._side or self._hint != _HELP:
            self.show(context, _HELP)
        if not is_click(event) or self._side is None:
            return None
        try:  # it runs on after this one, and makes the undo step
            bpy.ops.collide.turn_up("INVOKE_DEFAULT", True, up=self._side.up, body=self._owner.name)
        except RuntimeError as error:
            return self.fail(str(error).removeprefix("Error: ").strip())
        return {"FINISHED"}

    def paint(self) -> None:
        from ..overlay import choices

        if self._side is not None:
            choices.draw_side(self._side)

    def _hover(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        from ...host.goals.faces import Sides

        self._side = self._owner = None
        if (sight := sight_of(context, event)) is None:
            return
        for obj in self._bodies:
            if obj not in self._sides:
                self._sides[obj] = Sides(self._result, obj)
            side = self._sides[obj].under(obj, *sight.ray())
            if side and (self._side is None or side.distance < self._side.distance):
                self._side, self._owner = side, obj


CLASSES = (COLLIDE_OT_turn_up, COLLIDE_OT_pick_face)
