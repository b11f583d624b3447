"""Bodies leave Blender's engine without harm to the file, or to Blender."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import bpy
import pytest

import collide_addon
from collide_addon.host.tools.conversion.task import convert
from tests.host.tools.conversion.rigid import hinge, is_named, key, play, rigid


def share_with_another_scene(obj):
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(obj)
    with bpy.context.temp_override(scene=other):
        bpy.ops.rigidbody.world_add()
    other.rigidbody_world.collection = bpy.data.collections.new("Other bodies")
    other.rigidbody_world.collection.objects.link(obj)


def play_convert_play_undo_and_play(variant):
    collide_addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    cubes = [rigid(at=(3 * index, 0, 3), name="Link") for index in range(20)]
    cubes[0].rigid_body.type = "PASSIVE"
    for first, second in pairwise(cubes):
        hinge(first, second, (first.location + second.location) / 2)
    if variant == "world stays":
        share_with_another_scene(rigid(at=(0, 9, 0)))
    name, hanging = cubes[1].name, play(cubes[1], 20)
    if variant == "baked":
        scene.rigidbody_world.point_cache.frame_end = 20
        bpy.ops.ptcache.bake_all()
    if variant == "switched off":
        key(scene.rigidbody_world, "enabled", {1: False}, "CONSTANT")
        scene.render.frame_map_new = 300
    bpy.ops.ed.undo_push()
    bpy.ops.collide.convert_rigid_bodies("EXEC_DEFAULT", True)
    assert scene.frame_current == 20
    play(cubes[1], 20)
    bpy.ops.ed.undo()
    again = play(bpy.data.objects[name], 20)
    assert variant == "switched off" or abs(again - hanging).max() < 0.01
    bpy.ops.collide.convert_rigid_bodies()
    bpy.data.objects.remove(bpy.data.objects["Joint"])
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.mark.parametrize("variant", ["plain", "world stays", "baked", "switched off"])
def test_blender_survives_constraints_that_were_played(variant):
    """They pointed into bodies that had been freed. A crash must not end the other tests."""
    script = (
        "import os; from tests.host.tools.conversion import test_removal\n"
        f"test_removal.play_convert_play_undo_and_play({variant!r}); os._exit(0)"
    )
    child = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(collide_addon.__file__).parents[1],
        env=os.environ | {"MALLOC_PERTURB_": "165"},  # glibc then spoils memory that is freed
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert child.returncode == 0, child.stderr


def test_a_constraint_keeps_its_settings_and_bodies():
    first, second = rigid(), rigid(at=(2, 0, 0))
    joint = hinge(first, second)
    assert convert(bpy.context) == (2, [])
    constraint = joint.rigid_body_constraint
    assert (constraint.type, constraint.object1, constraint.object2) == ("HINGE", first, second)


def test_one_undo_brings_it_all_back():
    name = rigid(mass=4.0).name
    bpy.ops.ed.undo_push()
    bpy.ops.collide.convert_rigid_bodies("EXEC_DEFAULT", True)
    assert bpy.data.objects[name].rigid_body is None
    bpy.ops.ed.undo()
    cube, scene = bpy.data.objects[name], bpy.context.scene
    assert (cube.rigid_body.mass, cube.collide.role, scene.collide.mixing) == (4, "NONE", "LARGER")
    assert cube in scene.rigidbody_world.collection.objects[:]


def test_the_result_survives_saving(tmp_path):
    name = rigid().name
    convert(bpy.context)
    fall = play(bpy.data.objects[name], 10)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "converted.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "converted.blend"))
    assert bpy.context.scene.collide.mixing == "MULTIPLY"
    assert fall[-1, 2, 3] < -0.5
    assert (play(bpy.data.objects[name], 10) == fall).all()


def test_a_collection_of_the_users_keeps_its_objects(scene):
    cube = rigid()
    collection = scene.rigidbody_world.collection
    scene.collection.children.link(collection)
    scene.collection.objects.unlink(cube)
    assert convert(bpy.context) == (1, [])
    assert cube.users_collection == (collection,)


def test_linked_and_shared_bodies_stay_in_blenders_world(scene, tmp_path):
    library = str(tmp_path / "library.blend")
    bpy.data.libraries.write(library, {rigid(name="Linked")})
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, own, shared = bpy.context.scene, rigid(at=(5, 0, 0)), rigid(at=(9, 0, 0), name="Shared")
    share_with_another_scene(shared)
    with bpy.data.libraries.load(library, link=True) as (source, target):
        target.objects = source.objects
    for collection in (scene.collection, scene.rigidbody_world.collection):
        collection.objects.link(target.objects[0])
    count, lines = convert(bpy.context)
    assert is_named(lines, "library", "Linked")
    assert is_named(lines, "scene Other", "Shared")
    assert (count, own.rigid_body, own.collide.role) == (1, None, "DYNAMIC")
    assert play(shared, 10)[-1, 2, 3] < -0.5
