"""Figures that fall."""

from __future__ import annotations

import math

import numpy as np
from bpy.types import Object

from . import figures, meshes
from .stage import Stage
from .studio import PAPER, WOOD, paint, paint_rainbow, shoot

_RISE, _TREAD = 0.19, 0.26


def tumble(stage: Stage, steps: int = 12) -> list[Object]:
    """A person at the top of a flight of stairs, who has been shoved down them."""
    floor = stage.floor(200.0)
    stairs = [
        stage.collider(
            meshes.box(3.6, length, _RISE), (0.0, 1.2 - length / 2, _RISE * (step + 0.5))
        )
        for step, length in enumerate(1.2 + _TREAD * np.arange(steps)[::-1])
    ]
    paint([floor], PAPER)
    paint(stairs, WOOD)
    person = figures.add_ragdoll(stage, at=(0.0, 0.15, steps * _RISE + 0.02), turn=(0.0, 0.0, 0.3))
    person.collide.velocity, person.collide.spin = (0.0, -2.0 * stage.length, 0.0), (2.0, 0.0, 0.0)
    return [person]


def stairs(stage: Stage) -> None:
    """Three people go down the stairs, each a little after the last."""
    people = tumble(stage)
    for x, turn, seconds in ((-1.0, 2.6, 0.7), (1.0, -1.2, 1.4)):
        at = np.array(people[0].location) / stage.length + (x, 0.0, 0.0)
        people.append(figures.copy_figure(stage, people[0], at, (0.0, 0.0, turn)))
        people[-1].collide.start_frame = round(stage.frame_at(seconds))
    paint_rainbow([each.children[0] for each in people])
    shoot(stage, (0.0, -1.3, 1.7), (7.5, -8.5, 2.5))


def heap(stage: Stage, count: int = 3, seed: int = 1) -> list[Object]:
    """People lie in the air above one another, three abreast, and drop onto one spot."""
    paint([stage.floor()], PAPER)
    random, people = np.random.default_rng(seed), [figures.add_ragdoll(stage)]
    people += [figures.copy_figure(stage, people[0], (0.0, 0.0, 0.0)) for _ in range(count - 1)]
    for index, person in enumerate(people):
        layer, place = divmod(index, 3)
        x, y = 0.9 * (place - 1), random.uniform(0.7, 1.1)
        turn = 2.0 * layer + random.uniform(-0.05, 0.05)
        cosine, sine = math.cos(turn), math.sin(turn)
        at = (x * cosine - y * sine, x * sine + y * cosine, 0.3 + 0.5 * layer + 0.15 * (place == 1))
        person.location = np.multiply(at, stage.length).tolist()
        person.rotation_euler = (math.pi / 2.0, 0.0, turn)
    paint_rainbow([each.children[0] for each in people])
    shoot(stage, (0.0, 0.0, 1.0), (4.0, -7.0, 4.0))
    return people
