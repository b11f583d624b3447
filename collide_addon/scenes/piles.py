"""Scenes of many bodies."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Quaternion

from ..host.tools import filling
from . import meshes
from .meshes import Geometry
from .stage import Stage

PIT_LAYERS = 10
PIT_SPACING = 1.3
PIT_MATERIAL: dict[str, Any] = {"bounce": 0.2, "friction": 0.5}
TUBE_RADIUS, TUBE_HEIGHT = 1.1, 6.0
_METRE_BALL = meshes.ball(0.5)


def random_quaternions(count: int, seed: int = 1) -> np.ndarray:
    quaternions = np.random.default_rng(seed).normal(size=(count, 4))
    return quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True)


def random_turns(count: int, seed: int = 1) -> np.ndarray:
    """Euler angles of rotations drawn evenly."""
    return np.array([Quaternion(q).to_euler() for q in random_quaternions(count, seed)])


def _pit_columns(count: int) -> int:
    return math.ceil(math.sqrt(count / PIT_LAYERS))


def pit_half_width(count: int) -> float:
    return _pit_columns(count) * PIT_SPACING / 2.0 + 0.5


def pit_places(count: int) -> np.ndarray:
    """Ten layers on a grid, nudged a little so that balls don't balance in columns."""
    columns = _pit_columns(count)
    layer, place = np.divmod(np.arange(count), math.ceil(count / PIT_LAYERS))
    across = np.stack(np.divmod(place, columns), axis=1) - (columns - 1) / 2.0
    nudges = np.random.default_rng(2).uniform(-0.02, 0.02, (count, 2))
    return np.column_stack([across * PIT_SPACING + nudges, 1.0 + layer * PIT_SPACING])


def pit_walls(stage: Stage, count: int) -> list[Object]:
    """A floor at z = 0 and four walls, all 1 m thick, around `pit_places`."""
    half, height = pit_half_width(count), PIT_LAYERS * PIT_SPACING + 2.0
    outside = 2.0 * half + 2.0
    walls = [stage.collider(meshes.box(outside, outside, 1.0), (0.0, 0.0, -0.5), friction=0.5)]
    for angle in np.arange(4) * math.pi / 2.0:
        place = ((half + 0.5) * math.cos(angle), (half + 0.5) * math.sin(angle), height / 2.0)
        wall = meshes.box(1.0, outside, height)
        walls.append(stage.collider(wall, place, (0.0, 0.0, angle), friction=0.5))
        walls[-1].display_type = "WIRE"
    return walls


def pit(
    stage: Stage, geometry: Geometry = _METRE_BALL, count: int = 1000, **settings: Any
) -> list[Object]:
    """Bodies about a metre across, turned at random, fall into a walled pit."""
    pit_walls(stage, count)
    return [
        stage.body(geometry, place, turn, **PIT_MATERIAL, **settings)
        for place, turn in zip(pit_places(count), random_turns(count), strict=True)
    ]


def crowd_in_a_pit(stage: Stage, geometry: Geometry = _METRE_BALL, count: int = 5000) -> Object:
    """The same as `pit`, with the bodies as the instances of one object."""
    pit_walls(stage, count)
    source = stage.prop(geometry)
    source.hide_render = source.hide_viewport = True
    crowd = stage.body(Geometry("Crowd", np.zeros((0, 3)), []), **PIT_MATERIAL)
    origins, scales = pit_places(count) * stage.length, np.ones((count, 3))
    filling.scatter(crowd, [source], origins, random_quaternions(count), scales, np.zeros(count))
    return crowd


def rings_in_a_tube(stage: Stage, count: int = 600) -> list[Object]:
    """Rings 26 cm across fall down a tube with a closed bottom."""
    stage.collider(meshes.cup(TUBE_RADIUS, TUBE_RADIUS, TUBE_HEIGHT)).display_type = "WIRE"
    disc = [(x, y) for x in range(-3, 4) for y in range(-3, 4) if x * x + y * y <= 10]
    places = (0.29 * np.array((x, y, z)) for z in itertools.count(1) for x, y in disc)
    ring = meshes.torus(0.1, 0.03, 24, 8)
    turns = random_turns(count)
    return [stage.body(ring, place, turn) for turn, place in zip(turns, places, strict=False)]


def jumble(stage: Stage, seed: int = 0, count: int = 8) -> list[Object]:
    """Up to 27 bodies of random shape, mass and material, thrown at the point (0, 0, 3)."""
    random = np.random.default_rng(seed)
    kinds = [
        meshes.ball(0.4),
        meshes.box(0.8, 0.5, 0.3),
        meshes.torus(0.35, 0.12),
        meshes.suzanne(1.0),
    ]
    offsets = random.permutation(list(itertools.product((-1.4, 0.0, 1.4), repeat=3)))[:count]
    return [
        stage.body(
            kinds[random.integers(len(kinds))],
            offset + np.array((0.0, 0.0, 3.0)),
            turn,
            velocity=random.normal(-2.0 * offset, 0.3),
            spin=random.normal(0.0, 2.0, 3),
            mass=10.0 ** random.uniform(-1.0, 1.0),
            bounce=random.choice([0.0, 0.5, 0.9, 1.0]),
            friction=random.choice([0.0, 0.3, 1.0]),
        )
        for offset, turn in zip(offsets, random_turns(count, seed), strict=True)
    ]
