"""The operators that set up many bodies at once, called as a script calls them."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Vector

from collide_addon.host.live import sessions
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage


@pytest.fixture
def stage(scene):
    scene.frame_end = 25
    return Stage()


def select(*objects):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def start_velocity(obj):
    """What the engine is given, in world axes."""
    result = sessions.wait(bpy.context.scene, 1)
    return result.snapshot.bodies["velocity"][result.bodies_of(obj)[0]]


def lowest(obj):
    return min((obj.matrix_world @ vertex.co).z for vertex in obj.data.vertices)


def test_fit_makes_bodies_keeps_colliders_and_goes_on_past_a_bad_object(stage):
    prop, floor = stage.prop(meshes.suzanne(2), (0, 0, 3)), stage.floor()
    flat = stage.prop(meshes.cube(1))
    flat.scale.x = 0
    select(prop, floor, flat)
    assert bpy.ops.collide.fit(max_spheres=8) == {"FINISHED"}
    assert [obj.collide.role for obj in (prop, floor, flat)] == ["DYNAMIC", "COLLIDER", "NONE"]
    assert prop.collide.max_spheres == 8
    select(prop)
    bpy.ops.collide.fit()
    assert prop.collide.max_spheres == 64
    select(flat)
    with pytest.raises(RuntimeError, match=flat.name):
        bpy.ops.collide.fit()


@pytest.mark.parametrize(
    "name", ["fit", "set_role", "copy_settings", "apply_material", "randomise", "burst", "settle"]
)
def test_with_nothing_selected_an_operator_says_what_to_select(name):
    with pytest.raises(RuntimeError, match="Select"):
        getattr(bpy.ops.collide, name)()


def test_copying_keeps_a_start_frame_off_and_a_bounce_unset(stage):
    source = stage.body(meshes.cube(1), mass=3, velocity=(1, 2, 3), start_frame=9)
    source.collide.use_start_frame, source.collide.lock_location[1] = False, True
    target = stage.collider(meshes.cube(1), bounce=0.9, centre_of_mass=(1, 0, 0))
    select(source, target)
    bpy.ops.collide.copy_settings(with_launch=False)
    copy = target.collide
    assert (copy.role, copy.mass, copy.lock_location[:]) == ("DYNAMIC", 3, (False, True, False))
    assert (copy.start_frame, copy.use_start_frame) == (9, False)
    assert (copy.velocity[:], copy.centre_of_mass[:]) == ((0, 0, 0), (1, 0, 0))
    copy.role = "COLLIDER"
    assert copy.bounce == 0
    bpy.ops.collide.copy_settings(with_launch=True)
    assert copy.velocity[:] == (1, 2, 3)


def test_set_role_passes_over_cameras(stage):
    cube = stage.prop(meshes.cube(1))
    bpy.ops.object.camera_add()
    camera = bpy.context.object
    select(cube, camera)
    bpy.ops.collide.set_role(role="COLLIDER")
    assert (cube.collide.role, camera.collide.role) == ("COLLIDER", "NONE")


def test_a_steel_cube_weighs_what_steel_does(stage):
    cube = stage.body(meshes.cube(0.1), bounce=0.25)
    select(cube)
    bpy.ops.collide.apply_material(material="STEEL", only_density=True)
    assert sessions.wait(stage.scene, 1).snapshot.bodies["mass"][0] == pytest.approx(7.85, rel=1e-3)
    assert cube.collide.bounce == 0.25
    bpy.ops.collide.apply_material(material="RUBBER")
    assert cube.collide.bounce > 0.8


def test_randomise_depends_on_the_seed_and_not_on_the_selection(stage):
    shape = meshes.cube(1)
    cubes = [stage.body(shape, (2 * i, 0, 0)) for i in range(60)]

    def velocities(*chosen, **options):
        select(*chosen)
        bpy.ops.collide.randomise(speed=2, spin=1, **options)
        return np.array([obj.collide.velocity for obj in chosen])

    first = velocities(*cubes, seed=1)
    assert 1.8 < np.linalg.norm(first, axis=1).max() <= 2
    assert np.abs(first.mean(axis=0)).max() < 0.4 < first.std(axis=0).min()
    assert 0.9 < max(Vector(obj.collide.spin).length for obj in cubes) <= 1
    assert (velocities(*cubes, seed=2) != first).all()
    assert (velocities(cubes[7], seed=1) == first[7]).all()
    assert velocities(cubes[7], seed=1, add=True)[0] == pytest.approx(2 * first[7])


@pytest.mark.parametrize("frame", [1, 20])
def test_burst_goes_by_where_the_geometry_starts(stage, frame):
    shard = stage.body(meshes.cube(1), turn=(0, 0, math.pi / 2), use_local_axes=True)
    for vertex in shard.data.vertices:
        vertex.co.x += 3  # its origin stays behind, as a shard's does
    far = stage.body(meshes.cube(0.5), (20, 0, 0))
    stage.scene.cursor.location = (0, 0, -4)
    stage.scene.frame_set(frame)
    select(shard, far)
    bpy.ops.collide.burst(speed=10, reach=10)
    assert start_velocity(shard) == pytest.approx((0, 3, 4), abs=1e-4)
    assert start_velocity(far) == pytest.approx((0, 0, 0))


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 2, 1), (1, -1, -1)])
def test_aim_takes_world_axes(stage, scale):
    cube = stage.body(meshes.cube(1), turn=(1, 2, 3), use_local_axes=True, spin=(3, 0, 0))
    cube.scale = scale
    select(cube)
    stage.scene.frame_set(10)
    bpy.ops.collide.aim(velocity=(1, 2, 3))
    assert start_velocity(cube) == pytest.approx((1, 2, 3), abs=1e-4)


@pytest.mark.parametrize("length", [0.01, 1, 100])
def test_settle_lays_the_selection_down_and_leaves_the_rest(scene, length):
    scene.frame_end, stage = 25, Stage(length)
    stage.floor()
    cube = stage.body(meshes.cube(1), (0, 0, 3), (0.3, 0.2, 0), velocity=(50, 0, 0))
    cube.scale = (-1, 1, 2)
    shelf = stage.body(meshes.box(3, 3, 1), (6, 0, 2))
    ball = stage.body(meshes.ball(0.5), (6, 0, 5), bounce=1)
    scene.frame_set(12)
    select(cube, ball)
    assert bpy.ops.collide.settle() == {"FINISHED"}
    scene.frame_set(1)
    assert lowest(cube) / length == pytest.approx(0, abs=0.005)
    assert cube.location.xy.length < 3 * length and cube.scale[:] == (-1, 1, 2)
    assert np.abs(cube.rotation_euler.to_matrix()[2]).max() == pytest.approx(1, abs=1e-4)
    assert (ball.location / length)[:] == pytest.approx((6, 0, 3), abs=0.005)
    assert shelf.location == Vector((6, 0, 2)) * length
    assert cube.collide.velocity.x == 50 * length


def test_a_settled_heap_stays_as_it_is(stage):
    stage.collider(meshes.cup(2, 3, 3))
    shapes = meshes.cube(0.6), meshes.suzanne(1)
    places = [(i % 2 * 1.1 - 0.5, i // 2 % 2 * 1.1 - 0.5, 1 + i // 4 * 1.2) for i in range(12)]
    select(*(stage.body(shapes[i % 2], at, (i, 2 * i, 0)) for i, at in enumerate(places)))
    bpy.ops.collide.settle()
    result = sessions.wait(stage.scene)
    assert result.centres(1)[result.dynamic, 2].max() < 2
    assert result.centres(25) == pytest.approx(result.centres(1), abs=0.01)


def test_settle_moves_a_child_in_the_world(stage):
    stage.floor()
    parent = stage.body(meshes.cube(1), (0, 0, 2), (0.2, 0, 0.5))
    child = stage.body(meshes.cube(1), (4, 0, 1))
    child.parent, child.rotation_mode = parent, "QUATERNION"
    select(child, parent)
    bpy.ops.collide.settle()
    bpy.context.view_layer.update()
    assert [lowest(parent), lowest(child)] == pytest.approx([0, 0], abs=0.005)


def test_settle_names_a_body_with_nothing_under_it_and_leaves_it(stage):
    cube = stage.body(meshes.cube(1), (0, 0, 3))
    select(cube)
    with pytest.raises(RuntimeError, match=f"{cube.name} never came to rest"):
        bpy.ops.collide.settle(seconds=3)
    assert cube.location[:] == (0, 0, 3)
    stage.scene.use_gravity = False
    with pytest.raises(RuntimeError, match="no gravity"):
        bpy.ops.collide.settle()


def test_a_linked_object_is_named_and_left_alone(stage, tmp_path):
    path = str(tmp_path / "library.blend")
    bpy.data.libraries.write(path, {stage.body(meshes.cube(1))})
    stage.clear()
    with bpy.data.libraries.load(path, link=True) as (source, target):
        target.objects = source.objects
    [linked] = target.objects
    stage.scene.collection.objects.link(linked)
    select(linked)
    for operator in (bpy.ops.collide.randomise, bpy.ops.collide.settle):
        with pytest.raises(RuntimeError, match=f"{linked.name} is linked"):
            operator()


@pytest.mark.parametrize("name", ["apply_material", "randomise", "burst", "settle"])
def test_one_undo_takes_it_back(stage, name):
    def state():
        cube = next(obj for obj in bpy.data.objects if obj.collide.role == "DYNAMIC")
        return cube.location[:], cube.collide.velocity[:], cube.collide.bounce

    stage.floor()
    select(stage.body(meshes.cube(1), (0, 0, 2)))
    before = state()
    bpy.ops.ed.undo_push()
    getattr(bpy.ops.collide, name)("EXEC_DEFAULT", True)
    assert state() != before
    bpy.ops.ed.undo()
    assert state() == before
