"""The handle at the tip of the active body's velocity arrow."""

from __future__ import annotations

import bpy
from mathutils import Matrix

from .operators.aim import aimed_body, arrow_of
from .overlay.colours import VELOCITY


class COLLIDE_GGT_velocity(bpy.types.GizmoGroup):
    bl_label = "Start Velocity"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        obj = aimed_body(context)
        return bool(
            obj
            and context.mode == "OBJECT"
            and obj.select_get()
            and not obj.collide.spheres.use_viewport
            and context.scene.collide.display.show_gizmo
        )

    def setup(self, _context: bpy.types.Context) -> None:
        handle = self.gizmos.new("GIZMO_GT_button_2d")
        handle.target_set_operator("collide.aim")
        handle.icon = "BLANK1"  # Blender crashes on a button with neither an icon nor a shape
        handle.draw_options = {"BACKDROP", "OUTLINE"}
        handle.color, handle.alpha = VELOCITY[:3], 0.9
        handle.color_highlight, handle.alpha_highlight = (1.0, 1.0, 1.0), 1.0
        handle.scale_basis = 0.11
        handle.use_draw_modal = True

    def draw_prepare(self, context: bpy.types.Context) -> None:
        _, tip = arrow_of(context.scene, context.object)
        self.gizmos[0].matrix_basis = Matrix.Translation(tip)  # type: ignore[arg-type]


CLASSES = (COLLIDE_GGT_velocity,)
