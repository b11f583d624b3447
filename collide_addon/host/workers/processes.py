"""Starts, watches and ends the worker processes, and hands them jobs. Nothing here waits."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from ...engine.service import messages, records
from ..errors import CollideError
from ..lifetimes import ADD_ON
from ..preferences import thread_count
from . import folders, launch

SILENCE_LIMIT = 15.0  # s without a pulse, after which a busy worker is taken to hang
_SILENT = "Collide's worker stopped responding"
_PIPE_CAPACITY = 4000 if os.name == "nt" else 16_000  # bytes; a write beyond it would wait
_EXIT_WAIT = 1.0  # s


class WorkerLost(CollideError):
    """The worker died or hung. Another may well do the same job."""


class NoWorker(CollideError):
    """The system refuses a process or a file. Trying again costs little."""


class Silence:
    """Time without news. Time in which Blender was busy or the computer slept hardly counts."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._seconds, self._last = 0.0, time.monotonic()

    def seconds(self) -> float:
        now = time.monotonic()
        self._seconds, self._last = self._seconds + min(now - self._last, 1.0), now
        return self._seconds


class _Pool:
    """The workers that are running."""

    def __init__(self) -> None:
        self.by_name: dict[str, Worker] = {}
        self.job_numbers = itertools.count()

    def close(self) -> None:
        for worker in list(self.by_name.values()):
            worker.abandon(WorkerLost("Collide's worker was stopped"))


class Worker:
    """One process, with a temporary folder that it deletes when its input ends."""

    def __init__(self, kind: str, name: str) -> None:
        self.kind, self._name = kind, name
        self.ready = self.compiling = False
        self.compiled_share = 0.0  # of what it is compiling, its assistant's part included
        self._own_share, self._to_compile = 0.0, 1
        self._assistant: Worker | None = None
        self._wants_assistant = kind == messages.DYNAMICS and thread_count() > 1
        self.compiled = True  # until it says that it has no Numba
        self.notice = ""
        self.failure: CollideError | None = None
        self._silence = Silence()
        self._unanswered = 0  # bytes sent since the last pulse
        with contextlib.ExitStack() as undo:
            try:
                self.folder = folders.new_worker_folder()
                undo.callback(shutil.rmtree, self.folder, ignore_errors=True)
                self._pulses = records.Reader(self.folder / messages.PULSE_FILE)
                undo.callback(self._pulses.close)
                # Blender dies of SIGPIPE if it writes to a pipe that nobody has open for reading,
                # so it keeps that end too.
                self._pipe = os.pipe()
                for end in self._pipe:
                    undo.callback(os.close, end)
                # Beside the folder, which Windows could not delete while the log is open.
                self._log = undo.enter_context(tempfile.TemporaryFile(dir=self.folder.parent))
                self.process = launch.launch(kind, self.folder, self._pipe[0], self._log)
            except OSError as error:
                raise NoWorker(f"Collide's worker cannot start: {error}") from error
            undo.pop_all()

    def send(self, *words: object) -> None:
        line = " ".join(map(str, words)).encode() + b"\n"
        self._unanswered += len(line)
        if self._unanswered > _PIPE_CAPACITY:
            self.abandon(WorkerLost(_SILENT))
        if self.failure is None:
            os.write(self._pipe[1], line)

    def check(self) -> None:
        """Reads the worker's pulses, and raises if it has died or hangs."""
        if self.failure is None:
            for pulse in self._pulses.arrivals():
                self.ready, share = pulse.values["ready"], pulse.values["compiling"]
                self.compiling, self._own_share = share is not None, share or 0.0
                self._to_compile = pulse.values["to_compile"] or 1
                self.compiled, self.notice = pulse.values["compiled"], pulse.values["notice"]
                if "trace" in pulse.values:
                    print(pulse.values["trace"], file=sys.stderr)
                self._silence.reset()
                self._unanswered = 0
            if self.process.poll() is not None:
                self.abandon(self._cause_of_exit())
            elif self._silence.seconds() > SILENCE_LIMIT:
                self.abandon(WorkerLost(_SILENT))
            else:
                self._share_compiling()
        if self.failure is not None:
            raise self.failure.with_traceback(None)

    def abandon(self, failure: CollideError) -> None:
        """Ends the process and deletes its files. Its jobs fail with `failure`."""
        if self.failure is not None:
            return
        self.failure = failure
        self._dismiss_assistant()
        workers = ADD_ON.get(_Pool).by_name
        if workers.get(self._name) is self:
            del workers[self._name]
        self._pulses.close()
        self._log.close()
        self.process.kill()
        for end in self._pipe:
            os.close(end)
        with contextlib.suppress(subprocess.TimeoutExpired):  # it is past caring
            self.process.wait(_EXIT_WAIT)
        folders.remove(self.folder)

    def _share_compiling(self) -> None:
        """An assistant only saves time: without one, this worker compiles that kernel too."""
        share = self._own_share
        try:
            if self.ready:
                self._dismiss_assistant()
            elif self.compiling and self._wants_assistant and launch.can_share_kernels():
                self._wants_assistant = False
                self._assistant = Worker(messages.ASSISTING, messages.ASSISTING)
            elif assistant := self._assistant:
                assistant.check()
                done = 1.0 if assistant.ready else assistant.compiled_share
                share += done * assistant._to_compile / self._to_compile
        except CollideError as error:
            print(f"{error}. The other worker compiles alone.", file=sys.stderr)
            self._assistant = None
        self.compiled_share = min(max(share, self.compiled_share), 1.0) if self.compiling else 0.0

    def _dismiss_assistant(self) -> None:
        if self._assistant:
            self._assistant.abandon(WorkerLost("Collide's assisting worker is no longer needed"))
            self._assistant = None

    def _cause_of_exit(self) -> CollideError:
        code = self.process.returncode
        if code == messages.EXIT_CANNOT_WRITE:
            return _cannot_write(self.folder, "the disk is full, or the folder is gone")
        self._log.seek(0)
        if log := self._log.read().decode("utf-8", "replace").strip():
            print(log, file=sys.stderr)
        cause = launch.describe_exit(code)
        if code and not launch.is_crash(code) and not self.ready:
            reason = log.splitlines()[-1] if log else cause
            return NoWorker(f"Collide's worker cannot start: {reason}")
        return WorkerLost(f"Collide's worker was killed or crashed ({cause})")


class Job:
    """A request to a worker, and the replies to it. An `extra` job has a worker to itself."""

    def __init__(self, kind: str, request: messages.Message, extra: bool = False) -> None:
        self.number, self._extra = next(ADD_ON.get(_Pool).job_numbers), extra
        self.worker = start(kind, f"{kind} {self.number}" if extra else None)
        folder = self.worker.folder
        try:
            records.append(messages.request_file(folder, self.number), *request)
            self.reader = records.Reader(messages.reply_file(folder, self.number))
        except OSError as error:
            failure = _cannot_write(folder, error.strerror)
            self.worker.abandon(failure)
            raise failure from error
        self._open = True
        self.worker.send("start", self.number)

    def feed(self, frame: int, skins: messages.Message) -> None:
        """Before the frame after that one is allowed."""
        try:
            records.append(messages.feed_file(self.worker.folder, self.number, frame), *skins)
        except OSError as error:
            self.worker.check()  # one that has died has taken its folder with it
            failure = _cannot_write(self.worker.folder, error.strerror)
            self.worker.abandon(failure)
            raise failure from error

    def allow(self, frames: int) -> None:
        self.worker.send("allow", self.number, frames)

    def receive(self, take: Callable[[records.Record], None]) -> None:
        """Passes on the new replies, then raises if no more will come."""
        for record in self.reader.arrivals():
            if "trace" in record.values:
                print(record.values["trace"], file=sys.stderr)
            if "error" in record.values:
                raise CollideError(f"Collide's engine failed: {record.values['error']}")
            take(record)
        self.worker.check()

    def close(self) -> None:
        """Stops the work and deletes its files."""
        if self._open:
            self._open = False
            self.reader.close()
            self.worker.send("cancel", self.number)
            if self._extra:
                self.worker.abandon(WorkerLost("Collide's extra worker is no longer needed"))
            if self.worker.failure is not None:
                folders.remove(self.worker.folder)  # Windows kept it while the reply was open


def start(kind: str, name: str | None = None) -> Worker:
    """The worker of that kind, or the further one of that name, started if it is not running."""
    name, workers = name or kind, ADD_ON.get(_Pool).by_name
    worker = workers.get(name)
    if worker is not None and not (worker.process.poll() is None and worker.folder.is_dir()):
        worker.abandon(WorkerLost("Collide's worker was killed, or its folder was deleted"))
    if name not in workers:
        workers[name] = Worker(kind, name)
    return workers[name]


def warm_up(kind: str) -> None:
    """Has a worker load its kernels before they are needed. Its first job will say if it fails."""
    with contextlib.suppress(NoWorker, WorkerLost):
        worker = ADD_ON.get(_Pool).by_name.get(kind) or start(kind)
        if not worker.ready and worker.process.poll() is None:
            worker.check()  # which gets it an assistant, if it has to compile


def running() -> list[Worker]:
    return list(ADD_ON.get(_Pool).by_name.values())


def is_compiling() -> bool:
    return any(worker.compiling for worker in running())


def compiled_percent() -> int:
    """Of the compiling that is waited for. A simulation waits for its fits first."""
    busy = sorted(running(), key=lambda each: (not each.compiling, each.kind != messages.FITTING))
    return int(100 * busy[0].compiled_share) if busy else 0


def compiling_text() -> str:
    return f"Compiling, only once: {compiled_percent()}%"


def stop_all() -> None:
    ADD_ON.get(_Pool).close()


def wait_until(poll: Callable[[], bool]) -> None:
    began = time.monotonic()
    while not poll():
        pause(began)


def pause(since: float) -> None:
    """Sleeps between polls: briefly at first, as most answers come quickly.

    A worker runs ahead meanwhile, and each poll may take a core from it.
    """
    time.sleep(min(0.0005 + (time.monotonic() - since) / 2, 0.02))


def _cannot_write(folder: Path, reason: object) -> NoWorker:
    return NoWorker(
        f"Collide cannot write to {folder.parent}: {reason}. Free some space, or set Temporary "
        "Files in Preferences > File Paths"
    )
