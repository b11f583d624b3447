"""Keeps one scene's simulation up to date, and shows it."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Generator
from typing import Any

import bpy

from ...engine.service import messages
from ..blender.timeline import MAX_FRAMES, timeline_of
from ..errors import CollideError, Note
from ..lifetimes import Lifetime
from ..overrides import preview_record
from ..reading import changes, deformation
from ..reading.placements import MeshSource
from ..reading.plan import Memory, Plan, Planner, Progress
from ..reading.roster import Roster
from ..repairs import guard
from ..simulation.feed import Feed
from ..simulation.result import Result
from ..simulation.run import Run
from ..workers import processes
from .bake_check import BakeCheck, Standing
from .posing import Poser

_SLICE, _PATIENT_SLICE = 0.04, 0.25  # s of sampling deforming colliders at a time
_LEAD = 8  # ticks by which that keeps ahead of the frame that is asked for


class Session:
    """Call its methods as the add-on's own writes."""

    def __init__(self) -> None:
        self.roster: Roster | None = None
        self.plan: Plan | None = None  # None while it is being made
        self.result: Result | None = None
        self.poser: Poser | None = None  # made when the plan is first shown
        self.progress: Progress | None = None  # of the plan
        self.notes: list[Note] = []
        self.failure: CollideError | None = None
        self.refusal: str | None = None  # of the current frame
        self.suspensions = 0
        self.shown: float | None = None  # the frame at which the bodies stand, if it is current
        self.showings = 0
        self.described: tuple[Any, Any, list[Note]] = (None, None, [])  # kept for `status`
        self.bakes = BakeCheck()
        self.lifetime = Lifetime()  # for what other modules remember of this scene
        self._hidden: set[bpy.types.Object] = set()
        self._memory = Memory()
        self._simulated: list[MeshSource] = []  # the plan's meshes that Blender simulates
        self._planner: Planner | None = None
        self._steps: Generator[Progress, None, Plan] | None = None
        self._run: Run | None = None  # outlives a plan, as many edits change nothing
        self._digest = b""
        self._preview = False
        self._overrides_stale = True  # objects that the plan does not pose may be displaced

    @property
    def previews(self) -> bool:
        return (
            self.roster is not None and self.roster.moves and self._preview and not self.suspensions
        )

    def notice_edits(self, scene: bpy.types.Scene) -> None:
        watch = changes.watch_of(scene)
        if not watch.stale and any(each.has_other_bakes() for each in self._simulated):
            watch.stale = watch.everything = True
        if watch.stale:
            self._drop_plan()
            self.failure, self.notes = None, []
            self._hidden = watch.begin(scene)
            self.roster, self._preview = Roster(scene), scene.collide.preview
            if self.roster.baked:
                guard.watch(scene, afresh=True)
            else:
                self.bakes.standing = Standing()
            if not self.roster.bodies:
                self.notes = self.roster.notes
        # Handlers that move objects during a render crash Blender unless its window is locked.
        if self.previews and not scene.render.use_lock_interface:
            scene.render.use_lock_interface = True

    def advance(self, scene: bpy.types.Scene, frame: float | None, seconds: float) -> bool:
        """Works towards a frame for about that long. True once it is there or has failed."""
        began, needed = time.monotonic(), timeline_of(scene).frames_needed(frame)
        while self.failure is None:
            try:
                if self._step(scene, needed, hurried=seconds < float("inf")):
                    return True
            except CollideError as error:
                print(f"Collide: {error}", file=sys.stderr)
                self.failure, self._steps = error, None
                break
            if time.monotonic() - began >= seconds:
                return False
            processes.pause(began)
        return True

    def plan_only(self, scene: bpy.types.Scene) -> bool:
        """One step of reading the scene, for the panels' sake. True once it is read."""
        try:
            return self.failure is not None or self._make_plan(scene, 0, hurried=True)
        except CollideError as error:
            self.failure, self._steps = error, None
            return True

    def retry(self) -> None:
        if self.failure is not None:
            self.failure = None
            self._drop_plan()
            self._memory.close()
            self._close_run()

    def show(self, scene: bpy.types.Scene, frame: float) -> None:
        """Poses all but the movers. The result must have begun."""
        if self._overrides_stale:
            preview_record.release_scene(scene)
            self._overrides_stale = False
        guard.watch(scene, afresh=self.poser is None)
        if self.poser is None:
            self.poser = Poser(scene, self.plan.members)
        self.poser.show(self.result, frame)
        self.shown, self.showings = frame, self.showings + 1

    def lose_objects(self) -> None:
        """Another scene's preview may have moved them."""
        self._overrides_stale, self.shown = True, None

    def rest(self, scene: bpy.types.Scene) -> None:
        if self._overrides_stale or self.shown is not None:
            preview_record.release_scene(scene)
        self._overrides_stale, self.shown = False, None

    def forget_objects(self) -> None:
        """After undo. The frames are kept, in case the snapshot comes out the same."""
        self._drop_plan()
        self._memory.close()
        self._memory, self.roster, self._hidden = Memory(), None, set()

    def close(self) -> None:
        self.forget_objects()
        self._close_run()
        self.lifetime.end()

    def _step(self, scene: bpy.types.Scene, needed: int, hurried: bool) -> bool:
        if self.plan is not None and needed > self.plan.reach:
            self._drop_plan()
        if not self._make_plan(scene, needed, hurried):
            return False
        timeline, clock = self.plan.timeline, self.plan.clock
        self._run.poll(math.ceil(clock.ticks(max(needed, timeline.frames_needed(None)))))
        if (feed := self._run.feed) and feed.ready < clock.ticks(needed) + _LEAD:
            self._run.supply(scene, _SLICE if hurried else _PATIENT_SLICE)
        return bool(self._run.last >= clock.ticks(needed))

    def _make_plan(self, scene: bpy.types.Scene, needed: int, hurried: bool) -> bool:
        if self.plan is not None:
            return True
        if self._steps is None:
            if self.previews:
                processes.warm_up(messages.DYNAMICS)
            frames = timeline_of(scene).frames_needed(None)
            # Twice as far, so that playing on past the end does not read the scene on every frame.
            frames = frames if needed <= frames else min(2 * needed, MAX_FRAMES)
            self._planner = Planner(scene, self.roster, self._memory, frames)
            self._steps, self.notes = self._planner.steps(self._hidden), self._planner.notes
        self._planner.hurried = hurried
        try:
            self.progress = next(self._steps)
            return False
        except StopIteration as stop:
            plan = stop.value
        except BaseException:
            self._steps = None
            raise
        self._steps = self._planner = self.progress = None
        feed = plan.skins and Feed(plan.skins, plan.clock)
        if self._run is None or plan.digest != self._digest or not _is_fed_alike(self._run, feed):
            self._run, self._digest = Run(plan.retimed, self._run, feed), plan.digest
        self.plan, self.result = plan, Result(plan, self._run)
        self.bakes.review(plan, self.roster.baked)
        deforming = (each for each in self._memory.sources.values() if each.deforms)
        self._simulated = [each for each in deforming if deformation.simulations(each.blocks)]
        return needed <= plan.reach

    def _drop_plan(self) -> None:
        self.plan = self.result = self.poser = self.progress = self.shown = None
        self._steps = self._planner = None
        self._simulated = []
        self._overrides_stale = True

    def _close_run(self) -> None:
        if self._run is not None:
            self._run.close()
        self._run = None


def _is_fed_alike(run: Run, feed: Feed | None) -> bool:
    return run.feed.is_like(feed) if run.feed and feed else run.feed is feed
