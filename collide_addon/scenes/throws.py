"""Throws with goals: dice, a trick shot and a falling word."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

import bmesh
import bpy
import numpy as np

from ..host.tools.splitting import replacing
from . import meshes
from .meshes import Geometry
from .stage import Numbers, Stage
from .studio import INK, PAPER, WOOD, paint, paint_rainbow, shoot

SIDES = {1: (0, 0, -1), 2: (0, -1, 0), 3: (-1, 0, 0), 4: (1, 0, 0), 5: (0, 1, 0), 6: (0, 0, 1)}
# Half of the pips, which come in opposite pairs, for each number of pairs.
_PIPS = ((1, 1), (1, -1), (1, 0))


@cache
def _die(side: float) -> Geometry:
    mesh = bmesh.new()
    bmesh.ops.create_cube(mesh, size=side)
    bmesh.ops.bevel(
        mesh, geom=mesh.edges[:], offset=side / 10.0, segments=3, profile=0.5, affect="EDGES"
    )
    return meshes.taken_from("Die", mesh)


@cache
def _pips(side: float) -> Geometry:
    balls = []
    for number, normal in SIDES.items():
        across = np.roll(np.abs(normal), 1), np.roll(np.abs(normal), 2)
        places = [sign * np.dot(pip, across) for pip in _PIPS[: number // 2] for sign in (-1, 1)]
        flat = meshes.ball(0.085 * side).scaled(tuple(1.0 - 0.9 * np.abs(normal)))
        for place in places + [np.zeros(3)] * (number % 2):
            balls.append(flat.moved(side * (0.5 * np.array(normal) + 0.22 * place)))
    return meshes.join("Pips", balls)


def aim_at(stage: Stage, obj: bpy.types.Object, kind: str, at: Numbers) -> bpy.types.Object:
    """Gives it a goal with a new target, and returns that."""
    target = stage.prop(None, at)
    target.name, target.empty_display_size = "Target", 0.2 * stage.length
    obj.collide.goal.type, obj.collide.goal.target = kind, target
    return target


def dice(stage: Stage, count: int = 10, side: float = 0.2, seed: int = 0) -> list[bpy.types.Object]:
    """Bevelled ones, thrown together against a wall. All are to show six."""
    rng, speed = np.random.default_rng(seed), math.sqrt(side / 0.2)
    stage.floor(1000.0 * side)
    stage.collider(meshes.box(side, 60.0 * side, 8.0 * side), (10.5 * side, 0.0, 4.0 * side))
    thrown = []
    for index in range(count):
        place = side * np.array([-2.0 * (index // 5), 2.0 * (index % 5 - 2), 5.0])
        velocity, spin = rng.normal((5.0, 0.0, 0.0), 0.3) * speed, rng.normal(0.0, 6.0, 3) / speed
        turn = rng.uniform(-math.pi, math.pi, 3)
        thrown.append(stage.body(_die(side), place, turn, velocity=velocity, spin=spin))
        thrown[-1].collide.goal.type, thrown[-1].collide.goal.up = "FACE", SIDES[6]
    return thrown


def word(stage: Stage, text: str = "Collided", size: float = 1.0) -> list[bpy.types.Object]:
    """Letters that lie on the floor as Blender sets them."""
    stage.floor(200.0 * size)
    whole = bpy.data.objects.new("Word", bpy.data.curves.new("Word", "FONT"))
    stage.scene.collection.objects.link(whole)
    whole.data.body, whole.data.align_x, whole.data.resolution_u = text, "CENTER", 4
    whole.data.extrude, whole.data.space_character = 0.06, 1.1
    whole.location.z, whole.scale = 0.06 * size * stage.length, (size * stage.length,) * 3
    whole.collide.role = "DYNAMIC"
    letters = replacing.split(stage.scene, whole)
    stage.objects += [whole, *letters]
    return letters


def _then(stage: Stage, objects: list[bpy.types.Object], operator: str) -> Callable[[], None]:
    def search() -> None:
        for obj in stage.objects:
            obj.select_set(obj in objects)
        getattr(bpy.ops.collide, operator)()

    return search


def all_sixes(stage: Stage) -> Callable[[], None]:
    thrown = dice(stage)
    floor, wall = stage.objects[:2]
    paint([floor], (0.01, 0.25, 0.12))
    paint([wall], WOOD)
    paint(thrown, (0.95, 0.93, 0.88))
    pips = [stage.prop(_pips(0.2)) for _ in thrown]
    for own, die in zip(pips, thrown):
        own.parent = die
    paint(pips, INK)
    shoot(stage, (0.8, 0.0, 0.0), (-3.4, 0.0, 6.4))
    return _then(stage, thrown, "reach_goals")


def trick_shot(stage: Stage) -> Callable[[], None]:
    """Off the floor and a board, and through the hoop."""
    paint([stage.floor(200.0)], PAPER)
    paint([stage.collider(meshes.box(0.1, 1.8, 2.2), (4.0, 0.0, 2.1))], INK)
    hoop = stage.collider(meshes.torus(0.3, 0.02), (3.2, 0.0, 1.4))
    paint([hoop, stage.prop(meshes.box(0.45, 0.04, 0.04), (3.725, 0.0, 1.4))], (0.8, 0.02, 0.02))
    ball = stage.body(meshes.ball(0.12), (-2.0, -1.0, 1.8), velocity=(5.5, 0.9, -7.0), bounce=0.85)
    ball.collide.rolling_resistance = 0.05
    paint([ball], (0.9, 0.25, 0.02))
    aim_at(stage, ball, "POINT", (3.2, 0.0, 1.4))
    ball.collide.goal.bounces = 2
    shoot(stage, (1.0, 0.0, 1.4), (-2.0, -10.5, 2.5))
    return _then(stage, [ball], "reach_goals")


def falling_word(stage: Stage) -> Callable[[], None]:
    letters = word(stage, "Collide")
    paint(stage.objects[:1], PAPER)
    paint_rainbow(letters)
    for letter in letters:
        letter.collide.bounce = 0.3
    shoot(stage, (0.0, 0.2, 0.7), (0.0, -6.5, 6.5))
    return _then(stage, letters, "land_as_arranged")
