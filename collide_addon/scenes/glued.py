"""Glued bricks and blocks: dropped, shot at, cut and let go."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ..host.blender import glues
from . import meshes
from .stage import GRAVITY, Numbers, Stage
from .studio import INK, PAPER, paint, shoot

BRICK = (0.4, 0.2, 0.2)
_CLAY = {"use_density": True, "density": 1900.0, "bounce": 0.1, "friction": 0.7}
_REDS = ((0.42, 0.1, 0.05), (0.5, 0.15, 0.07), (0.33, 0.08, 0.05), (0.55, 0.22, 0.12))
_IRON = {"use_density": True, "density": 7850.0, "bounce": 0.1}


class Glued(NamedTuple):
    pieces: list[Object]
    glue: Object
    tool: Object | None = None  # what breaks it


def glue(stage: Stage, objects: Sequence[Object], break_speed: float = 3.0) -> Glued:
    """Selects the objects and presses Glue."""
    chosen = set(objects)
    for obj in stage.objects:
        obj.select_set(obj in chosen)
    bpy.ops.collide.glue(break_speed=break_speed * stage.length)
    pieces = [obj for obj in objects if obj.collide.role == "DYNAMIC"]
    return Glued(pieces, glues.glues_of(pieces[0])[-1])


def shot(stage: Stage, radius: float, target: Numbers, speed: float, away: float = 0.5) -> Object:
    """An iron ball that gets to `target` along y, flying level."""
    seconds = away / speed
    start = np.array(target) - (0.0, away + radius, GRAVITY * seconds**2 / 2.0)
    ball = meshes.ball(radius)
    return stage.body(ball, start, velocity=(0.0, speed, GRAVITY * seconds), **_IRON)


def block(stage: Stage, speed: float = 9.0, side: int = 4, gap: float = 0.0) -> Glued:
    """Cubes of 0.25 m land together at that speed."""
    stage.floor()
    cube, drop = meshes.cube(0.25 - gap), 0.02
    velocity = (0.0, 0.0, -math.sqrt(speed**2 - 2.0 * GRAVITY * drop))
    places = 0.25 * (np.array(list(itertools.product(range(side), repeat=3))) + 0.5)
    cubes = [
        stage.body(cube, at + np.array([0, 0, drop]), velocity=velocity, **_CLAY) for at in places
    ]
    return glue(stage, cubes)


def wall(stage: Stage, columns: int = 10, rows: int = 12, break_speed: float = 3.0) -> Glued:
    """Bricks in running bond, anchored to the floor. Its front is the plane y = 0."""
    floor, (length, depth, height) = stage.floor(400.0), BRICK
    kinds = {2: meshes.box(*BRICK), 1: meshes.box(length / 2.0, depth, height)}
    bricks = []
    for row in range(rows):
        ends = sorted({0, *range(row % 2, 2 * columns, 2), 2 * columns})  # in half bricks
        for left, right in itertools.pairwise(ends):
            at = ((left + right - 2 * columns) * length / 4.0, depth / 2.0, (row + 0.5) * height)
            bricks.append(stage.body(kinds[right - left], at, **_CLAY))
    return glue(stage, [*bricks, floor], break_speed)


def shot_wall(stage: Stage, radius: float = 0.25, speed: float = 25.0) -> Glued:
    return wall(stage)._replace(tool=shot(stage, radius, (0.0, 0.0, 1.3), speed))


def wrecked_wall(stage: Stage, columns: int = 50, rows: int = 40, speed: float = 10.0) -> Glued:
    """A wrecking ball, a quarter as wide as the wall is high, swings through on a rope."""
    built, height = wall(stage, columns, rows), rows * BRICK[2]
    radius, rope = height / 8.0, 2.0 * height
    pivot, angle = np.array([0.0, -radius, 0.4 * height + rope]), 0.1
    at = pivot - rope * np.array([0.0, math.sin(angle), math.cos(angle)])
    start = math.sqrt(speed**2 - 2.0 * GRAVITY * rope * (1.0 - math.cos(angle)))
    velocity = start * np.array([0.0, math.cos(angle), -math.sin(angle)])
    ball = stage.body(meshes.ball(radius), at, velocity=velocity, **_IRON)
    stage.joint("DISTANCE", None, ball, pivot)
    return built._replace(tool=ball)


def tower(stage: Stage, rows: int = 24, side: int = 3) -> Glued:
    """Hollow, square and anchored. A row has `side` bricks along each wall."""
    floor, (length, depth, height) = stage.floor(400.0), BRICK
    brick, bricks = meshes.box(*BRICK), []
    half = (side * length + depth) / 2.0
    for row, quarter, place in itertools.product(range(rows), range(4), range(side)):
        along = ((place + 0.5) * length - half) * (-1.0) ** row
        angle, out = quarter * math.pi / 2.0, half - depth / 2.0
        cos, sin = round(math.cos(angle)), round(math.sin(angle))
        at = (along * cos + out * sin, along * sin - out * cos, (row + 0.5) * height)
        bricks.append(stage.body(brick, at, (0.0, 0.0, angle), **_CLAY))
    return glue(stage, [*bricks, floor])


def undermined_tower(stage: Stage) -> Glued:
    """A ball takes out most of the tower's base, and leaves its wall towards -x."""
    return tower(stage)._replace(tool=shot(stage, 0.55, (0.3, -0.7, 0.6), 30.0))


def beam(stage: Stage, count: int = 8, break_speed: float = 10.0) -> Glued:
    """Bricks end to end stick out along x from a fixed post, 1 m above the floor."""
    stage.floor(400.0)
    post, brick = stage.collider(meshes.box(0.4, 0.4, 1.4), (-0.2, 0.0, 0.7)), meshes.box(*BRICK)
    bricks = [stage.body(brick, ((n + 0.5) * BRICK[0], 0.0, 1.0), **_CLAY) for n in range(count)]
    return glue(stage, [*bricks, post], break_speed)


def cut_beam(stage: Stage) -> Glued:
    """A thin blade moves slowly sideways, and meets the beam's fourth brick after 0.5 s."""
    built, blade = beam(stage), stage.collider(meshes.box(0.01, 0.4, 0.4))
    stage.animate(blade, "location", {0.0: (1.4, -0.4, 1.0), 1.0: (1.4, -0.2, 1.0)})
    blade.collide.glue.cuts = True
    return built._replace(tool=blade)


def breached_wall(stage: Stage) -> Callable[[], None]:
    """The example. Its last step adds the dust."""
    built = wall(stage, columns=11, rows=14)
    paint(stage.objects[:1], PAPER)
    shades = np.random.default_rng(0).integers(len(_REDS), size=len(built.pieces))
    for shade, colour in enumerate(_REDS):
        paint([brick for brick, own in zip(built.pieces, shades) if own == shade], colour)
    for brick in built.pieces:
        brick.scale = (0.98, 1.0, 0.97)  # the glue bridges the joints
    ball = shot(stage, 0.6, (0.3, 0.0, 1.4), 7.0, away=2.5)
    ball.collide.rolling_resistance = 0.4
    paint([ball], INK, metallic=True)
    built.glue.name = "Wall Glue"
    shoot(stage, (0.0, 4.4, 0.8), (-13.0, 11.5, 3.8))
    sun = next(obj for obj in stage.scene.objects if obj.type == "LIGHT")
    sun.rotation_euler.z = -2.7  # onto the side where the ball comes out

    def add_dust() -> None:
        bpy.ops.collide.add_dust()

    return add_dust
