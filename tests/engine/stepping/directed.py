"""Worlds whose bodies have animation of their own and keyed settings."""

import dataclasses

import numpy as np

from collide_addon.engine import changes
from collide_addon.engine.maths import rotations
from collide_addon.engine.model import BODIES, BODY, CHANGE
from collide_addon.scenes import meshes
from tests.engine.worlds import FPS, SHAPES, collider, run, snapshot, surface

CUBE, BALL = SHAPES["cube"], SHAPES["ball"]  # both 0.6 across
FLOOR = collider(surface(meshes.plane(200, 200)))


def track(frames, place, turn=lambda t: (0, 0, 0), fps=FPS):
    """From functions of seconds that give a position and a rotation vector."""
    times = np.arange(4 * frames + 5) / (4 * fps)
    turns = rotations.from_vectors(np.array([turn(t) for t in times], float))
    return np.hstack([np.array([place(t) for t in times], float), turns])


def world(items, tracks=(), keys=(), fps=FPS, **settings):
    """`keys` are (frame, body, setting, value)."""
    rows = [(frame, row, BODIES, BODY.names.index(name), 0, v) for frame, row, name, v in keys]
    if len(tracks):
        settings["tracks"] = np.array(tracks)
    made = snapshot(
        items, samples_per_frame=4, changes=changes.joined([np.array(rows, CHANGE)]), **settings
    )
    return dataclasses.replace(made, frame_duration=1 / fps)


def states(made, frames):
    """(frames + 1, bodies)"""
    return np.stack([frame.states for frame in run(made, frames)[1]])


def angles(first, second):
    turns = rotations.multiply(first.astype(float), rotations.inverse(second))
    return np.linalg.norm(rotations.to_vectors(turns), axis=-1)


def speeds(path):
    return np.linalg.norm(path["velocity"], axis=-1)
