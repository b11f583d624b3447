"""Emitters, seen as a renderer sees them."""

import bpy
import numpy as np
import pytest
from PIL import Image
from pytest import approx

from collide_addon.host.errors import CollideError
from collide_addon.host.inspection.pour_counts import count_of
from collide_addon.host.live import sessions
from collide_addon.scenes import meshes, studio
from collide_addon.scenes.recording import go_to
from collide_addon.scenes.stage import GRAVITY, Stage
from tests.host.support import notes, reopen, select_only

BALL, SQUARE = meshes.ball(0.05), meshes.plane(2.0, 2.0)
STILL = {"speed": 0.0, "spread": 0.0, "spin": 0.0}


@pytest.fixture
def stage():
    stage = Stage(fps=24)
    stage.scene.frame_end = 49
    return stage


def add_pour(stage, emitter=None, sources=None, **options):
    emitter = emitter or stage.prop(SQUARE, (0, 0, 5))
    select_only(emitter, *(sources or [stage.prop(BALL, (9, 9, 9))]))
    assert bpy.ops.collide.add_emitter(**options) == {"FINISHED"}
    return bpy.context.object


def shown(pour, frame=None, read=lambda instance: np.array(instance.matrix_world)):
    """By the ids that a renderer goes by."""
    if frame is not None:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1.0)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    own = (each for each in instances if each.parent and each.parent.original == pour)
    return {each.persistent_id[:2]: read(each) for each in own if each.object.type == "MESH"}


def places(pour, frame=None):
    return np.reshape([matrix[:3, 3] for matrix in shown(pour, frame).values()], (-1, 3))


def assert_alike(first, second, tolerance=1e-4):
    assert first.keys() == second.keys()
    for key, matrix in first.items():
        assert matrix == approx(second[key], abs=tolerance)


@pytest.mark.parametrize("length", [0.01, 100.0])
@pytest.mark.parametrize(
    "nozzle", [meshes.plane(0.5, 0.5), meshes.cube(0.4), None], ids=["plane", "cube", "empty"]
)
def test_with_no_arguments_nearly_all_find_room_and_land_in_a_cup(length, nozzle):
    stage = Stage(length, 24)
    stage.scene.frame_end = 40
    stage.collider(meshes.cup(0.8, 1.0, 2.0))
    pour = add_pour(
        stage, stage.prop(nozzle, (0, 0, 2.5)), [stage.prop(meshes.cube(0.1), (3, 0, 0))]
    )
    assert not shown(pour, 1)
    found = places(pour, 40) / length
    due, appeared, _ = count_of(stage.scene, pour)
    assert len(found) == appeared >= max(0.97 * due, 4)
    assert (np.linalg.norm(found[:, :2], axis=1) < 1.0).all()
    assert (found[:, 2] > 0.0).all()
    assert not notes()


@pytest.mark.parametrize("fps", [24, 60])
def test_bodies_appear_at_their_rate_between_their_frames_and_fall(fps):
    stage = Stage(fps=fps)
    stage.scene.frame_end = 3 * fps
    pour = add_pour(stage, frame_start=1 + fps, frame_end=1 + 2 * fps, rate=10, speed=2, spread=0)
    for seconds in (2.5, 0.99, 1.0, 1.01, 1.55):
        go_to(stage, seconds)
        ages = seconds - 1 - np.arange(10) / 10
        ages = ages[ages > 1e-6]
        assert places(pour)[:, 2] == approx(5 - 2 * ages - GRAVITY / 2 * ages**2, abs=1e-3)


def test_copies_look_like_their_sources_and_rest_on_their_own_surfaces(stage):
    stage.floor(100.0)
    sources = [
        stage.prop(meshes.cube(0.2).moved((0, 0, 1)), (9, 0, 9)),
        stage.prop(BALL, (9, 0, 9)),
    ]
    sources[0].scale = (1, 2, -0.5)
    studio.paint_rainbow(sources)
    emitter = stage.prop(meshes.plane(30, 30), (0, 0, 0.5))
    pour = add_pour(stage, emitter, sources, frame_end=7, rate=80, size_variation=0.5, **STILL)
    sources[1].hide_viewport, pour.scale, pour.rotation_euler = True, (1, 2, 3), (1, 2, 3)
    pour.collide.bounce = 0.0

    def look(instance):
        points = np.array([instance.matrix_world @ v.co for v in instance.object.data.vertices])
        return len(points), instance.object.active_material.name, points[:, 2].min()

    looks = list(shown(pour, 49, look).values())
    assert {each[:2] for each in looks} == {
        (len(s.data.vertices), s.active_material.name) for s in sources
    }
    assert [each[2] for each in looks] == approx([0] * 20, abs=0.002)
    sizes = [np.linalg.norm(matrix[:3, 0]) for matrix in shown(pour).values()]
    assert 0.5 <= min(sizes) < 0.65 < 0.85 < max(sizes) <= 1.0


def test_a_concave_volume_is_filled_evenly(stage):
    stage.weightless()
    ring = stage.prop(meshes.torus(3.0, 1.0, 64, 32))
    pour = add_pour(stage, ring, [stage.prop(meshes.ball(0.01))], frame_end=2, rate=48_000, **STILL)
    found = places(pour, 2)
    radii = np.linalg.norm(found[:, :2], axis=1)
    depths = np.hypot(radii - 3.0, found[:, 2])
    assert len(found) == 2000
    assert depths.max() <= 1.0
    assert np.mean(depths < np.sqrt(0.5)) == approx(0.5, abs=0.05)
    assert np.mean(radii > 3.0) == approx(0.5 + 2 / (9 * np.pi), abs=0.05)


def test_a_collider_pours_outwards_from_its_faces(stage):
    stage.weightless()
    globe = stage.collider(meshes.ball(1.0))
    globe.scale.x = -1.0
    pour = add_pour(stage, globe, frame_end=3, rate=600, speed=4, spread=0)
    before, after = places(pour, 4), places(pour, 10)
    assert len(before) == 50
    assert np.linalg.norm(after, axis=1) - np.linalg.norm(before, axis=1) == approx(1, abs=0.02)
    assert not globe.hide_render


def test_an_animated_emitter_lays_its_bodies_along_its_path(stage):
    stage.weightless()
    emitter = stage.prop(None)
    stage.animate(emitter, "location", {0: (0, 0, 0), 2: (20, 0, 0)})
    pour = add_pour(stage, emitter, frame_end=25, rate=30, **STILL)
    pour.collide.emitter.inherit = 0.0
    assert places(pour, 30)[:, 0] == approx(np.arange(30) / 3, abs=1e-4)
    emitter.parent = stage.prop(None, (0, 2, 0))
    assert places(pour, 30)[:, 1] == approx(2)


def test_an_emitter_that_jumps_leaves_no_trail_and_flings_nothing(stage):
    stage.weightless()
    emitter = stage.prop(SQUARE)
    stage.key(emitter, "location", {0: (0, 0, 0), 0.25: (50, 0, 0)}, "CONSTANT")
    pour = add_pour(
        stage, emitter, [stage.prop(meshes.ball(0.01))], frame_end=13, rate=960, **STILL
    )
    assert np.histogram(places(pour, 20)[:, 0], [-1, 1, 49, 51])[0] == approx([240, 0, 240], abs=1)


def test_a_keyed_rate_turns_the_tap_off_and_on(stage):
    pour = add_pour(stage, frame_end=49)
    stage.key(pour.collide.emitter, "rate", {0: 40, 0.5: 0, 1: 100}, "CONSTANT")
    assert [len(shown(pour, frame)) for frame in (13, 25, 37, 49)] == [20, 20, 70, 120]


def test_a_longer_range_changes_nothing(stage):
    stage.collider(meshes.bowl(1.0, 0.05), (0, 0, 4))
    pour = add_pour(stage, stage.prop(meshes.plane(0.6, 0.6), (0, 0, 5)), frame_end=900, rate=90)
    stage.scene.frame_end = 20
    short = shown(pour, 20)
    assert len(sessions.wait(stage.scene).bodies_of(pour)) < 100
    beyond = shown(pour, 30)
    stage.scene.frame_end = 45
    assert_alike(shown(pour, 20), short, 0.0)
    assert_alike(shown(pour, 30), beyond, 0.0)


def test_bullet_time_changes_only_when_a_pour_is_shown(stage):
    stage.collider(meshes.bowl(1.0, 0.05), (0, 0, 4))
    emitter = stage.prop(meshes.plane(0.6, 0.6), (0, 0, 5))
    pour = add_pour(stage, emitter, frame_end=900, rate=90, lifetime=0.7)
    usual = [shown(pour, frame) for frame in (14, 25)]
    stage.key(stage.scene.collide, "time_scale", {0: 1, 0.5: 0.125, 1: 0, 1.25: 1}, "CONSTANT")
    assert_alike(shown(pour, 21), usual[0], 1e-6)
    assert_alike(shown(pour, 41.5), usual[1], 1e-6)
    slowed = {frame: shown(pour, frame) for frame in (15, 24, 28, 42)}
    bpy.ops.collide.bake()
    for frame, expected in slowed.items():
        assert_alike(shown(pour, frame), expected)


def test_a_zone_that_moves_sweeps_bodies_away(stage):
    stage.weightless()
    pour = add_pour(stage, frame_end=3, rate=600, **STILL)
    everything = places(pour, 5)
    zone = pour.collide.emitter.kill_zone = stage.prop(None)
    zone.empty_display_size = 2.0
    stage.animate(zone, "location", {0.5: (-4, 0, 5), 1.5: (-2, 0, 5)})
    for frame, edge in ((10, -2.0), (31.5, -2 + 2 * 18.5 / 24), (49, 0.0)):
        assert places(pour, frame) == approx(everything[everything[:, 0] > edge])


def test_an_upright_zone_that_is_scaled_flat_ends_what_reaches_it(stage):
    stage.weightless()
    pour = add_pour(stage, frame_end=3, rate=600, **STILL)
    pour.collide.velocity = (1, 0, 0)
    everything = places(pour, 49)
    zone = pour.collide.emitter.kill_zone = stage.prop(SQUARE, (2, 0, 5), (0, np.pi / 2, 0))
    zone.scale = (5, 5, 0)
    assert 10 < len(places(pour, 49)) < 40
    assert places(pour) == approx(everything[everything[:, 0] < 2])


def test_nothing_appears_in_a_collider_that_has_grown(stage):
    stage.weightless()
    block = stage.collider(meshes.cube(1.0), (0.5, 0, 5))
    stage.animate(block, "scale", {0: (0, 0, 0), 0.25: (1, 4, 1)})
    pour = add_pour(stage, frame_start=13, frame_end=19, rate=200, **STILL)
    found = places(pour, 19)[:, 0]
    assert len(found) > 40
    assert ((found < -0.05) | (found > 1.05)).all()


def test_an_edit_while_baked_counts_once_the_bake_is_cleared(stage):
    pour = add_pour(stage, rate=10)
    bpy.ops.collide.bake()
    pour.collide.emitter.rate = 20
    assert len(shown(pour, 30)) == 10
    bpy.ops.collide.clear_bake()
    assert len(shown(pour, 30)) == 20


def test_a_bake_plays_without_the_add_on_and_clears(stage, addon, tmp_path):
    stage.weightless()
    pour = add_pour(stage, frame_start=3, frame_end=40, rate=50, speed=9, lifetime=0.25)
    frames = (1, 3, 3.2, 4, 9, 9.1, 9.9, 20.5, 30, 45.4, 49)
    expected = [shown(pour, frame) for frame in frames]
    assert max(map(len, expected)) == 13
    stored = len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.node_groups)
    bpy.ops.collide.bake()
    assert max(len(mesh.vertices) for mesh in bpy.data.meshes if "body 0" in mesh.attributes) < 20
    addon.unregister()
    reopen(tmp_path)
    pour = bpy.data.objects["Pour"]
    for frame, own in zip(frames, expected):
        assert_alike(shown(pour, frame), own, 1e-3)
    addon.register()
    bpy.ops.collide.clear_bake()
    assert (len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.node_groups)) == stored
    assert_alike(shown(pour, 30), expected[-3])


def test_a_pour_survives_renaming_saving_and_undo(stage, tmp_path):
    bpy.ops.ed.undo_push()
    pour = add_pour(stage, sources=[stage.prop(BALL), stage.prop(meshes.cube(0.1))], rate=40)
    expected, nodes = shown(pour, 20), pour.modifiers[0].node_group.session_uid
    assert shown(pour, 10) and pour.modifiers[0].node_group.session_uid == nodes
    for number, obj in enumerate(list(stage.scene.objects)):
        obj.name = f"{9 - number}"
    name = pour.name
    assert_alike(shown(pour, 20), expected)
    bpy.ops.ed.undo_push()
    pour.collide.emitter.seed = 1
    assert places(pour, 20)[0, 0] != next(iter(expected.values()))[0, 3]
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert_alike(shown(bpy.data.objects[name], 20), expected)
    reopen(tmp_path)
    assert_alike(shown(bpy.data.objects[name], 20), expected)


def test_edits_to_the_emitter_and_the_copies_are_noticed(stage):
    pour = add_pour(stage, rate=40, **STILL)
    settings, cube = pour.collide.emitter, stage.prop(meshes.cube(0.1))

    def corners():
        return set(shown(pour, 20, lambda each: len(each.object.data.vertices)).values())

    assert corners() == {len(BALL.vertices)}
    settings.copies.objects.link(cube)
    assert corners() == {len(BALL.vertices), 8}
    select_only(pour, cube)
    bpy.ops.collide.pour_selected()
    assert corners() == {8}
    for vertex in settings.object.data.vertices:
        vertex.co.x += 10.0
    settings.object.data.update()
    assert places(pour, 20)[:, 0].min() > 8.9
    settings.enabled = False
    assert not corners()


@pytest.mark.parametrize("baked", [False, True])
def test_motion_blur_has_no_streak_where_bodies_appear_and_end(stage, tmp_path, baked):
    scene = stage.scene
    stage.weightless()
    source = stage.prop(meshes.ball(0.1), (0, -50, 0))
    source.hide_render = True
    add_pour(stage, stage.prop(None, (2, 0, 1)), [source], rate=8, speed=3, spread=0, lifetime=0.52)
    studio.shoot(stage, (0, 0, 0), (0, -10, 0))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 6.0
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    scene.render.resolution_x = scene.render.resolution_y = 120
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1.0
    scene.render.film_transparent, scene.render.filepath = True, str(tmp_path / "frame.png")
    if baked:
        bpy.ops.collide.bake()
    scene.frame_set(16, subframe=0.0)  # in this shutter, one appears and one ends
    bpy.ops.render.render(write_still=True)
    rows, columns = np.nonzero(np.array(Image.open(scene.render.filepath))[..., 3] > 8)
    x, z = (columns + 0.5) / 20 - 3, 3 - (rows + 0.5) / 20
    assert np.abs(x - 2).max() < 0.16
    centres = 1 - 3 * np.array([1, 2, 3, 4]) / 8
    assert np.abs(z[:, None] - centres).min(axis=1).max() < 0.1 + 1 / 16 + 0.05
    assert np.abs(z[:, None] - centres).min(axis=0).max() < 0.05


BAD = {
    "has no Emitter": lambda stage, own: setattr(own, "object", None),
    "has no Copies": lambda stage, own: setattr(own, "copies", None),
    "End is not after its Start": lambda stage, own: setattr(own, "frame_end", 1),
    "pours from Plane, which encloses no volume": lambda stage, own: setattr(own, "mode", "VOLUME"),
    "copies of Empty, which has no faces": lambda stage, own: own.copies.objects.link(
        stage.prop(None)
    ),
    "cannot use Pour, which is a crowd": lambda stage, own: setattr(own, "kill_zone", own.id_data),
    "role must be Dynamic": lambda stage, own: setattr(own.id_data.collide, "role", "COLLIDER"),
    "not finite at frame 1": lambda stage, own: setattr(own.object, "location", (np.nan, 0, 0)),
}


@pytest.mark.parametrize("text", BAD)
def test_a_bad_pour_is_named_and_the_rest_goes_on(stage, text):
    ball, pour = stage.body(BALL), add_pour(stage)
    assert shown(pour, 10)
    BAD[text](stage, pour.collide.emitter)
    assert text in notes()
    assert notes().startswith("Pour ")
    assert not shown(pour, 25)
    assert ball.matrix_world.translation.z == approx(-GRAVITY / 2, abs=1e-3)


def test_too_many_bodies_are_refused(stage):
    add_pour(stage, rate=5e7)
    with pytest.raises(CollideError, match="Pour would pour 50,000,000 bodies; the limit is"):
        sessions.wait(stage.scene)


def test_settle_leaves_a_pour_alone(stage):
    stage.floor()
    pour, box = (
        add_pour(stage, stage.prop(SQUARE, (0, 0, 0.5))),
        stage.body(meshes.cube(1), (0, 0, 2)),
    )
    select_only(box)
    bpy.ops.collide.settle()
    assert box.location.z == approx(0.5, abs=0.005)
    assert shown(pour, 10)
