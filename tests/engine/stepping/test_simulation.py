"""Promises that hold for any world: nothing escapes, energy never grows, results repeat."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.geometry.mass import mass_properties
from collide_addon.engine.maths.rotations import rotate
from collide_addon.scenes import meshes
from tests.engine.worlds import SHAPES, body, collider, crowd, place, run, snapshot, surface

FLOOR = collider(surface(meshes.plane(60, 60)))


def room(side, **settings):
    return collider(surface(meshes.cube(side)), **settings)


def outermost(world, start, frame):
    """The largest coordinate of any dynamic body's vertices."""
    return max(
        np.abs(place(world.shapes[given["shape"]].vertices, s["rotation"], s["position"], c)).max()
        for given, s, c in zip(world.bodies, frame.states, start.centres)
        if given["dynamic"]
    )


def energies(world, frames):
    states = np.stack([frame.states for frame in frames])
    total = np.zeros(len(frames))
    for given, path in zip(world.bodies, states.T):
        if given["dynamic"]:
            shape = world.shapes[given["shape"]]
            inertia = mass_properties(shape.vertices, shape.triangles).inertia
            if len(shape.leaves) == 1:
                inertia = 0.4 * shape.leaves[0, 3] ** 2 * np.eye(3)
            spin = rotate(path["rotation"] * (1, -1, -1, -1), path["spin"].astype(float))
            kinetic = (path["velocity"] ** 2 + spin * (spin @ inertia)).sum(axis=1) / 2
            total += given["mass"] * (kinetic - path["position"] @ world.gravity)
    return total


@pytest.mark.parametrize("speed", [3.0, 30.0, 300.0])
@pytest.mark.parametrize(
    "mode",
    [{}, {"reflect_only": True}, {"use_boxes": True}, {"reflect_only": True, "use_boxes": True}],
    ids=["physics", "reflect", "physics aabb", "reflect aabb"],
)
def test_nothing_leaves_a_room_with_walls_of_no_thickness(mode, speed):
    bodies = crowd(np.random.default_rng(int(speed)), 16, speed, bounce=0.8)
    world = snapshot([*bodies, room(5.0)], **mode)
    start, frames = run(world, 30)
    assert max(outermost(world, start, frame) for frame in frames) < 2.5 + 0.03


@pytest.mark.parametrize("seed", [*range(8), 13, 26, 31, 37])
def test_energy_never_grows(seed):
    random = np.random.default_rng(seed)
    bodies = crowd(random, 8 if seed % 4 else 64, 2.0)
    for _, settings in bodies:
        settings.update(mass=10 ** random.uniform(-1, 1), friction=random.uniform(0, 1))
        settings["bounce"] = random.choice([0.0, 0.5, 0.9, 1.0])
    gravity = (0, 0, -9.81 * (seed % 3 > 0))
    world = snapshot([*bodies, room(3.5 if seed % 4 else 6.5)], gravity=gravity)
    energy = energies(world, run(world, 72)[1])
    assert (energy - np.minimum.accumulate(energy)).max() < 2e-4 * np.ptp(energy)


def test_elastic_frictionless_bodies_of_every_shape_keep_their_energy():
    bodies = crowd(np.random.default_rng(0), 8, 2.0, bounce=1.0, friction=0.0)
    world = snapshot([*bodies, room(4.0)], gravity=(0, 0, 0))
    _, frames = run(world, 240)
    assert sum(len(frame.impacts) for frame in frames) > 100
    energy = energies(world, frames)
    assert energy == approx(energy[0], rel=0.001)


@pytest.mark.parametrize("spacing", [1.3, 2.2], ids=["one pile", "many islands"])
def test_any_number_of_threads_gives_the_same_bits(spacing):
    names = ("ball", "beads", "cube", "chair")
    bodies = crowd(np.random.default_rng(1), 512, 2.0, spacing, names)
    world = snapshot([*bodies, room(8.2 * spacing)])

    def bits(threads):
        frames = run(world, 30, threads)[1]
        return [(f.states.tobytes(), f.knots.tobytes(), f.impacts.tobytes()) for f in frames]

    assert bits(1) == bits(2) == bits(5)


def test_a_light_ball_flung_by_a_heavy_one_meets_a_wall_that_was_out_of_reach():
    ball = SHAPES["ball"]
    items = [
        body(ball, (-0.7, 0, 0), velocity=(200, 0, 0), mass=1e6, bounce=1.0),
        body(ball, bounce=1.0),
        collider(surface(meshes.box(0.01, 4, 4)), (6.0, 0, 0)),
    ]
    impacts = run(snapshot(items, gravity=(0, 0, 0)), 1)[1][1].impacts
    assert impacts["second"][:2].tolist() == [1, 2]
    assert impacts["speed"][:2] == approx([200, 400], rel=1e-4)


@pytest.mark.parametrize("velocity", [np.nan, np.inf, 1e30, 2e9])
def test_a_runaway_is_set_aside_and_the_rest_go_on(velocity):
    ball = SHAPES["ball"]
    items = [body(ball, (9, 0, 5), velocity=(0, 0, velocity)), body(ball, (0, 0, 1)), FLOOR]
    _, frames = run(snapshot(items), 48)
    assert np.concatenate([frame.set_aside for frame in frames]).tolist() == [0]
    assert all(np.isfinite(frame.states["position"]).all() for frame in frames)
    assert frames[-1].states["position"][1] == approx([0, 0, 0.3], abs=1e-3)


@pytest.mark.parametrize("items", [[], [FLOOR]], ids=["nothing", "a collider alone"])
def test_a_world_with_nothing_to_move_stays_as_it_is(items):
    start, frames = run(snapshot(items), 2)
    assert np.array_equal(frames[-1].states, start.frame.states)


@pytest.mark.parametrize("name", SHAPES)
def test_bodies_that_start_through_each_other_and_the_floor_ease_apart(name):
    shape = SHAPES[name]
    tilted = {"rotation": (0.8, 0.6, 0, 0)}
    pair = [body(shape, (5, 0, 3), **tilted), body(shape, (5.1, 0.05, 3.02))]
    world = snapshot([*pair, body(shape, (0, 0, 0.05), **tilted), FLOOR], gravity=(0, 0, 0))
    start, frames = run(world, 72)
    assert start.overlaps.tolist() == [[0, 1], [2, 3]]
    assert max(np.abs(frame.states["velocity"]).max() for frame in frames) < 0.2
    end = frames[-1].states
    assert (
        place(shape.vertices, end["rotation"][2], end["position"][2], start.centres[2])[:, 2].min()
        > -0.005
    )
    world.bodies["rotation"] = end["rotation"]
    world.bodies["position"] = end["position"] - rotate(end["rotation"], start.centres)
    assert len(run(world, 0)[0].overlaps) == 0


@pytest.mark.parametrize("mode", [{}, {"reflect_only": True}, {"use_boxes": True}])
def test_without_numba_the_same_source_gives_the_same_motion(mode):
    items = [
        body(shape, (2 * i, 0, 0.6), spin=(1, 2, 0), velocity=(0, 0, -1))
        for i, shape in enumerate(SHAPES.values())
    ]
    pair = [
        body(SHAPES["beads"], (0, 9, 3), dormant=True),
        body(SHAPES["beads"], (0.1, 9.03, 3.4), rotation=(0.99, 0.07, 0.1, 0), velocity=(0, 0, -2)),
    ]
    lift = np.array([[(0, -9, z, 1, 0, 0, 0) for z in (5, 5.1, 5.2)]])
    lone_lift = collider(SHAPES["cube"], track=0)
    world = snapshot([*items, *pair, lone_lift, FLOOR], tracks=lift, **mode)
    script = (
        "import pickle, sys; sys.modules['numba'] = None\n"
        "from collide_addon.engine.stepping.simulation import Simulation\n"
        "simulation = Simulation(pickle.load(sys.stdin.buffer))\n"
        "pickle.dump([simulation.advance() for _ in range(9)][-1], sys.stdout.buffer)"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[3])}
    command = [sys.executable, "-W", "error", "-c", script]
    output = subprocess.check_output(command, input=pickle.dumps(world), env=environment)
    compiled = run(world, 9)[1][-1]
    assert pickle.loads(output).states["position"] == approx(compiled.states["position"], abs=1e-3)


@pytest.mark.parametrize("floor_first", [True, False])
@pytest.mark.parametrize(
    "geometry", [meshes.cup(0.6, 0.8, 1.0, 0.05), meshes.cup(0.6, 0.8, 1.0), meshes.plane(1, 1, 3)]
)
def test_a_face_that_starts_flush_with_the_floor_lifts_off_it(geometry, floor_first):
    """Its triangles had no side of the floor to be on, and some took the wrong one and stuck."""
    items = [body(surface(geometry), velocity=(0, 0, 2)), FLOOR]
    start, frames = run(snapshot(items[::-1] if floor_first else items), 60)
    heights = [(f.states["position"] - start.centres)[int(floor_first), 2] for f in frames]
    assert max(heights) == approx(2**2 / (2 * 9.81), abs=0.005)
    assert heights[-1] == approx(0, abs=0.0015)


@pytest.mark.parametrize("tile", [meshes.plane(1, 3), meshes.box(1, 3, 0.2).moved((0, 0, -0.1))])
@pytest.mark.parametrize("name", ["ball", "cube"])
def test_a_body_slides_over_a_floor_of_separate_tiles(name, tile):
    """Resting a hair deep in one tile, it used to trip over the side of the next."""
    shape = surface(tile)
    slider = body(
        SHAPES[name], (0, 0, 0.3), velocity=(4, 0, 0), friction=0.0, rotation=(1, 0, 0, 0.1)
    )
    _, frames = run(snapshot([slider, *(collider(shape, (x, 0, 0)) for x in range(10))]), 48)
    assert frames[-1].states["velocity"][0] == approx([4, 0, 0], abs=0.02)
    assert [frame.states["position"][0, 2] for frame in frames] == approx([0.3] * 49, abs=0.002)
