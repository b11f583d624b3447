"""Rounded bodies under AUTO, and concave ones with the MESH shape, touch by their true surface."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from pytest import approx

from benchmarks.overlap import clearances_of
from collide_addon import api
from collide_addon.scenes import meshes, piles
from collide_addon.scenes.recording import record, sample

SUZANNE = meshes.suzanne(1.0)
DIAGONAL = float(np.linalg.norm(np.ptp(SUZANNE.vertices, axis=0)))
TURN = (0.4, 0.9, 0.2)


def rock(cuts):
    ball = meshes.subdivided(meshes.cube(1.0), cuts)
    points = ball.vertices / np.linalg.norm(ball.vertices, axis=1, keepdims=True)
    bumps = 1 + 0.15 * np.sin(4 * points[:, :1] + 1) * np.cos(3 * points[:, 1:2] + points[:, 2:])
    return replace(ball, name="Rock", vertices=points * bumps * (0.45, 0.38, 0.3))


def gap_to_floor(stage, geometry, **settings):
    stage.floor()
    body = stage.body(geometry, (0, 0, 0.8), TURN, **settings)
    return sample(stage, [6.0])[body].points(-1)[:, 2].min()


def test_suzanne_rests_on_the_floor_at_any_size(any_stage):
    assert abs(gap_to_floor(any_stage, SUZANNE)) < 0.001 * DIAGONAL


@pytest.mark.parametrize("cuts", [5, 40])
def test_a_coarse_or_fine_rock_rests_on_the_floor(stage, cuts):
    geometry = rock(cuts)
    diagonal = np.linalg.norm(np.ptp(geometry.vertices, axis=0))
    assert abs(gap_to_floor(stage, geometry)) < 0.001 * diagonal


def test_a_margin_keeps_the_surface_that_far_off(stage):
    assert gap_to_floor(stage, SUZANNE, margin=0.05) == approx(0.05, abs=0.001 * DIAGONAL)


@pytest.mark.parametrize("settings", [{"shape": "SPHERES"}, {"radius_scale": 1.1}], ids=str)
def test_leaves_that_are_asked_for_are_what_touches(stage, settings):
    gap_to_floor(stage, SUZANNE, **settings)
    bpy.context.scene.frame_set(round(stage.frame_at(6.0)))
    leaves = api.spheres(stage.bodies[0])
    assert (leaves[:, 2] - leaves[:, 3]).min() == approx(0.0, abs=0.001 * DIAGONAL)


@pytest.mark.parametrize(
    ("geometry", "shape"),
    [(SUZANNE, "AUTO"), (rock(20), "AUTO"), (meshes.cup(0.3, 0.45, 0.6, 0.03), "MESH")],
    ids=["Suzannes", "rocks", "cups"],
)
def test_bodies_in_a_pile_touch_and_come_to_rest(stage, geometry, shape):
    bodies = piles.pit(stage, geometry, 30, shape=shape)
    assert max(path.wander() for path in sample(stage, [9.5, 10.0]).values()) < 0.001
    bpy.context.scene.frame_set(round(stage.frame_at(10.0)))
    assert np.abs(clearances_of(bodies, stage.objects[:-30])).max() < 0.0025


@pytest.mark.parametrize("speed", [30.0, 400.0])
def test_a_fast_suzanne_is_stopped_by_a_plane(stage, speed):
    stage.floor(4000.0)
    body = stage.body(SUZANNE, (0, 0, 2), TURN, velocity=(0, 0, -speed), spin=(9, 4, 0))
    assert record(stage, 0.25)[body].points()[..., 2].min() > -0.01 * DIAGONAL


def test_suzannes_that_bounce_off_a_plane_are_not_caught_by_its_underside(stage):
    stage.floor(200.0)
    turns = enumerate(piles.random_turns(40))
    bodies = [stage.body(SUZANNE, (4 * i - 80, 0, 1.5 + 0.1 * i), turn) for i, turn in turns]
    paths = record(stage, 2.0, per_frame=1)
    assert min(paths[body].points()[..., 2].min() for body in bodies) > -0.005 * DIAGONAL


@pytest.mark.parametrize("inner", [meshes.ball(0.05), meshes.suzanne(0.15)], ids=["ball", "head"])
def test_what_starts_inside_suzanne_is_pushed_out(stage, inner):
    stage.weightless()
    outer, guest = stage.body(SUZANNE), stage.body(inner, (0, 0, 0.1))
    sample(stage, [5.0])
    bpy.context.scene.frame_set(round(stage.frame_at(5.0)))
    assert clearances_of([guest], [outer])[0] > -0.01


def test_a_closed_mesh_is_a_room_for_what_starts_inside_it(stage):
    stage.floor()
    ring = stage.body(meshes.torus(1.0, 0.4), (0, 0, 0.4), shape="MESH", mass=100.0)
    guest = stage.body(meshes.suzanne(0.2), (1.0, 0, 0.4), velocity=(3, 0, 0))
    paths = sample(stage, [3.0])
    x, y, z = paths[guest].positions[0] - paths[ring].positions[0]
    assert np.hypot(np.hypot(x, y) - 1.0, z) < 0.4


@pytest.mark.parametrize("joined", [False, True], ids=["objects", "parts"])
def test_a_rock_slides_over_tiles_without_tripping(stage, joined):
    tiles = [meshes.box(0.9999, 9.0, 0.2).moved((x, 0, -0.1)) for x in range(-2, 12)]
    for tile in [meshes.join("Tiles", tiles)] if joined else tiles:
        stage.collider(tile, friction=0.0)
    geometry = rock(5)
    height = -geometry.vertices[:, 2].min() + 0.001
    body = stage.body(geometry, (0, 0, height), velocity=(4, 0, 0), bounce=0.0)
    assert np.diff(sample(stage, [1.5, 2.0])[body].positions[:, 0]) / 0.5 == approx(4.0, rel=0.005)


def test_gears_stacked_flush_stay_put(stage):
    stage.floor()
    gears = [stage.body(meshes.gear(12), (0, 0, 0.1 + 0.2 * i), shape="MESH") for i in range(5)]
    paths = sample(stage, [0.0, 3.0])
    assert max(paths[gear].wander() for gear in gears) < 0.005
