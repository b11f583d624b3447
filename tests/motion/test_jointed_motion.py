"""Joints, set up as a script would, against closed forms."""

import json
import math
import wave

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon import api
from collide_addon.scenes import joints, meshes, recording
from collide_addon.scenes.stage import FACING_X, FACING_Y, GRAVITY, Stage
from tests.host.support import key_linear, notes, reopen, select_only


def swing_angles(times):
    """Below level, of the library's pendulum, by Runge-Kutta steps of a millisecond or less."""
    rate = GRAVITY / (1.0 + 0.4 * joints.BOB_RADIUS**2)

    def slope(state):
        return np.array([state[1], rate * math.cos(state[0])])

    state, angles = np.zeros(2), [0.0]
    for span in np.diff(times):
        steps = math.ceil(span / 1e-3)
        for step in [span / steps] * steps:
            first = slope(state)
            second = slope(state + first * step / 2)
            third = slope(state + second * step / 2)
            state = (
                state + (first + 2 * second + 2 * third + slope(state + third * step)) * step / 6
            )
        angles.append(state[0])
    return np.array(angles)


def turns_about_z(path):
    return np.unwrap(np.arctan2(path.axes[:, 1, 0], path.axes[:, 0, 0]))


def test_a_pendulum_keeps_time_and_length_between_frames_too(any_stage):
    bob = joints.pendulum(any_stage)
    times = np.concatenate([[0], np.sort(np.random.default_rng(0).uniform(0, 10, 60))])
    order = np.random.default_rng(1).permutation(len(times))
    places = recording.sample(any_stage, times[order])[bob].positions[np.argsort(order)]
    angles = swing_angles(times)
    expected = np.column_stack([np.cos(angles), 0 * angles, -np.sin(angles)])
    assert np.linalg.norm(places - expected, axis=1).max() < 0.005
    assert np.linalg.norm(places, axis=1) == approx(1, abs=1e-3)


def test_a_heavy_ball_does_not_stretch_its_chain(stage):
    *links, ball = joints.ball_and_chain(stage)
    paths = recording.record(stage, 2.5)
    centres = np.stack([paths[link].positions for link in links])
    halves = 0.05 * np.stack([paths[link].axes[:, :, 2] for link in links])
    gaps = np.linalg.norm((centres + halves)[:-1] - (centres - halves)[1:], axis=2)
    assert gaps.sum(axis=0).max() < 0.001 * 2.0
    assert paths[ball].positions[24:, 2].max() > -0.02 * 2.2


def test_a_ball_strikes_a_door(stage):
    door, ball = joints.struck_door(stage, speed=4.0)
    paths = recording.record(stage, 0.25, per_frame=4)
    width, thickness, _ = joints.DOOR
    inertia = 10.0 * (width**2 / 3 + thickness**2 / 12)
    impulse = 2 * 4.0 / (1 / 2.0 + 0.8**2 / inertia)
    assert paths[ball].velocity(0.1)[1] == approx(4.0 - impulse / 2.0, abs=0.005 * 4.0)
    assert paths[door].spins()[-1, 2] == approx(impulse * 0.8 / inertia, rel=0.005)


def test_a_mass_on_a_spring(stage):
    box, rate = joints.spring(stage, stiffness=40.0), math.sqrt(40.0)
    path = recording.record(stage, 20 * math.tau / rate)[box]
    assert path.positions[:, 0] == approx(np.sin(rate * path.times) / rate, abs=0.02 / rate)


@pytest.mark.parametrize("sign", [1, -1])
def test_travel_is_the_seconds_and_right_handed_about_z(stage, sign):
    stage.weightless()
    wheel, box = (stage.body(meshes.cube(1.0), (x, 0, 0)) for x in (0, 5))
    drive = {"use_motor": True, "motor_speed": 2.0, "use_limit": True}
    stage.joint("HINGE", *(None, wheel)[::sign], min_angle=-0.1, max_angle=1.2, **drive)
    stage.joint("SLIDER", *(None, box)[::sign], (5, 0, 0), max_length=1.2, **drive)
    paths = recording.record(stage, 1.0)
    expected = sign * np.minimum(2.0 * paths[box].times, 1.2)
    assert turns_about_z(paths[wheel]) == approx(expected, abs=0.01)
    assert paths[box].positions[:, 2] == approx(expected, abs=0.01)


def test_a_motor_follows_its_keys_for_several_turns(stage):
    wheel = stage.body(meshes.cube(1.0))
    hinge = stage.joint("HINGE", None, wheel, use_motor=True, motor_mode="TARGET")
    key_linear(hinge, "collide.joint.target_angle", {1: 0.0, 37: 15.0, 49: 12.0})
    path = recording.record(stage, 2.5)[wheel]
    assert turns_about_z(path) == approx(np.interp(path.times, (0, 1.5, 2), (0, 15, 12)), abs=0.02)


def test_a_rope_lets_a_body_fall_until_it_is_taut(stage):
    ball = stage.body(meshes.ball(0.1), (0, 0, -1))
    stage.joint("DISTANCE", None, ball, use_limit=True, max_length=3)
    path = recording.record(stage, 1.5)[ball]
    assert -path.positions[:, 2] == approx(np.minimum(1 + GRAVITY * path.times**2 / 2, 3), abs=3e-3)


def test_gears_and_a_rack_move_as_their_teeth_would_make_them(stage):
    small, large, rack = joints.geared_rack(stage, rate=2.0)
    paths = recording.record(stage, 2.0)
    turns = turns_about_z(paths[small])
    assert turns[-1] == approx(4.0, rel=0.01)
    assert turns_about_z(paths[large]) - math.pi / 24 == approx(-turns / 2, abs=1e-3)
    assert paths[rack].positions[:, 1] == approx(-1.2 * turns / 2, abs=1e-3)
    assert not notes()


def test_a_body_hangs_from_an_animated_collider(stage):
    hook, box = stage.collider(meshes.cube(0.2)), stage.body(meshes.cube(0.2), (0, 0, -1))
    stage.animate(hook, "location", {0.0: (0, 0, 0), 1.0: (2, 0, 1)})
    stage.joint("BALL", hook, box)
    path = recording.record(stage, 2.0)[box]
    hooks = np.minimum(path.times, 1)[:, None] * (2, 0, 1)
    assert np.linalg.norm(path.positions - hooks, axis=1) == approx(1, abs=1e-3)


def hanging_weights(stage):
    """Of 2 kg, at 98% and at 102% of their joints' breaking force. The second falls on a floor."""
    stage.floor().location.z = -2
    weights = [stage.body(meshes.ball(0.2), (x, 0, -1), mass=2.0) for x in (0, 3)]
    for weight, share in zip(weights, (0.98, 1.02)):
        strength = {"use_break": True, "break_force": 2.0 * GRAVITY / share}
        stage.joint("BALL", None, weight, (weight.location.x, 0, 0), **strength)
    recording.prepare(stage, 1.0)
    return weights


def test_a_break_is_an_event_and_no_impact(stage):
    _, falling = hanging_weights(stage)
    (found,) = api.breaks()
    assert (found.joint.collide.joint.second, found.objects) == (falling, (None, falling))
    assert 1 <= found.frame < 3 and found.point[:] == approx((3, 0, 0), abs=1e-3)
    assert 2.0 * GRAVITY / 1.02 <= found.force <= 2.0 * GRAVITY * 1.001
    assert {impact.objects for impact in api.events()} == {(falling, stage.objects[0])}


def test_breaks_give_markers_and_rows_of_the_table(stage, tmp_path):
    _, falling = hanging_weights(stage)
    joint, settings = api.breaks()[0].joint.name, stage.scene.collide.impacts

    def exported(name):
        bpy.ops.collide.export_impacts(filepath=str(tmp_path / name))
        return (tmp_path / name).read_text(encoding="utf-8-sig")

    bpy.ops.collide.impact_markers()
    assert min(stage.scene.timeline_markers, key=lambda each: each.frame).name == f"{joint} breaks"
    bpy.ops.collide.impact_values()
    assert "collide_impact" in falling
    first, *others = json.loads(exported("all.json"))["impacts"]
    assert (first["joint"], first["objects"]) == (joint, [falling.name, ""])
    assert others and not any("joint" in row for row in others)
    settings.events = "BREAKS"
    header, row = exported("breaks.csv").splitlines()
    assert header.endswith('"joint"') and row.endswith(f'"{joint}"')
    settings.events = "IMPACTS"
    assert "joint" not in exported("impacts.csv")


@pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="this Blender has no sound")
def test_a_break_has_a_sound_of_its_own(stage, tmp_path):
    hanging_weights(stage)
    for name in ("sound", "break_sound"):
        with wave.open(str(tmp_path / f"{name}.wav"), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(bytes(1600))
        setattr(stage.scene.collide.impacts, name, str(tmp_path / f"{name}.wav"))
    bpy.ops.collide.impact_sounds()
    editor = stage.scene.sequence_editor
    snap, thud, *_ = editor.strips if hasattr(editor, "strips") else editor.sequences
    assert (snap.sound.name, snap.volume, thud.sound.name) == ("break_sound.wav", 1, "sound.wav")


def test_a_bake_and_a_reopened_file_show_what_the_preview_did(stage, tmp_path):
    bob = joints.pendulum(stage)
    stage.objects[-1].parent = bob  # the pivot is read from the start, baked or not
    stage.objects[-1].location.x = -1
    times = np.arange(0, 97) / 48
    preview = recording.sample(stage, times)[bob].positions
    assert preview[:, 2].min() == approx(-1, abs=0.01)
    bpy.ops.collide.bake()
    assert recording.sample(stage, times)[bob].positions == approx(preview, abs=2e-3)
    bpy.ops.collide.bake()
    name = bob.name
    scene, bob = reopen(tmp_path), bpy.data.objects[name]
    for _ in ("baked", "cleared"):
        scene.frame_set(30)
        assert bob.matrix_world.translation[:] == approx(preview[58], abs=1e-5)
        if bob.animation_data:
            bpy.ops.collide.clear_bake()


def test_settling_keeps_limits_springs_and_ropes_where_they_were():
    stage = Stage(fps=24)
    flap, sprung, tied = (stage.body(meshes.cube(0.2), (1, y, 0)) for y in (0, 2, 4))
    hinge = stage.joint("HINGE", None, flap, (0, 0, 0), FACING_Y, use_limit=True, min_angle=-0.5)
    stage.joint("SLIDER", None, sprung, (1, 2, 0), stiffness=50.0)
    stage.joint("DISTANCE", None, tied, (0, 4, 0), FACING_X, use_limit=True)
    select_only(flap, sprung, tied)
    bpy.ops.collide.settle()
    places = [(math.cos(0.5), 0, -math.sin(0.5)), (1, 2, -GRAVITY / 50), (0, 4, -1)]
    assert np.array([each.location for each in stage.bodies]) == approx(np.array(places), abs=2e-3)
    joint = hinge.collide.joint
    assert (joint.min_angle, joint.max_angle) == approx((0, math.pi / 4 + 0.5), abs=1e-3)
    assert max(path.wander() for path in recording.record(stage, 2.0).values()) < 4e-3
    assert not notes()


@pytest.mark.parametrize("pair", [0, 1])
@pytest.mark.parametrize("order", [1, -1])
def test_a_gear_breaks_by_the_force_on_its_teeth(stage, pair, order):
    """A force of 3 N on the rack reaches the stalled motor through both gears."""
    *_, rack = joints.geared_rack(stage, rate=0.0)
    stage.scene.use_gravity, stage.scene.gravity, stage.scene.frame_end = True, (0, 3, 0), 10
    gear = stage.objects[pair - 2].collide.joint
    gear.first, gear.second = (gear.first, gear.second)[::order]
    gear.use_break = True
    for share, count in ((0.97, 0), (1.03, 1)):
        gear.break_force = 3.0 * rack.collide.mass / share
        assert len(api.breaks()) == count
