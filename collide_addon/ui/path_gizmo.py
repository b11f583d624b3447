"""The handles on the bounces and the end of the active body's predicted path."""

from __future__ import annotations

from typing import Any

import bpy
from mathutils import Matrix, Vector

from .gizmo import COLLIDE_GGT_velocity
from .operators.aim import arrow_of
from .operators.viewport_tool import is_running
from .overlay.colours import IMPACT, PATH

_APART_PIXELS = 14.0  # a handle that is nearer to another is left out
_READING_SECONDS = 0.01  # in one redraw


class COLLIDE_GGT_path(bpy.types.GizmoGroup):
    bl_label = "Path Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return COLLIDE_GGT_velocity.poll(context) and context.scene.collide.display.show_paths

    def setup(self, _context: bpy.types.Context) -> None:
        from ..host.goals.dragging import MOST_BOUNCES

        for bounce in range(MOST_BOUNCES + 1):
            handle = self.gizmos.new("GIZMO_GT_button_2d")
            handle.target_set_operator("collide.drag_path").bounce = bounce
            handle.icon, handle.draw_options = "BLANK1", {"BACKDROP", "OUTLINE"}
            handle.color, handle.alpha = (IMPACT if bounce else PATH)[:3], 0.9
            handle.color_highlight, handle.alpha_highlight = (1.0, 1.0, 1.0), 1.0
            handle.scale_basis = 0.11

    def draw_prepare(self, context: bpy.types.Context) -> None:
        from bpy_extras.view3d_utils import location_3d_to_region_2d

        from ..host.goals.dragging import spots_of
        from .overlay.lines import interface_scale

        def pixel_of(point: Any) -> Vector | None:
            return location_3d_to_region_2d(context.region, context.region_data, Vector(point))

        scene, obj, apart = context.scene, context.object, _APART_PIXELS * interface_scale()
        spots = {} if is_running() else spots_of(scene, obj, _READING_SECONDS)
        taken = [pixel_of(arrow_of(scene, obj)[1])]
        for bounce, handle in enumerate(self.gizmos):
            if handle.is_modal:
                continue
            pixel = pixel_of(spots[bounce]) if bounce in spots else None
            handle.hide = not pixel or any((pixel - each).length < apart for each in taken if each)
            if not handle.hide:
                handle.matrix_basis = Matrix.Translation(spots[bounce].tolist())
                taken.append(pixel)


CLASSES = (COLLIDE_GGT_path,)
