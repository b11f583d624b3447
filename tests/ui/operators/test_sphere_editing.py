"""Editing spheres by hand, their measured quality, and handing them on."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector

from collide_addon import api
from collide_addon.engine.fitting.editing import first_hit
from collide_addon.host.reading import fits
from collide_addon.host.tools import sphere_edits


def add_monkey(scale=(1, 1, 1)):
    bpy.ops.mesh.primitive_monkey_add(location=(1, 2, 3), rotation=(0.3, 0.5, 0.7))
    bpy.context.object.scale = scale
    bpy.ops.collide.fit()
    return bpy.context.object


def uncovered(obj):
    return sphere_edits.uncovered(obj, fits.require_fit(obj))


def in_own_axes(obj):
    spheres = api.spheres(obj)
    spheres[:, :3] = [obj.matrix_world.inverted() @ Vector(centre) for centre in spheres[:, :3]]
    return spheres


def test_the_fitter_reports_what_an_independent_measure_finds():
    found = fits.require_fit(add_monkey())
    worst, mean = found.form.gauge.overshoot(found.fit.leaves, 40_000)
    assert found.fit.worst_overshoot == pytest.approx(worst.max(), rel=0.03)
    assert found.fit.mean_overshoot == pytest.approx(mean, rel=0.05)


def test_the_measure_of_a_sphere_round_a_plane():
    bpy.ops.mesh.primitive_plane_add(size=2)
    obj = bpy.context.object
    bpy.ops.collide.fit(max_spheres=1)
    obj.collide.spheres.radius = 0.5
    fit = fits.require_fit(obj).fit
    # Heights on a sphere are spread evenly, and a disc covers π/16 of the square.
    assert fit.worst_overshoot == pytest.approx(0.5 / 8**0.5, rel=0.01)
    assert fit.mean_overshoot == pytest.approx(0.25 / 8**0.5, rel=0.01)
    assert uncovered(obj) == pytest.approx(1 - np.pi / 16, abs=0.005)


@pytest.mark.parametrize("scale", [(1, 1, 1), (0.5, -2, 3)])
def test_one_sphere_can_be_set_and_the_levels_follow(scale):
    obj = add_monkey(scale)
    before, settings = api.spheres(obj), obj.collide.spheres
    settings.index = 5
    assert (obj.matrix_world @ settings.centre)[:] == pytest.approx(before[5, :3], abs=1e-5)
    settings.centre, settings.radius = (4, 1, 0), 0.75
    after = api.spheres(obj)
    assert after[5] == pytest.approx([*(obj.matrix_world @ Vector((4, 1, 0))), 0.75], abs=1e-5)
    assert np.delete(after, 5, 0) == pytest.approx(np.delete(before, 5, 0))
    (root,) = api.spheres(obj, 0)
    reach = np.linalg.norm(after[:, :3] - root[:3], axis=1) + after[:, 3]
    assert reach.max() == pytest.approx(root[3], rel=1e-5)


def test_an_edited_sphere_is_what_touches(scene):
    bpy.ops.mesh.primitive_plane_add(size=10)
    bpy.context.object.collide.role = "COLLIDER"
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.5, location=(0, 0, 1.5))
    ball = bpy.context.object
    bpy.ops.collide.fit()
    ball.collide.bounce, ball.collide.spheres.radius = 0.0, 0.8
    scene.frame_set(40)
    assert ball.matrix_world.translation.z == pytest.approx(0.8, abs=0.005)


def test_deleting_uncovers_and_adding_mends():
    obj = add_monkey()
    count = len(api.spheres(obj))
    assert uncovered(obj) == 0
    obj.collide.spheres.index = int(api.spheres(obj)[:, 3].argmin())
    bpy.ops.collide.delete_sphere()
    assert len(api.spheres(obj)) == count - 1 and uncovered(obj) > 0
    bpy.ops.collide.add_sphere()
    assert obj.collide.spheres.index == count - 1 and uncovered(obj) == 0
    bpy.ops.collide.add_sphere()
    assert len(np.unique(api.spheres(obj), axis=0)) == count + 1


def test_a_small_radius_scale_uncovers_too():
    obj = add_monkey()
    obj.collide.radius_scale = 0.9
    assert uncovered(obj) > 0.1
    obj.collide.margin = 0.2
    assert uncovered(obj) == 0


def test_mirroring_uses_the_objects_axes():
    obj = add_monkey((1, 2, 0.5))
    obj.collide.spheres.centre = (0.5, 1, 2)
    bpy.ops.collide.mirror_sphere(axis="Y")
    assert obj.collide.spheres.centre[:] == pytest.approx((0.5, -1, 2), abs=1e-5)
    assert api.spheres(obj)[-1, 3] == api.spheres(obj)[0, 3]


def test_symmetrising_keeps_a_symmetric_mesh_covered():
    obj = add_monkey()
    before = in_own_axes(obj)
    bpy.ops.collide.symmetrise_spheres(direction="NEGATIVE_X")
    after = in_own_axes(obj)
    for sphere in [*before[before[:, 0] < 0], *after * (-1, 1, 1, 1)]:
        assert np.abs(after - sphere).max(axis=1).min() < 1e-4
    assert len(after) < 1.5 * len(before) and uncovered(obj) == 0


def test_each_edit_is_one_undo_step():
    add_monkey()
    bpy.ops.ed.undo_push()
    states = [api.spheres(bpy.context.object)]
    for name in ("delete_sphere", "add_sphere", "mirror_sphere", "symmetrise_spheres"):
        getattr(bpy.ops.collide, name)("EXEC_DEFAULT", True)
        states.append(api.spheres(bpy.context.object))
    for state in states[-2::-1]:
        bpy.ops.ed.undo()
        assert np.array_equal(api.spheres(bpy.data.objects["Suzanne"]), state)


def test_only_the_fit_button_discards_edits(scene, tmp_path):
    obj = add_monkey()
    fitted = api.spheres(obj)
    obj.collide.spheres.radius = 1.25
    edited = api.spheres(obj)
    obj.collide.max_spheres = 8
    obj.modifiers.new("Smooth", "SUBSURF")
    scene.frame_set(2)
    scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "edited.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "edited.blend"))
    obj = bpy.data.objects["Suzanne"]
    assert api.spheres(obj) == pytest.approx(edited, abs=1e-5)
    obj.modifiers.clear()
    bpy.ops.collide.fit()
    assert api.spheres(obj) == pytest.approx(fitted, abs=1e-5)


def test_impossible_edits_are_refused_and_change_nothing():
    bpy.ops.mesh.primitive_uv_sphere_add()
    obj = bpy.context.object
    bpy.ops.collide.fit()
    with pytest.raises(RuntimeError, match="Sphere has only one sphere"):
        bpy.ops.collide.delete_sphere()
    with pytest.raises(RuntimeError, match="mirror plane"):
        bpy.ops.collide.mirror_sphere()
    with pytest.raises(api.CollideError, match="NaN"):
        sphere_edits.set_sphere(obj, 0, (np.nan, 0, 0))
    assert not fits.require_fit(obj).edited


def test_a_ray_picks_the_nearest_skin_not_the_nearest_centre():
    spheres = np.array([[0, 0, 4, 0.5], [0, 0, 5, 2], [0, 0, -3, 1], [3, 0, 1, 1]], float)
    assert first_hit(spheres, np.zeros(3), np.array([0, 0, 1.0])) == 1
    assert first_hit(spheres, np.zeros(3), np.array([0, 1.0, 0])) is None


@pytest.mark.parametrize(("level", "use_empties"), [(-1, False), (1, True)])
def test_sphere_objects_are_round_and_follow_the_body(scene, level, use_empties):
    obj = add_monkey((0.5, -2, 3))
    obj.collide.margin, obj.collide.spin, obj.collide.include_children = 0.1, (1, 2, 3), True
    before = api.spheres(obj, level)
    bpy.ops.collide.spheres_to_objects(level=level, use_empties=use_empties)
    assert api.spheres(obj, level) == pytest.approx(before)
    scene.frame_set(10)
    children = bpy.data.collections["Suzanne Spheres"].objects
    for child, sphere in zip(children, api.spheres(obj, level), strict=True):
        assert child.type == ("EMPTY" if use_empties else "MESH")
        matrix = np.array(child.matrix_world)
        assert matrix[:3, 3] == pytest.approx(sphere[:3], abs=1e-4)
        assert np.linalg.svd(matrix[:3, :3])[1] == pytest.approx([sphere[3]] * 3, rel=1e-4)


def test_json_rebuilds_every_level(tmp_path):
    obj = add_monkey((0.5, -2, 3))
    obj.name, obj.collide.radius_scale = 'Обезьяна "猴"', 1.1
    bpy.ops.collide.export_spheres(filepath=str(tmp_path / "out.json"))
    document = json.loads((tmp_path / "out.json").read_bytes())
    (entry,) = document["objects"]
    assert (document["format"], document["version"]) == ("collide-spheres", 1)
    assert entry["name"] == obj.name and len(entry["levels"]) == 4
    origin, turn = Vector(entry["location"]), Quaternion(entry["rotation"])
    for level, spheres in enumerate(entry["levels"]):
        world = [[*(origin + turn @ Vector(each["centre"])), each["radius"]] for each in spheres]
        assert np.array(world) == pytest.approx(api.spheres(obj, level), abs=1e-4)
    for leaf in entry["levels"][-1]:
        parent = entry["levels"][-2][leaf["parent"]]
        apart = np.linalg.norm(np.subtract(leaf["centre"], parent["centre"]))
        assert apart + leaf["radius"] <= parent["radius"] + 1e-9


def test_export_names_what_it_cannot_do_and_does_the_rest(tmp_path):
    monkey = add_monkey()
    with pytest.raises(RuntimeError, match="Cannot write"):
        bpy.ops.collide.export_spheres(filepath=str(tmp_path / "missing" / "out.json"))
    bpy.ops.object.camera_add()
    with pytest.raises(RuntimeError, match="Camera"):
        bpy.ops.collide.spheres_to_objects()
    assert len(bpy.data.meshes) == 1
    monkey.select_set(True)
    bpy.ops.collide.export_spheres(filepath=str(tmp_path / "out.json"))
    assert len(json.loads((tmp_path / "out.json").read_text())["objects"]) == 1
