"""Holes and hollows that work with no decomposition."""

import numpy as np
import pytest
from pytest import approx

from collide_addon.scenes import contacts, meshes, piles
from collide_addon.scenes.recording import record, sample
from collide_addon.scenes.stage import FACING_X, FACING_Y


def assert_chain_holds(stage, **settings):
    anchor, *links = contacts.chain(stage, **settings)
    paths = record(stage, 4.0, per_frame=6 / stage.fps)
    axes = [np.array(anchor.matrix_world.to_3x3())[None], *(paths[link].axes for link in links)]
    centres = [np.zeros((1, 3)), *(paths[link].positions for link in links)]
    angles = np.linspace(0, 2 * np.pi, 256)
    circle = contacts.LINK_RADIUS * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    for upper, lower in zip(range(10), range(1, 11)):
        # The lower link's centre line in the upper link's frame, where distances have a formula.
        offset = centres[lower] - centres[upper]
        points = (circle @ np.swapaxes(axes[lower], 1, 2) + offset[:, None]) @ axes[upper]
        radial = np.hypot(points[..., 0], points[..., 1]) - contacts.LINK_RADIUS
        assert np.hypot(radial, points[..., 2]).min() > 0.9 * contacts.LINK_THICKNESS
        assert np.linalg.norm(offset, axis=1).max() < 2 * contacts.LINK_RADIUS


def test_a_hanging_chain_holds(any_stage):
    assert_chain_holds(any_stage)


@pytest.mark.parametrize("shape", ["MESH", "SPHERES"])
def test_a_hanging_chain_holds_with_either_shape(stage, shape):
    assert_chain_holds(stage, shape=shape)


def test_600_rings_stay_in_a_tube_and_come_to_rest(stage):
    piles.rings_in_a_tube(stage)
    paths = sample(stage, [9.5, 9.75, 10.0]).values()
    points = np.concatenate([path.points(-1) for path in paths])
    assert np.hypot(points[:, 0], points[:, 1]).max() < piles.TUBE_RADIUS + 0.006
    assert points[:, 2].min() > -0.006  # a tenth of a ring's thickness
    assert max(path.wander() for path in paths) < 0.001


def test_balls_stay_in_a_dynamic_cup_and_spill_when_it_tips(stage):
    cup, balls = contacts.cup_of_balls(stage)
    paths = sample(stage, [3.0, 9.0])

    def balls_inside(moment):
        places = np.array([paths[ball].positions[moment] for ball in balls])
        x, y, z = ((places - paths[cup].positions[moment]) @ paths[cup].axes[moment]).T
        return np.sum((z > 0) & (z < 1) & (np.hypot(x, y) < 0.3 + 0.15 * z))

    assert paths[cup].tilts()[0] < 1 and balls_inside(0) == len(balls)
    assert paths[cup].tilts()[1] > 80 and balls_inside(1) < len(balls) / 2


@pytest.mark.parametrize("wall", [0.05, 0.0], ids=["solid", "open"])
def test_one_dynamic_cup_nests_in_another(stage, wall):
    stage.floor()
    stage.body(meshes.cup(0.6, 0.8, 1.0, wall), shape="MESH")
    inner = stage.body(meshes.cup(0.3, 0.4, 0.5, wall), (0.1, 0.0, 1.2), shape="MESH", bounce=0.0)
    path = sample(stage, [3.0, 3.5])[inner]
    assert path.positions[:, 2] == approx(wall, abs=0.003)
    assert path.tilts().max() < 0.5


def test_linked_mesh_rings_pulled_apart_at_200_m_s_rebound(stage):
    stage.weightless()
    ring, settings = meshes.torus(0.5, 0.05), {"shape": "MESH", "bounce": 1.0, "friction": 0.0}
    upper = stage.body(ring, (0, 0, 0.25), FACING_X, velocity=(0, 0, 100), **settings)
    lower = stage.body(ring, (0, 0, -0.25), FACING_Y, velocity=(0, 0, -100), **settings)
    paths = record(stage, 0.125)
    assert np.linalg.norm(paths[upper].positions - paths[lower].positions, axis=1).max() < 0.91
