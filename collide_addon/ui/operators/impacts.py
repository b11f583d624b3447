"""Sounds, markers, values and tables from the impacts, as `scene.collide.impacts` filters them."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ...host.errors import CollideError
from .reports import count_of, summary_of
from .waiting import Task, Waiting


class ImpactOutput(Waiting):
    """Mix-in that waits for the simulation. The operator gives `make`."""

    activity = "Simulating"

    def make(self, scene: bpy.types.Scene) -> str:
        """Replaces the output, and says what it has made."""
        raise NotImplementedError

    def start(self, context: bpy.types.Context) -> Task:
        from ...host.live.simulating import SimulationTask

        return SimulationTask(context.scene)

    def conclude(self, task: Any) -> set[str]:
        try:
            self.report({"INFO"}, self.make(task.scene()))
        except CollideError as error:
            return self._fail(error)
        return {"FINISHED"}


class COLLIDE_OT_impact_sounds(ImpactOutput, bpy.types.Operator):
    """Put a sound strip in the sequencer at each impact, louder for harder ones"""

    bl_idname = "collide.impact_sounds"
    bl_label = "Add Sound Strips"

    def make(self, scene: bpy.types.Scene) -> str:
        from ...host.impacts.sounds import add_sounds

        return f"Added {count_of(add_sounds(scene), 'sound strip')}"


class COLLIDE_OT_impact_markers(ImpactOutput, bpy.types.Operator):
    """Put a marker on the timeline at each impact"""

    bl_idname = "collide.impact_markers"
    bl_label = "Add Markers"

    def make(self, scene: bpy.types.Scene) -> str:
        from ...host.impacts.markers import add_markers

        return f"Added {count_of(add_markers(scene), 'marker')}"


class COLLIDE_OT_impact_values(ImpactOutput, bpy.types.Operator):
    bl_idname = "collide.impact_values"
    bl_label = "Key Impact Values"
    bl_description = (
        "Key a value from 0 to 1 that jumps when an object is hit. A material reads it with an "
        "Attribute node of type Object, named collide_impact"
    )

    def make(self, scene: bpy.types.Scene) -> str:
        from ...host.impacts.values import add_values

        count, left_out = add_values(scene)
        if left_out:
            reason = "is linked, overridden or in NLA Tweak Mode, and gets no impact value"
            self.report({"WARNING"}, summary_of([f"{name} {reason}" for name in left_out]))
        return f"Keyed collide_impact on {count_of(count, 'object')}"


class COLLIDE_OT_export_impacts(ImpactOutput, bpy.types.Operator):
    """Write the impacts to a file: CSV, or JSON if its name ends in .json"""

    bl_idname = "collide.export_impacts"
    bl_label = "Export Impacts"
    bl_options = set()

    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.csv;*.json", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> Any:
        self.filepath = self.filepath or "impacts.csv"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        """The file browser was closed, before any work began."""

    def make(self, scene: bpy.types.Scene) -> str:
        from ...host.impacts.table import write_table

        path = Path(bpy.path.abspath(self.filepath))
        return f"Wrote {count_of(write_table(scene, path), 'impact')} to {path}"


class COLLIDE_OT_clear_impacts(bpy.types.Operator):
    """Remove the sound strips, markers and values that were made from impacts"""

    bl_idname = "collide.clear_impacts"
    bl_label = "Clear Impact Outputs"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.impacts import markers, sounds, values

        sounds.remove_sounds(context.scene)
        markers.remove_markers(context.scene)
        values.remove_values(context.scene)
        return {"FINISHED"}


CLASSES = (
    COLLIDE_OT_impact_sounds,
    COLLIDE_OT_impact_markers,
    COLLIDE_OT_impact_values,
    COLLIDE_OT_export_impacts,
    COLLIDE_OT_clear_impacts,
)
