"""Times playback, and what Blender alone needs to move the same objects."""

from __future__ import annotations

import math
import os
import statistics
import time
from collections.abc import Iterable
from pathlib import Path

import bpy
import numpy as np

from collide_addon.host.workers import processes
from collide_addon.scenes import meshes, piles, recording
from collide_addon.scenes.stage import Stage

from .support import start_blender


def new_stage(frames: int) -> Stage:
    start_blender()
    stage = Stage(fps=24)
    stage.scene.frame_end = frames
    return stage


def warm_up() -> None:
    """Starts the workers and loads the kernels, with meshes that no benchmark uses."""
    stage = new_stage(1)
    stage.floor()
    piles.jumble(stage, count=27)
    stage.body(meshes.suzanne(0.7), (9.0, 0.0, 1.0), shape="SPHERES")
    recording.record(stage, 1.0)
    stage = new_stage(1)
    piles.pit(stage, meshes.ball(0.6), count=200)
    recording.record(stage, 1.0)


def worker_seconds() -> float:
    """Of processor time so far. Linux only."""
    paths = [Path(f"/proc/{worker.process.pid}/stat") for worker in processes.running()]
    if not all(path.exists() for path in paths):
        return math.nan
    ticks = (path.read_text().rpartition(")")[2].split()[11:13] for path in paths)
    return sum(int(each) for own in ticks for each in own) / os.sysconf("SC_CLK_TCK")


def play(frames: Iterable[int]) -> float:
    """Wall seconds for each frame."""
    frames, scene = list(frames), bpy.context.scene
    start = time.perf_counter()
    for frame in frames:
        scene.frame_set(frame)
    return (time.perf_counter() - start) / len(frames)


def fit_and_play(stage: Stage) -> float:
    """What the user waits for, from Fit to the last frame, in seconds for each frame."""
    start = time.perf_counter()
    if stage.bodies:
        stage.fit()
    play(range(1, stage.scene.frame_end + 1))
    return (time.perf_counter() - start) / stage.scene.frame_end


def instance_poses() -> tuple[np.ndarray, np.ndarray]:
    """The positions and rotations of the scene's instances, as they are shown."""
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    poses = [each.matrix_world.decompose()[:2] for each in instances if each.is_instance]
    positions, rotations = map(np.array, zip(*poses))
    return positions, rotations


def bare_cost(geometry: meshes.Geometry, count: int, frames: int = 30) -> float:
    """Seconds a frame for a handler that does nothing but write ready poses to the objects."""
    stage = new_stage(frames)
    for place in piles.pit_places(count):
        stage.prop(geometry, place)
    objects = stage.scene.objects
    values = np.random.default_rng(0).random((frames + 1, 3 * count), np.float32)

    def move(scene: bpy.types.Scene, _depsgraph: object) -> None:
        objects.foreach_set("delta_location", values[scene.frame_current])
        objects.foreach_set("delta_rotation_euler", values[scene.frame_current])
        for obj in stage.objects:
            obj.update_tag(refresh={"OBJECT"})

    bpy.app.handlers.frame_change_pre.append(move)
    try:
        return statistics.median(play(range(1, frames + 1)) for _ in range(3))
    finally:
        bpy.app.handlers.frame_change_pre.remove(move)


def ms(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{1000 * seconds:,.0f} ms"
