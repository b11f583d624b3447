"""Quick, noise-free renders of the current scene, for looking at motion."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

import bpy
from PIL import Image


def render(size: tuple[int, int]) -> Image.Image:
    scene = bpy.context.scene
    scene.render.engine = "BLENDER_WORKBENCH"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.dither_intensity = 0.0
    scene.display.render_aa = "5"
    scene.display.shading.show_shadows = True
    scene.display.shading.shadow_intensity = 0.3
    scene.view_settings.exposure = 1.0
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder, "picture.png"))
        bpy.ops.render.render(write_still=True)
        with Image.open(scene.render.filepath) as picture:
            return picture.convert("RGB")


def tiled(pictures: Sequence[Image.Image], columns: int, gap: int = 2) -> Image.Image:
    width, height = (side + gap for side in pictures[0].size)
    rows = -(-len(pictures) // columns)
    sheet = Image.new("RGB", (columns * width - gap, rows * height - gap), "white")
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * width, index // columns * height))
    return sheet
