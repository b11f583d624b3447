"""What an edit costs in a large scene, and whether memory stays flat over many edits."""

from __future__ import annotations

import re
import sys
import time
from pathlib import Path

from .support import Options, print_table, start_blender


def run(options: Options) -> None:
    start_blender()
    count, cycles = (50, 20) if options.quick else (1000, 1000)
    print_table(f"Reading a scene of {count:,} bodies", ("Step", "Time"), _steps(count))
    start_blender()
    header = ("Cycles", "Blender", "Workers", "Temporary files")
    print_table("Memory over cycles of editing and replaying", header, _cycles(cycles))


def _monkeys(count: int) -> list:
    import bpy

    bpy.ops.mesh.primitive_monkey_add()
    objects = [bpy.context.object, *(bpy.context.object.copy() for _ in range(count - 1))]
    for index, obj in enumerate(objects[1:], start=1):
        obj.location = (index % 32 * 4, index // 32 * 4, 0)
        bpy.context.scene.collection.objects.link(obj)
        obj.select_set(True)
    return objects


def _steps(count: int):
    import bpy

    scene, objects = bpy.context.scene, _monkeys(count)
    scene.frame_end = 3
    bpy.ops.collide.fit()
    scene.frame_set(2)

    def edit(edited: list) -> None:
        for obj in edited:
            obj.collide.mass += 1.0
        scene.frame_set(3)

    steps = {
        "Fit, with the shared mesh fitted before": bpy.ops.collide.fit,
        "Edit one body, and show the third frame": lambda: edit(objects[:1]),
        "Edit every body, and show the third frame": lambda: edit(objects),
    }
    for name, step in steps.items():
        began = time.perf_counter()
        step()
        yield name, f"{(time.perf_counter() - began) * 1000:.0f} ms"


def _cycles(count: int):
    import bpy

    from collide_addon.host.workers import processes

    scene, objects = bpy.context.scene, _monkeys(5)
    scene.frame_end = 10
    bpy.ops.collide.fit(max_spheres=8)
    bpy.ops.mesh.primitive_plane_add(size=50, location=(0, 0, -1.2))
    floor = bpy.context.object
    floor.collide.role = "COLLIDER"
    floor.keyframe_insert("location", frame=1)
    for cycle in range(1, count + 1):
        objects[cycle % 5].collide.velocity.x = cycle / count
        floor.data.vertices[0].co.x -= 0.001
        if cycle % 10 == 0:
            objects[0].data.vertices[0].co.x += 0.001
        for frame in range(1, 11):
            scene.frame_set(frame)
        if cycle in (count // 10, count // 2, count):
            running = processes.running()
            files = sum(path.stat().st_size for each in running for path in each.folder.iterdir())
            theirs = sum(_megabytes(each.process.pid) for each in running)
            yield cycle, f"{_megabytes('self'):.0f} MB", f"{theirs:.0f} MB", f"{files / 1e3:.0f} kB"


def _megabytes(process: int | str) -> float:
    """Resident memory, which is measured on Linux only."""
    if sys.platform != "linux":
        return float("nan")
    status = Path("/proc", str(process), "status").read_text()
    return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024
