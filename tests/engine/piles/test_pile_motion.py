"""Piles obey the same mechanics as single bodies."""

import numpy as np
import pytest
from pytest import approx

from benchmarks.pile_overlap import ball_overlaps, cube_overlaps
from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.scenes import meshes
from tests.engine.piles.heaps import BALL, CUBE, FLOOR, GRAVITY, block, paths, silo
from tests.engine.worlds import FPS, body, collider, run, snapshot, surface


@pytest.mark.parametrize(("shape", "side", "layers"), [(BALL, 12, 6), (BALL, 5, 40), (CUBE, 6, 25)])
def test_shallow_or_deep_it_sinks_less_than_half_a_per_cent(shape, side, layers):
    last = paths(snapshot(silo(shape, side, layers, bounce=0.2)), 96)[-1]
    places = last["position"].astype(float)
    overlaps = (
        ball_overlaps(places, 1.0)
        if shape is BALL
        else cube_overlaps(places, last["rotation"], 1.0)
    )
    assert len(overlaps) > 0.5 * len(last)
    assert np.percentile(overlaps, 99) < 0.005
    assert places[:, 2].min() > 0.495


@pytest.mark.parametrize(("size", "mass"), [(0.01, 1e-6), (1.0, 1.0), (100.0, 1e9)])
def test_a_pyramid_of_any_size_stands_and_sleeps(size, mass):
    bricks = [
        brick
        for row in range(24)
        for brick in block(CUBE, (24 - row, 1, 1), 1.05, (0.525 * row, 0, 0.5 + row))
    ]
    items = [
        (
            shape,
            {**own, "position": np.multiply(own["position"], size), "scale": size, "mass": mass},
        )
        for shape, own in [*bricks, FLOOR]
    ]
    seconds = 5.0 * max(size**0.5, 0.5)
    world = snapshot(items)
    states = paths(world, round(seconds * FPS))
    assert np.abs(states["position"] - states["position"][0]).max() < 0.03 * size
    assert not states["velocity"][-1].any()


@pytest.mark.parametrize("slope", [0.3, 0.7])
def test_a_raft_of_boxes_holds_or_slides_by_its_friction(slope):
    angle = np.arctan(slope)
    gravity = (GRAVITY * np.sin(angle), 0, -GRAVITY * np.cos(angle))
    states = paths(snapshot([*block(CUBE, (20, 20, 1)), FLOOR], gravity=gravity), FPS)
    gained = max(GRAVITY * (np.sin(angle) - 0.5 * np.cos(angle)), 0.0)
    assert states["velocity"][-1, :, 0] == approx(gained, abs=0.01)
    assert states["position"][-1, :, 0] - states["position"][0, :, 0] == approx(
        gained / 2, abs=0.01
    )


def test_a_sheet_of_balls_that_lands_at_once_bounces_and_logs_each_impact():
    sheet = block(
        BALL, (30, 30, 1), (1.01, 1.01, 1), (0, 0, 0.8), velocity=(0, 0, -5), bounce=0.5, mass=2.0
    )
    frames = run(snapshot([*sheet, FLOOR], gravity=(0, 0, 0)), 4)[1]
    impacts = np.concatenate([frame.impacts for frame in frames])
    assert frames[-1].states["velocity"][:900] == approx(np.tile((0, 0, 2.5), (900, 1)), abs=0.05)
    assert sorted(impacts["first"]) == list(range(900))
    assert impacts["time"] == approx(0.3 / 5 * FPS, abs=1e-3)
    assert impacts["speed"] == approx(5.0, rel=1e-3)
    assert impacts["impulse"] == approx(2.0 * 7.5, rel=0.02)


def test_two_clumps_that_crash_in_space_keep_their_momentum_and_lose_energy():
    one = block(BALL, (7, 7, 7), 1.01, velocity=(4, 0, 0), mass=3.0, bounce=0.3)
    other = block(CUBE, (6, 6, 6), 1.01, (7.5, 1.3, 0.7), velocity=(-2, 1, 0), bounce=0.3)
    world = snapshot([*one, *other], gravity=(0, 0, 0))
    velocities = paths(world, FPS)["velocity"].astype(float)
    momenta, energies = (
        world.bodies["mass"] @ velocities,
        (velocities**2).sum(2) @ world.bodies["mass"],
    )
    assert momenta == approx(np.tile(momenta[0], (FPS + 1, 1)), abs=1e-5 * momenta[0, 0])
    assert energies[-1] < 0.8 * energies[0]


def test_a_tray_under_hundreds_of_boxes_drags_them_to_its_share_of_the_speed():
    tray = body(surface(meshes.box(30, 30, 1)), (8.4, 8.4, 0.5), mass=200.0, velocity=(2, 0, 0))
    ice = FLOOR[0], {**FLOOR[1], "friction": 0.0}
    last = paths(snapshot([tray, *block(CUBE, (15, 15, 1), 1.2, (0, 0, 1.5)), ice]), FPS)[-1]
    assert last["velocity"][:, 0] == approx(2 * 200 / 425, rel=0.01)
    assert last["position"][1:, 2] == approx(1.5, abs=0.01)


def test_rolling_resistance_slows_a_sheet_of_balls_by_its_lever():
    balls = block(
        BALL, (20, 20, 1), 1.02, velocity=(2, 0, 0), spin=(0, 4, 0), rolling_resistance=0.05
    )
    last = paths(snapshot([*balls, FLOOR]), FPS)[-1]
    assert last["velocity"][:, 0] == approx(2 - 0.05 * GRAVITY / 1.4, rel=0.01)


def test_damping_and_locks_hold_in_a_pile():
    settings = {"velocity": (2, 0, 0), "linear_damping": 0.7, "friction": 0.0}
    locks = {"lock_movement": (False, True, False), "lock_rotation": (True, True, True)}
    world = snapshot(
        [*block(CUBE, (20, 20, 1), **settings, **locks), FLOOR], gravity=(0, 3, -GRAVITY)
    )
    states = paths(world, FPS)
    assert states["velocity"][-1, :, 0] == approx(2 * np.exp(-0.7), rel=1e-3)
    assert np.array_equal(states["position"][-1, :, 1], states["position"][0, :, 1])
    assert np.array_equal(states["rotation"][-1], states["rotation"][0])


def test_a_pile_rides_a_turntable():
    rate, times = 0.3, np.arange(4 * 5 * FPS + 1) / (4 * FPS)
    tracks = np.zeros((1, len(times), 7))
    tracks[0, :, 2], tracks[0, :, 3], tracks[0, :, 6] = (
        -1,
        np.cos(rate * times / 2),
        np.sin(rate * times / 2),
    )
    boxes = block(CUBE, (12, 12, 3), (1.02, 1.02, 1), (-5.6, -5.6, 0.5), spin=(0, 0, rate))
    for _, own in boxes:
        own["velocity"] = np.cross((0, 0, rate), own["position"])
    table = collider(surface(meshes.box(30, 30, 2)), track=0)
    places = paths(snapshot([*boxes, table], tracks=tracks, samples_per_frame=4), 5 * FPS)[
        "position"
    ]
    across = places[..., 0] + 1j * places[..., 1]
    assert np.abs(across[-1] - across[0] * np.exp(5j * rate)).max() < 0.02


def test_bodies_that_start_in_each_other_are_eased_apart_without_speed():
    states = paths(snapshot(block(BALL, (7, 7, 7), 0.9), gravity=(0, 0, 0)), 3 * FPS)
    assert ball_overlaps(states["position"][-1].astype(float), 1.0).max(initial=0) < 0.01
    assert np.abs(states["velocity"][-1]).max() < 0.05


def test_a_dormant_wall_wakes_where_it_is_hit():
    wall = block(CUBE, (1, 30, 12), dormant=True)
    ball = body(BALL, (-3, 15, 6), velocity=(30, 0, 0), mass=50.0)
    states = paths(snapshot([ball, *wall, FLOOR], gravity=(0, 0, 0)), 12)
    momentum = states["velocity"][-1, :, 0] @ np.r_[50.0, np.ones(360)]
    assert not states["velocity"][1, 1:].any()
    assert momentum == approx(1500, rel=0.02)
    assert states["position"][-1, 0, 0] > 2


def test_under_the_aabb_response_boxes_stack_in_layers_and_never_turn():
    boxes = block(CUBE, (12, 12, 6), (1.02, 1.02, 1.1), (0, 0, 0.6), bounce=0.0)
    states = paths(snapshot([*boxes, FLOOR], use_boxes=True), 2 * FPS)
    assert states["position"][-1, :, 2] == approx(np.tile(np.arange(6) + 0.5, 144), abs=0.01)
    assert np.array_equal(states["rotation"][-1], states["rotation"][0])
    assert not states["velocity"][-1].any()


def test_a_bullet_does_not_pass_through_a_pile():
    bullet = body(BALL, (-40, 5, 2.5), velocity=(500, 0, 0), scale=0.3, mass=0.1, bounce=0.0)
    states = paths(snapshot([bullet, *block(CUBE, (8, 11, 5), mass=100.0, bounce=0.0), FLOOR]), 6)
    assert states["position"][:, 0, 0].max() < 0.0


@pytest.fixture(scope="module")
def large_pile():
    """Enough contacts for the sweeps to be shared as well."""
    return snapshot([*block(CUBE, (26, 26, 3), (1.01, 1.01, 1.02), spin=(0.1, 0, 0.3)), FLOOR])


def bits(simulation, frames):
    results = [simulation.advance() for _ in range(frames)]
    return [(frame.states.tobytes(), frame.impacts.tobytes()) for frame in results]


def test_any_number_of_threads_gives_a_large_pile_the_same_bits(large_pile):
    one, two, seven = (bits(Simulation(large_pile, threads), 5) for threads in (1, 2, 7))
    assert one == two == seven


def test_a_restored_pile_goes_on_with_the_same_bits(large_pile):
    original, restored = Simulation(large_pile), Simulation(large_pile, 2)
    bits(original, 5)
    restored.restore(original.state())
    assert bits(restored, 3) == bits(original, 3)
    assert restored.state().first_difference(original.state()) is None
