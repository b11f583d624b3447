"""Once a body is let go, nothing of its own animation may pull it off its path, baked or not."""

import bpy
import numpy as np
import pytest

from collide_addon.host.blender import actions
from collide_addon.host.overrides.bake_record import POSE_CHANNELS
from collide_addon.host.overrides.drivers import drivers_of
from tests.host.support import (
    VELOCITY,
    assert_same,
    at,
    description,
    drifted,
    drifter,
    drive,
    empty,
    key_linear,
    notes,
    push_down,
    reopen,
)

RELEASE = 7
FRAMES = (25, 8, 40, 13.5)


def held(cube, *keyed, driven=()):
    grip = cube.constraints.new("COPY_LOCATION")
    grip.target, grip.influence = empty(location=(0, 0, 3)), 0.75
    for path in keyed:
        grip.keyframe_insert(path, frame=1)
    for path in driven:
        drive(grip, path, "0" if path == "mute" else "1")
    return grip


def in_a_strip(prepare, solo=False):
    def push(cube):
        prepare(cube)
        push_down(cube).is_solo = solo

    return push


def switched_on_later(cube):
    grip = held(cube)
    for frame, grip.enabled in ((20, True), (1, False)):
        grip.keyframe_insert("enabled", frame=frame)


def in_mode(mode, path, index):
    def prepare(cube):
        cube.rotation_mode = mode
        drive(cube, path, "0.5 + max(frame - 9, 0) / 10", index)

    return prepare


def driven_later(path, muted=False):
    def prepare(cube):
        drive(cube, path, "max(frame - 9, 0) / 10", 2).mute = muted

    return prepare


def keyed_later(path):
    return lambda cube: key_linear(cube, path, {9: (0, 0, 1), 30: (1, 2, 3)})


def under_a_scaled_mover(prepare):
    def both(cube):
        cube.parent = empty(scale=(2, 2, 2))
        key_linear(cube.parent, "location", {9: (0, 0, 0), 30: (4, 0, 0)})
        prepare(cube)

    return both


def solo_among_others(cube):
    in_a_strip(keyed_later("location"), solo=True)(cube)
    cube.animation_data.nla_tracks[0].mute = True  # a solo track plays regardless
    in_a_strip(lambda cube: key_linear(cube, "scale", {1: (3, 3, 3)}))(cube)
    cube.animation_data.nla_tracks[0].is_solo = True
    key_linear(cube, "delta_scale", {1: (2, 2, 2)})
    cube.scale = cube.delta_scale = (1, 1, 1)


RIVALS = {
    "keyed switch": lambda cube: held(cube, "enabled"),
    "keyed mute": lambda cube: held(cube, "mute"),
    "keyed influence": lambda cube: held(cube, "influence"),
    "keyed switch and influence": lambda cube: held(cube, "enabled", "influence"),
    "driven switch": lambda cube: held(cube, driven=["enabled"]),
    "driven mute": lambda cube: held(cube, driven=["mute"]),
    "driven switch and influence": lambda cube: held(cube, driven=["enabled", "influence"]),
    "keyed and driven": lambda cube: held(cube, "enabled", "influence", driven=["influence"]),
    "switch in a strip": in_a_strip(lambda cube: held(cube, "enabled")),
    "both in a strip": in_a_strip(lambda cube: held(cube, "enabled", "influence")),
    "switch in a solo strip": in_a_strip(lambda cube: held(cube, "enabled"), solo=True),
    "switched on later": switched_on_later,
    "driven location": driven_later("location"),
    "muted driver": driven_later("location", muted=True),
    "driven delta": driven_later("delta_location"),
    "muted driver on a delta": driven_later("delta_location", muted=True),
    "driven delta Euler": in_mode("ZXY", "delta_rotation_euler", 1),
    "driven delta quaternion": in_mode("QUATERNION", "delta_rotation_quaternion", 2),
    "driven axis angle": in_mode("AXIS_ANGLE", "rotation_axis_angle", 0),
    "keyed delta": keyed_later("delta_location"),
    "keyed delta Euler": keyed_later("delta_rotation_euler"),
    "delta in a strip": in_a_strip(keyed_later("delta_location")),
    "solo strip": in_a_strip(keyed_later("location"), solo=True),
    "solo among others": solo_among_others,
    "driven delta under a parent": under_a_scaled_mover(driven_later("delta_location")),
    "driven delta scale": under_a_scaled_mover(lambda cube: drive(cube, "delta_scale", "1.5", 0)),
    "keyed delta scale": under_a_scaled_mover(
        lambda cube: key_linear(cube, "delta_scale", {1: (1, 2, 1)})
    ),
}


def assert_drifts(cube, start):
    for frame in FRAMES:
        assert_same(at(frame, cube), drifted(start, (frame - RELEASE) / 24), 2e-4)
    assert_same(at(3, cube), start)


@pytest.mark.parametrize("rival", RIVALS)
def test_a_free_body_keeps_to_its_path(rival, scene):
    cube = drifter(location=(1, 2, 3), rotation=(0.3, 0.2, 0.1))
    cube.collide.start_frame = RELEASE
    RIVALS[rival](cube)
    start, before = at(1, cube), description()
    assert_drifts(cube, start)
    assert description() == before
    for frame in (20, 33):
        at(frame, cube)
        bpy.ops.collide.bake()
        assert not [each for each in drivers_of(cube) if each.data_path in POSE_CHANNELS]
        assert_drifts(cube, start)
        assert "overrides" not in notes()
    bpy.ops.collide.clear_bake()
    assert_drifts(cube, start)
    assert description() == before


@pytest.mark.parametrize("rival", ["keyed switch and influence", "driven delta", "keyed switch"])
def test_saving_and_undo_in_mid_flight_keep_the_users_animation(rival, tmp_path):
    cube = drifter()
    cube.collide.start_frame = RELEASE
    RIVALS[rival](cube)
    start, name = at(1, cube), cube.name
    before = repr(description())
    at(20, cube)
    bpy.ops.ed.undo_push()
    at(1, cube)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    reopen(tmp_path)
    assert_drifts(bpy.data.objects[name], start)
    assert repr(description()) == before


def test_a_driven_delta_does_not_turn_a_body_that_has_no_spin():
    cube = drifter()
    cube.collide.spin, cube.collide.start_frame = (0, 0, 0), RELEASE
    drive(cube, "delta_rotation_euler", "1 - min(frame, 2) / 2", 0)
    at(1, cube)
    assert_same(at(25, cube).to_3x3(), np.eye(3))


@pytest.mark.parametrize("baked", [False, True])
def test_a_newer_driver_replaces_one_that_was_put_aside(baked):
    cube = drifter()
    drive(cube, "delta_location", "1", 0)
    at(20, cube)
    if baked:
        bpy.ops.collide.bake()
    drive(cube, "delta_location", "2", 0)
    at(21, cube)
    if baked:
        bpy.ops.collide.clear_bake()
    assert at(1, cube).translation.x == 2
    assert [(each.data_path, each.driver.expression) for each in drivers_of(cube)] == [
        ("delta_location", "2")
    ]


@pytest.mark.parametrize(
    ("rival", "named"),
    [
        (held, "constraint Copy Location"),
        (lambda cube: drive(cube, "location", "0", 1), "driver on location"),
        (lambda cube: setattr(cube.animation_data.nla_tracks.new(), "is_solo", True), "solo NLA"),
    ],
)
def test_what_overrides_a_bake_afterwards_is_named_until_it_is_baked_again(rival, named):
    cube = drifter()
    bpy.ops.collide.bake()
    assert notes() == ""
    rival(cube)
    cube.update_tag(refresh={"OBJECT"})
    assert f"{cube.name} is baked, but its {named}" in notes()
    bpy.ops.collide.bake()
    assert notes() == ""
    assert_same(at(25, cube).translation - at(1, cube).translation, VELOCITY)


def test_a_solo_track_keeps_the_action_silent_and_whole():
    cube = drifter()
    in_a_strip(keyed_later("location"), solo=True)(cube)
    key_linear(cube, "color", {1: (1, 0, 0, 1)})
    cube.color = (1, 1, 1, 1)
    bpy.ops.collide.bake()
    at(5, cube)
    assert cube.color[:] == (1, 1, 1, 1)
    bpy.ops.collide.clear_bake()
    assert {curve.data_path for curve in actions.curves_of(cube)} == {"color"}
