"""The calm part of a pile sleeps while another part moves, and gives way when it should."""

import numpy as np
from pytest import approx

from collide_addon.scenes import meshes
from tests.engine.piles.heaps import BALL, CUBE, FLOOR, GRAVITY, block, paths
from tests.engine.worlds import FPS, body, collider, snapshot, surface

# It spins on the spot for ever, and would keep all that it is near awake.
TOP = body(BALL, (0, 0, 3.5), spin=(0, 0, 5))
SLAB = block(CUBE, (16, 16, 3), (1.005, 1.005, 1))


def moving_collider(shape, places):
    """`places` are four to a frame."""
    tracks = np.zeros((1, len(places), 7))
    tracks[0, :, :3], tracks[0, :, 3] = places, 1
    return collider(shape, track=0), {"tracks": tracks, "samples_per_frame": 4}


def test_one_restless_body_keeps_only_its_neighbours_awake():
    states = paths(snapshot([TOP, *SLAB, FLOOR]), 3 * FPS)[2 * FPS :]
    is_far = np.abs(states["position"][0, :, :2]).max(axis=1) > 4
    assert states["spin"][:, 0, 2] == approx(5, rel=0.01)
    assert not states["velocity"][:, is_far].any()
    assert np.ptp(states["position"][:, is_far], axis=0).max() == 0
    assert np.ptp(states["position"], axis=0).max() < 2e-3


def test_a_heavy_blow_moves_the_sleeping_part_as_it_would_one_awake():
    def end_of_blow(release):
        ball = body(
            BALL, (8, -1, 1.5), velocity=(0, 20, 0), mass=300.0, release=release, bounce=0.0
        )
        return paths(snapshot([TOP, ball, *SLAB, FLOOR]), release + 4)[-1]

    asleep, awake = end_of_blow(3 * FPS), end_of_blow(6)
    assert asleep["velocity"][1, 1] == approx(awake["velocity"][1, 1], rel=0.05)
    assert asleep["velocity"][2:, 1].sum() == approx(awake["velocity"][2:, 1].sum(), rel=0.1)


def test_a_slow_push_moves_a_whole_sleeping_row():
    times = np.arange(4 * 6 * FPS + 1) / (4 * FPS)
    places = np.outer(0.05 * np.maximum(times - 2, 0), (1, 0, 0)) - (1, -8, -0.5)
    pusher, motion = moving_collider(surface(meshes.box(1, 0.8, 0.8)), places)
    raft = block(CUBE, (16, 16, 1), (1, 1.01, 1))
    states = paths(
        snapshot([body(BALL, (0, 0, 1.5), spin=(0, 0, 5)), *raft, pusher, FLOOR], **motion), 6 * FPS
    )
    start, end = states["position"][[0, -1], 1:]
    assert (end - start)[np.abs(start[:, 1] - 8.08) < 0.1, 0] == approx(0.2, abs=0.02)


def test_sleepers_fall_at_once_when_the_floor_is_taken_away():
    times = np.arange(4 * 3 * FPS + 1) / (4 * FPS)
    places = np.outer(-30 * np.maximum(times - 2, 0), (0, 0, 1)) - (0, 0, 1)
    floor, motion = moving_collider(FLOOR[0], places)
    states = paths(snapshot([TOP, *SLAB, floor], **motion), 2 * FPS + 12)
    assert states["velocity"][-1, :, 2] == approx(-GRAVITY / 2, rel=0.02)


def test_a_tower_on_sleepers_falls_when_its_foot_is_knocked_out():
    tower = block(CUBE, (1, 1, 8), corner=(17.5, 8, 0.5), friction=0.0, bounce=0.0)
    wall = block(CUBE, (1, 1, 8), corner=(16.49, 8, 0.5), friction=0.0)
    ball = body(BALL, (17.5, 5, 0.45), scale=0.8, velocity=(0, 40, 0), mass=50.0, release=2 * FPS)
    slab = block(CUBE, (16, 16, 3), (1.005, 1.005, 1), (0.405, 0, 0.5))
    states = paths(
        snapshot([*tower, *wall, ball, body(BALL, (0.4, 0, 3.5), spin=(0, 0, 5)), *slab, FLOOR]),
        2 * FPS + 12,
    )
    assert np.diff(states["velocity"][-4:, 7, 2]) * FPS == approx(-GRAVITY, rel=0.05)
