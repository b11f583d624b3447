"""Bake and Clear Bake.

From a button they take the panel's settings. From a script they take only their arguments, so a
plain call always means the whole scene.
"""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty

from ..properties.outputs import FIRST_FRAME, LAST_FRAME, ONLY_SELECTED, SUBFRAMES, TOLERANCE
from .reports import count_of, summary_of
from .waiting import Task, Waiting


class COLLIDE_OT_bake(Waiting, bpy.types.Operator):
    """Turn the simulation into keyframes, which export and play without the add-on"""

    bl_idname = "collide.bake"
    bl_label = "Bake"

    only_selected: BoolProperty(**ONLY_SELECTED, options={"SKIP_SAVE"})
    frame_start: IntProperty(**FIRST_FRAME, options={"SKIP_SAVE"})
    frame_end: IntProperty(**LAST_FRAME, options={"SKIP_SAVE"})
    subframes: BoolProperty(**SUBFRAMES, options={"SKIP_SAVE"})
    tolerance: FloatProperty(**TOLERANCE, options={"SKIP_SAVE"})

    @property
    def activity(self) -> str:
        return self._task.activity

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        settings = context.scene.collide.bake
        names = ["only_selected", "subframes"]
        names += ["frame_start", "frame_end"] * settings.use_range
        names += ["tolerance"] * settings.use_reduction
        for name in names:
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(settings, name))
        return super().invoke(context, event)

    def start(self, context: bpy.types.Context) -> Task:
        from ...host.baking.task import BakeOptions, BakeTask

        first, last = (
            getattr(self, name) if self.properties.is_property_set(name) else None
            for name in ("frame_start", "frame_end")
        )
        objects = context.selected_objects if self.only_selected else None
        options = BakeOptions(first, last, self.subframes, self.tolerance)
        return BakeTask(context.scene, options, objects)

    def conclude(self, task: Any) -> set[str]:
        _report(self, f"Baked {count_of(len(task.baked), 'object')}", task.notes)
        return {"FINISHED"}


class COLLIDE_OT_clear_bake(bpy.types.Operator):
    """Remove the baked keyframes, and give the objects their own animation back"""

    bl_idname = "collide.clear_bake"
    bl_label = "Clear Bake"
    bl_options = {"UNDO"}

    only_selected: BoolProperty(**ONLY_SELECTED, options={"SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> Any:
        if not self.properties.is_property_set("only_selected"):
            self.only_selected = context.scene.collide.bake.only_selected
        return self.execute(context)

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.baking.task import clear_bake

        objects = context.selected_objects if self.only_selected else context.scene.objects
        count, notes = clear_bake(context.scene, objects)
        if count:
            _report(self, f"Cleared the bake of {count_of(count, 'object')}", notes)
        elif notes:
            self.report({"ERROR"}, summary_of([note.text for note in notes]))
        else:
            self.report({"INFO"}, f"Nothing {'selected ' * self.only_selected}is baked")
        return {"FINISHED"} if count else {"CANCELLED"}


def _report(operator: bpy.types.Operator, outcome: str, notes: list[Any]) -> None:
    if notes:
        operator.report({"WARNING"}, summary_of([outcome, *(note.text for note in notes)]))
    else:
        operator.report({"INFO"}, outcome)


CLASSES = (COLLIDE_OT_bake, COLLIDE_OT_clear_bake)
