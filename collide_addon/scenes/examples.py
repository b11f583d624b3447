"""The Add menu's examples: library scenes, dressed and lit."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import bpy
import numpy as np

from . import (
    contacts,
    conveyors,
    glued,
    logos,
    meshes,
    piles,
    pours,
    ragdolls,
    reflections,
    rigs,
    skinned,
    slow_motion,
    throws,
    vases,
)
from .stage import FACING_Y, Stage
from .studio import INK, PAPER, WOOD, paint, paint_rainbow, shoot

LastStep = Callable[[], None]


@dataclass(frozen=True)
class Example:
    # May return a last step, to be taken once what it built has been simulated.
    build: Callable[[Stage], LastStep | None]
    seconds: float


def responses(stage: Stage) -> LastStep:
    """The same pinball table twice.

    A scene has one response, so the left table is simulated under AABB and baked, and the right
    one stays live.
    """
    reflections.reflect(stage, "AABB")
    paint([stage.prop(meshes.plane(200.0, 200.0), (0.0, 0.0, -0.01))], PAPER)
    by_box = _pinball_table(stage, -2.6, "AABB", (0.9, 0.25, 0.02))
    _pinball_table(stage, 2.6, "Sphere", (0.02, 0.3, 0.9))
    shoot(stage, (0.0, -0.6, 0.0), (0.0, -7.0, 14.5))

    def bake_the_left_table() -> None:
        for obj in stage.objects:
            obj.select_set(obj in by_box)
        bpy.ops.collide.bake(only_selected=True)
        stage.scene.collide.response = "SPHERE"
        for ball in by_box:  # their predicted paths would be those of the live response
            ball.select_set(False)

    return bake_the_left_table


def _pinball_table(
    stage: Stage, x: float, title: str, colour: meshes.Triple
) -> list[bpy.types.Object]:
    bumper = stage.collider(meshes.ball(0.9), (x, 0.0, 0.18))
    paint([bumper, *_rails(stage, (x, 0.0, 0.15), (4.4, 4.4), 0.15, 0.3)], INK)
    balls = [
        stage.body(meshes.ball(0.18), (x - 1.8, y, 0.18), velocity=(2.5, 0.0, 0.0))
        for y in np.linspace(-1.0, 1.0, 5)
    ]
    text = bpy.data.curves.new(title, "FONT")
    text.body, text.align_x, text.size = title, "CENTER", 0.9
    label = bpy.data.objects.new(title, text)
    label.location = (x, -3.2, 0.0)
    stage.scene.collection.objects.link(label)
    paint(balls, colour)
    text.materials.append(balls[0].active_material)
    return balls


def _rails(
    stage: Stage, centre: meshes.Triple, inside: tuple[float, float], width: float, height: float
) -> list[bpy.types.Object]:
    """Four colliders around a rectangle."""
    x, y = inside
    ends, sides = meshes.box(width, y, height), meshes.box(x + 2.0 * width, width, height)
    return [
        stage.collider(rail, centre + sign * np.array(offset) / 2.0)
        for rail, offset in ((ends, (x + width, 0.0, 0.0)), (sides, (0.0, y + width, 0.0)))
        for sign in (-1.0, 1.0)
    ]


def billiards(stage: Stage) -> None:
    radius = 0.04
    paint([stage.prop(meshes.plane(60.0, 60.0), (0.0, 0.0, -0.1))], PAPER)
    cloth = stage.collider(meshes.box(2.1, 1.1, 0.1), (0.0, 0.0, -0.05), friction=1.0)
    paint([cloth], (0.01, 0.25, 0.12))
    paint(_rails(stage, (0.0, 0.0, -0.015), (2.0, 1.0), 0.08, 0.17), WOOD)
    ivory = {"mass": 0.17, "bounce": 0.93, "friction": 0.05, "rolling_resistance": 0.012}
    ball = meshes.ball(radius)
    places = [(row, 2 * place - row) for row in range(5) for place in range(row + 1)]
    rack = [
        stage.body(ball, (0.35 + row * radius * math.sqrt(3.0), across * radius, radius), **ivory)
        for row, across in places
    ]
    paint_rainbow(rack, 15)
    cue = stage.body(ball, (-0.8, 0.1, radius), velocity=(7.0, -0.62, 0.0), **ivory)
    paint([cue], (0.95, 0.95, 0.9))
    shoot(stage, (0.0, -0.03, 0.0), (0.0, -2.0, 2.9))


def dominoes(stage: Stage) -> None:
    row = contacts.dominoes(stage, count=80, height=0.1)
    floor, finger = stage.objects[0], stage.objects[-1]
    floor.scale = (10.0, 10.0, 1.0)
    paint([floor], PAPER)
    paint([finger], INK)
    paint_rainbow(row, 16)
    shoot(stage, (0.03, -0.03, 0.0), (0.0, -1.5, 1.55))


def chain(stage: Stage) -> None:
    anchor, *links = contacts.chain(stage, lean=math.radians(80.0), bounce=0.1)
    paint([stage.prop(meshes.plane(200.0, 200.0), (0.0, 1.0, 0.0), FACING_Y)], PAPER)
    paint([anchor], INK)
    paint_rainbow(links)
    shoot(stage, (0.0, 0.0, -2.1), (2.5, -13.0, 2.0))


def bowl_of_suzannes(stage: Stage) -> None:
    paint([stage.floor(200.0)], PAPER)
    paint([stage.collider(meshes.bowl(2.6, 0.12))], (0.05, 0.07, 0.12))
    monkeys = []
    for index, turn in enumerate(piles.random_turns(28)):
        place = (1.2 * math.cos(2.4 * index), 1.2 * math.sin(2.4 * index), 2.0 + 0.3 * index)
        monkeys.append(stage.body(meshes.suzanne(1.2), place, turn, bounce=0.15))
    paint_rainbow(monkeys)
    shoot(stage, (0.0, 0.0, 1.7), (0.0, -10.0, 8.0))


EXAMPLES = {
    "RESPONSES": Example(responses, 10.0),
    "BILLIARDS": Example(billiards, 8.0),
    "CRADLE": Example(rigs.newtons_cradle, 10.0),
    "DOMINOES": Example(dominoes, 10.0),
    "CHAIN": Example(chain, 10.0),
    "BOWL": Example(bowl_of_suzannes, 6.0),
    "WRECKING_BALL": Example(rigs.wrecking_ball, 6.0),
    "CAR": Example(rigs.car, 6.0),
    "BRIDGE": Example(rigs.rope_bridge, 8.0),
    "BULLET_TIME": Example(slow_motion.shot_through_a_pyramid, 7.0),
    "CONVEYOR": Example(conveyors.conveyor, 16.0),
    "BALLOON": Example(conveyors.balloon, 6.0),
    "LOGO": Example(logos.logo, 8.0),
    "POUR": Example(pours.example, 6.0),
    "WALL": Example(glued.breached_wall, 4.0),
    "DICE": Example(throws.all_sixes, 5.0),
    "TRICK_SHOT": Example(throws.trick_shot, 4.0),
    "FALLING_WORD": Example(throws.falling_word, 4.0),
    "VASE": Example(vases.vase, 3.0),
    "WADING": Example(skinned.wading, 4.0),
    "RAGDOLLS": Example(ragdolls.stairs, 7.0),
}
