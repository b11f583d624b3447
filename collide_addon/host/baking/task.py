"""Bake and Clear Bake. A bake changes nothing until all its keys are ready."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, cast

import bpy
import numpy as np

from ...engine.animation import keyframes
from ..blender import actions, dependencies, timeline
from ..errors import CollideError, Note
from ..live import bake_check, sessions
from ..live.simulating import SimulationTask
from ..overrides import bake_record, unbaking
from ..ragdolls.rigs import body_names, is_ragdoll
from ..reading import changes
from ..reading.placements import as_authored
from ..reading.ragdolls import Ragdoll
from ..reading.roster import Roster
from ..simulation.holds import holds_of
from ..simulation.result import Result
from . import bone_keys, crowd_bakes, paths, scaling, writing
from .own_paths import OwnPath
from .rigs import Rig, read_rig, read_starts

MAX_KEYS = 50_000_000  # Blender keeps 72 bytes for each
_CHANNELS = 6  # of each body, as the limit counts them
_SLICE = 0.1  # seconds of work between two redraws
_DIGITS = 6  # of a frame
_BONE_SLICE = 0.4  # posing a large rig afresh takes as long as the other
_STATES_AT_ONCE = 500_000
_OFF_ANIMATION = 1e-4  # share of a held body's radius, from which it gets keys between frames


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
        first, last = options.within(span.start, span.end)
        super().__init__(scene, None if options.last is None else last)
        self.baked: list[str] = []
        self.notes: list[Note] = []
        self._options = options
        self._chosen = None if objects is None else {obj.session_uid for obj in objects}
        self._result: Result | None = None
        self._targets: list[_Target] = []
        self._crowds: list[bpy.types.Object] = []  # read again just before they are written
        self._tracers: list[bone_keys.BoneTracer] = []
        self._keys: list[keyframes.Keys] = []
        self._key_count = 0
        self._scales: dict[_Target, np.ndarray] = {}
        self._work: Iterator[keyframes.Keys] = iter(())
        self._start_frame, self._is_vetted = span.start, False
        roster = Roster(scene)
        if roster.baked:  # edits to their keys have gone unwatched
            changes.forget()
        chosen = filter(self._is_chosen, roster.bodies)
        dynamic = _changeable([obj for obj in chosen if obj.collide.role == "DYNAMIC"], [])
        if refusal := span.refusal(self._frame):
            raise CollideError(refusal)
        self._check_key_count(scene, dynamic, first, last)

    def poll(self) -> bool:
        if not self._is_vetted and (result := sessions.poll(self.scene(), self._start_frame)):
            self._choose(self.scene(), result)
            self._is_vetted = True
        return super().poll()

    def wait(self) -> None:
        self._choose(self.scene(), sessions.wait(self.scene(), self._start_frame))
        super().wait()

    def use(self, scene: bpy.types.Scene, result: Result) -> bool:
        if result is not self._result:
            self._result, self._targets = result, self._read_targets(scene, result)
            self._keys, self._key_count, self._work = [], 0, self._trace(scene, result)
            self._tracers = self._bone_tracers(scene, result)
        deadline = time.monotonic() + _SLICE
        for keys in self._work:
            self._keys.append(keys)
            self._key_count += _CHANNELS * len(keys.frames)
            if self._key_count > MAX_KEYS and self._options.tolerance:
                raise CollideError(
                    f"Even reduced, the keys are more than the limit of {MAX_KEYS:,}. Bake fewer "
                    "bodies or frames, or raise the tolerance"
                )
            self.activity, self.done, self.total = (
                "Keying body",
                len(self._keys),
                len(self._targets),
            )
            if time.monotonic() > deadline:
                return False
        for done, tracer in enumerate(self._tracers):
            self.activity, self.done, self.total = "Keying ragdoll", done, len(self._tracers)
            while not tracer.is_complete:
                if time.monotonic() > deadline:
                    return False
                with changes.own_writes(scene), as_authored([tracer.obj]):
                    tracer.advance(scene, _BONE_SLICE)
        if self._read_targets(scene, result) != self._targets:
            self._result = None
            return False
        with sessions.suspended(scene):
            self._write(scene, result)
        return True

    def _is_chosen(self, obj: bpy.types.Object) -> bool:
        return self._chosen is None or obj.session_uid in self._chosen

    def _check_key_count(
        self, scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], first: int, last: int
    ) -> None:
        count = sum(map(_is_one_body, objects))
        frames = len(_shown_frames(scene, first, last))
        bones = sum(len(body_names(obj)) for obj in filter(is_ragdoll, objects))
        if (
            _CHANNELS * count + bone_keys.CHANNELS * bones
        ) * frames > MAX_KEYS and not self._options.tolerance:
            raise CollideError(
                f"{count + bones:,} bodies over {frames:,} frames are more than the limit of "
                f"{MAX_KEYS:,} keys. Bake fewer of either, or reduce keys"
            )

    def _choose(self, scene: bpy.types.Scene, result: Result) -> list[bpy.types.Object]:
        """What is to be baked. Its refusals need only the result's first frame."""
        chosen = list(filter(self._is_chosen, scene.objects))
        names = {"", *(obj.name for obj in chosen)}
        self.notes = [note for note in sessions.status(scene).notes if note.object_name in names]
        objects = _changeable(_moving(chosen, result), self.notes)
        if not objects:
            where = "The scene" if self._chosen is None else "The selection"
            reasons = [note.text for note in self.notes if note.is_error][:5]
            raise CollideError(". ".join([f"{where} has no dynamic bodies to bake", *reasons]))
        self._crowds = [obj for obj in objects if obj.collide.use_instances]
        first, last = self._options.within(result.frame_start, result.frame_end)
        self._check_key_count(scene, objects, first, last)
        crowd_bakes.check_size(self._crowds, result, range(first, last + 1))
        return objects

    def _read_targets(self, scene: bpy.types.Scene, result: Result) -> list[_Target]:
        objects = list(filter(_is_one_body, self._choose(scene, result)))
        moving, targets = set(_moving(scene.objects, result)), []
        with changes.own_writes(scene), as_authored([*moving]):
            starts = read_starts(scene, objects, result.frame_start)
            solid: dict[float, list[bpy.types.Object]] = {}
            for obj in objects:
                frame = scaling.solid_frame(result, result.bodies_of(obj)[0])
                solid.setdefault(frame, []).append(obj)
            for frame in solid.keys() - {result.frame_start}:
                for obj, later in read_starts(scene, solid[frame], frame).items():
                    starts[obj] = starts[obj]._replace(scale=later.scale)
            for obj in objects:
                body = result.bodies_of(obj)[0]
                rig = read_rig(
                    obj,
                    _linear_of(result, body),
                    starts[obj],
                    moving,
                    scaling.is_resized(result, body),
                )
                targets.append(_Target(obj.session_uid, body, rig, dependencies.is_animated(obj)))
        return targets

    def _trace(self, scene: bpy.types.Scene, result: Result) -> Iterator[keyframes.Keys]:
        """Reads the scene at once. What it returns needs only arrays."""
        targets, options = self._targets, self._options
        first, last = options.within(result.frame_start, result.frame_end)
        frames = _shown_frames(scene, first, last)
        # Before a simulation that starts late, bodies follow their own animation.
        shown_from = options.within(min(scene.frame_start, first), last)[0]
        early, lead_ins = range(shown_from, result.frame_start), {}
        if early and (movers := [target for target in targets if target.moves_itself]):
            objects = _objects(scene, movers)
            with changes.own_writes(scene), as_authored(objects):
                lead_ins = dict(zip(movers, paths.own_motion(scene, objects, early)))
        self._scales = self._read_scales(scene, result, max(first, result.frame_start), last)

        def trace() -> Iterator[keyframes.Keys]:
            size = math.ceil(_STATES_AT_ONCE / (last - result.frame_start + 1))
            for start in range(0, len(targets), size):
                batch = targets[start : start + size]
                bodies = [each.body for each in batch]
                found = paths.body_paths(result, bodies, last), holds_of(result, bodies)
                for target, path, holds in zip(batch, *found):
                    own_frames = frames
                    if target in lead_ins:
                        path = path.after(lead_ins[target], _linear_of(result, target.body))
                        own_frames = np.concatenate([early, frames])
                    is_ever_held = len(holds) > 1 or holds[0].ends > result.frame_start
                    own = OwnPath(result, target.body, holds) if is_ever_held else None
                    yield _keys_along(path, own, own_frames, target.rig, options)

        return trace()

    def _bone_tracers(self, scene: bpy.types.Scene, result: Result) -> list[bone_keys.BoneTracer]:
        first, last = self._options.within(result.frame_start, result.frame_end)
        early = range(
            self._options.within(min(scene.frame_start, first), last)[0], result.frame_start
        )
        frames = np.concatenate([early, _shown_frames(scene, first, last)])
        members = map(result.member_of, filter(is_ragdoll, self._choose(scene, result)))
        return [bone_keys.BoneTracer(result, cast(Ragdoll, each), frames) for each in members]

    def _read_scales(
        self, scene: bpy.types.Scene, result: Result, first: int, last: int
    ) -> dict[_Target, np.ndarray]:
        if not (resized := [target for target in self._targets if target.rig.is_resized]):
            return {}
        pieces = result.snapshot.samples_per_frame if self._options.subframes else 1
        frames = np.arange(first * pieces, last * pieces + 1) / pieces
        objects, references = _objects(scene, resized), [each.rig.own_scale for each in resized]
        with changes.own_writes(scene), as_authored(_moving(scene.objects, result)):
            return dict(
                zip(resized, scaling.lent_scales(scene, result, objects, references, frames))
            )

    def _write(self, scene: bpy.types.Scene, result: Result) -> None:
        objects = [*_objects(scene, self._targets), *self._crowds]
        objects += [tracer.obj for tracer in self._tracers]
        first, last = self._options.within(result.frame_start, result.frame_end)
        frames = range(first, last + 1)
        origin = bake_check.origin_of(result.plan, first, last, self._options.last is None)
        baked = [obj for obj in objects if bake_record.is_baked(obj)]
        answered = set(map(unbaking.rival_note, baked))
        self.notes = [note for note in self.notes if note not in answered]
        self.notes += unbaking.erase_bakes(baked)
        bakes: list[writing.Bake | writing.FigureBake] = [
            writing.Bake(obj, each.rig, _linear_of(result, each.body), keys, self._scales.get(each))
            for obj, each, keys in zip(objects, self._targets, self._keys)
        ]
        tolerance = self._options.tolerance
        bakes += [writing.FigureBake(each.obj, each.keys(tolerance)) for each in self._tracers]
        writing.write_bakes(bakes)
        for obj in self._crowds:
            crowd_bakes.bake(obj, result, frames)
        bake_check.stamp(objects, origin)
        self.baked = [obj.name for obj in objects]


def clear_bake(
    scene: bpy.types.Scene, objects: Iterable[bpy.types.Object]
) -> tuple[int, list[Note]]:
    """Returns how many of the objects are put back, and what the user should know."""
    notes: list[Note] = []
    baked = _changeable([obj for obj in objects if bake_record.is_baked(obj)], notes)
    with sessions.suspended(scene):
        notes += unbaking.erase_bakes(baked)
    return len(baked), notes


def _is_one_body(obj: bpy.types.Object) -> bool:
    return not (obj.collide.use_instances or is_ragdoll(obj))


def _moving(objects: Iterable[bpy.types.Object], result: Result) -> list[bpy.types.Object]:
    return [obj for obj in objects if (own := result.bodies_of(obj)) and result.dynamic[own[0]]]


def _linear_of(result: Result, body: int) -> np.ndarray:
    return result.linears_at(scaling.solid_frame(result, body), body)


def _shown_frames(scene: bpy.types.Scene, first: int, last: int) -> np.ndarray:
    """Where each of the scene's frames falls among the keys, which Time Stretching changes."""
    old, new = scene.render.frame_map_old, scene.render.frame_map_new
    shown = np.arange(first * new // old, last * new // old + 2) * old / new
    return np.unique(np.clip(shown, first, last))


def _jumps_of(path: paths.BodyPath) -> np.ndarray:
    """The frames of catches with no blend. The knot there has the old pose, the state the new."""
    knots = path.knots[path.knots["time"] % 1.0 == 0.0]
    states = path.states[knots["time"].astype(int) + path.lead]
    differs = [(knots[name] != states[name]).any(axis=1) for name in ("position", "rotation")]
    return path.result.frame_of(knots["time"][differs[0] | differs[1]]).round(_DIGITS)


def _keys_along(
    path: paths.BodyPath, own: OwnPath | None, frames: np.ndarray, rig: Rig, options: BakeOptions
) -> keyframes.Keys:
    def channels(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        positions, turns = path.poses(times)
        if own is not None:
            is_held = own.is_held(times)
            positions[is_held], turns[is_held] = own.poses(times[is_held])
        return rig.channels(positions, turns)

    corners, scale = path.hard_corners() if options.subframes else None, abs(rig.scale)
    jumps = _jumps_of(path) if own is None else np.union1d(_jumps_of(path), own.jumps())
    rest = rig.mode, np.array(rig.start), jumps
    keys = keyframes.trace(channels, frames, corners, *rest)
    if own is not None and corners is not None and len(frames) > 1:
        sampled = own.sampled_frames()
        sampled = sampled[(sampled > frames[0]) & (sampled < frames[-1])]
        misses = np.linalg.norm(keys.at(sampled)[:, :3] - channels(sampled)[0], axis=1)
        if len(missed := sampled[misses * scale > _OFF_ANIMATION * path.radius]):
            keys = keyframes.trace(channels, frames, np.union1d(corners, missed), *rest)
    if not options.tolerance:
        return keys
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
