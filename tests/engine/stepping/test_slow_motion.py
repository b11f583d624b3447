"""Paths between frames, when they are to be shown slowly."""

import dataclasses

import numpy as np
import pytest

from collide_addon.engine.animation import playback
from collide_addon.scenes import meshes
from tests.engine.worlds import FPS, SHAPES, body, collider, run, snapshot, surface

RADIUS = 0.3


def hail(side):
    """Two layers of balls that land too close together in time for each impact to be timed."""
    random = np.random.default_rng(1)
    places = np.indices((side, side, 2)).reshape(3, -1).T * 0.62 + (0, 0, 2)
    places[:, 2] += np.repeat(random.uniform(0, 0.5, side**2), 2)
    balls = [body(SHAPES["ball"], place, velocity=(0, 0, -6), bounce=0.6) for place in places]
    return snapshot([*balls, collider(surface(meshes.box(60, 60, 1)), (0, 0, -0.5))])


def paths(frames, bodies, samples=50):
    """(times, bodies, 3)"""
    ids, shares = (each.ravel() for each in np.meshgrid(bodies, np.arange(samples) / samples))
    pieces = [
        playback.between(frames[at], frames[at + 1], at, ids, at + shares, 1 / FPS)[0]
        for at in range(len(frames) - 1)
    ]
    return np.concatenate(pieces).reshape(-1, len(bodies), 3)


def test_no_ball_of_a_hail_dips_through_the_floor_and_the_outcome_is_the_same():
    world = hail(12)
    _, plain = run(world, 16)
    _, slowed = run(dataclasses.replace(world, is_slowed=True), 16)
    for one, other in zip(plain, slowed):
        assert one.states.tobytes() == other.states.tobytes()
        assert one.impacts.tobytes() == other.impacts.tobytes()
    balls = np.flatnonzero(world.bodies["dynamic"])
    assert paths(plain, balls)[..., 2].min() < 0.95 * RADIUS
    shown = paths(slowed, balls)
    assert shown[..., 2].min() > 0.99 * RADIUS
    assert np.linalg.norm(np.diff(shown, axis=0), axis=2).max() * 50 * FPS < 12.0  # no jumps


def test_a_timed_bounce_keeps_its_exact_parabolas():
    ball = body(SHAPES["ball"], (0, 0, RADIUS + 0.5), bounce=0.5)
    floor = collider(surface(meshes.box(9, 9, 1)), (0, 0, -0.5))
    _, frames = run(snapshot([ball, floor], is_slowed=True), 14)
    times, landing = np.arange(14 * 50) / 50 / FPS, np.sqrt(1 / 9.81)
    since = times - landing
    heights = np.where(since < 0, 0.5 - 9.81 * times**2 / 2, 9.81 * (landing - since) * since / 2)
    assert paths(frames, [0])[:, 0, 2] == pytest.approx(RADIUS + heights, abs=1e-4)
