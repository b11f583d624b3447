"""Bonds that break, as events, markers, rows of a table, marks in the overlay and dust."""

import json

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon import api
from collide_addon.host.impacts.hits import hard_hits
from collide_addon.host.inspection.bonds import describe, shown_bonds_of
from collide_addon.scenes import glued
from collide_addon.scenes.stage import Stage


@pytest.fixture
def wall(scene):
    """Two bricks on a floor. One comes loose at frame 7, and the other at frame 13."""
    stage, scene.frame_end = Stage(fps=24), 60
    built = glued.wall(stage, columns=2, rows=1)
    for brick, seconds in zip(built.pieces, (0.25, 0.5)):
        stage.key(brick.collide.glue, "strength", {0: 1, seconds: 0})
    return built


def test_scripts_get_each_bond_once_and_no_impact_for_it(wall):
    found = api.fractures()
    assert [(each.frame, each.glue, each.cause) for each in found] == [
        (frame, wall.glue, "LET_GO") for frame in (7, 7, 13)
    ]
    assert sorted(each.area for each in found) == approx([0.04, 0.08, 0.08])
    assert found[-1].objects == (wall.pieces[1], bpy.data.objects["Plane"])
    assert found[-1].point[:] == approx((0.2, 0.1, 0), abs=1e-6)
    assert not api.events() and not api.breaks()


def test_a_break_is_marked_listed_and_as_loud_as_the_root_of_its_area(scene, wall, tmp_path):
    bpy.ops.collide.impact_markers()
    name = wall.glue.name
    assert [(m.frame, m.name) for m in scene.timeline_markers] == [
        (frame, f"{name} breaks") for frame in (7, 13)
    ]
    bpy.ops.collide.export_impacts(filepath=str(tmp_path / "breaks.json"))
    rows = json.loads((tmp_path / "breaks.json").read_text())["impacts"]
    assert [(row["frame"], row["joint"]) for row in rows] == [(7, name), (13, name)]
    assert [hit.strength(1) for hit in hard_hits(scene)] == approx([1, 1, (0.08 / 0.12) ** 0.5])
    scene.collide.impacts.events = "IMPACTS"
    assert not hard_hits(scene)


def test_the_overlay_shows_what_has_broken_by_the_frame(scene, wall):
    for frame, broken in ((20, 3), (6, 0), (8, 2)):
        scene.frame_set(frame)
        shown = shown_bonds_of(scene)
        marks = shown.marks(shown.frame_shown(scene), shown.rows_of([wall.glue]))
        assert (len(marks.breaks), len(marks.bonds) + len(marks.anchors)) == (broken, 3 - broken)
        assert dict(describe(scene, wall.glue))["Broken"] == str(broken)


def grains_at(scene, frame):
    scene.frame_set(frame)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    clouds = (each.object.data for each in instances if each.object.type == "POINTCLOUD")
    return np.array([p.vector[:] for cloud in clouds for p in cloud.attributes["position"].data])


def test_dust_rises_from_each_break_when_it_happens(scene, wall):
    bpy.ops.collide.add_dust()
    dust = bpy.data.objects["Dust"]
    assert [each.value for each in dust.data.attributes["frame"].data] == [7, 7, 13]
    assert [len(grains_at(scene, frame)) for frame in (14, 6, 8, 60)] == [120, 0, 80, 0]
    grains = grains_at(scene, 8)
    assert len(np.unique(grains, axis=0)) == 80
    assert np.abs(grains - (-0.1, 0.1, 0.05)).max() < 0.4

    dust.name, scene.frame_end = "Smoke", 5
    bpy.ops.collide.add_dust()
    assert len(dust.data.vertices) == 0 and "Dust" not in bpy.data.objects
