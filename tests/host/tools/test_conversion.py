"""Converting Blender's own rigid bodies."""

import bpy
import pytest
from pytest import approx

from collide_addon.host.tools.conversion import convert
from collide_addon.scenes import meshes
from collide_addon.scenes.recording import sample
from collide_addon.scenes.stage import GRAVITY, Stage


@pytest.fixture
def stage():
    return Stage(fps=24)


def rigid(stage, geometry=None, at=(0, 0, 0), **settings):
    obj = stage.prop(geometry or meshes.cube(1.0), at)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.rigidbody.object_add()
    for name, value in settings.items():
        setattr(obj.rigid_body, name, value)
    return obj


def test_settings_carry_over_and_nothing_of_the_old_world_is_left(stage):
    floor = rigid(stage, meshes.plane(9.0, 9.0), type="PASSIVE", friction=0.9)
    cube = rigid(stage, at=(0, 0, 3), mass=4.0, restitution=0.25, use_start_deactivated=True)
    cube.rigid_body.collision_collections[3] = cube.lock_location[1] = True
    stage.scene.rigidbody_world.time_scale = 0.5
    assert convert(bpy.context) == (2, [])
    assert (floor.collide.role, cube.collide.role) == ("COLLIDER", "DYNAMIC")
    assert (cube.collide.mass, cube.collide.bounce) == (4.0, 0.25)
    assert floor.collide.friction == approx(0.9)
    assert cube.collide.groups[:5] == (True, False, False, True, False)
    assert cube.collide.lock_location[:] == (False, True, False)
    assert not cube.collide.start_on_hit  # Blender ignores that box unless Deactivation is on
    assert stage.scene.collide.time_scale == 0.5
    assert (floor.rigid_body, cube.rigid_body, stage.scene.rigidbody_world) == (None, None, None)


def test_a_damped_fall_converted_in_mid_air_is_the_same_fall(stage):
    cube = rigid(stage, at=(0, 0, 10), linear_damping=0.6)
    for frame in range(1, 26):
        stage.scene.frame_set(frame)
    fallen = 10 - cube.matrix_world.translation.z
    assert 3 < fallen < 0.8 * GRAVITY / 2
    bpy.ops.collide.convert_rigid_bodies()
    assert 10 - sample(stage, [0.0, 1.0])[cube].positions[:, 2] == approx([0, fallen], rel=0.01)


def test_an_animated_body_is_a_collider_or_a_throw(stage):
    pusher, thrown = rigid(stage, kinematic=True), rigid(stage, at=(3, 0, 0))
    for frame, kinematic in ((1, True), (11, False)):
        thrown.rigid_body.kinematic = kinematic
        thrown.keyframe_insert("rigid_body.kinematic", frame=frame)
    assert convert(bpy.context) == (2, [])
    assert pusher.collide.role == "COLLIDER"
    assert (thrown.collide.role, thrown.collide.start_frame) == ("DYNAMIC", 10)


def test_a_compound_becomes_one_body(stage):
    whole, part = rigid(stage, collision_shape="COMPOUND"), rigid(stage, at=(1, 0, 0))
    part.parent = whole
    convert(bpy.context)
    assert whole.collide.include_children
    assert (part.collide.role, part.rigid_body) == ("NONE", None)


def test_what_has_no_counterpart_is_reported_by_name(stage):
    rigid(stage, meshes.suzanne(1.0)).name = "Hull"
    rigid(stage, type="PASSIVE", restitution=1.0).name = "Trampoline"
    keyed = rigid(stage)
    keyed.name = "Keyed"
    keyed.keyframe_insert("rigid_body.mass")
    hinge = bpy.context.view_layer.objects.active = stage.prop(None)
    hinge.name = "Hinge"
    bpy.ops.rigidbody.constraint_add(type="HINGE")
    stage.scene.rigidbody_world.effector_weights.wind = 0.0
    losses = convert(bpy.context)[1]
    expected = {"Hull": "surface", "Trampoline": "Bounce", "Keyed": "Keys", "Hinge": "joints"}
    for name, word in {**expected, "Field Weights": "fields"}.items():
        assert any(name in loss and word in loss for loss in losses)
    assert hinge.rigid_body_constraint.type == "HINGE"


def test_one_undo_brings_it_all_back(stage):
    name = rigid(stage, mass=4.0).name
    bpy.ops.ed.undo_push()
    bpy.ops.collide.convert_rigid_bodies("EXEC_DEFAULT", True)
    assert bpy.data.objects[name].rigid_body is None
    bpy.ops.ed.undo()
    cube = bpy.data.objects[name]
    assert (cube.rigid_body.mass, cube.collide.role) == (4.0, "NONE")
    assert cube in bpy.context.scene.rigidbody_world.collection.objects[:]
