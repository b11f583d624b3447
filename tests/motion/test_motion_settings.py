"""What each setting does to the motion, and how bodies start and stop."""

import math

import numpy as np
import pytest
from pytest import approx

from collide_addon import api
from collide_addon.scenes import bounces, contacts, meshes, piles
from collide_addon.scenes.recording import record, sample
from collide_addon.scenes.stage import GRAVITY


def join_groups(body, *groups):
    body.collide.groups = [group in groups for group in range(len(body.collide.groups))]


@pytest.mark.parametrize(("groups", "velocity"), [((1,), 2.0), ((0, 1), -1.0)])
def test_bodies_meet_only_if_they_share_a_group(stage, groups, velocity):
    left, right = bounces.head_on(stage)
    join_groups(right, *groups)
    assert record(stage, 0.75)[left].velocity() == approx([velocity, 0, 0], abs=0.002)


def test_locks_keep_a_scene_flat(stage):
    stage.floor()
    for body in piles.jumble(stage, seed=1, count=12):
        body.collide.lock_location = (False, True, False)
        body.collide.lock_rotation = (True, False, True)
    for path in record(stage, 2.0).values():
        assert np.ptp(path.positions[:, 2]) > 0.5
        assert np.ptp(path.points()[..., 1], axis=0).max() < 1e-4


def test_a_body_locked_on_every_axis_is_a_fixed_wall(stage):
    left, right = bounces.head_on(stage, speeds=(2.0, 0.0))
    right.collide.lock_location = (True, True, True)
    paths = record(stage, 1.0)
    assert paths[left].velocity() == approx([-2, 0, 0], abs=0.002)
    assert paths[right].wander() < 1e-6


@pytest.mark.parametrize("time_scale", [0.25, 2.0])
def test_the_time_scale_stretches_the_same_motion(stage, time_scale):
    stage.scene.collide.time_scale = time_scale
    ball = bounces.drop(stage, bounce=0.5)
    apex = 1.5 * math.sqrt(2 / GRAVITY) / time_scale
    assert sample(stage, [apex])[ball].positions[0, 2] - 0.1 == approx(0.25, rel=0.005)
    assert api.events(stage.scene)[0].frame == approx(stage.frame_at(apex / 1.5), abs=0.024)


def test_damping_slows_a_body_exponentially(any_stage):
    any_stage.weightless()
    motion = {"velocity": (2, 0, 0), "spin": (0, 0, 3)}
    ball = any_stage.body(bounces.BALL, linear_damping=1.0, angular_damping=2.0, **motion)
    path = sample(any_stage, [1.0])[ball]
    assert path.positions[0, 0] == approx(2 * (1 - math.exp(-1)), rel=0.01)
    angle = math.atan2(path.axes[0, 1, 0], path.axes[0, 0, 0])
    assert angle == approx(3 / 2 * (1 - math.exp(-2)), rel=0.01)


def test_mass_can_come_from_density(stage):
    small, large = bounces.head_on(stage, meshes.cube(0.1), speeds=(2.0, 0.0))
    large.scale = (2, 2, 2)
    large.collide.use_density, large.collide.density = True, 500.0  # 4 kg
    paths = record(stage, 1.0)
    assert paths[small].velocity() == approx([-1.2, 0, 0], abs=0.002)
    assert paths[large].velocity() == approx([0.8, 0, 0], abs=0.002)


@pytest.mark.parametrize(
    ("geometry", "settings", "centre"),
    [
        (meshes.cube(1.0).moved((2.0, 0.0, 1.0)), {}, (2, 0, 1)),
        # An open tube with a bottom: a wall of area 2 pi centred at z = 0.5, and a disc of pi.
        (meshes.cup(1.0, 1.0, 1.0), {}, (0, 0, 1 / 3)),
        (meshes.cube(1.0), {"use_custom_centre": True, "centre_of_mass": (0.3, 0, 0)}, (0.3, 0, 0)),
    ],
    ids=["origin outside", "open mesh", "override"],
)
def test_a_free_body_spins_about_its_centre_of_mass(stage, geometry, settings, centre):
    stage.weightless()
    body = stage.body(geometry, spin=(0, 3, 0), **settings)
    path = record(stage, 1.0)[body]
    assert path.wander() > 1.0
    assert np.abs(path.positions + path.axes @ centre - centre).max() < 0.005


def test_a_sleeping_body_wakes_when_hit(stage):
    stage.floor()
    sleeper = stage.body(bounces.BALL, (0, 0, 0.1), **bounces.ELASTIC)
    stage.body(bounces.BALL, (-4.2, 0, 0.1), velocity=(1, 0, 0), **bounces.ELASTIC)
    path = sample(stage, [3.0, 3.9, 5.0])[sleeper]
    assert np.array_equal(path.positions[0], path.positions[1])
    assert path.positions[2] == approx([1, 0, 0.1], abs=0.005)


def test_a_sleeping_body_falls_when_its_support_goes(stage):
    shelf = stage.collider(meshes.box(2.0, 2.0, 0.2), (0, 0, -0.1))
    stage.animate(shelf, "location", {3.0: (0, 0, -0.1), 3.5: (0, 0, -20)})
    cube = stage.body(meshes.cube(1.0), (0, 0, 0.5))
    assert 0.5 - sample(stage, [4.0])[cube].positions[0, 2] == approx(GRAVITY / 2, rel=0.01)


def test_a_slow_weightless_body_never_falls_asleep(stage):
    stage.weightless()
    cube = stage.body(meshes.cube(2.0), velocity=(0.002, 0, 0))
    assert sample(stage, [10.0])[cube].positions[0, 0] == approx(0.02, rel=0.001)


@pytest.mark.parametrize("geometry", [meshes.ball(0.5), meshes.cube(1.0)], ids=["balls", "cubes"])
def test_overlapping_bodies_ease_apart(any_stage, geometry):
    any_stage.floor()
    left, right = (any_stage.body(geometry, (x, 0, 0.5), bounce=1.0) for x in (-0.35, 0.35))
    paths = record(any_stage, 2.0)
    distances = paths[right].positions[:, 0] - paths[left].positions[:, 0]
    assert 0.99 < distances[-1] < 1.5
    assert paths[left].positions[:, 2].max() < 0.55


def test_a_body_half_sunk_in_the_floor_rises_without_a_jump(stage):
    stage.floor()
    cube = stage.body(meshes.cube(2.0), (0, 0, 0.3))
    heights = record(stage, 3.0)[cube].positions[:, 2]
    assert heights[-1] == approx(1.0, abs=0.01)
    assert heights.max() < 1.05


@pytest.mark.parametrize("geometry", [meshes.ball(0.5), meshes.cube(1.0)], ids=["balls", "cubes"])
def test_bodies_that_start_touching_do_not_jump(any_stage, geometry):
    any_stage.floor()
    for x in range(3):
        any_stage.body(geometry, (x, 0, 0.5), bounce=1.0)
    assert max(path.wander() for path in record(any_stage, 1.0).values()) < 0.001


def test_a_rounded_body_set_on_the_floor_does_not_jump(stage):
    """Its spheres stick out of its surface, so they start inside the floor."""
    ring = bounces.drop(stage, meshes.torus(1.0, 0.25), height=0.0, bounce=1.0)
    assert record(stage, 1.0)[ring].wander() < 0.01 * 2.5


@pytest.mark.parametrize("quality", [0.5, 4.0])
def test_quality_leaves_exact_results_alone(stage, quality):
    stage.scene.collide.quality = quality
    ball = contacts.rolling_ball(stage, speed=3.0, spin=(0, 0, 0))
    assert record(stage, 1.0)[ball].velocity()[0] == approx(3 * 5 / 7, rel=0.01)
