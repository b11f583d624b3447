"""A keyed time scale changes when things are shown, and nothing else."""

import math

import bpy
import numpy as np
import pytest

from collide_addon import api
from collide_addon.scenes import meshes, piles
from collide_addon.scenes.recording import record, sample
from collide_addon.scenes.stage import GRAVITY

BALL, BOX = meshes.ball(0.25), meshes.cube(0.5)
FIRST_FALL = math.sqrt(2 / GRAVITY)


def slow_down(stage, keys, interpolation="LINEAR"):
    stage.key(stage.scene.collide, "time_scale", keys, interpolation)


def elastic_ball(stage):
    stage.floor()
    return stage.body(BALL, (0, 0, 1.25), bounce=1.0, friction=0.0)


def bouncing(simulated):
    from_apex = (simulated + FIRST_FALL) % (2 * FIRST_FALL) - FIRST_FALL
    return 1.25 - GRAVITY * from_apex**2 / 2


def test_a_ramp_shows_the_integral_of_the_time_scale(any_stage):
    ball = elastic_ball(any_stage)
    slow_down(any_stage, {0: 2.0, 1: 0.0})
    path = record(any_stage, 1.5)[ball]
    shown = np.minimum(path.times, 1.0)
    assert path.positions[:, 2] == pytest.approx(bouncing(2 * shown - shown**2), abs=1e-4)


def test_time_stops_and_goes_on(stage):
    ball = elastic_ball(stage)
    slow_down(stage, {0: 1.0, 0.3: 0.0, 1.3: 1.0}, "CONSTANT")
    path = record(stage, 2.0, per_frame=2)[ball]
    simulated = path.times - np.clip(path.times - 0.3, 0.0, 1.0)
    assert path.positions[:, 2] == pytest.approx(bouncing(simulated), abs=2e-4)
    assert api.events()[0].frame == pytest.approx(stage.frame_at(1 + FIRST_FALL), abs=1e-3)


def test_time_that_never_starts_leaves_bodies_where_they_are(stage):
    ball = elastic_ball(stage)
    stage.scene.collide.time_scale = 0.0
    assert record(stage, 1.0)[ball].wander() < 1e-12
    assert api.events() == []


def test_one_percent_shows_the_true_bounce(stage):
    ball = elastic_ball(stage)
    slow_down(stage, {0: 1.0, 10 / 24: 0.01}, "CONSTANT")
    path = record(stage, 6.0)[ball]
    simulated = path.times - 0.99 * np.maximum(path.times - 10 / 24, 0.0)
    assert path.positions[:, 2] == pytest.approx(bouncing(simulated), abs=1e-5)
    assert len(api.events()) == 1


@pytest.mark.parametrize("count", [12, 100])
def test_the_same_pile_ends_the_same(stage, count):
    piles.pit(stage, meshes.cube(0.7), count)
    plain = sample(stage, [2.0])
    # These ramps lose a second, and win half of it back.
    slow_down(stage, {0.5: 1.0, 1.0: 0.0, 1.5: 0.0, 2.0: 1.0, 2.25: 3.0, 2.5: 1.0})
    slowed = sample(stage, [2.5])
    for body, path in plain.items():
        assert slowed[body].points() == pytest.approx(path.points(), abs=1e-5)


def test_a_start_frame_is_a_frame_of_the_scene(stage):
    ball = stage.body(BALL, start_frame=11)
    stage.scene.collide.time_scale = 0.37
    path = record(stage, 1.0)[ball]
    fallen = 0.37 * np.maximum(path.times - 10 / 24, 0.0)
    assert path.positions[:, 2] == pytest.approx(-GRAVITY * fallen**2 / 2, abs=1e-6)


@pytest.mark.parametrize("scale", [0.01, 0.3, 3.0])
def test_a_collider_keeps_to_the_scenes_frames(stage, scale):
    stage.weightless()
    ball = stage.body(BALL, bounce=1.0, friction=0.0)
    stage.animate(stage.collider(BOX), "location", {0.5: (-1, 0, 0), 1.5: (0, 0, 0)})
    slow_down(stage, {0: 1.0, 0.25: scale})
    path = record(stage, 2.0)[ball]
    assert path.positions[:, 0] == pytest.approx(2 * np.maximum(path.times - 1, 0), abs=1e-3)


def test_a_keyed_setting_changes_at_its_frame_in_slow_motion(stage):
    ball = stage.body(BALL)
    stage.scene.collide.time_scale = 0.1
    stage.key(stage.scene, "use_gravity", {0: True, 0.5: False})
    path = record(stage, 1.0)[ball]
    pulled = 0.1 * np.minimum(path.times, 0.5)
    assert path.positions[:, 2] == pytest.approx(
        -GRAVITY * pulled * (0.1 * path.times - pulled / 2), abs=1e-7
    )


def test_a_bake_of_bullet_time_plays_as_the_preview(stage):
    elastic_ball(stage)
    stage.body(BOX, (2, 0, 1), (0.3, 0.2, 0), spin=(3, 0, 1))
    slow_down(stage, {0.3: 1.0, 0.5: 0.02, 1.5: 0.0, 2.0: 2.0}, "BEZIER")
    previewed = record(stage, 2.5, per_frame=2)
    bpy.ops.collide.bake()
    for body, path in record(stage, 2.5, per_frame=2).items():
        assert path.points()[::2] == pytest.approx(previewed[body].points()[::2], abs=1e-5)
        assert path.points() == pytest.approx(previewed[body].points(), abs=5e-3)
