"""A render sees the preview's motion, sub-frames included."""

import bpy
import numpy as np
import pytest

from tests.host.support import drifter, drive, empty, key_linear, push_down

WIDTH, METRES = 64, 16.0


def render_row(scene, folder, frame):
    """How much of the shutter time each pixel of the middle row is covered."""
    scene.frame_start, scene.frame_end = frame - 1, frame
    scene.render.filepath = str(folder / "#")
    bpy.ops.render.render(animation=True)
    image = bpy.data.images.load(str(folder / f"{frame}.png"))
    return np.array(image.pixels).reshape(-1, WIDTH, 4)[2, :, 3]


@pytest.mark.parametrize(
    "keyed",
    [None, "location", "delta_location", "strip", "driver", "constraint", "shattered", "sealed"],
)
def test_motion_blur_covers_the_path_of_the_shutter(scene, tmp_path, keyed):
    cube = drifter(location=(-6, 0, 0), size=1)
    cube.collide.velocity, cube.collide.spin = (48, 0, 0), (0, 0, 0)
    if keyed == "strip":
        key_linear(cube, "delta_location", {1: (0, 0, 0), 5: (0, 9, 0)})
        push_down(cube)
    elif keyed == "driver":
        drive(cube, "delta_location", "max(frame - 2, 0)", 1)
    elif keyed == "constraint":
        grip = cube.constraints.new("COPY_LOCATION")
        grip.target = empty(location=cube.location)
        for path in ("enabled", "influence"):
            grip.keyframe_insert(path, frame=1)
    elif keyed in ("shattered", "sealed"):
        bpy.ops.collide.shatter(count=8)
        bpy.ops.collide.hide_cracks(hide=keyed == "sealed")
    elif keyed:
        key_linear(cube, keyed, {1: getattr(cube, keyed)[:], 5: (0, 9, 0)})
    scene.collide.use_custom_range = True
    bpy.ops.object.camera_add(location=(0, 0, 9))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", METRES
    render = scene.render
    render.engine, render.resolution_x, render.resolution_y = "CYCLES", WIDTH, 4
    render.film_transparent = render.use_motion_blur = True
    render.motion_blur_shutter, render.threads_mode, render.threads = 1.0, "FIXED", 1
    scene.cycles.samples, scene.cycles.use_denoising = 64, False

    cover = render_row(scene, tmp_path, 5)
    x = (np.arange(WIDTH) + 0.5) * METRES / WIDTH - METRES / 2
    mean = np.average(x, weights=cover)
    assert mean == pytest.approx(2.0, abs=0.05)
    # A side of 1 m swept over 2 m.
    assert np.average((x - mean) ** 2, weights=cover) == pytest.approx((1 + 4) / 12, rel=0.15)
    assert render.use_lock_interface


@pytest.mark.parametrize("animation", [False, True])
@pytest.mark.parametrize("is_baked", [False, True])
def test_a_background_render_warns_once_unless_baked(scene, tmp_path, capsys, is_baked, animation):
    drifter()
    scene.frame_end = 2
    scene.frame_set(2)
    if is_baked:
        bpy.ops.collide.bake()
    bpy.ops.object.camera_add()
    scene.camera, render = bpy.context.object, scene.render
    render.engine, render.resolution_x, render.resolution_y = "CYCLES", 4, 4
    scene.cycles.samples, scene.cycles.use_denoising = 1, False
    render.filepath = str(tmp_path / "#")
    assert "unbaked" not in capsys.readouterr().err
    bpy.ops.render.render(animation=animation)
    assert capsys.readouterr().err.count("Scene is rendered unbaked") == (not is_baked)
