"""The main job from end to end. Runs in a Python that has bpy: `-m devtools.demo FOLDER`."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import TextIO

import bpy

import collide_addon
from collide_addon import api
from collide_addon.scenes.examples import bowl_of_suzannes
from collide_addon.scenes.stage import Stage


def divert_output(log: Path) -> TextIO:
    """Sends what Blender prints to a file, and gives the terminal. Errors still go there."""
    terminal = open(os.dup(1), "w", errors="replace")  # noqa: SIM115
    with log.open("wb") as file:
        os.dup2(file.fileno(), 1)
    return terminal


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    say = partial(print, file=divert_output(folder / "blender.log"), flush=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    collide_addon.register()
    stage = Stage()
    scene = stage.scene
    scene.frame_end = 96
    bowl_of_suzannes(stage)

    say(f"Fitting {len(stage.bodies)} Suzannes. The first run also compiles.")
    stage.fit()
    say(f"Simulating {scene.frame_end} frames")
    say(f"Found {len(api.events(scene)):,} impacts. Baking")
    bpy.ops.collide.bake()

    say("Rendering")
    render = scene.render
    render.engine, scene.cycles.samples = "CYCLES", 16
    render.resolution_x, render.resolution_y = 640, 400
    render.filepath = "//demo.png"
    scene.frame_set(28)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "demo.blend"))
    bpy.ops.render.render(write_still=True)
    say(f"Wrote demo.blend and demo.png in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
