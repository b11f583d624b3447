"""Objects' starts as a search takes them, and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ...engine.clock import EVEN
from ...engine.goals.problem import OF_THE_BODY, START, rounded
from ...engine.model import NO_TRACK
from ..blender import dependencies, matrices
from ..live import sessions
from ..overrides import preview_record
from ..reading import changes
from ..simulation.result import Result

_CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")
_DELTAS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")


class Freedom(NamedTuple):
    """What may change besides velocity and spin."""

    relabel: bool = False
    shift: bool = False  # a little, with the whole throw, if nothing else reaches a pose
    turn: bool = False
    move: bool = False
    frames: int = 0  # by which it may be let go earlier or later
    is_frozen: bool = False  # not even those


def freedom_of(obj: bpy.types.Object) -> Freedom:
    goal = obj.collide.goal
    return Freedom(
        goal.use_symmetry, goal.use_shift, goal.use_rotation, goal.use_location, goal.frame_leeway
    )


def is_fixed(result: Result, obj: bpy.types.Object) -> bool:
    """Whether its pose must stay, since something else decides it or is built on it."""
    snapshot, body = result.snapshot, result.bodies_of(obj)[0]
    links = snapshot.joints, snapshot.bonds
    is_linked = any((each[side] == body).any() for each in links for side in ("first", "second"))
    carries = any(result.bodies_of(child) for child in obj.children_recursive)
    return is_linked or carries or dependencies.may_move(obj)


class Starts:
    """Of some objects. Its `table` has them as the user set them."""

    def __init__(
        self, result: Result, objects: Sequence[bpy.types.Object], freedoms: Sequence[Freedom]
    ) -> None:
        self._uids, self._first_frame = [obj.session_uid for obj in objects], result.frame_start
        self.table = table = np.zeros(len(objects), START)
        table["body"] = [result.bodies_of(obj)[0] for obj in objects]
        self._bodies, self._linears = result.snapshot.bodies, result.linears
        for name in OF_THE_BODY:
            table[name] = result.run.snapshot.bodies[name][table["body"]]
        table["is_placed"], table["axes"] = True, table["rotation"]
        table["earliest"] = table["latest"] = table["release"]
        for start, obj, freedom in zip(table, objects, freedoms):
            start["stored_velocity"], start["stored_spin"] = obj.collide.velocity, obj.collide.spin
            start["is_local"], snapshot = obj.collide.use_local_axes, result.snapshot
            start["is_frozen"] = freedom.is_frozen
            track, release = snapshot.bodies[["track", "release"]][start["body"]].tolist()
            if track != NO_TRACK:
                sample = min(release * snapshot.samples_per_frame, snapshot.tracks.shape[1] - 1)
                start["axes"] = snapshot.tracks[track, int(sample), 3:]
            if any(freedom[:4]) and not is_fixed(result, obj):
                start["may_relabel"] = freedom.relabel or freedom.turn
                start["may_shift"] = freedom.shift
                start["may_turn"], start["may_move"] = freedom.turn, freedom.move
            if result.clock is EVEN and not dependencies.may_move(obj):
                start["earliest"] = max(start["release"] - freedom.frames, 0.0)
                start["latest"] = start["release"] + freedom.frames
        self._own = table.copy()
        # The channels that give each pose that has been placed.
        self._channels: dict[tuple[int, bytes], dict[str, tuple[float, ...]]] = {}

    def objects(self, scene: bpy.types.Scene) -> list[bpy.types.Object]:
        by_uid = {obj.session_uid: obj for obj in scene.objects}
        return [by_uid[uid] for uid in self._uids]

    def placed(self, scene: bpy.types.Scene, starts: np.ndarray) -> np.ndarray:
        """With the poses that reading would give, had the objects been put there.

        Blender works out each matrix, in its own precision, on an object that is in no scene.
        """
        starts, objects = starts.copy(), self.objects(scene)
        double = bpy.data.objects.new("Collide Start", None)
        try:
            with changes.own_writes(scene), preview_record.lifted(_with_ancestors(objects)):
                for body, obj in zip(self.table["body"], objects):
                    if (is_own := (starts["body"] == body) & ~starts["is_placed"]).any():
                        starts[is_own] = self._placed(starts[is_own], obj, double)
        finally:
            bpy.data.objects.remove(double)
        return starts

    def write(self, scene: bpy.types.Scene, starts: np.ndarray) -> None:
        """Only what differs."""
        with sessions.suspended(scene):
            for obj, start, own in zip(self.objects(scene), starts, self._own):
                for name in ("velocity", "spin"):
                    if (start[f"stored_{name}"] != own[f"stored_{name}"]).any():
                        setattr(obj.collide, name, start[f"stored_{name}"])
                if start["release"] != own["release"]:
                    obj.collide.start_frame = self._first_frame + int(start["release"])
                for name, values in self._channels.get(_key_of(start), {}).items():
                    setattr(obj, name, values)

    def _placed(
        self, starts: np.ndarray, obj: bpy.types.Object, double: bpy.types.Object
    ) -> np.ndarray:
        body, double.rotation_mode = starts["body"][0], obj.rotation_mode
        for name in _DELTAS:
            setattr(double, name, getattr(obj, name)[:])
        above, own = Matrix(), {name: getattr(obj, name)[:] for name in _CHANNELS}
        if obj.parent is not None:
            above = matrices.still_world(obj.parent) @ obj.matrix_parent_inverse
        worlds = matrices.compose(starts["position"], starts["rotation"], self._linears[body])
        # Blender's own split would rearrange a negative scale.
        scale, full_scale = obj.scale[:], np.array(obj.scale * obj.delta_scale)
        bases = np.linalg.solve(np.array(above), worlds) * np.append(np.copysign(1, full_scale), 1)
        stay = (starts["position"] == self._bodies["position"][body]).all(axis=1)
        held, channels = [], []
        for basis, stays in zip(bases.tolist(), stay):
            for name, values in own.items():
                setattr(double, name, values)
            double.matrix_basis, double.scale = Matrix(basis), scale
            if stays:
                double.location = own["location"]
            held.append(above @ double.matrix_basis if obj.parent else double.matrix_basis.copy())
            channels.append({name: getattr(double, name)[:] for name in _CHANNELS})
        split = matrices.split(matrices.stack(held), np.tile(full_scale, (len(held), 1)))
        starts["position"], starts["is_placed"] = split.positions, True
        starts["rotation"] = starts["axes"] = split.rotations
        if self._bodies["has_centre"][body]:
            centres = np.tile(obj.collide.centre_of_mass[:], (len(held), 1))
            centres = np.einsum("nij,nj->ni", split.linears, centres)
            starts["centre"] = centres / self._bodies["scale"][body]
        self._channels.update(zip(map(_key_of, starts), channels))
        return rounded(starts)


def _key_of(start: np.void) -> tuple[int, bytes]:
    return int(start["body"]), start["position"].tobytes() + start["rotation"].tobytes()


def _with_ancestors(objects: Sequence[bpy.types.Object]) -> list[bpy.types.Object]:
    return [*{each: None for obj in objects for each in (obj, *dependencies.ancestors(obj))}]
