"""Surfaces that run over their own bodies."""

import dataclasses

import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.geometry.waypoints import waypoints_along
from collide_addon.engine.maths.rotations import from_vectors, to_vectors
from collide_addon.engine.model import BODIES, BODY, CHANGE
from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.scenes import meshes
from tests.engine.worlds import FPS, SHAPES, body, collider, run, snapshot, surface

G, MU = 9.81, 0.5
SLAB, CARTON = surface(meshes.box(60, 60, 1)), surface(meshes.box(0.6, 0.6, 0.3))


def belt(velocity=(2, 0, 0), **settings):
    return collider(SLAB, (0, 0, -0.5), surface_velocity=velocity, **settings)


def carton(x=0.0, y=0.0, **settings):
    return body(CARTON, (x, y, 0.15), **{"bounce": 0.0, **settings})


def history(world, frames, name, threads=1):
    """(frames + 1, bodies, ...)"""
    return np.array([frame.states[name] for frame in run(world, frames, threads)[1]], float)


def keyed_speed(row, *keys):
    field = BODY.names.index("surface_velocity")
    return np.array([(frame, row, BODIES, field, 0, speed) for frame, speed in keys], CHANGE)


def catching_up(speed, frames):
    return np.minimum(MU * G * np.arange(frames + 1) / FPS, speed)


@pytest.mark.parametrize("use_boxes", [False, True])
@pytest.mark.parametrize(("size", "speed"), [(0.01, 0.7), (1, 2), (100, 9)])
def test_a_box_gains_mu_g_until_it_has_the_belts_speed(size, speed, use_boxes):
    items = [
        body(CARTON, (0, 0, 0.15 * size), scale=size, bounce=0.0),
        collider(SLAB, (0, 0, -0.5 * size), scale=size, surface_velocity=(speed, 0, 0)),
    ]
    frames = round(1.3 * FPS * speed / (MU * G)) + 1
    velocities = history(snapshot(items, use_boxes=use_boxes), frames, "velocity")[:, 0]
    assert velocities[:, 0] == approx(catching_up(speed, frames), abs=0.005 * speed)
    assert np.abs(velocities[:, 1:]).max() < 0.005 * speed


@pytest.mark.parametrize("side", [7, 16])
def test_so_does_each_box_of_a_crowd(side):
    cartons = [carton(0.601 * x, 0.601 * y) for x in range(side) for y in range(side)]
    velocities = history(snapshot([*cartons, belt()]), 14, "velocity")[:, :-1, 0]
    assert np.abs(velocities - catching_up(2, 14)[:, None]).max() < 0.02


def test_a_ball_rolls_backwards_at_two_sevenths_of_the_speed():
    _, frames = run(snapshot([body(SHAPES["ball"], (0, 0, 0.3)), belt()]), 24)
    ball = frames[-1].states[0]
    assert ball["velocity"] == approx([2 * 2 / 7, 0, 0], abs=1e-4)
    assert ball["spin"] == approx([0, -2 * 5 / 7 / 0.3, 0], abs=1e-3)


def test_a_bounce_is_that_on_a_still_floor_seen_from_a_moving_one():
    def thrown(sideways, floor):
        ball = body(SHAPES["ball"], (0, 0, 1), velocity=(sideways, 0, -3), bounce=0.7)
        return history(snapshot([ball, floor]), 12, "velocity")[-1, 0]

    assert thrown(0, belt()) - thrown(-2, belt((0, 0, 0))) == approx([2, 0, 0], abs=1e-5)


@pytest.mark.parametrize(("velocity", "speed"), [((0, 0, 3), 0), ((1, 0, 3), 1), ((1, 0, -3), 1)])
def test_only_the_part_along_the_surface_acts(velocity, speed):
    _, frames = run(snapshot([carton(), belt(velocity)]), 24)
    assert frames[-1].states["velocity"][0] == approx([speed, 0, 0], abs=1e-4)
    assert frames[-1].states["position"][0, 2] == approx(0.15, abs=1e-4)


@pytest.mark.parametrize("velocity", [(1, 0, 0), (np.cos(0.4), 0, np.sin(0.4))])
def test_a_slope_in_the_mesh_keeps_the_full_speed(velocity):
    tilt, along = from_vectors(np.array([0, -0.4, 0])), np.array([np.cos(0.4), 0, np.sin(0.4)])
    up, flat = np.cross(along, (0, 1, 0)), surface(meshes.plane(20, 2))
    ramp = dataclasses.replace(flat, vertices=flat.vertices @ np.array([along, (0, 1, 0), up]))
    items = [
        body(CARTON, 0.151 * up, rotation=tilt, friction=1.0, bounce=0.0),
        collider(ramp, surface_velocity=velocity, friction=1.0),
    ]
    assert history(snapshot(items), 24, "velocity")[-1, 0] == approx(along, abs=1e-3)


def test_a_belt_that_is_moved_and_turned_adds_its_speed_in_its_own_axes():
    times = np.arange(4 * 30 + 1)[:, None] / 4 / FPS
    turn = from_vectors(np.array([0, 0, np.pi / 2]))
    track = np.hstack([times * (1, 0, 0) + (0, 0, -0.5), np.tile(turn, (len(times), 1))])
    world = snapshot([carton(), belt(track=0)], tracks=track[None], samples_per_frame=4)
    assert history(world, 24, "velocity")[-1, 0] == approx([1, 2, 0], abs=1e-3)


def test_a_tracked_vehicle_drives_itself_and_pushes_its_raft_back():
    raft = body(surface(meshes.box(9, 3, 0.2)), (0, 0, -0.1), mass=3.0, bounce=0.0)
    ice = collider(SLAB, (0, 0, -0.7), friction=0.0)
    world = snapshot([carton(surface_velocity=(-2, 0, 0)), raft, ice])
    assert history(world, 24, "velocity")[-1, :2, 0] == approx([1.5, -0.5], abs=1e-3)


def test_nothing_falls_asleep_on_a_creeping_belt():
    places = history(snapshot([carton(), belt((1e-3, 0, 0))]), 72, "position")
    assert places[-1, 0, 0] == approx(3e-3, rel=0.01)


def test_sleepers_wake_when_the_belt_starts_and_sleep_again_when_it_stops():
    world = snapshot([carton(), belt((0, 0, 0))], changes=keyed_speed(1, (30, 2.0), (50, 0.0)))
    velocities = history(world, 90, "velocity")[:, 0]
    assert not velocities[28].any()
    assert velocities[30:51, 0] == approx(catching_up(2, 20), abs=0.01)
    assert velocities[50:71, 0] == approx(2 - catching_up(2, 20), abs=0.01)
    assert not velocities[-1].any()


def circle(radius, turns=1.0):
    angles = np.linspace(0, 2 * np.pi * turns, round(48 * turns) + 1)
    return radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])


def on_path(items, line, **settings):
    """The last item follows the line."""
    waypoints = waypoints_along([line])
    items[-1][1]["waypoints"] = len(waypoints)
    return snapshot(items, waypoints=waypoints, **settings)


@pytest.mark.parametrize("by_path", [False, True])
@pytest.mark.parametrize("use_boxes", [False, True])
def test_a_carousel_keeps_a_box_on_its_circle_for_two_laps(by_path, use_boxes):
    box = carton(3.5, velocity=(0, 3.5 * 0.8, 0), spin=(0, 0, 0.8 * (not use_boxes)))
    if by_path:
        world = on_path([box, belt((3 * 0.8, 0, 0))], circle(3), use_boxes=use_boxes)
    else:
        world = snapshot([box, belt((0, 0, 0), surface_spin=(0, 0, 0.8))], use_boxes=use_boxes)
    places = history(world, 380, "position")[:, 0]
    assert np.hypot(places[:, 0], places[:, 1]) == approx(3.5, rel=0.005)
    assert np.unwrap(np.arctan2(places[:, 1], places[:, 0]))[-1] == approx(0.8 * 380 / FPS, 0.005)


def test_a_bend_turns_a_box_with_it_and_leaves_it_in_its_lane():
    line = np.vstack([(2, -5, 0), circle(2, 0.25), (-20, 2, 0)])
    world = on_path([carton(2.3, -2), belt((1.5, 0, 0))], line)
    last = run(world, 130)[1][-1].states[0]
    assert last["velocity"] == approx([-1.5, 0, 0], abs=0.005)
    assert last["position"][1] == approx(2.3, abs=0.03)
    assert to_vectors(last["rotation"].astype(float)) == approx([0, 0, np.pi / 2], abs=0.05)


def test_a_heap_on_a_bend_repeats_on_any_threads_and_after_a_restore():
    places = np.indices((7, 7, 4)).reshape(3, -1).T * 0.65 + (2, -2, 0.4)
    heap = [body(SHAPES["cube" if row % 2 else "ball"], at) for row, at in enumerate(places)]
    world = on_path([*heap, belt()], circle(5), changes=keyed_speed(len(heap), (12, 0), (16, -1)))
    one, other = Simulation(world, 1), Simulation(world, 3)
    for frame in range(24):
        one.advance()
        if frame == 8:
            other.restore(one.state())
        elif frame > 8:
            other.advance()
    assert one.state().first_difference(other.state()) is None
