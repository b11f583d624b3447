"""Boxes in lanes, against brute force over their triangles."""

import numpy as np
import pytest
from pytest import approx

from collide_addon.engine.maths.lanes import LANES
from collide_addon.engine.maths.rotations import to_matrices
from collide_addon.engine.piles.cuboid_pairs import new_cuboid_scratch
from collide_addon.engine.piles.cuboid_points import find_points
from collide_addon.scenes import meshes
from tests.engine.worlds import distances_to_surface, gap, place, random_rotation, surface

GAP = 2e-3
UPRIGHT = np.array([1.0, 0, 0, 0])


def all_but_touching(random):
    """Two boxes of any sides and turns, brought together along a line."""
    shapes = [surface(meshes.box(*random.uniform(0.4, 1.5, 3))) for _ in range(2)]
    turns, offset = [random_rotation(random) for _ in range(2)], random.normal(size=3)
    way, offset = offset / np.linalg.norm(offset), 3 * offset / np.linalg.norm(offset)
    while (apart := gap(shapes[0], (turns[0], offset), shapes[1], (turns[1], 0))) > 1.01 * GAP:
        offset -= way * (apart - GAP)
    return shapes, turns, offset


def points_of(pairs):
    """Their places and gaps, as (pairs, 4), and their normals."""
    batch, corners, points, *_ = new_cuboid_scratch()
    for lane, (shapes, turns, offset) in enumerate(pairs):
        for name, shape, turn in zip(("first", "second"), shapes, turns):
            box = batch[name]
            for axis, row, own in zip("xyz", to_matrices(turn), np.eye(3)):
                box["basis"][axis][0, :, lane], box["axes"][axis][0, :, lane] = row, own
            box["half"][0, :, lane] = shape.vertices.max(axis=0)
        batch["offset"][0, :, lane], batch["scale_length"] = offset, 0.7
    with np.errstate(all="ignore"):
        find_points(batch[0], corners, points, 0.02)
    return points["place"].transpose(2, 0, 1), points["gap"].T, batch["normal"][0].T


@pytest.mark.parametrize("seed", range(3))
def test_the_first_point_is_where_two_boxes_are_nearest(seed):
    random = np.random.default_rng(seed)
    pairs = [all_but_touching(random) for _ in range(LANES)]
    for (shapes, turns, offset), places, gaps, normal in zip(pairs, *points_of(pairs)):
        assert 0.7 * GAP < gaps[0] < 1.02 * GAP
        assert normal @ offset > 0
        for shape, turn, position in zip(shapes, turns, (offset, 0)):
            triangles = place(shape.vertices, turn, position)[shape.triangles]
            assert distances_to_surface(places[:1].astype(float), triangles) < 3 * GAP


def test_a_box_that_overhangs_another_rests_on_the_four_corners_that_they_share():
    cubes = [surface(meshes.cube(1.0))] * 2
    places, gaps, normals = points_of([(cubes, (UPRIGHT, UPRIGHT), (0.3, -0.2, 1.0))])
    shared = [(x, y, 0.5) for x in (-0.2, 0.5) for y in (-0.5, 0.3)]
    assert np.array(sorted(places[0].round(3).tolist())) == approx(np.array(shared), abs=1e-3)
    assert gaps[0] == approx(0, abs=1e-6)
    assert normals[0] == approx([0, 0, 1])
