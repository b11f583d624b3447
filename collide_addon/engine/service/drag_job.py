"""A worker's side of dragging a path. It lasts until Blender cancels it.

Blender feeds each place of the pointer as the next frame, and allows that. After each round the
worker replies with its best throw, and if it is fed nothing else, with that throw's `whole` path.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import goal_messages


def follow(job: Any, values: dict[str, Any], arrays: Sequence[np.ndarray], cache: Any) -> None:
    from ..goals.sketches import Pointer
    from ..goals.steering import NoSuchBounce, Steering
    from ..goals.trials import Abandoned, Trials

    problem, skins = goal_messages.unpack_problem(values, arrays)
    taken, may_drop = 0, False  # places of the pointer; whether the next one makes the work useless

    def is_wanted() -> bool:
        return not job.cancelled and not (may_drop and job.allowed > taken)

    def report() -> None:
        starts, _, sketch = steering.best
        state = {"taken": taken, "is_settled": steering.is_settled, "speed": steering.speed()}
        sizes = {"miss": steering.miss, "tolerance": float(steering.tolerance)}
        job.reply(state | sizes, [starts, *sketch])

    with contextlib.suppress(Abandoned):
        trials = Trials(problem, skins, values["goals"]["threads"], cache, is_wanted)
        try:
            steering = Steering(problem, trials)
        except NoSuchBounce:
            job.reply({"lacks_bounce": True})
            raise Abandoned from None
        report()
        while not steering.is_settled or job.may_reach(taken + 1):
            while taken < job.allowed:
                if pointer := job.take_feed(taken := taken + 1)[1]:
                    steering.aim(Pointer(pointer[0], pointer[1], float(pointer[2][0])))
            if may_drop := steering.is_settled:
                with contextlib.suppress(Abandoned):
                    job.reply({"whole": taken}, [steering.whole_path().corners["position"]])
                may_drop = False
            else:
                steering.improve()
                report()
    job.idle = True
