"""A scene's simulated motion, at any frame. Preview, render and bake all read it."""

from __future__ import annotations

import bpy
import numpy as np

from ...engine.animation import playback
from ...engine.maths import rotations
from ...engine.model import BREAK, IMPACT, KNOT, Frame
from ...engine.service import messages
from ..blender import matrices
from ..reading.bodies import Member
from ..reading.plan import Plan
from .run import Run

Frames = float | np.ndarray
Bodies = int | range | np.ndarray | None  # None is all of them


class Result:
    """It only grows, until an edit replaces it. Frames past `last_frame` give the last poses.

    `frame` and `bodies` broadcast, so one call gives many bodies, or one body at many frames.
    """

    def __init__(self, plan: Plan, run: Run) -> None:
        self.run = run
        self.snapshot = run.snapshot
        self.frame_start, self.frame_end = plan.timeline.start, plan.timeline.end
        self.names = plan.names  # of each body's object
        self.joints = plan.joints  # the object of each of the snapshot's joints
        self.dynamic: np.ndarray = run.snapshot.bodies["dynamic"]
        self.linears = np.concatenate([np.zeros((0, 3, 3)), *(m.linears for m in plan.members)])
        self._plan = plan

    @property
    def last_frame(self) -> int:
        last = self.frame_start + self.run.last
        return min(last, self.frame_end) if self._plan.timeline.holds_at_end else last

    def bodies_of(self, obj: bpy.types.Object) -> range:
        return self._plan.ranges.get(obj.session_uid, range(0))

    def objects(self) -> list[bpy.types.Object]:
        """Each body's object."""
        return [member.obj for member in self._plan.members for _ in member.scales]

    def member_of(self, obj: bpy.types.Object) -> Member:
        return next(member for member in self._plan.members if member.obj == obj)

    def frame(self, index: int) -> Frame:
        """As the engine gave it, counted from the start."""
        return self.run.frame(index)

    def centres(self, frame: Frames, bodies: Bodies = None) -> np.ndarray:
        """Of mass."""
        return self._sample(frame, self._indices(bodies))[0]

    def poses(self, frame: Frames, bodies: Bodies = None) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the origins, and the rotations."""
        indices = self._indices(bodies)
        centres, turns = self._sample(frame, indices)
        return centres - rotations.rotate(turns, self.run.centres[indices]), turns

    def matrices(self, frame: Frames, bodies: Bodies = None) -> np.ndarray:
        """World matrices, scale included."""
        return matrices.compose(*self.poses(frame, bodies), self.linears[self._indices(bodies)])

    def knots(self) -> np.ndarray:
        """Of all frames so far, with times on the scene's timeline."""
        return self._gather(messages.KNOTS, KNOT)

    def impacts(self) -> np.ndarray:
        """Of all frames so far, with times on the scene's timeline."""
        return self._gather(messages.IMPACTS, IMPACT)

    def breaks(self) -> np.ndarray:
        """Of all frames so far, with times on the scene's timeline."""
        return self._gather(messages.BREAKS, BREAK)

    def _gather(self, part: slice, data_type: np.dtype) -> np.ndarray:
        rows = self.run.gather(part, data_type, self.last_frame - self.frame_start)
        rows["time"] += self.frame_start
        return rows

    def _indices(self, bodies: Bodies) -> np.ndarray:
        return np.arange(len(self.names)) if bodies is None else np.asarray(bodies, np.int64)

    def _sample(self, frame: Frames, bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        last = max(self.last_frame - self.frame_start, 0)
        times = np.clip(np.asarray(frame, np.float64) - self.frame_start, 0, last)
        shape = np.broadcast_shapes(times.shape, bodies.shape)
        bodies = np.broadcast_to(bodies, shape).ravel()
        if times.ndim == 0:
            centres, turns = self._within(int(times), np.full(len(bodies), times), bodies)
        else:
            times = np.broadcast_to(times, shape).ravel()
            centres, turns = np.empty((len(times), 3)), np.empty((len(times), 4))
            order = np.argsort(times.astype(np.int64), kind="stable")
            wholes, firsts = np.unique(times[order].astype(np.int64), return_index=True)
            for whole, rows in zip(wholes.tolist(), np.split(order, firsts[1:])):
                centres[rows], turns[rows] = self._within(whole, times[rows], bodies[rows])
        return centres.reshape(*shape, 3), rotations.normalized(turns).reshape(*shape, 4)

    def _within(
        self, whole: int, times: np.ndarray, bodies: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        before = self.run.frame(whole)
        if (times == whole).all():
            states = before.states.take(bodies)
            return states["position"].astype(np.float64), states["rotation"].astype(np.float64)
        after = self.run.frame(whole + 1)
        return playback.between(before, after, whole, bodies, times, self.snapshot.frame_duration)
