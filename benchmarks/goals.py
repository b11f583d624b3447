"""How often Reach Goals finds a throw that is known to exist, and how long it takes.

Success is measured afterwards from the objects' matrices, with the goals removed.
"""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import bpy
import numpy as np

from collide_addon.host.live import sessions
from collide_addon.scenes.stage import Stage

from . import goal_scenes as scenes
from .playing import new_stage, warm_up
from .support import Options, print_table


class Case(NamedTuple):
    title: str
    build: Callable[[Stage, np.random.Generator], scenes.Check | None]
    count: int
    operator: str = "reach_goals"


class Outcome(NamedTuple):
    is_reached: bool
    seconds: float  # that the operator takes
    change: float  # of the velocities, as a share of them
    is_shifted: bool


_LEANING = Case("The same, where some lean", partial(scenes.tossed_word, is_piled=True), 10)
CASES = (
    Case("Point: a ball after two bounces", partial(scenes.shot, is_timed=False), 40),
    Case("The same at a frame", partial(scenes.shot, is_timed=True), 20),
    Case("Face: ten dice", partial(scenes.dice, use_symmetry=True), 40),
    Case("The same without Swap Sides", partial(scenes.dice, use_symmetry=False), 10),
    Case("Pose: one body, on a floor", partial(scenes.toss, is_level=True), 20),
    Case("The same on a slope or at a wall", partial(scenes.toss, is_level=False), 10),
    Case("Pose: eight letters, tossed", partial(scenes.tossed_word, is_piled=False), 20),
    _LEANING,
    Case("Pose: eight letters, into their word", scenes.lifted_word, 20),
    Case("Land as Arranged: eight letters", scenes.arranged_word, 20, "land_as_arranged"),
)


def run(options: Options) -> None:
    warm_up()
    header = ["Goal", "Scenes", "Reached", "Median", "Longest"]
    cases = (case for case in CASES if case != _LEANING or not options.quick)
    rows = (line(case, 1 if options.quick else case.count) for case in cases)
    print_table("Goals", [*header, "Velocity changed by", "Shifted"], rows)


def line(case: Case, count: int) -> list[object]:
    outcomes = filter(None, (outcome_of(case, seed) for seed in itertools.count(1)))
    reached, times, changes, shifted = np.array([*itertools.islice(outcomes, count)]).T
    spans = (f"{seconds:.1f} s" for seconds in (np.median(times), times.max()))
    change = "" if np.isnan(changes).any() else f"{np.median(changes):.0%}"
    return [case.title, count, int(reached.sum()), *spans, change, int(shifted.sum())]


def outcome_of(case: Case, seed: int) -> Outcome | None:
    stage = new_stage(scenes.FRAMES)
    if (check := case.build(stage, np.random.default_rng(seed))) is None:
        return None
    velocities, places = _starts_of(stage)
    for obj in stage.objects:
        obj.select_set(obj in stage.bodies)
    sessions.wait(stage.scene)
    start = time.perf_counter()
    getattr(bpy.ops.collide, case.operator)(accept_miss=True)
    seconds = time.perf_counter() - start
    for obj in stage.bodies:
        obj.collide.goal.type = "NONE"
    new_velocities, new_places = _starts_of(stage)
    change = np.linalg.norm(new_velocities - velocities) / (np.linalg.norm(velocities) or math.nan)
    is_shifted = not np.allclose(places, new_places, atol=1e-5)
    return Outcome(check(), seconds, float(change), is_shifted)


def _starts_of(stage: Stage) -> np.ndarray:
    return np.array([(obj.collide.velocity, obj.location) for obj in stage.bodies]).swapaxes(0, 1)
