"""Scenes held together by joints."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ..host.tools.joining import chains
from . import meshes
from .stage import FACING_X, FACING_Y, ZERO, Numbers, Stage

BOB_RADIUS = 0.05
DOOR = (1.0, 0.05, 2.0)


def pendulum(stage: Stage) -> Object:
    """A ball on a hinge at the origin, let go from 1 m along x."""
    bob = stage.body(meshes.ball(BOB_RADIUS), (1.0, 0.0, 0.0))
    stage.joint("HINGE", None, bob, ZERO, FACING_Y)
    return bob


def struck_door(stage: Stage, speed: float = 4.0) -> tuple[Object, Object]:
    """A perfectly bouncy 2 kg ball hits a 10 kg door squarely, 0.8 m from its hinge."""
    stage.weightless()
    door = stage.body(meshes.box(*DOOR), (0.5, 0.0, 0.0), mass=10.0, friction=0.0)
    stage.joint("HINGE", None, door)
    motion = {"velocity": (0.0, speed, 0.0), "bounce": 1.0, "friction": 0.0}
    return door, stage.body(meshes.ball(0.1), (0.8, -0.5, 0.0), mass=2.0, **motion)


def hang(
    stage: Stage,
    line: Sequence[Numbers] | np.ndarray,
    style: chains.Style,
    first: Object | None = None,
    last: Object | None = None,
) -> chains.Chain:
    """A chain along a line of points, held at both ends: by the bodies, or else by the world."""
    points, ends = np.array(line) * stage.length, [chains.End(True, end) for end in (first, last)]
    sized = style._replace(thickness=style.thickness * stage.length)
    chain = chains.add_chain(stage.scene.collection, points, sized, ends)
    stage.objects += [*chain.pieces, *chain.joints]
    return chain


def ball_and_chain(stage: Stage, count: int = 20, ratio: float = 5000.0) -> list[Object]:
    """Links of 0.1 m and 0.1 kg, held out level, and last a ball of `ratio` times a link's mass."""
    reach, radius = 0.1 * count, 0.2
    ball = stage.body(meshes.ball(radius), (reach + radius, 0.0, 0.0), mass=0.1 * ratio)
    style = chains.Style("LINKS", count, mass=0.1 * count)
    return [*hang(stage, [ZERO, (reach, 0.0, 0.0)], style, last=ball).pieces, ball]


def geared_rack(stage: Stage, rate: float = 2.0) -> list[Object]:
    """A motor turns a gear of 12 teeth, which turns one of 24, which moves a rack along y."""
    stage.weightless()
    small = stage.body(meshes.gear(12))
    large = stage.body(meshes.gear(24), (1.8, 0.0, 0.0), (0.0, 0.0, math.pi / 24.0))
    rack = stage.body(meshes.box(0.4, 8.0, 0.2), (3.1, 0.0, 0.0))  # as deep in mesh as a tooth
    stage.joint("HINGE", None, small, use_motor=True, motor_speed=rate)
    stage.joint("HINGE", None, large, (1.8, 0.0, 0.0))
    stage.joint("SLIDER", None, rack, (3.1, 0.0, 0.0), np.negative(FACING_Y))
    stage.joint("GEAR", small, large, (0.6, 0.0, 0.0))
    stage.joint("GEAR", large, rack, (3.0, 0.0, 0.0))
    return [small, large, rack]


def spring(stage: Stage, stiffness: float = 40.0) -> Object:
    """A 1 kg box slides along x on a spring, and sets off at 1 m/s."""
    box = stage.body(meshes.cube(0.2), velocity=(1.0, 0.0, 0.0))
    stage.joint("SLIDER", None, box, ZERO, FACING_X, stiffness=stiffness)
    return box
