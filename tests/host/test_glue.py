"""Which bodies are bonded, and how strongly, through the edits that users make."""

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon.engine import changes
from collide_addon.host.blender import glues
from collide_addon.host.inspection.bonds import describe, shown_bonds_of
from collide_addon.host.live import sessions
from collide_addon.host.reading import bonds as reading
from collide_addon.host.tools import filling
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage
from tests.host.support import drive, key_linear, notes, reopen, select_only


@pytest.fixture
def stage(scene):
    scene.frame_end = 2
    return Stage()


@pytest.fixture
def row(stage):
    """Unit cubes A to D, side by side on a floor. They have no role yet."""
    stage.floor().name = "Floor"
    cubes = [stage.prop(meshes.cube(1), (x, 0, 0.5)) for x in range(4)]
    for cube, name in zip(cubes, "ABCD"):
        cube.name = name
    return cubes


def glue(*objects, **arguments):
    select_only(*objects)
    assert bpy.ops.collide.glue(**arguments) == {"FINISHED"}
    return glues.glues_of(objects[0])[-1]


def bonds():
    """The area of each, by its sorted names."""
    result = sessions.wait(bpy.context.scene, 1)
    return {
        "-".join(sorted(result.names[body] for body in pair)): round(area, 4)
        for *pair, area in result.snapshot.bonds[["first", "second", "area"]].tolist()
    }


def setting_at(frame, name):
    result = sessions.wait(bpy.context.scene, 1)
    bodies, due = result.snapshot.bodies.copy(), result.snapshot.changes
    changes.apply(bodies, due[due["frame"] <= frame - 1])
    return dict(zip(result.names, bodies[name].tolist()))


def test_only_selected_bodies_that_touch_are_bonded_and_they_stay_selected(row):
    a, b, c, d = row
    c.collide.role = "DYNAMIC"
    glue(a, b, d)
    assert bonds() == {"A-B": 1}
    assert set(bpy.context.selected_objects) == {a, b, d}
    assert notes() == "D touches nothing else in A Glue; move it closer, or widen the Gap"


def test_a_collider_anchors_if_it_is_selected_or_the_glue_says_so(row):
    a, b, c, d = row
    glue(a, b, bpy.data.objects["Floor"])
    second = glue(c, d)
    assert bonds().keys() == {"A-B", "A-Floor", "B-Floor", "C-D"}
    second.collide.glue.anchor = True
    assert bonds().keys() == {"A-B", "A-Floor", "B-Floor", "C-D", "C-Floor", "D-Floor"}


def test_gluing_on_keeps_earlier_bonds_and_a_piece_has_its_newest_glue_s_speed(row):
    a, b, c, d = row
    glue(a, b, c, break_speed=2)
    glue(b, c, d, break_speed=7)
    assert bonds() == {"A-B": 1, "B-C": 1, "C-D": 1}
    assert setting_at(1, "break_speed") == {"Floor": np.inf, "A": 2, "B": 7, "C": 7, "D": 7}


def test_gluing_again_changes_the_same_glue(row):
    assert glue(*row, break_speed=2) == glue(*row, break_speed=5)
    assert len(row[0].collide.glue.uses) == 1
    assert setting_at(1, "break_speed")["A"] == 5


def test_bonds_follow_moves_renames_copies_undo_and_saving(row, tmp_path):
    a, b, *_ = row
    bpy.ops.ed.undo_push()
    glue(a, b).name = "Mortar"
    bpy.ops.ed.undo_push()
    a.name, b.location.y = "Left", 0.25
    assert bonds() == {"B-Left": 0.75}
    select_only(b)
    bpy.ops.object.duplicate()
    bpy.context.object.location.z += 1
    assert bonds() == {"B-Left": 0.75, "B-B.001": 1}
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert bonds() == {"A-B": 1}
    reopen(tmp_path)
    assert bonds() == {"A-B": 1}


def test_a_copy_made_with_its_glue_is_a_thing_of_its_own(row):
    a, b, *_ = row
    glue(a, b)
    select_only(a)
    bpy.ops.collide.select_glued()
    bpy.ops.object.duplicate()
    for copy in bpy.context.selected_objects:
        copy.location.z += 1
    assert bonds().keys() == {"A-B", "A.001-B.001"}


def test_unglue_frees_pieces_and_the_last_takes_the_glue_along(row):
    floor, before = bpy.data.objects["Floor"], set(bpy.data.objects)
    glue(*row, floor)
    select_only(*row[:2])
    bpy.ops.collide.unglue()
    assert bonds().keys() == {"C-D", "C-Floor", "D-Floor"}
    select_only(*row[2:])
    bpy.ops.collide.unglue()
    assert not bonds() and set(bpy.data.objects) == before and not floor.collide.glue.uses


def test_a_deleted_glue_holds_nothing_and_an_excluded_one_is_named(scene, row):
    holder, aside = glue(*row), bpy.data.collections.new("Aside")
    scene.collection.children.link(aside)
    aside.objects.link(holder)
    scene.collection.objects.unlink(holder)
    bpy.context.view_layer.layer_collection.children["Aside"].exclude = True
    assert not bonds() and "A uses A Glue, which is excluded" in notes()
    bpy.context.view_layer.layer_collection.children["Aside"].exclude = False
    assert len(bonds()) == 3
    select_only(holder)
    bpy.ops.object.delete()
    assert not bonds() and not notes()


def test_the_gap_sets_what_is_bridged(row):
    row[1].location.x += 0.2
    holder = glue(*row[:2])
    assert not bonds()
    holder.collide.glue.gap = 0.15
    assert bonds() == {"A-B": 1}


def test_bonds_are_found_again_only_for_the_glue_whose_pieces_changed(row, stage, monkeypatch):
    glue(*row[:2], anchor=True)
    holder, far = glue(*row[2:]), stage.collider(meshes.cube(1), (0, 30, 3))
    bonds()
    searches, find = [], reading.find_bonds
    monkeypatch.setattr(reading, "find_bonds", lambda *a: searches.append(a) or find(*a))
    far.location.y, holder.collide.glue.break_speed, row[0].collide.mass = 20, 5, 3
    assert bonds() and not searches
    row[3].location.y = 0.5
    assert bonds()["C-D"] == 0.5 and len(searches) == 1


def test_keys_and_drivers_set_the_speed_the_strength_and_the_cutting(scene, row):
    scene.frame_end = 12
    key_linear(glue(*row), "collide.glue.break_speed", {1: 10, 11: 0})
    drive(row[1], "collide.glue.strength", "2 if frame < 4 else 0")
    key_linear(bpy.data.objects["Floor"], "collide.glue.cuts", {1: False, 6: True})
    for frame, a, b in ((1, 9.5, 19), (6, 4.5, 0), (11, 0, 0)):  # each frame has its mean
        speeds = setting_at(frame, "break_speed")
        assert (speeds["A"], speeds["B"]) == approx((a, b), abs=1e-3)
    assert [setting_at(frame, "cuts_glue")["Floor"] for frame in (5, 6)] == [False, True]


def test_a_material_is_given_to_the_whole_from_one_piece(row):
    holder = glue(*row, material="WOOD")
    assert (holder.collide.glue.break_speed, row[3].collide.density) == (8, 650)
    select_only(row[0])
    bpy.ops.collide.glue_preset(material="GLASS")
    assert (holder.collide.glue.break_speed, row[3].collide.density) == (1.5, 2500)


def test_scaled_mirrored_and_modified_pieces_share_what_they_show(row):
    a, b, *_ = row
    a.scale = (1, -0.5, 1)
    b.modifiers.new("Array", "ARRAY").relative_offset_displace = (0, 0, 1)
    b.scale.x = -1
    b.location.z -= 0.75
    glue(a, b)
    assert bonds() == {"A-B": 0.5}


def test_the_instances_of_a_crowd_are_bonded(stage):
    points, places = stage.body(meshes.plane(1, 1)), meshes.plane(1, 1).vertices
    turns, scales = np.tile((1, 0, 0, 0), (4, 1)), np.ones((4, 3))
    filling.scatter(points, [stage.prop(meshes.cube(1))], places, turns, scales, np.zeros(4, int))
    glue(points)
    assert sessions.wait(stage.scene, 1).snapshot.bonds["area"] == approx([1] * 4)


@pytest.mark.parametrize(
    ("names", "message"),
    [(["A"], "Select two or more bodies"), (["Floor"], "Floor is a collider; select the pieces")],
)
def test_too_little_to_glue_is_refused(row, names, message):
    select_only(*(bpy.data.objects[name] for name in names))
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.collide.glue()
    assert len(bpy.data.objects) == 5 and row[0].collide.role == "NONE"


def test_what_cannot_work_is_named(scene, row, stage):
    floor = bpy.data.objects["Floor"]
    glue(*row, floor)
    key_linear(floor, "scale", {1: (1, 1, 1), 2: (2, 2, 2)})
    stage.prop(None).collide.glue.cuts = True
    scene.collide.motion = "REFLECT"
    assert {
        "Floor changes size, so A Glue cannot hold it",
        "Empty cuts no glue until it has a Role",
        "Glue does nothing under Reflect motion",
    } <= set(notes().splitlines())


def test_the_overlay_joins_the_pieces_and_the_panel_counts_them(scene, row):
    holder = glue(*row, anchor=True)
    bonds()
    shown = shown_bonds_of(scene)
    marks = shown.marks(None, shown.rows_of(row[:1]))
    assert np.sort(marks.bonds[0], axis=0) == approx(np.array([(0, 0, 0.5), (1, 0, 0.5)]))
    assert marks.anchors == approx(np.array([[(0, 0, 0.5), (0, 0, 0)]]), abs=1e-6)
    counts = {"Pieces": "4", "Bonds": "3", "Anchors": "4", "Broken": "0"}
    assert dict(describe(scene, holder)) == counts


def test_a_library_s_glue_holds_and_an_override_keeps_what_blender_can_save(row, tmp_path):
    path = str(tmp_path / "library.blend")
    bpy.data.libraries.write(path, {*row, glue(*row[:3])})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(path, link=True) as (source, target):
        target.objects = sorted(source.objects)
    *linked, c, d = target.objects
    c, d = c.override_create(), d.override_create()
    for obj in (*linked, c, d):
        bpy.context.scene.collection.objects.link(obj)
    bpy.context.scene.frame_end = 2
    assert bonds().keys() == {"A-B", "B-C"}
    select_only(c, d)
    with pytest.raises(RuntimeError, match="D is from a library, so its glue would not be saved"):
        bpy.ops.collide.glue()
    bpy.ops.collide.unglue()
    reopen(tmp_path)
    assert bonds().keys() == {"A-B"}
