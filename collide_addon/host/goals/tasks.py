"""Searches in the worker, which change nothing until an answer is applied."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...engine.goals.attempts import Attempt
from ...engine.goals.problem import Problem
from ...engine.service import goal_messages, messages, records
from .. import preferences
from ..blender.timeline import timeline_of
from ..errors import CollideError
from ..live import sessions
from ..reading import changes
from ..simulation.feed import Feed
from ..simulation.result import Result
from ..workers import processes
from . import wishes
from .starts import Freedom, Starts, freedom_of
from .wishes import Wish

MOST_GOALS = 200
_MOST_SKIN_BYTES = 2**29
_FROZEN = Freedom(is_frozen=True)
_EDITED = "The scene was edited during the search, so nothing has changed"


class _Task:
    """Call `poll` or `wait`, then `apply` one of the `answers`, or just drop it."""

    total = 100
    names: list[str]  # of each goal's object

    def __init__(self, scene: bpy.types.Scene, goals: Sequence[Wish], **options: Any) -> None:
        if len(goals) > MOST_GOALS:
            raise CollideError(f"There are {len(goals):,} goals; the limit is {MOST_GOALS}")
        for wish in goals:
            wishes.check_body(wish.obj, wish.thrown in (None, wish.obj))
            wishes.check_body(wish.thrown or wish.obj, True)
        self.answers: list[Attempt] = []
        self.best: Attempt | None = None  # so far, for showing
        self.done, self.names = 0, [wish.obj.name for wish in goals]
        self._wishes, self._options, self._scene_uid = goals, options, scene.session_uid
        self._job: processes.Job | None = None
        self._is_over = False
        self._frame: float = timeline_of(scene).start  # up to which the scene must be simulated
        sessions.retry(scene)

    @property
    def compiling(self) -> bool:
        return processes.is_compiling()

    def poll(self) -> bool:
        """True once it is finished. Raises CollideError if it fails."""
        try:
            if self._job is not None:
                self._job.receive(self._take)
            elif not self._is_over and (result := self._result()) is not None:
                self._begin(result)
        except CollideError:
            self.cancel()
            raise
        if self._is_over:
            self.cancel()
        return self._is_over

    def wait(self) -> None:
        try:
            processes.wait_until(self.poll)
        finally:
            self.cancel()

    def cancel(self) -> None:
        job, self._job, self._is_over = self._job, None, True
        if job is not None:
            job.close()

    def apply(self, attempt: Attempt) -> None:
        """Raises CollideError if the scene is no longer the one that was searched."""
        scene = self._scene()
        sessions.wait(scene, self.frame_start)
        if sessions.session_of(scene).plan.digest != self._digest:
            raise CollideError(_EDITED)
        self._starts.write(scene, attempt.starts)

    def _freedom(self, obj: bpy.types.Object) -> Freedom:
        return Freedom()

    def _goal_table(self, result: Result) -> np.ndarray:
        return wishes.goal_table(result, self._wishes)

    def _kept_wishes(self, result: Result) -> list[Wish]:
        """Other goals, which must stay reached though their own throws do not change."""
        return []

    def _first_starts(self, result: Result, goals: np.ndarray) -> np.ndarray:
        return self._starts.table

    def _scene(self) -> bpy.types.Scene:
        scene = next((s for s in bpy.data.scenes if s.session_uid == self._scene_uid), None)
        if scene is None:
            raise CollideError("The scene was deleted during the search")
        return scene

    def _result(self) -> Result | None:
        return sessions.poll(self._scene(), self._frame)

    def _begin(self, result: Result) -> None:
        scene = self._scene()
        try:
            kept = self._kept_wishes(result)
            goals = np.concatenate([self._goal_table(result), wishes.goal_table(result, kept)])
            thrown = [wish.thrown or wish.obj for wish in (*self._wishes, *kept)]
            objects, free = list(dict.fromkeys(thrown)), set(thrown[: len(self._wishes)])
            for obj in objects:
                wishes.body_of(result, obj)
        except ReferenceError:
            raise CollideError(_EDITED) from None
        goals["start"] = [*map(objects.index, thrown)]
        freedoms = [self._freedom(obj) if obj in free else _FROZEN for obj in objects]
        self._starts = Starts(result, objects, freedoms)
        self.goals, self.clock, self.frame_start = goals, result.clock, result.frame_start
        self._digest, last = sessions.session_of(scene).plan.digest, wishes.last_tick(result)
        problem = Problem(result.run.snapshot, goals, self._first_starts(result, goals), last)
        options = self._options | {"threads": preferences.thread_count()}
        request = goal_messages.pack_problem(problem, _skins(scene, result, last), **options)
        self._job = processes.Job(messages.DYNAMICS, request)

    def _take(self, record: records.Record) -> None:
        values, arrays = record.values, self._job.reader.arrays(record)
        if "place" in values:
            try:
                placed = self._starts.placed(self._scene(), arrays[0])
            except KeyError:
                raise CollideError(_EDITED) from None
            self._job.feed(values["place"], ({}, [placed]))
            self._job.allow(values["place"])
        elif "progress" in values:
            self.best = next(goal_messages.unpack_attempts(values["progress"], arrays))
            self.done = min(int(values["share"] * self.total), self.total)
        else:
            self.answers = list(goal_messages.unpack_attempts(values["answers"], arrays))
            self.best, self._is_over = self.answers[0], True


class GoalSearch(_Task):
    """Its one answer is the best that it found, as the whole scene plays it."""

    def __init__(
        self,
        scene: bpy.types.Scene,
        goals: Sequence[Wish],
        seed: int = 0,
        effort: float = 1.0,
        freedom: Freedom | None = None,
    ) -> None:
        """Without a `freedom`, each thrown object has that of its own settings."""
        super().__init__(scene, goals, seed=seed, effort=effort)
        self._given_freedom = freedom

    def _freedom(self, obj: bpy.types.Object) -> Freedom:
        return freedom_of(obj) if self._given_freedom is None else self._given_freedom


class Variations(_Task):
    """Its answers are throws near the objects' own, whose misses mean nothing."""

    def __init__(
        self,
        scene: bpy.types.Scene,
        objects: Sequence[bpy.types.Object],
        count: int = 12,
        spread: float = 0.1,
        seed: int = 0,
    ) -> None:
        goals = [Wish(obj, "POINT") for obj in objects]
        super().__init__(scene, goals, seed=seed, count=count, spread=spread)


def _skins(scene: bpy.types.Scene, result: Result, last: int) -> list[dict[int, np.ndarray]]:
    """Every trial needs them again, so they are sampled once and for the whole range."""
    skins: list[dict[int, np.ndarray]] = []
    if result.run.feed is None:
        return skins
    feed, size = Feed(result.run.feed.samples, result.clock), 0

    def keep(_tick: int, message: messages.Message) -> None:
        nonlocal size
        skins.append(dict(zip(message[0]["bodies"], message[1])))
        size += sum(each.nbytes for each in message[1])
        if size > _MOST_SKIN_BYTES:
            raise CollideError(
                f"The deforming colliders take over {_MOST_SKIN_BYTES >> 20} MB by frame "
                f"{result.frame_of(len(skins)):.0f}, which is too much to search with. Shorten the "
                "frame range, or give them fewer vertices"
            )

    with changes.own_writes(scene):
        while len(skins) < last:
            feed.supply(scene, range(len(skins), last), math.inf, keep)
    return skins
