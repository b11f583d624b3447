"""How many of a pour's bodies find room. Safe to use while drawing."""

from __future__ import annotations

from typing import NamedTuple

import bpy
import numpy as np

from ..live import sessions
from ..reading.pours import Pour
from ..simulation.result import Result


class PourCount(NamedTuple):
    due: int  # within the frame range
    appeared: int
    is_final: bool  # otherwise the range is still being simulated, and none are counted


class _Counted:
    result: Result | None = None
    has_appeared = np.zeros(0, bool)  # for each of its bodies


def count_of(scene: bpy.types.Scene, obj: bpy.types.Object) -> PourCount | None:
    result = sessions.peek(scene)
    if result is None or not (bodies := result.bodies_of(obj)):
        return None
    if not isinstance(pour := result.member_of(obj), Pour):
        return None
    elapsed = result.pace.elapsed(result.frame_end - result.frame_start)
    is_due = pour.due < elapsed * result.snapshot.frame_duration
    if result.last_frame < result.frame_end:
        return PourCount(int(is_due.sum()), 0, False)
    counted = sessions.session_of(scene).lifetime.get(_Counted)
    if counted.result is not result:
        counted.result, counted.has_appeared = result, result.lives()[0] < np.inf
    return PourCount(int(is_due.sum()), int(counted.has_appeared[bodies][is_due].sum()), True)
