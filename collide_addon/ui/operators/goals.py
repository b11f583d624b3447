"""Reach Goals, Land as Arranged, and accepting a miss."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty

from ...host.errors import CollideError
from .reports import count_of, summary_of
from .waiting import Task, Waiting


class Searching(Waiting):
    activity = "Searching"

    seed: IntProperty(name="Seed", description="Another seed finds another throw", min=0)
    effort: FloatProperty(
        name="Effort",
        description="Multiplies the work that is done before a goal is given up",
        default=1.0,
        min=0.01,
        max=1000.0,
        soft_max=10.0,
    )
    accept_miss: BoolProperty(
        name="Accept Miss",
        description="If a goal cannot be reached, use the nearest miss",
        options={"SKIP_SAVE"},
    )

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        outcome = super().modal(context, event)
        if event.type == "TIMER" and context.screen:  # the best path changes with no progress too
            for area in context.screen.areas:
                if area.type == "VIEW_3D":
                    area.tag_redraw()
        return outcome

    def conclude(self, task: Any) -> set[str]:
        complaints = task.complaints()
        if complaints and not self.accept_miss:
            lead = "No throw was found, and nothing has changed. In the nearest miss, "
            return self._fail(lead + summary_of(complaints))
        return _accept(self, task)


def _accept(operator: Any, search: Any) -> set[str]:
    complaints = search.complaints()
    try:
        search.accept()
    except CollideError as error:
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}
    reached = f"Reached {count_of(search.reached, 'goal')}"
    operator.report(
        {"WARNING" if complaints else "INFO"}, summary_of([reached, *search.remarks(), *complaints])
    )
    return {"FINISHED"}


class COLLIDE_OT_reach_goals(Searching, bpy.types.Operator):
    """Change the selected bodies' starts so that plain simulation reaches their goals"""

    bl_idname = "collide.reach_goals"
    bl_label = "Reach Goals"

    def start(self, context: bpy.types.Context) -> Task:
        from ...host.goals import wishes
        from ...host.goals.reaching import Reaching

        objects = wishes.with_goals(context.scene, context.selected_objects)
        if not objects:
            raise CollideError("Select one or more dynamic bodies that have goals")
        goals: Any = [wishes.wish_of(context.scene, obj) for obj in objects]
        return Reaching(context.scene, goals, self.seed, self.effort)


class COLLIDE_OT_land_as_arranged(Searching, bpy.types.Operator):
    """Lift the selected bodies, and find a fall that ends with them as they are now"""

    bl_idname = "collide.land_as_arranged"
    bl_label = "Land as Arranged"

    height: FloatProperty(
        name="Height",
        description="How far they fall at least. At 0 it suits their size",
        min=0.0,
        max=1e6,
        subtype="DISTANCE",
    )

    def start(self, context: bpy.types.Context) -> Task:
        from ...host.goals.reaching import Landing
        from ...host.reading.changes import role_of

        bodies = [obj for obj in context.selected_objects if role_of(obj) == "DYNAMIC"]
        if not bodies:
            raise CollideError("Select one or more dynamic bodies")
        return Landing(context.scene, bodies, self.height, self.seed, self.effort)


class COLLIDE_OT_accept_miss(bpy.types.Operator):
    """Use the nearest miss of the last search"""

    bl_idname = "collide.accept_miss"
    bl_label = "Accept Nearest Miss"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> Any:
        from ...host.goals.reaching import shown_search

        search = shown_search(context.scene)
        if search is None or not search.answers:
            self.report({"ERROR"}, "No search has missed since the scene was last edited")
            return {"CANCELLED"}
        return _accept(self, search)


CLASSES = (COLLIDE_OT_reach_goals, COLLIDE_OT_land_as_arranged, COLLIDE_OT_accept_miss)
