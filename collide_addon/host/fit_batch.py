"""Has the worker fit many forms at once."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakValueDictionary

from ..engine import messages, records
from ..engine.fitting.hierarchy import Fit
from . import fit_store, preferences, workers
from .forms import Form

# Not those from a file: pressing Fit must replace them, whatever made them.
_computed: WeakValueDictionary[str, Fit] = WeakValueDictionary()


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
        for key, request in requests.items():
            if (known := request.form.problem or _computed.get(key)) is not None:
                self.outcomes[key] = known
        self._job: workers.Job | None = None
        self._restarted = False

    @property
    def compiling(self) -> bool:
        return self._job is not None and self._job.worker.compiling

    def poll(self) -> bool:
        """True once all are done. Raises CollideError if the worker fails twice."""
        try:
            if len(self.outcomes) < len(self.requests):
                (self._job or self._submit()).receive(self._take)
        except workers.WorkerLost:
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
        if self._job is not None:
            self._job.close()
            self._job = None

    def _submit(self) -> workers.Job:
        self._keys = [key for key in self.requests if key not in self.outcomes]
        # The largest first, so that the threads finish together.
        self._keys.sort(key=lambda key: -len(self.requests[key].form.surface[1]))
        wanted = [self.requests[key] for key in self._keys]
        values = {"settings": [each[1:] for each in wanted], "threads": preferences.thread_count()}
        arrays = [array for each in wanted for array in each.form.surface]
        self._job = workers.Job(messages.FITTING, (values, arrays))
        return self._job

    def _take(self, record: records.Record) -> None:
        key = self._keys[record.values["index"]]
        if "refusal" in record.values:
            self.outcomes[key] = record.values["refusal"]
        else:
            leaves, overshoots = self._job.reader.arrays(record)
            fit = Fit(leaves, overshoots, *record.values["traits"])
            self.outcomes[key] = _computed[key] = fit_store.remember(key, fit)
