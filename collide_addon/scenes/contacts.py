"""Scenes of lasting contact: resting, sliding, rolling and hanging."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from bpy.types import Object

from . import meshes
from .meshes import Geometry
from .stage import FACING_Y, Stage

LINK_RADIUS, LINK_THICKNESS = 0.25, 0.1


def rolling_ball(stage: Stage, speed: float = 2.0, cuts: int = 1, **settings: Any) -> Object:
    """A ball of radius 0.1 rolls along x, on a floor of `cuts` x `cuts` squares."""
    stage.collider(meshes.plane(12.0, 3.0, cuts), (5.0, 0.0, 0.0), (0.0, 0.0, 0.05))
    motion = {"velocity": (speed, 0.0, 0.0), "spin": (0.0, speed / 0.1, 0.0)}
    return stage.body(meshes.ball(0.1), (0.0, 0.0, 0.1), **{**motion, **settings})


def wheel(
    stage: Stage, radius: float = 1.0, depth: float = 2.0, segments: int = 32, speed: float = 4.0
) -> Object:
    """A cylinder on its rim rolls along x."""
    stage.floor(60.0 * radius)
    geometry = meshes.cylinder(radius, depth, segments)
    motion = {"velocity": (speed, 0.0, 0.0), "spin": (0.0, speed / radius, 0.0)}
    return stage.body(geometry, (0.0, 0.0, radius), FACING_Y, **motion)


def tumbling_cube(stage: Stage, side: float = 2.0, geometry: Geometry | None = None) -> Object:
    """A spinning cube falls from 2.5 sides up. `geometry` replaces the plain cube."""
    stage.floor(40.0 * side)
    spin = np.array((0.5, -0.8, 0.3)) * math.sqrt(9.81 / side) / 2.0
    geometry = geometry or meshes.cube(side)
    return stage.body(geometry, (0.0, 0.0, 2.5 * side), (0.5, 0.3, 0.2), spin=spin)


def tower(stage: Stage, count: int = 20, side: float = 1.0) -> list[Object]:
    """Cubes placed exactly on one another, from the floor up."""
    stage.floor()
    heights = (np.arange(count) + 0.5) * side
    return [stage.body(meshes.cube(side), (0.0, 0.0, height)) for height in heights]


def pyramid(stage: Stage, rows: int = 20, **settings: Any) -> list[Object]:
    """A wall of 1 m cubes along x, each row one shorter than the row below."""
    stage.floor(60.0)
    places = [
        (1.05 * (place - (rows - row - 1) / 2.0), 0.0, row + 0.5)
        for row in range(rows)
        for place in range(rows - row)
    ]
    return [stage.body(meshes.cube(1.0), place, **settings) for place in places]


def slope(stage: Stage, degrees: float = 35.0, friction: float = 0.5) -> Object:
    """A block lies on a plane that falls towards +x."""
    angle = math.radians(degrees)
    stage.collider(meshes.plane(60.0, 10.0), turn=(0.0, angle, 0.0), friction=friction)
    place = (0.25 * math.sin(angle), 0.0, 0.25 * math.cos(angle))
    return stage.body(meshes.box(1.0, 1.0, 0.5), place, (0.0, angle, 0.0), friction=friction)


def crossed_planks(stage: Stage) -> list[Object]:
    """Two planks, 0.2 m tall on their narrow edges, one across the other: no corner touches."""
    stage.floor()
    plank = meshes.box(2.0, 0.08, 0.2)
    lower = stage.body(plank, (0.0, 0.0, 0.1))
    return [lower, stage.body(plank, (0.0, 0.0, 0.31), (0.0, 0.0, math.pi / 2.0))]


def knife_edges(stage: Stage) -> Object:
    """A square beam, corner down, falls across two fixed beams that lie corner up."""
    beam = meshes.box(2.0, 0.1, 0.1)
    for y in (-0.5, 0.5):
        stage.collider(beam, (0.0, y, 0.0), (math.pi / 4.0, 0.0, 0.0))
    turn = (math.pi / 4.0, 0.0, math.pi / 2.0)
    # Balanced on an edge, it would roll over if it were free to.
    return stage.body(beam, (0.0, 0.0, 0.2), turn, lock_rotation=(False, True, False))


def dominoes(stage: Stage, count: int = 200, height: float = 0.1) -> list[Object]:
    """Dominoes on an inward spiral. A finger pushes the first after one second."""
    stage.floor(40.0 * height)
    domino = meshes.box(0.5 * height, 0.15 * height, height)
    spacing, pitch = 0.6 * height, 2.0 * height  # between dominoes, and between turns
    outer = math.sqrt((3.0 * height) ** 2 + count * spacing * pitch / math.pi)
    angle, row = 0.0, []
    for _ in range(count):
        radius = outer - pitch * angle / math.tau
        place = (radius * math.cos(angle), radius * math.sin(angle), height / 2.0)
        row.append(stage.body(domino, place, (0.0, 0.0, angle)))
        angle += spacing / radius
    finger = stage.collider(meshes.ball(0.1 * height))
    back, forward = ((outer, y * height, 0.85 * height) for y in (-0.2, 0.15))
    stage.animate(finger, "location", {1.0: back, 1.0 + 0.5 * math.sqrt(height): forward})
    return row


def chain(stage: Stage, count: int = 10, lean: float = 0.0, **settings: Any) -> list[Object]:
    """A fixed ring, then `count` links with a little slack, held out `lean` from the vertical."""
    link = meshes.torus(LINK_RADIUS, LINK_THICKNESS / 2.0)
    step = (2.0 * LINK_RADIUS - 1.2 * LINK_THICKNESS) * np.array(
        (math.sin(lean), 0, -math.cos(lean))
    )
    turns = (FACING_Y, (0.0, math.pi / 2.0 - lean, 0.0))
    anchor = stage.collider(link, turn=turns[0])
    links = [stage.body(link, n * step, turns[n % 2], **settings) for n in range(1, count + 1)]
    return [anchor, *links]


def board_in_a_room(stage: Stage) -> Object:
    """A 70 x 50 x 2 mm board falls 2 m in a closed 3 m cube whose floor is at z = 0."""
    stage.collider(meshes.cube(3.0), (0.0, 0.0, 1.5)).display_type = "WIRE"
    board = meshes.box(0.07, 0.05, 0.002)
    return stage.body(board, (0.2, -0.1, 2.0), (0.7, 0.4, 0.2), spin=(2.0, 1.0, 0.0))


def chair(stage: Stage) -> Object:
    """A chair is set down askew, from less than the 17 mm that could tip it over."""
    stage.floor(10.0)
    return stage.body(meshes.chair(), (0.0, 0.0, 0.012), (0.025, -0.02, 0.3))


def cup_of_balls(stage: Stage) -> tuple[Object, list[Object]]:
    """Twelve balls fall into a dynamic cup 1 m tall. After 3 s a bar pushes it over."""
    stage.floor(friction=1.0)
    cup = stage.body(meshes.cup(0.3, 0.45, 1.0, 0.02), bounce=0.2)
    balls = []
    for index in range(12):
        place = (0.15 * math.cos(2.4 * index), 0.15 * math.sin(2.4 * index), 0.6 + 0.1 * index)
        balls.append(stage.body(meshes.ball(0.09), place, mass=0.1, bounce=0.2))
    bar = stage.collider(meshes.cylinder(0.03, 2.0), turn=FACING_Y, friction=0.0)
    stage.animate(bar, "location", {3.0: (-0.55, 0.0, 0.75), 4.5: (0.45, 0.0, 0.75)})
    return cup, balls
