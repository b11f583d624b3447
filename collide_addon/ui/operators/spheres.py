"""Adds, deletes, mirrors and exports spheres."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy_extras.io_utils import ExportHelper

from ...host.errors import CollideError
from .reports import count_of, summary_of

AXES = tuple((axis, axis, f"Along the object's {axis} axis") for axis in "XYZ")
DIRECTIONS = tuple(
    (f"{side}_{axis}", f"{source}{axis} to {target}{axis}", f"Keep the {source}{axis} side")
    for axis in "XYZ"
    for side, source, target in (("POSITIVE", "+", "-"), ("NEGATIVE", "-", "+"))
)


class SphereEdit:
    """Mix-in for an operator whose `edit` changes the active object's leaves."""

    bl_options: Any = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Needs an active object that is not linked from a library")
        return context.object is not None and context.object.library is None

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.reading import fits

        obj, settings = context.object, context.object.collide.spheres
        try:
            index = self.edit(obj, min(settings.index, len(fits.require_fit(obj).fit.leaves) - 1))
            settings.index = min(index, len(fits.require_fit(obj).fit.leaves) - 1)
        except CollideError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class COLLIDE_OT_add_sphere(SphereEdit, bpy.types.Operator):
    """Add a sphere over a gap in the cover, or beside the active sphere if there is none"""

    bl_idname = "collide.add_sphere"
    bl_label = "Add Sphere"

    def edit(self, obj: bpy.types.Object, index: int) -> int:
        from ...host.tools import sphere_edits

        return sphere_edits.add_sphere(obj, index)


class COLLIDE_OT_delete_sphere(SphereEdit, bpy.types.Operator):
    """Delete the active sphere"""

    bl_idname = "collide.delete_sphere"
    bl_label = "Delete Sphere"

    def edit(self, obj: bpy.types.Object, index: int) -> int:
        from ...host.tools import sphere_edits

        sphere_edits.delete_sphere(obj, index)
        return index


class COLLIDE_OT_mirror_sphere(SphereEdit, bpy.types.Operator):
    """Add a copy of the active sphere on the other side of the object's origin"""

    bl_idname = "collide.mirror_sphere"
    bl_label = "Mirror Sphere"

    axis: EnumProperty(name="Axis", items=AXES)

    def edit(self, obj: bpy.types.Object, index: int) -> int:
        from ...host.tools import sphere_edits

        return sphere_edits.mirror_sphere(obj, index, "XYZ".index(self.axis))


class COLLIDE_OT_symmetrise_spheres(SphereEdit, bpy.types.Operator):
    """Replace the spheres on one side of the object's origin with a mirror image of the other"""

    bl_idname = "collide.symmetrise_spheres"
    bl_label = "Symmetrise Spheres"

    direction: EnumProperty(name="Direction", items=DIRECTIONS)

    def edit(self, obj: bpy.types.Object, index: int) -> int:
        from ...host.tools import sphere_edits

        side, axis = self.direction.split("_")
        sphere_edits.symmetrise(obj, "XYZ".index(axis), side == "POSITIVE")
        return index


class COLLIDE_OT_spheres_to_objects(bpy.types.Operator):
    """Make a real object for each sphere of the selected objects, as a child that follows it"""

    bl_idname = "collide.spheres_to_objects"
    bl_label = "Spheres to Objects"
    bl_options = {"REGISTER", "UNDO"}

    level: IntProperty(
        name="Level", description="0 is the root, and -1 the leaves", default=-1, min=-1, soft_max=8
    )
    use_empties: BoolProperty(
        name="Empties", description="Make empties, scaled to the radius, instead of meshes"
    )

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.tools import sphere_export

        mesh = None if self.use_empties else sphere_export.unit_ball()
        made, problems = _for_selected(
            context, lambda obj: sphere_export.make_objects(obj, context.scene, self.level, mesh)
        )
        if mesh is not None and not made:
            bpy.data.meshes.remove(mesh)
        done = made and f"Made {count_of(sum(map(len, made)), 'sphere')}"
        return _conclude(self, done or "", problems)


class COLLIDE_OT_export_spheres(bpy.types.Operator, ExportHelper):  # type: ignore[misc]
    """Save every level of the selected objects' spheres as JSON"""

    bl_idname = "collide.export_spheres"
    bl_label = "Export Spheres"
    filename_ext = ".json"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.tools import sphere_export

        entries, problems = _for_selected(context, sphere_export.describe)
        try:
            if entries:
                path = Path(bpy.path.abspath(self.filepath))
                sphere_export.write_json(path, context.scene, entries)
        except CollideError as error:
            return _conclude(self, "", [str(error)])
        done = entries and f"Exported the spheres of {count_of(len(entries), 'object')}"
        return _conclude(self, done or "", problems)


def _for_selected(
    context: bpy.types.Context, action: Callable[[bpy.types.Object], Any]
) -> tuple[list[Any], list[str]]:
    """The results and the problems. Children that are part of a selected body are passed over."""
    from ...host.blender.dependencies import ancestors

    selected = sorted(context.selected_objects, key=lambda obj: obj.name)
    wholes = {obj for obj in selected if obj.collide.include_children}
    results, problems = [], [] if selected else ["Nothing is selected"]
    for obj in selected:
        try:
            if wholes.isdisjoint(ancestors(obj)):
                results.append(action(obj))
        except CollideError as error:
            problems.append(str(error))
    return results, problems


def _conclude(operator: bpy.types.Operator, done: str, problems: list[str]) -> set[str]:
    kind: Any = "ERROR" if not done else "WARNING" if problems else "INFO"
    operator.report({kind}, summary_of([done, *problems] if done else problems))
    return {"FINISHED" if done else "CANCELLED"}


CLASSES = (
    COLLIDE_OT_add_sphere,
    COLLIDE_OT_delete_sphere,
    COLLIDE_OT_mirror_sphere,
    COLLIDE_OT_symmetrise_spheres,
    COLLIDE_OT_spheres_to_objects,
    COLLIDE_OT_export_spheres,
)
