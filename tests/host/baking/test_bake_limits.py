"""A bake that is too large is refused before the simulation, and changes nothing."""

import bpy
import pytest

from collide_addon.host.baking import crowd_bakes, task
from collide_addon.host.errors import CollideError
from collide_addon.host.simulation.run import Run
from collide_addon.scenes import meshes
from tests.host.support import add, select_only


@pytest.fixture
def first_frames(monkeypatch):
    """The worker sends only the start, so whatever waits for more fails the test."""
    poll = Run.poll

    def poll_once(run, _frames):
        assert run.last < 0 or len(calls) < 5, "it waits for the simulation"
        calls.extend([None] * (run.last >= 0))
        poll(run, 1)

    calls = []
    monkeypatch.setattr(Run, "poll", poll_once)


def test_too_many_keys_are_refused_before_anything_is_simulated(stage, monkeypatch):
    for index in range(200):
        stage.body(meshes.ball(0.1), (index, 0, 1))
    stage.scene.frame_end = 45_000
    monkeypatch.delattr(Run, "poll")
    with pytest.raises(RuntimeError, match="200 bodies over 45,000 frames are more than the limit"):
        bpy.ops.collide.bake()
    assert not bpy.data.actions


def test_only_what_is_baked_counts(stage, ball, brick, monkeypatch):
    monkeypatch.setattr(task, "MAX_KEYS", 6 * 30)
    with pytest.raises(RuntimeError, match="2 bodies over 30 frames"):
        bpy.ops.collide.bake()
    select_only(ball)
    for options in ({"only_selected": True}, {"frame_end": 15}, {"tolerance": 0.5}):
        assert bpy.ops.collide.bake(**options) == {"FINISHED"}


def test_reduced_keys_have_the_same_limit(brick, monkeypatch):
    monkeypatch.setattr(task, "MAX_KEYS", 6 * 3)
    with pytest.raises(RuntimeError, match="Even reduced"):
        bpy.ops.collide.bake(tolerance=1e-4)
    assert not bpy.data.actions


@pytest.mark.parametrize("from_a_button", [False, True])
def test_too_many_poses_of_a_crowd_are_refused_at_the_first_frame(
    stage, ball, from_a_button, monkeypatch, first_frames
):
    select_only(add("cube", size=6, location=(9, 0, 4)), ball)
    bpy.ops.collide.add_crowd(count=10)
    monkeypatch.setattr(crowd_bakes, "MAX_POSES", 299)
    bake = task.BakeTask(stage.scene, task.BakeOptions())
    with pytest.raises(CollideError, match="10 instances over 30 frames"):
        while from_a_button:
            bake.poll()
        bake.wait()


def test_a_selection_without_bodies_is_refused_at_the_first_frame(ball, first_frames):
    with pytest.raises(RuntimeError, match="selection has no dynamic bodies"):
        bpy.ops.collide.bake(only_selected=True)
