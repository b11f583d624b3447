"""Renders the manual's pictures of the examples and of the shapes into docs/images.

python -m devtools.example_pictures [examples.gif] [shapes.png]
"""

from __future__ import annotations

import sys

import bpy
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.support import start_blender
from collide_addon import api
from collide_addon.scenes import meshes, recording, studio
from collide_addon.scenes.stage import Stage

from . import ROOT, pictures

TILE = (384, 240)
LENGTH, FPS = 50, 12.5  # a GIF counts time in hundredths of a second
# Each example's first second, and how much faster than life it is shown.
CLIPS = {
    "WRECKING_BALL": (0.0, 0.9),
    "VASE": (0.0, 0.5),
    "RAGDOLLS": (0.0, 1.0),
    "DICE": (0.0, 0.6),
}


def _clip(example: str, start: float, speed: float) -> list[Image.Image]:
    start_blender()
    bpy.ops.collide.add_example(example=example)
    stage, tiles = Stage(), []
    for index in range(LENGTH):
        recording.go_to(stage, start + speed * index / FPS)
        tiles.append(pictures.render(TILE))
    return tiles


def examples(path: str) -> None:
    clips = [_clip(example, *timing) for example, timing in CLIPS.items()]
    frames = [pictures.tiled(tiles, columns=2) for tiles in zip(*clips)]
    # One palette and no dithering, so that what stands still is stored once.
    palette = pictures.tiled(frames[::12], columns=1).quantize(255, kmeans=3)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=1000 / FPS, loop=0, optimize=True)


def _shape_tile(geometry: meshes.Geometry, shape: str, caption: str) -> Image.Image:
    start_blender()
    stage = Stage()
    body = stage.body(geometry, turn=(0.0, 0.0, 0.2))
    studio.paint([body], (0.9, 0.25, 0.02))
    if shape == "SPHERES":
        leaves = api.spheres(body)
        shown = [meshes.ball(1.0).scaled(radius).moved(centre) for *centre, radius in leaves]
        studio.paint([stage.prop(meshes.join("Leaves", shown))], (0.02, 0.3, 0.9))
        body.hide_render = True
    studio.shoot(stage, (0.0, 0.0, -0.15), 1.15 * np.array((2.0, -4.0, 1.6)))
    tile = pictures.render((280, 230))
    font = ImageFont.load_default(15)
    ImageDraw.Draw(tile).text((140, 216), caption, fill="black", font=font, anchor="mm")
    return tile


def shapes(path: str) -> None:
    """Each mesh over its spheres at default settings."""
    kinds = (
        (meshes.ball(0.8), "Ball", "One exact sphere"),
        (meshes.suzanne(2.2), "Rounded", "Spheres follow it closely"),
        (meshes.cube(1.25), "Flat-sided", "Spheres would hover and rock"),
        (meshes.cup(0.5, 0.7, 1.3, 0.03).moved((0, 0, -0.65)), "Thin", "Spheres thicken the wall"),
    )
    tiles = [_shape_tile(geometry, "MESH", name) for geometry, name, _ in kinds]
    tiles += [_shape_tile(geometry, "SPHERES", verdict) for geometry, _, verdict in kinds]
    pictures.tiled(tiles, columns=4).save(path, optimize=True)


PICTURES = {"examples.gif": examples, "shapes.png": shapes}

if __name__ == "__main__":
    (ROOT / "docs" / "images").mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name](str(ROOT / "docs" / "images" / name))
