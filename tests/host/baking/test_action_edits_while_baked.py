"""Clear Bake leaves the user's actions and tracks as the user has edited them since."""

import bpy
import pytest
from mathutils import Vector

from collide_addon.host.blender import actions, nla
from collide_addon.host.live import sessions
from collide_addon.host.overrides.drivers import drivers_of
from tests.host.baking.test_edits_while_baked import PARENTS, top_of_bake
from tests.host.support import (
    assert_same,
    at,
    description,
    drifted,
    drive,
    empty,
    key_linear,
    push_down,
    reopen,
)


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
