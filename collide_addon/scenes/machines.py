"""Scenes in which things turn while they touch, are thin, or carry heavy loads."""

from __future__ import annotations

import math

import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from . import meshes
from .stage import Stage

CARD_THICKNESS = 0.0003
LINK_PITCH = 0.2  # of a taut chain


def _spin_for(stage: Stage, obj: Object, spin: tuple[float, float, float], seconds: float) -> None:
    stage.animate(
        obj, "rotation_euler", {0.0: (0.0, 0.0, 0.0), seconds: [rate * seconds for rate in spin]}
    )


def turntable(stage: Stage, rate: float = 1.5, seconds: float = 10.0) -> Object:
    """A box stands 1 m from the axis of a table that turns at `rate`, and turns with it."""
    table = stage.collider(meshes.cylinder(2.0, 0.2, 64), (0.0, 0.0, -0.1))
    _spin_for(stage, table, (0.0, 0.0, rate), seconds)
    motion = {"velocity": (0.0, rate, 0.0), "spin": (0.0, 0.0, rate)}
    return stage.body(meshes.cube(0.2), (1.0, 0.0, 0.1), **motion)


def spinning_room(stage: Stage, rate: float = 20.0, seconds: float = 3.0) -> Object:
    """A ball of radius 0.02 is in a closed 2 m cube that spins about x."""
    room = stage.collider(meshes.cube(2.0))
    room.display_type = "WIRE"
    _spin_for(stage, room, (rate, 0.0, 0.0), seconds)
    return stage.body(meshes.ball(0.02), (0.0, 0.3, -0.5))


def top(stage: Stage, rate: float = 60.0) -> Object:
    """It spins on a frictionless floor, 10° from upright."""
    stage.floor(100.0)
    motion = {"use_local_axes": True, "spin": (0.0, 0.0, rate), "friction": 0.0}
    return stage.body(meshes.top(), (0.0, 0.0, 0.0005), (math.radians(10.0), 0.0, 0.0), **motion)


def gears(stage: Stage, rate: float = 8.0, seconds: float = 2.0) -> Object:
    """An animated gear of 12 teeth drives one of 24 by its teeth alone."""
    _spin_for(stage, stage.collider(meshes.gear(12)), (0.0, 0.0, rate), seconds)
    axle = {"lock_location": (True, True, True), "lock_rotation": (True, True, False)}
    return stage.body(meshes.gear(24), (1.8, 0.0, 0.0), (0.0, 0.0, math.pi / 24.0), **axle)


def cards(stage: Stage, count: int = 26, seed: int = 1) -> list[Object]:
    """Playing cards, 4 mm apart and a little askew, fall into a pile."""
    stage.floor(4.0)
    random, card = np.random.default_rng(seed), meshes.box(0.089, 0.063, CARD_THICKNESS)
    return [
        stage.body(
            card,
            (*random.normal(0.0, 0.003, 2), 0.02 + 0.004 * level),
            (0.0, 0.0, random.normal(0.0, 0.2)),
        )
        for level in range(count)
    ]


def loaded_chain(stage: Stage, count: int = 8, load: float = 1000.0) -> list[Object]:
    """A fixed link, then 9 kg ones held out 20° below level. The last weighs `load`."""
    along = -Vector((math.cos(math.radians(20.0)), 0.0, math.sin(math.radians(20.0))))
    lie = along.to_track_quat("X", "Z").to_matrix()
    turns = [(lie @ Matrix.Rotation(angle, 3, "X")).to_euler() for angle in (0.0, math.pi / 2.0)]
    links = [stage.collider(meshes.link(), turn=turns[0])]
    links += [
        stage.body(meshes.link(), along * 0.195 * n, turns[n % 2], mass=9.0)
        for n in range(1, count)
    ]
    links[-1].collide.mass = load
    return links
