"""Split into Bodies."""

from typing import Any

import bpy

from .reports import count_of, summary_of
from .selecting import select_only


class COLLIDE_OT_split_into_bodies(bpy.types.Operator):
    """Make a body of each letter, loose part or instanced object. The originals are kept, hidden"""

    bl_idname = "collide.split_into_bodies"
    bl_label = "Split into Bodies"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Split into Bodies works in Object Mode")
        return context.mode == "OBJECT"

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.errors import CollideError
        from ...host.live import sessions
        from ...host.tools.splitting import replacing

        chosen = list(filter(replacing.can_split, context.selected_objects))
        problems = [] if chosen else ["Select one or more texts, meshes or collection instances"]
        bodies = []
        with sessions.suspended(context.scene):
            for obj in chosen:
                try:
                    bodies += replacing.split(context.scene, obj)
                except CollideError as error:
                    problems.append(str(error))
        if not bodies:
            self.report({"ERROR"}, summary_of(problems))
            return {"CANCELLED"}
        select_only(bodies)
        done = f"Made {count_of(len(bodies), 'body', 'bodies')}"
        self.report({"WARNING" if problems else "INFO"}, summary_of([done, *problems]))
        return {"FINISHED"}


CLASSES = (COLLIDE_OT_split_into_bodies,)
