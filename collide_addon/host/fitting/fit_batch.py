"""Has workers fit many forms at once."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple
from weakref import WeakSet, WeakValueDictionary

from ...engine.fitting.hierarchy import Fit
from ...engine.service import messages, records
from .. import preferences
from ..lifetimes import ADD_ON
from ..workers import processes
from . import fit_store
from .forms import Form

# Small fits spend half their time in Python, where threads take turns, so a large batch is shared
# among processes. Each costs a second to start, and about 150 MB.
FITS_PER_PROCESS = 32
_MOST_PROCESSES = 12


class _Computed(WeakValueDictionary[str, Fit]):
    """The workers' fits. Not those from a file: Fit must replace them, whatever made them."""


class _Working(WeakSet["FitBatch"]):
    """The batches that have given the workers jobs."""


class Request(NamedTuple):
    form: Form
    max_spheres: int
    tolerance: float

    @property
    def key(self) -> str:
        return fit_store.key_for(*self)


class FitBatch:
    """`outcomes` fills with a Fit, or the reason that there is none, for each request's key."""

    def __init__(self, requests: Mapping[str, Request]) -> None:
        self.requests = dict(requests)
        self.outcomes: dict[str, Fit | str] = {}
        self._recall()
        self._jobs: dict[processes.Job, list[str]] = {}  # with the keys that each was given
        self._restarted = False

    @property
    def compiling(self) -> bool:
        return any(job.worker.compiling for job in (self._lender() or self)._jobs)

    def poll(self) -> bool:
        """True once all are done. Raises CollideError if the worker fails twice."""
        try:
            if not self._jobs:
                self._recall()
            if lender := self._lender():
                lender.poll()
                self._recall()
            elif len(self.outcomes) < len(self.requests):
                if not self._jobs:
                    self._submit()
                for job in self._jobs:
                    job.receive(partial(self._take, job))
        except processes.WorkerLost:
            self.close()
            if self._restarted:
                raise
            self._restarted = True
        except BaseException:
            self.close()
            raise
        if len(self.outcomes) == len(self.requests):
            self.close()
        return len(self.outcomes) == len(self.requests)

    def close(self) -> None:
        while self._jobs:
            self._jobs.popitem()[0].close()

    def _recall(self) -> None:
        for key, request in self.requests.items():
            if (known := request.form.problem or ADD_ON.get(_Computed).get(key)) is not None:
                self.outcomes[key] = known

    def _lender(self) -> FitBatch | None:
        """One that is at work on all that this one lacks, as Fit is while the preview waits."""
        if self._jobs or not (missing := self.requests.keys() - self.outcomes.keys()):
            return None
        others = (each for each in ADD_ON.get(_Working) if each._jobs)
        return next((each for each in others if missing <= each.requests.keys()), None)

    def _submit(self) -> None:
        ADD_ON.get(_Working).add(self)
        keys = [key for key in self.requests if key not in self.outcomes]
        # The largest first, so that all finish together.
        keys.sort(key=lambda key: -len(self.requests[key].form.surface[1]))
        threads = preferences.thread_count()
        count = max(1, min(threads, _MOST_PROCESSES, len(keys) // FITS_PER_PROCESS))
        for process in range(count):
            share = keys[process::count]
            wanted = [self.requests[key] for key in share]
            values = {"settings": [each[1:] for each in wanted], "threads": threads // count}
            arrays = [array for each in wanted for array in each.form.surface]
            self._jobs[processes.Job(messages.FITTING, (values, arrays), extra=process > 0)] = share

    def _take(self, job: processes.Job, record: records.Record) -> None:
        key = self._jobs[job][record.values["index"]]
        if "refusal" in record.values:
            self.outcomes[key] = record.values["refusal"]
        else:
            leaves, overshoots = job.reader.arrays(record)
            fit = Fit(leaves, overshoots, *record.values["traits"])
            self.outcomes[key] = ADD_ON.get(_Computed)[key] = fit_store.remember(key, fit)
