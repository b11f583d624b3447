"""Settings that keys, drivers and NLA strips change while the simulation runs."""

import math

import numpy as np
import pytest

from collide_addon import api
from collide_addon.scenes import meshes
from collide_addon.scenes.recording import record
from collide_addon.scenes.stage import FACING_Y, GRAVITY

BALL, BOX = meshes.ball(0.25), meshes.cube(0.5)


def two_parabolas(times, switch, before=-GRAVITY, after=4.0):
    first, second = np.minimum(times, switch), np.maximum(times - switch, 0.0)
    return before * first * (first / 2 + second) + after * second**2 / 2


def key_gravity(stage, switch):
    down, up = ((0, 0, pull * stage.length) for pull in (-GRAVITY, 4.0))
    stage.key(stage.scene, "gravity", {0: down, switch: up})


def test_a_constant_key_on_gravity_gives_two_parabolas(any_stage):
    ball = any_stage.body(BALL)
    key_gravity(any_stage, 0.5)
    path = record(any_stage, 1.0, per_frame=2)[ball]
    assert path.positions[:, 2] == pytest.approx(two_parabolas(path.times, 0.5), abs=2e-6)


@pytest.mark.parametrize("frames", [0.1, 7.2, 7.3, 7.5, 7.9])
def test_a_key_between_frames_takes_effect_at_its_time(stage, frames):
    ball = stage.body(BALL)
    key_gravity(stage, frames / 24)
    path = record(stage, 1.0, per_frame=3)[ball]
    assert path.positions[:, 2] == pytest.approx(two_parabolas(path.times, frames / 24), abs=3e-4)


def test_gravity_in_a_stretched_nla_strip(stage):
    ball = stage.body(BALL)
    key_gravity(stage, 7 / 24)
    animation = stage.scene.animation_data
    animation.nla_tracks.new().strips.new("Gravity", 1, animation.action).scale = 1.5
    animation.action = None
    path = record(stage, 1.0)[ball]
    assert path.positions[:, 2] == pytest.approx(two_parabolas(path.times, 10.5 / 24), abs=3e-4)


def test_driven_gravity(stage):
    ball = stage.body(BALL)
    stage.scene.driver_add("gravity", 2).driver.expression = "4 if frame > 13 else -9.81"
    path = record(stage, 1.0)[ball]
    assert path.positions[:, 2] == pytest.approx(two_parabolas(path.times, 0.5), abs=2e-6)


def test_a_ramp_of_gravity_gives_a_cubic(stage):
    ball = stage.body(BALL)
    stage.key(stage.scene, "gravity", {0: (0, 0, 0), 1: (0, 0, -6)}, "LINEAR")
    path = record(stage, 1.0)[ball]
    assert path.positions[:, 2] == pytest.approx(-(path.times**3), abs=1e-3)


def test_turning_gravity_over_wakes_what_sleeps(stage):
    stage.floor()
    box = stage.body(BOX, (0, 0, 0.25))
    stage.key(stage.scene, "gravity", {0: (0, 0, -GRAVITY), 3: (0, 0, 2)})
    assert record(stage, 4.0)[box].positions[-1, 2] == pytest.approx(1.25, abs=1e-3)


def test_gravity_can_be_switched_on(stage):
    ball = stage.body(BALL)
    stage.key(stage.scene, "use_gravity", {0: False, 2: True})
    assert record(stage, 3.0)[ball].positions[-1, 2] == pytest.approx(-GRAVITY / 2, abs=1e-5)


def test_an_impact_uses_the_mass_of_its_time(any_stage):
    any_stage.weightless()
    any_stage.body(BALL, (-1.5, 0, 0), velocity=(1, 0, 0), bounce=1, friction=0)
    struck = any_stage.body(BALL, bounce=1, friction=0)
    any_stage.key(struck.collide, "mass", {0: 1, 0.5: 3, 1.5: 100})
    assert record(any_stage, 2.0)[struck].velocity()[0] == pytest.approx(0.5, rel=1e-4)


def test_keyed_density_sets_the_mass(stage):
    stage.weightless()
    stage.body(BALL, (-1.5, 0, 0), velocity=(1, 0, 0), bounce=1, friction=0)
    struck = stage.body(BOX, bounce=1, friction=0, use_density=True)
    stage.key(struck.collide, "density", {0: 1000, 0.5: 3 / 0.5**3})
    assert record(stage, 2.0)[struck].velocity()[0] == pytest.approx(0.5, rel=1e-4)


def test_each_bounce_has_the_bounce_of_its_time(stage):
    stage.floor()
    ball = stage.body(BALL, (0, 0, 1.25))
    stage.key(ball.collide, "bounce", {0: 1.0, 1: 0.5})
    record(stage, 2.0)
    speeds = [hit.speed for hit in api.events()[:3]]
    assert speeds == pytest.approx(math.sqrt(2 * GRAVITY) * np.array([1, 1, 0.5]), rel=1e-4)


def test_a_box_sleeping_on_a_slope_slides_when_the_slope_loses_its_friction(stage):
    slope = 0.3
    stage.scene.gravity = GRAVITY * np.array([math.sin(slope), 0, -math.cos(slope)])
    floor = stage.floor()
    box = stage.body(BOX, (0, 0, 0.25))
    stage.key(floor.collide, "friction", {0: 0.5, 3: 0.0})
    path = record(stage, 4.0)[box]
    assert abs(path.positions[72, 0]) < 1e-3
    assert path.positions[-1, 0] == pytest.approx(GRAVITY * math.sin(slope) / 2, rel=5e-3)


def test_damping_acts_from_its_key(stage):
    stage.weightless()
    ball = stage.body(BALL, velocity=(1, 0, 0))
    stage.key(ball.collide, "linear_damping", {0: 0, 1: 2})
    travel = record(stage, 2.0)[ball].positions[-1, 0]
    assert travel == pytest.approx(1 + (1 - math.exp(-2)) / 2, rel=2e-3)


@pytest.mark.parametrize("keyed", ["floor", "bottom"])
def test_a_sleeping_stack_falls_through_a_floor_that_leaves_its_group(stage, keyed):
    floor = stage.floor()
    boxes = [stage.body(BOX, (0, 0, 0.25 + 0.5 * level)) for level in range(3)]
    groups = [[index == chosen for index in range(20)] for chosen in (0, 1)]
    stage.key(
        (floor if keyed == "floor" else boxes[0]).collide, "groups", {0: groups[0], 3: groups[1]}
    )
    paths = record(stage, 4.5)
    assert paths[boxes[0]].positions[96, 2] == pytest.approx(0.25 - GRAVITY / 2, abs=2e-3)
    top = 1.25 - GRAVITY * 1.5**2 / 2 if keyed == "floor" else 0.75
    assert paths[boxes[2]].positions[-1, 2] == pytest.approx(top, abs=0.01)


def test_a_lock_holds_only_while_it_is_on(stage):
    ball = stage.body(BALL, velocity=(1, 0, 0))
    locked, free = (False, False, True), (False,) * 3
    stage.key(ball.collide, "lock_location", {0: free, 0.5: locked, 2: free})
    path = record(stage, 2.5)[ball]
    assert path.positions[48] == pytest.approx((2, 0, -GRAVITY / 8), abs=1e-5)
    assert path.positions[-1] == pytest.approx((2.5, 0, -GRAVITY / 4), abs=1e-5)


def test_a_stack_stays_put_when_its_load_turns_light(stage):
    stage.floor()
    boxes = [stage.body(BOX, (0, 0, 0.25 + 0.5 * level)) for level in range(3)]
    stage.key(boxes[-1].collide, "mass", {0: 500, 0.25: 0.01})
    assert max(path.wander() for path in record(stage, 1.0).values()) < 1e-3


def wheel(stage, **settings):
    stage.weightless()
    body = stage.body(BOX)
    return body, stage.joint("HINGE", None, body, **settings).collide.joint


def angle_of(path):
    return np.unwrap(np.arctan2(path.axes[:, 1, 0], path.axes[:, 0, 0]))


def test_a_motor_starts_and_reverses_at_its_keys(stage):
    body, joint = wheel(stage, motor_force=1e5)
    stage.key(joint, "use_motor", {0: False, 2: True})
    stage.key(joint, "motor_speed", {0: 2.0, 3: -1.0})
    assert angle_of(record(stage, 4.0)[body])[[48, 72, 96]] == pytest.approx([0, 2, 1], abs=0.01)


def test_a_motor_that_is_switched_on_goes_to_its_target(stage):
    body, joint = wheel(stage, motor_force=10, motor_mode="TARGET", target_angle=1.0)
    stage.key(joint, "use_motor", {0: False, 1: True, 3: False})
    assert angle_of(record(stage, 3.0)[body])[[24, 72]] == pytest.approx([0, 1], abs=0.01)


def test_a_winch_lets_a_load_down_by_its_keyed_limit(any_stage):
    load = any_stage.body(BOX, (0, 0, -1))
    joint = any_stage.joint("DISTANCE", None, load, use_limit=True).collide.joint
    lengths = {0: any_stage.length, 1.5: any_stage.length, 3: 2.5 * any_stage.length}
    any_stage.key(joint, "max_length", lengths, "BEZIER")
    assert record(any_stage, 3.5)[load].positions[-1, 2] == pytest.approx(-2.5, abs=2e-3)


def test_a_spring_sags_by_its_keyed_stiffness(stage):
    load = stage.body(BOX)
    joint = stage.joint("SLIDER", None, load, damping=20).collide.joint
    stage.key(joint, "stiffness", {0: 100, 3: 50})
    heights = record(stage, 7.0)[load].positions[[72, -1], 2]
    assert heights == pytest.approx([-GRAVITY / 100, -GRAVITY / 50], rel=0.02)


def test_a_joint_lets_go_and_takes_hold_again_where_its_body_is(stage):
    load = stage.body(BOX, (1, 0, 0))
    joint = stage.joint("FIXED", None, load).collide.joint
    stage.key(joint, "enabled", {0: True, 2: False, 2.5: True, 3: False})
    heights = record(stage, 3.5)[load].positions[[48, 60, 72, 84], 2]
    assert heights == pytest.approx(-GRAVITY / 8 * np.array([0, 1, 1, 2]), abs=1e-3)
    assert api.breaks() == []


def test_a_joint_breaks_when_its_keyed_strength_falls_below_its_load(stage):
    load = stage.body(BOX, (0, 0, -1))
    joint = stage.joint("HINGE", None, load, turn=FACING_Y, use_break=True).collide.joint
    stage.key(joint, "break_force", {0: 4 * GRAVITY, 4: 0.0}, "LINEAR")
    record(stage, 4.0)
    assert [each.frame for each in api.breaks()] == pytest.approx([stage.frame_at(3)], abs=1)
