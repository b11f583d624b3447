"""Runs kernels on several threads at once."""

from __future__ import annotations

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")

_PARTS_PER_THREAD = 3


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "collide-step")


@dataclass(frozen=True)
class Threads:
    count: int

    def worth(self, items: int, items_per_thread: int) -> int:
        return max(1, min(self.count, items // items_per_thread))

    def share(self, work: Callable[[int], None], threads: int) -> None:
        """Calls `work` with each thread's number, 0 being the caller's.

        A thread that has not begun by the time that 0 is done is left out. So they must take their
        tasks as they come free, which also suits a core that Blender is using.
        """
        others = [_pool(self.count).submit(work, thread) for thread in range(1, threads)]
        try:
            work(0)
        finally:
            for other in [other for other in others if not other.cancel()]:
                other.result()

    def start(self, work: Callable[[int], None], threads: int) -> None:
        """Calls `work` on threads 1 and up, and does not wait for it: waking is dear."""
        for thread in range(1, threads):
            _pool(self.count).submit(work, thread)

    def over_ranges(
        self, work: Callable[[int, int], Result], items: int, items_per_thread: int
    ) -> list[Result]:
        """Calls `work` with the start and end of each of some ranges that make up the items."""
        threads = self.worth(items, items_per_thread)
        if threads == 1:
            return [work(0, items)]
        parts, results = threads * _PARTS_PER_THREAD, {}
        remaining = iter(range(parts))

        def take(_thread: int) -> None:
            for part in remaining:
                results[part] = work(items * part // parts, items * (part + 1) // parts)

        self.share(take, threads)
        return [results[part] for part in range(parts)]

    def deal(
        self, work: Callable[[int, np.ndarray], None], items: np.ndarray, threads: int
    ) -> None:
        """Calls `work` with a thread's number and a part of the items, until all are done."""
        parts = iter(np.array_split(items, threads * _PARTS_PER_THREAD) if threads > 1 else [items])

        def take(thread: int) -> None:
            for part in parts:
                work(thread, part)

        self.share(take, threads)
