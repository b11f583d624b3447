"""The tools in Object > Collide, which is also where F3 finds them."""

from __future__ import annotations

import bpy

from .operators.crowds import MODES


class COLLIDE_MT_object(bpy.types.Menu):
    bl_label = "Collide"

    def draw(self, _context: bpy.types.Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        layout.operator("collide.set_role", text="Make Dynamic", icon="PHYSICS").role = "DYNAMIC"
        layout.operator("collide.set_role", text="Make Collider").role = "COLLIDER"
        layout.operator("collide.set_role", text="Remove Role").role = "NONE"
        layout.operator("collide.fit", icon="SPHERE")
        layout.operator_menu_enum("collide.apply_material", "material")
        layout.operator("collide.copy_settings")
        layout.separator()
        for menu in _SUBMENUS:
            layout.menu(menu.__name__)
        layout.separator()
        layout.operator("collide.bake", icon="KEYINGSET")
        layout.operator("collide.clear_bake")
        layout.separator()
        layout.operator("collide.convert_rigid_bodies")


class _Operators:
    """Mix-in for a menu that lists groups of operators."""

    groups: tuple[tuple[str, ...], ...]
    layout: bpy.types.UILayout

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.operator_context = "INVOKE_REGION_WIN"
        for number, group in enumerate(self.groups):
            if number:
                self.layout.separator()
            for name in group:
                self.layout.operator(f"collide.{name}")


class COLLIDE_MT_start(_Operators, bpy.types.Menu):
    bl_label = "Start"
    groups = (
        ("randomise", "burst", "settle"),
        ("reach_goals", "land_as_arranged"),
        ("pick_face", "variations"),
    )


class COLLIDE_MT_breaking(_Operators, bpy.types.Menu):
    bl_label = "Breaking"
    groups = (
        ("shatter", "unshatter", "hide_cracks", "split_into_bodies"),
        ("glue", "unglue", "select_glued", "add_dust"),
    )


class COLLIDE_MT_joints(bpy.types.Menu):
    bl_label = "Joints"

    def draw(self, _context: bpy.types.Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        layout.operator_menu_enum("collide.add_joint", "type")
        layout.operator_menu_enum("collide.connect", "type")
        layout.operator("collide.add_chain").style = "LINKS"
        layout.operator("collide.add_chain", text="Add Rope").style = "ROPE"
        layout.separator()
        layout.operator("collide.copy_joint")
        layout.operator("collide.select_joints")
        layout.separator()
        layout.operator("collide.add_ragdoll")
        layout.operator("collide.remove_ragdoll")


class COLLIDE_MT_copies(bpy.types.Menu):
    bl_label = "Copies"

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.operator_context = "INVOKE_REGION_WIN"
        for mode, label, *_ in MODES:
            self.layout.operator("collide.add_crowd", text=label).mode = mode
        self.layout.separator()
        self.layout.operator("collide.add_emitter")


class COLLIDE_MT_outputs(_Operators, bpy.types.Menu):
    bl_label = "Output"
    groups = (
        ("impact_sounds", "impact_values", "impact_markers", "export_impacts", "clear_impacts"),
        ("spheres_to_objects", "export_spheres"),
    )


_SUBMENUS = (
    COLLIDE_MT_start,
    COLLIDE_MT_joints,
    COLLIDE_MT_breaking,
    COLLIDE_MT_copies,
    COLLIDE_MT_outputs,
)
CLASSES = (*_SUBMENUS, COLLIDE_MT_object)


def _draw_in_object_menu(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.separator()
    menu.layout.menu(COLLIDE_MT_object.__name__, icon="PHYSICS")


def register() -> None:
    bpy.types.VIEW3D_MT_object.append(_draw_in_object_menu)  # type: ignore[arg-type]


def unregister() -> None:
    bpy.types.VIEW3D_MT_object.remove(_draw_in_object_menu)  # type: ignore[arg-type]
