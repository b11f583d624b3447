"""`format_2.blend` was baked and saved by version 2.0.0, in Blender 4.2. Never save it again.

It lasts one second, and has a station for each kind of data.
"""

from pathlib import Path

import bpy
import pytest

from collide_addon import api
from collide_addon.host.overrides import bake_record
from tests.host.support import assert_same, at, notes, select_only

FILE = str(Path(__file__).with_name("format_2.blend"))
FALL = 9.81 / 2.0  # m, in a second


@pytest.fixture
def objects():
    bpy.ops.wm.open_mainfile(filepath=FILE)
    return bpy.data.objects


def place(name, frame=25):
    return at(frame, bpy.data.objects[name]).translation


def head_height(frame):
    person = bpy.data.objects["Person"]
    head = next(bone for bone in person.pose.bones if bone.name.lower() == "head")
    return (at(frame, person) @ head.head).z


def poured():
    shown = bpy.context.evaluated_depsgraph_get().object_instances
    sizes = [
        each.matrix_world.determinant()
        for each in shown
        if each.is_instance and each.parent.name == "Pour"
    ]
    return sum(size > 0.0 for size in sizes)


def assert_all_play():
    assert (place("Bob", 13) - place("Hinge")).length == pytest.approx(1.0, abs=1e-3)
    assert place("Bob", 13).z < 2.1
    assert_same(place("Let go"), (5, 0, 9 - FALL / 4), 1e-3)
    assert_same(place("Follower"), (10, 1, 2), 1e-3)
    assert (place("Parcel") - place("Parcel", 13)).x == pytest.approx(0.5, rel=0.01)
    assert_same(place("Overhang"), (60.4, 0, 0.75))
    assert_same(place("Shot"), place("Hoop"), 1e-3)
    assert head_height(1) - head_height(25) == pytest.approx(FALL, abs=0.01)
    assert poured() == 5
    assert len(api.spheres(bpy.data.objects["Edited"])) == 5


def test_its_bake_plays_and_clears_to_the_same_motion(objects):
    assert_all_play()
    assert bpy.ops.collide.clear_bake() == {"FINISHED"}
    assert not any(map(bake_record.is_baked, objects))
    assert_all_play()
    assert notes() == ""
    assert objects["Shot"].collide.goal.target == objects["Hoop"]
    broken = {obj for fracture in api.fractures() for obj in fracture.objects}
    assert broken and all(obj.name.startswith("Block") for obj in broken)


def test_what_was_shattered_comes_back(objects):
    bpy.ops.collide.clear_bake()
    select_only(api.fractures()[0].objects[0])
    assert bpy.ops.collide.unshatter() == {"FINISHED"}
    assert [obj.name for obj in objects if obj.name.startswith("Block")] == ["Block"]
    assert_same(place("Block", 13), (50, 0, 2 - FALL / 4), 1e-3)
