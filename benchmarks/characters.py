"""A character wading through props, and what a large one adds to the memory."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import bpy

from collide_addon.scenes import skinned
from collide_addon.scenes.stage import Stage

from .builtin import use_builtin
from .crowds import peak_megabytes
from .playing import ms, new_stage, play, warm_up
from .support import Options, print_table

FRAMES, PROPS, WAY = 120, 300, 8.5  # m
CLIP = "Running_A"


def run(options: Options) -> None:
    warm_up()
    files = [None, *sorted(options.meshes.glob("knight.glb") if options.meshes else ())]
    header = ["Character", "It alone", "Props alone", "Together", "Over their sum", "Blender's"]
    rows = (_wading(each, options) for each in files)
    print_table(f"Wading through {PROPS} props", [*header, "Speed-up"], rows)
    vertices, frames = (5_000, 50) if options.quick else (100_000, 1_000)
    header = ["Vertices", "Frames", "First frame after", "Each frame", "Memory added"]
    print_table("A large character", header, _large(vertices, frames))


def _wading(path: Path | None, options: Options) -> list[str]:
    def seconds(has_character: bool, has_props: bool, builtin: bool = False) -> float:
        stage = new_stage(FRAMES)
        stage.floor(200.0)
        if has_props:
            skinned.add_props(stage, PROPS // 10 if options.quick else PROPS, WAY)
        if builtin:
            use_builtin(stage, "CONVEX_HULL")
        for obj in _add_character(stage, path) if has_character else ():
            obj.collide.role = "COLLIDER" if has_props and not builtin else "NONE"
            if builtin:
                _make_passive(obj)
        return play(range(1, FRAMES + 1))

    alone, props, both = seconds(True, False), seconds(False, True), seconds(True, True)
    row = [
        path.name if path else "Walker",
        *map(ms, (alone, props, both)),
        f"{both / (alone + props):.2f}×",
    ]
    if not options.builtin:
        return [*row, "", ""]
    own = seconds(True, True, builtin=True)
    return [*row, ms(own), f"{own / both:.1f}×"]


def _add_character(stage: Stage, path: Path | None) -> list[bpy.types.Object]:
    if path is None:
        return [skinned.add_walker(stage, FRAMES / stage.fps)]
    bpy.ops.import_scene.gltf(filepath=str(path))
    rig = next(obj for obj in stage.scene.objects if obj.type == "ARMATURE")
    rig.animation_data.action, clip = None, bpy.data.actions[CLIP]
    strip = rig.animation_data.nla_tracks.new().strips.new(CLIP, 1, clip)
    strip.repeat = FRAMES / clip.frame_range[1] + 1.0
    rig.parent = stage.prop(None, turn=(0.0, 0.0, 1.5708))
    stage.animate(rig.parent, "location", {0.0: (0, 0, 0), FRAMES / stage.fps: (WAY, 0, 0)})
    return [obj for obj in rig.children if obj.modifiers]


def _make_passive(obj: bpy.types.Object) -> None:
    bpy.context.view_layer.objects.active = obj
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    body = obj.rigid_body
    body.collision_shape, body.mesh_source = "MESH", "DEFORM"
    body.kinematic = body.use_deform = True


def _large(vertices: int, frames: int) -> Iterator[list[str]]:
    def measure(collides: bool) -> list[float]:
        command = [sys.executable, "-m", __name__, json.dumps([vertices, frames, collides])]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        return json.loads(re.findall(r"^cost (.*)", output, re.MULTILINE)[0])

    (_, _, base), (first, each, memory) = measure(False), measure(True)
    yield [f"{vertices:,}", f"{frames:,}", ms(first), ms(each), f"{memory - base:,.0f} MB"]


def _measure(vertices: int, frames: int, collides: bool) -> list[float]:
    warm_up()
    stage = new_stage(frames)
    stage.floor(400.0)
    skinned.add_props(stage, 30, WAY)
    walker = skinned.add_walker(stage, frames / stage.fps, vertices)
    walker.collide.role = "COLLIDER" if collides else "NONE"
    return [play([2]), play(range(3, frames + 1)), peak_megabytes()]


if __name__ == "__main__":
    print("cost", json.dumps(_measure(*json.loads(sys.argv[1]))), flush=True)
