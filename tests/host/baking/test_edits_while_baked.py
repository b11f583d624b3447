"""Clear Bake puts back what the bake changed, whatever it is called now, and nothing else."""

import bpy
import pytest
from mathutils import Vector

from collide_addon.host.blender import actions, nla
from collide_addon.host.live import sessions
from collide_addon.host.overrides.bake_record import is_baked
from collide_addon.host.overrides.drivers import drivers_of
from tests.host.support import (
    assert_same,
    at,
    description,
    drifted,
    drifter,
    drive,
    empty,
    key_linear,
    now,
    push_down,
    reopen,
    select_only,
)


@pytest.fixture
def cube():
    return drifter(location=(1, 2, 3), rotation=(0.3, 0.2, 0.1))


@pytest.fixture(params=["clear", "bake again and clear"])
def clear(request):
    def clear(obj):
        """Baking again must give what clearing and previewing gives."""
        if request.param != "clear":
            bpy.ops.collide.bake()
            baked = [at(frame, obj) for frame in (1, 5, 25)]
        assert bpy.ops.collide.clear_bake() == {"FINISHED"}
        assert not is_baked(obj)
        if request.param != "clear":
            assert_same([at(frame, obj) for frame in (1, 5, 25)], baked, 2e-4)

    return clear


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


def thrown(cube):
    key_linear(cube, "location", {1: (0, 0, 1), 13: (1, 0, 2)})
    cube.collide.start_frame = 7


def pushed_twice(cube):
    track = push_down(cube)
    track.strips.new("Again", 100, track.strips[0].action)


def pushed_and_renamed(cube):
    track = push_down(cube)
    track.name = track.strips[0].name = track.strips[0].action.name = "Mine"


def pushed_and_shifted(cube):
    push_down(cube).strips[0].frame_start_ui = 12


def stashed(cube):
    bake = actions.assigned_action(cube)
    push_down(cube).mute = True
    actions.assign_action(cube, *bake)


def pushed_as_a_copy(cube):
    original, slot = actions.assigned_action(cube)
    actions.assign_action(cube, original.copy(), slot)
    bpy.data.actions.remove(original)
    push_down(cube)


PUSHES = {
    "plain": push_down,
    "solo": lambda cube: setattr(push_down(cube), "is_solo", True),
    "muted": lambda cube: setattr(push_down(cube), "mute", True),
    "added": lambda cube: setattr(push_down(cube).strips[0], "blend_type", "ADD"),
    **{
        each.__name__: each
        for each in (
            pushed_twice,
            pushed_and_renamed,
            pushed_and_shifted,
            stashed,
            pushed_as_a_copy,
        )
    },
}


@pytest.mark.parametrize("own", ["none", "action", "strip", "carrier"])
@pytest.mark.parametrize("push", PUSHES)
def test_a_bake_that_was_pushed_down_clears_without_trace(cube, clear, push, own):
    if own in ("action", "strip"):
        thrown(cube)
    if own == "strip":
        push_down(cube)
    if own == "carrier":
        PARENTS["shearing"](cube)
    before, later = description(), at(25, cube)
    bpy.ops.collide.bake()
    PUSHES[push](top_of_bake(cube))
    at(30, cube)
    clear(cube)
    assert description() == before
    assert_same(at(25, cube), later)


def add_transition(track):
    window = bpy.data.window_managers[0].windows[0]
    area = window.screen.areas[0]
    area.type = "NLA_EDITOR"
    for strip in track.strips:
        strip.select = True
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.nla.transition_add()
    assert len(track.strips) == 3


@pytest.mark.parametrize("blended", [False, True])
def test_a_bake_in_the_users_own_track_leaves_the_rest_of_it(cube, clear, blended):
    key_linear(cube, "color", {1: (1, 0, 0, 1), 5: (0, 1, 0, 1)})
    track = push_down(cube)
    before = description()
    bpy.ops.collide.bake()
    track.strips.new("Bake", 10, cube.animation_data.action)
    cube.animation_data.action = None
    if blended:
        add_transition(track)
    clear(cube)
    assert description() == before


def test_keys_added_after_pushing_down_join_the_users_own_action(cube, clear):
    thrown(cube)
    later = at(25, cube)
    bpy.ops.collide.bake()
    push_down(cube)
    cube.keyframe_insert("color", frame=3)
    clear(cube)
    assert {curve.data_path for curve in actions.curves_of(cube)} == {"location", "color"}
    assert_same(at(25, cube), later)


def test_an_action_that_the_user_has_replaced_stays_in_the_file(cube, clear, tmp_path):
    thrown(cube)
    old = cube.animation_data.action.name
    bpy.ops.collide.bake()
    push_down(cube)
    key_linear(cube, "location", {1: (7, 0, 0)})
    clear(cube)
    assert at(1, cube).translation == Vector((7, 0, 0))
    reopen(tmp_path)
    assert old in bpy.data.actions


def test_an_earlier_bake_that_the_user_has_kept_is_theirs(cube, clear):
    bpy.ops.collide.bake()
    kept = cube.animation_data.action
    kept.use_fake_user = True
    bpy.ops.collide.clear_bake()
    cube.animation_data_create().nla_tracks.new().strips.new("Kept", 1, kept)
    bpy.ops.collide.bake()
    clear(cube)
    assert [track.strips[0].action for track in nla.tracks_of(cube)] == [kept]


def test_a_renamed_and_reordered_solo_track_is_solo_again(cube, clear):
    thrown(cube)
    solo = push_down(cube)
    key_linear(cube, "color", {20: (1, 0, 0, 1)})
    other = push_down(cube)
    solo.is_solo = True
    bpy.ops.collide.bake()
    solo.name, other.name = "Throw", "Tint"
    cube.animation_data.nla_tracks.new(prev=solo)
    clear(cube)
    assert (solo.is_solo, solo.mute, other.mute) == (True, False, False)


def test_editing_the_copy_of_a_curve_changes_the_next_bake(cube):
    grip = cube.constraints.new("COPY_LOCATION")
    grip.target = empty()
    grip.keyframe_insert("influence", frame=1)
    bpy.ops.collide.bake()
    (curve,) = (each for each in actions.curves_of(cube) if "influence" in each.data_path)
    curve.keyframe_points[0].co.y = 0.0
    bpy.ops.collide.bake()
    assert_same(at(1, cube).translation, (1, 2, 3))


def test_a_library_override_has_no_driver_on_its_keys_after_reloading(cube, tmp_path):
    drive(cube, "location", "frame / 10", 0)
    name, start = cube.name, at(1, cube)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.collide.motion, bpy.context.scene.frame_end = "REFLECT", 30
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = [name]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    cube = wanted.objects[0].override_create(remap_local_usages=True)
    bpy.ops.collide.bake()
    reopen(tmp_path)
    cube = bpy.data.objects[name, None]
    assert [each.data_path for each in drivers_of(cube)] == ["collide_parked.location"]
    assert_same(at(25, cube), drifted(start, 1.0))
    bpy.ops.collide.clear_bake()
    at(1, cube)
    assert [(each.data_path, each.mute) for each in drivers_of(cube)] == [("location", False)]


def test_edits_to_a_shared_action_are_not_undone_by_the_bakes_copy(cube, clear):
    key_linear(cube, "color", {1: (1, 0, 0, 1)})
    sharer, own = empty(), actions.assigned_action(cube)
    actions.assign_action(sharer, *own)
    bpy.ops.collide.bake()
    key_linear(sharer, "color", {1: (0, 1, 0, 1)})
    sharer.keyframe_insert("hide_render", frame=1)
    clear(cube)
    assert actions.assigned_action(cube) == own
    at(1, cube)
    assert cube.color[:] == (0, 1, 0, 1)


def test_an_edit_that_is_taken_back_leaves_the_users_action_as_it_was(cube, clear):
    key_linear(cube, "color", {1: (1, 0, 0, 1)})
    before = sorted(map(actions.curve_contents, actions.curves_of(cube)))
    bpy.ops.collide.bake()
    red = next(each for each in actions.curves_of(cube) if each.data_path == "color")
    for red.mute in (True, False):
        cube.collide.velocity.x += 1
        sessions.wait(bpy.context.scene)
    clear(cube)
    assert sorted(map(actions.curve_contents, actions.curves_of(cube))) == before
