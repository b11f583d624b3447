"""Keyed settings are read as Blender plays them, whatever the state of the file."""

import bpy
import numpy as np
import pytest

from collide_addon.host.blender import actions
from collide_addon.host.errors import CollideError
from collide_addon.host.live import sessions
from collide_addon.host.reading import keyed
from collide_addon.scenes import meshes, piles
from collide_addon.scenes.stage import Stage
from tests.host.support import (
    add,
    assert_same,
    at,
    description,
    drive,
    empty,
    key_linear,
    notes,
    push_down,
    reopen,
)

FREE = (False, False, False)


@pytest.fixture
def ball(scene):
    """It drifts along x at 1 m/s."""
    scene.frame_end, scene.gravity = 49, (0, 0, 0)
    obj = add("ico_sphere", "DYNAMIC")
    obj.collide.velocity = (1, 0, 0)
    return obj


def stop_at(ball, frame):
    """Gives its distance at the end."""
    key_linear(ball, "collide.lock_location", {1: FREE, frame: (True, False, False)})
    return (frame - 1) / 24


def travel(ball):
    return at(49, ball).translation.x


def by_custom_property(owner, driven, path, index=-1, name="dial"):
    driver = driven.driver_add(path, index).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = owner.id_type, owner, f'["{name}"]'


def modified(ball):
    ball.modifiers.new("Triangulate", "TRIANGULATE")


def disabled(ball):
    ball.hide_viewport = True


def parented(ball):
    ball.parent = empty()


@pytest.mark.parametrize("state", [modified, disabled, parented])
@pytest.mark.parametrize("way", ["keys", "strip", "driver", "by a control", "by the scene"])
def test_every_kind_of_animation_counts(scene, ball, state, way):
    if way in ("keys", "strip"):
        stop_at(ball, 13)
        if way == "strip":
            push_down(ball)
    elif way == "driver":
        drive(ball, "collide.lock_location", "frame >= 13", 0)
    else:
        owner = scene if way == "by the scene" else empty()
        for frame, value in ((1, False), (13, True)):
            owner["dial"] = value
            owner.keyframe_insert('["dial"]', frame=frame)
        by_custom_property(owner, ball, "collide.lock_location", 0)
    state(ball)
    scene.frame_set(30)
    assert sessions.wait(scene).centres(49, 0)[0] == pytest.approx(0.5)


def test_playing_keyed_settings_is_no_edit(scene, ball):
    key_linear(ball, "collide.bounce", {1: 0.1, 40: 0.9})
    key_linear(ball, "collide.mass", {1: 1, 40: 9})
    key_linear(scene, "collide.time_scale", {1: 1, 40: 0.2})
    push_down(scene).strips[0].blend_in = 5
    drive(scene, "gravity", "frame / 10", 2)
    result = sessions.wait(scene)
    for frame in (5, 30, 2, 49, 1):
        at(frame, ball)
        bpy.context.view_layer.update()
        assert sessions.wait(scene) is result


def test_the_current_frame_decides_nothing(scene, ball):
    key_linear(ball, "collide.linear_damping", {1: 0, 40: 2})
    key_linear(scene, "collide.time_scale", {1: 1, 40: 0.2})
    run = sessions.wait(scene).run
    scene.frame_set(33)
    ball.collide.mass = ball.collide.mass  # has the scene read again
    sessions.forget_objects()
    assert sessions.wait(scene).run is run


def halved_in_a_strip(scene):
    key_linear(scene, "collide.time_scale", {1: 0.5, 49: 0.5})
    scene.collide.time_scale = 1.0
    push_down(scene).strips[0].extrapolation = "HOLD"


def halved_by_a_control(scene):
    empty(name="Control")["dial"] = 0.5
    by_custom_property(bpy.data.objects["Control"], scene, "collide.time_scale")


def turn_the_control(scene):
    bpy.data.objects["Control"]["dial"] = 0.25
    bpy.data.objects["Control"].update_tag()


def lower_the_keys(scene):
    for key in actions.curves_of(scene)[0].keyframe_points:
        key.co.y = 0.25


def another_strip(scene):
    key_linear(scene, "collide.time_scale", {1: 0.25})
    push_down(scene)


@pytest.mark.parametrize(
    ("halve", "halve_again"),
    [
        (lambda scene: key_linear(scene, "collide.time_scale", {1: 0.5, 9: 0.5}), lower_the_keys),
        (halved_in_a_strip, another_strip),
        (halved_by_a_control, turn_the_control),
        (
            lambda scene: drive(scene, "collide.time_scale", "0.5"),
            lambda scene: setattr(scene.animation_data.drivers[0].driver, "expression", "0.25"),
        ),
    ],
)
def test_edits_to_the_scenes_animation_are_noticed(scene, ball, halve, halve_again):
    assert travel(ball) == pytest.approx(2.0)
    halve(scene)
    assert travel(ball) == pytest.approx(1.0)
    halve_again(scene)
    assert travel(ball) == pytest.approx(0.5)


def test_an_axis_of_gravity_without_keys_can_be_edited(scene, ball):
    scene.keyframe_insert("gravity", index=2, frame=1)
    assert travel(ball) == pytest.approx(2.0)
    scene.gravity.x = 1.0
    assert travel(ball) == pytest.approx(4.0)


def test_a_setting_that_the_keyed_time_scale_drives(scene, ball):
    key_linear(scene, "collide.time_scale", {1: 1.0, 25: 0.0, 49: 1.0})
    driver = drive(ball, "collide.lock_location", "var < 0.5", 0).driver
    target = driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", scene, "collide.time_scale"
    assert travel(ball) == pytest.approx(0.375)
    assert target.id == scene


def test_reading_leaves_the_file_as_it_was(scene, ball):
    bpy.ops.rigidbody.world_add()
    add("cube", location=(0, 9, 0))
    bpy.ops.rigidbody.object_add()
    scene.timeline_markers.new("Cut", frame=3)
    key_linear(scene, "collide.time_scale", {1: 1, 40: 0.2})
    drive(ball, "collide.mass", "frame")

    def contents():
        counts = [len(getattr(bpy.data, name)) for name in ("scenes", "actions", "node_groups")]
        world = scene.rigidbody_world
        return description(), counts, len(scene.timeline_markers), world.collection.users

    before = contents()
    sessions.forget_objects()
    sessions.wait(scene)
    assert contents() == before


def test_keys_count_past_the_end_of_the_range(scene, ball):
    expected = stop_at(ball, 121)
    travel(ball)
    assert at(200, ball).translation.x == pytest.approx(expected)


def test_a_bake_keeps_the_keys_and_survives_saving(scene, ball, tmp_path):
    expected = stop_at(ball, 13)
    key_linear(scene, "collide.time_scale", {1: 0.5})
    previewed = at(49, ball)
    assert previewed.translation.x == pytest.approx(expected / 2)
    for _ in range(2):
        bpy.ops.collide.bake()
        assert_same(at(49, ball), previewed)
    ball.name = "Renamed"
    reopen(tmp_path)
    bpy.ops.collide.clear_bake()
    assert_same(at(49, bpy.data.objects["Renamed"]), previewed)


def test_a_crowd_takes_its_objects_keys(scene, ball):
    crowd = piles.crowd_in_a_pit(Stage(), meshes.ball(0.3), 20)
    crowd.collide.velocity = (0, 0, 1)
    ball.collide.role = "NONE"
    key_linear(crowd, "collide.lock_location", {1: FREE, 13: (False, False, True)})
    result = sessions.wait(scene)
    bodies = result.bodies_of(crowd)
    rise = result.centres(49, bodies) - result.centres(1, bodies)
    assert rise == pytest.approx(np.tile((0, 0, 0.5), (20, 1)), abs=1e-5)


def test_a_key_out_of_range_is_named_and_its_limit_used(scene, ball):
    key_linear(ball, "collide.linear_damping", {1: 0.0, 9: 0.0})
    key_linear(scene, "collide.time_scale", {1: 1.0, 25: 1.0})
    actions.curves_of(ball)[0].keyframe_points[1].co.y = -3.0
    actions.curves_of(scene)[0].keyframe_points[1].co.y = -1.0
    assert "Icosphere has a key that sets Linear Damping to -3 at frame 9, which is out" in notes()
    assert "The scene has a key that sets Time Scale to -1 at frame 25" in notes()
    assert travel(ball) == pytest.approx(0.25)


def test_a_driver_out_of_range_is_named(scene, ball):
    drive(ball, "collide.mass", "20 - frame")
    drive(ball, "collide.bounce", "min(frame / 10, 1)")
    assert "Icosphere has a driver that sets Mass to -0.25 at frame 20" in notes()
    assert "Bounce" not in notes()


@pytest.mark.parametrize("expression", ["1 / 0", "unknown", "1 +", "sqrt(20 - frame)"])
@pytest.mark.parametrize("is_scenes", [False, True])
def test_a_failing_driver_is_named_until_it_is_mended(scene, ball, expression, is_scenes):
    owner, path = (scene, "collide.time_scale") if is_scenes else (ball, "collide.friction")
    curve = drive(owner, path, expression)
    assert f"a driver on {'Time Scale' if is_scenes else 'Friction'} that fails" in notes()
    curve.driver.expression = "1"
    assert notes() == ""


def test_a_driver_that_has_lost_its_target_is_named(scene, ball):
    control = empty()
    control["dial"] = 1.0
    by_custom_property(control, ball, "collide.mass")
    assert notes() == ""
    bpy.data.objects.remove(control)
    assert "Icosphere has a driver on Mass that fails" in notes()


def test_curves_that_lead_nowhere_are_ignored(scene, ball):
    for path in ("collide.gone", "collide.joint.gone.mass", "collide.role", 'collide["x"]'):
        curve = actions.new_curve(actions.own_channels(ball), path, 0, None)
        actions.write_keys(curve, np.array([[1.0, 1.0]]))
    assert travel(ball) == pytest.approx(2.0)


def test_limits_that_keys_put_out_of_order_are_named(scene, ball):
    hinge = empty(name="Hinge")
    joint = hinge.collide.joint
    joint.type, joint.second, joint.use_limit, joint.max_angle = "HINGE", ball, True, 1.0
    key_linear(hinge, "collide.joint.min_angle", {1: 0.0, 21: 2.0})
    assert "Hinge has its limits out of order: Min is above Max at frame 11" in notes()


def test_too_many_keyed_values_are_refused(scene, ball, monkeypatch):
    monkeypatch.setattr(keyed, "MAX_VALUES", 100)
    stop_at(ball, 13)
    with pytest.raises(CollideError, match="3 keyed values over 48 frames are too many"):
        sessions.wait(scene)


def test_a_time_scale_that_fits_in_too_much_is_refused(scene, ball):
    scene.frame_end = 2000
    key_linear(scene, "collide.time_scale", {1: 1, 2: 1, 3: 1000})
    with pytest.raises(CollideError, match="Time Scale fits"):
        sessions.wait(scene)
