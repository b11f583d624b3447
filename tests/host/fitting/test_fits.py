"""Reading any object's surface, and fitting it once."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from collide_addon import api
from collide_addon.engine.fitting.hierarchy import Fit
from collide_addon.host import preferences
from collide_addon.host.fitting import fit_batch, fit_store
from collide_addon.host.live import sessions
from collide_addon.host.reading import fits
from collide_addon.host.workers import processes
from tests.host.support import (
    add,
    assert_same,
    at,
    drifter,
    empty,
    key_linear,
    notes,
    reopen,
    select_only,
)


def surface_points(*objects):
    """Corners and middles of the triangles, in the world, by Blender's own evaluation."""
    points = []
    for obj in objects:
        evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
        mesh = evaluated.to_mesh()
        corners = np.array([evaluated.matrix_world @ vertex.co for vertex in mesh.vertices])
        triangles = corners[[triangle.vertices[:] for triangle in mesh.loop_triangles]]
        points += [triangles.reshape(-1, 3), triangles.mean(axis=1)]
    return np.concatenate(points)


def assert_wraps(obj, points=None):
    spheres, points = api.spheres(obj), surface_points(obj) if points is None else points
    size = np.linalg.norm(np.ptp(points, axis=0))
    gaps = np.linalg.norm(points[:, None] - spheres[:, :3], axis=2) - spheres[:, 3]
    assert gaps.min(axis=1).max() < 1e-4 * size
    assert api.spheres(obj, 0)[0, 3] < 0.9 * size


def fit(*objects, max_spheres=8):
    select_only(*objects)
    return bpy.ops.collide.fit(max_spheres=max_spheres)


@pytest.mark.parametrize("scale", [(3, 3, 3), (1, 4, 0.5), (-1, 1, 2), (1e-3, 1e-3, 1e-3)])
@pytest.mark.parametrize("inherited", [False, True])
def test_any_scale_and_shear(scale, inherited):
    monkey = add("monkey", location=(1, 2, 3), rotation=(0.3, 0.7, 1.1))
    if inherited:
        monkey.parent = empty(scale=scale, rotation_euler=(0, 1, 0))
    else:
        monkey.scale = scale
    fit(monkey)
    assert_wraps(monkey)
    monkey.collide.spin = (1, 2, 3)
    at(20, monkey)
    assert_wraps(monkey)


def with_modifier():
    obj = add("cube")
    obj.modifiers.new("", "ARRAY").count = 3
    return obj


def with_shape_key():
    obj = add("cube")
    obj.shape_key_add()
    key = obj.shape_key_add()
    key.data[0].co, key.value = (-5, -5, -5), 1.0
    return obj


def text():
    bpy.ops.object.text_add()
    return bpy.context.object


def curve():
    bpy.ops.curve.primitive_bezier_circle_add()
    bpy.context.object.data.bevel_depth = 0.2
    return bpy.context.object


def surface():
    bpy.ops.surface.primitive_nurbs_surface_surface_add()
    return bpy.context.object


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("make", [with_modifier, with_shape_key, text, curve, surface])
def test_the_evaluated_surface_is_fitted(make, hidden):
    obj = make()
    points = surface_points(obj)
    obj.collide.max_spheres, obj.hide_viewport = 8, hidden
    assert_wraps(obj, points)


def test_a_deforming_colliders_spheres_go_with_it_and_a_body_keeps_its_start_shape(scene):
    cube = with_shape_key()
    cube.collide.role, cube.collide.max_spheres = "COLLIDER", 8
    still = add("cube", "COLLIDER", location=(9, 0, 0))
    still.modifiers.new("", "BEVEL")
    key_linear(still, "location", {1: (9, 0, 0), 20: (9, 9, 0)})
    key_linear(cube.data.shape_keys, "key_blocks[1].value", {1: 0.0, 20: 1.0})
    at(1, cube)
    start = surface_points(cube)
    at(20, cube)
    assert_wraps(cube)
    assert not notes()
    cube.collide.role = "DYNAMIC"
    at(1, cube)
    assert_wraps(cube, start)
    assert notes() == "Cube deforms; only its start shape is used"


def test_sampling_animation_leaves_the_scene_alone(scene):
    paddle, _ = add("cube", "COLLIDER"), drifter(location=(0, 0, 9))
    key_linear(paddle, "location", {1: (0, 0, 0), 20: (9, 0, 0)})
    at(7, paddle)
    paddle.location.y = 5  # not keyed
    frames = []
    bpy.app.handlers.frame_change_pre.append(lambda scene, _: frames.append(scene.frame_current))
    assert sessions.wait(scene).snapshot.tracks[0, -1, 0] == 9
    bpy.app.handlers.frame_change_pre.pop()
    assert (scene.frame_current, paddle.location.y, frames, len(bpy.data.scenes)) == (7, 5, [], 1)


def test_sampling_leaves_blenders_own_caches_alone(scene):
    drifter(location=(0, 9, 9))
    add("plane", size=9, location=(0, 0, -0.5)).modifiers.new("", "COLLISION")
    sheets = [add("grid", role, x_subdivisions=3, y_subdivisions=3) for role in (None, "COLLIDER")]
    for sheet in sheets:
        sheet.modifiers.new("", "SOFT_BODY")
        sheet.soft_body.use_goal = False
        key_linear(sheet, "location", {1: (0, 0, 0), 20: (1, 0, 0)})
    for frame in range(1, 20):
        scene.frame_end += frame == 8
        at(frame, sheets[0])
    assert_same(*map(surface_points, sheets))


def test_objects_that_share_a_mesh_and_proportions_share_a_fit(scene):
    first = add("monkey")
    others = [first.copy() for _ in range(4)]
    for index, other in enumerate(others):
        other.rotation_euler = (index, 2 * index, 0.5)
        other.scale = [(1, 1, 1), (0.3, 0.3, 0.3), (1, 2, 3), (1, 2, 3)][index]
        scene.collection.objects.link(other)
    task = fits.fit_objects([first, *others], 8)
    task.wait()
    found = [fits.current_fit(obj).fit for obj in (first, *others)]
    assert found[0] is found[1] is found[2] is not found[3] is found[4]
    assert task.total == len(first.data[fit_store.AUTOMATIC]["fits"]) == 2


def test_a_changed_mesh_is_fitted_again_and_the_old_fit_goes():
    monkey = add("monkey")
    fit(monkey)
    monkey.data.vertices[0].co.z = 4
    assert_wraps(monkey)
    assert len(monkey.data[fit_store.AUTOMATIC]["fits"]) == 1


def test_edit_mode_gives_the_mesh_being_edited():
    cube = add("cube")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.transform.resize(value=(3, 1, 1))
    fits.fit_objects([cube], 8).wait()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert fits.current_fit(cube) is not None
    assert_wraps(cube)


def test_cancelling_changes_nothing():
    monkey = add("monkey")
    task = fits.fit_objects([monkey], 13)
    task.poll()
    task.cancel()
    assert task.poll()
    assert monkey.collide.role == "NONE"
    assert fit_store.AUTOMATIC not in monkey.data


def test_an_object_and_its_children_are_one_body(scene):
    root = empty(location=(0, 0, 4), scale=(2, 2, 2))
    parts = [add("cube", location=(x, 0, 0), size=1) for x in (-1, 1)]
    parts[0].parent, parts[1].parent = root, empty(parent=root, location=(0, 1, 0))
    root.collide.include_children = True
    floor = add("plane", "COLLIDER", size=30)
    fit(root, *parts)
    assert [obj.collide.role for obj in (root, *parts)] == ["DYNAMIC", "NONE", "NONE"]
    assert_wraps(root, surface_points(*parts))
    at(100, root)
    assert surface_points(*parts)[:, 2].min() == pytest.approx(0, abs=0.02)
    assert sessions.wait(scene).names == [root.name, floor.name]
    before = fits.current_fit(root).fit
    root.rotation_euler.x = 1
    assert fits.current_fit(root).fit is before


@pytest.mark.parametrize(
    ("primitive", "role", "shape"),
    [
        ("uv_sphere", "DYNAMIC", "SPHERES"),
        ("uv_sphere", "COLLIDER", "SPHERES"),
        ("monkey", "DYNAMIC", "SPHERES"),
        ("monkey", "COLLIDER", "MESH"),
        ("cube", "DYNAMIC", "MESH"),
    ],
)
def test_what_auto_chooses(scene, primitive, role, shape):
    obj = add(primitive, role)
    obj.collide.max_spheres = 8
    sessions.wait(scene, 1)
    assert sessions.resolved_shape(scene, obj) == shape


def test_a_ball_collider_is_a_room_for_a_body_inside():
    add("uv_sphere", "COLLIDER", radius=5)
    ball = add("ico_sphere", "DYNAMIC")
    assert at(100, ball).translation.z == pytest.approx(-4, abs=0.1)


LEAVES = np.array([[0.5, 0, 0, 0.25], [0, 0.25, 1, 0.5]])


@pytest.fixture
def edited():
    monkey = add("monkey")
    fit(monkey)
    fits.write_fit(monkey, Fit(LEAVES, np.zeros(2), 0.0, False, True))
    return monkey


def test_hand_edits_outlive_a_changed_mesh_and_saving(edited, tmp_path):
    edited.data.vertices[0].co.z = 4
    edited.collide.max_spheres = 9
    scene = reopen(tmp_path)
    assert "Suzanne has changed shape since its spheres were edited" in notes()
    assert_same(sessions.wait(scene).snapshot.shapes[0].leaves, LEAVES)
    fit(scene.objects[0])
    assert_wraps(scene.objects[0])


def test_hand_edits_follow_scale_and_apply_transform(edited):
    edited.matrix_world = Matrix.LocRotScale((1, 2, 3), Matrix.Rotation(1, 3, "X"), (2, 2, 2))
    centres = [edited.matrix_world @ Matrix.Translation(leaf[:3]).translation for leaf in LEAVES]
    expected = np.column_stack([centres, 2 * LEAVES[:, 3]])
    assert_same(api.spheres(edited), expected)
    bpy.ops.object.transform_apply()
    assert_same(api.spheres(edited), expected)
    assert notes() == ""


def first_stored(monkey):
    return next(iter(monkey.data[fit_store.AUTOMATIC]["fits"].values()))


DAMAGE = {
    "newer": lambda obj: obj.data[fit_store.AUTOMATIC].update({"format": 99}),
    "no version": lambda obj: obj.data[fit_store.AUTOMATIC].pop("format"),
    "a string": lambda obj: obj.data.__setitem__(fit_store.AUTOMATIC, "spheres"),
    "no list": lambda obj: obj.data[fit_store.AUTOMATIC].update({"fits": 3}),
    "cut short": lambda obj: first_stored(obj).update({"leaves": [1.0, 2.0, 3.0]}),
    "text": lambda obj: first_stored(obj).update({"leaves": ["a", "b", "c", "d"]}),
    "NaN": lambda obj: first_stored(obj)["leaves"].__setitem__(0, np.nan),
    "negative": lambda obj: first_stored(obj)["leaves"].__setitem__(3, -1.0),
    "newer edit": lambda obj: obj.__setitem__(fit_store.EDITED, {"format": 99}),
    "damaged edit": lambda obj: obj.__setitem__(fit_store.EDITED, {"format": 1, "fit": 3}),
}


def stored_text(obj):
    records = (obj.data.get(fit_store.AUTOMATIC), obj.get(fit_store.EDITED))
    return repr([each.to_dict() if hasattr(each, "to_dict") else each for each in records])


@pytest.mark.parametrize("kind", DAMAGE)
def test_an_unreadable_fit_is_reported_and_kept_until_fit_is_pressed(kind):
    monkey = add("monkey")
    fit(monkey)
    DAMAGE[kind](monkey)
    damaged = stored_text(monkey)
    cause = "a fit from a newer version" if "newer" in kind else "a damaged stored fit"
    assert f"Suzanne has {cause}" in notes()
    assert at(10, monkey).translation.z < 0
    assert_wraps(monkey)
    assert stored_text(monkey) == damaged
    task = fits.fit_objects([monkey])
    task.wait()
    assert cause in task.problems[0]
    assert notes() == ""


def test_a_file_from_the_first_release_opens_whole(request, monkeypatch):
    """`format_1.blend` is an autosave at frame 13. Never save it again."""
    bpy.ops.wm.open_mainfile(filepath=str(request.path.parents[1] / "format_1.blend"))
    objects = bpy.data.objects
    started = []
    monkeypatch.setattr(processes.Job, "__init__", lambda _, kind, __: started.append(kind))
    assert len(api.spheres(objects["Fitted"])) == 6
    assert_same(api.spheres(objects["Edited"]) - (5, 0, 0, 0), LEAVES)
    assert not started
    monkeypatch.undo()
    assert objects["Fitted"].delta_location[:] == (0, 0, 1)
    assert objects["Child"].matrix_parent_inverse == Matrix.Translation((0, 5, 0))
    assert notes() == ""
    assert_same(at(25, objects["Fitted"]).translation, (0, -2, 1))


def test_a_large_batch_is_shared_among_processes_that_end_with_it(monkeypatch):
    monkeypatch.setattr(fit_batch, "FITS_PER_PROCESS", 2)
    monkeypatch.setattr(preferences, "thread_count", lambda: 3)
    cones = [add("cone", vertices=3 + sides, depth=2.345) for sides in range(6)]
    task = fits.fit_objects(cones, max_spheres=8)
    task.poll()
    fitters = [worker for worker in processes.running() if worker.kind == "fitting"]
    task.wait()
    assert sorted(worker.process.poll() is None for worker in fitters) == [False, False, True]
    for cone in cones:
        assert_wraps(cone)
