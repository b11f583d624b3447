"""In a window a bake runs in steps, and the user can do anything between two of them."""

import time

import bpy
import numpy as np
import pytest

import collide_addon
from collide_addon.host.baking import task as baking
from collide_addon.host.errors import CollideError
from collide_addon.host.live import sessions
from collide_addon.host.overrides.bake_record import is_baked


@pytest.fixture
def half_baked(stage, ball, brick, monkeypatch):
    """A bake that has the keys of one of its two bodies."""
    monkeypatch.setattr(baking, "_SLICE", 0.0)
    stage.scene.frame_set(15)
    bpy.context.view_layer.objects.active = brick
    brick.select_set(True)
    bpy.ops.ed.undo_push()
    ball.collide.velocity = (1, 1, 0)
    bpy.ops.ed.undo_push()
    sessions.wait(stage.scene)
    task = baking.BakeTask(stage.scene, baking.BakeOptions())
    assert not task.poll()
    assert (task.done, task.total) == (1, 2)
    return task


def finish(task):
    deadline = time.monotonic() + 300
    while not task.poll():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def change(**values):
    return lambda: [setattr(bpy.context.object, name, value) for name, value in values.items()]


def exclude():
    collection = bpy.data.collections.new("Excluded")
    bpy.context.scene.collection.children.link(collection)
    collection.objects.link(bpy.context.object)
    bpy.context.scene.collection.objects.unlink(bpy.context.object)
    bpy.context.view_layer.layer_collection.children[0].exclude = True


def duplicate():
    bpy.ops.object.duplicate()
    bpy.context.object.location.y += 3


FAULTS = {
    "undo": bpy.ops.ed.undo,
    "undo and redo": lambda: (bpy.ops.ed.undo(), bpy.ops.ed.redo()),
    "rename": change(name="Кирпич"),
    "move": change(location=(2, 2, 2)),
    "rotation mode": change(rotation_mode="QUATERNION"),
    "hide": change(hide_viewport=True),
    "duplicate": duplicate,
    "delete": bpy.ops.object.delete,
    "exclude": exclude,
    "edit mode": lambda: bpy.ops.object.mode_set(mode="EDIT"),
    "apply transforms": bpy.ops.object.transform_apply,
    "change frame": lambda: bpy.context.scene.frame_set(3),
    "disable and enable": lambda: (collide_addon.unregister(), collide_addon.register()),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_bake_is_of_the_scene_as_it_is_at_the_end(fault, half_baked, play):
    FAULTS[fault]()
    finish(half_baked)
    bodies = [obj for obj in bpy.context.view_layer.objects if obj.collide.role == "DYNAMIC"]
    assert sorted(half_baked.baked) == sorted(obj.name for obj in bodies)
    for obj in bodies:
        obj.hide_viewport = False
    baked = play(bodies)
    bpy.ops.collide.clear_bake()
    assert np.abs(play(bodies) - baked).max() < 1e-4
    assert np.ptp(baked[:, :, 2, 3], axis=0).min() > 0.5


def test_switching_scene_bakes_the_scene_that_was_asked_for(half_baked, ball, brick):
    bpy.context.window.scene = bpy.data.scenes.new("Other")
    finish(half_baked)
    assert is_baked(ball)
    assert is_baked(brick)


def test_opening_another_file_ends_the_bake(half_baked):
    bpy.ops.wm.read_homefile()
    with pytest.raises(CollideError, match="scene is gone"):
        half_baked.poll()
    assert not bpy.data.actions


def test_cancelling_changes_nothing(half_baked, ball, play):
    half_baked.cancel()
    assert not bpy.data.actions
    assert not is_baked(ball)
    assert play([ball], [1])[0, 0, :, 3] == pytest.approx((-3, 0, 1.25))
