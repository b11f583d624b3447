"""Clear Bake puts back what the bake changed, whatever it is called now, and nothing else."""

import bpy
import pytest

from collide_addon.host.blender import actions
from collide_addon.host.overrides.drivers import drivers_of
from tests.host.support import (
    assert_same,
    at,
    empty,
    key_linear,
    now,
    select_only,
)


def rename(*names):
    def edit(stack):
        for each, name in zip(stack, ("one", "two", "three")):
            each.name = name
        for each, name in zip(stack, names):
            each.name = name

    return edit


def rename_and_retarget(stack):
    stack[0].name, stack[0].target = "Left", empty()


CONSTRAINT_EDITS = {
    "rename one": lambda stack: setattr(stack[0], "name", "Held"),
    "rename all": rename("x", "y", "z"),
    "swap names": rename("Off", "On", "Turn"),
    "reorder": lambda stack: stack.move(0, 2),
    "rename and reorder": lambda stack: (rename("x", "y", "z")(stack), stack.move(1, 0)),
    "rename and retarget": rename_and_retarget,
    "rename with the target": lambda stack: [
        setattr(each, "name", "New") for each in (stack[0], stack[0].target)
    ],
    "delete one and rename": lambda stack: (stack.remove(stack[0]), rename("x", "y")(stack)),
    "add one in front": lambda stack: (
        setattr(stack.new("COPY_LOCATION"), "enabled", False),
        stack.move(3, 0),
    ),
    "longest name": lambda stack: setattr(stack[0], "name", "Я" * 40),
}


@pytest.mark.parametrize("baked", [False, True], ids=["previewed", "baked"])
@pytest.mark.parametrize("edit", CONSTRAINT_EDITS)
def test_each_constraint_gets_its_own_switch_back(cube, edit, baked):
    for name, kind in (("On", "COPY_LOCATION"), ("Off", "COPY_LOCATION"), ("Turn", "TRACK_TO")):
        constraint = cube.constraints.new(kind)
        constraint.name, constraint.target, constraint.enabled = name, empty(), name != "Off"
    were_on = {each.as_pointer(): each.enabled for each in cube.constraints}
    at(20, cube)
    if baked:
        bpy.ops.collide.bake()
    assert not any(each.enabled for each in cube.constraints)
    CONSTRAINT_EDITS[edit](cube.constraints)
    if baked:
        bpy.ops.collide.clear_bake()
    at(1, cube)
    for each in cube.constraints:
        assert each.enabled == were_on.get(each.as_pointer(), False), each.name


@pytest.mark.parametrize("keyed", [["influence"], ["enabled"], ["influence", "enabled"]])
def test_a_renamed_constraint_keeps_its_keys(cube, clear, keyed):
    grip = cube.constraints.new("COPY_LOCATION")
    grip.target, cube.collide.start_frame = empty(), 7
    for frame, grip.influence, grip.enabled in ((1, 0.25, True), (9, 1.0, False)):
        for path in keyed:
            grip.keyframe_insert(path, frame=frame)
    grip.enabled = True
    path = [at(frame, cube) for frame in (1, 5, 25)]
    bpy.ops.collide.bake()
    grip.name = "Held"
    clear(cube)
    assert_same([at(frame, cube) for frame in (1, 5, 25)], path)
    assert {curve.data_path for curve in actions.curves_of(cube)} == set(
        map(grip.path_from_id, keyed)
    )
    at(1, cube)
    assert not drivers_of(cube)


def edit_bones(rig, edit):
    select_only(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    edit(rig.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def add_bone(bones, name, x):
    bone = bones.new(name)
    bone.head, bone.tail = (x, 0, 0), (x, 0, 1)


def in_hand(cube):
    bpy.ops.object.armature_add(location=(0, 0, 1))
    rig = bpy.context.object
    edit_bones(rig, lambda bones: [add_bone(bones, *each) for each in (("L", 2), ("R", -2))])
    rig.pose.bones["L"].location = (3, 0, 0)
    cube.parent, cube.parent_type, cube.parent_bone = rig, "BONE", "L"
    return rig


BONE_EDITS = {
    "rename": lambda bones: setattr(bones["L"], "name", "Hand"),
    "rename all": rename("a", "b", "c"),
    "swap sides": rename("Bone", "R", "L"),
    "give its name away": lambda bones: rename("L", "Hand", "R")(bones),
    "rename and delete another": lambda bones: (
        setattr(bones["L"], "name", "Hand"),
        bones.remove(bones["Bone"]),
    ),
    "rename and add another": lambda bones: (
        setattr(bones["L"], "name", "Hand"),
        add_bone(bones, "L", 5),
    ),
    "delete it": lambda bones: bones.remove(bones["L"]),
}


@pytest.mark.parametrize("edit", BONE_EDITS)
def test_the_start_stays_whatever_happens_to_the_parent_bone(cube, clear, edit):
    rig = in_hand(cube)
    start = at(1, cube)
    bpy.ops.collide.bake()
    edit_bones(rig, BONE_EDITS[edit])
    clear(cube)
    assert_same(at(1, cube), start)
    assert cube.parent == (None if edit == "delete it" else rig)


def moving_parent(cube):
    cube.parent = empty(rotation_euler=(0, 0, 1), scale=(2, 2, 2))
    key_linear(cube.parent, "location", {1: (0, 1, 0), 50: (5, 0, 0)})


def uneven_parent(cube):
    cube.parent, cube.rotation_euler = empty(scale=(1, 2, 3)), (0, 0, 0)


PARENTS = {
    "none": lambda cube: None,
    "still": lambda cube: setattr(cube, "parent", empty(location=(0, 0, 2))),
    "moving": moving_parent,
    "bone": in_hand,
    "uneven": uneven_parent,
    "shearing": lambda cube: setattr(cube, "parent", empty(scale=(1, 2, 3))),
}


def top_of_bake(cube):
    return cube.parent if cube.parent and "Motion" in cube.parent.name else cube


@pytest.mark.parametrize("way", ["operator", "assignment", "bone"])
@pytest.mark.parametrize("before", PARENTS)
def test_a_parent_set_after_baking_stays_with_the_start_that_it_shows(cube, clear, before, way):
    PARENTS[before](cube)
    at(20, cube)
    bpy.ops.collide.bake()
    child, parent = top_of_bake(cube), empty(location=(4, 0, 1), rotation_euler=(1, 0, 0))
    if way == "operator":
        select_only(parent, child)
        bpy.ops.object.parent_set()
    elif way == "bone":
        parent = in_hand(child)
    else:
        child.parent = parent
    start = at(1, cube)
    clear(cube)
    assert cube.parent == parent
    assert_same(at(1, cube), start, 2e-4)


@pytest.mark.parametrize("before", ["still", "uneven"])
def test_a_parent_cleared_after_baking_stays_cleared(cube, clear, before):
    PARENTS[before](cube)
    bpy.ops.collide.bake()
    select_only(cube)
    bpy.ops.object.parent_clear()
    start = at(1, cube)
    clear(cube)
    assert cube.parent is None
    assert_same(at(1, cube), start)


@pytest.mark.parametrize("before", ["moving", "bone"])
def test_deleting_the_parent_that_a_bake_removed_keeps_the_start(cube, clear, before):
    PARENTS[before](cube)
    start, parent = at(1, cube), cube.parent
    bpy.ops.collide.bake()
    bpy.data.objects.remove(parent)
    clear(cube)
    assert_same(at(1, cube), start)


@pytest.mark.parametrize("before", ["none", "moving"])
@pytest.mark.parametrize(
    ("name", "value"),
    [("delta_location", (0, 0, 5)), ("delta_rotation_euler", (0, 1, 0)), ("scale", (2, 2, 2))],
)
def test_a_transform_set_after_baking_stays(cube, clear, before, name, value):
    PARENTS[before](cube)
    bpy.ops.collide.bake()
    setattr(cube, name, value)
    clear(cube)
    at(1, cube)
    assert (getattr(cube, name)[:], cube.delta_scale[:]) == (value, (1, 1, 1))


def test_a_rotation_mode_chosen_after_baking_stays(cube, clear):
    start = now(cube)
    bpy.ops.collide.bake()
    cube.rotation_mode = "QUATERNION"
    clear(cube)
    assert cube.rotation_mode == "QUATERNION"
    assert_same(at(1, cube), start)


def test_moving_a_crowd_after_baking_it_stays(cube, clear):
    bpy.ops.mesh.primitive_cube_add(size=12)
    select_only(bpy.context.object, cube)
    bpy.ops.collide.add_crowd(count=3)
    (crowd,) = (obj for obj in bpy.data.objects if obj.collide.use_instances)
    bpy.ops.collide.bake()
    crowd.location.z += 5
    place = crowd.location.copy()
    clear(crowd)
    assert crowd.location == place
