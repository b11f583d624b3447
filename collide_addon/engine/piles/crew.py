"""Shares the blocks of one stage after another among threads, without leaving the kernel.

Thread 0 leads: it posts a stage, and waits only for the blocks that others have begun. So a helper
that comes late, or has no core, costs nothing. Each thread has a share that it takes from the
front, which keeps it on the same bodies from stage to stage. Then it takes from the back of others.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import atomics
from ..jit import inline
from ..maths.lanes import aligned_zeros

_APART = 16  # words, so that no two share a pair of cache lines
_FINISHED, _DISMISSED, _FIRST_SHARE = 0, _APART, 2 * _APART
_END = 32  # a share's next block is in its low bits, and its end in these
_PATIENCE = 256  # polls before a waiting thread offers its core
NO_BLOCK = -1


def new_crew(threads: int) -> np.ndarray:
    return aligned_zeros(_FIRST_SHARE + threads * _APART, np.int64)


def dismiss(crew: np.ndarray) -> None:
    crew[_DISMISSED] = 1


def abandon(crew: np.ndarray) -> None:
    """For a helper that has failed, so that the leader does not wait for it."""
    crew[_DISMISSED] = crew[_FINISHED] = 1 << _END


@inline
def size_of(crew: Any) -> int:
    return (len(crew) - _FIRST_SHARE) // _APART


@inline
def _is_spent(share: int) -> bool:
    return share & 0xFFFFFFFF >= share >> _END


@inline
def post(crew: Any, blocks: int) -> None:
    shares = min(size_of(crew), blocks)
    atomics.store(crew, _FINISHED, 0)
    for thread in range(shares):
        first, end = blocks * thread // shares, blocks * (thread + 1) // shares
        atomics.store(crew, _FIRST_SHARE + thread * _APART, first | end << _END)


@inline
def claim(crew: Any, thread: int) -> int:
    """A block that is now this thread's to do, or NO_BLOCK."""
    for offset in range(size_of(crew)):
        place = _FIRST_SHARE + (thread + offset) % size_of(crew) * _APART
        share = atomics.load(crew, place)
        while not _is_spent(share):
            if offset == 0 and atomics.replace(crew, place, share, share + 1):
                return share & 0xFFFFFFFF
            if offset > 0 and atomics.replace(crew, place, share, share - (1 << _END)):
                return (share >> _END) - 1
            share = atomics.load(crew, place)
    return NO_BLOCK


@inline
def report(crew: Any, blocks: int) -> None:
    atomics.add(crew, _FINISHED, blocks)


@inline
def _wait(polls: int) -> int:
    atomics.pause()
    if polls > _PATIENCE:
        atomics.give_way()
    return polls + 1


@inline
def await_reports(crew: Any, blocks: int) -> None:
    polls = 0
    while atomics.load(crew, _FINISHED) < blocks:
        polls = _wait(polls)


@inline
def await_share(crew: Any, thread: int) -> bool:
    """False once the crew is dismissed."""
    polls = 0
    while _is_spent(atomics.load(crew, _FIRST_SHARE + thread * _APART)):
        if atomics.load(crew, _DISMISSED):
            return False
        polls = _wait(polls)
    return True
