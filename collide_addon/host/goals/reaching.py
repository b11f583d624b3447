"""Reach Goals and Land as Arranged: searches whose answer becomes the scene's."""

from __future__ import annotations

import math
from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Matrix

from ...engine.goals.lifting import lifted
from ...engine.goals.misses import Judge
from ..blender import matrices
from ..blender.timeline import current_frame, timeline_of
from ..errors import CollideError
from ..live import sessions
from ..simulation.result import Result
from . import standing, wishes
from .starts import Freedom, is_fixed
from .tasks import MOST_GOALS, GoalSearch
from .wishes import Wish

_TARGETS = "Collide Targets"  # the collection


class Shown:
    """A scene's search that is running, or that missed and may yet be accepted."""

    def __init__(self) -> None:
        self.search: Reaching | None = None

    def close(self) -> None:
        if self.search is not None:
            self.search.cancel()


def shown_search(scene: bpy.types.Scene) -> Reaching | None:
    """Safe to call while drawing. An edit withdraws a miss."""
    shown = sessions.session_of(scene).lifetime.get(Shown)
    if shown.search is not None and shown.search.is_outdated(scene):
        shown.search = None
    return shown.search


class Reaching(GoalSearch):
    """Once it is finished, `accept` makes its answer the scene's, met or not.

    It keeps the goals that other bodies have reached, and names those that it cannot keep.
    """

    def __init__(
        self, scene: bpy.types.Scene, goals: Sequence[Wish], seed: int, effort: float
    ) -> None:
        super().__init__(scene, goals, seed, effort)
        self._goal_uids = [wish.obj.session_uid for wish in goals]
        self._other_uids = {
            obj.session_uid
            for obj in scene.objects
            if wishes.has_goal(obj) and obj.collide.goal.was_reached
        }.difference(self._goal_uids)
        if self._other_uids:
            self._frame = timeline_of(scene).end
        self._shown = sessions.session_of(scene).lifetime.get(Shown)
        self._shown.search = self

    def is_outdated(self, scene: bpy.types.Scene) -> bool:
        plan = sessions.session_of(scene).plan
        if not self._is_over:
            return False
        return not self.answers or (plan is not None and plan.digest != self._digest)

    @property
    def reached(self) -> int:
        """How many of the goals that it was given."""
        return sum(miss.is_met for miss in self.answers[0].misses[: len(self._goal_uids)])

    def complaints(self) -> list[str]:
        """A sentence for each goal that the answer misses."""
        return [
            f"{name} {standing.describe(self._scene(), goal, miss)}"
            for name, goal, miss in zip(self.names, self.goals, self.answers[0].misses)
            if not miss.is_met
        ]

    def remarks(self) -> list[str]:
        """On bodies that Shift Throw has moved."""
        count = int(self.answers[0].starts["is_shifted"].sum())
        return [f"Shift Throw moved the start of {count} of them"] if count else []

    def accept(self) -> None:
        self._shown.search = None
        self.apply(self.answers[0])
        by_uid = {obj.session_uid: obj for obj in self._scene().objects}
        objects = [by_uid[uid] for uid in self._goal_uids]
        self._state_goals(objects)
        for obj, miss in zip(objects, self.answers[0].misses):
            obj.collide.goal.was_reached = bool(miss.is_met)

    def _kept_wishes(self, result: Result) -> list[Wish]:
        scene = self._scene()
        others = (obj for obj in scene.objects if obj.session_uid in self._other_uids)
        kept = [*filter(None, (standing.reached_wish(scene, result, obj) for obj in others))]
        kept = kept[: MOST_GOALS - len(self._goal_uids)]
        self.names += [f"{wish.obj.name}, which had reached its goal," for wish in kept]
        return kept

    def _state_goals(self, objects: Sequence[bpy.types.Object]) -> None:
        """They are the objects' own already."""


class Landing(Reaching):
    """Its goals are the poses in which the objects are shown, and it starts them higher up."""

    def __init__(
        self,
        scene: bpy.types.Scene,
        objects: Sequence[bpy.types.Object],
        height: float,
        seed: int,
        effort: float,
    ) -> None:
        """A `height` of 0 suits their size."""
        super().__init__(scene, [Wish(obj, "POSE") for obj in objects], seed, effort)
        self._given_freedom, self._height = Freedom(turn=True, move=True), height
        self._shown_frame = current_frame(scene) if scene.collide.preview else -math.inf
        self._frame = max(self._frame, self._shown_frame)

    def _goal_table(self, result: Result) -> np.ndarray:
        goals = super()._goal_table(result)
        for wish in self._wishes:
            if is_fixed(result, wish.obj):
                raise CollideError(
                    f"{wish.obj.name} cannot be lifted: it is animated, joined, glued or a parent"
                )
        bodies = result.snapshot.bodies[goals["body"]]
        goals["position"], goals["rotation"] = bodies["position"], bodies["rotation"]
        if self._shown_frame > result.frame_start:
            goals["position"], goals["rotation"] = result.poses(self._shown_frame, goals["body"])
        return goals

    def _first_starts(self, result: Result, goals: np.ndarray) -> np.ndarray:
        run, rng = result.run, np.random.default_rng(self._options["seed"])
        judge = Judge(run.snapshot, run.centres)
        self._sizes = judge.radii[goals["body"]]
        starts, count = self._starts.table.copy(), len(self._goal_uids)
        starts[:count] = lifted(starts[:count], goals[:count], judge, self._height, rng)
        return starts

    def _state_goals(self, objects: Sequence[bpy.types.Object]) -> None:
        scene, goals = self._scene(), self.goals
        collection = next(
            (each for each in scene.collection.children if _TARGETS in each.name), None
        )
        if collection is None:
            scene.collection.children.link(collection := bpy.data.collections.new(_TARGETS))
        worlds = matrices.compose(goals["position"], goals["rotation"], np.eye(3))
        for obj, world, size in zip(objects, worlds, self._sizes):
            settings = obj.collide.goal
            if not _is_own_target(settings.target, collection, obj):
                settings.target = bpy.data.objects.new(f"{obj.name} Target", None)
                collection.objects.link(settings.target)
            settings.target.matrix_world = Matrix(world)
            settings.target.empty_display_size = size / 2.0
            settings.type, settings.thrown = "POSE", None
            settings.use_rotation = settings.use_location = True


def _is_own_target(
    target: bpy.types.Object | None, collection: bpy.types.Collection, obj: bpy.types.Object
) -> bool:
    if target is None or target.name not in collection.objects:
        return False
    others = (each for each in bpy.data.objects if each != obj and wishes.has_goal(each))
    return all(each.collide.goal.target != target for each in others)
