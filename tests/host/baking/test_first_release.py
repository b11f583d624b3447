"""`format_1_baked.blend` was baked by the first release, in Blender 4.2. Never save it again.

Its bodies drift over 13 frames, and each holds its first matrix in the custom property `start`.
"""

from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from collide_addon.host.overrides import bake_record
from collide_addon.host.overrides.drivers import drivers_of
from tests.host.support import assert_same, at, drifted, empty, notes, reopen

FILE = str(Path(__file__).with_name("format_1_baked.blend"))
PARENTS = {"Still": "Shelf", "Moving": "Lift", "Uneven": "Wide", "Sheared": "Wide"}


@pytest.fixture(params=["opened", "saved again", "appended"])
def objects(request, tmp_path):
    if request.param == "appended":
        with bpy.data.libraries.load(FILE) as (source, wanted):
            wanted.scenes = source.scenes
        bpy.context.window.scene = wanted.scenes[0]
    else:
        bpy.ops.wm.open_mainfile(filepath=FILE)
    if request.param == "saved again":
        reopen(tmp_path)
    return bpy.data.objects


def assert_all_drift(objects):
    bodies = [obj for obj in objects if "start" in obj and obj.name != "Crowd"]
    assert len(bodies) == 9
    for obj in bodies:
        start = Matrix(np.reshape(obj["start"], (4, 4)))
        for frame in (13, 1):
            assert_same(at(frame, obj), drifted(start, (frame - 1) / 24), 3e-4)


def assert_cleared(objects):
    assert not any(map(bake_record.is_baked, objects))
    assert_all_drift(objects)
    assert {name: objects[name].parent.name for name in PARENTS} == PARENTS
    assert [each.enabled for each in objects["Held"].constraints] == [True, False]
    drivers = [(each.data_path, each.mute) for each in drivers_of(objects["Driven"])]
    assert drivers == [("location", False), ("location", True)]
    assert {action.name for action in bpy.data.actions} == {"Throw", "LiftAction"}
    assert "Sheared Motion" not in objects


def test_it_plays_with_no_driver_on_its_keys_and_clears(objects):
    assert_all_drift(objects)
    assert "bake" not in notes()
    assert all(each.data_path != "location" for each in drivers_of(objects["Driven"]))
    assert bpy.ops.collide.clear_bake() == {"FINISHED"}
    assert_cleared(objects)
    assert objects["Gripped"].parent_bone == "Bone"


def test_it_bakes_again(objects):
    assert bpy.ops.collide.bake() == {"FINISHED"}
    assert_all_drift(objects)
    bpy.ops.collide.clear_bake()
    assert_cleared(objects)


def test_it_clears_after_renaming_and_parenting():
    bpy.ops.wm.open_mainfile(filepath=FILE)
    objects = bpy.data.objects
    first, second = objects["Held"].constraints
    first.name, second.name, first.name = "Other", "On", "Off"
    objects["Armature"].data.bones[0].name = "Hand"
    parent = objects["Plain"].parent = empty()
    bpy.ops.collide.clear_bake()
    assert_cleared(objects)
    assert (objects["Gripped"].parent_bone, objects["Plain"].parent) == ("Hand", parent)
