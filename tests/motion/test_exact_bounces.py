"""Impacts with textbook answers, at default settings."""

import math

import numpy as np
import pytest
from pytest import approx

from collide_addon import api
from collide_addon.scenes import bounces, meshes
from collide_addon.scenes.recording import record, sample
from collide_addon.scenes.stage import GRAVITY

BALL, CUBE = bounces.BALL, meshes.cube(0.2)
ball_and_cube = pytest.mark.parametrize("geometry", [BALL, CUBE], ids=["ball", "cube"])


def fall_time(height):
    return math.sqrt(2 * height / GRAVITY)


def apex_times(height, bounce, count):
    rises = fall_time(height) * bounce ** np.arange(1, count + 1)
    return fall_time(height) + 2 * np.cumsum(rises) - rises


def along_x(speed, within):
    return approx([speed, 0, 0], abs=within)


def test_an_elastic_ball_keeps_its_height_for_100_bounces(any_stage):
    ball = bounces.drop(any_stage, height=0.25, bounce=1.0)
    path = sample(any_stage, apex_times(0.25, 1.0, 100)[[0, 49, 99]])[ball]
    assert path.positions[:, 2] - 0.1 == approx(0.25, rel=0.001)


@pytest.mark.parametrize(
    ("radius", "height", "bounce"),
    [(0.1, 1.0, 0.5), (0.5, 2.03, 0.8), (0.008, 0.2, 0.7)],
    ids=["ball", "large ball", "marble"],
)
def test_apexes_shrink_by_the_bounce_squared_and_end_in_rest(any_stage, radius, height, bounce):
    ball = bounces.drop(any_stage, meshes.ball(radius), height, bounce=bounce)
    count = int(math.log(0.01) / math.log(bounce**2))  # down to a hundredth of the drop
    over = fall_time(height) * (1 + bounce) / (1 - bounce)
    path = sample(any_stage, [*apex_times(height, bounce, count), over + 1.0, over + 1.3])[ball]
    apexes = height * bounce ** (2 * np.arange(1, count + 1))
    assert path.positions[:count, 2] - radius == approx(apexes, rel=0.005)
    assert path.positions[-1, 2] == approx(radius, rel=0.005)
    assert path.positions[-1] == approx(path.positions[-2], abs=1e-5 * radius)


@pytest.mark.parametrize("phase", [0.0, 0.001, 0.25, 0.5, 0.8, 0.999])
def test_the_apex_is_right_wherever_the_impact_falls_in_the_frame(stage, phase):
    height = GRAVITY / 2 * ((10 + phase) / 24) ** 2
    ball = bounces.drop(stage, height=height, bounce=0.8)
    path = sample(stage, apex_times(height, 0.8, 2))[ball]
    assert path.positions[:, 2] - 0.1 == approx([height * 0.8**2, height * 0.8**4], rel=0.005)


@pytest.mark.parametrize("bounce", [1.0, 0.7])
def test_a_cube_dropped_flat_bounces_exactly(any_stage, bounce):
    cube = bounces.drop(any_stage, CUBE, bounce=bounce)
    path = sample(any_stage, apex_times(1.0, bounce, 3))[cube]
    assert path.positions[:, 2] - 0.1 == approx(bounce ** np.array([2, 4, 6]), rel=0.005)


@pytest.mark.parametrize("response", ["SPHERE", "AABB"])
def test_a_default_collider_leaves_the_bounce_to_the_body(stage, response):
    stage.scene.collide.response = response
    lively = bounces.drop(stage, bounce=0.8)
    dead = stage.body(BALL, (1.0, 0.0, 1.1), bounce=0.0)
    paths = sample(stage, [fall_time(1.0) + 0.02, *apex_times(1.0, 0.8, 1)])
    assert paths[lively].positions[1, 2] - 0.1 == approx(0.64, rel=0.005)
    assert paths[dead].positions[:, 2] == approx(0.1, rel=0.005)


@pytest.mark.parametrize(
    ("geometry", "masses", "bounce"),
    [(BALL, (1, 1), 1.0), (BALL, (1, 50), 0.6), (BALL, (7, 0.2), 0.0), (CUBE, (3, 1), 0.8)],
    ids=["equal", "light into heavy", "dead", "cubes"],
)
def test_a_head_on_pair_leaves_at_textbook_velocities(any_stage, geometry, masses, bounce):
    speeds = np.array([2.0, -1.0])
    pair = bounces.head_on(any_stage, geometry, masses, speeds, bounce)
    paths = record(any_stage, 0.75)
    common = np.average(speeds, weights=masses)
    for body, speed in zip(pair, common - bounce * (speeds - common)):
        assert paths[body].velocity() == along_x(speed, 0.001 * abs(speed))
    momentum = sum(mass * paths[body].velocity()[0] for mass, body in zip(masses, pair))
    assert momentum == approx(speeds @ masses, rel=0.001)


@pytest.mark.parametrize("swinging", [1, 2, 3, 4])
def test_as_many_balls_leave_the_cradle_as_came_in(any_stage, swinging):
    balls = bounces.cradle(any_stage, swinging)
    paths = record(any_stage, 0.75)
    for place, ball in enumerate(balls):
        assert paths[ball].velocity() == along_x(float(place >= 5 - swinging), 0.005)


def test_a_ball_splits_two_touching_ones_symmetrically(any_stage):
    striker, left, right = bounces.split(any_stage)
    paths = record(any_stage, 0.75)
    speed = 2 * math.sqrt(3) / 5
    assert paths[striker].velocity() == along_x(-0.2, 0.005 * 0.2)
    for ball, side in ((left, 1), (right, -1)):
        expected = speed * np.array([math.sqrt(3) / 2, side / 2, 0])
        assert np.linalg.norm(paths[ball].velocity() - expected) < 0.005 * speed


def test_a_30_degree_cut(any_stage):
    balls = bounces.cut(any_stage)
    paths = record(any_stage, 0.75)
    cue, struck = (paths[ball].velocity() for ball in balls)
    speeds = np.linalg.norm([cue, struck], axis=1)
    assert speeds == approx([0.5, math.sqrt(3) / 2], rel=0.005)
    assert math.degrees(math.acos(cue @ struck / speeds.prod())) == approx(90, rel=0.005)


def test_a_mass_ratio_of_100_gives_31_impacts(any_stage):
    bounces.galperin(any_stage)
    sample(any_stage, [6.0])
    assert len(api.events(any_stage.scene)) == 31


@ball_and_cube
@pytest.mark.parametrize("thickness", [0.01, 0.0], ids=["wall", "plane"])
def test_a_bullet_rebounds_from_a_thin_wall(any_stage, geometry, thickness):
    bullet = bounces.bullet(any_stage, geometry, thickness)
    assert record(any_stage, 0.25)[bullet].velocity(over=0.1) == along_x(-200, 0.005 * 200)


@ball_and_cube
def test_two_bullets_rebound_from_each_other(any_stage, geometry):
    left, right = bounces.head_on(any_stage, geometry, speeds=(200.0, -200.0))
    paths = record(any_stage, 0.25)
    assert paths[left].velocity(over=0.1) == along_x(-200, 0.005 * 200)
    assert paths[right].velocity(over=0.1) == along_x(200, 0.005 * 200)


@pytest.mark.parametrize("shape", ["MESH", "SPHERES"])
def test_a_concave_bullet_stays_on_its_side_of_a_plane(stage, shape):
    monkey = bounces.bullet(stage, meshes.suzanne(0.2), 0.0)
    monkey.collide.shape = shape
    assert record(stage, 0.25)[monkey].points()[..., 0].max() < 0.002


@pytest.mark.parametrize("shape", ["AUTO", "SPHERES"])
def test_a_fast_spinning_rod_never_passes_through_a_wall(any_stage, shape):
    rod = bounces.propeller(any_stage, shape=shape)
    assert record(any_stage, 0.5)[rod].points()[..., 0].max() < 0.005  # the wall's far face
    # It reaches the wall after turning through asin(0.8), long before the first frame ends.
    assert api.events(any_stage.scene)[0].frame < any_stage.frame_at(math.asin(0.8) / 100)


def test_a_rod_struck_at_its_tip_goes_on_at_half_speed(any_stage):
    rod = bounces.rod_on_a_peg(any_stage)
    path = record(any_stage, 0.5)[rod]
    assert path.velocity() == approx([0, 0, -0.5], abs=0.02 * 0.5)
    assert path.spins()[-1] == approx([0, -1.5, 0], abs=0.02 * 1.5)  # 3v/L


def test_under_aabb_an_off_centre_hit_leaves_spin_alone(stage):
    stage.scene.collide.response = "AABB"
    rod = bounces.rod_on_a_peg(stage)
    path = record(stage, 0.5)[rod]
    assert path.velocity() == approx([0, 0, 1], abs=0.005)
    assert np.abs(path.spins()).max() < 1e-4
