"""Fit Spheres."""

from typing import TYPE_CHECKING, Any, cast

import bpy
from bpy.props import FloatProperty, IntProperty

from ...host.errors import CollideError
from ..properties.body import MAX_SPHERES, TOLERANCE
from .reports import report_outcome
from .set_up import can_be_body
from .waiting import Task, Waiting

if TYPE_CHECKING:
    from ...host.reading.fits import FitTask


class COLLIDE_OT_fit(Waiting, bpy.types.Operator):
    """Fit spheres to the selected objects, and make those without a role dynamic"""

    bl_idname = "collide.fit"
    bl_label = "Fit Spheres"
    activity = "Fitting"

    max_spheres: IntProperty(**MAX_SPHERES, options={"SKIP_SAVE"})
    tolerance: FloatProperty(**TOLERANCE, options={"SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        """From the window, the values are those that the panel shows."""
        for name in ("max_spheres", "tolerance"):
            if context.object and not self.properties.is_property_set(name):
                setattr(self, name, getattr(context.object.collide, name))
        outcome = super().invoke(context, event)
        if "RUNNING_MODAL" in outcome:
            cast("FitTask", self._task).enlist()
        return outcome

    def start(self, context: bpy.types.Context) -> Task:
        from ...host.reading import changes, fits

        if not context.selected_objects:
            raise CollideError("Nothing is selected. Select the objects to fit")
        # Joints' empties get caught in a selection of their bodies.
        chosen = [
            obj for obj in context.selected_objects if can_be_body(obj) or not changes.is_joint(obj)
        ]
        return fits.fit_objects(
            chosen or context.selected_objects, self.max_spheres, self.tolerance
        )

    def conclude(self, task: Any) -> set[str]:
        return report_outcome(self, "Fitted", len(task.fitted), task.problems)


class COLLIDE_OT_retry(bpy.types.Operator):
    """Start the simulation again after an error"""

    bl_idname = "collide.retry"
    bl_label = "Try Again"

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.live import sessions

        sessions.retry(context.scene)
        return {"FINISHED"}


CLASSES = (COLLIDE_OT_fit, COLLIDE_OT_retry)
