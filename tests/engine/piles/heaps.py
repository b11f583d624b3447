"""Scenes with enough bodies in one island for the pile solver."""

import itertools

import numpy as np

from collide_addon.scenes import meshes
from tests.engine.worlds import body, collider, run, surface

GRAVITY = 9.81
CUBE, BALL = surface(meshes.cube(1.0)), surface(meshes.ball(0.5), [(0, 0, 0, 0.5)])
FLOOR = collider(surface(meshes.box(400, 400, 2)), (0, 0, -1))


def block(shape, counts, pitch=1.0, corner=(0, 0, 0.5), **settings):
    """Bodies 1 m across, on a grid."""
    places = np.array(list(itertools.product(*map(range, counts)))) * pitch + corner
    return [body(shape, place, **settings) for place in places]


def silo(shape, side, layers, seed=0, **settings):
    """Bodies loosely stacked in a closed room that is a little wider than they are."""
    half, height = 0.6 * side + 0.25, 1.05 * layers + 2
    corner = (0.6 - 0.6 * side, 0.6 - 0.6 * side, 0.6)
    bodies, random = (
        block(shape, (side, side, layers), (1.2, 1.2, 1.05), corner, **settings),
        np.random.default_rng(seed),
    )
    for _, own in bodies:
        own["position"][:2] += random.uniform(-0.09, 0.09, 2)
    return [*bodies, collider(surface(meshes.box(2 * half, 2 * half, height)), (0, 0, height / 2))]


def paths(world, frames):
    """The states of the dynamic bodies, as (frames, bodies)."""
    return np.stack([frame.states for frame in run(world, frames)[1]])[:, world.bodies["dynamic"]]
