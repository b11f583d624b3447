"""One simulation in the worker, and the frames that it has sent.

The worker writes every frame to a temporary file, so it never waits for Blender. The frames last
used stay in memory, up to the limit in the preferences.
"""

from __future__ import annotations

import time
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.model import IMPACT, JOINT_LOAD, KNOT, STATE, Frame, Snapshot
from ...engine.service import edits, messages, records
from .. import preferences
from ..errors import CollideError
from ..workers import processes
from .feed import Feed

STALL_LIMIT = 120.0  # s on one frame, after which the engine is taken to hang
_STALL_RATIO = 50.0  # unless frames of this scene have taken more than this share of it
_CHECKPOINT_SHARE = 0.25  # of the memory limit, for the states that the worker keeps
_NUDGE = 0.01  # s between telling the worker how far it has been fed
_FRAME_OVERHEAD = 1024  # bytes, for the objects around a frame's arrays


class _Elder(NamedTuple):
    """The run whose job a later one may take frames from."""

    snapshot: Snapshot
    feed: Feed | None
    last: int


class Run:
    """Frames are numbered from 0, the start. Close it to stop the work and free the disk."""

    def __init__(
        self, snapshot: Snapshot, earlier: Run | None = None, feed: Feed | None = None
    ) -> None:
        """It closes the `earlier` run, and takes from it the frames that stay the same.

        With a `feed`, it gets on only as `supply` is called.
        """
        self.snapshot, self.feed = snapshot, feed
        self._elder: _Elder | None = earlier._legacy() if earlier else None
        if feed and (elder := self._elder) and elder.feed:
            shared = edits.last_shared_frame(elder.snapshot, snapshot)
            feed.inherit(elder.feed, int(max(min(shared, elder.last), 0)))
        self._is_compared, self._nudged = feed is None, 0.0
        self.centres = np.zeros((len(snapshot.bodies), 3))  # of mass, in each body's frame
        self.overlaps = np.zeros((0, 2), int)
        self.rooms = np.zeros(0, int)  # colliders that a body starts in
        self.rounds = np.zeros(0, int)  # bodies whose turned surface has no facets
        self.set_aside: dict[int, int] = {}  # the frame at which each such body was
        self.unresolved: dict[tuple[int, int], int] = {}  # the first frame of each such pair
        self.resumed_at = 0  # the frames up to this one came from an earlier run
        self.restart_cause = ""
        self.is_still = not snapshot.bodies["dynamic"].any()  # there is nothing to simulate
        self._records: list[records.Record] = []
        self._cache: OrderedDict[int, Frame] = OrderedDict()  # by the record's offset
        self._cached_bytes = 0
        self._job: processes.Job | None = None
        self._wanted = self._allowed = 0
        self._has_begun = False  # the worker has said from which frame it goes on
        self._silence, self._slowest = processes.Silence(), 0.0
        self._earlier: processes.Job | None = earlier._hand_over() if earlier else None
        if self.is_still:
            self._close_earlier()

    @property
    def last(self) -> int:
        """The last frame that has come, or -1."""
        return self._wanted if self.is_still else len(self._records) - 1

    @property
    def worker(self) -> processes.Worker | None:
        return None if self._job is None else self._job.worker

    def poll(self, frames: int) -> None:
        """Asks for that many frames, and takes in those that are ready."""
        self._wanted = max(self._wanted, frames)
        if self.last < self._wanted and self._is_compared:
            self._restarting(self._exchange)

    def supply(self, scene: bpy.types.Scene, seconds: float) -> None:
        """Samples the deforming colliders for about that long, if the worker has a use for more."""
        if self.feed is None or self.last >= self._wanted:
            return
        if not self._is_compared:
            self._is_compared = self.feed.compare(scene, seconds)
            self.poll(0)
        elif self._has_begun:
            ticks = range(self.last, self._wanted)
            self._restarting(lambda: self.feed.supply(scene, ticks, seconds, self._send))
            self.poll(0)

    def _send(self, tick: int, skins: messages.Message) -> None:
        self._job.feed(tick, skins)
        if time.monotonic() - self._nudged > _NUDGE:
            self._allow()

    def _allow(self) -> None:
        allowed = min(self._wanted, self.feed.ready) if self.feed else self._wanted
        if self._allowed < allowed:
            self._job.allow(allowed)
            self._allowed, self._nudged = allowed, time.monotonic()

    def _restarting(self, work: Callable[[], None]) -> None:
        try:
            work()
        except processes.WorkerLost as error:
            if self.restart_cause:
                raise
            self.close()
            self.restart_cause = str(error)  # the same snapshot gives the same frames again

    def frame(self, index: int) -> Frame:
        if self.is_still:
            return self._unmoved()
        if not self._records:
            raise CollideError("The scene has been edited since it was simulated")
        record = self._records[index]
        if (frame := self._cache.get(record.offset)) is not None:
            self._cache.move_to_end(record.offset)
            return frame
        arrays = self._job.reader.arrays(record, messages.FRAME)
        frame = self._cache[record.offset] = messages.unpack_frame(arrays)
        self._cached_bytes += _size(frame)
        limit = (1.0 - _CHECKPOINT_SHARE) * preferences.cache_limit_bytes()
        while self._cached_bytes > limit and len(self._cache) > 2:
            self._cached_bytes -= _size(self._cache.popitem(last=False)[1])
        return frame

    def gather(self, part: slice, data_type: np.dtype, last: int) -> np.ndarray:
        """The knots, impacts or breaks up to that frame, without reading the states."""
        chosen = [record for record in self._records[: last + 1] if record.layout[part][0][1][0]]
        arrays = [self._job.reader.arrays(record, part)[0] for record in chosen]
        return np.concatenate([np.zeros(0, data_type), *arrays])

    def close(self) -> None:
        self._close_earlier()
        if self._job is not None:
            self._job.close()
        self._job, self._allowed, self._cached_bytes = None, 0, 0
        self._has_begun = False
        if self.feed:
            self.feed.restart()
        self._records.clear()
        self._cache.clear()

    def _legacy(self) -> _Elder | None:
        return _Elder(self.snapshot, self.feed, self.last) if self._records else self._elder

    def _hand_over(self) -> processes.Job | None:
        """Closes the run, but leaves standing the job that has its frames."""
        if self._records:
            job, self._job = self._job, None
            job.allow(0)
        else:
            job, self._earlier = self._earlier, None
        self.close()
        return job

    def _close_earlier(self) -> None:
        if self._earlier is not None:
            self._earlier.close()
        self._earlier = self._elder = None

    def _exchange(self) -> None:
        if self._job is None:
            values, arrays = messages.pack_snapshot(self.snapshot)
            values["threads"] = preferences.thread_count()
            values["checkpoint_memory"] = int(_CHECKPOINT_SHARE * preferences.cache_limit_bytes())
            values["earlier"] = self._earlier and self._earlier.number
            values["fed"] = self.feed and len(self.feed.history)
            self._job = processes.Job(messages.DYNAMICS, (values, arrays))
        self._allow()
        count, worker = len(self._records), self._job.worker
        try:
            self._job.receive(self._take)
        except (processes.WorkerLost, processes.NoWorker):
            if self.last < self._wanted:
                raise
        waited = self._silence.seconds()
        if len(self._records) > count:
            self._slowest = max(self._slowest, waited)
        is_starved = self._has_begun and self.last >= self._allowed
        if len(self._records) > count or is_starved or worker.compiling or not worker.compiled:
            self._silence.reset()
        elif waited > max(STALL_LIMIT, _STALL_RATIO * self._slowest):
            failure = CollideError(f"Collide's engine hung: one frame took {waited:.0f} s")
            worker.abandon(processes.WorkerLost(str(failure)))
            raise failure

    def _take(self, record: records.Record) -> None:
        # Records that repeat an earlier job's have its number, and a word from this job follows.
        self._has_begun |= record.values.get("job") == self._job.number
        if "resumed_at" in record.values:
            self.resumed_at = record.values["resumed_at"]
            return
        if not self._records:
            self._close_earlier()
            start = self._job.reader.arrays(record, messages.START)
            self.centres, self.overlaps, self.rooms, self.rounds = start
        for body in record.values.get("set_aside", ()):
            self.set_aside.setdefault(body, len(self._records))
        for body, other in record.values.get("unresolved", ()):
            self.unresolved.setdefault((body, other), len(self._records))
        self._records.append(self._records[-1] if "repeat" in record.values else record)

    def _unmoved(self) -> Frame:
        bodies, states = self.snapshot.bodies, np.zeros(len(self.snapshot.bodies), STATE)
        states["position"], states["rotation"] = bodies["position"], bodies["rotation"]
        events = np.zeros(0, KNOT), np.zeros(0, IMPACT), np.zeros(0, np.int32)
        return Frame(states, *events, joint_loads=np.zeros(len(self.snapshot.joints), JOINT_LOAD))


def _size(frame: Frame) -> int:
    return _FRAME_OVERHEAD + sum(array.nbytes for array in vars(frame).values())
