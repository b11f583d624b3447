"""A worker's search for starts: see `goal_messages.py`."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import goal_messages


def search(job: Any, values: dict[str, Any], arrays: Sequence[np.ndarray], cache: Any) -> None:
    from ..goals.search import Progress, Search
    from ..goals.trials import Abandoned, Trials
    from ..goals.variations import variations

    problem, skins = goal_messages.unpack_problem(values, arrays)
    options, numbers = values["goals"], itertools.count(1)

    def place(starts: np.ndarray) -> np.ndarray:
        job.reply({"place": (number := next(numbers))}, [starts])
        if not job.may_reach(number):
            raise Abandoned
        return job.take_feed(number)[1][0]

    def report(progress: Progress) -> None:
        best, parts = goal_messages.pack_attempts([progress.best])
        job.reply({"progress": best, "share": progress.share}, parts)

    with contextlib.suppress(Abandoned):
        seed = options["seed"]
        trials = Trials(problem, skins, options["threads"], cache, lambda: not job.cancelled)
        if "count" in options:
            found = variations(problem, trials, seed, options["count"], options["spread"])
        else:
            found = [Search(problem, trials, seed, options["effort"], place, report).run()]
        answers, parts = goal_messages.pack_attempts(found)
        job.reply({"answers": answers}, parts)
    job.idle = True
