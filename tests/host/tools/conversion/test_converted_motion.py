"""A converted scene moves as it did in Blender's own engine, which is the reference here."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from pytest import approx

from collide_addon.host.blender import actions
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage
from tests.host.tools.conversion.rigid import (
    before_and_after,
    floor,
    key,
    let_go,
    places,
    play,
    rigid,
)

# Blender's steps put a fall ahead by half a step's travel: 2 cm after a second.
FALL = 0.03


@pytest.mark.parametrize("damping", [0.0, 0.6, 1.0])
def test_a_damped_fall(damping):
    before, after = before_and_after(rigid(at=(0, 0, 10), linear_damping=damping), 25)
    assert places(after) == approx(places(before), abs=FALL)


@pytest.mark.parametrize(
    ("interpolation", "release", "fps", "speed"),
    [
        ("BEZIER", 13, 24, 1.0),
        ("BEZIER", 11, 60, 1.0),
        ("BEZIER", 13, 30, 0.25),
        ("LINEAR", 13, 24, 2.0),
        ("EXPO", 13, 24, 1.0),
        ("CONSTANT", 13, 24, 1.0),
        ("BEZIER", 14, 24, 1.0),
    ],
)
def test_a_throw_keeps_the_last_whole_frames_speed_and_spin(
    scene, interpolation, release, fps, speed
):
    scene.use_gravity, scene.render.fps = False, fps
    cube = rigid(linear_damping=0, angular_damping=0)
    scene.rigidbody_world.time_scale = speed
    key(cube, "location", {10: (0, 0, 0), 13: (1, -2, 0.5)}, interpolation)
    key(cube, "rotation_euler", {10: (0, 0, 0), 13: (0.3, 0.2, -0.5)}, interpolation)
    let_go(cube, release)
    before, after = before_and_after(cube, 30)
    assert after == approx(before, abs=0.01)


def test_a_throw_by_a_parent_that_swings(scene):
    arm, cube = Stage().prop(None), rigid(at=(2, 0, 0), linear_damping=0)
    cube.parent = arm
    key(arm, "rotation_euler", {1: (0, 0, 0), 8: (0, -1.2, 0)})
    let_go(cube, 6)
    before, after = before_and_after(cube, 24)
    assert after == approx(before, abs=FALL)


def test_a_throw_in_a_shifted_nla_strip(scene):
    scene.use_gravity = False
    cube = rigid()
    key(cube, "location", {1: (0, 0, 0), 9: (4, 0, 0)})
    let_go(cube, 6)
    cube.animation_data.nla_tracks.new().strips.new("Throw", 4, cube.animation_data.action)
    actions.assign_action(cube, None, 0)
    before, after = before_and_after(cube, 24)
    assert cube.collide.start_frame == 9
    assert after == approx(before, abs=0.01)


def test_a_body_that_is_caught_and_thrown_again():
    cube = rigid(linear_damping=0)
    key(cube, "location", {1: (0, 0, 0), 30: (5.8, 0, 2.9)}, "LINEAR")
    key(cube.rigid_body, "kinematic", {1: True, 5: False, 12: True, 18: False}, "CONSTANT")
    before, after = before_and_after(cube, 30)
    assert places(after) == approx(places(before), abs=FALL)


def test_a_body_that_stops_being_dynamic_stays_where_it_is():
    cube = rigid(linear_damping=0)
    key(cube, "location", {1: (0, 0, 0)})
    key(cube.rigid_body, "enabled", {1: True, 12: False}, "CONSTANT")
    bpy.ops.collide.convert_rigid_bodies()
    heights = places(play(cube, 20))[:, 2]
    assert heights[10:] == approx(-9.81 * (10 / 24) ** 2 / 2, abs=1e-5)


def test_a_release_by_a_driver_is_that_by_keys(scene):
    """Blender races a driver against its step, so the body with keys is the reference."""
    keyed, driven = rigid(), rigid()
    for cube, y in ((keyed, 0), (driven, 5)):
        key(cube, "location", {1: (0, y, 0), 9: (4, y, 0)})
    let_go(keyed, 6)
    before = play(keyed, 24)
    scene.frame_set(1)
    driven.driver_add("rigid_body.kinematic").driver.expression = "frame < 7"
    bpy.ops.collide.convert_rigid_bodies()
    assert places(play(driven, 24)) - (0, 5, 0) == approx(places(before), abs=FALL)


@pytest.mark.parametrize("deactivated", [False, True])
@pytest.mark.parametrize("switch", ["kinematic", "enabled"])
def test_a_body_that_is_let_go_from_rest(switch, deactivated):
    cube = rigid(use_deactivation=deactivated, use_start_deactivated=deactivated)
    let_go(cube, 5, switch)
    before, after = before_and_after(cube, 20)
    assert places(after) == approx(places(before), abs=FALL)


@pytest.mark.parametrize(
    ("shape", "geometry", "use_margin"),
    [
        ("BOX", meshes.cube, True),
        ("SPHERE", lambda side: meshes.ball(side / 2), True),
        ("CYLINDER", lambda side: meshes.cylinder(side, side), True),
        ("CONE", lambda side: meshes.cylinder(side, side), False),
        ("CONVEX_HULL", meshes.cube, False),
        ("CONVEX_HULL", meshes.cube, True),
    ],
)
def test_a_margin_adds_thickness_only_where_it_did(shape, geometry, use_margin):
    floor(use_margin=True)
    body = rigid(geometry(1.0), (0, 0, 0.7), collision_shape=shape)
    body.rigid_body.use_margin, body.rigid_body.collision_margin = use_margin, 0.1
    before, after = before_and_after(body, 30)
    assert after[-1, 2, 3] == approx(before[-1, 2, 3], abs=0.005)


@pytest.mark.parametrize(("side", "count"), [(0.2, 5), (1.0, 4), (5.0, 3)])
def test_a_stack_with_embedded_margins_stands(side, count):
    floor()
    for level in range(count):
        at = (0, 0, (level + 0.5) * side)
        top = rigid(meshes.cube(side), at, collision_shape="BOX", use_margin=True)
    before, after = before_and_after(top, 48)
    assert places(after) == approx(places(before), abs=0.02 * side)


@pytest.mark.parametrize("side", [0.1, 0.3, 2.0])
def test_a_stack_that_starts_within_a_planes_margin_is_lifted_and_stands(side):
    rigid(meshes.plane(20.0, 20.0), type="PASSIVE")
    for level in range(3):
        top = rigid(meshes.cube(side), (0, 0, (level + 0.5) * side), collision_shape="BOX")
    before, after = before_and_after(top, 48)
    assert places(after)[-1] == approx(places(before)[-1], abs=0.01)


@pytest.mark.parametrize(("start", "end"), [(1, 10), (6, 250), (0, 250), (2, 12)])
def test_the_caches_range_is_kept(scene, start, end):
    scene.frame_start = 3
    cube = rigid()
    cache = scene.rigidbody_world.point_cache
    cache.frame_start, cache.frame_end = start, end
    before, after = before_and_after(cube, 20, first=min(start, 1))
    assert before[-1, 2, 3] < -0.5
    assert places(after) == approx(places(before), abs=FALL)


def test_a_disabled_world_stays_still(scene):
    cube = rigid(at=(0, 0, 3))
    scene.rigidbody_world.enabled = False
    before, after = before_and_after(cube, 20)
    assert after == approx(before)


@pytest.mark.parametrize(("gravity", "everything"), [(0.0, 1.0), (0.5, 0.5)])
def test_gravity_keeps_its_weight(scene, gravity, everything):
    cube = rigid()
    weights = scene.rigidbody_world.effector_weights
    weights.gravity, weights.all = gravity, everything
    before, after = before_and_after(cube, 25)
    assert places(after) == approx(places(before), abs=FALL)


@pytest.mark.parametrize("keep_origin", [True, False])
def test_a_box_whose_origin_is_over_the_edge_falls_only_if_that_is_its_centre(keep_origin):
    floor()
    box = rigid(meshes.box(4.0, 1.0, 0.5), (30.5, 0, 0.25))
    box.data.transform(Matrix.Translation((-1.5, 0, 0)))
    before, after = before_and_after(box, 30, keep_origin=keep_origin)
    assert before[-1, 2, 3] < -0.5
    assert (after[-1, 2, 3] < -0.5) == keep_origin


def test_a_spinning_body_turns_about_its_origin(scene):
    scene.use_gravity = False
    cube = rigid(angular_damping=0)
    cube.data.transform(Matrix.Translation((0.4, 0, 0)))
    key(cube, "rotation_euler", {1: (0, 0, 0), 5: (0, 0, 1)})
    let_go(cube, 4)
    before, after = before_and_after(cube, 30)
    assert after == approx(before, abs=0.01)


def test_a_collider_that_was_only_in_the_worlds_collection_still_stops_bodies(scene):
    scene.collection.objects.unlink(floor())
    before, after = before_and_after(rigid(at=(0, 0, 1)), 24)
    assert after[-1, 2, 3] == approx(before[-1, 2, 3], abs=0.005)


@pytest.mark.parametrize(("own", "floors"), [(0.9, 0.0), (0.8, 1.0), (0.9, 0.6)])
def test_bounces_multiply(scene, own, floors):
    """Blender's own bounces scatter about the product, by where in a step the ball lands."""
    floor(restitution=floors)
    settings = {"collision_shape": "SPHERE", "restitution": own, "linear_damping": 0.0}
    drops = 2.5 + 0.002 * np.arange(16)
    balls = [rigid(meshes.ball(0.5), (2 * n, 0, 0.5 + h), **settings) for n, h in enumerate(drops)]

    def regained():
        heights = [
            scene.frame_set(frame) or [ball.matrix_world.translation.z for ball in balls]
            for frame in range(1, 41)
        ]
        return (np.max(heights[20:], axis=0) - 0.5) / drops

    before, product = regained(), (own * floors) ** 2
    assert before.min() - 0.002 < product < before.max() + 0.002
    bpy.ops.collide.convert_rigid_bodies()
    assert regained() == approx(product, abs=0.002)


@pytest.mark.parametrize(("own", "floors"), [(0.5, 0.5), (0.1, 1.0), (2.0, 0.15)])
def test_frictions_multiply(scene, own, floors):
    scene.gravity = (4.0, 0.0, -9.0)
    floor(friction=floors)
    slab = rigid(meshes.box(2.0, 2.0, 0.5), (0, 0, 0.25), collision_shape="BOX", friction=own)
    before, after = before_and_after(slab, 36)
    assert after[-1, 0, 3] == approx(before[-1, 0, 3], rel=0.02)


def test_the_mixing_rule_is_larger_until_it_is_changed(scene):
    stage = Stage()
    stage.floor(bounce=0.5)
    ball = stage.body(meshes.ball(0.5), (0, 0, 2.5), bounce=0.8)
    for mixing, bounce in ((None, 0.8), ("MULTIPLY", 0.4), ("LARGER", 0.8)):
        if mixing:
            scene.collide.mixing = mixing
        heights = [scene.frame_set(f) or ball.matrix_world.translation.z for f in range(17, 36)]
        assert np.max(heights) - 0.5 == approx(2 * bounce**2, abs=0.005)
