"""The main job from end to end. Runs in a Python that has bpy: `-m devtools.demo FOLDER`."""

import sys
from pathlib import Path

import bpy

import collide_addon
from collide_addon import api
from collide_addon.scenes.examples import bowl_of_suzannes
from collide_addon.scenes.stage import Stage


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    collide_addon.register()
    stage = Stage()
    scene = stage.scene
    scene.frame_end = 96
    bowl_of_suzannes(stage)

    print(f"Fitting {len(stage.bodies)} Suzannes. The first run also compiles.", flush=True)
    stage.fit()
    print(f"Simulating {scene.frame_end} frames", flush=True)
    print(f"Found {len(api.events(scene)):,} impacts. Baking", flush=True)
    bpy.ops.collide.bake()

    print("Rendering", flush=True)
    render = scene.render
    render.engine, scene.cycles.samples = "CYCLES", 16
    render.resolution_x, render.resolution_y = 640, 400
    render.filepath = "//demo.png"
    scene.frame_set(28)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "demo.blend"))
    bpy.ops.render.render(write_still=True)
    print(f"Wrote demo.blend and demo.png in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
