"""Dragging a bounce or the end of a body's path, with its start velocity following."""

from __future__ import annotations

import math
import time

import bpy
import numpy as np

from ...engine.goals.attempts import Attempt
from ...engine.goals.paths import Recorder
from ...engine.goals.problem import zenith_of
from ...engine.goals.sketches import Pointer, Sketch, guessed
from ...engine.model import Frame
from ...engine.service import records
from ..blender.timeline import timeline_of
from ..errors import CollideError
from ..live import sessions
from ..simulation.result import Result
from ..workers import processes
from . import wishes
from .starts import Freedom
from .tasks import GoalSearch
from .wishes import Wish

MOST_BOUNCES = 8  # that have handles
_SKETCH_REACH = 2.0  # shares of the throw's speed
_GUESS_SECONDS = 0.05  # of CPU time, for reading the present path; a slower scene goes without
_REST_SECONDS = 0.15  # without a move, after which the rest of the path is simulated


class _Spots:
    """Of one body's path in one result, as far as that has been read."""

    def __init__(self) -> None:
        self.key: tuple[Result, int] | None = None
        self.bounces: list[np.ndarray] = []
        self.ticks = 0


def spots_of(
    scene: bpy.types.Scene, obj: bpy.types.Object, seconds: float = math.inf
) -> dict[int, np.ndarray]:
    """Those that can be dragged, by `PathDrag`'s numbers. Safe to call while drawing.

    It reads what has been simulated for about that long, and the next call goes on from there.
    """
    if (result := sessions.peek(scene)) is None:
        return {}
    try:
        wishes.check_body(obj, is_thrown=True)
        body = wishes.body_of(result, obj)
    except CollideError:
        return {}  # it has no throw to change
    known, last = sessions.session_of(scene).lifetime.get(_Spots), wishes.last_tick(result)
    if known.key != (result, body):
        known.key, known.bounces, known.ticks = (result, body), [], 0
    deadline, reached = time.monotonic() + seconds, min(result.run.last, last)
    while known.ticks <= reached and len(known.bounces) < MOST_BOUNCES:
        known.bounces += [*_points_struck(result.run.frame(known.ticks), body)]
        known.ticks += 1
        if time.monotonic() > deadline:
            break
    spots = dict(enumerate(known.bounces[:MOST_BOUNCES], 1))
    return spots | {0: result.centres(result.frame_end, body)} if reached == last else spots


def _points_struck(frame: Frame, body: int) -> np.ndarray:
    impacts = frame.impacts
    return impacts["point"][(impacts["first"] == body) | (impacts["second"] == body)]


class PathDrag(GoalSearch):
    """Call `aim` and `poll` as often as you like, then `wait` and `accept`, or `cancel`."""

    def __init__(self, scene: bpy.types.Scene, obj: bpy.types.Object, bounce: int) -> None:
        """Bounces count from 1, and 0 is the end of the path."""
        wish = Wish(obj, "POINT", frame=timeline_of(scene).end)
        if bounce:
            wish = Wish(obj, "IMPACT", bounces=bounce - 1)
        super().__init__(scene, [wish], freedom=Freedom())
        self._options["drag"], self._bounce = True, bounce
        self.simulated: Sketch | None = None  # the best throw so far
        self.whole_path: np.ndarray | None = None  # its points, once the pointer rests
        self.miss = self.tolerance = 0.0  # of the simulated spot from the pointer
        self.replies = 0
        self._guess: Sketch | None = None  # until the first reply
        self._pointer: Pointer | None = None
        self._is_sent, self._is_worked_out, self._fed, self._speed = True, False, 0, math.inf
        self._rests_since = math.inf

    @property
    def is_settled(self) -> bool:
        """The simulated throw is as near to the pointer as it will get."""
        return self._is_sent and self._is_worked_out

    def aim(self, pointer: Pointer) -> None:
        if not np.isfinite([pointer.point, pointer.sight]).all():
            raise CollideError("The place to drag to is NaN or infinite")
        self._pointer, self._is_sent, self.whole_path = pointer, False, None
        self._rests_since = time.monotonic()

    def sketch(self) -> Sketch | None:
        """The throw for the pointer as it is now: estimated, until the simulation catches up."""
        known = self.simulated or self._guess
        if known is None or self._pointer is None or self.is_settled:
            return known
        reach, home = _SKETCH_REACH * self._speed, self._starts.table["velocity"][0]
        return known.moved(known.step_to(self._pointer, reach, home))

    def poll(self) -> bool:
        """True while it is settled. Raises CollideError if it fails."""
        was_settled = self.is_settled
        super().poll()
        if self._job is not None and not self._is_sent:
            point, sight, depth = self._pointer
            self._feed([point, sight, np.array([depth])])
            self._is_sent, self._is_worked_out = True, False
        elif self._job and was_settled and time.monotonic() - self._rests_since > _REST_SECONDS:
            self._feed([])
            self._rests_since = math.inf
        return self.is_settled

    def wait(self) -> None:
        processes.wait_until(lambda: self.poll() or self._is_over)

    def accept(self) -> None:
        """Gives the object the simulated throw, and ends the drag."""
        self.cancel()
        self.apply(Attempt(self._throw, [], {}))

    def _feed(self, pointer: list[np.ndarray]) -> None:
        self._fed += 1
        self._job.feed(self._fed, ({}, pointer))
        self._job.allow(self._fed)

    def _begin(self, result: Result) -> None:
        super()._begin(result)
        run, start, deadline = (
            result.run,
            self._starts.table[0],
            time.thread_time() + _GUESS_SECONDS,
        )
        recorder, last, bounces = (
            Recorder(run.snapshot, self.goals["body"]),
            wishes.last_tick(result),
            0,
        )
        for tick in range(last + 1):
            if tick > run.last or time.thread_time() > deadline:
                return
            recorder.add(frame := run.frame(tick))
            bounces += len(_points_struck(frame, start["body"]))
            if bounces >= self._bounce > 0:
                break
        bounce = self._bounce - 1 if self._bounce else None
        self._guess = guessed(start, recorder.paths()[0], bounce, zenith_of(run.snapshot))

    def _take(self, record: records.Record) -> None:
        values, arrays = record.values, self._job.reader.arrays(record)
        self.replies += 1
        if "lacks_bounce" in values:
            raise CollideError(f"{self.names[0]} has no bounce {self._bounce} in the frame range")
        if "whole" in values:
            self.whole_path = arrays[0] if self._is_sent and values["whole"] == self._fed else None
            return
        self._throw, self.simulated = arrays[0], Sketch(*arrays[1:])
        self._speed, self.miss, self.tolerance = (values[n] for n in ("speed", "miss", "tolerance"))
        self._is_worked_out = values["is_settled"] and values["taken"] == self._fed
