"""Settle."""

from typing import Any

import bpy
from bpy.props import FloatProperty

from ...host.errors import CollideError
from .reports import report_outcome
from .waiting import Task, Waiting


class COLLIDE_OT_settle(Waiting, bpy.types.Operator):
    """Drop the selected bodies, and keep the poses in which they come to rest as their start"""

    bl_idname = "collide.settle"
    bl_label = "Settle"
    activity = "Settling"

    seconds: FloatProperty(
        name="Seconds",
        description="The longest time to let the bodies move",
        default=20.0,
        min=0.1,
        max=3600.0,
    )

    def start(self, context: bpy.types.Context) -> Task:
        from ...host.tools.settle import SettleTask

        bodies = [obj for obj in context.selected_objects if obj.collide.role == "DYNAMIC"]
        if not bodies:
            raise CollideError("Select one or more dynamic bodies")
        return SettleTask(context.scene, bodies, self.seconds)

    def conclude(self, task: Any) -> set[str]:
        return report_outcome(self, "Settled", len(task.settled), task.problems)


CLASSES = (COLLIDE_OT_settle,)
