"""Shatter and Unshatter as a user meets them: settings, motion, undo, files and bad input."""

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon.host.blender import actions, glues
from collide_addon.host.errors import CollideError
from collide_addon.host.tools import gluing
from collide_addon.host.tools.shattering import task
from collide_addon.scenes import meshes
from collide_addon.scenes.stage import Stage
from tests.host.support import add, drive, key_linear, notes, reopen, select_only
from tests.host.tools.shattering.shards import contents, points, shatter, volume


def corners_at(frame, *objects):
    bpy.context.scene.frame_set(frame)
    found = points(*objects)
    return np.array([found.min(axis=0), found.max(axis=0)])


def test_pieces_are_selected_glued_and_share_the_mass():
    obj = Stage().body(meshes.box(1, 2, 3), mass=12, friction=0.9, bounce=0.1, margin=0.1)
    pieces = shatter(obj, count=9, break_speed=7)
    assert obj.hide_render and obj.hide_viewport and obj.collide.role == "NONE"
    for piece in pieces:
        own = piece.collide
        assert (own.role, own.friction, own.bounce, own.margin) == approx(("DYNAMIC", 0.9, 0.1, 0))
        assert own.mass == approx(2 * volume(piece), rel=1e-4)
        (glue,) = glues.glues_of(piece)
        assert (glue.collide.glue.break_speed, glue.collide.glue.anchor) == (7, False)


def test_what_never_had_a_mass_gets_it_from_its_density():
    assert all(piece.collide.use_density for piece in shatter(add("cube"), count=3))
    weighed = add("cube")
    weighed.collide.mass = 5
    pieces = shatter(weighed, count=3)
    assert sum(each.collide.mass for each in pieces if not each.collide.use_density) == approx(5)


def test_a_collider_stays_anchored():
    (glue,) = glues.glues_of(shatter(add("cube", "COLLIDER"), count=3)[0])
    assert glue.collide.glue.anchor


@pytest.mark.parametrize("how", ["thrown", "local", "released"])
def test_the_pieces_fly_as_the_whole_did(scene, how):
    scene.frame_end = 16
    obj = Stage().body(meshes.box(1, 2, 0.5).moved((1, 0, 0)), (1, 2, 3), (0.4, 0.1, 1))
    obj.collide.velocity, obj.collide.spin, obj.scale = (2, 0, 3), (1, -2, 0.5), (1, -2, 1)
    obj.collide.use_local_axes = how != "thrown"
    if how == "released":
        key_linear(obj, "rotation_euler", {1: (0, 0, 0), 20: (1, 0, 2)})
        obj.collide.start_frame = 6
    expected = corners_at(16, obj)
    pieces = shatter(obj, count=8, break_speed=100)
    assert corners_at(16, *pieces) == approx(expected, abs=0.01)
    assert not notes()


@pytest.mark.parametrize("by_driver", [False, True])
def test_a_keyed_mass_is_shared_too(scene, by_driver):
    obj = add("cube", "DYNAMIC")
    if by_driver:
        drive(obj.collide, "mass", "8 * frame")
    else:
        key_linear(obj, "collide.mass", {1: 8, 5: 40})
    pieces = shatter(obj, count=4)
    scene.frame_set(3)
    assert [(each.collide.use_density, each.collide.density) for each in pieces] == [
        (True, approx(3))
    ] * 4


def test_joints_go_to_the_nearest_piece_and_back():
    stage = Stage()
    beam = stage.body(meshes.box(6, 0.5, 0.5))
    joint = stage.joint("BALL", None, beam, (3, 0, 0)).collide.joint
    pieces = shatter(beam, count=5)
    assert joint.second == max(pieces, key=lambda piece: piece.location.x)
    bpy.ops.collide.unshatter()
    assert joint.second == beam


def test_unshatter_brings_all_back_after_renaming_saving_and_shattering_again(tmp_path):
    obj = add("cube", "COLLIDER")
    key_linear(obj, "hide_render", {1: False, 9: True})
    key_linear(obj, "collide.friction", {1: 0.1, 9: 0.9})
    known = contents()
    pieces = shatter(obj, count=5)
    assert len(glues.glues_of(shatter(pieces[0], count=3)[0])) == 2
    obj.name, pieces[1].name = "Renamed", "Chosen"
    reopen(tmp_path)
    select_only(bpy.data.objects["Chosen"])
    assert bpy.ops.collide.unshatter() == {"FINISHED"}
    (obj,) = bpy.context.selected_objects
    obj.name = "Cube"
    assert contents() == known
    assert (obj.collide.role, obj.hide_viewport, obj.hide_render) == ("COLLIDER", False, False)
    assert not any(curve.mute for curve in actions.curves_of(obj))


def test_one_undo_takes_it_back():
    select_only(add("cube"))
    bpy.ops.ed.undo_push()
    known = contents()
    bpy.ops.collide.shatter("EXEC_DEFAULT", True, count=4)
    bpy.ops.ed.undo()
    assert contents() == known and not bpy.data.objects["Cube"].hide_viewport


def test_a_script_gets_the_defaults_whatever_the_panel_says(scene):
    scene.collide.shatter.count = 4
    assert len(shatter(add("cube"))) == 100


def started(obj, monkeypatch):
    monkeypatch.setattr(task, "_SLICE_SECONDS", 0)
    options = task.Options(8, 0, 3, False, "EVEN", 0.1, "LONGEST", 6)
    return task.ShatterTask(bpy.context.scene, [obj], options)


def test_the_file_is_untouched_between_steps_so_esc_loses_nothing(monkeypatch):
    obj = add("cube")
    known, work, shown = contents(), started(obj, monkeypatch), set()
    while work.done < work.total:
        assert not work.poll() and contents() == known
        shown.add(work.done)
    work.cancel()
    assert len(shown) > 3 and contents() == known and not obj.hide_viewport


@pytest.mark.parametrize("deed", ["edited", "deleted"])
def test_a_change_meanwhile_is_noticed(monkeypatch, deed):
    obj = add("cube")
    work = started(obj, monkeypatch)
    work.poll()
    if deed == "edited":
        obj.data.vertices[0].co.x = 5
    else:
        bpy.data.objects.remove(obj)
    work.wait()
    assert not work.pieces and work.problems == [f"Cube was {deed} while it was being shattered"]


def test_a_late_failure_leaves_nothing_behind(monkeypatch):
    def fail(*_arguments, **_options):
        raise CollideError("No glue")

    monkeypatch.setattr(gluing, "glue", fail)
    obj = add("cube", "DYNAMIC")
    known = contents()
    with pytest.raises(RuntimeError, match="No glue"):
        shatter(obj, count=4)
    assert contents() == known and not bpy.data.materials and obj.collide.role == "DYNAMIC"


def spoil(obj, fault):
    if fault == "scale of zero":
        obj.scale.z = 0
    elif fault == "NaN":
        obj.data.vertices[0].co.x = np.nan
    elif fault == "no faces":
        for vertex in obj.data.vertices:
            vertex.co.yz = 0, 0
    elif fault == "never hit":
        obj.collide.role = "COLLIDER"
        add("cube", "DYNAMIC", location=(9, 0, 0))
    elif fault == "baked":
        obj.collide.role = "DYNAMIC"
        bpy.ops.collide.bake()


@pytest.mark.parametrize(
    "fault", ["scale of zero", "NaN", "no faces", "never hit", "needs a role", "baked"]
)
def test_bad_input_is_named_and_changes_nothing(scene, fault):
    scene.frame_end = 3
    obj = add("cube")
    spoil(obj, fault)
    known = contents()
    with pytest.raises(RuntimeError, match=f"Cube .*{fault}"):
        shatter(obj, pattern="IMPACT" if fault in ("never hit", "needs a role") else "EVEN")
    assert contents() == known


def test_limits_and_empty_selections_are_refused():
    for operator, text in (
        (bpy.ops.collide.shatter, "Select one"),
        (bpy.ops.collide.unshatter, "Select a"),
    ):
        with pytest.raises(RuntimeError, match=text):
            operator()
    for count in (0, 10_001):
        with pytest.raises(RuntimeError, match="1 to 10,000 pieces"):
            shatter(add("cube"), count=count)


def test_one_bad_object_does_not_stop_the_others():
    good, other, bad = (add("cube", location=(3 * n, 0, 0)) for n in range(3))
    bad.scale.x = 0
    pieces = shatter(good, other, bad, count=3)
    assert len(pieces) == 6 and not bad.hide_viewport
    assert len({glues.glues_of(piece)[0] for piece in pieces}) == 2


@pytest.mark.parametrize(("height", "breaks"), [(0.1, False), (4.0, True)])
def test_a_shattered_ring_lands_whole_from_low_and_breaks_from_high(scene, height, breaks):
    stage = Stage()
    scene.frame_end = 40
    stage.floor()
    ring = stage.body(meshes.torus(0.5, 0.15, 16, 8), (0, 0, 0.15 + height), (0.1, 0, 0))
    pieces = shatter(ring, count=20)

    def spacings(frame):
        scene.frame_set(frame)
        places = np.array([piece.matrix_world.translation for piece in pieces])
        return np.linalg.norm(places[:, None] - places, axis=2)

    change = np.abs(spacings(40) - spacings(1)).max()
    assert change > 0.05 if breaks else change < 1e-4
