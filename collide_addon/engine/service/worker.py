"""The worker process: `isolated.py` runs this with the arguments `KIND FOLDER [prune]`.

Standard input brings one command a line: `start JOB`, `allow JOB FRAMES` or `cancel JOB`. All else
goes through files in FOLDER. The input ends when Blender does, however it ends; the worker then
deletes the folder and exits.
"""

from __future__ import annotations

import contextlib
import faulthandler
import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

from ..held_files import retry
from . import jobs, messages, records

_BUSY_PULSE = 0.25  # s
_IDLE_PULSE = 60.0  # s; shows other Blenders that the folder is in use
_WORK = {
    messages.FITTING: (jobs.warm_up_fitting, jobs.fit),
    messages.DYNAMICS: (jobs.warm_up_dynamics, jobs.simulate),
    messages.ASSISTING: (jobs.warm_up_stepping, jobs.simulate),
}
# The kernels that take most of each warm-up's compiling.
LARGEST_KERNELS = {
    messages.FITTING: ("relax", "_measure", "_find_corners", "find_inside"),
    messages.DYNAMICS: ("plan_step", "find_islands", "update_contacts", "step_islands"),
    messages.ASSISTING: (messages.ASSISTED_KERNEL,),
}
_UNCOMPILED = "so Collide runs uncompiled: fine for a few bodies, slow for more"


class Worker:
    """The main thread reads commands, one thread sends pulses, and each job has its own."""

    def __init__(self, kind: str, folder: Path, prune: bool) -> None:
        self.kind, self.folder, self.prune = kind, folder, prune
        self.jobs: dict[int, jobs.Job] = {}
        self.ready = threading.Event()
        self.woken = threading.Event()
        self.failure: dict[str, str] = {}
        self.progress: Any = None  # of compiling
        self.compiled = True
        self.notices: list[str] = []
        self.pulsing = threading.Lock()

    def serve(self) -> None:
        # On Windows, loading a library can hang while another thread reads standard input.
        commands = open(os.dup(0), "rb")  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for task in (self._send_pulses, self._warm_up):
            threading.Thread(target=task, daemon=True).start()
        for line in commands:
            command, *numbers = line.split()
            number = int(numbers[0])
            if command == b"start":
                job = self.jobs[number] = jobs.Job(self.folder, number, self.jobs)
                threading.Thread(target=self._run, args=(job,), daemon=True).start()
            elif command == b"allow":
                self.jobs[number].allow(int(numbers[1]))
            else:
                self.jobs.pop(number).cancel()
            self.woken.set()

    def clean_up(self) -> None:
        for job in self.jobs.values():
            job.cancel()
        # Renamed first, so that no other thread can put a file into it meanwhile.
        with contextlib.suppress(OSError):
            self.folder = retry(lambda: self.folder.rename(f"{self.folder}-ended"))
        shutil.rmtree(self.folder, ignore_errors=True)

    def _send_pulses(self) -> None:
        while True:
            self.woken.clear()
            idle = self.ready.is_set() and all(job.idle for job in list(self.jobs.values()))
            self._pulse()
            self.woken.wait(_IDLE_PULSE if idle else _BUSY_PULSE)

    def _pulse(self, **more: str) -> None:
        # Without pulses Blender takes the worker for hung, and a reply will report the cause.
        with self.pulsing, contextlib.suppress(OSError):
            state = {
                "ready": self.ready.is_set(),
                "compiling": self.progress and self.progress.share,
                "to_compile": self.progress and self.progress.size,
                "compiled": self.compiled,
                "notice": self.notices[-1] if self.notices else "",
            }
            records.append(self.folder / messages.PULSE_FILE, state | more)

    def _warm_up(self) -> None:
        try:
            from .. import jit

            if jit.IMPORT_FAILURE is None:
                self._load_kernels()
            else:
                self._go_uncompiled(jit.IMPORT_FAILURE)
        except Exception as error:
            self.failure = _describe(error)
        self.ready.set()
        self.woken.set()

    def _go_uncompiled(self, cause: Exception) -> None:
        """Says so before any job replies."""
        self.compiled = False
        if isinstance(cause, ModuleNotFoundError) and cause.name in ("numba", "llvmlite"):
            self.notices.append(f"Numba is missing, {_UNCOMPILED}")
            self._pulse()
        else:
            first: BaseException = cause
            while first.__context__ is not None:  # Numba wraps the cause in general advice
                first = first.__context__
            summary, trace = jobs.describe(first)
            self.notices.append(f"Numba cannot be loaded ({summary}), {_UNCOMPILED}")
            self._pulse(trace=trace)

    def _load_kernels(self) -> None:
        from ..caching import files, keys, store
        from .compile_progress import CompileProgress

        self.notices, self.progress = store.notices, CompileProgress()
        if os.environ.get("COLLIDE_ONE_SIGNATURE") == "1":
            store.refuse_second_signatures()
        self.progress.expect(LARGEST_KERNELS[self.kind])
        try:
            with store.collection_paused():
                _WORK[self.kind][0]()
        finally:
            self.progress.expect(())
        if self.prune and (cache := files.cache_folder()):
            files.prune(cache, keys.is_current)

    def _run(self, job: jobs.Job) -> None:
        self.ready.wait()
        if self.failure:
            job.reply(self.failure)
            return
        try:
            if not job.cancelled:
                _WORK[self.kind][1](job, *records.take(job.request_file))
        except Exception as error:
            job.reply(_describe(error))
        if job.cancelled:
            job.cancel()  # the reader may have made the request file again


def _describe(error: Exception) -> dict[str, str]:
    return dict(zip(("error", "trace"), jobs.describe(error)))


def main() -> None:
    faulthandler.enable()
    kind, folder, *flags = sys.argv[1:]
    worker = Worker(kind, Path(folder), "prune" in flags)
    worker.serve()
    worker.clean_up()
    os._exit(0)  # a kernel may be running, and cannot be interrupted


if __name__ == "__main__":
    main()
