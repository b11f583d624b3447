"""Scenes for REFLECT motion."""

from __future__ import annotations

import itertools

import numpy as np
from bpy.types import Object

from . import meshes
from .stage import FACING_X, Stage


def reflect(stage: Stage, response: str = "SPHERE") -> None:
    stage.scene.collide.motion = "REFLECT"
    stage.scene.collide.response = response


def glancing_ball(stage: Stage, response: str = "SPHERE", offset: float = 0.6) -> Object:
    """A ball of radius 0.5 flies along x at 4 m/s, `offset` off the centre of a fixed one of 1."""
    reflect(stage, response)
    stage.collider(meshes.ball(1.0))
    return stage.body(meshes.ball(0.5), (-3.1, offset, 0.0), velocity=(4.0, 0.0, 0.0))


def ball_and_hoop(stage: Stage, response: str = "SPHERE", hoop_shape: str = "AUTO") -> Object:
    """A small ball flies at 4 m/s along the axis of a fixed torus."""
    reflect(stage, response)
    stage.collider(meshes.torus(1.0, 0.25), turn=FACING_X, shape=hoop_shape)
    return stage.body(meshes.ball(0.2), (-2.0, 0.0, 0.0), velocity=(4.0, 0.0, 0.0))


def suzannes_in_a_box(
    stage: Stage, response: str = "SPHERE", count: int = 50, spin: float = 0.0
) -> list[Object]:
    """Up to 64 monkeys fly every way inside a closed 8 m cube."""
    reflect(stage, response)
    stage.collider(meshes.cube(8.0)).display_type = "WIRE"
    random = np.random.default_rng(1)
    places = list(itertools.product((-2.7, -0.9, 0.9, 2.7), repeat=3))[:count]
    return [
        stage.body(
            meshes.suzanne(1.0),
            place,
            random.uniform(-np.pi, np.pi, 3).tolist(),
            velocity=random.normal(0.0, 1.5, 3),
            spin=random.normal(0.0, spin, 3),
        )
        for place in places
    ]
