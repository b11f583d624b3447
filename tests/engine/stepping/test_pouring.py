"""Emitters, on the engine alone."""

import dataclasses

import numpy as np
import pytest
from pytest import approx

from collide_addon.engine import emitters
from collide_addon.engine.animation import playback
from collide_addon.engine.service import edits, messages
from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.scenes import meshes
from tests.engine.worlds import (
    FPS,
    SHAPES,
    body,
    collider,
    distances_to_surface,
    gap,
    run,
    snapshot,
    surface,
)

RADIUS, GRAVITY = 0.3, 9.81
FLOOR = surface(meshes.plane(60.0, 60.0))
NO_GRAVITY = (0.0, 0.0, 0.0)


def corners(geometry):
    shape = surface(geometry)
    return np.asarray(shape.vertices, float)[shape.triangles]


def pour(items=(), rate=48, seconds=1.0, width=3.0, height=5.0, **options):
    """From a level square. `options` go to the emitter, its sample, the bodies or the world."""
    zone, shape = options.pop("zone", np.zeros((0, 3, 3))), options.pop("shape", SHAPES["ball"])
    emitter, sample = np.zeros(1, emitters.EMITTER), np.zeros((1, 1), emitters.SAMPLE)
    emitter["end"], emitter["kind"], emitter["lifetime"] = seconds, emitters.FACES, np.inf
    emitter["patches"], emitter["zone"] = (0, 2), (2, 2 + len(zone))
    emitter["body"] = emitter["zone_body"] = emitters.NO_BODY
    sample["matrix"] = sample["zone_matrix"] = np.eye(3, 4)
    sample["matrix"][..., 2, 3], sample["direction"] = height, (0, 0, -1)
    sample["rate"], sample["speed"], sample["inherit"] = rate, 5.0, 1.0
    for table in (emitter, sample):
        for name in set(options).intersection(table.dtype.names):
            table[name] = options.pop(name)
    own = {"bounce": options.pop("bounce", 0.1), "scale": options.pop("scale", 1.0), "emitter": 0}
    poured = [body(shape, due=k / rate, **own) for k in range(round(rate * seconds))]
    triangles = np.concatenate([corners(meshes.plane(width, width)), zone])
    tables = {"emitters": emitter, "emitter_samples": sample, "emitter_triangles": triangles}
    return snapshot([*poured, *items], **tables, **options)


def lives(frames):
    """When each body appears and ends, in seconds."""
    times = np.full((2, len(frames[0].states)), np.inf)
    passages = np.concatenate([frame.passages for frame in frames])
    times[passages["is_end"].astype(int), passages["body"]] = passages["time"] / FPS
    return times


def centres_at(frames, seconds, bodies):
    time = np.full(len(bodies), seconds * FPS)
    whole = int(time[0])
    return playback.between(frames[whole], frames[whole + 1], whole, bodies, time, 1 / FPS)[0]


def least_distance(points):
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    return apart[np.triu_indices(len(points), 1)].min(initial=np.inf)


def test_each_body_falls_from_the_emitter_at_its_own_time():
    _, frames = run(pour(rate=100, width=40.0), 30)
    born = lives(frames)[0]
    assert born == approx(np.arange(100) / 100, abs=1e-6)
    for seconds in (0.013, 0.5, 0.777, 1.2):
        there = np.flatnonzero(born <= seconds)
        ages = seconds - born[there]
        heights = centres_at(frames, seconds, there)[:, 2]
        assert heights == approx(5 - 5 * ages - GRAVITY / 2 * ages**2, abs=1e-4)


@pytest.mark.parametrize("speed", [0.0, 3.0, 200.0])
def test_a_choked_emitter_overlaps_nothing_even_at_birth(speed):
    world = pour(rate=2400, seconds=0.25, width=1.0, speed=speed, spread=0.3)
    _, frames = run(world, 8)
    born = lives(frames)[0]
    assert 1 < np.isfinite(born).sum() < 600
    assert born[np.isfinite(born)].max() <= 0.25
    for index in np.flatnonzero(np.isfinite(born)):
        if len(others := np.setdiff1d(np.flatnonzero(born <= born[index]), index)):
            own, *theirs = centres_at(frames, born[index], np.append(index, others))
            assert np.linalg.norm(theirs - own, axis=1).min() > 2 * RADIUS * 0.99


def test_a_fast_dense_stream_has_no_layers():
    world = pour(rate=9600, seconds=0.5, width=5.0, speed=150.0, gravity=NO_GRAVITY)
    _, frames = run(world, 12)
    places = frames[-1].states["position"][~frames[-1].absent]
    assert len(places) > 4500
    phases = (5.0 - places[:, 2]) / (150.0 / FPS) % 1.0
    assert np.histogram(phases, 8, (0, 1))[0] == approx(len(places) / 8, rel=0.08)


@pytest.mark.parametrize(
    "geometry", [meshes.ball(1.2), meshes.cube(2.0), meshes.torus(1.5, 0.8)], ids=lambda g: g.name
)
def test_nothing_appears_in_or_against_a_collider(geometry):
    obstacle = collider(surface(geometry), (0, 0, 5))
    world = pour([obstacle], 2400, 0.1, width=8.0, speed=0.0, scale=0.5, gravity=NO_GRAVITY)
    _, frames = run(world, 3)
    places = frames[-1].states["position"][:-1][~frames[-1].absent[:-1]] - (0, 0, 5)
    distances = distances_to_surface(places.astype(float), corners(geometry))
    assert len(places) > 200
    assert RADIUS / 2 < distances.min() < RADIUS
    rings = np.linalg.norm(places, axis=1)
    inside = {"Ring": np.abs(rings - 1.5) < 0.8}.get(geometry.name, rings < 1.0)
    assert not inside.any()


def test_thin_bodies_keep_clear_of_a_wall_by_their_true_shape():
    wall, board = surface(meshes.box(0.1, 9.0, 9.0)), SHAPES["board"]
    world = pour([collider(wall, (0, 0, 5))], 240, 0.1, shape=board, speed=0.0, gravity=NO_GRAVITY)
    _, frames = run(world, 3)
    states = frames[-1].states[:-1][~frames[-1].absent[:-1]]
    assert len(states) > 3
    assert np.abs(states["position"][:, 0]).min() > 0.5
    for state in states:
        assert (
            gap(board, (state["rotation"], state["position"]), wall, ((1, 0, 0, 0), (0, 0, 5))) > 0
        )


def test_a_gun_does_not_shoot_through_a_wall_that_is_less_than_a_frame_away():
    world = pour([collider(FLOOR)], 60, width=30.0, height=1.0, speed=100.0)
    _, frames = run(world, 30)
    assert not frames[-1].absent.any()
    assert min(f.states["position"][:-1][~f.absent[:-1], 2].min(initial=1) for f in frames) > 0.29


@pytest.mark.parametrize("use_boxes", [False, True])
def test_a_closed_collider_around_the_emitter_is_a_room(use_boxes):
    room = collider(surface(meshes.cube(8.0)), (0, 0, 4))
    start, frames = run(pour([room], rate=12, use_boxes=use_boxes), 60)
    assert not frames[-1].absent.any()
    assert not len(start.overlaps)
    assert frames[-1].states["position"][:-1, 2].min() == approx(RADIUS, abs=0.01)
    assert np.abs(frames[-1].states["position"][:-1, :2]).max() < 4.0


def test_a_moving_emitter_lays_an_even_trail_and_passes_on_its_velocity():
    world = pour(rate=60, width=1e-6, speed=0.0, gravity=NO_GRAVITY, scale=0.1, inherit=0.5)
    samples = np.repeat(world.emitter_samples, 3, axis=0)
    samples["time"][:, 0], samples["matrix"][:, 0, 0, 3] = (0, 0.5, 1), (0, 30, 60)
    _, frames = run(dataclasses.replace(world, emitter_samples=samples), FPS)
    times = np.arange(60) / 60
    assert frames[-1].states["position"][:, 0] == approx(60 * times + 30 * (1 - times), abs=1e-4)


def test_spread_fills_its_cone_evenly():
    world = pour(
        rate=24_000, seconds=1 / FPS, width=900.0, spread=0.5, spin=3.0, gravity=NO_GRAVITY
    )
    states = run(world, 1)[1][-1].states
    cosines = -states["velocity"][:, 2] / 5.0
    assert np.quantile(cosines, [0, 0.5, 1]) == approx(np.linspace(np.cos(0.5), 1, 3), abs=0.006)
    assert np.linalg.norm(states["spin"], axis=1) == approx(3.0)
    assert np.abs(states["spin"].mean(axis=0)).max() < 0.2


@pytest.mark.parametrize("lifetime", [0.01, 0.4])
def test_a_body_ends_after_its_lifetime(lifetime):
    _, frames = run(pour(rate=20, width=30.0, lifetime=lifetime), 40)
    born, ended = lives(frames)
    assert ended - born == approx(lifetime, abs=1e-6)
    assert frames[-1].absent.all()


def test_a_thin_zone_ends_even_fast_bodies_as_their_centres_pass():
    world = pour(rate=20, width=30.0, speed=70.0, zone=corners(meshes.plane(50.0, 50.0)))
    born, ended = lives(run(dataclasses.replace(world, gravity=NO_GRAVITY), 30)[1])
    assert ended - born == approx(5 / 70, abs=1e-6)


@pytest.mark.parametrize("height", [5.0, 0.31])
def test_a_collider_as_the_zone_ends_what_touches_it(height):
    world = pour([collider(FLOOR)], 10, width=30.0, height=height, speed=0.0, zone_body=10)
    born, ended = lives(run(world, 50)[1])[:, :10]
    assert ended - born == approx(np.sqrt(2 * (height - RADIUS) / GRAVITY), abs=1e-3)


def test_what_rested_on_a_body_falls_when_that_ends():
    cube = SHAPES["cube"]
    world = pour(
        [collider(FLOOR)], 1, 2.0, 1e-6, 1.5, shape=cube, speed=0.0, lifetime=4.0, bounce=0
    )
    _, frames = run(world, 116)
    assert not frames[90].states["velocity"].any()
    assert frames[90].states["position"][:2, 2] == approx([0.3, 0.9], abs=0.01)
    assert frames[-1].states["position"][1, 2] == approx(0.3, abs=0.01)


def busy_pour(seconds=2.0):
    bowl = collider(surface(meshes.bowl(2.5, 0.1)))
    return pour([bowl], 150, seconds, 2.0, 3.0, scale=0.5, spread=0.2, lifetime=1.3)


def contents(frames):
    return [[part.tobytes() for part in messages.pack_frame(frame)] for frame in frames]


def test_threads_and_restoring_change_no_bit():
    simulation, frames, states = Simulation(busy_pour()), [], []
    for _ in range(44):
        states.append(simulation.state())
        frames.append(simulation.advance())
    assert contents(run(busy_pour(), 44, threads=3)[1][1:]) == contents(frames)
    last = simulation.state()
    for again, first in ((simulation, 10), (Simulation(busy_pour()), 35)):
        again.restore(states[first])
        assert contents([again.advance() for _ in range(first, 44)]) == contents(frames[first:])
        assert again.state().first_difference(last) is None


def test_bodies_that_are_due_later_change_nothing_and_take_no_room():
    (few, many) = (Simulation(busy_pour(seconds)) for seconds in (2.0, 40.0))
    for _ in range(36):
        own, other = few.advance(), many.advance()
    assert own.states[:300].tobytes() == other.states[:300].tobytes()
    assert few.state().nbytes == many.state().nbytes
    assert sum(part.nbytes for part in messages.pack_frame(other)) < other.states.nbytes / 4
    assert contents([messages.unpack_frame(messages.pack_frame(other))]) == contents([other])


def test_a_late_key_on_the_emitter_keeps_the_frames_before_it():
    samples = np.repeat(pour().emitter_samples, 4 * FPS, axis=0)
    samples["time"][:, 0] = np.arange(4 * FPS) / (4 * FPS)
    old, new = (
        dataclasses.replace(pour(rate=120, width=9.0), emitter_samples=samples.copy())
        for _ in range(2)
    )
    new.emitter_samples["speed"][4 * 12 + 3 :] = 9.0
    assert edits.last_shared_frame(old, new) == 12
    before, after = (contents(run(each, 13)[1]) for each in (old, new))
    assert [a == b for a, b in zip(before, after)] == [True] * 13 + [False]
