"""Whether the scene as it now plays reaches a goal, and the words for that."""

from __future__ import annotations

import math
from typing import NamedTuple

import bpy
import numpy as np

from ...engine.goals import misses
from ...engine.goals.misses import Judge, Miss
from ...engine.goals.paths import Recorder
from ...engine.goals.problem import FACE, POSE
from ..errors import CollideError
from ..live import sessions
from ..simulation.result import Result
from . import wishes
from .wishes import Wish

_FAULTS = {
    misses.STILL_MOVING: "does not come to rest",
    misses.TOO_FEW_BOUNCES: "has too few bounces",
    misses.TOO_MANY_BOUNCES: "has too many bounces",
    misses.UNSUPPORTED: "cannot rest at its target",
}


class Standing(NamedTuple):
    state: str  # REACHED, SPOILED, MISSED, WAITING or INVALID
    text: str


class _Known:
    """Of one result."""

    def __init__(self) -> None:
        self.result: Result | None = None
        self.judge: Judge | None = None
        self.misses: dict[bytes, Miss] = {}  # by the goal


def standing_of(scene: bpy.types.Scene, obj: bpy.types.Object) -> Standing:
    """For an object that has a goal. Safe to call while drawing, and it never waits."""
    result = sessions.peek(scene)
    try:
        wishes.check_body(obj, is_thrown=False, may_be_baked=True)
        wish = wishes.wish_of(scene, obj, may_evaluate=False)
        if wish is None:
            return Standing("WAITING", "Its target moves, so only Reach Goals can check it")
        if result is None or result.run.last < wishes.last_tick(result):
            return Standing("WAITING", "Not simulated to the end yet")
        goal = wishes.goal_table(result, [wish])[0]
    except CollideError as error:
        return Standing("INVALID", str(error))
    miss = miss_in(scene, result, goal)
    if miss.is_met:
        return Standing("REACHED", "Reached")
    how = describe(scene, goal, miss)
    if obj.collide.goal.was_reached:
        return Standing("SPOILED", f"An edit has spoiled this goal: {obj.name} {how}")
    return Standing("MISSED", f"Not reached: {obj.name} {how}")


def reached_wish(scene: bpy.types.Scene, result: Result, obj: bpy.types.Object) -> Wish | None:
    """Its goal, if a result that is simulated to the end reaches it."""
    try:
        wishes.check_body(obj, is_thrown=False)
        wish = wishes.wish_of(scene, obj)
        assert wish is not None
        wishes.body_of(result, wish.thrown or obj)
        return wish if miss_in(scene, result, wishes.goal_table(result, [wish])[0]).is_met else None
    except CollideError:
        return None  # its panel says what is wrong with it


def describe(scene: bpy.types.Scene, goal: np.void, miss: Miss) -> str:
    """What follows the object's name."""
    units = scene.unit_settings
    length = miss.distance * (units.scale_length if units.system != "NONE" else 1.0)
    distance = bpy.utils.units.to_string(units.system, "LENGTH", length, precision=3)
    angle = f"{math.degrees(miss.angle):.3g}°"
    amounts = {FACE: angle, POSE: f"{distance} and {angle}"}
    parts = [_FAULTS[miss.fault]] if miss.fault else []
    if not miss.size <= 1.0:
        parts.append(f"misses by {amounts.get(int(goal['kind']), distance)}")
    return " and ".join(parts)


def miss_in(scene: bpy.types.Scene, result: Result, goal: np.void) -> Miss:
    known, run = sessions.session_of(scene).lifetime.get(_Known), result.run
    if known.result is not result:
        known.result, known.judge, known.misses = result, Judge(run.snapshot, run.centres), {}
    if (key := goal.tobytes()) not in known.misses:
        recorder = Recorder(run.snapshot, np.array([goal["body"]]))
        for tick in range(wishes.last_tick(result) + 1):
            recorder.add(run.frame(tick))
        known.misses[key] = known.judge.miss(goal, recorder.paths()[0])
    return known.misses[key]
