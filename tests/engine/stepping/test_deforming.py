"""Colliders whose vertices are given anew for each frame."""

import dataclasses

import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.maths.rotations import from_vectors, rotate
from collide_addon.engine.stepping.simulation import Simulation
from collide_addon.scenes import meshes
from tests.engine.worlds import FPS, SHAPES, body, collider, crowd, run, snapshot, surface

FLOOR = collider(surface(meshes.plane(40, 40)))
BALL, BOX = SHAPES["ball"], surface(meshes.box(0.4, 0.4, 0.2))
HEAD = dataclasses.replace(surface(meshes.suzanne(0.6)), leaves_touch=False)
WEIGHTLESS = {"gravity": (0.0, 0.0, 0.0)}


class Deformed:
    """A world whose last body has the vertices `motion(rest, seconds)`."""

    def __init__(self, items, geometry, motion, pieces=4, fields=None, **settings):
        self.rest, self.motion, self.pieces = geometry.vertices, motion, pieces
        shape = dataclasses.replace(surface(geometry), vertices=motion(self.rest, 0.0))
        skin = collider(shape, deforms=True, **(fields or {}))
        self.world = snapshot([*items, skin], **settings)

    def advance(self, simulation, frame):
        times = (frame + np.arange(self.pieces + 1) / self.pieces) / FPS
        samples = np.array([self.motion(self.rest, time) for time in times])
        return simulation.advance({len(self.world.bodies) - 1: samples})

    def states(self, frames):
        """(frames + 1, bodies)"""
        simulation = Simulation(self.world)
        self.frames = [
            simulation.start.frame,
            *(self.advance(simulation, at) for at in range(frames)),
        ]
        return np.array([frame.states for frame in self.frames])


def eased(seconds, start, length):
    share = np.clip((seconds - start) / length, 0, 1)
    return share * share * (3 - 2 * share)


def speeds(states):
    return np.linalg.norm(states["velocity"].astype(float), axis=-1)


@pytest.mark.parametrize("shape", [BALL, BOX, HEAD], ids=["ball", "box", "head"])
@pytest.mark.parametrize(
    ("speed", "spin", "pieces"), [(2, 0, 1), (100, 0, 4), (0, 3, 4), (0, 50, 16)]
)
def test_a_paddle_that_deforms_strikes_like_a_rigid_one(shape, speed, spin, pieces):
    paddle, times = meshes.box(0.05, 1.4, 1.4).moved((0, -2, 0)), np.arange(49) / 4 / FPS

    def turn(seconds):
        return from_vectors(np.multiply.outer(spin * seconds, (0, 0, 1)))

    def swing(rest, seconds):
        return rotate(turn(seconds), rest) + np.array([speed * seconds, 0, 0])

    struck = body(shape, (0.6, -2, 0), rotation=from_vectors(np.array([0.3, 0.2, 0.1])), bounce=0.8)
    track = np.hstack([np.outer(times, (speed, 0, 0)), turn(times)])[None]
    rigid = snapshot(
        [struck, collider(surface(paddle), track=0)],
        tracks=track,
        samples_per_frame=4,
        **WEIGHTLESS,
    )
    frames = 10 if max(speed, spin) < 10 else 2
    expected = run(rigid, frames)[1][-1].states[0]
    found = Deformed([struck], paddle, swing, pieces, **WEIGHTLESS).states(frames)[-1, 0]
    assert speeds(expected) > max(speed, spin)
    assert found["velocity"] == approx(expected["velocity"], abs=0.005 * speeds(expected))
    assert found["spin"] == approx(expected["spin"], abs=0.005 * speeds(expected) / 0.3)


@pytest.mark.parametrize("shape", [BALL, SHAPES["board"], HEAD], ids=["ball", "board", "head"])
@pytest.mark.parametrize(
    "limb", [meshes.cylinder(0.005, 2, 6), meshes.plane(2, 2, 6)], ids=["wire", "sheet"]
)
def test_nothing_tunnels_through_a_fast_thin_limb(shape, limb):
    def sweep(rest, seconds):
        upright = rest if limb.name != "Plane" else rest[:, ::-1]
        return upright + np.array([80 * seconds - 2, 0, 0])

    states = Deformed([body(shape, scale=0.1, bounce=0.5)], limb, sweep, **WEIGHTLESS).states(3)
    assert states["position"][-1, 0, 0] > 80 * 3 / FPS - 2


def waving(rest, seconds):
    height = 0.15 * eased(seconds, 0, 1) * np.sin(rest[:, 0] * 0.8 + 3 * seconds)
    return rest + np.outer(height, (0, 0, 1))


def rocking(rest, seconds):
    sine, cosine = eased(seconds, 0, 1) * np.array([np.sin(3 * seconds), np.cos(3 * seconds)])
    tilt = from_vectors(np.array([0.1 * cosine, 0.15 * sine, 0]))
    return rotate(tilt, rest) + np.array([0.1, 0, 0.15]) * sine


# A wave stretches the sheet by up to 0.7% under the box, and so must let its corners slip that far.
@pytest.mark.parametrize(("motion", "slip"), [(rocking, 1e-4), (waving, 0.007 * 0.4)])
def test_a_box_rides_a_sheet_without_jitter_or_creep(motion, slip):
    box = body(BOX, (0.25, 0.07, 0.1), bounce=0.3)
    places = Deformed([box], meshes.plane(6, 6, 12), motion).states(250)["position"][:, 0]
    period = 2 * np.pi / 3 * FPS
    laps = np.interp([40, 40 + 4 * period], np.arange(251), places[:, 0])
    assert abs(laps[1] - laps[0]) / 4 < slip
    assert np.abs(np.diff(places[30:], 4, axis=0)).max() < 2e-4
    assert np.ptp(places[:, 2]) > 0.2


def test_a_surface_that_slides_in_its_own_plane_drags_by_friction():
    def slide(rest, seconds):
        return rest + np.array([2 * seconds, 0, 0])

    states = Deformed([body(BOX, (0, 0, 0.1))], meshes.plane(9, 9, 9), slide).states(14)
    expected = np.minimum(0.5 * 9.81 * np.arange(15) / FPS, 2)
    assert states["velocity"][:, 0, 0] == approx(expected, abs=0.01)


def test_bodies_sleep_on_a_skin_that_is_still_and_wake_when_it_moves():
    def lift(rest, seconds):
        return rest + np.array([0, 0, eased(seconds, 2, 1)])

    states = Deformed([body(BOX, (0, 0, 0.1))], meshes.plane(4, 4, 4), lift).states(80)
    assert not states["velocity"][47].any()
    assert states["position"][-1, 0, 2] == approx(1.1, abs=1e-3)


@pytest.mark.parametrize(("count", "size"), [(8, 1.0), (125, 0.4)])
def test_balls_stay_inside_a_closed_mesh_that_squashes(count, size):
    def squash(rest, seconds):
        flat = 1 - 0.6 * np.sin(5 * seconds) ** 2
        return rest * (flat**-0.5, flat**-0.5, flat)

    balls = crowd(np.random.default_rng(1), count, 2.0, size, ("ball",), scale=size)
    places = Deformed(balls, meshes.ball(2.0), squash).states(72)["position"][:, :-1]
    for frame, own in enumerate(places):
        assert np.linalg.norm(own / squash(np.ones(3), frame / FPS), axis=1).max() < 2.0


@pytest.mark.parametrize("shape", [BALL, BOX, HEAD], ids=["ball", "box", "head"])
@pytest.mark.parametrize("offset", [0.02, 0.25, 0.33])
def test_a_body_that_starts_in_a_limb_is_eased_out(shape, offset):
    def sway(rest, seconds):
        return rest + np.outer(rest[:, 2] * 0.05 * np.sin(4 * seconds), (0, 1, 0))

    item, flesh = body(shape, (offset, 0, 0), scale=0.4), {"is_flesh": True}
    states = Deformed([item], meshes.cylinder(0.3, 3, 12), sway, fields=flesh, **WEIGHTLESS).states(
        72
    )
    assert speeds(states[:, 0]).max() < 0.3
    assert np.hypot(*states["position"][-1, 0, :2]) > 0.33


@pytest.mark.parametrize("shape", [BALL, BOX, HEAD], ids=["ball", "box", "head"])
@pytest.mark.parametrize(
    "foot", [meshes.box(1, 0.6, 0.6), meshes.ball(0.5).scaled((1, 1, 0.6))], ids=["flat", "round"]
)
def test_a_body_that_is_trodden_on_is_neither_shot_out_nor_pressed_through_the_floor(shape, foot):
    def tread(rest, seconds):
        return rest + np.array([0, 0, 1 - 0.7 * eased(seconds, 0.5, 0.5)])

    item = body(shape, (0.1, 0.05, 0.1), scale=0.3, bounce=0.2)
    states = Deformed([item, FLOOR], foot, tread).states(60)[:, 0]
    assert states["position"][:, 2].min() > 0.0
    assert speeds(states).max() < 2 * 2.1  # the foot's


def test_a_skin_moves_with_its_track_and_its_scale():
    def rise(rest, seconds):
        return rest + np.array([0, 0, seconds])

    upright = from_vectors(np.array([0, np.pi / 2, 0]))
    track = np.array([[[seconds, 0, 0, *upright] for seconds in np.arange(99) / 4 / FPS]])
    ball, fields = body(BALL, (1, 0, 0), bounce=1.0), {"track": 0, "scale": 2.0}
    scene = Deformed(
        [ball], meshes.plane(2, 2), rise, 4, fields, tracks=track, samples_per_frame=4, **WEIGHTLESS
    )
    assert scene.states(12)["velocity"][-1, 0] == approx([6, 0, 0], abs=1e-3)


@pytest.mark.parametrize("count", [8, 125])
def test_it_repeats_on_any_threads_and_after_a_restore(count):
    heap = crowd(np.random.default_rng(2), count, 0.5, 1.0, ("ball", "cube", "cylinder"))
    scene = Deformed(heap, meshes.plane(14, 14, 20).moved((0, 0, -2.6)), waving)
    one, other = Simulation(scene.world, 1), Simulation(scene.world, 3)
    for frame in range(30):
        scene.advance(one, frame)
        if frame == 18:
            other.restore(one.state())
        elif frame > 18:
            scene.advance(other, frame)
    assert one.state().first_difference(other.state()) is None
    assert one.state().bodies["position"][:, 2].min() > -2.6


def test_vertices_that_do_not_fit_are_refused():
    simulation = Simulation(Deformed([body(BALL)], meshes.plane(1, 1), waving).world)
    with pytest.raises(ValueError, match="has no vertices"):
        simulation.advance()
    with pytest.raises(ValueError, match="has 4 vertices"):
        simulation.advance({1: np.zeros((2, 5, 3))})


def test_a_bag_keeps_what_falls_in_through_its_small_mouth():
    bag = meshes.lathe("Bag", [(0, -1), (1, -0.9), (1.2, 0), (1, 0.9), (0.4, 1)], 12)
    states = Deformed([body(BALL, (0, 0, 3), scale=0.5, bounce=0.0)], bag, waving).states(48)
    assert states["position"][-1, 0, 2] == approx(-0.85, abs=0.2)


def test_under_reflect_motion_it_mirrors_the_relative_velocity():
    def advance(rest, seconds):
        return rest[:, ::-1] + np.array([2 * seconds, 0, 0])

    ball = body(BALL, (1, 0, 0), velocity=(-1, 0.5, 0))
    states = Deformed([ball], meshes.plane(4, 4, 3), advance, reflect_only=True).states(12)
    assert states["velocity"][-1, 0] == approx([5, 0.5, 0], abs=1e-4)
