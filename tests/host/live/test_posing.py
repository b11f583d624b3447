"""The preview puts objects where the simulation says, however their transforms are made up."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from tests.host.support import (
    add,
    assert_same,
    at,
    channels,
    drifted,
    drifter,
    dropped_ball,
    empty,
    key_linear,
    now,
)

MODES = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "QUATERNION", "AXIS_ANGLE")


def give_deltas(obj):
    obj.delta_location, obj.delta_scale = (0.3, -0.2, 0.1), (1.0, 2.0, 0.5)
    obj.delta_rotation_euler, obj.delta_rotation_quaternion = (0.4, 0.5, -0.6), (1, 2, 3, 4)


def assert_drifts(obj):
    start, before = at(1, obj), channels(obj)
    for frame in (25, 7.25, 40, 2):
        assert_same(at(frame, obj), drifted(start, (frame - 1) / 24))
    assert at(1, obj) == start
    assert channels(obj) == before


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("scale", [(1, 1, 1), (2, -1, 0.5)])
def test_every_rotation_mode_with_deltas_of_the_users(mode, scale):
    cube = drifter(location=(1, 2, 3), rotation=(0.3, 1.2, -2.0))
    cube.scale, cube.rotation_mode = scale, mode
    give_deltas(cube)
    assert_drifts(cube)


@pytest.mark.parametrize("scale", [(1, 1, 1), (0.01, 0.01, 0.01), (1, 3, 0.5), (-1, 1, 2)])
@pytest.mark.parametrize("mode", ["XYZ", "AXIS_ANGLE"])
def test_a_body_stays_rigid_under_any_parent(scale, mode):
    cube = drifter(location=(1, 2, 3), rotation=(0.3, 1.2, -2.0))
    cube.rotation_mode = mode
    cube.parent = empty(location=(5, 0, 1), rotation_euler=(1, 0.5, 0), scale=scale)
    cube.matrix_parent_inverse = Matrix.Translation((0, 1, 0))
    assert_drifts(cube)


@pytest.mark.parametrize("animated", [False, True])
def test_bodies_under_bodies_go_their_own_ways(animated):
    chain = [drifter(location=(0, 0, 10), rotation=(0.2, 0, 0)) for _ in range(3)]
    chain[1].parent = chain[0]
    chain[2].parent = empty(parent=chain[1], location=(0, 9, 0))
    chain[1].collide.velocity = chain[1].collide.spin = (0, 0, 0)
    if animated:
        key_linear(chain[0], "location", {1: (0, 0, 10), 30: (50, 0, 0)})
    still = at(1, chain[1])
    assert_drifts(chain[0])
    assert_drifts(chain[2])
    assert_same(at(20, chain[1]), still)


@pytest.mark.parametrize("path", ["location", "delta_location", "rotation_euler"])
def test_a_bodys_own_keys_give_only_its_start(path):
    cube = drifter()
    key_linear(cube, path, {1: (1, 0, 0.5), 30: (5, 2, 0)})
    assert_drifts(cube)


def test_keyed_axis_angle():
    cube = drifter()
    cube.rotation_mode = "AXIS_ANGLE"
    key_linear(cube, "rotation_axis_angle", {1: (1, 0, 0, 1), 30: (2, 0, 1, 0)})
    assert_drifts(cube)


def test_a_moving_parent_gives_only_the_start():
    cube = drifter(location=(1, 0, 0))
    cube.parent = empty()
    key_linear(cube.parent, "rotation_euler", {1: (0, 0, 1), 30: (3, 2, 0)})
    assert_drifts(cube)


def hand_bone():
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    key_linear(rig, "location", {1: (0, 0, 0), 13: (2, 0, 0), 14: (2 + 1 / 6, 0, 0), 30: (0, 9, 0)})
    return rig


@pytest.mark.parametrize("grip", ["bone", "constraint"])
def test_a_thrown_body_leaves_the_hand(grip):
    rig, cube = hand_bone(), drifter()
    cube.collide.velocity = cube.collide.spin = (0, 0, 0)
    if grip == "bone":
        cube.parent, cube.parent_type, cube.parent_bone = rig, "BONE", "Bone"
    else:
        cube.constraints.new("COPY_LOCATION").target = rig

    cube.collide.start_frame = 13
    start = at(1, cube)
    assert_same(at(25, cube), drifted(start, 1.0, (4, 0, 0), (0, 0, 0)), 1e-3)
    assert_same(at(7, cube), drifted(start, 0.25, (4, 0, 0), (0, 0, 0)))
    assert all(constraint.enabled for constraint in cube.constraints)


@pytest.mark.parametrize("keyed", [False, True])
def test_assigning_the_frame_moves_bodies_as_it_moves_keyed_objects(scene, keyed):
    cube = drifter()
    if keyed:
        key_linear(cube, "location", {1: (0, 0, 0), 30: (5, 2, 0)})
    start = now(cube)
    scene.frame_current = 25
    assert_same(now(cube), drifted(start, 1.0))


def test_sub_frames_follow_a_parabola_and_a_fast_spin():
    ball, _ = dropped_ball(height=50.0)
    ball.collide.spin = (0, 0, 200.0)  # more than a turn in each frame
    for frame in (3.3, 9.75, 1.1):
        seconds = (frame - 1) / 24
        expected = Matrix.Translation((0, 0, 50 - 9.81 * seconds**2 / 2))
        assert_same(at(frame, ball), expected @ Matrix.Rotation(200 * seconds, 4, "Z"), 1e-3)


def test_a_jump_gives_what_playing_gives():
    ball, _ = dropped_ball()
    ball.collide.velocity = (1, 0, 0)
    jumped = at(120, ball)
    played = [at(frame, ball) for frame in range(1, 121)]
    assert played[-1] == jumped != played[0]


def test_many_bodies_are_written_in_bulk_beside_other_objects():
    cubes = [drifter(location=(0, 5 * index, 0)) for index in range(6)]
    for cube in cubes[3:]:
        cube.parent = empty(scale=(1, 2, 1), location=(40, 0, 0))
    bystander = add("cube")
    give_deltas(bystander)
    before = channels(bystander)
    for cube in cubes[::3]:
        assert_drifts(cube)
    at(9, bystander)
    assert channels(bystander) == before


def test_sleeping_bodies_are_not_written(scene):
    ball, _ = dropped_ball(height=1.0)
    at(200, ball)
    updated = []

    def note_updates(_scene, depsgraph):
        updated.extend(update.id.name for update in depsgraph.updates)

    bpy.app.handlers.frame_change_post.append(note_updates)
    at(201, ball)
    bpy.app.handlers.frame_change_post.remove(note_updates)
    assert ball.name not in updated


def test_preview_off_leaves_bodies_at_their_start(scene):
    cube = drifter(location=(1, 2, 3))
    start = now(cube)
    assert at(10, cube) != start
    scene.collide.preview = False
    assert at(11, cube) == start


def test_a_custom_range_starts_late_and_holds_at_its_end(scene):
    cube = drifter()
    start = now(cube)
    settings = scene.collide
    settings.use_custom_range, settings.frame_start, settings.frame_end = True, -12, 12
    assert at(-20, cube) == start
    assert_same(at(-0.5, cube), drifted(start, 11.5 / 24))
    assert_same(at(40, cube), drifted(start, 1.0))


def test_fractional_frame_rates(scene):
    cube = drifter()
    start = now(cube)
    scene.render.fps, scene.render.fps_base = 30, 1.001
    assert_same(at(301, cube), drifted(start, 10.01), 1e-3)


def test_time_remapping_slows_the_preview_as_it_slows_keys(scene):
    cube, keyed = drifter(), empty()
    key_linear(keyed, "location", {1: (0, 0, 0), 25: cube.collide.velocity})
    scene.render.frame_map_old, scene.render.frame_map_new = 100, 300
    for frame in (2, 10, 62):
        assert_same(at(frame, cube).translation, keyed.matrix_world.translation)
    assert cube.matrix_world.translation.length > 1


def test_unit_scale_changes_only_what_the_panels_show(scene):
    """Blender keeps gravity and speeds in its own units, and scales them for display."""
    ball, _ = dropped_ball()
    before = at(30, ball)
    scene.unit_settings.scale_length = 0.01
    assert at(30, ball) == before


def test_a_second_view_layer_sees_the_motion(scene):
    cube = drifter()
    start, other = now(cube), scene.view_layers.new("Other")
    for frame in (5, 6):
        at(frame, cube)
        evaluated = cube.evaluated_get(other.depsgraph)
        assert_same(evaluated.matrix_world, drifted(start, (frame - 1) / 24))


@pytest.mark.parametrize("kind", ["LINK_COPY", "FULL_COPY"])
def test_copying_the_scene_in_mid_flight(kind):
    """Crashed Blender 4.2 and 4.3, which rebuilt the new scene's depsgraph before using it."""
    cube = drifter()
    cube.modifiers.new("", "BEVEL")
    shown = at(13, cube)
    bpy.ops.scene.new(type=kind)
    copy = bpy.context.scene.objects[0]
    assert_same(now(copy), shown)
    assert at(1, copy) == Matrix()


def test_two_scenes_that_share_a_body_each_show_their_own_motion(scene):
    cube = drifter()
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(cube)
    for _ in range(2):
        other.frame_set(25)
        shown = cube.evaluated_get(other.view_layers[0].depsgraph).matrix_world.translation
        assert_same(shown, Vector(cube.collide.velocity) + Vector((0, 0, -9.81 / 2)), 1e-3)
        assert_same(at(25, cube).translation, cube.collide.velocity)
    other.frame_set(1)
    assert not np.any(cube.delta_location)
