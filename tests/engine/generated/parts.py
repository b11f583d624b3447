"""The bodies, containers and animations that generated scenes are made of, about 1 m across."""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np

from collide_addon.engine.fitting.fit import fit_spheres
from collide_addon.engine.maths.rotations import from_vectors, multiply, rotate
from collide_addon.engine.model import Shape
from collide_addon.scenes import meshes
from tests.engine.worlds import FPS, surface

SAMPLES = 4  # of an animation, in a frame


class Part(NamedTuple):
    shape: Shape
    thickness: float  # of its thinnest feature
    stands: bool = False  # on a flat base, with z up

    @property
    def radius(self):
        return np.linalg.norm(self.shape.vertices, axis=1).max()


def as_in_blender(geometry, leaves=()):
    """With 32-bit coordinates, and round if it is turned, as under the Auto shape."""
    shape = surface(geometry, leaves)
    vertices = shape.vertices.astype(np.float32).astype(float)
    return dataclasses.replace(shape, vertices=vertices, may_be_round=not len(leaves))


def _centred(geometry):
    return geometry.moved(-(geometry.vertices.min(axis=0) + geometry.vertices.max(axis=0)) / 2)


def _leafy(geometry):
    plain = surface(geometry)
    return as_in_blender(geometry, fit_spheres(plain.vertices, plain.triangles, 48, 0.0).leaves)


@functools.cache
def bodies():
    solids = {
        "cube": (meshes.cube(0.6), 0.6, True),
        "brick": (meshes.box(0.8, 0.4, 0.25), 0.25, True),
        "card": (meshes.box(0.85, 0.6, 0.003), 0.003, True),
        "plank": (meshes.box(1.0, 0.2, 0.02), 0.02, True),
        "rod": (meshes.box(1.0, 0.02, 0.02), 0.02, False),
        "coin": (meshes.cylinder(0.45, 0.05), 0.05, True),
        "pencil": (meshes.cylinder(0.025, 1.0), 0.05, False),
        "cone": (meshes.lathe("Cone", [(0, 0), (0.35, 0), (0, 0.7)]), 0.3, True),
        "top": (meshes.top().scaled(0.9), 0.07, False),
        "nut": (meshes.cylinder(0.4, 0.3, 6), 0.3, True),
        "chair": (meshes.chair(), 0.03, True),
        "cup": (meshes.cup(0.3, 0.4, 0.6, 0.03), 0.03, True),
        "square cup": (
            meshes.lathe(
                "Cup", [(0, 0), (0.4, 0), (0.45, 0.5), (0.4, 0.5), (0.35, 0.04), (0, 0.04)], 4
            ),
            0.035,
            True,
        ),
        "link": (meshes.link().scaled(3.0), 0.15, False),
    }
    parts = {
        name: Part(as_in_blender(_centred(each)), *rest) for name, (each, *rest) in solids.items()
    }
    parts["ball"] = Part(as_in_blender(meshes.ball(0.35), [(0, 0, 0, 0.35)]), 0.7)
    parts["ring"] = Part(_leafy(meshes.torus(0.35, 0.12)), 0.24)
    return parts


def _bumpy(geometry):
    x, y, z = geometry.vertices.T
    lift = (z < -0.49) * 0.03 * (1 + np.sin(11 * x) * np.cos(9 * y))
    return dataclasses.replace(geometry, vertices=np.column_stack([x, y, z + lift]))


@functools.cache
def containers():
    """Closed surfaces that hold a ball of radius 0.4 about their origin."""
    arc = np.linspace(-np.pi / 2, 0, 9)
    bowl = [
        (0.0, -0.5),
        *((0.5 * np.cos(a), 0.5 * np.sin(a)) for a in arc[1:]),
        (0.5, 0.5),
        (0, 0.5),
    ]
    hopper = [(0, -0.75), (0.1, -0.75), (0.75, -0.1), (0.75, 0.5), (0, 0.5)]
    waisted = [(0, -0.5), (0.7, -0.5), (0.48, 0), (0.7, 0.5), (0, 0.5)]
    shapes = {
        "box": meshes.cube(1.0),
        "subdivided box": meshes.subdivided(meshes.cube(1.0), 5),
        "terrain": _bumpy(meshes.subdivided(meshes.cube(1.0), 12)),
        "drum": meshes.cylinder(0.5, 1.0, 24),
        "bowl": meshes.lathe("Bowl", bowl, 24),
        "hopper": meshes.lathe("Hopper", hopper, 4),
        "waisted": meshes.lathe("Waisted", waisted, 7),
    }
    return {name: as_in_blender(each) for name, each in shapes.items()}


def track(seconds, rotation, offset=(0, 0, 0), spin=(0, 0, 0), sway=(0, 0, 0), rate=0.0, ramp=0.0):
    """Samples of a body at `offset` on a mount that sways, and spins up over `ramp` seconds."""
    times = np.arange(int((seconds * FPS + 1) * SAMPLES) + 1) / (FPS * SAMPLES)
    spun = np.where(times < ramp, times**2 / (2 * ramp or 1), times - ramp / 2)
    turns = from_vectors(np.outer(spun, spin))
    origins = rotate(turns, np.array(offset, float)) + np.outer(1 - np.cos(rate * times), sway)
    return np.hstack([origins, multiply(turns, np.array(rotation, float))]).astype(np.float32)[None]
