"""Bake and Clear Bake. A bake changes nothing until all its keys are ready."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.animation import keyframes
from ..blender import actions, dependencies, timeline
from ..errors import CollideError, Note
from ..live import sessions
from ..live.simulating import SimulationTask
from ..overrides import bake_record
from ..reading import changes
from ..reading.placements import as_authored
from ..simulation.result import Result
from . import crowd_bakes as crowd_baking
from . import paths, writing
from .rigs import Rig, read_rig

MAX_KEYS = 50_000_000  # Blender keeps 72 bytes for each
_SLICE = 0.1  # seconds of work between two redraws
_STATES_AT_ONCE = 500_000


class BakeOptions(NamedTuple):
    first: int | None = None  # frames; by default all are baked
    last: int | None = None
    subframes: bool = True  # keys at hard impacts, and within fast spins
    tolerance: float = 0.0  # how far dropping keys may move any point of a body

    def within(self, start: int, end: int) -> tuple[int, int]:
        """The first and last frame to bake, of a simulation with those."""
        first = start if self.first is None else max(self.first, start)
        last = end if self.last is None else min(self.last, end)
        if first > last:
            raise CollideError(f"The range to bake has none of the frames from {start} to {end}")
        return first, last


class _Target(NamedTuple):
    uid: int  # a reference to the object would not survive an undo
    body: int
    rig: Rig
    moves_itself: bool


class BakeTask(SimulationTask):
    """Bakes `objects`, or all bodies. If the scene is edited meanwhile, it begins again."""

    def __init__(
        self,
        scene: bpy.types.Scene,
        options: BakeOptions,
        objects: Iterable[bpy.types.Object] | None = None,
    ) -> None:
        span = timeline.timeline_of(scene)
        _, last = options.within(span.start, span.end)
        super().__init__(scene, None if options.last is None else last)
        self.baked: list[str] = []
        self.notes: list[Note] = []
        self._options = options
        self._chosen = None if objects is None else {obj.session_uid for obj in objects}
        self._result: Result | None = None
        self._targets: list[_Target] = []
        self._crowds: list[bpy.types.Object] = []  # read again just before they are written
        self._keys: list[keyframes.Keys] = []
        self._work: Iterator[keyframes.Keys] = iter(())

    def use(self, scene: bpy.types.Scene, result: Result) -> bool:
        if result is not self._result:
            self._result, self._targets = result, self._read_targets(scene, result)
            self._keys, self._work = [], self._trace(scene, result)
        deadline = time.monotonic() + _SLICE
        for keys in self._work:
            self._keys.append(keys)
            self.activity, self.done, self.total = (
                "Keying body",
                len(self._keys),
                len(self._targets),
            )
            if time.monotonic() > deadline:
                return False
        if self._read_targets(scene, result) != self._targets:
            self._result = None
            return False
        with sessions.suspended(scene):
            self._write(scene, result)
        return True

    def _read_targets(self, scene: bpy.types.Scene, result: Result) -> list[_Target]:
        bodies = {obj: result.bodies_of(obj) for obj in scene.objects}
        moving = {obj for obj, own in bodies.items() if own and result.dynamic[own[0]]}
        chosen = [obj for obj in bodies if self._chosen is None or obj.session_uid in self._chosen]
        names = {"", *(obj.name for obj in chosen)}
        self.notes = [note for note in sessions.status(scene).notes if note.object_name in names]
        objects = _changeable([obj for obj in chosen if obj in moving], self.notes)
        if not objects:
            where = "The scene" if self._chosen is None else "The selection"
            reasons = [note.text for note in self.notes if note.is_error][:5]
            raise CollideError(". ".join([f"{where} has no dynamic bodies to bake", *reasons]))
        self._crowds = [obj for obj in objects if obj.collide.use_instances]
        with changes.own_writes(scene), as_authored([*moving]):
            return [
                _Target(
                    obj.session_uid,
                    bodies[obj][0],
                    read_rig(obj, result.linears[bodies[obj][0]], moving),
                    dependencies.is_animated(obj),
                )
                for obj in objects
                if not obj.collide.use_instances
            ]

    def _trace(self, scene: bpy.types.Scene, result: Result) -> Iterator[keyframes.Keys]:
        """Reads the scene at once. What it returns needs only arrays."""
        targets, options = self._targets, self._options
        first, last = options.within(result.frame_start, result.frame_end)
        frames = _shown_frames(scene, first, last)
        if 6 * len(frames) * len(targets) > MAX_KEYS and not options.tolerance:
            raise CollideError(
                f"{len(targets):,} bodies over {len(frames):,} frames are more than the limit of "
                f"{MAX_KEYS:,} keys. Bake fewer of either, or reduce keys"
            )
        # Before a simulation that starts late, bodies follow their own animation.
        shown_from = options.within(min(scene.frame_start, first), last)[0]
        early, lead_ins = range(shown_from, result.frame_start), {}
        if early and (movers := [target for target in targets if target.moves_itself]):
            objects = _objects(scene, movers)
            with changes.own_writes(scene), as_authored(objects):
                lead_ins = dict(zip(movers, paths.own_motion(scene, objects, early)))

        def trace() -> Iterator[keyframes.Keys]:
            size = math.ceil(_STATES_AT_ONCE / (last - result.frame_start + 1))
            for start in range(0, len(targets), size):
                batch = targets[start : start + size]
                found = paths.body_paths(result, [each.body for each in batch], last)
                for target, path in zip(batch, found):
                    own_frames = frames
                    if target in lead_ins:
                        path = path.after(lead_ins[target], result.linears[target.body])
                        own_frames = np.concatenate([early, frames])
                    yield _keys_along(path, own_frames, target.rig, options)

        return trace()

    def _write(self, scene: bpy.types.Scene, result: Result) -> None:
        objects = [*_objects(scene, self._targets), *self._crowds]
        first, last = self._options.within(result.frame_start, result.frame_end)
        frames = range(first, last + 1)
        crowd_baking.check_size(self._crowds, result, frames)
        writing.erase_bakes([obj for obj in objects if bake_record.is_baked(obj)])
        writing.write_bakes(
            (obj, target.rig, result.linears[target.body], keys)
            for obj, target, keys in zip(objects, self._targets, self._keys)
        )
        for obj in self._crowds:
            crowd_baking.bake(obj, result, frames)
        self.baked = [obj.name for obj in objects]


def clear_bake(
    scene: bpy.types.Scene, objects: Iterable[bpy.types.Object]
) -> tuple[int, list[Note]]:
    """Returns how many of the objects are put back, and why any other baked one is not."""
    notes: list[Note] = []
    baked = _changeable([obj for obj in objects if bake_record.is_baked(obj)], notes)
    with sessions.suspended(scene):
        writing.erase_bakes(baked)
    return len(baked), notes


def _shown_frames(scene: bpy.types.Scene, first: int, last: int) -> np.ndarray:
    """Where each of the scene's frames falls among the keys, which Time Stretching changes."""
    old, new = scene.render.frame_map_old, scene.render.frame_map_new
    shown = np.arange(first * new // old, last * new // old + 2) * old / new
    return np.unique(np.clip(shown, first, last))


def _keys_along(
    path: paths.BodyPath, frames: np.ndarray, rig: Rig, options: BakeOptions
) -> keyframes.Keys:
    def channels(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return rig.channels(*path.poses(times))

    corners = path.hard_corners() if options.subframes else None
    keys = keyframes.trace(channels, frames, corners, rig.mode, np.array(rig.start))
    if not options.tolerance:
        return keys
    scale = abs(rig.scale)
    return keyframes.reduce(keys, rig.mode, path.radius / scale, options.tolerance / scale)


def _objects(scene: bpy.types.Scene, targets: Sequence[_Target]) -> list[bpy.types.Object]:
    by_uid = {obj.session_uid: obj for obj in scene.objects}
    return [by_uid[target.uid] for target in targets]


def _changeable(objects: Sequence[bpy.types.Object], notes: list[Note]) -> list[bpy.types.Object]:
    """Adds a note for each object that it leaves out."""
    problems = {obj: _obstacle(obj) for obj in objects}
    notes += [Note.on(obj.name, text, is_error=True) for obj, text in problems.items() if text]
    return [obj for obj, text in problems.items() if not text]


def _obstacle(obj: bpy.types.Object) -> str | None:
    if not obj.is_editable:
        return "is linked from another file; make it local or override it"
    if bake_record.is_baked(obj):
        return bake_record.record_problem(obj)
    return actions.action_problem(obj)
