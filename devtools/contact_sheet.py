"""Renders moments of a library scene side by side.

python -m devtools.contact_sheet contacts.chain count=5 --seconds 3
python -m devtools.contact_sheet piles.pit geometry=suzanne:1 count=90
"""

from __future__ import annotations

import argparse
import ast
import importlib
from pathlib import Path

import numpy as np
from PIL import ImageDraw

from benchmarks.support import start_blender
from collide_addon.scenes import meshes, recording, studio
from collide_addon.scenes.stage import Stage

from . import pictures

VIEWS = {"corner": (0.35, -0.85, 0.4), "front": (0.0, -1.0, 0.02), "top": (0.0, -0.01, 1.0)}


def _value(text: str) -> object:
    """A Python literal, or a mesh such as `box:1,2,0.5`."""
    name, colon, sizes = text.partition(":")
    if colon:
        return getattr(meshes, name)(*map(ast.literal_eval, sizes.split(",")))
    return text if text.isupper() else ast.literal_eval(text)


def _frame_bodies(stage: Stage, times: np.ndarray, view: str) -> None:
    paths = recording.sample(stage, times).values()
    points = np.concatenate([path.points().reshape(-1, 3) for path in paths])
    low, high = points.min(axis=0), points.max(axis=0)
    studio.shoot(stage, (low + high) / 2, 1.9 * np.linalg.norm(high - low) * np.array(VIEWS[view]))
    studio.paint(stage.objects, studio.PAPER)
    studio.paint_rainbow(stage.bodies)
    for obj in stage.objects:
        obj.hide_render = obj.display_type == "WIRE"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("builder", help="module.function in collide_addon.scenes")
    parser.add_argument("arguments", nargs="*", metavar="name=value")
    parser.add_argument("--start", type=float, default=0.0, help="second of the first picture")
    parser.add_argument("--seconds", type=float, default=3.0, help="second of the last picture")
    parser.add_argument("--count", type=int, default=12)
    parser.add_argument("--view", choices=VIEWS, default="corner")
    parser.add_argument("--output", type=Path, default=Path("build", "sheet.png"))
    options = parser.parse_args()

    start_blender()
    module, _, function = options.builder.partition(".")
    build = getattr(importlib.import_module(f"collide_addon.scenes.{module}"), function)
    stage = Stage()
    pairs = (argument.split("=") for argument in options.arguments)
    build(stage, **{name: _value(text) for name, text in pairs})
    times = np.linspace(options.start, options.seconds, options.count)
    if stage.scene.camera is None:
        _frame_bodies(stage, times, options.view)
    else:
        recording.prepare(stage, options.seconds)
    tiles = []
    for seconds in times:
        recording.go_to(stage, seconds)
        tiles.append(pictures.render((320, 240)))
        ImageDraw.Draw(tiles[-1]).text((4, 2), f"{seconds:.2f} s", fill="black")
    options.output.parent.mkdir(parents=True, exist_ok=True)
    pictures.tiled(tiles, columns=4).save(options.output)
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
