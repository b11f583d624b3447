"""The work that a worker does: fitting meshes, and simulating a snapshot."""

from __future__ import annotations

import functools
import os
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..model import Shape, Snapshot, new_bodies
from . import drag_job, goal_job, messages, records

_MOST_UNRESOLVED = 32  # pairs that one frame reports
_PYRAMID = (
    np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]),
    np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]], np.int32),
)


class Job:
    """One request, and the file that takes its replies."""

    def __init__(self, folder: Path, number: int, others: Mapping[int, Job]) -> None:
        self.number, self.others = number, others
        self._feed_file = functools.partial(messages.feed_file, folder, number)
        self.checkpoints: Any = None  # of a simulation
        self.request_file = messages.request_file(folder, number)
        self.reply_file = messages.reply_file(folder, number)
        self.replied = 0  # bytes
        self.cancelled = False
        self.idle = False  # it has done all that Blender wants for now
        self.allowed = 0  # frames
        self._changed = threading.Condition()

    def allow(self, count: int) -> None:
        with self._changed:
            self.allowed, self.idle = count, False
            self._changed.notify_all()

    def cancel(self) -> None:
        with self._changed:
            self.cancelled = True
            self._changed.notify_all()
        fed = self._feed_file("*")
        for path in (self.request_file, self.reply_file, *fed.parent.glob(fed.name)):
            try:
                path.unlink(missing_ok=True)
            except PermissionError:
                continue  # still open, on Windows; it goes with the folder

    def may_reach(self, count: int) -> bool:
        """Waits until Blender wants that many frames. False if it has cancelled the job."""
        with self._changed:
            while not self.cancelled and self.allowed < count:
                self.idle = True
                self._changed.wait()
            return not self.cancelled

    def take_skins(self, frame: int) -> dict[int, np.ndarray]:
        values, arrays = self.take_feed(frame)
        return dict(zip(values["bodies"], arrays))

    def take_feed(self, number: int) -> messages.Message:
        return records.take(self._feed_file(number))

    def reply(self, values: dict[str, Any], arrays: Sequence[np.ndarray] = ()) -> None:
        self._write(lambda: records.append(self.reply_file, values, arrays))

    def repeat(self, replies: IO[bytes], size: int) -> None:
        """Replies with the first bytes of another job's replies."""
        self._write(lambda: records.append_bytes(self.reply_file, replies, size))

    def _write(self, write: Callable[[], int]) -> None:
        with self._changed:
            if not self.cancelled:
                try:
                    self.replied = write()
                except OSError:
                    os._exit(messages.EXIT_CANNOT_WRITE)


def describe(error: BaseException) -> tuple[str, str]:
    """One line for the user, and the traceback for the console."""
    line = traceback.format_exception_only(error)[0].strip().splitlines()[0]
    summary = "there is not enough memory" if isinstance(error, MemoryError) else line
    return summary, "".join(traceback.format_exception(error))


def warm_up_fitting() -> None:
    from ..fitting.fit import fit_spheres

    fit_spheres(*_PYRAMID, 4, 0.0)


def fit(job: Job, values: dict[str, Any], arrays: Sequence[np.ndarray]) -> None:
    """Replies once for each mesh, in any order, with its fit or the reason that it has none."""
    from ..fitting.fit import fit_spheres
    from ..geometry.clean import MeshError

    def fit_one(index: int) -> None:
        if job.cancelled:
            return
        try:
            vertices, triangles = arrays[2 * index : 2 * index + 2]
            found = fit_spheres(vertices, triangles, *values["settings"][index])
        except MeshError as error:
            job.reply({"index": index, "refusal": str(error)})
        except Exception as error:  # one mesh must not hold up the others
            summary, trace = describe(error)
            job.reply({"index": index, "refusal": f"cannot be fitted: {summary}", "trace": trace})
        else:
            traits = [float(found.mean_overshoot), bool(found.is_ball), bool(found.suits_spheres)]
            job.reply({"index": index, "traits": traits}, [found.leaves, found.overshoots])

    with ThreadPoolExecutor(values["threads"]) as pool:
        list(pool.map(fit_one, range(len(values["settings"]))))


def warm_up_dynamics() -> None:
    from ..stepping.simulation import Simulation

    bodies = new_bodies(2)
    bodies["dynamic"][0], bodies["track"][0] = False, 0
    lift = np.array([[(0.0, 0.0, height, 1.0, 0.0, 0.0, 0.0) for height in (0.0, 0.1)]])
    bodies["shape"][1], bodies["position"][1, 2] = 1, 1.25
    shapes = (Shape(*_PYRAMID), Shape(*_PYRAMID, leaves=np.array([[0.25, 0.25, 0.25, 0.5]])))
    Simulation(Snapshot(shapes, bodies, 1 / 24, tracks=lift)).advance()


def warm_up_stepping() -> None:
    """A lone body's step looks for no contacts, and so needs no other kernel compiled."""
    from ..stepping.simulation import Simulation

    Simulation(Snapshot((Shape(*_PYRAMID),), new_bodies(1), 1 / 24)).advance()


@functools.cache
def _shape_cache() -> Any:
    from ..shapes.prepared import ShapeCache

    return ShapeCache()


def simulate(job: Job, values: dict[str, Any], arrays: Sequence[np.ndarray]) -> None:
    """Replies with the start, then with one frame after another for as long as Blender wants.

    The frames that an edit has left as they were are taken from the `earlier` job. With
    deforming colliders, `fed` says for how many frames they are as they were in that.
    """
    from ..stepping.simulation import Simulation
    from .checkpoints import Checkpoint, Checkpoints

    if "goals" in values:
        work = drag_job.follow if "drag" in values["goals"] else goal_job.search
        work(job, values, arrays, _shape_cache())
        return
    snapshot = messages.unpack_snapshot(values, arrays)
    simulation = Simulation(snapshot, values["threads"], _shape_cache())
    checkpoints = Checkpoints(snapshot, simulation.layout, values["checkpoint_memory"])
    earlier, count, previous = job.others.get(values["earlier"]), 1, b""
    if (
        earlier
        and earlier.checkpoints
        and (last := checkpoints.inherit(earlier.checkpoints, values["fed"]))
    ):
        with earlier.reply_file.open("rb") as replies:
            job.checkpoints = checkpoints
            job.repeat(replies, last.replied)
        simulation.restore(last.state)
        job.reply({"resumed_at": last.state.frame, "job": job.number})
        count += last.state.frame
    else:
        job.checkpoints, start = checkpoints, simulation.start
        parts = [*messages.pack_frame(start.frame), start.centres, start.overlaps]
        parts += [start.rooms, start.rounds]
        job.reply({"set_aside": start.frame.set_aside.tolist(), "job": job.number}, parts)
    del earlier  # its checkpoints go with it
    deforming = np.flatnonzero(snapshot.bodies["deforms"]).tolist()
    skins = {
        body: snapshot.shapes[snapshot.bodies["shape"][body]].vertices[None] for body in deforming
    }
    while job.may_reach(count):
        if values["fed"] is not None:  # otherwise they keep their first shapes
            skins = job.take_skins(count - 1)
        frame = simulation.advance(skins)
        parts = messages.pack_frame(frame)
        content = b"".join(part.tobytes() for part in parts)
        if content == previous:
            job.reply({"repeat": True})  # everything sleeps
        else:
            unresolved = frame.unresolved[:_MOST_UNRESOLVED].tolist()
            job.reply({"set_aside": frame.set_aside.tolist(), "unresolved": unresolved}, parts)
        checkpoints.pass_frame(count, lambda: Checkpoint(simulation.state(), job.replied))
        count, previous = count + 1, content
