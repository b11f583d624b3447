"""How often Reach Goals finds a throw that is known to exist, and how long it takes.

Each scene is drawn from a seed. Its goals are the outcome of one throw, and the search starts from
another. Success is measured afterwards from the objects' matrices, with the goals removed.
"""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector

from collide_addon import api
from collide_addon.host.live import sessions
from collide_addon.host.workers import processes
from collide_addon.scenes import meshes, recording, throws
from collide_addon.scenes.stage import Stage

from .playing import new_stage, warm_up
from .support import Options, print_table

FRAMES = 120
OTHER_THROW = 0.2  # share of the speed and of the spin by which the two throws differ
WORDS = ("Collided", "TUMBLING", "dropping", "FLOORMAT", "Headline")

Check = Callable[[], bool]


class Case(NamedTuple):
    title: str
    build: Callable[[Stage, np.random.Generator], Check | None]  # None if the draw has no goal
    scenes: int
    operator: str = "reach_goals"


def run(options: Options) -> None:
    warm_up()
    header = ["Goal", "Scenes", "Reached", "Time, median / most", "CPU time", "Velocity changed by"]
    rows = (line(case, 1 if options.quick else case.scenes) for case in CASES)
    print_table("Goals that are known to be reachable", header, rows)


def line(case: Case, scenes: int) -> list[object]:
    reached, seconds, costs, changes, seed = 0, [], [], [], 0
    while len(seconds) < scenes:
        stage, seed = new_stage(FRAMES), seed + 1
        if (check := case.build(stage, np.random.default_rng(seed))) is None:
            continue
        before = np.array([obj.collide.velocity for obj in stage.bodies])
        for obj in stage.objects:
            obj.select_set(obj in stage.bodies)
        sessions.wait(stage.scene)
        start, used = time.perf_counter(), _worker_seconds()
        getattr(bpy.ops.collide, case.operator)(accept_miss=True)
        seconds.append(time.perf_counter() - start)
        costs.append(_worker_seconds() - used)
        for obj in stage.bodies:
            obj.collide.goal.type = "NONE"
        reached += check()
        after = np.array([obj.collide.velocity for obj in stage.bodies])
        changes.append(np.linalg.norm(after - before) / (np.linalg.norm(before) or math.nan))
    times = (f"{np.median(each):.1f} s / {max(each):.1f} s" for each in (seconds, costs))
    change = "" if np.isnan(changes).any() else f"{np.median(changes):.0%}"
    return [case.title, scenes, f"{reached / scenes:.0%}", *times, change]


def _worker_seconds() -> float:
    """Of processor time so far. Linux only."""
    paths = [Path(f"/proc/{worker.process.pid}/stat") for worker in processes.running()]
    if not all(path.exists() for path in paths):
        return math.nan
    ticks = (path.read_text().rpartition(")")[2].split()[11:13] for path in paths)
    return sum(int(each) for own in ticks for each in own) / os.sysconf("SC_CLK_TCK")


def _throw_otherwise(stage: Stage, rng: np.random.Generator) -> None:
    for obj in stage.bodies:
        for name in ("velocity", "spin"):
            own = Vector(getattr(obj.collide, name))
            change = Vector(rng.normal(size=3)).normalized() * own.length * OTHER_THROW
            setattr(obj.collide, name, own + change)


def _world_at(stage: Stage, obj: bpy.types.Object, frame: float) -> Matrix:
    recording.go_to(stage, (frame - 1.0) / stage.fps)
    return obj.matrix_world.copy()


def _rests(stage: Stage, obj: bpy.types.Object) -> bool:
    earlier, last = (np.array(_world_at(stage, obj, FRAMES - back)) for back in (3, 0))
    return bool(np.abs(earlier - last).max() < 1e-4)


def _shot(stage: Stage, rng: np.random.Generator, is_timed: bool) -> Check | None:
    """A ball between a floor, a wall and slanted boards, just after its second bounce."""
    stage.floor(200.0)
    stage.collider(meshes.box(0.2, 20.0, 8.0), (6.0, 0.0, 4.0), (0.0, 0.0, rng.uniform(-0.5, 0.5)))
    for _ in range(3):
        place = rng.uniform((1.5, -2.0, 0.2), (5.0, 2.0, 1.5))
        stage.collider(meshes.box(1.5, 1.5, 0.1), place, rng.uniform(-0.6, 0.6, 3))
    throw = {"velocity": rng.uniform((3, -2, -3), (7, 2, 4)), "spin": rng.normal(0.0, 5.0, 3)}
    ball = stage.body(meshes.ball(0.12), (0, 0, 2), bounce=rng.uniform(0.6, 0.9), **throw)
    times = [impact.frame for impact in api.events()]
    if len(times) < 3 or times[2] - times[1] < 3.0:
        return None
    frame = int(rng.integers(math.ceil(times[1] + 0.5), math.floor(times[2] - 0.5) + 1))
    point, goal = _world_at(stage, ball, frame).translation, ball.collide.goal
    throws.aim_at(stage, ball, "POINT", point[:])
    goal.bounces = 2
    if is_timed:
        goal.frame = frame
    _throw_otherwise(stage, rng)

    def check() -> bool:
        times = [*(impact.frame for impact in api.events()), FRAMES, FRAMES, FRAMES]
        first, last = (frame, frame) if is_timed else times[1:3]
        is_in_flight = times[1] <= first <= last <= times[2]
        for _ in range(1 if is_timed else 4):
            frames = np.linspace(first, last, 1 if is_timed else 21)
            misses = [(_world_at(stage, ball, each).translation - point).length for each in frames]
            best = int(np.argmin(misses))
            first, last = frames[max(best - 1, 0)], frames[min(best + 1, len(frames) - 1)]
        return is_in_flight and min(misses) < 1e-3

    return check


def _dice(stage: Stage, rng: np.random.Generator, use_symmetry: bool) -> Check | None:
    dice = throws.dice(stage, side=float(rng.choice([0.02, 0.2, 1.0])), seed=rng.integers(1000))

    def lean(die: bpy.types.Object, side: tuple[int, int, int]) -> float:
        up = _world_at(stage, die, FRAMES).to_3x3() @ Vector(side)
        return math.degrees(up.angle((0.0, 0.0, 1.0)))

    sides = [min(throws.SIDES.values(), key=lambda side: lean(die, side)) for die in dice]

    def check() -> bool:
        return all(lean(die, side) < 5.0 and _rests(stage, die) for die, side in zip(dice, sides))

    if not check():
        return None
    for die, side in zip(dice, sides):
        die.collide.goal.up, die.collide.goal.use_symmetry = side, use_symmetry
    _throw_otherwise(stage, rng)
    return check


def _in_poses(stage: Stage, poses: list[Matrix]) -> bool:
    for obj, pose in zip(stage.bodies, poses):
        world = _world_at(stage, obj, FRAMES)
        turn = pose.to_quaternion().rotation_difference(world.to_quaternion())
        angle = math.degrees(2.0 * math.asin(min(Vector(turn[1:]).length, 1.0)))
        if (world.translation - pose.translation).length > 2e-3 or angle > 0.2:
            return False
    return all(_rests(stage, obj) for obj in stage.bodies)


def _to_where_they_land(stage: Stage, rng: np.random.Generator) -> Check | None:
    poses = [_world_at(stage, obj, FRAMES) for obj in stage.bodies]
    if not _in_poses(stage, poses):
        return None
    for obj, pose in zip(stage.bodies, poses):
        throws.aim_at(stage, obj, "POSE", (0.0, 0.0, 0.0)).matrix_world = pose
    _throw_otherwise(stage, rng)
    return lambda: _in_poses(stage, poses)


def _toss(stage: Stage, rng: np.random.Generator) -> Check | None:
    shapes = meshes.box(0.4, 0.25, 0.1), meshes.cube(0.3), meshes.suzanne(0.5), meshes.chair()
    stage.floor(200.0)
    throw = {"velocity": rng.uniform((0, -1, 0), (3, 1, 2)), "spin": rng.normal(0.0, 3.0, 3)}
    turn, bounce = rng.uniform(-3.0, 3.0, 3), rng.uniform(0.1, 0.5)
    stage.body(shapes[rng.integers(len(shapes))], (0, 0, 1.5), turn, bounce=bounce, **throw)
    return _to_where_they_land(stage, rng)


def _tossed_word(stage: Stage, rng: np.random.Generator) -> Check | None:
    for letter in throws.word(stage, WORDS[rng.integers(len(WORDS))]):
        letter.location.x *= 2.0
        letter.location.z += 1.5
        letter.rotation_euler = rng.normal(0.0, 0.4, 3)
        letter.collide.velocity, letter.collide.spin = rng.normal(0.0, (0.5, 3.0), (3, 2)).T
    return _to_where_they_land(stage, rng)


def _arranged_word(stage: Stage, rng: np.random.Generator) -> Check | None:
    letters = throws.word(stage, WORDS[rng.integers(len(WORDS))], rng.uniform(0.5, 1.5))
    poses = [_world_at(stage, obj, 1) for obj in letters]
    return lambda: _in_poses(stage, poses)


def _lifted_word(stage: Stage, rng: np.random.Generator) -> Check | None:
    """The goals are the word as it is set, so here no throw is known to reach them."""
    letters = throws.word(stage, WORDS[rng.integers(len(WORDS))])
    poses = [_world_at(stage, obj, 1) for obj in letters]
    for letter, pose in zip(letters, poses):
        throws.aim_at(stage, letter, "POSE", (0.0, 0.0, 0.0)).matrix_world = pose
        letter.location.z += rng.uniform(1.5, 2.5)
        letter.collide.spin = rng.normal(0.0, 2.0, 3)
    return lambda: _in_poses(stage, poses)


CASES = (
    Case("Point: a ball after two bounces", lambda *given: _shot(*given, False), 20),
    Case("The same at a frame", lambda *given: _shot(*given, True), 20),
    Case("Face: ten dice", lambda *given: _dice(*given, True), 20),
    Case("The same without Swap Sides", lambda *given: _dice(*given, False), 5),
    Case("Pose: one body", _toss, 20),
    Case("Pose: eight letters, tossed", _tossed_word, 5),
    Case("Pose: eight letters, into their word", _lifted_word, 5),
    Case("Land as Arranged: eight letters", _arranged_word, 5, "land_as_arranged"),
)
