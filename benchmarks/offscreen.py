"""Draws the viewport overlay without a window."""

from __future__ import annotations

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from collide_addon.ui.overlay.drawing import draw_layers
from collide_addon.ui.overlay.view import View


def start_graphics() -> None:
    """Before Blender 5.2, only a render gives the bpy module a graphics context."""
    if hasattr(gpu, "init"):
        gpu.init()
        return
    scene = bpy.data.scenes.new("Graphics")
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "OFF"
    scene.render.resolution_x = scene.render.resolution_y = 4
    bpy.ops.render.render(scene=scene.name)
    bpy.data.scenes.remove(scene)


def front_view(half_width: float, pixels: int) -> View:
    """Orthographic and square, along +y, with the origin in the middle."""
    projection = Matrix.Diagonal((1 / half_width, 1 / half_width, -0.1 / half_width, 1))
    return View(Matrix.Rotation(-np.pi / 2, 4, "X"), projection, pixels)


def draw_overlay(view: View) -> np.ndarray:
    """(rows from the bottom, columns, RGB) on black."""
    size = view.height
    target = gpu.types.GPUOffScreen(size, size)
    with target.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_matrix(view.matrix)
        gpu.matrix.load_projection_matrix(view.projection)
        frame = gpu.state.active_framebuffer_get()
        frame.clear(color=(0, 0, 0, 1), depth=1)
        draw_layers(bpy.context, view)
        pixels = frame.read_color(0, 0, size, size, 4, 0, "UBYTE")
    target.free()
    pixels.dimensions = size * size * 4
    return np.array(pixels, np.uint8).reshape(size, size, 4)[..., :3]
