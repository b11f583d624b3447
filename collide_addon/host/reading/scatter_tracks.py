"""Samples where a crowd's own nodes and animation put its instances, for those that keep to it."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping

import bpy
import numpy as np

from ...engine import changes
from ...engine.geometry.clean import MeshError
from ...engine.maths import rotations
from ...engine.model import BODIES, Snapshot
from ..blender import dependencies, matrices
from ..blender.scratch_scene import ScratchScene
from ..overrides import crowd_modifier
from . import instance_values
from .bodies import Member, may_be_led
from .instances import InstancePlaces, instance_sampler
from .tracks import MAX_POSES, SAMPLES_PER_FRAME

_RESIZED = 0.01  # share of an instance's size
_FOLLOW = np.dtype([("follow", "f8")])
_SIMULATION = "GeometryNodeSimulationOutput"
_TIMED_NODES = ("GeometryNodeInputSceneTime", "GeometryNodeBake", _SIMULATION)
_TIMED_MODIFIERS = (
    *("BUILD", "CLOTH", "DYNAMIC_PAINT", "EXPLODE", "FLUID", "MESH_CACHE", "MESH_SEQUENCE_CACHE"),
    *("PARTICLE_INSTANCE", "SOFT_BODY", "WAVE"),
)


def may_change(blocks: Iterable[bpy.types.ID]) -> bool:
    """Whether what depends on just these can differ from frame to frame."""
    for block in blocks:
        if isinstance(block, bpy.types.Object):
            if dependencies.may_move(block) or any(
                m.type in _TIMED_MODIFIERS for m in block.modifiers
            ):
                return True
        elif crowd_modifier.PROPERTY not in block and (  # type: ignore[operator]
            dependencies.has_animation(block)
            or any(node.bl_idname in _TIMED_NODES for node in getattr(block, "nodes", ()))
        ):
            return True
    return False


def has_simulation_zone(blocks: Iterable[bpy.types.ID]) -> bool:
    """Blender runs one only in the scene that the user plays, so sampling sees only its bake."""
    return any(
        node.bl_idname == _SIMULATION for each in blocks for node in getattr(each, "nodes", ())
    )


def frames_held(obj: bpy.types.Object, values: Mapping[str, np.ndarray], start: int) -> float:
    """For how long the scatter may have a hold on any instance."""
    settings = obj.collide
    if may_be_led(obj) or "follow" in values:
        return math.inf
    if "start_frame" in values:
        return max(values["start_frame"].max() - start, 0)
    return max(settings.start_frame - start, 0) * settings.use_start_frame


class ScatterTracks:
    """It fills a slice at a time. From a frame that it cannot use, it holds the last poses."""

    def __init__(self, crowd: Member, is_body: np.ndarray, start: int, held_for: float) -> None:
        self._obj, self._is_body, self._start, self._held_for = crowd.obj, is_body, start, held_for
        self._linears, self._turns = crowd.linears, crowd.rotations
        self._poses = [np.hstack([crowd.positions, crowd.rotations]).astype(np.float32)]
        self._ids: np.ndarray | None = None
        self._follows: list[np.ndarray] = []  # at each whole frame, if an attribute gives them
        self._has_ended = False
        self.done, self.total, self.problem = 0, 0, ""

    def reach(self, frames: int) -> float:
        """Asks for that many, and says for how many the poses are then known."""
        # One more, as the last frame needs the speed that follows it.
        needed = int(min(self._held_for, frames))
        self.total = (needed + 1) * SAMPLES_PER_FRAME + 1
        if len(self._turns) * self.total > MAX_POSES and not self._has_ended:
            self._end(
                f"has {len(self._turns):,} instances to follow for {needed:,} frames, and their "
                f"product may be {MAX_POSES // SAMPLES_PER_FRAME:,}"
            )
        self.total = min(self.total, self.done) if self._has_ended else self.total
        return math.inf if self._held_for <= frames or self._has_ended else frames

    def advance(self, scene: bpy.types.Scene, is_late: Callable[[], bool]) -> None:
        obj, first = self._obj, self.done
        with crowd_modifier.switched_off(obj), ScratchScene(scene, [obj]) as scratch:
            scratch.go(self._start + first / SAMPLES_PER_FRAME)
            with instance_sampler(obj, scratch) as sample:
                while self.done < self.total and (self.done == first or not is_late()):
                    scratch.go(self._start + self.done / SAMPLES_PER_FRAME)
                    try:
                        self._keep(*sample())
                    except MeshError as problem:
                        self._end(f"{problem} at frame {self._frame}")

    def added_to(self, snapshot: Snapshot, rows: range) -> Snapshot:
        """`rows` are the crowd's bodies."""
        poses, bodies = np.stack(self._poses[: max(self.total, 1)], axis=1), snapshot.bodies.copy()
        moving = np.flatnonzero((poses[:, 1:] != poses[:, :1]).any(axis=(1, 2)))
        bodies["track"][rows.start + moving] = len(snapshot.tracks) + np.arange(len(moving))
        if self._obj.collide.use_local_axes:  # those that the instances have when they are let go
            own = bodies[rows.start : rows.stop]
            samples = np.minimum(own["release"] * SAMPLES_PER_FRAME, poses.shape[1] - 1).astype(int)
            since = rotations.multiply(
                poses[np.arange(len(own)), samples, 3:], rotations.inverse(own["rotation"])
            )
            for name in ("velocity", "spin"):
                own[name][moving] = rotations.rotate(since, own[name])[moving]
        parts = [each for each in (snapshot.tracks, poses[moving]) if len(each)]
        samples = np.arange(max((each.shape[1] for each in parts), default=1))
        tracks = [each.take(samples, axis=1, mode="clip") for each in parts]
        return dataclasses.replace(
            snapshot,
            bodies=bodies,
            tracks=np.concatenate(tracks) if tracks else snapshot.tracks,
            changes=changes.joined([snapshot.changes, *self._follow_changes(bodies, rows)]),
        )

    @property
    def _frame(self) -> int:
        return self._start + math.ceil(self.done / SAMPLES_PER_FRAME)

    def _end(self, cause: str) -> None:
        self._has_ended, self.total = True, self.done
        since = "then" if self.done else "at the first frame"
        self.problem = f"{cause}; its instances are held to their places {since}"

    def _keep(self, places: InstancePlaces, attributes: instance_values.Attributes) -> None:
        self._ids = places.ids if not self.done else self._ids
        if len(places.matrices) != len(self._is_body) or not np.array_equal(places.ids, self._ids):
            raise MeshError("has other instances")
        if "follow" in attributes and not self.done % SAMPLES_PER_FRAME:
            chosen = {"follow": attributes["follow"]}
            values = instance_values.values_of(self._obj, chosen, self._is_body, rotations.IDENTITY)
            self._follows += values.values()
        if self.done:
            self._poses.append(self._pose_of(places.matrices[self._is_body]))
        self.done += 1

    def _pose_of(self, worlds: np.ndarray) -> np.ndarray:
        split, last = matrices.split(worlds), self._poses[-1]
        pose = np.hstack([split.positions, split.rotations]).astype(np.float32)
        pose = np.where(split.usable[:, None], pose, last)
        pose[(pose[:, 3:] * last[:, 3:]).sum(axis=1) < 0.0, 3:] *= -1.0
        sizes = np.abs(self._linears).max(axis=(1, 2), keepdims=True)
        if not self.problem and (np.abs(split.linears - self._linears) > _RESIZED * sizes).any():
            self.problem = "has instances that change size; they keep that of the first frame"
        return pose

    def _follow_changes(self, bodies: np.ndarray, rows: range) -> Iterable[np.ndarray]:
        field = (bodies.dtype.names or ()).index("follow")
        for frame, (old, new) in enumerate(zip(self._follows, self._follows[1:]), start=1):
            tables = old.view(_FOLLOW), new.view(_FOLLOW)
            found = changes.differences(frame, BODIES, np.asarray(rows), *tables)
            found["field"] = field
            yield found
