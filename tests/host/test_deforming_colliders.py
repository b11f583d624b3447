"""Colliders whose meshes change shape, from Blender's evaluation to what bodies do."""

import bpy
import numpy as np
import pytest
from pytest import approx

from collide_addon import api
from collide_addon.host.blender.nodes import Graph
from collide_addon.host.live import sessions
from collide_addon.host.reading import skin_samples
from collide_addon.host.simulation import feed
from collide_addon.host.workers import processes
from collide_addon.scenes import meshes, skinned, studio
from collide_addon.scenes.recording import go_to
from collide_addon.scenes.stage import Stage
from tests.host.support import notes, reopen, select_only

BALL, PADDLE = meshes.ball(0.1), meshes.box(0.1, 2.0, 2.0)
FINE_PADDLE = meshes.subdivided(PADDLE, 24)


@pytest.fixture
def stage():
    stage = Stage(fps=24)
    stage.scene.frame_end = 25
    return stage


def by_shape_key(stage, obj, keys):
    """`keys` are seconds, and how far the mesh has then moved along x."""
    obj.shape_key_add()
    key, most = obj.shape_key_add(), max(keys.values())
    for point in key.data:
        point.co.x += most
    stage.key(key, "value", {seconds: x / most for seconds, x in keys.items()}, "LINEAR")


def along_x(stage, owner, keys):
    stage.key(owner, "location", {seconds: (x, 0, 0) for seconds, x in keys.items()}, "LINEAR")


def one_bone(stage, obj):
    bones = {"Bone": ((0, 0, 0), np.ones(len(obj.data.vertices)))}
    return skinned.add_rig(stage, obj, bones).pose.bones[0]


def by_bone(stage, obj, keys):
    along_x(stage, one_bone(stage, obj), keys)


def by_lattice(stage, obj, keys):
    lattice = bpy.data.objects.new("Lattice", bpy.data.lattices.new("Lattice"))
    stage.scene.collection.objects.link(lattice)
    obj.modifiers.new("Lattice", "LATTICE").object = lattice
    by_shape_key(stage, lattice, keys)


def by_nodes(stage, obj, keys):
    graph = Graph("Move")
    way = graph.add("ShaderNodeCombineXYZ")[0]
    moved = graph.add("GeometryNodeSetPosition", {0: graph.geometry, 3: way})[0]
    obj.modifiers.new("Move", "NODES").node_group = graph.finish(moved)
    stage.key(way.node.inputs[0], "default_value", keys, "LINEAR")


def by_child(stage, obj, keys):
    obj.parent, obj.collide.role = stage.prop(None), "NONE"
    obj.parent.collide.role, obj.parent.collide.include_children = "COLLIDER", True
    along_x(stage, obj, keys)


def struck(stage, move, speed, geometry=PADDLE):
    stage.weightless()
    paddle = stage.collider(geometry)
    move(stage, paddle, {0: 0.0, 1: speed})
    return paddle, stage.body(BALL, (0.3 * speed + 0.15, 0.2, 0.1), bounce=0.5)


def place(stage, obj, seconds):
    go_to(stage, seconds)
    return np.array(obj.matrix_world.translation)


@pytest.mark.parametrize("speed", [2.0, 100.0])
@pytest.mark.parametrize("move", [by_shape_key, by_bone, by_lattice, by_nodes, by_child])
def test_a_paddle_strikes_with_its_own_speed(stage, move, speed):
    _, ball = struck(stage, move, speed)
    expected = (0.3 * speed + 0.15 + 0.7 * 1.5 * speed, 0.2, 0.1)
    assert place(stage, ball, 1.0) == approx(expected, abs=0.002 * speed)
    assert not notes()


@pytest.mark.parametrize("geometry", [PADDLE, FINE_PADDLE], ids=["light", "heavy"])
@pytest.mark.parametrize("rate", [3.0, 7.0, 100.0])
def test_a_swinging_bone_strikes_as_a_rigid_arm_does(stage, geometry, rate):
    stage.weightless()
    stage.scene.frame_end = 13
    arm = stage.collider(geometry.moved((0, 1.0, 0)))
    stage.key(one_bone(stage, arm), "rotation_euler", {0: (0, 0, 0), 1: (0, 0, rate)}, "LINEAR")
    stage.body(BALL, (-np.sin(1.3), np.cos(1.3), 0), bounce=1.0, friction=0.0)
    first = api.events(stage.scene)[0]
    lead = np.arcsin(0.15)  # the angle between the arm's middle and the ball's, as they touch
    assert (first.frame - 1) / 24 * rate == approx(1.3 - lead, abs=0.003)
    assert first.speed == approx(rate * np.cos(lead), rel=0.005)


def test_an_alembic_cache_strikes(stage, tmp_path):
    paddle, ball = struck(stage, by_shape_key, 2.0)
    select_only(paddle)
    path = str(tmp_path / "paddle.abc")
    bpy.ops.wm.alembic_export(filepath=path, selected=True, as_background_job=False)
    bpy.data.objects.remove(paddle)
    bpy.ops.wm.alembic_import(filepath=path, set_frame_range=False, as_background_job=False)
    bpy.context.object.collide.role = "COLLIDER"
    assert place(stage, ball, 1.0)[0] == approx(2.85, abs=0.005)


def test_the_objects_own_transform_counts_too(stage):
    stage.weightless()
    paddle = stage.collider(PADDLE, turn=(0, 0, np.pi))
    by_shape_key(stage, paddle, {0: 0.0, 1: 1.0})
    stage.animate(paddle, "scale", {0: (-1, 2, 1), 1: (-2, 2, 1)})
    stage.animate(paddle, "location", {0: (0, 0, 0), 1: (1, 0, 0)})
    stage.body(BALL, (0.5 + 1.5 * 0.55 + 0.1, 1.5, 0))  # its face is at t + (1 + t)(t + 0.05)
    first = api.events(stage.scene)[0]
    assert (first.frame, first.speed) == approx((13, 3.05), rel=0.005)


def test_a_hidden_character_still_strikes(stage):
    paddle, ball = struck(stage, by_bone, 2.0)
    paddle.hide_viewport = paddle.parent.hide_viewport = True
    assert place(stage, ball, 1.0)[0] == approx(2.85, abs=0.005)


def test_a_brief_change_is_found(stage):
    stage.weightless()
    stage.scene.frame_end = 400
    by_nodes(stage, stage.collider(PADDLE), {0.25: 0.0, 0.5: 1.0, 0.75: 0.0})
    ball = stage.body(BALL, (0.65, 0, 0), bounce=0.0)
    assert place(stage, ball, 0.875)[0] == approx(2.65, abs=0.005)


def test_bullet_time_slows_a_strike(stage):
    _, ball = struck(stage, by_bone, 2.0)
    stage.key(stage.scene.collide, "time_scale", {0: 0.5, 0.51: 0.25})
    assert api.events(stage.scene)[0].speed == approx(4.0, rel=0.005)
    assert place(stage, ball, 0.5)[0] == approx(0.75 + 0.2 * 3, abs=0.005)


@pytest.mark.parametrize(
    ("kind", "baked"), [("CLOTH", False), ("CLOTH", True), ("SOFT_BODY", True)]
)
def test_a_simulated_mesh_is_followed_and_its_cache_left_alone(stage, kind, baked):
    stage.scene.gravity = (0, 0, 4.0)
    sheet = stage.collider(meshes.plane(2.0, 2.0, 8))
    cache = sheet.modifiers.new(kind, kind).point_cache
    cache.frame_end = 25
    if sheet.soft_body:
        sheet.soft_body.use_goal = False

    def height():
        return sheet.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices[0].co.z

    heights = [stage.scene.frame_set(frame) or height() for frame in range(1, 11)]
    if baked:
        with bpy.context.temp_override(point_cache=cache):
            bpy.ops.ptcache.bake(bake=True)
    stage.scene.frame_set(1)
    before = cache.info, cache.is_outdated, cache.is_baked
    stage.body(BALL, (0, 0, heights[8] + 0.1), start_on_hit=True)
    assert api.events(stage.scene)[0].frame == approx(9, abs=0.02)
    assert (cache.info, cache.is_outdated, cache.is_baked) == before
    assert (stage.scene.frame_current, len(bpy.data.objects), notes()) == (1, 2, "")


def test_a_mesh_whose_faces_change_holds_its_shape_and_says_so(stage):
    paddle, ball = struck(stage, by_shape_key, 2.0)
    stage.key(paddle.modifiers.new("Cuts", "SUBSURF"), "show_viewport", {0: False, 0.25: True})
    assert "Box has other vertices or faces after frame 6;" in notes()
    assert place(stage, ball, 1.0)[0] == approx(0.75)


def test_what_cannot_be_followed_is_named(stage):
    paddle, _ = struck(stage, by_shape_key, 2.0)
    stage.scene.collide.response = "AABB"
    assert notes() == "Box deforms; only its start shape is used under the AABB response"
    stage.scene.collide.response, soft = "SPHERE", paddle.modifiers.new("Soft", "SOFT_BODY")
    assert (
        notes() == "Box deforms; only its start shape is used until you bake the soft body of Box"
    )
    paddle.modifiers.remove(soft)
    paddle.collide.role = "DYNAMIC"
    assert notes() == "Box deforms; only its start shape is used"


def test_edits_count_and_a_late_key_keeps_the_frames_before_it(stage, tmp_path):
    stage.scene.frame_end = 49
    stage.weightless()
    paddle, ball = stage.collider(PADDLE), stage.body(BALL, (2.65, 0, 0), bounce=0.0)
    bone = one_bone(stage, paddle)
    along_x(stage, bone, {0: 0.0, 1: 2.0, 2: 3.0})
    assert place(stage, ball, 2.0)[0] == approx(3.15, abs=0.002)
    along_x(stage, bone, {2: 4.0})
    assert place(stage, ball, 2.0)[0] == approx(4.15, abs=0.002)
    assert sessions.wait(stage.scene).run.resumed_at == 24
    ball.name = "Renamed"
    run = sessions.wait(stage.scene).run
    assert run.resumed_at == 24
    reopen(tmp_path).frame_set(49)
    assert bpy.data.objects["Renamed"].matrix_world.translation.x == approx(4.15, abs=0.002)


def test_little_memory_and_a_lost_worker_change_nothing(stage, monkeypatch):
    skinned.wading(stage, count=10, seconds=1.0)
    stage.bodies[0].collide.mass = 2.0
    expected = sessions.wait(stage.scene).poses(25)[0]
    monkeypatch.setattr(skin_samples, "KEPT_BYTES", 0)
    monkeypatch.setattr(feed, "_BYTES_AHEAD", 1)
    sessions.forget_objects()
    stage.bodies[0].collide.mass = 1.0
    run = sessions.wait(stage.scene, 3).run
    assert run.feed.ready < 12
    stage.bodies[0].collide.mass = 2.0
    sessions.wait(stage.scene, 5).run.worker.process.kill()
    assert (sessions.wait(stage.scene).poses(25)[0] == expected).all()
    assert not list(processes.running()[-1].folder.glob("*.feed"))


def test_the_users_frame_and_unkeyed_pose_stay(stage):
    paddle, _ = struck(stage, by_bone, 2.0)
    stage.scene.frame_set(1)
    bone = paddle.parent.pose.bones[0]
    bone.location.x = 7.0
    sessions.wait(stage.scene)
    bpy.context.view_layer.update()
    assert (stage.scene.frame_current, bone.location.x, len(bpy.data.scenes)) == (1, 7.0, 1)


def test_the_spheres_go_with_the_skin(stage):
    walker = skinned.add_walker(stage, 1.0)
    start = api.spheres(walker)
    go_to(stage, 0.5)
    spheres = api.spheres(walker)
    skin = walker.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.array([skin.matrix_world @ vertex.co for vertex in skin.data.vertices])
    gaps = np.linalg.norm(points[:, None] - spheres[:, :3], axis=2) - spheres[:, 3]
    assert gaps.min(axis=1).max() < 1e-3
    assert np.median(spheres[:, 3] / start[:, 3]) < 1.1


def test_baking_a_soft_body_is_noticed(stage):
    paddle, ball = struck(stage, by_shape_key, 2.0)
    cache = paddle.modifiers.new("Soft", "SOFT_BODY").point_cache
    cache.frame_end = 25
    assert "until you bake" in notes()
    with bpy.context.temp_override(point_cache=cache):
        bpy.ops.ptcache.bake(bake=True)
    stage.scene.frame_set(1)
    assert not notes()
    assert place(stage, ball, 1.0)[0] > 1.0


def test_a_render_reads_the_skin_as_it_goes(stage, tmp_path, monkeypatch):
    monkeypatch.setattr(feed, "_BYTES_AHEAD", 1)
    scene, (_, ball), seen = stage.scene, struck(stage, by_bone, 2.0), []
    studio.shoot(stage, (0, 0, 0), (0, -9, 0))
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 8
    scene.render.use_motion_blur, scene.render.filepath, scene.frame_step = True, f"{tmp_path}/", 8

    def note(scene, depsgraph):
        if scene.frame_current_final % 1.0 == 0.0:
            seen.append(ball.evaluated_get(depsgraph).matrix_world.translation.x)

    bpy.app.handlers.frame_change_post.append(note)
    try:
        bpy.ops.render.render(animation=True)
    finally:
        bpy.app.handlers.frame_change_post.remove(note)
    assert np.unique(np.round(seen, 2)) == approx([0.75, 0.85, 1.85, 2.85])
