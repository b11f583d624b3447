"""The part of a plan in which ragdolls keep to their own animation, wholly or by their muscles."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import bpy
import numpy as np

from ...engine import changes
from ...engine.maths import rotations
from ...engine.model import BODIES, BODY, NO_TRACK, Snapshot
from ..blender import dependencies
from . import bone_samples
from .bodies import Member, numbered, release_of
from .bone_samples import BoneSamples
from .keyed import KeyedValues
from .ragdoll_joints import angles_of, widen
from .ragdolls import Ragdoll
from .tracks import SAMPLES_PER_FRAME

_RIG_MUSCLE, _FOLLOW = "collide.ragdoll.muscle", "collide.follow"
_FOLLOW_FIELD, _ANIMATED_FIELD = map((BODY.names or ()).index, ("follow", "animated"))


class RagdollMotion:
    """The samples stay with each ragdoll's reading, so only edited ones are sampled again."""

    def __init__(
        self, members: Sequence[Member], keyed: KeyedValues, start: int, frames: int
    ) -> None:
        self._keyed, self._start, self.reach = keyed, start, math.inf  # frames
        self._samples: list[BoneSamples] = []
        for ragdoll in (each for each in members if isinstance(each, Ragdoll)):
            needed = self._frames_to_sample(ragdoll, frames)
            if ragdoll.samples is None or ragdoll.samples.frames < needed:
                ragdoll.samples = BoneSamples(ragdoll, needed)
            self._samples.append(ragdoll.samples)
            if needed >= frames:
                self.reach = min(self.reach, ragdoll.samples.frames)

    @property
    def done(self) -> int:
        return sum(each.done for each in self._samples)

    @property
    def total(self) -> int:
        return sum(each.total for each in self._samples)

    def advance(self, scene: bpy.types.Scene, seconds: float) -> None:
        """Samples for about that long. The objects must be as authored."""
        unfinished = [each for each in self._samples if each.done < each.total]
        bone_samples.advance(unfinished, scene, self._start, seconds)

    def added_to(self, snapshot: Snapshot, members: Sequence[Member]) -> Snapshot:
        if not self._samples:
            return snapshot
        bodies, joints, due = snapshot.bodies.copy(), snapshot.joints.copy(), snapshot.changes
        tracks = [snapshot.tracks]
        later: list[np.ndarray] = []
        for member, rows in numbered(members):
            if not isinstance(member, Ragdoll):
                continue
            own, poses = bodies[rows.start : rows.stop], member.samples.tracks
            moving = np.flatnonzero((poses != poses[:, :1]).any(axis=(1, 2)))
            own["track"][moving] = sum(map(len, tracks)) + np.arange(len(moving))
            tracks.append(poses[moving])
            # Bones with a muscle of their own go by that alone.
            is_loose = np.array([path != _RIG_MUSCLE for path in _muscle_paths(member)])
            for name in ("release", "animated", "dormant", "velocity", "spin"):
                own[name][is_loose] = 0
            own["figure"] = rows.start
            if own["dormant"].any():
                own["velocity"] = own["spin"] = 0.0
            is_replaced = (due["field"] == _FOLLOW_FIELD) & np.isin(due["row"], rows)
            is_replaced |= (due["field"] == _ANIMATED_FIELD) & np.isin(
                due["row"], np.array(rows)[is_loose]
            )
            due = due[~is_replaced | (due["table"] != BODIES)]
            later += self._put_muscles(member, own, np.array(rows), is_loose)
            if (own["track"] != NO_TRACK).any():
                self._widen_limits(member, joints, rows, int(own["release"].max()))
        parts = [each for each in tracks if len(each)]
        samples = np.arange(max((each.shape[1] for each in parts), default=1))
        parts = [each.take(samples, axis=1, mode="clip") for each in parts]
        return dataclasses.replace(
            snapshot,
            bodies=bodies,
            joints=joints,
            tracks=np.concatenate(parts) if parts else snapshot.tracks,
            changes=changes.joined([due, *later]),
        )

    def _is_led(self, ragdoll: Ragdoll) -> bool:
        """By its animation, at any time but before its Start Frame."""
        paths = {"collide.start_on_hit", "collide.animated", _FOLLOW, *_muscle_paths(ragdoll)}
        return any(self._keyed.most(ragdoll.obj, path) > 0.0 for path in paths)

    def _frames_to_sample(self, ragdoll: Ragdoll, frames: int) -> int:
        obj = ragdoll.obj
        if not (dependencies.may_move(obj) or any(bone.constraints for bone in obj.pose.bones)):
            return 0
        return frames if self._is_led(ragdoll) else min(release_of(obj, self._start) or 0, frames)

    def _put_muscles(
        self, ragdoll: Ragdoll, own: np.ndarray, rows: np.ndarray, is_loose: np.ndarray
    ) -> Iterator[np.ndarray]:
        """A muscle is the engine's `follow`. Sets those at the start, and gives their changes."""
        obj, keyed, paths = ragdoll.obj, self._keyed, _muscle_paths(ragdoll)
        unkeyed: dict[str, Any] = {path: obj.path_resolve(path) for path in {*paths, _FOLLOW}}

        def at(index: int) -> np.ndarray:
            values = unkeyed | keyed.at(obj, index)
            return np.maximum([values[path] for path in paths], values[_FOLLOW] * ~is_loose)

        own["follow"] = at(0)
        before = own
        for index in keyed.turns([obj]).tolist():
            after = before.copy()
            after["follow"] = at(index)
            yield changes.differences(keyed.times[index], BODIES, rows, before, after)
            before = after

    def _widen_limits(
        self, ragdoll: Ragdoll, joints: np.ndarray, rows: range, release: int
    ) -> None:
        """To take in the poses from which it may be let go, or that its muscles strive for."""
        is_own = np.isin(joints["first"], rows) & np.isin(joints["second"], rows)
        places = np.flatnonzero(is_own)[len(np.flatnonzero(is_own)) - (len(rows) - 1) :]
        own, turns = joints[places], ragdoll.samples.tracks[..., 3:]
        if not self._is_led(ragdoll):
            turns = turns.take([release * SAMPLES_PER_FRAME], axis=1, mode="clip")
        since = rotations.multiply(turns, rotations.inverse(ragdoll.rotations)[:, None])
        first = rotations.multiply(since[ragdoll.parents[1:]], own["rotation"][:, None])
        second = rotations.multiply(since[1:], own["second_rotation"][:, None])
        angles = angles_of(rotations.multiply(rotations.inverse(first), second))
        widest = np.linalg.norm(angles[..., :2], axis=2).argmax(axis=1)
        for extreme in (angles.min(axis=1), angles.max(axis=1)):
            swings = own["swing"].copy()
            widen(own, extreme)
            own["swing"] = swings
        widen(own, angles[np.arange(len(own)), widest])
        joints[places] = own


def _muscle_paths(ragdoll: Ragdoll) -> list[str]:
    """Of the setting that each body goes by: its own, or that of the nearest above it."""
    paths: list[str] = []
    for name, parent in zip(ragdoll.bones, ragdoll.parents.tolist()):
        bone = ragdoll.obj.pose.bones[name]
        inherited = paths[parent] if parent >= 0 else _RIG_MUSCLE
        paths.append(bone.path_from_id("collide_muscle") if bone.collide.use_muscle else inherited)
    return paths
