"""What `api.events` reports."""

import math

import pytest
from pytest import approx

from collide_addon import api
from collide_addon.scenes import bounces, contacts
from collide_addon.scenes.recording import prepare
from collide_addon.scenes.stage import GRAVITY


def test_a_dropped_balls_impacts_come_at_their_exact_times(any_stage):
    bounces.drop(any_stage, bounce=0.5)
    prepare(any_stage, 2.0)
    times = [(event.frame - 1) / any_stage.fps for event in api.events(any_stage.scene)]
    assert times[:3] == approx([0.452, 0.903, 1.129], abs=0.001)
    assert times == sorted(times)
    assert times[-1] < 3 * math.sqrt(2 / GRAVITY) + 0.001  # the sum of all the flights


def test_an_impact_tells_who_where_and_how_hard(stage):
    ball = bounces.drop(stage, bounce=0.5, mass=2.0)
    prepare(stage, 1.0)
    first = api.events(stage.scene)[0]
    speed = math.sqrt(2 * GRAVITY)
    assert set(first.objects) == {ball, stage.objects[0]}
    assert tuple(first.point) == approx((0, 0, 0), abs=1e-3)
    assert tuple(first.normal) == approx((0, 0, 1), abs=1e-5)
    assert first.speed == approx(speed, rel=0.001)
    assert first.impulse == approx(2.0 * 1.5 * speed, rel=0.001)


@pytest.mark.parametrize("build", [contacts.tower, contacts.rolling_ball, contacts.slope])
def test_resting_rolling_and_sliding_are_silent(stage, build):
    build(stage)
    prepare(stage, 3.0)
    assert not api.events(stage.scene)
