"""Glue: whole until hit, then broken where it was hit."""

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon import api
from collide_addon.host.live import sessions
from collide_addon.scenes import glued, meshes
from collide_addon.scenes.recording import record
from collide_addon.scenes.stage import GRAVITY, Stage


@pytest.fixture(params=(0.01, 100.0), ids="x{:g}".format)
def sized(request):
    return Stage(request.param, 24)


def places(paths, pieces):
    """(samples, pieces, 3)"""
    return np.stack([paths[piece].positions for piece in pieces], axis=1)


def distortion(points):
    """The most that a distance between two pieces changes."""
    distances = np.linalg.norm(points[:, :, None] - points[:, None], axis=3)
    return np.abs(distances - distances[0]).max()


def moved(paths, pieces):
    points = places(paths, pieces)
    return np.linalg.norm(points[-1] - points[0], axis=1) > 0.05


def test_glued_cubes_tumble_as_the_one_body_that_they_make(stage):
    stage.floor()
    cube, offsets = meshes.cube(0.5), [(0, 0, 0), (0.5, 0, 0), (0.5, 0, 0.5)]
    pieces = [stage.body(cube, np.add(at, (0, 0, 0.6)), velocity=(1, 0, 0)) for at in offsets]
    whole = meshes.join("L", [cube.moved(at) for at in offsets])
    stage.collider(meshes.box(0.2, 20, 0.2), (0.8, 0, 0.1))
    one = stage.body(whole, (0, 5, 0.6), velocity=(1, 0, 0), mass=3)
    glued.glue(stage, pieces, 100)
    paths = record(stage, 0.5, per_frame=2)
    assert paths[one].tilts()[-1] > 10
    assert paths[pieces[0]].positions == approx(paths[one].positions - (0, 5, 0), abs=0.01)
    assert distortion(places(paths, pieces)) < 1e-5


def test_a_tall_tower_stands_still(stage):
    tower = glued.tower(stage, rows=60, side=2)
    paths = record(stage, 20.0, per_frame=0.02)
    assert max(paths[brick].wander() for brick in tower.pieces) < 1e-5
    assert not api.fractures()


def test_a_beam_does_not_sag(sized):
    beam = glued.beam(sized)
    assert record(sized, 2.0)[beam.pieces[-1]].wander() < 1e-5


def test_landing_at_half_the_break_speed_it_stays_whole(sized):
    block = glued.block(sized, speed=1.5, side=3)
    assert distortion(places(record(sized, 0.5), block.pieces)) < 1e-5
    assert not api.fractures()


@pytest.mark.parametrize("gap", [0.005, -0.002])
def test_landing_at_three_times_the_break_speed_most_of_it_comes_apart(sized, gap):
    block = glued.block(sized, speed=9.0, side=3, gap=gap)
    assert distortion(places(record(sized, 0.3), block.pieces)) > 0.05
    assert len(api.fractures()) > 54 / 2


def test_a_pebble_chips_a_wall_where_it_hits(stage):
    wall = glued.shot_wall(stage, radius=0.04)
    paths = record(stage, 0.5)
    assert moved(paths, wall.pieces).sum() <= 3
    distances = [np.linalg.norm(np.subtract(each.point, (0, 0, 1.3))) for each in api.fractures()]
    assert 0 < max(distances) < 1.5 * glued.BRICK[0]


def test_a_cannonball_goes_through_and_flies_on_slower(sized):
    wall = glued.shot_wall(sized)
    paths = record(sized, 0.25)
    assert 5 < paths[wall.tool].velocity(0.1)[1] < 24
    gone = moved(paths, wall.pieces)
    assert gone.sum() >= 4
    assert np.linalg.norm(places(paths, wall.pieces)[0, gone] - (0, 0, 1.3), axis=1).max() < 1.2


def test_breaking_keeps_momentum_and_adds_no_energy(stage):
    stage.weightless()
    cube = meshes.cube(0.25)
    pieces = [stage.body(cube, np.multiply(at, 0.25)) for at in np.ndindex(4, 2, 4)]
    glued.glue(stage, pieces)
    ball = stage.body(meshes.ball(0.15), (0.3, -0.5, 0.45), mass=5, velocity=(0, 20, 0))
    paths = record(stage, 1.0)
    velocities = np.array([paths[body].velocity(1 / 24) for body in (*pieces, ball)])
    masses = np.array([1] * 32 + [5])
    assert len(api.fractures()) > 10
    assert masses @ velocities == approx((0, 100, 0), abs=0.5)
    assert masses @ (velocities**2).sum(axis=1) / 2 < 1000


def test_pieces_that_fit_stay_where_they_are_when_the_glue_lets_go(stage):
    wall = glued.wall(stage, 4, 5)
    stage.key(wall.glue.collide.glue, "break_speed", {0: 3, 0.5: 0})
    paths = record(stage, 1.5)
    assert {(each.frame, each.cause) for each in api.fractures()} == {(13, "LET_GO")}
    assert max(paths[brick].wander() for brick in wall.pieces) < 2e-3


def test_what_a_cutter_parts_from_its_support_falls_whole(sized):
    beam = glued.cut_beam(sized)
    paths = record(sized, 1.5)
    assert moved(paths, beam.pieces).tolist() == [False] * 3 + [True] * 5
    assert places(paths, beam.pieces)[-1, 4:, 2] == approx(0.1, abs=0.01)
    assert distortion(places(paths, beam.pieces[4:])) < 1e-4
    cuts = api.fractures()
    assert [(each.cause, each.frame) for each in cuts] == [("CUT", approx(13, abs=1))] * 2


def test_a_chunk_breaks_again_when_it_lands(stage):
    beam = glued.beam(stage, count=4, break_speed=2)
    stage.key(beam.pieces[0].collide.glue, "strength", {0: 1, 0.25: 0})
    record(stage, 1.0)
    landing = stage.frame_at(0.25 + np.sqrt(2 * 0.9 / GRAVITY))
    struck = [each.frame for each in api.fractures() if each.cause == "STRUCK"]
    assert struck and struck[0] == approx(landing, abs=1)


def test_a_tower_topples_to_the_side_where_its_base_is_gone(stage):
    tower = glued.tower(stage, rows=16, side=2)
    base = [b for b in tower.pieces if b.location.z < 0.6 and b.location.x > -0.25]
    for brick in base:
        stage.key(brick.collide.glue, "strength", {0: 1, 0.1: 0})
        stage.key(brick.collide, "groups", {0: [True] + [False] * 19, 0.1: [False] * 20})
    top = record(stage, 1.5)[tower.pieces[-1]]
    assert top.positions[-1, 0] - top.positions[0, 0] > 1
    assert "OVERLOADED" in {each.cause for each in api.fractures()}


def test_a_tower_whose_base_is_shot_out_comes_down(stage):
    tower = glued.undermined_tower(stage)
    top = record(stage, 2.0, per_frame=0.25)[tower.pieces[-1]]
    assert top.positions[-1, 2] < top.positions[0, 2] / 2


def test_subframes_scrubbing_and_a_bake_show_the_same_break(stage):
    block = glued.block(stage, speed=9.0, side=2)
    live = places(record(stage, 0.5, per_frame=2), block.pieces)
    stage.scene.frame_set(4, subframe=0.5)
    assert np.array([cube.matrix_world.translation for cube in block.pieces]) == approx(live[7])
    bpy.ops.collide.bake()
    baked = places(record(stage, 0.5, per_frame=2), block.pieces)
    assert baked[::2] == approx(live[::2], abs=1e-5)
    assert baked == approx(live, abs=0.02)
    bpy.ops.collide.clear_bake()
    assert places(record(stage, 0.5, per_frame=2), block.pieces) == approx(live, abs=1e-6)


def test_a_late_key_goes_on_from_a_checkpoint_to_the_same_end(stage):
    beam = glued.cut_beam(stage)
    settings = beam.pieces[1].collide.glue
    stage.key(settings, "strength", {0: 1, 1.5: 1})
    record(stage, 2.5, per_frame=0.1)
    stage.key(settings, "strength", {1.5: 0})
    resumed = places(record(stage, 2.5), beam.pieces), api.fractures()
    assert sessions.wait(stage.scene).run.resumed_at > 13
    for stage.scene.collide.quality in (2, 1):  # each starts afresh
        afresh = places(record(stage, 2.5), beam.pieces), api.fractures()
    assert (resumed[0] == afresh[0]).all() and resumed[1] == afresh[1]


def test_settle_moves_a_glued_thing_as_one(stage):
    block = glued.block(stage, speed=1.0, side=2)
    for cube in block.pieces:
        cube.location.z += 0.1
    bpy.ops.collide.settle()
    assert sorted(cube.location.z for cube in block.pieces) == approx(
        [0.125] * 4 + [0.375] * 4, abs=1e-3
    )
    assert len(sessions.wait(stage.scene, 1).snapshot.bonds) == 12
