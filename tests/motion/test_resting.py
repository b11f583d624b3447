"""True surfaces at rest, with the AUTO shape and default settings."""

import numpy as np
import pytest
from mathutils import Matrix, Vector
from pytest import approx

from collide_addon.scenes import contacts, meshes
from collide_addon.scenes.recording import record, sample


@pytest.mark.parametrize("side", [2.0, 0.05, 0.01])
def test_a_tumbling_cube_ends_flat_and_perfectly_still(stage, side):
    cube = contacts.tumbling_cube(stage, side)
    path = sample(stage, [8.0, 8.5, 9.0])[cube]
    assert np.abs(np.sort(path.points(-1)[:, 2])[:4]).max() < 0.005 * side
    assert path.wander(since=8.0) == 0


def test_a_cube_placed_on_a_floor_stays_put(any_stage):
    (cube,) = contacts.tower(any_stage, 1, side=2.0)
    assert record(any_stage, 2.0)[cube].wander() < 0.001 * 2.0


def with_origin_outside(stage):
    offset = Vector((3.0, 0.0, 0.0))  # 2 m beyond the face
    cube = contacts.tumbling_cube(stage, geometry=meshes.cube(2.0).moved(offset))
    cube.location -= cube.rotation_euler.to_matrix() @ offset
    return cube


def under_a_tiny_parent(stage):
    cube = contacts.tumbling_cube(stage, geometry=meshes.cube(200.0))
    cube.parent = stage.prop(None)
    cube.parent.scale = (0.01, 0.01, 0.01)
    cube.matrix_parent_inverse = Matrix()
    cube.location *= 100
    return cube


@pytest.mark.parametrize("build", [with_origin_outside, under_a_tiny_parent])
def test_the_motion_depends_only_on_the_surface(stage, build):
    cube = contacts.tumbling_cube(stage)
    plain = record(stage, 4.0)[cube].points()
    stage.clear()
    cube = build(stage)
    assert np.abs(record(stage, 4.0)[cube].points() - plain).max() < 0.005 * 2.0


@pytest.mark.parametrize("build", [contacts.tower, contacts.pyramid])
def test_a_stack_stands_for_20_seconds(stage, build):
    cubes = build(stage)
    paths = sample(stage, [0, 0.25, 0.5, 1, 2, 5, 10, 20])
    assert max(paths[cube].wander() for cube in cubes) < 0.02


def test_a_cube_bears_one_1000_times_heavier(any_stage):
    light, heavy = contacts.tower(any_stage, 2)
    heavy.collide.mass = 1000 * light.collide.mass
    assert record(any_stage, 3.0, per_frame=0.5)[heavy].wander() < 0.01


def test_crossed_planks_rest_without_sinking(any_stage):
    lower, upper = contacts.crossed_planks(any_stage)
    paths = sample(any_stage, [2.0, 3.0])
    assert paths[lower].positions == approx(np.array([[0, 0, 0.1]] * 2), abs=0.001)
    assert paths[upper].positions == approx(np.array([[0, 0, 0.3]] * 2), abs=0.001)


def test_an_edge_rests_on_edges(stage):
    beam = contacts.knife_edges(stage)
    assert sample(stage, [2.0, 3.0])[beam].positions[:, 2] == approx(0.1 * np.sqrt(2), abs=0.001)


def test_a_thin_board_stays_in_its_room_and_lies_flat(stage):
    board = contacts.board_in_a_room(stage)
    path = record(stage, 5.0)[board]
    assert np.abs(path.points() - (0, 0, 1.5)).max() < 1.5 + 0.001
    assert np.sort(path.points(-1)[:, 2]) == approx([0] * 4 + [0.002] * 4, abs=0.0002)


def test_a_chair_stands_on_its_four_legs(stage):
    chair = contacts.chair(stage)
    path = sample(stage, [3.0, 4.0])[chair]
    assert path.points(-1)[path.vertices[:, 2] < 1e-6, 2] == approx([0] * 16, abs=0.001)
    assert path.wander() == 0


def test_200_dominoes_stand_until_pushed_and_fall_in_order(stage):
    dominoes = contacts.dominoes(stage)
    paths = record(stage, 20.0, per_frame=0.5)
    tilts = np.array([paths[domino].tilts() for domino in dominoes])
    assert tilts[:, paths[dominoes[0]].times <= 1.0].max() < 0.1
    assert tilts[:, -1].min() > 45
    assert np.diff(np.argmax(tilts > 30, axis=1)).min() >= 0
