import math

import bpy
import numpy as np
import pytest

import collide_addon
from collide_addon import api
from collide_addon.host.blender import actions
from collide_addon.host.overrides.bake_record import PROPERTY, is_baked
from collide_addon.scenes import meshes
from tests.host.support import description

MATCH = 1e-4  # 0.1 mm


def keys_of(obj, path="location", index=2):
    (curve,) = (c for c in actions.curves_of(obj) if (c.data_path, c.array_index) == (path, index))
    return np.array([key.co for key in curve.keyframe_points])


def in_mode(mode):
    def prepare(stage, body):
        body.rotation_mode = mode
        body.delta_location, body.delta_scale = (0.5, 0, 0.2), (1, 1.5, 1)
        body.delta_rotation_euler = (0.5, 0.1, 0.9)
        body.delta_rotation_quaternion = (0.8, 0, 0.6, 0)

    return prepare


def under_parent(scale, turn=(0.2, 0.1, 0.7), aligned=False):
    def prepare(stage, body):
        body.parent = stage.prop(None, (1, 2, 4), turn)
        body.parent.scale = scale
        if aligned:
            body.rotation_euler = (0, 0, 0)

    return prepare


def mirrored(stage, body):
    body.scale = (-1, 2, 1)


def under_moving_parent(stage, body):
    under_parent((2, 2, 2))(stage, body)
    stage.animate(body.parent, "rotation_euler", {0: (0, 0, 0), 1: (0.5, 0, 2)})
    body.collide.start_frame = 8


def under_another_body(stage, body):
    body.parent = stage.body(meshes.ball(0.2), (4, 0, 1), spin=(0, 5, 0))


def thrown(stage, body):
    stage.animate(body, "location", {0: (0, 0, 1), 0.5: (1, 0, 2), 1: (0, 0, 5)})
    body.keyframe_insert("color", frame=1)
    body.collide.start_frame = 8


def thrown_by_nla(stage, body):
    stage.animate(body, "delta_location", {0: (0, 0, 0), 1: (2, 0, 2)})
    animation = body.animation_data
    animation.nla_tracks.new().strips.new("Throw", 1, animation.action)
    animation.action, animation.action_blend_type = None, "ADD"
    body.collide.start_frame = 8


def thrown_by_driver(stage, body):
    body.driver_add("location", 0).driver.expression = "frame / 10"
    body.collide.start_frame = 8


def thrown_by_constraint(stage, body):
    hand = stage.prop(None)
    stage.animate(hand, "location", {0: (0, 0, 1), 1: (2, 0, 3)})
    body.constraints.new("COPY_LOCATION").target = hand
    body.collide.start_frame = 8


def simulated_late(stage, body):
    stage.animate(body, "location", {0: (0, 0, 1), 0.5: (1, 0, 2)})
    settings = stage.scene.collide
    settings.use_custom_range, settings.frame_start, settings.frame_end = True, 10, 25


def time_stretched(stage, body):
    stage.scene.render.frame_map_new = 200
    stage.scene.render.fps, stage.scene.render.fps_base = 30, 1.001


SET_UPS = {
    **{mode: in_mode(mode) for mode in ("XYZ", "ZXY", "YXZ", "QUATERNION", "AXIS_ANGLE")},
    "small parent": under_parent((0.5, 0.5, 0.5)),
    "mirroring parent": under_parent((1, -1, 1)),
    "uneven parent": under_parent((1, 2, 0.5), aligned=True),
    "shearing parent": under_parent((1, 2, 0.5)),
    **{
        prepare.__name__: prepare
        for prepare in (
            mirrored,
            under_moving_parent,
            under_another_body,
            thrown,
            thrown_by_nla,
            thrown_by_driver,
            thrown_by_constraint,
            simulated_late,
            time_stretched,
        )
    },
}


@pytest.mark.parametrize("set_up", SET_UPS)
def test_a_bake_matches_the_preview_and_clears_without_trace(set_up, stage, brick, play):
    SET_UPS[set_up](stage, brick)
    preview = play(stage.bodies)
    assert np.ptp(preview[:, 0, 2, 3]) > 0.5
    before = description()
    stage.scene.frame_set(17)
    for _ in range(2):
        assert bpy.ops.collide.bake() == {"FINISHED"}
        assert np.abs(play(stage.bodies) - preview).max() < MATCH
    assert bpy.ops.collide.clear_bake() == {"FINISHED"}
    assert np.abs(play(stage.bodies) - preview).max() < 1e-6
    assert description() == before


def test_a_saved_bake_plays_without_the_add_on_and_clears_with_it(stage, brick, play, tmp_path):
    thrown(stage, brick)
    name, own_action, preview = brick.name, brick.animation_data.action.name, play([brick])
    bpy.ops.collide.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    collide_addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    brick = bpy.data.objects[name]
    assert np.abs(play([brick]) - preview).max() < MATCH
    collide_addon.register()
    bpy.ops.collide.clear_bake()
    assert brick.animation_data.action.name == own_action
    assert np.abs(play([brick]) - preview).max() < 1e-6


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_rotation_keys_never_flip(mode, stage, ball):
    ball.rotation_mode, ball.collide.spin, ball.collide.friction = mode, (0, 40, 0), 0.0
    bpy.ops.collide.bake()
    if mode == "XYZ":
        frames, angles = keys_of(ball, "rotation_euler", 1).T
        assert angles == pytest.approx(40 * (frames - 1) / 24, abs=0.01)
    else:
        frames, cosines = keys_of(ball, "rotation_quaternion", 0).T
        assert cosines == pytest.approx(np.cos(20 * (frames - 1) / 24), abs=0.01)


def test_a_hard_impact_gets_a_key_at_its_time_and_stays_sharp(ball, play):
    landing = 1 + 24 * math.sqrt(2 / 9.81)
    between = np.arange(10, 14, 0.07)
    preview = play([ball], between)
    bpy.ops.collide.bake()
    keys = keys_of(ball)
    assert keys[np.abs(keys[:, 0] - landing).argmin()] == pytest.approx((landing, 0.25), abs=2e-3)
    assert np.abs(play([ball], between) - preview).max() < MATCH
    bpy.ops.collide.bake(subframes=False)
    assert list(keys_of(ball)[:, 0]) == list(range(1, 31))


@pytest.mark.parametrize("tolerance", [0.001, 0.02])
def test_key_reduction_stays_within_its_tolerance(tolerance, ball, brick, play):
    frames = np.arange(1, 30, 0.25)
    corners = np.array([[*vertex.co, 1] for vertex in brick.data.vertices]).T
    bpy.ops.collide.bake()
    full, full_count = play([ball, brick], frames), len(keys_of(brick))
    bpy.ops.collide.bake(tolerance=tolerance)
    assert np.linalg.norm((play([ball, brick], frames) - full) @ corners, axis=2).max() <= tolerance
    assert len(keys_of(ball)) <= 5
    assert len(keys_of(brick)) < full_count


def test_a_range_is_keyed_and_held_outside(brick, play):
    preview = play([brick])
    bpy.ops.collide.bake(frame_start=10, frame_end=20)
    assert keys_of(brick)[[0, -1], 0].tolist() == [10, 20]
    assert np.abs(play([brick]) - preview[np.clip(range(30), 9, 19)]).max() < MATCH


def test_a_single_frame_can_be_baked(brick, play):
    preview = play([brick], [1])
    bpy.ops.collide.bake(frame_end=1)
    assert np.abs(play([brick], [9]) - preview).max() < MATCH


def test_baking_the_selection_changes_no_path_and_no_impact(stage, ball, play):
    struck = stage.body(meshes.ball(0.25), (-3, 0.7, 1.25))
    preview, impacts = play([ball, struck]), api.events(stage.scene)
    assert any(set(impact.objects) == {ball, struck} for impact in impacts)
    ball.select_set(True)
    bpy.ops.collide.bake(only_selected=True)
    assert (is_baked(ball), is_baked(struck)) == (True, False)
    assert np.abs(play([ball, struck]) - preview).max() < MATCH
    bpy.ops.collide.bake()
    assert api.events(stage.scene) == impacts
    bpy.ops.collide.clear_bake(only_selected=True)
    assert (is_baked(ball), is_baked(struck)) == (False, True)
    assert np.abs(play([ball, struck]) - preview).max() < MATCH


def test_a_script_bakes_everything_whatever_the_panel_says(stage, ball, brick):
    settings = stage.scene.collide.bake
    settings.only_selected, settings.use_range, settings.frame_end = True, True, 9
    ball.select_set(True)
    bpy.ops.collide.bake()
    assert keys_of(ball)[-1, 0] == keys_of(brick)[-1, 0] == 30


def test_baking_again_shows_an_edit(ball, play):
    bpy.ops.collide.bake()
    ball.collide.velocity = (0, 0, 0)
    bpy.ops.collide.bake()
    assert play([ball], [10])[0, 0, :, 3] == pytest.approx((-3, 0, 1.25 - 4.905 * (9 / 24) ** 2))
    assert len(bpy.data.actions) == 1


@pytest.mark.parametrize("has_own_action", [False, True])
def test_keys_added_after_the_bake_survive_clearing(has_own_action, stage, brick):
    if has_own_action:
        thrown(stage, brick)
        sharer = stage.prop(None)
        actions.assign_action(sharer, *actions.assigned_action(brick))
    channels = {curve.data_path for curve in actions.curves_of(brick)}
    bpy.ops.collide.bake()
    brick.keyframe_insert("hide_render", frame=20)
    actions.curves_of(brick)[-1].modifiers.new("NOISE").strength = 0.25
    bpy.ops.collide.clear_bake()
    curves = {curve.data_path: curve for curve in actions.curves_of(brick)}
    assert curves.keys() == channels | {"hide_render"}
    assert curves["hide_render"].modifiers[0].strength == 0.25
    if has_own_action:
        assert {curve.data_path for curve in actions.curves_of(sharer)} == channels


def test_a_duplicate_keeps_its_bake_when_the_original_is_cleared(stage, brick, play):
    preview = play([brick])
    bpy.ops.collide.bake()
    twin = brick.copy()
    twin.collide.role = "NONE"
    stage.scene.collection.objects.link(twin)
    brick.select_set(True)
    twin.select_set(False)
    bpy.ops.collide.clear_bake(only_selected=True)
    assert np.abs(play([twin]) - preview).max() < MATCH
    bpy.ops.collide.clear_bake()
    assert twin.location[:] == (0, 0, 1.5)
    assert not bpy.data.actions


def test_a_library_override_keeps_its_bake_and_its_start_through_saving(brick, play, tmp_path):
    name, preview = brick.name, play([brick], range(1, 8))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = [name]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    with pytest.raises(RuntimeError, match=f"{name} is linked"):
        bpy.ops.collide.bake()
    wanted.objects[0].override_create(remap_local_usages=True)

    for operator, stays_baked in (
        (bpy.ops.collide.bake, True),
        (bpy.ops.collide.clear_bake, False),
    ):
        assert operator() == {"FINISHED"}
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
        override = bpy.data.objects[name, None]
        assert is_baked(override) == stays_baked
        assert np.abs(play([override], range(1, 8)) - preview).max() < MATCH
    assert override.location[:] == (0, 0, 1.5)


def test_a_bake_is_one_undo_step(ball):
    name = ball.name
    bpy.ops.ed.undo_push()
    bpy.ops.collide.bake("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert not bpy.data.actions
    assert not is_baked(bpy.data.objects[name])
    bpy.ops.ed.redo()
    assert is_baked(bpy.data.objects[name])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"format": 3}, "newer version"),
        ({"location": [1.0]}, "damaged"),
        ({"drivers": 3}, "damaged"),
        ({"constraints": [1.5]}, "damaged"),
        ({"baked": {}}, "damaged"),
    ],
)
def test_a_record_that_cannot_be_read_is_named_and_kept(damage, message, ball):
    bpy.ops.collide.bake()
    ball[PROPERTY].update(damage)
    record, action = ball[PROPERTY].to_dict(), ball.animation_data.action
    for operator in (bpy.ops.collide.clear_bake, bpy.ops.collide.bake):
        with pytest.raises(RuntimeError, match=f"{ball.name} .*{message}"):
            operator()
    assert (ball[PROPERTY].to_dict(), ball.animation_data.action) == (record, action)


def test_nothing_to_bake_gets_a_reason(stage):
    with pytest.raises(RuntimeError, match="no dynamic bodies"):
        bpy.ops.collide.bake()
    stage.body(meshes.ball(1), (0, 0, 2))
    with pytest.raises(RuntimeError, match="selection has no dynamic bodies"):
        bpy.ops.collide.bake(only_selected=True)
    with pytest.raises(RuntimeError, match="none of the frames from 1 to 30"):
        bpy.ops.collide.bake(frame_start=40)
    assert bpy.ops.collide.clear_bake() == {"CANCELLED"}


def test_a_bad_object_does_not_stop_the_others(ball, brick):
    brick.scale = (0, 0, 0)
    assert bpy.ops.collide.bake() == {"FINISHED"}
    assert (is_baked(ball), is_baked(brick)) == (True, False)
