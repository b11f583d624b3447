"""Picks, moves and resizes spheres in the viewport."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy
from mathutils import Vector

from ..host.errors import CollideError
from .properties.spheres import active_leaf

_PRECISION = 0.1


def is_editing(context: bpy.types.Context) -> bool:
    obj = context.object
    return bool(
        obj
        and obj.collide.spheres.use_viewport
        and obj.collide.role != "NONE"
        and obj.library is None
        and context.mode == "OBJECT"
        and obj.select_get()
        and active_leaf(obj)[0]
    )


class COLLIDE_OT_drag_sphere(bpy.types.Operator):
    """Click to pick a sphere. Drag it or an arrow to move it, and its outline to resize it"""

    bl_idname = "collide.drag_sphere"
    bl_label = "Edit Sphere"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}

    dragged: ClassVar[Any] = None  # the sphere in the world; the fit changes only on release

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.region_data is not None and is_editing(context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        from .sphere_handles import Handles

        self._start = Vector((event.mouse_region_x, event.mouse_region_y))
        self._pointer, self._end = self._start.copy(), self._start.copy()
        self._handles = Handles(context)
        self._hit = self._handles.at(self._start)
        if self._hit is None:
            return {"PASS_THROUGH"}
        context.object.collide.spheres.index = self._hit.leaf
        context.window_manager.modal_handler_add(self)
        context.area.tag_redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        pointer = Vector((event.mouse_region_x, event.mouse_region_y))
        self._end += (pointer - self._pointer) * (_PRECISION if event.shift else 1.0)
        self._pointer = pointer
        threshold = context.preferences.inputs.drag_threshold_mouse
        if self.dragged is not None or (pointer - self._start).length > threshold:
            type(self).dragged = self._follow()
            context.area.header_text_set("Shift: finer.  Esc: cancel")
            context.area.tag_redraw()
        if (event.type, event.value) != ("LEFTMOUSE", "RELEASE"):
            return {"RUNNING_MODAL"}
        try:
            if self.dragged is not None:
                self._store(context.object)
        except CollideError as error:
            self.report({"ERROR"}, str(error))
        finally:
            self.cancel(context)
        return {"FINISHED"}

    def cancel(self, context: bpy.types.Context) -> None:
        type(self).dragged = None
        context.area.header_text_set(None)
        context.area.tag_redraw()

    def _follow(self) -> tuple[float, ...]:
        from .sphere_handles import BODY, OUTLINE

        handles, (index, part) = self._handles, self._hit
        centre, radius = Vector(handles.spheres[index, :3]), handles.spheres[index, 3]  # type: ignore[arg-type]
        before, after = (handles.point_under(pixel, centre) for pixel in (self._start, self._end))
        if part == OUTLINE:
            return (*centre[:], radius * (after - centre).length / (before - centre).length)
        if part == BODY:
            return (*(centre + after - before)[:], radius)
        return (*(centre + handles.slide(centre, part, self._start, self._end))[:], radius)

    def _store(self, obj: bpy.types.Object) -> None:
        from ..host.tools import sphere_edits
        from .sphere_handles import OUTLINE

        (*centre, radius), (index, part) = self.dragged, self._hit
        if part == OUTLINE:
            bare = (radius - obj.collide.margin) / (obj.collide.radius_scale or 1.0)
            sphere_edits.set_sphere(obj, index, radius=bare)
        else:
            sphere_edits.set_sphere(obj, index, obj.matrix_world.inverted_safe() @ Vector(centre))  # type: ignore[arg-type]


class COLLIDE_GT_sphere(bpy.types.Gizmo):
    """One gizmo for all the spheres and handles, since Blender's own cannot hit-test thousands."""

    bl_idname = "COLLIDE_GT_sphere"
    __slots__ = ("hovered",)

    def setup(self) -> None:
        self.hovered: Any = None

    def test_select(self, context: bpy.types.Context, location: Any) -> int:
        from .sphere_handles import Handles

        hovered = Handles(context).at(Vector(location)) if is_editing(context) else None
        if hovered != self.hovered:
            self.hovered = hovered
            context.region.tag_redraw()
        return -1 if hovered is None else 0

    def draw(self, context: bpy.types.Context) -> None:
        from .sphere_handles import Handles

        if is_editing(context):
            handles = Handles(context)
            sphere = COLLIDE_OT_drag_sphere.dragged or handles.spheres[handles.active]
            is_valid = self.hovered and self.hovered.leaf < len(handles.spheres)
            handles.draw(sphere, self.hovered if is_valid and self.is_highlight else None)


class COLLIDE_GGT_spheres(bpy.types.GizmoGroup):
    bl_label = "Edit Spheres"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_editing(context)

    def setup(self, _context: bpy.types.Context) -> None:
        gizmo = self.gizmos.new(COLLIDE_GT_sphere.bl_idname)
        gizmo.target_set_operator(COLLIDE_OT_drag_sphere.bl_idname)
        gizmo.use_draw_modal = True


CLASSES = (COLLIDE_OT_drag_sphere, COLLIDE_GT_sphere, COLLIDE_GGT_spheres)
