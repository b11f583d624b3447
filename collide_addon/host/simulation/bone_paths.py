"""Where a result has a ragdoll's bones. Preview, render and bake all read it."""

from __future__ import annotations

import math

import numpy as np

from ...engine import changes
from ...engine.maths import rotations
from ...engine.maths.courses import Course, Samples
from ...engine.model import BODIES, NO_FIGURE
from ..blender import matrices
from ..reading.ragdolls import Ragdoll
from .holds import Holds, holds_of
from .result import Result


class BonePaths:
    """Bones that ride on a body go on with their animation while it keeps to its own.

    When it goes limp they stay seated on it as they are, so nothing jumps and nothing twitches.
    """

    def __init__(self, result: Result, ragdoll: Ragdoll) -> None:
        self._result, self._samples = result, ragdoll.samples
        self._bodies = np.array(result.bodies_of(ragdoll.obj))
        self.names: list[str] = ragdoll.samples.names
        self._holds = Holds(result, self._bodies.tolist())
        given = result.snapshot.bodies[self._bodies]
        self._waits = given["dormant"] & (given["figure"] != NO_FIGURE)
        self._hit, self._ticks_seen = math.inf, 0
        self._seats = self._seated()
        self._ends = np.column_stack([ragdoll.parents[1:], range(1, len(self._bodies))]).astype(int)
        arms = ragdoll.pivots[1:, None] - ragdoll.positions[self._ends]
        self._arms = rotations.rotate(rotations.inverse(ragdoll.rotations[self._ends]), arms)

    def matrices(self, frame: float) -> np.ndarray | None:
        """In the world, for `names`. None while all of it is exactly on its animation."""
        self._look_for_hit(frame)
        is_held = self._holds.are_held(frame) | (self._waits & (frame <= self._hit))
        if is_held.all() or frame <= self._result.frame_start:
            return None
        positions, turns = self._result.poses(frame, self._bodies)
        positions -= self._strays(frame, positions, turns)
        whole, share = divmod(frame - self._result.frame_start, 1.0)
        if is_held.any():
            pieces = self._result.snapshot.samples_per_frame
            numbers = int(whole) * pieces + np.arange(pieces + 1)
            own = self._samples.tracks[is_held].take(numbers, axis=1, mode="clip")
            course = Course(Samples(own[..., :3], own[..., 3:]).without_jumps()[0], 1.0)
            positions[is_held], turns[is_held] = course.pose(share)
        before, after = self._seats.take([int(whole), int(whole) + 1], axis=0, mode="clip")
        places = matrices.compose(positions, turns, np.eye(3))[self._samples.bodies]
        return places @ (before + share * (after - before))

    def _strays(self, frame: float, positions: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """Between the engine's frames each body has a curve of its own, which leaves its socket."""
        result, strays = self._result, np.zeros_like(positions)
        tick, share = divmod(float(result.tick_at(frame)), 1.0)
        if share:
            before, after = (
                self._gaps(*result.poses_at_tick(int(tick) + n, self._bodies)) for n in (0, 1)
            )
            strays[1:] = self._gaps(positions, turns) - before - share * (after - before)
            for parent, child in self._ends.tolist():
                strays[child] += strays[parent]
        return strays

    def _gaps(self, positions: np.ndarray, turns: np.ndarray) -> np.ndarray:
        pivots = positions[self._ends] + rotations.rotate(turns[self._ends], self._arms)
        return pivots[:, 1] - pivots[:, 0]

    def _look_for_hit(self, frame: float) -> None:
        if not self._waits.any() or self._hit < math.inf:
            return
        result, waiting = self._result, self._bodies[self._waits]
        while self._ticks_seen < min(math.ceil(result.tick_at(frame + 1.0)), result.run.last):
            self._ticks_seen += 1
            impacts = result.run.frame(self._ticks_seen).impacts
            is_own = np.isin(impacts["first"], waiting) | np.isin(impacts["second"], waiting)
            if is_own.any():
                self._hit = float(result.frame_of(impacts["time"][is_own].min()))
                self._seats = self._seated()
                return

    def _seated(self) -> np.ndarray:
        """For each whole frame. Seats close on the animation's, the faster the firmer the body."""
        result, seats = self._result, self._samples.seats.copy()
        frames = result.frame_start + np.arange(len(seats))
        paces = np.maximum(
            self._follows(len(seats)) ** 2, self._waits & (frames[:, None] <= self._hit)
        )
        for body, holds in enumerate(holds_of(result, self._bodies.tolist())):
            for caught, begins, ends in holds:
                is_now = (frames >= caught) & (frames <= np.ceil(ends))
                paces[is_now, body] = 1.0 / np.maximum(begins - frames[is_now] + 1.0, 1.0)
        for frame in range(1, len(seats)):
            left = 1.0 - paces[frame, self._samples.bodies, None, None]
            seats[frame] += left * (seats[frame - 1] - seats[frame])
        return seats

    def _follows(self, count: int) -> np.ndarray:
        """(whole frames, bodies)"""
        due, table = self._result.snapshot.changes, self._result.snapshot.bodies[self._bodies]
        due = due[(due["table"] == BODIES) & np.isin(due["row"], self._bodies)]
        due["row"] -= self._bodies[0]
        follows = np.empty((count, len(table)))
        for frame, part in enumerate(np.split(due, due["frame"].searchsorted(range(1, count)))):
            follows[frame] = table["follow"]
            changes.apply(table, part)
        return follows
