"""Catches, followers and animated scale, as the preview and a bake show them.

The reference is a twin of the body, with the same animation and no part in the simulation.
"""

import bpy
import numpy as np
import pytest
from mathutils import Vector
from pytest import approx

from collide_addon.host.blender import actions
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage
from tests.host.support import assert_same, at, description, empty, key_linear, notes, reopen

FRAMES = np.arange(1, 48, 0.7).round(1).tolist()


@pytest.fixture
def stage(scene):
    scene.frame_end = 48
    return Stage()


def switch(obj, *frames):
    """Animated from the first frame to the second, from the third to the fourth, and so on."""
    for frame, is_on in {1: False, **{f: i % 2 == 0 for i, f in enumerate(frames)}}.items():
        obj.collide.animated = is_on
        obj.keyframe_insert("collide.animated", frame=frame)


def twin_of(obj):
    twin = obj.copy()
    twin.collide.role = "NONE"
    bpy.context.scene.collection.objects.link(twin)
    return twin


def by_keys(obj):
    for frame, place, turn in ((1, (0, 0, 9), 0), (20, (3, 1, 8), 2), (48, (-2, 0, 7), -1)):
        obj.location, obj.rotation_euler = place, (turn, 0.5 * turn, 0)
        obj.keyframe_insert("location", frame=frame)
        obj.keyframe_insert("rotation_euler", frame=frame)


def by_child_of(obj):
    by_keys(hand := empty())
    obj.location = (1, 0, 0)
    grip = obj.constraints.new("CHILD_OF")
    grip.target, grip.set_inverse_pending = hand, False


def by_parent(obj):
    obj.parent, obj.location = empty(), (1, 0, 0)
    by_keys(obj.parent)


def by_nothing(obj):
    obj.location, obj.rotation_euler = (1, 2, 9), (1, 2, 3)


def play(obj, frames=FRAMES):
    return np.array([at(frame, obj) for frame in frames])


def assert_bake_matches(obj, tolerance):
    before, shown = description(), play(obj)
    bpy.context.scene.frame_set(1)
    assert bpy.ops.collide.bake() == {"FINISHED"}
    assert_same(play(obj), shown, tolerance)
    bpy.context.scene.frame_set(1)
    assert bpy.ops.collide.clear_bake() == {"FINISHED"}
    assert description() == before


@pytest.mark.parametrize("blend", [0, 6])
@pytest.mark.parametrize("move", [by_keys, by_child_of, by_parent, by_nothing])
def test_a_body_shows_its_animation_while_held_and_falls_in_between(stage, move, blend):
    cube = stage.body(meshes.box(1, 0.6, 0.4).moved((0.2, 0, 0)), blend_frames=blend)
    move(cube)
    twin = twin_of(cube)
    switch(cube, 1, 8, 16, 28, 36)
    for frame in FRAMES[::-1]:
        if frame < 8 or 16 + blend <= frame < 28 or frame >= 36 + blend:
            assert at(frame, cube) == twin.matrix_world
    for release in (8, 28):
        centres = [at(release + step, cube) @ Vector((0.2, 0, 0)) for step in (1, 4, 7)]
        fall = (centres[0] + centres[2] - 2 * centres[1]) * 8**2
        assert fall[:] == approx((0, 0, -9.81), abs=1e-3)
    if not blend:  # it is not on its way before it is caught
        assert (at(15.9, cube).translation - at(15.8, cube).translation).length < 0.1
    assert_bake_matches(cube, 2e-3)


@pytest.mark.parametrize("gap", [0.05, 5.0])
def test_a_body_leaves_the_hand_although_its_constraint_is_keyed_off_with_it(stage, gap):
    cube, hand = stage.body(meshes.cube(0.2)), empty()
    key_linear(hand, "location", {1: (gap - 2, 0, 0), 25: (gap + 2, 0, 0)})
    key_linear(hand, "rotation_euler", {1: (0, 0, 0), 25: (0, 0, 2)})
    grip = cube.constraints.new("CHILD_OF")
    grip.target, grip.set_inverse_pending = hand, False
    stage.key(grip, "influence", {0: 1.0, 0.5: 0.0})
    switch(cube, 1, 13)
    for frame in (12, 12.9, 13, 13.1, 25):
        seconds, shown = (frame - 13) / 24, at(frame, cube)
        fall = 9.81 / 2 * max(seconds, 0) ** 2
        assert shown.translation[:] == approx((gap + 4 * seconds, 0, -fall), abs=1e-3)
        assert shown.to_euler().z == approx(1 + 2 * seconds, abs=1e-3)
    assert_bake_matches(cube, 1e-3)


def test_what_hangs_from_a_caught_body_jumps_with_it(stage):
    cube, ball = stage.body(meshes.cube(0.5)), stage.body(meshes.cube(0.5), (0, 0, -1))
    stage.joint("BALL", cube, ball)
    switch(cube, 20)
    assert at(19.9, ball).translation.z == approx(-1 - 9.81 / 2 * (18.9 / 24) ** 2, abs=1e-3)
    assert at(20.1, ball).translation.z == approx(-1, abs=1e-3)
    assert_bake_matches(ball, 1e-3)


@pytest.mark.parametrize("subframes", [True, False])
def test_baked_jumps_do_not_overshoot(stage, subframes):
    cube = stage.body(meshes.cube(1))
    key_linear(cube, "location", {1: (0, 0, 0), 30: (5, 0, 0)})
    for curve in actions.curves_of(cube):
        curve.keyframe_points[0].interpolation = "CONSTANT"
    switch(cube, 20)
    stage.scene.collide.bake.subframes = subframes
    bpy.ops.collide.bake()
    frames = np.concatenate([np.linspace(end - 1, end + 0.5, 301) for end in (20, 30)])
    places = play(cube, frames.tolist())[:, :3, 3]
    assert places[:, 2].min() >= -9.81 / 2 * (19 / 24) ** 2 and places[:, 2].max() < 1e-5
    assert places[:, 0].min() > -1e-5 and places[:, 0].max() < 5 + 1e-5
    if subframes:
        assert at(19.9, cube).translation.z == approx(-9.81 / 2 * (18.9 / 24) ** 2, abs=1e-4)
        assert at(29.9, cube).translation.x == approx(0, abs=1e-5)


@pytest.mark.parametrize("move", [by_keys, by_child_of, by_parent, by_nothing])
def test_a_follower_keeps_to_its_animation_in_wind(stage, move):
    cube = stage.body(meshes.box(1, 0.6, 0.4).moved((0.2, 0, 0)), follow=1.0)
    move(cube)
    twin = twin_of(cube)
    bpy.ops.object.effector_add(type="WIND", rotation=(0, 1.5, 0))
    bpy.context.object.field.strength = 500
    for frame in FRAMES:
        assert_same(at(frame, cube), twin.matrix_world, 1e-4 if frame % 1 == 0 else 1e-3)
    assert_bake_matches(cube, 1e-3)


def test_a_wall_holds_a_follower_back_after_reopening(stage, tmp_path):
    cube = stage.body(meshes.cube(1), follow=1.0)
    stage.collider(meshes.box(0.2, 4, 4), (2.1, 0, 0))
    key_linear(cube, "location", {1: (0, 0, 0), 12: (4, 0, 0), 24: (4, 0, 0), 36: (0, 0, 0)})
    name = cube.name
    at(20, cube)
    cube = reopen(tmp_path).objects[name]
    assert at(20, cube).translation[:] == approx((1.5, 0, 0), abs=1e-3)
    assert at(40, cube).translation[:] == approx((0, 0, 0), abs=1e-3)
    assert notes() == ""


def own_scale(obj, keys):
    key_linear(obj, "scale", keys)


def own_scale_under_a_parent(obj, keys):
    obj.parent = empty(rotation_euler=(0.3, 0, 0), scale=(2, 2, 2))
    own_scale(obj, keys)


def own_scale_under_a_shearing_parent(obj, keys):
    own_scale_under_a_parent(obj, keys)
    obj.parent.scale = (1, 2, 1)


def parents_scale(obj, keys):
    obj.parent = empty()
    own_scale(obj.parent, {frame: (min(scale),) * 3 for frame, scale in keys.items()})


def both_scales(obj, keys):
    parents_scale(obj, {1: (1, 1, 1), 40: (2, 2, 2)})
    own_scale(obj, keys)


@pytest.mark.parametrize("first", [0.1, 0.0])
@pytest.mark.parametrize(
    "resize",
    [
        own_scale,
        own_scale_under_a_parent,
        own_scale_under_a_shearing_parent,
        parents_scale,
        both_scales,
    ],
)
def test_a_falling_body_shows_its_animated_scale(stage, resize, first):
    cube = stage.body(meshes.cube(1), turn=(0.3, 0.2, 0.1), velocity=(1, 0, 0))
    resize(
        cube, {1: (first,) * 3, 13: (1, 1, 1), 25: (1, 1.5, 0.5), 37: (1, 1.5, 0), 45: (1, 1, 1)}
    )
    twin = twin_of(cube)
    assert notes() == ""
    for frame in (*FRAMES, 37):
        seconds, shown = (frame - 1) / 24, at(frame, cube)
        assert_same(shown.to_3x3(), twin.matrix_world.to_3x3(), 1e-3)
        if twin.parent is None or twin.parent.scale.x:
            assert shown.translation[:] == approx((seconds, 0, -9.81 / 2 * seconds**2), abs=1e-4)
    assert_bake_matches(cube, 2e-3)
