"""A scene's simulated motion, at any frame. Preview, render and bake all read it."""

from __future__ import annotations

import math

import bpy
import numpy as np

from ...engine.animation import playback
from ...engine.maths import rotations
from ...engine.model import BREAK, FRACTURE, IMPACT, KNOT, NO_EMITTER, NO_TRACK, PASSAGE
from ...engine.service import messages
from ..blender import matrices
from ..blender.timeline import MAX_FRAMES
from ..reading.bodies import Member
from ..reading.plan import Plan
from .run import Run

Frames = float | np.ndarray
Bodies = int | range | np.ndarray | None  # None is all of them
_ROUNDING = 1e-7  # frames


class Result:
    """It only grows, until an edit replaces it. Frames past `last_frame` give the last poses.

    `frame` and `bodies` broadcast, so one call gives many bodies, or one body at many frames.
    """

    def __init__(self, plan: Plan, run: Run) -> None:
        self.run = run
        self.snapshot = plan.snapshot  # in the scene's frames; the run's is in the engine's ticks
        self.clock, self.pace = plan.clock, plan.pace
        self.frame_start, self.frame_end = plan.timeline.start, plan.timeline.end
        self.names = plan.names  # of each body's object
        self.joints = plan.joints  # the object of each of the snapshot's joints
        self.glues, self.glue_of_bond = plan.glued  # their objects, and indices into those
        self.dynamic: np.ndarray = plan.snapshot.bodies["dynamic"]
        self.linears = np.concatenate([np.zeros((0, 3, 3)), *(m.linears for m in plan.members)])
        self.plan = plan

    @property
    def last_frame(self) -> int:
        if self.run.last < 0:
            return self.frame_start - 1
        shown = min(self.clock.frames_of(self.run.last) + _ROUNDING, MAX_FRAMES)
        last = self.frame_start + math.floor(shown)
        return min(last, self.frame_end) if self.plan.timeline.holds_at_end else last

    def bodies_of(self, obj: bpy.types.Object) -> range:
        return self.plan.ranges.get(obj.session_uid, range(0))

    def objects(self) -> list[bpy.types.Object]:
        """Each body's object."""
        return [member.obj for member in self.plan.members for _ in member.scales]

    def member_of(self, obj: bpy.types.Object) -> Member:
        return next(member for member in self.plan.members if member.obj == obj)

    def tick_at(self, frame: Frames) -> np.ndarray:
        """The engine's time that the frame shows, as far as it has come."""
        latest = self.frame_end if self.plan.timeline.holds_at_end else math.inf
        ticks = self.clock.ticks(np.clip(frame, self.frame_start, latest) - self.frame_start)
        return np.minimum(ticks, max(self.run.last, 0))

    def frame_of(self, ticks: Frames) -> np.ndarray:
        return self.frame_start + self.clock.frames_of(ticks)

    def frame_after(self, tick: int) -> int:
        """The first whole frame that can show what happened since the tick before."""
        return (
            min(math.floor(self.frame_of(tick - 1) + _ROUNDING) + 1, self.frame_start + MAX_FRAMES)
            if tick
            else self.frame_start
        )

    def seconds_per_frame(self, frame: Frames) -> np.ndarray:
        """Simulated ones."""
        return self.pace.at(frame - self.frame_start) * self.snapshot.frame_duration

    def offsets(self, frame: Frames, bodies: Bodies = None) -> np.ndarray:
        """From the origins to the centres of mass, in the bodies' own axes."""
        centres = self.run.centres[self._indices(bodies)]
        return self._stretched(frame, bodies, centres[..., None])[..., 0]

    def linears_at(self, frame: Frames, bodies: Bodies = None) -> np.ndarray:
        """Scale, mirroring and shear. They differ from `linears` where the scale is animated."""
        return self._stretched(frame, bodies, self.linears[self._indices(bodies)])

    def centres(self, frame: Frames, bodies: Bodies = None) -> np.ndarray:
        """Of mass."""
        return self._sample(frame, self._indices(bodies))[0]

    def poses(self, frame: Frames, bodies: Bodies = None) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the origins, and the rotations."""
        indices = self._indices(bodies)
        centres, turns = self._sample(frame, indices)
        return centres - rotations.rotate(turns, self.offsets(frame, indices)), turns

    def poses_at_tick(self, tick: int, bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Likewise, at one of the engine's own frames, for bodies whose size never changes."""
        centres, turns = self._within(tick, np.array(tick), bodies)
        return centres - rotations.rotate(turns, self.run.centres[bodies]), turns

    def matrices(self, frame: Frames, bodies: Bodies = None) -> np.ndarray:
        """World matrices, scale included."""
        return matrices.compose(*self.poses(frame, bodies), self.linears_at(frame, bodies))

    def are_there(self, frame: float, bodies: Bodies = None) -> np.ndarray:
        """A poured body is, from when it appears until it ends. Any other always is."""
        indices = self._indices(bodies)
        if not len(self.snapshot.emitters) or self.run.is_still or self.run.last < 0:
            return self.snapshot.bodies["emitter"][indices] == NO_EMITTER
        tick = float(self.tick_at(frame))
        after = self.run.frame(math.ceil(tick))
        there, passages = ~after.absent, after.passages
        there[passages["body"][(passages["time"] <= tick) == passages["is_end"]]] = False
        return there[indices]

    def lives(self, bodies: Bodies = None) -> np.ndarray:
        """(2, bodies) the ticks at which poured ones appear and end; infinite if they have not."""
        passages = self.run.gather(messages.PASSAGES, PASSAGE, self.run.last)
        ticks = np.full((2, len(self.names)), np.inf)
        ticks[passages["is_end"].astype(int), passages["body"]] = passages["time"]
        return ticks[:, self._indices(bodies)]

    def knots(self) -> np.ndarray:
        """Of all frames so far, with times on the scene's timeline."""
        return self._gather(messages.KNOTS, KNOT)

    def impacts(self) -> np.ndarray:
        """Of all frames so far, with times on the scene's timeline."""
        return self._gather(messages.IMPACTS, IMPACT)

    def breaks(self) -> np.ndarray:
        """Of all frames so far, with times on the scene's timeline."""
        return self._gather(messages.BREAKS, BREAK)

    def fractures(self) -> np.ndarray:
        """Of all frames so far, with times on the scene's timeline."""
        return self._gather(messages.FRACTURES, FRACTURE)

    def _gather(self, part: slice, data_type: np.dtype) -> np.ndarray:
        last = self.tick_at(self.last_frame)
        rows = self.run.gather(part, data_type, math.ceil(last))
        rows = rows[rows["time"] <= last] if last % 1.0 else rows
        rows["time"] = self.frame_of(rows["time"])
        return rows

    def _indices(self, bodies: Bodies) -> np.ndarray:
        return np.arange(len(self.names)) if bodies is None else np.asarray(bodies, np.int64)

    def _stretched(self, frame: Frames, bodies: Bodies, columns: np.ndarray) -> np.ndarray:
        table = self.snapshot.stretches
        if not len(table):
            return columns
        rows = self.snapshot.bodies["stretch"][self._indices(bodies)]
        numbers = (np.asarray(frame) - self.frame_start) * self.snapshot.samples_per_frame
        numbers = np.clip(numbers, 0, table.shape[1] - 1)
        before, after = (table[rows, pick(numbers).astype(int)] for pick in (np.floor, np.ceil))
        stretches = before + np.asarray(numbers % 1.0)[..., None, None] * (after - before)
        return np.where(np.asarray(rows == NO_TRACK)[..., None, None], columns, stretches @ columns)

    def _sample(self, frame: Frames, bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        times = self.tick_at(np.asarray(frame, np.float64))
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
        seconds = self.run.snapshot.duration_of(whole)
        return playback.between(before, after, whole, bodies, times, seconds)
