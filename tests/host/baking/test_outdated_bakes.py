"""A bake is out of date exactly when baking again would give something else."""

import bpy
import pytest

from collide_addon.host.live import sessions
from collide_addon.host.overrides.bake_record import PROPERTY
from collide_addon.scenes import figures, meshes, skinned


def is_outdated():
    scene = bpy.context.scene
    bpy.context.view_layer.update()
    while sessions.work(scene):
        pass
    assert sessions.status(scene).state != "ERROR"
    return sessions.bakes(scene).is_outdated


def select(*objects):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1]


def reopen(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "shot.blend"))


@pytest.fixture
def paddle(stage):
    paddle = stage.collider(meshes.cube(0.5), (4, 0, 1))
    stage.animate(paddle, "location", {0: (4, 0, 1), 0.5: (4, 0, 1), 3: (2, 0, 1)})
    return paddle


def move_key(obj):
    obj.location.y = 3
    obj.keyframe_insert("location", frame=25)


def test_each_edit_outdates_it_until_it_is_taken_back(stage, brick, ball, paddle):
    scene, hinge = stage.scene, stage.joint("HINGE", None, brick, (0, 0, 2))
    bpy.ops.collide.bake()
    assert not is_outdated()
    for owner, name, value in (
        (ball.collide, "bounce", 0.3),
        (brick.collide, "margin", 0.01),
        (brick, "scale", (1, 2, 1)),
        (paddle.collide, "role", "NONE"),
        (hinge.collide.joint, "use_limit", True),
        (hinge.collide.joint, "second", ball),
        (scene, "use_gravity", False),
        (scene, "frame_start", 3),
        (scene, "frame_end", 40),
        (scene.render, "fps", 30),
        (scene.collide, "time_scale", 0.5),
        (scene.collide, "response", "AABB"),
    ):
        before = getattr(owner, name)
        before = before[:] if name == "scale" else before
        for each, expected in ((value, True), (before, False)):
            setattr(owner, name, each)
            assert is_outdated() == expected, name
    move_key(paddle)
    assert is_outdated() and sessions.status(scene).text == "Bake is out of date"
    bpy.ops.collide.bake()
    assert not is_outdated() and sessions.status(scene).text == "Baked"
    ball.data.vertices[0].co.x += 0.1
    ball.data.update()
    assert is_outdated()
    bpy.ops.collide.clear_bake()
    assert not is_outdated()


def test_housekeeping_leaves_it_current_in_a_scene_with_everything(
    stage, brick, ball, paddle, tmp_path
):
    scene = stage.scene
    scene.frame_end = 16
    brick.parent = paddle
    stage.joint("BALL", None, brick, (4, 0, 3))
    ball.collide.keyframe_insert("bounce", frame=1)
    ball.collide.bounce = 0.1
    ball.collide.keyframe_insert("bounce", frame=30)
    select(*(stage.body(meshes.cube(0.4), (8, 0, z)) for z in (0.2, 0.6)))
    bpy.ops.collide.glue()
    select(stage.prop(meshes.ball(0.1), (0, 9, 1)), stage.prop(meshes.cube(1), (0, 6, 2)))
    bpy.ops.collide.add_emitter()
    bpy.ops.object.effector_add(type="WIND")
    scene.frame_set(20)  # past the end, so that more is read than is baked
    bpy.ops.collide.bake()
    assert not is_outdated()

    shelf = bpy.data.collections.new("Shelf")
    scene.collection.children.link(shelf)
    for number, obj in enumerate(reversed(scene.collection.objects[:])):
        obj.name = f"{number:02}"
        scene.collection.objects.unlink(obj)
        shelf.objects.link(obj)
    assert not is_outdated()
    ball.hide_set(True)
    brick.hide_viewport = paddle.hide_render = True
    scene.collide.preview = False
    assert not is_outdated()
    reopen(tmp_path)
    assert not is_outdated()
    bpy.context.scene.frame_end = 8
    assert not is_outdated()


def test_it_stays_out_of_date_in_a_saved_file(ball, tmp_path):
    bpy.ops.collide.bake()
    ball.collide.friction = 0.1
    reopen(tmp_path)
    assert is_outdated()


def test_only_the_baked_frames_count(stage, ball, paddle):
    bpy.ops.collide.bake(frame_start=2, frame_end=10)
    stage.scene.frame_end = 60
    ball.collide.keyframe_insert("mass", frame=40)
    ball.collide.mass = 5
    ball.collide.keyframe_insert("mass", frame=50)
    assert not is_outdated() and sessions.bakes(stage.scene).spans == ((2, 10),)


def test_baking_some_again_leaves_the_others_out_of_date(brick, ball):
    bpy.ops.collide.bake()
    ball.collide.bounce = 0.1
    for obj, expected in ((ball, True), (brick, False)):
        select(obj)
        bpy.ops.collide.bake(only_selected=True)
        assert is_outdated() == expected


def test_a_characters_later_keys_count(stage, ball, tmp_path):
    stage.scene.frame_end = 6
    rig = skinned.add_walker(stage, 0.5, 150).find_armature()
    bpy.ops.collide.bake()
    name, rig.pose.bones[2].name = rig.name, "Renamed"
    reopen(tmp_path)
    assert not is_outdated()
    bone = bpy.data.objects[name].pose.bones["Renamed"]
    for frame, size in ((1, 1.0), (5, 2.0)):
        bone.scale.x = size
        bone.keyframe_insert("scale", frame=frame)
    assert is_outdated()


def test_a_ragdoll_is_current_until_it_is_edited(stage):
    stage.scene.frame_end = 3
    select(figure := figures.add_figure(stage))
    bpy.ops.collide.add_ragdoll()
    bpy.ops.collide.bake()
    stage.scene.frame_set(3)
    figure.name = "Renamed"
    assert not is_outdated()
    figure.collide.ragdoll.muscle = 0.5
    assert is_outdated()


@pytest.mark.parametrize("origin", [None, {"first": "damaged"}])
def test_a_bake_that_does_not_say_what_it_is_from_is_current_until_an_edit(ball, origin, tmp_path):
    bpy.ops.collide.bake()
    name, ball[PROPERTY]["origin"] = ball.name, origin
    reopen(tmp_path)
    assert not is_outdated()
    bpy.data.objects[name].collide.bounce = 0.1
    assert is_outdated()
