"""Operators that draw in the viewport and follow the pointer, and change nothing until they end."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
from mathutils import Vector

from ...host.errors import CollideError
from .waiting import Waiting

_POLL_SECONDS = 0.015
# The view may be moved meanwhile. Other keys are held back, since they could edit the scene.
_PASSED = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "MOUSEROTATE", "NDOF", "NUMPAD", "TIMER", "WINDOW")
_running: list[ViewportTool] = []


class Sight(NamedTuple):
    """A pointer over a 3D view."""

    region: bpy.types.Region
    view: bpy.types.RegionView3D
    pixel: Vector

    def ray(self) -> tuple[Vector, Vector]:
        from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d

        place = self.region, self.view, self.pixel[:]
        return region_2d_to_origin_3d(*place), region_2d_to_vector_3d(*place)


def sight_of(context: bpy.types.Context, event: bpy.types.Event) -> Sight | None:
    """Of whichever view is under the pointer, since a tool may start from a panel or a menu."""
    for area in context.screen.areas:
        for region in area.regions if area.type == "VIEW_3D" else ():
            x, y = event.mouse_x - region.x, event.mouse_y - region.y
            if region.type == "WINDOW" and 0 <= x < region.width and 0 <= y < region.height:
                return Sight(region, region.data, Vector((x, y)))
    return None


class ViewportTool:
    """Mix-in. The operator gives `begin`, `respond`, `paint` and `close`."""

    def begin(self, context: bpy.types.Context, event: bpy.types.Event) -> None:
        raise NotImplementedError

    def respond(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str] | None:
        """Gives the operator's result, or None to go on."""
        raise NotImplementedError

    def paint(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Stops any work."""

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        if Waiting.progress or _running:
            return self.fail("Collide is busy. Wait, or press Esc to cancel")
        if not any(area.type == "VIEW_3D" for area in _areas(context)):
            return self.fail(f"{self.bl_label} needs a 3D Viewport")
        try:
            self.begin(context, event)
        except CollideError as error:
            return self.fail(error)
        manager, self._hint = context.window_manager, ""
        self._timer = manager.event_timer_add(_POLL_SECONDS, window=context.window)
        self._painter = bpy.types.SpaceView3D.draw_handler_add(
            self.paint, (), "WINDOW", "POST_VIEW"
        )
        _running.append(self)
        manager.modal_handler_add(self)  # type: ignore[arg-type]
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        outcome: set[str] | None = {"CANCELLED"}
        try:
            if event.type not in ("ESC", "RIGHTMOUSE") or event.value != "PRESS":
                outcome = self.respond(context, event)
        except CollideError as error:
            self.fail(error)
        finally:
            if outcome:
                self.cancel(context)
        is_orbit = event.alt and context.preferences.inputs.use_mouse_emulate_3_button
        is_passed = event.type.startswith(_PASSED) or (is_orbit and event.type == "LEFTMOUSE")
        return outcome or {"PASS_THROUGH" if is_passed else "RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        _running.remove(self)
        self.close()
        context.window_manager.event_timer_remove(self._timer)
        bpy.types.SpaceView3D.draw_handler_remove(self._painter, "WINDOW")
        self.show(context, None)

    def show(self, context: bpy.types.Context, hint: str | None) -> None:
        """Puts the text into the views' headers, and has them drawn again."""
        self._hint = hint
        for area in _areas(context):
            if area.type == "VIEW_3D":
                area.header_text_set(hint)
                area.tag_redraw()

    def show_waiting(self, context: bpy.types.Context) -> None:
        from ...host.workers import processes

        hint = "Simulating.  Esc: cancel"
        if processes.is_compiling():
            hint = f"{processes.compiling_text()}.  Esc: cancel"
        if hint != self._hint:
            self.show(context, hint)

    def fail(self, reason: object) -> set[str]:
        self.report({"ERROR"}, str(reason))
        return {"CANCELLED"}


def is_running() -> bool:
    return bool(_running)


def is_click(event: bpy.types.Event) -> bool:
    return (event.type, event.value) == ("LEFTMOUSE", "PRESS") and not event.alt


def _areas(context: bpy.types.Context) -> Any:
    return context.screen.areas if context.screen else ()


def register() -> None:
    _running.clear()


def unregister() -> None:
    """Blender drops a running operator without telling it when its class goes."""
    for tool in _running[:]:
        tool.cancel(bpy.context)
