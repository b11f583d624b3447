"""Scenes with goals, each drawn from a seed, and checks that read only the objects' matrices.

Most take their goals from the outcome of one throw, and leave another for the search to start from.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import bpy
import numpy as np
from mathutils import Matrix, Vector

from collide_addon import api
from collide_addon.scenes import meshes, recording, throws
from collide_addon.scenes.stage import Stage

FRAMES = 120
OTHER_THROW = 0.2  # share of the speed and of the spin by which the two throws differ
WORDS = ("Collided", "TUMBLING", "dropping", "FLOORMAT", "Headline")

Check = Callable[[], bool]  # a scene gives None instead if its draw has no goal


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


def shot(stage: Stage, rng: np.random.Generator, is_timed: bool) -> Check | None:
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


def dice(stage: Stage, rng: np.random.Generator, use_symmetry: bool) -> Check | None:
    thrown = throws.dice(stage, side=float(rng.choice([0.02, 0.2, 1.0])), seed=rng.integers(1000))

    def lean(die: bpy.types.Object, side: tuple[int, int, int]) -> float:
        up = _world_at(stage, die, FRAMES).to_3x3() @ Vector(side)
        return math.degrees(up.angle((0.0, 0.0, 1.0)))

    sides = [min(throws.SIDES.values(), key=lambda side: lean(die, side)) for die in thrown]

    def check() -> bool:
        return all(lean(die, side) < 5.0 and _rests(stage, die) for die, side in zip(thrown, sides))

    if not check():
        return None
    for die, side in zip(thrown, sides):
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


def toss(stage: Stage, rng: np.random.Generator, is_level: bool) -> Check | None:
    """Otherwise it lands on a slope, or flies at a wall."""
    size, is_walled = float(rng.choice([0.05, 1.0, 5.0])), not is_level and rng.random() < 0.5
    shapes = meshes.box(0.4, 0.25, 0.1), meshes.cube(0.3), meshes.suzanne(0.5), meshes.chair()
    slope = (0.0, 0.0, 0.0) if is_level or is_walled else rng.uniform(-0.2, 0.2, 3)
    stage.collider(meshes.plane(200.0 * size, 200.0 * size), (0, 0, 0), slope)
    if is_walled:
        stage.collider(meshes.box(0.2, 20.0, 4.0).scaled(size), (1.2 * size, 0.0, 2.0 * size))
    velocity = rng.uniform((2 * is_walled, -1, 0), (3, 1, 2)) * size**0.5
    throw = {"velocity": velocity, "spin": rng.normal(0.0, 3.0, 3) / size**0.5}
    shape, turn = shapes[rng.integers(len(shapes))].scaled(size), rng.uniform(-3.0, 3.0, 3)
    stage.body(shape, (0, 0, 1.5 * size), turn, bounce=rng.uniform(0.1, 0.5), **throw)
    return _to_where_they_land(stage, rng)


def tossed_word(stage: Stage, rng: np.random.Generator, is_piled: bool) -> Check | None:
    """The letters start twice as far apart as they are set, and many hit each other."""
    letters = throws.word(stage, WORDS[rng.integers(len(WORDS))])
    for letter in letters:
        letter.location.x *= 2.0
        letter.location.z += 1.5
        letter.rotation_euler = rng.normal(0.0, 0.4, 3)
        letter.collide.velocity, letter.collide.spin = rng.normal(0.0, (0.5, 3.0), (3, 2)).T
    ups = [abs(_world_at(stage, each, FRAMES).to_3x3().normalized()[2][2]) for each in letters]
    if any(0.01 < up < 0.9999 for up in ups) != is_piled:  # neither flat nor on its edge
        return None
    return _to_where_they_land(stage, rng)


def arranged_word(stage: Stage, rng: np.random.Generator) -> Check | None:
    letters = throws.word(stage, WORDS[rng.integers(len(WORDS))], rng.uniform(0.5, 1.5))
    poses = [_world_at(stage, obj, 1) for obj in letters]
    return lambda: _in_poses(stage, poses)


def lifted_word(stage: Stage, rng: np.random.Generator) -> Check | None:
    """The goals are the word as it is set, so here no throw is known to reach them."""
    letters = throws.word(stage, WORDS[rng.integers(len(WORDS))])
    poses = [_world_at(stage, obj, 1) for obj in letters]
    for letter, pose in zip(letters, poses):
        throws.aim_at(stage, letter, "POSE", (0.0, 0.0, 0.0)).matrix_world = pose
        letter.location.z += rng.uniform(1.5, 2.5)
        letter.collide.spin = rng.normal(0.0, 2.0, 3)
    return lambda: _in_poses(stage, poses)
