"""What a search keeps, refuses and reports, and how a goal stands afterwards."""

import math

import bpy
import pytest
from pytest import approx

from collide_addon import api
from collide_addon.host import preferences
from collide_addon.host.goals import reaching, standing, wishes
from collide_addon.host.live import sessions
from collide_addon.scenes import meshes, throws
from tests.host.goals.goal_support import miss_at, shot, starts
from tests.host.support import select_only


def test_the_seed_alone_decides_the_answer(stage):
    dice, answers = throws.dice(stage, 2), []
    stage.scene.frame_end = 100
    for threads, seed in ((1, 3), (4, 3), (4, 4)):
        preferences.preferences().threads = threads
        for die in dice:
            die.collide.goal.use_symmetry = False
        goals = [wishes.wish_of(stage.scene, die) for die in dice]
        search = reaching.Reaching(stage.scene, goals, seed, 0.05)
        search.wait()
        answers.append(search.answers[0].starts[["velocity", "spin"]].copy())
    preferences.preferences().property_unset("threads")
    assert (answers[0] == answers[1]).all() and (answers[1] != answers[2]).any()


def test_a_goal_out_of_reach_changes_nothing_until_the_miss_is_accepted(stage):
    ball = shot(stage, (2, 0, -0.4), frame=20)
    before = starts()
    select_only(ball)
    with pytest.raises(RuntimeError, match=r"nearest miss, Ball misses by 5\d(\.\d)? cm"):
        bpy.ops.collide.reach_goals(effort=0.1)
    assert starts() == before
    assert bpy.ops.collide.accept_miss() == {"FINISHED"}
    assert miss_at(20, ball, (2, 0, -0.4)) == approx(0.5, abs=0.1)
    sessions.wait(stage.scene)
    assert standing.standing_of(stage.scene, ball).state == "MISSED"
    with pytest.raises(RuntimeError, match="No search has missed"):
        bpy.ops.collide.accept_miss()


def test_the_panel_knows_when_an_edit_spoils_a_goal(stage):
    ball = shot(stage, frame=30, bounces=1)

    def state():
        sessions.wait(stage.scene)
        return standing.standing_of(stage.scene, ball).state

    assert state() == "MISSED"
    select_only(ball)
    bpy.ops.collide.reach_goals()
    stage.collider(meshes.cube(1), (0, 9, 0))
    assert state() == "REACHED"
    ball.collide.bounce = 0.7
    assert state() == "SPOILED"
    ball.collide.bounce = 0.8
    assert state() == "REACHED"
    ball.collide.goal.target.location.y += 0.01
    assert state() == "SPOILED"


def test_a_search_shows_its_best_and_is_dropped_or_refused_without_a_trace(stage):
    ball = shot(stage, (2, 0, -0.4), frame=20)
    before, goals = starts(), [wishes.wish_of(stage.scene, ball)]
    search = reaching.Reaching(stage.scene, goals, 0, 100.0)
    while search.best is None:
        assert not search.poll()
        sessions.wait(stage.scene)
    assert reaching.shown_search(stage.scene).best.paths
    search.cancel()
    assert reaching.shown_search(stage.scene) is None and starts() == before
    search = reaching.Reaching(stage.scene, goals, 0, 0.01)
    search.wait()
    ball.collide.friction = 0.1
    with pytest.raises(api.CollideError, match="edited"):
        search.accept()
    assert starts() == before


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("collide.goal.target", None, "Ball has a goal with no target"),
        ("collide.goal.frame", 500, "Ball has a goal at frame 500, outside"),
        ("collide.goal.target.location", (math.nan, 0, 0), "Ball has a target whose transform"),
        ("collide.goal.type", "NONE", "Select one or more"),
        ("collide.role", "COLLIDER", "Ball is not a dynamic body"),
        ("collide.start_on_hit", True, "Ball starts on a hit"),
        ("collide.goal.type", "FACE", "Ball cannot come to rest"),
    ],
)
def test_bad_goals_are_named(stage, path, value, message):
    stage.weightless()
    ball = shot(stage)
    owner, _, name = path.rpartition(".")
    setattr(ball.path_resolve(owner), name, value)
    select_only(ball)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.collide.reach_goals()


def test_a_later_search_keeps_the_goal_that_an_unselected_body_has_reached(stage):
    """The second ball's nearest throw to its point would meet the first at the origin."""
    stage.weightless()
    stage.scene.frame_end = 40
    first = stage.body(meshes.ball(0.2), (-2, 0, 0), velocity=(4, 0.1, 0))
    second = stage.body(meshes.ball(0.2), (0, -2, 0), velocity=(0, 4, 1.5))
    throws.aim_at(stage, first, "POINT", (2, 0, 0))
    first.collide.goal.frame = 25
    select_only(first)
    bpy.ops.collide.reach_goals()
    velocity = first.collide.velocity[:]
    throws.aim_at(stage, second, "POINT", (0, 2, 0))
    select_only(second)
    bpy.ops.collide.reach_goals()
    assert first.collide.velocity[:] == velocity and miss_at(25, first, (2, 0, 0)) < 1e-3
    assert 2.5 < second.collide.velocity.y < 6.5  # they clear each other below 3 and above 5.4
    assert miss_at(1 + 24 * 4 / second.collide.velocity.y, second, (0, 2, 0)) < 2e-3

    second.collide.goal.target.location, second.collide.goal.frame = (0.1, 0, 0), 15
    with pytest.raises(RuntimeError, match="nearest miss"):
        bpy.ops.collide.reach_goals(effort=0.02)
    assert miss_at(25, first, (2, 0, 0)) < 1e-3
