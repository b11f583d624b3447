"""Instances as bodies, seen as a renderer sees them."""

import bpy
import numpy as np
import pytest
from mathutils import Euler
from PIL import Image
from pytest import approx

from collide_addon import api
from collide_addon.host.blender.nodes import Graph
from collide_addon.host.live import sessions
from collide_addon.host.tools import filling
from collide_addon.scenes import meshes, piles, studio
from collide_addon.scenes.recording import go_to
from collide_addon.scenes.stage import GRAVITY, Stage

CUBE, BALL = meshes.cube(1.0), meshes.ball(0.5)
NO_MESH = meshes.Geometry("Crowd", np.zeros((0, 3)), [])


@pytest.fixture
def stage():
    return Stage(fps=24)


def make_crowd(stage, sources, scales=((1, 1, 1),) * 2, turn=(0, 0, 0), **settings):
    """One instance for each scale, 4 m apart along x and 3 m up, of each source in turn."""
    count = len(scales)
    crowd = stage.body(NO_MESH, **settings)
    origins = np.array([(4.0 * place, 0, 3) for place in range(count)])
    turns = np.tile(Euler(turn).to_quaternion(), (count, 1))
    filling.scatter(
        crowd, sources, origins, turns, np.array(scales), np.arange(count) % len(sources)
    )
    return crowd


def shown(crowd, read=lambda instance: np.array(instance.matrix_world)):
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return [read(each) for each in instances if each.parent and each.parent.original == crowd]


def surfaces(crowd):
    def points(instance):
        return np.array([instance.matrix_world @ v.co for v in instance.object.data.vertices])

    return shown(crowd, points)


def fallen(matrices, seconds):
    matrices = np.array(matrices)
    matrices[:, 2, 3] -= GRAVITY / 2 * seconds**2
    return approx(matrices, abs=1e-4)


def test_instances_of_any_scale_fall_and_keep_their_meshes_and_materials(stage):
    sources = [stage.prop(CUBE), stage.prop(BALL)]
    studio.paint_rainbow(sources)
    scales = [(1, 1, 1), (0.5, 0.5, 0.5), (1, 2, 0.5), (-1, 1, 1)]
    crowd = make_crowd(stage, sources, scales, turn=(0.3, 0.5, 0.7))
    crowd.location, crowd.rotation_euler, crowd.scale = (1, 2, 3), (0.2, 0, 1), (1, 1.5, 0.8)
    start = shown(crowd)
    for seconds in (1.0, 0.26, 0.0):
        go_to(stage, seconds)
        assert np.array(shown(crowd)) == fallen(start, seconds)
        looks = shown(crowd, lambda i: (len(i.object.data.vertices), i.object.active_material.name))
        assert looks == [(len(s.data.vertices), s.active_material.name) for s in sources] * 2
    assert crowd.matrix_world.translation[:] == (1, 2, 3)


def test_each_instance_rests_on_its_own_surface(stage):
    stage.floor(100.0)
    scales = [(1, 1, 1), (0.4, 0.4, 0.4), (1, 2, 0.3), (2, 2, 2), (-1, 1, 0.5)]
    crowd = make_crowd(stage, [stage.prop(CUBE), stage.prop(BALL)], scales, bounce=0.0)
    go_to(stage, 3.0)
    assert [points[:, 2].min() for points in surfaces(crowd)] == approx([0] * 5, abs=0.003)


def test_a_crowd_collides_with_ordinary_bodies(stage):
    stage.weightless()
    crowd = make_crowd(stage, [stage.prop(BALL)], bounce=1.0)
    ball = stage.body(BALL, (-2, 0, 3), velocity=(4, 0, 0))
    go_to(stage, 2.0)
    assert [matrix[0, 3] for matrix in shown(crowd)] == approx([3, 8], abs=0.01)
    assert [set(event.objects) for event in api.events(stage.scene)] == [{ball, crowd}, {crowd}]


def test_a_collider_crowd_stands_still_and_stops_a_ball(stage):
    crowd = make_crowd(stage, [stage.prop(CUBE)])
    crowd.collide.role = "COLLIDER"
    ball = stage.body(BALL, (4, 0, 6), bounce=0.0)
    go_to(stage, 2.0)
    assert ball.matrix_world.translation.z == approx(4, abs=0.003)
    assert [matrix[2, 3] for matrix in shown(crowd)] == [3, 3]


def test_a_nested_instance_is_one_body_and_one_without_a_mesh_is_none(stage):
    stage.floor()
    pair = bpy.data.collections.new("Pair")
    for z in (0.0, -1.0):
        pair.objects.link(stage.prop(CUBE, (0, 0, z)))
    holder = stage.prop(None)
    holder.instance_type, holder.instance_collection = "COLLECTION", pair
    crowd = make_crowd(stage, [stage.prop(None), holder], bounce=0.0)
    go_to(stage, 2.0)
    heights = shown(crowd, lambda i: i.matrix_world[2][3] if i.object.type == "MESH" else None)
    assert sorted(filter(None, heights)) == approx([0.5, 1.5], abs=0.003)
    assert len(sessions.wait(stage.scene).bodies_of(crowd)) == 1


def scatter_on(surface, source):
    """A scatter as users make them: random ids, realised source geometry, and the ground kept."""
    graph = Graph("Scatter")
    points = graph.add("GeometryNodeDistributePointsOnFaces", {0: graph.geometry})[0]
    inputs = {0: points, 2: graph.geometry_of(source), 6: (0.01, 0.01, 0.01)}
    instances = graph.add("GeometryNodeInstanceOnPoints", inputs)[0]
    group = graph.finish(graph.add("GeometryNodeJoinGeometry", {0: [graph.geometry, instances]})[0])
    surface.modifiers.new("Scatter", "NODES").node_group = group
    return group


@pytest.mark.parametrize("hidden", [False, True])
def test_edits_of_the_nodes_and_of_a_source_take_effect(stage, hidden):
    stage.floor()
    source, ground = stage.prop(CUBE), stage.prop(meshes.plane(1.0, 1.0), (0, 0, 1))
    source.hide_viewport = hidden
    group = scatter_on(ground, source)
    ground.collide.use_instances, ground.collide.bounce = True, 0.0
    ground.select_set(True)
    bpy.ops.collide.fit()

    def resting_heights():
        go_to(stage, 1.5)
        return [matrix[2, 3] for matrix in shown(ground)]

    count = len(shown(ground))
    assert count > 3 and resting_heights() == approx([0.005] * count, abs=1e-4)
    group.nodes["Instance on Points"].inputs["Scale"].default_value = (0.02, 0.02, 0.02)
    assert resting_heights() == approx([0.01] * count, abs=1e-4)
    source.data.transform(np.diag([0.25, 0.25, 0.25, 1]).tolist())
    source.data.update()
    assert resting_heights() == approx([0.0025] * count, abs=1e-4)


def test_a_crowd_has_no_spheres_of_its_own(stage):
    with pytest.raises(api.CollideError, match="Crowd is a crowd"):
        api.spheres(make_crowd(stage, [stage.prop(CUBE)]))


def test_playing_is_no_edit(stage):
    make_crowd(stage, [stage.prop(CUBE)])
    go_to(stage, 0.5)
    result = sessions.peek(stage.scene)
    for seconds in (1.0, 0.0, 0.5):
        go_to(stage, seconds)
        bpy.context.view_layer.update()
    assert sessions.peek(stage.scene) is result


def contents():
    return [
        sorted(each.keys()) for each in (bpy.data.objects, bpy.data.meshes, bpy.data.node_groups)
    ]


def test_nothing_is_left_behind_in_a_saved_file_or_a_former_crowd(stage, tmp_path):
    crowd = make_crowd(stage, [stage.prop(CUBE)])
    before, start = contents(), shown(crowd)
    go_to(stage, 1.0)
    assert crowd.modifiers.active.name == "Copies"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "crowd.blend"), copy=True)
    with bpy.data.libraries.load(str(tmp_path / "crowd.blend")) as (saved, _):
        assert [sorted(each) for each in (saved.objects, saved.meshes, saved.node_groups)] == before
    assert np.array(shown(crowd)) == fallen(start, 1.0)
    crowd.collide.role = "NONE"
    go_to(stage, 1.0)
    assert (contents(), crowd.modifiers.keys()) == (before, ["Copies"])
    assert np.array_equal(shown(crowd), start)


def test_a_crowd_deleted_in_flight_leaves_no_poses_in_the_file(stage, tmp_path):
    crowd = make_crowd(stage, [stage.prop(CUBE)])
    go_to(stage, 1.0)
    bpy.data.objects.remove(crowd)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "crowd.blend"))
    assert bpy.data.objects.keys() == ["Box"]


def test_a_file_written_in_flight_opens_at_the_start(stage, tmp_path):
    """As an autosave does, this writes with no handler called."""
    start = shown(make_crowd(stage, [stage.prop(CUBE)]))
    go_to(stage, 1.0)
    bpy.data.libraries.write(str(tmp_path / "autosave.blend"), {stage.scene})
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "autosave.blend"))
    for frame in (1, 13):
        bpy.context.scene.frame_set(frame)
        assert np.array(shown(bpy.data.objects["Crowd"])) == fallen(start, (frame - 1) / 24)


def test_a_crowd_duplicated_in_flight_goes_its_own_way(stage):
    crowd = make_crowd(stage, [stage.prop(CUBE)])
    start = np.array(shown(crowd))
    go_to(stage, 1.0)
    twin = crowd.copy()
    twin.location.y = 5
    stage.scene.collection.objects.link(twin)
    go_to(stage, 0.5)
    assert np.array(shown(crowd)) == fallen(start, 0.5)
    start[:, 1, 3] = 5
    assert np.array(shown(twin)) == fallen(start, 0.5)


def test_undo_in_flight_keeps_the_start(stage):
    start = shown(make_crowd(stage, [stage.prop(CUBE)]))
    go_to(stage, 1.0)
    bpy.ops.ed.undo_push()
    bpy.data.objects["Crowd"].collide.velocity = (1, 0, 0)
    go_to(stage, 0.5)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    for frame in (13, 1):
        bpy.context.scene.frame_set(frame)
        assert np.array(shown(bpy.data.objects["Crowd"])) == fallen(start, (frame - 1) / 24)


def test_many_proportions_share_a_bounded_number_of_shapes(stage):
    random = np.random.default_rng(0)
    uniform = np.repeat(random.uniform(0.5, 1.5, (300, 1)), 3, axis=1)
    source = stage.prop(BALL)
    crowd = make_crowd(stage, [source], uniform, turn=(0.3, 0.5, 0.7))
    assert len(sessions.wait(stage.scene, 1).snapshot.shapes) == 1
    crowd.collide.role = "NONE"
    make_crowd(stage, [source], random.uniform(0.5, 1.5, (300, 3)), shape="MESH")
    assert 16 < len(sessions.wait(stage.scene, 1).snapshot.shapes) <= 64
    assert "proportions" in sessions.status(stage.scene).notes[0].text


def test_a_crowd_with_no_instances_is_named_and_the_rest_go_on(stage):
    stage.body(CUBE, use_instances=True).name = "Plain"
    make_crowd(stage, [stage.prop(None)]).name = "Hollow"
    ball = stage.body(BALL)
    go_to(stage, 1.0)
    assert {note.object_name for note in sessions.status(stage.scene).notes} == {"Plain", "Hollow"}
    assert ball.matrix_world.translation.z == approx(-GRAVITY / 2)


def test_the_bake_plays_without_the_add_on_and_clears_without_a_trace(stage, addon, tmp_path):
    stage.scene.frame_end = 40
    crowd = piles.crowd_in_a_pit(stage, CUBE, 20)
    before = contents()

    def play():
        for frame in (1, 17, 40):
            bpy.context.scene.frame_set(frame)
            yield shown(bpy.data.objects["Crowd"])

    preview = np.array(list(play()))
    bpy.ops.collide.bake()
    crowd.collide.velocity = (5, 0, 0)
    assert np.array(list(play())) == approx(preview, abs=1e-4)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    assert np.array(list(play())) == approx(preview, abs=1e-4)
    addon.register()
    bpy.context.scene.frame_set(1)
    bpy.ops.collide.clear_bake()
    assert contents() == before
    assert np.array(shown(bpy.data.objects["Crowd"])) == approx(preview[0], abs=1e-4)


@pytest.mark.parametrize("baked", [False, True])
def test_motion_blur_smears_an_instance_along_its_path(stage, tmp_path, baked):
    stage.weightless()
    source = stage.prop(CUBE)
    source.hide_render = True
    make_crowd(stage, [source], [(1, 1, 1)], velocity=(48, 0, 0))
    studio.shoot(stage, (0, 0, 3), (0, 0, 20))
    scene, render = stage.scene, stage.scene.render
    scene.camera.rotation_euler = (0, 0, 0)
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 16.0
    render.engine, render.film_transparent, render.filepath = "CYCLES", True, f"{tmp_path}/"
    render.resolution_x, render.resolution_y = 64, 8
    render.use_motion_blur, render.motion_blur_shutter = True, 1.0
    scene.cycles.samples, scene.cycles.use_denoising, scene.frame_end = 32, False, 4
    if baked:
        bpy.ops.collide.bake()
    bpy.ops.render.render(animation=True)
    with Image.open(tmp_path / "0003.png") as picture:
        cover = np.array(picture)[3:5, :, 3].mean(axis=0)
    x = (np.arange(64) - 31.5) / 4
    middle = np.average(x, weights=cover)
    assert middle == approx(4.0, abs=0.1)
    # A box 1 m wide, swept over 2 m.
    assert np.average((x - middle) ** 2, weights=cover) == approx((1 + 2**2) / 12, rel=0.15)


def add_crowd(stage, target, **options):
    for geometry in (BALL, meshes.ball(0.2).moved((3.0, 0.0, 0.0))):
        stage.prop(geometry, (50, 0, 0)).select_set(True)
    bpy.context.view_layer.objects.active = target
    bpy.ops.collide.add_crowd(**options)
    balls = surfaces(bpy.context.object)
    centres = np.array([points.mean(axis=0) for points in balls])
    radii = np.array([np.linalg.norm(points[0] - c) for points, c in zip(balls, centres)])
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) - radii[:, None] - radii
    assert gaps[~np.eye(len(balls), dtype=bool)].min() > 0
    return centres, radii


@pytest.mark.parametrize(
    "container",
    [meshes.cylinder(2.0, 4.0).moved((0, 0, 2)), meshes.cup(2.1, 2.1, 4.0, 0.1)],
    ids=["closed", "cup"],
)
@pytest.mark.parametrize("count", [6, 150])
def test_fill_volume(stage, container, count):
    centres, radii = add_crowd(stage, stage.prop(container, (0, 0, 10)), count=count)
    assert len(centres) == count
    assert (np.hypot(centres[:, 0], centres[:, 1]) + radii).max() < 2
    assert (centres[:, 2] - radii).min() > 10 and centres[:, 2].max() < 14
    assert radii.max() / radii.min() == approx(2.5, rel=1e-3)
    assert (radii.max() == approx(0.5, rel=1e-3)) == (count == 6)


def test_cover_surface(stage):
    globe = stage.prop(meshes.ball(1.0))
    globe.scale = (-3, 3, 3)
    centres, radii = add_crowd(stage, globe, mode="SURFACE", count=100, size_variation=0.3)
    heights = np.linalg.norm(centres, axis=1) - 3
    assert len(centres) == 100 and (heights > radii - 0.03).all() and heights.max() < 0.6
    assert np.abs(centres.mean(axis=0)).max() < 0.5
    assert globe.collide.role == "COLLIDER"


@pytest.mark.parametrize("geometry", [meshes.plane(2.0, 2.0), None], ids=["flat", "empty"])
def test_filling_what_has_no_volume_says_so(stage, geometry):
    target = stage.prop(geometry)
    with pytest.raises(RuntimeError, match=f"{target.name} has no"):
        add_crowd(stage, target)
    assert "Crowd" not in bpy.data.objects
