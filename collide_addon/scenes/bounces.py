"""Scenes of a few impacts, each with a textbook answer."""

from __future__ import annotations

import math
from typing import Any

from bpy.types import Object

from . import meshes
from .meshes import Geometry
from .stage import FACING_X, Stage

ELASTIC: dict[str, Any] = {"bounce": 1.0, "friction": 0.0}
BALL = meshes.ball(0.1)


def drop(stage: Stage, geometry: Geometry = BALL, height: float = 1.0, **settings: Any) -> Object:
    """A body whose lowest point is `height` above a floor."""
    stage.floor()
    lowest = float(geometry.vertices[:, 2].min())
    return stage.body(geometry, (0.0, 0.0, height - lowest), **settings)


def head_on(
    stage: Stage,
    geometry: Geometry = BALL,
    masses: tuple[float, float] = (1.0, 1.0),
    speeds: tuple[float, float] = (2.0, -1.0),
    bounce: float = 1.0,
) -> list[Object]:
    """Two weightless bodies on the x axis, a metre apart."""
    stage.weightless()
    return [
        stage.body(geometry, (x, 0.0, 0.0), velocity=(speed, 0.0, 0.0), mass=mass, bounce=bounce)
        for x, mass, speed in zip((-0.5, 0.5), masses, speeds, strict=True)
    ]


def cradle(stage: Stage, swinging: int = 1) -> list[Object]:
    """A row of five balls, of which the first `swinging` come in together at 1 m/s."""
    stage.weightless()
    return [
        stage.body(BALL, (0.2 * place - 0.31, 0.0, 0.0), velocity=(1.0, 0.0, 0.0), bounce=1.0)
        if place < swinging
        else stage.body(BALL, (0.2 * place, 0.0, 0.0), bounce=1.0)
        for place in range(5)
    ]


def split(stage: Stage) -> list[Object]:
    """A ball at 1 m/s meets two touching balls at once."""
    stage.weightless()
    striker = stage.body(BALL, (-0.5, 0.0, 0.0), velocity=(1.0, 0.0, 0.0), **ELASTIC)
    return [striker, *(stage.body(BALL, (0.0, y, 0.0), **ELASTIC) for y in (0.1, -0.1))]


def cut(stage: Stage, degrees: float = 30.0) -> list[Object]:
    """A billiard cut at 1 m/s: the line of centres at impact is `degrees` off the cue's path."""
    stage.weightless()
    cue = stage.body(BALL, (-0.5, 0.0, 0.0), velocity=(1.0, 0.0, 0.0), **ELASTIC)
    return [cue, stage.body(BALL, (0.0, 0.2 * math.sin(math.radians(degrees)), 0.0), **ELASTIC)]


def galperin(stage: Stage, mass_ratio: float = 100.0) -> list[Object]:
    """A heavy ball drives a light one against a wall. The number of impacts spells out pi."""
    stage.weightless()
    stage.collider(meshes.plane(2.0, 2.0), turn=FACING_X)
    light = stage.body(BALL, (1.1, 0.0, 0.0), **ELASTIC)
    heavy = stage.body(BALL, (1.8, 0.0, 0.0), velocity=(-1.0, 0.0, 0.0), mass=mass_ratio, **ELASTIC)
    return [heavy, light]


def bullet(stage: Stage, geometry: Geometry = BALL, thickness: float = 0.01) -> Object:
    """A body flies at 200 m/s into a wall at x = 0, which is a plane if it has no thickness."""
    stage.weightless()
    wall = meshes.box(4.0, 4.0, thickness) if thickness else meshes.plane(4.0, 4.0)
    stage.collider(wall, turn=FACING_X)
    return stage.body(geometry, (-11.0, 0.3, 0.2), velocity=(200.0, 0.0, 0.0), bounce=1.0)


def propeller(stage: Stage, spin: float = 100.0, **settings: Any) -> Object:
    """A 2 m rod spins 0.8 m from the middle of a 1 cm wall at x = 0."""
    stage.weightless()
    stage.collider(meshes.box(200.0, 200.0, 0.01), turn=FACING_X)
    rod = meshes.box(0.04, 2.0, 0.04)
    return stage.body(rod, (-0.8, 0.0, 0.0), spin=(0.0, 0.0, spin), **settings)


def tumbler(stage: Stage) -> Object:
    """A free 1 x 0.6 x 0.2 m slab spins almost exactly about its middle axis, y."""
    stage.weightless()
    return stage.body(meshes.box(1.0, 0.6, 0.2), spin=(0.05, 4.0, 0.05))


def paddle_and_ball(stage: Stage) -> tuple[Object, Object]:
    """A paddle at the origin, not yet animated, and a resting ball further along x."""
    stage.weightless()
    paddle = stage.collider(meshes.box(0.1, 1.0, 1.0))
    return paddle, stage.body(BALL, (1.0, 0.0, 0.0), bounce=1.0)


def rod_on_a_peg(stage: Stage) -> Object:
    """A level 2 m rod comes down at 1 m/s, and its +x tip meets a fixed peg after 0.1 s."""
    stage.weightless()
    stage.collider(meshes.ball(0.05), (0.997, 0.0, -0.16), friction=0.0)
    return stage.body(meshes.box(2.0, 0.02, 0.02), velocity=(0.0, 0.0, -1.0), **ELASTIC)
