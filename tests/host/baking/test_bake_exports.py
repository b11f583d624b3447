import bpy
import numpy as np
import pytest
from PIL import Image

import collide_addon
from collide_addon.scenes import meshes

FORMATS = {
    "glb": (bpy.ops.export_scene.gltf, {}, bpy.ops.import_scene.gltf),
    "fbx": (
        bpy.ops.export_scene.fbx,
        {"bake_anim_simplify_factor": 0.0},  # the default moves keys by millimetres
        bpy.ops.import_scene.fbx,
    ),
    "abc": (bpy.ops.wm.alembic_export, {}, bpy.ops.wm.alembic_import),
}


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="needs other export settings: see the manual")
@pytest.mark.parametrize("suffix", FORMATS)
def test_baked_motion_survives_export(suffix, stage, ball, brick, play, tmp_path):
    brick.parent = stage.prop(None, (0, 1, 0), (0, 0, 1))
    names, preview = [ball.name, brick.name], play([ball, brick])
    bpy.ops.collide.bake()
    export, options, load = FORMATS[suffix]
    export(filepath=str(tmp_path / f"baked.{suffix}"), **options)
    bpy.ops.wm.read_homefile(use_empty=True)
    load(filepath=str(tmp_path / f"baked.{suffix}"))
    assert np.abs(play([bpy.data.objects[name] for name in names]) - preview).max() < 1e-3


SIZE, VIEW = 64, 4.0  # pixels and metres across


@pytest.fixture
def studio(stage, scene):
    """A white ball at 24 m/s, one metre a frame, hits the floor during frame 3's exposure."""
    stage.weightless()
    ball = stage.body(meshes.ball(0.25), (0, 0, 2.45), velocity=(0, 0, -24), bounce=1.0)
    stage.objects[0].hide_render = True
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.data.type, camera.data.ortho_scale = "ORTHO", VIEW
    camera.location, camera.rotation_euler = (0, -5, VIEW / 2 - 0.5), (np.pi / 2, 0, 0)
    scene.collection.objects.link(camera)
    scene.camera, scene.frame_end = camera, 4
    render = scene.render
    render.engine, render.film_transparent = "CYCLES", True
    render.resolution_x = render.resolution_y = SIZE
    render.use_motion_blur, render.motion_blur_shutter = True, 1.0
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.max_bounces = 32, False, 0
    scene.cycles.use_adaptive_sampling, scene.cycles.filter_width = False, 0.01
    ball.cycles.motion_steps = 4
    scene.collide.use_custom_range = True
    return ball


def render_coverage(folder):
    """For frames 1 to 4, how much of the exposure the ball covers each pixel for."""
    scene = bpy.context.scene
    scene.render.filepath = str(folder / "#")
    bpy.ops.render.render(animation=True)
    return np.array([np.array(Image.open(folder / f"{n}.png"))[..., 3] / 255 for n in range(1, 5)])


def expected_coverage(frame):
    centres = (np.arange(SIZE * 4) + 0.5) * VIEW / (SIZE * 4)
    x, z = np.meshgrid(centres - VIEW / 2, VIEW - 0.5 - centres)
    heights = 0.25 + np.abs(np.linspace(frame - 0.5, frame + 0.5, 50) - 3.2)
    covered = np.mean([np.hypot(x, z - height) < 0.25 for height in heights], axis=0)
    return covered.reshape(SIZE, 4, SIZE, 4).mean(axis=(1, 3))


def test_motion_blur_follows_the_bounce_unbaked_baked_and_without_the_add_on(studio, tmp_path):
    unbaked = render_coverage(tmp_path / "unbaked")
    assert bpy.context.scene.render.use_lock_interface
    for frame in (2, 3, 4):
        expected = expected_coverage(frame)
        assert np.abs(unbaked[frame - 1] - expected).sum() < 0.12 * expected.sum()

    bpy.ops.collide.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "farm.blend"))
    collide_addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "farm.blend"))
    baked = render_coverage(tmp_path / "baked")
    assert np.abs(baked - unbaked).sum() < 0.005 * unbaked.sum()
