"""Shatter, Unshatter and Hide Cracks.

From its button, Shatter takes the panel's settings. From a script it takes only its arguments.
"""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty

from ...host.errors import CollideError
from ..properties.shatter import SETTINGS
from .reports import count_of, report_outcome, summary_of
from .selecting import select_only
from .waiting import Task, Waiting


class _InObjectMode:
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Switch to Object Mode first")
        return context.mode == "OBJECT"


class COLLIDE_OT_shatter(_InObjectMode, Waiting, bpy.types.Operator):
    """Cut the selected objects into glued pieces. The originals are kept, hidden"""

    bl_idname = "collide.shatter"
    bl_label = "Shatter"
    activity = "Shattering"

    __annotations__ = {
        name: kind(**rest, options={"SKIP_SAVE"}) for name, (kind, rest) in SETTINGS.items()
    }

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        for name in SETTINGS:
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(context.scene.collide.shatter, name))
        return super().invoke(context, event)

    def start(self, context: bpy.types.Context) -> Task:
        from ...host.tools.shattering.task import Options, ShatterTask

        options = Options(**{name: getattr(self, name) for name in SETTINGS})
        return ShatterTask(context.scene, context.selected_objects, options)

    def conclude(self, task: Any) -> set[str]:
        if not task.pieces:
            return self._fail(summary_of(task.problems))
        select_only(task.pieces)
        done = f"Made {count_of(len(task.pieces), 'piece')}"
        self.report({"WARNING" if task.problems else "INFO"}, summary_of([done, *task.problems]))
        return {"FINISHED"}


class COLLIDE_OT_unshatter(_InObjectMode, bpy.types.Operator):
    """Delete all pieces of what the selected ones were cut from, and bring that back"""

    bl_idname = "collide.unshatter"
    bl_label = "Unshatter"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.live import sessions
        from ...host.tools.shattering.unshattering import unshatter

        with sessions.suspended(context.scene):
            done, problems = _for_originals(context, lambda obj: unshatter(context.scene, obj))
        if done:
            select_only(done)
        return report_outcome(self, "Brought back", len(done), problems)


class COLLIDE_OT_hide_cracks(_InObjectMode, bpy.types.Operator):
    """Leave the inner faces of shut cracks out of renders, as glass and other clear things need"""

    bl_idname = "collide.hide_cracks"
    bl_label = "Hide Cracks"
    bl_options = {"UNDO"}

    hide: BoolProperty(
        name="Hide",
        description="When off, the pieces render as they are",
        default=True,
        options={"SKIP_SAVE"},
    )

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.tools.shattering import sealing

        done, problems = _for_originals(context, sealing.seal if self.hide else sealing.unseal)
        verb = "Hid the cracks of" if self.hide else "Showed the cracks of"
        return report_outcome(self, verb, len(done), problems)


def _for_originals(
    context: bpy.types.Context, act: Callable[[bpy.types.Object], None]
) -> tuple[list[bpy.types.Object], list[str]]:
    """Gives the originals on which it worked, and the problems."""
    from ...host.tools.shattering import records
    from ...host.tools.shattering.unshattering import originals_of

    chosen = context.selected_objects
    orphans = [obj for obj in chosen if records.is_shard(obj) and not records.original_of(obj)]
    done, problems = [], [f"The original of {obj.name} has been deleted" for obj in orphans[:1]]
    for original in originals_of(chosen):
        try:
            act(original)
            done.append(original)
        except CollideError as error:
            problems.append(str(error))
    return done, problems or ([] if done else ["Select a piece of something shattered"])


CLASSES = (COLLIDE_OT_shatter, COLLIDE_OT_unshatter, COLLIDE_OT_hide_cracks)
