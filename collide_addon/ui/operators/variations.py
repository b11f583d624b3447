"""Draws outcomes near the present one, of which a click picks one."""

from typing import Any

import bpy
from bpy.props import FloatProperty, IntProperty

from ...host.errors import CollideError
from .pick_face import thrown_bodies
from .viewport_tool import Sight, ViewportTool, is_click, sight_of

_REACH_PIXELS = 20.0
_SPREADS = {"UP_ARROW": 2.0, "DOWN_ARROW": 0.5}
_HELP = "Click a path.  R: others.  Up, Down: wider, narrower ({:.3g}%).  Esc: cancel"


class COLLIDE_OT_variations(ViewportTool, bpy.types.Operator):
    """Draw the paths of throws near the selected bodies' own, and click the one to keep"""

    bl_idname = "collide.variations"
    bl_label = "Variations"
    bl_options = {"UNDO"}

    count: IntProperty(name="Count", description="How many to draw", default=12, min=1, max=64)
    spread: FloatProperty(
        name="Spread",
        description="The share by which velocity and spin differ from the present ones",
        default=0.25,
        min=0.001,
        max=1.6,
    )
    seed: IntProperty(name="Seed", description="Another seed gives other throws", min=0)
    index: IntProperty(name="Index", description="The one that a script keeps, from 0", min=0)

    def _start(self, context: bpy.types.Context) -> None:
        from ...host.goals.tasks import Variations

        self._fan: Any = None
        bodies = thrown_bodies(context)
        self._task = Variations(context.scene, bodies, self.count, self.spread, self.seed)

    def execute(self, context: bpy.types.Context) -> Any:
        if self.index >= self.count:
            return self.fail(f"There is no variation {self.index}: they are 0 to {self.count - 1}")
        try:
            self._start(context)
            self._task.wait()
            self._task.apply(self._task.answers[self.index])
        except CollideError as error:
            return self.fail(error)
        return {"FINISHED"}

    def begin(self, context: bpy.types.Context, _event: bpy.types.Event) -> None:
        self._start(context)

    def respond(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str] | None:
        from ..overlay.choices import Fan

        if event.value == "PRESS" and event.type in ("R", *_SPREADS):
            self.seed += event.type == "R"
            self.spread *= _SPREADS.get(event.type, 1.0)
            self.close()
            self._start(context)
        if self._fan is None:
            if not self._task.poll():
                self.show_waiting(context)
                return None
            self._fan = Fan(self._task.answers, self._outlines(context))
            self.show(context, _HELP.format(100.0 * self.spread))
        elif event.type == "MOUSEMOVE" or is_click(event):
            if (hovered := self._under(sight_of(context, event))) != self._fan.hovered:
                self._fan.hovered = hovered
                self.show(context, self._hint)
            if is_click(event) and hovered is not None:
                self.index = hovered
                self._task.apply(self._task.answers[hovered])
                return {"FINISHED"}
        return None

    def paint(self) -> None:
        if self._fan is not None:
            self._fan.draw()

    def close(self) -> None:
        self._task.cancel()

    def _outlines(self, context: bpy.types.Context) -> Any:
        from ...host.goals.choosing import outlines_of
        from ...host.live import sessions

        result = sessions.wait(context.scene, self._task.frame_start)
        return outlines_of(result, self._task.goals["body"].tolist())

    def _under(self, sight: Sight | None) -> int | None:
        import numpy as np

        from ...host.goals.choosing import nearest_path
        from ..overlay.lines import interface_scale

        if sight is None:
            return None
        x, y = sight.region.width / 2.0, sight.region.height / 2.0
        viewport = np.array([[x, 0.0, 0.0, x], [0.0, y, 0.0, y], [0.0, 0.0, 0.0, 1.0]])
        to_pixels = viewport @ np.array(sight.view.perspective_matrix)
        reach = _REACH_PIXELS * interface_scale()
        return nearest_path(self._fan.segments, to_pixels, sight.pixel[:], reach)


CLASSES = (COLLIDE_OT_variations,)
