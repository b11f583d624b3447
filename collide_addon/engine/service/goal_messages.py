"""What Blender and a worker say to each other about goals. Plain NumPy.

The worker replies with `progress`, with starts to `place`, and at last with its `answers`. Blender
feeds each lot of placed starts as the next frame, and then allows that.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..goals.attempts import Attempt
from ..goals.misses import Miss
from ..goals.paths import Path
from ..goals.problem import Problem, Skins
from . import messages
from .messages import Message


def pack_problem(problem: Problem, skins: Skins, **options: Any) -> Message:
    snapshot, arrays = messages.pack_snapshot(problem.snapshot)
    values = {"snapshot": snapshot, "last": problem.last, "skins": [[*each] for each in skins]}
    samples = [own for each in skins for own in each.values()]
    return values | {"goals": options}, [problem.goals, problem.starts, *samples, *arrays]


def unpack_problem(values: dict[str, Any], arrays: Sequence[np.ndarray]) -> tuple[Problem, Skins]:
    remaining = iter(arrays)
    goals, starts = next(remaining), next(remaining)
    skins = [{body: next(remaining) for body in bodies} for bodies in values["skins"]]
    snapshot = messages.unpack_snapshot(values["snapshot"], list(remaining))
    return Problem(snapshot, goals, starts, values["last"]), skins


def pack_attempts(attempts: Sequence[Attempt]) -> tuple[list[Any], list[np.ndarray]]:
    values, arrays = [], []
    for each in attempts:
        values.append([[np.array(miss[1:-1]).tolist() for miss in each.misses], [*each.paths]])
        arrays += [each.starts, *(miss.residual for miss in each.misses)]
        arrays += [part for path in each.paths.values() for part in path]
    return values, arrays


def unpack_attempts(values: Sequence[Any], arrays: Sequence[np.ndarray]) -> Iterator[Attempt]:
    remaining = iter(arrays)
    for numbers, bodies in values:
        starts = next(remaining)
        misses = [Miss(next(remaining), *each[:4], int(each[4]), each[5]) for each in numbers]  # type: ignore[call-arg]
        paths = {body: Path(*(next(remaining) for _ in Path._fields)) for body in bodies}
        yield Attempt(starts, misses, paths)
