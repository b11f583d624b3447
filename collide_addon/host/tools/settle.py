"""Drops bodies, and keeps the poses in which they come to rest as their new start."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Matrix

from ...engine.maths import rotations
from ...engine.model import NO_EMITTER, NO_TRACK, Snapshot
from ..blender import dependencies, matrices
from ..blender.timeline import timeline_of
from ..errors import CollideError
from ..live import sessions
from ..overrides import bake_record
from ..ragdolls import rigs
from ..simulation.result import Result
from ..simulation.run import Run
from ..simulation.travel import Poses, restarted
from ..workers import processes
from . import settled_joints

_FPS = 24
_STILL_FRAMES = 12  # in a row, to count as rest
_STILL = 1e-4  # share of its size by which a resting body moves in those frames
_KEPT = 5e-3  # the same share, by which it may move after a fresh start
_LOOK_AHEAD = 48  # frames
# Left alone, a ball would roll for ever. Unlike rolling resistance, damping holds nothing in a pose
# that it would leave once the real simulation starts.
_ANGULAR_DAMPING = 3.0  # 1/s
_SWING_DAMPING = 3.0  # 1/s, of the speed of jointed bodies, which would swing for ever
_OF_THE_START = ("dynamic", "dormant", "release", "velocity", "spin", "bounce")
_DIRECTING = ("animated", "follow", "surface_velocity", "surface_spin", "waypoints")


class SettleTask:
    """Nothing in the file changes until it is finished. All other bodies hold still."""

    def __init__(
        self, scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], seconds: float
    ) -> None:
        if not scene.use_gravity or not scene.gravity.length:
            raise CollideError("The scene has no gravity, so nothing can settle")
        reasons = {obj: _why_not(obj) for obj in objects}
        self.problems = [f"{obj.name} {reason}" for obj, reason in reasons.items() if reason]
        self.settled: list[str] = []
        self.done, self.total = 0, math.ceil(seconds * _FPS)
        self._wanted = {obj.session_uid for obj, reason in reasons.items() if not reason}
        self._scene_uid = scene.session_uid
        self._run: Run | None = None
        self._frame = 0  # of that run
        self._body_of: dict[int, int] = {}  # by the object's session_uid
        sessions.retry(scene)

    @property
    def compiling(self) -> bool:
        return processes.is_compiling()

    def poll(self) -> bool:
        """True once it is finished. Raises CollideError if the simulation fails."""
        try:
            finished = not self._wanted or self._advance()
        except CollideError:
            self.cancel()
            raise
        if finished:
            self.cancel()
        return finished

    def wait(self) -> None:
        processes.wait_until(self.poll)

    def cancel(self) -> None:
        self._wanted = set()
        if self._run is not None:
            self._run.close()

    def _advance(self) -> bool:
        scene = next((s for s in bpy.data.scenes if s.session_uid == self._scene_uid), None)
        if scene is None:
            raise CollideError("The scene was deleted while its bodies were settling")
        if self._run is None:
            result = sessions.poll(scene, timeline_of(scene).start)
            if result is None:
                return False
            self._begin(scene, result)
            if not self._body_of:
                return True
        self._run.poll(min(self._frame + _LOOK_AHEAD, self._frame + self.total - self.done))
        while self._frame < self._run.last:
            self._frame, self.done = self._frame + 1, self.done + 1
            rests = self._frame >= _STILL_FRAMES and self._travel(_STILL_FRAMES) < _STILL
            if self.done == self.total or (rests and self._travel(self._frame) < _KEPT):
                self._commit(scene)
                return True
            if rests:
                self._drop_again()
                break
        return False

    def _drop_again(self) -> None:
        """A heap can rest on stresses that a fresh start lacks, so its poses are tried afresh."""
        snapshot, bodies = self._run.snapshot, self._run.snapshot.bodies.copy()
        bodies["position"][self._bodies], bodies["rotation"][self._bodies] = self._poses()
        now = Poses(bodies["position"], bodies["rotation"])
        joints = restarted(snapshot.joints, snapshot.bodies, now)
        self._run.close()
        self._run, self._frame = Run(dataclasses.replace(snapshot, bodies=bodies, joints=joints)), 0

    def _begin(self, scene: bpy.types.Scene, result: Result) -> None:
        for obj in scene.objects:
            if obj.session_uid in self._wanted:
                if bodies := result.bodies_of(obj):
                    self._body_of[obj.session_uid] = bodies[0]
                else:
                    notes = [note.text for note in sessions.notes_for(scene, obj)]
                    self.problems += notes or [f"{obj.name} is not in the simulation"]
        self._bodies = np.array(list(self._body_of.values()), int)
        snapshot, self._linears = result.snapshot, result.linears
        self._start, self._joint_uids = snapshot, [obj.session_uid for obj in result.joints]
        extents = np.array([np.ptp(shape.vertices, axis=0).max() for shape in snapshot.shapes])
        rows = snapshot.bodies[self._bodies]
        self._sizes = extents[rows["shape"]] * rows["scale"]
        self._run = Run(_dropping(snapshot, self._bodies, scene.gravity[:]))  # type: ignore[arg-type]

    def _travel(self, frames: int) -> float:
        """The most that a body has moved or turned in the last frames, as a share of its size."""
        now, then = (self._run.frame(self._frame - i).states[self._bodies] for i in (0, frames))
        moved = np.linalg.norm(now["position"] - then["position"], axis=1) / self._sizes
        return float((moved + np.linalg.norm(now["rotation"] - then["rotation"], axis=1)).max())

    def _poses(self) -> tuple[np.ndarray, np.ndarray]:
        """The dropped bodies' origins and rotations."""
        states = self._run.frame(self._frame).states[self._bodies]
        turns = rotations.normalized(states["rotation"].astype(float))
        return states["position"] - rotations.rotate(turns, self._run.centres[self._bodies]), turns

    def _commit(self, scene: bpy.types.Scene) -> None:
        run, bodies = self._run, self._bodies
        states = run.frame(self._frame).states[bodies]
        poses = dict(zip(self._body_of, matrices.compose(*self._poses(), self._linears[bodies])))
        # Faster than after a fall of its own size, a body has found nothing to lie on.
        speeds, gravity = np.linalg.norm(states["velocity"], axis=1), scene.gravity.length
        falling = speeds**2 > 2.0 * gravity * self._sizes
        # So has one that is near the speed at which its damping holds a fall.
        falling |= 2.0 * speeds * run.snapshot.bodies["linear_damping"][bodies] > gravity
        lost = dict(zip(self._body_of, falling | np.isin(bodies, list(run.set_aside))))
        objects = [obj for obj in scene.objects if obj.session_uid in poses]
        with sessions.suspended(scene):
            worlds = self._carry_joints(scene, ~np.array(list(lost.values())))
            for obj in objects:
                if lost[obj.session_uid]:
                    self.problems.append(f"{obj.name} never came to rest, so it was not moved")
                else:
                    worlds[obj] = poses[obj.session_uid]
                    self.settled.append(obj.name)
            for obj in sorted(worlds, key=lambda obj: len(dependencies.ancestors(obj))):
                _move(obj, Matrix(worlds[obj]))  # type: ignore[arg-type]

    def _carry_joints(
        self, scene: bpy.types.Scene, has_settled: np.ndarray
    ) -> dict[bpy.types.Object, np.ndarray]:
        starts, moved = self._start.bodies, self._bodies[has_settled]
        now = Poses(starts["position"].copy(), starts["rotation"].copy())
        now.positions[moved], now.rotations[moved] = (each[has_settled] for each in self._poses())
        by_uid = {obj.session_uid: obj for obj in scene.objects}
        rows = [row for row, uid in enumerate(self._joint_uids) if uid in by_uid]
        objects = [by_uid[self._joint_uids[row]] for row in rows]
        worlds, problems = settled_joints.carry_joints(
            scene, objects, self._start.joints[rows], starts, now, set(moved.tolist())
        )
        self.problems += problems
        return worlds


def _why_not(obj: bpy.types.Object) -> str | None:
    if obj.library is not None:
        return "is linked from another file; make a library override to move it"
    if bake_record.is_baked(obj):
        return "is baked; clear the bake first"
    if obj.collide.use_instances:
        return "is a crowd, whose instances cannot be given new starts"
    if rigs.is_ragdoll(obj):
        return "is a ragdoll, whose start is its pose"
    if dependencies.may_move(obj):
        return "is placed by its animation or constraints, which would undo the move"
    return None


def _dropping(
    snapshot: Snapshot, dropped: np.ndarray, gravity: tuple[float, float, float]
) -> Snapshot:
    bodies = snapshot.bodies.copy()
    for name in (*_OF_THE_START, *_DIRECTING):
        bodies[name] = 0
    bodies["track"] = NO_TRACK
    bodies["dynamic"][dropped] = True
    bodies["groups"][bodies["emitter"] != NO_EMITTER] = 0  # none has been poured yet
    bodies["angular_damping"] = np.maximum(bodies["angular_damping"], _ANGULAR_DAMPING)
    joined = settled_joints.joined_bodies(snapshot.joints)
    bodies["linear_damping"][joined] = np.maximum(bodies["linear_damping"][joined], _SWING_DAMPING)
    return Snapshot(
        snapshot.shapes,
        bodies,
        1.0 / _FPS,
        gravity,
        use_boxes=snapshot.use_boxes,
        multiply_materials=snapshot.multiply_materials,
        quality=snapshot.quality,
        stretches=snapshot.stretches[:, :1],
        joints=settled_joints.holding_still(snapshot.joints),
    )


def _move(obj: bpy.types.Object, world: Matrix) -> None:
    """Changes only location and rotation. Blender's own split would rearrange a negative scale."""
    scale = obj.scale.copy()
    obj.matrix_world = world @ Matrix.Diagonal([*np.copysign(1.0, scale[:]), 1.0])
    obj.scale = scale
